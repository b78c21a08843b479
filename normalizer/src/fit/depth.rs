//! The limit on nesting, met by moving deep parts into definitions, where the count starts again.

use crate::tree::{Id, Node, TreeBuilder};

pub(super) fn hoist(builder: &mut TreeBuilder, root: Id, limit: u64) {
    let mut starts = builder.tree.referenced_by(&builder.tree.reachable(&[root]));
    starts.push(root);
    let mut pending: Vec<(Id, u64)> = starts.into_iter().map(|id| (id, 0)).collect();
    while let Some((id, depth)) = pending.pop() {
        let node = builder[id];
        if depth >= limit.max(1) && has_parts(builder, &node) {
            builder.outline(id);
            pending.extend(builder[id].reference.map(|moved| (moved, 0)));
        } else {
            pending.extend(node.parts().map(|part| (part, depth + 1)));
            pending.extend(node.union.iter().map(|&branch| (branch, depth)));
        }
    }
}

fn has_parts(builder: &TreeBuilder, node: &Node) -> bool {
    node.parts().any(|part| part != Id::NEVER)
        || node
            .union
            .iter()
            .any(|&branch| has_parts(builder, &builder[branch]))
}
