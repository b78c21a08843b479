//! Amazon Bedrock Converse.

use std::collections::HashMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::{Value, json};

use super::{
    Call, Choice, Message, Reply, Request, ResponseFormat, ToolResult, WireRequest, append, items,
    present, segment, text,
};
use crate::{Api, Wire, tool_list};

pub(super) fn request(request: &Request, api: &Api) -> WireRequest {
    // Not every model takes `status`, so the text alone says that a call failed.
    let result = |own: &ToolResult| json!({"toolResult": {"toolUseId": own.call.id, "content": [{"text": own.content}]}});
    let message = |message: &Message| match message {
        Message::User(text) => json!({"role": "user", "content": [{"text": text}]}),
        Message::Assistant(reply) => json!({"role": "assistant", "content": blocks(reply)}),
        Message::Results(results) => {
            json!({"role": "user", "content": results.iter().map(result).collect::<Value>()})
        }
    };
    let choice = match &request.choice {
        Choice::Auto => Value::Null,
        // More models know this form, and with one tool it says the same.
        Choice::Tool(_) if request.tools.len() == 1 => json!({"any": {}}),
        Choice::Tool(name) => json!({"tool": {"name": name}}),
    };
    let tools = || {
        present(
            json!({"tools": tool_list(&request.tools, Wire::BedrockConverse, api), "toolChoice": choice}),
        )
    };
    let body = present(json!({
        "system": request.system.as_ref().map(|text| json!([{"text": text}])),
        "messages": request.messages.iter().map(message).collect::<Value>(),
        "inferenceConfig": present(json!({"maxTokens": request.max_tokens, "temperature": request.temperature})),
        "outputConfig": match &request.format {
            ResponseFormat::Schema { name, description, schema, .. } => {
                let named = present(json!({"schema": schema.wire_text(), "name": name, "description": description}));
                json!({"textFormat": {"type": "json_schema", "structure": {"jsonSchema": named}}})
            }
            _ => Value::Null,
        },
        "toolConfig": (!request.tools.is_empty()).then(tools),
    }));
    let method = if request.stream {
        "converse-stream"
    } else {
        "converse"
    };
    WireRequest {
        path: format!("/model/{}/{method}", segment(&request.model)),
        body,
    }
}

/// Reasoning goes back as it came. Text and calls are written anew, since a stream cuts them up.
fn blocks(reply: &Reply) -> Vec<Value> {
    let call = |own: &Call| json!({"toolUse": {"toolUseId": own.id, "name": own.name, "input": own.arguments_object()}});
    let text = (!reply.text.trim().is_empty()).then(|| json!({"text": reply.text}));
    reply
        .blocks
        .iter()
        .cloned()
        .chain(text)
        .chain(reply.calls.iter().map(call))
        .collect()
}

#[derive(Default)]
pub(super) struct Reader {
    /// By `contentBlockIndex`: the position of the call, or of the block of reasoning.
    calls: HashMap<Option<u64>, usize>,
    reasoning: HashMap<Option<u64>, usize>,
}

impl super::Reader for Reader {
    fn read(&mut self, event: &Value, reply: &mut Reply) {
        for (index, block) in (0..).zip(items(&event["output"]["message"]["content"])) {
            self.piece(Some(index), block, reply);
            reply
                .blocks
                .extend(block.get("reasoningContent").map(|_| block.clone()));
        }
        let index = event["contentBlockIndex"].as_u64();
        for piece in [&event["start"], &event["delta"]] {
            self.piece(index, piece, reply);
        }
        if let Some(piece) = event["delta"].get("reasoningContent") {
            self.think(index, piece, reply);
        }
        reply
            .tokens
            .update(&event["usage"], "inputTokens", "outputTokens");
        reply.end(&event["stopReason"], super::anthropic::ending);
    }
}

impl Reader {
    fn piece(&mut self, index: Option<u64>, piece: &Value, reply: &mut Reply) {
        items(&piece["citationsContent"]["content"])
            .iter()
            .chain([piece])
            .for_each(|part| reply.text += text(&part["text"]));
        let tool = &piece["toolUse"];
        if let Some(name) = tool["name"]
            .as_str()
            .filter(|_| tool["type"] != "server_tool_use")
        {
            self.calls.insert(index, reply.calls.len());
            reply.calls.push(Call {
                id: text(&tool["toolUseId"]).to_owned(),
                name: name.to_owned(),
                arguments: String::new(),
            });
        }
        match (self.calls.get(&index), &tool["input"]) {
            (None, _) | (_, Value::Null) => {}
            (Some(&call), Value::String(input)) => reply.calls[call].arguments += input,
            (Some(&call), input) => reply.calls[call].arguments += &input.to_string(),
        }
    }

    fn think(&mut self, index: Option<u64>, piece: &Value, reply: &mut Reply) {
        let at = *self.reasoning.entry(index).or_insert_with(|| {
            reply
                .blocks
                .push(json!({"reasoningContent": {"reasoningText": {"text": ""}}}));
            reply.blocks.len() - 1
        });
        let block = &mut reply.blocks[at]["reasoningContent"];
        if let Some(redacted) = piece["redactedContent"].as_str() {
            let bytes = [text(&block["redactedContent"]), redacted]
                .map(|own| BASE64_STANDARD.decode(own).unwrap_or_default());
            *block = json!({"redactedContent": BASE64_STANDARD.encode(bytes.concat())});
        }
        for field in ["text", "signature"] {
            if let (Some(piece), Some(reasoning)) =
                (piece[field].as_str(), block.get_mut("reasoningText"))
            {
                append(reasoning, field, piece);
            }
        }
    }
}
