//! What can go wrong with a schema, and with a value.

use std::fmt;

use serde::Serialize;

use crate::feature::named;
use crate::json::SyntaxError;

/// Why a schema cannot be normalized. Locations are JSON Pointers into it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaError {
    /// The text is not JSON.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    /// The document is a string, a number or a list.
    #[error("#: a schema is an object or a boolean, and this is {found}")]
    NotASchema {
        /// What it is.
        found: &'static str,
    },
    /// A reference names nothing in the document.
    #[error("#{location}: the reference {reference:?} leads nowhere")]
    DanglingReference {
        /// Where the reference stands.
        location: String,
        /// What it says.
        reference: String,
    },
    /// References lead only to each other.
    #[error("#{location}: the reference leads back to itself, and never to a schema")]
    ReferenceCycle {
        /// One reference of the cycle.
        location: String,
    },
    /// No value meets the root.
    #[error("#{location}: no value can meet this, and so none can meet the whole schema")]
    Unsatisfiable {
        /// The required part that nothing meets.
        location: String,
    },
    /// The schema is past a stated limit.
    #[error("#{location}: {what} is past the limit of {limit}")]
    TooLarge {
        /// Where the limit was passed.
        location: String,
        /// What was counted.
        what: &'static str,
        /// The limit.
        limit: usize,
    },
}

impl SchemaError {
    /// The JSON Pointer of the fault; empty for the root and for a syntax error.
    pub fn location(&self) -> &str {
        match self {
            SchemaError::Syntax(_) | SchemaError::NotASchema { .. } => "",
            SchemaError::DanglingReference { location, .. }
            | SchemaError::ReferenceCycle { location }
            | SchemaError::Unsatisfiable { location }
            | SchemaError::TooLarge { location, .. } => location,
        }
    }
}

named! {
    /// The step of reading a reply that failed.
    Layer {
        Extract "extract" "no single JSON value was found in the text",
        Parse "parse" "the JSON is malformed or cut short",
        Validate "validate" "the value does not meet the schema",
        BusinessRule "business-rule" "the value breaks one of the caller's rules",
    }
}

/// One fault of a value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct FieldError {
    /// Where, as a JSON Pointer into the value in the user's shape.
    pub path: String,
    /// What is wrong.
    pub message: String,
}

impl FieldError {
    /// A fault at a JSON Pointer.
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        FieldError { path: path.into(), message: message.into() }
    }
}

impl fmt::Display for FieldError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => formatter.write_str(&self.message),
            path => write!(formatter, "{path}: {}", self.message),
        }
    }
}

fn joined(errors: &[FieldError]) -> String {
    errors.iter().map(FieldError::to_string).collect::<Vec<_>>().join("; ")
}

/// Why a reply gave no value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("{}: {}", layer.summary(), joined(errors))]
pub struct DecodeError {
    /// The step that failed.
    pub layer: Layer,
    /// Every fault that the step found.
    pub errors: Vec<FieldError>,
    /// The reply as it came.
    pub raw: String,
}

impl DecodeError {
    pub(crate) fn too_long() -> Self {
        let message = format!("the reply is past the limit of {} bytes", crate::MAX_REPLY_BYTES);
        DecodeError { layer: Layer::Extract, errors: vec![FieldError::new("", message)], raw: String::new() }
    }
}

/// Why a value has no wire form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("the value cannot be encoded: {}", joined(errors))]
pub struct EncodeError {
    /// Where the value breaks the schema, or holds what the wire schema has no place for.
    pub errors: Vec<FieldError>,
}
