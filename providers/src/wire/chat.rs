//! OpenAI Chat Completions, with the quirks of those who copy it.
//!
//! On this wire, a reply's first block holds its reasoning fields. Each call then has one block,
//! which is its `extra_content` or `null`.

use serde_json::{Value, json};

use super::chat_calls::CallJoiner;
use super::chat_reasoning;
use super::json::{items, text, without_nulls};
use super::{Call, Choice, Ending, Framing, Message, Reply, Request, ResponseFormat, WireRequest};
use crate::{Api, Reasoning, Wire};

const REASONING_BLOCK: usize = 0;
const FIRST_CALL_BLOCK: usize = 1;

pub(super) fn request(request: &Request, api: &Api) -> WireRequest {
    let tool_choice = match &request.choice {
        Choice::Auto => Value::Null,
        Choice::Nothing => json!("none"),
        Choice::Any => json!("required"),
        // More servers know this form, and with one tool it says the same.
        Choice::Tool(_) if request.tools.len() == 1 => json!("required"),
        Choice::Tool(name) => json!({"type": "function", "function": {"name": name}}),
    };
    let stream_options = if request.stream && api.usage_option {
        json!({"include_usage": true})
    } else {
        Value::Null
    };
    let body = without_nulls(json!({
        "model": request.model,
        "messages": messages(request, api),
        "response_format": response_format(&request.format, api),
        "tools": Wire::OpenaiChat.tools(request, api),
        "tool_choice": tool_choice,
        &api.length_field: request.max_tokens,
        "temperature": request.temperature,
        "stream": request.stream_flag(),
        "stream_options": stream_options,
    }));
    WireRequest {
        path: "/chat/completions".to_owned(),
        body,
    }
}

fn response_format(format: &ResponseFormat, api: &Api) -> Value {
    match format {
        ResponseFormat::Text => Value::Null,
        ResponseFormat::Json => json!({"type": "json_object"}),
        ResponseFormat::Schema {
            name,
            description,
            schema,
            strict,
        } => {
            let mut json_schema = without_nulls(json!({
                "name": name,
                "description": description,
                "schema": schema.wire_schema(),
            }));
            if api.strict_output {
                json_schema["strict"] = json!(strict);
            }
            json!({"type": "json_schema", "json_schema": json_schema})
        }
    }
}

fn messages(request: &Request, api: &Api) -> Vec<Value> {
    let mut messages = Vec::new();
    if let Some(text) = &request.system {
        messages.push(json!({"role": "system", "content": text}));
    }
    for message in &request.messages {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => messages.push(assistant_message(reply, api)),
            Message::Results(results) => {
                for result in results {
                    messages.push(json!({
                        "role": "tool",
                        "tool_call_id": result.call.id,
                        "content": result.content,
                    }));
                }
            }
        }
    }
    messages
}

/// An earlier reply. Its reasoning goes back only if it has calls.
fn assistant_message(reply: &Reply, api: &Api) -> Value {
    let mut message = json!({"role": "assistant", "content": reply.text});
    if reply.calls.is_empty() {
        return message;
    }
    let tool_call = |(position, call): (usize, &Call)| {
        without_nulls(json!({
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": call.arguments_text()},
            "extra_content": reply.blocks.get(FIRST_CALL_BLOCK + position),
        }))
    };
    message["tool_calls"] = reply.calls.iter().enumerate().map(tool_call).collect();
    if api.reasoning != Reasoning::Forbidden
        && let Some(reasoning) = reply.blocks.get(REASONING_BLOCK)
    {
        chat_reasoning::send_back(reasoning, &mut message);
    }
    message
}

pub(super) struct Reader {
    framing: Framing,
    joiner: CallJoiner,
}

impl super::Reader for Reader {
    fn read(&mut self, event: &Value, reply: &mut Reply) {
        for holder in [&event["choices"][0], &event["x_groq"], event] {
            reply
                .tokens
                .read_openai(&holder["usage"], "prompt_tokens", "completion_tokens");
        }
        for choice in items(&event["choices"]) {
            let is_first_choice = matches!(choice["index"].as_u64(), None | Some(0));
            if is_first_choice {
                self.read_choice(choice, reply);
            }
        }
    }

    fn finish(&mut self, reply: &mut Reply) {
        self.joiner.finish(&mut reply.calls);
    }
}

impl Reader {
    pub fn new(framing: Framing) -> Self {
        Reader {
            framing,
            joiner: CallJoiner::default(),
        }
    }

    fn read_choice(&mut self, choice: &Value, reply: &mut Reply) {
        // Some servers stream both the new piece and the message so far. Only the piece is read.
        let is_piece = self.framing != Framing::Whole && choice["delta"].is_object();
        let message = &choice[if is_piece { "delta" } else { "message" }];
        // `content` is a string or a list of parts.
        reply.text += text(&message["content"]);
        for part in items(&message["content"]) {
            reply.refusal += text(&part["refusal"]);
            if !matches!(
                text(&part["type"]),
                "thinking" | "reasoning" | "reasoning_text"
            ) {
                reply.text += text(&part["text"]);
            }
        }
        reply.refusal += text(&message["refusal"]);
        if reply.blocks.is_empty() {
            reply.blocks.push(json!({}));
        }
        chat_reasoning::keep(message, &mut reply.blocks[REASONING_BLOCK]);
        for tool_call in items(&message["tool_calls"]) {
            self.read_call(tool_call, is_piece, reply);
        }
        // The form from before `tool_calls`, with one call and no id.
        if message["function_call"].is_object() && items(&message["tool_calls"]).is_empty() {
            let tool_call = json!({"function": message["function_call"]});
            self.read_call(&tool_call, is_piece, reply);
        }
        reply.end(&choice["finish_reason"], Ending::Complete);
        // A gateway says `stop` for a word of the provider's that it does not know.
        if reply.is_empty() {
            reply.end(&choice["native_finish_reason"], Ending::Complete);
        }
    }

    fn read_call(&mut self, tool_call: &Value, is_piece: bool, reply: &mut Reply) {
        let position = if is_piece {
            self.joiner.add(tool_call, &mut reply.calls)
        } else {
            let function = &tool_call["function"];
            let position = reply.add_call(
                text(&tool_call["id"]),
                text(&function["name"]),
                String::new(),
            );
            reply.calls[position].append_arguments(&function["arguments"]);
            position
        };
        reply
            .blocks
            .resize(FIRST_CALL_BLOCK + reply.calls.len(), Value::Null);
        if tool_call["extra_content"].is_object() {
            reply.blocks[FIRST_CALL_BLOCK + position] = tool_call["extra_content"].clone();
        }
    }
}
