//! Changes that the typed tree does not show, though some validator would see them.

use std::collections::{BTreeMap, BTreeSet};

use serde_json::Value;

use super::sides::Sides;
use super::words::went_from;
use super::{Difference, read};
use crate::change::Rule;
use crate::read::is_meta_schema;
use crate::schema::{Constraint, Schema};

/// The changes to constraints whose values make no sense to us, such as a pattern for another engine.
pub(super) fn ignored_values(schemas: &Sides<Schema>) -> Vec<Difference> {
    let ignored = schemas.as_ref().map(|schema| {
        let program = schema.program();
        let entries = program
            .log
            .iter()
            .filter(|entry| entry.rule == Rule::IgnoredValue && entry.leaves_unchecked());
        BTreeMap::from_iter(entries.map(|entry| {
            let location = entry.at.pointer();
            let value = program
                .json
                .pointer(&location)
                .and_then(|holder| holder.get(entry.subject));
            (
                (location, entry.subject),
                value.and_then(|value| value.to_value().ok()),
            )
        }))
    });
    let only_old = ignored
        .old
        .keys()
        .filter(|&place| !ignored.new.contains_key(place));
    let mut differences = Vec::new();
    for place @ (location, keyword) in ignored.new.keys().chain(only_old) {
        let values = ignored
            .as_ref()
            .map(|side| side.get(place).and_then(Option::as_ref));
        if !values.are_equal() {
            let message = format!(
                "{}, a value that cannot be read",
                went_from(keyword, values)
            );
            differences.push(Difference::undecided(location, message));
        }
    }
    differences
}

/// The schemas without the keywords that their drafts lack, if those are not the same in both.
///
/// We obey such a keyword all the same. Other validators do not, so for them a new `$schema`
/// or an older spelling wakes it.
pub(super) fn as_their_drafts_read_them(schemas: &Sides<Schema>) -> Option<Sides<Schema>> {
    let programs = schemas.as_ref().map(Schema::program);
    let too_new = programs.map(|program| {
        Vec::from_iter(
            program
                .log
                .iter()
                .filter(|entry| entry.rule == Rule::LaterKeyword),
        )
    });
    let places = too_new.as_ref().map(|entries| {
        BTreeSet::from_iter(
            entries
                .iter()
                .map(|entry| (entry.at.pointer(), entry.subject)),
        )
    });
    if places.are_equal() {
        return None;
    }
    let without_them = Sides::from_fn(|side| {
        let mut written = programs[side].json.to_value().ok()?;
        for entry in &too_new[side] {
            if let Some(Value::Object(keywords)) = written.pointer_mut(&entry.at.pointer()) {
                keywords.shift_remove(entry.subject);
            }
        }
        read(&written.to_string()).ok()
    });
    without_them.both()
}

/// What such a reference leads to is not in the tree.
pub(super) fn has_dynamic_reference(schema: &Schema) -> bool {
    let mut constraints = schema.subschemas().flat_map(|part| part.constraints());
    constraints.any(|constraint| matches!(constraint, Constraint::Opaque(reference) if !is_meta_schema(reference)))
}

/// The standard leaves open what a schema means that is a part of itself, so our reading proves nothing.
pub(super) fn has_reference_loop(schema: &Schema) -> bool {
    schema
        .program()
        .log
        .iter()
        .any(|entry| entry.rule == Rule::ReferenceLoop)
}
