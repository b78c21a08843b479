//! The provider's side of Responses.

use schemalect_normalizer::Json;
use schemalect_providers::wire::Ending;
use serde_json::{Value, json};

use super::answer::{Answer, SIGNATURE, Stop};
use super::asked::{Asked, text_at, value_at};
use super::framing::Event;
use super::history::History;

pub(super) fn asked(body: Json<'_>) -> Asked<'_> {
    Asked {
        demand: super::chat::demand(value_at(body, &["tool_choice"])),
        json_mode: text_at(body, &["text", "format", "type"]) == "json_object",
        reasons: !value_at(body, &["reasoning"]).is_null(),
        history: history(body),
    }
}

fn history(body: Json<'_>) -> History<'_> {
    let input = value_at(body, &["input"]);
    let mut history = History::default();
    history.has_messages = !input.is_null()
        || body.get("prompt").is_some()
        || body.get("previous_response_id").is_some();
    let mut has_reasoning = false;
    for &item in input.items() {
        match text_at(item, &["type"]) {
            "reasoning" => has_reasoning = true,
            "function_call" => history.add_call(text_at(item, &["call_id"]), has_reasoning),
            "function_call_output" => history.add_result(Some(text_at(item, &["call_id"]))),
            _ if text_at(item, &["role"]) == "user" => history.add_user_message(),
            _ => {}
        }
    }
    history
}

fn output_items(answer: &Answer) -> Vec<Value> {
    let mut items = Vec::new();
    if answer.reasons {
        items.push(json!({
            "type": "reasoning", "id": "rs_mock", "summary": [], "encrypted_content": SIGNATURE,
        }));
    }
    if !answer.has_only_calls() {
        let part = match answer.ending {
            Ending::Refused => json!({"type": "refusal", "refusal": answer.text}),
            _ => json!({"type": "output_text", "text": answer.text, "annotations": []}),
        };
        items.push(json!({
            "type": "message", "id": "msg_mock", "role": "assistant", "status": "completed",
            "content": [part],
        }));
    }
    for call in &answer.calls {
        items.push(json!({
            "type": "function_call", "id": format!("fc_{}", call.id), "call_id": call.id,
            "name": call.name, "arguments": call.arguments, "status": "completed",
        }));
    }
    items
}

fn response(answer: &Answer, status: &str, output: Vec<Value>) -> Value {
    let input_tokens = answer.input_tokens;
    let output_tokens = answer.output_tokens();
    let incomplete_details = match status {
        "incomplete" => json!({"reason": "max_output_tokens"}),
        _ => Value::Null,
    };
    let mut response = json!({
        "id": "resp_mock", "object": "response", "created_at": 0, "model": answer.model,
        "status": status, "error": null, "incomplete_details": incomplete_details,
        "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
        "usage": {
            "input_tokens": input_tokens,
            "output_tokens": output_tokens,
            "total_tokens": input_tokens + output_tokens,
            "input_tokens_details": {"cached_tokens": 0},
            "output_tokens_details": {"reasoning_tokens": 0},
        },
    });
    response["output"] = output.into();
    response
}

pub(super) fn whole(answer: &Answer) -> Value {
    let status = match answer.stop() {
        Stop::Finished | Stop::CalledTools | Stop::Refused => "completed",
        Stop::Truncated => "incomplete",
        Stop::Malformed => "failed",
    };
    response(answer, status, output_items(answer))
}

pub(super) fn events(answer: &Answer) -> Vec<Event> {
    let mut events = Vec::new();
    for name in ["response.created", "response.in_progress"] {
        let begun = response(answer, "in_progress", Vec::new());
        events.push(Event::typed(name, json!({"response": begun})));
    }
    for (index, item) in output_items(answer).iter().enumerate() {
        for mut event in item_events(answer, item) {
            event.data["output_index"] = index.into();
            event.data["item_id"] = item["id"].clone();
            events.push(event);
        }
    }
    let last_name = match answer.stop() {
        Stop::Finished | Stop::CalledTools | Stop::Refused => "response.completed",
        Stop::Truncated => "response.incomplete",
        Stop::Malformed => "response.failed",
    };
    events.push(Event::typed(last_name, json!({"response": whole(answer)})));
    for (number, event) in events.iter_mut().enumerate() {
        event.data["sequence_number"] = number.into();
    }
    events
}

/// An item is announced empty, filled piece by piece, and then sent again whole.
fn item_events(answer: &Answer, item: &Value) -> Vec<Event> {
    let mut empty_item = item.clone();
    let mut filling = Vec::new();
    if let Some(arguments) = item["arguments"].as_str() {
        empty_item["arguments"] = json!("");
        filling = argument_events(answer, arguments, &item["name"]);
    } else if let Some(part) = item["content"].get(0) {
        empty_item["content"] = json!([]);
        filling = text_events(answer, part);
    }
    let added = Event::typed("response.output_item.added", json!({"item": empty_item}));
    let done = Event::typed("response.output_item.done", json!({"item": item}));
    [added].into_iter().chain(filling).chain([done]).collect()
}

fn argument_events(answer: &Answer, arguments: &str, name: &Value) -> Vec<Event> {
    let mut events = Vec::new();
    let mut send = |name, fields| events.push(Event::typed(name, fields));
    for piece in answer.pieces(arguments) {
        send(
            "response.function_call_arguments.delta",
            json!({"delta": piece}),
        );
    }
    send(
        "response.function_call_arguments.done",
        json!({"arguments": arguments, "name": name}),
    );
    events
}

/// The events of a message's one part, which holds the answer's text.
fn text_events(answer: &Answer, part: &Value) -> Vec<Event> {
    let (field, delta_name, done_name) = match answer.ending {
        Ending::Refused => ("refusal", "response.refusal.delta", "response.refusal.done"),
        _ => (
            "text",
            "response.output_text.delta",
            "response.output_text.done",
        ),
    };
    let mut events = Vec::new();
    let mut send = |name, fields| events.push(Event::typed(name, fields));
    let empty_part = json!({"type": part["type"], field: "", "annotations": []});
    send(
        "response.content_part.added",
        json!({"content_index": 0, "part": empty_part}),
    );
    for piece in answer.pieces(&answer.text) {
        send(
            delta_name,
            json!({"content_index": 0, "delta": piece, "logprobs": []}),
        );
    }
    send(
        done_name,
        json!({"content_index": 0, field: answer.text, "logprobs": []}),
    );
    send(
        "response.content_part.done",
        json!({"content_index": 0, "part": part}),
    );
    events
}
