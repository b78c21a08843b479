//! Gemini's `generateContent`, on the Developer API and on Vertex.

use serde_json::{Value, json};

use super::{
    Call, Choice, Ending, Message, Reply, Request, ResponseFormat, ToolResult, WireRequest, items,
    present, segment, text,
};
use crate::{Api, Wire, tool_list};

/// What stands in for the signature of a call that Gemini did not make.
const NO_SIGNATURE: &str = "skip_thought_signature_validator";

pub(super) fn request(request: &Request, api: &Api) -> WireRequest {
    let (mut contents, mut last_reply) = (Vec::new(), None);
    for message in &request.messages {
        let (role, parts) = match message {
            Message::User(text) => ("user", vec![json!({"text": text})]),
            Message::Assistant(reply) => ("model", parts(last_reply.insert(reply))),
            Message::Results(results) => (
                "user",
                results
                    .iter()
                    .map(|result| response(result, last_reply))
                    .collect(),
            ),
        };
        contents.push(json!({"role": role, "parts": parts}));
    }
    let schema = match &request.format {
        ResponseFormat::Schema { schema, .. } => Some(schema.wire_schema()),
        _ => None,
    };
    let schema_field = if api.openapi_fields {
        "responseSchema"
    } else {
        "responseJsonSchema"
    };
    let config = present(json!({
        "responseMimeType": (!matches!(request.format, ResponseFormat::Text)).then_some("application/json"),
        schema_field: schema,
        "maxOutputTokens": request.max_tokens,
        "temperature": request.temperature,
    }));
    let calling = match &request.choice {
        Choice::Tool(name) => Some(json!({"mode": "ANY", "allowedFunctionNames": [name]})),
        Choice::Auto => request
            .tools
            .iter()
            .any(|tool| tool.strict)
            .then(|| json!({"mode": "VALIDATED"})),
    };
    let body = present(json!({
        "systemInstruction": request.system.as_ref().map(|text| json!({"parts": [{"text": text}]})),
        "contents": contents,
        "generationConfig": config,
        "tools": (!request.tools.is_empty()).then(|| tool_list(&request.tools, Wire::Gemini, api)),
        "toolConfig": calling.map(|calling| json!({"functionCallingConfig": calling})),
    }));
    let method = if request.stream {
        "streamGenerateContent?alt=sse"
    } else {
        "generateContent"
    };
    WireRequest {
        path: format!(
            "/models/{}:{method}",
            segment(request.model.trim_start_matches("models/"))
        ),
        body,
    }
}

fn parts(reply: &Reply) -> Vec<Value> {
    if !reply.blocks.is_empty() {
        return reply.blocks.clone();
    }
    let call = |own: &Call| json!({"functionCall": {"name": own.name, "args": own.arguments_object()}, "thoughtSignature": NO_SIGNATURE});
    (!reply.text.is_empty())
        .then(|| json!({"text": reply.text}))
        .into_iter()
        .chain(reply.calls.iter().map(call))
        .collect()
}

/// The result goes as a string, since a `$ref` key in an object would be read as a media reference.
fn response(result: &ToolResult, reply: Option<&Reply>) -> Value {
    let Call { id, name, .. } = &result.call;
    let is_own_id = reply.is_some_and(|reply| {
        reply
            .blocks
            .iter()
            .any(|part| part["functionCall"]["id"] == **id)
    });
    let key = if result.is_error { "error" } else { "output" };
    json!({"functionResponse": present(json!({"id": is_own_id.then_some(id), "name": name, "response": {key: result.content}}))})
}

pub(super) struct Reader;

impl super::Reader for Reader {
    fn read(&mut self, event: &Value, reply: &mut Reply) {
        let (candidate, usage) = (&event["candidates"][0], &event["usageMetadata"]);
        for part in items(&candidate["content"]["parts"]) {
            reply.text += if part["thought"] == true {
                ""
            } else {
                text(&part["text"])
            };
            let call = &part["functionCall"];
            if let Some(name) = call["name"].as_str() {
                let arguments = if call["args"].is_null() {
                    String::new()
                } else {
                    call["args"].to_string()
                };
                reply.calls.push(Call {
                    id: text(&call["id"]).to_owned(),
                    name: name.to_owned(),
                    arguments,
                });
            }
            if part["text"] != "" || part.get("thoughtSignature").is_some() {
                reply.blocks.push(part.clone());
            }
        }
        reply
            .tokens
            .update(usage, "promptTokenCount", "candidatesTokenCount");
        if let Some(thoughts) = usage["thoughtsTokenCount"].as_u64() {
            reply.tokens.output = usage["candidatesTokenCount"]
                .as_u64()
                .unwrap_or(0)
                .saturating_add(thoughts);
        }
        reply.end(&event["promptFeedback"]["blockReason"], |_| Ending::Refused);
        reply.end(&candidate["finishReason"], |reason| match reason {
            "STOP" => Ending::Complete,
            "MAX_TOKENS" => Ending::Truncated,
            "SAFETY" | "RECITATION" | "BLOCKLIST" | "PROHIBITED_CONTENT" | "SPII"
            | "MODEL_ARMOR" => Ending::Refused,
            _ if reason.starts_with("IMAGE_") => Ending::Refused,
            _ => Ending::Malformed,
        });
    }
}
