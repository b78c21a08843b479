//! Telling by its keys whether a JSON value is a request, and on which wires.

use schemalect_normalizer::Json;

use crate::Wire;
use crate::path::{Place, field, has, places, text};

/// Where a line of a batch file has its request: at OpenAI, Anthropic, Gemini and Bedrock.
const BATCH_KEYS: [&str; 4] = ["body", "params", "request", "modelInput"];

/// A request in a document.
pub(crate) struct Located<'a> {
    /// The document itself, or the request in a line of a batch file.
    pub body: Place<'a>,
    /// The wires that it may be meant for. There is at least one.
    pub wires: Vec<Wire>,
}

impl<'a> Located<'a> {
    /// `None` if the document is no request. One that names a model may be on any `known` wire.
    pub fn in_document(json: Json<'a>, known: Option<Wire>) -> Option<Self> {
        let root = Place::root(json);
        let wire_of_url = match text(json, "url").rsplit('/').next() {
            Some("completions") => Some(Wire::OpenaiChat),
            Some("responses") => Some(Wire::OpenaiResponses),
            // A line of a batch for another endpoint, such as embeddings.
            _ if has(json, "url") && has(json, "body") => return None,
            _ => None,
        };
        let inside = root.below(&BATCH_KEYS);
        std::iter::once(root).chain(inside).find_map(|body| {
            let likely = likely_wires(body.value);
            let names_model = field(body.value, "model").as_str().is_some();
            let wires = match known.or(wire_of_url) {
                Some(wire) if names_model || !likely.is_empty() => vec![wire],
                _ => likely,
            };
            (!wires.is_empty()).then_some(Located { body, wires })
        })
    }
}

/// What only a request on one wire has, among those whose conversation has the same key.
fn marks(wire: Wire) -> &'static [&'static str] {
    match wire {
        Wire::OpenaiChat => &[
            "response_format",
            "max_completion_tokens",
            "stream_options",
            "reasoning_effort",
            "functions",
            "tools/*/function",
            "messages/*/tool_calls",
            "messages/*[role=system|developer|tool]",
            "messages/*/content/*/image_url",
        ],
        Wire::AnthropicMessages => &[
            "output_config",
            "output_format",
            "stop_sequences",
            "anthropic_version",
            "tools/*/input_schema",
            "tool_choice[type=auto|any|tool|none]",
            "messages/*/content/*[type=tool_use|tool_result|image|document]",
        ],
        Wire::BedrockConverse => &[
            "toolConfig",
            "inferenceConfig",
            "outputConfig",
            "additionalModelRequestFields",
            "modelId",
            "promptVariables",
            "messages/*/content/*/toolUse",
        ],
        Wire::OllamaChat => &[
            "format",
            "options",
            "keep_alive",
            "think",
            "messages/*/tool_name",
            "messages/*/images",
        ],
        Wire::OpenaiResponses => &[
            "text",
            "instructions",
            "max_output_tokens",
            "tool_choice",
            "tools/*/strict",
            "input/*/role",
        ],
        Wire::GeminiInteractions => &[
            "generation_config",
            "system_instruction",
            "previous_interaction_id",
            "response_format/*/mime_type",
            "response_mime_type",
            "input/*[type=user_input|model_output|function_result|thought|text]",
        ],
        Wire::Gemini => &[],
    }
}

/// The wires that a body may be meant for, those with the most marks. None if it is no request.
fn likely_wires(body: Json) -> Vec<Wire> {
    let has_model = field(body, "model").as_str().is_some();
    let is_list = |key| matches!(field(body, key), Json::Array(_));
    let has_tools = has(body, "tools") || has(body, "toolConfig");
    // Beside these, even a faulty conversation makes it a request.
    let has_conversation =
        |key| is_list(key) || (body.get(key).is_some() && (has_model || has_tools));
    if has_conversation("contents") || has(body, "contents/parts") {
        return vec![Wire::Gemini];
    }
    if has_conversation("messages") || has(body, "promptVariables") {
        return wires_with_messages(body, has_model);
    }
    if has(body, "previous_response_id") || has(body, "prompt/id") {
        return vec![Wire::OpenaiResponses];
    }
    if body.get("input").is_some() && (has_model || has_tools) {
        return with_most_marks(body, vec![Wire::OpenaiResponses, Wire::GeminiInteractions]);
    }
    Vec::new()
}

fn wires_with_messages(body: Json, has_model: bool) -> Vec<Wire> {
    // Ollama's own wire has most of Chat's marks too, but none of these.
    let of_chat_alone = [
        "response_format",
        "tool_choice",
        "max_tokens",
        "max_completion_tokens",
        "stream_options",
        "temperature",
    ];
    if count_marks(body, Wire::OllamaChat) > 0 && places(body, &of_chat_alone).is_empty() {
        return vec![Wire::OllamaChat];
    }
    let mut wires = vec![Wire::OpenaiChat, Wire::AnthropicMessages];
    // Converse has its model in the path.
    if !has_model || has(body, "toolConfig") {
        wires.push(Wire::BedrockConverse);
    }
    with_most_marks(body, wires)
}

fn with_most_marks(body: Json, mut wires: Vec<Wire>) -> Vec<Wire> {
    let most = wires.iter().map(|&wire| count_marks(body, wire)).max();
    wires.retain(|&wire| Some(count_marks(body, wire)) == most);
    wires
}

fn count_marks(body: Json, wire: Wire) -> usize {
    let found = marks(wire)
        .iter()
        .filter(|&&mark| !places(body, &[mark]).is_empty());
    let has_system =
        matches!(wire, Wire::AnthropicMessages | Wire::BedrockConverse) && has(body, "system");
    found.count() + usize::from(has_system)
}
