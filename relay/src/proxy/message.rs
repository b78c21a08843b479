//! JSON-RPC messages as lines: reading them, and writing the proxy's answers.

use serde::Deserialize;
use serde_json::{Value, json};

/// JSON-RPC's error code.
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
