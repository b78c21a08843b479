//! Comparing the keywords that hold no other schema: types, literals, bounds and formats. The set
//! logic on them is the jsonschema crate's.

use foldhash::HashSet;
use jsonschema::canonical::Containment;
use serde_json::{Map, Value};

use super::sides::Sides;
use crate::json::value_of;
use crate::keyword::Keyword;
use crate::schema::Subschema;

/// Annotations today, and assertions in draft 7.
const CONTENT: [Keyword; 2] = [Keyword::ContentEncoding, Keyword::ContentMediaType];
const MAX_QUOTED: usize = 60;

pub(super) enum LocalChange {
    Values {
        message: String,
        /// For each side, whether its values are proven to meet the other side's keywords.
        proofs: Sides<bool>,
    },
    EnumOrder,
}

pub(super) fn compare(schemas: Sides<Subschema>) -> Option<LocalChange> {
    let texts = schemas.map(Subschema::local_keywords);
    let has_same_content = CONTENT
        .into_iter()
        .all(|keyword| schemas.map(|schema| schema.annotation(keyword)).are_equal());
    if texts.are_equal() && has_same_content {
        return None;
    }
    let keywords = Sides::from_fn(|side| with_content(&texts[side], schemas[side]));
    let under = |key: &str| keywords.as_ref().map(|side| side.get(key));
    let removed = keywords
        .old
        .keys()
        .filter(|key| !keywords.new.contains_key(*key));
    let phrases: Vec<String> = keywords
        .new
        .keys()
        .chain(removed)
        .filter_map(|key| change_in_words(key, under(key)))
        .collect();
    if phrases.is_empty() {
        return (!under("enum").are_equal()).then_some(LocalChange::EnumOrder);
    }
    // The set logic knows nothing of these.
    let is_provable = has_same_content && under("$ref").are_equal();
    let options = || {
        jsonschema::canonical::options()
            .offline()
            .should_validate_formats(true)
    };
    let canonical = keywords
        .map(|side| options().canonicalize(&side.into()).ok())
        .both();
    let proofs = Sides::from_fn(|side| {
        is_provable
            && canonical.as_ref().is_some_and(|sets| {
                matches!(sets[side.other()].covers(&sets[side]), Ok(Containment::Yes))
            })
    });
    Some(LocalChange::Values {
        message: phrases.join("; "),
        proofs,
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
    let quoted = values
        .map(|value| value.map_or_else(|| "none".to_owned(), |value| shortened(value.to_string())));
    Some(format!(
        "`{keyword}` went from {} to {}",
        quoted.old, quoted.new
    ))
}

/// The `wanted` literals that a list lacks, in words.
fn missing_from(list: &[Value], wanted: &[Value]) -> Option<String> {
    let present: HashSet<&Value> = list.iter().collect();
    let missing: Vec<String> = wanted
        .iter()
        .filter(|literal| !present.contains(literal))
        .map(Value::to_string)
        .collect();
    (!missing.is_empty()).then(|| shortened(missing.join(", ")))
}

fn shortened(text: String) -> String {
    if text.len() <= MAX_QUOTED {
        return text;
    }
    format!("{}...", &text[..text.floor_char_boundary(MAX_QUOTED)])
}
