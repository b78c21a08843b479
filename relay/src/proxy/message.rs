//! JSON-RPC messages as lines: reading them, and writing the proxy's answers.

use std::ops::Range;

use serde::Deserialize;
use serde_json::{Value, json};

/// JSON-RPC's error codes.
pub(super) const INVALID_PARAMS: i32 = -32602;
pub(super) const INTERNAL_ERROR: i32 = -32603;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Side {
    Client,
    Server,
}

/// The part of a message that says whether the proxy has to look at the rest.
#[derive(Deserialize)]
pub(super) struct Head {
    #[serde(default)]
    pub id: Value,
    /// `None` in a response.
    pub method: Option<String>,
}

/// A line to send.
#[derive(Debug, PartialEq)]
pub(super) struct Outgoing {
    pub to: Side,
    pub line: Vec<u8>,
}

impl Outgoing {
    pub fn new(to: Side, message: &Value) -> Self {
        Outgoing {
            to,
            line: line_of(message),
        }
    }

    /// An error for the client program.
    pub fn protocol_error(id: &Value, error: &Value) -> Self {
        Outgoing::new(Side::Client, &error_response(id, error))
    }

    /// A failed result, which the client shows to the model so that it can try again.
    pub fn tool_error(id: &Value, text: &str) -> Self {
        let result = json!({
            "resultType": "complete",
            "content": [{"type": "text", "text": text}],
            "isError": true,
        });
        let response = json!({"jsonrpc": "2.0", "id": id, "result": result});
        Outgoing::new(Side::Client, &response)
    }
}

pub(super) fn line_of(message: &Value) -> Vec<u8> {
    format!("{message}\n").into_bytes()
}

pub(super) fn error_response(id: &Value, error: &Value) -> Value {
    json!({"jsonrpc": "2.0", "id": id, "error": error})
}

/// One of a message's `params`. It is `null` if it is missing or the line cannot be read; such a
/// line is passed on all the same, for the server to judge.
pub(super) fn param(line: &[u8], name: &str) -> Value {
    match serde_json::from_slice::<Value>(line) {
        Ok(message) => message["params"][name].clone(),
        Err(_) => Value::Null,
    }
}

/// The messages of a line that is a batch of at least one.
pub(super) fn batch(line: &[u8]) -> Option<Vec<Value>> {
    if !line.trim_ascii_start().starts_with(b"[") {
        return None;
    }
    let messages: Option<Vec<Value>> = serde_json::from_slice(line).ok();
    messages.filter(|messages| !messages.is_empty())
}

/// JSON text with U+FFFD for each lone surrogate, such as `\ud83d`. A JavaScript server writes one
/// where it cuts a description inside an emoji, and that should not cost the whole list.
pub(super) fn without_lone_surrogates(line: &[u8]) -> String {
    const HIGH: Range<u16> = 0xd800..0xdc00;
    const LOW: Range<u16> = 0xdc00..0xe000;
    const ESCAPE_LENGTH: usize = r"\u0000".len();

    let text = String::from_utf8_lossy(line);
    let mut mended = String::new();
    let mut rest = &*text;
    while let Some(backslash) = rest.find('\\') {
        mended += &rest[..backslash];
        rest = &rest[backslash..];
        let next_unit = rest.get(ESCAPE_LENGTH..).and_then(escaped_unit);
        let sound_length = match (escaped_unit(rest), next_unit) {
            (Some(unit), Some(next)) if HIGH.contains(&unit) && LOW.contains(&next) => {
                2 * ESCAPE_LENGTH
            }
            (Some(unit), _) if HIGH.contains(&unit) || LOW.contains(&unit) => {
                mended.push(char::REPLACEMENT_CHARACTER);
                rest = &rest[ESCAPE_LENGTH..];
                continue;
            }
            (Some(_), _) => ESCAPE_LENGTH,
            // A short escape, such as `\n` or `\\`.
            (None, _) => rest.ceil_char_boundary(2),
        };
        mended += &rest[..sound_length];
        rest = &rest[sound_length..];
    }
    mended + rest
}

/// The UTF-16 unit of the `\uXXXX` that the text starts with.
fn escaped_unit(text: &str) -> Option<u16> {
    let digits = text.strip_prefix(r"\u")?.get(..4)?;
    u16::from_str_radix(digits, 16).ok()
}
