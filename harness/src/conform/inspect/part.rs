//! A place in a response, with the means to say what is wrong there.

use std::cell::RefCell;
use std::fmt;

use schemalect_providers::Quirk;
use schemalect_providers::wire::SeenEvent;
use serde_json::Value;

use crate::conform::{Check, Finding};

/// The findings of one exchange. A fault tends to recur in each event, so only its first is kept.
#[derive(Default)]
pub(super) struct Log(RefCell<Vec<Finding>>);

impl Log {
    pub fn add(&self, finding: Finding) {
        let mut findings = self.0.borrow_mut();
        let is_same =
            |known: &Finding| known.kind() == finding.kind() && known.quirk == finding.quirk;
        if !findings.iter().any(is_same) {
            findings.push(finding);
        }
    }

    /// A fault of the response as a whole.
    pub fn fail(&self, check: Check, expected: impl ToString, got: impl ToString) {
        self.add(Finding::new(check, expected, got));
    }

    pub fn into_findings(self) -> Vec<Finding> {
        self.0.into_inner()
    }
}

/// What a field has to be.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Text,
    /// A string that is not empty.
    Name,
    Count,
    Number,
    Boolean,
    Object,
    List,
    OneOf(&'static [&'static str]),
}

impl Kind {
    fn admits(self, value: &Value) -> bool {
        match self {
            Kind::Text => value.is_string(),
            Kind::Name => value.as_str().is_some_and(|text| !text.is_empty()),
            Kind::Count => value.is_u64(),
            Kind::Number => value.is_number(),
            Kind::Boolean => value.is_boolean(),
            Kind::Object => value.is_object(),
            Kind::List => value.is_array(),
            Kind::OneOf(words) => words.iter().any(|word| value == word),
        }
    }
}

impl fmt::Display for Kind {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Kind::Text => "a string",
            Kind::Name => "a string that is not empty",
            Kind::Count => "a whole number",
            Kind::Number => "a number",
            Kind::Boolean => "true or false",
            Kind::Object => "an object",
            Kind::List => "a list",
            Kind::OneOf(words) => return write!(formatter, "\"{}\"", words.join("\" or \"")),
        })
    }
}

/// A value in a response, or the place where one is missing.
#[derive(Clone)]
pub(super) struct Part<'p> {
    pub value: &'p Value,
    /// The name of the event that it is in.
    pub event_name: Option<&'p str>,
    pub log: &'p Log,
    is_missing: bool,
    at: String,
    quirk: Option<Quirk>,
}

impl<'p> Part<'p> {
    pub fn root(value: &'p Value, log: &'p Log) -> Self {
        Part {
            value,
            event_name: None,
            log,
            is_missing: false,
            at: String::new(),
            quirk: None,
        }
    }

    pub fn of_events(events: &'p [SeenEvent], log: &'p Log) -> Vec<Self> {
        let part = |(number, event): (usize, &'p SeenEvent)| Part {
            event_name: event.name.as_deref(),
            at: format!("event {number}: "),
            ..Part::root(&event.data, log)
        };
        (1..).zip(events).map(part).collect()
    }

    fn child(&self, step: impl fmt::Display, value: Option<&'p Value>) -> Self {
        Part {
            value: value.unwrap_or(&Value::Null),
            is_missing: value.is_none(),
            at: format!("{}/{step}", self.at),
            ..*self
        }
    }

    pub fn get(&self, key: &str) -> Self {
        self.child(key, self.value.get(key))
    }

    /// The items of the list under a key.
    pub fn each(&self, key: &str) -> Vec<Self> {
        let list = self.get(key);
        let items = list.value.as_array().into_iter().flatten().enumerate();
        items
            .map(|(index, item)| list.child(index, Some(item)))
            .collect()
    }

    /// The string under a key; empty for anything else.
    pub fn text(&self, key: &str) -> &'p str {
        self.value[key].as_str().unwrap_or_default()
    }

    /// The whole number under a key; 0 for anything else.
    pub fn count(&self, key: &str) -> u64 {
        self.value[key].as_u64().unwrap_or_default()
    }

    pub fn is_set(&self, key: &str) -> bool {
        !self.value[key].is_null()
    }

    /// What is found here and below is what this quirk looks like.
    pub fn as_quirk(&self, quirk: Quirk) -> Self {
        Part {
            quirk: Some(quirk),
            ..self.clone()
        }
    }

    pub fn fail(&self, check: Check, expected: impl ToString) {
        let got = if self.is_missing {
            "nothing".to_owned()
        } else {
            self.value.to_string()
        };
        self.log.add(Finding {
            at: self.at.trim_end_matches(": ").to_owned(),
            quirk: self.quirk,
            ..Finding::new(check, expected, got)
        });
    }

    /// Fails `check` unless the value under a key is of this kind, and says whether it is.
    pub fn needs(&self, check: Check, key: &str, kind: Kind) -> bool {
        let is_right = kind.admits(&self.value[key]);
        if !is_right {
            self.get(key).fail(check, kind);
        }
        is_right
    }

    /// Fails `check` unless the value under a key is this one.
    pub fn needs_value(&self, check: Check, key: &str, expected: impl Into<Value>) {
        let expected = expected.into();
        if self.value[key] != expected {
            self.get(key).fail(check, expected);
        }
    }

    /// The fields that the wire requires.
    pub fn has(&self, fields: &[(&str, Kind)]) {
        for &(key, kind) in fields {
            self.needs(Check::Fields, key, kind);
        }
    }

    /// The fields that may be absent or `null`.
    pub fn may_have(&self, fields: &[(&str, Kind)]) {
        for &(key, kind) in fields.iter().filter(|(key, _)| self.is_set(key)) {
            self.needs(Check::Fields, key, kind);
        }
    }

    /// Needs an object under a key, with these counts of tokens. Gives it if it is one.
    pub fn usage(&self, key: &str, counts: &[&str]) -> Option<Self> {
        let usage = self.get(key);
        let has_counts = self.needs(Check::Usage, key, Kind::Object)
            && counts
                .iter()
                .all(|count| usage.needs(Check::Usage, count, Kind::Count));
        has_counts.then_some(usage)
    }

    /// The sum of the counts under some keys.
    pub fn sum(&self, keys: &[&str]) -> u64 {
        keys.iter()
            .map(|key| self.count(key))
            .fold(0, u64::saturating_add)
    }

    pub fn needs_sum(&self, total: &str, parts: &[&str]) {
        let sum = self.sum(parts);
        if self.count(total) != sum {
            self.get(total).fail(
                Check::UsageSum,
                format!("{sum}, the sum of {}", parts.join(", ")),
            );
        }
    }
}
