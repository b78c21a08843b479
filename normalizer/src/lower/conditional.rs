//! The nearest shape for an object whose properties depend on conditions: it offers them all, and
//! the exact rule is deferred.

use foldhash::{HashMap, HashSet};

use super::Lowering;
use crate::arena::with_stack;
use crate::change::Rule;
use crate::tree::{Check, Id, Lookup, Node, Property};
use crate::types::Types;

/// What the conditional parts of an object mention.
#[derive(Default)]
struct Mentions<'a> {
    /// Each name, with the schemas that are given for it.
    names: Vec<(&'a str, Vec<Id>)>,
    positions: HashMap<&'a str, usize>,
    patterns: Vec<(&'a str, Id)>,
    has_extras: bool,
    seen: HashSet<Id>,
}

impl<'a> Mentions<'a> {
    fn add(&mut self, name: &'a str, schema: Option<Id>) {
        let position = *self.positions.entry(name).or_insert(self.names.len());
        if position == self.names.len() {
            self.names.push((name, Vec::new()));
        }
        self.names[position].1.extend(schema);
    }
}

impl<'a> Lowering<'a, '_> {
    /// The object with a property for each name that `required` or a conditional part mentions.
    pub(super) fn with_every_name_declared(&mut self, node: &Node<'a>) -> Node<'a> {
        let is_complete =
            node.required.len() == node.members().iter().filter(|own| own.required).count();
        if is_complete && node.checks.is_empty() {
            return *node;
        }
        let mut mentions = Mentions::default();
        node.required
            .iter()
            .for_each(|name| mentions.add(name, None));
        let required = mentions.names.len();
        if node.extras.is_none() {
            let deferred: Vec<Check> = node
                .checks
                .iter()
                .copied()
                .filter(|&check| !self.keeps_logic(check))
                .collect();
            self.mention_checks(&deferred, false, &mut mentions);
        }

        let (mut declared, mut properties) = (Lookup::new(node), node.members().to_vec());
        for (position, (name, schemas)) in mentions
            .names
            .iter()
            .enumerate()
            .filter(|own| declared.find(own.1.0).is_none())
        {
            let schema = match schemas[..] {
                [] => self
                    .builder
                    .tree
                    .schema_of_extra(node, name)
                    .and_then(|id| self.borrowed(id, true))
                    .unwrap_or(Id::ANY),
                [only] => only,
                _ => self
                    .builder
                    .add(Node::any_of(node.at, self.builder.slice(schemas))),
            };
            self.builder.record(
                if position < required {
                    Rule::DeclaredRequired
                } else {
                    Rule::DeclaredConditional
                },
                node.at,
                name,
            );
            properties.push(Property::new(name, schema, position < required));
        }
        // The free keys share the definition too.
        let mut share = |id: Id| {
            if properties.len() > node.members().len() {
                self.borrowed(id, true).unwrap_or(id)
            } else {
                id
            }
        };
        let extras = node.extras.map(&mut share);
        let patterns: Vec<_> = node
            .patterns
            .iter()
            .map(|&(pattern, id)| (pattern, share(id)))
            .collect();
        let is_free =
            node.members().is_empty() && node.patterns.is_empty() && !properties.is_empty();
        Node {
            properties: if properties.is_empty() {
                node.properties
            } else {
                Some(self.builder.slice(&properties))
            },
            patterns: self
                .builder
                .collect(patterns.into_iter().chain(mentions.patterns)),
            extras: extras.or((is_free || mentions.has_extras).then_some(Id::ANY)),
            ..*node
        }
    }

    /// A schema for use in a second place. One that `is_shared` and has parts is referred to, since
    /// copies of copies would multiply.
    fn borrowed(&mut self, schema: Id, is_shared: bool) -> Option<Id> {
        let own = &self.builder[schema];
        let has_parts =
            own.shapes_objects() || own.shapes_arrays() || own.in_place().next().is_some();
        let pointer = Node::pointing_to(own.at, schema);
        self.satisfiable.has(schema).then(|| {
            if is_shared && has_parts {
                self.builder.add(pointer)
            } else {
                schema
            }
        })
    }

    fn mention_checks(
        &mut self,
        checks: &[Check<'a>],
        is_shared: bool,
        mentions: &mut Mentions<'a>,
    ) {
        for &check in checks {
            match check {
                Check::Not(_) => {}
                Check::Unevaluated(_, rest) => {
                    mentions.has_extras |=
                        check.binds() == Types::OBJECT && self.satisfiable.has(rest)
                }
                Check::Opaque(_) => mentions.has_extras = true,
                Check::DependentRequired(name, needed) => [name]
                    .iter()
                    .chain(needed)
                    .for_each(|name| mentions.add(name, None)),
                Check::If {
                    condition,
                    then,
                    otherwise,
                } => {
                    // A condition asks about a property, and leaves it free to be anything else.
                    for leaf in self.builder.tree.leaves(condition) {
                        self.builder[leaf]
                            .members()
                            .iter()
                            .for_each(|own| mentions.add(own.name, Some(Id::ANY)));
                        mentions.has_extras |= !self.builder[leaf].patterns.is_empty();
                    }
                    then.into_iter()
                        .chain(otherwise)
                        .for_each(|arm| self.mention(arm, is_shared, mentions));
                }
                Check::DependentSchema(name, schema) => {
                    mentions.add(name, None);
                    self.mention(schema, is_shared, mentions);
                }
                _ => check
                    .in_place()
                    .for_each(|part| self.mention(part, is_shared, mentions)),
            }
        }
    }

    /// `is_shared` is set behind a reference, where a copy of a property could lead back here.
    fn mention(&mut self, id: Id, is_shared: bool, mentions: &mut Mentions<'a>) {
        if !mentions.seen.insert(id) || !self.satisfiable.has(id) {
            return;
        }
        let node = self.builder[id];
        let mut usable = |schema: Id| self.borrowed(schema, is_shared);
        for property in node.members() {
            usable(property.schema)
                .into_iter()
                .for_each(|schema| mentions.add(property.name, Some(schema)));
        }
        mentions.patterns.extend(
            node.patterns
                .iter()
                .filter_map(|&(pattern, schema)| Some((pattern, usable(schema)?))),
        );
        node.required
            .iter()
            .for_each(|name| mentions.add(name, None));
        mentions.has_extras |= node
            .extras
            .is_some_and(|extras| self.satisfiable.has(extras));
        with_stack(|| {
            self.mention_checks(node.checks, is_shared, mentions);
            node.union
                .iter()
                .for_each(|&branch| self.mention(branch, is_shared, mentions));
            node.reference
                .into_iter()
                .for_each(|target| self.mention(target, true, mentions));
        });
    }
}
