//! `diff`: verdicts, their examples, and the command.

use rayon::prelude::*;
use rstest::rstest;
use schemalect::diff::Compatibility::{self, *};
use schemalect::diff::{Aspect, Difference, diff};
use serde_json::{Value, json};

use crate::folder::Folder;
use crate::real_world::{Case, REAL_WORLD, cases};

fn differences(old: &Value, new: &Value) -> Vec<Difference> {
    diff(&old.to_string(), &new.to_string()).unwrap()
}

fn holding(part: Value) -> Value {
    json!({"type": "object", "properties": {"rows": {"type": "array", "items": {"$ref": "#/$defs/Row"}}}, "$defs": {"Row": part}})
}

fn tagged(kind: &str, size: Value) -> Value {
    json!({"type": "object", "properties": {"kind": {"const": kind}, "size": size}, "required": ["kind"]})
}

#[rstest]
#[case::narrow_enum(json!({"enum": ["a", "b"]}), json!({"enum": ["a"]}), Breaking, Compatible)]
#[case::widen_bound(json!({"type": "integer", "maximum": 5}), json!({"type": "integer", "maximum": 9}), Compatible, Breaking)]
#[case::shorten(json!({"type": "string"}), json!({"type": "string", "maxLength": 300}), Breaking, Compatible)]
#[case::integer_to_number(json!({"type": "integer"}), json!({"type": "number"}), Compatible, Breaking)]
#[case::other_type(json!({"type": "string"}), json!({"type": "boolean"}), Breaking, Breaking)]
#[case::nullable(json!({"type": "string"}), json!({"anyOf": [{"type": "string"}, {"type": "null"}]}), Compatible, Breaking)]
#[case::required(json!({"properties": {"a": {}}}), json!({"properties": {"a": {}}, "required": ["a"]}), Breaking, Compatible)]
#[case::undeclared_required(json!({"properties": {"a": {}}}), json!({"properties": {"a": {}}, "required": ["b"]}), Breaking, Compatible)]
#[case::map_with_fixed_keys(
    json!({"propertyNames": {"enum": ["a"]}, "additionalProperties": {"type": "string"}}),
    json!({"propertyNames": {"enum": ["a"]}, "additionalProperties": {"type": "integer"}}),
    Breaking, Breaking
)]
#[case::optional_in_closed(
    json!({"additionalProperties": false}),
    json!({"properties": {"a": {"type": "string"}}, "additionalProperties": false}),
    Compatible, Breaking
)]
#[case::optional_in_open(json!({"type": "object"}), json!({"type": "object", "properties": {"a": {"type": "string"}}}), Additive, Compatible)]
#[case::new_branch(json!({"oneOf": [tagged("a", json!({})), tagged("b", json!({}))]}), json!({"oneOf": [tagged("c", json!({})), tagged("a", json!({})), tagged("b", json!({}))]}), Compatible, Breaking)]
#[case::widening_makes_branches_overlap(
    json!({"oneOf": [{"type": "integer", "maximum": 0}, {"type": "integer", "minimum": 1, "maximum": 9}]}),
    json!({"oneOf": [{"type": "integer", "maximum": 50}, {"type": "integer", "minimum": 1, "maximum": 9}]}),
    Breaking, Breaking
)]
#[case::widening_under_not(json!({"type": "string", "not": {"enum": ["a"]}}), json!({"type": "string", "not": {"enum": ["a", "b"]}}), Breaking, Compatible)]
#[case::explicitly_open(json!({"properties": {"b": {}}, "additionalProperties": true}), json!({"properties": {"b": {}, "a": {"type": "string"}}, "additionalProperties": true}), Additive, Compatible)]
#[case::free_form(json!({"additionalProperties": true}), json!({"properties": {"a": {"type": "string"}}, "additionalProperties": true}), Breaking, Compatible)]
#[case::known_to_the_holder(
    json!({"properties": {"a": {}}, "if": {"required": ["b"]}, "then": {"minProperties": 1}}),
    json!({"properties": {"a": {}}, "if": {"required": ["b"]}, "then": {"minProperties": 1, "properties": {"a": {"type": "string"}}}}),
    Breaking, Compatible
)]
#[case::known_to_a_pattern(
    json!({"properties": {"p": {"properties": {"y": {}}}}, "patternProperties": {"^p": {"required": ["x"]}}}),
    json!({"properties": {"p": {"properties": {"y": {}, "x": {"type": "integer"}}}}, "patternProperties": {"^p": {"required": ["x"]}}}),
    Breaking, Compatible
)]
#[case::known_only_to_another_branch(
    json!({"oneOf": [tagged("a", json!({})), {"type": "object", "properties": {"kind": {"const": "b"}}, "required": ["kind"]}]}),
    json!({"oneOf": [tagged("a", json!({})), tagged("b", json!({"type": "integer"}))]}),
    Additive, Compatible
)]
#[case::fewer_letters(json!({"pattern": "^[\\p{L} ]{1,40}$"}), json!({"pattern": "^[\\p{L} ]{1,30}$"}), Breaking, Compatible)]
#[case::wider_pattern(json!({"pattern": "^[a-f]{4}$"}), json!({"pattern": "^[a-z]+$"}), Compatible, Breaking)]
#[case::pattern_within_a_length(json!({"pattern": "^[a-f]{4}$"}), json!({"pattern": "^[a-f]{4}$", "maxLength": 4}), Compatible, Compatible)]
#[case::long_date(json!({"format": "date-time"}), json!({"format": "date-time", "maxLength": 64}), Breaking, Compatible)]
#[case::short_uuid(json!({"format": "uuid"}), json!({"format": "uuid", "maxLength": 36}), Compatible, Compatible)]
#[case::dependency(json!({"required": ["a", "b"]}), json!({"required": ["a", "b"], "dependentRequired": {"a": ["b"]}}), Compatible, Compatible)]
#[case::contains(json!({"contains": {"type": "integer"}}), json!({"contains": {"type": "number"}}), Compatible, Breaking)]
#[case::covered_branch(json!({"anyOf": [{"required": ["a"]}, {"required": ["a", "b"]}, {"required": ["c"]}]}), json!({"anyOf": [{"required": ["a"]}, {"required": ["c"]}]}), Compatible, Compatible)]
#[case::met_by_nothing(json!({"type": "integer", "minimum": 1, "maximum": 5, "multipleOf": 7}), json!({"type": "string"}), Compatible, Breaking)]
fn verdicts(
    #[case] old: Value,
    #[case] new: Value,
    #[case] old_values: Compatibility,
    #[case] old_readers: Compatibility,
) {
    let old = holding(old);
    let new = holding(new);
    let [difference] = &differences(&old, &new)[..] else {
        panic!("{:#?}", differences(&old, &new))
    };
    for (direction, verdict, from, to) in [
        (&difference.old_values, old_values, &old, &new),
        (&difference.old_readers, old_readers, &new, &old),
    ] {
        assert_eq!(direction.verdict, verdict, "{difference:#?}");
        assert_eq!(direction.example.is_some(), verdict != Compatible);
        assert!(direction.example.iter().all(
            |example| jsonschema::is_valid(from, example) && !jsonschema::is_valid(to, example)
        ));
    }
}

