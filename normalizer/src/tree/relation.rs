//! How two schemas relate: whether they are the same, and whether a value can meet both.

use super::{Check, Id, Lookup, Node, Property, Tree};
use crate::types::Types;

/// How many levels of properties are compared to show that two schemas share no value. What tells
/// objects apart is nearly always close to the top.
const PROOF_DEPTH: usize = 3;
/// The branches of a larger union are not compared pair by pair.
const MAX_PAIRED_BRANCHES: usize = 300;

impl Tree<'_> {
    /// The types that a value of the schema can have, through references and unions.
    pub fn types_of(&self, id: Id) -> Types {
        let mut types = Types::NONE;
        self.for_each_leaf(id, |leaf| types = types | self[leaf].possible_types());
        types
    }

    /// Visits each *leaf* of a schema once. Leaves are what is left after following references and
    /// opening unions, so a schema with neither is its own only leaf.
    pub fn for_each_leaf(&self, id: Id, mut visit: impl FnMut(Id)) {
        let id = self.resolve(id);
        if self[id].union.is_empty() {
            return visit(id);
        }
        let mut pending = vec![id];
        let mut seen = foldhash::HashSet::default();
        while let Some(branch) = pending.pop() {
            let id = self.resolve(branch);
            if !seen.insert(id) {
                continue;
            }
            match self[id].union {
                [] => visit(id),
                branches => pending.extend(branches.iter().rev()),
            }
        }
    }

    /// The leaves that [`Self::for_each_leaf`] visits.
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

    /// A schema and all the others that may apply to the same value, such as its branches and the
    /// arms of its `if`. What is under `not` is left out.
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
    pub fn are_disjoint(&self, left: Id, right: Id) -> bool {
        self.disjoint_within(left, right, PROOF_DEPTH)
    }

    /// Whether no value meets two of the branches, by their tags or else pair by pair.
    pub fn are_all_disjoint(&self, branches: &[Id]) -> bool {
        let is_apart = |(index, &branch): (usize, &Id)| {
            branches[..index]
                .iter()
                .all(|&earlier| self.are_disjoint(branch, earlier))
        };
        self.have_distinct_tags(branches)
            || (branches.len() <= MAX_PAIRED_BRANCHES && branches.iter().enumerate().all(is_apart))
    }

    fn have_distinct_tags(&self, branches: &[Id]) -> bool {
        let tag_under = |name: &str, &branch: &Id| {
            let object =
                Some(self.resolved(branch)).filter(|node| node.types == Some(Types::OBJECT))?;
            self.tag(
                object
                    .required_members()
                    .find(|property| property.name == name)?
                    .schema,
            )
        };
        let mut candidates = branches
            .first()
            .into_iter()
            .flat_map(|&first| self.resolved(first).required_members());
        candidates.any(|property| {
            let mut seen = foldhash::HashSet::default();
            branches
                .iter()
                .all(|branch| tag_under(property.name, branch).is_some_and(|tag| seen.insert(tag)))
        })
    }

    fn disjoint_within(&self, left_id: Id, right_id: Id, depth: usize) -> bool {
        let left = self.resolved(left_id);
        let right = self.resolved(right_id);
        if !left.union.is_empty() || !right.union.is_empty() {
            return depth > 0 && self.have_disjoint_leaves(left_id, right_id);
        }
        if let (Some(left_literals), Some(right_literals)) = (left.literals, right.literals) {
            let in_right: foldhash::HashSet<_> = right_literals.iter().collect();
            return !left_literals
                .iter()
                .any(|literal| in_right.contains(literal));
        }
        let common = left.possible_types() & right.possible_types();
        if common == Types::OBJECT && depth > 0 {
            return self.excludes(left, right, depth) || self.excludes(right, left, depth);
        }
        common.is_empty()
    }

    /// Compares every pair of leaves. It looks only one level down, or the pairs would multiply.
    fn have_disjoint_leaves(&self, left: Id, right: Id) -> bool {
        let right_leaves = self.leaves(right);
        self.leaves(left).into_iter().all(|left_leaf| {
            right_leaves
                .iter()
                .all(|&right_leaf| self.disjoint_within(left_leaf, right_leaf, 1))
        })
    }

    /// Whether `object` requires a property that `other` forbids, or allows only other values for.
    fn excludes(&self, object: &Node, other: &Node, depth: usize) -> bool {
        let is_other_closed = other.extras == Some(Id::NEVER) && other.patterns.is_empty();
        let mut in_other = Lookup::new(other);
        object
            .required_members()
            .any(|property| match in_other.find(property.name) {
                Some(namesake) => self.disjoint_within(property.schema, namesake.schema, depth - 1),
                None => is_other_closed,
            })
    }

    /// Whether two schemas would be written alike, and map back alike.
    pub fn are_same(&self, left_id: Id, right_id: Id) -> bool {
        if left_id == right_id {
            return true;
        }
        let left = &self[left_id];
        let right = &self[right_id];
        have_same_keywords(left, right)
            && self.are_same_properties(left.members(), right.members())
            && self.are_all_same(left.extras.as_slice(), right.extras.as_slice())
            && self.are_all_same(left.items.as_slice(), right.items.as_slice())
            && self.are_all_same(left.prefix, right.prefix)
            && self.are_all_same(left.union, right.union)
            && self.are_all_same(left.all_of, right.all_of)
    }

    fn are_all_same(&self, left: &[Id], right: &[Id]) -> bool {
        left.len() == right.len()
            && std::iter::zip(left, right).all(|(&left, &right)| self.are_same(left, right))
    }

    fn are_same_properties(&self, left: &[Property], right: &[Property]) -> bool {
        left.len() == right.len()
            && std::iter::zip(left, right).all(|(left, right)| {
                left.name == right.name
                    && left.original == right.original
                    && left.presence == right.presence
                    && self.are_same(left.schema, right.schema)
            })
    }
}

/// Compares what can be compared without looking at other nodes.
fn have_same_keywords(left: &Node, right: &Node) -> bool {
    left.types == right.types
        && left.reference == right.reference
        && left.exclusive == right.exclusive
        && left.properties.is_some() == right.properties.is_some()
        && left.literals == right.literals
        && left.checks == right.checks
        && left.carry == right.carry
        && left.description == right.description
        && left.notes == right.notes
        && left.required == right.required
        && left.patterns == right.patterns
}
