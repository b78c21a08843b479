//! The limit on nesting, met by moving deep parts into definitions, where the count starts again.

use crate::tree::{Id, Node, TreeBuilder};

/// OpenAI and others count levels within one definition. A schema that sits `limit` levels down
/// and has more levels below it is replaced by a `$ref` to a new definition, so nothing is lost.
pub(super) fn move_deep_parts_to_definitions(builder: &mut TreeBuilder, root: Id, limit: u64) {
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

/// Whether there is another level below the node, or below one of its branches.
fn has_parts(builder: &TreeBuilder, node: &Node) -> bool {
    node.parts().any(|part| part != Id::NEVER)
        || node
            .union
            .iter()
            .any(|&branch| has_parts(builder, &builder[branch]))
}
