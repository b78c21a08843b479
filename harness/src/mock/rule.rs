//! An answer for the requests that match.

use fancy_regex::Regex;
use serde::{Deserialize, Deserializer, de};
use serde_json::{Map, Value};

use super::Step;

/// A step, with the requests that it is for.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Map<String, Value>")]
#[non_exhaustive]
pub struct Rule {
    /// What a request has to have.
    pub when: When,
    /// The answer.
    pub step: Step,
    /// How many requests it answers at most.
    pub times: Option<usize>,
}

/// What a request has to have, all of it. The default matches any.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct When {
    /// The user's last message has this text, in any letter case.
    pub says: Option<String>,
    /// It has a match for this regular expression.
    #[serde(deserialize_with = "regex")]
    pub pattern: Option<Regex>,
    /// The model's name has this text.
    pub model: Option<String>,
    /// This tool is on offer.
    pub tool: Option<String>,
    /// The conversation ends with results, of which one is of this tool.
    pub result_of: Option<String>,
    /// The same for a result that has this text, in any letter case.
    pub result: Option<String>,
    /// This is the model's turn of this number, from 1.
    pub turn: Option<usize>,
}

impl Rule {
    /// A rule for any number of requests.
    pub fn new(when: When, step: impl Into<Step>) -> Self {
        Rule {
            when,
            step: step.into(),
            times: None,
        }
    }
}

impl When {
    /// The user's last message has this text.
    pub fn says(text: impl Into<String>) -> Self {
        When {
            says: Some(text.into()),
            ..When::default()
        }
    }

    /// The conversation ends with this tool's result.
    pub fn result_of(tool: impl Into<String>) -> Self {
        When {
            result_of: Some(tool.into()),
            ..When::default()
        }
    }

    /// This is the model's turn of this number.
    pub fn turn(number: usize) -> Self {
        When {
            turn: Some(number),
            ..When::default()
        }
    }
}

/// As in `says "rain", turn 2`.
impl std::fmt::Display for When {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let texts = [
            ("says", self.says.as_deref()),
            ("pattern", self.pattern.as_ref().map(Regex::as_str)),
            ("model", self.model.as_deref()),
            ("tool", self.tool.as_deref()),
            ("result_of", self.result_of.as_deref()),
            ("result", self.result.as_deref()),
        ];
        let texts = texts
            .into_iter()
            .filter_map(|(key, text)| Some(format!("{key} {:?}", text?)));
        let parts: Vec<String> = texts
            .chain(self.turn.map(|turn| format!("turn {turn}")))
            .collect();
        if parts.is_empty() {
            formatter.write_str("any request")
        } else {
            formatter.write_str(&parts.join(", "))
        }
    }
}

/// A rule has a step's keys beside its own. With serde's `flatten`, a misspelt one would pass.
impl TryFrom<Map<String, Value>> for Rule {
    type Error = String;

    fn try_from(mut keys: Map<String, Value>) -> Result<Self, String> {
        let within = |part| move |error: serde_json::Error| format!("in a rule{part}: {error}");
        let when = keys
            .shift_remove("when")
            .map(serde_json::from_value)
            .transpose();
        let times = keys
            .shift_remove("times")
            .map(serde_json::from_value)
            .transpose();
        Ok(Rule {
            when: when.map_err(within("'s `when`"))?.unwrap_or_default(),
            times: times.map_err(within("'s `times`"))?,
            step: serde_json::from_value(keys.into()).map_err(within(""))?,
        })
    }
}

fn regex<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Regex>, D::Error> {
    let pattern = String::deserialize(deserializer)?;
    let regex =
        Regex::new(&pattern).map_err(|error| de::Error::custom(format!("{pattern:?}: {error}")))?;
    Ok(Some(regex))
}
