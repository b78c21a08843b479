//! Reading a model's reply: extracting, parsing, repairing, validating and business rules.

use rstest::{fixture, rstest};
use schemalect::{Compiled, DecodeError, FieldError, Layer, Profile, Purpose, RepairKind};
use serde_json::{Value, json};

fn compile(schema: Value) -> Compiled {
    schemalect::compile(&schema, "openai").unwrap()
}

/// A schema with one required property, `n`.
fn holding(property: Value) -> Compiled {
    compile(json!({"type": "object", "properties": {"n": property}, "required": ["n"]}))
}

fn paths(error: &DecodeError) -> Vec<&str> {
    let mut paths: Vec<&str> = error
        .errors
        .iter()
        .map(|error| error.path.as_str())
        .collect();
    paths.sort_unstable();
    paths
}

#[fixture]
fn count() -> Compiled {
    holding(json!({"type": "integer"}))
}

#[fixture]
fn ticket() -> Compiled {
    compile(json!({
        "type": "object",
        "properties": {
            "email": {"type": "string", "format": "email"},
            "priority": {"enum": ["low", "medium", "high"]},
            "seats": {"type": "integer"},
            "note": {"type": "string"},
        },
        "required": ["email", "priority"],
    }))
}

#[rstest]
#[case::bare(r#"{"n": 1}"#)]
#[case::byte_order_mark("\u{feff}{\"n\": 1}")]
#[case::fence("```json\n{\"n\": 1}\n```")]
#[case::unnamed_fence("```\n{\"n\": 1}\n```")]
#[case::fence_between_sentences("Here it is:\n```json\n{\"n\": 1}\n```\nAnything else?")]
#[case::fence_beats_prose("Not {\"n\": 2}, but:\n```json\n{\"n\": 1}\n```")]
#[case::other_language("```python\nx = {\"n\": 2}\n```\n{\"n\": 1}")]
#[case::prose(r#"As noted [see above], it is {"n": 1}."#)]
#[case::citation(r#"By [3], it is {"n": 1}."#)]
#[case::reasoning(r#"<think>Perhaps {"n": 2}?</think>{"n": 1}"#)]
#[case::reasoning_without_opening_tag(r#"Perhaps {"n": 2}?</think>{"n": 1}"#)]
#[case::same_answer_twice(r#"{"n": 1} Once more: {"n": 1}"#)]
fn json_is_found_in_text(count: Compiled, #[case] reply: &str) {
    let decoded = count.decode(reply).unwrap();
    assert_eq!(decoded.value, json!({"n": 1}));
    assert_eq!(decoded.raw, reply);
}

#[rstest]
#[case::empty("", Layer::Extract)]
#[case::refusal("I cannot help with that.", Layer::Extract)]
#[case::two_answers(r#"Either {"n": 1} or {"n": 2}."#, Layer::Extract)]
#[case::only_reasoning(r#"<think>{"n": 1}</think>"#, Layer::Extract)]
#[case::missing_colon(r#"{"n" 1}"#, Layer::Parse)]
#[case::cut_in_a_fence("```json\n{\"n\": 1", Layer::Parse)]
#[case::cut_in_reasoning(r#"<think>Perhaps {"n": 1}"#, Layer::Parse)]
#[case::cut_after_a_whole_part(r#"{"parts": [{"n": 1}, "#, Layer::Parse)]
#[case::wrong_type(r#"{"n": "many"}"#, Layer::Validate)]
fn an_error_names_its_layer(count: Compiled, #[case] reply: &str, #[case] layer: Layer) {
    let error = count.decode(reply).unwrap_err();
    assert_eq!(error.layer, layer, "{error}");
    assert_eq!(error.raw, reply);
}

#[rstest]
fn truncated_text_is_never_completed(ticket: Compiled) {
    let reply = r#"{"email": "lin@example.com", "priority": "low", "seats": 12, "note": null}"#;
    assert!(ticket.decode(reply).is_ok());
    for end in 1..reply.len() {
        assert_eq!(
            ticket.decode(&reply[..end]).unwrap_err().layer,
            Layer::Parse,
            "{}",
            &reply[..end]
        );
    }
}

#[rstest]
fn repairs_are_made_and_listed(ticket: Compiled) {
    let reply =
        json!({"email": "LIN@EXAMPLE.COM ", "priority": " HIGH ", "seats": "3", "note": " as is "});
    let decoded = ticket.decode_value(&reply).unwrap();
    let repaired =
        json!({"email": "LIN@EXAMPLE.COM", "priority": "high", "seats": 3, "note": " as is "});
    assert_eq!(decoded.value, repaired);

    let mut repairs: Vec<_> = decoded
        .repairs
        .iter()
        .map(|repair| (repair.path.as_str(), repair.kind))
        .collect();
    repairs.sort_unstable_by_key(|&(path, _)| path);
    assert_eq!(
        repairs,
        [
            ("/email", RepairKind::Trimmed),
            ("/priority", RepairKind::EnumCase),
            ("/seats", RepairKind::Unquoted)
        ]
    );
}

#[rstest]
#[case::another_word(json!({"enum": ["low", "medium", "high"]}), json!("urgent"))]
#[case::two_members_fit(json!({"enum": ["mb", "MB"]}), json!("Mb"))]
#[case::rounding(json!({"type": "integer"}), json!("3.5"))]
#[case::clamping(json!({"type": "integer", "maximum": 5}), json!(6))]
#[case::cutting(json!({"type": "string", "maxLength": 2}), json!("abc"))]
fn no_repair_changes_the_meaning(#[case] schema: Value, #[case] value: Value) {
    let error = holding(schema)
        .decode_value(&json!({"n": value}))
        .unwrap_err();
    assert_eq!((error.layer, paths(&error)), (Layer::Validate, vec!["/n"]));
}

