//! Annotations that show the shape of a value: `default`, `examples` and `propertyOrdering`. The model
//! has to see them in the wire's shape and names, which are known only once all else is done.

use crate::change::Rule;
use crate::dialect::Dialect;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::lower::{Encoder, shed_notes, shows_shape};
use crate::place::Place;
use crate::shape::Shape;
use crate::tree::{Carry, Id, Note, Presence, TreeBuilder};

pub(super) fn restate(builder: &mut TreeBuilder, first_wire_node: Id, root: Id, dialect: &Dialect) {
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
        shed_notes(builder, &mut node, |keyword| {
            dialect.takes(keyword) && may_stay(keyword)
        });
        node.description = node.description.filter(|_| may_stay(Keyword::Description));
        builder[id] = node;
    }
}

/// `None` for a note that has no wire form, such as an example that breaks its schema.
fn restated<'a>(builder: &mut TreeBuilder<'a>, id: Id, note: Note<'a>) -> Option<Note<'a>> {
    let value = match note.keyword {
        _ if !shows_shape(&note) => Some(note.value),
        Keyword::PropertyOrdering => wire_order(builder, id, note.value.items()),
        Keyword::Examples => {
            let examples = builder.collect(
                note.value
                    .items()
                    .iter()
                    .filter_map(|&example| encoded(builder, id, example)),
            );
            (!examples.is_empty()).then_some(Json::Array(examples))
        }
        _ => encoded(builder, id, note.value),
    };
    if value != Some(note.value) {
        let rule = if value.is_some() {
            Rule::RestatedNote
        } else {
            Rule::DroppedKeyword
        };
        builder.record(rule, builder[id].at, note.name);
    }
    Some(Note {
        value: value?,
        ..note
    })
}

fn encoded<'a>(builder: &TreeBuilder<'a>, id: Id, value: Json<'a>) -> Option<Json<'a>> {
    let wire = Encoder::new(&builder.tree, builder.arena)
        .value(id, value, Place::default())
        .ok()?;
    // The encoder's result borrows from the tree, which is about to change.
    Json::parse(builder.arena, builder.text(&wire.to_string())).ok()
}

fn wire_order<'a>(builder: &TreeBuilder<'a>, id: Id, names: &[Json<'a>]) -> Option<Json<'a>> {
    let mut leaves = builder
        .tree
        .leaves(id)
        .into_iter()
        .map(|leaf| &builder[leaf]);
    let properties = leaves
        .find(|leaf| leaf.carry == Carry::Itself && !leaf.members().is_empty())?
        .members();
    let named = names.iter().filter_map(|&name| {
        properties
            .iter()
            .find(|property| Json::String(property.original) == name)
    });
    let entry_lists = properties
        .iter()
        .filter(|property| property.presence == Presence::Spread);
    Some(Json::Array(
        builder.collect(
            named
                .chain(entry_lists)
                .map(|property| Json::String(property.name)),
        ),
    ))
}
