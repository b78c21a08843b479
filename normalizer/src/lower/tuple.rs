//! Tuples as objects with a field per position.

use super::annotations::describe_value_notes;
use super::array::Items;
use super::codec::Encoded;
use super::optional::Container;
use super::{Decoder, Encoder, Fault, Lowering};
use crate::change::Rule;
use crate::json::{Json, Member};
use crate::keyword::Keyword;
use crate::place::Place;
use crate::tree::{Carry, Check, Id, Node, Presence, Property};
use crate::types::Types;

impl<'a> Lowering<'a, '_> {
    /// For providers without `prefixItems`. In an object, each position's type stays enforced.
    ///
    /// ```text
    /// before: {"type": "array", "prefixItems": [{"type": "string"}], "minItems": 1}
    /// openai: {"type": "object", "properties": {"item_1": {"type": "string"}}, ...}
    /// ```
    pub(super) fn tuple_as_object(&mut self, node: &Node<'a>, items: Items) -> Node<'a> {
        self.builder.record(Rule::TupleAsObject, node.at, "");
        let positions = items.prefix.len();
        let min_items = node.count(Keyword::MinItems).unwrap_or(0);
        let mut fields = Vec::with_capacity(positions + 1);
        for (index, &item) in items.prefix.iter().enumerate() {
            let name = self.builder.text(&format!("item_{}", index + 1));
            let field = Property::new(name, item, index < min_items);
            fields.push(self.property(field, node, Container::Tuple));
        }
        match items.rest {
            None => self.builder.record(Rule::ClosedTuple, node.at, ""),
            Some(Id::NEVER) => {}
            Some(rest) => fields.push(self.further_items(node, rest)),
        }
        let mut wire = Node {
            types: Some(Types::OBJECT),
            extras: Some(Id::NEVER),
            carry: Carry::Tuple,
            ..node.annotations()
        };
        self.builder.set_properties(&mut wire, &fields);
        describe_value_notes(self.builder, &mut wire);
        // The fields themselves enforce a length that goes no further than they do.
        let needs_deferring = |check: &Check| match check.keyword() {
            Keyword::MinItems => min_items > positions,
            Keyword::MaxItems => node.count(Keyword::MaxItems) != Some(positions),
            _ => check.binds().meets(Types::ARRAY),
        };
        let checks: Vec<Check> = node
            .checks
            .iter()
            .copied()
            .filter(needs_deferring)
            .collect();
        self.defer(&mut wire, &checks);
        wire
    }

    /// The field that lists the items after a tuple's last position.
    fn further_items(&mut self, tuple: &Node<'a>, rest: Id) -> Property<'a> {
        let list = Node {
            items: Some(self.add_part(rest, tuple)),
            ..Node::of_type(tuple.at, Types::ARRAY)
        };
        Property {
            presence: Presence::Spread,
            ..Property::new("further_items", self.builder.add(list), true)
        }
    }
}

impl<'v> Encoder<'v> {
    pub(super) fn tuple(&self, node: &Node<'v>, items: &[Json<'v>], at: Place<'v>) -> Encoded<'v> {
        let mut fields = Vec::new();
        for (index, field) in node.members().iter().enumerate() {
            if field.presence == Presence::Spread {
                let list = self.tree.resolved(field.schema);
                let rest = items.get(index..).unwrap_or_default();
                fields.push((field.name, self.array(list, rest, at, index)?));
                return Ok(Json::Object(self.slice(&fields)));
            }
            let item = items.get(index).copied();
            if let Some(wire) = self.property(field, item, at.index(self.arena, index))? {
                fields.push((field.name, wire));
            }
        }
        let positions = node.members().len();
        if items.len() > positions {
            let at = at.index(self.arena, positions);
            return Err(Fault::new(at, "the schema does not declare this item"));
        }
        Ok(Json::Object(self.slice(&fields)))
    }
}

impl<'v> Decoder<'v> {
    pub(super) fn tuple(&mut self, node: &Node<'v>, object: Json<'v>, at: Place<'v>) -> Json<'v> {
        let is_field = |&(key, value): &Member| {
            node.property(key).is_some_and(|field| {
                field.presence != Presence::Spread || matches!(value, Json::Array(_))
            })
        };
        if let Some((key, _)) = object.members().iter().find(|member| !is_field(member)) {
            return self.fault(at, format!("the tuple has no position {key:?}"));
        }
        let mut items = Vec::new();
        for (index, field) in node.members().iter().enumerate() {
            let Some(value) = object.get(field.name) else {
                continue;
            };
            let filled = items.len();
            if field.presence == Presence::Spread {
                let rest = self.tree.resolved(field.schema).item_schema(0);
                for (offset, &item) in value.items().iter().enumerate() {
                    items.push(self.value(rest, item, at.index(self.arena, index + offset)));
                }
            } else {
                items.extend(self.property(field, value, at.index(self.arena, index)));
            }
            let is_after_gap = filled < index;
            if is_after_gap && items.len() > filled {
                let missing = filled + 1;
                let message = format!("item {missing} is left out, though a later one is given");
                return self.fault(at, message);
            }
        }
        Json::Array(self.arena.alloc_slice_copy(&items))
    }
}
