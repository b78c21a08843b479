//! Tools in a provider's own form.

use schemalect_normalizer::CompiledTool;
use serde_json::{Value, json};

use crate::{Api, StrictTools, Wire};

/// The value of a request's `tools`.
pub fn tool_list(tools: &[CompiledTool], wire: Wire, api: &Api) -> Vec<Value> {
    let entries = tools.iter().map(|tool| entry(tool, wire, api)).collect();
    match wire {
        Wire::Gemini if !tools.is_empty() => {
            vec![json!({"functionDeclarations": Value::Array(entries)})]
        }
        _ => entries,
    }
}

/// One tool, as an entry of that list.
fn entry(tool: &CompiledTool, wire: Wire, api: &Api) -> Value {
    let schema = tool.schema.wire_schema();
    let mut entry = json!({});
    if wire == Wire::OpenaiResponses {
        entry["type"] = "function".into();
    }
    entry["name"] = tool.wire_name.as_str().into();
    // Bedrock refuses an empty description.
    if let Some(description) = tool.description.as_deref().filter(|text| !text.is_empty()) {
        entry["description"] = description.into();
    }
    match wire {
        Wire::OpenaiChat | Wire::OpenaiResponses => entry["parameters"] = schema.clone(),
        Wire::AnthropicMessages => entry["input_schema"] = schema.clone(),
        Wire::BedrockConverse => entry["inputSchema"] = json!({"json": schema}),
        Wire::Gemini if !api.openapi_fields => entry["parametersJsonSchema"] = schema.clone(),
        // An object without properties is refused in the OpenAPI fields.
        Wire::Gemini if schema["properties"] == json!({}) => {}
        Wire::Gemini => entry["parameters"] = schema.clone(),
    }
    let has_strict_flag = match wire {
        // Responses makes a tool strict if the flag is missing, so `false` is spelt out too.
        Wire::OpenaiResponses => true,
        Wire::Gemini => false,
        _ => api.strict_tools == StrictTools::Flag,
    };
    if has_strict_flag {
        entry["strict"] = tool.strict.into();
    }
    match wire {
        Wire::OpenaiChat => json!({"type": "function", "function": entry}),
        Wire::BedrockConverse => json!({"toolSpec": entry}),
        _ => entry,
    }
}
