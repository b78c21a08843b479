//! Annotations that show the shape of a value: `default`, `examples` and `propertyOrdering`. The model
//! has to see them in the wire's shape and names, which are known only once all else is done.

use crate::change::Rule;
use crate::dialect::Dialect;
use crate::feature::{Keyword, Shape};
use crate::json::Json;
use crate::lower::{Encoder, shed_notes, shows_shape};
use crate::place::Place;
use crate::schema::{Carry, Draft, Id, Note, Presence};

pub(super) fn restate(draft: &mut Draft, first_wire_node: Id, root: Id, dialect: &Dialect) {
    let has_shape = |draft: &Draft, id: Id| draft[id].notes.iter().any(shows_shape);
    if !draft
        .tree
        .ids_from(first_wire_node)
        .any(|id| has_shape(draft, id))
    {
        return;
    }
    let plain = draft.tree.plain_nodes();
    for id in draft.tree.reachable(&[root]) {
        if id < first_wire_node || !has_shape(draft, id) {
            continue;
        }
        let mut node = draft[id];
        if !plain[id.index()] {
            let notes: Vec<Note> = node
                .notes
                .iter()
                .filter_map(|&note| restated(draft, id, note))
                .collect();
            node.notes = draft.slice(&notes);
        }
        let may_stay =
            |keyword: Keyword| id != root || dialect.takes_word(Shape::RootKeyword, keyword.name());
        shed_notes(draft, &mut node, |keyword| {
            dialect.takes(keyword) && may_stay(keyword)
        });
        node.description = node.description.filter(|_| may_stay(Keyword::Description));
        draft[id] = node;
    }
}

/// `None` for a note that has no wire form, such as an example that breaks its schema.
fn restated<'a>(draft: &mut Draft<'a>, id: Id, note: Note<'a>) -> Option<Note<'a>> {
    let value = match note.keyword {
        _ if !shows_shape(&note) => Some(note.value),
        Keyword::PropertyOrdering => wire_order(draft, id, note.value.items()),
        Keyword::Examples => {
            let examples = draft.collect(
                note.value
                    .items()
                    .iter()
                    .filter_map(|&example| encoded(draft, id, example)),
            );
            (!examples.is_empty()).then_some(Json::Array(examples))
        }
        _ => encoded(draft, id, note.value),
    };
    if value != Some(note.value) {
        let rule = if value.is_some() {
            Rule::RestatedNote
        } else {
            Rule::DroppedKeyword
        };
        draft.record(rule, draft[id].at, note.name);
    }
    Some(Note {
        value: value?,
        ..note
    })
}

fn encoded<'a>(draft: &Draft<'a>, id: Id, value: Json<'a>) -> Option<Json<'a>> {
    let wire = Encoder::new(&draft.tree, draft.arena)
        .value(id, value, Place::default())
        .ok()?;
    // The encoder's result borrows from the tree, which is about to change.
    Json::parse(draft.arena, draft.text(&wire.to_string())).ok()
}

fn wire_order<'a>(draft: &Draft<'a>, id: Id, names: &[Json<'a>]) -> Option<Json<'a>> {
    let mut leaves = draft.tree.leaves(id).into_iter().map(|leaf| &draft[leaf]);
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
        draft.collect(
            named
                .chain(entry_lists)
                .map(|property| Json::String(property.name)),
        ),
    ))
}
