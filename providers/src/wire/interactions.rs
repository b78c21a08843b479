//! Gemini's Interactions API, in which a conversation and a reply are both lists of steps.

use std::collections::HashMap;

use serde_json::{Value, json};

use super::json::{append, items, text, without_nulls};
use super::usage::Tally;
use super::{Choice, Ending, Message, Reply, Request, ResponseFormat, ToolResult, WireRequest};
use crate::{Api, Wire};

const INPUT_COUNTS: &[&str] = &["total_input_tokens", "total_tool_use_tokens"];
const OUTPUT_COUNTS: &[&str] = &["total_output_tokens", "total_thought_tokens"];

pub(super) fn request(request: &Request, api: &Api) -> WireRequest {
    let json_format = |schema: Option<&Value>| {
        without_nulls(json!({"type": "text", "mime_type": "application/json", "schema": schema}))
    };
    let response_format = match &request.format {
        ResponseFormat::Text => Value::Null,
        ResponseFormat::Json => json_format(None),
        ResponseFormat::Schema { schema, .. } => json_format(Some(schema.wire_schema())),
    };
    let tool_choice = match &request.choice {
        Choice::Nothing => json!("none"),
        Choice::Any => json!("any"),
        Choice::Tool(name) => json!({"allowed_tools": {"mode": "any", "tools": [name]}}),
        Choice::Auto if request.tools.iter().any(|tool| tool.strict) => json!("validated"),
        Choice::Auto => Value::Null,
    };
    let body = without_nulls(json!({
        "model": request.model,
        "system_instruction": request.system,
        "input": request.messages.iter().flat_map(steps).collect::<Value>(),
        "response_format": response_format,
        "tools": Wire::GeminiInteractions.tools(request, api),
        "generation_config": without_nulls(json!({
            "max_output_tokens": request.max_tokens,
            "temperature": request.temperature,
            "tool_choice": tool_choice,
        })),
        // The whole conversation is sent each time, so the provider need keep none of it.
        "store": false,
        "stream": request.stream_flag(),
    }));
    WireRequest {
        path: "/interactions".to_owned(),
        body,
    }
}

fn steps(message: &Message) -> Vec<Value> {
    match message {
        Message::User(text) => vec![text_step("user_input", text)],
        Message::Assistant(reply) if !reply.blocks.is_empty() => reply.blocks.clone(),
        Message::Assistant(reply) => {
            let words = (!reply.text.is_empty()).then(|| text_step("model_output", &reply.text));
            let calls = reply.calls.iter().map(|call| {
                json!({"type": "function_call", "id": call.id, "name": call.name, "arguments": call.arguments_object()})
            });
            words.into_iter().chain(calls).collect()
        }
        Message::Results(results) => results.iter().map(function_result).collect(),
    }
}

fn text_step(kind: &str, text: &str) -> Value {
    json!({"type": kind, "content": [{"type": "text", "text": text}]})
}

fn function_result(result: &ToolResult) -> Value {
    json!({
        "type": "function_result",
        "call_id": result.call.id,
        "name": result.call.name,
        "result": result.content,
        "is_error": result.is_error,
    })
}

#[derive(Default)]
pub(super) struct Reader {
    /// The steps that have started, by the stream's `index`.
    steps: HashMap<Option<u64>, StreamedStep>,
    input_tokens: Tally,
    output_tokens: Tally,
}

/// A step that arrives in pieces.
struct StreamedStep {
    /// Its position in the reply's blocks.
    position: usize,
    /// Its position in the reply's calls, if it is a call.
    call: Option<usize>,
}

impl super::Reader for Reader {
    fn read(&mut self, event: &Value, reply: &mut Reply) {
        let index = event["index"].as_u64();
        match (text(&event["event_type"]), self.steps.get(&index)) {
            ("step.start", _) => _ = self.steps.insert(index, start_step(&event["step"], reply)),
            ("step.delta", Some(step)) => step.extend(&event["delta"], reply),
            ("step.stop", Some(step)) => step.close(reply),
            ("interaction.completed", _) => self.read_interaction(&event["interaction"], reply),
            ("", _) => self.read_interaction(event, reply),
            _ => {}
        }
    }
}

impl Reader {
    fn read_interaction(&mut self, interaction: &Value, reply: &mut Reply) {
        // The end of a stream may repeat its steps.
        if self.steps.is_empty() {
            for step in items(&interaction["steps"]) {
                start_step(step, reply);
            }
        }
        reply.tokens.input = self
            .input_tokens
            .update(&interaction["usage"], INPUT_COUNTS);
        reply.tokens.output = self
            .output_tokens
            .update(&interaction["usage"], OUTPUT_COUNTS);
        let status = &interaction["status"];
        let ending = match text(status) {
            "completed" | "requires_action" => Ending::Complete,
            "failed" => Ending::Malformed,
            // With any other status, the model has not finished.
            _ => Ending::Truncated,
        };
        let cause = interaction["errors"][0]
            .get("code")
            .filter(|_| status == "failed");
        reply.end(cause.unwrap_or(status), ending);
    }
}

impl StreamedStep {
    fn extend(&self, delta: &Value, reply: &mut Reply) {
        let step = &mut reply.blocks[self.position];
        match (text(&delta["type"]), self.call) {
            ("arguments_delta", Some(call)) => {
                reply.calls[call].append_arguments(&delta["arguments"])
            }
            ("thought_signature", _) => append(step, "signature", text(&delta["signature"])),
            ("text", _) if step["type"] == "model_output" => {
                reply.text += text(&delta["text"]);
                match step["content"]
                    .as_array_mut()
                    .and_then(|parts| parts.last_mut())
                {
                    Some(part) => append(part, "text", text(&delta["text"])),
                    None => step["content"] = json!([delta]),
                }
            }
            _ => {}
        }
    }

    fn close(&self, reply: &mut Reply) {
        if let Some(call) = self.call {
            reply.blocks[self.position]["arguments"] = reply.calls[call].arguments_object();
        }
    }
}

/// Adds a step to the reply, with its text or its call.
fn start_step(step: &Value, reply: &mut Reply) -> StreamedStep {
    let mut call = None;
    if step["type"] == "model_output" {
        reply.text.extend(
            items(&step["content"])
                .iter()
                .map(|part| text(&part["text"])),
        );
    } else if step["type"] == "function_call" {
        let position = reply.add_call(text(&step["id"]), text(&step["name"]), String::new());
        // A stream may start a call with `{}`, which is no part of the arguments.
        if step["arguments"] != json!({}) {
            reply.calls[position].append_arguments(&step["arguments"]);
        }
        call = Some(position);
    }
    reply.blocks.push(step.clone());
    StreamedStep {
        position: reply.blocks.len() - 1,
        call,
    }
}
