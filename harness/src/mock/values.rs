//! The values that the mock gives for a request's schema, sound or spoilt on purpose.

use std::sync::Mutex;

use schemalect_normalizer::{Dialect, Sampler, Schema, SchemaError};
use serde_json::Value;

use super::locked;

/// A map that starts again when its keys come to this many bytes or entries.
pub(super) struct Cache<T>(Mutex<(foldhash::HashMap<String, T>, usize)>);

impl<T> Default for Cache<T> {
    fn default() -> Self {
        Cache(Mutex::default())
    }
}

impl<T: Clone> Cache<T> {
    const MAX_BYTES: usize = 2 << 20;
    const MAX_ENTRIES: usize = 256;

    pub fn get_or<E>(&self, key: &str, make: impl FnOnce() -> Result<T, E>) -> Result<T, E> {
        if let Some(known) = locked(&self.0).0.get(key) {
            return Ok(known.clone());
        }
        let (made, mut state) = (make()?, locked(&self.0));
        if state.1 > Self::MAX_BYTES || state.0.len() >= Self::MAX_ENTRIES {
            *state = Default::default();
        }
        state.1 += key.len();
        Ok(state.0.entry(key.to_owned()).or_insert(made).clone())
    }
}

pub(super) struct Values {
    sent: Sampler,
    /// The schema with what its descriptions say, if they say anything that a value can obey.
    told: Option<Sampler>,
}

impl Values {
    pub fn new(text: &str) -> Result<Self, SchemaError> {
        let sent = Schema::from_text(text)?;
        let told = sent.as_described().ok().flatten();
        Ok(Values {
            sent: Sampler::new(sent),
            told: told.map(Sampler::new),
        })
    }

    /// Whether the request's schema allows a value.
    pub fn allows(&self, value: &Value) -> bool {
        self.sent.schema().is_valid(value)
    }

    pub fn sound(&self, seed: u64) -> Option<Value> {
        let mut obedient = self.told.iter().flat_map(|told| told.samples(seed));
        obedient
            .find(|value| self.allows(value))
            .or_else(|| self.sent.sample(seed))
    }

    /// The value with one enum member in the other letter case.
    pub fn in_wrong_case(&self, value: &Value) -> Option<Value> {
        let literals = self
            .sent
            .schema()
            .subschemas()
            .filter_map(|schema| schema.literals())
            .flatten();
        let members: foldhash::HashSet<&str> =
            literals.filter_map(|literal| literal.as_str()).collect();
        let spoil = |leaf: &Value| match leaf.as_str().filter(|text| members.contains(text)) {
            Some(text) if text == text.to_uppercase() => vec![text.to_lowercase().into()],
            Some(text) => vec![text.to_uppercase().into()],
            None => Vec::new(),
        };
        variants(value, &spoil)
            .into_iter()
            .find(|spoilt| !self.allows(spoilt))
    }

    /// A value that the provider's enforcement lets through, and that the schema or its
    /// descriptions forbid.
    pub fn past_enforcement(&self, value: &Value, dialect: &Dialect) -> Option<Value> {
        let enforced = self.sent.schema().as_enforced_by(dialect).ok()?;
        let meant = self.told.as_ref().unwrap_or(&self.sent).schema();
        let spoil = |leaf: &Value| match leaf {
            Value::String(_) => vec!["".into(), "~ ".repeat(2500).trim().into()],
            Value::Number(_) => vec![987_654_321.into(), (-987_654_321).into()],
            Value::Array(items) => {
                vec![
                    Value::Array(Vec::new()),
                    items.iter().cycle().take(300).cloned().collect(),
                ]
            }
            _ => Vec::new(),
        };
        variants(value, &spoil)
            .into_iter()
            .find(|spoilt| enforced.is_valid(spoilt) && !meant.is_valid(spoilt))
    }
}

/// Copies of a value, each with one part replaced by one of its spoilings.
fn variants(value: &Value, spoil: &impl Fn(&Value) -> Vec<Value>) -> Vec<Value> {
    fn pointers(value: &Value, at: String, all: &mut Vec<String>) {
        let members = value
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, own)| (key.clone(), own));
        for (step, own) in members.chain(
            value
                .as_array()
                .into_iter()
                .flatten()
                .enumerate()
                .map(|(index, own)| (index.to_string(), own)),
        ) {
            let mut below = at.clone();
            schemalect_normalizer::push_step(&mut below, &step);
            pointers(own, below, all);
        }
        all.push(at);
    }
    let (mut all, mut variants) = (Vec::new(), Vec::new());
    pointers(value, String::new(), &mut all);
    for pointer in all.iter().take(500) {
        for spoilt in value.pointer(pointer).map(spoil).unwrap_or_default() {
            let mut variant = value.clone();
            variant
                .pointer_mut(pointer)
                .into_iter()
                .for_each(|part| *part = spoilt.clone());
            variants.push(variant);
        }
    }
    variants
}
