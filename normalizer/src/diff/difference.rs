//! One difference between two schemas, and its verdicts.

use serde::Serialize;
use serde_json::Value;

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
}

/// The verdict in one direction.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Direction {
    /// The verdict.
    pub verdict: Compatibility,
    /// For a breaking one: a value that one schema takes and the other refuses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example: Option<Value>,
}

/// One difference between two schemas.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Difference {
    /// Where, as a JSON Pointer into the new schema once it is simplified.
    pub location: String,
    /// What it is in.
    pub aspect: Aspect,
    /// What changed.
    pub message: String,
    /// Whether old values are still valid.
    pub old_values: Direction,
    /// Whether an old reader takes new values.
    pub old_readers: Direction,
}

impl Difference {
    /// A difference that makes no value valid or invalid.
    pub fn harmless(location: &str, aspect: Aspect, message: impl Into<String>) -> Self {
        let proven = Direction {
            verdict: Compatibility::Compatible,
            example: None,
        };
        Difference {
            location: location.to_owned(),
            aspect,
            message: message.into(),
            old_values: proven.clone(),
            old_readers: proven,
        }
    }
}
