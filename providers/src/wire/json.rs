//! Small helpers for the JSON of requests and responses.
//!
//! Providers leave out any field that they have no use for, so a missing one reads as empty.

use serde_json::Value;

/// The string; empty for any other value.
pub(super) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// The array's items; none for any other value.
pub(super) fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

/// An object without its `null` members, so that a body can be written as one literal.
pub(super) fn without_nulls(mut object: Value) -> Value {
    if let Some(members) = object.as_object_mut() {
        members.retain(|_, value| !value.is_null());
    }
    object
}

/// Appends to a string member, which need not exist yet.
pub(super) fn append(object: &mut Value, key: &str, piece: &str) {
    let Some(members) = object.as_object_mut() else {
        return;
    };
    match members.entry(key).or_insert(Value::Null) {
        Value::String(so_far) => so_far.push_str(piece),
        other => *other = piece.into(),
    }
}

/// Merges objects key by key. Anything else is replaced, and `null` removes a key.
pub(super) fn merge(body: &mut Value, extra: &Value) {
    let (Value::Object(members), Value::Object(extra)) = (body, extra) else {
        return;
    };
    for (key, value) in extra {
        match (members.get_mut(key), value) {
            (Some(inner @ Value::Object(_)), Value::Object(_)) => merge(inner, value),
            (_, Value::Null) => {
                members.shift_remove(key);
            }
            _ => {
                members.insert(key.clone(), value.clone());
            }
        }
    }
}
