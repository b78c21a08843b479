//! Properties that an object mentions without declaring them, in `required` or under a condition.
//! A closed wire object has to declare them, or the model could never give them.

use foldhash::{HashMap, HashSet};

use super::Lowering;
use crate::arena::with_stack;
use crate::change::Rule;
use crate::tree::{Check, Id, Lookup, Node, Property};
use crate::types::Types;

/// Whether a schema that is needed in a second place may be copied there.
#[derive(Clone, Copy, PartialEq)]
enum Reuse {
    Copy,
    /// Refer to it if it has parts. Copies of copies would multiply, and a copy of what is behind
    /// a reference could come to hold itself.
    Refer,
}

/// A property name, with each schema that is given for it.
struct Mention<'a> {
    name: &'a str,
    schemas: Vec<Id>,
}

/// What `required` and the conditional parts of an object mention.
#[derive(Default)]
struct Mentions<'a> {
    names: Vec<Mention<'a>>,
    /// Where each name is in `names`.
    positions: HashMap<&'a str, usize>,
    patterns: Vec<(&'a str, Id)>,
    /// Whether some part may call for keys that it does not name.
    has_extras: bool,
    /// The parts that were looked at already.
    seen: HashSet<Id>,
}

impl<'a> Mentions<'a> {
    fn add(&mut self, name: &'a str, schema: Option<Id>) {
        let position = *self.positions.entry(name).or_insert(self.names.len());
        if position == self.names.len() {
            self.names.push(Mention {
                name,
                schemas: Vec::new(),
            });
        }
        self.names[position].schemas.extend(schema);
    }

