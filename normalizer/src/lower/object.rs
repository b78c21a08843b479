//! Objects and their declared properties, with aliases for the names that a provider refuses.

use foldhash::HashMap;

use super::codec::Encoded;
use super::optional::Container;
use super::{Decoder, Encoder, Lowering};
use crate::change::Rule;
use crate::json::{Json, Member, repeated_key};
use crate::keyword::Keyword;
use crate::names::Names;
use crate::place::Place;
use crate::shape::Shape;
use crate::tree::{Check, Id, Lookup, Node, Presence, Property, TreeBuilder};
use crate::types::Types;

/// A wire object that requires all these fields, and allows no others.
pub(crate) fn closed_object<'a>(
    builder: &TreeBuilder<'a>,
    at: Place<'a>,
    fields: &[(&'a str, Id)],
) -> Node<'a> {
    let properties = fields
        .iter()
        .map(|&(name, schema)| Property::new(name, schema, true));
    Node {
        properties: Some(builder.collect(properties)),
        required: builder.collect(fields.iter().map(|&(name, _)| name)),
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
                let wire = self.property(property, node, Container::Object);
                self.defer_matching_patterns(&wire, node);
                properties.push(wire);
            } else {
                self.report_impossible_property(property.name, node);
            }
        }
        self.alias_refused_names(&mut properties);
        self.with_free_keys(node, properties)
    }

    /// An optional property that can have no value is not offered to the model.
    ///
    /// ```text
    /// before: {"properties": {"a": false, "b": {"type": "string"}}}
    /// anthropic: {"properties": {"b": {"type": "string"}}, ...}
    /// ```
    fn report_impossible_property(&mut self, name: &'a str, parent: &Node<'a>) {
        let arena = self.builder.arena;
        let at = parent.at.key(arena, "properties").key(arena, name);
        self.builder
            .record(Rule::Unsatisfiable, at, "optional property");
    }

    /// `patternProperties` also applies to the declared properties whose names match. Where the
    /// provider lacks the keyword, such a property's description gains "Must also match ...".
    fn defer_matching_patterns(&mut self, property: &Property<'a>, parent: &Node<'a>) {
        if parent.patterns.is_empty()
            || property.schema.is_boolean()
            || self.dialect.takes(Keyword::PatternProperties)
        {
            return;
        }
        let tree = &self.builder.tree;
        let mut checks = Vec::new();
        for &(pattern, schema) in parent.patterns {
            if !tree.resolved(schema).is_any() && tree.matcher.is_match(pattern, property.name) {
                checks.push(Check::Also(schema));
            }
        }
        let mut wire = self.builder[property.schema];
        self.defer(&mut wire, &checks);
        self.builder[property.schema] = wire;
    }

    /// Renames the properties whose names the provider refuses. Decoding restores them.
    ///
    /// ```text
    /// before: {"properties": {"a b": {"type": "string"}}}
    /// anthropic: {"properties": {"a_b": {"type": "string"}}, ...}
    /// ```
    fn alias_refused_names(&mut self, properties: &mut [Property<'a>]) {
        let dialect = self.dialect;
        let is_refused = |property: &Property| !dialect.takes_property(property.name);
        if !properties.iter().any(is_refused) {
            return;
        }
        let arena = self.builder.arena;
        let mut names: Names = properties.iter().map(|property| property.name).collect();
        for property in properties {
            if is_refused(property) {
                property.name =
                    names.claim_legal(arena, property.name, dialect, Shape::PropertyName);
                let at = self.builder[property.schema].at;
                self.builder.record(Rule::AliasedName, at, property.name);
            }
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
        for property in node.members() {
            if property.presence == Presence::Spread {
                continue;
            }
            let value = unplaced.remove(property.original);
            let at = at.key(self.arena, property.original);
            if let Some(encoded) = self.property(property, value, at)? {
                wire.push((property.name, encoded));
            }
        }
        let is_unplaced = |&(key, _): &Member| unplaced.contains_key(key);
        let extras = members.iter().copied().filter(is_unplaced).collect();
        self.extras(node, extras, &mut wire, at)?;
        Ok(Json::Object(self.slice(&wire)))
    }
}

impl<'v> Decoder<'v> {
    pub(super) fn object(
        &mut self,
        node: &Node<'v>,
        members: &'v [Member<'v>],
        at: Place<'v>,
    ) -> Json<'v> {
        let mut declared = Lookup::new(node);
        let mut decoded = bumpalo::collections::Vec::with_capacity_in(members.len(), self.arena);
        // A free key may be the same as another, or as the original name of a property.
        let mut has_free_keys = false;
        for &(key, value) in members {
            let Some(property) = declared.find(key) else {
                let schema = self.tree.schema_of_extra(node, key).unwrap_or(Id::ANY);
                decoded.push((key, self.value(schema, value, at.key(self.arena, key))));
                has_free_keys = true;
                continue;
            };
            if self.plain[property.schema.index()] && !value.is_null() {
                decoded.push((property.original, value));
            } else if let (Presence::Spread, Json::Array(entries)) = (property.presence, value) {
                let list = self.tree.resolved(property.schema);
                decoded.extend_from_slice(self.entries(list, entries, at).members());
                has_free_keys = true;
            } else {
                let at = at.key(self.arena, property.original);
                if let Some(value) = self.property(property, value, at) {
                    decoded.push((property.original, value));
                }
            }
        }
        if has_free_keys {
            self.refuse_repeats(&decoded, at);
        }
        let is_same =
            |(new, old): (&Member, &Member)| new.1.identity() == old.1.identity() && new.0 == old.0;
        if decoded.len() == members.len() && decoded.iter().zip(members).all(is_same) {
            // By this, a reply that needed no mapping is known, and need not be printed again.
            return Json::Object(members);
        }
        Json::Object(decoded.into_bump_slice())
    }

    pub(super) fn refuse_repeats(&mut self, members: &[Member<'v>], at: Place<'v>) {
        if let Some(key) = repeated_key(members) {
            self.fault(at.key(self.arena, key), "the key is given more than once");
        }
    }
}
