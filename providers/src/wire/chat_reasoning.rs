//! The reasoning of a Chat reply, which servers put in fields of their own or among the parts of
//! `content`. It is kept in one block, with the members that go back in the assistant's message.

use serde_json::{Value, json};

use super::json::{append, items, text};

const TEXT_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

/// Adds the reasoning of a message, or of a piece of one, to the block.
pub(super) fn keep(message: &Value, block: &mut Value) {
    for field in TEXT_FIELDS {
        if let Some(piece) = message[field].as_str() {
            append(block, field, piece);
        }
    }
    for detail in items(&message["reasoning_details"]) {
        push(&mut block["reasoning_details"], detail);
    }
    for part in items(&message["content"]) {
        if part["type"] == "thinking" {
            keep_thinking(part, &mut block["content"]);
        }
    }
}

/// Mistral streams one thinking chunk as many, which are joined again up to a signature.
fn keep_thinking(piece: &Value, chunks: &mut Value) {
    let open_chunk = last_mut(chunks)
        .filter(|chunk| chunk["thinking"].is_array() && text(&chunk["signature"]).is_empty());
    let (Some(chunk), Some(parts)) = (open_chunk, piece["thinking"].as_array()) else {
        return push(chunks, piece);
    };
    for part in parts {
        match last_mut(&mut chunk["thinking"]) {
            Some(last) if last["type"] == "text" && part["type"] == "text" => {
                append(last, "text", text(&part["text"]));
            }
            _ => push(&mut chunk["thinking"], part),
        }
    }
    for (key, value) in piece.as_object().into_iter().flatten() {
        if key != "thinking" {
            chunk[key] = value.clone();
        }
    }
}

/// Puts the block's reasoning into an assistant's message, ahead of its text.
pub(super) fn send_back(block: &Value, message: &mut Value) {
    let answer = json!({"type": "text", "text": message["content"]});
    for (field, value) in block.as_object().into_iter().flatten() {
        message[field] = value.clone();
    }
    if message["content"].is_array() && answer["text"] != "" {
        push(&mut message["content"], &answer);
    }
}

/// Where the block has reasoning text, and that text.
pub(super) fn written(block: &Value) -> Option<(&'static str, String)> {
    let thinking = items(&block["content"])
        .iter()
        .flat_map(|chunk| items(&chunk["thinking"]))
        .map(|part| text(&part["text"]));
    TEXT_FIELDS
        .into_iter()
        .map(|field| (field, text(&block[field]).to_owned()))
        .chain([("thinking", thinking.collect())])
        .find(|(_, reasoning)| !reasoning.trim().is_empty())
}

fn last_mut(list: &mut Value) -> Option<&mut Value> {
    list.as_array_mut()?.last_mut()
}

/// Appends to a list, which need not exist yet.
fn push(list: &mut Value, item: &Value) {
    match list {
        Value::Array(items) => items.push(item.clone()),
        missing => *missing = json!([item]),
    }
}
