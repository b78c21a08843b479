//! JSON that lives in an arena: cheap to parse, to share and to drop.

mod edit;
mod number;
mod parse;
mod print;
mod validated;
mod value;

pub use number::exact_number;
pub(crate) use number::{Decimal, amount};
pub use parse::{MAX_NESTING, SyntaxError, SyntaxFault};
pub(crate) use parse::{OffsetError, repeated_key};
pub(crate) use validated::{InArena, KeyIndex, Node as Validated};
pub(crate) use value::{Inexact, TooDeep, text_of, value_of};

use crate::place::pointer_steps;

/// A key of an object, and its value.
pub type Member<'a> = (&'a str, Json<'a>);

/// A JSON value that borrows from its text or from an arena. Numbers keep their spelling.
#[derive(Clone, Copy, Debug)]
// With a tag of one byte, `Bool` would start at the second, and each copy of a value would be unaligned.
#[repr(usize)]
pub enum Json<'a> {
    /// `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A number, as it was written.
    Number(&'a str),
    /// A string, without its escapes.
    String(&'a str),
    /// An array.
    Array(&'a [Json<'a>]),
    /// An object, in the order written. Keys are unique.
    Object(&'a [Member<'a>]),
}

/// Tells one part of a value from all others by its address, at no cost.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Identity {
    kind: u8,
    address: usize,
    length: usize,
}

impl<'a> Json<'a> {
    pub(crate) fn identity(self) -> Identity {
        let (kind, address, length) = match self {
            Json::Null => (0, 0, 0),
            Json::Bool(flag) => (1, usize::from(flag), 0),
            Json::Number(text) => (2, text.as_ptr().addr(), text.len()),
            Json::String(text) => (3, text.as_ptr().addr(), text.len()),
            Json::Array(items) => (4, items.as_ptr().addr(), items.len()),
            Json::Object(members) => (5, members.as_ptr().addr(), members.len()),
        };
        Identity {
            kind,
            address,
            length,
        }
    }

    /// The value under a key, if this is an object that has it.
    pub fn get(self, key: &str) -> Option<Json<'a>> {
        self.members()
            .iter()
            .find(|&&(name, _)| name == key)
            .map(|&(_, value)| value)
    }

    /// The part at a JSON Pointer.
    pub fn pointer(self, pointer: &str) -> Option<Json<'a>> {
        if !pointer.is_empty() && !pointer.starts_with('/') {
            return None;
        }
        pointer_steps(pointer).try_fold(self, |parent, step| match parent {
            Json::Array(items) => items.get(step.parse::<usize>().ok()?).copied(),
            _ => parent.get(&step),
        })
    }

    /// The members of an object; none for anything else.
    pub fn members(self) -> &'a [Member<'a>] {
        match self {
            Json::Object(members) => members,
            _ => &[],
        }
    }

    /// The items of an array; none for anything else.
    pub fn items(self) -> &'a [Json<'a>] {
        match self {
            Json::Array(items) => items,
            _ => &[],
        }
    }

    /// The text of a string.
    pub fn as_str(self) -> Option<&'a str> {
        match self {
            Json::String(text) => Some(text),
            _ => None,
        }
    }

    /// Whether this is `null`.
    pub fn is_null(self) -> bool {
        matches!(self, Json::Null)
    }

    /// Whether this is an object or a boolean.
    pub(crate) fn could_be_schema(self) -> bool {
        matches!(self, Json::Object(_) | Json::Bool(_))
    }
}

/// Equality as JSON Schema has it: `1` equals `1.0`, and the order of keys does not count.
impl PartialEq for Json<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Json::Null, Json::Null) => true,
            (Json::Bool(left), Json::Bool(right)) => left == right,
            (Json::Number(left), Json::Number(right)) => {
                left == right || Decimal::of(left) == Decimal::of(right)
            }
            (Json::String(left), Json::String(right)) => left == right,
            (Json::Array(left), Json::Array(right)) => left == right,
            (Json::Object(left), Json::Object(right)) => {
                left.len() == right.len()
                    && left
                        .iter()
                        .all(|&(key, value)| other.get(key) == Some(value))
            }
            _ => false,
        }
    }
}

impl Eq for Json<'_> {}

impl std::hash::Hash for Json<'_> {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        match *self {
            Json::Null => state.write_u8(0),
            Json::Bool(flag) => flag.hash(state),
            Json::Number(text) => Decimal::of(text).hash(state),
            Json::String(text) => text.hash(state),
            Json::Array(items) => items.hash(state),
            // Equal objects may list their keys in different orders.
            Json::Object(members) => members.iter().min_by_key(|&&(key, _)| key).hash(state),
        }
    }
}
