//! Finding the tools and the output schema in a request, a list of tools or a single tool.

use std::sync::Arc;

use schemalect_normalizer::{Arena, Json};

use super::ToolForm;
use super::places::{
    ARGUMENTS, CUSTOM_WRAPPER, DECLARATIONS, FUNCTION_WRAPPERS, GEMINI_MODES, LATER_TOOL_LISTS,
    OLD_TOOL_LIST, OutputPlace, TOOL_LISTS,
};
use crate::path::{Place, field, has, text};
use crate::{Placement, SchemaField, SchemaUse};

/// What stands in a slot.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum SlotKind {
    /// The schema of structured output.
    Output,
    /// A function tool.
    Tool,
    /// An entry of a list of tools that has no schema, such as a provider's own web search.
    Hosted,
    /// An entry that is no tool, for this cause.
    Malformed(&'static str),
}

/// A place in a request or a list of tools that holds a schema, or could.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Slot<'a> {
    /// What it is.
    pub kind: SlotKind,
    /// Its name; empty if it has none.
    pub name: &'a str,
    /// Its schema, if it has one.
    pub schema: Option<Json<'a>>,
    /// The JSON Pointer of the schema, or else of the object that would have it.
    pub pointer: String,
    /// What decides its dialect.
    pub placement: Placement,
    /// The object that has the name and the schema.
    pub(crate) holder: Place<'a>,
    /// The holder with what wraps it in its list.
    pub(crate) entry: Place<'a>,
    /// Whose way of writing it is; `None` for a function in no provider's form, such as `{"name", "parameters"}`.
    pub(crate) form: Option<ToolForm>,
    /// Whether the holder may have a `strict` flag.
    pub(crate) has_flag: bool,
    pub(crate) list: List<'a>,
}

/// The list that a tool stands in.
#[derive(Clone, Debug, Default)]
pub(crate) struct List<'a> {
    /// The name of the Responses namespace; empty outside one.
    pub namespace: Arc<str>,
    /// What a name has to be unique in; empty for the request's own list.
    pub scope: String,
    pub kind: ListKind,
    /// The entry that holds the list: a namespace, or the one with Gemini's declarations.
    pub container: Option<Place<'a>>,
    /// Whether the conversation brings the list in.
    pub is_later: bool,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum ListKind {
    #[default]
    Tools,
    /// Gemini's `functionDeclarations`.
    Declarations,
    /// Chat's older `functions`.
    Functions,
}

impl<'a> Slot<'a> {
    fn new(kind: SlotKind, holder: Place<'a>) -> Self {
        Slot {
            kind,
            name: text(holder.value, "name"),
            schema: None,
            pointer: holder.pointer.clone(),
            placement: Placement::default(),
            entry: holder.clone(),
            holder,
            form: None,
            has_flag: false,
            list: List::default(),
        }
    }

    pub(crate) fn description(&self) -> Option<&'a str> {
        field(self.holder.value, "description").as_str()
    }

    pub(crate) fn name_pointer(&self) -> String {
        format!("{}/name", self.holder.pointer)
    }

    /// The holder's `strict` flag.
    pub(crate) fn flag(&self) -> Option<bool> {
        match field(self.holder.value, "strict") {
            Json::Null => None,
            flag => Some(flag == Json::Bool(true)),
        }
    }

    /// The JSON Pointer of the schema from the holder; empty if there is no schema.
    pub(crate) fn schema_path(&self) -> &str {
        &self.pointer[self.holder.pointer.len()..]
    }

    /// Whether a tool's schema is where the provider of its form would not look.
    pub(crate) fn has_misplaced_schema(&self) -> bool {
        let expected = match self.form {
            _ if self.schema.is_none() || self.placement.field.is_some() => return false,
            None => return false,
            Some(ToolForm::AnthropicMessages) => "/input_schema",
            Some(ToolForm::BedrockConverse) => "/inputSchema/json",
            Some(ToolForm::Mcp) => "/inputSchema",
            Some(_) => "/parameters",
        };
        self.schema_path() != expected
    }

    pub(crate) fn set_schema(&mut self, schema: Place<'a>) {
        self.schema = Some(schema.value);
        self.pointer = schema.pointer;
    }
}

