//! A document's tools as one list, in its own form or in another.

use std::collections::{HashMap, HashSet};

use schemalect_normalizer::{Arena, CompiledTool, Rule};
use serde_json::{Value, json};

use super::tool::{ToolEdit, new_entry};
use super::{Parsed, ToolChange, part_at};
use crate::path::Place;
use crate::request::places::DECLARATIONS;
use crate::request::slots::ListKind;
use crate::request::{Slot, SlotKind, ToolForm};
use crate::{Api, CompiledDocument, Document, DocumentError, MessagesMethod, Wire};

/// The value of a request's `tools`, for tools that stand in no document.
pub fn tool_list(tools: &[CompiledTool], wire: Wire, api: &Api) -> Vec<Value> {
    let entries = tools
        .iter()
        .map(|tool| new_entry(tool, wire.into(), api))
        .collect();
    match wire {
        Wire::Gemini if !tools.is_empty() => vec![json!({DECLARATIONS: Value::Array(entries)})],
        _ => entries,
    }
}

/// A document's tools, rewritten.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ToolList {
    /// The value of a request's `tools`.
    pub entries: Vec<Value>,
    /// The fields that had no place in the form.
    pub changes: Vec<ToolChange>,
    /// The entries that have no schema, and so are kept as written.
    pub kept_as_written: Vec<Value>,
    /// The names of the tools that a conversation brings in, which are no part of the list.
    pub in_conversation: Vec<String>,
}

impl Document {
    /// Its tools in a form, in their order. A tool that could not be compiled is left out.
    ///
    /// Without a `form` they stay in their own if the provider takes that, and else get that of its
    /// first wire. A tool that stays in its form keeps every field.
    pub fn tool_list(
        &self,
        compiled: &CompiledDocument,
        form: Option<ToolForm>,
    ) -> Result<ToolList, DocumentError> {
        let arena = Arena::new();
        let Parsed {
            mut value, slots, ..
        } = Parsed::new(&arena, self, compiled)?;
        let form = form.unwrap_or_else(|| {
            let of_request = self.wire_at(&compiled.profile).map(ToolForm::from);
            of_request.unwrap_or_else(|| {
                default_form(slots.iter().map(|(slot, _)| slot), compiled.profile.api())
            })
        });
        let mut builder = Builder {
            form,
            list: ToolList::default(),
            groups: HashMap::new(),
        };
        let mut names = HashSet::new();
        for (slot, tool) in &slots {
            if slot.list.is_later {
                builder.list.in_conversation.push(slot.name.to_owned());
                continue;
            }
            if let Some(tool) = tool.filter(|_| form != ToolForm::OpenaiResponses)
                && !names.insert(&tool.wire_name)
            {
                return Err(DocumentError::NotATool {
                    location: slot.entry.pointer.clone(),
                    cause: "a tool in another namespace has this one's name, and the form has no namespaces",
                });
            }
            let entry = match *tool {
                Some(tool) => builder.function(
                    part_at(&mut value, &slot.entry.pointer).take(),
                    slot,
                    tool,
                    compiled,
                ),
                None if slot.kind == SlotKind::Hosted => {
                    let Some(entry) =
                        builder.hosted(part_at(&mut value, &slot.entry.pointer), slot)
                    else {
                        continue;
                    };
                    entry
                }
                None => continue,
            };
            builder.add(entry, slot, &value);
        }
        Ok(builder.list)
    }
}

fn default_form<'s>(mut slots: impl Iterator<Item = &'s Slot<'s>>, api: &Api) -> ToolForm {
    let written = slots
        .find(|slot| slot.kind == SlotKind::Tool)
        .and_then(|slot| slot.form);
    // A cloud serves the Messages wire for some of its models only.
    let is_for_all_models =
        |wire| wire != Wire::AnthropicMessages || api.messages_method == MessagesMethod::Messages;
    let is_served = |form: &ToolForm| {
        form.wire()
            .is_some_and(|wire| api.wires.contains(&wire) && is_for_all_models(wire))
    };
    written.filter(is_served).unwrap_or(api.wires[0].into())
}

struct Builder<'s> {
    form: ToolForm,
    list: ToolList,
    /// By the pointer of the entry that held them: where a group of tools is, and its list's key.
    groups: HashMap<Option<&'s str>, (usize, String)>,
}

impl<'s> Builder<'s> {
    fn function(
        &mut self,
        mut entry: Value,
        slot: &Slot,
        tool: &CompiledTool,
        compiled: &CompiledDocument,
    ) -> Value {
        let mut edit = ToolEdit {
            slot,
            tool,
            compiled,
            changes: &mut self.list.changes,
        };
        if !slot.list.namespace.is_empty() && self.form != ToolForm::OpenaiResponses {
            edit.note(Rule::DroppedField, "namespace");
        }
        if slot.form != Some(self.form) {
            return edit.converted(&entry, self.form);
        }
        edit.in_place(&mut entry);
        // Some providers do without it, and OpenAI does not.
        if self.form == ToolForm::OpenaiChat && entry["type"].is_null() {
            entry["type"] = "function".into();
        }
        entry
    }

    /// `None` for Gemini's own tools where they stay beside the declarations.
    fn hosted(&mut self, written: &Value, slot: &Slot) -> Option<Value> {
        let mut entry = written.clone();
        let declarations = slot.entry.first_below(&[DECLARATIONS]);
        if let (Some(declarations), Some(members)) = (&declarations, entry.as_object_mut()) {
            members.shift_remove(last_key(declarations));
        }
        self.list.kept_as_written.push(entry.clone());
        let stays_in_group =
            self.form == ToolForm::Gemini && self.groups.contains_key(&Some(&*slot.entry.pointer));
        (!stays_in_group).then_some(entry)
    }

    /// Adds an entry to the list, or to the group that it has to stand in.
    fn add(&mut self, entry: Value, slot: &'s Slot, document: &Value) {
        let (key, container) = match (self.form, slot.list.kind) {
            (ToolForm::Gemini, _) if slot.kind != SlotKind::Tool => {
                return self.list.entries.push(entry);
            }
            (ToolForm::Gemini, ListKind::Declarations) => {
                (DECLARATIONS, slot.list.container.as_ref())
            }
            (ToolForm::Gemini, _) => (DECLARATIONS, None),
            (ToolForm::OpenaiResponses, _) if !slot.list.namespace.is_empty() => {
                ("tools", slot.list.container.as_ref())
            }
            _ => return self.list.entries.push(entry),
        };
        let entries = &mut self.list.entries;
        let start_group = || {
            let written_list = container.and_then(|container| container.first_below(&[key]));
            let key = written_list.as_ref().map_or(key, last_key).to_owned();
            let written = container.and_then(|container| document.pointer(&container.pointer));
            let mut group = written.cloned().unwrap_or_default();
            group[&key] = json!([]);
            entries.push(group);
            (entries.len() - 1, key)
        };
        let (position, key) = self
            .groups
            .entry(container.map(|place| &*place.pointer))
            .or_insert_with(start_group);
        let members = self.list.entries[*position][&*key].as_array_mut();
        members
            .expect("a group starts with an empty list")
            .push(entry);
    }
}

fn last_key<'p>(place: &'p Place) -> &'p str {
    place.pointer.rsplit('/').next().unwrap_or_default()
}
