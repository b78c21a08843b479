//! What holds for every schema and every profile, as assertions. `label` names the case in a failure.

use jsonschema::Validator;
use schemalect::{Compiled, Verdict};
use schemalect_normalizer::lint::{Part, Written, lint_request};
use schemalect_normalizer::{Arena, Json};
use serde_json::{Value, json};

/// A valid value encodes to one that meets the wire schema, and decodes back without a repair.
pub fn assert_round_trips(label: &str, compiled: &Compiled, values: &[Value]) {
    let label = format!("{label}\nwire schema: {}\n", compiled.wire_text());
    let wire_schema = validator(&without_nullable(compiled.wire_schema())).expect(&label);
    for value in values {
        let wire = compiled
            .encode(value)
            .unwrap_or_else(|error| panic!("{label}{value}: {error}"));
        assert!(
            wire_schema.is_valid(&wire),
            "{label}{wire} breaks the wire schema"
        );
        let back = compiled
            .decode_value(&wire)
            .unwrap_or_else(|error| panic!("{label}{wire}: {error}"));
        assert_eq!(
            (&back.value, &back.repairs[..]),
            (value, &[][..]),
            "{label}sent as {wire}"
        );
    }
}

/// A reply either fails with a reason, or gives a value that the judge takes.
pub fn assert_sealed(label: &str, compiled: &Compiled, judge: &Validator, reply: &Value) {
    match compiled.decode_value(reply) {
        Ok(decoded) => assert!(
            judge.is_valid(&decoded.value),
            "{label}: {reply} gave {}",
            decoded.value
        ),
        Err(error) => assert!(
            !error.errors.is_empty(),
            "{label}: {reply} failed without a reason"
        ),
    }
}

/// Normalizing the wire schema gives the same bytes.
pub fn assert_fixed_point(label: &str, compiled: &Compiled) {
    let again = Compiled::from_text(compiled.wire_text(), compiled.dialect()).expect(label);
    assert_eq!(again.wire_text(), compiled.wire_text(), "{label}");
}

/// A validator that asserts formats too.
pub fn validator(schema: &Value) -> Result<Validator, String> {
    jsonschema::options()
        .should_validate_formats(true)
        .build(schema)
        .map_err(|error| error.to_string())
}

/// The schema with OpenAPI's `nullable` spelt as a union.
pub fn without_nullable(schema: &Value) -> Value {
    match schema {
        Value::Array(items) => items.iter().map(without_nullable).collect(),
        Value::Object(members) => {
            let inner = members
                .iter()
                .map(|(key, value)| (key.clone(), without_nullable(value)))
                .collect();
            if schema["nullable"] == true {
                json!({"anyOf": [inner, {"type": "null"}]})
            } else {
                inner
            }
        }
        other => other.clone(),
    }
}

/// The wire schema has nothing that its own dialect refuses, or enforces so that a valid value is lost.
pub fn assert_passes_lint(label: &str, compiled: &Compiled) {
    let arena = Arena::new();
    let written = Written::new(&arena, Json::parse(&arena, compiled.wire_text()).unwrap());
    let part = Part {
        tool: None,
        schema: Some(&written),
        dialect: compiled.dialect(),
    };
    for (_, finding) in lint_request(&arena, &[part]) {
        let verdict = finding.fact.verdict;
        assert!(
            !verdict.is_error() && verdict != Verdict::TooTight,
            "{label}: {} at #{} of {}",
            finding.rule,
            finding.location,
            compiled.wire_text()
        );
    }
}
