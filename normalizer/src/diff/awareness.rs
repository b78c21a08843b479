//! Whether a schema gives its values a reason to have a property that one of its objects does not declare.
//!
//! It does if any other part that can apply to the same value names the property: an `allOf` around the
//! object, say, or a `patternProperties` beside the property that holds it. The other branches of a union
//! describe other values, and do not count.

use std::rc::Rc;

use foldhash::{HashMap, HashSet};

use crate::arena::with_stack;
use crate::schema::{Constraint, Form, Schema, Subschema};

/// What of its holder's value a subschema describes.
#[derive(Clone, Copy, PartialEq)]
enum Slot<'s> {
    /// That very value, as the holder's constraint of this index, or else as its reference.
    Same(Option<usize>),
    Property(&'s str),
    PatternProperty,
    AdditionalProperty,
    Position(usize),
    LaterItem,
    SomeItem,
}

impl Slot<'_> {
    /// Whether both can describe one part of a value.
    fn overlaps(self, other: Slot, have_one_holder: bool) -> bool {
        use Slot::*;
        let one_way = |first, second| match (first, second) {
            (Property(name), Property(other)) => name == other,
            (Position(index), Position(other)) => index == other,
            (PatternProperty, Property(_) | PatternProperty)
            | (SomeItem, Position(_) | LaterItem | SomeItem) => true,
            (AdditionalProperty, Property(_) | PatternProperty | AdditionalProperty)
            | (LaterItem, Position(_) | LaterItem) => !have_one_holder,
            _ => false,
        };
        one_way(self, other) || one_way(other, self)
    }
}

fn children<'s>(holder: Subschema<'s>) -> Vec<(Slot<'s>, Subschema<'s>)> {
    if let Form::Reference(target) = holder.form() {
        return vec![(Slot::Same(None), target)];
    }
    let mut children = Vec::from_iter(
        holder
            .properties()
            .map(|property| (Slot::Property(property.name), property.schema)),
    );
    children.extend(
        holder
            .pattern_properties()
            .map(|(_, schema)| (Slot::PatternProperty, schema)),
    );
    children.extend(
        holder
            .additional_properties()
            .map(|schema| (Slot::AdditionalProperty, schema)),
    );
    children.extend(
        holder
            .prefix_items()
            .enumerate()
            .map(|(index, schema)| (Slot::Position(index), schema)),
    );
    children.extend(holder.items().map(|schema| (Slot::LaterItem, schema)));
    for (index, constraint) in holder.constraints().enumerate() {
        let in_place = |schema| (Slot::Same(Some(index)), schema);
        match constraint {
            Constraint::Contains { schema, .. } => children.push((Slot::SomeItem, schema)),
            Constraint::Union(union) => children.extend(union.branches().map(in_place)),
            Constraint::Also(part)
            | Constraint::DependentSchema(_, part)
            | Constraint::Not(part) => children.push(in_place(part)),
            Constraint::If {
                condition,
                then,
                otherwise,
            } => {
                // Unlike an arm, the condition applies together with each of the others.
                children.push((Slot::Same(None), condition));
                children.extend(then.into_iter().chain(otherwise).map(in_place));
            }
            _ => {}
        }
    }
    children
}

/// The schemas, and all that they apply to the same value.
fn with_those_in_place<'s>(
    schemas: impl IntoIterator<Item = Subschema<'s>>,
) -> HashSet<Subschema<'s>> {
    let mut pending = Vec::from_iter(schemas);
    let mut found = HashSet::default();
    while let Some(schema) = pending.pop() {
        if found.insert(schema) {
            let in_place = children(schema)
                .into_iter()
                .filter(|(slot, _)| matches!(slot, Slot::Same(_)));
            pending.extend(in_place.map(|(_, child)| child));
        }
    }
    found
}

pub(super) struct Awareness<'s> {
    holders: HashMap<Subschema<'s>, Vec<(Slot<'s>, Subschema<'s>)>>,
    companions: HashMap<Subschema<'s>, Rc<HashSet<Subschema<'s>>>>,
}

impl<'s> Awareness<'s> {
    pub fn of(schema: &'s Schema) -> Self {
        let mut holders: HashMap<_, Vec<_>> = HashMap::default();
        for holder in schema.subschemas() {
            for (slot, child) in children(holder) {
                holders.entry(child).or_default().push((slot, holder));
            }
        }
        Awareness {
            holders,
            companions: HashMap::default(),
        }
    }

    pub fn knows(&mut self, object: Subschema<'s>, name: &str) -> bool {
        let depends = |constraint: Constraint| match constraint {
            Constraint::DependentRequired(first, needed) => first == name || needed.contains(&name),
            Constraint::DependentSchema(first, _) => first == name,
            _ => false,
        };
        let names_it = |schema: &Subschema| {
            schema.property(name).is_some()
                || schema.required().contains(&name)
                || schema.constraints().any(depends)
        };
        with_those_in_place([object]).iter().any(names_it)
            || self.companions(object).iter().any(names_it)
    }

    /// The schemas around a subschema that can apply to its value, wherever it is used.
    fn companions(&mut self, schema: Subschema<'s>) -> Rc<HashSet<Subschema<'s>>> {
        if let Some(known) = self.companions.get(&schema) {
            return Rc::clone(known);
        }
        // A recursive schema finds this, and adds nothing on its second way round.
        self.companions.insert(schema, Rc::default());
        let mut found = HashSet::default();
        for (slot, holder) in self.holders.get(&schema).cloned().unwrap_or_default() {
            let of_holder = with_stack(|| self.companions(holder));
            if let Slot::Same(own) = slot {
                let is_beside = |other: &Slot| matches!(other, Slot::Same(index) if index.is_none() || *index != own);
                let beside = children(holder)
                    .into_iter()
                    .filter(|(other, child)| is_beside(other) && *child != schema);
                found.extend(with_those_in_place(beside.map(|(_, child)| child)));
                found.extend(of_holder.iter().chain([&holder]));
                continue;
            }
            for &other in with_those_in_place([holder]).union(&of_holder) {
                let overlapping = children(other).into_iter().filter(|&(theirs, child)| {
                    child != schema && slot.overlaps(theirs, other == holder)
                });
                found.extend(with_those_in_place(overlapping.map(|(_, child)| child)));
            }
        }
        let found = Rc::new(found);
        self.companions.insert(schema, Rc::clone(&found));
        found
    }
}
