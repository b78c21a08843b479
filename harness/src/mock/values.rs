//! The values that the mock gives for a request's schema, sound or spoilt on purpose.

use std::sync::Mutex;

use schemalect_normalizer::{Dialect, Keyword, SchemaError, Treatment};
use serde_json::Value;

use super::locked;
use crate::Sampler;
use crate::sample::with_hints;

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
    schema: Value,
    pub sent: Sampler,
    /// The schema with what its descriptions say, if they say anything.
    told: Option<Sampler>,
}

impl Values {
    pub fn new(text: &str) -> Result<Self, SchemaError> {
        let (sent, schema) = (
            Sampler::new(text)?,
            text.parse::<Value>().unwrap_or_default(),
        );
        let mut hinted = schema.clone();
        with_hints(&mut hinted);
        let told = (hinted != schema)
            .then(|| Sampler::new(&hinted.to_string()).ok())
            .flatten();
        Ok(Values { schema, sent, told })
    }

    pub fn sound(&self, seed: u64) -> Option<Value> {
        self.told
            .as_ref()
            .and_then(|told| told.samples(seed).find(|value| self.sent.admits(value)))
            .or_else(|| self.sent.sample(seed))
    }

    /// The value with one enum member in the other letter case.
    pub fn in_wrong_case(&self, value: &Value) -> Option<Value> {
        let swapped = |text: &str| {
            if text == text.to_uppercase() {
                text.to_lowercase()
            } else {
                text.to_uppercase()
            }
        };
        let literals = self.schema.to_string();
        let spoil = |leaf: &Value| {
            leaf.as_str()
                .filter(|_| literals.contains(&leaf.to_string()))
                .map(swapped)
                .map(Value::from)
                .into_iter()
                .collect()
        };
        variants(value, &spoil)
            .into_iter()
            .find(|spoilt| !self.sent.admits(spoilt))
    }

    /// A value that the provider's enforcement lets through, and that the schema or its
    /// descriptions forbid.
    pub fn past_enforcement(&self, value: &Value, dialect: &Dialect) -> Option<Value> {
        let mut enforced = self.schema.clone();
        strip_unenforced(&mut enforced, dialect, false);
        let enforced = Sampler::new(&enforced.to_string()).ok()?;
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
        variants(value, &spoil).into_iter().find(|spoilt| {
            enforced.admits(spoilt) && !self.told.as_ref().unwrap_or(&self.sent).admits(spoilt)
        })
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

fn strip_unenforced(schema: &mut Value, dialect: &Dialect, holds_names: bool) {
    let is_check = |keyword| {
        (Keyword::Format..=Keyword::MultipleOf).contains(&keyword)
            || (Keyword::MinItems..=Keyword::UniqueItems).contains(&keyword)
    };
    let is_enforced = |keyword, value: &Value| {
        dialect.treatment == Treatment::Enforced
            && dialect
                .objection(
                    keyword,
                    value.as_str().unwrap_or_default(),
                    value.as_u64().unwrap_or(0),
                )
                .is_none()
    };
    match schema {
        Value::Object(members) => members.retain(|key, value| {
            strip_unenforced(value, dialect, !holds_names && key == "properties");
            holds_names || !is_check(Keyword::of(key)) || is_enforced(Keyword::of(key), value)
        }),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| strip_unenforced(item, dialect, false)),
        _ => {}
    }
}
