//! JSON that lives in an arena: cheap to parse, to share and to drop.

mod edit;
mod number;
mod parse;
mod print;

use bumpalo::Bump;
use serde_json::Value;

pub use number::exact_number;
pub(crate) use number::{Decimal, amount};
pub use parse::{MAX_NESTING, SyntaxError, SyntaxFault};
pub(crate) use parse::{OffsetError, repeated_key};
pub(crate) use print::quote;

use crate::arena::{with_arena, with_stack};
use crate::place::{pointer_steps, push_step};

/// A key of an object, and its value.
pub type Member<'a> = (&'a str, Json<'a>);

/// A JSON value that borrows from its text or from an arena. Numbers keep their spelling.
#[derive(Clone, Copy, Debug)]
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

/// A number that a `serde_json::Value` would have to round.
#[derive(Debug)]
pub(crate) struct Inexact {
    pub path: String,
    pub number: String,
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

    /// Views a `serde_json` value. Strings are borrowed.
    pub fn from_value(arena: &'a Bump, value: &'a Value) -> Self {
        with_stack(|| match value {
            Value::Null => Json::Null,
            Value::Bool(flag) => Json::Bool(*flag),
            Value::Number(number) => Json::Number(arena.alloc_str(&number.to_string())),
            Value::String(text) => Json::String(text),
            Value::Array(items) => {
                let items = items.iter().map(|item| Json::from_value(arena, item));
                Json::Array(arena.alloc_slice_fill_iter(items))
            }
            Value::Object(map) => {
                let members = map
                    .iter()
                    .map(|(key, v)| (key.as_str(), Json::from_value(arena, v)));
                Json::Object(arena.alloc_slice_fill_iter(members))
            }
        })
    }

    pub(crate) fn to_value(self) -> Result<Value, Inexact> {
        let under = |step: &str, inner: Inexact| {
            let mut path = String::new();
            push_step(&mut path, step);
            Inexact {
                path: path + &inner.path,
                number: inner.number,
            }
        };
        Ok(match self {
            Json::Null => Value::Null,
            Json::Bool(flag) => Value::Bool(flag),
            Json::String(text) => Value::String(text.to_owned()),
            Json::Number(text) => match exact_number(text) {
                Some(number) => Value::Number(number),
                None => {
                    return Err(Inexact {
                        path: String::new(),
                        number: text.to_owned(),
                    });
                }
            },
            Json::Array(items) => {
                let mut values = Vec::with_capacity(items.len());
                for (index, item) in items.iter().enumerate() {
                    values.push(
                        item.to_value()
                            .map_err(|inner| under(&index.to_string(), inner))?,
                    );
                }
                Value::Array(values)
            }
            Json::Object(members) => {
                let mut map = serde_json::Map::with_capacity(members.len());
                for &(key, value) in members {
                    map.insert(
                        key.to_owned(),
                        value.to_value().map_err(|inner| under(key, inner))?,
                    );
                }
                Value::Object(map)
            }
        })
    }

    /// The value under a key, if this is an object that has it.
    pub fn get(self, key: &str) -> Option<Json<'a>> {
        self.members()
            .iter()
            .find(|member| member.0 == key)
            .map(|member| member.1)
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
}

/// Equality as JSON Schema has it: `1` equals `1.0`, and the order of keys does not count.
impl PartialEq for Json<'_> {
    fn eq(&self, other: &Self) -> bool {
        match (*self, *other) {
            (Json::Null, Json::Null) => true,
            (Json::Bool(a), Json::Bool(b)) => a == b,
            (Json::Number(a), Json::Number(b)) => a == b || Decimal::of(a) == Decimal::of(b),
            (Json::String(a), Json::String(b)) => a == b,
            (Json::Array(a), Json::Array(b)) => a == b,
            (Json::Object(a), Json::Object(b)) => {
                a.len() == b.len() && a.iter().all(|&(key, value)| other.get(key) == Some(value))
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
            Json::Object(members) => members.iter().min_by_key(|member| member.0).hash(state),
        }
    }
}

/// A value that nests past [`MAX_NESTING`], so that printing it could overflow the stack.
pub(crate) struct TooDeep;

pub(crate) fn text_of(value: &Value) -> Result<String, TooDeep> {
    if !nests_at_most(value, MAX_NESTING) {
        return Err(TooDeep);
    }
    Ok(serde_json::to_string(value).expect("a value's keys are strings"))
}

fn nests_at_most(value: &Value, levels: usize) -> bool {
    let fits_below = |part| nests_at_most(part, levels - 1);
    match value {
        Value::Array(items) => levels > 0 && items.iter().all(fits_below),
        Value::Object(members) => levels > 0 && members.values().all(fits_below),
        _ => true,
    }
}

/// The value of a text that this crate wrote, from a schema whose numbers are known to be exact.
pub(crate) fn value_of(text: &str) -> Value {
    with_arena(|arena| {
        let json =
            Json::parse_at_any_depth(arena, text).expect("the text was parsed or written here");
        json.to_value().expect("the schema's numbers were checked")
    })
}
