//! Reading a model's reply: extracting its JSON, mapping it back, validating and repairing it.

mod answer;
mod decode;
mod explain;
mod extract;
mod inspect;
mod lenient;
mod likeness;
mod repair;
mod scan;
mod validator;

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

pub(crate) use answer::Expected;
pub(crate) use decode::Mapped;
pub use lenient::blank_comments;
pub(crate) use lenient::container_in;
pub(crate) use likeness::{is_alike, only_alike};
pub(crate) use repair::MAX_TEXT_LEVELS;
pub use repair::{Repair, RepairKind};
pub(crate) use scan::{Found, Scanner, Setting};
pub(crate) use validator::Validators;

use crate::change::Change;
use crate::error::{DecodeError, FieldError, Layer};

/// A value that meets the user's schema, and how it was come by.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Decoded {
    /// The value, in the user's shape.
    pub value: Value,
    /// What had to be repaired.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<Repair>,
    /// The mends of a faulty schema that leave one of its constraints unchecked.
    #[serde(skip_serializing_if = "<[Change]>::is_empty")]
    pub unchecked: Arc<[Change]>,
    /// The branches that the model chose, where [`Options::names_branches`](crate::Options) is set.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub branches: Vec<Branch>,
    /// The reply as it came.
    #[serde(skip)]
    pub raw: String,
}

/// The branch of a union that the wire value named, where the value in the user's shape may fit another too.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Branch {
    /// A JSON Pointer into the value in the user's shape.
    pub path: String,
    /// A JSON Pointer to the branch, or to its definition, in the schema as written.
    pub schema_path: String,
}

impl Decoded {
    /// Applies the caller's business rules, which return every fault that they find.
    pub fn check(self, rules: impl FnOnce(&Value) -> Vec<FieldError>) -> Result<Self, DecodeError> {
        match rules(&self.value) {
            errors if errors.is_empty() => Ok(self),
            errors => Err(DecodeError::new(Layer::BusinessRule, errors, self.raw)),
        }
    }

    /// The same result with each repaired field as the model wrote it, for a receiver that has
    /// coercions of its own. `None` if no field was repaired.
    pub fn unrepaired(&self) -> Option<Decoded> {
        let (of_text, of_fields): (Vec<&Repair>, Vec<&Repair>) = self
            .repairs
            .iter()
            .partition(|repair| repair.path.is_empty());
        if of_fields.is_empty() {
            return None;
        }
        let mut unrepaired = Decoded {
            repairs: of_text.into_iter().cloned().collect(),
            ..self.clone()
        };
        for repair in of_fields.into_iter().rev() {
            repair.undo(&mut unrepaired.value)?;
        }
        Some(unrepaired)
    }
}
