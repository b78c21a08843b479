//! Counting tokens, by bytes and without a tokenizer.

use schemalect_normalizer::Json;
use schemalect_providers::Wire;
use serde_json::{Value, json};

use super::settings::setting;

const BYTES_PER_TOKEN: usize = 4;
/// What the model reads of a request, on any wire.
const PROMPT_FIELDS: [&str; 8] = [
    "messages",
    "input",
    "contents",
    "system",
    "instructions",
    "systemInstruction",
    "tools",
    "toolConfig",
];

pub(super) fn of_bytes(bytes: usize) -> u64 {
    bytes.div_ceil(BYTES_PER_TOKEN) as u64
}

pub(crate) fn bytes_in(tokens: u64) -> usize {
    usize::try_from(tokens).map_or(usize::MAX, |tokens| tokens.saturating_mul(BYTES_PER_TOKEN))
}

/// Settings are left out, so that counting a prompt gives the usage of a reply to it.
pub(crate) fn of_prompt(request: Json) -> u64 {
    let sizes = PROMPT_FIELDS.map(|field| text_bytes(setting(request, &[field])));
    of_bytes(sizes.iter().sum()).max(1)
}

fn text_bytes(json: Json) -> usize {
    match json {
        Json::Null | Json::Bool(_) => 0,
        Json::Number(text) | Json::String(text) => text.len(),
        Json::Array(items) => items.iter().copied().map(text_bytes).sum(),
        Json::Object(members) => members
            .iter()
            .map(|&(key, value)| key.len() + text_bytes(value))
            .sum(),
    }
}

/// The reply to a request for a count.
pub(crate) fn count(wire: Wire, body: Json) -> Value {
    let wrapped = [
        setting(body, &["input", "converse"]),
        setting(body, &["generateContentRequest"]),
    ];
    let request = wrapped.into_iter().find(|request| !request.is_null());
    let tokens = of_prompt(request.unwrap_or(body));
    match wire {
        Wire::OpenaiChat | Wire::OpenaiResponses | Wire::OllamaChat => {
            json!({"object": "response.input_tokens", "input_tokens": tokens})
        }
        Wire::AnthropicMessages => json!({"input_tokens": tokens}),
        Wire::Gemini | Wire::GeminiInteractions => json!({
            "totalTokens": tokens,
            "promptTokensDetails": [{"modality": "TEXT", "tokenCount": tokens}],
        }),
        Wire::BedrockConverse => json!({"inputTokens": tokens}),
    }
}
