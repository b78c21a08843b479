//! Seeded values that meet a schema. Each is drawn by the schema's shape and then validated, so an
//! invalid one is never given out.

mod draw;
mod hints;
mod scalar;
mod text;

use fastrand::Rng;
use schemalect_normalizer::{Compiled, Dialect, Role, SchemaError, Treatment};
use serde_json::Value;

pub(crate) use hints::with_hints;

/// How many values are drawn before giving up.
const ATTEMPTS: u64 = 200;
/// Tries that grow too large are slow, and the next is likely to do the same.
const OVERSIZED_ATTEMPTS: u8 = 6;

/// Draws values of one schema.
#[derive(Debug)]
pub struct Sampler {
    compiled: Compiled,
    /// The schema with its parts merged, so that most nodes can be drawn from alone.
    shape: Value,
    patterns: text::Patterns,
}

impl Sampler {
    /// A sampler for the JSON text of a schema.
    pub fn new(schema: &str) -> Result<Self, SchemaError> {
        Sampler::with(schema, true)
    }

    /// Without pruning, a required name counts even if it is not declared.
    pub(crate) fn with(schema: &str, prunes_required: bool) -> Result<Self, SchemaError> {
        let mut dialect = Dialect::new(Role::Output, Treatment::Advice, []);
        dialect.prunes_required = prunes_required;
        // Providers take any object for a schema, and so must the mock.
        dialect.options.refuses_lookalikes = false;
        let compiled = Compiled::from_text(schema, &dialect)?;
        Ok(Sampler {
            shape: compiled.mended_schema(),
            compiled,
            patterns: text::Patterns::default(),
        })
    }

    pub(crate) fn shape(&self) -> &Value {
        &self.shape
    }

    /// One try at a value for a part of the schema. It is not validated.
    pub(crate) fn draw(&self, part: &Value, attempt: u64) -> Option<Value> {
        draw::Draw::new(
            &self.shape,
            &self.patterns,
            Rng::with_seed(attempt),
            attempt,
        )
        .value(part, 0)
    }

    /// Whether a value meets the schema.
    pub fn admits(&self, value: &Value) -> bool {
        self.compiled.is_valid(value)
    }

    /// A valid value, the same for the same seed, or `None` if none was found.
    pub fn sample(&self, seed: u64) -> Option<Value> {
        self.samples(seed).next()
    }

    /// Valid values: full ones first, and then sparser ones. They may repeat.
    pub fn samples(&self, seed: u64) -> impl Iterator<Item = Value> {
        let (mut rng, mut oversized) = (Rng::with_seed(seed), 0);
        let drawn = (0..ATTEMPTS).map_while(move |attempt| {
            let mut draw = draw::Draw::new(&self.shape, &self.patterns, rng.fork(), attempt);
            let value = draw.value(&self.shape, 0);
            oversized += u8::from(draw.is_spent());
            (oversized < OVERSIZED_ATTEMPTS).then_some(value)
        });
        drawn.flatten().filter(|value| self.admits(value))
    }
}

/// The schema behind any references. A simplified schema has no cycle of them.
pub(crate) fn resolved<'s>(root: &'s Value, schema: &'s Value) -> &'s Value {
    let target = |schema: &Value| root.pointer(schema["$ref"].as_str()?.strip_prefix('#')?);
    std::iter::successors(Some(schema), |own| target(own))
        .last()
        .unwrap_or(schema)
}
