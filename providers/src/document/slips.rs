//! Keys of a tool that no provider knows. A schema under one would leave the tool without arguments.

use schemalect_normalizer::{Change, Json, Rule, near_miss, push_step};

use super::{DocumentError, Found};

/// Where LangChain keeps a tool's schema.
const LIBRARY_ARGUMENTS: [&str; 3] = ["schema", "args_schema", "argsSchema"];
const ARGUMENTS: [&str; 5] = [
    "parameters",
    "inputSchema",
    "input_schema",
    "parametersJsonSchema",
    "parameters_json_schema",
];
const OTHER_KEYS: [&str; 3] = ["description", "strict", "annotations"];

/// A key of a tool that is one slip from a known one.
#[derive(Clone, Debug, PartialEq)]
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

/// Whether a key holds a tool's arguments by a library's custom, or by a slip.
pub(super) fn may_hold_arguments(key: &str) -> bool {
    LIBRARY_ARGUMENTS.contains(&key) || meant_arguments(key).is_some()
}

/// For a tool with no schema in a provider's place: takes one from a library's, and refuses one that
/// stands anywhere else.
pub(super) fn find_stray_schema(tool: &mut Found) -> Result<(), DocumentError> {
    let members = tool.holder.members();
    if let Some(&(key, schema)) = members
        .iter()
        .find(|(key, value)| LIBRARY_ARGUMENTS.contains(key) && !value.is_null())
    {
        tool.schema = Some(schema);
        push_step(&mut tool.pointer, key);
        return Ok(());
    }
    for &(key, value) in members
        .iter()
        .filter(|(_, value)| matches!(value, Json::Object(_)))
    {
        let is_of_result = ["output", "response", "return", "result"]
            .iter()
            .any(|word| key.starts_with(word));
        let has_typed_member = value
            .members()
            .iter()
            .any(|(_, member)| member.get("type").is_some());
        let is_named_so = ["arguments", "args", "params", "input", "inputs"].contains(&key);
        let is_schema =
            value.get("properties").is_some() && !is_of_result || is_named_so && has_typed_member;
        if let Some(meant) = meant_arguments(key).or(is_schema.then_some(ARGUMENTS[0])) {
            return Err(DocumentError::StrayArguments {
                location: tool.pointer.clone(),
                key: key.to_owned(),
                meant,
            });
        }
    }
    Ok(())
}

pub(super) fn slips_of(tool: &Found, subject: usize) -> impl Iterator<Item = Slip> {
    tool.holder.members().iter().filter_map(move |&(key, _)| {
        let meant = near_miss(key, OTHER_KEYS).filter(|meant| tool.holder.get(meant).is_none())?;
        let mut location = tool.name_pointer.strip_suffix("/name")?.to_owned();
        push_step(&mut location, key);
        let words = format!("`{key}` (did you mean `{meant}`?)");
        Some(Slip {
            subject,
            change: Change::new(location, Rule::MisspeltAnnotation, &words),
        })
    })
}
