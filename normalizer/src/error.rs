//! What can go wrong with a schema, and with a value.

use std::fmt;

use serde::Serialize;

use crate::json::{Inexact, MAX_NESTING, SyntaxError, TooDeep};
use crate::keyword::Keyword;

/// Why a schema cannot be read or normalized, and where in it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SchemaError {
    location: String,
    kind: SchemaErrorKind,
}

/// What is wrong with a schema.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SchemaErrorKind {
    /// The text is not JSON.
    #[error(transparent)]
    Syntax(SyntaxError),
    /// The document is a string, a number or a list.
    #[error("a schema is an object or a boolean, and this is {found}")]
    NotASchema {
        /// What it is.
        found: &'static str,
    },
    /// The document is an object with nothing of a schema in it.
    #[error("this is no schema; it seems to be {seems}")]
    Lookalike {
        /// What it seems to be.
        seems: &'static str,
    },
    /// All that the schema says is under a key that is no keyword.
    #[error(
        "`{written}` is no keyword, and the schema says nothing without it; did you mean `{meant}`?"
    )]
    MisspeltKeyword {
        /// The key.
        written: String,
        /// The keyword that it is one slip from.
        meant: Keyword,
    },
    /// No validator can be built, so no reply could be checked.
    #[error("the schema cannot be used to validate: {cause}")]
    Unusable {
        /// What is wrong with the keyword.
        cause: String,
    },
    /// A number is too long for a build without `arbitrary-precision`.
    #[error("{number} {WOULD_BE_ROUNDED}")]
    InexactNumber {
        /// The number as written.
        number: String,
    },
    /// A reference names nothing in the document.
    #[error("the reference {reference:?} leads nowhere")]
    DanglingReference {
        /// What it says.
        reference: String,
    },
    /// References lead only to each other.
    #[error("the reference leads back to itself, and never to a schema")]
    ReferenceCycle,
    /// No value meets a part that the root requires.
    #[error("no value can meet this, and so none can meet the whole schema")]
    Unsatisfiable,
    /// The schema is past a stated limit.
    #[error("{what} is past the limit of {limit}")]
    TooLarge {
        /// What was counted.
        what: &'static str,
        /// The limit.
        limit: usize,
    },
}

const WOULD_BE_ROUNDED: &str =
    "cannot be held without rounding; the `arbitrary-precision` feature keeps it";

impl SchemaErrorKind {
    /// The error at a JSON Pointer.
    pub(crate) fn at(self, location: impl Into<String>) -> SchemaError {
        SchemaError {
            location: location.into(),
            kind: self,
        }
    }

    pub(crate) fn at_root(self) -> SchemaError {
        self.at("")
    }
}

impl SchemaError {
    /// What is wrong.
    pub fn kind(&self) -> &SchemaErrorKind {
        &self.kind
    }

    /// The JSON Pointer of the fault; empty for the root and for a syntax error.
    pub fn location(&self) -> &str {
        &self.location
    }

    /// The same error in a larger document, where the schema stands at a JSON Pointer.
    pub fn within(self, pointer: &str) -> Self {
        self.kind.at(format!("{pointer}{}", self.location))
    }
}

impl fmt::Display for SchemaError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.kind {
            SchemaErrorKind::Syntax(with_line) => with_line.fmt(formatter),
            kind => write!(formatter, "#{}: {kind}", self.location),
        }
    }
}

impl std::error::Error for SchemaError {}

impl From<SyntaxError> for SchemaError {
    fn from(error: SyntaxError) -> Self {
        SchemaErrorKind::Syntax(error).at_root()
    }
}

impl From<TooDeep> for SchemaError {
    fn from(_: TooDeep) -> Self {
        SchemaErrorKind::TooLarge {
            what: "the nesting",
            limit: MAX_NESTING,
        }
        .at_root()
    }
}

impl From<Inexact> for SchemaError {
    fn from(Inexact { path, number }: Inexact) -> Self {
        SchemaErrorKind::InexactNumber { number }.at(path)
    }
}

/// One fault of a value.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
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

impl From<Inexact> for FieldError {
    fn from(Inexact { path, number }: Inexact) -> Self {
        FieldError::new(path, format!("{number} {WOULD_BE_ROUNDED}"))
    }
}

impl From<TooDeep> for FieldError {
    fn from(too_deep: TooDeep) -> Self {
        FieldError::new("", SchemaError::from(too_deep).to_string())
    }
}

impl std::error::Error for FieldError {}

impl fmt::Display for FieldError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.path.as_str() {
            "" => formatter.write_str(&self.message),
            path => write!(formatter, "{path}: {}", self.message),
        }
    }
}

pub(crate) fn joined(errors: &[FieldError]) -> String {
    errors
        .iter()
        .map(FieldError::to_string)
        .collect::<Vec<_>>()
        .join("; ")
}

/// Why a value has no wire form.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, thiserror::Error)]
#[error("the value cannot be encoded: {}", joined(errors))]
#[non_exhaustive]
pub struct EncodeError {
    /// Where the value breaks the schema, or holds what the wire schema has no place for.
    pub errors: Vec<FieldError>,
}

impl From<FieldError> for EncodeError {
    fn from(error: FieldError) -> Self {
        EncodeError {
            errors: vec![error],
        }
    }
}
