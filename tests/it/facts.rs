//! What the built-in profiles say of providers, as `check`, the mock and `normalize` each act on it.

use rstest::rstest;
use schemalect::mock::{Mock, MockRequest};
use schemalect::{Mode, Profile, Purpose, Rule, StrictTools, ToolSpec, Treatment, Wire};
use serde_json::{Value, json};

use crate::folder::{Folder, Run};

fn profile(target: &str) -> Profile {
    Profile::built_in(target).unwrap()
}

/// A closed object that requires all of its properties.
fn object(properties: Value) -> Value {
    let names: Vec<&String> = properties.as_object().unwrap().keys().collect();
    json!({"type": "object", "properties": properties, "required": names, "additionalProperties": false})
}

fn with_pattern(pattern: &str) -> Value {
    object(json!({"code": {"type": "string", "pattern": pattern}}))
}

fn with_definitions(mut schema: Value, definitions: Value) -> Value {
    schema["$defs"] = definitions;
    schema
}

fn numbered(count: usize, each: &Value) -> Value {
    (0..count)
        .map(|number| (format!("p{number}"), each.clone()))
        .collect()
}

fn optionals(count: usize) -> Value {
    let properties = numbered(count, &json!({"type": "string"}));
    json!({"type": "object", "properties": properties, "additionalProperties": false})
}

fn check(input: &Value, options: &str) -> Run {
    Folder::with(&[]).feed(
        &format!("check - --format json {options}"),
        &input.to_string(),
    )
}

fn chat_request(name: &str, schema: &Value, strict: bool) -> Value {
    let function = json!({"name": name, "parameters": schema, "strict": strict});
    json!({
        "model": "mock",
        "messages": [{"role": "user", "content": "Hello"}],
        "tools": [{"type": "function", "function": function}],
    })
}

fn mock_status(target: &str, request: &Value) -> u16 {
    let body = request.to_string();
    let request = MockRequest {
        method: "POST",
        path: "/v1/chat/completions",
        headers: &[
            ("authorization", "Bearer any"),
            ("anthropic-version", "2023-06-01"),
        ],
        body: body.as_bytes(),
    };
    Mock::new(profile(target)).respond(request).status
}

fn tool(name: &str, schema: &Value, strict: bool) -> ToolSpec {
    ToolSpec {
        name: name.to_owned(),
        description: None,
        schema: schema.to_string(),
        strict,
    }
}

fn either_name() -> Value {
    json!({
        "type": "object",
        "properties": {"isbn": {"type": "string"}, "title": {"type": "string"}},
        "anyOf": [{"required": ["isbn"]}, {"required": ["title"]}],
    })
}

#[rstest]
#[case("deepseek", "find", with_pattern(r"^[^[\]]*$"), "regex-bare-bracket")]
#[case("deepseek", "find", with_pattern(r"^[({[]$"), "regex-bare-bracket")]
#[case("deepseek", "find", with_pattern(r"^[^/\0]*$"), "regex-octal")]
#[case("deepseek", "find", json!({"anyOf": [object(json!({"a": {"type": "string"}})), optionals(1)]}), "root-not-object")]
#[case("deepseek", "books.find", optionals(1), "tool-name")]
#[case("openai", "find", with_pattern(r"^\p{Lu}+$"), "regex-unicode-class")]
#[case("xai", "find", either_name(), "root-branch-not-object")]
#[case("moonshot", "2fa_code", optionals(1), "tool-name")]
#[case("moonshot", "-v", optionals(1), "tool-name")]
fn a_plain_tool_is_refused_as_written_and_taken_once_normalized(
    #[case] target: &str,
    #[case] name: &str,
    #[case] schema: Value,
    #[case] rule: &str,
) {
    let options = format!("-t {target} --no-strict");
    let written = chat_request(name, &schema, false);
    let run = check(&written, &options);
    assert_eq!(run.status, 1, "{}", run.stdout);
    assert!(
        run.findings("rule").contains(&json!(rule)),
        "{}",
        run.stdout
    );
    assert_eq!(mock_status(target, &written), 400);

    let toolset = profile(target).toolset(&[tool(name, &schema, false)], None);
    let tool = &toolset.tools[0];
    assert!(tool.wire_name.starts_with(char::is_alphabetic));
    let normalized = chat_request(&tool.wire_name, tool.schema.wire_schema(), false);
    assert_eq!(check(&normalized, &options).findings("rule"), [""; 0]);
    assert_eq!(mock_status(target, &normalized), 200);
}

