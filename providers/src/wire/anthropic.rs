//! Anthropic Messages.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{
    Call, Choice, Ending, Message, Reply, Request, ResponseFormat, ToolResult, WireRequest, append,
    items, present, text,
};
use crate::{Api, Wire, tool_list};

/// The API has no default, and every current model can give this many.
const MAX_TOKENS: u32 = 8192;

pub(super) fn request(request: &Request, api: &Api) -> WireRequest {
    let result = |own: &ToolResult| json!({"type": "tool_result", "tool_use_id": own.call.id, "content": own.content, "is_error": own.is_error});
    let message = |message: &Message| match message {
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Assistant(reply) => json!({"role": "assistant", "content": blocks(reply)}),
        Message::Results(results) => {
            json!({"role": "user", "content": results.iter().map(result).collect::<Value>()})
        }
    };
    let body = present(json!({
        "model": request.model,
        "max_tokens": request.max_tokens.unwrap_or(MAX_TOKENS),
        "system": request.system,
        "messages": request.messages.iter().map(message).collect::<Value>(),
        "output_config": match &request.format {
            ResponseFormat::Schema { schema, .. } => json!({"format": {"type": "json_schema", "schema": schema.wire_schema()}}),
            _ => Value::Null,
        },
        "tools": (!request.tools.is_empty()).then(|| tool_list(&request.tools, Wire::AnthropicMessages, api)),
        "tool_choice": match &request.choice {
            Choice::Auto => Value::Null,
            Choice::Tool(name) => json!({"type": "tool", "name": name}),
        },
        "temperature": request.temperature,
        "stream": request.stream.then_some(true),
    }));
    WireRequest {
        path: "/messages".to_owned(),
        body,
    }
}

fn blocks(reply: &Reply) -> Vec<Value> {
    let call = |own: &Call| json!({"type": "tool_use", "id": own.id, "name": own.name, "input": own.arguments_object()});
    let mut blocks = reply.blocks.clone();
    if blocks.is_empty() {
        blocks.extend(
            [json!({"type": "text", "text": reply.text})]
                .into_iter()
                .chain(reply.calls.iter().map(call)),
        );
    }
    // An empty text block is refused.
    blocks.retain(|block| block["type"] != "text" || block["text"] != "");
    blocks
}

#[derive(Default)]
pub(super) struct Reader {
    /// By the stream's index: the block's position, the call's, and the input so far.
    open: HashMap<Option<u64>, (usize, Option<usize>, String)>,
}

impl super::Reader for Reader {
    fn read(&mut self, event: &Value, reply: &mut Reply) {
        let (index, delta) = (event["index"].as_u64(), &event["delta"]);
        match (text(&event["type"]), self.open.get_mut(&index)) {
            ("content_block_start", _) => {
                let call = start(&event["content_block"], reply);
                self.open
                    .insert(index, (reply.blocks.len() - 1, call, String::new()));
            }
            ("content_block_delta", Some((block, call, input))) => {
                reply.text += text(&delta["text"]);
                input.push_str(text(&delta["partial_json"]));
                call.iter()
                    .for_each(|&call| reply.calls[call].arguments += text(&delta["partial_json"]));
                for field in ["text", "thinking", "signature"] {
                    delta[field]
                        .as_str()
                        .into_iter()
                        .for_each(|piece| append(&mut reply.blocks[*block], field, piece));
                }
            }
            ("content_block_stop", Some((block, _, input))) => {
                if let (Ok(input), Some(block)) =
                    (input.parse::<Value>(), reply.blocks[*block].as_object_mut())
                {
                    block.insert("input".to_owned(), input);
                }
            }
            ("message_start", _) => message(&event["message"], reply),
            ("message_delta", _) => {
                reply
                    .tokens
                    .update(&event["usage"], "input_tokens", "output_tokens");
                reply.end(&delta["stop_reason"], ending);
            }
            _ => message(event, reply),
        }
    }
}

fn message(message: &Value, reply: &mut Reply) {
    items(&message["content"])
        .iter()
        .for_each(|block| _ = start(block, reply));
    reply
        .tokens
        .update(&message["usage"], "input_tokens", "output_tokens");
    reply.end(&message["stop_reason"], ending);
}

/// Takes a block, and gives the position of its call if it is one.
fn start(block: &Value, reply: &mut Reply) -> Option<usize> {
    reply.text += if block["type"] == "text" {
        text(&block["text"])
    } else {
        ""
    };
    reply.blocks.push(block.clone());
    (block["type"] == "tool_use").then(|| {
        let arguments = block["input"]
            .as_object()
            .filter(|input| !input.is_empty())
            .map(|_| block["input"].to_string());
        reply.calls.push(Call {
            id: text(&block["id"]).to_owned(),
            name: text(&block["name"]).to_owned(),
            arguments: arguments.unwrap_or_default(),
        });
        reply.calls.len() - 1
    })
}

/// Bedrock's reasons are these and a few more.
pub(super) fn ending(reason: &str) -> Ending {
    match reason {
        "max_tokens" | "model_context_window_exceeded" => Ending::Truncated,
        "refusal" | "guardrail_intervened" | "content_filtered" => Ending::Refused,
        "schema_enforcement_failed" | "malformed_model_output" | "malformed_tool_use" => {
            Ending::Malformed
        }
        "pause_turn" => Ending::Paused,
        _ => Ending::Complete,
    }
}
