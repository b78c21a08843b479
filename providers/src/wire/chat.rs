//! OpenAI Chat Completions, with the quirks of those who copy it.

use serde_json::{Value, json};

use super::{
    Call, Choice, Ending, Message, Reply, Request, ResponseFormat, WireRequest, append, items,
    present, text,
};
use crate::{Api, Reasoning, Wire, tool_list};

const REASONING_FIELDS: [&str; 2] = ["reasoning_content", "reasoning"];

pub(super) fn request(request: &Request, api: &Api) -> WireRequest {
    let mut messages = Vec::from_iter(
        request
            .system
            .iter()
            .map(|text| json!({"role": "system", "content": text})),
    );
    for message in &request.messages {
        match message {
            Message::User(text) => messages.push(json!({"role": "user", "content": text})),
            Message::Assistant(reply) => messages.push(assistant(reply, api)),
            Message::Results(results) => {
                messages.extend(
                    results.iter().map(
                        |own| json!({"role": "tool", "tool_call_id": own.call.id, "content": own.content}),
                    ),
                );
            }
        }
    }
    let format = match &request.format {
        ResponseFormat::Text => Value::Null,
        ResponseFormat::Json => json!({"type": "json_object"}),
        ResponseFormat::Schema {
            name,
            description,
            schema,
            strict,
        } => {
            let strict = api.strict_output.then_some(strict);
            let named = json!({"name": name, "description": description, "schema": schema.wire_schema(), "strict": strict});
            json!({"type": "json_schema", "json_schema": present(named)})
        }
    };
    let body = present(json!({
        "model": request.model,
        "messages": messages,
        "response_format": format,
        "tools": (!request.tools.is_empty()).then(|| tool_list(&request.tools, Wire::OpenaiChat, api)),
        "tool_choice": match &request.choice {
            Choice::Auto => Value::Null,
            // More servers know this form, and with one tool it says the same.
            Choice::Tool(_) if request.tools.len() == 1 => json!("required"),
            Choice::Tool(name) => json!({"type": "function", "function": {"name": name}}),
        },
        &api.length_field: request.max_tokens,
        "temperature": request.temperature,
        "stream": request.stream.then_some(true),
        "stream_options": (request.stream && api.usage_option).then(|| json!({"include_usage": true})),
    }));
    WireRequest {
        path: "/chat/completions".to_owned(),
        body,
    }
}

/// The first block holds the reasoning, and each further one the extras of a call.
fn assistant(reply: &Reply, api: &Api) -> Value {
    let call = |(index, call): (usize, &Call)| {
        let function = json!({"name": call.name, "arguments": call.arguments_text()});
        present(
            json!({"id": call.id, "type": "function", "function": function, "extra_content": reply.blocks.get(index + 1)}),
        )
    };
    let mut message = json!({"role": "assistant", "content": reply.text});
    if !reply.calls.is_empty() {
        message["tool_calls"] = reply.calls.iter().enumerate().map(call).collect();
        let reasoning = reply
            .blocks
            .first()
            .and_then(Value::as_object)
            .filter(|_| api.reasoning != Reasoning::Forbidden);
        reasoning
            .into_iter()
            .flatten()
            .for_each(|(field, value)| message[field] = value.clone());
    }
    message
}

pub(super) struct Reader {
    is_stream: bool,
    /// The `index` that each call last had.
    indexes: Vec<Option<u64>>,
}

impl super::Reader for Reader {
    fn read(&mut self, event: &Value, reply: &mut Reply) {
        for usage in [&event["usage"], &event["x_groq"]["usage"]] {
            reply
                .tokens
                .update(usage, "prompt_tokens", "completion_tokens");
        }
        for choice in items(&event["choices"])
            .iter()
            .filter(|choice| choice["index"].as_u64().unwrap_or(0) == 0)
        {
            // Some servers send both: the piece, and the message so far.
            let is_piece = self.is_stream && choice["delta"].is_object();
            let message = &choice[if is_piece { "delta" } else { "message" }];
            reply.text += text(&message["content"]);
            items(&message["content"])
                .iter()
                .for_each(|part| reply.text += text(&part["text"]));
            reply.refusal += text(&message["refusal"]);
            keep_reasoning(message, reply);
            items(&message["tool_calls"])
                .iter()
                .for_each(|call| self.call(call, is_piece, reply));
            reply.end(&choice["finish_reason"], |reason| match reason {
                "length" | "model_length" => Ending::Truncated,
                "content_filter" | "sensitive" => Ending::Refused,
                "error" | "insufficient_system_resource" => Ending::Malformed,
                _ => Ending::Complete,
            });
        }
    }
}

fn keep_reasoning(message: &Value, reply: &mut Reply) {
    if reply.blocks.is_empty() {
        reply.blocks.push(json!({}));
    }
    for field in REASONING_FIELDS {
        message[field]
            .as_str()
            .into_iter()
            .for_each(|piece| append(&mut reply.blocks[0], field, piece));
    }
    for detail in items(&message["reasoning_details"]) {
        match &mut reply.blocks[0]["reasoning_details"] {
            Value::Array(details) => details.push(detail.clone()),
            none => *none = json!([detail]),
        }
    }
}

impl Reader {
    pub fn new(is_stream: bool) -> Self {
        Reader {
            is_stream,
            indexes: Vec::new(),
        }
    }

    fn call(&mut self, piece: &Value, is_piece: bool, reply: &mut Reply) {
        let (id, index, name) = (
            text(&piece["id"]),
            piece["index"].as_u64(),
            text(&piece["function"]["name"]),
        );
        let by_id = reply
            .calls
            .iter()
            .rposition(|call| !id.is_empty() && call.id == id);
        let by_index = self
            .indexes
            .iter()
            .rposition(|own| index.is_some() && *own == index);
        // A second name or a new id starts a new call, whatever the index says.
        let continues = |&at: &usize| {
            let call = &reply.calls[at];
            let is_repeat =
                by_id == Some(at) && call.name == name && (index.is_none() || by_index == Some(at));
            is_piece
                && (name.is_empty() || call.name.is_empty() || is_repeat)
                && (id.is_empty() || call.id.is_empty() || call.id == id)
        };
        let same_id_and_index = by_index.filter(|&at| reply.calls[at].id == id && !id.is_empty());
        let last = reply.calls.len().checked_sub(1).filter(|&at| {
            name.is_empty() && !reply.calls[at].arguments_are_whole() || index.is_none()
        });
        let at = same_id_and_index
            .or(by_id)
            .or(by_index)
            .or(last)
            .filter(continues)
            .unwrap_or_else(|| {
                reply.calls.push(Call::default());
                reply.blocks.push(Value::Null);
                self.indexes.push(None);
                reply.calls.len() - 1
            });
        self.indexes[at] = index.or(self.indexes[at]);
        let call = &mut reply.calls[at];
        for (own, given) in [(&mut call.id, id), (&mut call.name, name)] {
            if own.is_empty() {
                given.clone_into(own);
            }
        }
        match &piece["function"]["arguments"] {
            Value::Null => {}
            Value::String(arguments) => call.arguments += arguments,
            object => call.arguments += &object.to_string(),
        }
        if piece["extra_content"].is_object() {
            reply.blocks[at + 1] = piece["extra_content"].clone();
        }
    }
}

impl Call {
    fn arguments_are_whole(&self) -> bool {
        self.arguments.ends_with('}')
            && serde_json::from_str::<serde::de::IgnoredAny>(&self.arguments).is_ok()
    }
}
