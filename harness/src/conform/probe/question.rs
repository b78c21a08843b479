//! The probes: one small raw schema for each rule.

use schemalect_normalizer::{Dialect, Feature, Keyword, Shape, Verdict};
use serde::Deserialize;
use serde_json::{Map, Value, json};

/// A schema that uses one feature and, besides what it `needs`, only types.
#[derive(Clone, Debug)]
pub struct Probe {
    /// The feature.
    pub about: Feature,
    /// For `format`: which one.
    pub word: Option<String>,
    /// The feature without which this one cannot be used. A fault of that one is not this one's.
    pub(super) needs: Option<Feature>,
    pub(super) question: Question,
}

#[derive(Clone, Debug)]
pub(super) enum Question {
    Rule(Box<Rule>),
    /// How large a schema may be. No larger one than `most` is tried, unless the profile's limit is.
    Limit {
        shape: Shape,
        most: u64,
    },
}

#[derive(Clone, Debug)]
pub(super) struct Rule {
    pub schema: Value,
    /// A valid value that a careless engine cannot write.
    pub meets: Value,
    /// A value that breaks the feature alone, if one can.
    pub breaks: Option<Value>,
}

/// A line of `probes.jsonl`. Its schema and its values are those of the root's one property, `v`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Line {
    about: Feature,
    word: Option<String>,
    needs: Option<Feature>,
    v: Value,
    /// Further keywords of the root.
    #[serde(default)]
    root: Map<String, Value>,
    meets: Value,
    breaks: Option<Value>,
}

impl Probe {
    /// Every probe, each after those that it needs.
    pub fn all() -> Vec<Probe> {
        let lines = include_str!("probes.jsonl").lines();
        let read = |line| serde_json::from_str(line).expect("each line of the file is a probe");
        let mut probes: Vec<Probe> = lines.map(read).map(Probe::of_line).collect();
        let bare_root = Rule {
            schema: json!({"type": "integer"}),
            meets: json!(7),
            breaks: None,
        };
        probes.push(Probe::new(
            Shape::RootNotObject.into(),
            Question::Rule(Box::new(bare_root)),
        ));
        for (shape, most) in [
            (Shape::Depth, 20),
            (Shape::PropertyCount, 200),
            (Shape::EnumValues, 1200),
        ] {
            probes.push(Probe::new(shape.into(), Question::Limit { shape, most }));
        }
        probes
    }

    fn new(about: Feature, question: Question) -> Self {
        let base = Feature::Keyword(Keyword::Type);
        Probe {
            about,
            word: None,
            needs: (about != base).then_some(base),
            question,
        }
    }

    fn of_line(line: Line) -> Self {
        let mut schema = closed([("v".to_owned(), line.v)]);
        schema
            .as_object_mut()
            .expect("it is an object")
            .extend(line.root);
        let rule = Rule {
            schema,
            meets: json!({"v": line.meets}),
            breaks: line.breaks.map(|value| json!({"v": value})),
        };
        let probe = Probe::new(line.about, Question::Rule(Box::new(rule)));
        Probe {
            word: line.word,
            needs: line.needs.or(probe.needs),
            ..probe
        }
    }

    /// Its name, such as `minimum` or `format/date`.
    pub fn name(&self) -> String {
        match &self.word {
            Some(word) => format!("{}/{word}", self.about),
            None => self.about.to_string(),
        }
    }

    /// The probes that `is_chosen` picks, with those that they need.
    pub fn chosen(is_chosen: impl Fn(&Probe) -> bool) -> Vec<Probe> {
        let mut needed = Vec::new();
        let mut chosen = Vec::new();
        for probe in Probe::all().into_iter().rev() {
            if is_chosen(&probe) || needed.contains(&probe.about) {
                needed.extend(probe.needs);
                chosen.push(probe);
            }
        }
        chosen.reverse();
        chosen
    }
}

fn closed(properties: impl IntoIterator<Item = (String, Value)>) -> Value {
    let properties = Map::from_iter(properties);
    let names: Vec<&String> = properties.keys().collect();
    json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false})
}

/// A probe's objects are closed, as most dialects demand, unless this one refuses that.
pub(super) fn suited_to(dialect: &Dialect, schema: &Value) -> Value {
    let objection = dialect.objection(Keyword::AdditionalProperties, "", 0);
    let mut schema = schema.clone();
    if objection.is_some_and(|fact| fact.verdict == Verdict::Rejected) {
        open_objects(&mut schema);
    }
    schema
}

fn open_objects(schema: &mut Value) {
    if let Value::Object(members) = schema {
        members.retain(|key, value| key != "additionalProperties" || *value != false);
        members.values_mut().for_each(open_objects);
    }
}

/// The simplest schema that allows a value. Under it, a model shows whether it would write that value.
pub(super) fn control_for(value: &Value) -> Value {
    match value {
        Value::Object(members) if !members.is_empty() => closed(
            members
                .iter()
                .map(|(key, member)| (key.clone(), control_for(member))),
        ),
        Value::Object(_) => json!({"type": "object"}),
        Value::Array(items) => {
            json!({"type": "array", "items": control_for(items.first().unwrap_or(&json!(0)))})
        }
        Value::String(_) => json!({"type": "string"}),
        Value::Number(_) => json!({"type": "number"}),
        Value::Bool(_) => json!({"type": "boolean"}),
        Value::Null => json!({"type": "null"}),
    }
}

/// A schema that has `size` of what a limit counts.
pub(super) fn of_size(shape: Shape, size: u64) -> Value {
    let leaf = json!({"type": "integer"});
    let wrapped = |schema| closed([("v".to_owned(), schema)]);
    match shape {
        Shape::Depth => (0..size).fold(leaf, |inner, _| wrapped(inner)),
        Shape::PropertyCount => {
            closed((0..size).map(|number| (format!("p{number}"), leaf.clone())))
        }
        _ => {
            let words: Vec<String> = (0..size).map(|number| format!("w{number}")).collect();
            wrapped(json!({"type": "string", "enum": words}))
        }
    }
}

#[cfg(test)]
mod tests {
    use schemalect_normalizer::Schema;

    use super::*;

    #[test]
    fn each_value_is_what_its_probe_says() {
        for probe in Probe::all() {
            let Question::Rule(rule) = &probe.question else {
                continue;
            };
            let allows = |schema, value| Schema::new(schema).unwrap().is_valid(value);
            assert!(allows(&rule.schema, &rule.meets), "{}", probe.name());
            assert!(
                !rule.breaks.iter().any(|value| allows(&rule.schema, value)),
                "{}",
                probe.name()
            );
            for value in rule.breaks.iter().chain([&rule.meets]) {
                assert!(
                    Schema::new(&control_for(value)).unwrap().is_valid(value),
                    "{}",
                    probe.name()
                );
            }
        }
    }
}
