//! Where each provider keeps the schemas of tools and of structured output.

use schemalect_normalizer::{Arena, Json, Keyword, Member, push_step};

use super::slips::may_hold_arguments;
use super::{DocumentError, InputKind};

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
    /// Its name, or nothing.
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

const LISTS: [&str; 6] = [
    "tools",
    "functions",
    "toolConfig/tools",
    "result/tools",
    "functionDeclarations",
    "function_declarations",
];
const WRAPPERS: [&str; 3] = ["function", "toolSpec", "custom"];
const ARGUMENTS: [&str; 6] = [
    "inputSchema/json",
    "inputSchema",
    "input_schema",
    "parameters",
    "parametersJsonSchema",
    "parameters_json_schema",
];
/// The holder of each output schema, and the schema's key in it.
const OUTPUTS: [(&str, &str); 15] = [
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

fn under<'a>(json: Json<'a>, path: &str) -> Option<Json<'a>> {
    path.split_terminator('/')
        .try_fold(json, Json::get)
        .filter(|found| !found.is_null())
}

fn joined(pointer: &str, path: &str) -> String {
    let mut pointer = pointer.to_owned();
    path.split_terminator('/')
        .for_each(|key| push_step(&mut pointer, key));
    pointer
}

pub(super) fn guess(json: Json) -> Result<InputKind, DocumentError> {
    let is_container = |found: Json| matches!(found, Json::Object(_) | Json::Array(_));
    let has_name = json.get("name").and_then(Json::as_str).is_some();
    let has = |paths: &[&str]| {
        paths
            .iter()
            .any(|path| under(json, path).is_some_and(is_container))
    };
    let has_output = OUTPUTS.iter().any(|(holder, key)| {
        (has_name || !holder.is_empty())
            && under(json, holder)
                .and_then(|own| under(own, key))
                .is_some()
    });
    let kind = json.get("type").and_then(Json::as_str);
    let has_stray_arguments = json
        .members()
        .iter()
        .any(|&(key, value)| is_container(value) && may_hold_arguments(key));
    let is_tools = matches!(json, Json::Array(_))
        || has(&LISTS)
        || has(&WRAPPERS)
        || has_name && (has(&ARGUMENTS) || has_stray_arguments)
        || has_output
        || matches!(kind, Some("function" | "json_schema"))
        || has(&["messages", "contents"]) && json.get("type").is_none();
    let constrains = |key: &str| {
        !Keyword::of(key).is_annotation()
            && (key != "type" || !matches!(kind, Some("function" | "custom" | "json_schema")))
    };
    match (
        is_tools,
        json.members().iter().any(|member| constrains(member.0)),
    ) {
        (true, true) if json.get("$schema").is_none() && json.get("properties").is_none() => {
            Err(DocumentError::Ambiguous)
        }
        (true, false) => Ok(InputKind::Tools),
        _ => Ok(InputKind::Schema),
    }
}

/// Whether anything in it is typical of a schema or a tool.
pub(super) fn is_plausible(json: Json) -> bool {
    const TYPES: [&str; 6] = ["object", "array", "string", "number", "integer", "boolean"];
    let is_telling = |&(key, value): &Member| {
        let says = |word: &str| value.to_string().to_lowercase().contains(word);
        match Keyword::of(key) {
            Keyword::Type => TYPES.into_iter().any(says),
            Keyword::Schema => says("json-schema.org"),
            Keyword::Defs | Keyword::Definitions => true,
            // Settings files have these too.
            Keyword::Dependencies | Keyword::Format | Keyword::If => false,
            keyword => !keyword.is_annotation(),
        }
    };
    match json {
        Json::Array(entries) => entries
            .iter()
            .any(|&own| own.items().is_empty() && guess(own) != Ok(InputKind::Schema)),
        _ => guess(json) != Ok(InputKind::Schema) || json.members().iter().any(is_telling),
    }
}

/// The schemas of a request body, a list of tools or a single tool.
pub(super) fn find_anywhere<'a>(
    arena: &'a Arena,
    json: Json<'a>,
) -> Result<Vec<Found<'a>>, DocumentError> {
    let mut found = Vec::new();
    if let Json::Array(_) = json {
        list(json, "", &mut found)?;
        return Ok(found);
    }
    found = find_in_request(arena, json)?;
    if found.is_empty() && LISTS.iter().all(|path| under(json, path).is_none()) {
        if json.get("messages").or(json.get("contents")).is_some() {
            return Err(DocumentError::NotATool {
                location: String::new(),
                cause: "the request has no tools and no output schema",
            });
        }
        entry(json, String::new(), &mut found)?;
    }
    Ok(found)
}