#[rstest]
#[case("deepseek", with_pattern(r"^[[:alpha:]]+$"))]
#[case("deepseek", with_pattern(r"^a\0$"))]
#[case("deepseek", with_pattern(r"^(?!-)[a-z-]+$"))]
#[case("xai", json!({"type": "object", "anyOf": [optionals(1), optionals(2)]}))]
fn what_is_only_like_a_refusal_is_a_warning(#[case] target: &str, #[case] schema: Value) {
    let request = chat_request("find", &schema, false);
    let run = check(&request, &format!("-t {target} --no-strict"));
    assert!(
        run.status == 0 && !run.findings("rule").is_empty(),
        "{}",
        run.stdout
    );
    assert_eq!(mock_status(target, &request), 200);
}

#[rstest]
#[case::bracket(r"^[^[\]]*$", Some(r"^[^\[\]]*$"))]
#[case::nul(r"^[^/\0]\0$", Some(r"^[^/\x00]\x00$"))]
#[case::octal(r"^[\1-\037]$", Some(r"^[\x01-\x1F]$"))]
#[case::controls(r"^[\b\cI]\v\f$", Some(r"^[\x08\t]\x0B\x0C$"))]
#[case::code_units(r"^[\u0020-\u007E\u00e9]\u002E$", Some(r"^[ -~é]\.$"))]
#[case::named_group(r"^(?<year>[0-9]{4})$", Some(r"^([0-9]{4})$"))]
#[case::python(r"\A(?P<year>[0-9]{4})\Z", Some(r"^([0-9]{4})$"))]
#[case::needless_escapes(r"^a\:\_\@$", Some("^a:_@$"))]
#[case::set_operators("^[a&&b~~]$", Some(r"^[a&\x26b~\x7E]$"))]
#[case::range_to_a_dash("^[+--]$", Some(r"^[+-\-]$"))]
#[case::dash_after_shorthand(r"^[\w-.]+$", Some(r"^[\w\-.]+$"))]
#[case::any_character("^[^]$", Some(r"^[\s\S]$"))]
#[case::already_portable(r"^[а-яё\x20]+\.$", Some(r"^[а-яё\x20]+\.$"))]
#[case::posix("^[[:alpha:]]+$", None)]
#[case::flag("(?i)^abc$", None)]
#[case::property(r"^\p{L}+$", None)]
#[case::backreference(r"^(?<quote>.)a\k<quote>$", None)]
#[case::astral_range("^[😀-🙏]$", None)]
fn a_plain_tools_pattern_is_respelt_or_deferred(#[case] written: &str, #[case] sent: Option<&str>) {
    for profile in Profile::all() {
        let dialect = profile.dialect(Purpose::PlainTool);
        if dialect.treatment == Treatment::Verbatim {
            continue;
        }
        let compiled = profile
            .compile(&with_pattern(written), Purpose::PlainTool)
            .unwrap();
        let wire = &compiled.wire_schema()["properties"]["code"];
        let target = profile.name();
        if dialect.treatment == Treatment::Advice && dialect.takes(schemalect::Keyword::Pattern) {
            assert_eq!(wire["pattern"].as_str(), sent, "{target}");
        } else if sent.is_none() {
            assert_eq!(wire.get("pattern"), None, "{target}");
        }
        assert!(
            wire.get("pattern").or(wire.get("description")).is_some(),
            "{target}"
        );
        let again = profile
            .compile(compiled.wire_schema(), Purpose::PlainTool)
            .unwrap();
        assert_eq!(again.wire_schema(), compiled.wire_schema(), "{target}");
    }
}

/// OpenAI's strict mode refuses this for three reasons.
fn loose() -> Value {
    json!({"type": "object", "properties": {"tags": {"type": "array", "items": {"type": "string"}, "uniqueItems": true}}})
}

