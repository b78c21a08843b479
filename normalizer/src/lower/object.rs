//! Objects: closing them, optional properties as `null`, and aliases for refused names.

use foldhash::HashMap;

use super::codec::Encoded;
use super::{Decoder, Encoder, Fault, Lowering, join, tell};
use crate::change::Rule;
use crate::dialect::Role;
use crate::json::{Json, Member, repeated_key};
use crate::keyword::Keyword;
use crate::names::Names;
use crate::options::Nulls;
use crate::place::Place;
use crate::shape::Shape;
use crate::tree::{Carry, Check, Emptiness, Id, Lookup, Node, Presence, Property, TreeBuilder};
use crate::types::Types;

/// A closed wire object whose fields are all required.
pub(crate) fn record<'a>(
    builder: &TreeBuilder<'a>,
    at: Place<'a>,
    fields: &[(&'a str, Id)],
) -> Node<'a> {
    Node {
        properties: Some(
            builder.collect(
                fields
                    .iter()
                    .map(|&(name, schema)| Property::new(name, schema, true)),
            ),
        ),
        required: builder.collect(fields.iter().map(|field| field.0)),
        extras: Some(Id::NEVER),
        ..Node::of_type(at, Types::OBJECT)
    }
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn object(&mut self, node: &Node<'a>) -> Node<'a> {
        let tagged = self.tags.require(self.builder, node);
        let node = &self.with_every_name_declared(&tagged);
        let mut properties = Vec::with_capacity(node.members().len() + 1);
        for &property in node.members() {
            if self.satisfiable.has(property.schema) {
                let wire = self.property(property, node, true);
                self.defer_patterns(&wire, node);
                properties.push(wire);
            } else {
                let at = node
                    .at
                    .key(self.builder.arena, "properties")
                    .key(self.builder.arena, property.name);
                self.builder
                    .record(Rule::Unsatisfiable, at, "optional property");
            }
        }
        self.alias_names(&mut properties);
        self.with_extras(node, properties)
    }

    /// `patternProperties` binds the declared properties that it matches, too.
    fn defer_patterns(&mut self, property: &Property<'a>, parent: &Node<'a>) {
        if parent.patterns.is_empty()
            || property.schema.is_boolean()
            || self.dialect.takes(Keyword::PatternProperties)
        {
            return;
        }
        let tree = &self.builder.tree;
        let binds = |&&(pattern, id): &&(&str, Id)| {
            !tree.resolved(id).is_any() && tree.matcher.is_match(pattern, property.name)
        };
        let checks: Vec<Check> = parent
            .patterns
            .iter()
            .filter(binds)
            .map(|own| Check::Also(own.1))
            .collect();
        let mut wire = self.builder[property.schema];
        self.defer(&mut wire, &checks);
        self.builder[property.schema] = wire;
    }

    /// `may_equate` is unset where `null` and absence always differ, as in a tuple.
    pub(super) fn property(
        &mut self,
        property: Property<'a>,
        parent: &Node<'a>,
        may_equate: bool,
    ) -> Property<'a> {
        if property.required || self.dialect.takes(Shape::OptionalProperty) {
            return Property {
                schema: self.part_id(property.schema, parent),
                ..property
            };
        }
        let mut wire = self.part(property.schema, parent);
        self.builder.record(Rule::OptionalAsNull, wire.at, "");
        let resolved = wire
            .reference
            .map_or(&wire, |target| self.builder.tree.resolved(target));
        let has_own_null =
            matches!(resolved.carry, Carry::Text(types) if types.contains(Types::NULL));
        let mut presence = Presence::NullIsAbsent;
        let mut marker = None;
        if !has_own_null && self.types_of(property.schema).contains(Types::NULL) {
            if let Some(rule) = self.null_merger(property.schema).filter(|_| may_equate) {
                self.builder.record(rule, wire.at, "");
                presence = Presence::NullByDefault;
            } else {
                self.builder.record(Rule::NullMarker, wire.at, "");
                tell(
                    self.builder,
                    &mut wire,
                    r#"Give null to leave it out, or {"null": true} to set it to null."#,
                );
                marker = Some(self.null_marker(wire.at));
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

    /// The rule by which `null` and absence are one for an optional property, if they are.
    fn null_merger(&self, schema: Id) -> Option<Rule> {
        let default = self.builder[schema].note(Keyword::Default);
        match self.dialect.options.nulls {
            // To a tool, `null` may mean "clear this field" and absence "leave it as it is".
            Nulls::Auto if self.dialect.role == Role::Tool => None,
            Nulls::Auto => default
                .is_some_and(Json::is_null)
                .then_some(Rule::NullDefault),
            Nulls::Merge => Some(Rule::MergedNull),
            Nulls::Distinct => None,
            Nulls::LikeSerde => default
                .is_none_or(Json::is_null)
                .then_some(Rule::MergedNull),
        }
    }

    fn null_marker(&mut self, at: Place<'a>) -> Id {
        let flag = self.builder.add(Node::of_type(at, Types::BOOLEAN));
        if self.dialect.takes(Shape::BooleanEnum) {
            self.builder[flag].literals = Some(&[Json::Bool(true)]);
        }
        self.builder.add(Node {
            carry: Carry::NullMarker,
            ..record(self.builder, at, &[("null", flag)])
        })
    }

    fn or_null(&mut self, mut wire: Node<'a>, marker: Option<Id>) -> Node<'a> {
        if let (Some(types), None) = (wire.types, marker) {
            if let Some(literals) = wire.literals.filter(|_| !types.contains(Types::NULL)) {
                wire.literals = Some(
                    self.builder
                        .collect(literals.iter().copied().chain([Json::Null])),
                );
            }
            return Node {
                types: Some(types | Types::NULL),
                ..wire
            };
        }
        let (bare, null) = (
            self.builder.add(wire.bare()),
            self.builder.add(Node::of_type(wire.at, Types::NULL)),
        );
        let branches: Vec<Id> = [Some(bare), marker, Some(null)]
            .into_iter()
            .flatten()
            .collect();
        join(self.builder, self.dialect, &wire.annotations(), &branches)
    }

    fn alias_names(&mut self, properties: &mut [Property<'a>]) {
        let dialect = self.dialect;
        let is_legal = |name: &str| dialect.takes_property(name);
        if properties.iter().all(|property| is_legal(property.name)) {
            return;
        }
        let mut names: Names = properties.iter().map(|property| property.name).collect();
        for property in properties
            .iter_mut()
            .filter(|property| !is_legal(property.name))
        {
            property.name = names.claim_legal(
                self.builder.arena,
                property.name,
                dialect,
                Shape::PropertyName,
            );
            self.builder.record(
                Rule::AliasedName,
                self.builder[property.schema].at,
                property.name,
            );
        }
    }
}

impl<'v> Encoder<'v> {
    pub(super) fn object(
        &self,
        node: &Node<'v>,
        members: &'v [Member<'v>],
        at: Place<'v>,
    ) -> Encoded<'v> {
        let mut unplaced: HashMap<&str, Json> = members.iter().copied().collect();
        let mut wire = Vec::with_capacity(members.len());
        for property in node
            .members()
            .iter()
            .filter(|property| property.presence != Presence::Spread)
        {
            let value = unplaced.remove(property.original);
            let encoded = self.property(property, value, at.key(self.arena, property.original))?;
            wire.extend(encoded.map(|encoded| (property.name, encoded)));
        }
        let extras = members
            .iter()
            .copied()
            .filter(|member| unplaced.contains_key(member.0))
            .collect();
        self.extras(node, extras, &mut wire, at)?;
        Ok(Json::Object(self.slice(&wire)))
    }

    /// The wire form of a value, or of its absence.
    pub(super) fn property(
        &self,
        property: &Property<'v>,
        value: Option<Json<'v>>,
        at: Place<'v>,
    ) -> Result<Option<Json<'v>>, Fault<'v>> {
        let node = self.tree.resolved(property.schema);
        let value = match (property.implied, value) {
            (Some(&tag), None | Some(Json::Null)) => Some(tag),
            _ => value,
        };
        match (property.presence, value) {
            (Presence::NullIsAbsent, None) | (Presence::NullByDefault, None | Some(Json::Null)) => {
                Ok(Some(Json::Null))
            }
            (_, None) if node.carry == Carry::Listed(Emptiness::Absent) => {
                Ok(Some(Json::Array(&[])))
            }
            (_, None) if property.required => {
                Err(Fault::new(at, "the wire schema requires this property"))
            }
            (_, None) => Ok(None),
            (Presence::NullIsAbsent, Some(Json::Null)) if !node.union.is_empty() => self
                .union(node, Json::Null, at, |wire| !wire.is_null())
                .map(Some),
            (Presence::NullIsAbsent, Some(value)) => {
                match self.value(property.schema, value, at)? {
                    Json::Null => Err(Fault::new(at, "the wire schema has no null here")),
                    wire => Ok(Some(wire)),
                }
            }
            (_, Some(value)) => self.value(property.schema, value, at).map(Some),
        }
    }

    pub(super) fn null_marker(&self, node: &Node<'v>) -> Json<'v> {
        Json::Object(self.slice(&[(node.members()[0].name, Json::Bool(true))]))
    }
}

impl<'v> Decoder<'v> {
    pub(super) fn object(
        &mut self,
        node: &Node<'v>,
        members: &'v [Member<'v>],
        at: Place<'v>,
    ) -> Json<'v> {
        let mut properties = Lookup::new(node);
        let mut decoded = bumpalo::collections::Vec::with_capacity_in(members.len(), self.arena);
        let mut may_repeat = false;
        for &(key, value) in members {
            let Some(property) = properties.find(key) else {
                let schema = self.tree.schema_of_extra(node, key).unwrap_or(Id::ANY);
                decoded.push((key, self.value(schema, value, at.key(self.arena, key))));
                may_repeat = true;
                continue;
            };
            if self.plain[property.schema.index()] && !value.is_null() {
                decoded.push((property.original, value));
            } else if let (Presence::Spread, Json::Array(entries)) = (property.presence, value) {
                decoded.extend_from_slice(
                    self.entries(&self.tree[self.tree.resolve(property.schema)], entries, at)
                        .members(),
                );
                may_repeat = true;
            } else if let Some(value) =
                self.property(property, value, at.key(self.arena, property.original))
            {
                decoded.push((property.original, value));
            }
        }
        if may_repeat {
            self.refuse_repeats(&decoded, at);
        }
        Json::Object(decoded.into_bump_slice())
    }

    pub(super) fn refuse_repeats(&mut self, members: &[Member<'v>], at: Place<'v>) {
        if let Some(key) = repeated_key(members) {
            self.fault(at.key(self.arena, key), "the key is given more than once");
        }
    }

    /// The user's value, or `None` for absence.
    pub(crate) fn property(
        &mut self,
        property: &Property,
        value: Json<'v>,
        at: Place<'v>,
    ) -> Option<Json<'v>> {
        let node = &self.tree[property.schema];
        match node.carry {
            _ if value.is_null() && property.presence.reads_null_as_absence() => None,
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
