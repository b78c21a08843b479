//! Large and hostile input: a result or a clear refusal, and never a crash.

use rstest::rstest;
use serde_json::{Value, json};

use crate::folder::Folder;

/// Forty definitions that each use the one below twice, in the way that `twice` says.
fn doubling(twice: fn(Value) -> Value) -> String {
    let below = |level: usize| json!({"$ref": format!("#/$defs/d{}", level + 1)});
    let levels = (0..40).map(|level| (format!("d{level}"), twice(below(level))));
    json!({"$ref": "#/$defs/d0", "$defs": levels.chain([("d40".to_owned(), json!({"type": "string"}))]).collect::<Value>()}).to_string()
}

fn numbered(count: usize, each: impl Fn(usize) -> Value) -> Value {
    (0..count)
        .map(|index| (format!("p{index}"), each(index)))
        .collect()
}

#[rstest]
#[case::doubling_properties(doubling(|below| json!({"properties": {"a": below, "b": below}})))]
#[case::doubling_merges(doubling(|below| json!({"properties": {"a": {"allOf": [below, {"minProperties": 1}]}, "b": {"allOf": [below, {"maxProperties": 9}]}}})))]
#[case::doubling_all_of(doubling(|below| json!({"allOf": [below, below]})))]
#[case::doubling_any_of(doubling(|below| json!({"anyOf": [below, below]})))]
#[case::thirty_unions(json!({"allOf": (0..30).map(|index| json!({"anyOf": [{"properties": {format!("a{index}"): {"type": "string"}}}, {"properties": {format!("b{index}"): {"type": "null"}}}]})).collect::<Value>()}).to_string())]
#[case::many_properties(json!({"properties": numbered(20_000, |_| json!({"type": "string"}))}).to_string())]
#[case::many_enum_values(json!({"enum": (0..20_000).collect::<Value>()}).to_string())]
#[case::long_chain(json!({"$ref": "#/$defs/p0", "$defs": numbered(5000, |index| json!({"items": {"$ref": format!("#/$defs/p{}", (index + 1) % 5000)}}))}).to_string())]
#[case::required_extras((0..50).fold("{}".to_owned(), |inner, _| format!(r#"{{"required":["a"],"additionalProperties":{inner}}}"#)))]
fn large_schemas_normalize(
    #[case] schema: String,
    #[values("openai", "anthropic", "gemini-openapi", "openai-compatible")] target: &str,
) {
    let run = Folder::with(&[("schema.json", &schema)])
        .run(&format!("normalize schema.json --lines -t {target}"));
    assert!(
        run.status == 0 && run.stdout.len() < 20 * schema.len() + 500_000,
        "{} bytes: {:.300}",
        run.stdout.len(),
        run.stdout
    );
}

#[rstest]
#[case::brackets("deep.json", "[".repeat(100_000), "limit of 120")]
#[case::yaml_brackets("deep.yaml", "[".repeat(100_000), "deep.yaml")]
#[case::bare_cycle("cycle.json", r##"{"$ref":"#/$defs/a","$defs":{"a":{"$ref":"#/$defs/b"},"b":{"$ref":"#/$defs/a"}}}"##.to_owned(), "leads back to itself")]
#[case::alias_bomb("bomb.yaml", (1..30).fold("a0: &a0 [x, x]\n".to_owned(), |all, n| format!("{all}a{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)), "bomb.yaml")]
fn what_is_past_a_limit_is_refused(#[case] name: &str, #[case] text: String, #[case] says: &str) {
    let run = Folder::with(&[(name, &text)]).run(&format!("normalize {name} -t openai"));
    assert!(
        run.status == 2 && run.stderr.contains(says),
        "{}",
        run.stderr
    );
}

#[rstest]
#[case::brackets("{}", "[".repeat(100_000), "limit of 120")]
#[case::stray_braces("{}", "{x ".repeat(100_000), "error[")]
#[case::backtracking(r#"{"type":"string","pattern":"^(?=a)(a+)+\\1$"}"#, format!("\"{}!\"", "a".repeat(200)), "error[validate]")]
fn hostile_replies_are_refused(
    #[case] schema: &str,
    #[case] reply: String,
    #[case] says: &str,
    #[values("", " --stream")] option: &str,
) {
    let run = Folder::with(&[("schema.json", schema), ("reply.txt", &reply)]).run(&format!(
        "decode reply.txt -s schema.json -t gemini{option}"
    ));
    assert!(
        run.status == 1 && run.stderr.contains(says),
        "{}",
        run.stderr
    );
}

#[test]
fn a_value_is_found_for_thirty_unions_at_once() {
    let needs =
        |name: String| json!({"properties": {&name: {"type": "string"}}, "required": [name]});
    let unions = (0..30)
        .map(|index| json!({"anyOf": [needs(format!("a{index}")), needs(format!("b{index}"))]}));
    let schema = json!({"allOf": unions.collect::<Value>()}).to_string();
    let value = schemalect::Sampler::new(schemalect::Schema::from_text(&schema).unwrap())
        .sample(0)
        .unwrap();
    assert!(value.as_object().unwrap().len() >= 30, "{value}");
    assert_eq!(
        Folder::with(&[("schema.json", &schema)])
            .run("verify schema.json -t openai")
            .status,
        0
    );
}

#[test]
fn no_value_is_given_where_the_smallest_is_huge() {
    let schema = doubling(
        |below| json!({"type": "object", "properties": {"a": below, "b": below}, "required": ["a", "b"]}),
    );
    assert_eq!(
        schemalect::Sampler::new(schemalect::Schema::from_text(&schema).unwrap()).sample(0),
        None
    );
}