/// The output schema in the first of the places that has one.
pub(crate) fn find_output<'a>(
    arena: &'a Arena,
    root: &Place<'a>,
    candidates: &[OutputPlace],
) -> Option<Slot<'a>> {
    candidates.iter().find_map(|place| {
        let mut holders = root.below(&[place.holder]).into_iter();
        let (holder, mut schema) = holders.find_map(|holder| {
            let schema = holder.first_below(&[place.key])?;
            Some((holder, schema))
        })?;
        if !(place.is_schema)(schema.value) {
            return None;
        }
        // Bedrock sends the schema as a string of JSON. Any other string fails when it is compiled.
        if let Some(text) = schema.value.as_str()
            && let Ok(parsed) = Json::parse(arena, text)
        {
            schema.value = parsed;
        }
        let mut slot = Slot::new(SlotKind::Output, holder);
        slot.set_schema(schema);
        slot.has_flag = place.has_flag;
        slot.form = Some(place.wire.into());
        let strict = if place.has_flag {
            slot.flag()
        } else {
            Some(true)
        };
        slot.placement = Placement {
            field: place.field,
            ..Placement::new(SchemaUse::Output, strict)
        };
        Some(slot)
    })
}

/// The entries of all the lists of tools in a request, or in an MCP server's reply.
pub(crate) fn find_tools<'a>(root: &Place<'a>) -> Vec<Slot<'a>> {
    let mut slots = Vec::new();
    if has(root.value, DECLARATIONS) {
        add_entry(root.clone(), &List::default(), &mut slots);
    } else if let Some(tools) = root.first_below(&TOOL_LISTS) {
        add_list(tools, &List::default(), &mut slots);
    }
    for functions in root.below(&[OLD_TOOL_LIST]) {
        let list = List {
            kind: ListKind::Functions,
            ..List::default()
        };
        add_list(functions, &list, &mut slots);
    }
    for tools in root.below(&LATER_TOOL_LISTS) {
        let list = List {
            scope: tools.pointer.clone(),
            is_later: true,
            ..List::default()
        };
        add_list(tools, &list, &mut slots);
    }

    // Gemini has no flag on a tool, and enforces them all in these modes.
    let modes = GEMINI_MODES.map(|keys| text(root.value, keys));
    let is_enforcing =
        |mode: &&str| mode.eq_ignore_ascii_case("any") || mode.eq_ignore_ascii_case("validated");
    if modes.iter().any(is_enforcing) {
        for slot in &mut slots {
            slot.placement.strict = Some(true);
        }
    }
    slots
}

/// Adds the entries of a list. Gemini takes a single entry in place of one.
pub(crate) fn add_list<'a>(tools: Place<'a>, list: &List<'a>, slots: &mut Vec<Slot<'a>>) {
    let Json::Array(entries) = tools.value else {
        return add_entry(tools, list, slots);
    };
    for (index, &value) in entries.iter().enumerate() {
        let pointer = format!("{}/{index}", tools.pointer);
        add_entry(Place { pointer, value }, list, slots);
    }
}

/// Adds an entry, which is a tool or holds a list of them.
fn add_entry<'a>(entry: Place<'a>, list: &List<'a>, slots: &mut Vec<Slot<'a>>) {
    if let Some(declarations) = entry.first_below(&[DECLARATIONS]) {
        let inner = List {
            kind: ListKind::Declarations,
            container: Some(entry.clone()),
            ..list.clone()
        };
        add_list(declarations, &inner, slots);
        // Gemini's own tools may stand beside the declarations.
        if entry
            .value
            .members()
            .iter()
            .filter(|(_, value)| !value.is_null())
            .count()
            > 1
        {
            slots.push(Slot {
                form: Some(ToolForm::Gemini),
                ..Slot::new(SlotKind::Hosted, entry)
            });
        }
    } else if text(entry.value, "type") == "namespace"
        && let Some(tools) = entry.first_below(&["tools"])
    {
        let namespace = text(entry.value, "name").into();
        let scope = entry.pointer.clone();
        let inner = List {
            namespace,
            scope,
            container: Some(entry),
            ..list.clone()
        };
        add_list(tools, &inner, slots);
    } else {
        slots.push(read_tool(entry, list));
    }
}

