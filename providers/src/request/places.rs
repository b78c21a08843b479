//! Where each wire keeps its schemas, the names of tools, and values of those schemas.
//!
//! The paths are those of [`crate::path`].

use schemalect_normalizer::Json;

use crate::path::text;
use crate::{SchemaField, Wire};

/// Where a request, or an MCP server's reply, has its list of tools.
pub(crate) const TOOL_LISTS: [&str; 4] =
    ["tools", "toolConfig/tools", "result/tools", DECLARATIONS];
/// Chat's older list of tools, which cannot be strict.
pub(crate) const OLD_TOOL_LIST: &str = "functions";
/// Where a conversation brings in further tools, on Responses and at Anthropic.
pub(crate) const LATER_TOOL_LISTS: [&str; 2] = [
    "input/*[type=additional_tools|tool_search_output]/tools",
    "messages/*/content/*[type=tool_addition]/tool/definition",
];
/// Gemini's list of functions, which stands in an entry of `tools`.
pub(crate) const DECLARATIONS: &str = "functionDeclarations";
/// Where Gemini's two wires have the mode of function calling.
pub(crate) const GEMINI_MODES: [&str; 3] = [
    "toolConfig/functionCallingConfig/mode",
    "generation_config/tool_choice",
    "generation_config/tool_choice/allowed_tools/mode",
];
/// The keys that wrap a function, as in `{"type": "function", "function": {"name": ...}}`.
pub(crate) const FUNCTION_WRAPPERS: [&str; 2] = ["function", "toolSpec"];
/// The key that wraps OpenAI's custom tool, which takes free text and has no schema.
pub(crate) const CUSTOM_WRAPPER: &str = "custom";
/// Where a tool has the schema of its arguments.
pub(crate) const ARGUMENTS: [&str; 5] = [
    "inputSchema/json",
    "inputSchema",
    "input_schema",
    "parameters",
    "parametersJsonSchema",
];

/// A place for an output schema.
pub(crate) struct OutputPlace {
    pub wire: Wire,
    /// The object that has the schema, and perhaps a name and a `strict` flag.
    pub holder: &'static str,
    pub key: &'static str,
    /// Without such a flag, a schema is always enforced.
    pub has_flag: bool,
    pub field: Option<SchemaField>,
    /// Whether a value there is meant as a schema, since some places also take other things.
    pub is_schema: fn(Json) -> bool,
}

const fn flagged(wire: Wire, holder: &'static str) -> OutputPlace {
    OutputPlace {
        has_flag: true,
        ..enforced(wire, holder, "schema")
    }
}

const fn enforced(wire: Wire, holder: &'static str, key: &'static str) -> OutputPlace {
    OutputPlace {
        wire,
        holder,
        key,
        has_flag: false,
        field: None,
        is_schema: |_| true,
    }
}

const fn of_gemini(holder: &'static str, key: &'static str, field: SchemaField) -> OutputPlace {
    OutputPlace {
        field: Some(field),
        ..enforced(Wire::Gemini, holder, key)
    }
}

const fn of_interactions(holder: &'static str, key: &'static str) -> OutputPlace {
    OutputPlace {
        wire: Wire::GeminiInteractions,
        ..of_gemini(holder, key, SchemaField::JsonSchema)
    }
}

/// Where a request has its output schema.
pub(crate) const OUTPUTS: [OutputPlace; 14] = [
    flagged(Wire::OpenaiChat, "response_format/json_schema"),
    flagged(Wire::OpenaiResponses, "text/format"),
    enforced(Wire::AnthropicMessages, "output_config/format", "schema"),
    enforced(Wire::AnthropicMessages, "output_format", "schema"),
    enforced(
        Wire::BedrockConverse,
        "outputConfig/textFormat/structure/jsonSchema",
        "schema",
    ),
    of_gemini(
        "generationConfig",
        "responseJsonSchema",
        SchemaField::JsonSchema,
    ),
    of_gemini("generationConfig", "responseSchema", SchemaField::OpenApi),
    of_gemini(
        "generationConfig/responseFormat/*/text",
        "schema",
        SchemaField::JsonSchema,
    ),
    of_interactions("response_format/*[type=text]", "schema"),
    // The older form has the schema itself there.
    OutputPlace {
        is_schema: |format| {
            let has_type = matches!(
                text(format, "type"),
                "object" | "array" | "string" | "number" | "integer" | "boolean"
            );
            has_type
                || ["anyOf", "oneOf", "allOf", "$ref"]
                    .iter()
                    .any(|key| format.get(key).is_some())
        },
        ..of_interactions("", "response_format")
    },
    // It may also be the word `json`.
    OutputPlace {
        is_schema: |format| matches!(format, Json::Object(_)),
        ..enforced(Wire::OllamaChat, "", "format")
    },
    // vLLM's, new and old, and llama.cpp's.
    enforced(Wire::OpenaiChat, "structured_outputs", "json"),
    enforced(Wire::OpenaiChat, "", "guided_json"),
    enforced(Wire::OpenaiChat, "response_format", "schema"),
];
/// llama.cpp also takes a schema at the top of a request.
pub(crate) const TOP_OUTPUTS: [OutputPlace; 1] = [enforced(Wire::OpenaiChat, "", "json_schema")];
/// Where the value of `response_format` or of `text.format` has it, in a file of its own.
pub(crate) const LONE_OUTPUTS: [OutputPlace; 2] = [
    flagged(Wire::OpenaiChat, "json_schema"),
    flagged(Wire::OpenaiResponses, ""),
];

