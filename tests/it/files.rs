//! Users' files and secrets: none is lost, leaked or misread.

use std::process::{Command, Stdio};

use rstest::rstest;
use serde_json::json;

use crate::folder::Folder;

const SCHEMA: &str = r#"{"type":"object","properties":{"size":{"type":"string"}}}"#;
const SECRETS: &str =
    r#"{"token": "hunter2-hunter2", "shape": {"type": "string", "title": "hunter2"}}"#;

fn referring_to(reference: &str) -> String {
    json!({"type": "object", "properties": {"a": {"$ref": reference}}}).to_string()
}

#[rstest]
#[case::repository("app/.git/HEAD", ".")]
#[case::configuration("app/schemalect.toml", ".")]
#[case::working_folder("app/notes.txt", "app")]
fn a_reference_stays_inside_the_project(#[case] marker: &str, #[case] working_folder: &str) {
    let folder = Folder::with(&[
        (marker, ""),
        ("secrets.json", SECRETS),
        ("app/common.json", SCHEMA),
        ("app/in/good.json", &referring_to("../common.json")),
        (
            "app/in/bad.json",
            &referring_to("../../secrets.json#/shape"),
        ),
    ]);
    let inputs = folder.path("app/in");
    let run = |rest: &str| {
        folder.run_in(
            working_folder,
            &format!("normalize -t gemini {}/{rest}", inputs.display()),
            "",
        )
    };
    run("good.json").assert(0, &["size"]);
    let refused = run("bad.json");
    refused.assert(2, &["outside the project", "--ref-dir"]);
    assert!(!format!("{refused:?}").contains("hunter2"));
    run(&format!("bad.json --ref-dir {}", folder.path("").display())).assert(0, &["hunter2"]);
}

#[test]
fn a_reference_leads_only_to_a_schema() {
    for reference in ["secrets.json#/token", "secrets.json"] {
        let folder = Folder::with(&[
            ("secrets.json", SECRETS),
            ("a.json", &referring_to(reference)),
        ]);
        let run = folder.run("normalize a.json -t openai-compatible");
        run.assert(2, &["a reference leads to secrets.json"]);
        assert!(!format!("{run:?}").contains("hunter2"));
    }
}

#[cfg(unix)]
#[test]
fn a_link_is_no_way_out_of_the_project() {
    let folder = Folder::with(&[
        ("secrets.json", SECRETS),
        ("app/a.json", &referring_to("link.json#/shape")),
    ]);
    std::os::unix::fs::symlink(folder.path("secrets.json"), folder.path("app/link.json")).unwrap();
    folder
        .run_in("app", "normalize a.json -t gemini", "")
        .assert(2, &["outside the project"]);
}

#[rstest]
#[case::null_type("anyOf:\n- type: string\n- type: null", json!({"type": ["string", "null"]}))]
#[case::null_in_a_value("const: {type: null}", json!({"const": {"type": null}}))]
#[case::leading_zero("enum: [02134, 7]", json!({"enum": ["02134", 7]}))]
#[case::number_for_a_name("properties: {200: {}}\nrequired: [200]", json!({"properties": {"200": {}}, "required": ["200"]}))]
#[case::fraction_for_a_name("properties: {1.10: {}}\nrequired: [1.10]", json!({"properties": {"1.10": {}}, "required": ["1.10"]}))]
#[case::leading_zero_in_a_bound("type: integer\nmaximum: 010", json!({"type": "integer", "maximum": 10}))]
#[case::comments("// A note\n{\"enum\": [\"//a\", /* b */ 1,],}", json!({"enum": ["//a", 1]}))]
fn a_file_is_read_as_its_author_means_it(#[case] text: &str, #[case] schema: serde_json::Value) {
    let run = Folder::with(&[]).feed("normalize -t openai-compatible", text);
    assert_eq!(run.json(), schema);
    assert!(
        !run.stderr.contains("mended") && !run.stderr.contains("warning"),
        "{}",
        run.stderr
    );
}

#[test]
fn a_blank_type_is_an_error() {
    let run = Folder::with(&[]).feed(
        "normalize -t openai",
        "properties:\n  a:\n    type:\n  b: {}",
    );
    run.assert(2, &["`type` has no value at line 3"]);
}

#[test]
fn findings_in_json_with_comments_have_their_lines() {
    let folder = Folder::with(&[(
        "a.json",
        "/* é\n */ {\"type\": \"array\",\n \"uniqueItems\": true,}",
    )]);
    folder
        .run("check a.json -t openai")
        .assert(1, &["a.json:3:2"]);
}