#[test]
fn an_unused_definition_gets_one_finding() {
    let definitions = json!({
        "Used": {"type": "string", "format": "uri"},
        "Harmless": {"$ref": "#/$defs/Spare"},
        "Spare": loose(),
    });
    let schema = with_definitions(object(json!({"a": {"$ref": "#/$defs/Used"}})), definitions);
    let run = check(&schema, "-t openai");
    assert_eq!(
        run.findings("location"),
        ["/$defs/Used/format", "/$defs/Spare"]
    );
    assert_eq!(run.findings("rule"), ["format", "unused-definition"]);
    run.assert(
        1,
        &[
            "an unused definition: `Spare`",
            "unused definitions are dropped",
        ],
    );
}

#[rstest]
#[case::refused("openai", true, loose(), &["error"])]
#[case::plain("openai", false, loose(), &[])]
#[case::uncertain("openai", true, json!({"type": "string", "nullable": true}), &["warning"])]
#[case::not_enforced("xai", true, json!({"type": "string", "format": "hostname"}), &[])]
#[case::never_read("llamacpp", true, json!({"type": "array", "items": true}), &[])]
#[case::past_a_limit("openai", true, json!({"type": "integer", "enum": (0..300).collect::<Value>()}), &["error"])]
fn many_unused_definitions_share_a_finding_where_they_matter(
    #[case] target: &str,
    #[case] strict: bool,
    #[case] definition: Value,
    #[case] severities: &[&str],
) {
    let schema = with_definitions(
        object(json!({"a": {"type": "string"}})),
        numbered(5, &definition),
    );
    let request = chat_request("find", &schema, strict);
    let run = check(&request, &format!("-t {target}"));
    assert_eq!(run.findings("severity"), severities, "{}", run.stdout);
    for message in run.findings("message") {
        assert_eq!(message, "5 unused definitions");
    }
    assert_eq!(
        mock_status(target, &request) == 400,
        severities == ["error"]
    );
}

#[test]
fn a_refused_container_of_unused_definitions_is_part_of_their_finding() {
    let root = json!({"type": "object", "properties": {"a": {"type": "string"}}});
    let run = check(
        &with_definitions(root, json!({"Spare": loose()})),
        "-t gemini-openapi",
    );
    assert_eq!(run.findings("location"), ["/$defs/Spare"]);
    run.assert(1, &["the keyword `$defs`"]);
}

#[rstest]
#[case::pointer_into_it("#/$defs/Pet/properties/tags")]
#[case::anchor("#pet")]
#[case::through_another("#/$defs/Alias")]
fn a_definition_is_used_however_it_is_reached(#[case] reference: &str) {
    let mut pet = loose();
    pet["$anchor"] = json!("pet");
    let definitions = json!({"Pet": pet, "Alias": {"$ref": "#/$defs/Pet"}});
    let schema = with_definitions(object(json!({"a": {"$ref": reference}})), definitions);
    let rules = check(&schema, "-t openai").findings("rule");
    assert!(rules.contains(&json!("uniqueItems")) && !rules.contains(&json!("unused-definition")));
}

/// An object with so many uses of a definition that has eight optional properties.
fn sharing(uses: usize) -> Value {
    let properties = numbered(uses, &json!({"$ref": "#/$defs/Address"}));
    with_definitions(object(properties), json!({"Address": optionals(8)}))
}

#[rstest]
#[case::within(sharing(3), &[])]
#[case::past_if_expanded(sharing(4), &["warning"])]
#[case::past_as_written(object(numbered(4, &optionals(8))), &["error"])]
fn check_speaks_of_optionals_exactly_when_normalize_rewrites_them(
    #[case] schema: Value,
    #[case] severities: &[&str],
) {
    assert_eq!(
        check(&schema, "-t anthropic").findings("severity"),
        severities
    );
    let compiled = profile("anthropic")
        .compile(&schema, Purpose::Output)
        .unwrap();
    assert_eq!(compiled.wire_schema() == &schema, severities.is_empty());
}

