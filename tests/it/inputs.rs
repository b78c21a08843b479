//! Inputs as users have them, and tool lists as a whole.

use rstest::rstest;
use serde_json::{Value, json};

use crate::folder::Folder;

const SCHEMA: &str =
    "{\n  \"type\": \"object\",\n  \"properties\": {\"né\": {\"type\": \"string\"}}\n}\n";
const YAML: &str = "# Née\ntype: object\nproperties:\n  né: {type: string}\n";

fn schema() -> Value {
    SCHEMA.parse().unwrap()
}

fn feed(arguments: &str, input: &Value) -> crate::folder::Run {
    Folder::with(&[]).feed(arguments, &input.to_string())
}

#[rstest]
#[case::chat(json!({"type": "function", "function": {"name": "find", "parameters": schema()}}))]
#[case::responses(json!({"type": "function", "name": "find", "parameters": schema()}))]
#[case::anthropic(json!({"name": "find", "input_schema": schema()}))]
#[case::gemini(json!({"functionDeclarations": [{"name": "find", "parameters": schema()}]}))]
#[case::gemini_json(json!({"function_declarations": [{"name": "find", "parametersJsonSchema": schema()}]}))]
#[case::bedrock(json!({"toolSpec": {"name": "find", "inputSchema": {"json": schema()}}}))]
#[case::mcp(json!({"name": "find", "inputSchema": schema(), "annotations": {}}))]
fn a_tool_is_read_alone_in_a_list_and_in_a_body(#[case] tool: Value) {
    let expected =
        json!([{"type": "function", "function": {"name": "find", "parameters": schema()}}]);
    for input in [
        json!([tool]),
        json!({"model": "any", "messages": [], "tools": [tool]}),
        json!({"toolConfig": {"tools": [tool]}}),
        json!({"jsonrpc": "2.0", "id": 1, "result": {"tools": [tool]}}),
        tool,
    ] {
        assert_eq!(
            feed("normalize -t openai-compatible", &input).json(),
            expected,
            "{input}"
        );
        let options = "--strict --allow no-messages,tool-form,request-field --format json";
        assert_eq!(
            feed(&format!("check - -t openai {options}"), &input).findings("tool"),
            ["find", "find"]
        );
    }
}

#[rstest]
#[case::chat(json!({"response_format": {"type": "json_schema", "json_schema": {"name": "a", "schema": schema()}}}))]
#[case::responses(json!({"text": {"format": {"type": "json_schema", "name": "a", "schema": schema()}}}))]
#[case::anthropic(json!({"output_config": {"format": {"type": "json_schema", "schema": schema()}}}))]
#[case::gemini(json!({"generationConfig": {"responseJsonSchema": schema()}}))]
#[case::bedrock(json!({"outputConfig": {"textFormat": {"structure": {"jsonSchema": {"schema": SCHEMA}}}}}))]
fn an_output_schema_is_read_from_a_body(#[case] body: Value) {
    assert_eq!(
        feed("normalize -t openai-compatible", &body).json(),
        schema()
    );
}

#[rstest]
#[case::chat("openai", "/0/function/parameters")]
#[case::responses("openai --wire openai-responses", "/0/parameters")]
#[case::anthropic("anthropic", "/0/input_schema")]
#[case::gemini("gemini", "/0/functionDeclarations/0/parametersJsonSchema")]
#[case::gemini_openapi("gemini-openapi", "/0/functionDeclarations/0/parameters")]
#[case::bedrock("bedrock", "/0/toolSpec/inputSchema/json")]
fn tools_are_printed_in_the_targets_form_and_pass_its_check(
    #[case] target: &str,
    #[case] pointer: &str,
) {
    let tools = feed(
        &format!("normalize -t {target}"),
        &json!({"name": "a b", "inputSchema": schema()}),
    )
    .json();
    assert_eq!(tools.pointer(pointer).unwrap()["type"], "object");
    feed(
        &format!(
            "check - --deny warnings -t {}",
            target.split(' ').next().unwrap()
        ),
        &tools,
    )
    .assert(0, &[]);
}

