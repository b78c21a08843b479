//! The provider's side of `generateContent`.

use schemalect_normalizer::Json;
use schemalect_providers::wire::Ending;
use serde_json::{Value, json};

use super::answer::{Answer, SIGNATURE, Stop};
use super::asked::{Asked, Demand};
use super::framing::Event;
use super::history::History;

/// A field by its name in camel case, or `null`. Protobuf takes snake case as well.
fn field<'a>(json: Json<'a>, name: &str) -> Json<'a> {
    fn letters(key: &str) -> impl Iterator<Item = u8> {
        let without_underscores = key.bytes().filter(|&byte| byte != b'_');
        without_underscores.map(|byte| byte.to_ascii_lowercase())
    }
    json.members()
        .iter()
        .find(|(key, _)| letters(key).eq(letters(name)))
        .map_or(Json::Null, |&(_, value)| value)
}

/// The string in a field, or an empty one.
fn text_field<'a>(json: Json<'a>, name: &str) -> &'a str {
    field(json, name).as_str().unwrap_or_default()
}

/// The items of a repeated field. Protobuf takes one object for a list of one.
fn repeated<'a>(json: Json<'a>, name: &str) -> impl Iterator<Item = Json<'a>> + use<'a> {
    let value = field(json, name);
    let single = match value {
        Json::Object(_) => Some(value),
        _ => None,
    };
    value.items().iter().copied().chain(single)
}

pub(super) fn asked(body: Json<'_>) -> Asked<'_> {
    let calling = field(field(body, "toolConfig"), "functionCallingConfig");
    let mode = text_field(calling, "mode").to_ascii_uppercase();
    let allowed_names = field(calling, "allowedFunctionNames").items();
    let demand = match (mode.as_str(), allowed_names) {
        ("NONE", _) => Demand::Nothing,
        ("ANY", [Json::String(name), ..]) => Demand::Tool(name),
        ("ANY", _) => Demand::Any,
        _ => Demand::Free,
    };
    let mime_type = text_field(field(body, "generationConfig"), "responseMimeType");
    Asked {
        demand,
        json_mode: mime_type == "application/json",
        reasons: true,
        history: history(body),
    }
}

fn history(body: Json<'_>) -> History<'_> {
    let mut history = History::default();
    for content in repeated(body, "contents") {
        let parts = |kind| {
            let values = repeated(content, "parts").map(move |part| field(part, kind));
            values.filter(|value| !value.is_null())
        };
        let has = |kind| parts(kind).next().is_some();
        for _ in parts("functionResponse") {
            history.add_result(None);
        }
        let is_about_tools = has("functionResponse") || has("functionCall");
        if text_field(content, "role") != "model" && !is_about_tools {
            history.add_user_message();
        }
        // Of parallel calls only the first has a signature, which counts for them all.
        let is_signed = has("thoughtSignature");
        for call in parts("functionCall") {
            history.add_call(text_field(call, "name"), is_signed);
        }
        history.has_messages = true;
    }
    history
}

fn finish_reason(answer: &Answer) -> &'static str {
    match answer.stop() {
        Stop::Finished | Stop::CalledTools => "STOP",
        Stop::Truncated => "MAX_TOKENS",
        Stop::Refused => "SAFETY",
        Stop::Malformed => "MALFORMED_FUNCTION_CALL",
    }
}

fn call_parts(answer: &Answer) -> Vec<Value> {
    let mut parts = Vec::new();
    for call in &answer.calls {
        parts.push(json!({"functionCall": {"name": call.name, "args": call.arguments_object()}}));
    }
    if let Some(first) = parts.first_mut() {
        first["thoughtSignature"] = SIGNATURE.into();
    }
    parts
}

/// A whole reply and each event of a stream have this one shape.
fn response(answer: &Answer, parts: Vec<Value>, finish_reason: Option<&str>) -> Value {
    let mut candidate = json!({});
    if answer.ending != Ending::Refused {
        candidate["content"] = json!({"role": "model", "parts": parts});
    }
    if let Some(reason) = finish_reason {
        candidate["finishReason"] = reason.into();
    }
    candidate["index"] = 0.into();
    let input = answer.input_tokens;
    let output = answer.output_tokens();
    json!({
        "candidates": [candidate],
        "usageMetadata": {
            "promptTokenCount": input,
            "candidatesTokenCount": output,
            "totalTokenCount": input + output,
        },
        "modelVersion": answer.model,
        "responseId": "mock",
    })
}

pub(super) fn whole(answer: &Answer) -> Value {
    let mut parts = Vec::new();
    if !answer.has_only_calls() {
        parts.push(json!({"text": answer.text}));
    }
    parts.extend(call_parts(answer));
    response(answer, parts, Some(finish_reason(answer)))
}

pub(super) fn events(answer: &Answer) -> Vec<Event> {
    let mut events = Vec::new();
    let mut send = |parts, reason| events.push(Event::unnamed(response(answer, parts, reason)));
    for piece in answer.pieces(&answer.text) {
        send(vec![json!({"text": piece})], None);
    }
    if !answer.calls.is_empty() {
        send(call_parts(answer), None);
    }
    send(vec![json!({"text": ""})], Some(finish_reason(answer)));
    events
}
