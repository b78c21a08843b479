//! Limits on the sum of enum values and of `maxItems`. The largest are deferred first, so that the
//! most stay enforced.

use std::cmp::Reverse;

use super::Tally;
use crate::change::Rule;
use crate::dialect::Dialect;
use crate::feature::{Keyword, Shape};
use crate::lower::{describe, join, list, tell};
use crate::schema::{Check, Draft, Id};

pub(super) fn give_up_enums(draft: &mut Draft, root: Id, dialect: &Dialect, tally: &Tally) {
    let excess = |count: u64, shape| count.saturating_sub(dialect.limit(shape));
    let (mut values, mut characters) = (
        excess(tally.enum_values, Shape::EnumValues),
        excess(tally.characters, Shape::Characters),
    );
    if values == 0 && characters == 0 && excess(tally.long_enum, Shape::LongEnum) == 0 {
        return;
    }
    let reachable = draft.tree.reachable(&[root]);
    let mut enums: Vec<(Id, Tally)> = reachable
        .iter()
        .filter(|&&id| draft[id].literals.is_some())
        .map(|&id| (id, Tally::own(&draft[id])))
        .collect();
    // Of equals the deepest goes first.
    enums.reverse();
    enums.sort_by_key(|(_, own)| {
        Reverse(if values > 0 {
            own.enum_values
        } else {
            own.characters
        })
    });
    for (id, own) in enums {
        let helps = values > 0 && own.enum_values > 0 || characters > 0 && own.enum_values > 2;
        if helps || excess(own.long_enum, Shape::LongEnum) > 0 {
            (values, characters) = (
                values.saturating_sub(own.enum_values),
                characters.saturating_sub(own.characters),
            );
            let mut node = draft[id];
            let literals = node.literals.take().unwrap_or_default();
            tell(draft, &mut node, &format!("One of: {}.", list(literals)));
            draft.record(Rule::DeferredKeyword, node.at, "enum");
            draft[id] = node;
        }
    }
    // Without its enum, a branch may fold with the others.
    for id in reachable.into_iter().rev() {
        let node = draft[id];
        if !node.union.is_empty() && !node.exclusive {
            draft[id] = join(draft, dialect, &node.annotations(), node.union);
        }
    }
}

pub(super) fn give_up_max_items(draft: &mut Draft, root: Id, dialect: &Dialect, tally: &Tally) {
    let mut total = tally.max_items;
    if total <= dialect.limit(Shape::MaxItemsSum) {
        return;
    }
    let mut bounded: Vec<Id> = draft.tree.reachable(&[root]);
    bounded.retain(|&id| draft[id].bound(Keyword::MaxItems).is_some());
    bounded.sort_by_key(|&id| draft[id].count(Keyword::MaxItems));
    while total > dialect.limit(Shape::MaxItemsSum)
        && let Some(id) = bounded.pop()
    {
        let mut node = draft[id];
        let (deferred, kept): (Vec<Check>, Vec<Check>) = node
            .checks
            .iter()
            .partition(|check| check.keyword() == Keyword::MaxItems);
        let saved = Tally::own(&node).max_items;
        node.checks = draft.slice(&kept);
        for sentence in deferred
            .into_iter()
            .filter_map(|check| describe(&draft.tree, check))
        {
            tell(draft, &mut node, &sentence);
        }
        draft.record(Rule::DeferredKeyword, node.at, "maxItems");
        draft[id] = node;
        // A sum that overflowed cannot be counted down.
        total = if total == u64::MAX {
            Tally::of(&draft.tree, root).max_items
        } else {
            total - saved
        };
    }
}
