//! After merging, one node can stand in many places, or inside itself. Such a node becomes a
//! definition, so that what is written is finite and grows no faster than the schema.

use crate::arena::with_stack;
use crate::tree::{Document, Id, TreeBuilder};

/// A schema of at most this many nodes reads better repeated than named.
const MAX_REPEATED: usize = 12;

#[derive(Clone, Copy)]
enum Visit {
    Unseen,
    Open { is_in_cycle: bool },
    Weighed(usize),
}

pub(super) fn share(builder: &mut TreeBuilder, document: &Document) {
    let mut walk = Walk {
        visits: vec![Visit::Unseen; builder.tree.len()],
        targets: document.roots(),
        builder,
    };
    while let Some(target) = walk.targets.pop() {
        if let Some(Visit::Unseen) = walk.visits.get(target.index()) {
            walk.weigh(target);
        }
    }
}

struct Walk<'a, 'd> {
    builder: &'d mut TreeBuilder<'a>,
    visits: Vec<Visit>,
    targets: Vec<Id>,
}

impl Walk<'_, '_> {
    /// The number of nodes that writing this one takes.
    fn weigh(&mut self, id: Id) -> usize {
        match self.visits[id.index()] {
            Visit::Weighed(weight) if weight <= MAX_REPEATED => weight,
            Visit::Weighed(_) => self.outline(id),
            Visit::Open { .. } => {
                self.visits[id.index()] = Visit::Open { is_in_cycle: true };
                1
            }
            Visit::Unseen => {
                self.visits[id.index()] = Visit::Open { is_in_cycle: false };
                let (node, mut weight) = (self.builder[id], 1);
                self.targets.extend(node.reference);
                node.for_each_child(|child| weight += with_stack(|| self.weigh(child)));
                match std::mem::replace(&mut self.visits[id.index()], Visit::Weighed(weight)) {
                    Visit::Open { is_in_cycle: true } => self.outline(id),
                    _ => weight,
                }
            }
        }
    }

    fn outline(&mut self, id: Id) -> usize {
        self.builder.outline(id);
        self.visits[id.index()] = Visit::Weighed(1);
        1
    }
}
