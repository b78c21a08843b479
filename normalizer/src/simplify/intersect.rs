//! The intersection of two schemas that are no references and no unions.

use foldhash::HashSet;

use super::merge::Merger;
use super::unevaluated::is_unevaluated;
use crate::json::Decimal;
use crate::keyword::Keyword;
use crate::tree::{Check, Id, Lookup, Node, Property};
use crate::types::Types;

impl<'a> Merger<'a, '_> {
    /// One schema for the values that meet both. Many providers refuse `allOf`, or ignore it.
    ///
    /// ```text
    /// before: {"allOf": [{"minimum": 0}, {"type": "integer", "minimum": 5}]}
    /// openai-compatible: {"type": "integer", "minimum": 5}
    /// ```
    pub(super) fn intersect(&mut self, left: Node<'a>, right: Node<'a>) -> Node<'a> {
        let size = |node: &Node| node.members().len() + node.checks.len();
        self.spent += 1 + size(&left) + size(&right);
        let mut merged = self.builder.annotate(right.annotations(), &left);
        merged.types = either_or_both(left.types, right.types, |left, right| left & right);
        merged.constant = left.constant || right.constant;
        merged.literals = either_or_both(left.literals, right.literals, |left, right| {
            let in_right: HashSet<_> = right.iter().collect();
            let in_both = left.iter().filter(|literal| in_right.contains(literal));
            self.builder.collect(in_both.copied())
        });
        if merged.possible_types().is_empty() {
            return Node {
                types: Some(Types::NONE),
                literals: None,
                ..merged
            };
        }
        merged.checks = self.intersect_checks(&left, &right);
        if left.shapes_objects() || right.shapes_objects() {
            self.intersect_members(&left, &right, &mut merged);
        }
        self.intersect_items(&left, &right, &mut merged);
        merged
    }

    fn intersect_checks(&mut self, left: &Node<'a>, right: &Node<'a>) -> &'a [Check<'a>] {
        let mut checks = Vec::with_capacity(left.checks.len() + right.checks.len());
        let mut conditions = foldhash::HashSet::default();
        for (part, other) in [(left, right), (right, left)] {
            if self.would_change_meaning(part, other) {
                checks.push(Check::Also(self.builder.add(part.bare())));
            }
            for &check in part.checks {
                // A schema may have thousands of conditions, too many to compare in pairs.
                if let Check::If {
                    condition,
                    then,
                    otherwise,
                } = check
                {
                    if conditions.insert((condition, then, otherwise)) {
                        checks.push(check);
                    }
                } else if !is_unevaluated(&check) {
                    add_check(&mut checks, check);
                }
            }
        }
        self.builder.slice(&checks)
    }

    /// `additionalProperties` and the `unevaluated` keywords apply to whatever the keywords beside
    /// them leave over. If merging with `other` changes that, `part` has to be kept whole as well.
    fn would_change_meaning(&self, part: &Node, other: &Node) -> bool {
        let is_new = |pattern: &str| part.patterns.iter().all(|&(known, _)| known != pattern);
        let gains_pattern = other.patterns.iter().any(|&(pattern, _)| is_new(pattern));
        let limits_extras = part
            .extras
            .is_some_and(|extras| !self.builder[extras].is_any());
        part.checks.iter().any(is_unevaluated) || (limits_extras && gains_pattern)
    }

    fn intersect_items(&mut self, left: &Node<'a>, right: &Node<'a>, merged: &mut Node<'a>) {
        let prefix: Vec<Id> = (0..left.prefix.len().max(right.prefix.len()))
            .map(|index| self.both(left.item_schema(index), right.item_schema(index)))
            .collect();
        merged.prefix = self.builder.slice(&prefix);
        merged.items = either_or_both(left.items, right.items, |left, right| {
            self.both(left, right)
        });
    }

    fn intersect_members(&mut self, left: &Node<'a>, right: &Node<'a>, merged: &mut Node<'a>) {
        let mut required = HashSet::default();
        let names = left.required.iter().chain(right.required).copied();
        merged.required = self
            .builder
            .collect(names.filter(|name| required.insert(*name)));
        if left.properties.is_some() || right.properties.is_some() {
            merged.properties = Some(self.intersect_properties(left, right, &required));
        }

        let mut patterns = left.patterns.to_vec();
        for &(pattern, schema) in right.patterns {
            match patterns.iter_mut().find(|(known, _)| *known == pattern) {
                Some((_, left_schema)) => *left_schema = self.both(*left_schema, schema),
                None => patterns.push((pattern, schema)),
            }
        }
        merged.patterns = self.builder.slice(&patterns);
        merged.extras = either_or_both(left.extras, right.extras, |left, right| {
            self.both(left, right)
        });
    }

    /// The properties of `left`, and then those that only `right` has. Each must meet both sides.
    fn intersect_properties(
        &mut self,
        left: &Node<'a>,
        right: &Node<'a>,
        required: &HashSet<&str>,
    ) -> &'a [Property<'a>] {
        let mut in_left = Lookup::new(left);
        let mut in_right = Lookup::new(right);
        let mut properties = Vec::with_capacity(left.members().len() + right.members().len());
        for &Property { name, schema, .. } in left.members() {
            let right_schema = match in_right.find(name) {
                Some(namesake) => namesake.schema,
                None => self.as_extra(right, name),
            };
            let schema = self.both(schema, right_schema);
            properties.push(Property::new(name, schema, required.contains(name)));
        }
        for &Property { name, schema, .. } in right.members() {
            if in_left.find(name).is_none() {
                let schema = self.both(schema, self.as_extra(left, name));
                properties.push(Property::new(name, schema, required.contains(name)));
            }
        }
        self.builder.slice(&properties)
    }

    /// What `additionalProperties` asks of a name that the node does not declare.
    fn as_extra(&self, node: &Node, name: &str) -> Id {
        let matcher = &self.builder.tree.matcher;
        let matches_name = |&(pattern, _): &(&str, Id)| matcher.is_match(pattern, name);
        match node.extras {
            Some(extras) if !node.patterns.iter().any(matches_name) => extras,
            _ => Id::ANY,
        }
    }
}

/// Whichever value there is, or the two combined if there are both.
fn either_or_both<T>(
    left: Option<T>,
    right: Option<T>,
    combine: impl FnOnce(T, T) -> T,
) -> Option<T> {
    match (left, right) {
        (Some(left), Some(right)) => Some(combine(left, right)),
        (left, right) => left.or(right),
    }
}

/// Adds a check unless it is there already. Of two bounds of one kind, the tighter stays.
fn add_check<'a>(checks: &mut Vec<Check<'a>>, new: Check<'a>) {
    use Keyword::*;
    for check in checks.iter_mut() {
        if *check == new {
            return;
        }
        if let (Check::Bound(old_keyword, old_limit), Check::Bound(keyword, limit)) = (*check, new)
            && old_keyword == keyword
            && keyword != MultipleOf
        {
            let is_lower_bound = matches!(
                keyword,
                Minimum | ExclusiveMinimum | MinLength | MinItems | MinProperties
            );
            let order = Decimal::compare(limit, old_limit);
            let is_tighter = if is_lower_bound {
                order.is_gt()
            } else {
                order.is_le()
            };
            if is_tighter {
                *check = new;
            }
            return;
        }
    }
    checks.push(new);
}
