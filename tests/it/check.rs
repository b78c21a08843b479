//! `schemalect check`: findings, formats, exit statuses and `schemalect.toml`.

use rstest::rstest;
use schemalect::Profile;
use serde_json::{Value, json};

use crate::folder::Folder;

/// Anthropic refuses `minimum`, and OpenAI takes it.
const BOUNDED: &str = r#"{
  "type": "object",
  "properties": {
    "age": {"type": "integer", "minimum": 0}
  },
  "required": ["age"],
  "additionalProperties": false
}"#;
/// Gemini takes `pattern`, and does not enforce it.
const PATTERNED: &str = r#"{"type": "string", "pattern": "^a$"}"#;

fn folder() -> Folder {
    Folder::with(&[("schemas/age.json", BOUNDED), ("code.json", PATTERNED)])
}

#[test]
fn a_finding_shows_its_rule_line_evidence_and_fix() {
    folder()
        .run("check schemas/age.json -t openai -t anthropic")
        .assert(
            1,
            &[
                "error[minimum]",
                "--> schemas/age.json:4:32\n  |\n4 |",
                r#"4 |     "age": {"type": "integer", "minimum": 0}"#,
                "^^^^^^^^^ refused by anthropic\n",
                "evidence: anthropic: the guide",
                "normalize: `minimum` moves into the description",
                "openai\n| anthropic\n. x  schemas/age.json",
            ],
        );
}