#[test]
fn check_warns_of_the_tool_that_shared_definitions_leave_no_room_for() {
    let schema = sharing(2);
    let listed = |name| json!({"name": name, "input_schema": schema, "strict": true});
    let run = check(&json!([listed("bill"), listed("ship")]), "-t anthropic");
    assert_eq!(run.findings("tool"), ["ship"]);
    run.assert(
        0,
        &[
            "32, if a definition counts each time",
            "the limit is 24",
            "not strict",
        ],
    );

    let specs = ["bill", "ship"].map(|name| tool(name, &schema, true));
    let tools = profile("anthropic").toolset(&specs, None).tools;
    assert_eq!(
        (tools[0].strict, tools[1].changes[0].rule),
        (true, Rule::NotStrict)
    );
}

#[rstest]
#[case("anthropic", "", &[Mode::Schema])]
#[case("anthropic", "claude-opus-5-6", &[Mode::Schema])]
#[case("anthropic", "claude-fable-5-2", &[Mode::Schema])]
#[case("anthropic", "claude-mythos-5", &[Mode::Schema])]
#[case("anthropic", "claude-opus-7-4", &[Mode::Schema])]
#[case("anthropic", "claude-sonnet-5", &[Mode::Schema, Mode::Tool])]
#[case("anthropic", "claude-haiku-4-5-20251001", &[Mode::Schema, Mode::Tool])]
#[case("anthropic", "claude-sonnet-4-20250514", &[Mode::Tool])]
#[case("bedrock", "us.anthropic.claude-sonnet-5-6", &[Mode::Schema])]
#[case("bedrock", "global.anthropic.claude-fable-5-2", &[])]
#[case("bedrock", "global.anthropic.claude-fable-5", &[Mode::Tool])]
#[case("bedrock", "us.anthropic.claude-sonnet-4-5-20250929-v1:0", &[Mode::Schema, Mode::Tool])]
#[case("bedrock", "us.meta.llama4-maverick-17b-instruct-v1:0", &[])]
#[case("deepseek", "deepseek-flash", &[Mode::Json])]
#[case("deepseek", "deepseek-v4-pro", &[Mode::Json])]
#[case("deepseek", "deepseek-chat", &[Mode::Tool, Mode::Json])]
fn a_model_is_asked_only_in_the_modes_that_it_takes(
    #[case] target: &str,
    #[case] model: &str,
    #[case] before_prompt: &[Mode],
) {
    let modes = [before_prompt, &[Mode::Prompt]].concat();
    assert_eq!(profile(target).for_model(model).api().modes, modes);
}

#[rstest]
#[case("claude-sonnet-5-6", 256)]
#[case("claude-sonnet-5-5", 2)]
fn the_limits_on_strict_tools_follow_the_model(#[case] model: &str, #[case] strict: usize) {
    let specs: Vec<_> = (0..260)
        .map(|number| tool(&format!("tool_{number}"), &optionals(30), true))
        .collect();
    let tools = profile("anthropic")
        .for_model(model)
        .toolset(&specs, None)
        .tools;
    assert_eq!(tools.iter().filter(|tool| tool.strict).count(), strict);
}

#[rstest]
#[case("gpt-5.5-pro", false)]
#[case("gpt-5.3-codex", false)]
#[case("gpt-6.2-cyber", false)]
#[case("o3-deep-research", false)]
#[case("gpt-6-luna", true)]
fn some_models_are_on_responses_only(
    #[case] model: &str,
    #[case] is_on_chat: bool,
    #[values("openai", "azure")] target: &str,
) {
    let profile = profile(target).for_model(model);
    assert_eq!(profile.api().wires[0], Wire::OpenaiResponses);
    assert_eq!(profile.api().wires.contains(&Wire::OpenaiChat), is_on_chat);
}

#[test]
fn vllm_holds_a_tool_to_its_grammar_by_the_flag_and_an_output_always() {
    assert_eq!(profile("vllm").api().strict_tools, StrictTools::Flag);
    assert_eq!(
        mock_status("vllm", &chat_request("find", &loose(), true)),
        400
    );
    assert_eq!(
        mock_status("vllm", &chat_request("find", &loose(), false)),
        200
    );
    let request = json!({
        "model": "mock",
        "messages": [{"role": "user", "content": "Hello"}],
        "response_format": {"type": "json_schema", "json_schema": {"name": "pet", "schema": loose()}},
    });
    assert_eq!(mock_status("vllm", &request), 400);
}

