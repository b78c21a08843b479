//! Where a stream stands in the wire value: the open containers, and the place of the next value.

use super::partial::Surprise;
use crate::tree::{Id, Node, Presence, Tree};

/// Where the next value goes.
pub(super) struct Slot {
    /// `None` for a value that stands for itself throughout.
    pub schema: Option<Id>,
    pub key: Option<String>,
    pub null_is_absent: bool,
    /// The value is a list of entries, or one of them, for the open object, or the rest of a tuple.
    pub spreads: bool,
}

impl Slot {
    pub fn new(schema: Option<Id>, key: Option<String>) -> Self {
        Slot {
            schema,
            key,
            null_is_absent: false,
            spreads: false,
        }
    }
}

/// An open container of the wire value. Its `schema` is `None` if it stands for itself throughout.
pub(super) enum Frame {
    Object {
        schema: Option<Id>,
        keys: KeysSeen,
    },
    Array {
        schema: Option<Id>,
        length: usize,
    },
    /// A list of entries that stands for a map.
    Entries {
        schema: Id,
        /// Unset if the entries go into the object around the list.
        opened_object: bool,
    },
    /// An object that stands for an array, with the number of its fields that have come.
    Tuple {
        schema: Id,
        fields_seen: usize,
    },
    /// The list of a tuple's items after its last position, with their schema.
    Rest {
        item: Id,
    },
    /// An object or a list around one value.
    Wrapper {
        schema: Id,
        /// Where that value goes, until it has come.
        waiting: Option<Destination>,
    },
}

/// The key that a wrapped value goes under; `None` in an array and at the root.
pub(super) struct Destination {
    pub key: Option<String>,
}

/// The declared properties of an open object that have come so far.
#[derive(Default)]
pub(super) struct KeysSeen {
    /// By position. An absent value leaves no key behind, so repeats are looked for here.
    seen: Vec<bool>,
    /// Keys mostly come in the schema's order, so the search starts here.
    likely_next: usize,
}

impl KeysSeen {
    pub fn slot_for(&mut self, key: &str, object: &Node, tree: &Tree) -> Result<Slot, Surprise> {
        let properties = object.members();
        let mut positions = (self.likely_next..properties.len()).chain(0..self.likely_next);
        let Some(position) = positions.find(|&position| properties[position].name == key) else {
            return Ok(Slot::new(
                tree.schema_of_extra(object, key),
                Some(key.to_owned()),
            ));
        };
        self.likely_next = position + 1;
        self.seen.resize(properties.len(), false);
        if self.seen[position] {
            return Err(Surprise);
        }
        self.seen[position] = true;
        let property = &properties[position];
        let spreads = property.presence == Presence::Spread;
        Ok(Slot {
            schema: Some(property.schema),
            key: if spreads {
                None
            } else {
                Some(property.original.to_owned())
            },
            null_is_absent: property.presence.reads_null_as_absence(),
            spreads,
        })
    }
}
