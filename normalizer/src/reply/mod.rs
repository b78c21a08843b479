//! Reading a model's reply: extracting the JSON, validating it, and the one repair.

mod extract;
mod repair;
mod seal;

use serde::Serialize;
use serde_json::Value;

pub(crate) use extract::{REASONING_TAGS, extract};
pub use repair::{Repair, RepairKind};
pub(crate) use repair::{is_alike, only_alike};
pub(crate) use seal::Seal;

use crate::error::{DecodeError, FieldError, Layer};

/// A value that meets the user's schema, and how it was come by.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Decoded {
    /// The value, in the user's shape.
    pub value: Value,
    /// What had to be repaired.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<Repair>,
    /// The reply as it came.
    #[serde(skip)]
    pub raw: String,
}

impl Decoded {
    /// Applies the caller's business rules, which return every fault that they find.
    pub fn check(self, rules: impl FnOnce(&Value) -> Vec<FieldError>) -> Result<Self, DecodeError> {
        match rules(&self.value) {
            errors if errors.is_empty() => Ok(self),
            errors => Err(DecodeError { layer: Layer::BusinessRule, errors, raw: self.raw }),
        }
    }
}
