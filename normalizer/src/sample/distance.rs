//! How far a value is from meeting a schema, and from breaking it. It only guides the search.

use std::cell::Cell;
use std::ops::{BitAnd, BitOr, Not};

use crate::arena::with_stack;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::schema::{Constraint, Subschema};
use crate::types::Types;

/// One of the two is 0. Each wrong thing counts about 1, and less if it is nearly right.
#[derive(Clone, Copy)]
pub(super) struct Distance {
    pub to_meet: f64,
    to_break: f64,
}

/// A schema that nothing breaks.
const ALWAYS: Distance = Distance {
    to_meet: 0.0,
    to_break: 1e6,
};

impl Distance {
    fn of_fact(holds: bool) -> Self {
        let met = Distance {
            to_meet: 0.0,
            to_break: 1.0,
        };
        if holds { met } else { !met }
    }

    /// That of a part, which is always less than that of having no such part.
    fn of_part(self) -> Self {
        let squeezed = |distance: f64| distance / (distance + 1.0);
        Distance {
            to_meet: squeezed(self.to_meet),
            to_break: squeezed(self.to_break),
        }
    }

    fn all(distances: impl Iterator<Item = Distance>) -> Self {
        distances.fold(ALWAYS, BitAnd::bitand)
    }

    /// For a rule about each part. To break it, a value may need a further part.
    fn of_each(distances: impl Iterator<Item = Distance>) -> Self {
        Distance::all(distances.map(Distance::of_part)) & Distance::of_fact(true)
    }
}

impl BitAnd for Distance {
    type Output = Self;

    #[expect(
        clippy::suspicious_arithmetic_impl,
        reason = "to meet both, a value has to go both distances"
    )]
    fn bitand(self, other: Self) -> Self {
        Distance {
            to_meet: self.to_meet + other.to_meet,
            to_break: self.to_break.min(other.to_break),
        }
    }
}

impl BitOr for Distance {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        !(!self & !other)
    }
}

impl Not for Distance {
    type Output = Self;

    fn not(self) -> Self {
        Distance {
            to_meet: self.to_break,
            to_break: self.to_meet,
        }
    }
}

/// Measures distances within a budget, of which each subschema takes one step.
pub(super) struct Gauge {
    steps_left: Cell<usize>,
}

impl Gauge {
    pub fn new(steps: usize) -> Self {
        Gauge {
            steps_left: Cell::new(steps),
        }
    }

    pub fn spend(&self, steps: usize) {
        self.steps_left
            .set(self.steps_left.get().saturating_sub(steps));
    }

    pub fn is_spent(&self) -> bool {
        self.steps_left.get() == 0
    }

    pub fn distance(&self, schema: Subschema, value: Json) -> Distance {
        let schema = schema.resolved();
        self.spend(1);
        if schema.allows_nothing() || self.is_spent() {
            return !ALWAYS;
        }
        let has_type = schema.types().map(|types| types.contains(Types::of(value)));
        let is_listed = schema.literals().map(|literals| literals.contains(&value));
        let direct = Distance::all(
            [has_type, is_listed]
                .into_iter()
                .flatten()
                .map(Distance::of_fact),
        );
        with_stack(|| {
            let constraints = schema
                .constraints()
                .map(|constraint| self.of_constraint(schema, constraint, value));
            direct & Distance::all(constraints) & self.of_parts(schema, value)
        })
    }

    fn of_parts(&self, schema: Subschema, value: Json) -> Distance {
        let matches = |pattern: &str, key: &str| {
            schema.passes(Constraint::Pattern(pattern), Json::String(key))
        };
        let of_member = |&(key, member): &(&str, Json)| {
            let declared = schema.property(key).map(|property| property.schema);
            let by_pattern = schema
                .pattern_properties()
                .filter(|&(pattern, _)| matches(pattern, key));
            let mut schemas: Vec<Subschema> = declared
                .into_iter()
                .chain(by_pattern.map(|(_, schema)| schema))
                .collect();
            schemas.extend(
                schema
                    .additional_properties()
                    .filter(|_| schemas.is_empty()),
            );
            Distance::all(
                schemas
                    .into_iter()
                    .map(|schema| self.distance(schema, member)),
            )
        };
        let has_rule_for_members = schema.properties().len() + schema.pattern_properties().len()
            > 0
            || schema.additional_properties().is_some();
        let required = schema
            .required()
            .iter()
            .map(|name| Distance::of_fact(has_or_is_no_object(value, name)));
        let mut distance = Distance::all(required);
        if has_rule_for_members {
            distance = distance & Distance::of_each(value.members().iter().map(of_member));
        }
        if schema.items().is_some() || schema.prefix_items().len() > 0 {
            let items = value.items().iter().enumerate();
            distance = distance
                & Distance::of_each(
                    items.map(|(index, &item)| self.distance(schema.item(index), item)),
                );
        }
        distance
    }

    fn of_constraint(&self, schema: Subschema, constraint: Constraint, value: Json) -> Distance {
        let of = |schema| self.distance(schema, value);
        let lacks = |name| Distance::of_fact(value.get(name).is_none());
        match constraint {
            Constraint::Bound(keyword, limit) if !schema.passes(constraint, value) => {
                let gap = size(value, keyword)
                    .zip(limit.parse::<f64>().ok())
                    .map(|(size, limit)| (size - limit).abs());
                Distance {
                    to_meet: gap.unwrap_or(1.0) + 0.5,
                    to_break: 0.0,
                }
                .of_part()
            }
            Constraint::Not(inner) => !of(inner),
            Constraint::Also(inner) => of(inner),
            Constraint::If {
                condition,
                then,
                otherwise,
            } => {
                let condition = of(condition);
                (!condition | then.map_or(ALWAYS, of)) & (condition | otherwise.map_or(ALWAYS, of))
            }
            Constraint::Union(union) => {
                let (mut one, mut none) = (!ALWAYS, ALWAYS);
                for branch in union.branches().map(of) {
                    one = (one & !branch) | (none & branch);
                    none = none & !branch;
                }
                if union.is_exclusive() { one } else { !none }
            }
            Constraint::PropertyNames(names) => Distance::of_each(
                value
                    .members()
                    .iter()
                    .map(|&(key, _)| self.distance(names, Json::String(key))),
            ),
            Constraint::Contains { schema, .. } if matches!(value, Json::Array(_)) => {
                !Distance::of_each(
                    value
                        .items()
                        .iter()
                        .map(|&item| !self.distance(schema, item)),
                )
            }
            Constraint::DependentRequired(name, needed) => {
                lacks(name) | Distance::all(needed.iter().map(|name| !lacks(name)))
            }
            Constraint::DependentSchema(name, inner) => lacks(name) | of(inner),
            _ => Distance::of_fact(schema.passes(constraint, value)),
        }
    }
}

fn has_or_is_no_object(value: Json, name: &str) -> bool {
    !matches!(value, Json::Object(_)) || value.get(name).is_some()
}

/// What a bound is about, if coming closer to its limit helps.
fn size(value: Json, keyword: Keyword) -> Option<f64> {
    match value {
        Json::Number(number) => number
            .parse()
            .ok()
            .filter(|_| keyword != Keyword::MultipleOf),
        Json::String(text) => Some(text.chars().count() as f64),
        _ => Some((value.items().len() + value.members().len()) as f64),
    }
}
