//! The keywords of one schema that hold no other schema: types, literals, bounds and formats.
//! The set logic on them is the jsonschema crate's.

use jsonschema::canonical::Containment;
use schemalect_normalizer::Keyword;
use serde_json::{Map, Value};

/// The keywords that hold schemas, other than those of properties and items.
pub(super) const LOGIC: [&str; 12] = [
    "allOf",
    "anyOf",
    "oneOf",
    "not",
    "if",
    "then",
    "else",
    "contains",
    "propertyNames",
    "dependentSchemas",
    "unevaluatedItems",
    "unevaluatedProperties",
];
const STRUCTURE: [&str; 6] = [
    "properties",
    "required",
    "patternProperties",
    "additionalProperties",
    "prefixItems",
    "items",
];
/// Annotations today, and assertions in draft 7.
const CONTENT: [&str; 2] = ["contentEncoding", "contentMediaType"];
const MAX_QUOTED: usize = 60;

pub(super) fn is_any(node: &Value) -> bool {
    *node != false
        && node
            .as_object()
            .into_iter()
            .flatten()
            .all(|own| Keyword::of(own.0).is_annotation())
}

pub(super) fn types(node: &Value) -> Vec<&str> {
    let declared = node["type"]
        .as_array()
        .into_iter()
        .flatten()
        .chain([&node["type"]]);
    declared.filter_map(Value::as_str).collect()
}

pub(super) fn allows(node: &Value, kind: &str) -> bool {
    node.get("type").is_none() || types(node).contains(&kind)
}

pub(super) fn literals(node: &Value) -> Option<&[Value]> {
    node.get("const")
        .map(std::slice::from_ref)
        .or(node["enum"].as_array().map(Vec::as_slice))
}

fn own_keywords(node: &Value) -> Map<String, Value> {
    let is_own = |key: &str| {
        (!Keyword::of(key).is_annotation() || CONTENT.contains(&key))
            && !LOGIC.contains(&key)
            && !STRUCTURE.contains(&key)
    };
    node.as_object()
        .into_iter()
        .flatten()
        .filter(|own| is_own(own.0))
        .map(|(key, value)| (key.clone(), value.clone()))
        .collect()
}

/// What changed, and whether it is proven that old values meet the new keywords and the reverse.
pub(super) fn compare(old: &Value, new: &Value) -> Option<(String, [bool; 2])> {
    let sides = [old, new].map(own_keywords);
    let changed = sides[1]
        .keys()
        .chain(sides[0].keys().filter(|key| !sides[1].contains_key(*key)));
    let phrases: Vec<String> = changed
        .filter_map(|key| phrase(key, sides[0].get(key), sides[1].get(key)))
        .collect();
    if phrases.is_empty() {
        return None;
    }
    // These mean something only together with a schema that is not among the keywords here.
    let is_entangled = ["minContains", "maxContains", "$ref"]
        .iter()
        .chain(&CONTENT)
        .any(|key| sides[0].get(*key) != sides[1].get(*key));
    let canonical = sides.map(|side| {
        jsonschema::canonical::options()
            .offline()
            .should_validate_formats(true)
            .canonicalize(&side.into())
            .ok()
    });
    let is_within = |side: usize| match (&canonical[side], &canonical[1 - side]) {
        (Some(inner), Some(outer)) => {
            !is_entangled && matches!(outer.covers(inner), Ok(Containment::Yes))
        }
        _ => false,
    };
    Some((phrases.join("; "), [0, 1].map(is_within)))
}

fn phrase(keyword: &str, old: Option<&Value>, new: Option<&Value>) -> Option<String> {
    let short = |text: String| {
        if text.len() > MAX_QUOTED {
            format!("{}...", &text[..text.floor_char_boundary(MAX_QUOTED)])
        } else {
            text
        }
    };
    match (old, new) {
        _ if old == new => None,
        (Some(Value::Array(old)), Some(Value::Array(new))) if keyword == "enum" => {
            let missing = |verb: &str, from: &[Value], other: &[Value]| {
                let other: foldhash::HashSet<&Value> = other.iter().collect();
                let missing: Vec<String> = from
                    .iter()
                    .filter(|own| !other.contains(own))
                    .map(Value::to_string)
                    .collect();
                (!missing.is_empty()).then(|| format!("{verb} {}", short(missing.join(", "))))
            };
            let parts = [missing("lost", old, new), missing("gained", new, old)]
                .into_iter()
                .flatten();
            parts
                .reduce(|lost, gained| format!("{lost} and {gained}"))
                .map(|parts| format!("`enum` {parts}"))
        }
        _ => {
            let [old, new] = [old, new]
                .map(|side| side.map_or_else(|| "none".to_owned(), |own| short(own.to_string())));
            Some(format!("`{keyword}` went from {old} to {new}"))
        }
    }
}
