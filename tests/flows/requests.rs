//! Whole requests: `check` and the mock give one verdict, and a rewrite touches only the slots.
//!
//! Each line of `corpus/requests.jsonl` is a written request, with the rule that refuses it.

use rayon::prelude::*;
use rstest::rstest;
use schemalect::check::{Finding, Severity, check};
use schemalect::mock::{Mock, MockRequest};
use schemalect::rewrite::{Rewritten, rewrite_request};
use schemalect::{Assumptions, Document, DocumentError, Profile, Strictness, ToolsetError, Wire};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::real_world::{records, shared};
use crate::support::{HEADERS, files, profile};

#[derive(Clone, Deserialize)]
pub struct Case {
    id: String,
    provider: String,
    pub wire: Wire,
    /// The model in the path.
    model: Option<String>,
    refused: Option<String>,
    pub body: Value,
}

fn own_cases() -> Vec<Case> {
    let lines = include_str!("../../corpus/requests.jsonl").lines();
    lines
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

pub fn own_case(id: &str) -> Case {
    own_cases()
        .into_iter()
        .find(|case| case.id == id)
        .expect(id)
}

/// The recorded requests on our wires. Those of a provider with no profile go to a generic one.
fn recorded_cases() -> Vec<Case> {
    let recorded = files(shared("recordings"), "gz")
        .into_iter()
        .flat_map(records);
    let cases = recorded.filter_map(|record| {
        let wire: Wire = record["wire"].as_str()?.parse().ok()?;
        let serves = |name: &&str| {
            Profile::built_in(name).is_ok_and(|profile| profile.api().wires.contains(&wire))
        };
        let provider = [
            record["provider"].as_str()?,
            "openai-compatible",
            "openai",
            "anthropic",
        ]
        .into_iter()
        .find(serves)?;
        let body = record["request"]["body"].clone();
        Some(Case {
            id: record["id"].as_str()?.to_owned(),
            provider: provider.to_owned(),
            wire,
            model: record["model"]
                .as_str()
                .filter(|_| body.get("model").is_none())
                .map(str::to_owned),
            refused: None,
            body,
        })
    });
    cases.collect()
}

impl Case {
    pub fn profile(&self) -> Profile {
        match &self.model {
            Some(model) => profile(&self.provider).for_model(model),
            None => profile(&self.provider),
        }
    }

    pub fn path(&self) -> String {
        let model = self.model.as_deref().unwrap_or("mock").replace('/', "%2F");
        match self.wire {
            Wire::OpenaiChat if self.model.is_some() => {
                format!("/openai/deployments/{model}/chat/completions")
            }
            Wire::OpenaiChat => "/v1/chat/completions".to_owned(),
            Wire::OpenaiResponses => "/v1/responses".to_owned(),
            Wire::AnthropicMessages if self.provider == "bedrock" => {
                format!("/model/{model}/invoke")
            }
            Wire::AnthropicMessages if self.provider == "vertex" => {
                format!("/v1/projects/p/locations/l/publishers/anthropic/models/{model}:rawPredict")
            }
            Wire::AnthropicMessages => "/v1/messages".to_owned(),
            Wire::Gemini => format!("/v1beta/models/{model}:generateContent"),
            Wire::OllamaChat => "/api/chat".to_owned(),
            Wire::GeminiInteractions => "/v1beta/interactions".to_owned(),
            Wire::BedrockConverse => format!("/model/{model}/converse"),
        }
    }

    /// The errors that `check` finds, or why it cannot read the request.
    fn errors(&self, wire: Option<Wire>) -> Result<Vec<Finding>, DocumentError> {
        let document = Document::parse_on(&self.body.to_string(), None, wire)?;
        let mut findings = check(&document, &[self.profile()], Assumptions::default());
        findings.retain(|finding| finding.severity == Severity::Error);
        Ok(findings)
    }

    fn refusal_by_mock(&self) -> Option<String> {
        let request = MockRequest {
            method: "POST",
            path: &self.path(),
            headers: HEADERS,
            body: &self.body.to_string().into_bytes(),
        };
        let response = Mock::new(profile(&self.provider)).respond(request);
        (400..500)
            .contains(&response.status)
            .then(|| String::from_utf8(response.chunks.concat()).unwrap())
    }

    fn disagreement(&self, wire: Option<Wire>) -> Option<String> {
        let errors = self.errors(wire);
        let refusal = self.refusal_by_mock();
        let agrees = errors
            .as_ref()
            .is_ok_and(|errors| errors.is_empty() == refusal.is_none());
        (!agrees).then(|| format!("{}: check {errors:?}, mock {refusal:?}", self.id))
    }

    pub fn rewritten(&self, strictness: Strictness) -> Result<Rewritten, DocumentError> {
        rewrite_request(
            &self.body.to_string(),
            self.wire,
            &self.profile(),
            strictness,
        )
    }

    /// What a rewrite changes outside the slots, or in a second pass.
    fn damage(&self, rewritten: &Rewritten, strictness: Strictness) -> Option<String> {
        let tools = rewritten.compiled.toolset.tools.iter();
        let names: Vec<&str> = tools
            .flat_map(|tool| [&*tool.name, &*tool.wire_name])
            .collect();
        let [before, after] =
            [&self.body, &rewritten.body].map(|body| outside_slots(body, &names).to_string());
        if before != after {
            return Some(format!("{}: {before}\nbecame {after}", self.id));
        }
        let sent = Case {
            body: rewritten.body.clone(),
            ..self.clone()
        };
        let again = sent.rewritten(strictness).unwrap().body;
        (again != sent.body).then(|| format!("{}: {} is no fixed point", self.id, sent.body))
    }
}

/// A body without its slots, which are told by their keys here and not by the product's paths.
fn outside_slots(value: &Value, tool_names: &[&str]) -> Value {
    const SLOTS: [&str; 11] = [
        "parameters",
        "parametersjsonschema",
        "inputschema",
        "schema",
        "responseschema",
        "responsejsonschema",
        "strict",
        "arguments",
        "args",
        "inputexamples",
        "json",
    ];
    match value {
        Value::String(name) if tool_names.contains(&name.as_str()) => "a tool's name".into(),
        Value::Array(items) => items
            .iter()
            .map(|item| outside_slots(item, tool_names))
            .collect(),
        Value::Object(members) => {
            let is_slot = |key: &str, member: &Value| {
                SLOTS.contains(&key.replace('_', "").to_lowercase().as_str())
                    || (key == "input" && members.contains_key("name"))
                    || (key == "name" && members.contains_key("schema"))
                    || (key == "description"
                        && *member == ""
                        && members.contains_key("inputSchema"))
            };
            let rest = members.iter().filter(|(key, member)| !is_slot(key, member));
            rest.map(|(key, member)| (key, outside_slots(member, tool_names)))
                .collect()
        }
        scalar => scalar.clone(),
    }
}

#[track_caller]
fn assert_none(faults: Vec<String>) {
    let shown: Vec<String> = faults
        .iter()
        .take(12)
        .map(|fault| fault.chars().take(1500).collect())
        .collect();
    assert!(
        faults.is_empty(),
        "{} faults:\n{}",
        faults.len(),
        shown.join("\n\n")
    );
}

#[test]
fn each_written_request_breaks_its_rule_or_none() {
    for case in own_cases() {
        let errors = case.errors(None).unwrap();
        let rules: Vec<&str> = errors.iter().map(|finding| finding.rule).collect();
        match &case.refused {
            Some(rule) => assert!(rules.contains(&rule.as_str()), "{}: {rules:?}", case.id),
            None => assert!(rules.is_empty(), "{}: {rules:?}", case.id),
        }
    }
}

#[rstest]
#[case::written(own_cases)]
#[ignore = "needs SHARED"]
#[case::recorded(recorded_cases)]
fn check_gives_an_error_exactly_when_the_mock_refuses(#[case] cases: fn() -> Vec<Case>) {
    let cases = cases();
    assert_none(
        cases
            .par_iter()
            .filter_map(|case| case.disagreement(Some(case.wire)))
            .collect(),
    );
    // Without `--wire`, only a body that lacks its wire's conversation may be misjudged.
    let has_conversation = |case: &&Case| {
        ["messages", "input", "contents"]
            .iter()
            .any(|key| case.body.get(key).is_some())
    };
    assert_none(
        cases
            .par_iter()
            .filter(has_conversation)
            .filter_map(|case| case.disagreement(None))
            .collect(),
    );
    println!("{} requests", cases.len());
}

#[rstest]
#[case::written(own_cases)]
#[ignore = "needs SHARED"]
#[case::recorded(recorded_cases)]
fn a_rewrite_changes_only_the_slots(#[case] cases: fn() -> Vec<Case>) {
    let cases = cases();
    for strictness in [Strictness::AsWritten, Strictness::Preferred] {
        let fault = |case: &Case| match case.rewritten(strictness) {
            Ok(rewritten) => case.damage(&rewritten, strictness),
            Err(_) if case.refusal_by_mock().is_some() => None,
            // Providers take a plain tool whose reference leads nowhere, which nothing can decode by.
            Err(DocumentError::Tools(ToolsetError::Broken { cause, .. }))
                if cause.to_string().contains("leads nowhere") =>
            {
                None
            }
            Err(error) => Some(format!("{}: {error}", case.id)),
        };
        assert_none(cases.par_iter().filter_map(fault).collect());
    }
}

#[rstest]
#[case::written(own_cases)]
#[ignore = "needs SHARED"]
#[case::recorded(recorded_cases)]
fn a_rewrite_makes_no_request_worse(#[case] cases: fn() -> Vec<Case>) {
    let fault = |case: &Case| {
        let sent = Case {
            body: case.rewritten(Strictness::Preferred).ok()?.body,
            ..case.clone()
        };
        let refusal = sent
            .refusal_by_mock()
            .filter(|_| case.refusal_by_mock().is_none())?;
        Some(format!("{}: {refusal}", case.id))
    };
    assert_none(cases().par_iter().filter_map(fault).collect());
}

#[rstest]
fn a_rewrite_mends_what_is_wrong_in_a_slot(
    #[values(
        "chat-second-turn",
        "responses-second-turn",
        "anthropic-second-turn",
        "gemini-second-turn",
        "bedrock-second-turn",
        "strict-output",
        "output-name",
        "strict-on-nova",
        "empty-description",
        "bedrock-output",
        "closed-object-in-response-schema",
        "namespace",
        "additional-tools"
    )]
    id: &str,
) {
    let case = own_case(id);
    let sent = Case {
        body: case.rewritten(Strictness::AsWritten).unwrap().body,
        ..case
    };
    assert_eq!(sent.refusal_by_mock(), None);
}

