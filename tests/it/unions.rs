//! The branch that a model chose: it is not lost, errors speak of it, and nesting costs little.

use rstest::rstest;
use schemalect::{Compiled, Options, Profile, Purpose};
use serde_json::{Value, json};

use crate::extraction::decode_both_ways;

fn decision(keyword: &str, tag: impl Fn(&str) -> Value) -> Value {
    let branch = |name| json!({"type": "object", "properties": {"kind": tag(name), "why": {"type": "string"}}, "required": ["why"]});
    json!({
        "type": "object",
        "properties": {"d": {keyword: [{"$ref": "#/$defs/Approve"}, {"$ref": "#/$defs/Reject"}]}},
        "required": ["d"],
        "$defs": {"Approve": branch("approve"), "Reject": branch("reject")},
    })
}

#[rstest]
fn an_optional_tag_is_required_and_never_null(
    #[values("openai", "anthropic", "gemini")] target: &str,
    #[values("anyOf", "oneOf")] keyword: &str,
    #[values(
        |name: &str| json!({"const": name, "default": name}),
        |name: &str| json!({"enum": [name]}),
        |name: &str| json!({"anyOf": [{"const": name}, {"type": "null"}], "default": null}),
        |name: &str| json!({"enum": [name, format!("{name}ed")], "default": name})
    )]
    tag: fn(&str) -> Value,
) {
    let compiled = schemalect::compile(&decision(keyword, tag), target).unwrap();
    let wire = jsonschema::validator_for(compiled.wire_schema()).unwrap();
    let rejection = json!({"d": {"kind": "reject", "why": "no"}});
    assert!(wire.is_valid(&rejection));
    assert_eq!(compiled.decode_value(&rejection).unwrap().value, rejection);
    for untold in [
        json!({"why": "no"}),
        json!({"kind": null, "why": "no"}),
        json!({"Reject": {"kind": null, "why": "no"}}),
    ] {
        assert!(!wire.is_valid(&json!({"d": untold})), "{untold}");
    }
}

#[test]
fn encode_fills_an_absent_tag_in() {
    let compiled =
        schemalect::compile(&decision("anyOf", |name| json!({"const": name})), "openai").unwrap();
    assert_eq!(
        compiled.encode(&json!({"d": {"why": "ok"}})).unwrap(),
        json!({"d": {"kind": "approve", "why": "ok"}})
    );
}

#[test]
fn a_flag_that_can_only_be_true_is_no_tag() {
    let branch = |name| json!({"type": "object", "properties": {"do": {"const": name}, "force": {"const": true}}, "required": ["do"]});
    let compiled = schemalect::compile(
        &json!({"anyOf": [branch("push"), branch("pull")]}),
        "openai",
    )
    .unwrap();
    let push = json!({"do": "push"});
    assert_eq!(
        compiled
            .decode_value(&compiled.encode(&push).unwrap())
            .unwrap()
            .value,
        push
    );
}

#[test]
fn a_branch_without_a_tag_is_named_on_the_result() {
    let profile = Profile::load("openai").unwrap().with_options(Options {
        names_branches: true,
        ..Options::default()
    });
    let compiled = profile
        .compile(
            &decision("anyOf", |_| json!({"type": "string"})),
            Purpose::Output,
        )
        .unwrap();
    let decoded = decode_both_ways(
        &compiled,
        r#"{"d": {"Reject": {"kind": null, "why": "no"}}}"#,
    )
    .unwrap();
    assert_eq!(
        json!(decoded.branches),
        json!([{"path": "/d", "schema_path": "/$defs/Reject"}])
    );
}

/// Operators with two operands each. With `has_tags` unset, they differ in nothing that shows early.
fn expression(target: &str, has_tags: bool) -> Compiled {
    let operator = |index: usize| {
        let tag = if has_tags {
            json!({"const": format!("op{index}")})
        } else {
            json!({"maxLength": 9 + index})
        };
        let operand = json!({"$ref": "#/$defs/expression"});
        json!({"type": "object", "properties": {"left": operand, "right": operand, "op": tag}, "required": ["left", "right", "op"]})
    };
    let branches: Value = (0..10)
        .map(operator)
        .chain([json!({"type": "number", "minimum": 0})])
        .collect();
    let schema = json!({
        "type": "object",
        "properties": {"e": {"$ref": "#/$defs/expression"}},
        "required": ["e"],
        "$defs": {"expression": {"anyOf": branches}},
    });
    schemalect::compile(&schema, target).unwrap()
}

