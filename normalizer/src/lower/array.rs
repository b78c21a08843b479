//! Arrays that stay arrays on the wire.

use super::codec::Encoded;
use super::{Decoder, Encoder, Lowering};
use crate::change::Rule;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::place::Place;
use crate::shape::Shape;
use crate::tree::{Check, Id, Node};
use crate::types::Types;

/// What the model is offered for the items of an array.
#[derive(Clone, Copy)]
pub(super) struct Items<'a> {
    /// A schema for each leading position.
    pub prefix: &'a [Id],
    /// The schema for the items after those, or `None` if the user's schema says nothing of them.
    pub rest: Option<Id>,
}

impl<'a> Lowering<'a, '_> {
    pub(super) fn array(&mut self, node: &Node<'a>) -> Node<'a> {
        let items = self.offered_items(node);
        let mut wire = Node {
            types: Some(Types::ARRAY),
            ..node.annotations()
        };
        match (items.prefix, items.rest) {
            ([], Some(Id::NEVER)) => return self.constant(node, Json::Array(&[])),
            ([], None) if self.dialect.takes(Shape::ArrayWithoutItems) => {}
            ([], rest) => wire.items = Some(self.add_part(rest.unwrap_or(Id::ANY), node)),
            _ if self.dialect.takes(Keyword::PrefixItems) => {
                self.keep_tuple(node, items, &mut wire)
            }
            _ => return self.tuple_as_object(node, items),
        }
        self.keep_or_defer(&mut wire, node.checks);
        wire
    }

    /// Lowers a tuple for a provider that takes `prefixItems`.
    fn keep_tuple(&mut self, node: &Node<'a>, items: Items, wire: &mut Node<'a>) {
        let prefix: Vec<Id> = items
            .prefix
            .iter()
            .map(|&item| self.add_part(item, node))
            .collect();
        wire.prefix = self.builder.slice(&prefix);
        wire.items = match items.rest {
            None if self.dialect.takes(Shape::ArrayWithoutItems) => None,
            None | Some(Id::NEVER) if self.dialect.takes(Shape::BooleanSchema) => Some(Id::NEVER),
            None | Some(Id::NEVER) => None,
            Some(rest) => Some(self.add_part(rest, node)),
        };
    }

    /// The positions that some value can fill, and what may follow them.
    fn offered_items(&mut self, node: &Node<'a>) -> Items<'a> {
        let max_items = node.count(Keyword::MaxItems).unwrap_or(usize::MAX);
        let within_bound = node.prefix.iter().take(max_items);
        let fillable = within_bound
            .take_while(|&&item| self.satisfiable.has(item))
            .count();
        let prefix = &node.prefix[..fillable];
        let is_cut_short = fillable < node.prefix.len();
        let ends_at_bound = fillable > 0 && fillable == max_items;
        if is_cut_short || (ends_at_bound && !self.dialect.takes(Keyword::PrefixItems)) {
            return Items {
                prefix,
                rest: Some(Id::NEVER),
            };
        }
        if let Some(items) = self.repeat_only_item(node) {
            return items;
        }
        let needs_more_items = node
            .count(Keyword::MinItems)
            .is_some_and(|min_items| min_items > fillable)
            || node.checks.iter().any(may_ask_for_items);
        let rest = match node.items {
            Some(rest) if self.satisfiable.has(rest) => Some(rest),
            Some(_) => Some(Id::NEVER),
            None if needs_more_items && !prefix.is_empty() => Some(Id::ANY),
            None => None,
        };
        Items { prefix, rest }
    }

    /// In older drafts, brackets around the one schema of `items` are a common mistake. Strictly
    /// that schema is for the first item alone, but it is meant for all.
    ///
    /// ```text
    /// before: {"type": "array", "items": [{"type": "string"}]}
    /// openai: {"type": "array", "items": {"type": "string"}}
    /// ```
    fn repeat_only_item(&mut self, node: &Node<'a>) -> Option<Items<'a>> {
        let &[only] = node.prefix else { return None };
        let is_written_as_items = node.items.is_none() && node.order.contains(&Keyword::Items);
        if !is_written_as_items || node.checks.iter().any(may_ask_for_items) {
            return None;
        }
        self.builder.record(Rule::RepeatedItem, node.at, "");
        Some(Items {
            prefix: &[],
            rest: Some(only),
        })
    }
}

/// Whether a check, such as `contains`, may call for items beyond the declared positions.
fn may_ask_for_items(check: &Check) -> bool {
    check.subschemas().next().is_some() || matches!(check, Check::Opaque(_))
}

impl<'v> Encoder<'v> {
    /// `first_index` is the position of the first of `items` in the user's array.
    pub(super) fn array(
        &self,
        node: &Node<'v>,
        items: &[Json<'v>],
        at: Place<'v>,
        first_index: usize,
    ) -> Encoded<'v> {
        let mut encoded = Vec::with_capacity(items.len());
        for (index, &item) in items.iter().enumerate() {
            let at = at.index(self.arena, first_index + index);
            encoded.push(self.value(node.item_schema(index), item, at)?);
        }
        Ok(Json::Array(self.slice(&encoded)))
    }
}

impl<'v> Decoder<'v> {
    pub(super) fn array(
        &mut self,
        node: &Node<'v>,
        items: &'v [Json<'v>],
        at: Place<'v>,
    ) -> Json<'v> {
        let arena = self.arena;
        let decode =
            |(index, &item)| self.value(node.item_schema(index), item, at.index(arena, index));
        let decoded: &[Json] = arena.alloc_slice_fill_iter(items.iter().enumerate().map(decode));
        let is_same = decoded
            .iter()
            .zip(items)
            .all(|(new, old)| new.identity() == old.identity());
        Json::Array(if is_same { items } else { decoded })
    }
}
