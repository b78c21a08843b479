//! Optional properties, for providers that need every property to be required.

use super::{Decoder, Encoder, Fault, Lowering, add_to_description, closed_object, union_of};
use crate::change::Rule;
use crate::dialect::Role;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::options::Nulls;
use crate::place::Place;
use crate::shape::Shape;
use crate::tree::{Carry, Emptiness, Id, Node, Presence, Property};
use crate::types::Types;

/// What a wire property is a part of, in the user's shape.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Container {
    Object,
    /// Here `null` and absence always differ, since `[1, null]` is longer than `[1]`.
    Tuple,
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn property(
        &mut self,
        property: Property<'a>,
        parent: &Node<'a>,
        container: Container,
    ) -> Property<'a> {
        if property.required || self.dialect.takes(Shape::OptionalProperty) {
            return Property {
                schema: self.add_part(property.schema, parent),
                ..property
            };
        }
        self.optional_as_null(property, parent, container)
    }

    /// The property becomes required, and the model gives `null` to leave it out.
    ///
    /// ```text
    /// before: {"properties": {"a": {"type": "string"}}}
    /// openai: {"properties": {"a": {"type": ["string", "null"]}}, "required": ["a"], ...}
    /// ```
    fn optional_as_null(
        &mut self,
        property: Property<'a>,
        parent: &Node<'a>,
        container: Container,
    ) -> Property<'a> {
        let mut wire = self.lower_part(property.schema, parent);
        self.builder.record(Rule::OptionalAsNull, wire.at, "");
        let mut presence = Presence::NullIsAbsent;
        let mut marker = None;
        if self.would_null_be_ambiguous(property.schema, &wire) {
            if container == Container::Object
                && let Some(rule) = self.rule_that_merges_null(property.schema)
            {
                self.builder.record(rule, wire.at, "");
                presence = Presence::NullByDefault;
            } else {
                marker = Some(self.add_null_marker(&mut wire));
            }
        }
        let wire = self.or_null(wire, marker);
        Property {
            schema: self.builder.add(wire),
            required: true,
            presence,
            ..property
        }
    }

    /// Whether the user's schema allows `null`, and the wire has no other way to say it. As JSON
    /// text it has one, which is the string `"null"`.
    fn would_null_be_ambiguous(&self, source: Id, wire: &Node) -> bool {
        let carry = match wire.reference {
            Some(target) => self.builder.tree.resolved(target).carry,
            None => wire.carry,
        };
        let has_null_as_text = matches!(carry, Carry::Text(types) if types.contains(Types::NULL));
        !has_null_as_text && self.types_of(source).contains(Types::NULL)
    }

    /// The rule by which `null` and absence count as the same for an optional property, if they do.
    /// They do for Pydantic's `a: str | None = None`, so no marker is needed.
    ///
    /// ```text
    /// before: {"properties": {"a": {"type": ["string", "null"], "default": null}}}
    /// openai: {"properties": {"a": {"type": ["string", "null"], ...}}, "required": ["a"], ...}
    /// ```
    fn rule_that_merges_null(&self, schema: Id) -> Option<Rule> {
        let default = self.builder[schema].note(Keyword::Default);
        match (self.dialect.options.nulls, default) {
            // To a tool, `null` may mean "clear this field" and absence "leave it as it is".
            (Nulls::Auto, _) if self.dialect.role == Role::Tool => None,
            (Nulls::Auto, Some(Json::Null)) => Some(Rule::NullDefault),
            (Nulls::Merge, _) | (Nulls::LikeSerde, None | Some(Json::Null)) => {
                Some(Rule::MergedNull)
            }
            (Nulls::Auto | Nulls::LikeSerde | Nulls::Distinct, _) => None,
        }
    }

    /// Since `null` now means absence, `{"null": true}` stands for the user's own `null`. This
    /// explains that in the description, and returns the schema of the marker.
    ///
    /// ```text
    /// before: {"properties": {"a": {"type": ["string", "null"]}}}
    /// openai: {"properties": {"a": {"anyOf": [{"type": "string"},
    ///                                         {"properties": {"null": {...}}, ...},
    ///                                         {"type": "null"}], ...}}, ...}
    /// ```
    fn add_null_marker(&mut self, wire: &mut Node<'a>) -> Id {
        self.builder.record(Rule::NullMarker, wire.at, "");
        let sentence = r#"Give null to leave it out, or {"null": true} to set it to null."#;
        add_to_description(self.builder, wire, sentence);
        let flag = self.builder.add(Node::of_type(wire.at, Types::BOOLEAN));
        if self.dialect.takes(Shape::BooleanEnum) {
            self.builder[flag].literals = Some(&[Json::Bool(true)]);
        }
        self.builder.add(Node {
            carry: Carry::NullMarker,
            ..closed_object(self.builder, wire.at, &[("null", flag)])
        })
    }

    /// A wire schema that also allows `null`, and the marker if there is one.
    fn or_null(&mut self, mut wire: Node<'a>, marker: Option<Id>) -> Node<'a> {
        if marker.is_none()
            && let Some(types) = wire.types
        {
            if let Some(literals) = wire.literals
                && !types.contains(Types::NULL)
            {
                let with_null = literals.iter().copied().chain([Json::Null]);
                wire.literals = Some(self.builder.collect(with_null));
            }
            wire.types = Some(types | Types::NULL);
            return wire;
        }
        let bare = self.builder.add(wire.bare());
        let null = self.builder.add(Node::of_type(wire.at, Types::NULL));
        let branches: &[Id] = match marker {
            Some(marker) => &[bare, marker, null],
            None => &[bare, null],
        };
        union_of(self.builder, self.dialect, &wire.annotations(), branches)
    }
}

