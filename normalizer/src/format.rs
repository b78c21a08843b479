//! The string formats that are checked, whichever draft a schema declares.

use std::sync::OnceLock;

use jsonschema::Validator;
use serde_json::json;

pub(crate) const FORMATS: [&str; 19] = [
    "date-time",
    "date",
    "time",
    "duration",
    "email",
    "idn-email",
    "hostname",
    "idn-hostname",
    "ipv4",
    "ipv6",
    "uuid",
    "uri",
    "uri-reference",
    "uri-template",
    "iri",
    "iri-reference",
    "json-pointer",
    "relative-json-pointer",
    "regex",
];

/// Whether a text has a format, by draft 2020-12. Every text has an unknown format.
pub(crate) fn holds(format: &str, text: &str) -> bool {
    static VALIDATORS: [OnceLock<Validator>; FORMATS.len()] = [const { OnceLock::new() }; _];
    let Some(index) = FORMATS.iter().position(|&known| known == format) else {
        return true;
    };
    let validator = VALIDATORS[index].get_or_init(|| {
        let options = jsonschema::options().should_validate_formats(true);
        options
            .build(&json!({"format": format}))
            .expect("a known format is a valid schema")
    });
    validator.is_valid(&text.into())
}
