//! How two schemas relate: whether they are the same, and whether a value can meet both.

use super::{Check, Id, Lookup, Node, Property, Tree};
use crate::types::Types;

/// How deep a proof of disjointness may look. Tags sit near the top.
const PROOF_DEPTH: usize = 3;

impl Tree<'_> {
    /// The types that a value of the schema can have, through references and unions.
    pub fn types_of(&self, id: Id) -> Types {
        let mut types = Types::NONE;
        self.for_each_leaf(id, |leaf| types = types | self[leaf].possible_types());
        types
    }

    /// Visits the branches of a schema that are no union and no reference, once each.
    pub fn for_each_leaf(&self, id: Id, mut visit: impl FnMut(Id)) {
        let id = self.resolve(id);
        if self[id].union.is_empty() {
            return visit(id);
        }
        let (mut pending, mut seen) = (vec![id], foldhash::HashSet::default());
        while let Some(id) = pending.pop().map(|id| self.resolve(id)) {
            match self[id].union {
                _ if !seen.insert(id) => {}
                [] => visit(id),
                branches => pending.extend(branches.iter().rev()),
            }
        }
    }

    pub fn leaves(&self, id: Id) -> Vec<Id> {
        let mut leaves = Vec::new();
        self.for_each_leaf(id, |leaf| leaves.push(leaf));
        leaves
    }

    /// Whether a union has several objects, and one has no tag that the user's schema requires.
    pub fn has_untagged_objects(&self, id: Id) -> bool {
        if self[id].union.is_empty() {
            return false;
        }
        let is_tag = |property: &Property| {
            property.required && property.implied.is_none() && self.tag(property.schema).is_some()
        };
        let mut objects = self.leaves(id);
        objects.retain(|&leaf| !self[leaf].members().is_empty());
        objects.len() > 1
            && objects
                .iter()
                .any(|&object| !self[object].members().iter().any(is_tag))
    }

    /// A schema and all that may apply to the same value, once each. What is under `not` is left out.
    pub fn applied_in_place(&self, id: Id) -> Vec<Id> {
        let mut found = vec![id];
        let mut seen = foldhash::HashSet::default();
        let mut next = 0;
        while let Some(node) = found.get(next).map(|&id| &self[id]) {
            let applied = node
                .in_place()
                .chain(node.reference)
                .filter(|&part| !node.checks.contains(&Check::Not(part)));
            found.extend(applied.filter(|&part| seen.insert(part)));
            next += 1;
        }
        found
    }

    /// Whether types, keys or literals prove that no value meets both.
    pub fn are_disjoint(&self, a: Id, b: Id) -> bool {
        self.disjoint_within(a, b, PROOF_DEPTH)
    }

    fn disjoint_within(&self, a: Id, b: Id, depth: usize) -> bool {
        let (first, second) = (self.resolved(a), self.resolved(b));
        if !first.union.is_empty() || !second.union.is_empty() {
            let others = self.leaves(b);
            // Below a union only the first level is compared, or the pairs would multiply.
            let is_apart = |&one: &Id| {
                others
                    .iter()
                    .all(|&other| self.disjoint_within(one, other, depth.min(1)))
            };
            return depth > 0 && self.leaves(a).iter().all(is_apart);
        }
        let common = first.possible_types() & second.possible_types();
        if let (Some(ours), Some(theirs)) = (first.literals, second.literals) {
            let theirs: foldhash::HashSet<_> = theirs.iter().collect();
            return !ours.iter().any(|literal| theirs.contains(literal));
        }
        common.is_empty()
            || common == Types::OBJECT
                && depth > 0
                && (self.excludes(first, second, depth) || self.excludes(second, first, depth))
    }

    /// Whether `first` requires a property that `second` cannot have with the same value.
    fn excludes(&self, first: &Node, second: &Node, depth: usize) -> bool {
        let is_closed = second.extras == Some(Id::NEVER) && second.patterns.is_empty();
        let mut theirs = Lookup::new(second);
        first
            .members()
            .iter()
            .filter(|property| property.required)
            .any(|property| {
                theirs.find(property.name).map_or(is_closed, |own| {
                    self.disjoint_within(property.schema, own.schema, depth - 1)
                })
            })
    }

    /// Whether two schemas would be written alike, and map back alike.
    pub fn are_same(&self, a: Id, b: Id) -> bool {
        let (first, second) = (&self[a], &self[b]);
        let same_lists = |ours: &[Id], theirs: &[Id]| {
            ours.len() == theirs.len()
                && ours.iter().zip(theirs).all(|(&a, &b)| self.are_same(a, b))
        };
        let outline = |node: &Node<'_>| {
            (
                node.types,
                node.reference,
                node.exclusive,
                node.properties.is_some(),
            )
        };
        a == b
            || outline(first) == outline(second)
                && (first.literals, first.checks, first.carry)
                    == (second.literals, second.checks, second.carry)
                && (first.description, first.notes) == (second.description, second.notes)
                && (first.required, first.patterns) == (second.required, second.patterns)
                && first.members().len() == second.members().len()
                && first
                    .members()
                    .iter()
                    .zip(second.members())
                    .all(|(ours, theirs)| {
                        (ours.name, ours.original, ours.presence)
                            == (theirs.name, theirs.original, theirs.presence)
                            && self.are_same(ours.schema, theirs.schema)
                    })
                && same_lists(first.extras.as_slice(), second.extras.as_slice())
                && same_lists(first.items.as_slice(), second.items.as_slice())
                && same_lists(first.prefix, second.prefix)
                && same_lists(first.union, second.union)
                && same_lists(first.all_of, second.all_of)
    }
}
