//! One schema: its shape, its checks, its annotations, and on the wire how it maps back.

use super::{Carry, Check, Id, Presence};
use crate::json::Json;
use crate::keyword::Keyword;
use crate::place::Place;
use crate::types::Types;

/// One schema. The default is `{}`, which allows every value.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Node<'a> {
    /// Where it stands in the schema as written.
    pub at: Place<'a>,
    /// `type`. It is `None` if the schema has none, and empty if no value can meet the schema.
    pub types: Option<Types>,
    /// The target of `$ref`.
    pub reference: Option<Id>,
    /// The values of `enum`, or the one value of `const`.
    pub literals: Option<&'a [Json<'a>]>,
    /// Whether a single literal is spelt `const`.
    pub constant: bool,

    /// `properties`. An absent keyword is `None`, which some providers treat differently from `{}`.
    pub properties: Option<&'a [Property<'a>]>,
    /// `required`, in the order written. It may hold names that `properties` does not declare.
    pub required: &'a [&'a str],
    /// `patternProperties`: each pattern, with the schema for the keys that match it.
    pub patterns: &'a [(&'a str, Id)],
    /// `additionalProperties`.
    pub extras: Option<Id>,

    /// `prefixItems`: a schema for each leading position of an array.
    pub prefix: &'a [Id],
    /// `items`: the schema for the items after the prefix.
    pub items: Option<Id>,

    /// The parts of `allOf`, until they are merged.
    pub all_of: &'a [Id],
    /// The branches of `anyOf` or `oneOf`.
    pub union: &'a [Id],
    /// Whether the union is a `oneOf`.
    pub exclusive: bool,

    /// The constraints that give no shape, such as bounds, `pattern` and `not`.
    pub checks: &'a [Check<'a>],
    pub description: Option<&'a str>,
    /// The other annotations, such as `title` and `default`.
    pub notes: &'a [Note<'a>],
    /// The keywords in the order written, which the output keeps.
    pub order: &'a [Keyword],
    /// For a wire node, how its values map back to the user's shape.
    pub carry: Carry<'a>,
}

/// One entry of `properties`.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Property<'a> {
    pub name: &'a str,
    pub schema: Id,
    pub required: bool,
    /// The name in the user's shape. It differs from `name` where the provider refuses it.
    pub original: &'a str,
    pub presence: Presence,
    /// For a tag that is optional for the user and required on the wire: the value to send when
    /// the user's object leaves it out.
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
    /// The keyword as written, which is all that tells unknown keywords apart.
    pub name: &'a str,
    pub value: Json<'a>,
}

impl Note<'_> {
    /// Whether it is `$schema` or an id, which say something of the whole document.
    pub fn is_about_document(&self) -> bool {
        matches!(
            self.keyword,
            Keyword::Schema | Keyword::Id | Keyword::LegacyId
        )
    }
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

    /// The declared properties, if any.
    pub fn members(&self) -> &'a [Property<'a>] {
        self.properties.unwrap_or_default()
    }

    /// The declared properties that are required.
    pub fn required_members(&self) -> impl Iterator<Item = &'a Property<'a>> + use<'a> {
        self.members().iter().filter(|property| property.required)
    }

    pub fn property(&self, name: &str) -> Option<&'a Property<'a>> {
        self.members().iter().find(|property| property.name == name)
    }

    /// The schema for an array's item at this index.
    pub fn item_schema(&self, index: usize) -> Id {
        self.prefix
            .get(index)
            .copied()
            .or(self.items)
            .unwrap_or(Id::ANY)
    }

    /// The limit of a bound such as `minimum`, as written.
    pub fn bound(&self, keyword: Keyword) -> Option<&'a str> {
        self.checks.iter().find_map(|check| match *check {
            Check::Bound(bound, limit) if bound == keyword => Some(limit),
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

    /// Whether it says which keys an object has, or what they hold.
    pub fn shapes_objects(&self) -> bool {
        self.properties.is_some()
            || !self.required.is_empty()
            || !self.patterns.is_empty()
            || self.extras.is_some()
    }

    /// Whether it says what an array's items are.
    pub fn shapes_arrays(&self) -> bool {
        !self.prefix.is_empty() || self.items.is_some()
    }

    /// Whether it constrains values other than through `$ref`, `allOf` and its union.
    pub fn constrains_directly(&self) -> bool {
        self.types.is_some() || self.constrains_beyond_type()
    }

    /// Like [`Self::constrains_directly`], but `type` does not count.
    pub fn constrains_beyond_type(&self) -> bool {
        self.literals.is_some()
            || !self.checks.is_empty()
            || self.shapes_objects()
            || self.shapes_arrays()
    }

    /// Whether it has a `$ref`, an `allOf` or a union.
    pub fn is_composite(&self) -> bool {
        self.reference.is_some() || !self.all_of.is_empty() || !self.union.is_empty()
    }

    /// Whether every value meets it.
    pub fn is_any(&self) -> bool {
        !self.constrains_directly() && !self.is_composite()
    }

    /// Whether it is known to allow no value.
    pub fn is_never(&self) -> bool {
        self.types.is_some_and(Types::is_empty)
    }

    /// Whether its values are the same on the wire as in the user's shape. Only this level counts,
    /// and not the schemas inside it.
    pub fn stands_for_itself(&self) -> bool {
        let is_unchanged = |property: &Property| {
            property.presence == Presence::Plain && property.name == property.original
        };
        self.carry == Carry::Itself && self.members().iter().all(is_unchanged)
    }

    /// The schemas of its properties and items.
    pub fn parts(&self) -> impl Iterator<Item = Id> + use<'a> {
        let members = self.members().iter().map(|property| property.schema);
        let patterns = self.patterns.iter().map(|&(_, schema)| schema);
        members
            .chain(patterns)
            .chain(self.extras)
            .chain(self.prefix.iter().copied())
            .chain(self.items)
    }

    /// The schemas that apply to the same value as it does, such as its branches. The target of
    /// its reference is not among them.
    pub fn in_place(&self) -> impl Iterator<Item = Id> + use<'a> {
        let checked = self.checks.iter().flat_map(|check| check.in_place());
        self.all_of.iter().chain(self.union).copied().chain(checked)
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
        // Most nodes are leaves, and these tests cost less than empty chains do.
        if self.shapes_objects() || self.shapes_arrays() {
            self.parts().for_each(&mut visit);
        }
        for &child in self.all_of.iter().chain(self.union) {
            visit(child);
        }
        for check in self.checks {
            check.subschemas().for_each(&mut visit);
        }
    }
}
