//! Unions. On the wire they are always in one normal form, which makes the output a fixed point.

use super::codec::Encoded;
use super::{Decoder, Encoder, Fault, Lowering, tell};
use crate::arena::with_stack;
use crate::change::Rule;
use crate::dialect::{Dialect, Treatment};
use crate::json::Json;
use crate::keyword::Keyword;
use crate::place::Place;
use crate::repair::Branch;
use crate::shape::Shape;
use crate::simplify::fold_branches;
use crate::tree::{Carry, Id, Node, Presence, Property, Strictness, Tree, TreeBuilder};
use crate::types::Types;

/// Branches are compared in pairs only up to this number.
const MAX_COMPARED: usize = 200;

impl<'a> Lowering<'a, '_> {
    pub(super) fn union(&mut self, node: &Node<'a>) -> Node<'a> {
        let (mut live, mut branches) = (Vec::new(), Vec::new());
        for &branch in node.union {
            let source = if branch.is_boolean() {
                Node {
                    at: node.at,
                    ..Node::default()
                }
            } else {
                self.builder[branch]
            };
            if self.satisfiable.has(branch) {
                let wire = with_stack(|| self.node(&source));
                branches.push(self.builder.add(wire));
                live.push(branch);
            } else {
                self.builder
                    .record(Rule::Unsatisfiable, source.at, "branch");
            }
        }
        let mut outer = node.annotations();
        let keeps_one_of =
            self.dialect.treatment != Treatment::Enforced && self.dialect.takes(Keyword::OneOf);
        if node.exclusive && !keeps_one_of {
            let tree = &self.builder.tree;
            let is_apart =
                |(index, &a): (usize, &Id)| live[..index].iter().all(|&b| tree.are_disjoint(a, b));
            if live.len() <= MAX_COMPARED && live.iter().enumerate().all(is_apart) {
                self.builder.record(Rule::DisjointOneOf, node.at, "");
            } else {
                self.builder.record(Rule::DeferredKeyword, node.at, "oneOf");
                tell(
                    self.builder,
                    &mut outer,
                    "Must match exactly one of the alternatives.",
                );
            }
        }
        let joined = join(self.builder, self.dialect, &outer, &branches);
        // As advice, `oneOf` may stay if its branches are still the user's own.
        Node {
            exclusive: node.exclusive && keeps_one_of && joined.union == branches,
            ..joined
        }
    }
}

/// The union of wire schemas under the annotations of `outer`: flat, without repeats, with `null`
/// last, and folded if it can be.
pub(crate) fn join<'a>(
    builder: &mut TreeBuilder<'a>,
    dialect: &Dialect,
    outer: &Node<'a>,
    branches: &[Id],
) -> Node<'a> {
    let can_annotate_union = dialect.takes_word(Shape::UnionSibling, "description");
    let mut flat = Vec::with_capacity(branches.len());
    let mut pending: Vec<Id> = branches.iter().rev().copied().collect();
    while let Some(id) = pending.pop() {
        let node = builder[id];
        let stays_whole = node.exclusive || node.is_annotated() && can_annotate_union;
        let mut parts = match node.types {
            _ if stays_whole => Vec::new(),
            Some(types) if !types.is_single() => types
                .each()
                .map(|one| builder.add(part_of_type(builder, &node, one)))
                .collect(),
            _ => node.union.to_vec(),
        };
        match parts.first_mut() {
            Some(first) if node.is_annotated() => {
                *first = builder.add(builder.annotate(builder[*first], &node.annotations()))
            }
            Some(_) => {}
            None if flat.len() <= MAX_COMPARED
                && flat.iter().any(|&own| builder.tree.are_same(own, id)) => {}
            None => flat.push(id),
        }
        pending.extend(parts.into_iter().rev());
    }
    flat.sort_by_key(|&id| builder[id].types == Some(Types::NULL));
    let union = Node {
        union: builder.slice(&flat),
        ..*outer
    };
    fold_branches(builder, &union).unwrap_or(union)
}

