//! Seeded values that meet a schema. Each is drawn by the schema's shape and then validated, so an
//! invalid one is never given out.

mod containers;
mod distance;
mod draw;
mod goal;
mod realistic;
mod scalar;
mod search;
mod text;

use std::sync::OnceLock;

use fastrand::Rng;
use serde_json::Value;

pub(crate) use goal::{Goal, Narrowing};

use crate::schema::Schema;
use draw::Draw;
use text::Patterns;

/// How many values are drawn before giving up.
const ATTEMPTS: u64 = 200;
/// Tries that grow too large are slow, and the next is likely to do the same.
const OVERSIZED_ATTEMPTS: u8 = 6;

/// Draws values of one schema.
///
/// ```
/// use schemalect_normalizer::{Sampler, Schema};
///
/// let sampler = Sampler::new(Schema::from_text(r#"{"type": "integer", "minimum": 7, "maximum": 7}"#)?);
/// assert_eq!(sampler.sample(0), Some(7.into()));
/// # Ok::<(), schemalect_normalizer::SchemaError>(())
/// ```
#[derive(Debug)]
pub struct Sampler {
    schema: Schema,
    patterns: Patterns,
    searched: OnceLock<Option<Value>>,
}

impl Sampler {
    /// A sampler for a schema.
    pub fn new(schema: Schema) -> Self {
        Sampler {
            schema,
            patterns: Patterns::default(),
            searched: OnceLock::new(),
        }
    }

    /// The schema that its values meet.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// A valid value, the same for the same seed, or `None` if none was found.
    pub fn sample(&self, seed: u64) -> Option<Value> {
        self.samples(seed).next().or_else(|| {
            // The search is slow, so it is run once, whatever the seed.
            self.searched
                .get_or_init(|| search::search(self, 0))
                .clone()
        })
    }

    /// Valid values that are drawn: full ones first, and then sparser ones. They may repeat.
    pub fn samples(&self, seed: u64) -> impl Iterator<Item = Value> {
        let mut rng = Rng::with_seed(seed);
        let mut oversized = 0;
        let drawn = (0..ATTEMPTS).map_while(move |attempt| {
            let mut draw = Draw::new(&self.patterns, rng.fork(), attempt);
            let value = draw.value(Goal::of(self.schema.root()), 0);
            oversized += u8::from(draw.is_spent());
            (oversized < OVERSIZED_ATTEMPTS).then_some(value)
        });
        drawn.flatten().filter(|value| self.schema.is_valid(value))
    }

    /// One try at a value for a part of the schema. It is not validated.
    pub(crate) fn draw(&self, goal: Goal, attempt: u64) -> Option<Value> {
        Draw::new(&self.patterns, Rng::with_seed(attempt), attempt).value(goal, 0)
    }
}
