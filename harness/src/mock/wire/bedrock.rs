//! The provider's side of Converse.

use serde_json::{Value, json};

use super::answer::{Answer, SIGNATURE, Stop, THOUGHT};
use super::framing::Event;
use super::reply::Reply;

/// Bedrock pads each event with the start of the alphabet.
const PADDING: &str = "abcdefgh";

fn stop_reason(answer: &Answer) -> &'static str {
    match answer.stop() {
        Stop::Finished => "end_turn",
        Stop::CalledTools => "tool_use",
        Stop::Truncated => "max_tokens",
        Stop::Refused => "content_filtered",
        Stop::Malformed => "malformed_model_output",
    }
}

fn metadata(reply: &Reply) -> Value {
    let input = reply.input_tokens;
    let output = reply.output_tokens();
    let mut usage = json!({
        "inputTokens": input, "outputTokens": output, "totalTokens": input + output,
        "serverToolUsage": {},
    });
    reply.add(&reply.form.usage, &mut usage);
    json!({"usage": usage, "metrics": {"latencyMs": 1}})
}

pub(super) fn whole(reply: &Reply) -> Value {
    let answer = reply.answer();
    let mut content = Vec::new();
    if reply.thinks() {
        let reasoning = json!({"text": THOUGHT, "signature": SIGNATURE});
        content.push(json!({"reasoningContent": {"reasoningText": reasoning}}));
    }
    if !answer.text.is_empty() {
        content.push(json!({"text": answer.text}));
    }
    for call in &answer.calls {
        content.push(json!({
            "toolUse": {"toolUseId": call.id, "name": call.name, "input": call.arguments_object()},
        }));
    }
    let mut body = metadata(reply);
    body["output"] = json!({"message": {"role": "assistant", "content": content}});
    body["stopReason"] = stop_reason(answer).into();
    reply.add(&reply.form.whole, &mut body);
    body
}

/// A block of content as it is streamed. Only a tool call has a start.
struct Block {
    start: Option<Value>,
    deltas: Vec<Value>,
}

fn blocks(reply: &Reply) -> Vec<Block> {
    let answer = reply.answer();
    let mut blocks = Vec::new();
    if reply.thinks() {
        blocks.push(Block {
            start: None,
            deltas: vec![
                json!({"reasoningContent": {"text": THOUGHT}}),
                json!({"reasoningContent": {"signature": SIGNATURE}}),
            ],
        });
    }
    if !answer.text.is_empty() {
        let delta = |piece| json!({"text": piece});
        blocks.push(Block {
            start: None,
            deltas: answer.pieces(&answer.text).map(delta).collect(),
        });
    }
    for call in &answer.calls {
        let delta = |piece| json!({"toolUse": {"input": piece}});
        blocks.push(Block {
            start: Some(json!({"toolUse": {"toolUseId": call.id, "name": call.name}})),
            deltas: answer.pieces(&call.arguments).map(delta).collect(),
        });
    }
    blocks
}

pub(super) fn events(reply: &Reply) -> Vec<Event> {
    let answer = reply.answer();
    let mut events = Vec::new();
    let mut send = |name, mut data: Value| {
        data["p"] = PADDING.into();
        events.push(Event::named(name, data));
    };
    send("messageStart", json!({"role": "assistant"}));
    for (index, block) in blocks(reply).into_iter().enumerate() {
        if let Some(start) = block.start {
            send(
                "contentBlockStart",
                json!({"contentBlockIndex": index, "start": start}),
            );
        }
        for delta in block.deltas {
            send(
                "contentBlockDelta",
                json!({"contentBlockIndex": index, "delta": delta}),
            );
        }
        send("contentBlockStop", json!({"contentBlockIndex": index}));
    }
    send("messageStop", json!({"stopReason": stop_reason(answer)}));
    send("metadata", metadata(reply));
    events
}
