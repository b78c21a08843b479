//! One tool: edited where it stands, or written anew in another form.

use schemalect_normalizer::{Change, CompiledTool, Rule};
use serde_json::{Map, Value, json};

use super::mapping::encoded;
use super::{ToolChange, part_at};
use crate::request::{Slot, ToolForm};
use crate::{Api, CompiledDocument, RequestRule, SchemaField, StrictTools, Strictness, Wire};

/// Anthropic's examples of a tool's arguments, which have to meet its schema.
const EXAMPLES: &str = "input_examples";

/// Gives an entry of an MCP server's list the tool's wire name and wire schema.
pub fn edit_mcp_tool(entry: &mut Value, tool: &CompiledTool) {
    entry["name"] = tool.wire_name.as_str().into();
    entry["inputSchema"] = tool.schema.wire_schema().clone();
}

/// A tool in a form, with nothing but its name, description, schema and flag.
pub(super) fn new_entry(tool: &CompiledTool, form: ToolForm, api: &Api) -> Value {
    wrapped(new_holder(tool, form, api), form)
}

fn new_holder(tool: &CompiledTool, form: ToolForm, api: &Api) -> Value {
    let mut holder = json!({});
    if form.as_read() == ToolForm::OpenaiResponses {
        holder["type"] = "function".into();
    }
    holder["name"] = tool.wire_name.as_str().into();
    // Bedrock refuses an empty description.
    if let Some(description) = tool.description.as_deref().filter(|text| !text.is_empty()) {
        holder["description"] = description.into();
    }
    add_schema(&mut holder, tool, form, field_of(api));
    // Responses may make a tool strict if the flag is missing, so there it is always spelt out.
    if form == ToolForm::OpenaiResponses
        || (form.has_strict_flag() && api.strict_tools == StrictTools::Flag)
    {
        holder["strict"] = tool.strict.into();
    }
    holder
}

fn wrapped(holder: Value, form: ToolForm) -> Value {
    match form {
        ToolForm::OpenaiChat | ToolForm::OllamaChat => {
            Value::from_iter([("type", "function".into()), ("function", holder)])
        }
        ToolForm::BedrockConverse => Value::from_iter([("toolSpec", holder)]),
        _ => holder,
    }
}

fn field_of(api: &Api) -> SchemaField {
    if api.openapi_fields {
        SchemaField::OpenApi
    } else {
        SchemaField::JsonSchema
    }
}

fn gemini_key(field: SchemaField) -> &'static str {
    match field {
        SchemaField::OpenApi => "parameters",
        SchemaField::JsonSchema => "parametersJsonSchema",
    }
}

/// Gemini's OpenAPI fields refuse an object without properties, and want no schema instead.
fn must_be_left_out(schema: &Value, field: SchemaField) -> bool {
    field == SchemaField::OpenApi && schema["properties"] == json!({})
}

fn add_schema(holder: &mut Value, tool: &CompiledTool, form: ToolForm, field: SchemaField) {
    let schema = tool.schema.wire_schema().clone();
    match form {
        ToolForm::OpenaiChat
        | ToolForm::OpenaiResponses
        | ToolForm::OllamaChat
        | ToolForm::GeminiInteractions => holder["parameters"] = schema,
        ToolForm::AnthropicMessages => holder["input_schema"] = schema,
        ToolForm::BedrockConverse => holder["inputSchema"] = Value::from_iter([("json", schema)]),
        ToolForm::Mcp => holder["inputSchema"] = schema,
        ToolForm::Gemini if must_be_left_out(&schema, field) => {}
        ToolForm::Gemini => holder[gemini_key(field)] = schema,
    }
}

/// The rewriting of one tool of a document.
pub(super) struct ToolEdit<'e, 'a> {
    pub slot: &'e Slot<'a>,
    pub tool: &'e CompiledTool,
    pub compiled: &'e CompiledDocument,
    pub changes: &'e mut Vec<ToolChange>,
}

impl ToolEdit<'_, '_> {
    /// Edits the tool's entry as it came.
    pub fn in_place(&mut self, entry: &mut Value) {
        let holder = part_at(
            entry,
            &self.slot.holder.pointer[self.slot.entry.pointer.len()..],
        );
        holder["name"] = self.tool.wire_name.as_str().into();
        self.set_flag(holder);
        self.set_schema(holder);
        self.encode_examples(holder);
        if self.slot.form == Some(ToolForm::BedrockConverse) && holder["description"] == "" {
            members(holder).shift_remove("description");
            self.note(Rule::DroppedField, "description");
        }
    }

