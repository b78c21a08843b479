//! What the mock refuses and in whose words, and what it remembers.

use rstest::rstest;
use schemalect::client::{CallError, CallErrorKind};
use schemalect::mock::{Mock, MockRequest, Step};
use schemalect::{Feature, Keyword, Profile, Purpose, Shape};
use serde_json::{Value, json};

use crate::support::{HEADERS, order_schema, profile};

const CHAT: &str = "/v1/chat/completions";
const MESSAGES: &str = "/v1/messages";
const GEMINI: &str = "/v1beta/models/mock:generateContent";
const CONVERSE: &str = "/model/mock/converse";

fn post_request<'r>(path: &'r str, body: &'r str) -> MockRequest<'r> {
    MockRequest {
        method: "POST",
        path,
        headers: HEADERS,
        body: body.as_bytes(),
    }
}

/// The status and the body of the mock's response.
fn send(mock: &Mock, request: MockRequest) -> (u16, Value) {
    let response = mock.respond(request);
    let body = serde_json::from_slice(&response.chunks.concat()).unwrap();
    (response.status, body)
}

fn post(mock: &Mock, path: &str, body: &Value) -> (u16, Value) {
    send(mock, post_request(path, &body.to_string()))
}

fn journal_request(method: &str) -> MockRequest<'_> {
    MockRequest {
        method,
        path: "/_mock/requests",
        headers: &[],
        body: b"",
    }
}

fn hello() -> Value {
    json!([{"role": "user", "content": "Hello"}])
}

fn chat(schema: Value) -> Value {
    let format = json!({"name": "order", "strict": true, "schema": schema});
    json!({"model": "mock", "messages": hello(), "response_format": {"type": "json_schema", "json_schema": format}})
}

fn open_object() -> Value {
    json!({"type": "object", "properties": {"a": {"type": "string"}}, "required": ["a"]})
}

#[rstest]
#[case::chat("openai", CHAT, chat(order_schema()), json!({"error": {
    "message": "Invalid schema for response_format 'order': In context=('properties', 'toppings'), 'uniqueItems' is not permitted.",
    "type": "invalid_request_error", "param": "response_format", "code": null,
}}))]
#[case::responses("openai", "/v1/responses", json!({
    "model": "mock", "input": "Hello",
    "tools": [{"type": "function", "name": "order", "strict": true, "parameters": order_schema()}],
}), json!({"error": {
    "message": "Invalid schema for function 'order': In context=('properties', 'toppings'), 'uniqueItems' is not permitted.",
    "type": "invalid_request_error", "param": "tools[0].parameters", "code": "invalid_function_parameters",
}}))]
#[case::anthropic("anthropic", MESSAGES, json!({
    "model": "mock", "max_tokens": 9, "messages": hello(),
    "output_config": {"format": {"type": "json_schema", "schema": open_object()}},
}), json!({"type": "error", "request_id": "req_mock", "error": {
    "type": "invalid_request_error",
    "message": "output_config.format.schema: For 'object' type, 'additionalProperties' must be explicitly set to false",
}}))]
#[case::gemini("gemini", GEMINI, json!({
    "contents": [{"role": "user", "parts": [{"text": "Hello"}]}],
    "generationConfig": {"responseSchema": {"type": "string", "const": "a"}},
}), json!({"error": {
    "code": 400, "status": "INVALID_ARGUMENT",
    "message": "Invalid JSON payload received. Unknown name \"const\" at 'generation_config.response_schema': Cannot find field.",
}}))]
#[case::bedrock("bedrock", CONVERSE, json!({
    "messages": [{"role": "user", "content": [{"text": "Hello"}]}],
    "toolConfig": {"tools": [{"toolSpec": {"name": "order", "inputSchema": {"json": {"type": "string"}}}}]},
}), json!({
    "message": "The value at toolConfig.tools.0.toolSpec.inputSchema.json.type must be one of the following: object.",
}))]
fn a_schema_is_refused_as_the_provider_refuses_it(
    #[case] target: &str,
    #[case] path: &str,
    #[case] request: Value,
    #[case] refusal: Value,
) {
    let (status, mut body) = post(&Mock::new(profile(target)), path, &request);
    if let Some(id) = body.get_mut("request_id") {
        *id = "req_mock".into();
    }
    assert_eq!((status, body), (400, refusal));
}

