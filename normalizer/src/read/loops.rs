//! References that come back to their own schema without passing through a property or an item.
//! No value can be checked against such a loop, so it is cut before any pass meets it.

use crate::arena::with_stack;
use crate::change::Rule;
use crate::error::{SchemaError, SchemaErrorKind};
use crate::tree::{Id, TreeBuilder};
use crate::types::Types;

#[derive(Clone, Copy, PartialEq)]
enum State {
    Unseen,
    /// On the path, at this position.
    Open(usize),
    Done,
}

pub(super) fn cut(builder: &mut TreeBuilder, targets: &[Id]) -> Result<(), SchemaError> {
    let mut states = vec![State::Unseen; builder.tree.len()];
    targets
        .iter()
        .try_for_each(|&target| visit(builder, target, &mut states, &mut Vec::new()))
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
        if cycle().all(|step| {
            step.reference.is_some()
                && !step.constrains_directly()
                && step.in_place().next().is_none()
        }) {
            return Err(SchemaErrorKind::ReferenceCycle.at(node.at.pointer()));
        }
        // As a branch of itself, a union gains no value. As a part of itself, a schema loses none.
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
