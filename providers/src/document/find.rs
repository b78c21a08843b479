//! Finding the schemas in a request, a list of tools or a single tool.

use schemalect_normalizer::{Arena, Json, push_step};

use super::DocumentError;
use super::guess::type_name;
use super::places::{
    ARGUMENTS, CONVERSATIONS, DECLARATION_LISTS, FUNCTION_WRAPPERS, OUTPUTS, TOOL_LISTS,
    first_under, joined, under,
};

/// What was found.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FoundKind {
    /// The schema of structured output.
    Output,
    /// A function tool.
    Tool,
    /// A tool that the provider runs, or another entry with no schema.
    Hosted,
}

/// A schema in a request or a tool list, with what stands around it.
#[derive(Clone, Debug)]
pub struct Found<'a> {
    /// What it is.
    pub kind: FoundKind,
    /// Its name; empty if it has none.
    pub name: &'a str,
    /// The tool's description.
    pub description: Option<&'a str>,
    /// The `strict` flag, if there is one.
    pub strict: Option<bool>,
    /// The schema, if there is one. For a hosted tool, the whole entry.
    pub schema: Option<Json<'a>>,
    /// The JSON Pointer of the schema.
    pub pointer: String,
    /// The JSON Pointer of the name.
    pub name_pointer: String,
    /// The object that has the name and the schema.
    pub(super) holder: Json<'a>,
}

impl<'a> Found<'a> {
    /// Reads the object at `pointer`. `schema` is the path to its schema, and that schema.
    fn new(
        kind: FoundKind,
        holder: Json<'a>,
        pointer: &str,
        schema: Option<(&str, Json<'a>)>,
    ) -> Self {
        let text = |key| holder.get(key).and_then(Json::as_str);
        let (schema_path, schema) = schema.unzip();
        Found {
            kind,
            name: text("name").unwrap_or_default(),
            description: text("description"),
            strict: under(holder, "strict").map(|flag| flag == Json::Bool(true)),
            schema,
            pointer: joined(pointer, schema_path.unwrap_or_default()),
            name_pointer: joined(pointer, "name"),
            holder,
        }
    }
}

/// The schemas of a request body, a list of tools or a single tool.
pub(super) fn find_anywhere<'a>(
    arena: &'a Arena,
    json: Json<'a>,
) -> Result<Vec<Found<'a>>, DocumentError> {
    if let Json::Array(_) = json {
        let mut found = Vec::new();
        add_list(json, "", &mut found)?;
        return Ok(found);
    }
    let found = find_in_request(arena, json)?;
    if !found.is_empty() || first_under(json, &TOOL_LISTS).is_some() {
        return Ok(found);
    }
    if CONVERSATIONS.iter().any(|key| json.get(key).is_some()) {
        return Err(DocumentError::NotATool {
            location: String::new(),
            cause: "the request has no tools and no output schema",
        });
    }
    Ok(vec![read_tool(json, String::new())?])
}

/// The schemas of a request body in any wire format: its output's first, then its tools'.
pub fn find_in_request<'a>(
    arena: &'a Arena,
    body: Json<'a>,
) -> Result<Vec<Found<'a>>, DocumentError> {
    let mut found = Vec::from_iter(find_output(arena, body));
    if let Some((path, tools)) = first_under(body, &TOOL_LISTS) {
        add_list(tools, &joined("", path), &mut found)?;
    }
    Ok(found)
}

fn find_output<'a>(arena: &'a Arena, body: Json<'a>) -> Option<Found<'a>> {
    OUTPUTS.iter().find_map(|&(path, key)| {
        let holder = under(body, path)?;
        let mut schema = under(holder, key)?;
        // Bedrock sends the schema as a string of JSON. Any other string fails when it is compiled.
        if let Some(text) = schema.as_str()
            && let Ok(parsed) = Json::parse(arena, text)
        {
            schema = parsed;
        }
        Some(Found::new(
            FoundKind::Output,
            holder,
            &joined("", path),
            Some((key, schema)),
        ))
    })
}

fn add_list<'a>(
    tools: Json<'a>,
    pointer: &str,
    found: &mut Vec<Found<'a>>,
) -> Result<(), DocumentError> {
    let Json::Array(entries) = tools else {
        // Gemini takes a single entry in place of a list.
        return add_entry(tools, pointer.to_owned(), found);
    };
    for (index, &entry) in entries.iter().enumerate() {
        add_entry(entry, format!("{pointer}/{index}"), found)?;
    }
    Ok(())
}

/// Adds an entry of a list, which is a tool or, for Gemini, holds a list of them.
fn add_entry<'a>(
    entry: Json<'a>,
    pointer: String,
    found: &mut Vec<Found<'a>>,
) -> Result<(), DocumentError> {
    match first_under(entry, &DECLARATION_LISTS) {
        Some((path, declarations)) => add_list(declarations, &joined(&pointer, path), found)?,
        None => found.push(read_tool(entry, pointer)?),
    }
    Ok(())
}

/// Reads one tool in any provider's form.
fn read_tool(entry: Json<'_>, mut pointer: String) -> Result<Found<'_>, DocumentError> {
    let wrapper = first_under(entry, &FUNCTION_WRAPPERS);
    let mut tool = entry;
    if let Some((key, wrapped)) = wrapper {
        push_step(&mut pointer, key);
        tool = wrapped;
    }
    let is_wrapped = wrapper.is_some();
    let arguments = first_under(tool, &ARGUMENTS);
    let kind = type_name(entry);
    let is_function = is_wrapped
        || match kind {
            None | Some("function") => true,
            Some("custom") => arguments.is_some(),
            Some(_) => false,
        };
    let has_name = tool.get("name").and_then(Json::as_str).is_some();

    let cause = if is_wrapped && arguments.is_none() && first_under(entry, &ARGUMENTS).is_some() {
        "the tool's schema stands beside this object, and belongs inside it"
    } else if is_function && has_name {
        return Ok(Found::new(FoundKind::Tool, tool, &pointer, arguments));
    } else if looks_like_schema(entry) {
        "this is a schema, where a tool with a name belongs"
    } else if is_function && (kind.is_some() || is_wrapped || arguments.is_some()) {
        "the tool has no `name`"
    } else if kind.is_some() || holds_only_settings(entry) {
        return Ok(Found::new(
            FoundKind::Hosted,
            entry,
            &pointer,
            Some(("", entry)),
        ));
    } else {
        "this is no tool in any known form"
    };
    Err(DocumentError::NotATool {
        location: pointer,
        cause,
    })
}

fn looks_like_schema(entry: Json) -> bool {
    entry.get("properties").is_some()
        || matches!(type_name(entry), Some("object" | "array" | "string"))
}

/// Whether it is like Gemini's `{"googleSearch": {}}`, a hosted tool that has no `type`.
fn holds_only_settings(entry: Json) -> bool {
    let Json::Object(members) = entry else {
        return false;
    };
    members
        .iter()
        .all(|(_, settings)| matches!(settings, Json::Object(_) | Json::Null))
}
