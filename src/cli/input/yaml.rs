//! YAML as JSON. Words that need no quotes in YAML are read as a schema's author means them.

use anyhow::{Result, anyhow, ensure};
use serde_json::{Map, Value};
use serde_saphyr::UserMessageFormatter;
use serde_saphyr::granit_parser::{Event, Parser};

pub fn to_json(text: &str) -> Result<String> {
    // YAML 1.2, in which `no` and `on` are strings. The budget's counts still stop an alias bomb.
    let options = serde_saphyr::options! {
        strict_booleans: true,
        leading_zero_numbers_as_strings: true,
        with_snippet: false,
        budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false, max_depth: schemalect::MAX_NESTING },
    };
    let mut value: Value = serde_saphyr::from_str_with_options(text, options)
        .map_err(|error| anyhow!(error.render_with_formatter(&UserMessageFormatter)))?;
    ensure!(!value.is_null(), "the input holds no value");
    let as_parsed = blank_type_line(text).map(|line| (line, value.clone()));
    quote_names(&mut value);
    if let Some((line, as_parsed)) = as_parsed {
        ensure!(
            count_null_types(&as_parsed) == count_null_types(&value),
            "`type` has no value at line {line}"
        );
    }
    Ok(value.to_string())
}

/// `type: null` names a type, and `required: [200]` a property.
fn quote_names(schema: &mut Value) {
    let Value::Object(keywords) = schema else {
        for item in schema.as_array_mut().into_iter().flatten() {
            quote_names(item);
        }
        return;
    };
    restore_number_names(keywords);
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("enum" | "const" | "default" | "examples" | "example", _) => {}
            // `010` is a string to the parser, so that `enum: [02134]` keeps its zero.
            (_, bound @ Value::String(_))
                if keyword.starts_with("min")
                    || keyword.starts_with("max")
                    || keyword.starts_with("exclusive")
                    || keyword == "multipleOf" =>
            {
                let number = bound
                    .as_str()
                    .filter(|text| text.starts_with('0'))
                    .and_then(|text| text.parse::<u64>().ok());
                if let Some(number) = number {
                    *bound = number.into();
                }
            }
            ("type", name @ Value::Null) => quote(name),
            ("type" | "required" | "propertyOrdering", Value::Array(names)) => {
                names.iter_mut().for_each(quote)
            }
            ("dependentRequired" | "dependencies", Value::Object(table)) => {
                for needed in table.values_mut() {
                    match needed {
                        Value::Array(names) => names.iter_mut().for_each(quote),
                        schema => quote_names(schema),
                    }
                }
            }
            (
                "properties" | "patternProperties" | "$defs" | "definitions",
                Value::Object(table),
            ) => {
                table.values_mut().for_each(quote_names);
            }
            (_, inner) => quote_names(inner),
        }
    }
}

fn quote(name: &mut Value) {
    if matches!(name, Value::Null | Value::Bool(_) | Value::Number(_)) {
        *name = name.to_string().into();
    }
}

/// `required: [1.10]` was parsed as 1.1, and means the property that is written `1.10`.
fn restore_number_names(keywords: &mut Map<String, Value>) {
    let declared = keywords
        .get("properties")
        .and_then(Value::as_object)
        .into_iter()
        .flatten();
    let numeric: Vec<(f64, String)> = declared
        .filter_map(|(name, _)| Some((name.parse().ok()?, name.clone())))
        .collect();
    for required in keywords
        .get_mut("required")
        .and_then(Value::as_array_mut)
        .into_iter()
        .flatten()
    {
        let mut same = numeric
            .iter()
            .filter(|(number, _)| required.as_f64() == Some(*number));
        if let (Some((_, name)), None) = (same.next(), same.next()) {
            *required = name.as_str().into();
        }
    }
}

/// The line of the first `type:` with nothing after it. It parses as `null`, and does not mean that.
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

fn count_null_types(value: &Value) -> usize {
    value.to_string().matches(r#""type":null"#).count()
}
