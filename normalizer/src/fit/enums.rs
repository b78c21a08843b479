//! Limits on the sum of enum values and of `maxItems`. The largest are deferred first, so that the
//! most stay enforced.

use std::cmp::Reverse;

use crate::change::Rule;
use crate::dialect::Dialect;
use crate::keyword::Keyword;
use crate::limits::Counts;
use crate::lower::{join, tell};
use crate::sentences;
use crate::shape::Shape;
use crate::tree::{Check, Id, TreeBuilder};

pub(super) fn give_up_enums(
    builder: &mut TreeBuilder,
    root: Id,
    dialect: &Dialect,
    counts: &Counts,
) {
    let excess = |count: u64, shape| count.saturating_sub(dialect.limit(shape));
    let (mut values, mut characters) = (
        excess(counts.enum_values, Shape::EnumValues),
        excess(counts.characters, Shape::Characters),
    );
    if values == 0 && characters == 0 && excess(counts.long_enum, Shape::LongEnum) == 0 {
        return;
    }
    let reachable = builder.tree.reachable(&[root]);
    let mut enums: Vec<(Id, Counts)> = reachable
        .iter()
        .filter(|&&id| builder[id].literals.is_some())
        .map(|&id| (id, Counts::of_node(&builder.tree, &builder[id])))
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
            let mut node = builder[id];
            let literals = node.literals.take().unwrap_or_default();
            tell(builder, &mut node, &sentences::one_of(literals));
            builder.record(Rule::DeferredKeyword, node.at, "enum");
            builder[id] = node;
        }
    }
    // Without its enum, a branch may fold with the others.
    for id in reachable.into_iter().rev() {
        let node = builder[id];
        if !node.union.is_empty() && !node.exclusive {
            builder[id] = join(builder, dialect, &node.annotations(), node.union);
        }
    }
}

pub(super) fn give_up_max_items(
    builder: &mut TreeBuilder,
    root: Id,
    dialect: &Dialect,
    counts: &Counts,
) {
    let mut total = counts.max_items;
    if total <= dialect.limit(Shape::MaxItemsSum) {
        return;
    }
    let mut bounded: Vec<Id> = builder.tree.reachable(&[root]);
    bounded.retain(|&id| builder[id].bound(Keyword::MaxItems).is_some());
    bounded.sort_by_key(|&id| builder[id].count(Keyword::MaxItems));
    while total > dialect.limit(Shape::MaxItemsSum)
        && let Some(id) = bounded.pop()
    {
        let mut node = builder[id];
        let (deferred, kept): (Vec<Check>, Vec<Check>) = node
            .checks
            .iter()
            .partition(|check| check.keyword() == Keyword::MaxItems);
        let saved = Counts::of_node(&builder.tree, &node).max_items;
        node.checks = builder.slice(&kept);
        for sentence in deferred
            .into_iter()
            .filter_map(|check| sentences::describe(&builder.tree, check))
        {
            tell(builder, &mut node, &sentence);
        }
        builder.record(Rule::DeferredKeyword, node.at, "maxItems");
        builder[id] = node;
        // A sum that overflowed cannot be counted down.
        total = if total == u64::MAX {
            Counts::of(&builder.tree, root).max_items
        } else {
            total - saved
        };
    }
}
