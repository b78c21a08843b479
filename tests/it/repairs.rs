//! Repairs, errors and what a mend leaves unchecked. All replies here are synthetic.

use rstest::rstest;
use schemalect::RepairKind::{self, *};
use schemalect::{Compiled, Keyword, Nulls, Options, Profile, Purpose, Rule, SchemaErrorKind};
use serde_json::{Value, json};

use crate::extraction::decode_both_ways;

fn compile(schema: &Value, target: &str, purpose: Purpose, options: Options) -> Compiled {
    Profile::load(target)
        .unwrap()
        .with_options(options)
        .compile(schema, purpose)
        .unwrap()
}

fn holding(property: Value) -> Compiled {
    schemalect::compile(
        &json!({"type": "object", "properties": {"n": property}}),
        "openai-compatible",
    )
    .unwrap()
}

fn search() -> Value {
    json!({"type": "object", "properties": {
        "text": {"type": "string"},
        "exact": {"type": "boolean"},
        "limit": {"type": ["integer", "null"]},
        "view": {"enum": ["brief", "full"]},
        "where": {"type": "object", "additionalProperties": {"type": "string"}},
        "sort": {"type": "array", "items": {"type": "object", "properties": {"by": {"type": "array"}}}},
    }})
}

#[rstest]
#[case(r#"{"text": "a,}",}"#, json!({"text": "a,}"}), &[TrailingComma])]
#[case("{/* a */ \"text\": \"//b\" // c\n}", json!({"text": "//b"}), &[Comment])]
#[case(r#"{'text': 'say "hi" \x41'}"#, json!({"text": "say \"hi\" A"}), &[SingleQuotes])]
#[case(r#"{text: "a"}"#, json!({"text": "a"}), &[BareKey])]
#[case(r#"{"exact": True, "limit": None}"#, json!({"exact": true, "limit": null}), &[PythonLiteral])]
#[case("{\"text\": \"a\r\n\tb\"}", json!({"text": "a\r\n\tb"}), &[RawLineBreak])]
#[case(r#"{"text": "\sigma \\mu"}"#, json!({"text": "\\sigma \\mu"}), &[StrayBackslash])]
#[case(r#"{"sort": "[{\"by\": \"[1]\"}]"}"#, json!({"sort": [{"by": [1]}]}), &[JsonText, JsonText])]
#[case(r#""{\"text\": \"[1]\"}""#, json!({"text": "[1]"}), &[JsonText])]
#[case(" ", json!({}), &[EmptyArguments])]
#[case("null", json!({}), &[EmptyArguments])]
#[case(r#"{"exact": "False", "limit": "null"}"#, json!({"exact": false, "limit": null}), &[Unquoted, Unquoted])]
#[case(r#"{"view": "null", "text": null}"#, json!({}), &[NullAsAbsent, NullAsAbsent])]
#[case(r#"{"input": {"view": "Full"}}"#, json!({"view": "full"}), &[WrapperKey, EnumCase])]
fn each_repair_is_named_and_can_be_turned_off(
    #[case] reply: &str,
    #[case] value: Value,
    #[case] kinds: &[RepairKind],
) {
    let lenient = compile(
        &search(),
        "openai-compatible",
        Purpose::PlainTool,
        Options::default(),
    );
    let decoded = decode_both_ways(&lenient, reply).unwrap();
    assert_eq!(decoded.value, value);
    assert_eq!(
        decoded
            .repairs
            .iter()
            .map(|repair| repair.kind)
            .collect::<Vec<_>>(),
        kinds
    );

    let strict = compile(
        &search(),
        "openai-compatible",
        Purpose::PlainTool,
        Options {
            repairs: false,
            ..Options::default()
        },
    );
    assert!(decode_both_ways(&strict, reply).is_err());
}

