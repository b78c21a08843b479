//! Encoding and decoding. Both walk a wire schema and a value side by side, and hand each node to
//! the file whose rule made it.

use std::cell::RefCell;

use bumpalo::Bump;
use foldhash::HashMap;

use crate::arena::with_stack;
use crate::error::FieldError;
use crate::json::{Identity, Json};
use crate::options::Options;
use crate::place::Place;
use crate::repair::{Branch, Repair};
use crate::tree::{Carry, Id, Tree};
use crate::types::Types;

/// A part of a value that cannot be mapped, by its place in the user's shape.
#[derive(Clone)]
pub(crate) struct Fault<'v> {
    pub at: Place<'v>,
    pub message: String,
}

impl<'v> Fault<'v> {
    pub fn new(at: Place<'v>, message: impl Into<String>) -> Self {
        Fault {
            at,
            message: message.into(),
        }
    }
}

impl From<Fault<'_>> for FieldError {
    fn from(fault: Fault) -> Self {
        FieldError::new(fault.at.pointer(), fault.message)
    }
}

/// A wire value, or why there is none.
pub(super) type Encoded<'v> = Result<Json<'v>, Fault<'v>>;

/// Maps a valid value to its wire form.
pub(crate) struct Encoder<'v> {
    pub tree: &'v Tree<'v>,
    pub arena: &'v Bump,
    /// The outcome for each union and value so far. Without it, nested unions would take
    /// exponential time.
    known: RefCell<HashMap<(Id, Identity), Encoded<'v>>>,
}

impl<'v> Encoder<'v> {
    pub fn new(tree: &'v Tree<'v>, arena: &'v Bump) -> Self {
        Encoder {
            tree,
            arena,
            known: RefCell::default(),
        }
    }

    pub fn value(&self, id: Id, value: Json<'v>, at: Place<'v>) -> Encoded<'v> {
        let node = self.tree.resolved(id);
        if !node.union.is_empty() {
            return self.remembered_union(self.tree.resolve(id), value, at);
        }
        let kind = Types::of(value);
        // Whether values of this type go on the wire as what they are.
        let passes_through = node
            .types
            .is_none_or(|types| (types - node.carry.wire_type()).contains(kind));
        match (node.carry, value) {
            (Carry::Text(types), _) if types.contains(kind) => Ok(self.text(value)),
            (Carry::Aliases(aliases), _) => self.literal(node, aliases, value, at),
            (Carry::Entries(_), Json::Object(members)) => self.entries(node, members, at),
            (Carry::Tuple, Json::Array(items)) => self.tuple(node, items, at),
            (Carry::NullMarker, Json::Null) => Ok(self.null_marker(node)),
            (Carry::Listed(emptiness), _) => self.listed(node, emptiness, value, at),
            (Carry::Wrapped, _) if !passes_through => self.wrapped(node, value, at),
            _ if !passes_through => Err(Fault::new(
                at,
                format!("the wire schema has no {} here", kind.name()),
            )),
            (_, Json::Object(members)) => self.object(node, members, at),
            (_, Json::Array(items)) => self.array(node, items, at, 0),
            _ => Ok(value),
        }
    }

    fn remembered_union(&self, id: Id, value: Json<'v>, at: Place<'v>) -> Encoded<'v> {
        let encode = || with_stack(|| self.union(&self.tree[id], value, at, |_| true));
        let has_parts = !value.members().is_empty() || !value.items().is_empty();
        if !has_parts {
            return encode();
        }
        let key = (id, value.identity());
        if let Some(known) = self.known.borrow().get(&key) {
            return known.clone();
        }
        let encoded = encode();
        self.known.borrow_mut().insert(key, encoded.clone());
        encoded
    }

    pub(super) fn slice<T: Copy>(&self, items: &[T]) -> &'v [T] {
        self.arena.alloc_slice_copy(items)
    }
}

/// Maps a reply back to the user's shape.
///
/// A part that is not in its wire shape is left as it is, for the validator to judge.
pub(crate) struct Decoder<'v> {
    pub tree: &'v Tree<'v>,
    pub arena: &'v Bump,
    /// For each node, whether its values need no mapping. See [`Tree::plain_nodes`].
    pub plain: &'v [bool],
    pub options: Options,
    /// How many strings of JSON text were parsed, as a repair, on the way to here.
    pub text_level: usize,
    pub faults: Vec<Fault<'v>>,
    pub repairs: Vec<Repair>,
    pub branches: Vec<Branch>,
}

impl<'v> Decoder<'v> {
    pub fn value(&mut self, id: Id, value: Json<'v>, at: Place<'v>) -> Json<'v> {
        if self.plain[id.index()] {
            return value;
        }
        if let Json::String(text) = value
            && let Some(mapped) = self.stray_text(id, text, at)
        {
            return mapped;
        }
        let node = self.tree.resolved(id);
        match (node.carry, value) {
            _ if !node.union.is_empty() => with_stack(|| self.union(node, value, at)),
            (Carry::Text(types), Json::String(text)) => self.text(types, text, at),
            (Carry::Aliases(aliases), Json::String(text)) => self.literal(node, aliases, text, at),
            (Carry::Entries(_), Json::Array(entries)) => self.entries(node, entries, at),
            (Carry::Tuple, Json::Object(_)) => self.tuple(node, value, at),
            (Carry::NullMarker, Json::Object(_)) => self.null_marker(node, value),
            (Carry::Wrapped, _) => self.wrapped(node, value, at),
            (Carry::Listed(_), _) => self.listed(node, value, at).unwrap_or(Json::Null),
            (Carry::Itself, Json::Object(members)) => self.object(node, members, at),
            (Carry::Itself, Json::Array(items)) => self.array(node, items, at),
            _ => value,
        }
    }

    /// Notes a fault. It returns a stand-in value, so that the walk goes on and finds any others.
    pub(crate) fn fault(&mut self, at: Place<'v>, message: impl Into<String>) -> Json<'v> {
        self.faults.push(Fault::new(at, message));
        Json::Null
    }
}
