//! The values that the mock gives for a request's schema, sound or spoilt on purpose.

use schemalect_normalizer::{
    Compiled, Dialect, Role, Sampler, Schema, SchemaError, Treatment, push_step,
};
use serde_json::Value;

/// How many parts of a value are tried for spoiling.
const MAX_SPOILT_PARTS: usize = 500;
/// These are past the bounds that schemas usually set.
const HUGE_NUMBER: i64 = 987_654_321;
const HUGE_WORD_COUNT: usize = 2500;
const HUGE_ITEM_COUNT: usize = 300;

/// The source of values for one schema.
pub(super) struct Values {
    /// The schema as the request sent it.
    sent: Sampler,
    /// The same with the constraints that its descriptions state in words, if they state any.
    described: Option<Sampler>,
}

impl Values {
    pub fn new(text: &str) -> Result<Self, SchemaError> {
        let sent = Schema::from_text(text)?;
        // Descriptions are free text. If they make no sound schema, the mock does without them.
        let described = sent.as_described().unwrap_or(None);
        Ok(Values {
            sent: Sampler::new(sent),
            described: described.map(Sampler::new),
        })
    }

    /// Whether the request's schema allows a value.
    pub fn allows(&self, value: &Value) -> bool {
        self.sent.schema().is_valid(value)
    }

    /// The first way in which a value breaks the request's schema.
    pub fn objection_to(&self, value: &Value) -> String {
        first_objection(self.sent.schema().source_text(), value)
            .unwrap_or_else(|| "it breaks the schema".to_owned())
    }

    /// A value that the schema allows, and that obeys its descriptions too if one is found.
    pub fn sound(&self, seed: u64) -> Option<Value> {
        if let Some(described) = &self.described
            && let Some(value) = described.samples(seed).find(|value| self.allows(value))
        {
            return Some(value);
        }
        self.sent.sample(seed)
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
        let meant = self.described.as_ref().unwrap_or(&self.sent).schema();
        variants(value, &extremes)
            .into_iter()
            .find(|spoilt| enforced.is_valid(spoilt) && !meant.is_valid(spoilt))
    }
}

/// The first way in which a value breaks a schema.
pub(super) fn first_objection(schema: &str, value: &Value) -> Option<String> {
    let as_written = Dialect::new(Role::Output, Treatment::Verbatim, []);
    let errors = Compiled::from_text(schema, &as_written)
        .ok()?
        .validate(value);
    errors.first().map(ToString::to_string)
}

/// Very small and very large values of the same type.
fn extremes(value: &Value) -> Vec<Value> {
    match value {
        Value::String(_) => vec!["".into(), "~ ".repeat(HUGE_WORD_COUNT).trim().into()],
        Value::Number(_) => vec![HUGE_NUMBER.into(), (-HUGE_NUMBER).into()],
        Value::Array(items) => {
            let repeated = items.iter().cycle().take(HUGE_ITEM_COUNT);
            vec![Value::Array(Vec::new()), repeated.cloned().collect()]
        }
        _ => Vec::new(),
    }
}

/// Copies of a value, each with one part replaced by something that `spoil` makes of that part.
fn variants(value: &Value, spoil: &impl Fn(&Value) -> Vec<Value>) -> Vec<Value> {
    let mut parts = Vec::new();
    collect_parts(value, String::new(), &mut parts);
    let mut variants = Vec::new();
    for (pointer, part) in parts.iter().take(MAX_SPOILT_PARTS) {
        for spoilt in spoil(part) {
            let mut variant = value.clone();
            *variant
                .pointer_mut(pointer)
                .expect("a copy has the same parts") = spoilt;
            variants.push(variant);
        }
    }
    variants
}

/// Adds every part of a value with its JSON Pointer, children before their parents.
fn collect_parts<'v>(value: &'v Value, pointer: String, parts: &mut Vec<(String, &'v Value)>) {
    let mut visit = |step: &str, child| {
        let mut child_pointer = pointer.clone();
        push_step(&mut child_pointer, step);
        collect_parts(child, child_pointer, parts);
    };
    match value {
        Value::Object(members) => {
            for (key, member) in members {
                visit(key, member);
            }
        }
        Value::Array(items) => {
            for (index, item) in items.iter().enumerate() {
                visit(&index.to_string(), item);
            }
        }
        _ => {}
    }
    parts.push((pointer, value));
}
