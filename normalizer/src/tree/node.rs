//! One schema: its shape, its checks, its annotations, and on the wire how it maps back.

use super::{Carry, Check, Id, Presence};
use crate::json::Json;
use crate::keyword::Keyword;
use crate::place::Place;
use crate::types::Types;

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Node<'a> {
    /// Where it stands in the schema as written.
    pub at: Place<'a>,
    /// `None` if the schema is silent, and empty if nothing can meet it.
    pub types: Option<Types>,
    pub reference: Option<Id>,
    pub literals: Option<&'a [Json<'a>]>,
    /// Whether a single literal is spelt `const`.
    pub constant: bool,

    pub properties: Option<&'a [Property<'a>]>,
    /// In the order written, and with any undeclared names.
    pub required: &'a [&'a str],
    pub patterns: &'a [(&'a str, Id)],
    pub extras: Option<Id>,

    pub prefix: &'a [Id],
    pub items: Option<Id>,

    pub all_of: &'a [Id],
    pub union: &'a [Id],
    /// Whether the union is a `oneOf`.
    pub exclusive: bool,

    pub checks: &'a [Check<'a>],
    pub description: Option<&'a str>,
    pub notes: &'a [Note<'a>],
    /// The keywords in the order written.
    pub order: &'a [Keyword],
    pub carry: Carry<'a>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Property<'a> {
    pub name: &'a str,
    pub schema: Id,
    pub required: bool,
    /// The name in the user's shape.
    pub original: &'a str,
    pub presence: Presence,
    /// For a tag that only the wire requires: the value that its absence stands for.
    pub implied: Option<&'a Json<'a>>,
}

impl<'a> Property<'a> {
    pub fn new(name: &'a str, schema: Id, required: bool) -> Self {
        Property {
            name,
            schema,
            required,
            original: name,
            presence: Presence::Plain,
            implied: None,
        }
    }
}

/// An annotation other than the description, or a keyword that no standard defines.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Note<'a> {
    pub keyword: Keyword,
    pub name: &'a str,
    pub value: Json<'a>,
}

impl<'a> Node<'a> {
    pub fn of_type(at: Place<'a>, types: Types) -> Self {
        Node {
            at,
            types: Some(types),
            ..Node::default()
        }
    }

    pub fn pointing_to(at: Place<'a>, target: Id) -> Self {
        Node {
            at,
            reference: Some(target),
            ..Node::default()
        }
    }

    pub fn any_of(at: Place<'a>, union: &'a [Id]) -> Self {
        Node {
            at,
            union,
            ..Node::default()
        }
    }

    /// The place and the annotations alone.
    pub fn annotations(&self) -> Self {
        let Node {
            at,
            description,
            notes,
            order,
            ..
        } = *self;
        Node {
            at,
            description,
            notes,
            order,
            ..Node::default()
        }
    }

    /// Everything but the annotations.
    pub fn bare(&self) -> Self {
        Node {
            description: None,
            notes: &[],
            ..*self
        }
    }

    pub fn is_annotated(&self) -> bool {
        self.description.is_some() || !self.notes.is_empty()
    }

    pub fn note(&self, keyword: Keyword) -> Option<Json<'a>> {
        self.notes
            .iter()
            .find(|note| note.keyword == keyword)
            .map(|note| note.value)
    }

    pub fn members(&self) -> &'a [Property<'a>] {
        self.properties.unwrap_or_default()
    }

    pub fn property(&self, name: &str) -> Option<&'a Property<'a>> {
        self.members().iter().find(|property| property.name == name)
    }

    pub fn item_schema(&self, index: usize) -> Id {
        self.prefix
            .get(index)
            .copied()
            .or(self.items)
            .unwrap_or(Id::ANY)
    }

    pub fn bound(&self, keyword: Keyword) -> Option<&'a str> {
        self.checks.iter().find_map(|check| match *check {
            Check::Bound(own, limit) if own == keyword => Some(limit),
            _ => None,
        })
    }

    /// A bound on a length or a count.
    pub fn count(&self, keyword: Keyword) -> Option<usize> {
        self.bound(keyword)
            .and_then(|limit| limit.parse::<f64>().ok())
            .map(|limit| limit as usize)
    }

    /// The types that `type` and the literals leave possible.
    pub fn possible_types(&self) -> Types {
        let declared = self.types.unwrap_or(Types::ALL);
        self.literals
            .map_or(declared, |literals| declared & Types::of_all(literals))
    }

    /// The types that its keywords are about, for a schema that declares none.
    pub fn implied_types(&self) -> Option<Types> {
        let checked = self
            .checks
            .iter()
            .map(|check| check.binds())
            .filter(|&types| types != Types::ALL);
        let object = self.shapes_objects().then_some(Types::OBJECT);
        let array = self.shapes_arrays().then_some(Types::ARRAY);
        checked
            .chain(object)
            .chain(array)
            .reduce(|all, types| all | types)
    }

    pub fn shapes_objects(&self) -> bool {
        self.properties.is_some()
            || !self.required.is_empty()
            || !self.patterns.is_empty()
            || self.extras.is_some()
    }

    pub fn shapes_arrays(&self) -> bool {
        !self.prefix.is_empty() || self.items.is_some()
    }

    /// Whether it constrains values other than through `$ref`, `allOf` and its union.
    pub fn constrains_directly(&self) -> bool {
        self.types.is_some() || self.constrains_beyond_type()
    }

    pub fn constrains_beyond_type(&self) -> bool {
        self.literals.is_some()
            || !self.checks.is_empty()
            || self.shapes_objects()
            || self.shapes_arrays()
    }

    pub fn is_composite(&self) -> bool {
        self.reference.is_some() || !self.all_of.is_empty() || !self.union.is_empty()
    }

    /// Whether every value meets it.
    pub fn is_any(&self) -> bool {
        !self.constrains_directly() && !self.is_composite()
    }

    pub fn is_never(&self) -> bool {
        self.types.is_some_and(Types::is_empty)
    }

    /// The schemas of its properties and items.
    pub fn parts(&self) -> impl Iterator<Item = Id> + use<'a> {
        let members = self.members().iter().map(|property| property.schema);
        let patterns = self.patterns.iter().map(|pattern| pattern.1);
        members
            .chain(patterns)
            .chain(self.extras)
            .chain(self.prefix.iter().copied())
            .chain(self.items)
    }

    /// The schemas that apply to the same value, without the target of its reference.
    pub fn in_place(&self) -> impl Iterator<Item = Id> + use<'a> {
        let checked = self.checks.iter().flat_map(|check| check.in_place());
        self.all_of.iter().chain(self.union).copied().chain(checked)
    }

    /// Whether it holds schemas other than those of its properties and items.
    pub fn has_logic(&self) -> bool {
        !self.union.is_empty()
            || !self.all_of.is_empty()
            || self.checks.iter().any(|check| check.holds_schemas())
    }

    /// Calls `visit` on every schema written inside it, and on the target of its reference.
    pub fn for_each_successor(&self, mut visit: impl FnMut(Id)) {
        self.for_each_child(&mut visit);
        if let Some(target) = self.reference {
            visit(target);
        }
    }

    /// Calls `visit` on every schema written inside it.
    pub fn for_each_child(&self, mut visit: impl FnMut(Id)) {
        self.parts().for_each(&mut visit);
        self.all_of
            .iter()
            .chain(self.union)
            .for_each(|&id| visit(id));
        self.checks
            .iter()
            .for_each(|check| check.subschemas().for_each(&mut visit));
    }
}
