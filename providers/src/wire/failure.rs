//! Why a call gave no result, in kinds that a program can act on.

use std::time::Duration;

use schemalect_normalizer::{DecodeError, FieldError, Layer};

/// The kinds of failure.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum CallErrorKind {
    /// The call cannot be made: no key, no base URL, an unreadable schema, a mode not on offer.
    Setup,
    /// The provider refused a schema or a tool's definition.
    RefusedSchema,
    /// The provider refused the key, or the account may not do this.
    Unauthorized,
    /// The provider refused the request for another reason.
    BadRequest,
    /// Too many requests or tokens, or no quota left.
    RateLimit,
    /// The provider failed, or is overloaded.
    Server,
    /// The connection failed, or what came back is not the wire format.
    Transport,
    /// The model declined, or a filter stopped it.
    Refusal,
    /// The reply was cut short, by a token limit or a broken stream.
    Truncated,
    /// The provider could not make a well-formed answer or call of what the model wrote.
    BadGeneration,
    /// The reply does not meet the schema.
    InvalidValue,
    /// The value breaks one of the caller's rules.
    BusinessRule,
    /// The model was still calling tools at the last step allowed.
    StepLimit,
    /// The time allowed for the call ran out.
    Timeout,
    /// The caller cancelled it.
    Cancelled,
}

/// Why a call gave no result.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{kind}: {message}")]
#[non_exhaustive]
pub struct CallError {
    /// What to act on.
    pub kind: CallErrorKind,
    /// The provider's words, or ours.
    pub message: String,
    /// The HTTP status, or the one that an error inside a 200 names.
    pub status: Option<u16>,
    /// How long the provider asks to wait.
    pub retry_after: Option<Duration>,
    /// Every fault of an invalid value, or every broken rule.
    pub errors: Vec<FieldError>,
    /// What the model wrote, as far as it came.
    pub raw: String,
    pub(super) is_transient: bool,
}

impl CallError {
    /// An error of a kind, with nothing more to it.
    pub fn new(kind: CallErrorKind, message: impl ToString) -> Self {
        let is_transient = matches!(
            kind,
            CallErrorKind::Transport
                | CallErrorKind::Server
                | CallErrorKind::RateLimit
                | CallErrorKind::BadGeneration
        );
        CallError {
            kind,
            message: message.to_string(),
            status: None,
            retry_after: None,
            errors: Vec::new(),
            raw: String::new(),
            is_transient,
        }
    }

    /// Whether the same request may succeed on another try.
    pub fn is_transient(&self) -> bool {
        self.is_transient
    }

    pub(crate) fn with_raw(self, raw: &str) -> Self {
        CallError {
            raw: raw.to_owned(),
            ..self
        }
    }
}

impl From<DecodeError> for CallError {
    fn from(error: DecodeError) -> Self {
        let kind = if error.layer == Layer::BusinessRule {
            CallErrorKind::BusinessRule
        } else {
            CallErrorKind::InvalidValue
        };
        let bare = CallError::new(kind, &error);
        CallError {
            errors: error.errors,
            raw: error.raw,
            ..bare
        }
    }
}