#[rstest]
#[case::chat(
    "chat-second-turn",
    "/messages/1/tool_calls/0/function",
    "arguments",
    "/tool_choice/function/name"
)]
#[case::responses("responses-second-turn", "/input/1", "arguments", "/tool_choice/name")]
#[case::anthropic(
    "anthropic-second-turn",
    "/messages/1/content/0",
    "input",
    "/tool_choice/name"
)]
#[case::gemini(
    "gemini-second-turn",
    "/contents/1/parts/0/functionCall",
    "args",
    "/contents/2/parts/0/functionResponse/name"
)]
#[case::bedrock(
    "bedrock-second-turn",
    "/messages/1/content/0/toolUse",
    "input",
    "/toolConfig/toolChoice/tool/name"
)]
fn an_earlier_call_gets_the_wire_name_and_shape(
    #[case] id: &str,
    #[case] call: &str,
    #[case] key: &str,
    #[case] other_name: &str,
) {
    let body = own_case(id).rewritten(Strictness::AsWritten).unwrap().body;
    let call = body.pointer(call).unwrap();
    let arguments = call[key]
        .as_str()
        .map_or(call[key].clone(), |text| text.parse().unwrap());
    assert_eq!(
        arguments,
        json!({"room": "attic", "levels": [{"key": "lamp", "value": 3}]})
    );
    assert_eq!(call["name"], "lights_dim");
    assert_eq!(body.pointer(other_name).unwrap(), "lights_dim");
}