/// The schemas of a request body in any wire format: its output's first, then its tools'.
pub fn find_in_request<'a>(
    arena: &'a Arena,
    body: Json<'a>,
) -> Result<Vec<Found<'a>>, DocumentError> {
    let output = OUTPUTS.iter().find_map(|&(path, key)| {
        let holder = under(body, path)?;
        // Bedrock sends the schema as a string of JSON.
        let schema = under(holder, key).map(|own| {
            own.as_str()
                .and_then(|text| Json::parse(arena, text).ok())
                .unwrap_or(own)
        })?;
        Some(described(
            FoundKind::Output,
            holder,
            &joined("", path),
            key,
            Some(schema),
        ))
    });
    let mut found = Vec::from_iter(output);
    if let Some((path, tools)) = LISTS
        .iter()
        .find_map(|path| Some((path, under(body, path)?)))
    {
        list(tools, &joined("", path), &mut found)?;
    }
    Ok(found)
}

fn list<'a>(
    tools: Json<'a>,
    pointer: &str,
    found: &mut Vec<Found<'a>>,
) -> Result<(), DocumentError> {
    match tools {
        Json::Array(entries) => entries
            .iter()
            .enumerate()
            .try_for_each(|(index, &own)| entry(own, format!("{pointer}/{index}"), found)),
        // Gemini takes one entry for a list of one.
        only => entry(only, pointer.to_owned(), found),
    }
}

fn entry<'a>(
    json: Json<'a>,
    mut pointer: String,
    found: &mut Vec<Found<'a>>,
) -> Result<(), DocumentError> {
    if let Some((path, declarations)) = LISTS[4..]
        .iter()
        .find_map(|path| Some((path, under(json, path)?)))
    {
        return list(declarations, &joined(&pointer, path), found);
    }
    let wrapper = WRAPPERS[..2]
        .iter()
        .find_map(|key| Some((*key, under(json, key)?)));
    let tool = wrapper.map_or(json, |(key, inner)| {
        push_step(&mut pointer, key);
        inner
    });
    let arguments = ARGUMENTS
        .iter()
        .find_map(|path| Some((*path, under(tool, path)?)));
    let kind = json.get("type").and_then(Json::as_str);
    let is_function = wrapper.is_some()
        || kind.is_none_or(|kind| kind == "function" || kind == "custom" && arguments.is_some());
    let has_name = tool.get("name").and_then(Json::as_str).is_some();
    let is_schema =
        || json.get("properties").is_some() || matches!(kind, Some("object" | "array" | "string"));
    let not_a_tool = |cause| {
        Err(DocumentError::NotATool {
            location: pointer.clone(),
            cause,
        })
    };
    let has_arguments_outside =
        wrapper.is_some() && ARGUMENTS.iter().any(|path| under(json, path).is_some());
    found.push(match json {
        _ if has_arguments_outside && arguments.is_none() => {
            return not_a_tool(
                "the tool's schema stands beside this object, and belongs inside it",
            );
        }
        Json::Object(_) if is_function && has_name => described(
            FoundKind::Tool,
            tool,
            &pointer,
            arguments.map_or("", |own| own.0),
            arguments.map(|own| own.1),
        ),
        Json::Object(_) if is_schema() => {
            return not_a_tool("this is a schema, where a tool with a name belongs");
        }
        Json::Object(_)
            if is_function && (kind.is_some() || wrapper.is_some() || arguments.is_some()) =>
        {
            return not_a_tool("the tool has no `name`");
        }
        Json::Object(members)
            if kind.is_some()
                || members
                    .iter()
                    .all(|own| matches!(own.1, Json::Object(_) | Json::Null)) =>
        {
            described(FoundKind::Hosted, json, &pointer, "", Some(json))
        }
        _ => return not_a_tool("this is no tool in any known form"),
    });
    Ok(())
}

fn described<'a>(
    kind: FoundKind,
    holder: Json<'a>,
    pointer: &str,
    path: &str,
    schema: Option<Json<'a>>,
) -> Found<'a> {
    let text = |key| holder.get(key).and_then(Json::as_str);
    let strict = holder
        .get("strict")
        .filter(|flag| !flag.is_null())
        .map(|flag| flag == Json::Bool(true));
    let (name, description) = (text("name").unwrap_or_default(), text("description"));
    Found {
        kind,
        name,
        description,
        strict,
        schema,
        pointer: joined(pointer, path),
        name_pointer: joined(pointer, "name"),
        holder,
    }
}

/// Whether it is a schema that has only annotations, such as `{}`.
pub(super) fn allows_anything(json: Json) -> bool {
    let is_standard_note = |keyword: Keyword| {
        keyword.is_annotation() && !matches!(keyword, Keyword::Other | Keyword::LegacyId)
    };
    matches!(json, Json::Object(members) if members.iter().all(|member| is_standard_note(Keyword::of(member.0))))
}
