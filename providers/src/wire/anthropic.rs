//! Anthropic Messages.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::json::{append, items, text, without_nulls};
use super::usage::Tally;
use super::{
    Choice, Ending, Message, Reply, Request, ResponseFormat, ToolResult, WireRequest, path_segment,
};
use crate::{Api, MessagesMethod, Wire};

/// The API has no default, and every current model can give this many.
const MAX_TOKENS: u32 = 8192;
/// `input_tokens` counts only what the cache had no part in.
const INPUT_COUNTS: &[&str] = &[
    "input_tokens",
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
];

pub(super) fn request(request: &Request, api: &Api) -> WireRequest {
    let output_config = match &request.format {
        ResponseFormat::Schema { schema, .. } => {
            json!({"format": {"type": "json_schema", "schema": schema.wire_schema()}})
        }
        _ => Value::Null,
    };
    let tool_choice = match &request.choice {
        Choice::Auto => Value::Null,
        Choice::Nothing => json!({"type": "none"}),
        Choice::Any => json!({"type": "any"}),
        Choice::Tool(name) => json!({"type": "tool", "name": name}),
    };
    let body = without_nulls(json!({
        "model": request.model,
        "max_tokens": request.max_tokens.unwrap_or(MAX_TOKENS),
        "system": request.system,
        "messages": request.messages.iter().map(message).collect::<Value>(),
        "output_config": output_config,
        "tools": Wire::AnthropicMessages.tools(request, api),
        "tool_choice": tool_choice,
        "temperature": request.temperature,
        "stream": request.stream_flag(),
    }));
    let mut outgoing = WireRequest {
        path: "/messages".to_owned(),
        body,
    };
    address(&mut outgoing, request, api.messages_method);
    outgoing
}

/// A cloud wants the model in the path, and a version of its own in the body.
fn address(outgoing: &mut WireRequest, request: &Request, method: MessagesMethod) {
    let model = path_segment(&request.model);
    match method {
        MessagesMethod::Messages => {}
        MessagesMethod::RawPredict => {
            let method = if request.stream {
                "streamRawPredict"
            } else {
                "rawPredict"
            };
            outgoing.path = format!(
                "/publishers/anthropic/models/{}:{method}",
                model.replace("%40", "@")
            );
            outgoing.merge(&json!({"model": null, "anthropic_version": "vertex-2023-10-16"}));
        }
        MessagesMethod::InvokeModel => {
            let method = if request.stream {
                "invoke-with-response-stream"
            } else {
                "invoke"
            };
            outgoing.path = format!("/model/{model}/{method}");
            outgoing.merge(
                &json!({"model": null, "stream": null, "anthropic_version": "bedrock-2023-05-31"}),
            );
        }
    }
}

fn message(message: &Message) -> Value {
    match message {
        Message::User(text) => json!({"role": "user", "content": text}),
        Message::Assistant(reply) => json!({"role": "assistant", "content": blocks(reply)}),
        Message::Results(results) => {
            json!({"role": "user", "content": results.iter().map(tool_result).collect::<Value>()})
        }
    }
}

fn tool_result(result: &ToolResult) -> Value {
    json!({
        "type": "tool_result",
        "tool_use_id": result.call.id,
        "content": result.content,
        "is_error": result.is_error,
    })
}

/// A reply's blocks as they came, or new ones for a reply that was written by hand.
fn blocks(reply: &Reply) -> Vec<Value> {
    let mut blocks = reply.blocks.clone();
    if blocks.is_empty() {
        blocks.push(json!({"type": "text", "text": reply.text}));
        for call in &reply.calls {
            blocks.push(json!({
                "type": "tool_use",
                "id": call.id,
                "name": call.name,
                "input": call.arguments_object(),
            }));
        }
    }
    // An empty text block is refused.
    blocks.retain(|block| block["type"] != "text" || block["text"] != "");
    blocks
}

#[derive(Default)]
pub(super) struct Reader {
    /// The blocks that have started, by the stream's `index`.
    blocks: HashMap<Option<u64>, StreamedBlock>,
    input_tokens: Tally,
}

/// A content block that arrives in pieces.
struct StreamedBlock {
    /// Its position in the reply's blocks.
    position: usize,
    /// Its position in the reply's calls, if it is a call.
    call: Option<usize>,
    /// The JSON text of its `input` so far.
    input: String,
}

impl super::Reader for Reader {
    fn read(&mut self, event: &Value, reply: &mut Reply) {
        let index = event["index"].as_u64();
        match (text(&event["type"]), self.blocks.get_mut(&index)) {
            ("content_block_start", _) => {
                let block = start_block(&event["content_block"], reply);
                self.blocks.insert(index, block);
            }
            ("content_block_delta", Some(block)) => block.extend(&event["delta"], reply),
            ("content_block_stop", Some(block)) => block.close(reply),
            ("message_start", _) => self.read_message(&event["message"], reply),
            ("message_delta", _) => {
                self.read_usage(&event["usage"], reply);
                read_ending(&event["delta"], reply);
            }
            _ => self.read_message(event, reply),
        }
    }
}

impl Reader {
    fn read_message(&mut self, message: &Value, reply: &mut Reply) {
        for block in items(&message["content"]) {
            start_block(block, reply);
        }
        self.read_usage(&message["usage"], reply);
        read_ending(message, reply);
    }

    fn read_usage(&mut self, usage: &Value, reply: &mut Reply) {
        reply.tokens.input = self.input_tokens.update(usage, INPUT_COUNTS);
        reply.tokens.output = usage["output_tokens"]
            .as_u64()
            .unwrap_or(reply.tokens.output);
    }
}

impl StreamedBlock {
    fn extend(&mut self, delta: &Value, reply: &mut Reply) {
        reply.text += text(&delta["text"]);
        let input = text(&delta["partial_json"]);
        self.input += input;
        if let Some(call) = self.call {
            reply.calls[call].arguments += input;
        }
        for field in ["text", "thinking", "signature"] {
            if let Some(piece) = delta[field].as_str() {
                append(&mut reply.blocks[self.position], field, piece);
            }
        }
    }

    /// Puts the whole input into the block. A broken one is reported when the call is decoded.
    fn close(&self, reply: &mut Reply) {
        if let Ok(input) = self.input.parse()
            && let Some(block) = reply.blocks[self.position].as_object_mut()
        {
            block.insert("input".to_owned(), input);
        }
    }
}

fn read_ending(message: &Value, reply: &mut Reply) {
    reply.end(&message["stop_reason"], Ending::Complete);
    if reply.ending == Some(Ending::Refused) {
        reply.refusal += text(&message["stop_details"]["explanation"]);
    }
}

/// Adds a block to the reply, with its text or its call.
fn start_block(block: &Value, reply: &mut Reply) -> StreamedBlock {
    let mut call = None;
    if block["type"] == "text" {
        reply.text += text(&block["text"]);
    } else if block["type"] == "tool_use" {
        // A stream starts each call with `"input": {}`, which is no part of the arguments.
        let arguments = match &block["input"] {
            input @ Value::Object(members) if !members.is_empty() => input.to_string(),
            _ => String::new(),
        };
        call = Some(reply.add_call(text(&block["id"]), text(&block["name"]), arguments));
    }
    let position = reply.blocks.len();
    reply.blocks.push(block.clone());
    StreamedBlock {
        position,
        call,
        input: String::new(),
    }
}