impl<'v> Encoder<'v> {
    /// The wire form of a property's value. On both sides, `None` is absence.
    pub(super) fn property(
        &self,
        property: &Property<'v>,
        value: Option<Json<'v>>,
        at: Place<'v>,
    ) -> Result<Option<Json<'v>>, Fault<'v>> {
        let value = match (property.implied, value) {
            (Some(&tag), None | Some(Json::Null)) => tag,
            (_, Some(value)) => value,
            (_, None) => return self.absent_property(property, at),
        };
        let node = self.tree.resolved(property.schema);
        let wire = match (property.presence, value) {
            (Presence::NullByDefault, Json::Null) => Json::Null,
            // A wire `null` would mean absence, so another branch has to carry the user's.
            (Presence::NullIsAbsent, Json::Null) if !node.union.is_empty() => {
                self.union(node, value, at, |wire| !wire.is_null())?
            }
            (Presence::NullIsAbsent, _) => match self.value(property.schema, value, at)? {
                Json::Null => return Err(Fault::new(at, "the wire schema has no null here")),
                wire => wire,
            },
            _ => self.value(property.schema, value, at)?,
        };
        Ok(Some(wire))
    }

    /// What the wire holds for a property that the user's value leaves out.
    fn absent_property(
        &self,
        property: &Property<'v>,
        at: Place<'v>,
    ) -> Result<Option<Json<'v>>, Fault<'v>> {
        if matches!(
            property.presence,
            Presence::NullIsAbsent | Presence::NullByDefault
        ) {
            Ok(Some(Json::Null))
        } else if self.tree.resolved(property.schema).carry == Carry::Listed(Emptiness::Absent) {
            Ok(Some(Json::Array(&[])))
        } else if property.required {
            Err(Fault::new(at, "the wire schema requires this property"))
        } else {
            Ok(None)
        }
    }

    pub(super) fn null_marker(&self, node: &Node<'v>) -> Json<'v> {
        Json::Object(self.slice(&[(node.members()[0].name, Json::Bool(true))]))
    }
}

impl<'v> Decoder<'v> {
    /// The user's value, or `None` for absence.
    pub(crate) fn property(
        &mut self,
        property: &Property,
        value: Json<'v>,
        at: Place<'v>,
    ) -> Option<Json<'v>> {
        if value.is_null() && property.presence.reads_null_as_absence() {
            return None;
        }
        let node = &self.tree[property.schema];
        match node.carry {
            Carry::Listed(_) => self.listed(node, value, at),
            _ => Some(self.value(property.schema, value, at)),
        }
    }

    pub(super) fn null_marker(&self, node: &Node<'v>, value: Json<'v>) -> Json<'v> {
        if value.members() == [(node.members()[0].name, Json::Bool(true))] {
            Json::Null
        } else {
            value
        }
    }
}
