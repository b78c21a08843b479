//! The last resort, for schemas whose negations and patterns no draw meets by chance: small random
//! changes to a value, of which those are kept that bring it no further from the schema.

use fastrand::Rng;
use serde_json::{Number, Value, json};

use super::Sampler;
use super::distance::Gauge;
use super::draw::Draw;
use super::goal::Goal;
use crate::arena::with_arena;
use crate::json::Json;
use crate::schema::{Constraint, Subschema};

/// How many subschemas and parts of values the search may look at in all, and how many changes it may try.
const MAX_STEPS: usize = 2_000_000;
const MAX_CHANGES: usize = 40_000;
/// After so many changes that bring it no closer, it starts afresh.
const PATIENCE: usize = 4000;
const BYTES_PER_STEP: usize = 16;
const MAX_TEXT_BYTES: usize = 256;
const MAX_VALUE_BYTES: usize = 8192;

struct Search<'s> {
    sampler: &'s Sampler,
    gauge: Gauge,
    rng: Rng,
    subschemas: Vec<Subschema<'s>>,
    /// What the schema mentions, of which new parts are made.
    words: Vec<&'s str>,
    patterns: Vec<&'s str>,
    numbers: Vec<f64>,
}

pub(super) fn search(sampler: &Sampler, seed: u64) -> Option<Value> {
    let mut search = Search::new(sampler, seed);
    let root = sampler.schema.root();
    let (mut value, mut distance, mut idle) = (Value::Null, f64::MAX, PATIENCE);
    for _ in 0..MAX_CHANGES {
        if search.gauge.is_spent() {
            break;
        }
        let mut changed = value.clone();
        if idle >= PATIENCE {
            (changed, distance, idle) = (search.drawn_for(root), f64::MAX, 0);
        } else {
            (0..search.rng.u8(1..=2)).for_each(|_| search.change(&mut changed));
        }
        let new_distance = with_arena(|arena| {
            search
                .gauge
                .distance(root, Json::from_value(arena, &changed))
                .to_meet
        });
        if new_distance == 0.0 && sampler.schema.is_valid(&changed) {
            return Some(changed);
        }
        idle = if new_distance < distance { 0 } else { idle + 1 };
        // A change that gains nothing may lead on, but the value must not keep growing by such.
        let size = |value: &Value| value.to_string().len();
        search.gauge.spend(size(&changed) / BYTES_PER_STEP);
        let is_level =
            new_distance == distance && (size(&changed) <= size(&value) || search.rng.u8(..4) == 0);
        if (new_distance < distance || is_level) && size(&changed) <= MAX_VALUE_BYTES {
            (value, distance) = (changed, new_distance);
        }
    }
    None
}

impl<'s> Search<'s> {
    fn new(sampler: &'s Sampler, seed: u64) -> Self {
        let subschemas: Vec<Subschema> = sampler.schema.subschemas().collect();
        let (mut words, mut patterns, mut numbers) =
            (vec!["a", "0"], Vec::new(), vec![1.0, -1.0, 2.0]);
        for schema in &subschemas {
            words.extend(schema.required());
            words.extend(schema.properties().map(|property| property.name));
            words.extend(
                schema
                    .literals()
                    .into_iter()
                    .flatten()
                    .filter_map(|literal| literal.as_str()),
            );
            patterns.extend(schema.pattern_properties().map(|(pattern, _)| pattern));
            for constraint in schema.constraints() {
                match constraint {
                    Constraint::Pattern(pattern) => patterns.push(pattern),
                    Constraint::Bound(_, limit) => numbers.extend(limit.parse::<f64>()),
                    Constraint::DependentRequired(_, needed) => words.extend(needed),
                    _ => {}
                }
            }
        }
        Search {
            sampler,
            gauge: Gauge::new(MAX_STEPS),
            rng: Rng::with_seed(seed),
            subschemas,
            words,
            patterns,
            numbers,
        }
    }

    fn drawn_for(&mut self, schema: Subschema) -> Value {
        let attempt = self.rng.u64(..super::ATTEMPTS);
        let mut draw = Draw::new(&self.sampler.patterns, self.rng.fork(), attempt);
        let value = draw.value(Goal::of(schema), 0);
        self.gauge.spend(draw.parts);
        value.unwrap_or_else(|| json!({}))
    }

    fn new_value(&mut self) -> Value {
        match self.rng.u8(..8) {
            0 => json!({}),
            1 => json!([]),
            2 => self.word().into(),
            3 => number(self.number()),
            _ => {
                let schema = self.subschemas[self.rng.usize(..self.subschemas.len())];
                self.drawn_for(schema)
            }
        }
    }

    fn number(&mut self) -> f64 {
        self.numbers[self.rng.usize(..self.numbers.len())]
    }

    fn word(&mut self) -> String {
        let position = self.rng.usize(..self.words.len() + self.patterns.len());
        let Some(pattern) = self.patterns.get(position) else {
            return self.words[position - self.patterns.len()].to_owned();
        };
        self.sampler
            .patterns
            .matching(pattern, 0..=usize::MAX, &mut self.rng)
            .unwrap_or_default()
    }

    /// Changes the value, or one part of it.
    fn change(&mut self, value: &mut Value) {
        match (value, self.rng.u8(..10)) {
            (value, 0) => *value = self.new_value(),
            (Value::Object(members), choice) if members.is_empty() || choice <= 2 => {
                members.insert(self.word(), self.new_value());
            }
            (Value::Object(members), choice) => {
                let mut key = self.rng.choice(members.keys()).cloned().unwrap_or_default();
                let mut member = members.shift_remove(&key).unwrap_or_default();
                match choice {
                    3 => return,
                    4..=6 => self.change_text(&mut key),
                    _ => self.change(&mut member),
                }
                members.insert(key, member);
            }
            (Value::Array(items), choice) if items.is_empty() || choice <= 3 => {
                items.push(self.new_value())
            }
            (Value::Array(items), 4) => _ = items.remove(self.rng.usize(..items.len())),
            (Value::Array(items), _) => {
                let index = self.rng.usize(..items.len());
                self.change(&mut items[index]);
            }
            (Value::String(text), _) => self.change_text(text),
            (value @ Value::Number(_), choice) => {
                let (old, other) = (value.as_f64().unwrap_or_default(), self.number());
                *value = number(if choice <= 5 {
                    old * other
                } else {
                    old + other
                });
            }
            (value, _) => *value = self.new_value(),
        }
    }

    /// Puts a word, one of its letters or nothing in place of a stretch of the text.
    fn change_text(&mut self, text: &mut String) {
        let word = self.word();
        let letter = String::from_iter(self.rng.choice(Vec::from_iter(word.chars())));
        let (piece, removed) = match self.rng.u8(..7) {
            0 => (String::new(), 1),
            1 => (letter, 0),
            2 => (letter, 1),
            3 | 4 => (word, 0),
            5 => (word.clone(), word.len()),
            _ => return *text = word,
        };
        let anywhere = self.rng.usize(..=text.len());
        let start =
            [0, text.len().saturating_sub(removed), anywhere, anywhere][self.rng.usize(..4)];
        text.replace_range(
            text.floor_char_boundary(start)..text.ceil_char_boundary(start + removed),
            &piece,
        );
        text.truncate(text.floor_char_boundary(MAX_TEXT_BYTES));
    }
}

fn number(number: f64) -> Value {
    if number.fract() == 0.0 && number.abs() < 9e15 {
        return (number as i64).into();
    }
    Number::from_f64(number).map_or(Value::Null, Value::Number)
}
