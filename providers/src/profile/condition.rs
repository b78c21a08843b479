//! A condition on a request, as a profile's facts state one.

use schemalect_normalizer::Json;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::path::{Path, Place};

/// A test of the values at a path. With no key but `at`, any value other than `null` meets it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Condition {
    /// The path, such as `messages/*[role=tool]/name`.
    pub at: Path,
    /// It is met where the last key is missing or `null`, and by no value.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub missing: bool,
    /// Only these values meet it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<Value>,
    /// These values do not meet it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub except: Vec<Value>,
    /// Only values of these types meet it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub types: Vec<JsonType>,
    /// Only a number above this meets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub above: Option<f64>,
    /// Only a number below this meets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub below: Option<f64>,
    /// Only a number that is at most the one at this other path meets it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at_most: Option<Path>,
}

/// The type of a value other than `null`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "these are JSON's own names")]
pub enum JsonType {
    Boolean,
    Number,
    String,
    Array,
    Object,
}

impl JsonType {
    fn of(value: Json) -> Option<Self> {
        match value {
            Json::Null => None,
            Json::Bool(_) => Some(JsonType::Boolean),
            Json::Number(_) => Some(JsonType::Number),
            Json::String(_) => Some(JsonType::String),
            Json::Array(_) => Some(JsonType::Array),
            Json::Object(_) => Some(JsonType::Object),
        }
    }
}

impl Condition {
    pub(super) fn is_met(&self, root: Json) -> bool {
        !self.places(root).is_empty()
    }

    /// The places that meet it.
    pub(crate) fn places<'a>(&self, root: Json<'a>) -> Vec<Place<'a>> {
        self.at.find(root, |value| self.is_met_by(value, root))
    }

    fn is_met_by(&self, value: Json, root: Json) -> bool {
        let Some(kind) = JsonType::of(value) else {
            return self.missing;
        };
        let is_among = |listed: &[Value]| listed.iter().any(|listed| equals(value, listed));
        let number = number_in(value);
        let is_at_most = |other: &Path| {
            let is_not_less = |limit: Json| number.is_some() && number <= number_in(limit);
            !other.find(root, is_not_less).is_empty()
        };
        !self.missing
            && (self.only.is_empty() || is_among(&self.only))
            && !is_among(&self.except)
            && (self.types.is_empty() || self.types.contains(&kind))
            && self
                .above
                .is_none_or(|limit| number.is_some_and(|number| number > limit))
            && self
                .below
                .is_none_or(|limit| number.is_some_and(|number| number < limit))
            && self.at_most.as_ref().is_none_or(is_at_most)
    }

    /// What is the matter with a value that meets it, as words to follow the field's name.
    pub(crate) fn complaint(&self, value: Json) -> String {
        const MAX_QUOTED_BYTES: usize = 40;
        let Some(kind) = JsonType::of(value) else {
            return "is missing".to_owned();
        };
        let is_about_value = !self.only.is_empty() || !self.except.is_empty();
        if let Some(limit) = self.above {
            format!("is above {limit}")
        } else if let Some(limit) = self.below {
            format!("is below {limit}")
        } else if let Some(other) = &self.at_most {
            format!("is not above `{}`", other.to_string().replace('/', "."))
        } else if is_about_value && value.to_string().len() <= MAX_QUOTED_BYTES {
            format!("is {value}")
        } else if self.types.is_empty() {
            "is set".to_owned()
        } else {
            format!("has the type {kind}")
        }
    }
}

/// The path, and each test in the words of its key.
impl std::fmt::Display for Condition {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(formatter, "{}", self.at)?;
        let keys = serde_json::to_value(self).map_err(|_| std::fmt::Error)?;
        for (key, value) in keys.as_object().into_iter().flatten().skip(1) {
            match value {
                Value::Bool(_) => write!(formatter, " {key}")?,
                _ => write!(formatter, " {key} {value}")?,
            }
        }
        Ok(())
    }
}

fn number_in(value: Json) -> Option<f64> {
    match value {
        Json::Number(text) => text.parse().ok(),
        _ => None,
    }
}

/// Of lists, only the empty ones are equal.
fn equals(written: Json, listed: &Value) -> bool {
    match (written, listed) {
        (Json::String(text), _) => listed.as_str() == Some(text),
        (Json::Bool(flag), _) => listed.as_bool() == Some(flag),
        (Json::Number(_), Value::Number(number)) => number.as_f64() == number_in(written),
        (Json::Array([]), Value::Array(items)) => items.is_empty(),
        _ => false,
    }
}
