//! Why a call gave no result, in kinds that a program can act on.

use std::time::Duration;

use schemalect_normalizer::{DecodeError, FieldError, Layer};
use serde_json::Value;

use super::{items, text};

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
    is_transient: bool,
}

/// Words of messages about a schema or a tool's definition, and of those that only seem to be.
const OF_SCHEMAS: &[&str] = &[
    "schema",
    "function_declaration",
    "function declaration",
    "functiondeclaration",
    "strict tools",
    "tool names must",
    ".function.name",
    ".function.ar",
    ".custom",
    "invalid 'tools'",
    "structured output syntax",
    "compiled grammar",
    "parse grammar",
    "' type, ",
    "`additionalproperties",
    "for 'anyof'",
    "in pattern field",
    "parameters exceeds limit",
    "levels of nesting",
    "expected one of string, number",
    "required properties must match",
    "ref loops",
    "<at path '",
    "maximum tools limit",
];
const OF_OTHER_THINGS: &[&str] = &[
    "not supported with",
    "not supported by this model",
    "does not support response format",
    "not supported for",
    "cannot use both",
    "unknown name \"response_",
];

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

    /// Whether the same request may pass on another try.
    pub fn is_transient(&self) -> bool {
        self.is_transient
    }

    pub(crate) fn with_raw(self, raw: &str) -> Self {
        CallError {
            raw: raw.to_owned(),
            ..self
        }
    }

    /// Reads the body of a failed response, in any provider's form.
    pub fn from_body(status: u16, body: &[u8]) -> Self {
        let json = serde_json::from_slice(body).unwrap_or_else(|_| {
            Value::String(String::from_utf8_lossy(body).chars().take(500).collect())
        });
        CallError::from_json(Some(status), items(&json).first().unwrap_or(&json))
    }

    /// Reads an error object. Inside a 200 there is no status, and its names have to do.
    pub(super) fn from_json(status: Option<u16>, outer: &Value) -> Self {
        let error = Some(&outer["error"])
            .filter(|inner| inner.is_object())
            .unwrap_or(outer);
        let words = [
            &error["message"],
            &error["Message"],
            &outer["error"],
            &error["detail"],
            outer,
        ]
        .into_iter()
        .find(|own| !own.is_null());
        let mut message = words.map_or_else(String::new, |own| {
            own.as_str().map_or_else(|| own.to_string(), str::to_owned)
        });
        // A gateway wraps the words of the provider behind it.
        message.extend(
            error["metadata"]["raw"]
                .as_str()
                .map(|upstream| format!(": {upstream}")),
        );
        let numbered = [&error["status_code"], &error["code"]]
            .into_iter()
            .filter_map(Value::as_u64)
            .find(|code| (400..600).contains(code));
        let status = status.or(numbered.map(|code| code as u16));
        let names = ["code", "type", "status", "__type"]
            .map(|key| text(&error[key]))
            .join(" ")
            .to_lowercase();

        let mut found = CallError::new(classify(status, &names, &message.to_lowercase()), message);
        found.status = status;
        found.raw = text(&error["failed_generation"]).to_owned();
        found.is_transient = (found.is_transient || matches!(status, Some(408 | 409)))
            && !names.contains("insufficient_quota");
        let delay = items(&error["details"])
            .iter()
            .find_map(|detail| text(&detail["retryDelay"]).strip_suffix('s')?.parse().ok());
        found.retry_after = delay.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        found
    }

    /// Takes the hints on retrying from a response's headers.
    pub fn with_hints<'h>(mut self, header: impl Fn(&str) -> Option<&'h str>) -> Self {
        let seconds = |name, unit: f64| {
            Duration::try_from_secs_f64(header(name)?.trim().parse::<f64>().ok()? * unit).ok()
        };
        let until = || {
            httpdate::parse_http_date(header("retry-after")?)
                .ok()?
                .duration_since(std::time::SystemTime::now())
                .ok()
        };
        self.retry_after = seconds("retry-after-ms", 0.001)
            .or(seconds("retry-after", 1.0))
            .or_else(until)
            .or(self.retry_after);
        let hint = header("x-should-retry").and_then(|hint| hint.parse().ok());
        self.is_transient =
            hint.unwrap_or(self.is_transient) && self.kind != CallErrorKind::RefusedSchema;
        self
    }
}

fn classify(status: Option<u16>, names: &str, message: &str) -> CallErrorKind {
    let is_named = |words: &[&str]| words.iter().any(|word| names.contains(word));
    let says = |words: &[&str]| words.iter().any(|word| message.contains(word));
    match status {
        _ if is_named(&["tool_use_failed", "json_validate_failed"])
            || says(&[
                "invalid sequence as part of tooluse",
                "failed to generate tool_calls",
            ]) =>
        {
            CallErrorKind::BadGeneration
        }
        _ if is_named(&["content_filter", "content_policy", "data_inspection_failed"]) => {
            CallErrorKind::Refusal
        }
        _ if says(&["datainspectionfailed"]) => CallErrorKind::Refusal,
        _ if says(&["token limit reached", "model output limit was reached"]) => {
            CallErrorKind::Truncated
        }
        Some(429) => CallErrorKind::RateLimit,
        Some(401..=403) => CallErrorKind::Unauthorized,
        Some(400) if says(&["api key not valid", "incorrect api key"]) => {
            CallErrorKind::Unauthorized
        }
        Some(408 | 424 | 500..) => CallErrorKind::Server,
        Some(..400) => CallErrorKind::Transport,
        None if is_named(&["rate_limit", "throttling", "quota", "resource_exhausted"]) => {
            CallErrorKind::RateLimit
        }
        None if is_named(&["authentication", "permission", "accessdenied"]) => {
            CallErrorKind::Unauthorized
        }
        None if !is_named(&["invalid", "validation", "context_length"]) => CallErrorKind::Server,
        _ if is_named(&["invalid_function_parameters", "invalid_json_schema"])
            || says(OF_SCHEMAS) && !says(OF_OTHER_THINGS) =>
        {
            CallErrorKind::RefusedSchema
        }
        _ => CallErrorKind::BadRequest,
    }
}

impl From<DecodeError> for CallError {
    fn from(error: DecodeError) -> Self {
        let kind = if error.layer == Layer::BusinessRule {
            CallErrorKind::BusinessRule
        } else {
            CallErrorKind::InvalidValue
        };
        let plain = CallError::new(kind, &error);
        CallError {
            errors: error.errors,
            raw: error.raw,
            ..plain
        }
    }
}
