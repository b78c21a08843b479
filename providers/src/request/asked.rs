//! What a request asks for apart from its schemas, in the same terms for every wire.

use schemalect_normalizer::Json;

use crate::Wire;
use crate::path::{field, has, places, text};

/// What a request lets or makes the model do with its tools.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum ToolChoice<'a> {
    /// It may call any, or none.
    Free,
    /// It must call none.
    Nothing,
    /// It must call one.
    Any,
    /// It must call this one, or one of a list that starts with this one.
    Tool(&'a str),
}

/// The path of the tool choice.
pub(super) fn choice_path(wire: Wire) -> &'static str {
    match wire {
        Wire::OpenaiChat | Wire::OpenaiResponses | Wire::AnthropicMessages | Wire::OllamaChat => {
            "tool_choice"
        }
        Wire::GeminiInteractions => "generation_config/tool_choice",
        Wire::Gemini => "toolConfig/functionCallingConfig",
        Wire::BedrockConverse => "toolConfig/toolChoice",
    }
}

pub(super) fn choice(wire: Wire, body: Json<'_>) -> ToolChoice<'_> {
    let choice = field(body, choice_path(wire));
    let mode = match wire {
        Wire::BedrockConverse => choice.members().first().map_or("", |&(key, _)| key),
        // Ollama reads no choice.
        Wire::OllamaChat => "",
        _ => {
            let modes = ["", "mode", "allowed_tools/mode", "type"].map(|keys| text(choice, keys));
            modes
                .into_iter()
                .find(|mode| !mode.is_empty())
                .unwrap_or_default()
        }
    };
    let first_name = chosen_tools(wire, body).first().copied();
    match (mode.to_ascii_lowercase().as_str(), first_name) {
        ("none", _) => ToolChoice::Nothing,
        ("auto" | "validated", _) => ToolChoice::Free,
        (_, Some(name)) => ToolChoice::Tool(name),
        ("required" | "any", None) => ToolChoice::Any,
        (_, None) => ToolChoice::Free,
    }
}

pub(super) fn chosen_tools(wire: Wire, body: Json<'_>) -> Vec<&str> {
    let chosen = places(body, wire.places().chosen_names);
    chosen
        .iter()
        .filter_map(|name| name.value.as_str())
        .collect()
}

/// The path of the setting that asks for any JSON object, and its value for that.
pub(super) fn json_mode_setting(wire: Wire) -> Option<(&'static str, &'static str)> {
    match wire {
        Wire::OpenaiChat => Some(("response_format/type", "json_object")),
        Wire::OpenaiResponses => Some(("text/format/type", "json_object")),
        Wire::Gemini => Some(("generationConfig/responseMimeType", "application/json")),
        Wire::OllamaChat => Some(("format", "json")),
        Wire::GeminiInteractions => Some(("response_format/mime_type", "application/json")),
        Wire::AnthropicMessages | Wire::BedrockConverse => None,
    }
}

/// Whether the request turns reasoning on.
pub(super) fn reasons(wire: Wire, body: Json) -> bool {
    let is_on = |keys| matches!(text(body, keys), "enabled" | "adaptive");
    match wire {
        Wire::OpenaiChat | Wire::AnthropicMessages => is_on("thinking/type"),
        Wire::OpenaiResponses => has(body, "reasoning") && text(body, "reasoning/effort") != "none",
        Wire::Gemini | Wire::GeminiInteractions => true,
        Wire::OllamaChat => !matches!(field(body, "think"), Json::Null | Json::Bool(false)),
        Wire::BedrockConverse => is_on("additionalModelRequestFields/thinking/type"),
    }
}

/// The most tokens that the request allows the reply.
pub(super) fn token_limit(wire: Wire, body: Json) -> Option<u64> {
    let paths: &[&str] = match wire {
        Wire::OpenaiChat => &["max_completion_tokens", "max_tokens"],
        Wire::OpenaiResponses => &["max_output_tokens"],
        Wire::AnthropicMessages => &["max_tokens"],
        Wire::Gemini => &["generationConfig/maxOutputTokens"],
        Wire::BedrockConverse => &["inferenceConfig/maxTokens"],
        Wire::OllamaChat => &["options/num_predict"],
        Wire::GeminiInteractions => &["generation_config/max_output_tokens"],
    };
    paths.iter().find_map(|path| match field(body, path) {
        Json::Number(limit) => limit.parse().ok().filter(|&limit| limit > 0),
        _ => None,
    })
}

/// Whether one reply may have several calls.
pub(super) fn allows_parallel_calls(body: Json) -> bool {
    field(body, "parallel_tool_calls") != Json::Bool(false)
        && field(body, "tool_choice/disable_parallel_tool_use") != Json::Bool(true)
}
