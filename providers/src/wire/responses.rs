//! OpenAI Responses.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::json::{items, text, without_nulls};
use super::{Call, Choice, Ending, Message, Reply, Request, ResponseFormat, WireRequest};
use crate::{Api, Wire};

pub(super) fn request(request: &Request, api: &Api) -> WireRequest {
    let tool_choice = match &request.choice {
        Choice::Auto => Value::Null,
        Choice::Tool(name) => json!({"type": "function", "name": name}),
    };
    let body = without_nulls(json!({
        "model": request.model,
        "instructions": request.system,
        "input": input(request),
        "text": text_config(&request.format),
        "tools": Wire::OpenaiResponses.tools(request, api),
        "tool_choice": tool_choice,
        "max_output_tokens": request.max_tokens,
        "temperature": request.temperature,
        "stream": request.stream_flag(),
    }));
    WireRequest {
        path: "/responses".to_owned(),
        body,
    }
}

fn text_config(format: &ResponseFormat) -> Value {
    match format {
        ResponseFormat::Text => Value::Null,
        ResponseFormat::Json => json!({"format": {"type": "json_object"}}),
        ResponseFormat::Schema {
            name,
            description,
            schema,
            strict,
        } => json!({"format": without_nulls(json!({
            "type": "json_schema",
            "name": name,
            "description": description,
            "schema": schema.wire_schema(),
            "strict": strict,
        }))}),
    }
}

fn input(request: &Request) -> Vec<Value> {
    let mut input = Vec::new();
    if let ResponseFormat::Json = request.format {
        // JSON mode needs the word "JSON" in the input. In the instructions it does not count.
        input.push(json!({"role": "system", "content": "Answer in JSON."}));
    }
    for message in &request.messages {
        match message {
            Message::User(text) => input.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => input.extend(output_items(reply)),
            Message::Results(results) => {
                for result in results {
                    input.push(json!({
                        "type": "function_call_output",
                        "call_id": result.call.id,
                        "output": result.content,
                    }));
                }
            }
        }
    }
    input
}

/// A reply's items as they came, or new ones for a reply that was written by hand.
fn output_items(reply: &Reply) -> Vec<Value> {
    if !reply.blocks.is_empty() {
        return reply.blocks.clone();
    }
    let mut output = Vec::new();
    if !reply.text.is_empty() {
        output.push(json!({"role": "assistant", "content": reply.text}));
    }
    for call in &reply.calls {
        output.push(json!({
            "type": "function_call",
            "call_id": call.id,
            "name": call.name,
            "arguments": call.arguments_text(),
        }));
    }
    output
}

#[derive(Default)]
pub(super) struct Reader {
    /// By `output_index`: the position in the reply's calls.
    calls: HashMap<Option<u64>, usize>,
    /// Whether the text of the current message has already come as deltas.
    has_deltas: bool,
}

impl super::Reader for Reader {
    fn read(&mut self, event: &Value, reply: &mut Reply) {
        let index = event["output_index"].as_u64();
        match text(&event["type"]) {
            "response.output_text.delta" => {
                reply.text += text(&event["delta"]);
                self.has_deltas = true;
            }
            "response.output_item.added" if event["item"]["type"] == "function_call" => {
                self.find_or_add_call(index, &event["item"], reply);
            }
            "response.function_call_arguments.delta" => {
                if let Some(&position) = self.calls.get(&index) {
                    reply.calls[position].arguments += text(&event["delta"]);
                }
            }
            "response.output_item.done" => self.read_item(index, &event["item"], reply),
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.read_response(&event["response"], reply);
            }
            // A response that is not streamed has no `type`.
            "" => self.read_response(event, reply),
            _ => {}
        }
    }
}

impl Reader {
    fn find_or_add_call<'r>(
        &mut self,
        index: Option<u64>,
        item: &Value,
        reply: &'r mut Reply,
    ) -> &'r mut Call {
        let id = text(&item["call_id"]);
        let position = match self.calls.get(&index) {
            Some(&known) if reply.calls[known].id == id => known,
            _ => reply.add_call(id, text(&item["name"]), String::new()),
        };
        self.calls.insert(index, position);
        &mut reply.calls[position]
    }

    /// Reads a finished item, leaving out what has already come as deltas.
    fn read_item(&mut self, index: Option<u64>, item: &Value, reply: &mut Reply) {
        if item["type"] == "function_call" {
            let call = self.find_or_add_call(index, item, reply);
            if let Some(rest) = text(&item["arguments"]).strip_prefix(call.arguments.as_str()) {
                call.arguments += rest;
            }
        } else if item["type"] == "message" {
            for part in items(&item["content"]) {
                reply.refusal += text(&part["refusal"]);
                if part["type"] == "output_text" && !self.has_deltas {
                    reply.text += text(&part["text"]);
                }
            }
            self.has_deltas = false;
        }
        reply.blocks.push(item.clone());
    }

    /// Reads a whole response. A stream ends with one, which repeats the items that it has sent.
    fn read_response(&mut self, response: &Value, reply: &mut Reply) {
        if reply.blocks.is_empty() {
            for (index, item) in (0..).zip(items(&response["output"])) {
                self.read_item(Some(index), item, reply);
            }
        }
        reply
            .tokens
            .update(&response["usage"], "input_tokens", "output_tokens");
        let status = &response["status"];
        let reason = &response["incomplete_details"]["reason"];
        if status == "incomplete" && reason.is_string() {
            reply.end(reason, ending);
        } else {
            reply.end(status, ending);
        }
    }
}

fn ending(reason: &str) -> Ending {
    match reason {
        "completed" => Ending::Complete,
        "content_filter" => Ending::Refused,
        "failed" => Ending::Malformed,
        _ => Ending::Truncated,
    }
}
