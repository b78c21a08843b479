//! The provider's side of `generateContent`.

use schemalect_normalizer::Json;
use serde_json::{Value, json};

use super::present;
use super::{Answer, Asked, Demand, Event, History, SIGNATURE};
use schemalect_providers::wire::{Call, Ending};

/// A field by its name in camel case. Protobuf takes snake case as well.
fn field<'a>(json: Json<'a>, name: &str) -> Json<'a> {
    let letters = |key: &'a str| {
        key.bytes()
            .filter(|&byte| byte != b'_')
            .map(|byte| byte.to_ascii_lowercase())
    };
    let is_named =
        |key: &'a str| letters(key).eq(name.bytes().map(|byte| byte.to_ascii_lowercase()));
    json.members()
        .iter()
        .find(|member| is_named(member.0))
        .map_or(Json::Null, |member| member.1)
}

/// A repeated field, for which one value counts as a list of one.
fn repeated<'a>(json: Json<'a>, name: &str) -> impl Iterator<Item = Json<'a>> + use<'a> {
    let list = field(json, name);
    list.items()
        .iter()
        .copied()
        .chain(matches!(list, Json::Object(_)).then_some(list))
}

pub(super) fn asked(body: Json<'_>) -> Asked<'_> {
    let mut history = History::default();
    for content in repeated(body, "contents") {
        let with =
            |name| repeated(content, "parts").filter(move |&part| !field(part, name).is_null());
        with("functionResponse").for_each(|_| history.result(None));
        if with("functionResponse")
            .chain(with("functionCall"))
            .next()
            .is_none()
            && field(content, "role") != Json::String("model")
        {
            history.message(true);
        }
        // Of parallel calls only the first has a signature.
        let is_signed = with("thoughtSignature").next().is_some();
        with("functionCall").for_each(|part| {
            history.call(
                field(field(part, "functionCall"), "name")
                    .as_str()
                    .unwrap_or_default(),
                is_signed,
            )
        });
        history.has_messages = true;
    }
    let calling = field(field(body, "toolConfig"), "functionCallingConfig");
    let mode = field(calling, "mode")
        .as_str()
        .unwrap_or_default()
        .to_ascii_uppercase();
    let demand = match (
        mode.as_str(),
        field(calling, "allowedFunctionNames").items(),
    ) {
        ("NONE", _) => Demand::Nothing,
        ("ANY", [Json::String(name), ..]) => Demand::Tool(name),
        ("ANY", _) => Demand::Any,
        _ => Demand::Free,
    };
    let json_mode = field(field(body, "generationConfig"), "responseMimeType")
        == Json::String("application/json");
    Asked {
        demand,
        json_mode,
        reasons: true,
        history,
    }
}

fn calls(answer: &Answer) -> Vec<Value> {
    let call = |(index, own): (usize, &Call)| {
        present(
            json!({"functionCall": {"name": own.name, "args": own.arguments_object()}, "thoughtSignature": (index == 0).then_some(SIGNATURE)}),
        )
    };
    answer.calls.iter().enumerate().map(call).collect()
}

fn response(answer: &Answer, parts: Vec<Value>, is_last: bool) -> Value {
    let reason = is_last.then(|| {
        answer.reason([
            "STOP",
            "STOP",
            "MAX_TOKENS",
            "SAFETY",
            "MALFORMED_FUNCTION_CALL",
        ])
    });
    let content =
        (answer.ending != Ending::Refused).then(|| json!({"role": "model", "parts": parts}));
    let (input, output) = (answer.input_tokens, answer.output_tokens());
    json!({
        "candidates": [present(json!({"content": content, "finishReason": reason, "index": 0}))],
        "usageMetadata": {"promptTokenCount": input, "candidatesTokenCount": output, "totalTokenCount": input + output},
        "modelVersion": answer.model,
        "responseId": "mock",
    })
}

pub(super) fn whole(answer: &Answer) -> Value {
    let text =
        (answer.calls.is_empty() || !answer.text.is_empty()).then(|| json!({"text": answer.text}));
    response(
        answer,
        text.into_iter().chain(calls(answer)).collect(),
        true,
    )
}

pub(super) fn events(answer: &Answer) -> Vec<Event> {
    let texts = answer
        .pieces(&answer.text)
        .map(|piece| vec![json!({"text": piece})]);
    let events = texts
        .chain(Some(calls(answer)).filter(|calls| !calls.is_empty()))
        .map(|parts| response(answer, parts, false));
    events
        .chain([response(answer, vec![json!({"text": ""})], true)])
        .map(|event| ("", event))
        .collect()
}
