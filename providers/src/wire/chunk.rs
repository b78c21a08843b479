//! The frames of AWS's `InvokeModel`, each of which holds an event of the model's own wire in base64.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

/// The `:event-type` of such a frame.
pub const EVENT_TYPE: &str = "chunk";

/// The payload of the frame for an event.
pub fn wrap(event: &Value) -> Value {
    json!({"bytes": BASE64_STANDARD.encode(event.to_string())})
}

/// The JSON text of the event in a frame's payload, if it holds one.
pub fn unwrap(payload: &[u8]) -> Option<Vec<u8>> {
    let payload: Value = serde_json::from_slice(payload).ok()?;
    BASE64_STANDARD.decode(payload["bytes"].as_str()?).ok()
}
