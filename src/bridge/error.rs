//! Errors as the packages get them.

use schemalect_normalizer::{
    DecodeError, EncodeError, FieldError, Layer, SchemaError, ToolsetError,
};
use schemalect_providers::{DocumentError, ProfileError};
use serde::Serialize;

use super::json_text;

/// Any error, from which the package makes a Python or JavaScript exception.
#[derive(Debug, Serialize)]
pub struct BridgeError {
    kind: ErrorKind,
    message: String,
    layer: Option<Layer>,
    errors: Vec<FieldError>,
    raw: String,
}

/// Which exception the package raises.
#[derive(Debug, Serialize)]
#[serde(rename_all = "kebab-case")]
pub(super) enum ErrorKind {
    Option,
    Schema,
    Encode,
    Decode,
}

impl BridgeError {
    pub(super) fn new(kind: ErrorKind, message: impl ToString) -> Self {
        BridgeError {
            kind,
            message: message.to_string(),
            layer: None,
            errors: Vec::new(),
            raw: String::new(),
        }
    }

    /// `{"kind", "message", "layer", "errors", "raw"}`.
    pub fn to_json(&self) -> String {
        json_text(self)
    }
}

impl From<ProfileError> for BridgeError {
    fn from(error: ProfileError) -> Self {
        BridgeError::new(ErrorKind::Option, error)
    }
}

impl From<SchemaError> for BridgeError {
    fn from(error: SchemaError) -> Self {
        BridgeError {
            errors: vec![FieldError::new(error.location(), error.to_string())],
            ..BridgeError::new(ErrorKind::Schema, &error)
        }
    }
}

impl From<DocumentError> for BridgeError {
    fn from(error: DocumentError) -> Self {
        match error {
            DocumentError::Schema(error) => error.into(),
            DocumentError::Tools(error) => error.into(),
            // The usual message names an option of the command.
            DocumentError::Ambiguous => BridgeError::new(
                ErrorKind::Schema,
                "this could be a schema or a tool; say which with `input`",
            ),
            _ => BridgeError::new(ErrorKind::Schema, error),
        }
    }
}

#[cfg(feature = "project")]
impl From<schemalect_project::Error> for BridgeError {
    fn from(error: schemalect_project::Error) -> Self {
        match error {
            schemalect_project::Error::Profile(error) => error.into(),
            _ => BridgeError::new(ErrorKind::Schema, error),
        }
    }
}

impl From<ToolsetError> for BridgeError {
    fn from(error: ToolsetError) -> Self {
        BridgeError::new(ErrorKind::Schema, error)
    }
}

impl From<EncodeError> for BridgeError {
    fn from(error: EncodeError) -> Self {
        let bare = BridgeError::new(ErrorKind::Encode, &error);
        BridgeError {
            errors: error.errors,
            ..bare
        }
    }
}

impl From<DecodeError> for BridgeError {
    fn from(error: DecodeError) -> Self {
        let bare = BridgeError::new(ErrorKind::Decode, &error);
        BridgeError {
            layer: Some(error.layer),
            errors: error.errors,
            raw: error.raw,
            ..bare
        }
    }
}
