//! What one value is drawn for: the schemas that it has to meet, and any narrower wish.
//!
//! Where two schemas speak of one keyword, the later wins. Validation decides if that was good enough.

use std::collections::VecDeque;

use foldhash::HashMap;
use serde_json::Value;

use crate::json::Json;
use crate::keyword::Keyword;
use crate::schema::{Constraint, Subschema};
use crate::types::Types;

/// The default is any value.
#[derive(Clone, Default)]
pub(crate) struct Goal<'s> {
    schemas: Vec<Subschema<'s>>,
    /// The unions, conditions and unmerged parts of those schemas that are yet to be settled.
    pub(super) open_choices: VecDeque<Constraint<'s>>,
    narrowings: Vec<Narrowing<'s>>,
}

/// A wish that goes before what the schemas say.
#[derive(Clone)]
pub(crate) enum Narrowing<'s> {
    Type(Types),
    Exactly(Value),
    Bound(Keyword, f64),
    Pattern(&'s str),
    WithProperty(&'s str),
    WithoutProperty(&'s str),
    /// An array whose items are all the same.
    RepeatedItems,
}

impl<'s> Goal<'s> {
    pub fn of(schema: Subschema<'s>) -> Self {
        Goal::of_all([schema])
    }

    pub fn of_all(schemas: impl IntoIterator<Item = Subschema<'s>>) -> Self {
        let mut goal = Goal::default();
        for schema in schemas {
            goal.add(schema);
        }
        goal
    }

    pub fn narrowed(mut self, narrowing: Narrowing<'s>) -> Self {
        self.narrowings.push(narrowing);
        self
    }

    pub(super) fn add(&mut self, schema: Subschema<'s>) {
        let schema = schema.resolved();
        if self.schemas.contains(&schema) {
            return;
        }
        self.schemas.push(schema);
        let is_choice = |constraint: &Constraint| {
            matches!(
                constraint,
                Constraint::Union(_) | Constraint::If { .. } | Constraint::Also(_)
            )
        };
        self.open_choices
            .extend(schema.constraints().filter(is_choice));
    }

    pub(super) fn is_impossible(&self) -> bool {
        self.schemas.iter().any(|schema| schema.allows_nothing())
    }

    /// What the latest schema that has an answer says.
    pub(super) fn latest<T>(&self, ask: impl FnMut(Subschema<'s>) -> Option<T>) -> Option<T> {
        self.schemas.iter().rev().copied().find_map(ask)
    }

    /// The constraints of all its schemas, the latest first.
    pub(super) fn constraints(&self) -> impl Iterator<Item = Constraint<'s>> {
        self.schemas
            .iter()
            .rev()
            .flat_map(|schema| schema.constraints())
    }

    pub(super) fn exact_value(&self) -> Option<&Value> {
        self.narrowings
            .iter()
            .find_map(|narrowing| match narrowing {
                Narrowing::Exactly(value) => Some(value),
                _ => None,
            })
    }

    pub(super) fn types(&self) -> Option<Types> {
        let wished = self
            .narrowings
            .iter()
            .find_map(|narrowing| match narrowing {
                Narrowing::Type(types) => Some(*types),
                _ => None,
            });
        let declared = self.schemas.iter().filter_map(|schema| schema.types());
        wished.or(declared.reduce(|common, types| common & types))
    }

    /// The type that the keywords are about, for schemas that declare none.
    pub(super) fn implied_type(&self) -> Option<Types> {
        let is_object = |schema: &Subschema| {
            schema.properties().len() + schema.required().len() + schema.pattern_properties().len()
                > 0
                || schema.additional_properties().is_some()
        };
        let is_array =
            |schema: &Subschema| schema.items().is_some() || schema.prefix_items().len() > 0;
        let wished = self
            .narrowings
            .iter()
            .filter_map(|narrowing| match narrowing {
                Narrowing::Bound(keyword, _) => Some(*keyword),
                Narrowing::WithProperty(_) => Some(Keyword::Required),
                _ => None,
            });
        let keywords = wished.chain(self.constraints().map(Constraint::keyword));
        let mut constrained = keywords.map(Keyword::constrains);
        if self.schemas.iter().any(is_object) {
            Some(Types::OBJECT)
        } else if self.schemas.iter().any(is_array) {
            Some(Types::ARRAY)
        } else {
            constrained.find(|&types| types != Types::ALL)
        }
    }

    /// The first value that the schema's author shows.
    pub(super) fn example(&self) -> Option<Json<'s>> {
        let first_example = |schema: Subschema<'s>| {
            schema
                .annotation(Keyword::Examples)?
                .items()
                .first()
                .copied()
        };
        self.latest(first_example)
            .or_else(|| self.latest(|schema| schema.annotation(Keyword::Default)))
    }

    pub(super) fn bound(&self, keyword: Keyword) -> Option<f64> {
        let wished = self
            .narrowings
            .iter()
            .find_map(|narrowing| match *narrowing {
                Narrowing::Bound(wished, limit) if wished == keyword => Some(limit),
                _ => None,
            });
        wished.or_else(|| self.latest(|schema| schema.bound(keyword)?.parse().ok()))
    }

    /// The fewest and the most that two keywords such as `minItems` and `maxItems` allow.
    pub(super) fn counts(&self, least: Keyword, most: Keyword) -> (usize, usize) {
        let count = |keyword| self.bound(keyword).map(|limit| limit as usize);
        (count(least).unwrap_or(0), count(most).unwrap_or(usize::MAX))
    }

    pub(super) fn pattern(&self) -> Option<&'s str> {
        let wished = self
            .narrowings
            .iter()
            .find_map(|narrowing| match *narrowing {
                Narrowing::Pattern(pattern) => Some(pattern),
                _ => None,
            });
        wished.or_else(|| {
            self.constraints().find_map(|constraint| match constraint {
                Constraint::Pattern(pattern) => Some(pattern),
                _ => None,
            })
        })
    }

    pub(super) fn format(&self) -> Option<&'s str> {
        self.constraints().find_map(|constraint| match constraint {
            Constraint::Format(format) => Some(format),
            _ => None,
        })
    }

    pub(super) fn repeats_items(&self) -> bool {
        self.narrowings
            .iter()
            .any(|narrowing| matches!(narrowing, Narrowing::RepeatedItems))
    }

    /// The goal of the item at an index.
    pub(super) fn item(&self, index: usize) -> Goal<'s> {
        Goal::of_all(self.schemas.iter().map(|schema| schema.item(index)))
    }

    pub(super) fn required(&self) -> Vec<&'s str> {
        let wished = self
            .narrowings
            .iter()
            .filter_map(|narrowing| match *narrowing {
                Narrowing::WithProperty(name) => Some(name),
                _ => None,
            });
        let required = self
            .schemas
            .iter()
            .flat_map(|schema| schema.required().iter().copied());
        required.chain(wished).collect()
    }

    pub(super) fn leaves_out(&self, name: &str) -> bool {
        self.narrowings.iter().any(|narrowing| matches!(*narrowing, Narrowing::WithoutProperty(unwanted) if unwanted == name))
    }

    /// Each declared property once, with its schema in every schema that declares it.
    pub(super) fn properties(&self) -> Vec<(&'s str, Vec<Subschema<'s>>)> {
        let mut properties: Vec<(&str, Vec<Subschema>)> = Vec::new();
        let mut positions: HashMap<&str, usize> = HashMap::default();
        for property in self.schemas.iter().flat_map(|schema| schema.properties()) {
            let position = *positions.entry(property.name).or_insert(properties.len());
            match properties.get_mut(position) {
                Some((_, schemas)) => schemas.push(property.schema),
                None => properties.push((property.name, vec![property.schema])),
            }
        }
        properties
    }
}
