//! Keys of a tool that no provider knows, such as `paramters`.
//!
//! A provider would ignore a schema under such a key, and the tool would have no arguments.

use schemalect_normalizer::{Change, Json, Rule, near_miss, push_step};

use super::DocumentError;
use crate::request::{Slot, SlotKind};

/// Where LangChain keeps a tool's schema.
const LIBRARY_ARGUMENTS: [&str; 3] = ["schema", "args_schema", "argsSchema"];
/// The keys under which providers read a tool's schema.
const ARGUMENTS: [&str; 5] = [
    "parameters",
    "inputSchema",
    "input_schema",
    "parametersJsonSchema",
    "parameters_json_schema",
];
/// The other keys of a tool whose typos are worth a warning.
const OTHER_KEYS: [&str; 3] = ["description", "strict", "annotations"];

/// A key of a tool that looks like a typo of a known one.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Slip {
    /// The index of the tool among the document's subjects.
    pub subject: usize,
    /// The warning, at the key's JSON Pointer in the document.
    pub change: Change,
}

/// The key of a tool's arguments that an unknown key most likely stands for.
fn meant_arguments(key: &str) -> Option<&'static str> {
    ARGUMENTS
        .into_iter()
        .find(|&known| near_miss(key, [known]).is_some())
}

/// Whether a key holds a tool's arguments by a library's convention, or by a typo.
pub(super) fn may_hold_arguments(key: &str) -> bool {
    LIBRARY_ARGUMENTS.contains(&key) || meant_arguments(key).is_some()
}

/// Looks for the schema of a tool that has none where providers read it. A schema under one of
/// LangChain's keys is taken, and one under a misspelt key is an error.
pub(super) fn find_stray_schema(tool: &mut Slot) -> Result<(), DocumentError> {
    let members = tool.holder.value.members();
    for &(key, schema) in members {
        if LIBRARY_ARGUMENTS.contains(&key) && !schema.is_null() {
            tool.schema = Some(schema);
            push_step(&mut tool.pointer, key);
            return Ok(());
        }
    }
    for &(key, value) in members {
        if let (Json::Object(_), Some(meant)) = (value, meant_arguments(key)) {
            return Err(stray_arguments(tool, key, meant));
        }
    }
    Ok(())
}

/// The key under which a tool with no schema describes its arguments in a way of its own.
pub(super) fn informal_arguments<'a>(tool: &Slot<'a>) -> Option<&'a str> {
    let mut members = tool
        .holder
        .value
        .members()
        .iter()
        .filter(|_| tool.schema.is_none());
    members
        .find(|&&(key, value)| looks_like_arguments(key, value))
        .map(|&(key, _)| key)
}

/// Whether a tool's schema is under one of LangChain's keys, where no provider looks.
pub(super) fn has_library_schema(tool: &Slot) -> bool {
    let key = tool.schema_path().trim_start_matches('/');
    tool.kind == SlotKind::Tool && LIBRARY_ARGUMENTS.contains(&key)
}

pub(super) fn stray_arguments(tool: &Slot, key: &str, meant: &'static str) -> DocumentError {
    DocumentError::StrayArguments {
        location: tool.pointer.clone(),
        key: key.to_owned(),
        meant,
    }
}

/// Whether a member describes arguments, as `"args": {"city": {"type": "string"}}` does.
fn looks_like_arguments(key: &str, value: Json) -> bool {
    const RESULT_PREFIXES: [&str; 4] = ["output", "response", "return", "result"];
    const INFORMAL_KEYS: [&str; 5] = ["arguments", "args", "params", "input", "inputs"];
    let describes_result = RESULT_PREFIXES.iter().any(|prefix| key.starts_with(prefix));
    let has_typed_member = value
        .members()
        .iter()
        .any(|(_, member)| member.get("type").is_some());
    (value.get("properties").is_some() && !describes_result)
        || (INFORMAL_KEYS.contains(&key) && has_typed_member)
}

/// The misspelt keys of the tool that has the index `subject`.
pub(super) fn slips_of(tool: &Slot, subject: usize) -> impl Iterator<Item = Slip> {
    let misplaced = tool
        .schema_path()
        .strip_prefix('/')
        .filter(|_| tool.has_misplaced_schema());
    let informal =
        informal_arguments(tool).or(misplaced.filter(|key| LIBRARY_ARGUMENTS.contains(key)));
    tool.holder
        .value
        .members()
        .iter()
        .filter_map(move |&(key, _)| {
            let meant = if informal == Some(key) {
                "parameters"
            } else {
                near_miss(key, OTHER_KEYS).filter(|meant| tool.holder.value.get(meant).is_none())?
            };
            let mut location = tool.holder.pointer.clone();
            push_step(&mut location, key);
            let words = format!("`{key}` (did you mean `{meant}`?)");
            Some(Slip {
                subject,
                change: Change::new(location, Rule::MisspeltAnnotation, &words),
            })
        })
}
