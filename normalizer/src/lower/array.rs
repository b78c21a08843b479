//! Arrays, and tuples as objects with a field per position.

use super::annotations::shows_values;
use super::codec::Encoded;
use super::{Decoder, Encoder, Fault, Lowering, shed_simple_notes};
use crate::change::Rule;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::place::Place;
use crate::shape::Shape;
use crate::tree::{Carry, Check, Id, Node, Presence, Property};
use crate::types::Types;

impl<'a> Lowering<'a, '_> {
    pub(super) fn array(&mut self, node: &Node<'a>) -> Node<'a> {
        let (prefix, rest) = self.positions(node);
        let mut wire = Node {
            types: Some(Types::ARRAY),
            ..node.annotations()
        };
        match (prefix, rest) {
            ([], Some(Id::NEVER)) => return self.constant(node, Json::Array(&[])),
            ([], None) if self.dialect.takes(Shape::ArrayWithoutItems) => {}
            ([], rest) => wire.items = Some(self.part_id(rest.unwrap_or(Id::ANY), node)),
            _ if !self.dialect.takes(Keyword::PrefixItems) => {
                return self.tuple(node, prefix, rest);
            }
            _ => {
                let lowered: Vec<Id> = prefix
                    .iter()
                    .map(|&item| self.part_id(item, node))
                    .collect();
                wire.prefix = self.builder.slice(&lowered);
                wire.items = match rest {
                    None if self.dialect.takes(Shape::ArrayWithoutItems) => None,
                    None | Some(Id::NEVER) if self.dialect.takes(Shape::BooleanSchema) => {
                        Some(Id::NEVER)
                    }
                    None | Some(Id::NEVER) => None,
                    Some(rest) => Some(self.part_id(rest, node)),
                };
            }
        }
        self.keep_or_defer(&mut wire, node.checks);
        wire
    }

    /// The positions that can be filled, and the schema of what follows them.
    fn positions(&mut self, node: &Node<'a>) -> (&'a [Id], Option<Id>) {
        let longest = node.count(Keyword::MaxItems).unwrap_or(usize::MAX);
        let fillable = node
            .prefix
            .iter()
            .take(longest)
            .take_while(|&&item| self.satisfiable.has(item))
            .count();
        let is_full = fillable < node.prefix.len() || fillable > 0 && fillable == longest;
        if is_full && !self.dialect.takes(Keyword::PrefixItems) || fillable < node.prefix.len() {
            return (&node.prefix[..fillable], Some(Id::NEVER));
        }
        let speaks_of_rest = |check: &Check| {
            check.subschemas().next().is_some() || matches!(check, Check::Opaque(_))
        };
        let needs_rest = node
            .count(Keyword::MinItems)
            .is_some_and(|least| least > fillable)
            || node.checks.iter().any(speaks_of_rest);
        match (node.prefix, node.items) {
            (prefix, Some(rest)) => (
                prefix,
                Some(if self.satisfiable.has(rest) {
                    rest
                } else {
                    Id::NEVER
                }),
            ),
            // In older drafts, brackets around the one schema of `items` are a common slip.
            (&[only], None)
                if node.order.contains(&Keyword::Items)
                    && node.checks.iter().all(|check| !speaks_of_rest(check)) =>
            {
                self.builder.record(Rule::RepeatedItem, node.at, "");
                (&[], Some(only))
            }
            (prefix @ [_, ..], None) if needs_rest => (prefix, Some(Id::ANY)),
            (prefix, None) => (prefix, None),
        }
    }

    fn tuple(&mut self, node: &Node<'a>, prefix: &[Id], rest: Option<Id>) -> Node<'a> {
        self.builder.record(Rule::TupleAsObject, node.at, "");
        let shortest = node.count(Keyword::MinItems).unwrap_or(0);
        let mut fields = Vec::with_capacity(prefix.len() + 1);
        for (index, &item) in prefix.iter().enumerate() {
            let name = self.builder.text(&format!("item_{}", index + 1));
            fields.push(self.property(Property::new(name, item, index < shortest), node, false));
        }
        match rest {
            None => self.builder.record(Rule::ClosedTuple, node.at, ""),
            Some(Id::NEVER) => {}
            Some(rest) => {
                let list = Node {
                    items: Some(self.part_id(rest, node)),
                    ..Node::of_type(node.at, Types::ARRAY)
                };
                fields.push(Property {
                    presence: Presence::Spread,
                    ..Property::new("further_items", self.builder.add(list), true)
                });
            }
        }
        let mut wire = Node {
            types: Some(Types::OBJECT),
            extras: Some(Id::NEVER),
            carry: Carry::Tuple,
            ..node.annotations()
        };
        self.builder.set_properties(&mut wire, &fields);
        shed_simple_notes(self.builder, &mut wire, |keyword| !shows_values(keyword));
        let is_in_shape = |check: &Check| match check.keyword() {
            Keyword::MinItems => shortest <= prefix.len(),
            Keyword::MaxItems => node.count(Keyword::MaxItems) == Some(prefix.len()),
            _ => !check.binds().meets(Types::ARRAY),
        };
        let checks: Vec<Check> = node
            .checks
            .iter()
            .copied()
            .filter(|check| !is_in_shape(check))
            .collect();
        self.defer(&mut wire, &checks);
        wire
    }
}

impl<'v> Encoder<'v> {
    pub(super) fn array(&self, node: &Node<'v>, items: &[Json<'v>], at: Place<'v>) -> Encoded<'v> {
        self.items(node, items, at, 0)
    }

    fn items(
        &self,
        node: &Node<'v>,
        items: &[Json<'v>],
        at: Place<'v>,
        offset: usize,
    ) -> Encoded<'v> {
        let encode = |(index, &item)| {
            self.value(
                node.item_schema(index),
                item,
                at.index(self.arena, offset + index),
            )
        };
        Ok(Json::Array(
            self.slice(
                &items
                    .iter()
                    .enumerate()
                    .map(encode)
                    .collect::<Result<Vec<_>, _>>()?,
            ),
        ))
    }

    pub(super) fn tuple(&self, node: &Node<'v>, items: &[Json<'v>], at: Place<'v>) -> Encoded<'v> {
        let mut fields = Vec::new();
        for (index, field) in node.members().iter().enumerate() {
            if field.presence == Presence::Spread {
                let rest = items.get(index..).unwrap_or_default();
                fields.push((
                    field.name,
                    self.items(self.tree.resolved(field.schema), rest, at, index)?,
                ));
                return Ok(Json::Object(self.slice(&fields)));
            }
            let wire = self.property(
                field,
                items.get(index).copied(),
                at.index(self.arena, index),
            )?;
            fields.extend(wire.map(|wire| (field.name, wire)));
        }
        match items.len() > node.members().len() {
            true => Err(Fault::new(
                at.index(self.arena, node.members().len()),
                "the schema does not declare this item",
            )),
            false => Ok(Json::Object(self.slice(&fields))),
        }
    }
}

impl<'v> Decoder<'v> {
    pub(super) fn array(&mut self, node: &Node<'v>, items: &[Json<'v>], at: Place<'v>) -> Json<'v> {
        let arena = self.arena;
        let decode =
            |(index, &item)| self.value(node.item_schema(index), item, at.index(arena, index));
        Json::Array(arena.alloc_slice_fill_iter(items.iter().enumerate().map(decode)))
    }

    pub(super) fn tuple(&mut self, node: &Node<'v>, object: Json<'v>, at: Place<'v>) -> Json<'v> {
        let is_field = |&(key, value): &(&str, Json)| {
            node.property(key).is_some_and(|field| {
                field.presence != Presence::Spread || matches!(value, Json::Array(_))
            })
        };
        if let Some((key, _)) = object.members().iter().find(|member| !is_field(member)) {
            return self.fault(at, format!("the tuple has no position {key:?}"));
        }
        let mut items = Vec::new();
        for (index, field) in node.members().iter().enumerate() {
            let (Some(value), before) = (object.get(field.name), items.len()) else {
                continue;
            };
            if field.presence == Presence::Spread {
                let rest = self.tree.resolved(field.schema).item_schema(0);
                for (offset, &item) in value.items().iter().enumerate() {
                    items.push(self.value(rest, item, at.index(self.arena, index + offset)));
                }
            } else {
                items.extend(self.property(field, value, at.index(self.arena, index)));
            }
            if before < index && items.len() > before {
                return self.fault(
                    at,
                    format!(
                        "item {} is left out, though a later one is given",
                        before + 1
                    ),
                );
            }
        }
        Json::Array(self.arena.alloc_slice_copy(&items))
    }
}
