//! What reading a reply comes to: a value with its notes, or the errors of the step that failed.

use std::sync::Arc;

use serde::Serialize;
use serde_json::Value;

use crate::change::Change;
use crate::error::{FieldError, joined};
use crate::repair::{Branch, Repair};

/// The largest reply that is read, whole or streamed, in bytes.
pub const MAX_REPLY_BYTES: usize = 64 << 20;

/// A value that meets the user's schema, and what it took to read it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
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

impl Decoded {
    /// Applies the caller's business rules, which return every fault that they find.
    ///
    /// ```
    /// # use schemalect_normalizer::{Compiled, Dialect, Role, Treatment};
    /// # use serde_json::json;
    /// # use schemalect_normalizer::{FieldError, Layer};
    /// # let dialect = Dialect::new(Role::Output, Treatment::Enforced, []);
    /// let schema = json!({"type": "object", "properties": {"age": {"type": "integer"}}});
    /// let compiled = Compiled::new(&schema, &dialect)?;
    /// let is_adult = |person: &serde_json::Value| match person["age"].as_u64() {
    ///     Some(18..) => Vec::new(),
    ///     _ => vec![FieldError::new("/age", "has to be 18 or more")],
    /// };
    /// let error = compiled.decode(r#"{"age": 12}"#)?.check(is_adult).unwrap_err();
    /// assert_eq!(error.layer, Layer::BusinessRule);
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn check(self, rules: impl FnOnce(&Value) -> Vec<FieldError>) -> Result<Self, DecodeError> {
        let errors = rules(&self.value);
        if errors.is_empty() {
            Ok(self)
        } else {
            Err(DecodeError::new(Layer::BusinessRule, errors, self.raw))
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

/// The step of reading a reply that failed.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumMessage,
)]
#[strum(serialize_all = "kebab-case")]
#[serde(into = "&str")]
#[non_exhaustive]
pub enum Layer {
    /// no single JSON value was found in the text
    Extract,
    /// the JSON is malformed or cut short
    Parse,
    /// the value does not meet the schema
    Validate,
    /// the value breaks one of the caller's rules
    BusinessRule,
}

impl Layer {
    /// The stable name.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What it means, in a line.
    pub fn summary(self) -> &'static str {
        strum::EnumMessage::get_documentation(&self).expect("each variant has a comment")
    }
}

/// Why a reply gave no value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{}: {}", layer.summary(), joined(errors))]
#[non_exhaustive]
pub struct DecodeError {
    /// The step that failed.
    pub layer: Layer,
    /// Every fault that the step found.
    pub errors: Vec<FieldError>,
    /// The reply as it came.
    pub raw: String,
    /// The value that failed validation, mapped back and repaired as far as it could be. It is for
    /// a receiver that has the last word, such as a class with coercions of its own.
    #[serde(skip)]
    pub invalid: Option<Box<Decoded>>,
}

impl DecodeError {
    /// The faults that one step found in a reply.
    pub fn new(layer: Layer, errors: Vec<FieldError>, raw: impl Into<String>) -> Self {
        DecodeError {
            layer,
            errors,
            raw: raw.into(),
            invalid: None,
        }
    }

    /// One fault of the reply as a whole.
    pub fn of_whole(layer: Layer, message: impl ToString, raw: impl Into<String>) -> Self {
        DecodeError::new(layer, vec![FieldError::new("", message.to_string())], raw)
    }

    pub(crate) fn too_long() -> Self {
        let message = format!("the reply is past the limit of {MAX_REPLY_BYTES} bytes");
        DecodeError::of_whole(Layer::Extract, message, "")
    }
}
