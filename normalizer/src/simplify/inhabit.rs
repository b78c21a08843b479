//! Which schemas some finite value can meet, as far as types, bounds and required parts show.

use crate::json::Decimal;
use crate::keyword::Keyword::{self, *};
use crate::tree::{self, Check, Node, Strictness, Tree};
use crate::types::Types;

pub(crate) struct Satisfiable(Vec<bool>);

impl Satisfiable {
    /// The least fixed point, so that a loop of required references counts as empty.
    pub fn of(tree: &Tree) -> Self {
        let mut known = Satisfiable(vec![false; tree.len()]);
        let mut pending: Vec<tree::Id> = tree.ids().collect();
        loop {
            let before = pending.len();
            pending.retain(|&id| {
                known.0[id.index()] = !known.types(tree, &tree[id]).is_empty();
                !known.0[id.index()]
            });
            if pending.len() == before {
                return known;
            }
            // Children come before their parents, but targets after their references.
            pending.reverse();
        }
    }

    /// A node made after the analysis counts as satisfiable.
    pub fn has(&self, id: tree::Id) -> bool {
        self.0.get(id.index()).copied().unwrap_or(true)
    }

    /// The types of which the node has a value.
    pub fn types(&self, tree: &Tree, node: &Node) -> Types {
        let has_branch = |branches: &[tree::Id]| branches.iter().any(|&branch| self.has(branch));
        let is_refuted = |check: &Check| match *check {
            Check::Either { branches, .. } => !has_branch(branches),
            Check::Also(part) => !self.has(part),
            _ => false,
        };
        let lacks_literal = |literals: &[crate::json::Json]| {
            !literals
                .iter()
                .any(|&value| tree.node_admits(node, value, Strictness::Full))
        };
        if node.reference.is_some_and(|target| !self.has(target))
            || !node.union.is_empty() && !has_branch(node.union)
            || node.checks.iter().any(is_refuted)
            || node.literals.is_some_and(lacks_literal)
        {
            return Types::NONE;
        }
        let mut types = node.possible_types();
        let shortest = node.count(MinItems).unwrap_or(0);
        let needs_rest = shortest > node.prefix.len();
        if node
            .prefix
            .iter()
            .take(shortest)
            .chain(node.items.iter().filter(|_| needs_rest))
            .any(|&item| !self.has(item))
        {
            types = types - Types::ARRAY;
        }
        if node
            .members()
            .iter()
            .any(|property| property.required && !self.has(property.schema))
        {
            types = types - Types::OBJECT;
        }
        if node.checks.len() > 1 {
            types = types - crossed_bounds(node);
        }
        types
    }

    /// The place to blame for an empty schema: its innermost required part that is empty.
    pub fn culprit(&self, tree: &Tree, mut id: tree::Id) -> String {
        let mut seen = foldhash::HashSet::default();
        let mut location = tree[id].at.pointer();
        while seen.insert(id) {
            let node = tree.resolved(id);
            let Some(empty) = node
                .members()
                .iter()
                .find(|p| p.required && !self.has(p.schema))
            else {
                break;
            };
            location = match empty.schema.is_boolean() {
                true => node.at.pointer() + "/properties/" + empty.name,
                false => tree[empty.schema].at.pointer(),
            };
            id = empty.schema;
        }
        location
    }
}

/// The types whose lower bound is above their upper one.
fn crossed_bounds(node: &Node) -> Types {
    const PAIRS: [(Keyword, Keyword); 7] = [
        (MinLength, MaxLength),
        (MinItems, MaxItems),
        (MinProperties, MaxProperties),
        (Minimum, Maximum),
        (Minimum, ExclusiveMaximum),
        (ExclusiveMinimum, Maximum),
        (ExclusiveMinimum, ExclusiveMaximum),
    ];
    let is_crossed = |&&(low, high): &&(Keyword, Keyword)| {
        let order = node
            .bound(low)
            .zip(node.bound(high))
            .map(|(low, high)| Decimal::compare(low, high));
        order.is_some_and(|order| {
            order.is_gt() || order.is_eq() && (low == ExclusiveMinimum || high == ExclusiveMaximum)
        })
    };
    PAIRS
        .iter()
        .filter(is_crossed)
        .fold(Types::NONE, |types, pair| types | pair.0.constrains())
}
