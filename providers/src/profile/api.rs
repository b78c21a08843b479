//! How to reach a provider, and what it offers.

use serde::{Deserialize, Serialize};

/// A wire format.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Wire {
    /// OpenAI Chat Completions, which most other providers speak too.
    OpenaiChat,
    /// OpenAI Responses.
    OpenaiResponses,
    /// Anthropic Messages.
    AnthropicMessages,
    /// Gemini's `generateContent`, on the Developer API and on Vertex.
    Gemini,
    /// Amazon Bedrock Converse.
    BedrockConverse,
}

/// The `[api]` table of a profile.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Api {
    /// The wire formats that it serves. The first is the default.
    pub wires: Vec<Wire>,
    /// The default base URL, if there is one for every user.
    pub base_url: Option<String>,
    /// The environment variable that holds the key, if one is needed.
    pub key_variable: Option<String>,
}
