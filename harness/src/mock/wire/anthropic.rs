//! The provider's side of Messages.

use schemalect_normalizer::Json;
use schemalect_providers::wire::Call;
use serde_json::{Value, json};

use super::answer::{Answer, SIGNATURE, Stop, THOUGHT};
use super::asked::{Asked, Demand, text_at, value_at};
use super::framing::Event;
use super::history::History;

pub(super) fn asked(body: Json<'_>) -> Asked<'_> {
    let demand = match text_at(body, &["tool_choice", "type"]) {
        "none" => Demand::Nothing,
        "any" => Demand::Any,
        "tool" => Demand::Tool(text_at(body, &["tool_choice", "name"])),
        _ => Demand::Free,
    };
    Asked {
        demand,
        json_mode: false,
        reasons: matches!(text_at(body, &["thinking", "type"]), "enabled" | "adaptive"),
        history: history(body),
    }
}

fn history(body: Json<'_>) -> History<'_> {
    let mut history = History::default();
    for &message in value_at(body, &["messages"]).items() {
        let blocks = |kind| {
            let content = value_at(message, &["content"]).items().iter().copied();
            content.filter(move |&block| text_at(block, &["type"]) == kind)
        };
        let has = |kind| blocks(kind).next().is_some();
        for result in blocks("tool_result") {
            history.add_result(Some(text_at(result, &["tool_use_id"])));
        }
        // Only the user's message ends a turn, since the model's messages in a row count as one.
        if text_at(message, &["role"]) == "user" && !has("tool_result") && !has("tool_use") {
            history.add_user_message();
        }
        let is_signed = blocks("thinking").any(|block| !text_at(block, &["signature"]).is_empty())
            || has("redacted_thinking");
        for call in blocks("tool_use") {
            history.add_call(text_at(call, &["id"]), is_signed);
        }
    }
    history
}

fn stop_reason(answer: &Answer) -> &'static str {
    match answer.stop() {
        Stop::Finished => "end_turn",
        Stop::CalledTools => "tool_use",
        Stop::Truncated => "max_tokens",
        Stop::Refused => "refusal",
        Stop::Malformed => "schema_enforcement_failed",
    }
}

fn message(answer: &Answer, content: Vec<Value>, stop_reason: Option<&str>) -> Value {
    let mut message = json!({
        "id": "msg_mock",
        "type": "message",
        "role": "assistant",
        "model": answer.model,
        "stop_reason": stop_reason,
        "stop_sequence": null,
        "usage": {"input_tokens": answer.input_tokens, "output_tokens": answer.output_tokens()},
    });
    message["content"] = content.into();
    message
}

fn tool_use(call: &Call, input: Value) -> Value {
    json!({"type": "tool_use", "id": call.id, "name": call.name, "input": input})
}

pub(super) fn whole(answer: &Answer) -> Value {
    let mut content = Vec::new();
    if answer.reasons {
        content.push(json!({"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}));
    }
    if !answer.text.is_empty() {
        content.push(json!({"type": "text", "text": answer.text}));
    }
    for call in &answer.calls {
        content.push(tool_use(call, call.arguments_object()));
    }
    message(answer, content, Some(stop_reason(answer)))
}

/// A block of content as it is streamed: empty at the start, and filled by its deltas.
struct Block {
    start: Value,
    deltas: Vec<Value>,
}

fn blocks(answer: &Answer) -> Vec<Block> {
    let deltas = |kind: &str, field: &str, text| -> Vec<Value> {
        let delta = |piece| json!({"type": kind, field: piece});
        answer.pieces(text).map(delta).collect()
    };
    let mut blocks = Vec::new();
    if answer.reasons {
        let mut deltas = deltas("thinking_delta", "thinking", THOUGHT);
        deltas.push(json!({"type": "signature_delta", "signature": SIGNATURE}));
        blocks.push(Block {
            start: json!({"type": "thinking", "thinking": "", "signature": ""}),
            deltas,
        });
    }
    if !answer.text.is_empty() {
        blocks.push(Block {
            start: json!({"type": "text", "text": ""}),
            deltas: deltas("text_delta", "text", &answer.text),
        });
    }
    for call in &answer.calls {
        blocks.push(Block {
            start: tool_use(call, json!({})),
            deltas: deltas("input_json_delta", "partial_json", &call.arguments),
        });
    }
    blocks
}

pub(super) fn events(answer: &Answer) -> Vec<Event> {
    let mut events = Vec::new();
    let mut send = |name, fields| events.push(Event::typed(name, fields));
    send(
        "message_start",
        json!({"message": message(answer, Vec::new(), None)}),
    );
    send("ping", json!({}));
    for (index, block) in blocks(answer).into_iter().enumerate() {
        send(
            "content_block_start",
            json!({"index": index, "content_block": block.start}),
        );
        for delta in block.deltas {
            send(
                "content_block_delta",
                json!({"index": index, "delta": delta}),
            );
        }
        send("content_block_stop", json!({"index": index}));
    }
    let ending = json!({
        "delta": {"stop_reason": stop_reason(answer), "stop_sequence": null},
        "usage": {"output_tokens": answer.output_tokens()},
    });
    send("message_delta", ending);
    send("message_stop", json!({}));
    events
}
