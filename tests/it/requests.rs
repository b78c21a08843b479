//! `check`, `normalize` and `diff` on tools and requests: what is strict, and what is kept.

use rstest::rstest;
use serde_json::{Value, json};

use crate::folder::{Folder, Run};

fn run(arguments: &str, input: &Value) -> Run {
    Folder::with(&[("in.json", &input.to_string())]).run(arguments)
}

/// Every strict dialect but Gemini's refuses this.
fn open() -> Value {
    json!({"type": "object", "properties": {"path": {"type": "string"}}})
}

fn closed() -> Value {
    json!({"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"], "additionalProperties": false})
}

fn mcp_tools() -> Value {
    json!({"tools": [{"name": "read", "title": "Read", "inputSchema": open(), "annotations": {"readOnlyHint": true}}]})
}

fn chat_request(schema: Value) -> Value {
    let tool = json!({"type": "function", "function": {"name": "read", "strict": true, "parameters": schema}});
    json!({"model": "gpt-5.4-mini", "messages": [{"role": "user", "content": "Go"}], "tools": [tool]})
}

#[rstest]
#[case::as_written(
    "",
    0,
    "Strict only where written so. With --strict, 1 schema would be refused."
)]
#[case::strict(
    "--strict",
    1,
    "Taken as strict. As written, 0 schemas would be refused."
)]
#[case::plain(
    "--no-strict",
    0,
    "Taken as not strict. With --strict, 1 schema would be refused."
)]
fn an_mcp_tool_is_plain_and_the_summary_says_so(
    #[case] option: &str,
    #[case] status: i32,
    #[case] said: &str,
) {
    run(
        &format!("check in.json -t openai -t anthropic {option}"),
        &mcp_tools(),
    )
    .assert(status, &[said]);
}

#[test]
fn a_bare_schema_is_strict() {
    run("check in.json -t openai", &open())
        .assert(1, &["Taken as strict. With --no-strict, 0 schemas"]);
}

#[test]
fn strict_in_the_settings_spares_a_tool_that_declines() {
    let tools = json!([{"name": "a", "parameters": open()}, {"name": "b", "strict": false, "parameters": open()}]);
    let folder = Folder::with(&[
        ("in.json", &tools.to_string()),
        ("schemalect.toml", "strict = true"),
    ]);
    let tools_at_fault = |option: &str| {
        let mut names = folder
            .run(&format!(
                "check in.json -t anthropic --format json {option}"
            ))
            .findings("tool");
        names.dedup();
        names
    };
    assert_eq!(tools_at_fault(""), ["a"]);
    assert_eq!(tools_at_fault("--strict"), ["a", "b"]);
}

#[test]
fn a_plain_output_is_no_tool() {
    let nothing_declared = json!({"type": "object"});
    let as_output = run(
        "normalize in.json -t openai --for output --no-strict --format json",
        &nothing_declared,
    );
    assert!(
        !as_output.stdout.contains("no-arguments"),
        "{}",
        as_output.stdout
    );
    // Anthropic has no output that it does not enforce.
    run(
        "check in.json -t anthropic --for output --no-strict",
        &open(),
    )
    .assert(1, &["open-object"]);
}

#[test]
fn diff_judges_what_is_written_too() {
    let tools = |schema| json!([{"name": "read", "inputSchema": schema}]).to_string();
    let mut wider = closed();
    wider["required"] = json!([]);
    let folder = Folder::with(&[("old.json", &tools(closed())), ("new.json", &tools(wider))]);
    folder
        .run("diff old.json new.json -t openai")
        .assert(0, &["With --strict, 1 schema would be newly refused."]);
    folder
        .run("diff old.json new.json -t openai --strict")
        .assert(1, &["1 new refusal"]);
}

#[test]
fn a_request_is_judged_whole_only_on_its_own_wire() {
    let checked = run(
        "check in.json -t openai -t anthropic -t gemini",
        &chat_request(closed()),
    );
    checked.assert(
        0,
        &[
            "Only the schemas of a request were checked for anthropic, gemini",
            "1 schema and 1 request",
        ],
    );
    run("check in.json -t anthropic", &chat_request(closed()))
        .assert(1, &["tool-form", "in.json (request)"]);
}

#[test]
fn a_request_with_no_schema_is_checked_and_can_be_allowed() {
    let request = json!({"model": "gpt-5.4-mini", "messages": [{"role": "user", "content": "Go"}], "temperature": 3});
    run("check in.json -t openai", &request).assert(1, &["`temperature` is above 2"]);
    run("check in.json -t openai --allow request-field", &request)
        .assert(0, &["0 schemas and 1 request"]);
    run("normalize in.json -t openai", &request).assert(2, &["no tools and no output schema"]);
}

