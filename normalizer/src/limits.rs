//! The one counter of what providers limit. `fit` counts a wire schema with it, and the lint and the
//! diff a schema as it is written.
//!
//! Where providers do not say how they count, both readings are here: `fit` stays within the
//! stricter. The lint gives an error only for what the laxer would refuse too, and warns of a
//! request's optionals and unions that pass a limit only on the stricter.

use foldhash::HashSet;

use crate::arena::with_stack;
use crate::keyword::Keyword;
use crate::tree::{Id, Node, Property, Tree};
use crate::types::Types;

/// An enum of more values than this has a limit of its own.
const LONG_ENUM: usize = 250;

/// The counts of a schema, with each definition once.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Counts {
    pub nodes: u64,
    pub properties: u64,
    pub enum_values: u64,
    /// In the names of properties and definitions, and in literals.
    pub characters: u64,
    /// The sum of all `maxItems`.
    pub max_items: u64,
    /// The characters of the largest enum that counts as long.
    pub long_enum: u64,
    pub budgeted: Budgeted,
    /// Levels of `properties` and `items` within one definition.
    pub depth: u64,
    /// The first schema at that depth; `None` at depth 0.
    pub deepest: Option<Id>,
    /// The same with the levels of maps and tuples.
    pub nesting: u64,
    pub has_union: bool,
}

/// The properties that make a grammar costly, so that a request has a budget for them.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct Budgeted {
    pub optionals: u64,
    pub unions: u64,
}

impl Counts {
    /// The counts of a schema, and of the definitions that it leads to.
    pub fn of(tree: &Tree, root: Id) -> Self {
        Counts::of_definitions(tree, root, &[], |_| true)
    }

    /// The same with `further` definitions, where a reference is followed only if its target
    /// `is_definition`. Any other target is counted where it stands.
    pub fn of_definitions(
        tree: &Tree,
        root: Id,
        further: &[Id],
        is_definition: impl Fn(Id) -> bool,
    ) -> Self {
        let mut counter = Counter {
            tree,
            positions: vec![None; tree.len()],
            known: Vec::new(),
            targets: further.to_vec(),
        };
        let mut total = counter.count(root);
        let mut counted = HashSet::from_iter([root]);
        while let Some(target) = counter.targets.pop() {
            if is_definition(target) && counted.insert(target) {
                total.add(&counter.count(target));
                let name = tree
                    .definitions
                    .get(&target)
                    .map_or("", |definition| definition.name);
                total.characters += name.len() as u64;
            }
        }
        total
    }

    /// The counts of a node without the schemas under it.
    pub fn of_node(tree: &Tree, node: &Node) -> Self {
        let literals = node.literals.unwrap_or_default();
        let literal_characters: usize = literals
            .iter()
            .map(|literal| literal.as_str().map_or(0, str::len))
            .sum();
        let is_const = node.constant && literals.len() == 1;
        let mut counts = Counts {
            nodes: 1,
            properties: node.members().len() as u64,
            enum_values: if is_const { 0 } else { literals.len() as u64 },
            characters: literal_characters as u64,
            max_items: node.count(Keyword::MaxItems).unwrap_or(0) as u64,
            long_enum: if literals.len() > LONG_ENUM {
                literal_characters as u64
            } else {
                0
            },
            has_union: !node.union.is_empty(),
            ..Counts::default()
        };
        for property in node.members() {
            counts.characters += property.name.len() as u64;
            counts.budgeted.optionals += u64::from(!property.required);
            counts.budgeted.unions += u64::from(is_union(&tree[property.schema]));
        }
        counts
    }

    fn add(&mut self, other: &Counts) {
        self.nodes = self.nodes.saturating_add(other.nodes);
        self.properties = self.properties.saturating_add(other.properties);
        self.enum_values = self.enum_values.saturating_add(other.enum_values);
        self.characters = self.characters.saturating_add(other.characters);
        self.max_items = self.max_items.saturating_add(other.max_items);
        self.budgeted.add(other.budgeted);
        self.long_enum = self.long_enum.max(other.long_enum);
        self.nesting = self.nesting.max(other.nesting);
        self.has_union |= other.has_union;
        if other.depth > self.depth {
            self.depth = other.depth;
            self.deepest = other.deepest;
        }
    }
}

impl Budgeted {
    /// The count with references expanded, so that a definition costs each time that it is used.
    pub fn expanded(tree: &Tree, root: Id) -> Self {
        let uses = uses(tree, root);
        let mut total = Budgeted::default();
        for id in tree.reachable(&[root]) {
            for property in tree[id].members() {
                total.add(Budgeted::of_property(
                    tree,
                    property,
                    uses[id.index()].max(1),
                ));
            }
        }
        total
    }