#[rstest]
#[case::null_in_a_map(r#"{"where": {"owner": null}}"#)]
#[case::windows_path(r#"{"text": "c:\work\new"}"#)]
#[case::network_path(r#"{"text": "\\host\share"}"#)]
#[case::network_path_in_a_sentence(r#"{"text": "see \\host\share"}"#)]
#[case::line_break_in_tex(r#"{"text": "\sum a\\b"}"#)]
#[case::wrapper_that_says_something(r#"{"exclude": {"text": "x"}}"#)]
#[case::python_escape(r#"{"text": "\alpha"}"#)]
#[case::operator(r#"{"$not": {"text": "x"}}"#)]
#[case::markdown_escape(r#"{"text": "a\_b"}"#)]
#[case::missing_comma(r#"{"text": "a" "exact": true}"#)]
#[case::bare_value(r#"{"text": hello}"#)]
#[case::repeated_key("{text: 'a', 'text': 'b'}")]
#[case::cut_json_text(r#"{"sort": "[{}"}"#)]
#[case::two_wrappers(r#"{"a": {"b": {"text": "x"}}}"#)]
fn what_has_no_one_reading_is_refused(#[case] reply: &str) {
    let compiled = compile(
        &search(),
        "openai-compatible",
        Purpose::PlainTool,
        Options::default(),
    );
    assert!(decode_both_ways(&compiled, reply).is_err());
}

