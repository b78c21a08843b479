//! Editing the slots of a whole document where they stand.

use std::collections::HashMap;

use schemalect_normalizer::{Arena, Change, Compiled, CompiledTool, Rule, Treatment, parse_value};
use serde_json::Value;

use super::mapping::encoded;
use super::tool::ToolEdit;
use super::{Edited, Parsed, ToolChange, part_at};
use crate::path::{Place, text};
use crate::request::{Slot, SlotKind, legal_output_name};
use crate::{CompiledDocument, Document, DocumentError, RequestRule, Wire};

impl Document {
    /// The whole document with its slots rewritten. A tool that could not be compiled is left out.
    pub fn rewrite(&self, compiled: &CompiledDocument) -> Result<Edited, DocumentError> {
        if let Some(schema) = compiled.schema.as_ref().filter(|_| self.text.is_empty()) {
            return Ok(Edited {
                json: schema.wire_schema().clone(),
                changes: Vec::new(),
            });
        }
        let arena = Arena::new();
        let Parsed { json, value, slots } = Parsed::new(&arena, self, compiled)?;
        let wire = self
            .wire_at(&compiled.profile)
            .or(self.wires().first().copied());
        let mut edited = Edited {
            json: value,
            changes: Vec::new(),
        };
        let mut by_name = HashMap::new();
        for (slot, tool) in &slots {
            if let Some(tool) = *tool {
                by_name
                    .entry((&*slot.list.namespace, slot.name))
                    .or_insert(tool);
                let mut edit = ToolEdit {
                    slot,
                    tool,
                    compiled,
                    changes: &mut edited.changes,
                };
                if self.kept_tools.contains(&tool.position) {
                    part_at(&mut edited.json, &slot.holder.pointer)["name"] =
                        tool.wire_name.as_str().into();
                } else {
                    edit.in_place(part_at(&mut edited.json, &slot.entry.pointer));
                }
            } else if let (SlotKind::Output, Some(schema)) = (slot.kind, &compiled.schema) {
                edited.edit_output(slot, schema, compiled, wire);
            }
        }
        // A tool choice names a tool without its namespace.
        for (slot, tool) in &slots {
            if let Some(tool) = *tool {
                by_name.entry(("", slot.name)).or_insert(tool);
            }
        }
        if let (Some(request), Some(wire)) = (&self.request, wire) {
            edited.edit_conversation(&request.body_in(json), wire, &by_name);
        }
        // From the end, so that the pointers of the others still hold.
        for (slot, tool) in slots.iter().rev() {
            if slot.kind == SlotKind::Tool && tool.is_none() {
                edited.remove_entry(&slot.entry.pointer);
            }
        }
        Ok(edited)
    }
}

/// The tools by their namespace and their name as written.
type ToolsByName<'t> = HashMap<(&'t str, &'t str), &'t CompiledTool>;

impl Edited {
    fn edit_output(
        &mut self,
        slot: &Slot,
        schema: &Compiled,
        compiled: &CompiledDocument,
        wire: Option<Wire>,
    ) {
        match part_at(&mut self.json, &slot.pointer) {
            Value::String(text) => schema.wire_text().clone_into(text),
            written => written.clone_from(schema.wire_schema()),
        }
        let profile = &compiled.profile;
        let holder = part_at(&mut self.json, &slot.holder.pointer);
        if slot.has_flag
            && profile.api().has_output_flag()
            && schema.dialect().treatment == Treatment::Enforced
        {
            holder["strict"] = true.into();
        }
        let checks_names = profile.objects_to(
            RequestRule::OutputName,
            wire.unwrap_or(profile.api().wires[0]),
        );
        if checks_names && slot.has_illegal_output_name() {
            let name = legal_output_name(slot.name);
            let change = Change::new(String::new(), Rule::AliasedName, &name);
            self.changes.push(ToolChange { tool: None, change });
            holder["name"] = name.into();
        }
    }

    /// Gives the tool choice and the earlier calls the wire names, and the arguments their wire shape.
    fn edit_conversation(&mut self, body: &Place, wire: Wire, tools: &ToolsByName) {
        let places = wire.places();
        for name in [places.chosen_names, places.other_names]
            .iter()
            .flat_map(|paths| body.below(paths))
        {
            if let Some(tool) = name.value.as_str().and_then(|name| tools.get(&("", name))) {
                *part_at(&mut self.json, &name.pointer) = tool.wire_name.as_str().into();
            }
        }
        for call in body.below(places.earlier_calls) {
            let Some(tool) = tools.get(&(text(call.value, "namespace"), text(call.value, "name")))
            else {
                continue;
            };
            let call = part_at(&mut self.json, &call.pointer);
            call["name"] = tool.wire_name.as_str().into();
            if let Some(arguments) = call.get_mut(places.arguments) {
                encode_arguments(arguments, &tool.schema);
            }
        }
    }

    fn remove_entry(&mut self, pointer: &str) {
        let Some((list, index)) = pointer.rsplit_once('/') else {
            return self.json = Value::Array(Vec::new());
        };
        match (part_at(&mut self.json, list), index.parse()) {
            (Value::Array(entries), Ok(index)) => _ = entries.remove(index),
            // The entry stood alone in place of a list.
            (holder, _) => holder[index] = Value::Array(Vec::new()),
        }
    }
}

/// Arguments that cannot be encoded, or need not be, keep their bytes.
fn encode_arguments(arguments: &mut Value, schema: &Compiled) {
    let wire = match &*arguments {
        Value::String(text) => {
            let text = if text.trim().is_empty() { "{}" } else { text };
            let wire = parse_value(text)
                .ok()
                .and_then(|value| encoded(schema, &value));
            wire.map(|wire| Value::String(wire.to_string()))
        }
        value => encoded(schema, value),
    };
    if let Some(wire) = wire {
        *arguments = wire;
    }
}
