//! One try at a value: references, unions, objects and arrays.

use fastrand::Rng;
use serde_json::{Map, Value, json};

use super::scalar::count;
use super::text::Patterns;

/// Past this many parts or levels, only what is required is drawn.
const LAVISH_PARTS: usize = 150;
const LAVISH_DEPTH: usize = 6;
/// Past these, the try is given up.
const MAX_PARTS: usize = 20_000;
const MAX_DEPTH: usize = 60;

pub(super) struct Draw<'s> {
    root: &'s Value,
    pub patterns: &'s Patterns,
    pub rng: Rng,
    /// The chance that an optional part is drawn.
    generosity: f32,
    /// Set on later tries, which stray further from the usual.
    pub is_bold: bool,
    parts: usize,
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

impl<'s> Draw<'s> {
    pub fn new(root: &'s Value, patterns: &'s Patterns, rng: Rng, attempt: u64) -> Self {
        let generosity = [0.75, 0.5, 0.25, 0.0, 1.0, 0.1][attempt as usize % 6];
        Draw {
            root,
            patterns,
            rng,
            generosity,
            is_bold: attempt >= 12,
            parts: 0,
        }
    }

    /// Whether the try was given up because the value grew too large.
    pub fn is_spent(&self) -> bool {
        self.parts > MAX_PARTS
    }

    fn wants_more(&mut self, depth: usize) -> bool {
        self.parts < LAVISH_PARTS && depth < LAVISH_DEPTH && self.rng.f32() < self.generosity
    }

