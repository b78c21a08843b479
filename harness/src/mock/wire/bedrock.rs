//! The provider's side of Converse.

use schemalect_normalizer::Json;
use serde_json::{Value, json};

use super::answer::{Answer, SIGNATURE, Stop, THOUGHT};
use super::asked::{Asked, Demand, text_at, value_at};
use super::framing::Event;
use super::history::History;

pub(super) fn asked(body: Json<'_>) -> Asked<'_> {
    let choice = value_at(body, &["toolConfig", "toolChoice"]);
    let demand = match choice.get("tool") {
        Some(tool) => Demand::Tool(text_at(tool, &["name"])),
        None if choice.get("any").is_some() => Demand::Any,
        None => Demand::Free,
    };
    let thinking = text_at(body, &["additionalModelRequestFields", "thinking", "type"]);
    Asked {
        demand,
        json_mode: false,
        reasons: matches!(thinking, "enabled" | "adaptive"),
        history: history(body),
    }
}

fn history(body: Json<'_>) -> History<'_> {
    let mut history = History::default();
    for &message in value_at(body, &["messages"]).items() {
        let blocks = |kind| {
            let content = value_at(message, &["content"]).items().iter();
            content.filter_map(move |block| block.get(kind))
        };
        // A tool that the provider runs itself needs no result.
        let calls =
            || blocks("toolUse").filter(|&call| text_at(call, &["type"]) != "server_tool_use");
        let is_about_tools = blocks("toolResult").chain(calls()).next().is_some();
        if text_at(message, &["role"]) == "user" && !is_about_tools {
            history.add_user_message();
        }
        let is_signed = blocks("reasoningContent").next().is_some();
        for call in calls() {
            history.add_call(text_at(call, &["toolUseId"]), is_signed);
        }
        for result in blocks("toolResult") {
            history.add_result(Some(text_at(result, &["toolUseId"])));
        }
    }
    history
}

fn stop_reason(answer: &Answer) -> &'static str {
    match answer.stop() {
        Stop::Finished => "end_turn",
        Stop::CalledTools => "tool_use",
        Stop::Truncated => "max_tokens",
        Stop::Refused => "content_filtered",
        Stop::Malformed => "malformed_model_output",
    }
}

fn metadata(answer: &Answer) -> Value {
    let input = answer.input_tokens;
    let output = answer.output_tokens();
    json!({
        "usage": {"inputTokens": input, "outputTokens": output, "totalTokens": input + output},
        "metrics": {"latencyMs": 1},
    })
}

pub(super) fn whole(answer: &Answer) -> Value {
    let mut content = Vec::new();
    if answer.reasons {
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
    let mut body = metadata(answer);
    body["output"] = json!({"message": {"role": "assistant", "content": content}});
    body["stopReason"] = stop_reason(answer).into();
    body
}

/// A block of content as it is streamed. Only a tool call has a start.
struct Block {
    start: Option<Value>,
    deltas: Vec<Value>,
}

fn blocks(answer: &Answer) -> Vec<Block> {
    let mut blocks = Vec::new();
    if answer.reasons {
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

pub(super) fn events(answer: &Answer) -> Vec<Event> {
    let mut events = Vec::new();
    let mut send = |name, data| events.push(Event::named(name, data));
    send("messageStart", json!({"role": "assistant"}));
    for (index, block) in blocks(answer).into_iter().enumerate() {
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
    send("metadata", metadata(answer));
    events
}
