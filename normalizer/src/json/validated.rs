//! [`Json`] as the `jsonschema` crate reads it, so that a value is validated where it was parsed.

use std::borrow::Cow;
use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::slice::Iter;

use jsonschema::JsonType;
use jsonschema::json::{self, NodeIdentity, cmp};
use serde_json::{Number, Value};

use super::{Decimal, Json, Member};

/// Names this representation of JSON to the validator.
pub(crate) struct InArena;

/// An object with more members than this is searched through an index.
const WIDE: usize = 32;

/// For each wide object that has been searched, by its address and length: its positions, in the order of their keys.
/// It serves one validation.
#[derive(Default)]
pub(crate) struct KeyIndex(RefCell<BTreeMap<(usize, usize), Vec<usize>>>);

#[derive(Clone, Copy)]
pub(crate) struct Node<'a> {
    pub json: Json<'a>,
    pub index: &'a KeyIndex,
}

pub(crate) struct Object<'a> {
    members: &'a [Member<'a>],
    index: &'a KeyIndex,
    /// The member after the last that was found. Keys are mostly asked for in their order.
    next: Cell<usize>,
}

/// The items of an array, or the members of an object.
pub(crate) struct Parts<'a, T> {
    parts: Iter<'a, T>,
    index: &'a KeyIndex,
}

pub(crate) struct Digits<'a>(&'a str);

impl json::Json for InArena {
    type Node<'a> = Node<'a>;
    type PreparedKey = String;
    type StringBuffer = ();

    // One pass over the members of an object that is not wide is never slower than several lookups.
    const KEYS_PER_LOOKUP: usize = WIDE;
    const MEMBERS_PER_PROPERTY: usize = WIDE;
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.to_owned()
    }

    fn with_string_node<T>(_: &mut (), text: &str, work: impl FnOnce(Node<'_>) -> T) -> T {
        work(Node {
            json: Json::String(text),
            index: &KeyIndex::default(),
        })
    }
}

impl<'a> json::Node<'a, InArena> for Node<'a> {
    type Object = Object<'a>;
    type Array = Parts<'a, Json<'a>>;
    type Number = Digits<'a>;

    fn as_object(&self) -> Option<Object<'a>> {
        match self.json {
            Json::Object(members) => Some(Object {
                members,
                index: self.index,
                next: Cell::new(0),
            }),
            _ => None,
        }
    }

    fn as_array(&self) -> Option<Self::Array> {
        match self.json {
            Json::Array(items) => Some(Parts {
                parts: items.iter(),
                index: self.index,
            }),
            _ => None,
        }
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        self.json.as_str().map(Cow::Borrowed)
    }

    fn as_number(&self) -> Option<Digits<'a>> {
        match self.json {
            Json::Number(text) => Some(Digits(text)),
            _ => None,
        }
    }

    fn as_boolean(&self) -> Option<bool> {
        match self.json {
            Json::Bool(flag) => Some(flag),
            _ => None,
        }
    }

    fn is_null(&self) -> bool {
        self.json.is_null()
    }

    fn json_type(&self) -> JsonType {
        match self.json {
            Json::Null => JsonType::Null,
            Json::Bool(_) => JsonType::Boolean,
            Json::Number(_) => JsonType::Number,
            Json::String(_) => JsonType::String,
            Json::Array(_) => JsonType::Array,
            Json::Object(_) => JsonType::Object,
        }
    }

    fn equals_value(&self, expected: &Value) -> bool {
        match (self.json, expected) {
            (Json::String(text), _) => expected == text,
            (Json::Number(text), Value::Number(number)) => {
                cmp::equal_numbers(&Digits(text), number)
            }
            (Json::Bool(flag), _) => expected == flag,
            (Json::Null, _) => expected.is_null(),
            (Json::Array(items), Value::Array(others)) => {
                items.len() == others.len()
                    && items
                        .iter()
                        .zip(others)
                        .all(|(&json, other)| Node { json, ..*self }.equals_value(other))
            }
            (Json::Object(members), Value::Object(others)) => {
                let has_equal = |&(key, json): &Member| {
                    others
                        .get(key)
                        .is_some_and(|other| Node { json, ..*self }.equals_value(other))
                };
                members.len() == others.len() && members.iter().all(has_equal)
            }
            _ => false,
        }
    }

    fn to_value(&self) -> Cow<'a, Value> {
        Cow::Owned(self.json.to_shown_value())
    }

    fn identity(&self) -> Option<NodeIdentity> {
        // Parts that share this are equal, and so get the same verdict.
        let identity = self.json.identity();
        let tag = (identity.length as u32) << 3 | u32::from(identity.kind);
        Some(NodeIdentity::tagged(identity.address, tag))
    }
}

