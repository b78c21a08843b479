//! The forms in which providers write a tool.

use crate::Wire;

/// A way to write a tool: a wire's, or MCP's.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    serde::Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum ToolForm {
    /// `{"type": "function", "function": {"name", "parameters"}}`
    OpenaiChat,
    /// `{"type": "function", "name", "parameters"}`
    OpenaiResponses,
    /// `{"name", "input_schema"}`
    AnthropicMessages,
    /// `{"functionDeclarations": [{"name", "parametersJsonSchema"}]}`
    Gemini,
    /// `{"toolSpec": {"name", "inputSchema": {"json"}}}`
    BedrockConverse,
    /// As on Chat, with no `strict`.
    OllamaChat,
    /// As on Responses, with no `strict`.
    GeminiInteractions,
    /// `{"name", "inputSchema"}`
    Mcp,
}

impl From<Wire> for ToolForm {
    fn from(wire: Wire) -> Self {
        match wire {
            Wire::OpenaiChat => ToolForm::OpenaiChat,
            Wire::OpenaiResponses => ToolForm::OpenaiResponses,
            Wire::AnthropicMessages => ToolForm::AnthropicMessages,
            Wire::Gemini => ToolForm::Gemini,
            Wire::OllamaChat => ToolForm::OllamaChat,
            Wire::GeminiInteractions => ToolForm::GeminiInteractions,
            Wire::BedrockConverse => ToolForm::BedrockConverse,
        }
    }
}

impl ToolForm {
    /// The wire whose form it is.
    pub fn wire(self) -> Option<Wire> {
        Wire::ALL.iter().copied().find(|&wire| self == wire.into())
    }

    /// The form that a tool of this one is taken for, since some forms look like others.
    pub(crate) fn as_read(self) -> ToolForm {
        match self {
            ToolForm::OllamaChat => ToolForm::OpenaiChat,
            ToolForm::GeminiInteractions => ToolForm::OpenaiResponses,
            other => other,
        }
    }

    pub(crate) fn has_strict_flag(self) -> bool {
        use ToolForm::*;
        matches!(
            self,
            OpenaiChat | OpenaiResponses | AnthropicMessages | BedrockConverse
        )
    }

    /// The fields that it has besides a name, a description, a schema and `strict`, by the SDKs.
    pub(crate) fn further_fields(self) -> &'static [&'static str] {
        match self {
            ToolForm::OpenaiChat | ToolForm::BedrockConverse | ToolForm::OllamaChat => &[],
            ToolForm::GeminiInteractions => &["defer_loading", "short_description"],
            ToolForm::OpenaiResponses => &["allowed_callers", "defer_loading", "output_schema"],
            ToolForm::AnthropicMessages => &[
                "allowed_callers",
                "cache_control",
                "defer_loading",
                "eager_input_streaming",
                "input_examples",
            ],
            ToolForm::Gemini => &["behavior", "response", "responseJsonSchema"],
            ToolForm::Mcp => &[
                "_meta",
                "annotations",
                "execution",
                "icons",
                "outputSchema",
                "title",
            ],
        }
    }
}