#[rstest]
fn recursive_output_for_no_model_is_taken_by_the_strictest(
    #[values("gemini", "gemini-openapi")] target: &str,
    #[values(0, 2, 7)] wrappers: usize,
) {
    let replies = object(json!({"replies": {"type": "array", "items": {"$ref": "#"}}}));
    let schema = (0..wrappers).fold(replies, |inner, _| object(json!({"thread": inner})));
    let compiled = profile(target).compile(&schema, Purpose::Output).unwrap();
    let run = check(
        compiled.wire_schema(),
        &format!("-t {target} --model gemini-2.5-flash"),
    );
    assert_eq!(run.findings("rule"), [""; 0]);
}

fn nested(levels: usize) -> Value {
    (0..levels).fold(json!({"type": "string"}), |inner, _| {
        object(json!({"a": inner}))
    })
}

/// Each of these was seen on the provider's engine.
#[rstest]
#[case("llamacpp", with_pattern(r"^\d+$"), "regex-shorthand", "error")]
#[case("llamacpp", with_pattern(r"^a\/b$"), "regex-needless-escape", "error")]
#[case("llamacpp", with_pattern("abc"), "regex-unanchored", "error")]
#[case("llamacpp", object(json!({"a": {"type": "string", "maxLength": 2000}})), "maxLength", "error")]
#[case("vllm", object(json!({"a": {"type": "string", "minLength": 1}})), "minLength", "warning")]
#[case("vllm", with_pattern("^.+$"), "regex-json-escape", "warning")]
#[case("vllm", object(json!({"a": {"enum": [{"b": 1}]}})), "structured-enum", "warning")]
#[case("moonshot", object(json!({"a": {"type": ["string", "null"], "maxLength": 9}})), "type-list-sibling", "warning")]
#[case("moonshot", nested(31), "total-depth", "warning")]
fn what_an_engine_minds_is_found_and_not_sent(
    #[case] target: &str,
    #[case] schema: Value,
    #[case] rule: &str,
    #[case] severity: &str,
) {
    let found = |schema: &Value| {
        let run = check(schema, &format!("-t {target}"));
        let findings = run
            .findings("rule")
            .into_iter()
            .zip(run.findings("severity"));
        findings
            .filter(|(found, _)| found == rule)
            .map(|(_, severity)| severity)
            .next()
    };
    assert_eq!(found(&schema), Some(json!(severity)));
    let compiled = profile(target).compile(&schema, Purpose::Output).unwrap();
    assert_eq!(found(compiled.wire_schema()), None);
}

#[test]
fn a_dropped_grammar_is_an_error_though_the_request_succeeds() {
    let schema = with_pattern(r"^\d+$");
    let run = Folder::with(&[]).feed("check - -t llamacpp", &schema.to_string());
    run.assert(1, &["whole grammar"]);
    let mut request = chat_request("find", &optionals(1), false);
    request["response_format"] =
        json!({"type": "json_schema", "json_schema": {"name": "a", "schema": schema}});
    request.as_object_mut().unwrap().remove("tools");
    assert_eq!(mock_status("llamacpp", &request), 200);
}

