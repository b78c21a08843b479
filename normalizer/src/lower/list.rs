//! A property as a required list of at most one item. That is neither optional nor a union, and its
//! item is enforced as before.

use super::{Decoder, Encoder, Fault, join, part_of_type, shed_simple_notes, tell};
use crate::change::Rule;
use crate::dialect::Dialect;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::place::Place;
use crate::sentences;
use crate::tree::{Carry, Check, Emptiness, Node, Presence, Property, TreeBuilder};
use crate::types::Types;

/// An optional `{"type": "string"}` becomes a required `{"type": "array", "items": {"type": "string"}}`.
pub(crate) fn listed<'a>(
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
    tell(builder, &mut list, sentences::listed(emptiness));
    shed_simple_notes(builder, &mut list, |keyword| keyword == Keyword::Title);
    builder.record(Rule::Listed, node.at, "");
    Property {
        schema: builder.add(list),
        required: true,
        presence: Presence::Plain,
        ..property
    }
}

fn without_null<'a>(
    builder: &mut TreeBuilder<'a>,
    dialect: &Dialect,
    node: &Node<'a>,
) -> Option<Node<'a>> {
    let mut branches = node.union.to_vec();
    for one in node.types.into_iter().flat_map(Types::each) {
        branches.push(builder.add(part_of_type(builder, node, one)));
    }
    branches.pop_if(|last| builder[*last].types == Some(Types::NULL))?;
    (!branches.is_empty()).then(|| join(builder, dialect, &node.annotations(), &branches))
}

impl<'v> Encoder<'v> {
    pub(crate) fn listed(
        &self,
        node: &Node<'v>,
        emptiness: Emptiness,
        value: Json<'v>,
        at: Place<'v>,
    ) -> Result<Json<'v>, Fault<'v>> {
        if emptiness == Emptiness::Null && value.is_null() {
            return Ok(Json::Array(&[]));
        }
        Ok(Json::Array(self.slice(&[self.value(
            node.item_schema(0),
            value,
            at,
        )?])))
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
            _ => Some(self.value(node.item_schema(0), value, at)),
        }
    }
}