#[rstest]
#[case(json!({"properties": {"a": {"description": "New"}, "b": {"type": "null"}}}), Aspect::Annotation)]
#[case(json!({"properties": {"b": {"type": "null"}, "a": {}}}), Aspect::Order)]
#[case(json!({"properties": {"a": {}, "b": {"$ref": "#/$defs/B"}}, "$defs": {"B": {"type": "null"}}}), Aspect::Layout)]
fn harmless_changes_are_named(#[case] new: Value, #[case] aspect: Aspect) {
    let found = differences(
        &json!({"properties": {"a": {}, "b": {"type": "null"}}}),
        &new,
    );
    assert_eq!(
        found
            .iter()
            .map(|difference| (difference.aspect, difference.old_values.verdict))
            .collect::<Vec<_>>(),
        [(aspect, Compatible)]
    );
}

const STRICT: &str = r#"{"type":"object","properties":{"a":{"type":"string"}},"required":["a"],"additionalProperties":false}"#;

#[rstest]
#[case::same(STRICT.to_owned(), "", 0, "No change.")]
#[case::breaking(STRICT.replace("string", "integer"), "", 1, "old values: breaking, as with {\"a\":")]
#[case::optional(STRICT.replace(r#"["a"]"#, "[]"), "", 0, "`a` became optional")]
#[case::newly_refused(STRICT.replace(r#"["a"]"#, "[]"), "--target openai", 1, "newly-refused at openai")]
#[case::newly_dropped(STRICT.replace(r#""string""#, r#""string","maxLength":5000"#), "--target llamacpp", 1, "newly-dropped at llamacpp")]
#[case::unenforced(STRICT.replace(r#""string""#, r#""string","minLength":0"#), "--target gemini", 0, "newly-unenforced at gemini")]
#[case::markdown(STRICT.replace("string", "integer"), "--format markdown", 1, "| `new.json` | `#/properties/a` |")]
fn the_command_exits_1_on_what_breaks(
    #[case] new: String,
    #[case] options: &str,
    #[case] status: i32,
    #[case] says: &str,
) {
    let run = Folder::with(&[("old.json", STRICT), ("new.json", &new)])
        .run(format!("diff old.json new.json {options}").trim());
    assert!(
        run.status == status && run.stdout.contains(says),
        "{} {}{}",
        run.status,
        run.stdout,
        run.stderr
    );
}