#[rstest]
#[case::invalid(r#"{"room": 7}"#)]
#[case::broken(r#"{"room": "att"#)]
fn an_earlier_call_that_cannot_be_encoded_passes_as_it_is(#[case] arguments: &str) {
    let mut case = own_case("chat-second-turn");
    let pointer = "/messages/1/tool_calls/0/function/arguments";
    *case.body.pointer_mut(pointer).unwrap() = arguments.into();
    let body = case.rewritten(Strictness::AsWritten).unwrap().body;
    assert_eq!(body.pointer(pointer).unwrap(), arguments);
}

#[test]
fn examples_of_arguments_get_the_wire_shape() {
    let body = own_case("anthropic-second-turn")
        .rewritten(Strictness::AsWritten)
        .unwrap()
        .body;
    assert_eq!(
        body["tools"][0]["input_examples"][0]["levels"],
        json!([{"key": "lamp", "value": 3}])
    );
}

#[rstest]
#[case::vllm("vllm", json!({"structured_outputs": {"json": {"enum": [1]}}}), "/structured_outputs/json")]
#[case::vllm_text("vllm", json!({"guided_json": r#"{"enum": [1]}"#}), "/guided_json")]
#[case::llamacpp("llamacpp", json!({"response_format": {"type": "json_object", "schema": {"enum": [1]}}}), "/response_format/schema")]
#[case::llamacpp_top("llamacpp", json!({"json_schema": {"enum": [1]}}), "/json_schema")]
#[case::vertex("vertex", json!({"generationConfig": {"responseFormat": [{"text": {"schema": {"enum": [1]}}}]}}), "/generationConfig/responseFormat/0/text/schema")]
fn an_output_schema_is_found_in_each_servers_own_field(
    #[case] target: &str,
    #[case] mut body: Value,
    #[case] pointer: &str,
) {
    body[if target == "vertex" {
        "contents"
    } else {
        "messages"
    }] = json!([]);
    let document = Document::parse(&body.to_string(), None).unwrap();
    assert_eq!(document.subjects[0].pointer, pointer);
    assert_eq!(document.subjects[0].spec.schema, r#"{"enum":[1]}"#);
    assert!(document.wire_at(&profile(target)).is_some());
}

#[rstest]
#[case::no_version(&[("x-api-key", "any")], 400)]
#[case::old_version(&[("x-api-key", "any"), ("anthropic-version", "2023-06-01")], 200)]
#[case::new_version_with_temperature(&[("x-api-key", "any"), ("anthropic-version", "2026-10-21")], 400)]
fn the_mock_reads_anthropics_version(#[case] headers: &[(&str, &str)], #[case] status: u16) {
    let mut case = own_case("forced-tool-on-an-old-model");
    case.body["temperature"] = 1.into();
    let request = MockRequest {
        method: "POST",
        path: &case.path(),
        headers,
        body: &case.body.to_string().into_bytes(),
    };
    assert_eq!(Mock::new(case.profile()).respond(request).status, status);
}

#[test]
fn under_deepseeks_beta_every_tool_is_strict_or_none() {
    let mut case = own_case("plain-tool");
    case.provider = "deepseek".to_owned();
    let strict = json!({"type": "function", "function": {"name": "ping", "strict": true}});
    case.body["tools"].as_array_mut().unwrap().push(strict);
    let status_at = |path, body: &Value| {
        let request = MockRequest {
            method: "POST",
            path,
            headers: HEADERS,
            body: &body.to_string().into_bytes(),
        };
        Mock::new(profile("deepseek")).respond(request).status
    };
    assert_eq!(status_at("/chat/completions", &case.body), 200);
    assert_eq!(status_at("/beta/chat/completions", &case.body), 400);
    let rewritten = case.rewritten(Strictness::AsWritten).unwrap();
    assert_eq!(status_at("/beta/chat/completions", &rewritten.body), 200);
}

#[test]
fn a_tool_that_anthropics_conversation_brings_in_is_renamed_throughout() {
    let body = own_case("tool-addition")
        .rewritten(Strictness::AsWritten)
        .unwrap()
        .body
        .to_string();
    assert_eq!(body.matches("lights_dim").count(), 2, "{body}");
}