impl KeyIndex {
    fn position(&self, members: &[Member], key: &str) -> Option<usize> {
        if members.len() <= WIDE {
            return members.iter().position(|&(name, _)| name == key);
        }
        let key_at = |&position: &usize| members[position].0;
        let mut objects = self.0.borrow_mut();
        let sorted = objects
            .entry((members.as_ptr().addr(), members.len()))
            .or_insert_with(|| {
                let mut positions = Vec::from_iter(0..members.len());
                positions.sort_unstable_by_key(key_at);
                positions
            });
        Some(sorted[sorted.binary_search_by_key(&key, key_at).ok()?])
    }
}

impl<'a> json::Object<'a, InArena> for Object<'a> {
    type Node = Node<'a>;
    type MemberName = &'a str;
    type MembersIter = Parts<'a, Member<'a>>;

    fn len(&self) -> usize {
        self.members.len()
    }

    fn get(&self, key: &String) -> Option<Node<'a>> {
        let position = match self.members.get(self.next.get()) {
            Some(&(name, _)) if name == key => self.next.get(),
            _ => self.index.position(self.members, key)?,
        };
        self.next.set(position + 1);
        Some(Node {
            json: self.members[position].1,
            index: self.index,
        })
    }

    fn members(&self) -> Self::MembersIter {
        Parts {
            parts: self.members.iter(),
            index: self.index,
        }
    }
}

impl<'a> json::Array<'a, InArena> for Parts<'a, Json<'a>> {
    type Node = Node<'a>;
    type ElementsIter = Self;

    fn len(&self) -> usize {
        self.parts.len()
    }

    fn elements(&self) -> Self {
        Parts {
            parts: self.parts.clone(),
            index: self.index,
        }
    }
}

impl<'a> Iterator for Parts<'a, Json<'a>> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        let &json = self.parts.next()?;
        Some(Node {
            json,
            index: self.index,
        })
    }
}

impl<'a> Iterator for Parts<'a, Member<'a>> {
    type Item = (&'a str, Node<'a>);

    fn next(&mut self) -> Option<Self::Item> {
        let &(key, json) = self.parts.next()?;
        Some((
            key,
            Node {
                json,
                index: self.index,
            },
        ))
    }
}

impl json::JsonNumber for Digits<'_> {
    fn as_u64(&self) -> Option<u64> {
        self.0.parse().ok()
    }

    fn as_i64(&self) -> Option<i64> {
        self.0.parse().ok()
    }

    fn as_f64(&self) -> Option<f64> {
        self.0
            .parse()
            .ok()
            .filter(|number: &f64| number.is_finite())
    }

    fn as_str(&self) -> Cow<'_, str> {
        Cow::Borrowed(self.0)
    }

    /// A number that serde_json cannot hold is refused before or after validation, whatever stands in here.
    fn to_number(&self) -> Cow<'_, Number> {
        Cow::Owned(self.0.parse().unwrap_or(Number::from(0)))
    }

    fn is_integer(&self) -> bool {
        self.is_written_as_integer() || Decimal::of(self.0).is_integer()
    }

    fn is_written_as_integer(&self) -> bool {
        !self
            .0
            .bytes()
            .any(|byte| matches!(byte, b'.' | b'e' | b'E'))
    }
}