#[test]
fn folders_show_tools_that_come_and_go_and_limits_that_come_near() {
    let tools = |range: std::ops::Range<u32>| {
        range
            .map(|index| json!({"name": format!("t{index}"), "inputSchema": STRICT.parse::<Value>().unwrap()}))
            .collect::<Value>()
            .to_string()
    };
    let run = Folder::with(&[
        ("old/tools.json", &tools(0..2)),
        ("new/tools.json", &tools(1..19)),
    ])
    .run("diff old new -t anthropic --strict --format json");
    let file = &run.json()["files"][0];
    assert_eq!(run.status, 1);
    assert_eq!(
        file["schemas"][17],
        json!({"tool": "t0", "change": "removed", "differences": []})
    );
    assert_eq!(
        [&file["providers"][0]["kind"], &file["providers"][0]["rule"]],
        ["near-limit", "strict-tool-count"]
    );
}

#[rstest]
#[case::additive(r#""b":{"type":"null"}"#, [0, 1, 1])]
#[case::unknown(r#""a":{"pattern":"\\p{Nonsense}"}"#, [0, 0, 1])]
fn deny_is_stricter(#[case] property: &str, #[case] statuses: [i32; 3]) {
    let folder = Folder::with(&[
        ("old.json", r#"{"properties":{"a":{}}}"#),
        ("new.json", &format!(r#"{{"properties":{{{property}}}}}"#)),
    ]);
    let status = |option| {
        folder
            .run(&format!("diff old.json new.json{option}"))
            .status
    };
    assert_eq!(
        ["", " --deny additive", " --deny unknown"].map(status),
        statuses
    );
}

#[test]
fn no_number_of_other_edits_hides_a_break() {
    let with = |words: &str, last: &str| {
        let described = (0..3000).map(|index| {
            (
                format!("p{index}"),
                json!({"type": "string", "description": words, "maxLength": words.len()}),
            )
        });
        json!({"properties": described.chain([("last".to_owned(), json!({"type": last}))]).collect::<Value>()})
    };
    let found = differences(&with("Old", "string"), &with("Newer", "integer"));
    assert_eq!(
        found.last().unwrap().old_values.example,
        Some(json!({"last": "text"}))
    );
}

#[test]
fn a_definition_is_additive_only_if_none_of_its_uses_knows_the_property() {
    let with = |properties: Value| {
        let knowing = json!({"properties": {"x": {}}, "if": {"required": ["y"]}, "then": {"$ref": "#/$defs/B"}});
        json!({"properties": {"a": {"$ref": "#/$defs/B"}, "b": knowing}, "$defs": {"B": {"type": "object", "properties": properties}}})
    };
    assert_eq!(
        differences(&with(json!({})), &with(json!({"x": {"type": "integer"}})))[0]
            .old_values
            .verdict,
        Breaking
    );
}

#[rstest]
#[case(320, Compatible)]
#[case(100, Breaking)]
#[case(254, Breaking)]
fn an_email_address_has_a_longest_length(#[case] limit: u32, #[case] verdict: Compatibility) {
    let old = json!({"type": "string", "format": "email"});
    let new = json!({"type": "string", "maxLength": limit});
    assert_eq!(differences(&old, &new)[0].old_values.verdict, verdict);
}

#[rstest]
#[case("int32", "int64", Compatible)]
#[case("int64", "int32", Unknown)]
#[case("password", "byte", Unknown)]
fn a_format_that_is_not_checked_is_not_taken_for_harmless(
    #[case] old: &str,
    #[case] new: &str,
    #[case] verdict: Compatibility,
) {
    assert_eq!(
        differences(&json!({"format": old}), &json!({"format": new}))[0]
            .old_values
            .verdict,
        verdict
    );
}

#[test]
fn an_older_spelling_wakes_a_keyword() {
    let with = |keyword: &str| json!({"$schema": "http://json-schema.org/draft-07/schema#", keyword: {"a": ["b"]}});
    assert_eq!(
        differences(&with("dependentRequired"), &with("dependencies"))[0]
            .old_values
            .verdict,
        Breaking
    );
}

#[test]
fn a_new_draft_wakes_a_keyword() {
    let under = |draft: &str| json!({"$schema": draft, "dependentRequired": {"a": ["b"]}});
    let found = differences(
        &under("http://json-schema.org/draft-07/schema#"),
        &under("https://json-schema.org/draft/2020-12/schema"),
    );
    assert_eq!(found[0].old_values.example, Some(json!({"a": "text"})));
}

#[test]
fn each_example_shows_its_own_change() {
    let closed = |name: &str, required: Value| json!({"properties": {name: {"type": "null"}}, "required": required, "additionalProperties": false});
    let found = differences(&closed("x", json!([])), &closed("y", json!(["y"])));
    let examples = Vec::from_iter(found.iter().map(|difference| {
        (
            &*difference.message,
            difference.old_values.example.clone().unwrap(),
        )
    }));
    assert_eq!(
        examples,
        [
            ("the required property `y` was added", json!({})),
            ("the optional property `x` was removed", json!({"x": null}))
        ]
    );
}

#[test]
fn a_changed_annotation_has_both_values() {
    let found = differences(&json!({"default": 10}), &json!({"default": 25}));
    assert_eq!(
        (&*found[0].message, &found[0].old, &found[0].new),
        (
            "`default` went from 10 to 25",
            &Some(json!(10)),
            &Some(json!(25))
        )
    );
}

/// Known edits of a schema, each with whether it is harmless by construction.
fn edits(case: &Case, seed: usize) -> Vec<(&'static str, Value, bool)> {
    let schema = &case.schema;
    let mut edits = Vec::new();
    let names: Vec<&String> = schema["properties"]
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, property)| property.is_object())
        .map(|(name, _)| name)
        .collect();
    if names.is_empty() || schema.get("$ref").is_some() {
        return edits;
    }
    let name = names[seed % names.len()];
    let mut edit = |kind, is_harmless, change: &dyn Fn(&mut Value)| {
        let mut edited = schema.clone();
        change(&mut edited);
        // Compared as text, because values are equal whatever their order.
        let before = schema.to_string();
        let after = edited.to_string();
        if before != after {
            edits.push((kind, edited, is_harmless));
        }
    };
    edit("add a required property", false, &|edited| {
        edited["properties"]["added"] = json!({"type": "string"});
        edited["required"] = edited["required"]
            .as_array()
            .into_iter()
            .flatten()
            .cloned()
            .chain([json!("added")])
            .collect();
    });
    let held = case
        .valid
        .iter()
        .find_map(|value| value.get(name))
        .unwrap_or(&Value::Null);
    edit("narrow an enum", false, &|edited| {
        if let Some(Value::Array(literals)) = edited["properties"][name].get_mut("enum") {
            literals.retain(|literal| literal != held);
        }
    });
    edit("narrow a bound", false, &|edited| match held {
        Value::String(text) if !text.is_empty() => {
            edited["properties"][name]["maxLength"] = json!(text.chars().count() - 1)
        }
        Value::Number(number) => {
            edited["properties"][name]["maximum"] =
                json!(number.as_f64().unwrap_or(0.0).floor() as i64 - 1)
        }
        _ => {}
    });
    edit("change a type", false, &|edited| {
        edited["properties"][name]["type"] = json!(if held.is_boolean() {
            "string"
        } else {
            "boolean"
        })
    });
    // Where the root is a part of itself, an optional field can make `oneOf` branches overlap.
    edit(
        "make a field optional",
        !schema.to_string().contains(r##""#""##),
        &|edited| {
            if let Some(Value::Array(required)) = edited.get_mut("required")
                && required.len() > 1
            {
                required.pop();
            }
        },
    );
    edit("move a definition", true, &|edited| {
        if !edited.to_string().contains("#/properties")
            && !edited["properties"][name].to_string().contains("id\":")
        {
            edited["definitions"]["Moved"] = std::mem::replace(
                &mut edited["properties"][name],
                json!({"$ref": "#/definitions/Moved"}),
            );
        }
    });
    edit("reorder", true, &|edited| {
        edited["properties"] = edited["properties"]
            .as_object()
            .into_iter()
            .flatten()
            .rev()
            .map(|(key, value)| (key, value.clone()))
            .collect()
    });
    edits
}

#[test]
#[ignore = "needs the public schemas"]
fn known_edits_of_real_schemas_get_the_right_verdict() {
    let judge = |(seed, case): (usize, Case)| {
        let mut verdicts = Vec::new();
        for (kind, edited, is_harmless) in edits(&case, seed) {
            // An edit is known to break only if a labelled value shows it.
            let breaks = jsonschema::options()
                .offline()
                .build(&edited)
                .is_ok_and(|validator| case.valid.iter().any(|value| !validator.is_valid(value)));
            if !breaks && !is_harmless {
                continue;
            }
            let Ok(found) = diff(&case.schema.to_string(), &edited.to_string()) else {
                continue;
            };
            let verdict = found
                .iter()
                .map(|difference| difference.old_values.verdict)
                .reduce(Compatibility::and)
                .unwrap_or(Compatible);
            assert_ne!(
                verdict,
                if breaks { Compatible } else { Breaking },
                "{}: {kind}: {found:#?}",
                case.id
            );
            verdicts.push((kind, verdict != Unknown));
        }
        verdicts
    };
    let verdicts: Vec<_> = cases(REAL_WORLD)
        .into_par_iter()
        .enumerate()
        .flat_map_iter(judge)
        .collect();
    let definite = verdicts
        .iter()
        .filter(|&&(_, is_definite)| is_definite)
        .count();
    println!(
        "{definite} of {} edits have a definite verdict",
        verdicts.len()
    );
    assert!(
        definite * 100 >= verdicts.len() * 95,
        "{:?}",
        verdicts
            .iter()
            .filter(|(_, is_definite)| !is_definite)
            .collect::<Vec<_>>()
    );
}

#[test]
#[ignore = "needs the public schemas"]
fn a_real_schema_does_not_differ_from_itself() {
    // Other spaces keep the two texts apart, so that the whole walk runs.
    let differs = |case: &Case| {
        diff(&case.schema.to_string(), &format!("{:#}", case.schema))
            .is_ok_and(|found| !found.is_empty())
    };
    assert_eq!(
        cases(REAL_WORLD)
            .par_iter()
            .filter(|case| differs(case))
            .map(|case| &case.id)
            .collect::<Vec<_>>(),
        [""; 0]
    );
}

#[test]
fn an_error_names_the_side_that_is_at_fault() {
    let folder = Folder::with(&[
        ("broken.json", r##"{"$ref": "#/$defs/gone"}"##),
        ("sound.json", "{}"),
    ]);
    for command in ["diff broken.json sound.json", "diff sound.json broken.json"] {
        let run = folder.run(command);
        assert!(
            run.status == 2 && run.stderr.starts_with("error: broken.json: "),
            "{}",
            run.stderr
        );
    }
}

#[test]
fn the_same_change_is_reported_at_each_place() {
    let holding_two = |part: Value| json!({"properties": {"from": part, "to": part}});
    let closed = holding_two(json!({"type": "object", "additionalProperties": false}));
    let found = differences(&closed, &holding_two(json!({"type": "object"})));
    let places: Vec<&str> = found
        .iter()
        .map(|difference| difference.location.as_str())
        .collect();
    assert_eq!(
        places,
        [
            "/properties/from/additionalProperties",
            "/properties/to/additionalProperties"
        ]
    );
}
