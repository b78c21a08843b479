//! Where each provider keeps the schemas of tools and of structured output.
//!
//! A path here is keys joined by `/`. The empty path is the value itself.

use schemalect_normalizer::{Json, push_step};

/// Where a request, or an MCP server's reply, has its list of tools.
pub(super) const TOOL_LISTS: [&str; 6] = [
    "tools",
    "functions",
    "toolConfig/tools",
    "result/tools",
    "functionDeclarations",
    "function_declarations",
];
/// Gemini's lists of functions, which also stand inside an entry of `tools`.
pub(super) const DECLARATION_LISTS: [&str; 2] = ["functionDeclarations", "function_declarations"];
/// The keys that wrap a function, as in `{"type": "function", "function": {"name": ...}}`.
pub(super) const FUNCTION_WRAPPERS: [&str; 2] = ["function", "toolSpec"];
/// The key that wraps OpenAI's custom tool, which takes free text and has no schema.
pub(super) const CUSTOM_WRAPPER: &str = "custom";
/// Where a request has its conversation.
pub(super) const CONVERSATIONS: [&str; 2] = ["messages", "contents"];
/// Where a tool has the schema of its arguments.
pub(super) const ARGUMENTS: [&str; 6] = [
    "inputSchema/json",
    "inputSchema",
    "input_schema",
    "parameters",
    "parametersJsonSchema",
    "parameters_json_schema",
];
/// The path of each object that can hold an output schema, and the schema's key in it.
pub(super) const OUTPUTS: [(&str, &str); 15] = [
    ("response_format/json_schema", "schema"),
    ("text/format", "schema"),
    ("output_config/format", "schema"),
    ("output_format", "schema"),
    ("outputConfig/textFormat/structure/jsonSchema", "schema"),
    ("generationConfig", "responseJsonSchema"),
    ("generationConfig", "responseSchema"),
    ("generationConfig", "response_json_schema"),
    ("generationConfig", "response_schema"),
    ("generation_config", "responseJsonSchema"),
    ("generation_config", "responseSchema"),
    ("generation_config", "response_json_schema"),
    ("generation_config", "response_schema"),
    ("json_schema", "schema"),
    ("", "schema"),
];

/// The value at a path, unless it is missing or `null`.
pub(super) fn under<'a>(json: Json<'a>, path: &str) -> Option<Json<'a>> {
    path.split_terminator('/')
        .try_fold(json, Json::get)
        .filter(|value| !value.is_null())
}

/// The first of the paths that has a value, and that value.
pub(super) fn first_under<'a>(
    json: Json<'a>,
    paths: &[&'static str],
) -> Option<(&'static str, Json<'a>)> {
    paths
        .iter()
        .find_map(|&path| Some((path, under(json, path)?)))
}

/// A JSON Pointer with a path added.
pub(super) fn joined(pointer: &str, path: &str) -> String {
    let mut pointer = pointer.to_owned();
    for key in path.split_terminator('/') {
        push_step(&mut pointer, key);
    }
    pointer
}
