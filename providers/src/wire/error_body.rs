//! Reading a provider's error, in any provider's form, into a [`CallError`].

use std::time::{Duration, SystemTime};

use serde_json::Value;

use super::json::{items, text};
use super::{CallError, CallErrorKind};
use crate::Profile;
use crate::profile::errors::{ErrorSigns, ErrorText};

/// How much of a body that is not JSON, such as a proxy's HTML page, becomes the message.
const MAX_QUOTED_CHARS: usize = 500;

impl CallError {
    /// Reads the body of a failed response from any provider, by the phrases of all built-in
    /// profiles.
    pub fn from_body(status: u16, body: &[u8]) -> Self {
        CallError::from_response(None, status, body)
    }

    /// Reads the body of a failed response, by the phrases of the provider's profile if it has one.
    pub fn from_response(profile: Option<&Profile>, status: u16, body: &[u8]) -> Self {
        let json = serde_json::from_slice(body).unwrap_or_else(|_| {
            let text = String::from_utf8_lossy(body);
            let quoted: String = text.trim().chars().take(MAX_QUOTED_CHARS).collect();
            if quoted.is_empty() {
                Value::Null
            } else {
                format!("{}: {quoted}", status_line(status)).into()
            }
        });
        // Gemini may put the error in a list.
        CallError::from_json(profile, Some(status), items(&json).first().unwrap_or(&json))
    }

    /// Reads an error object. One that comes inside a successful response has no `status`.
    pub(super) fn from_json(profile: Option<&Profile>, status: Option<u16>, body: &Value) -> Self {
        let details = if body["error"].is_object() {
            &body["error"]
        } else {
            body
        };
        let status = status.or_else(|| status_in(details));
        let codes = ["code", "type", "status", "__type"]
            .map(|key| text(&details[key]))
            .join(" ");
        let message = message_in(body, details).unwrap_or_else(|| describe_silence(status, body));
        let said = ErrorText::new(&codes, &message);
        let signs = ErrorSigns::of(profile);

        let mut error = CallError::new(classify(status, &said, signs), message);
        error.status = status;
        error.raw = text(&details["failed_generation"]).to_owned();
        error.retry_after = retry_delay_in(details);
        let is_conflict = status == Some(409) && error.kind == CallErrorKind::BadRequest;
        let is_out_of_quota = signs.phrases.no_quota.matches(&said);
        error.is_transient = (error.is_transient || is_conflict) && !is_out_of_quota;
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
        let is_final = matches!(
            self.kind,
            CallErrorKind::RefusedSchema | CallErrorKind::Refusal
        );
        self.is_transient = should_retry.unwrap_or(self.is_transient) && !is_final;
        self
    }
}

/// The provider's words, from the most specific field that it has filled.
fn message_in(body: &Value, details: &Value) -> Option<String> {
    let fields = [
        &details["message"],
        &details["Message"],
        &body["error"],
        &details["detail"],
        body,
    ];
    let mut message = fields.into_iter().find_map(|field| match field {
        Value::String(words) if !words.trim().is_empty() => Some(words.clone()),
        Value::Null | Value::String(_) => None,
        // The error as a whole is no message, though it may be all that there is to show.
        _ if std::ptr::eq(field, body) || std::ptr::eq(field, details) => None,
        structured => Some(structured.to_string()),
    })?;
    // A gateway wraps the words of the provider behind it.
    if let Some(upstream) = details["metadata"]["raw"].as_str() {
        message.push_str(": ");
        message.push_str(upstream);
    }
    Some(message)
}

/// Our words for an error that has no message.
fn describe_silence(status: Option<u16>, body: &Value) -> String {
    let mut message = status.map_or("the provider reported an error".to_owned(), status_line);
    message += &match body {
        Value::Null => ", with an empty body".to_owned(),
        _ => format!(", with no message: {body}"),
    };
    if matches!(status, Some(404 | 405)) {
        message += "; check the base URL, the wire format and the model's name";
    }
    message
}

fn status_line(status: u16) -> String {
    let meaning = match status {
        300..400 => "redirect",
        400 => "bad request",
        401 => "unauthorized",
        403 => "forbidden",
        404 => "not found",
        405 => "method not allowed",
        408 | 504 => "timeout",
        413 => "request too large",
        429 => "too many requests",
        502 => "bad gateway",
        503 => "service unavailable",
        500.. => "server error",
        _ => "request failed",
    };
    format!("HTTP {status} ({meaning})")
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

/// The kind of an error. One that came inside a successful response may have no status.
fn classify(status: Option<u16>, said: &ErrorText, signs: &ErrorSigns) -> CallErrorKind {
    let phrases = &signs.phrases;
    // The first four come with all kinds of status.
    match status {
        _ if phrases.bad_generation.matches(said) => CallErrorKind::BadGeneration,
        _ if signs.is_known_rejection(said) => CallErrorKind::RefusedSchema,
        _ if phrases.refusal.matches(said) => CallErrorKind::Refusal,
        _ if phrases.truncated.matches(said) => CallErrorKind::Truncated,
        Some(429) => CallErrorKind::RateLimit,
        Some(401..=403) => CallErrorKind::Unauthorized,
        Some(408 | 424 | 500..) => CallErrorKind::Server,
        Some(..400) => CallErrorKind::Transport,
        None if phrases.rate_limit.matches(said) => CallErrorKind::RateLimit,
        None | Some(400) if phrases.unauthorized.matches(said) => CallErrorKind::Unauthorized,
        _ if phrases.schema.has_code(said) => CallErrorKind::RefusedSchema,
        None if !phrases.bad_request.matches(said) => CallErrorKind::Server,
        _ if phrases.schema.matches(said) && !phrases.not_schema.matches(said) => {
            CallErrorKind::RefusedSchema
        }
        _ => CallErrorKind::BadRequest,
    }
}
