//! Changes to an invalid value that cannot alter what the model meant. A valid part is left alone.

use bumpalo::Bump;
use foldhash::HashMap;

use super::inspect::{Demand, Inspector, Meant};
use crate::arena::with_stack;
use crate::json::{Identity, Json};
use crate::lenient::container_in;
use crate::likeness::{folded, only_alike};
use crate::place::Place;
use crate::repair::{MAX_TEXT_LEVELS, Repair, RepairKind};
use crate::tree::Id;
use crate::types::Types;

/// Repairs what it can in a value, and adds each change to `repairs`.
pub(crate) fn repair<'v>(
    arena: &'v Bump,
    inspector: &mut Inspector<'v>,
    schema: Id,
    value: Json<'v>,
    repairs: &mut Vec<Repair>,
) -> Json<'v> {
    let mut repairer = Repairer {
        arena,
        inspector,
        known: HashMap::default(),
        spellings: HashMap::default(),
        text_level: 0,
    };
    let repaired = repairer.value(schema, value);
    // The list is read off the two values, so that no change can go unlisted.
    list_changes(arena, value, repaired, Place::default(), repairs);
    repaired
}

struct Repairer<'v, 'i> {
    arena: &'v Bump,
    inspector: &'i mut Inspector<'v>,
    known: HashMap<(Id, Identity), Json<'v>>,
    /// By schema: the strings of its enums, under their folded form.
    spellings: HashMap<Id, HashMap<String, Vec<&'v str>>>,
    /// How many strings of JSON text the repair is inside.
    text_level: usize,
}

impl<'v> Repairer<'v, '_> {
    fn value(&mut self, id: Id, value: Json<'v>) -> Json<'v> {
        if self.inspector.holds(id, value) {
            return value;
        }
        if let Some(&known) = self.known.get(&(id, value.identity())) {
            return known;
        }
        let repaired = with_stack(|| match value {
            Json::String(text) => self.string(id, text).unwrap_or(value),
            Json::Array(_) | Json::Object(_) => self.container(id, value),
            _ => value,
        });
        self.known.insert((id, value.identity()), repaired);
        repaired
    }

    /// The one valid value that a string can mean.
    fn string(&mut self, id: Id, text: &'v str) -> Option<Json<'v>> {
        let tree = self.inspector.tree;
        let types = tree.types_of(id);
        if self.text_level < MAX_TEXT_LEVELS
            && !types.meets(Types::STRING)
            && let Some(container) = container_in(self.arena, text)
            && types.contains(Types::of(container))
        {
            self.text_level += 1;
            let repaired = self.value(id, container);
            self.text_level -= 1;
            return Some(repaired);
        }
        let alike = self.literal_like(id, text);
        let readings = [
            Some(Json::String(text.trim())),
            alike.map(Json::String),
            self.unquoted(text),
        ];
        let valid = readings
            .into_iter()
            .flatten()
            .filter(|&reading| self.inspector.holds(id, reading));
        unanimous(valid)
    }

    /// The one string of a schema's enums that differs from a text only in case and outer spaces.
    fn literal_like(&mut self, id: Id, text: &str) -> Option<&'v str> {
        let tree = self.inspector.tree;
        let spellings = self.spellings.entry(id).or_insert_with(|| {
            let mut spellings: HashMap<String, Vec<&str>> = HashMap::default();
            let literals = tree
                .applied_in_place(id)
                .into_iter()
                .flat_map(|schema| tree[schema].literals.unwrap_or_default());
            for literal in literals.filter_map(|literal| literal.as_str()) {
                spellings
                    .entry(folded(literal).collect())
                    .or_default()
                    .push(literal);
            }
            spellings
        });
        let alike = spellings.get(&folded(text).collect::<String>())?;
        only_alike(alike.iter().copied(), text)
    }

    fn unquoted(&self, text: &'v str) -> Option<Json<'v>> {
        match text.trim().to_ascii_lowercase().as_str() {
            "true" => Some(Json::Bool(true)),
            "false" => Some(Json::Bool(false)),
            "null" => Some(Json::Null),
            _ => Json::parse(self.arena, text)
                .ok()
                .filter(|value| matches!(value, Json::Number(_))),
        }
    }

    fn container(&mut self, id: Id, value: Json<'v>) -> Json<'v> {
        let mut value = self.parts(id, value);
        // Asked anew, since a repaired part may change which arm of an `if` applies.
        for demand in self.inspector.demands(id, value) {
            match demand {
                Demand::Also(schema) => value = self.value(schema, value),
                Demand::Branch { branches, .. } if !self.inspector.is_met(demand, value) => {
                    value = self.union(branches, value).unwrap_or(value);
                }
                _ => {}
            }
        }
        value
    }

    fn parts(&mut self, id: Id, whole: Json<'v>) -> Json<'v> {
        let mut edits: HashMap<usize, Edit> = HashMap::default();
        for demand in self.inspector.demands(id, whole) {
            let Demand::Part {
                position,
                value,
                schema,
                is_optional,
            } = demand
            else {
                continue;
            };
            // A part may have several schemas, and each sees the repairs for those before it.
            let Some(value) = edited(&edits, position, value) else {
                continue;
            };
            let repaired = self.value(schema, value);
            if is_optional && says_null(value) && !self.inspector.holds(schema, repaired) {
                edits.insert(position, Edit::Remove);
            } else if repaired.identity() != value.identity() {
                edits.insert(position, Edit::Replace(repaired));
            }
        }
        if edits.is_empty() {
            return whole;
        }
        if let Json::Array(items) = whole {
            let items: Vec<_> = items
                .iter()
                .enumerate()
                .filter_map(|(position, &item)| edited(&edits, position, item))
                .collect();
            return Json::Array(self.arena.alloc_slice_copy(&items));
        }
        let members: Vec<_> = whole
            .members()
            .iter()
            .enumerate()
            .filter_map(|(position, &(key, value))| Some((key, edited(&edits, position, value)?)))
            .collect();
        Json::Object(self.arena.alloc_slice_copy(&members))
    }

    /// The value as repaired for the branch that it means, or for several that agree.
    fn union(&mut self, branches: &[Id], value: Json<'v>) -> Option<Json<'v>> {
        let leaves = match self.inspector.meant(branches, value) {
            Meant::Branches(leaves) if leaves.len() == 1 => {
                return Some(self.value(leaves[0], value));
            }
            Meant::Branches(leaves) => leaves,
            // The tag itself may be what needs repair.
            Meant::UnknownTag { .. } => self.inspector.of_same_type(branches, value),
        };
        let valid = leaves.into_iter().filter_map(|leaf| {
            let repaired = self.value(leaf, value);
            Some(repaired).filter(|&repaired| self.inspector.holds(leaf, repaired))
        });
        unanimous(valid)
    }
}

/// What becomes of one item or member.
enum Edit<'v> {
    Replace(Json<'v>),
    Remove,
}

/// The part at a position after the edits so far. `None` if it is removed.
fn edited<'v>(
    edits: &HashMap<usize, Edit<'v>>,
    position: usize,
    written: Json<'v>,
) -> Option<Json<'v>> {
    match edits.get(&position) {
        None => Some(written),
        Some(&Edit::Replace(repaired)) => Some(repaired),
        Some(Edit::Remove) => None,
    }
}

/// `null`, with or without quotes.
fn says_null(value: Json) -> bool {
    value.is_null() || matches!(value, Json::String(text) if text.eq_ignore_ascii_case("null"))
}

/// The value that all the readings agree on.
fn unanimous<'v>(mut readings: impl Iterator<Item = Json<'v>>) -> Option<Json<'v>> {
    let first = readings.next()?;
    if readings.any(|other| other != first) {
        return None;
    }
    Some(first)
}