/// What a schema says of one of its types, without its annotations.
pub(crate) fn part_of_type<'a>(builder: &TreeBuilder<'a>, node: &Node<'a>, one: Types) -> Node<'a> {
    let mut part = Node::of_type(node.at, one);
    if one == Types::NULL {
        return part;
    }
    part.literals = node.literals.map(|all| {
        builder.collect(
            all.iter()
                .copied()
                .filter(|&own| one.contains(Types::of(own))),
        )
    });
    part.checks = builder.collect(
        node.checks
            .iter()
            .copied()
            .filter(|check| check.binds().meets(one)),
    );
    part.carry = if node.carry.wire_type() == one {
        node.carry
    } else {
        Carry::Itself
    };
    match one {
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

impl<'v> Encoder<'v> {
    /// The first wire form that a branch allows and that `is_usable`.
    pub(super) fn union(
        &self,
        node: &Node<'v>,
        value: Json<'v>,
        at: Place<'v>,
        is_usable: fn(Json) -> bool,
    ) -> Encoded<'v> {
        let mut nearest = Fault::new(
            at,
            "no branch of the wire schema has a place for all of this value",
        );
        for leaf in node
            .union
            .iter()
            .flat_map(|&branch| self.tree.leaves(branch))
        {
            if contradicts_tag(self.tree, leaf, value) {
                continue;
            }
            match self.value(leaf, value, at) {
                Ok(wire) if is_usable(wire) && self.tree.admits(leaf, wire, Strictness::Full) => {
                    return Ok(wire);
                }
                Err(fault) if fault.at.steps().count() > nearest.at.steps().count() => {
                    nearest = fault
                }
                _ => {}
            }
        }
        Err(nearest)
    }
}

/// Rules a branch out before its larger parts are tried.
fn contradicts_tag(tree: &Tree, leaf: Id, value: Json) -> bool {
    let is_contradicted = |property: &Property| {
        let is_as_written = tree.resolved(property.schema).carry == Carry::Itself;
        let Some(tag) = tree.tag(property.schema).filter(|_| is_as_written) else {
            return false;
        };
        value
            .get(property.original)
            .is_some_and(|given| given != tag && !(given.is_null() && property.implied.is_some()))
    };
    tree[leaf].carry == Carry::Itself && tree[leaf].members().iter().any(is_contradicted)
}

impl<'v> Decoder<'v> {
    /// Branches that would map one value back differently never overlap, so any that fits will do.
    pub(super) fn union(&mut self, node: &Node<'v>, value: Json<'v>, at: Place<'v>) -> Json<'v> {
        let (tree, kind) = (self.tree, Types::of(value));
        let mut leaves = Vec::with_capacity(node.union.len());
        node.union
            .iter()
            .for_each(|&branch| tree.for_each_leaf(branch, |leaf| leaves.push(leaf)));
        leaves.retain(|&leaf| tree[leaf].possible_types().contains(kind));
        let fitting = |strictness| {
            leaves
                .iter()
                .copied()
                .find(|&leaf| tree.admits(leaf, value, strictness))
        };
        let names_branch = self.options.names_branches && kind == Types::OBJECT && leaves.len() > 1;
        let branch = match leaves[..] {
            [only] => Some(only),
            _ => fitting(Strictness::Shape),
        };
        if names_branch && branch.is_none() && fits_several_equally(tree, &leaves, value) {
            return self.fault(at, "the value does not say which of the alternatives it is");
        }
        let branch = branch.or_else(|| fitting(Strictness::Loose));
        let Some(branch) = branch else { return value };
        let position = self.branches.len();
        let mapped = self.value(branch, value, at);
        if names_branch
            && only_the_wire_tells(tree, branch, &leaves, value, mapped)
            && let Some(named) = self.named_schema(branch)
        {
            self.branches.insert(
                position,
                Branch {
                    path: at.pointer(),
                    schema_path: named.at.pointer(),
                },
            );
        }
        mapped
    }

    fn named_schema(&self, branch: Id) -> Option<&'v Node<'v>> {
        let tree = self.tree;
        match (tree[branch].carry, tree[branch].members()) {
            (Carry::Wrapped, [field]) => Some(tree.resolved(field.schema)),
            (Carry::Itself, _) => Some(&tree[branch]),
            _ => None,
        }
    }
}

/// Whether the wire value fits this branch alone, while no tag in the mapped value rules the others
/// out. Objects are closed on the wire, and a receiver's classes mostly ignore keys that they lack.
fn only_the_wire_tells(tree: &Tree, branch: Id, leaves: &[Id], wire: Json, mapped: Json) -> bool {
    let mut rivals = leaves
        .iter()
        .filter(|&&leaf| leaf != branch && !contradicts_tag(tree, leaf, mapped));
    rivals.clone().next().is_some()
        && !rivals.any(|&leaf| tree.admits(leaf, wire, Strictness::Shape))
}

/// Whether an object that lacks its tag, or the key around it, is as near to one branch as to another.
fn fits_several_equally(tree: &Tree, leaves: &[Id], value: Json) -> bool {
    let is_given = |name: &str| value.get(name).is_some_and(|given| !given.is_null());
    let mut shared_keys: Vec<usize> = Vec::new();
    for &leaf in leaves {
        let object = match (tree[leaf].carry, tree[leaf].members()) {
            (Carry::Wrapped, [key]) if is_given(key.name) => return false,
            (Carry::Wrapped, [key]) => tree.resolve(key.schema),
            _ => leaf,
        };
        let properties = tree[object].members();
        let is_missing = |property: &Property| {
            let is_needed = property.required
                && property.implied.is_none()
                && property.presence == Presence::Plain;
            is_needed && value.get(property.name).is_none()
        };
        if !properties.is_empty()
            && !contradicts_tag(tree, object, value)
            && !properties.iter().any(is_missing)
        {
            shared_keys.push(
                properties
                    .iter()
                    .filter(|property| is_given(property.name))
                    .count(),
            );
        }
    }
    let most = shared_keys.iter().max();
    shared_keys
        .iter()
        .filter(|&count| Some(count) == most)
        .count()
        > 1
}