    fn add_names(&mut self, names: &[&'a str]) {
        for name in names {
            self.add(name, None);
        }
    }
}

impl<'a> Lowering<'a, '_> {
    /// The object with a property for each name that `required` or a conditional part mentions.
    /// The condition itself is deferred.
    ///
    /// ```text
    /// before: {"properties": {"a": {"type": "string"}}, "dependentRequired": {"a": ["b"]}}
    /// anthropic: {"properties": {"a": {"type": "string"}, "b": {...}},
    ///             "description": "With a, also give b.", ...}
    /// ```
    pub(super) fn with_every_name_declared(&mut self, node: &Node<'a>) -> Node<'a> {
        let declares_required = node.required.len() == node.required_members().count();
        if declares_required && node.checks.is_empty() {
            return *node;
        }
        let mut mentions = Mentions::default();
        mentions.add_names(node.required);
        let required_count = mentions.names.len();
        if node.extras.is_none() {
            for &check in node.checks {
                if !self.keeps_logic(check) {
                    self.collect_from_check(check, Reuse::Copy, &mut mentions);
                }
            }
        }
        let properties = self.declare(node, &mentions.names, required_count);

        let mut object = *node;
        let mut patterns = node.patterns.to_vec();
        if properties.len() > node.members().len() {
            object.properties = Some(self.builder.slice(&properties));
            // A new property may refer to the schema of the free keys. Then they do so too.
            let mut refer = |id: Id| self.reused(id, Reuse::Refer).unwrap_or(id);
            object.extras = node.extras.map(&mut refer);
            for (_, schema) in &mut patterns {
                *schema = refer(*schema);
            }
        }
        object.patterns = self
            .builder
            .collect(patterns.into_iter().chain(mentions.patterns));
        // An object that declared nothing took any key, and it still does.
        let was_free =
            node.members().is_empty() && node.patterns.is_empty() && !properties.is_empty();
        if object.extras.is_none() && (was_free || mentions.has_extras) {
            object.extras = Some(Id::ANY);
        }
        object
    }

    /// The object's properties, and then one for each mention that it lacks. The first
    /// `required_count` mentions are those of `required`.
    fn declare(
        &mut self,
        node: &Node<'a>,
        mentions: &[Mention<'a>],
        required_count: usize,
    ) -> Vec<Property<'a>> {
        let mut declared = Lookup::new(node);
        let mut properties = node.members().to_vec();
        for (position, mention) in mentions.iter().enumerate() {
            if declared.find(mention.name).is_some() {
                continue;
            }
            let schema = self.schema_for(mention, node);
            let is_required = position < required_count;
            let rule = if is_required {
                Rule::DeclaredRequired
            } else {
                Rule::DeclaredConditional
            };
            self.builder.record(rule, node.at, mention.name);
            properties.push(Property::new(mention.name, schema, is_required));
        }
        properties
    }

    /// Any of the schemas given for a name. With none, it is what the object allows for free keys.
    fn schema_for(&mut self, mention: &Mention, object: &Node<'a>) -> Id {
        match mention.schemas[..] {
            [] => {
                let as_extra = self.builder.tree.schema_of_extra(object, mention.name);
                as_extra
                    .and_then(|id| self.reused(id, Reuse::Refer))
                    .unwrap_or(Id::ANY)
            }
            [only] => only,
            _ => {
                let branches = self.builder.slice(&mention.schemas);
                self.builder.add(Node::any_of(object.at, branches))
            }
        }
    }

    /// A schema for use in a second place, or `None` if no value meets it.
    fn reused(&mut self, schema: Id, reuse: Reuse) -> Option<Id> {
        if !self.satisfiable.has(schema) {
            return None;
        }
        let node = &self.builder[schema];
        let has_parts =
            node.shapes_objects() || node.shapes_arrays() || node.in_place().next().is_some();
        if reuse == Reuse::Refer && has_parts {
            return Some(self.builder.add(Node::pointing_to(node.at, schema)));
        }
        Some(schema)
    }

    fn collect_from_check(&mut self, check: Check<'a>, reuse: Reuse, mentions: &mut Mentions<'a>) {
        match check {
            Check::Not(_) => {}
            Check::Unevaluated(_, rest) => {
                mentions.has_extras |= check.binds() == Types::OBJECT && self.satisfiable.has(rest);
            }
            Check::Opaque(_) => mentions.has_extras = true,
            Check::DependentRequired(name, needed) => {
                mentions.add(name, None);
                mentions.add_names(needed);
            }
            Check::If {
                condition,
                then,
                otherwise,
            } => {
                self.collect_from_condition(condition, mentions);
                for arm in [then, otherwise].into_iter().flatten() {
                    self.collect_from_schema(arm, reuse, mentions);
                }
            }
            Check::DependentSchema(name, schema) => {
                mentions.add(name, None);
                self.collect_from_schema(schema, reuse, mentions);
            }
            _ => {
                for part in check.in_place() {
                    self.collect_from_schema(part, reuse, mentions);
                }
            }
        }
    }

    /// An `if` only asks about a property, which may have any other value as well.
    fn collect_from_condition(&self, condition: Id, mentions: &mut Mentions<'a>) {
        for leaf in self.builder.tree.leaves(condition) {
            let node = &self.builder[leaf];
            for property in node.members() {
                mentions.add(property.name, Some(Id::ANY));
            }
            mentions.has_extras |= !node.patterns.is_empty();
        }
    }

    fn collect_from_schema(&mut self, id: Id, reuse: Reuse, mentions: &mut Mentions<'a>) {
        if !mentions.seen.insert(id) || !self.satisfiable.has(id) {
            return;
        }
        let node = self.builder[id];
        for property in node.members() {
            if let Some(schema) = self.reused(property.schema, reuse) {
                mentions.add(property.name, Some(schema));
            }
        }
        for &(pattern, schema) in node.patterns {
            if let Some(schema) = self.reused(schema, reuse) {
                mentions.patterns.push((pattern, schema));
            }
        }
        mentions.add_names(node.required);
        mentions.has_extras |= node
            .extras
            .is_some_and(|extras| self.satisfiable.has(extras));
        with_stack(|| {
            for &check in node.checks {
                self.collect_from_check(check, reuse, mentions);
            }
            for &branch in node.union {
                self.collect_from_schema(branch, reuse, mentions);
            }
            if let Some(target) = node.reference {
                self.collect_from_schema(target, Reuse::Refer, mentions);
            }
        });
    }
}
