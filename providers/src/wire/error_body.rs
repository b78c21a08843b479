//! Reading a provider's error, in any provider's form, into a [`CallError`].

use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::json::{items, text};
use super::{CallError, CallErrorKind};

/// How much of a body that is not JSON, such as a proxy's HTML page, becomes the message.
const MAX_QUOTED_CHARS: usize = 500;

/// Words in providers' messages about a schema or a tool's definition.
const OF_SCHEMAS: &[&str] = &[
    "schema",
    "function_declaration",
    "function declaration",
    "functiondeclaration",
    "strict tools",
    "tool names must",
    ".function.name",
    "function name is invalid",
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
/// Words that show a message to be about something else, even if it has one of those above.
const OF_OTHER_THINGS: &[&str] = &[
    "not supported with",
    "not supported by this model",
    "does not support response format",
    "not supported for",
    "cannot use both",
    "unknown name \"response_",
];

impl CallError {
    /// Reads the body of a failed response, in any provider's form.
    pub fn from_body(status: u16, body: &[u8]) -> Self {
        let json = serde_json::from_slice(body).unwrap_or_else(|_| {
            let text = String::from_utf8_lossy(body);
            Value::String(text.chars().take(MAX_QUOTED_CHARS).collect())
        });
        // Gemini may put the error in a list.
        CallError::from_json(Some(status), items(&json).first().unwrap_or(&json))
    }

    /// Reads an error object. One that comes inside a successful response has no `status`.
    pub(super) fn from_json(status: Option<u16>, body: &Value) -> Self {
        let details = if body["error"].is_object() {
            &body["error"]
        } else {
            body
        };
        let status = status.or_else(|| status_in(details));
        let message = message_in(body, details);
        let names = ["code", "type", "status", "__type"]
            .map(|key| text(&details[key]))
            .join(" ")
            .to_lowercase();

        let mut error = CallError::new(classify(status, &names, &message.to_lowercase()), message);
        error.status = status;
        error.raw = text(&details["failed_generation"]).to_owned();
        error.retry_after = retry_delay_in(details);
        let is_timeout_or_conflict = matches!(status, Some(408 | 409));
        let is_out_of_quota = names.contains("insufficient_quota");
        error.is_transient = (error.is_transient || is_timeout_or_conflict) && !is_out_of_quota;
        error
    }

    /// Takes the hints on retrying from a response's headers. A malformed hint is ignored.
    pub fn with_hints<'h>(mut self, header: impl Fn(&str) -> Option<&'h str>) -> Self {
        let duration_in = |name, seconds_per_unit: f64| {
            let units: f64 = header(name)?.trim().parse().ok()?;
            Duration::try_from_secs_f64(units * seconds_per_unit).ok()
        };
        let time_until_date = || {
            let date = httpdate::parse_http_date(header("retry-after")?).ok()?;
            date.duration_since(SystemTime::now()).ok()
        };
        self.retry_after = duration_in("retry-after-ms", 0.001)
            .or(duration_in("retry-after", 1.0))
            .or_else(time_until_date)
            .or(self.retry_after);
        let should_retry = header("x-should-retry").and_then(|hint| hint.parse().ok());
        self.is_transient =
            should_retry.unwrap_or(self.is_transient) && self.kind != CallErrorKind::RefusedSchema;
        self
    }
}

/// The provider's words, from the most specific field that it has filled.
fn message_in(body: &Value, details: &Value) -> String {
    let fields = [
        &details["message"],
        &details["Message"],
        &body["error"],
        &details["detail"],
        body,
    ];
    let mut message = match fields.into_iter().find(|field| !field.is_null()) {
        Some(Value::String(words)) => words.clone(),
        Some(other) => other.to_string(),
        None => String::new(),
    };
    // A gateway wraps the words of the provider behind it.
    if let Some(upstream) = details["metadata"]["raw"].as_str() {
        message.push_str(": ");
        message.push_str(upstream);
    }
    message
}

/// The HTTP status that an error names, as in `"code": 429`.
fn status_in(details: &Value) -> Option<u16> {
    [&details["status_code"], &details["code"]]
        .into_iter()
        .filter_map(|code| u16::try_from(code.as_u64()?).ok())
        .find(|code| (400..600).contains(code))
}

/// The wait that Gemini asks for, as in `"retryDelay": "17s"`.
fn retry_delay_in(details: &Value) -> Option<Duration> {
    let seconds = items(&details["details"])
        .iter()
        .find_map(|detail| text(&detail["retryDelay"]).strip_suffix('s')?.parse().ok())?;
    Duration::try_from_secs_f64(seconds).ok()
}

/// The kind of an error. `names` are its codes and types; they and `message` are in lower case.
fn classify(status: Option<u16>, names: &str, message: &str) -> CallErrorKind {
    let is_named = |words: &[&str]| words.iter().any(|word| names.contains(word));
    let says = |words: &[&str]| words.iter().any(|word| message.contains(word));

    // Failures of the model's output come with all kinds of status.
    if is_named(&["tool_use_failed", "json_validate_failed"])
        || says(&[
            "invalid sequence as part of tooluse",
            "failed to generate tool_calls",
        ])
    {
        return CallErrorKind::BadGeneration;
    }
    if is_named(&["content_filter", "content_policy", "data_inspection_failed"])
        || says(&["datainspectionfailed"])
    {
        return CallErrorKind::Refusal;
    }
    if says(&["token limit reached", "model output limit was reached"]) {
        return CallErrorKind::Truncated;
    }
    match status {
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
            || (says(OF_SCHEMAS) && !says(OF_OTHER_THINGS)) =>
        {
            CallErrorKind::RefusedSchema
        }
        _ => CallErrorKind::BadRequest,
    }
}