fn nested(leaf: Value) -> Value {
    json!({"e": (0..30).fold(leaf, |left, level| json!({"left": left, "right": 2, "op": format!("op{}", level % 10)}))})
}

#[rstest]
fn one_bad_leaf_deep_in_a_union_is_repaired_or_reported(
    #[values("openai", "anthropic", "openai-compatible")] target: &str,
) {
    let compiled = expression(target, true);
    let leaf_path = format!("/e{}", "/left".repeat(30));
    let repaired = compiled.decode_value(&nested(json!("1"))).unwrap();
    assert_eq!(
        (repaired.value, &repaired.repairs[0].path),
        (nested(json!(1)), &leaf_path)
    );

    let errors = compiled
        .decode_value(&nested(json!(-1)))
        .unwrap_err()
        .errors;
    assert_eq!((errors.len(), &errors[0].path), (1, &leaf_path));
    assert_eq!(
        errors[0].schema_path.as_deref(),
        Some("/$defs/expression/anyOf/10/minimum")
    );
}

#[rstest]
fn so_it_is_without_tags(#[values("openai", "openai-compatible")] target: &str) {
    let compiled = expression(target, false);
    assert!(compiled.decode_value(&nested(json!([]))).is_err());
    assert!(compiled.encode(&nested(json!(1))).is_ok());
}

#[rstest]
#[case::the_tags_branch(json!({"kind": "reject", "why": 5}), "/d/why", "/$defs/Reject/properties/why/type")]
#[case::a_missing_property(json!({"kind": "reject"}), "/d/why", "/$defs/Reject/required")]
#[case::an_unknown_tag(json!({"kind": "defer", "why": "x"}), "/d/kind", "/properties/d/oneOf")]
fn an_error_speaks_of_the_branch_that_the_tag_names(
    #[case] value: Value,
    #[case] path: &str,
    #[case] schema_path: &str,
) {
    let compiled =
        schemalect::compile(&decision("oneOf", |name| json!({"const": name})), "openai").unwrap();
    let errors = compiled
        .decode_value(&json!({"d": value}))
        .unwrap_err()
        .errors;
    let found: Vec<_> = errors
        .iter()
        .map(|error| (error.path.as_str(), error.schema_path.as_deref()))
        .collect();
    assert_eq!(found, [(path, Some(schema_path))]);
}

/// Forty definitions, each of which uses the next twice.
fn doubling(twice: fn(Value) -> Value, last: &str) -> Value {
    let definition = |index: usize| {
        (
            format!("d{index}"),
            twice(json!({"$ref": format!("#/$defs/d{}", index + 1)})),
        )
    };
    let definitions: Value = (0..40)
        .map(definition)
        .chain([("d40".to_owned(), json!({"type": last}))])
        .collect();
    json!({"type": "object", "properties": {"n": {"$ref": "#/$defs/d0"}}, "required": ["n"], "$defs": definitions})
}

#[rstest]
#[case::any_of(|next| json!({"anyOf": [next, next]}))]
#[case::one_of(|next| json!({"oneOf": [next, next]}))]
#[case::all_of(|next| json!({"allOf": [next, next]}))]
#[case::conditional(|next| json!({"if": next, "then": next, "else": next}))]
#[case::properties(|next| json!({"type": "object", "properties": {"a": next, "b": next}, "required": ["a", "b"]}))]
fn definitions_that_double_cost_little(#[case] twice: fn(Value) -> Value) {
    let schema = doubling(twice, "integer");
    for target in ["openai", "openai-compatible"] {
        let compiled = schemalect::compile(&schema, target).unwrap();
        for wrong in [json!("many"), json!({"a": {}})] {
            assert!(
                !compiled
                    .decode_value(&json!({"n": wrong}))
                    .unwrap_err()
                    .errors
                    .is_empty()
            );
        }
    }
    #[cfg(feature = "harness")]
    assert!(
        !schemalect::diff::diff(&schema.to_string(), &doubling(twice, "string").to_string())
            .unwrap()
            .is_empty()
    );
}
