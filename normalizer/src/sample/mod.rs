//! Seeded values that meet a schema. Each is drawn by the schema's shape and then validated, so an
//! invalid one is never given out.

mod containers;
mod draw;
mod goal;
mod realistic;
mod scalar;

use std::sync::OnceLock;

use fastrand::Rng;
use serde_json::Value;

use crate::arena::with_arena;
use crate::pattern::Examples;
use crate::schema::Schema;
use crate::solve::Solver;
use draw::Draw;
use goal::Goal;

/// How many values are drawn before giving up.
const ATTEMPTS: u64 = 200;
/// Tries that grow too large are slow, and the next is likely to do the same.
const OVERSIZED_ATTEMPTS: u8 = 6;
/// The steps that the solver gets.
const SOLVER_WORK: usize = 3_000_000;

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
    patterns: Examples,
    solved: OnceLock<Option<Value>>,
}

impl Sampler {
    /// A sampler for a schema.
    pub fn new(schema: Schema) -> Self {
        Sampler {
            schema,
            patterns: Examples::default(),
            solved: OnceLock::new(),
        }
    }

    /// The schema that its values meet.
    pub fn schema(&self) -> &Schema {
        &self.schema
    }

    /// A valid value, the same for the same seed, or `None` if none was found.
    pub fn sample(&self, seed: u64) -> Option<Value> {
        let solved = || self.solved.get_or_init(|| self.solve()).clone();
        self.samples(seed).next().or_else(solved)
    }

    /// The last resort, for negations and patterns that no draw meets by chance.
    fn solve(&self) -> Option<Value> {
        with_arena(|arena| {
            let mut solver = Solver::new(arena);
            solver.allow_work(SOLVER_WORK);
            let goal = solver.meets(self.schema.root());
            let found = solver.find([goal]).ok()?;
            found
                .to_value()
                .ok()
                .filter(|value| self.schema.is_valid(value))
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
}
