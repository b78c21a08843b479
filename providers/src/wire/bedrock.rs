//! Amazon Bedrock Converse.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::json::{append, items, text, without_nulls};
use super::usage::Tally;
use super::{
    Choice, Ending, Message, Reply, Request, ResponseFormat, ToolResult, WireRequest, path_segment,
};
use crate::{Api, Wire};

/// `inputTokens` counts only what the cache had no part in.
const INPUT_COUNTS: &[&str] = &[
    "inputTokens",
    "cacheWriteInputTokens",
    "cacheReadInputTokens",
];

pub(super) fn request(request: &Request, api: &Api) -> WireRequest {
    let body = without_nulls(json!({
        "system": request.system.as_ref().map(|text| json!([{"text": text}])),
        "messages": request.messages.iter().map(message).collect::<Value>(),
        "inferenceConfig": without_nulls(json!({
            "maxTokens": request.max_tokens,
            "temperature": request.temperature,
        })),
        "outputConfig": output_config(&request.format),
        "toolConfig": tool_config(request, api),
    }));
    let method = if request.stream {
        "converse-stream"
    } else {
        "converse"
    };
    WireRequest {
        path: format!("/model/{}/{method}", path_segment(&request.model)),
        body,
    }
}

fn output_config(format: &ResponseFormat) -> Value {
    let ResponseFormat::Schema {
        name,
        description,
        schema,
        ..
    } = format
    else {
        return Value::Null;
    };
    let json_schema = without_nulls(json!({
        "schema": schema.wire_text(),
        "name": name,
        "description": description,
    }));
    json!({"textFormat": {"type": "json_schema", "structure": {"jsonSchema": json_schema}}})
}

fn tool_config(request: &Request, api: &Api) -> Value {
    if request.tools.is_empty() {
        return Value::Null;
    }
    let choice = match &request.choice {
        Choice::Auto | Choice::Nothing => Value::Null,
        Choice::Any => json!({"any": {}}),
        // More models know this form, and with one tool it says the same.
        Choice::Tool(_) if request.tools.len() == 1 => json!({"any": {}}),
        Choice::Tool(name) => json!({"tool": {"name": name}}),
    };
    let tools = Wire::BedrockConverse.tools(request, api);
    without_nulls(json!({"tools": tools, "toolChoice": choice}))
}

fn message(message: &Message) -> Value {
    match message {
        Message::User(text) => json!({"role": "user", "content": [{"text": text}]}),
        Message::Assistant(reply) => json!({"role": "assistant", "content": blocks(reply)}),
        Message::Results(results) => {
            json!({"role": "user", "content": results.iter().map(tool_result).collect::<Value>()})
        }
    }
}

/// Not every model takes `status`, so the text alone says that a call failed.
fn tool_result(result: &ToolResult) -> Value {
    json!({"toolResult": {"toolUseId": result.call.id, "content": [{"text": result.content}]}})
}

/// Reasoning goes back as it came. Text and calls are written anew, since a stream cuts them up.
fn blocks(reply: &Reply) -> Vec<Value> {
    let mut blocks = reply.blocks.clone();
    if !reply.text.trim().is_empty() {
        blocks.push(json!({"text": reply.text}));
    }
    for call in &reply.calls {
        blocks.push(json!({"toolUse": {
            "toolUseId": call.id,
            "name": call.name,
            "input": call.arguments_object(),
        }}));
    }
    blocks
}

#[derive(Default)]
pub(super) struct Reader {
    /// By `contentBlockIndex`: the position in the reply's calls.
    calls: HashMap<Option<u64>, usize>,
    /// By `contentBlockIndex`: the position in the reply's blocks.
    reasoning: HashMap<Option<u64>, usize>,
    input_tokens: Tally,
}

impl super::Reader for Reader {
    fn read(&mut self, event: &Value, reply: &mut Reply) {
        // A whole response has `output`, and an event of a stream has `start` or `delta`.
        for (index, block) in (0..).zip(items(&event["output"]["message"]["content"])) {
            self.read_content(Some(index), block, reply);
            if block.get("reasoningContent").is_some() {
                reply.blocks.push(block.clone());
            }
        }
        let index = event["contentBlockIndex"].as_u64();
        self.read_content(index, &event["start"], reply);
        self.read_content(index, &event["delta"], reply);
        if let Some(piece) = event["delta"].get("reasoningContent") {
            self.read_reasoning(index, piece, reply);
        }
        let usage = &event["usage"];
        reply.tokens.input = self.input_tokens.update(usage, INPUT_COUNTS);
        reply.tokens.output = usage["outputTokens"]
            .as_u64()
            .unwrap_or(reply.tokens.output);
        reply.end(&event["stopReason"], Ending::Complete);
    }
}

impl Reader {
    /// Takes the text or the call from a block, or from a piece of one.
    fn read_content(&mut self, index: Option<u64>, content: &Value, reply: &mut Reply) {
        for cited in items(&content["citationsContent"]["content"]) {
            reply.text += text(&cited["text"]);
        }
        reply.text += text(&content["text"]);

        let tool = &content["toolUse"];
        if let Some(name) = tool["name"].as_str()
            && tool["type"] != "server_tool_use"
        {
            let position = reply.add_call(text(&tool["toolUseId"]), name, String::new());
            self.calls.insert(index, position);
        }
        if let Some(&position) = self.calls.get(&index) {
            reply.calls[position].append_arguments(&tool["input"]);
        }
    }

    fn read_reasoning(&mut self, index: Option<u64>, piece: &Value, reply: &mut Reply) {
        let position = *self.reasoning.entry(index).or_insert_with(|| {
            let empty = json!({"reasoningContent": {"reasoningText": {"text": ""}}});
            reply.blocks.push(empty);
            reply.blocks.len() - 1
        });
        let block = &mut reply.blocks[position]["reasoningContent"];
        if let Some(redacted) = piece["redactedContent"].as_str() {
            let joined = join_base64(text(&block["redactedContent"]), redacted);
            *block = json!({"redactedContent": joined});
        }
        for field in ["text", "signature"] {
            if let Some(addition) = piece[field].as_str()
                && let Some(reasoning) = block.get_mut("reasoningText")
            {
                append(reasoning, field, addition);
            }
        }
    }
}

/// Joins the bytes of two base64 texts, each of which may end in padding. What is not base64 is
/// kept as it came, for the provider to judge when it goes back.
fn join_base64(first: &str, second: &str) -> String {
    match (
        BASE64_STANDARD.decode(first),
        BASE64_STANDARD.decode(second),
    ) {
        (Ok(first), Ok(second)) => BASE64_STANDARD.encode([first, second].concat()),
        _ => format!("{first}{second}"),
    }
}