    fn resolved<'v>(&self, schema: &'v Value) -> &'v Value
    where
        's: 'v,
    {
        super::resolved(self.root, schema)
    }

    pub fn value(&mut self, schema: &Value, depth: usize) -> Option<Value> {
        self.parts += 1;
        let schema = self.resolved(schema);
        if *schema == false || self.is_spent() || depth > MAX_DEPTH {
            return None;
        }
        if let Some(combined) = self.with_logic_settled(schema, depth) {
            return self.value(&combined, depth + usize::from(depth >= LAVISH_DEPTH));
        }
        if let Some(literal) = schema
            .get("const")
            .or_else(|| self.rng.choice(list(&schema["enum"])))
        {
            return Some(literal.clone());
        }
        let mut offered = list(&schema["examples"])
            .iter()
            .chain(schema.get("default"));
        if let Some(example) = offered.next().filter(|_| self.is_bold && self.rng.bool()) {
            return Some(example.clone());
        }
        match self.type_of(schema, depth) {
            "object" => self.object(schema, depth + 1),
            "array" => self.array(schema, depth + 1),
            "integer" => self.number(schema, true),
            "number" => self.number(schema, false),
            "boolean" => Some(self.rng.bool().into()),
            "null" => Some(Value::Null),
            _ => Some(self.string(schema)?.into()),
        }
    }

    fn type_of<'v>(&mut self, schema: &'v Value, depth: usize) -> &'v str {
        const TELLING: [(&str, &[&str]); 4] = [
            (
                "object",
                &[
                    "properties",
                    "required",
                    "additionalProperties",
                    "patternProperties",
                    "minProperties",
                ],
            ),
            ("array", &["items", "prefixItems", "minItems", "contains"]),
            (
                "number",
                &[
                    "minimum",
                    "maximum",
                    "exclusiveMinimum",
                    "exclusiveMaximum",
                    "multipleOf",
                ],
            ),
            ("string", &["pattern", "format", "minLength", "maxLength"]),
        ];
        let declared = list(&schema["type"]);
        let implied = || {
            TELLING
                .iter()
                .find(|own| own.1.iter().any(|keyword| schema.get(keyword).is_some()))
                .map(|own| own.0)
        };
        match schema["type"].as_str() {
            Some(only) => only,
            None if declared.contains(&json!("null")) && !self.wants_more(depth) => "null",
            None if !declared.is_empty() => self
                .rng
                .choice(
                    declared
                        .iter()
                        .filter(|own| *own != "null")
                        .collect::<Vec<_>>(),
                )
                .and_then(Value::as_str)
                .unwrap_or("null"),
            None if self.is_bold && self.rng.bool() => [
                "object", "array", "integer", "number", "boolean", "null", "string",
            ][self.rng.usize(..7)],
            None => implied().unwrap_or("string"),
        }
    }

    /// The schema with one branch of its union, or its other conditional parts, laid over it.
    fn with_logic_settled(&mut self, schema: &Value, depth: usize) -> Option<Value> {
        let keyword = ["oneOf", "anyOf", "allOf", "if"]
            .into_iter()
            .find(|keyword| schema.get(keyword).is_some())?;
        let branches = list(&schema[keyword]);
        let parts: Vec<&Value> = match keyword {
            "allOf" => branches.iter().collect(),
            "if" if self.rng.bool() => [schema.get("if"), schema.get("then")]
                .into_iter()
                .flatten()
                .collect(),
            "if" => schema.get("else").into_iter().collect(),
            // Deep down, a branch without parts ends the recursion.
            _ => match branches
                .iter()
                .rfind(|own| own["type"].as_str().is_some_and(|kind| kind != "object"))
            {
                Some(plain) if depth >= LAVISH_DEPTH || self.parts >= LAVISH_PARTS => vec![plain],
                _ => self.rng.choice(branches).into_iter().collect(),
            },
        };
        let mut combined = schema
            .as_object()?
            .iter()
            .filter(|own| ![keyword, "$defs", "definitions"].contains(&own.0.as_str()))
            .map(|(k, v)| (k.clone(), v.clone()))
            .collect();
        parts
            .into_iter()
            .for_each(|part| overlay(&mut combined, self.resolved(part)));
        Some(combined.into())
    }

    fn object(&mut self, schema: &Value, depth: usize) -> Option<Value> {
        let empty = Map::new();
        let (properties, patterns) = (
            schema["properties"].as_object().unwrap_or(&empty),
            schema["patternProperties"].as_object().unwrap_or(&empty),
        );
        let (least, most) = (
            count(schema, "minProperties").unwrap_or(0),
            count(schema, "maxProperties").unwrap_or(usize::MAX),
        );
        let mut wanted: foldhash::HashSet<&str> = list(&schema["required"])
            .iter()
            .filter_map(Value::as_str)
            .collect();
        for (name, _) in properties.iter().filter(|own| *own.1 != false) {
            if wanted.len() < most && (wanted.len() < least || self.wants_more(depth)) {
                wanted.insert(name);
            }
        }
        let dependent = |name: &str| {
            list(&schema["dependentRequired"][name])
                .iter()
                .chain(list(&schema["dependentSchemas"][name]["required"]))
        };
        let needed: Vec<&Value> = properties
            .keys()
            .filter(|name| wanted.contains(name.as_str()))
            .flat_map(|name| dependent(name))
            .collect();
        let undeclared = list(&schema["required"])
            .iter()
            .chain(needed.iter().copied())
            .filter_map(Value::as_str)
            .filter(|name| !properties.contains_key(*name));
        wanted.extend(needed.iter().filter_map(|name| name.as_str()));

        let mut members = Map::new();
        for name in properties
            .keys()
            .map(String::as_str)
            .filter(|name| wanted.contains(name))
            .chain(undeclared)
        {
            let extra = || {
                patterns
                    .values()
                    .next()
                    .filter(|_| schema["additionalProperties"] == false)
                    .unwrap_or(&schema["additionalProperties"])
            };
            members.insert(
                name.to_owned(),
                self.value(properties.get(name).unwrap_or_else(extra), depth)?,
            );
        }
        let is_map = !patterns.is_empty() || schema["additionalProperties"].is_object();
        let extras = least.saturating_sub(members.len()).max(usize::from(
            is_map && members.len() < most && self.wants_more(depth),
        ));
        for _ in 0..extras.min(MAX_PARTS) {
            let (key, value) = match self.rng.choice(
                patterns
                    .iter()
                    .filter(|own| *own.1 != false)
                    .collect::<Vec<_>>(),
            ) {
                Some((pattern, value)) => (self.string(&json!({"pattern": pattern}))?, value),
                None => (
                    self.value(
                        schema
                            .get("propertyNames")
                            .unwrap_or(&json!({"minLength": 8})),
                        depth,
                    )?
                    .as_str()?
                    .to_owned(),
                    &schema["additionalProperties"],
                ),
            };
            members.entry(key).or_insert(self.value(value, depth)?);
        }
        Some(members.into())
    }

    fn array(&mut self, schema: &Value, depth: usize) -> Option<Value> {
        let prefix = list(&schema["prefixItems"]);
        let contained = schema
            .get("contains")
            .map_or(0, |_| count(schema, "minContains").unwrap_or(1));
        let most =
            count(schema, "maxItems")
                .unwrap_or(usize::MAX)
                .min(if schema["items"] == false {
                    prefix.len()
                } else {
                    usize::MAX
                });
        let lavish = if prefix.is_empty() {
            usize::from(self.wants_more(depth)) * self.rng.usize(1..=2)
        } else {
            prefix.len()
        };
        let length = count(schema, "minItems")
            .unwrap_or(0)
            .max(contained)
            .max(lavish)
            .min(most)
            .min(MAX_PARTS);
        let mut items: Vec<Value> = Vec::new();
        for index in 0..length {
            let item = prefix.get(index).unwrap_or(&schema["items"]);
            let both = (index < contained).then(|| json!({"allOf": [item, &schema["contains"]]}));
            let item = both.as_ref().unwrap_or(item);
            let is_new = |value: &Value| schema["uniqueItems"] != true || !items.contains(value);
            let drawn = (0..8).map_while(|_| self.value(item, depth)).find(is_new);
            items.push(drawn?);
        }
        Some(items.into())
    }
}

/// Adds what a part says. Where both speak of one keyword the part wins, and validation decides.
fn overlay(combined: &mut Map<String, Value>, part: &Value) {
    for (keyword, value) in part.as_object().into_iter().flatten() {
        match (keyword.as_str(), combined.get_mut(keyword), value) {
            ("required" | "allOf", Some(Value::Array(own)), Value::Array(more)) => {
                own.extend(more.iter().cloned())
            }
            // A second union waits for its turn.
            ("anyOf" | "oneOf", Some(_), _) => {
                overlay(combined, &json!({"allOf": [{keyword: value}]}))
            }
            ("properties", Some(Value::Object(own)), Value::Object(more)) => {
                for (name, schema) in more {
                    own.insert(
                        name.clone(),
                        own.get(name)
                            .map_or_else(|| schema.clone(), |old| json!({"allOf": [old, schema]})),
                    );
                }
            }
            _ => _ = combined.insert(keyword.clone(), value.clone()),
        }
    }
}
