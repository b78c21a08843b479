//! What one value is drawn for: the schemas that it has to meet.
//!
//! Where two schemas speak of one keyword, the later wins. Validation decides if that was good enough.

use std::collections::VecDeque;

use foldhash::HashMap;

use crate::json::Json;
use crate::keyword::Keyword;
use crate::schema::{Constraint, Subschema};
use crate::types::Types;

/// The default is any value.
#[derive(Clone, Default)]
pub(super) struct Goal<'s> {
    schemas: Vec<Subschema<'s>>,
    /// The unions, conditions and unmerged parts of those schemas that are yet to be settled.
    pub open_choices: VecDeque<Constraint<'s>>,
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

    pub fn add(&mut self, schema: Subschema<'s>) {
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

    pub fn is_impossible(&self) -> bool {
        self.schemas.iter().any(|schema| schema.allows_nothing())
    }

    /// What the latest schema that has an answer says.
    pub fn latest<T>(&self, ask: impl FnMut(Subschema<'s>) -> Option<T>) -> Option<T> {
        self.schemas.iter().rev().copied().find_map(ask)
    }

    /// The constraints of all its schemas, the latest first.
    pub fn constraints(&self) -> impl Iterator<Item = Constraint<'s>> {
        self.schemas
            .iter()
            .rev()
            .flat_map(|schema| schema.constraints())
    }

    pub fn types(&self) -> Option<Types> {
        let declared = self.schemas.iter().filter_map(|schema| schema.types());
        declared.reduce(|common, types| common & types)
    }

    /// The type that the keywords are about, for schemas that declare none.
    pub fn implied_type(&self) -> Option<Types> {
        let is_object = |schema: &Subschema| {
            schema.properties().len() + schema.required().len() + schema.pattern_properties().len()
                > 0
                || schema.additional_properties().is_some()
        };
        let is_array =
            |schema: &Subschema| schema.items().is_some() || schema.prefix_items().len() > 0;
        let keywords = self.constraints().map(Constraint::keyword);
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
    pub fn example(&self) -> Option<Json<'s>> {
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

    pub fn bound(&self, keyword: Keyword) -> Option<f64> {
        self.latest(|schema| schema.bound(keyword)?.parse().ok())
    }

    /// The fewest and the most that two keywords such as `minItems` and `maxItems` allow.
    pub fn counts(&self, least: Keyword, most: Keyword) -> (usize, usize) {
        let count = |keyword| self.bound(keyword).map(|limit| limit as usize);
        (count(least).unwrap_or(0), count(most).unwrap_or(usize::MAX))
    }

    pub fn pattern(&self) -> Option<&'s str> {
        self.constraints().find_map(|constraint| match constraint {
            Constraint::Pattern(pattern) => Some(pattern),
            _ => None,
        })
    }

    pub fn format(&self) -> Option<&'s str> {
        self.constraints().find_map(|constraint| match constraint {
            Constraint::Format(format) => Some(format),
            _ => None,
        })
    }

    /// The goal of the item at an index.
    pub fn item(&self, index: usize) -> Goal<'s> {
        Goal::of_all(self.schemas.iter().map(|schema| schema.item(index)))
    }

    pub fn required(&self) -> Vec<&'s str> {
        self.schemas
            .iter()
            .flat_map(|schema| schema.required())
            .copied()
            .collect()
    }

    /// Each declared property once, with its schema in every schema that declares it.
    pub fn properties(&self) -> Vec<(&'s str, Vec<Subschema<'s>>)> {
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
