//! OpenAI Responses.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::{
    Call, Choice, Ending, Message, Reply, Request, ResponseFormat, WireRequest, items, present,
    text,
};
use crate::{Api, Wire, tool_list};

pub(super) fn request(request: &Request, api: &Api) -> WireRequest {
    let mut input = Vec::new();
    for message in &request.messages {
        match message {
            Message::User(text) => input.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) if !reply.blocks.is_empty() => {
                input.extend(reply.blocks.iter().cloned())
            }
            Message::Assistant(reply) => {
                input.extend(
                    (!reply.text.is_empty())
                        .then(|| json!({"role": "assistant", "content": reply.text})),
                );
                let call = |own: &Call| json!({"type": "function_call", "call_id": own.id, "name": own.name, "arguments": own.arguments_text()});
                input.extend(reply.calls.iter().map(call));
            }
            Message::Results(results) => {
                input.extend(results.iter().map(|own| json!({"type": "function_call_output", "call_id": own.call.id, "output": own.content})));
            }
        }
    }
    let format = match &request.format {
        ResponseFormat::Text => None,
        ResponseFormat::Json => {
            // JSON mode looks for this word in the input, and not in the instructions.
            input.insert(0, json!({"role": "system", "content": "Answer in JSON."}));
            Some(json!({"type": "json_object"}))
        }
        ResponseFormat::Schema {
            name,
            description,
            schema,
            strict,
        } => Some(present(
            json!({"type": "json_schema", "name": name, "description": description, "schema": schema.wire_schema(), "strict": strict}),
        )),
    };
    let body = present(json!({
        "model": request.model,
        "instructions": request.system,
        "input": input,
        "text": format.map(|format| json!({"format": format})),
        "tools": (!request.tools.is_empty()).then(|| tool_list(&request.tools, Wire::OpenaiResponses, api)),
        "tool_choice": match &request.choice {
            Choice::Auto => Value::Null,
            Choice::Tool(name) => json!({"type": "function", "name": name}),
        },
        "max_output_tokens": request.max_tokens,
        "temperature": request.temperature,
        "stream": request.stream.then_some(true),
    }));
    WireRequest {
        path: "/responses".to_owned(),
        body,
    }
}

#[derive(Default)]
pub(super) struct Reader {
    /// By `output_index`: the call's position.
    calls: HashMap<Option<u64>, usize>,
    /// Whether the open message has come as deltas.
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
                _ = self.call(index, &event["item"], reply)
            }
            "response.function_call_arguments.delta" => {
                self.calls
                    .get(&index)
                    .into_iter()
                    .for_each(|&at| reply.calls[at].arguments += text(&event["delta"]));
            }
            "response.output_item.done" => self.item(index, &event["item"], reply),
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.whole(&event["response"], reply)
            }
            "" => self.whole(event, reply),
            _ => {}
        }
    }
}

impl Reader {
    fn call<'r>(&mut self, index: Option<u64>, item: &Value, reply: &'r mut Reply) -> &'r mut Call {
        let id = text(&item["call_id"]);
        let known = self
            .calls
            .get(&index)
            .copied()
            .filter(|&at| reply.calls[at].id == id);
        let at = known.unwrap_or_else(|| {
            reply.calls.push(Call {
                id: id.to_owned(),
                name: text(&item["name"]).to_owned(),
                arguments: String::new(),
            });
            reply.calls.len() - 1
        });
        self.calls.insert(index, at);
        &mut reply.calls[at]
    }

    /// A finished item, of which some may have come as deltas.
    fn item(&mut self, index: Option<u64>, item: &Value, reply: &mut Reply) {
        if item["type"] == "function_call" {
            let call = self.call(index, item, reply);
            call.arguments += text(&item["arguments"])
                .strip_prefix(call.arguments.as_str())
                .unwrap_or_default();
        } else if item["type"] == "message" {
            for part in items(&item["content"]) {
                reply.refusal += text(&part["refusal"]);
                reply.text += if self.has_deltas || part["type"] != "output_text" {
                    ""
                } else {
                    text(&part["text"])
                };
            }
            self.has_deltas = false;
        }
        reply.blocks.push(item.clone());
    }

    fn whole(&mut self, response: &Value, reply: &mut Reply) {
        if reply.blocks.is_empty() {
            (0..)
                .zip(items(&response["output"]))
                .for_each(|(index, item)| self.item(Some(index), item, reply));
        }
        reply
            .tokens
            .update(&response["usage"], "input_tokens", "output_tokens");
        let is_incomplete = response["status"] == "incomplete"
            && response["incomplete_details"]["reason"].is_string();
        reply.end(
            if is_incomplete {
                &response["incomplete_details"]["reason"]
            } else {
                &response["status"]
            },
            |reason| match reason {
                "completed" => Ending::Complete,
                "content_filter" => Ending::Refused,
                "failed" => Ending::Malformed,
                _ => Ending::Truncated,
            },
        );
    }
}