#[test]
fn a_doubt_is_refused_until_it_is_settled() {
    let both = json!({"name": "find", "parameters": schema(), "required": ["name"]});
    feed("check - -t openai", &both).assert(2, &["--input schema"]);
    assert!(
        feed("normalize -t openai --input schema", &both)
            .json()
            .is_object()
    );
    assert!(
        feed("normalize -t openai --input tools", &both)
            .json()
            .is_array()
    );
}

#[test]
fn yaml_gives_the_same_schema_and_its_own_lines() {
    let folder = Folder::with(&[("a.json", SCHEMA), ("a.yaml", YAML)]);
    assert_eq!(
        folder.run("normalize a.yaml -t openai"),
        folder.run("normalize a.json -t openai")
    );
    assert_eq!(
        folder.feed("normalize -t openai", YAML),
        folder.run("normalize a.json -t openai")
    );
    folder
        .run("check a.yaml -t openai")
        .assert(1, &["a.yaml:2:1", "a.yaml:4:3"]);
    assert_eq!(
        folder
            .feed("normalize -t openai-compatible", "enum: [no, on]")
            .json()["enum"],
        json!(["no", "on"])
    );
}

#[rstest]
fn encodings_and_line_ends_change_nothing(
    #[values(("a.json", SCHEMA), ("a.yaml", YAML))] file: (&str, &str),
    #[values("check", "check --format sarif", "normalize")] command: &str,
) {
    let folder = Folder::with(&[file]);
    let (path, text) = file;
    let run = || folder.run(&format!("{command} {path} -t openai"));
    let clean = run();
    let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let utf16 = |bytes: fn(u16) -> [u8; 2]| windows.encode_utf16().flat_map(bytes).collect();
    for bytes in [
        windows.clone().into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        folder.write(path, bytes);
        assert_eq!(run(), clean);
    }
}

#[test]
fn files_beside_a_schema_become_definitions_and_keep_their_findings() {
    let folder = Folder::with(&[
        (
            "order.json",
            r#"{"type": "object", "properties": {"to": {"$ref": "parts/all.yaml#/$defs/place"}}}"#,
        ),
        (
            "parts/all.yaml",
            "$defs:\n  place:\n    type: array\n    items: {$ref: '../order.json'}\n    uniqueItems: true",
        ),
    ]);
    let bundled = folder
        .run("normalize order.json -t openai-compatible")
        .json();
    assert_eq!(bundled["properties"]["to"]["$ref"], "#/$defs/place");
    assert_eq!(bundled["$defs"]["place"]["items"]["$ref"], "#");
    folder
        .run("check order.json -t openai")
        .assert(1, &["parts/all.yaml:5:5"]);
}

#[rstest]
fn a_reference_to_no_file_is_an_error(
    #[values("absent.json", "https://example.invalid/a.json")] to: &str,
) {
    let schema = json!({"properties": {"a": {"$ref": to}}});
    feed("normalize -t openai", &schema).assert(2, &[to, "#/properties/a"]);
    feed("check - -t gemini", &schema)
        .assert(1, &["unreadable-schema", "cannot be normalized for gemini"]);
}

