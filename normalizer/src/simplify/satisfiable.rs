//! Which schemas some finite value can meet, as far as types, bounds and required parts show.

use crate::json::{Decimal, Json};
use crate::keyword::Keyword;
use crate::tree::{Check, Id, Node, Strictness, Tree};
use crate::types::Types;

/// Each lower bound, with each upper bound that it can contradict.
const OPPOSITE_BOUNDS: [(Keyword, Keyword); 7] = [
    (Keyword::MinLength, Keyword::MaxLength),
    (Keyword::MinItems, Keyword::MaxItems),
    (Keyword::MinProperties, Keyword::MaxProperties),
    (Keyword::Minimum, Keyword::Maximum),
    (Keyword::Minimum, Keyword::ExclusiveMaximum),
    (Keyword::ExclusiveMinimum, Keyword::Maximum),
    (Keyword::ExclusiveMinimum, Keyword::ExclusiveMaximum),
];

/// The nodes of a tree that some value can meet.
pub(crate) struct Satisfiable {
    by_index: Vec<bool>,
}

impl Satisfiable {
    /// Starts with no node, and adds nodes until no more can be added. So an object that requires
    /// another of its own kind, without end, is never added.
    pub fn of(tree: &Tree) -> Self {
        let mut known = Satisfiable {
            by_index: vec![false; tree.len()],
        };
        let mut pending: Vec<Id> = tree.ids().collect();
        loop {
            let pending_before = pending.len();
            pending.retain(|&id| {
                let has_value = !known.types(tree, &tree[id]).is_empty();
                known.by_index[id.index()] = has_value;
                !has_value
            });
            if pending.len() == pending_before {
                return known;
            }
            // A node depends on its children, which come before it, and on the target of its
            // reference, which comes after. Going back and forth settles both in few rounds.
            pending.reverse();
        }
    }

    /// Whether some value meets the node. One that was made after the analysis counts as met.
    pub fn has(&self, id: Id) -> bool {
        self.by_index.get(id.index()).copied().unwrap_or(true)
    }

    /// The types of the values that can meet the node.
    pub fn types(&self, tree: &Tree, node: &Node) -> Types {
        if self.rules_out_every_type(tree, node) {
            return Types::NONE;
        }
        let mut types = node.possible_types();
        if self.needs_impossible_item(node) {
            types = types - Types::ARRAY;
        }
        if node
            .required_members()
            .any(|property| !self.has(property.schema))
        {
            types = types - Types::OBJECT;
        }
        if node.checks.len() > 1 {
            types = types - types_with_crossed_bounds(node);
        }
        types
    }

    /// Whether its reference, its union, one of its checks or its enum leaves no value.
    fn rules_out_every_type(&self, tree: &Tree, node: &Node) -> bool {
        let has_branch = |branches: &[Id]| branches.iter().any(|&branch| self.has(branch));
        let always_fails = |check: &Check| match *check {
            Check::Either { branches, .. } => !has_branch(branches),
            Check::Also(part) => !self.has(part),
            _ => false,
        };
        let is_valid = |&literal: &Json| tree.node_admits(node, literal, Strictness::Full);
        node.reference.is_some_and(|target| !self.has(target))
            || (!node.union.is_empty() && !has_branch(node.union))
            || node.checks.iter().any(always_fails)
            || node
                .literals
                .is_some_and(|literals| !literals.iter().any(is_valid))
    }

    /// Whether `minItems` calls for an item that no value can be.
    fn needs_impossible_item(&self, node: &Node) -> bool {
        let min_items = node.count(Keyword::MinItems).unwrap_or(0);
        let is_impossible = |item: Id| !self.has(item);
        node.prefix
            .iter()
            .copied()
            .take(min_items)
            .any(is_impossible)
            || (min_items > node.prefix.len() && node.items.is_some_and(is_impossible))
    }

    /// For a schema that no value meets, a pointer to the innermost required property at fault.
    pub fn culprit(&self, tree: &Tree, mut id: Id) -> String {
        let mut seen = foldhash::HashSet::default();
        let mut location = tree[id].at.pointer();
        while seen.insert(id) {
            let node = tree.resolved(id);
            let mut required = node.required_members();
            let Some(impossible) = required.find(|property| !self.has(property.schema)) else {
                break;
            };
            // The whole tree shares one node for `false`, so that node has no place of its own.
            location = if impossible.schema.is_boolean() {
                node.at.pointer() + "/properties/" + impossible.name
            } else {
                tree[impossible.schema].at.pointer()
            };
            id = impossible.schema;
        }
        location
    }
}

/// The types whose bounds leave no value, as `{"minLength": 3, "maxLength": 2}` leaves no string.
fn types_with_crossed_bounds(node: &Node) -> Types {
    let mut types = Types::NONE;
    for (lower, upper) in OPPOSITE_BOUNDS {
        let (Some(least), Some(most)) = (node.bound(lower), node.bound(upper)) else {
            continue;
        };
        let order = Decimal::compare(least, most);
        let is_exclusive = lower == Keyword::ExclusiveMinimum || upper == Keyword::ExclusiveMaximum;
        if order.is_gt() || (order.is_eq() && is_exclusive) {
            types = types | lower.constrains();
        }
    }
    types
}
