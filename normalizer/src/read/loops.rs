//! References that come back to their own schema without passing through a property or an item.
//! No value can be checked against such a loop, so it is cut before any pass meets it.

use crate::arena::with_stack;
use crate::change::Rule;
use crate::error::{SchemaError, SchemaErrorKind};
use crate::tree::{Id, Node, TreeBuilder};
use crate::types::Types;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    /// On the path, at this position.
    Open(usize),
    Done,
}

pub(super) fn cut(builder: &mut TreeBuilder) -> Result<(), SchemaError> {
    let mut states = vec![State::Unseen; builder.tree.len()];
    let mut path = Vec::new();
    for id in builder.tree.ids() {
        if builder.tree.definitions.contains_key(&id) {
            visit(builder, id, &mut states, &mut path)?;
        }
    }
    Ok(())
}

fn visit(
    builder: &mut TreeBuilder,
    id: Id,
    states: &mut [State],
    path: &mut Vec<Id>,
) -> Result<(), SchemaError> {
    if states[id.index()] != State::Unseen {
        return Ok(());
    }
    states[id.index()] = State::Open(path.len());
    path.push(id);
    let node = builder[id];
    let mut reference = node.reference;
    if let Some(State::Open(start)) = reference.map(|target| states[target.index()]) {
        let cycle = || path[start..].iter().map(|&id| &builder[id]);
        if cycle().all(is_bare_reference) {
            return Err(SchemaErrorKind::ReferenceCycle.at(node.at.pointer()));
        }
        // In `A = anyOf [A, B]` the inner `A` adds no value, so it becomes `false`.
        // In `A = allOf [A, B]` it rules none out, so it is only dropped.
        if cycle().all(|step| step.all_of.is_empty()) && cycle().any(|step| !step.union.is_empty())
        {
            builder[id].types = Some(Types::NONE);
        }
        reference = None;
        builder[id].reference = None;
        builder.record(Rule::ReferenceLoop, node.at, "");
    }
    for next in node.in_place().chain(reference) {
        with_stack(|| visit(builder, next, states, path))?;
    }
    path.pop();
    states[id.index()] = State::Done;
    Ok(())
}

fn is_bare_reference(node: &Node) -> bool {
    node.reference.is_some() && !node.constrains_directly() && node.in_place().next().is_none()
}