/// Adds a repair for each difference between a value and its repaired form.
fn list_changes<'v>(
    arena: &'v Bump,
    before: Json<'v>,
    after: Json<'v>,
    at: Place<'v>,
    repairs: &mut Vec<Repair>,
) {
    let mut add = |kind, after| repairs.push(Repair::between(at.pointer(), kind, before, after));
    match (before, after) {
        _ if before.identity() == after.identity() => {}
        (Json::String(written), Json::String(text)) if written == text => {}
        (Json::String(written), Json::String(text)) if written.trim() == text => {
            add(RepairKind::Trimmed, after)
        }
        (Json::String(_), Json::String(_)) => add(RepairKind::EnumCase, after),
        (Json::String(written), _) => match container_in(arena, written) {
            Some(parsed) => {
                add(RepairKind::JsonText, parsed);
                list_changes(arena, parsed, after, at, repairs);
            }
            None => add(RepairKind::Unquoted, after),
        },
        (Json::Array(written), Json::Array(items)) => {
            for (index, (&before, &after)) in written.iter().zip(items).enumerate() {
                list_changes(arena, before, after, at.index(arena, index), repairs);
            }
        }
        (Json::Object(written), Json::Object(members)) => {
            let mut kept = members.iter().peekable();
            for &(key, before) in written {
                let at = at.key(arena, key);
                match kept.next_if(|(kept_key, _)| *kept_key == key) {
                    Some(&(_, after)) => list_changes(arena, before, after, at, repairs),
                    None => repairs.push(Repair::between(
                        at.pointer(),
                        RepairKind::NullAsAbsent,
                        before,
                        Json::Null,
                    )),
                }
            }
        }
        _ => {}
    }
}
