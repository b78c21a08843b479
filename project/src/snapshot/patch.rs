//! A wire schema, stored as the steps that lead to it from the source.

use schemalect_normalizer::{pointer_steps, push_step};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Each step is named by a JSON Pointer. They are taken in the order of the fields.
#[derive(Clone, Default, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Patch {
    #[serde(skip_serializing_if = "Vec::is_empty")]
    remove: Vec<String>,
    /// New and replaced values. A new key comes last.
    #[serde(skip_serializing_if = "Map::is_empty")]
    set: Map<String, Value>,
    /// What a string gains at its end, as a description does.
    #[serde(skip_serializing_if = "Map::is_empty")]
    append: Map<String, Value>,
    /// For a key that is not where those steps leave it: the key that it goes before.
    #[serde(skip_serializing_if = "Map::is_empty")]
    before: Map<String, Value>,
}

fn below(pointer: &str, step: &str) -> String {
    let mut pointer = pointer.to_owned();
    push_step(&mut pointer, step);
    pointer
}

impl Patch {
    pub fn between(source: &Value, wire: &Value) -> Self {
        let mut patch = Patch::default();
        patch.add("", source, wire);
        patch
    }

    fn add(&mut self, pointer: &str, source: &Value, wire: &Value) {
        match (source, wire) {
            (Value::Object(source), Value::Object(wire)) => self.add_members(pointer, source, wire),
            (Value::Array(source), Value::Array(wire))
                if source.len() == wire.len() && wire.iter().any(Value::is_object) =>
            {
                for (index, (source, wire)) in source.iter().zip(wire).enumerate() {
                    self.add(&format!("{pointer}/{index}"), source, wire);
                }
            }
            _ if source == wire => {}
            (Value::String(start), Value::String(text))
                if !start.is_empty() && text.starts_with(start) =>
            {
                self.append
                    .insert(pointer.to_owned(), text[start.len()..].into());
            }
            _ => _ = self.set.insert(pointer.to_owned(), wire.clone()),
        }
    }

    fn add_members(
        &mut self,
        pointer: &str,
        source: &Map<String, Value>,
        wire: &Map<String, Value>,
    ) {
        let (kept, removed): (Vec<&String>, Vec<&String>) =
            source.keys().partition(|&key| wire.contains_key(key));
        self.remove
            .extend(removed.into_iter().map(|key| below(pointer, key)));
        let mut order = kept;
        for (key, value) in wire {
            match source.get(key) {
                Some(written) => self.add(&below(pointer, key), written, value),
                None => {
                    self.set.insert(below(pointer, key), value.clone());
                    order.push(key);
                }
            }
        }
        for (position, key) in wire.keys().enumerate() {
            if order[position] != key {
                self.before
                    .insert(below(pointer, key), order[position].as_str().into());
                order.retain(|&other| other != key);
                order.insert(position, key);
            }
        }
    }

    /// `None` if a step leads nowhere, as after an edit by hand.
    pub fn applied_to(&self, source: &Value) -> Option<Value> {
        let mut wire = source.clone();
        for pointer in &self.remove {
            let (holder, key) = holder_of(&mut wire, pointer)?;
            holder.shift_remove(&key)?;
        }
        for (pointer, value) in &self.set {
            match wire.pointer_mut(pointer) {
                Some(place) => *place = value.clone(),
                None => {
                    let (holder, key) = holder_of(&mut wire, pointer)?;
                    holder.insert(key, value.clone());
                }
            }
        }
        for (pointer, end) in &self.append {
            let place = wire.pointer_mut(pointer)?;
            *place = format!("{}{}", place.as_str()?, end.as_str()?).into();
        }
        for (pointer, next) in &self.before {
            let (holder, key) = holder_of(&mut wire, pointer)?;
            let value = holder.shift_remove(&key)?;
            let position = holder
                .keys()
                .position(|other| other == next.as_str().unwrap_or_default())?;
            holder.shift_insert(position, key, value);
        }
        Some(wire)
    }

    /// A line for each step.
    pub fn lines(&self) -> Vec<String> {
        let removals = self
            .remove
            .iter()
            .map(|pointer| format!("remove #{pointer}"));
        let others = [
            ("set", &self.set),
            ("append to", &self.append),
            ("move before", &self.before),
        ];
        let others = others.into_iter().flat_map(|(verb, steps)| {
            steps
                .iter()
                .map(move |(pointer, value)| format!("{verb} #{pointer}: {value}"))
        });
        removals.chain(others).collect()
    }
}

fn holder_of<'v>(
    root: &'v mut Value,
    pointer: &str,
) -> Option<(&'v mut Map<String, Value>, String)> {
    let (parent, _) = pointer.rsplit_once('/')?;
    let key = pointer_steps(pointer).last()?.into_owned();
    Some((root.pointer_mut(parent)?.as_object_mut()?, key))
}
