//! From the sentences about which properties an object has back to schemas of its wire value.

use serde_json::{Map, Value, json};

/// The schemas that a description's sentences stand for. Those that cannot be read are left out.
pub(crate) fn read_logic(description: &str) -> Vec<Value> {
    let sentences = description
        .lines()
        .flat_map(|line| line.split_terminator(". "));
    sentences
        .filter_map(|sentence| schema_of(sentence.trim_end_matches('.')))
        .collect()
}

fn schema_of(sentence: &str) -> Option<Value> {
    let phrases = |text: &str| text.split("; ").map(phrase).collect::<Option<Vec<_>>>();
    let conditional = |text: &str, arm: &str| {
        let (condition, rule) = text.split_once(", it must ")?;
        Some(json!({"if": quoted(condition)?, arm: phrase(rule)?}))
    };
    if let Some(branches) = sentence.strip_prefix("Must do at least one of these: ") {
        Some(json!({"anyOf": phrases(branches)?}))
    } else if let Some(branches) = sentence.strip_prefix("Must do exactly one of these: ") {
        Some(json!({"oneOf": phrases(branches)?}))
    } else if let Some(rule) = sentence.strip_prefix("Must not ") {
        Some(json!({"not": phrase(rule)?}))
    } else if let Some(rest) = sentence.strip_prefix("If it matches ") {
        conditional(rest, "then")
    } else if let Some(rest) = sentence.strip_prefix("If it does not match ") {
        conditional(rest, "else")
    } else {
        let (name, rest) = sentence.strip_prefix("With ")?.split_once(", ")?;
        let then = match rest.strip_prefix("also give ") {
            Some(names) => having(names.split(", ")),
            None => phrase(rest.strip_prefix("it must ")?)?,
        };
        Some(json!({"if": having([name]), "then": then}))
    }
}

fn phrase(words: &str) -> Option<Value> {
    match words.split_once(' ')? {
        ("have", names) => Some(having(names.split(" and "))),
        ("match", schema) => quoted(schema),
        _ => None,
    }
}

fn quoted(schema: &str) -> Option<Value> {
    schema.parse().ok().filter(Value::is_object)
}

/// On the wire, `null` may stand for a property that is left out.
pub(crate) fn having<'n>(names: impl IntoIterator<Item = &'n str>) -> Value {
    let not_null = json!({"type": ["object", "array", "string", "number", "boolean"]});
    let properties: Map<String, Value> = names
        .into_iter()
        .map(|name| (name.to_owned(), not_null.clone()))
        .collect();
    json!({"required": Vec::from_iter(properties.keys()), "properties": properties})
}