#[test]
fn on_a_very_long_line_a_finding_shows_an_excerpt_and_its_true_column() {
    let schema =
        json!({"description": "é".repeat(3000), "type": "string", "format": "uri"}).to_string();
    let column = schema.split_once(r#""format""#).unwrap().0.chars().count() + 1;
    let run = Folder::with(&[]).feed("check - -t openai", &schema);
    run.assert(1, &[&format!("<stdin>:1:{column}"), r#""format":"uri""#]);
    assert!(run.stdout.len() < 2000, "{}", run.stdout);
}

#[test]
fn thousands_of_conditions_are_merged_and_each_is_kept() {
    let condition =
        |index| json!({"if": {"required": [format!("a{index}")]}, "then": {"required": ["b"]}});
    let schema = json!({"type": "object", "allOf": (0..2000).map(condition).collect::<Value>()});
    let wire = profile("openai-compatible")
        .compile(&schema, Purpose::Output)
        .unwrap()
        .wire_schema()
        .clone();
    for index in [0, 999, 1000, 1999] {
        assert!(!jsonschema::is_valid(
            &wire,
            &json!({format!("a{index}"): 1})
        ));
    }
    assert!(profile("gemini").compile(&schema, Purpose::Output).is_ok());
}

fn post(target: &str, path: &str, body: &Value) -> (u16, Value) {
    let body = body.to_string();
    let headers = &[
        ("authorization", "Bearer any"),
        ("anthropic-version", "2023-06-01"),
    ];
    let request = MockRequest {
        method: "POST",
        path,
        headers,
        body: body.as_bytes(),
    };
    let response = Mock::new(profile(target)).respond(request);
    (
        response.status,
        serde_json::from_slice(&response.chunks.concat()).unwrap(),
    )
}

fn claude_body(schema: &Value) -> Value {
    json!({
        "anthropic_version": "vertex-2023-10-16",
        "max_tokens": 99,
        "messages": [{"role": "user", "content": "Hello"}],
        "output_config": {"format": {"type": "json_schema", "schema": schema}},
    })
}

#[rstest]
fn a_body_for_claude_at_a_cloud_has_its_rules_with_no_model(
    #[values("vertex", "bedrock")] target: &str,
) {
    let body = claude_body(&json!({"type": "object", "additionalProperties": {"type": "integer"}}));
    assert_eq!(check(&body, &format!("-t {target}")).status, 1);
    let rewritten = Folder::with(&[]).feed(
        &format!("normalize - --body -t {target}"),
        &body.to_string(),
    );
    let options = format!("-t {target} --model claude-sonnet-4-5");
    assert_eq!(
        check(&rewritten.stdout.parse().unwrap(), &options).status,
        0
    );
}

#[rstest]
#[case("bedrock", "/model/claude-sonnet-4-5/invoke", 200)]
#[case("vertex", "/model/claude-sonnet-4-5/invoke", 404)]
#[case("vertex", "/v1/messages", 404)]
#[case(
    "anthropic",
    "/publishers/anthropic/models/claude-sonnet-4-5:rawPredict",
    404
)]
fn claude_is_served_only_at_the_providers_own_path(
    #[case] target: &str,
    #[case] path: &str,
    #[case] status: u16,
) {
    let mut body = claude_body(&object(json!({"a": {"type": "string"}})));
    body["stream"] = true.into();
    assert_eq!(post(target, path, &body).0, status);
}

#[test]
fn the_mock_does_not_obey_a_schema_in_the_other_wires_field() {
    let schema = object(json!({"a": {"type": "string"}}));
    let is_obeyed = |field: &str, value: Value| {
        let body = json!({"model": "m", "stream": false, "messages": [{"role": "user", "content": "Hi"}], field: value});
        let (_, reply) = post("ollama", "/api/chat", &body);
        reply["message"]["content"]
            .as_str()
            .unwrap()
            .starts_with('{')
    };
    assert!(is_obeyed("format", schema.clone()));
    assert!(!is_obeyed(
        "response_format",
        json!({"type": "json_schema", "json_schema": {"name": "a", "schema": schema}})
    ));
}

#[test]
fn the_mock_obeys_a_count_of_keys_that_a_maps_description_holds() {
    let schema =
        json!({"type": "object", "additionalProperties": {"type": "integer"}, "minProperties": 3});
    let compiled = profile("ollama").compile(&schema, Purpose::Output).unwrap();
    let body = json!({"model": "m", "stream": false, "messages": [{"role": "user", "content": "Hi"}], "format": compiled.wire_schema()});
    let (_, reply) = post("ollama", "/api/chat", &body);
    compiled
        .decode(reply["message"]["content"].as_str().unwrap())
        .unwrap();
}

#[test]
fn the_older_form_of_an_interactions_schema_may_be_a_union() {
    let body = json!({"model": "m", "input": "Hi", "response_format": {"anyOf": [{"const": 1}, {"not": {}}]}});
    assert!(
        check(&body, "-t gemini --wire gemini-interactions")
            .findings("rule")
            .contains(&json!("not"))
    );
}
