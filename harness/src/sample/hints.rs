//! The constraints that the normalizer puts into descriptions, read back as keywords. A model
//! would obey them, so the mock does too.

use serde_json::{Value, json};

pub(crate) fn with_hints(schema: &mut Value) {
    let hints: Vec<(&str, Value)> = schema["description"]
        .as_str()
        .into_iter()
        .flat_map(str::lines)
        .flat_map(sentences)
        .filter_map(hint)
        .collect();
    match schema {
        Value::Object(keywords) => {
            keywords
                .iter_mut()
                .filter(|own| !["enum", "const", "default", "examples"].contains(&own.0.as_str()))
                .for_each(|own| with_hints(own.1));
            let is_text = keywords
                .get("type")
                .is_some_and(|kind| kind.to_string().contains("string"));
            for (keyword, value) in hints.into_iter().filter(|own| own.0 != "enum" || is_text) {
                keywords.entry(keyword).or_insert(value);
            }
        }
        Value::Array(items) => items.iter_mut().for_each(with_hints),
        _ => {}
    }
}

/// A pattern has no full stop, so it runs to the end of its line or to the next known sentence.
fn sentences(line: &str) -> Vec<&str> {
    let (before, pattern) = line
        .find("Must match the pattern ")
        .map_or((line, ""), |at| line.split_at(at));
    let end = [" At least ", " At most ", " Format: ", " Must "]
        .iter()
        .filter_map(|next| pattern.find(next))
        .min();
    let (pattern, after) = pattern.split_at(end.unwrap_or(pattern.len()));
    before
        .split(". ")
        .chain(after.split(". "))
        .map(|own| own.trim().trim_end_matches('.'))
        .chain([pattern])
        .collect()
}

fn hint(sentence: &str) -> Option<(&'static str, Value)> {
    let words: Vec<&str> = sentence.split(' ').collect();
    let (keyword, value) = match words[..] {
        ["At", side @ ("least" | "most"), limit, ref unit @ ..] => {
            let keywords = match unit {
                [] => ["minimum", "maximum"],
                ["character" | "characters"] => ["minLength", "maxLength"],
                ["item" | "items"] => ["minItems", "maxItems"],
                _ => return None,
            };
            (keywords[usize::from(side == "most")], limit)
        }
        ["Greater", "than", limit] => ("exclusiveMinimum", limit),
        ["Less", "than", limit] => ("exclusiveMaximum", limit),
        ["A", "multiple", "of", step] => ("multipleOf", step),
        ["One", "item,", ..] | ["Exactly", "one", "item"] => ("maxItems", "1"),
        ["Items", "must", "be", "unique"] => return Some(("uniqueItems", true.into())),
        ["Format:", format] => return Some(("format", format.into())),
        ["A", "JSON", "array,", ..] => return Some(("enum", json!(["[]"]))),
        ["A", "JSON", "object,", ..] | ["Any", "JSON", "value,", ..] => {
            return Some(("enum", json!(["{}"])));
        }
        _ => {
            return Some((
                "pattern",
                sentence.strip_prefix("Must match the pattern ")?.into(),
            ));
        }
    };
    Some((keyword, Value::Number(value.parse().ok()?)))
}
