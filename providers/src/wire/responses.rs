//! OpenAI Responses.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};

use super::json::{items, text, without_nulls};
use super::{Call, Choice, Ending, Message, Reply, Request, ResponseFormat, WireRequest};
use crate::{Api, Wire};

pub(super) fn request(request: &Request, api: &Api) -> WireRequest {
    let tool_choice = match &request.choice {
        Choice::Auto => Value::Null,
        Choice::Nothing => json!("none"),
        Choice::Any => json!("required"),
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
    /// The `output_index` of each message that is no part of the answer.
    asides: HashSet<Option<u64>>,
    /// The text of those messages.
    commentary: String,
    /// The answer's text that has come as deltas, and not yet in a finished item.
    streamed_text: String,
    /// The same for a refusal.
    streamed_refusal: String,
}

impl super::Reader for Reader {
    fn read(&mut self, event: &Value, reply: &mut Reply) {
        let index = event["output_index"].as_u64();
        let (item, delta) = (&event["item"], text(&event["delta"]));
        match text(&event["type"]) {
            "response.output_text.delta" if !self.asides.contains(&index) => {
                reply.text += delta;
                self.streamed_text += delta;
            }
            "response.refusal.delta" => {
                reply.refusal += delta;
                self.streamed_refusal += delta;
            }
            "response.output_item.added" if item["type"] == "function_call" => {
                self.find_or_add_call(index, item, reply);
            }
            "response.output_item.added" if is_aside(item) => {
                self.asides.insert(index);
            }
            "response.output_item.added" => {
                self.asides.remove(&index);
            }
            "response.function_call_arguments.delta" => {
                if let Some(&position) = self.calls.get(&index) {
                    reply.calls[position].arguments += delta;
                }
            }
            "response.function_call_arguments.done" => {
                if let Some(&position) = self.calls.get(&index) {
                    complete_arguments(&mut reply.calls[position], event);
                }
            }
            "response.output_item.done" => self.read_item(index, item, reply),
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.read_response(&event["response"], reply);
            }
            // A response that is not streamed has no `type`.
            "" => self.read_response(event, reply),
            _ => {}
        }
    }

    /// What a model says as it calls a tool is the reply's text, as on the other wires. Commentary
    /// is never added to an answer, and never stands in for one.
    fn finish(&mut self, reply: &mut Reply) {
        if reply.text.is_empty() && !reply.calls.is_empty() {
            reply.text = std::mem::take(&mut self.commentary);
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
            complete_arguments(self.find_or_add_call(index, item, reply), item);
        } else if item["type"] == "message" {
            let parts = items(&item["content"]).iter();
            let refusal: String = parts.clone().map(|part| text(&part["refusal"])).collect();
            reply.refusal += not_yet_streamed(&refusal, &mut self.streamed_refusal);
            let words: String = parts
                .filter(|part| part["type"] == "output_text")
                .map(|part| text(&part["text"]))
                .collect();
            if is_aside(item) {
                self.commentary += &words;
                // If the phase was not known at the start, the text has gone out as deltas.
                if self.streamed_text == words {
                    self.streamed_text.clear();
                }
            } else {
                reply.text += not_yet_streamed(&words, &mut self.streamed_text);
            }
        }
        reply.blocks.push(item.clone());
    }

    /// Reads a whole response. A stream ends with one, which repeats the items that it has sent.
    fn read_response(&mut self, response: &Value, reply: &mut Reply) {
        // Some gateways finish only some types of item before the end.
        let finished: HashSet<String> = reply
            .blocks
            .iter()
            .map(|item| text(&item["type"]).to_owned())
            .collect();
        for (index, item) in (0..).zip(items(&response["output"])) {
            let kind = text(&item["type"]);
            let is_missing =
                matches!(kind, "message" | "function_call") && !finished.contains(kind);
            if finished.is_empty() || is_missing {
                self.read_item(Some(index), item, reply);
            }
        }
        reply
            .tokens
            .read_openai(&response["usage"], "input_tokens", "output_tokens");
        reply.end(&response["incomplete_details"]["reason"], Ending::Truncated);
        reply.end(&response["status"], Ending::Truncated);
    }
}

/// Whether a message has a phase other than the final answer, such as `commentary`.
fn is_aside(item: &Value) -> bool {
    !matches!(text(&item["phase"]), "" | "final_answer")
}

/// Adds what the deltas left out of the `arguments` in `finished`.
fn complete_arguments(call: &mut Call, finished: &Value) {
    match &finished["arguments"] {
        Value::String(all) => {
            call.arguments += all
                .strip_prefix(call.arguments.as_str())
                .unwrap_or_default();
        }
        object if call.arguments.is_empty() => call.append_arguments(object),
        _ => {}
    }
}

/// The part of a finished text that did not come as deltas. Those that it covers are used up.
fn not_yet_streamed<'t>(finished: &'t str, streamed: &mut String) -> &'t str {
    if streamed.starts_with(finished) {
        streamed.drain(..finished.len());
        return "";
    }
    finished
        .strip_prefix(&std::mem::take(streamed))
        .unwrap_or_default()
}