#[rstest]
#[case::anthropic("anthropic", json!([
    {"cache_control": {"type": "ephemeral"}, "name": "read", "input_schema": closed(), "strict": true, "novel": [1]},
    {"type": "web_search_20250305", "name": "web_search"},
    {"name": "list", "defer_loading": true, "strict": false, "input_schema": closed()},
]))]
#[case::responses("openai", json!([
    {"type": "tool_search"},
    {"type": "namespace", "name": "files", "tools": [
        {"type": "function", "name": "read", "strict": true, "parameters": closed(), "defer_loading": true},
    ], "description": "Files."},
    {"type": "function", "name": "read", "strict": true, "parameters": closed()},
]))]
#[case::gemini("gemini", json!([
    {"urlContext": {}},
    {"function_declarations": [{"name": "read", "parametersJsonSchema": closed(), "behavior": "BLOCKING"}], "googleSearch": {}},
]))]
#[case::bedrock("bedrock", json!([
    {"toolSpec": {"name": "read", "strict": true, "inputSchema": {"json": closed()}}},
    {"cachePoint": {"type": "default"}},
    {"toolSpec": {"name": "list", "strict": true, "inputSchema": {"json": closed()}}},
]))]
fn a_list_keeps_every_field_and_its_order(#[case] target: &str, #[case] tools: Value) {
    assert_eq!(
        run(&format!("normalize in.json -t {target}"), &tools)
            .json()
            .to_string(),
        tools.to_string()
    );
}

#[test]
fn a_conversion_lists_each_field_that_has_no_place() {
    let converted = run("normalize in.json -t anthropic", &mcp_tools());
    converted.assert(
        0,
        &[
            "read#: `title` has no place",
            "read#: `annotations` has no place",
        ],
    );

    let tools = json!([{"name": "read", "input_schema": closed(), "defer_loading": true, "cache_control": {"type": "ephemeral"}}]);
    let report = run(
        "normalize in.json -t openai --wire openai-responses --format json",
        &tools,
    )
    .json();
    assert_eq!(report["tools"][0]["defer_loading"], true);
    assert_eq!(report["changes"].as_array().unwrap().len(), 1);
    assert!(
        report["changes"][0]["message"]
            .as_str()
            .unwrap()
            .starts_with("`cache_control`")
    );
}

#[test]
fn mcps_form_keeps_mcps_fields() {
    let tool = run("normalize in.json -t openai --wire mcp", &mcp_tools()).json()[0].take();
    assert_eq!(tool["annotations"], json!({"readOnlyHint": true}));
    assert_eq!(tool["inputSchema"]["required"], json!(["path"]));
}

#[test]
fn an_alias_takes_no_hosted_tools_name() {
    let tools = json!([{"name": "web search", "input_schema": closed()}, {"type": "web_search_20250305", "name": "web_search"}]);
    let list = run("normalize in.json -t anthropic", &tools).json();
    assert_ne!(list[0]["name"], "web_search");
    assert_eq!(list[1]["name"], "web_search");
}

#[test]
fn the_body_keeps_long_numbers_and_says_what_would_still_be_refused() {
    let text = chat_request(open()).to_string().replacen(
        '{',
        r#"{"seed":123456789012345678901234567890,"#,
        1,
    );
    let folder = Folder::with(&[("in.json", &text)]);
    let rewritten = folder.run("normalize in.json -t openai --body");
    rewritten.assert(
        0,
        &[
            "123456789012345678901234567890",
            r#""additionalProperties": false"#,
        ],
    );
    folder
        .feed("check - -t openai", &rewritten.stdout)
        .assert(0, &[]);

    folder.write("in.json", text.replace("user", "tool"));
    folder
        .run("normalize in.json -t openai --body")
        .assert(1, &["would still refuse this [result-without-call]"]);
}

#[test]
fn a_broken_tool_is_left_out_of_the_body_only_if_asked() {
    let mut request = chat_request(json!({"properties": {"a": {"$ref": "#/nowhere"}}}));
    let sound = json!({"type": "function", "function": {"name": "list", "parameters": closed()}});
    request["tools"].as_array_mut().unwrap().push(sound);
    run("normalize in.json -t openai --body", &request).assert(2, &["`read`"]);
    let tools =
        run("normalize in.json -t openai --body --skip-broken", &request).json()["tools"].take();
    assert_eq!(
        (tools[0]["function"]["name"].as_str(), tools.get(1)),
        (Some("list"), None)
    );
}

