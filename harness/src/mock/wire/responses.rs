//! The provider's side of Responses.

use schemalect_normalizer::Json;
use serde_json::{Value, json};

use super::{Answer, Asked, Event, History, SIGNATURE, at, typed, word};
use schemalect_providers::wire::Ending;

pub(super) fn asked(body: Json<'_>) -> Asked<'_> {
    let (mut history, mut has_reasoning) = (History::default(), false);
    history.has_messages = !at(body, &["input"]).is_null()
        || body
            .get("prompt")
            .or(body.get("previous_response_id"))
            .is_some();
    for &item in at(body, &["input"]).items() {
        match word(item, &["type"]) {
            "reasoning" => has_reasoning = true,
            "function_call" => history.call(word(item, &["call_id"]), has_reasoning),
            "function_call_output" => history.result(Some(word(item, &["call_id"]))),
            _ if word(item, &["role"]) == "user" => history.message(true),
            _ => {}
        }
    }
    let json_mode = word(body, &["text", "format", "type"]) == "json_object";
    Asked {
        demand: super::chat::demand(at(body, &["tool_choice"])),
        json_mode,
        reasons: !at(body, &["reasoning"]).is_null(),
        history,
    }
}

fn output(answer: &Answer) -> Vec<Value> {
    let reasoning = answer.reasons.then(
        || json!({"type": "reasoning", "id": "rs_mock", "summary": [], "encrypted_content": SIGNATURE}),
    );
    let part = match answer.ending {
        Ending::Refused => json!({"type": "refusal", "refusal": answer.text}),
        _ => json!({"type": "output_text", "text": answer.text, "annotations": []}),
    };
    let message = json!({"type": "message", "id": "msg_mock", "role": "assistant", "status": "completed", "content": [part]});
    let calls = answer.calls.iter().map(|own| {
        json!({"type": "function_call", "id": format!("fc_{}", own.id), "call_id": own.id, "name": own.name, "arguments": own.arguments, "status": "completed"})
    });
    reasoning
        .into_iter()
        .chain((answer.calls.is_empty() || !answer.text.is_empty()).then_some(message))
        .chain(calls)
        .collect()
}

fn response(answer: &Answer, status: &str, output: Vec<Value>) -> Value {
    let (input_tokens, output_tokens) = (answer.input_tokens, answer.output_tokens());
    let mut response = json!({
        "id": "resp_mock", "object": "response", "created_at": 0, "model": answer.model, "status": status, "error": null,
        "incomplete_details": (status == "incomplete").then(|| json!({"reason": "max_output_tokens"})),
        "parallel_tool_calls": true, "tool_choice": "auto", "tools": [],
        "usage": {
            "input_tokens": input_tokens, "output_tokens": output_tokens, "total_tokens": input_tokens + output_tokens,
            "input_tokens_details": {"cached_tokens": 0}, "output_tokens_details": {"reasoning_tokens": 0},
        },
    });
    response["output"] = output.into();
    response
}

pub(super) fn whole(answer: &Answer) -> Value {
    response(
        answer,
        answer.reason([
            "completed",
            "completed",
            "incomplete",
            "completed",
            "failed",
        ]),
        output(answer),
    )
}

pub(super) fn events(answer: &Answer) -> Vec<Event> {
    let begun = |name| {
        typed(
            name,
            json!({"response": response(answer, "in_progress", Vec::new())}),
        )
    };
    let mut events = vec![begun("response.created"), begun("response.in_progress")];
    for (index, item) in output(answer).iter().enumerate() {
        let mut about = |name, mut data: Value| {
            (data["output_index"], data["item_id"]) = (index.into(), item["id"].clone());
            events.push(typed(name, data));
        };
        let mut empty = item.clone();
        for (field, nothing) in [("content", json!([])), ("arguments", json!(""))] {
            empty
                .get_mut(field)
                .into_iter()
                .for_each(|own| *own = nothing.clone());
        }
        about("response.output_item.added", json!({"item": empty}));
        if let Some(arguments) = item["arguments"].as_str() {
            answer.pieces(arguments).for_each(|piece| {
                about(
                    "response.function_call_arguments.delta",
                    json!({"delta": piece}),
                )
            });
            about(
                "response.function_call_arguments.done",
                json!({"arguments": arguments, "name": item["name"]}),
            );
        }
        for part in item["content"].as_array().into_iter().flatten() {
            let (field, delta, done) = match answer.ending {
                Ending::Refused => ("refusal", "response.refusal.delta", "response.refusal.done"),
                _ => (
                    "text",
                    "response.output_text.delta",
                    "response.output_text.done",
                ),
            };
            about(
                "response.content_part.added",
                json!({"content_index": 0, "part": {"type": part["type"], field: "", "annotations": []}}),
            );
            answer
                .pieces(part[field].as_str().unwrap_or_default())
                .for_each(|piece| {
                    about(
                        delta,
                        json!({"content_index": 0, "delta": piece, "logprobs": []}),
                    )
                });
            about(
                done,
                json!({"content_index": 0, field: part[field], "logprobs": []}),
            );
            about(
                "response.content_part.done",
                json!({"content_index": 0, "part": part}),
            );
        }
        about("response.output_item.done", json!({"item": item}));
    }
    let last = answer.reason([
        "response.completed",
        "response.completed",
        "response.incomplete",
        "response.completed",
        "response.failed",
    ]);
    events.push(typed(last, json!({"response": whole(answer)})));
    events
        .iter_mut()
        .enumerate()
        .for_each(|(number, event)| event.1["sequence_number"] = number.into());
    events
}
