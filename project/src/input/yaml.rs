//! YAML as JSON. Words that need no quotes in YAML are read as a schema's author means them.

use schemalect_normalizer::{Arena, Holds, Json, Keyword, MAX_NESTING, Rewrite, rewrite_schemas};
use serde_json::Value;
use serde_saphyr::UserMessageFormatter;
use serde_saphyr::granit_parser::{Event, Parser};

use crate::error::{Error, Result};

pub(super) fn to_json(text: &str) -> Result<String> {
    // This is YAML 1.2, in which `no` and `on` are strings. One anchor may have many aliases; the
    // budget's other limits still stop a file whose aliases expand without end.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false, max_depth: MAX_NESTING },
    };
    let value: Value = serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| Error::Yaml(error.render_with_formatter(&UserMessageFormatter)))?;
    if value.is_null() {
        return Err(Error::NoValue);
    }

    let arena = Arena::new();
    let mut has_null_type = false;
    let json = rewrite_schemas(&arena, Json::from_value(&arena, &value), &mut |schema| {
        has_null_type |= schema.get("type") == Some(Json::Null);
        Rewrite::Enter(
            schema.map_members(&arena, |key, value| as_meant(&arena, schema, key, value)),
        )
    });
    if has_null_type && let Some(line) = blank_type_line(text) {
        return Err(Error::BlankType { line });
    }
    Ok(json.to_string())
}

/// The value of a keyword as its author means it: `type: null` names a type, `required: [200]`
/// names a property, and `maximum: 010` is a number.
fn as_meant<'a>(arena: &'a Arena, schema: Json<'a>, key: &str, value: Json<'a>) -> Json<'a> {
    let names = |list: Json<'a>| match list {
        Json::Array(names) => Json::Array(
            arena.alloc_slice_fill_iter(names.iter().map(|&name| as_name(arena, schema, name))),
        ),
        _ => list,
    };
    let keyword = Keyword::of(key);
    match (keyword.holds(), value) {
        (Holds::TypeNames, Json::Null) => Json::String("null"),
        (Holds::TypeNames | Holds::Names, _) => names(value),
        (Holds::Dependencies, _) => value.map_members(arena, |_, needed| names(needed)),
        // The parser reads `010` as a string, so that `enum: [02134]` keeps its zero.
        (Holds::Count | Holds::Number, Json::String(digits)) if digits.starts_with('0') => {
            digits.parse::<u64>().map_or(value, |number| {
                Json::Number(arena.alloc_str(&number.to_string()))
            })
        }
        _ if keyword == Keyword::PropertyOrdering => names(value),
        _ => value,
    }
}

/// A name that YAML took for a number, a boolean or `null`, as a string.
fn as_name<'a>(arena: &'a Arena, schema: Json<'a>, name: Json<'a>) -> Json<'a> {
    match name {
        Json::Number(number) => Json::String(property_spelling(schema, number).unwrap_or(number)),
        Json::Null | Json::Bool(_) => Json::String(arena.alloc_str(&name.to_string())),
        _ => name,
    }
}

/// `required: [1.10]` was parsed as 1.1, and means the property that is written `1.10`.
fn property_spelling<'a>(schema: Json<'a>, number: &str) -> Option<&'a str> {
    let number: f64 = number.parse().ok()?;
    let names = schema
        .get("properties")?
        .members()
        .iter()
        .map(|&(name, _)| name);
    let mut spellings = names.filter(|name| name.parse() == Ok(number));
    match (spellings.next(), spellings.next()) {
        (Some(only), None) => Some(only),
        _ => None,
    }
}

/// The line of the first `type:` with nothing after it. It parses as `type: null`, but is a slip.
fn blank_type_line(text: &str) -> Option<usize> {
    let mut key_line = None;
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        key_line = match event {
            Event::Scalar { .. } if key_line.is_some() && span.is_empty() => return key_line,
            Event::Scalar { value, .. } if value == "type" => Some(span.start.line()),
            _ => None,
        };
    }
    None
}
