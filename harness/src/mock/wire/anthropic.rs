//! The provider's side of Messages.

use schemalect_providers::wire::Call;
use serde_json::{Value, json};

use super::answer::{Answer, SIGNATURE, Stop, THOUGHT};
use super::framing::Event;
use super::reply::{Reply, overwrite};

fn stop_reason(answer: &Answer) -> &'static str {
    match answer.stop() {
        Stop::Finished => "end_turn",
        Stop::CalledTools => "tool_use",
        Stop::Truncated => "max_tokens",
        Stop::Refused => "refusal",
        Stop::Malformed => "schema_enforcement_failed",
    }
}

/// How the message ends, in the fields that a whole message and `message_delta` share.
fn ending(answer: &Answer) -> Value {
    let details = (answer.stop() == Stop::Refused)
        .then(|| json!({"type": "refusal", "category": null, "explanation": null}));
    json!({"stop_reason": stop_reason(answer), "stop_sequence": null, "stop_details": details})
}

/// The counts that a whole message and `message_delta` share.
fn counts(reply: &Reply) -> Value {
    let mut counts = json!({
        "input_tokens": reply.input_tokens,
        "cache_creation_input_tokens": 0,
        "cache_read_input_tokens": 0,
        "output_tokens": reply.output_tokens(),
    });
    if reply.thinks() {
        counts["output_tokens_details"] = json!({"thinking_tokens": reply.reasoning_tokens()});
    }
    counts
}

/// A message as a stream starts it.
fn empty_message(reply: &Reply) -> Value {
    let mut message = json!({
        "id": reply.id(),
        "type": "message",
        "role": "assistant",
        "model": reply.model,
        "content": [],
        "stop_reason": null,
        "stop_sequence": null,
        "stop_details": null,
        "usage": {
            "input_tokens": reply.input_tokens,
            "cache_creation_input_tokens": 0,
            "cache_read_input_tokens": 0,
            "cache_creation": {"ephemeral_5m_input_tokens": 0, "ephemeral_1h_input_tokens": 0},
            "output_tokens": 1,
            "service_tier": "standard",
            "inference_geo": "not_available",
        },
    });
    reply.add(&reply.form.usage, &mut message["usage"]);
    reply.add(&reply.form.body, &mut message);
    message
}

fn tool_use(call: &Call, input: Value) -> Value {
    json!({
        "type": "tool_use", "id": call.id, "name": call.name, "input": input,
        "caller": {"type": "direct"},
    })
}

pub(super) fn whole(reply: &Reply) -> Value {
    let answer = reply.answer();
    let mut content = Vec::new();
    if reply.thinks() {
        content.push(json!({"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}));
    }
    if !answer.text.is_empty() {
        content.push(json!({"type": "text", "text": answer.text}));
    }
    for call in &answer.calls {
        content.push(tool_use(call, call.arguments_object()));
    }
    let mut message = empty_message(reply);
    message["content"] = content.into();
    overwrite(&mut message, ending(answer));
    overwrite(&mut message["usage"], counts(reply));
    reply.add(&reply.form.whole, &mut message);
    message
}

/// A block of content as it is streamed: empty at the start, and filled by its deltas.
struct Block {
    start: Value,
    deltas: Vec<Value>,
}

fn blocks(reply: &Reply) -> Vec<Block> {
    let answer = reply.answer();
    let deltas = |kind: &str, field: &str, text| -> Vec<Value> {
        let delta = |piece| json!({"type": kind, field: piece});
        answer.pieces(text).map(delta).collect()
    };
    let mut blocks = Vec::new();
    if reply.thinks() {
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
        let mut deltas = deltas("input_json_delta", "partial_json", &call.arguments);
        deltas.insert(0, json!({"type": "input_json_delta", "partial_json": ""}));
        blocks.push(Block {
            start: tool_use(call, json!({})),
            deltas,
        });
    }
    blocks
}

pub(super) fn events(reply: &Reply) -> Vec<Event> {
    let mut events = Vec::new();
    let mut send = |name, fields| events.push(Event::typed(name, fields));
    send("message_start", json!({"message": empty_message(reply)}));
    for (index, block) in blocks(reply).into_iter().enumerate() {
        send(
            "content_block_start",
            json!({"index": index, "content_block": block.start}),
        );
        if index == 0 {
            send("ping", json!({}));
        }
        for delta in block.deltas {
            send(
                "content_block_delta",
                json!({"index": index, "delta": delta}),
            );
        }
        send("content_block_stop", json!({"index": index}));
    }
    send(
        "message_delta",
        json!({"delta": ending(reply.answer()), "usage": counts(reply)}),
    );
    send("message_stop", json!({}));
    events
}
