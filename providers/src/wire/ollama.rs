//! Ollama's own `/api/chat`. Each line of a stream has the form of a whole reply.

use serde_json::{Value, json};

use super::json::{append, items, text, without_nulls};
use super::{Call, Choice, Ending, Message, Reply, Request, ResponseFormat, WireRequest};
use crate::{Api, Wire};

pub(super) fn request(request: &Request, api: &Api) -> WireRequest {
    let format = match &request.format {
        ResponseFormat::Text => Value::Null,
        ResponseFormat::Json => "json".into(),
        ResponseFormat::Schema { schema, .. } => schema.wire_schema().clone(),
    };
    // The wire has no tool choice, so a call can only be ruled out by offering nothing.
    let tools = match request.choice {
        Choice::Nothing => Value::Null,
        _ => Wire::OllamaChat.tools(request, api),
    };
    let system = request
        .system
        .iter()
        .map(|text| json!({"role": "system", "content": text}));
    let body = without_nulls(json!({
        "model": request.model,
        "messages": system.chain(request.messages.iter().flat_map(messages)).collect::<Value>(),
        "format": format,
        "tools": tools,
        "options": without_nulls(json!({"num_predict": request.max_tokens, "temperature": request.temperature})),
        // Without this, the reply is a stream.
        "stream": request.stream,
    }));
    WireRequest {
        path: "/api/chat".to_owned(),
        body,
    }
}

fn messages(message: &Message) -> Vec<Value> {
    match message {
        Message::User(text) => vec![json!({"role": "user", "content": text})],
        Message::Assistant(reply) => vec![without_nulls(json!({
            "role": "assistant",
            "content": reply.text,
            "thinking": reply.blocks.first().map(|block| &block["thinking"]),
            "tool_calls": (!reply.calls.is_empty()).then(|| reply.calls.iter().map(tool_call).collect::<Value>()),
        }))],
        Message::Results(results) => results
            .iter()
            .map(|result| {
                json!({"role": "tool", "content": result.content, "tool_name": result.call.name, "tool_call_id": result.call.id})
            })
            .collect(),
    }
}

fn tool_call(call: &Call) -> Value {
    json!({"id": call.id, "function": {"name": call.name, "arguments": call.arguments_object()}})
}

pub(super) struct Reader;

impl super::Reader for Reader {
    fn read(&mut self, event: &Value, reply: &mut Reply) {
        let message = &event["message"];
        reply.text += text(&message["content"]);
        if let Some(thinking) = message["thinking"].as_str() {
            reply.blocks.resize(1, json!({}));
            append(&mut reply.blocks[0], "thinking", thinking);
        }
        for call in items(&message["tool_calls"]) {
            let function = &call["function"];
            let position =
                reply.add_call(text(&call["id"]), text(&function["name"]), String::new());
            reply.calls[position].append_arguments(&function["arguments"]);
        }
        if event["done"] == true {
            reply.tokens.input = event["prompt_eval_count"].as_u64().unwrap_or(0);
            reply.tokens.output = event["eval_count"].as_u64().unwrap_or(0);
            reply.end(&event["done_reason"], Ending::Complete);
            reply.ending.get_or_insert(Ending::Complete);
        }
    }
}
