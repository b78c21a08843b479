//! The `schemalect` command: what goes to which stream, and the exit status.

use rstest::rstest;
use schemalect::Profile;
use serde_json::{Value, json};

use crate::folder::{Folder, Run};

const SCHEMA: &str =
    r#"{"type":"object","properties":{"size":{"type":"string","enum":["s","m"]}}}"#;
const DANGLING: &str = r##"{"properties":{"owner":{"$ref":"#/$defs/user"}}}"##;

/// Runs the command in a new folder, in which `schema.json` holds `SCHEMA`.
fn run(arguments: &str, stdin: &str) -> Run {
    Folder::with(&[("schema.json", SCHEMA)]).feed(arguments, stdin)
}

fn wire_schema() -> Value {
    json!({
        "type": "object",
        "properties": {"size": {"type": ["string", "null"], "enum": ["s", "m", null]}},
        "required": ["size"],
        "additionalProperties": false,
    })
}

#[rstest]
#[case::file("normalize schema.json --target openai", "")]
#[case::dash("normalize - --target openai", SCHEMA)]
#[case::no_path("normalize --target openai", SCHEMA)]
fn normalize_prints_the_schema_and_notes_the_changes(#[case] arguments: &str, #[case] stdin: &str) {
    let run = run(arguments, stdin);
    assert_eq!((run.status, run.json()), (0, wire_schema()));
    assert!(run.stderr.contains("#/properties/size") && run.stderr.contains("[optional-as-null]"));
}

#[test]
fn normalize_as_json_holds_the_schema_and_the_changes() {
    let run = run("normalize schema.json --target openai --format json", "");
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    assert_eq!(run.json()["schema"], wire_schema());
    let change = &run.json()["changes"][0];
    assert_eq!(
        [&change["location"], &change["rule"], &change["effect"]],
        ["/properties/size", "optional-as-null", "carried"]
    );
}

#[rstest]
#[case::output_by_default("", "array")]
#[case::tool("--for tool", "object")]
fn the_use_chooses_the_dialect(#[case] option: &str, #[case] root: &str) {
    let run = run(
        &format!("normalize --target gemini {option}"),
        r#"{"type":"array","items":{"type":"string"}}"#,
    );
    assert_eq!(run.json()["type"], root);
}

#[test]
fn normalize_by_lines_goes_on_after_an_error() {
    let run = run(
        "normalize --target openai --lines",
        &format!("{DANGLING}\nnot json\n{SCHEMA}\n"),
    );
    let lines = run.lines();
    assert_eq!((run.status, lines.len()), (1, 3));
    assert!(
        lines[0]["error"]
            .as_str()
            .unwrap()
            .contains("#/properties/owner")
    );
    assert!(lines[1]["error"].is_string());
    assert_eq!(lines[2], json!({"value": wire_schema()}));
}

#[test]
fn encode_prints_the_wire_form() {
    let run = run("encode --schema schema.json --target openai", "{}");
    assert_eq!((run.status, run.json()), (0, json!({"size": null})));
}

#[test]
fn decode_prints_the_value_and_notes_the_repairs() {
    let run = run(
        "decode --schema schema.json --target openai",
        "Sure:\n```json\n{\"size\": \"m \"}\n```",
    );
    assert_eq!((run.status, run.json()), (0, json!({"size": "m"})));
    assert!(run.stderr.starts_with("repaired: /size"), "{}", run.stderr);
}

#[test]
fn decode_as_json_names_the_layer_and_the_paths() {
    let run = run(
        "decode --schema schema.json --target openai --format json",
        r#"{"size": "xl"}"#,
    );
    assert_eq!(run.status, 1);
    assert_eq!(
        [&run.json()["layer"], &run.json()["errors"][0]["path"]],
        ["validate", "/size"]
    );
}

#[rstest]
#[case::encode("encode", json!({}), json!({"size": null}))]
#[case::decode("decode", json!({"size": null}), json!({}))]
fn values_by_lines_get_an_answer_each(
    #[case] command: &str,
    #[case] input: Value,
    #[case] output: Value,
) {
    let arguments = format!("{command} --schema schema.json --target openai --lines");
    let run = run(&arguments, &format!("{{\"size\": 1}}\n{input}\n"));
    let lines = run.lines();
    assert_eq!((run.status, lines.len()), (1, 2));
    assert!(lines[0]["error"].is_string());
    assert_eq!(lines[1], json!({"value": output}));
}

#[rstest]
#[case::invalid_value(
    "encode --schema schema.json --target openai",
    r#"{"size": 1}"#,
    1,
    "/size"
)]
#[case::invalid_reply(
    "decode --schema schema.json --target openai",
    r#"{"size": 1}"#,
    1,
    "/size"
)]
#[case::truncated_reply(
    "decode --schema schema.json --target openai",
    r#"{"size": "#,
    1,
    "error[parse]"
)]
#[case::no_target("normalize schema.json", "", 2, "--target")]
#[case::missing_file("normalize absent.json --target openai", "", 2, "absent.json")]
#[case::not_json("normalize --target openai", "{", 2, "<stdin>")]
#[case::dangling_reference("normalize --target openai", DANGLING, 2, "#/properties/owner")]
#[case::standard_input_twice("decode --schema - --target openai", SCHEMA, 2, "standard input")]
fn a_failure_prints_only_its_reason(
    #[case] arguments: &str,
    #[case] stdin: &str,
    #[case] status: i32,
    #[case] reason: &str,
) {
    let run = run(arguments, stdin);
    assert_eq!((run.status, run.stdout.as_str()), (status, ""));
    assert!(run.stderr.contains(reason), "{}", run.stderr);
}

#[test]
fn an_unknown_target_lists_the_known_ones() {
    let run = run("normalize schema.json --target nobody", "");
    assert_eq!(run.status, 2);
    assert!(
        Profile::names().all(|name| run.stderr.contains(name)),
        "{}",
        run.stderr
    );
}

#[rstest]
#[case::wire("normalize", "--wire", "bedrock-converse")]
#[case::endpoint_wire("generate", "--wire", "bedrock-converse")]
#[case::input("check", "--input", "schema, tools")]
#[case::mode("generate", "--mode", "schema, tool, json, prompt")]
#[case::flow("verify", "--flow", "streamed-tool")]
#[case::fault("mock", "--fault", "rate-limit")]
fn a_wrong_name_and_the_help_list_the_possible_ones(
    #[case] command: &str,
    #[case] option: &str,
    #[case] names: &str,
) {
    run(&format!("{command} {option} nothing"), "").assert(2, &["possible values", names]);
    let help = run(&format!("{command} --help"), "").stdout;
    let unwrapped = help.split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(unwrapped.contains(names), "{help}");
}