#[test]
fn the_client_knows_every_profiles_words_for_a_refused_schema() {
    let features = Keyword::ALL.iter().map(|&keyword| Feature::from(keyword));
    let features: Vec<_> = features
        .chain(Shape::ALL.iter().map(|&shape| shape.into()))
        .collect();
    let mut unknown = std::collections::BTreeSet::new();
    for profile in Profile::all() {
        let api = profile.api();
        for (purpose, prefix) in [
            (Purpose::Output, &api.output_prefix),
            (Purpose::Tool, &api.tool_prefix),
        ] {
            let facts = features
                .iter()
                .flat_map(|&feature| profile.dialect(purpose).facts(feature));
            for template in facts.filter_map(|fact| fact.message.as_ref()) {
                let message = template.replace("<prefix>", prefix);
                let message = message
                    .replace("<proto>", "response_schema")
                    .replace("<keyed>", "response_schema");
                let body = json!({"error": {"message": message}}).to_string();
                if CallError::from_body(400, body.as_bytes()).kind != CallErrorKind::RefusedSchema {
                    unknown.insert(format!("{}: {message}", profile.name()));
                }
            }
        }
    }
    assert!(unknown.is_empty(), "{unknown:#?}");
}

#[rstest]
#[case("openai", CHAT, 401, "/error/message")]
#[case("anthropic", MESSAGES, 401, "/error/message")]
#[case("gemini", GEMINI, 403, "/error/message")]
#[case("bedrock", CONVERSE, 403, "/message")]
#[case("mistral", CHAT, 401, "/message")]
#[case("xai", CHAT, 401, "/error")]
fn a_missing_key_is_refused_in_the_providers_own_body(
    #[case] target: &str,
    #[case] path: &str,
    #[case] status: u16,
    #[case] words: &str,
) {
    let request = MockRequest {
        headers: &[],
        ..post_request(path, "{}")
    };
    let (got, body) = send(&Mock::new(profile(target)), request);
    assert_eq!(
        (got, body.pointer(words)),
        (status, Some(&json!("The request has no API key.")))
    );
}

#[rstest]
#[case::another_wire("/v1/messages", json!({}), 404, "Unknown request URL")]
#[case::no_messages(CHAT, json!({"model": "mock"}), 400, "no messages")]
#[case::tool_name(CHAT, json!({
    "model": "mock", "messages": hello(), "tools": [{"type": "function", "function": {"name": "a.b", "parameters": open_object()}}],
}), 400, "name")]
#[case::unanswered_call(CHAT, json!({"model": "mock", "messages": [
    {"role": "assistant", "tool_calls": [{"id": "call_1", "function": {"name": "order", "arguments": "{}"}}]},
    {"role": "user", "content": "Well?"},
]}), 400, "did not have response messages: call_1")]
fn a_faulty_request_is_refused_and_uses_up_no_step(
    #[case] path: &str,
    #[case] request: Value,
    #[case] status: u16,
    #[case] words: &str,
) {
    let mock = Mock::new(profile("openai"));
    mock.play([Step::text("First")]);
    let (got, body) = post(&mock, path, &request);
    assert!(
        got == status && body["error"]["message"].as_str().unwrap().contains(words),
        "{got} {body}"
    );
    let (_, next) = post(&mock, CHAT, &json!({"model": "mock", "messages": hello()}));
    assert_eq!(next["choices"][0]["message"]["content"], "First");
}

#[test]
fn the_seed_settles_the_answer() {
    let mut schema = open_object();
    schema["additionalProperties"] = false.into();
    let answer = |seed| {
        let mock = Mock::new(profile("openai")).seed(seed);
        let (_, mut body) = post(&mock, CHAT, &chat(schema.clone()));
        body["choices"].take()
    };
    assert_eq!(answer(1), answer(1));
    assert!((2..10).any(|seed| answer(seed) != answer(1)));
}

#[test]
fn a_scripted_value_that_breaks_the_schema_is_not_sent() {
    let mock = Mock::new(profile("openai"));
    let mut schema = open_object();
    schema["additionalProperties"] = false.into();
    mock.play(Step::value(json!({"a": 1})));
    let (status, _) = post(&mock, CHAT, &chat(schema));
    assert_eq!(status, 501);
}

#[test]
fn the_journal_keeps_the_latest_requests_without_their_queries() {
    let mock = Mock::new(profile("openai"));
    for number in 0..1005 {
        post(&mock, "/nowhere?key=secret", &json!(number));
    }
    let (_, listed) = send(&mock, journal_request("GET"));
    assert_eq!(listed.as_array().unwrap().len(), 1000);
    let seen = &listed[0];
    assert_eq!(
        json!([seen["path"], seen["body"], seen["status"]]),
        json!(["/nowhere", 5, 404])
    );
    send(&mock, journal_request("DELETE"));
    assert_eq!(mock.requests(), []);
}

#[test]
fn the_journal_is_bounded_in_bytes() {
    let mock = Mock::new(profile("openai"));
    let body = vec![b'x'; 5 << 20];
    for _ in 0..5 {
        mock.respond(MockRequest {
            method: "POST",
            path: "/nowhere",
            headers: HEADERS,
            body: &body,
        });
    }
    assert_eq!(mock.requests().len(), 3);
}
