//! Unions. On the wire they are always in one normal form, so normalizing twice changes nothing
//! more. `branch.rs` maps their values.

use bumpalo::collections::Vec as ArenaVec;

use super::{Lowering, add_to_description};
use crate::arena::with_stack;
use crate::change::Rule;
use crate::dialect::{Dialect, Treatment};
use crate::keyword::Keyword;
use crate::shape::Shape;
use crate::simplify::fold_branches;
use crate::tree::{Id, Node, TreeBuilder};
use crate::types::Types;

/// Branches are compared in pairs only up to this number.
const MAX_COMPARED: usize = 200;

impl<'a> Lowering<'a, '_> {
    pub(super) fn union(&mut self, node: &Node<'a>) -> Node<'a> {
        let mut sources = Vec::new();
        let mut branches = Vec::new();
        for &branch in node.union {
            let source = self.child(branch, node);
            if self.satisfiable.has(branch) {
                let wire = with_stack(|| self.lower_node(source));
                branches.push(self.builder.add(wire));
                sources.push(branch);
            } else {
                self.builder
                    .record(Rule::Unsatisfiable, source.at, "branch");
            }
        }
        let mut outer = node.annotations();
        let may_keep_one_of =
            self.dialect.treatment != Treatment::Enforced && self.dialect.takes(Keyword::OneOf);
        if node.exclusive && !may_keep_one_of {
            self.one_of_as_any_of(&sources, &mut outer);
        }
        let wire = union_of(self.builder, self.dialect, &outer, &branches);
        // Where the schema is only shown to the model, `oneOf` stays if it has the same branches.
        Node {
            exclusive: node.exclusive && may_keep_one_of && wire.union == branches,
            ..wire
        }
    }

    /// Providers do not enforce `oneOf`. `anyOf` means the same if no value meets two branches.
    /// Otherwise the difference is deferred.
    ///
    /// ```text
    /// before: {"oneOf": [{"type": "integer"}, {"type": "number"}]}
    /// openai: {"anyOf": [{"type": "integer"}, {"type": "number"}],
    ///          "description": "Must match exactly one of the alternatives."}
    /// ```
    fn one_of_as_any_of(&mut self, branches: &[Id], wire: &mut Node<'a>) {
        let tree = &self.builder.tree;
        let is_apart_from_earlier = |(position, &branch): (usize, &Id)| {
            branches[..position]
                .iter()
                .all(|&earlier| tree.are_disjoint(branch, earlier))
        };
        if branches.len() <= MAX_COMPARED && branches.iter().enumerate().all(is_apart_from_earlier)
        {
            self.builder.record(Rule::DisjointOneOf, wire.at, "");
        } else {
            self.builder.record(Rule::DeferredKeyword, wire.at, "oneOf");
            let sentence = "Must match exactly one of the alternatives.";
            add_to_description(self.builder, wire, sentence);
        }
    }
}

/// The union of wire schemas, with the annotations of `outer`, in the normal form: no union inside
/// a union, no repeats, `null` last, and folded into one schema if it can be.
pub(crate) fn union_of<'a>(
    builder: &mut TreeBuilder<'a>,
    dialect: &Dialect,
    outer: &Node<'a>,
    branches: &[Id],
) -> Node<'a> {
    let can_annotate_union = dialect.takes_word(Shape::UnionSibling, "description");
    let mut flat = ArenaVec::with_capacity_in(branches.len(), builder.arena);
    let mut pending = ArenaVec::from_iter_in(branches.iter().rev().copied(), builder.arena);
    while let Some(id) = pending.pop() {
        let node = &builder[id];
        let stays_whole = node.exclusive || (node.is_annotated() && can_annotate_union);
        let parts = if stays_whole {
            Vec::new()
        } else {
            split_branch(builder, id)
        };
        let is_same = |&earlier: &Id| builder.tree.are_same(earlier, id);
        if !parts.is_empty() {
            pending.extend(parts.into_iter().rev());
        } else if flat.len() > MAX_COMPARED || !flat.iter().any(is_same) {
            flat.push(id);
        }
    }
    flat.sort_by_key(|&id| builder[id].types == Some(Types::NULL));
    let union = Node {
        union: flat.into_bump_slice(),
        ..*outer
    };
    fold_branches(builder, &union).unwrap_or(union)
}

/// The alternatives within a branch that is a union or has several types, and none for any other.
/// The first of them takes over the branch's annotations.
fn split_branch(builder: &mut TreeBuilder, branch: Id) -> Vec<Id> {
    let node = builder[branch];
    let mut parts = match node.types {
        Some(types) if !types.is_single() => types
            .each()
            .map(|kind| builder.add(part_of_type(builder, &node, kind)))
            .collect(),
        _ => node.union.to_vec(),
    };
    if node.is_annotated()
        && let Some(first) = parts.first_mut()
    {
        *first = builder.add(builder.annotate(builder[*first], &node.annotations()));
    }
    parts
}

/// What a schema says of one of its types, without its annotations.
pub(crate) fn part_of_type<'a>(
    builder: &TreeBuilder<'a>,
    node: &Node<'a>,
    kind: Types,
) -> Node<'a> {
    let mut part = Node::of_type(node.at, kind);
    if kind == Types::NULL {
        return part;
    }
    if let Some(literals) = node.literals {
        let of_kind = literals
            .iter()
            .filter(|&&literal| kind.contains(Types::of(literal)));
        part.literals = Some(builder.collect(of_kind.copied()));
    }
    let checks = node.checks.iter().filter(|check| check.binds().meets(kind));
    part.checks = builder.collect(checks.copied());
    if node.carry.wire_type() == kind {
        part.carry = node.carry;
    }
    match kind {
        Types::OBJECT => Node {
            properties: node.properties,
            required: node.required,
            patterns: node.patterns,
            extras: node.extras,
            ..part
        },
        Types::ARRAY => Node {
            prefix: node.prefix,
            items: node.items,
            ..part
        },
        _ => part,
    }
}
