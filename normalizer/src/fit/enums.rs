//! Limits on the sum of enum values and of `maxItems`. The largest are deferred first, so that the
//! most stay enforced.

use std::cmp::Reverse;

use crate::change::Rule;
use crate::dialect::Dialect;
use crate::keyword::Keyword;
use crate::limits::Counts;
use crate::lower::{add_to_description, union_of};
use crate::sentences;
use crate::shape::Shape;
use crate::tree::{Check, Id, TreeBuilder};

/// An enum of at most this many values is never given up just to save characters.
const MAX_TINY_ENUM: u64 = 2;

/// OpenAI and others limit the enum values and the characters of a whole schema. Until those
/// limits are met, the largest `enum` is removed and its values are listed in the description.
pub(super) fn defer_largest_enums(
    builder: &mut TreeBuilder,
    root: Id,
    dialect: &Dialect,
    counts: &Counts,
) {
    let excess = |count: u64, shape| count.saturating_sub(dialect.limit(shape));
    let is_too_long = |size: &Counts| excess(size.long_enum, Shape::LongEnum) > 0;
    let mut excess_values = excess(counts.enum_values, Shape::EnumValues);
    let mut excess_characters = excess(counts.characters, Shape::Characters);
    if excess_values == 0 && excess_characters == 0 && !is_too_long(counts) {
        return;
    }
    let reachable = builder.tree.reachable(&[root]);
    // The list is reversed so that, of two enums of one size, the deeper one goes first.
    let mut enums: Vec<(Id, Counts)> = reachable
        .iter()
        .rev()
        .filter(|&&id| builder[id].literals.is_some())
        .map(|&id| (id, Counts::of_node(&builder.tree, &builder[id])))
        .collect();
    if excess_values > 0 {
        enums.sort_by_key(|(_, size)| Reverse(size.enum_values));
    } else {
        enums.sort_by_key(|(_, size)| Reverse(size.characters));
    }
    for (id, size) in enums {
        let saves_values = excess_values > 0 && size.enum_values > 0;
        let saves_characters = excess_characters > 0 && size.enum_values > MAX_TINY_ENUM;
        if saves_values || saves_characters || is_too_long(&size) {
            excess_values = excess_values.saturating_sub(size.enum_values);
            excess_characters = excess_characters.saturating_sub(size.characters);
            defer_enum(builder, id);
        }
    }
    // Without its enum, a branch may fold with the others.
    for id in reachable.into_iter().rev() {
        let node = builder[id];
        if !node.union.is_empty() && !node.exclusive {
            builder[id] = union_of(builder, dialect, &node.annotations(), node.union);
        }
    }
}

fn defer_enum(builder: &mut TreeBuilder, id: Id) {
    let mut node = builder[id];
    let literals = node.literals.take().expect("only enums are deferred");
    add_to_description(builder, &mut node, &sentences::one_of(literals));
    builder.record(Rule::DeferredKeyword, node.at, "enum");
    builder[id] = node;
}

/// Gemini may refuse a schema whose `maxItems` add up to too much, so the largest are deferred.
///
/// ```text
/// before: {"type": "array", "items": {"type": "string"}, "maxItems": 1000}
/// gemini: {"type": "array", "items": {"type": "string"}, "description": "At most 1000 items."}
/// ```
pub(super) fn defer_largest_max_items(
    builder: &mut TreeBuilder,
    root: Id,
    dialect: &Dialect,
    counts: &Counts,
) {
    let limit = dialect.limit(Shape::MaxItemsSum);
    let mut total = counts.max_items;
    if total <= limit {
        return;
    }
    let mut bounded: Vec<Id> = builder.tree.reachable(&[root]);
    bounded.retain(|&id| builder[id].bound(Keyword::MaxItems).is_some());
    bounded.sort_by_key(|&id| builder[id].count(Keyword::MaxItems));
    while total > limit
        && let Some(largest) = bounded.pop()
    {
        let saved = Counts::of_node(&builder.tree, &builder[largest]).max_items;
        defer_max_items(builder, largest);
        // A sum that overflowed cannot be counted down.
        total = if total == u64::MAX {
            Counts::of(&builder.tree, root).max_items
        } else {
            total - saved
        };
    }
}

fn defer_max_items(builder: &mut TreeBuilder, id: Id) {
    let mut node = builder[id];
    let (deferred, kept): (Vec<Check>, Vec<Check>) = node
        .checks
        .iter()
        .partition(|check| check.keyword() == Keyword::MaxItems);
    node.checks = builder.slice(&kept);
    for check in deferred {
        if let Some(sentence) = sentences::describe(&builder.tree, check) {
            add_to_description(builder, &mut node, &sentence);
        }
    }
    builder.record(Rule::DeferredKeyword, node.at, "maxItems");
    builder[id] = node;
}
