//! Annotations that show the shape of a value: `default`, `examples` and `propertyOrdering`. The
//! model has to see them in the wire's shape and names, which are known only once all else is done.

use crate::change::Rule;
use crate::dialect::Dialect;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::lower::{Encoder, retain_notes, shows_shape};
use crate::place::Place;
use crate::shape::Shape;
use crate::tree::{Carry, Id, Note, Presence, TreeBuilder};

/// Rewrites these annotations as the model would have to write the same values.
///
/// ```text
/// before: {"type": "object", "properties": {"a b": {"type": "string"}}, "default": {"a b": "c"}}
/// anthropic: {"type": "object", "properties": {"a_b": {"type": "string"}},
///             "default": {"a_b": "c"}, "additionalProperties": false}
/// ```
pub(super) fn restate_notes(
    builder: &mut TreeBuilder,
    first_wire_node: Id,
    root: Id,
    dialect: &Dialect,
) {
    let has_shape = |builder: &TreeBuilder, id: Id| builder[id].notes.iter().any(shows_shape);
    if !builder
        .tree
        .ids_from(first_wire_node)
        .any(|id| has_shape(builder, id))
    {
        return;
    }
    let plain = builder.tree.plain_nodes();
    for id in builder.tree.reachable(&[root]) {
        if id < first_wire_node || !has_shape(builder, id) {
            continue;
        }
        let mut node = builder[id];
        if !plain[id.index()] {
            let notes: Vec<Note> = node
                .notes
                .iter()
                .filter_map(|&note| restated(builder, id, note))
                .collect();
            node.notes = builder.slice(&notes);
        }
        let may_stay =
            |keyword: Keyword| id != root || dialect.takes_word(Shape::RootKeyword, keyword.name());
        retain_notes(builder, &mut node, |keyword| {
            dialect.takes(keyword) && may_stay(keyword)
        });
        if !may_stay(Keyword::Description) {
            node.description = None;
        }
        builder[id] = node;
    }
}

/// `None` for a note that has no wire form, such as an example that breaks its schema.
fn restated<'a>(builder: &mut TreeBuilder<'a>, id: Id, note: Note<'a>) -> Option<Note<'a>> {
    let value = match note.keyword {
        _ if !shows_shape(&note) => Some(note.value),
        Keyword::PropertyOrdering => wire_order(builder, id, note.value.items()),
        Keyword::Examples => wire_examples(builder, id, note.value.items()),
        _ => wire_value(builder, id, note.value),
    };
    let Some(value) = value else {
        builder.record(Rule::DroppedKeyword, builder[id].at, note.name);
        return None;
    };
    if value != note.value {
        builder.record(Rule::RestatedNote, builder[id].at, note.name);
    }
    Some(Note { value, ..note })
}

/// The examples that have a wire form, if any has.
fn wire_examples<'a>(builder: &TreeBuilder<'a>, id: Id, examples: &[Json<'a>]) -> Option<Json<'a>> {
    let encoded = examples
        .iter()
        .filter_map(|&example| wire_value(builder, id, example));
    match builder.collect(encoded) {
        [] => None,
        encoded => Some(Json::Array(encoded)),
    }
}

/// `None` for a value that has no wire form, or whose wire form is nested too deeply to read.
fn wire_value<'a>(builder: &TreeBuilder<'a>, id: Id, value: Json<'a>) -> Option<Json<'a>> {
    let wire = Encoder::new(&builder.tree, builder.arena)
        .value(id, value, Place::default())
        .ok()?;
    // The encoder's result borrows from the tree, which is about to change. Printing and
    // parsing it makes a copy in the arena.
    Json::parse(builder.arena, builder.text(&wire.to_string())).ok()
}

/// `propertyOrdering` with the wire's names, and with any lists of entries at the end.
fn wire_order<'a>(builder: &TreeBuilder<'a>, id: Id, names: &[Json<'a>]) -> Option<Json<'a>> {
    let mut leaves = builder
        .tree
        .leaves(id)
        .into_iter()
        .map(|leaf| &builder[leaf]);
    let object = leaves.find(|leaf| leaf.carry == Carry::Itself && !leaf.members().is_empty())?;
    let properties = || object.members().iter();
    let named = names
        .iter()
        .filter_map(|&name| properties().find(|property| Json::String(property.original) == name));
    let entry_lists = properties().filter(|property| property.presence == Presence::Spread);
    let wire_names = named
        .chain(entry_lists)
        .map(|property| Json::String(property.name));
    Some(Json::Array(builder.collect(wire_names)))
}
