//! The search for a small value that one schema takes and the other refuses.
//!
//! "Ours" is the side whose value is drawn, and "theirs" the side that should refuse it.

use std::rc::Rc;

use serde_json::{Value, json};

use super::sides::{Side, Sides};
use crate::json::{Json, exact_number};
use crate::keyword::Keyword;
use crate::sample::{Goal, Narrowing, Sampler};
use crate::schema::{Constraint, Subschema};
use crate::types::Types;

/// The sampler's attempts, from the sparsest to the boldest.
const ATTEMPTS: [u64; 10] = [3, 9, 5, 2, 1, 4, 15, 17, 14, 16];
const MAX_LITERALS_TRIED: usize = 4;
/// A longer match of our pattern is likelier to break theirs.
const LONG_MATCH: f64 = 12.0;

/// Where a part sits in the value around it.
#[derive(Clone, Copy)]
pub(super) enum Position<'s> {
    Member(&'s str),
    /// Under an undeclared key, which may have to match a pattern.
    FreeKey(Option<&'s str>),
    Item(usize),
}

/// The way from a part up to the root.
pub(super) struct Route<'s> {
    pub holders: Sides<Subschema<'s>>,
    pub position: Position<'s>,
    pub outer: Option<Rc<Route<'s>>>,
}

/// The search for a value that shows one difference.
pub(super) struct Search<'s, 'r> {
    pub samplers: &'s Sides<Sampler>,
    /// Our side.
    pub side: Side,
    /// The schemas that differ.
    pub schemas: Sides<Subschema<'s>>,
    /// The property that they differ in, if it is whether that is declared or required.
    pub property: Option<&'s str>,
    pub route: Option<&'r Route<'s>>,
}

/// One try of a search.
#[derive(Clone, Copy)]
struct Try {
    attempt: u64,
    /// Whether objects also get what only the other side requires, so that the example fails for
    /// this one cause.
    suits_both: bool,
}

impl<'s> Search<'s, '_> {
    pub fn run(&self) -> Option<Value> {
        let goals = self.goals();
        let tries = [true, false].into_iter().flat_map(|suits_both| {
            ATTEMPTS.map(|attempt| Try {
                attempt,
                suits_both,
            })
        });
        let mut candidates = tries.flat_map(|this_try| {
            goals
                .iter()
                .filter_map(move |goal| self.whole_value(goal, this_try))
        });
        let ours = self.samplers[self.side].schema();
        let theirs = self.samplers[self.side.other()].schema();
        candidates.find(|value| ours.is_valid(value) && !theirs.is_valid(value))
    }

    /// Our schema, narrowed in each way that goes against a keyword of theirs.
    fn goals(&self) -> Vec<Goal<'s>> {
        let theirs = self.schemas[self.side.other()];
        // A branch that only they have breaks a value of ours by overlapping with another.
        let ours = Some(self.schemas[self.side])
            .filter(|ours| !ours.allows_nothing())
            .unwrap_or(theirs);
        let narrowed = |narrowing| Goal::of(ours).narrowed(narrowing);
        if let Some(name) = self.property {
            let ways = [
                Narrowing::WithoutProperty(name),
                Narrowing::WithProperty(name),
            ];
            return ways
                .map(|way| narrowed(Narrowing::Type(Types::OBJECT)).narrowed(way))
                .into();
        }
        let mut narrowings = each_kind_of_value(ours, theirs);
        narrowings.extend(
            theirs
                .constraints()
                .filter_map(|constraint| against(constraint, ours)),
        );
        let edges = [Keyword::Minimum, Keyword::Maximum].map(|keyword| ours.bound(keyword));
        narrowings.extend(edges.into_iter().flatten().filter_map(exactly));
        if ours
            .constraints()
            .any(|constraint| matches!(constraint, Constraint::Pattern(_)))
        {
            narrowings.push(Narrowing::Bound(Keyword::MinLength, LONG_MATCH));
        }
        let mut goals: Vec<Goal> = narrowings.into_iter().map(narrowed).collect();
        if theirs
            .constraints()
            .any(|constraint| matches!(constraint, Constraint::UniqueItems))
        {
            goals.push(
                narrowed(Narrowing::RepeatedItems)
                    .narrowed(Narrowing::Bound(Keyword::MinItems, 2.0)),
            );
        }
        goals.push(Goal::of(ours));
        goals
    }

    /// Draws the part, and then each value that holds it, up to the root.
    fn whole_value(&self, goal: &Goal<'s>, this_try: Try) -> Option<Value> {
        let mut value = self.draw(goal.clone(), self.schemas, self.property, this_try)?;
        for route in std::iter::successors(self.route, |route| route.outer.as_deref()) {
            let ours = route.holders[self.side];
            let holder = self.draw(
                with_room_for(route.position, ours),
                route.holders,
                None,
                this_try,
            )?;
            value = self.seated(value, holder, route, this_try)?;
        }
        Some(value)
    }

    /// `at_issue` is a property whose absence may be the very point.
    fn draw(
        &self,
        goal: Goal<'s>,
        schemas: Sides<Subschema<'s>>,
        at_issue: Option<&str>,
        this_try: Try,
    ) -> Option<Value> {
        let mut value = self.samplers[self.side].draw(goal, this_try.attempt)?;
        if this_try.suits_both
            && let Value::Object(members) = &mut value
        {
            let theirs = schemas[self.side.other()];
            for &name in theirs.required() {
                if !members.contains_key(name) && Some(name) != at_issue {
                    let goal = Goal::of_all(theirs.property(name).map(|property| property.schema));
                    let member = self.samplers[self.side.other()].draw(goal, this_try.attempt)?;
                    members.insert(name.to_owned(), member);
                }
            }
        }
        Some(value)
    }

    fn seated(
        &self,
        part: Value,
        mut holder: Value,
        route: &Route<'s>,
        this_try: Try,
    ) -> Option<Value> {
        match (route.position, &mut holder) {
            (Position::Item(index), Value::Array(items)) if index < items.len() => {
                items[index] = part
            }
            (Position::Item(_), Value::Array(items)) => items.push(part),
            (Position::Member(name), Value::Object(members)) => {
                members.insert(name.to_owned(), part);
            }
            (Position::FreeKey(pattern), Value::Object(members)) => {
                let goal = free_key(pattern, route.holders[self.side]);
                let key = self.samplers[self.side].draw(goal, this_try.attempt)?;
                members.insert(key.as_str()?.to_owned(), part);
            }
            _ => return None,
        }
        Some(holder)
    }
}

