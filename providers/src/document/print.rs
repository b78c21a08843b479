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

fn entry(tool: &CompiledTool, wire: Wire, api: &Api) -> Value {
    let schema = tool.schema.wire_schema();
    let mut entry = if wire == Wire::OpenaiResponses {
        json!({"type": "function"})
    } else {
        json!({})
    };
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
    // Responses makes a tool strict if the flag is missing, so `false` is spelt out too.
    if api.strict_tools == StrictTools::Flag && wire != Wire::Gemini
        || wire == Wire::OpenaiResponses
    {
        entry["strict"] = tool.strict.into();
    }
    match wire {
        Wire::OpenaiChat => json!({"type": "function", "function": entry}),
        Wire::BedrockConverse => json!({"toolSpec": entry}),
        _ => entry,
    }
}
