//! The provider's side of Chat Completions, with the quirks of those who copy it.

use schemalect_normalizer::Json;
use schemalect_providers::Quirk;
use schemalect_providers::wire::{Call, Ending};
use serde_json::{Value, json};

use super::answer::{Answer, Stop, THOUGHT};
use super::asked::{Asked, Demand, text_at, value_at};
use super::history::History;

pub(super) fn asked(body: Json<'_>) -> Asked<'_> {
    Asked {
        demand: demand(value_at(body, &["tool_choice"])),
        json_mode: text_at(body, &["response_format", "type"]) == "json_object",
        reasons: text_at(body, &["thinking", "type"]) == "enabled",
        history: history(body),
    }
}

fn history(body: Json<'_>) -> History<'_> {
    let mut history = History::default();
    for &message in value_at(body, &["messages"]).items() {
        match text_at(message, &["role"]) {
            "tool" => {
                history.add_result(message.get("tool_call_id").and_then(Json::as_str));
                continue;
            }
            "user" => history.add_user_message(),
            _ => history.add_message(),
        }
        let is_signed = !value_at(message, &["reasoning_content"]).is_null();
        for &call in value_at(message, &["tool_calls"]).items() {
            history.add_call(text_at(call, &["id"]), is_signed);
        }
    }
    history
}

/// Reads a `tool_choice`, of Chat or of Responses.
pub(super) fn demand(choice: Json<'_>) -> Demand<'_> {
    let chat_name = value_at(choice, &["function", "name"]).as_str();
    let responses_name = value_at(choice, &["name"]).as_str();
    match choice.as_str() {
        Some("none") => Demand::Nothing,
        Some("required" | "any") => Demand::Any,
        _ => chat_name
            .or(responses_name)
            .map_or(Demand::Free, Demand::Tool),
    }
}

fn finish_reason(stop: Stop) -> &'static str {
    match stop {
        Stop::Finished | Stop::Refused => "stop",
        Stop::CalledTools => "tool_calls",
        Stop::Truncated => "length",
        Stop::Malformed => "error",
    }
}

/// The field of a message that the text goes in.
fn text_field(answer: &Answer) -> &'static str {
    match answer.ending {
        Ending::Refused => "refusal",
        _ => "content",
    }
}

fn usage(answer: &Answer) -> Value {
    let input = answer.input_tokens;
    let output = answer.output_tokens();
    json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output})
}

fn envelope(answer: &Answer, object: &str, choices: Value) -> Value {
    let mut envelope =
        json!({"id": "chatcmpl-mock", "object": object, "created": 0, "model": answer.model});
    envelope["choices"] = choices;
    envelope
}

pub(super) fn whole(answer: &Answer) -> Value {
    let mut message = json!({"role": "assistant", "content": null, "refusal": null});
    if !answer.has_only_calls() {
        message[text_field(answer)] = answer.text.as_str().into();
    }
    if answer.reasons {
        message["reasoning_content"] = THOUGHT.into();
    }
    if !answer.calls.is_empty() {
        message["tool_calls"] = answer.calls.iter().map(whole_call).collect();
    }
    let mut choice = json!({"index": 0, "finish_reason": finish_reason(answer.stop())});
    choice["message"] = message;
    let mut body = envelope(answer, "chat.completion", Value::Array(vec![choice]));
    body["usage"] = usage(answer);
    body
}

fn whole_call(call: &Call) -> Value {
    json!({
        "id": call.id,
        "type": "function",
        "function": {"name": call.name, "arguments": call.arguments},
    })
}

pub(super) fn chunks(answer: &Answer) -> Vec<Vec<u8>> {
    let filler = if answer.quirks.contains(&Quirk::Comments) {
        ": keep-alive\n\ndata:\n\n"
    } else {
        ""
    };
    let frame = |event| format!("{filler}data: {event}\n\n").into_bytes();
    let mut chunks: Vec<Vec<u8>> = events(answer).into_iter().map(frame).collect();
    if !answer.quirks.contains(&Quirk::NoDone) {
        chunks.push(b"data: [DONE]\n\n".to_vec());
    }
    chunks
}

fn events(answer: &Answer) -> Vec<Value> {
    let has = |quirk| answer.quirks.contains(&quirk);
    let event = |choices| envelope(answer, "chat.completion.chunk", choices);
    let mut events = Vec::new();
    if has(Quirk::EmptyChoices) {
        events.push(event(json!([])));
    }
    for delta in deltas(answer) {
        events.push(event(
            json!([{"index": 0, "delta": delta, "finish_reason": null}]),
        ));
    }
    let reason = finish_reason(match answer.stop() {
        Stop::CalledTools if has(Quirk::StopWithCalls) => Stop::Finished,
        stop => stop,
    });
    let finish = event(json!([{"index": 0, "delta": {}, "finish_reason": reason}]));
    let mut last = if has(Quirk::UsageWithChoices) {
        finish
    } else {
        events.push(finish);
        event(json!([]))
    };
    last["usage"] = usage(answer);
    events.push(last);
    events
}

fn deltas(answer: &Answer) -> Vec<Value> {
    let mut deltas = vec![json!({"role": "assistant", "content": ""})];
    if answer.reasons || answer.quirks.contains(&Quirk::ReasoningText) {
        deltas.push(json!({"reasoning_content": THOUGHT}));
    }
    for piece in answer.pieces(&answer.text) {
        deltas.push(json!({text_field(answer): piece}));
    }
    for (position, call) in answer.calls.iter().enumerate() {
        for piece in call_pieces(answer, position, call) {
            deltas.push(json!({"tool_calls": [piece]}));
        }
    }
    deltas
}

/// OpenAI sends a call's index in every piece, and its id and name in the first.
fn call_pieces(answer: &Answer, position: usize, call: &Call) -> Vec<Value> {
    let has = |quirk| answer.quirks.contains(&quirk);
    let argument_pieces = argument_pieces(answer, call);
    let named_piece = if has(Quirk::LateName) {
        argument_pieces.len() - 1
    } else {
        0
    };
    let mut pieces = Vec::new();
    for (number, arguments) in argument_pieces.into_iter().enumerate() {
        let is_first = number == 0;
        let mut piece = json!({});
        if !has(Quirk::NoIndex) {
            piece["index"] = if !has(Quirk::ShiftingIndex) {
                position.into()
            } else if is_first {
                (2 * position + 1).into()
            } else {
                (2 * position + 2).into()
            };
        }
        if is_first && !has(Quirk::NoId) {
            piece["id"] = call.id.as_str().into();
        }
        if is_first {
            piece["type"] = "function".into();
        }
        if number == named_piece {
            piece["function"]["name"] = call.name.as_str().into();
        }
        piece["function"]["arguments"] = arguments;
        pieces.push(piece);
    }
    pieces
}

/// There is always at least one. OpenAI's first is empty, and only goes with the call's name.
fn argument_pieces(answer: &Answer, call: &Call) -> Vec<Value> {
    let has = |quirk| answer.quirks.contains(&quirk);
    if has(Quirk::ObjectArguments) && answer.ending == Ending::Complete {
        return vec![call.arguments_object()];
    }
    let mut pieces: Vec<Value> = answer.pieces(&call.arguments).map(Value::from).collect();
    let starts_at_once = has(Quirk::EarlyArguments) || has(Quirk::LateName);
    if !starts_at_once || pieces.is_empty() {
        pieces.insert(0, "".into());
    }
    pieces
}