#[test]
fn an_anchor_may_be_used_often_and_errors_name_no_option() {
    let uses: String = (0..500)
        .map(|index| format!("  p{index}: *text\n"))
        .collect();
    let folder = Folder::with(&[
        (
            "a.yaml",
            &format!("properties:\n  first: &text {{type: string}}\n{uses}"),
        ),
        ("b.yaml", "type: a\ntype: b"),
    ]);
    assert_eq!(
        folder.run("normalize a.yaml -t gemini").json()["properties"]["p499"],
        json!({"type": "string"})
    );
    let repeated = folder.run("normalize b.yaml -t gemini");
    repeated.assert(2, &["line 2"]);
    assert!(
        !repeated.stderr.contains("Policy") && !repeated.stderr.contains("Options"),
        "{}",
        repeated.stderr
    );
}

#[rstest]
#[case::settings("{\n  \"port\": 80\n}\n")]
#[case::another_schema("{\n  \"properties\": {\n    \"a\": {}\n  }\n}\n")]
#[case::text("notes")]
#[case::strict_schema(&format!("{:#}\n", json!({"type": "object", "properties": {"mine": {"type": "integer"}}, "required": ["mine"], "additionalProperties": false})))]
fn out_replaces_only_its_own_results(#[case] unrelated: &str) {
    let folder = Folder::with(&[("in/a.json", SCHEMA), ("a.json", unrelated)]);
    folder
        .run("normalize in -t openai --out .")
        .assert(2, &["--force"]);
    assert_eq!(folder.read("a.json"), unrelated);
    folder
        .run("normalize in -t openai --out . --force")
        .assert(0, &[]);
    folder.write(
        "in/a.json",
        SCHEMA.replace(r#""size""#, r#""colour": {}, "size""#),
    );
    folder.run("normalize in -t openai --out .").assert(0, &[]);
    assert!(folder.read("a.json").contains("colour"));
}

#[cfg(unix)]
#[test]
fn a_link_is_written_through() {
    let folder = Folder::with(&[("in/a.json", SCHEMA), ("real.json", "{}"), ("out/keep", "")]);
    std::os::unix::fs::symlink("../real.json", folder.path("out/a.json")).unwrap();
    let permissions = || folder.path("real.json").metadata().unwrap().permissions();
    let before = permissions();
    folder
        .run("normalize in -t openai --out out --force")
        .assert(0, &[]);
    assert!(folder.path("out/a.json").is_symlink() && folder.read("real.json").contains("size"));
    assert_eq!(permissions(), before);
}

#[rstest]
fn a_name_starts_no_command_in_a_ci_log(
    #[values("check", "normalize", "snapshot", "verify", "diff old.json")] command: &str,
) {
    let name = "a\n::error::b ##[error]c";
    let tools = json!([{"name": name, "inputSchema": {"properties": {name: {"pattern": "("}}}}]);
    let folder = Folder::with(&[("::error::d.json", &tools.to_string()), ("old.json", "[]")]);
    let run = folder.run(&format!("{command} ::error::d.json -t openai"));
    // `normalize` prints the schema itself, as JSON.
    let said = if command == "normalize" {
        run.stderr
    } else {
        run.stdout + &run.stderr
    };
    assert!(said.contains("error::"), "{said}");
    assert!(
        !said.contains("##[")
            && said
                .lines()
                .all(|line| !line.trim_start().starts_with("::")),
        "{said}"
    );
}

#[rstest]
#[case("check a.json -t openai", 1)]
#[case("check a.json -t openai --format json", 1)]
#[case("diff a.json b.json", 1)]
#[case("decode a.json -s b.json -t openai --lines", 1)]
#[case("normalize a.json -t openai", 0)]
fn a_closed_pipe_does_not_change_the_exit_status(#[case] arguments: &str, #[case] status: i32) {
    let folder = Folder::with(&[
        ("a.json", SCHEMA),
        ("b.json", &SCHEMA.replace("string", "integer")),
    ]);
    let (reader, writer) = std::io::pipe().unwrap();
    drop(reader);
    let mut command = Command::new(env!("CARGO_BIN_EXE_schemalect"));
    command
        .current_dir(folder.path(""))
        .args(arguments.split(' '))
        .stdout(writer)
        .stderr(Stdio::null());
    assert_eq!(command.status().unwrap().code(), Some(status));
}
