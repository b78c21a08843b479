//! The intersection of two schemas that are no references and no unions.

use foldhash::HashSet;

use super::merge::Merger;
use crate::json::Decimal;
use crate::keyword::Keyword;
use crate::tree::{Check, Id, Lookup, Node, Property};

impl<'a> Merger<'a, '_> {
    pub(super) fn intersect(&mut self, a: Node<'a>, b: Node<'a>) -> Node<'a> {
        self.spent += 1 + a.members().len() + b.members().len() + a.checks.len() + b.checks.len();
        let mut merged = self.builder.annotate(b.annotations(), &a);
        merged.types = either_or_both(a.types, b.types, |a, b| a & b);
        merged.constant = a.constant || b.constant;
        merged.literals = either_or_both(a.literals, b.literals, |ours, theirs| {
            let theirs: HashSet<_> = theirs.iter().collect();
            self.builder.collect(
                ours.iter()
                    .filter(|literal| theirs.contains(literal))
                    .copied(),
            )
        });
        if merged.possible_types().is_empty() {
            merged.types = Some(merged.possible_types());
            return Node {
                literals: None,
                ..merged
            };
        }

        let mut checks = Vec::with_capacity(a.checks.len() + b.checks.len());
        for (own, other) in [(&a, &b), (&b, &a)] {
            // What counts as undeclared or unevaluated depends on the neighbours, which are about
            // to change. Such a part is also kept whole.
            let is_unevaluated = |check: &&Check| matches!(check, Check::Unevaluated(..));
            let gains_pattern = other
                .patterns
                .iter()
                .any(|new| own.patterns.iter().all(|old| old.0 != new.0));
            let minds_extras = own
                .extras
                .is_some_and(|extras| !self.builder[extras].is_any());
            if own.checks.iter().any(|check| is_unevaluated(&check))
                || minds_extras && gains_pattern
            {
                checks.push(Check::Also(self.builder.add(own.bare())));
            }
            own.checks
                .iter()
                .filter(|check| !is_unevaluated(check))
                .for_each(|&check| tighten(&mut checks, check));
        }
        merged.checks = self.builder.slice(&checks);

        self.intersect_members(&a, &b, &mut merged);
        let positions = 0..a.prefix.len().max(b.prefix.len());

        let prefix: Vec<Id> = positions
            .map(|index| self.both(a.item_schema(index), b.item_schema(index)))
            .collect();
        merged.prefix = self.builder.slice(&prefix);
        merged.items = either_or_both(a.items, b.items, |a, b| self.both(a, b));
        merged
    }

    fn intersect_members(&mut self, a: &Node<'a>, b: &Node<'a>, merged: &mut Node<'a>) {
        if !a.shapes_objects() && !b.shapes_objects() {
            return;
        }
        let mut required = HashSet::default();
        merged.required = self.builder.collect(
            a.required
                .iter()
                .chain(b.required)
                .copied()
                .filter(|name| required.insert(*name)),
        );

        let (mut in_a, mut in_b) = (Lookup::new(a), Lookup::new(b));
        let mut properties = Vec::with_capacity(a.members().len() + b.members().len());
        for own in a.members() {
            let theirs = in_b
                .find(own.name)
                .map_or_else(|| self.as_extra(b, own.name), |twin| twin.schema);
            properties.push(Property::new(
                own.name,
                self.both(own.schema, theirs),
                required.contains(own.name),
            ));
        }
        for own in b
            .members()
            .iter()
            .filter(|own| in_a.find(own.name).is_none())
        {
            let ours = self.as_extra(a, own.name);
            properties.push(Property::new(
                own.name,
                self.both(own.schema, ours),
                required.contains(own.name),
            ));
        }
        merged.properties = a
            .properties
            .or(b.properties)
            .map(|_| self.builder.slice(&properties));

        let mut patterns = a.patterns.to_vec();
        for &(pattern, schema) in b.patterns {
            match patterns.iter_mut().find(|own| own.0 == pattern) {
                Some(own) => own.1 = self.both(own.1, schema),
                None => patterns.push((pattern, schema)),
            }
        }
        merged.patterns = self.builder.slice(&patterns);
        merged.extras = either_or_both(a.extras, b.extras, |a, b| self.both(a, b));
    }

    /// What `additionalProperties` asks of a name that the node does not declare.
    fn as_extra(&self, node: &Node, name: &str) -> Id {
        let has_pattern = || {
            node.patterns
                .iter()
                .any(|(pattern, _)| self.builder.tree.matcher.is_match(pattern, name))
        };
        node.extras.filter(|_| !has_pattern()).unwrap_or(Id::ANY)
    }
}

fn either_or_both<T>(a: Option<T>, b: Option<T>, both: impl FnOnce(T, T) -> T) -> Option<T> {
    match (a, b) {
        (Some(a), Some(b)) => Some(both(a, b)),
        (a, b) => a.or(b),
    }
}

/// Adds a check. Of two bounds of one kind, the tighter stays.
fn tighten<'a>(checks: &mut Vec<Check<'a>>, new: Check<'a>) {
    use Keyword::*;
    for check in checks.iter_mut() {
        match (*check, new) {
            _ if *check == new => return,
            (Check::Bound(own, old), Check::Bound(keyword, limit))
                if own == keyword && own != MultipleOf =>
            {
                let is_lower = matches!(
                    keyword,
                    Minimum | ExclusiveMinimum | MinLength | MinItems | MinProperties
                );
                if Decimal::compare(limit, old).is_gt() == is_lower {
                    *check = new;
                }
                return;
            }
            _ => {}
        }
    }
    checks.push(new);
}
