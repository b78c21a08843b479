//! The limit on nesting, met by moving deep parts into definitions, where the count starts again.

use crate::schema::{Draft, Id, Node};

pub(super) fn hoist(draft: &mut Draft, root: Id, limit: u64) {
    let mut starts = draft.tree.referenced_by(&draft.tree.reachable(&[root]));
    starts.push(root);
    let mut pending: Vec<(Id, u64)> = starts.into_iter().map(|id| (id, 0)).collect();
    while let Some((id, depth)) = pending.pop() {
        let node = draft[id];
        if depth >= limit.max(1) && has_parts(draft, &node) {
            draft.outline(id);
            pending.extend(draft[id].reference.map(|moved| (moved, 0)));
        } else {
            pending.extend(node.parts().map(|part| (part, depth + 1)));
            pending.extend(node.union.iter().map(|&branch| (branch, depth)));
        }
    }
}

fn has_parts(draft: &Draft, node: &Node) -> bool {
    node.parts().any(|part| part != Id::NEVER)
        || node
            .union
            .iter()
            .any(|&branch| has_parts(draft, &draft[branch]))
}