/// Reads one tool in any provider's form.
fn read_tool<'a>(entry: Place<'a>, list: &List<'a>) -> Slot<'a> {
    let wrapped = entry.first_below(&FUNCTION_WRAPPERS);
    let is_wrapped = wrapped.is_some();
    let holder = wrapped.unwrap_or_else(|| entry.clone());
    let arguments = holder.first_below(&ARGUMENTS);
    let type_name = field(entry.value, "type").as_str();
    let is_function = is_wrapped
        || match type_name {
            None | Some("function") => true,
            Some("custom") => arguments.is_some(),
            Some(_) => false,
        };
    let has_name = field(holder.value, "name").as_str().is_some();

    let kind = if is_wrapped && arguments.is_none() && entry.first_below(&ARGUMENTS).is_some() {
        SlotKind::Malformed("the tool's schema stands beside this object, and belongs inside it")
    } else if is_function && has_name {
        SlotKind::Tool
    } else if looks_like_schema(entry.value) {
        SlotKind::Malformed("this is a schema, where a tool with a name belongs")
    } else if is_function && (type_name.is_some() || is_wrapped || arguments.is_some()) {
        SlotKind::Malformed("the tool has no `name`")
    } else if type_name.is_some() || holds_only_settings(entry.value) {
        SlotKind::Hosted
    } else {
        SlotKind::Malformed("this is no tool in any known form")
    };
    let mut slot = Slot {
        entry,
        list: list.clone(),
        ..Slot::new(kind, holder)
    };
    if kind == SlotKind::Hosted && slot.name.is_empty() {
        slot.name = text(field(slot.entry.value, CUSTOM_WRAPPER), "name");
    }
    if kind == SlotKind::Tool {
        slot.form = form_of(slot.entry.value, list.kind);
        slot.has_flag = slot.form.is_some_and(ToolForm::has_strict_flag);
        let strict = match list.kind {
            ListKind::Functions => Some(false),
            ListKind::Tools | ListKind::Declarations => slot.flag(),
        };
        slot.placement = Placement::new(SchemaUse::Tool, strict);
        if let Some(arguments) = arguments {
            slot.placement.field = gemini_field(&arguments, list.kind);
            slot.set_schema(arguments);
        }
    }
    slot
}

fn form_of(entry: Json, list: ListKind) -> Option<ToolForm> {
    if has(entry, "function") {
        Some(ToolForm::OpenaiChat)
    } else if has(entry, "toolSpec") {
        Some(ToolForm::BedrockConverse)
    } else if text(entry, "type") == "function" {
        Some(ToolForm::OpenaiResponses)
    } else if entry.get("input_schema").is_some() {
        Some(ToolForm::AnthropicMessages)
    } else if entry.get("inputSchema").is_some() {
        Some(ToolForm::Mcp)
    } else if list == ListKind::Declarations {
        Some(ToolForm::Gemini)
    } else {
        None
    }
}

fn gemini_field(arguments: &Place, list: ListKind) -> Option<SchemaField> {
    match arguments
        .pointer
        .rsplit('/')
        .next()
        .filter(|_| list == ListKind::Declarations)?
    {
        "parameters" => Some(SchemaField::OpenApi),
        "parametersJsonSchema" | "parameters_json_schema" => Some(SchemaField::JsonSchema),
        _ => None,
    }
}

fn looks_like_schema(entry: Json) -> bool {
    has(entry, "properties") || matches!(text(entry, "type"), "object" | "array" | "string")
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