#[test]
fn a_valid_value_is_never_touched() {
    let decoded = holding(json!({"type": ["string", "integer"]}))
        .decode(r#"{"n": " 3 "}"#)
        .unwrap();
    assert_eq!(
        (decoded.value, decoded.repairs),
        (json!({"n": " 3 "}), vec![])
    );
}

#[test]
fn all_errors_come_together_with_paths_in_the_users_shape() {
    let compiled = compile(json!({
        "type": "array",
        "items": {
            "type": "object",
            "properties": {
                "name": {"type": "string"},
                "stock": {"type": "object", "additionalProperties": {"type": "integer", "minimum": 0}},
                "point": {"type": "array", "prefixItems": [{"type": "number"}, {"maximum": 90}], "minItems": 2},
            },
            "required": ["name", "stock", "point"],
        },
    }));
    let mut wire = compiled
        .encode(&json!([{"name": "Kiosk", "stock": {"a/b": 1}, "point": [0, 0]}]))
        .unwrap();
    let shop = &mut wire["value"][0];
    shop["name"] = json!([]);
    shop["stock"][0]["value"] = json!(-1);
    *shop["point"]
        .as_object_mut()
        .unwrap()
        .values_mut()
        .next_back()
        .unwrap() = json!(91);

    let error = compiled.decode_value(&wire).unwrap_err();
    assert_eq!(paths(&error), ["/0/name", "/0/point/1", "/0/stock/a~1b"]);
}

#[test]
fn a_repeated_map_key_is_an_error() {
    let compiled = holding(json!({"type": "object", "additionalProperties": {"type": "integer"}}));
    let reply = json!({"n": [{"key": "a", "value": 1}, {"key": "a", "value": 2}]});
    assert_eq!(paths(&compiled.decode_value(&reply).unwrap_err()), ["/n/a"]);
}

#[rstest]
#[case::past_a_double("9007199254740993")]
#[case::largest_unsigned("18446744073709551615")]
#[cfg_attr(
    feature = "arbitrary-precision",
    case::past_64_bits("-123456789012345678901234567890")
)]
fn long_integers_keep_their_value(
    #[case] digits: &str,
    #[values(json!({"type": "integer"}), json!({}))] n: Value,
) {
    let schema = json!({"type": "object", "properties": {"n": n}, "required": ["n"]});
    let text = format!(r#"{{"n":{digits}}}"#);
    for profile in Profile::all() {
        let compiled = profile.compile(&schema, Purpose::Output).unwrap();
        let wire = compiled
            .encode(&schemalect::parse_value(&text).unwrap())
            .unwrap();
        assert_eq!(
            compiled.decode_value(&wire).unwrap().value.to_string(),
            text,
            "{}",
            profile.name()
        );
    }
}

#[rstest]
fn business_rules_are_the_last_layer(count: Compiled) {
    let even = |value: &Value| match value["n"].as_i64() {
        Some(n) if n % 2 == 0 => vec![],
        _ => vec![FieldError::new("/n", "must be even")],
    };
    assert_eq!(
        count
            .decode(r#"{"n": 2}"#)
            .unwrap()
            .check(even)
            .unwrap()
            .value,
        json!({"n": 2})
    );

    let error = count
        .decode(r#"{"n": 3}"#)
        .unwrap()
        .check(even)
        .unwrap_err();
    assert_eq!(
        (error.layer, paths(&error)),
        (Layer::BusinessRule, vec!["/n"])
    );
    assert_eq!(error.raw, r#"{"n": 3}"#);
}

#[rstest]
fn one_compiled_schema_serves_many_threads(ticket: Compiled) {
    let round_trips = |thread: usize| {
        for seats in 0..50 {
            let value = json!({"email": format!("t{thread}@example.com"), "priority": "low", "seats": seats});
            assert_eq!(
                ticket
                    .decode_value(&ticket.encode(&value).unwrap())
                    .unwrap()
                    .value,
                value
            );
        }
    };
    std::thread::scope(|scope| {
        for thread in 0..8 {
            scope.spawn(move || round_trips(thread));
        }
    });
}

#[test]
fn a_list_moves_only_the_references_of_its_element() {
    let literal = json!({"$ref": "#/kept"});
    let element = json!({"properties": {"const": {"$ref": "#/$defs/link"}}, "$defs": {"link": {"const": literal}}});
    let dialect = Profile::load("openai-compatible")
        .unwrap()
        .dialect(Purpose::Output)
        .clone();
    let list = Compiled::array_of(&element.to_string(), &dialect).unwrap();
    assert!(list.is_valid(&json!([{"const": literal}])));
    assert!(!list.is_valid(&json!([{"const": {"$ref": "#/items/kept"}}])));
}

#[test]
fn a_repeated_key_is_reported_at_its_second_value() {
    let compiled = schemalect::compile(&json!({"type": "object"}), "gemini").unwrap();
    for reply in [
        "{\"a\": 1,\n\"b\": {\"a\": 1},\n\"a\": 2}",
        "{'a': 1,\n'b': {'a': 1},\n'a': 2}",
    ] {
        let error = compiled.decode(reply).unwrap_err().to_string();
        assert!(error.contains("repeated at line 3, column 6"), "{error}");
    }
}