#[test]
fn a_long_line_is_cut_and_keeps_its_column() {
    let schema = json!({"description": "é".repeat(5000), "type": "string", "pattern": "^a$"});
    let run = folder().feed("check - -t gemini", &schema.to_string());
    run.assert(0, &["<stdin>:1:5035\n", r#""pattern":"^a$""#]);
    assert!(run.stdout.len() < 2000);
}

#[test]
fn a_shared_fault_is_shown_once_and_all_targets_are_the_default() {
    let run = folder().run("check schemas --format json");
    assert_eq!(
        run.findings("rule")
            .iter()
            .filter(|rule| *rule == "minimum")
            .count(),
        1
    );
    assert_eq!(
        run.json()["schemas"][0]["targets"]
            .as_object()
            .unwrap()
            .len(),
        Profile::names().count()
    );
}

#[test]
fn a_long_run_shows_each_rule_once_unless_asked() {
    let tool = |number| json!({"name": format!("tool_{number}"), "inputSchema": {"type": "object", "properties": {}}});
    let tools = (0..30).map(tool).collect::<Value>().to_string();
    let shown = |option| {
        let run = folder().feed(&format!("check - -t openai --strict {option}"), &tools);
        run.assert(1, &["in the tool `tool_0`", "x  <stdin>: tool_29"]);
        run.stdout.matches("error[open-object]").count()
    };
    assert_eq!((shown(""), shown("--all")), (1, 30));
}

#[rstest]
#[case::clean("schemas -t openai", 0, "0 errors and 0 warnings")]
#[case::error("schemas -t anthropic", 1, "1 error")]
#[case::warning("code.json -t gemini", 0, "not enforced by gemini")]
#[case::denied("code.json -t gemini --deny warnings", 1, "1 warning")]
#[case::allowed("schemas -t anthropic --allow minimum", 0, "0 errors")]
#[case::allowed_and_denied("code.json -t gemini --allow pattern --deny warnings", 0, "0 warnings")]
#[case::not_strict("schemas -t anthropic --no-strict", 0, "0 errors")]
#[case::model("schemas -t openai --model ft:base:acme", 1, "fine-tuned")]
#[case::other_model("schemas -t openai --model gpt-5.4-mini", 0, "0 errors")]
#[case::unknown_rule("schemas --allow minimun", 2, "`minimun`")]
#[case::no_path("", 2, "schemalect.toml")]
fn the_exit_status_follows_the_findings(
    #[case] arguments: &str,
    #[case] status: i32,
    #[case] text: &str,
) {
    folder()
        .run(&format!("check {arguments}"))
        .assert(status, &[text]);
}

#[test]
fn limits_that_span_a_request_are_found() {
    let schema = json!({"type": "object", "properties": {}, "additionalProperties": false});
    let names = (0..19)
        .map(|number| format!("tool_{number}"))
        .chain(["tool_0", "a.b"].map(String::from));
    let tools: Value = names
        .map(|name| json!({"name": name, "input_schema": schema}))
        .collect();
    let run = folder().feed(
        "check - -t anthropic --strict --format json",
        &tools.to_string(),
    );
    assert_eq!(
        run.findings("rule"),
        ["duplicate-tool", "strict-tool-count", "tool-name"]
    );
    assert_eq!(
        run.findings("location"),
        ["/19/name", "/20/name", "/20/name"]
    );
}

#[test]
fn json_gives_the_place_and_each_providers_verdict() {
    let run = folder().run("check schemas -t openai,anthropic --format json");
    let report = run.json();
    let place = ["file", "line", "column", "location"].map(|field| run.findings(field));
    assert_eq!(
        json!(place),
        json!([["schemas/age.json"], [4], [32], ["/properties/age/minimum"]])
    );
    assert_eq!(report["findings"][0]["targets"][0]["verdict"], "rejected");
    assert_eq!(
        report["schemas"][0]["targets"],
        json!({"openai": "ok", "anthropic": "error"})
    );
}

#[test]
fn sarif_gives_rules_regions_and_unreadable_files() {
    let folder = Folder::with(&[("in/my age.json", BOUNDED), ("in/broken.json", "{")]);
    let log = folder.run("check in -t anthropic --format sarif").json();
    let run = &log["runs"][0];
    let result = &run["results"][0];
    assert_eq!(
        [&log["version"], &result["ruleId"], &result["level"]],
        ["2.1.0", "minimum", "error"]
    );
    assert_eq!(
        run["tool"]["driver"]["rules"],
        json!([{
            "id": "minimum",
            "shortDescription": {"text": "the keyword `minimum`"},
            "fullDescription": {"text": "Some providers refuse or ignore this: the keyword `minimum`."},
            "help": {"text": "say it in the description and check it in your code, or leave it out"},
        }])
    );
    assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    assert_eq!(
        result["locations"][0]["physicalLocation"],
        json!({
            "artifactLocation": {"uri": "in/my%20age.json"},
            "region": {"startLine": 4, "startColumn": 32, "endLine": 4, "endColumn": 41},
        })
    );
}

#[test]
fn github_gets_one_escaped_line_for_a_finding() {
    let run =
        Folder::with(&[("in/a,b.json", BOUNDED)]).run("check in -t anthropic --format github");
    run.assert(
        1,
        &[
            "::error file=in/a%2Cb.json,line=4,col=32,title=minimum::",
            "%0Anormalize for anthropic",
        ],
    );
    assert_eq!(run.stdout.lines().count(), 1);
}

#[rstest]
#[case::bare("", "", 1, "refused by anthropic")]
#[case::targets_are_replaced("", "-t openai", 0, "0 errors")]
#[case::allow("allow = ['minimum']", "", 0, "0 errors")]
#[case::not_strict("strict = false", "", 0, "0 errors")]
#[case::model("model = 'ft:base'", "-t openai", 1, "fine-tuned")]
#[case::deny("deny = ['warnings']", "code.json -t gemini", 1, "1 warning")]
#[case::misspelt_key("alow = []", "", 2, "line 3")]
fn a_project_file_fills_in_what_the_command_leaves_out(
    #[case] setting: &str,
    #[case] arguments: &str,
    #[case] status: i32,
    #[case] text: &str,
) {
    let folder = folder();
    folder.write(
        "schemalect.toml",
        format!("paths = ['schemas']\ntargets = ['anthropic']\n{setting}"),
    );
    folder
        .run(&format!("check {arguments}"))
        .assert(status, &[text]);
}

#[test]
fn a_project_file_is_found_from_below_and_its_paths_start_beside_it() {
    let folder = folder();
    folder.write("mine.toml", "extends = 'anthropic'");
    folder.write(
        "schemalect.toml",
        "paths = ['schemas']\ntargets = ['mine.toml']",
    );
    folder
        .run_in("schemas", "check", "")
        .assert(1, &["../schemas/age.json:4", "refused by mine"]);
}

#[test]
fn the_fix_for_a_disjoint_one_of_is_its_respelling() {
    let schema = r#"{"properties": {"id": {"oneOf": [{"type": "array"}, {"type": "object"}]}}}"#;
    let run = Folder::with(&[("a.json", schema)]).run("check a.json -t openai");
    run.assert(1, &["`oneOf` is spelt `anyOf`"]);
}