    fn set_schema(&self, holder: &mut Value) {
        let schema = self.tool.schema.wire_schema();
        let written_at = self.slot.schema_path();
        match (self.slot.schema, self.slot.placement.field, self.slot.form) {
            (Some(_), _, Some(form)) if self.slot.has_misplaced_schema() => {
                members(holder).shift_remove(self.schema_key());
                self.add_schema(holder, form);
            }
            (Some(_), Some(written), _) => {
                self.set_gemini_schema(members(holder), &written_at[1..], written)
            }
            (Some(_), None, _) => part_at(holder, written_at).clone_from(schema),
            // A tool with no schema takes no arguments, which some forms have to be told.
            (None, _, Some(ToolForm::OpenaiChat | ToolForm::OpenaiResponses))
                if holder["strict"] != true => {}
            (None, _, Some(ToolForm::Gemini) | None) => {}
            (None, _, Some(form)) => self.add_schema(holder, form),
        }
    }

    fn add_schema(&self, holder: &mut Value, form: ToolForm) {
        add_schema(
            holder,
            self.tool,
            form,
            field_of(self.compiled.profile.api()),
        );
    }

    /// The holder's key under which the schema was written; empty if there is none.
    fn schema_key(&self) -> &str {
        self.slot
            .schema_path()
            .split('/')
            .nth(1)
            .unwrap_or_default()
    }

    fn set_gemini_schema(
        &self,
        holder: &mut Map<String, Value>,
        written_key: &str,
        written: SchemaField,
    ) {
        let schema = self.tool.schema.wire_schema();
        let field = if self.compiled.keeps_fields {
            written
        } else {
            field_of(self.compiled.profile.api())
        };
        let position = holder
            .keys()
            .position(|key| key == written_key)
            .expect("the schema was found there");
        holder.shift_remove(written_key);
        if !must_be_left_out(schema, field) {
            let key = if field == written {
                written_key
            } else {
                gemini_key(field)
            };
            holder.shift_remove(key);
            holder.shift_insert(position.min(holder.len()), key.to_owned(), schema.clone());
        }
    }

    /// The flag changes only where the provider would otherwise use another dialect, or refuse.
    fn set_flag(&mut self, holder: &mut Value) {
        let profile = &self.compiled.profile;
        let mut wires = profile.api().wires.iter().chain(Wire::ALL).copied();
        let Some(wire) = wires.find(|&wire| Some(ToolForm::from(wire).as_read()) == self.slot.form)
        else {
            return;
        };
        let flag = self.slot.flag();
        if profile.objects_to(RequestRule::StrictFlag, wire) {
            if members(holder).shift_remove("strict").is_some() {
                self.note(Rule::DroppedField, "strict");
            }
        } else if self.slot.has_flag && profile.api().strict_tools == StrictTools::Flag {
            // Responses may make a tool strict if the flag is missing.
            let must_spell_out = self.slot.form == Some(ToolForm::OpenaiResponses)
                && self.compiled.strictness != Strictness::AsWritten;
            if self.tool.strict || flag == Some(true) || must_spell_out {
                holder["strict"] = self.tool.strict.into();
            }
        }
    }

    fn encode_examples(&self, holder: &mut Value) {
        let examples = holder.get_mut(EXAMPLES).and_then(Value::as_array_mut);
        for example in examples.into_iter().flatten() {
            if let Some(wire) = encoded(&self.tool.schema, example) {
                *example = wire;
            }
        }
    }

    /// The tool in another form, with those of its fields that have a place there.
    pub fn converted(&mut self, entry: &Value, form: ToolForm) -> Value {
        let mut holder = new_holder(self.tool, form, self.compiled.profile.api());
        let wrapper = &self.slot.holder.pointer[self.slot.entry.pointer.len()..];
        let inner = entry.pointer(wrapper).filter(|_| !wrapper.is_empty());
        let fields = [Some(entry), inner]
            .into_iter()
            .flatten()
            .filter_map(Value::as_object)
            .flatten();
        for (key, value) in fields {
            let is_rewritten = matches!(key.as_str(), "type" | "name" | "description")
                || key == self.schema_key()
                || Some(key.as_str()) == wrapper.strip_prefix('/')
                || (key == "strict" && (holder.get("strict").is_some() || *value == false));
            if form.further_fields().contains(&key.as_str()) {
                holder[key] = value.clone();
            } else if !is_rewritten && !value.is_null() {
                self.note(Rule::DroppedField, key);
            }
        }
        self.encode_examples(&mut holder);
        wrapped(holder, form)
    }

    pub fn note(&mut self, rule: Rule, word: &str) {
        self.changes.push(ToolChange {
            tool: Some(self.tool.name.clone()),
            change: Change::new(String::new(), rule, word),
        });
    }
}

fn members(holder: &mut Value) -> &mut Map<String, Value> {
    holder
        .as_object_mut()
        .expect("what has a name is an object")
}
