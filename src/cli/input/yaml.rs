//! YAML as JSON. Words that need no quotes in YAML are read as a schema's author means them.

use anyhow::{Result, anyhow, ensure};
use serde_json::Value;
use serde_saphyr::UserMessageFormatter;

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
    quote_names(&mut value);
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
    for (keyword, value) in keywords {
        match (keyword.as_str(), value) {
            ("enum" | "const" | "default" | "examples" | "example", _) => {}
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
            ("properties" | "patternProperties" | "$defs" | "definitions", Value::Object(table)) => {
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