/// Where one wire has names and values.
pub(crate) struct Places {
    /// The key of the conversation.
    pub conversation: &'static str,
    /// The names in a tool choice.
    pub chosen_names: &'static [&'static str],
    /// The other names of tools that are not a call's.
    pub other_names: &'static [&'static str],
    /// The objects with the `name` and the arguments of an earlier call.
    pub earlier_calls: &'static [&'static str],
    /// The key of the arguments in such an object.
    pub arguments: &'static str,
    /// Whether arguments are JSON text, and not an object.
    pub has_text_arguments: bool,
    /// Each answer of a reply. The paths below start there.
    pub answers: &'static str,
    pub calls: &'static [&'static str],
    /// The names that are not a call's.
    pub names: &'static [&'static str],
    /// The messages of an answer, where it can have several.
    pub messages: &'static str,
    /// From a message: the objects with a part of its text, and the text's key in them.
    pub text: &'static [(&'static str, &'static str)],
}

impl Wire {
    pub(crate) fn places(self) -> &'static Places {
        match self {
            Wire::OpenaiChat => &Places {
                conversation: "messages",
                chosen_names: &[
                    "tool_choice/function/name",
                    "tool_choice/allowed_tools/tools/*/function/name",
                    "function_call/name",
                ],
                other_names: &["messages/*[role=tool|function]/name"],
                earlier_calls: &[
                    "messages/*/tool_calls/*/function",
                    "messages/*/function_call",
                ],
                arguments: "arguments",
                has_text_arguments: true,
                answers: "choices/*/message",
                calls: &["tool_calls/*/function", "function_call"],
                names: &[],
                messages: "",
                text: &[("", "content"), ("content/*[type=text]", "text")],
            },
            Wire::OpenaiResponses => &Places {
                conversation: "input",
                chosen_names: &[
                    "tool_choice[type=function]/name",
                    "tool_choice/tools/*[type=function]/name",
                ],
                other_names: &["input/*[type=function_call_output]/name"],
                earlier_calls: &["input/*[type=function_call]"],
                arguments: "arguments",
                has_text_arguments: true,
                answers: "",
                calls: &["output/*[type=function_call]"],
                // A response repeats the request's tools and its choice.
                names: &[
                    "tools/*[type=function]/name",
                    "tools/*[type=namespace]/tools/*/name",
                    "tool_choice[type=function]/name",
                    "tool_choice/tools/*[type=function]/name",
                ],
                messages: "output/*[type=message]",
                text: &[("content/*[type=output_text]", "text")],
            },
            Wire::AnthropicMessages => &Places {
                conversation: "messages",
                chosen_names: &["tool_choice/name"],
                other_names: &[
                    "messages/*/content/*/content/*[type=tool_reference]/tool_name",
                    "messages/*/content/*/content/tool_references/*/tool_name",
                    "messages/*/content/*/tool[type=tool_reference]/name",
                    "tools/*/url_sources/client_tool_results/tools/*/name",
                ],
                earlier_calls: &["messages/*/content/*[type=tool_use]"],
                arguments: "input",
                has_text_arguments: false,
                answers: "",
                calls: &["content/*[type=tool_use]"],
                names: &["content/*/content/tool_references/*/tool_name"],
                messages: "",
                text: &[("content/*[type=text]", "text")],
            },
            Wire::Gemini => &Places {
                conversation: "contents",
                chosen_names: &["toolConfig/functionCallingConfig/allowedFunctionNames/*"],
                other_names: &["contents/*/parts/*/functionResponse/name"],
                earlier_calls: &["contents/*/parts/*/functionCall"],
                arguments: "args",
                has_text_arguments: false,
                answers: "candidates/*/content",
                calls: &["parts/*/functionCall"],
                names: &[],
                messages: "",
                text: &[("parts/*", "text")],
            },
            Wire::OllamaChat => &Places {
                conversation: "messages",
                chosen_names: &[],
                other_names: &["messages/*[role=tool]/tool_name"],
                earlier_calls: &["messages/*/tool_calls/*/function"],
                arguments: "arguments",
                has_text_arguments: false,
                answers: "message",
                calls: &["tool_calls/*/function"],
                names: &[],
                messages: "",
                text: &[("", "content")],
            },
            Wire::GeminiInteractions => &Places {
                conversation: "input",
                chosen_names: &["generation_config/tool_choice/allowed_tools/tools/*"],
                other_names: &["input/*[type=function_result]/name"],
                earlier_calls: &["input/*[type=function_call]"],
                arguments: "arguments",
                has_text_arguments: false,
                answers: "",
                calls: &["steps/*[type=function_call]"],
                names: &["tools/*[type=function]/name"],
                messages: "steps/*[type=model_output]",
                text: &[("content/*[type=text]", "text")],
            },
            Wire::BedrockConverse => &Places {
                conversation: "messages",
                chosen_names: &["toolConfig/toolChoice/tool/name"],
                other_names: &[],
                earlier_calls: &["messages/*/content/*/toolUse"],
                arguments: "input",
                has_text_arguments: false,
                answers: "output/message",
                calls: &["content/*/toolUse"],
                names: &[],
                messages: "",
                text: &[("content/*", "text")],
            },
        }
    }
}
