//! A property as a required list of at most one item.

use super::codec::Encoded;
use super::{Decoder, Encoder, add_to_description, part_of_type, retain_simple_notes, union_of};
use crate::change::Rule;
use crate::dialect::Dialect;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::place::Place;
use crate::sentences;
use crate::tree::{Carry, Check, Emptiness, Node, Presence, Property, TreeBuilder};
use crate::types::Types;

/// For a property past a provider's limit on optional properties or on unions. A required list is
/// neither, and its item is enforced as before.
///
/// An optional `{"type": "string"}` becomes a required
/// `{"type": "array", "items": {"type": "string"}}`, where `[]` means that it is absent.
pub(crate) fn property_as_list<'a>(
    builder: &mut TreeBuilder<'a>,
    dialect: &Dialect,
    property: Property<'a>,
) -> Property<'a> {
    let node = builder[property.schema];
    let without_null = without_null(builder, dialect, &node.bare());
    let (item, emptiness) = match without_null {
        _ if !property.required => (node.bare(), Emptiness::Absent),
        Some(item) if property.presence != Presence::Plain => (item, Emptiness::Absent),
        Some(item) => (item, Emptiness::Null),
        None => (node.bare(), Emptiness::Forbidden),
    };
    let mut list = Node {
        types: Some(Types::ARRAY),
        items: Some(builder.add(item)),
        carry: Carry::Listed(emptiness),
        order: &[],
        ..node.annotations()
    };
    if emptiness == Emptiness::Forbidden && dialect.objection(Keyword::MinItems, "", 1).is_none() {
        list.checks = &[Check::Bound(Keyword::MinItems, "1")];
    }
    add_to_description(builder, &mut list, sentences::listed(emptiness));
    retain_simple_notes(builder, &mut list, |keyword| keyword == Keyword::Title);
    builder.record(Rule::Listed, node.at, "");
    Property {
        schema: builder.add(list),
        required: true,
        presence: Presence::Plain,
        ..property
    }
}

/// A wire schema without its `null`. It is `None` if the schema has no `null`, or nothing else.
fn without_null<'a>(
    builder: &mut TreeBuilder<'a>,
    dialect: &Dialect,
    node: &Node<'a>,
) -> Option<Node<'a>> {
    let mut branches = node.union.to_vec();
    if let Some(types) = node.types {
        for kind in types.each() {
            branches.push(builder.add(part_of_type(builder, node, kind)));
        }
    }
    // In a wire union, `null` is always last.
    let null = branches.pop_if(|last| builder[*last].types == Some(Types::NULL));
    if null.is_none() || branches.is_empty() {
        return None;
    }
    Some(union_of(builder, dialect, &node.annotations(), &branches))
}

impl<'v> Encoder<'v> {
    pub(super) fn listed(
        &self,
        node: &Node<'v>,
        emptiness: Emptiness,
        value: Json<'v>,
        at: Place<'v>,
    ) -> Encoded<'v> {
        if emptiness == Emptiness::Null && value.is_null() {
            return Ok(Json::Array(&[]));
        }
        let item = self.value(node.item_schema(0), value, at)?;
        Ok(Json::Array(self.slice(&[item])))
    }
}

impl<'v> Decoder<'v> {
    /// The item, or `None` for absence.
    pub(crate) fn listed(
        &mut self,
        node: &Node<'v>,
        value: Json<'v>,
        at: Place<'v>,
    ) -> Option<Json<'v>> {
        match (value, node.carry) {
            (Json::Array([]), Carry::Listed(Emptiness::Absent)) => None,
            (Json::Array([]), Carry::Listed(Emptiness::Null)) => Some(Json::Null),
            (Json::Array(&[item]), _) => Some(self.value(node.item_schema(0), item, at)),
            (Json::Array(items), _) => Some(self.fault(
                at,
                format!("the list must hold one item, not {}", items.len()),
            )),
            // The model left the list out, and gave the item itself.
            _ => Some(self.value(node.item_schema(0), value, at)),
        }
    }
}