#[test]
fn json_text_in_the_wires_shape_is_mapped_back() {
    let compiled = compile(&search(), "openai", Purpose::Output, Options::default());
    let reply = json!({"where": r#"[{"key": "owner", "value": "lin"}]"#}).to_string();
    let decoded = decode_both_ways(&compiled, &reply).unwrap();
    assert_eq!(
        (decoded.value, decoded.repairs[0].kind),
        (json!({"where": {"owner": "lin"}}), JsonText)
    );
}

#[rstest]
#[case("mW", "MW", false)]
#[case("MB", "mb", false)]
#[case("m", "M", false)]
#[case("MB/s", "Mb/s", false)]
#[case("MBps", "Mbps", false)]
#[case("mbar", "Mbar", false)]
#[case("cal", "Cal", false)]
#[case("mg/day", "Mg/day", false)]
#[case("eu_west", "EU_WEST", true)]
#[case("in progress", "In progress", true)]
#[case("no", "No", true)]
#[case("USD", "usd", true)]
#[case("in_progress", "IN_PROGRESS", true)]
#[case("GitHub", "github", true)]
#[case("mW", " mW ", true)]
fn letter_case_is_left_alone_in_symbols(
    #[case] member: &str,
    #[case] written: &str,
    #[case] is_repaired: bool,
) {
    let decoded = holding(json!({"enum": [member, "other"]})).decode_value(&json!({"n": written}));
    assert_eq!(
        decoded.ok().map(|decoded| decoded.value),
        is_repaired.then(|| json!({"n": member}))
    );
}

#[rstest]
#[case::folded(json!({"anyOf": [{"type": "string", "maxLength": 2}, {"type": "null"}]}), json!("abc"), "/n", "/properties/n/anyOf/0/maxLength")]
#[case::merged(json!({"allOf": [{"maximum": 9}, {"maximum": 5}]}), json!(7), "/n", "/properties/n/allOf/1/maximum")]
#[case::missing(json!({"properties": {"a": {}}, "required": ["a"]}), json!({}), "/n/a", "/properties/n/required")]
#[case::surplus(json!({"additionalProperties": false}), json!({"a": 1}), "/n/a", "/properties/n/additionalProperties")]
#[case::conditional(json!({"if": {"type": "integer"}, "then": {"minimum": 3}}), json!(1), "/n", "/properties/n/then/minimum")]
#[case::only_the_validator_sees_it(json!({"multipleOf": 2}), json!(10_000_000_000_000_001_u64), "/n", "/properties/n/multipleOf")]
fn an_error_has_its_keyword_and_its_place_in_the_schema(
    #[case] schema: Value,
    #[case] value: Value,
    #[case] path: &str,
    #[case] schema_path: &str,
) {
    let error = holding(schema)
        .decode_value(&json!({"n": value}))
        .unwrap_err();
    let [error] = &error.errors[..] else {
        panic!("{error}")
    };
    assert_eq!(
        (error.path.as_str(), error.schema_path.as_deref()),
        (path, Some(schema_path))
    );
    assert_eq!(
        error.keyword,
        schema_path.rsplit('/').next().map(Keyword::of)
    );
}

#[test]
fn a_near_miss_in_required_requires_that_property() {
    let schema = json!({"properties": {"emial": {"type": "string"}, "line1": {}}, "required": ["email", "line2"]});
    let compiled = schemalect::compile(&schema, "anthropic").unwrap();
    assert_eq!(compiled.wire_schema()["required"], json!(["emial"]));
    assert_eq!(compiled.decode("{}").unwrap_err().errors[0].path, "/emial");

    let decoded = compiled.decode(r#"{"emial": "a"}"#).unwrap();
    let [unchecked] = &decoded.unchecked[..] else {
        panic!("{decoded:?}")
    };
    assert!(unchecked.rule == Rule::PrunedRequired && unchecked.message.contains("line2"));
}

#[rstest]
#[case::javascript_class(r"^[\w-.]+$", "a-b.c", "../x; rm")]
#[case::class_after_a_lookahead(r"^(?!\.)[\w-.]+$", "a-b.c", ".a")]
#[case::identity_escapes(r"^\_\<\é\>$", "_<é>", "é")]
#[case::literal_braces(r"^{\d+}$", "{12}", "12")]
#[case::any_character(r"^a[^]b$", "a\nb", "ab")]
#[case::surrogates(r"^\uD83D\uDE00$", "😀", "x")]
#[case::python_groups(r"^(?P<y>\d{4})-(?P=y)\Z", "2027-2027", "2027-2028")]
#[case::python_count(r"\Aa{,2}\Z", "aa", "aaa")]
#[case::long_repetition(r"^\S.{0,9999}$", "a b", " a")]
fn patterns_of_javascript_and_python_are_enforced(
    #[case] pattern: &str,
    #[case] good: &str,
    #[case] bad: &str,
) {
    let compiled = holding(json!({"type": "string", "pattern": pattern}));
    assert!(
        compiled
            .decode_value(&json!({"n": good}))
            .unwrap()
            .unchecked
            .is_empty()
    );
    assert_eq!(
        compiled.validate(&json!({"n": bad}))[0].keyword,
        Some(Keyword::Pattern)
    );
}

#[test]
fn a_pattern_of_no_engine_is_listed_as_unchecked() {
    let decoded = holding(json!({"type": "string", "pattern": "(a"}))
        .decode(r#"{"n": "b"}"#)
        .unwrap();
    assert_eq!(decoded.unchecked[0].location, "/properties/n");
}

#[test]
fn a_schema_that_cannot_validate_fails_when_it_is_compiled() {
    let schema = json!({"properties": {"n": {"pattern": "^((a|bc){0,9999}d){0,9999}$"}}});
    let error = Profile::load("openai")
        .unwrap()
        .compile(&schema, Purpose::Output)
        .unwrap_err();
    assert!(
        matches!(error.kind(), SchemaErrorKind::Unusable { .. }),
        "{error}"
    );
    assert_eq!(error.location(), "/properties/n/pattern");
}

#[rstest]
#[case(Purpose::Tool, Nulls::Auto, true)]
#[case(Purpose::Output, Nulls::Auto, false)]
#[case(Purpose::Tool, Nulls::Merge, false)]
#[case(Purpose::Output, Nulls::Distinct, true)]
fn null_and_absence_are_distinct_in_a_tool(
    #[case] purpose: Purpose,
    #[case] nulls: Nulls,
    #[case] is_distinct: bool,
) {
    let schema = json!({"type": "object", "properties": {"assignee": {"type": ["string", "null"], "default": null}}});
    let compiled = compile(
        &schema,
        "openai",
        purpose,
        Options {
            nulls,
            ..Options::default()
        },
    );
    let round_trip = |value: &Value| {
        compiled
            .decode_value(&compiled.encode(value).unwrap())
            .unwrap()
            .value
    };
    let cleared = json!({"assignee": null});
    assert_eq!(
        round_trip(&cleared),
        if is_distinct { cleared } else { json!({}) }
    );
    assert_eq!(round_trip(&json!({})), json!({}));
}

#[test]
fn an_invalid_value_is_offered_to_a_receiver_with_and_without_its_repairs() {
    let compiled = compile(
        &search(),
        "openai-compatible",
        Purpose::Output,
        Options::default(),
    );
    let invalid = compiled
        .decode(r#"{"text": 1, "exact": "true", "view": null,}"#)
        .unwrap_err()
        .invalid
        .unwrap();
    assert_eq!(invalid.value, json!({"text": 1, "exact": true}));
    assert_eq!(
        invalid.unrepaired().unwrap().value,
        json!({"text": 1, "exact": "true", "view": null})
    );
}
