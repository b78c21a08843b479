//! What a change to a schema does to the values that it describes, in both directions.
//!
//! Two schemas are walked side by side. A difference is compatible where a local proof holds and
//! everything around it preserves that. It is breaking where a value is found that the validators
//! of the whole schemas confirm. Anything else is unknown.

mod documents;
mod local;
mod unions;
mod walk;
mod witness;

use schemalect_normalizer::SchemaError;
use schemalect_providers::spelt;
use serde::Serialize;
use serde_json::Value;

pub use documents::{DocumentDiff, Impact, ImpactKind, SubjectChange, SubjectDiff, diff_documents};

use crate::Sampler;

spelt! {
    /// Whether the values of one schema meet the other.
    Compatibility {
        /// It is proven that all do.
        Compatible "compatible",
        /// There is no proof, and no value was found that does not.
        Unknown "unknown",
        /// Here is one that does not.
        Breaking "breaking",
    }
}

spelt! {
    /// What a difference is in.
    Aspect {
        /// Which values are valid.
        Values "values",
        /// A description or another annotation.
        Annotation "annotation",
        /// The order of properties or literals.
        Order "order",
        /// The spelling alone, as when a definition has moved.
        Layout "layout",
    }
}

/// The verdict in one direction.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Direction {
    /// The verdict.
    pub verdict: Compatibility,
    /// For a breaking one: a value that one schema takes and the other refuses.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub example: Option<Value>,
}

/// One difference between two schemas.
#[derive(Clone, Debug, PartialEq, Serialize)]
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
    fn harmless(location: &str, aspect: Aspect, message: String) -> Self {
        let proven = Direction {
            verdict: Compatibility::Compatible,
            example: None,
        };
        Difference {
            location: location.to_owned(),
            aspect,
            message,
            old_values: proven.clone(),
            old_readers: proven,
        }
    }
}

/// Compares the JSON texts of two schemas.
pub fn diff(old: &str, new: &str) -> Result<Vec<Difference>, SchemaError> {
    let samplers = [Sampler::with(old, false)?, Sampler::with(new, false)?];
    if old == new {
        return Ok(Vec::new());
    }
    let mut differences = walk::compare(&samplers);
    let [old, new] = [old, new].map(|text| text.parse::<Value>().unwrap_or_default());
    // Unlike the values, their texts differ in the order of keys.
    let [old_text, new_text] = [&old, &new].map(Value::to_string);
    if differences.is_empty() && old_text != new_text {
        let (aspect, message) = if old == new {
            (Aspect::Order, "only the order of keys changed")
        } else {
            (
                Aspect::Layout,
                "it is written differently, and means the same",
            )
        };
        differences.push(Difference::harmless("", aspect, message.to_owned()));
    }
    Ok(differences)
}

impl Sampler {
    fn resolved<'s>(&'s self, schema: &'s Value) -> &'s Value {
        crate::sample::resolved(self.shape(), schema)
    }
}
