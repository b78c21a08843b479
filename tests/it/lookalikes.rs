//! What is no schema is refused and named, and a slip gets "did you mean".

use rstest::rstest;
use serde_json::json;

use crate::folder::Folder;

#[rstest]
#[case(
    "Traceback (most recent call last):\n  File \"a.py\", line 1\nImportError: no app",
    "a Python traceback"
)]
#[case(
    r#"{"name": "app", "version": "1.0.0", "type": "module", "dependencies": {"a": "1"}}"#,
    "a package manifest"
)]
#[case(r#"{"schemalect_snapshot": 1, "source": "a.json"}"#, "a snapshot")]
#[case(r#"{"basis": "profile", "errors": 0, "findings": []}"#, "a report")]
#[case(r#"{"custom_id": "1", "body": {}}"#, "a line of a batch file")]
#[case(r#"{"jsonSchema": {"type": "object"}}"#, "under `jsonSchema`")]
#[case(
    r#"{"name": {"type": "string"}, "items": {"type": "array"}}"#,
    "a table of properties"
)]
#[case(r#"{"city": "Oslo", "format": "short"}"#, "data or settings")]
#[case(r#"{"id": 1, "title": "Buy milk"}"#, "data or settings")]
#[case(
    r#"[{"type": "function", "function": {"name": "f"}, "parameters": {}}]"#,
    "belongs inside it"
)]
#[case(
    r#"[{"name": "f", "arguments": {"a": {"type": "string"}}}]"#,
    "`arguments` is no key of a tool"
)]
#[case(
    r#"{"type": "record", "name": "User", "fields": []}"#,
    "an Avro schema"
)]
#[case(
    r#"{"def": {"type": "object", "shape": {}}, "type": "object"}"#,
    "`z.toJSONSchema`"
)]
#[case("command not found", "a string")]
#[case(
    r#"{"type": "object", "propertes": {"a": {}}}"#,
    "did you mean `properties`?"
)]
#[case(
    r#"{"name": "find", "paramaters": {"type": "object"}}"#,
    "did you mean `parameters`?"
)]
#[case(
    r#"[{"name": "find", "args": {"properties": {"a": {}}}}]"#,
    "#/0: `args` is no key of a tool"
)]
#[case(
    r#"[{"name": "find", "inputSchema": {"q": {"type": "string"}}}]"#,
    "#/0/inputSchema: this is no schema"
)]
fn what_is_no_schema_is_refused(#[case] text: &str, #[case] name: &str) {
    let folder = Folder::with(&[("input", text)]);
    for command in [
        "normalize input",
        "check input",
        "decode --schema input",
        "diff input input",
    ] {
        folder
            .feed(&format!("{command} -t openai"), "{}")
            .assert(2, &[name]);
    }
}

#[rstest]
#[case("{}", "")]
#[case("true", "")]
#[case(r#"{"pattern": "^a$", "errorMessage": "Say a"}"#, "")]
#[case(r#"{"description": "Anything", "x-order": 1}"#, "")]
#[case(r#"{"type": "object", "name": "app", "version": "1"}"#, "")]
#[case(r#"{"name": "app", "version": "1.0.0"}"#, "--input schema")]
fn a_schema_that_says_little_passes(#[case] text: &str, #[case] options: &str) {
    let folder = Folder::with(&[("a.json", text)]);
    for command in [
        "normalize a.json",
        "verify a.json --flow generate --flow tool",
    ] {
        folder
            .run(&format!("{command} -t gemini {options}"))
            .assert(0, &[]);
    }
}

#[test]
fn the_library_and_a_batch_file_refuse_too() {
    let error = schemalect::compile(&json!({"name": "app", "version": "1"}), "openai").unwrap_err();
    assert!(error.to_string().contains("a package manifest"));
    Folder::with(&[])
        .feed(
            "normalize --lines -t openai",
            r#"{"custom_id": "1", "body": {}}"#,
        )
        .assert(1, &["a batch file"]);
    let line = r#"{"recordId": "1", "modelInput": {}}"#;
    Folder::with(&[])
        .feed("normalize --lines -t openai", line)
        .assert(1, &["no schema"]);
    Folder::with(&[])
        .feed("normalize --lines -t openai --input schema", line)
        .assert(0, &[]);
}

#[test]
fn a_slip_beside_other_content_is_a_warning() {
    let schema =
        json!({"type": "object", "properties": {"a": {"type": "string"}}, "requried": ["a"]});
    let tools = json!([{"name": "find", "descripton": "Finds", "inputSchema": schema}]);
    let folder = Folder::with(&[
        ("tools.json", &tools.to_string()),
        ("a.json", &schema.to_string()),
    ]);
    let both = ["did you mean `required`?", "did you mean `description`?"];
    folder
        .run("normalize tools.json -t gemini")
        .assert(0, &both);
    folder
        .run("check tools.json -t openai-compatible --deny warnings")
        .assert(1, &both);
    folder
        .run("check tools.json -t openai-compatible --allow misspelt")
        .assert(0, &["0 errors and 0 warnings"]);
    let decoded = folder
        .feed("decode -s a.json -t gemini --format json", "{}")
        .json();
    assert_eq!(decoded["unchecked"][0]["rule"], "misspelt-keyword");
}

#[test]
fn a_langchain_tool_keeps_its_arguments() {
    let tools = json!([{"name": "find", "schema": {"type": "object", "properties": {"q": {"type": "string"}}}}]);
    let wire = Folder::with(&[])
        .feed("normalize -t anthropic", &tools.to_string())
        .json();
    assert_eq!(
        wire[0]["input_schema"]["properties"],
        json!({"q": {"type": "string"}})
    );
}

#[rstest]
#[case::lost_indent("type: object\nproperties:\nname:\n  type: string")]
#[case::no_space("properties:\n  age: {type:integer}")]
#[case::no_brackets("enum: low, high")]
#[case::unknown_type("properties:\n  age: {type: interger}")]
fn a_slip_in_yaml_fails_a_strict_gate(#[case] text: &str) {
    let folder = Folder::with(&[("a.yaml", text)]);
    folder
        .run("check a.yaml -t openai-compatible --deny warnings")
        .assert(1, &["misspelt"]);
}
