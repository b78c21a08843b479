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
    static VALIDATORS: [OnceLock<Option<Validator>>; FORMATS.len()] =
        [const { OnceLock::new() }; _];
    let build = || {
        jsonschema::options()
            .should_validate_formats(true)
            .build(&json!({"format": format}))
            .ok()
    };
    let known = FORMATS.iter().position(|&known| known == format);
    let validator = known.and_then(|index| VALIDATORS[index].get_or_init(build).as_ref());
    validator.is_none_or(|validator| validator.is_valid(&text.into()))
}
