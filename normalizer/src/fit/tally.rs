//! What providers count in a schema.

use crate::dialect::Dialect;
use crate::feature::{Keyword, Shape};
use crate::schema::{Id, Node, Tree};

/// The counts of a wire schema as it will be written, with each definition once.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Tally {
    pub nodes: u64,
    pub properties: u64,
    pub enum_values: u64,
    pub characters: u64,
    pub max_items: u64,
    /// The characters of the largest enum that counts as long.
    pub long_enum: u64,
    pub depth: u64,
    pub has_union: bool,
}

/// An enum of more values than this has a limit of its own.
pub(crate) const LONG_ENUM: usize = 250;

impl Tally {
    pub fn of(tree: &Tree, root: Id) -> Self {
        let mut counter = Counter {
            tree,
            known: vec![0; tree.len()],
            tallies: Vec::new(),
            targets: vec![root],
        };
        let (mut total, mut counted) = (Tally::default(), foldhash::HashSet::default());
        while let Some(target) = counter.targets.pop() {
            if counted.insert(target) {
                total.add(&counter.count(target), 0);
                let name = tree.definitions.get(&target).filter(|_| target != root);
                total.characters += name.map_or(0, |own| own.name.len() as u64);
            }
        }
        total
    }

    /// The counts of a node without its children.
    pub fn own(node: &Node) -> Self {
        let literals = node.literals.unwrap_or_default();
        let spelt: usize = literals
            .iter()
            .map(|literal| literal.as_str().map_or(0, str::len))
            .sum();
        let named: usize = node
            .members()
            .iter()
            .map(|property| property.name.len())
            .sum();
        Tally {
            nodes: 1,
            properties: node.members().len() as u64,
            enum_values: if node.constant && literals.len() == 1 {
                0
            } else {
                literals.len() as u64
            },
            characters: (spelt + named) as u64,
            max_items: node.count(Keyword::MaxItems).unwrap_or(0) as u64,
            long_enum: if literals.len() > LONG_ENUM {
                spelt as u64
            } else {
                0
            },
            depth: 0,
            has_union: !node.union.is_empty(),
        }
    }

    fn add(&mut self, inner: &Tally, steps: u64) {
        self.nodes = self.nodes.saturating_add(inner.nodes);
        self.properties = self.properties.saturating_add(inner.properties);
        self.enum_values = self.enum_values.saturating_add(inner.enum_values);
        self.characters = self.characters.saturating_add(inner.characters);
        self.max_items = self.max_items.saturating_add(inner.max_items);
        self.long_enum = self.long_enum.max(inner.long_enum);
        self.depth = self.depth.max(inner.depth + steps);
        self.has_union |= inner.has_union;
    }

    pub fn is_within(&self, dialect: &Dialect) -> bool {
        let counts = [
            (Shape::PropertyCount, self.properties),
            (Shape::EnumValues, self.enum_values),
            (Shape::Characters, self.characters),
            (Shape::Depth, self.depth),
        ];
        // The output has to be readable again, and each level of a schema is two or more of JSON.
        self.depth <= MAX_DEPTH
            && counts
                .into_iter()
                .all(|(shape, count)| count <= dialect.limit(shape))
    }
}

const MAX_DEPTH: u64 = crate::json::MAX_NESTING as u64 / 2;

struct Counter<'a, 't> {
    tree: &'t Tree<'a>,
    /// By node: one more than its index in `tallies`. Only nodes with children are remembered.
    known: Vec<u32>,
    tallies: Vec<Tally>,
    targets: Vec<Id>,
}

impl Counter<'_, '_> {
    fn count(&mut self, id: Id) -> Tally {
        if let Some(index) = self.known[id.index()].checked_sub(1) {
            return self.tallies[index as usize];
        }
        let node = &self.tree[id];
        let mut tally = Tally::own(node);
        self.targets.extend(node.reference);
        if node.shapes_objects() || node.shapes_arrays() || !node.union.is_empty() {
            crate::with_stack(|| {
                node.parts()
                    .filter(|&part| part != Id::NEVER)
                    .for_each(|part| tally.add(&self.count(part), 1));
                node.union
                    .iter()
                    .for_each(|&branch| tally.add(&self.count(branch), 0));
            });
            self.tallies.push(tally);
            self.known[id.index()] = self.tallies.len() as u32;
        }
        tally
    }
}
