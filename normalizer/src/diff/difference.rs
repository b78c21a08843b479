//! One difference between two schemas, and its verdicts.

use serde::Serialize;
use serde_json::Value;

use super::sides::{Side, Sides};
use super::words::went_from;

/// Whether the values of one schema meet the other.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Compatibility {
    /// It is proven that all do.
    Compatible,
    /// Only a value breaks that has a property of which its own schema says nothing. Here is one.
    Additive,
    /// There is no proof, and no value was found that does not.
    Unknown,
    /// Here is one that does not.
    Breaking,
}

impl Compatibility {
    /// The verdict on two changes together.
    pub fn and(self, other: Self) -> Self {
        match (self, other) {
            (Compatibility::Breaking, _) | (_, Compatibility::Breaking) => Compatibility::Breaking,
            (Compatibility::Unknown, _) | (_, Compatibility::Unknown) => Compatibility::Unknown,
            (Compatibility::Additive, _) | (_, Compatibility::Additive) => Compatibility::Additive,
            _ => Compatibility::Compatible,
        }
    }
}

/// What a difference is in.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Aspect {
    /// Which values are valid.
    Values,
    /// A description or another annotation.
    Annotation,
    /// The order of properties or literals.
    Order,
    /// The spelling alone, as when a definition has moved.
    Layout,
    /// What a tool promises besides its schemas, such as that it only reads.
    Promise,
}

/// Which way a schema's values go, and so which direction matters.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Flow {
    /// Others send them, as with a tool's arguments. Old values have to stay valid.
    #[default]
    Input,
    /// Others read them, as with a tool's results. Old readers have to take new values.
    Output,
}

/// The verdict in one direction.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Direction {
    /// The verdict.
    pub verdict: Compatibility,
    /// For a breaking or an additive change of values: a value that one schema takes and the other refuses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example: Option<Value>,
}

/// One difference between two schemas.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Where, as a JSON Pointer into the new schema.
    pub location: String,
    /// What it is in.
    pub aspect: Aspect,
    /// What changed.
    pub message: String,
    /// Whether old values are still valid.
    pub old_values: Direction,
    /// Whether an old reader takes new values.
    pub old_readers: Direction,
    /// Which of the two matters.
    pub flow: Flow,
    /// What to change in the source, if the change does harm.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub advice: Option<String>,
    /// For an annotation or a promise: its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub key: Option<String>,
    /// Its whole old value, unless it had none.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old: Option<Value>,
    /// The same for its new value.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub new: Option<Value>,
}

impl From<Compatibility> for Direction {
    fn from(verdict: Compatibility) -> Self {
        Direction {
            verdict,
            example: None,
        }
    }
}

impl Direction {
    pub(super) fn shown_by(verdict: Compatibility, example: Value) -> Self {
        Direction {
            verdict,
            example: Some(example),
        }
    }
}

impl Difference {
    /// A difference that makes no value valid or invalid.
    pub fn harmless(location: &str, aspect: Aspect, message: impl Into<String>) -> Self {
        Difference {
            location: location.to_owned(),
            aspect,
            message: message.into(),
            old_values: Compatibility::Compatible.into(),
            old_readers: Compatibility::Compatible.into(),
            flow: Flow::Input,
            advice: None,
            key: None,
            old: None,
            new: None,
        }
    }

    /// A harmless change to an annotation, told with both its values.
    pub fn of_value(location: &str, name: &str, old: Option<Value>, new: Option<Value>) -> Self {
        let message = went_from(
            name,
            Sides {
                old: old.as_ref(),
                new: new.as_ref(),
            },
        );
        Difference {
            key: Some(name.to_owned()),
            old,
            new,
            ..Difference::harmless(location, Aspect::Annotation, message)
        }
    }

    pub(super) fn undecided(location: &str, message: impl Into<String>) -> Self {
        Difference {
            old_values: Compatibility::Unknown.into(),
            old_readers: Compatibility::Unknown.into(),
            ..Difference::harmless(location, Aspect::Values, message)
        }
    }

    /// The direction that matters: old values for an input, and old readers for an output.
    pub fn leading(&self) -> &Direction {
        match self.flow {
            Flow::Input => &self.old_values,
            Flow::Output => &self.old_readers,
        }
    }

    pub(super) fn withdraw_proofs(&mut self) {
        for direction in [&mut self.old_values, &mut self.old_readers] {
            if self.aspect == Aspect::Values && direction.verdict == Compatibility::Compatible {
                direction.verdict = Compatibility::Unknown;
            }
        }
    }

    pub(super) fn is_harmless(&self) -> bool {
        self.old_values.verdict.and(self.old_readers.verdict) == Compatibility::Compatible
    }

    /// The direction in which one side's values are tried on the other.
    pub(super) fn direction_mut(&mut self, side: Side) -> &mut Direction {
        match side {
            Side::Old => &mut self.old_values,
            Side::New => &mut self.old_readers,
        }
    }
}