#[test]
fn a_folder_is_written_as_a_folder_without_its_other_files() {
    let folder = Folder::with(&[
        ("in/a.json", SCHEMA),
        ("in/deep/b.yml", YAML),
        (
            "in/package.json",
            r#"{"name": "app", "type": "module", "dependencies": {}}"#,
        ),
        ("in/rows.json", r#"[{"name": "Lin"}, 2]"#),
        ("in/node_modules/broken.json", "{"),
    ]);
    folder
        .run("normalize in -t openai --out out")
        .assert(0, &["package.json holds no", "rows.json holds no"]);
    assert_eq!(
        folder.read("out/deep/b.json"),
        folder.run("normalize in/a.json -t openai").stdout
    );
    folder.run("normalize in -t openai").assert(2, &["--out"]);
}

#[rstest]
#[case::the_folder("in --out in", "would be overwritten")]
#[case::by_another_path("in/a.json --out in/../in", "would be overwritten")]
#[case::a_file_referred_to("a.yaml --out in", "would be overwritten")]
#[case::one_name_twice("in/a.json a.yaml --out out", "would both be written")]
fn out_never_overwrites_an_input(#[case] arguments: &str, #[case] reason: &str) {
    let folder = Folder::with(&[("in/a.json", SCHEMA), ("a.yaml", "$ref: in/a.json")]);
    folder
        .run(&format!("normalize -t openai {arguments}"))
        .assert(2, &[reason]);
    assert_eq!(folder.read("in/a.json"), SCHEMA);
}

#[rstest]
#[case::json("bad.json", "line 1")]
#[case::yaml("bad.yaml", "line 1")]
#[case::empty("empty.json", "empty")]
#[case::missing("absent.json", "os error 2")]
#[case::no_schemas("notes", "holds no schema")]
#[case::no_tool("list.json", "#/0")]
fn bad_input_is_named_and_hides_no_other_file(#[case] path: &str, #[case] cause: &str) {
    let folder = Folder::with(&[
        ("good.json", SCHEMA),
        ("bad.json", r#"{"type": }"#),
        ("bad.yaml", "type: [object"),
        ("empty.json", " \n"),
        ("notes/a.txt", "text"),
        ("list.json", "[1]"),
    ]);
    let named = format!("error: {path}: ");
    folder
        .run(&format!("check {path} good.json -t openai"))
        .assert(2, &[&named, cause, "error[open-object]"]);
    folder
        .run(&format!("normalize {path} good.json -t openai --out out"))
        .assert(2, &[&named, cause, "wrote"]);
    assert_eq!(folder.run(&format!("check {path}")).stdout, "");
}

#[test]
fn tool_names_become_legal_and_unique_and_map_back() {
    let names = ["files.read", "files_read", "files/read", &"long".repeat(40)];
    let tools: Value = names
        .iter()
        .map(|name| json!({"name": name, "inputSchema": schema()}))
        .collect();
    let folder = Folder::with(&[("tools.json", &tools.to_string())]);
    let result = folder
        .run("normalize tools.json -t openai --format json")
        .json();
    folder
        .feed(
            "check - -t openai --deny warnings",
            &result["tools"].to_string(),
        )
        .assert(0, &[]);
    assert_eq!(result["names"]["files_read"], "files_read");
    for (tool, name) in result["tools"].as_array().unwrap().iter().zip(names) {
        let wire_name = tool["function"]["name"].as_str().unwrap();
        let decode =
            format!("decode --tools tools.json --name {wire_name} -t openai --format json");
        assert_eq!(
            folder.feed(&decode, r#"{"né": null}"#).json(),
            json!({"name": name, "value": {}})
        );
    }
    folder
        .feed("decode --tools tools.json --name other -t openai", "{}")
        .assert(2, &["files_read"]);
}

#[rstest]
#[case::tools(0, 20, "strict-tool-count")]
#[case::optional_properties(2, 12, "optional-count")]
fn tools_past_a_budget_are_not_strict(
    #[case] optionals: usize,
    #[case] strict: usize,
    #[case] limit: &str,
) {
    let properties: Value = (0..optionals)
        .map(|at| (format!("p{at}"), json!({"type": "string"})))
        .collect();
    let tool = |at| json!({"name": format!("t{at}"), "inputSchema": {"type": "object", "properties": properties}});
    let tools: Value = (0..22).map(tool).collect();
    let run = feed("normalize -t anthropic", &tools);
    run.assert(0, &["t21#: the tool is not strict", limit]);
    let flags: Vec<_> = run
        .json()
        .as_array()
        .unwrap()
        .iter()
        .map(|tool| tool["strict"] == true)
        .collect();
    assert_eq!(flags, (0..22).map(|at| at < strict).collect::<Vec<_>>());
    assert_eq!(run, feed("normalize -t anthropic", &tools));
    feed("check - -t anthropic", &run.json()).assert(0, &[]);
}

#[test]
fn a_broken_tool_fails_the_list_unless_it_is_skipped() {
    let tools = json!([{"name": "bad", "inputSchema": {"$ref": "#/nowhere"}}, {"name": "good"}]);
    let refused = feed("normalize -t anthropic", &tools);
    refused.assert(2, &["`bad`", "--skip-broken"]);
    assert_eq!(refused.stdout, "");
    let skipped = feed("normalize -t anthropic --skip-broken", &tools);
    skipped.assert(0, &["`bad`"]);
    assert_eq!(
        (&skipped.json()[0]["name"], skipped.json().get(1)),
        (&json!("good"), None)
    );
}
