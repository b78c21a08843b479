//! Merging two schemas of which either may be a reference or a union.

use super::merge::Merger;
use crate::arena::with_stack;
use crate::tree::{Check, Id, Node};
use crate::types::Types;

/// The most branches that multiplying two unions may give.
const MAX_PRODUCT: usize = 64;
/// The most properties that copying an object into the branches of its union may give.
const MAX_COPIES: usize = 2000;

/// Whether the keywords beside an `anyOf` may be copied into its branches.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum AnyOf {
    MayDistribute,
    /// Beside `unevaluatedProperties` or `unevaluatedItems`, every branch that a value meets
    /// counts, so no branch can stand alone.
    StaysWhole,
}

impl AnyOf {
    fn keeps_whole(self, node: &Node) -> bool {
        self == AnyOf::StaysWhole && !node.union.is_empty() && !node.exclusive
    }
}

/// Which of two merged schemas was written first. Its properties come first in the result.
#[derive(Clone, Copy)]
enum WrittenFirst {
    Union,
    Other,
}

impl<'a> Merger<'a, '_> {
    /// One schema for the values that meet both, at the place of `left`.
    pub(super) fn conjoin(&mut self, left: Node<'a>, right: Node<'a>, any_of: AnyOf) -> Node<'a> {
        let is_same_reference = left.reference.is_some() && left.reference == right.reference;
        if right.is_any() || is_same_reference {
            return self.with_annotations_of(left, &right);
        }
        let left_target = self.follow_references(left);
        let right_target = self.follow_references(right);
        // If one side adds nothing, the other stays as it is, and may stay a reference.
        if !any_of.keeps_whole(&right_target)
            && (left.is_any() || adds_nothing(&left_target, &right_target))
        {
            return self.builder.annotate(right, &left);
        }
        if adds_nothing(&right_target, &left_target) {
            return self.with_annotations_of(left, &right);
        }
        if left_target.union.is_empty() && right_target.union.is_empty() {
            return self.intersect(left_target, right_target);
        }
        let annotations = self
            .builder
            .annotate(right_target.annotations(), &left_target);
        let merged = if left_target.union.is_empty() {
            self.conjoin_union(right_target, left_target, WrittenFirst::Other, any_of)
        } else {
            self.conjoin_union(left_target, right_target, WrittenFirst::Union, any_of)
        };
        Node {
            at: left.at,
            order: left.order,
            ..self.builder.annotate(merged.bare(), &annotations)
        }
    }

    /// `node`, with the annotations of `other` added to its own.
    fn with_annotations_of(&self, node: Node<'a>, other: &Node<'a>) -> Node<'a> {
        let inner = Node {
            order: node.order,
            ..self.builder.annotate(node.bare(), other)
        };
        self.builder.annotate(inner, &node)
    }

    /// Merges a union with another schema, which may be a union too.
    fn conjoin_union(
        &mut self,
        union: Node<'a>,
        other: Node<'a>,
        first: WrittenFirst,
        any_of: AnyOf,
    ) -> Node<'a> {
        if !any_of.keeps_whole(&union) && self.is_worth_distributing(&other, &union) {
            self.distribute(union, &other, first)
        } else if other.union.is_empty() {
            let check = self.union_as_check(&union);
            self.intersect(other.bare(), check)
        } else {
            let check = self.union_as_check(&other);
            self.conjoin(union.bare(), check, AnyOf::MayDistribute)
        }
    }

    /// Copies the keywords beside a union into each branch. Several providers refuse keywords
    /// beside `anyOf`, or ignore them.
    ///
    /// ```text
    /// before: {"type": "string", "anyOf": [{"format": "date"}, {"format": "time"}]}
    /// openai-compatible: {"anyOf": [{"type": "string", "format": "date"},
    ///                               {"type": "string", "format": "time"}]}
    /// ```
    fn distribute(&mut self, union: Node<'a>, other: &Node<'a>, first: WrittenFirst) -> Node<'a> {
        let shared = self.builder.add(other.bare());
        self.map_branches(union, |merger, branch| {
            let merged = match first {
                WrittenFirst::Union => merger.both(branch, shared),
                WrittenFirst::Other => merger.both(shared, branch),
            };
            if merged != shared && merged != branch {
                merger.builder[merged].at = merger.builder[branch].at;
            }
            merged
        })
    }

    /// A schema that holds the union as a check, which is not merged any further.
    fn union_as_check(&mut self, union: &Node<'a>) -> Node<'a> {
        self.unmerged += 1;
        let check = Check::Either {
            branches: union.union,
            exclusive: union.exclusive,
        };
        Node {
            at: union.at,
            checks: self.builder.slice(&[check]),
            ..Node::default()
        }
    }

    /// If multiplying the unions among some parts would give too many branches, all but the first
    /// become checks.
    pub(super) fn keep_surplus_unions_as_checks(&mut self, parts: &mut [Node<'a>]) {
        let targets: Vec<Node> = parts
            .iter()
            .map(|&part| self.follow_references(part))
            .collect();
        let sizes = targets.iter().map(|target| target.union.len().max(1));
        if sizes.fold(1, usize::saturating_mul) <= MAX_PRODUCT {
            return;
        }
        let unions = std::iter::zip(parts, targets).filter(|(_, target)| !target.union.is_empty());
        for (part, union) in unions.skip(1) {
            *part = self.union_as_check(&union);
        }
    }

    /// Whether the result stays small, and the branches add enough to be worth their copies.
    fn is_worth_distributing(&mut self, other: &Node<'a>, union: &Node<'a>) -> bool {
        let branches = self.flat_branches(union);
        if !other.union.is_empty() {
            return branches.len() * self.flat_branches(other).len() <= MAX_PRODUCT;
        }
        if other.members().is_empty() {
            return true;
        }
        branches.len() * other.members().len() <= MAX_COPIES
            && branches.iter().any(|branch| self.adds_shape(branch))
    }

    /// The branches of a union, with nested unions opened. It stops once there are too many.
    fn flat_branches(&mut self, union: &Node<'a>) -> Vec<Node<'a>> {
        let mut pending = union.union.to_vec();
        let mut branches = Vec::new();
        while branches.len() <= MAX_COPIES
            && let Some(id) = pending.pop()
        {
            self.merge_in_place(id);
            let branch = self.follow_references(self.builder[id]);
            if branch.union.is_empty() {
                branches.push(branch);
            } else {
                pending.extend(branch.union);
            }
        }
        self.spent += branches.len();
        branches
    }

    /// Whether a branch says more of an object than which properties must be there.
    fn adds_shape(&self, branch: &Node) -> bool {
        branch.parts().any(|part| !self.builder[part].is_any())
            || branch.literals.is_some()
            || branch.types.is_some_and(|types| types != Types::OBJECT)
    }

    /// Replaces each branch of a union and merges it. One that then allows no value is dropped.
    pub(super) fn map_branches(
        &mut self,
        union: Node<'a>,
        mut replace: impl FnMut(&mut Self, Id) -> Id,
    ) -> Node<'a> {
        let mut branches = Vec::with_capacity(union.union.len());
        for &branch in union.union {
            let replacement = replace(self, branch);
            with_stack(|| self.merge_in_place(replacement));
            if !self.builder[replacement].is_never() {
                branches.push(replacement);
            }
        }
        match branches[..] {
            [] => Node {
                types: Some(Types::NONE),
                ..union.annotations()
            },
            [only] => self.builder.annotate(self.builder[only], &union),
            _ => Node {
                union: self.builder.slice(&branches),
                ..union
            },
        }
    }
}

/// Whether `loose` says only `type`, and `strict` allows no other type anyway.
fn adds_nothing(loose: &Node, strict: &Node) -> bool {
    let says_only_type = !loose.constrains_beyond_type() && !loose.is_composite();
    let loose_types = loose.types.unwrap_or(Types::ALL);
    says_only_type && strict.union.is_empty() && loose_types.contains(strict.possible_types())
}
