//! After merging, one node can stand in many places, or inside itself. Such a node becomes a
//! definition, so that what is written is finite and grows no faster than the schema.

use crate::arena::with_stack;
use crate::tree::{Document, Id, TreeBuilder};

/// A schema of at most this many nodes reads better repeated than named.
const MAX_REPEATED: usize = 12;

/// How far the walk has got with a node.
#[derive(Clone, Copy)]
enum Visit {
    Unseen,
    /// The walk is inside it. If the walk meets it again there, it is in a cycle.
    Open {
        is_in_cycle: bool,
    },
    /// Writing it out takes `size` nodes.
    Done {
        size: usize,
    },
}

/// Makes a definition of each node that holds itself, or that is large and stands in two places.
pub(super) fn define_shared_nodes(builder: &mut TreeBuilder, document: &Document) {
    let mut walk = Walk {
        visits: vec![Visit::Unseen; builder.tree.len()],
        pending: document.roots(),
        builder,
    };
    while let Some(start) = walk.pending.pop() {
        if let Some(Visit::Unseen) = walk.visits.get(start.index()) {
            walk.visit(start);
        }
    }
}

struct Walk<'a, 'd> {
    builder: &'d mut TreeBuilder<'a>,
    visits: Vec<Visit>,
    /// The roots and the targets of references that are still to be walked.
    pending: Vec<Id>,
}

impl Walk<'_, '_> {
    /// Returns the number of nodes that writing this one takes.
    fn visit(&mut self, id: Id) -> usize {
        match self.visits[id.index()] {
            Visit::Unseen => self.first_visit(id),
            Visit::Open { .. } => {
                self.visits[id.index()] = Visit::Open { is_in_cycle: true };
                1
            }
            Visit::Done { size } if size <= MAX_REPEATED => size,
            Visit::Done { .. } => self.move_to_definition(id),
        }
    }

    fn first_visit(&mut self, id: Id) -> usize {
        self.visits[id.index()] = Visit::Open { is_in_cycle: false };
        let node = self.builder[id];
        self.pending.extend(node.reference);
        let mut size = 1;
        node.for_each_child(|child| size += with_stack(|| self.visit(child)));
        if let Visit::Open { is_in_cycle: true } = self.visits[id.index()] {
            return self.move_to_definition(id);
        }
        self.visits[id.index()] = Visit::Done { size };
        size
    }

    /// Returns the size of the reference that is left in the node's place.
    fn move_to_definition(&mut self, id: Id) -> usize {
        self.builder.outline(id);
        self.visits[id.index()] = Visit::Done { size: 1 };
        1
    }
}
