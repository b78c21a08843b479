//! Comparing two unions: which old branch became which new one. A poor match can cost a proof, but
//! can never make a wrong one.

use std::collections::BTreeSet;

use serde_json::Value;

use super::sides::Sides;
use super::walk::{Claim, Pair, Walk};
use crate::schema::{Form, Subschema, Union};

/// Larger unions are matched by position, and are not proven disjoint.
const MAX_COMPARED: usize = 300;

pub(super) struct Branches<'s> {
    schemas: Vec<Subschema<'s>>,
    /// `None` for a schema that is no union, and so counts as its own only branch.
    union: Option<Union<'s>>,
}

impl<'s> Branches<'s> {
    pub fn of_union(union: Union<'s>) -> Self {
        Branches {
            schemas: union.branches().collect(),
            union: Some(union),
        }
    }

    fn of_schema(schema: Subschema<'s>) -> Self {
        match schema.form() {
            Form::Union(union) => Branches::of_union(union),
            _ => Branches {
                schemas: vec![schema],
                union: None,
            },
        }
    }

    fn is_one_of(&self) -> bool {
        self.union.is_some_and(Union::is_exclusive)
    }

    /// A `oneOf` whose branches cannot overlap means the same as an `anyOf`.
    fn refuses_overlaps(&self) -> bool {
        let is_apart = |(index, branch): (usize, &Subschema<'s>)| {
            self.schemas[..index]
                .iter()
                .all(|&earlier| branch.is_disjoint_from(earlier))
        };
        self.is_one_of()
            && (self.schemas.len() > MAX_COMPARED || !self.schemas.iter().enumerate().all(is_apart))
    }
}

impl<'s> Walk<'s> {
    /// At least one side is a union and nothing else.
    pub(super) fn whole_unions(&mut self, pair: Pair<'s>) {
        let branches = pair.schemas.map(Branches::of_schema);
        self.branches(pair, branches);
    }

    pub(super) fn branches(&mut self, mut pair: Pair<'s>, branches: Sides<Branches<'s>>) {
        let refuses_overlaps = branches.as_ref().map(Branches::refuses_overlaps);
        if refuses_overlaps.old || refuses_overlaps.new {
            pair = pair.without_proofs();
        }
        if !refuses_overlaps.are_equal() && !branches.as_ref().map(Branches::is_one_of).are_equal()
        {
            self.report(
                &pair,
                "the union changed between `anyOf` and `oneOf`",
                Claim::BOTH_DOUBTED,
            );
        }
        let keyword = if branches.new.is_one_of() {
            "oneOf"
        } else {
            "anyOf"
        };
        for indexes in matched(branches.as_ref().map(|side| &side.schemas[..])) {
            let schemas = Sides::from_fn(|side| match indexes[side] {
                Some(index) => branches[side].schemas[index],
                None => pair.schemas[side].nothing(),
            });
            match (indexes.old, indexes.new) {
                (Some(_), Some(_)) if branches.new.union.is_none() => {
                    self.compare_later(pair.under(&[], schemas))
                }
                (Some(_), Some(index)) => {
                    self.compare_later(pair.under(&[keyword, &index.to_string()], schemas))
                }
                (Some(index), None) | (None, Some(index)) => {
                    let fate = if indexes.old.is_none() {
                        "added"
                    } else {
                        "removed"
                    };
                    self.report(
                        &pair.under(&[], schemas.map(Subschema::resolved)),
                        format!("branch {index} of the union was {fate}"),
                        indexes.map(|index| Claim::proven_if(index.is_none())),
                    );
                }
                (None, None) => {}
            }
        }
    }
}

/// A branch, with what it is matched by.
struct Candidate<'s> {
    schema: Subschema<'s>,
    written: Value,
    property_names: BTreeSet<&'s str>,
}

/// Tests of whether two branches are versions of one, from the surest to the last resort.
const LIKENESSES: [fn(&Candidate, &Candidate) -> bool; 5] = [
    |old, new| old.written == new.written,
    have_same_tags,
    |old, new| {
        old.schema.types() == new.schema.types()
            && old.property_names == new.property_names
            && old.schema.literals() == new.schema.literals()
    },
    |old, new| old.schema.types() == new.schema.types(),
    |_, _| true,
];

fn have_same_tags(old: &Candidate, new: &Candidate) -> bool {
    let mut tags = old
        .schema
        .properties()
        .filter(|property| property.schema.literals().is_some())
        .peekable();
    tags.peek().is_some()
        && tags.all(|tag| {
            new.schema
                .property(tag.name)
                .is_some_and(|twin| twin.schema.literals() == tag.schema.literals())
        })
}

/// The index of each old branch with that of its new one, and then the new ones that are left.
fn matched(branches: Sides<&[Subschema]>) -> Vec<Sides<Option<usize>>> {
    if branches.old.len() > MAX_COMPARED {
        let at = |index| branches.map(|side| (index < side.len()).then_some(index));
        return (0..branches.old.len().max(branches.new.len()))
            .map(at)
            .collect();
    }
    let candidates: Sides<Vec<Candidate>> = branches.map(|side| {
        let resolved = side.iter().map(|branch| branch.resolved());
        resolved
            .map(|schema| Candidate {
                schema,
                written: schema.to_value(),
                property_names: schema.properties().map(|property| property.name).collect(),
            })
            .collect()
    });
    let mut pairs: Vec<_> = (0..branches.old.len())
        .map(|index| Sides {
            old: Some(index),
            new: None,
        })
        .collect();
    let mut unmatched: Vec<usize> = (0..branches.new.len()).collect();
    for are_alike in LIKENESSES {
        for (old, pair) in candidates.old.iter().zip(&mut pairs) {
            if pair.new.is_none()
                && let Some(position) = unmatched
                    .iter()
                    .position(|&index| are_alike(old, &candidates.new[index]))
            {
                pair.new = Some(unmatched.remove(position));
            }
        }
    }
    pairs.extend(unmatched.into_iter().map(|index| Sides {
        old: None,
        new: Some(index),
    }));
    pairs
}