/// Some literals that they lack, or else one value of each of our types.
fn each_kind_of_value<'s>(ours: Subschema<'s>, theirs: Subschema<'s>) -> Vec<Narrowing<'s>> {
    if let Some(literals) = ours.literals() {
        let is_lost =
            |literal: &&Json| theirs.literals().is_none_or(|kept| !kept.contains(literal));
        let tried = literals
            .iter()
            .filter(is_lost)
            .take(MAX_LITERALS_TRIED)
            .chain(literals.last());
        return tried
            .filter_map(|literal| literal.to_value().ok())
            .map(Narrowing::Exactly)
            .collect();
    }
    let types = ours.types().unwrap_or(Types::ALL);
    let mut narrowings: Vec<Narrowing> = types.each().map(Narrowing::Type).collect();
    if types.contains(Types::NUMBER) {
        let minimum = ours
            .bound(Keyword::Minimum)
            .and_then(|limit| limit.parse().ok());
        narrowings.push(Narrowing::Exactly(json!(minimum.unwrap_or(0.0) + 0.5)));
    }
    narrowings
}

/// A wish for a value that breaks one of their constraints.
fn against<'s>(constraint: Constraint<'s>, ours: Subschema) -> Option<Narrowing<'s>> {
    use Keyword::*;
    let (keyword, written) = match constraint {
        Constraint::Bound(keyword, limit) if ours.bound(keyword) != Some(limit) => (keyword, limit),
        Constraint::DependentRequired(name, _) => return Some(Narrowing::WithProperty(name)),
        _ => return None,
    };
    let limit: f64 = written.parse().ok()?;
    Some(match keyword {
        Minimum => Narrowing::Bound(ExclusiveMaximum, limit),
        Maximum => Narrowing::Bound(ExclusiveMinimum, limit),
        MinLength => Narrowing::Bound(MaxLength, limit - 1.0),
        MaxLength => Narrowing::Bound(MinLength, limit + 1.0),
        MinItems => Narrowing::Bound(MaxItems, limit - 1.0),
        MaxItems => Narrowing::Bound(MinItems, limit + 1.0),
        MinProperties => Narrowing::Bound(MaxProperties, limit - 1.0),
        MaxProperties => Narrowing::Bound(MinProperties, limit + 1.0),
        MultipleOf => Narrowing::Bound(MultipleOf, limit + 1.0),
        _ => exactly(written)?,
    })
}

fn exactly(number: &str) -> Option<Narrowing<'_>> {
    exact_number(number).map(|number| Narrowing::Exactly(number.into()))
}

/// The goal of a holder that has a position for the part.
fn with_room_for<'s>(position: Position, holder: Subschema<'s>) -> Goal<'s> {
    let Position::Item(index) = position else {
        return Goal::of(holder).narrowed(Narrowing::Type(Types::OBJECT));
    };
    let declared = holder
        .bound(Keyword::MinItems)
        .and_then(|limit| limit.parse().ok());
    let least = f64::max(declared.unwrap_or(0.0), index as f64);
    Goal::of(holder)
        .narrowed(Narrowing::Type(Types::ARRAY))
        .narrowed(Narrowing::Bound(Keyword::MinItems, least))
}

fn free_key<'s>(pattern: Option<&'s str>, holder: Subschema<'s>) -> Goal<'s> {
    if let Some(pattern) = pattern {
        return Goal::default().narrowed(Narrowing::Pattern(pattern));
    }
    Goal::of_all(
        holder
            .constraints()
            .filter_map(|constraint| match constraint {
                Constraint::PropertyNames(names) => Some(names),
                _ => None,
            }),
    )
}
