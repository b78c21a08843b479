//! Gemini's `generateContent`, on the Developer API and on Vertex.

use percent_encoding::{AsciiSet, utf8_percent_encode};
use serde_json::{Value, json};

use super::json::{items, text, without_nulls};
use super::usage::Tally;
use super::{
    Call, Choice, Ending, Message, RESERVED, Reply, Request, ResponseFormat, ToolResult,
    WireRequest, path_segment,
};
use crate::{Api, Wire};

/// What stands in for the signature of a call that Gemini did not make.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";
/// The prompt's count includes the cache, but not the results of hosted tools.
const INPUT_COUNTS: &[&str] = &["promptTokenCount", "toolUsePromptTokenCount"];
const OUTPUT_COUNTS: &[&str] = &["candidatesTokenCount", "thoughtsTokenCount"];

pub(super) fn request(request: &Request, api: &Api) -> WireRequest {
    let body = without_nulls(json!({
        "systemInstruction": request.system.as_ref().map(|text| json!({"parts": [{"text": text}]})),
        "contents": contents(&request.messages),
        "generationConfig": generation_config(request, api),
        "tools": Wire::Gemini.tools(request, api),
        "toolConfig": tool_config(request),
    }));
    let model = resource_name(&request.model, api);
    let method = if request.stream {
        "streamGenerateContent?alt=sse"
    } else {
        "generateContent"
    };
    WireRequest {
        path: format!("/{model}:{method}"),
        body,
    }
}

/// The path of a model, from any of the names that Google's SDK takes.
fn resource_name(model: &str, api: &Api) -> String {
    const RESERVED_IN_NAMES: &AsciiSet = &RESERVED.remove(b'/').remove(b'@');
    // A `..` must not lead out of the base URL.
    let name = if model.contains("..") {
        path_segment(model)
    } else {
        utf8_percent_encode(model, RESERVED_IN_NAMES).to_string()
    };
    match (api.default_publisher.as_str(), name.split_once('/')) {
        (_, Some(("models" | "tunedModels" | "projects" | "publishers" | "endpoints", _))) => name,
        ("", _) => format!("models/{name}"),
        (_, Some((publisher, model))) => format!("publishers/{publisher}/models/{model}"),
        (publisher, None) => format!("publishers/{publisher}/models/{name}"),
    }
}

fn generation_config(request: &Request, api: &Api) -> Value {
    let mime_type = match request.format {
        ResponseFormat::Text => None,
        ResponseFormat::Json | ResponseFormat::Schema { .. } => Some("application/json"),
    };
    let schema = match &request.format {
        ResponseFormat::Schema { schema, .. } => Some(schema.wire_schema()),
        ResponseFormat::Text | ResponseFormat::Json => None,
    };
    let schema_field = if api.openapi_fields {
        "responseSchema"
    } else {
        "responseJsonSchema"
    };
    without_nulls(json!({
        "responseMimeType": mime_type,
        schema_field: schema,
        "maxOutputTokens": request.max_tokens,
        "temperature": request.temperature,
    }))
}

fn tool_config(request: &Request) -> Value {
    let calling = match &request.choice {
        Choice::Nothing => json!({"mode": "NONE"}),
        Choice::Any => json!({"mode": "ANY"}),
        Choice::Tool(name) => json!({"mode": "ANY", "allowedFunctionNames": [name]}),
        Choice::Auto if request.tools.iter().any(|tool| tool.strict) => {
            json!({"mode": "VALIDATED"})
        }
        Choice::Auto => return Value::Null,
    };
    json!({"functionCallingConfig": calling})
}

fn contents(messages: &[Message]) -> Vec<Value> {
    let mut contents = Vec::new();
    let mut last_reply = None;
    for message in messages {
        contents.push(match message {
            Message::User(text) => json!({"role": "user", "parts": [{"text": text}]}),
            Message::Assistant(reply) => {
                last_reply = Some(reply);
                json!({"role": "model", "parts": model_parts(reply)})
            }
            Message::Results(results) => {
                let parts = results
                    .iter()
                    .map(|result| function_response(result, last_reply));
                json!({"role": "user", "parts": parts.collect::<Value>()})
            }
        });
    }
    contents
}

/// A reply's parts as they came, or new ones for a reply that was written by hand.
fn model_parts(reply: &Reply) -> Vec<Value> {
    if !reply.blocks.is_empty() {
        return reply.blocks.clone();
    }
    let mut parts = Vec::new();
    if !reply.text.is_empty() {
        parts.push(json!({"text": reply.text}));
    }
    for call in &reply.calls {
        parts.push(json!({
            "functionCall": {"name": call.name, "args": call.arguments_object()},
            "thoughtSignature": NO_SIGNATURE,
        }));
    }
    parts
}

/// The result goes as a string, since a `$ref` key in an object would be read as a media reference.
fn function_response(result: &ToolResult, reply: Option<&Reply>) -> Value {
    let Call { id, name, .. } = &result.call;
    // An id goes back only if Gemini gave it, and not if we made it up.
    let parts = reply.map_or(&[][..], |reply| &reply.blocks);
    let given_id = parts
        .iter()
        .map(|part| &part["functionCall"]["id"])
        .find(|given| *given == id);
    let key = if result.is_error { "error" } else { "output" };
    json!({"functionResponse": without_nulls(json!({
        "id": given_id,
        "name": name,
        "response": {key: result.content},
    }))})
}

#[derive(Default)]
pub(super) struct Reader {
    input_tokens: Tally,
    output_tokens: Tally,
}

impl super::Reader for Reader {
    fn read(&mut self, event: &Value, reply: &mut Reply) {
        let candidate = &event["candidates"][0];
        for part in items(&candidate["content"]["parts"]) {
            read_part(part, reply);
        }
        let usage = &event["usageMetadata"];
        reply.tokens.input = self.input_tokens.update(usage, INPUT_COUNTS);
        reply.tokens.output = self.output_tokens.update(usage, OUTPUT_COUNTS);
        // Both enums have a value that means "not set".
        let is_set = |reason: &Value| !text(reason).ends_with("_UNSPECIFIED");
        let block_reason = &event["promptFeedback"]["blockReason"];
        if is_set(block_reason) || candidate.is_null() {
            reply.end(block_reason, Ending::Refused);
        }
        if is_set(&candidate["finishReason"]) {
            reply.end(&candidate["finishReason"], Ending::Malformed);
        }
    }
}

fn read_part(part: &Value, reply: &mut Reply) {
    let is_thought = part["thought"] == true;
    if !is_thought {
        reply.text += text(&part["text"]);
    }
    let call = &part["functionCall"];
    if let Some(name) = call["name"].as_str() {
        let arguments = match &call["args"] {
            Value::Null => String::new(),
            arguments => arguments.to_string(),
        };
        reply.add_call(text(&call["id"]), name, arguments);
    }
    // An empty text is worth sending back only for its signature.
    if part["text"] != "" || part.get("thoughtSignature").is_some() {
        reply.blocks.push(part.clone());
    }
}
