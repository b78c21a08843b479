//! Telling by its keys whether a JSON value is a schema, tools, or neither.

use schemalect_normalizer::{Json, Keyword, Member, SchemaErrorKind, ensure_schema};

use super::slips::may_hold_arguments;
use super::{DocumentError, InputKind};
use crate::path::{Place, places};
use crate::request::Located;
use crate::request::places::{
    ARGUMENTS, CUSTOM_WRAPPER, FUNCTION_WRAPPERS, LONE_OUTPUTS, OLD_TOOL_LIST, OUTPUTS,
    OutputPlace, TOOL_LISTS,
};

/// What a document is. With the keys of both kinds, only `$schema` or `properties` settles it.
pub(super) fn input_kind(json: Json) -> Result<InputKind, DocumentError> {
    if !looks_like_tools(json) {
        Ok(InputKind::Schema)
    } else if !has_constraint(json) {
        Ok(InputKind::Tools)
    } else if json.get("$schema").is_some() || json.get("properties").is_some() {
        Ok(InputKind::Schema)
    } else {
        Err(DocumentError::Ambiguous)
    }
}

/// Whether it has the keys of a tool, a list of tools or a request.
fn looks_like_tools(json: Json) -> bool {
    let is_container = |value: Json| matches!(value, Json::Object(_) | Json::Array(_));
    let has_any = |paths: &[&'static str]| {
        places(json, paths)
            .iter()
            .any(|place| is_container(place.value))
    };
    let has_name = json.get("name").and_then(Json::as_str).is_some();
    // A `schema` key at the top is an output schema only beside a `name`.
    let has_schema_at = |place: &OutputPlace| {
        let holders = Place::root(json).below(&[place.holder]);
        holders
            .iter()
            .any(|holder| holder.first_below(&[place.key]).is_some())
            && (has_name || !place.holder.is_empty())
    };
    let has_output = OUTPUTS.iter().chain(&LONE_OUTPUTS).any(has_schema_at);
    let has_stray_arguments = json
        .members()
        .iter()
        .any(|&(key, value)| is_container(value) && may_hold_arguments(key));

    matches!(json, Json::Array(_))
        || has_any(&TOOL_LISTS)
        || has_any(&FUNCTION_WRAPPERS)
        || has_any(&[OLD_TOOL_LIST, CUSTOM_WRAPPER])
        || (has_name && (has_any(&ARGUMENTS) || has_stray_arguments))
        || has_output
        || matches!(type_name(json), Some("function" | "json_schema"))
        || (json.get("type").is_none() && Located::in_document(json, None).is_some())
}

/// Whether it has a keyword that constrains values. A tool's `"type": "function"` is not one.
fn has_constraint(json: Json) -> bool {
    let has_tool_type = matches!(type_name(json), Some("function" | "custom" | "json_schema"));
    json.members()
        .iter()
        .any(|&(key, _)| match Keyword::of(key) {
            Keyword::Type => !has_tool_type,
            // Ollama's requests have this key.
            Keyword::Format => json.get("messages").is_none(),
            keyword => !keyword.is_annotation(),
        })
}

/// The value of `type`, if it is a string.
fn type_name(json: Json<'_>) -> Option<&str> {
    json.get("type").and_then(Json::as_str)
}

/// Whether anything in it is typical of a schema or a tool.
pub(super) fn is_plausible(json: Json) -> bool {
    let may_be_tools = |value: Json| input_kind(value) != Ok(InputKind::Schema);
    match json {
        Json::Array(entries) => entries
            .iter()
            .any(|&entry| entry.items().is_empty() && may_be_tools(entry)),
        _ => may_be_tools(json) || json.members().iter().any(is_typical_of_schemas),
    }
}

fn is_typical_of_schemas(&(key, value): &Member) -> bool {
    const TYPES: [&str; 6] = ["object", "array", "string", "number", "integer", "boolean"];
    let mentions = |word: &str| value.to_string().to_lowercase().contains(word);
    match Keyword::of(key) {
        Keyword::Type => TYPES.into_iter().any(mentions),
        Keyword::Schema => mentions("json-schema.org"),
        Keyword::Defs | Keyword::Definitions => true,
        // Settings files have these too.
        Keyword::Dependencies | Keyword::Format | Keyword::If => false,
        keyword => !keyword.is_annotation(),
    }
}

/// Whether it is a schema that has only annotations, such as `{}` or `{"title": "Anything"}`.
pub(super) fn allows_anything(json: Json) -> bool {
    let Json::Object(members) = json else {
        return false;
    };
    members.iter().all(|&(key, _)| match Keyword::of(key) {
        Keyword::Other | Keyword::LegacyId => false,
        keyword => keyword.is_annotation(),
    })
}

/// Whether it would be a schema but for a typo in a keyword.
pub(super) fn is_misspelt_schema(json: Json) -> bool {
    ensure_schema(json)
        .is_err_and(|error| matches!(error.kind(), SchemaErrorKind::MisspeltKeyword { .. }))
}
