//! [`Json`] as the `jsonschema` crate reads it, so that a value is validated where it was parsed.

use std::borrow::Cow;
use std::cell::Cell;
use std::iter::{Copied, Map};
use std::slice::Iter;

use jsonschema::JsonType;
use jsonschema::json::{self, NodeIdentity, cmp};
use serde_json::{Number, Value};

use super::{Decimal, Json, Member};

/// Names this representation of JSON to the validator.
pub(crate) struct InArena;

#[derive(Clone, Copy)]
pub(crate) struct Node<'a>(pub Json<'a>);

pub(crate) struct Object<'a> {
    members: &'a [Member<'a>],
    /// Where the next search starts. Keys are mostly asked for in their order, which then takes linear time.
    next: Cell<usize>,
}

pub(crate) struct Array<'a>(&'a [Json<'a>]);

pub(crate) struct Digits<'a>(&'a str);

impl json::Json for InArena {
    type Node<'a> = Node<'a>;
    type PreparedKey = String;
    type StringBuffer = ();

    // A lookup walks the object, so one pass over its members is never slower than several lookups.
    const KEYS_PER_LOOKUP: usize = 1 << 16;
    const MEMBERS_PER_PROPERTY: usize = 1 << 16;
    const ACYCLIC: bool = true;

    fn prepare_key(key: &str) -> String {
        key.to_owned()
    }

    fn with_string_node<T>(_: &mut (), text: &str, work: impl FnOnce(Node<'_>) -> T) -> T {
        work(Node(Json::String(text)))
    }
}

impl<'a> json::Node<'a, InArena> for Node<'a> {
    type Object = Object<'a>;
    type Array = Array<'a>;
    type Number = Digits<'a>;

    fn as_object(&self) -> Option<Object<'a>> {
        match self.0 {
            Json::Object(members) => Some(Object {
                members,
                next: Cell::new(0),
            }),
            _ => None,
        }
    }

    fn as_array(&self) -> Option<Array<'a>> {
        match self.0 {
            Json::Array(items) => Some(Array(items)),
            _ => None,
        }
    }

    fn as_string(&self) -> Option<Cow<'a, str>> {
        self.0.as_str().map(Cow::Borrowed)
    }

    fn as_number(&self) -> Option<Digits<'a>> {
        match self.0 {
            Json::Number(text) => Some(Digits(text)),
            _ => None,
        }
    }

    fn as_boolean(&self) -> Option<bool> {
        match self.0 {
            Json::Bool(flag) => Some(flag),
            _ => None,
        }
    }

    fn is_null(&self) -> bool {
        self.0.is_null()
    }

    fn json_type(&self) -> JsonType {
        match self.0 {
            Json::Null => JsonType::Null,
            Json::Bool(_) => JsonType::Boolean,
            Json::Number(_) => JsonType::Number,
            Json::String(_) => JsonType::String,
            Json::Array(_) => JsonType::Array,
            Json::Object(_) => JsonType::Object,
        }
    }

    fn equals_value(&self, expected: &Value) -> bool {
        match (self.0, expected) {
            (Json::String(text), _) => expected == text,
            (_, Value::String(_)) => false,
            _ => cmp::equal(&self.to_value(), expected),
        }
    }

    fn to_value(&self) -> Cow<'a, Value> {
        Cow::Owned(self.0.to_shown_value())
    }

    fn identity(&self) -> Option<NodeIdentity> {
        // Parts that share this are equal, and so get the same verdict.
        let identity = self.0.identity();
        let tag = (identity.length as u32) << 3 | u32::from(identity.kind);
        Some(NodeIdentity::tagged(identity.address, tag))
    }
}

impl<'a> json::Object<'a, InArena> for Object<'a> {
    type Node = Node<'a>;
    type MemberName = &'a str;
    type MembersIter = Map<Iter<'a, Member<'a>>, fn(&Member<'a>) -> (&'a str, Node<'a>)>;

    fn len(&self) -> usize {
        self.members.len()
    }

    fn get(&self, key: &String) -> Option<Node<'a>> {
        let mut positions = (self.next.get()..self.members.len()).chain(0..self.next.get());
        let position = positions.find(|&position| self.members[position].0 == key)?;
        self.next.set(position + 1);
        Some(Node(self.members[position].1))
    }

    fn members(&self) -> Self::MembersIter {
        self.members.iter().map(|&(key, value)| (key, Node(value)))
    }
}

impl<'a> json::Array<'a, InArena> for Array<'a> {
    type Node = Node<'a>;
    type ElementsIter = Map<Copied<Iter<'a, Json<'a>>>, fn(Json<'a>) -> Node<'a>>;

    fn len(&self) -> usize {
        self.0.len()
    }

    fn elements(&self) -> Self::ElementsIter {
        self.0.iter().copied().map(Node)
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