    /// What a property costs, if its object is used so many times.
    pub fn of_property(tree: &Tree, property: &Property, uses: u64) -> Self {
        Budgeted {
            optionals: if property.required { 0 } else { uses },
            unions: if is_union(tree.resolved(property.schema)) {
                uses
            } else {
                0
            },
        }
    }

    /// What is left of a budget after a cost; `None` if it does not cover that.
    pub fn minus(self, cost: Budgeted) -> Option<Self> {
        Some(Budgeted {
            optionals: self.optionals.checked_sub(cost.optionals)?,
            unions: self.unions.checked_sub(cost.unions)?,
        })
    }

    fn add(&mut self, other: Budgeted) {
        self.optionals = self.optionals.saturating_add(other.optionals);
        self.unions = self.unions.saturating_add(other.unions);
    }
}

/// Whether it is written with `anyOf` or with a list of types.
fn is_union(node: &Node) -> bool {
    !node.union.is_empty() && !node.exclusive || node.types.is_some_and(Types::has_several)
}

/// The most levels of objects and arrays on a path that follows references, short of a cycle.
pub(crate) fn total_depth(tree: &Tree, root: Id) -> u64 {
    let mut inner_first = Vec::new();
    list_inner_first(tree, root, &mut vec![false; tree.len()], &mut inner_first);
    let mut depths = vec![0; tree.len()];
    for id in inner_first {
        let node = &tree[id];
        let below = node.parts().map(|part| depths[part.index()] + 1);
        let beside = node
            .in_place()
            .chain(node.reference)
            .map(|next| depths[next.index()]);
        depths[id.index()] = below.chain(beside).max().unwrap_or(0);
    }
    depths[root.index()]
}

/// By node: how often it appears once references are expanded.
pub(crate) fn uses(tree: &Tree, root: Id) -> Vec<u64> {
    let mut inner_first = Vec::new();
    list_inner_first(tree, root, &mut vec![false; tree.len()], &mut inner_first);
    let mut uses = vec![0_u64; tree.len()];
    uses[root.index()] = 1;
    for id in inner_first.into_iter().rev() {
        let times = uses[id.index()];
        tree[id].for_each_successor(|next| {
            uses[next.index()] = uses[next.index()].saturating_add(times)
        });
    }
    uses
}

fn list_inner_first(tree: &Tree, id: Id, seen: &mut [bool], order: &mut Vec<Id>) {
    if !std::mem::replace(&mut seen[id.index()], true) {
        tree[id]
            .for_each_successor(|next| with_stack(|| list_inner_first(tree, next, seen, order)));
        order.push(id);
    }
}

/// Counts the schemas written under a node. Those of a check such as `not` are no part of a grammar.
/// An inlined schema is shared, so its counts are kept.
struct Counter<'a, 't> {
    tree: &'t Tree<'a>,
    /// By node: the position of its counts in `known`.
    positions: Vec<Option<u32>>,
    known: Vec<Counts>,
    /// The targets of the references that were met.
    targets: Vec<Id>,
}

impl Counter<'_, '_> {
    fn count(&mut self, id: Id) -> Counts {
        if let Some(position) = self.positions[id.index()] {
            return self.known[position as usize];
        }
        let node = &self.tree[id];
        let mut counts = Counts::of_node(self.tree, node);
        self.targets.extend(node.reference);
        if node.shapes_objects()
            || node.shapes_arrays()
            || !node.union.is_empty()
            || !node.all_of.is_empty()
        {
            with_stack(|| self.add_children(id, node, &mut counts));
            self.positions[id.index()] = Some(self.known.len() as u32);
            self.known.push(counts);
        }
        counts
    }

    fn add_children(&mut self, parent: Id, node: &Node, counts: &mut Counts) {
        let properties = node.members().iter().map(|property| property.schema);
        for part in properties
            .chain(node.items)
            .filter(|&part| part != Id::NEVER)
        {
            let mut below = self.count(part);
            below.depth += 1;
            below.nesting += 1;
            // `true` has no place of its own.
            below
                .deepest
                .get_or_insert(if part == Id::ANY { parent } else { part });
            counts.add(&below);
        }
        let patterns = node.patterns.iter().map(|&(_, schema)| schema);
        let others = patterns
            .chain(node.extras)
            .chain(node.prefix.iter().copied());
        for part in others.filter(|&part| part != Id::NEVER) {
            let mut below = self.count(part);
            below.nesting += 1;
            counts.add(&below);
        }
        for &beside in node.union.iter().chain(node.all_of) {
            counts.add(&self.count(beside));
        }
    }
}