#[test]
fn each_line_of_a_batch_is_a_request() {
    let line = |id, schema| json!({"custom_id": id, "method": "POST", "url": "/v1/chat/completions", "body": chat_request(schema)});
    let text = format!("{}\r\n\r\n{}\r\n", line("a", closed()), line("b", open()));
    let folder = Folder::with(&[("batch.jsonl", &text)]);
    let checked = folder.run("check batch.jsonl -t openai --format json");
    assert_eq!(checked.findings("line"), [3, 3]);

    let lines = folder.run("normalize batch.jsonl -t openai --body").lines();
    assert_eq!(lines[0], line("a", closed()));
    assert_eq!(
        lines[1]["body"]["tools"][0]["function"]["parameters"]["required"],
        json!(["path"])
    );
    folder
        .run("diff batch.jsonl batch.jsonl")
        .assert(2, &["a batch of 2 requests"]);

    folder.write("batch.jsonl", text + "{\"custom_id\": \n");
    folder
        .run("check batch.jsonl -t openai")
        .assert(2, &["batch.jsonl:4"]);
}

#[test]
fn a_profile_has_its_own_rules_for_requests() {
    let profile = r#"
        extends = "openai"
        [[request]]
        about = ["request-field"]
        verdict = "rejected"
        fields = [{ at = "messages/*[role=user]/content", types = ["string"] }]
        evidence = "the gateway's log"
        date = "2027-01"
    "#;
    let folder = Folder::with(&[
        ("mine.toml", profile),
        ("in.json", &chat_request(closed()).to_string()),
    ]);
    folder.run("check in.json -t mine.toml").assert(
        1,
        &[
            "`messages[0].content` has the type string",
            "the gateway's log",
        ],
    );
    folder.write("mine.toml", profile.replace("[role=user]", "[role]"));
    folder
        .run("check in.json -t mine.toml")
        .assert(2, &["line 6", "is not `[key=value]`"]);
}

#[test]
#[ignore = "needs SHARED"]
fn a_working_mcp_server_is_refused_only_in_strict_mode() {
    let path = std::env::var("SHARED").unwrap() + "/cases/mcp/filesystem.json";
    let tools = std::fs::read_to_string(path).unwrap().parse().unwrap();
    for target in ["openai", "anthropic"] {
        run(&format!("check in.json -t {target}"), &tools).assert(0, &["0 errors"]);
        run(&format!("check in.json -t {target} --strict"), &tools).assert(1, &[]);
    }
}

#[rstest]
#[case::langchains_key("openai", json!([{"type": "function", "function": {"name": "a", "schema": closed()}}]), "/0/function/parameters")]
#[case::bedrocks_key("gemini", json!([{"functionDeclarations": [{"name": "a", "parameters": null, "schema": closed()}]}]), "/0/functionDeclarations/0/parametersJsonSchema")]
#[case::no_json_key("bedrock", json!([{"toolSpec": {"name": "a", "inputSchema": closed()}}]), "/0/toolSpec/inputSchema/json")]
fn a_schema_moves_to_where_its_form_has_it(
    #[case] target: &str,
    #[case] tools: Value,
    #[case] pointer: &str,
) {
    for option in ["", "--body"] {
        let list = run(&format!("normalize in.json -t {target} {option}"), &tools).json();
        assert_eq!(list.pointer(pointer), Some(&closed()), "{list}");
        assert_eq!(list.to_string().matches("properties").count(), 1, "{list}");
    }
}

#[test]
fn namespaces_keep_names_apart_only_on_responses() {
    let namespace = |name| json!({"type": "namespace", "name": name, "tools": [{"type": "function", "name": "read it"}]});
    let request = json!({
        "model": "any", "input": "Go", "tools": [namespace("a"), namespace("b")],
        "tool_choice": {"type": "function", "name": "read it"},
    });
    assert_eq!(
        run("normalize in.json -t openai --body", &request).json()["tool_choice"]["name"],
        "read_it"
    );
    run("normalize in.json -t openai --wire openai-chat", &request)
        .assert(2, &["#/tools/1/tools/0", "no namespaces"]);
}

#[test]
fn decode_and_diff_tell_namespaces_apart() {
    let namespace = |name, schema| json!({"type": "namespace", "name": name, "tools": [{"type": "function", "name": "get", "parameters": schema}]});
    let counted =
        json!({"type": "object", "properties": {"n": {"type": "integer"}}, "required": ["n"]});
    let [files, counts] = [namespace("files", closed()), namespace("counts", counted)];
    let folder = Folder::with(&[
        ("a.json", &json!([files, counts]).to_string()),
        ("b.json", &json!([counts, files]).to_string()),
    ]);
    folder
        .feed(
            "decode --tools a.json --name counts.get -t openai",
            r#"{"n": 1}"#,
        )
        .assert(0, &[]);
    folder
        .feed("decode --tools a.json --name get -t openai", "{}")
        .assert(2, &["files.get, counts.get"]);
    folder.run("diff a.json b.json").assert(0, &["No change."]);
}
