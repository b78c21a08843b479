//! Comparing the keywords that hold no other schema: types, literals, bounds and formats.

use foldhash::HashSet;
use serde_json::{Map, Value};

use super::sides::Sides;
use super::words::{shortened, went_from};
use crate::json::value_of;
use crate::schema::Subschema;
use crate::solve::CONTENT;

pub(super) enum LocalChange {
    Values { message: String, advice: String },
    EnumOrder,
}

pub(super) fn has_same_content(schemas: Sides<Subschema>) -> bool {
    CONTENT
        .into_iter()
        .all(|keyword| schemas.map(|schema| schema.annotation(keyword)).are_equal())
}

pub(super) fn compare(schemas: Sides<Subschema>) -> Option<LocalChange> {
    let texts = schemas.map(Subschema::local_keywords);
    if texts.are_equal() && has_same_content(schemas) {
        return None;
    }
    let keywords = Sides::from_fn(|side| with_content(&texts[side], schemas[side]));
    let under = |key: &str| keywords.as_ref().map(|side| side.get(key));
    let removed = keywords
        .old
        .keys()
        .filter(|key| !keywords.new.contains_key(*key));
    let in_words = |key: &'_ String| Some((format!("`{key}`"), change_in_words(key, under(key))?));
    let (changed, phrases): (Vec<String>, Vec<String>) = keywords
        .new
        .keys()
        .chain(removed)
        .filter_map(in_words)
        .unzip();
    if phrases.is_empty() {
        return (!under("enum").are_equal()).then_some(LocalChange::EnumOrder);
    }
    Some(LocalChange::Values {
        message: phrases.join("; "),
        advice: format!("keep {} as before", changed.join(" and ")),
    })
}

fn with_content(local_keywords: &str, schema: Subschema) -> Map<String, Value> {
    let Value::Object(mut keywords) = value_of(local_keywords) else {
        return Map::new();
    };
    for keyword in CONTENT {
        if let Some(text) = schema.annotation(keyword).and_then(|said| said.as_str()) {
            keywords.insert(keyword.name().to_owned(), text.into());
        }
    }
    keywords
}

fn change_in_words(keyword: &str, values: Sides<Option<&Value>>) -> Option<String> {
    if values.are_equal() {
        return None;
    }
    if keyword == "enum"
        && let Some(literals) = values.map(|value| value?.as_array()).both()
    {
        let lost = missing_from(literals.new, literals.old).map(|list| format!("lost {list}"));
        let gained = missing_from(literals.old, literals.new).map(|list| format!("gained {list}"));
        let changes: Vec<String> = lost.into_iter().chain(gained).collect();
        return (!changes.is_empty()).then(|| format!("`enum` {}", changes.join(" and ")));
    }
    Some(went_from(keyword, values))
}

/// The `wanted` literals that a list lacks, in words.
fn missing_from(list: &[Value], wanted: &[Value]) -> Option<String> {
    let present: HashSet<&Value> = list.iter().collect();
    let missing: Vec<String> = wanted
        .iter()
        .filter(|literal| !present.contains(literal))
        .map(Value::to_string)
        .collect();
    (!missing.is_empty()).then(|| shortened(&missing.join(", ")))
}
