//! Budgets of optional and of union-typed properties. A property past one becomes a required list
//! of at most one item, which is neither, and whose item is enforced as before.

use crate::change::Rule;
use crate::dialect::Dialect;
use crate::feature::{Keyword, Shape};
use crate::json::Json;
use crate::lower::{Decoder, Encoder, Fault, join, part_of_type, shed_simple_notes, tell};
use crate::place::Place;
use crate::schema::{Carry, Check, Draft, Emptiness, Id, Node, Presence, Property, Tree, Types};

/// Spends the budgets on the properties nearest the root.
pub(super) fn thin(draft: &mut Draft, root: Id, dialect: &Dialect) {
    let limits = [
        Shape::OptionalCount,
        Shape::UnionCount,
        Shape::OptionalsPerObject,
        Shape::UnionsPerObject,
    ];
    let [mut optionals, mut unions, optionals_each, unions_each] =
        limits.map(|shape| dialect.limit(shape));
    if limits.iter().all(|&shape| dialect.takes(shape)) {
        return;
    }
    let uses = uses(&draft.tree, root);
    let mut unaffordable = Vec::new();
    for id in draft.tree.reachable(&[root]) {
        let (node, cost) = (&draft[id], uses[id.index()].max(1));
        let (mut own_optionals, mut own_unions) = (0, 0);
        let mut positions = Vec::new();
        for (index, property) in node.members().iter().enumerate() {
            let (is_optional, is_union) = (
                !property.required,
                is_union(draft.tree.resolved(property.schema)),
            );
            let is_affordable = (!is_optional
                || optionals >= cost && own_optionals < optionals_each)
                && (!is_union || unions >= cost && own_unions < unions_each);
            if is_affordable {
                (optionals, own_optionals) = (
                    optionals - cost * u64::from(is_optional),
                    own_optionals + u64::from(is_optional),
                );
                (unions, own_unions) = (
                    unions - cost * u64::from(is_union),
                    own_unions + u64::from(is_union),
                );
            } else {
                positions.push(index);
            }
        }
        if !positions.is_empty() {
            unaffordable.push((id, positions));
        }
    }
    // A list holds a copy of its item, so the inner ones are made first.
    for (id, positions) in unaffordable.into_iter().rev() {
        let (mut node, mut properties) = (draft[id], draft[id].members().to_vec());
        for index in positions {
            properties[index] = listed(draft, dialect, properties[index]);
        }
        draft.set_properties(&mut node, &properties);
        draft[id] = node;
    }
}

/// The optional and the union-typed properties of a wire schema.
pub(crate) fn spending(tree: &Tree, root: Id) -> [u64; 2] {
    let (uses, mut totals) = (uses(tree, root), [0_u64; 2]);
    for id in tree.reachable(&[root]) {
        for property in tree[id].members() {
            let kinds = [!property.required, is_union(tree.resolved(property.schema))];
            for (total, _) in totals.iter_mut().zip(kinds).filter(|pair| pair.1) {
                *total = total.saturating_add(uses[id.index()].max(1));
            }
        }
    }
    totals
}

fn is_union(node: &Node) -> bool {
    !node.union.is_empty() || node.types.is_some_and(|types| !types.is_single())
}

/// How often each node appears once references are expanded, which is what a grammar pays for.
fn uses(tree: &Tree, root: Id) -> Vec<u64> {
    fn finish(tree: &Tree, id: Id, seen: &mut [bool], order: &mut Vec<Id>) {
        if !std::mem::replace(&mut seen[id.index()], true) {
            let mut visit = |next| crate::with_stack(|| finish(tree, next, seen, order));
            tree[id].for_each_child(&mut visit);
            tree[id].reference.into_iter().for_each(visit);
            order.push(id);
        }
    }
    let (mut order, mut uses) = (Vec::new(), vec![0_u64; tree.len()]);
    finish(tree, root, &mut vec![false; tree.len()], &mut order);
    uses[root.index()] = 1;
    for id in order.into_iter().rev() {
        let own = uses[id.index()];
        let mut add = |next: Id| uses[next.index()] = uses[next.index()].saturating_add(own);
        tree[id].for_each_child(&mut add);
        tree[id].reference.into_iter().for_each(add);
    }
    uses
}

fn listed<'a>(draft: &mut Draft<'a>, dialect: &Dialect, property: Property<'a>) -> Property<'a> {
    let node = draft[property.schema];
    let without_null = without_null(draft, dialect, &node.bare());
    let (item, emptiness, sentence) = match without_null {
        _ if !property.required => (
            node.bare(),
            Emptiness::Absent,
            "One item, or none to leave it out.",
        ),
        Some(item) if property.presence != Presence::Plain => (
            item,
            Emptiness::Absent,
            "One item, or none to leave it out.",
        ),
        Some(item) => (item, Emptiness::Null, "One item, or none for null."),
        None => (node.bare(), Emptiness::Forbidden, "Exactly one item."),
    };
    let mut list = Node {
        types: Some(Types::ARRAY),
        items: Some(draft.add(item)),
        carry: Carry::Listed(emptiness),
        order: &[],
        ..node.annotations()
    };
    if emptiness == Emptiness::Forbidden && dialect.objection(Keyword::MinItems, "", 1).is_none() {
        list.checks = &[Check::Bound(Keyword::MinItems, "1")];
    }
    tell(draft, &mut list, sentence);
    shed_simple_notes(draft, &mut list, |keyword| keyword == Keyword::Title);
    draft.record(Rule::Listed, node.at, "");
    Property {
        schema: draft.add(list),
        required: true,
        presence: Presence::Plain,
        ..property
    }
}

fn without_null<'a>(draft: &mut Draft<'a>, dialect: &Dialect, node: &Node<'a>) -> Option<Node<'a>> {
    let mut branches = node.union.to_vec();
    for one in node.types.into_iter().flat_map(Types::each) {
        branches.push(draft.add(part_of_type(draft, node, one)));
    }
    branches.pop_if(|last| draft[*last].types == Some(Types::NULL))?;
    (!branches.is_empty()).then(|| join(draft, dialect, &node.annotations(), &branches))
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
