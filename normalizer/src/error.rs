//! What can go wrong with a schema, and with a value.

use std::fmt;

use serde::Serialize;

use crate::feature::{Keyword, named};
use crate::json::SyntaxError;
use crate::reply::Decoded;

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
    /// The document is an object with nothing of a schema in it.
    #[error("#: this is no schema; it seems to be {seems}")]
    Lookalike {
        /// What it seems to be.
        seems: &'static str,
    },
    /// All that the schema says is under a key that is no keyword.
    #[error(
        "#: `{written}` is no keyword, and the schema says nothing without it; did you mean `{meant}`?"
    )]
    MisspeltKeyword {
        /// The key.
        written: String,
        /// The keyword that it is one slip from.
        meant: Keyword,
    },
    /// No validator can be built, so no reply could be checked.
    #[error("the schema cannot be used to validate: #{location}: {cause}")]
    Unusable {
        /// The keyword at fault.
        location: String,
        /// What is wrong with it.
        cause: String,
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
            SchemaError::Syntax(_)
            | SchemaError::NotASchema { .. }
            | SchemaError::Lookalike { .. }
            | SchemaError::MisspeltKeyword { .. } => "",
            SchemaError::DanglingReference { location, .. }
            | SchemaError::ReferenceCycle { location }
            | SchemaError::Unsatisfiable { location }
            | SchemaError::Unusable { location, .. }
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
    /// The keyword that the value breaks; `None` for a fault of the text, or of a business rule.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub keyword: Option<Keyword>,
    /// Where that keyword stands, as a JSON Pointer into the schema as written.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub schema_path: Option<String>,
}

impl FieldError {
    /// A fault at a JSON Pointer.
    pub fn new(path: impl Into<String>, message: impl Into<String>) -> Self {
        FieldError {
            path: path.into(),
            message: message.into(),
            keyword: None,
            schema_path: None,
        }
    }

    pub(crate) fn caused_by(self, keyword: Keyword, schema_path: String) -> Self {
        FieldError {
            keyword: Some(keyword),
            schema_path: Some(schema_path),
            ..self
        }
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
    errors
        .iter()
        .map(FieldError::to_string)
        .collect::<Vec<_>>()
        .join("; ")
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
        let message = format!(
            "the reply is past the limit of {} bytes",
            crate::MAX_REPLY_BYTES
        );
        DecodeError::of_whole(Layer::Extract, message, "")
    }
}

/// Why a value has no wire form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("the value cannot be encoded: {}", joined(errors))]
pub struct EncodeError {
    /// Where the value breaks the schema, or holds what the wire schema has no place for.
    pub errors: Vec<FieldError>,
}
