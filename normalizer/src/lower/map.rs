//! *Free keys*: those that an object allows without naming them, by `additionalProperties` or
//! `patternProperties`. They are kept, closed off, or carried as a list of entries.

use super::{Lowering, add_to_description};
use crate::change::Rule;
use crate::dialect::Role;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::shape::Shape;
use crate::tree::{Id, Node, Property};
use crate::types::Types;

/// One group of an object's free keys.
#[derive(Clone, Copy)]
pub(super) struct FreeKeys<'a> {
    /// What the keys match, or `None` for all that match no pattern.
    pub pattern: Option<&'a str>,
    /// The schema of their values.
    pub values: Id,
}

impl<'a> Lowering<'a, '_> {
    /// Completes an object whose declared properties are lowered, by the first rule that suits its
    /// free keys.
    pub(super) fn with_free_keys(
        &mut self,
        node: &Node<'a>,
        mut properties: Vec<Property<'a>>,
    ) -> Node<'a> {
        let dialect = self.dialect;
        let is_implicit_map = is_implicit_map(node, properties.len());
        let extras = if is_implicit_map {
            Some(Id::ANY)
        } else {
            node.extras
        };
        let groups = self.free_keys(node.patterns, extras);
        let can_be_object = !properties.is_empty() || dialect.takes(Shape::EmptyObject);
        let takes_map = can_be_object
            && dialect.takes(Shape::Map)
            && dialect.takes(Keyword::AdditionalProperties);
        let is_taken = |group: &FreeKeys| takes_map && self.takes_key_pattern(group);
        let mut wire = Node {
            types: Some(Types::OBJECT),
            required: node.required,
            properties: node.properties,
            ..node.annotations()
        };
        let mut checks = node.checks.to_vec();
        match groups[..] {
            [] if !can_be_object => return self.constant(node, Json::Object(&[])),
            _ if is_implicit_map && can_be_object && dialect.takes(Shape::OpenObject) => {}
            _ if groups.iter().all(is_taken) => {
                self.keep_free_keys(node, &groups, &mut wire);
                self.close_object(node, &mut wire);
            }
            [only] if takes_map && let Some(pattern) = only.pattern => {
                self.defer_key_pattern(node, pattern, only.values, &mut wire);
            }
            [only] if properties.is_empty() => return self.without_properties(node, only),
            _ => {
                wire.extras = Some(Id::NEVER);
                self.add_entry_lists(node, &groups, &mut properties);
                checks.retain(|&check| self.key_schema(check).is_none());
            }
        }
        if node.properties.is_some()
            || !properties.is_empty()
            || self.needs_properties_keyword(&wire)
        {
            self.builder.set_properties(&mut wire, &properties);
        }
        self.keep_or_defer(&mut wire, &checks);
        wire
    }

    /// The groups of free keys that can have a value.
    fn free_keys(&self, patterns: &[(&'a str, Id)], extras: Option<Id>) -> Vec<FreeKeys<'a>> {
        let matching = patterns.iter().map(|&(pattern, values)| FreeKeys {
            pattern: Some(pattern),
            values,
        });
        let others = extras.map(|values| FreeKeys {
            pattern: None,
            values,
        });
        matching
            .chain(others)
            .filter(|group| self.satisfiable.has(group.values))
            .collect()
    }

    fn takes_key_pattern(&self, group: &FreeKeys) -> bool {
        group.pattern.is_none_or(|pattern| {
            self.dialect.takes(Keyword::PatternProperties)
                && crate::pattern::is_taken(pattern, self.dialect)
        })
    }

    /// Whether an object has to say `properties` even if it has none.
    fn needs_properties_keyword(&self, wire: &Node) -> bool {
        let root_needs_it =
            self.dialect.role == Role::Tool || !self.dialect.takes(Shape::RootWithoutProperties);
        wire.extras == Some(Id::NEVER) || (self.depth == 0 && root_needs_it)
    }

    /// Lowers free keys that the provider takes as they are.
    fn keep_free_keys(&mut self, node: &Node<'a>, groups: &[FreeKeys<'a>], wire: &mut Node<'a>) {
        let mut patterns = Vec::new();
        for &FreeKeys { pattern, values } in groups {
            match pattern {
                Some(pattern) => patterns.push((pattern, self.add_part(values, node))),
                None if values == Id::ANY => wire.extras = Some(values),
                None => wire.extras = Some(self.add_part(values, node)),
            }
        }
        wire.patterns = self.builder.slice(&patterns);
    }

    /// Forbids further keys, if the user's schema does or the provider needs it to.
    ///
    /// ```text
    /// before: {"type": "object", "properties": {"a": {"type": "string"}}}
    /// anthropic: {"type": "object", "properties": {"a": {"type": "string"}},
    ///             "additionalProperties": false}
    /// ```
    fn close_object(&mut self, node: &Node<'a>, wire: &mut Node<'a>) {
        let takes_keyword = self.dialect.takes(Keyword::AdditionalProperties);
        let is_silent = node.extras.is_none();
        let may_stay_open = is_silent && takes_keyword && self.dialect.takes(Shape::OpenObject);
        if wire.extras.is_some() || may_stay_open {
            return;
        }
        // Where the provider lacks the keyword, the writer leaves it out.
        wire.extras = Some(Id::NEVER);
        if is_silent && takes_keyword {
            self.builder.record(Rule::ClosedObject, node.at, "");
        } else if !is_silent && !takes_keyword {
            self.builder
                .record(Rule::DroppedKeyword, node.at, "additionalProperties");
        }
    }

    /// For a provider that takes maps but not `patternProperties`. The values stay enforced.
    ///
    /// ```text
    /// before: {"type": "object", "patternProperties": {"^a": {"type": "integer"}}}
    /// gemini: {"type": "object", "additionalProperties": {"type": "integer"},
    ///          "description": "Undeclared keys must match the pattern ^a"}
    /// ```
    fn defer_key_pattern(
        &mut self,
        node: &Node<'a>,
        pattern: &str,
        values: Id,
        wire: &mut Node<'a>,
    ) {
        wire.extras = Some(self.add_part(values, node));
        self.builder
            .record(Rule::DeferredKeyword, node.at, "patternProperties");
        let sentence = format!("Undeclared keys must match the pattern {pattern}");
        add_to_description(self.builder, wire, &sentence);
    }

    /// Lowers an object that is nothing but one group of free keys, which the provider refuses.
    fn without_properties(&mut self, node: &Node<'a>, group: FreeKeys<'a>) -> Node<'a> {
        // If any key and any value will do, entries would enforce no more than text does.
        if group.pattern.is_none() && self.builder.tree.resolved(group.values).is_any() {
            return self.as_text(node, Types::OBJECT, "an object of any keys and values");
        }
        self.map_as_entries(node, group)
    }
}

/// Whether an object that says nothing of free keys needs them all the same. It does if it declares
/// no property, or too few for its `minProperties`.
fn is_implicit_map(node: &Node, property_count: usize) -> bool {
    let has_too_few = node
        .count(Keyword::MinProperties)
        .is_some_and(|minimum| minimum > property_count);
    (node.members().is_empty() || has_too_few) && node.patterns.is_empty() && node.extras.is_none()
}
