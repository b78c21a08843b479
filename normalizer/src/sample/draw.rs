//! One try at a value: settling its unions and conditions, and picking its type.

use fastrand::Rng;
use serde_json::Value;

use super::goal::Goal;
use crate::pattern::Examples;
use crate::schema::{Constraint, Subschema, Union};
use crate::types::Types;

/// Past this many parts or levels, only what is required is drawn.
const GENEROUS_PARTS: usize = 150;
const GENEROUS_DEPTH: usize = 6;
/// Past these, the try is given up.
pub(super) const MAX_PARTS: usize = 20_000;
const MAX_DEPTH: usize = 60;

/// By attempt, in turn: the chance that an optional part is drawn.
const GENEROSITY: [f32; 6] = [0.75, 0.5, 0.25, 0.0, 1.0, 0.1];
const FIRST_BOLD_ATTEMPT: u64 = 12;

const ANY_TYPE: [Types; 7] = [
    Types::OBJECT,
    Types::ARRAY,
    Types::INTEGER,
    Types::NUMBER,
    Types::BOOLEAN,
    Types::NULL,
    Types::STRING,
];

pub(super) struct Draw<'p> {
    pub patterns: &'p Examples,
    pub rng: Rng,
    generosity: f32,
    /// Set on later tries, which stray further from the usual.
    pub is_bold: bool,
    /// The last word of the name of the property that is being drawn, unless the try is bold.
    pub name: String,
    pub parts: usize,
}

impl<'p> Draw<'p> {
    pub fn new(patterns: &'p Examples, rng: Rng, attempt: u64) -> Self {
        Draw {
            patterns,
            rng,
            generosity: GENEROSITY[attempt as usize % GENEROSITY.len()],
            is_bold: attempt >= FIRST_BOLD_ATTEMPT,
            name: String::new(),
            parts: 0,
        }
    }

    /// Whether the try was given up because the value grew too large.
    pub fn is_spent(&self) -> bool {
        self.parts > MAX_PARTS
    }

    fn is_generous(&self, depth: usize) -> bool {
        self.parts < GENEROUS_PARTS && depth < GENEROUS_DEPTH
    }

    /// Whether to draw one more optional part.
    pub fn wants_more(&mut self, depth: usize) -> bool {
        self.is_generous(depth) && self.rng.f32() < self.generosity
    }

    pub fn value(&mut self, mut goal: Goal, depth: usize) -> Option<Value> {
        self.parts += 1;
        while !self.is_spent()
            && let Some(choice) = goal.open_choices.pop_front()
        {
            self.parts += 1;
            self.settle(choice, &mut goal, depth);
        }
        if goal.is_impossible() || self.is_spent() || depth > MAX_DEPTH {
            return None;
        }
        if let Some(literals) = goal.latest(Subschema::literals) {
            return self.rng.choice(literals)?.to_value().ok();
        }
        if self.is_bold
            && let Some(example) = goal.example()
            && self.rng.bool()
        {
            return example.to_value().ok();
        }
        match self.type_of(&goal, depth)? {
            Types::OBJECT => self.object(&goal, depth + 1),
            Types::ARRAY => self.array(&goal, depth + 1),
            Types::STRING => self.string(&goal).map(Value::String),
            Types::BOOLEAN => Some(self.rng.bool().into()),
            Types::NULL => Some(Value::Null),
            numbers => self.number(&goal, numbers),
        }
    }

    /// Adds one branch of a union, or one arm of a condition, to the goal.
    fn settle<'s>(&mut self, choice: Constraint<'s>, goal: &mut Goal<'s>, depth: usize) {
        let chosen = match choice {
            Constraint::Union(union) => [self.branch(union, depth), None],
            Constraint::If {
                condition, then, ..
            } if self.rng.bool() => [Some(condition), then],
            Constraint::If { otherwise, .. } => [otherwise, None],
            Constraint::Also(part) => [Some(part), None],
            _ => [None, None],
        };
        for schema in chosen.into_iter().flatten() {
            goal.add(schema);
        }
    }

    /// Deep down, a branch that is no object ends the recursion.
    fn branch<'s>(&mut self, union: Union<'s>, depth: usize) -> Option<Subschema<'s>> {
        let is_simple = |branch: &Subschema| {
            branch
                .types()
                .is_some_and(|types| types.is_single() && types != Types::OBJECT)
        };
        match union.branches().rfind(is_simple) {
            Some(simple) if !self.is_generous(depth) => Some(simple),
            _ => self.rng.choice(union.branches()),
        }
    }

    fn type_of(&mut self, goal: &Goal, depth: usize) -> Option<Types> {
        match goal.types() {
            Some(only) if only.is_single() => Some(only),
            Some(types) if types.contains(Types::NULL) && !self.wants_more(depth) => {
                Some(Types::NULL)
            }
            Some(types) => self
                .rng
                .choice((types - Types::NULL).each().collect::<Vec<_>>()),
            None if self.is_bold && self.rng.bool() => self.rng.choice(ANY_TYPE),
            None => goal.implied_type().or(Some(Types::STRING)),
        }
    }
}
