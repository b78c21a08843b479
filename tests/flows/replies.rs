//! The form of the mock's replies: their ids, their fields, their choices and their usage.

use std::collections::BTreeSet;

use rstest::rstest;
use schemalect::mock::{Fault, Mock, MockRequest, MockResponse, Step};
use schemalect::{MessagesMethod, Profile, Wire};
use serde_json::{Value, json};

use crate::support::{HEADERS, order, profile, profile_of};

const CHAT: &str = "/v1/chat/completions";
const RESPONSES: &str = "/v1/responses";

fn send(mock: &Mock, method: &str, path: &str, body: &str) -> MockResponse {
    mock.respond(MockRequest {
        method,
        path,
        headers: HEADERS,
        body: body.as_bytes(),
    })
}

fn whole(mock: &Mock, path: &str, body: &Value) -> Value {
    let response = send(mock, "POST", path, &body.to_string());
    let reply = serde_json::from_slice(&response.chunks.concat()).unwrap();
    assert_eq!(response.status, 200, "{reply}");
    reply
}

fn events(mock: &Mock, path: &str, body: &Value) -> Vec<Value> {
    let response = send(mock, "POST", path, &body.to_string());
    let text = String::from_utf8(response.chunks.concat()).unwrap();
    assert_eq!(response.status, 200, "{text}");
    let data = |line: &str| line.strip_prefix("data: ")?.parse().ok();
    text.lines().filter_map(data).collect()
}

/// A wire's path, and its least request with more fields.
fn request(wire: Wire, fields: Value) -> (&'static str, Value) {
    let messages = json!([{"role": "user", "content": "Hello"}]);
    let parts = json!([{"text": "Hello"}]);
    let (path, mut body) = match wire {
        Wire::OpenaiChat => (CHAT, json!({"model": "mock", "messages": messages})),
        Wire::OpenaiResponses => (RESPONSES, json!({"model": "mock", "input": "Hello"})),
        Wire::AnthropicMessages => (
            "/v1/messages",
            json!({"model": "mock", "max_tokens": 9, "messages": messages}),
        ),
        Wire::Gemini => (
            "/v1beta/models/gemini-3-pro:generateContent",
            json!({"contents": [{"role": "user", "parts": parts}]}),
        ),
        Wire::OllamaChat => (
            "/api/chat",
            json!({"model": "mock", "messages": messages, "stream": false}),
        ),
        Wire::GeminiInteractions => (
            "/v1beta/interactions",
            json!({"model": "mock", "input": "Hello"}),
        ),
        Wire::BedrockConverse => (
            "/model/mock/converse",
            json!({"messages": [{"role": "user", "content": parts}]}),
        ),
    };
    for (key, value) in fields.as_object().unwrap() {
        body[key] = value.clone();
    }
    (path, body)
}

fn chat(fields: Value) -> Value {
    request(Wire::OpenaiChat, fields).1
}

fn ids_in(value: &Value) -> Vec<String> {
    let is_id = |key: &str| matches!(key, "id" | "call_id" | "toolUseId" | "responseId");
    match value {
        Value::Array(items) => items.iter().flat_map(ids_in).collect(),
        Value::Object(members) => members
            .iter()
            .flat_map(|(key, member)| match member.as_str() {
                Some(id) if is_id(key) => vec![id.to_owned()],
                _ => ids_in(member),
            })
            .collect(),
        _ => Vec::new(),
    }
}

fn calling(profile: Profile, seed: u64) -> Mock {
    let mock = Mock::new(profile).seed(seed);
    mock.play(
        Step::text("Here")
            .call("order", order())
            .call("order", order()),
    );
    mock
}

#[test]
fn no_id_comes_twice_and_the_seed_settles_them_all() {
    for profile in Profile::all() {
        for &wire in &profile.api().wires {
            let (path, mut body) = request(wire, json!({}));
            let path = match (wire, profile.api().messages_method) {
                (Wire::AnthropicMessages, MessagesMethod::RawPredict) => {
                    "/publishers/anthropic/models/mock:rawPredict"
                }
                (Wire::AnthropicMessages, MessagesMethod::InvokeModel) => "/model/mock/invoke",
                _ => path,
            };
            if wire == Wire::AnthropicMessages {
                body["anthropic_version"] = "any".into();
            }
            let run = |seed| -> Vec<String> {
                let mock = calling(profile.clone(), seed);
                (0..3)
                    .flat_map(|_| ids_in(&whole(&mock, path, &body)))
                    .collect()
            };
            let ids = [run(1), run(2)].concat();
            let distinct: BTreeSet<_> = ids.iter().collect();
            assert!(ids.len() >= 6 && distinct.len() == ids.len(), "{ids:?}");
            assert!(!ids.concat().contains('<'), "{ids:?}");
            assert_eq!(run(1), run(1));
        }
    }
}

#[test]
fn a_reply_does_not_depend_on_other_requests() {
    let (busy, idle) = (Mock::new(profile("openai")), Mock::new(profile("openai")));
    whole(&busy, CHAT, &chat(json!({"user": "another"})));
    let body = chat(json!({}));
    assert_eq!(whole(&busy, CHAT, &body), whole(&idle, CHAT, &body));
}

#[rstest]
#[case("openai", "/id", "chatcmpl-", 29)]
#[case("openai", "/choices/0/message/tool_calls/1/id", "call_", 24)]
#[case("mistral", "/choices/0/message/tool_calls/0/id", "", 9)]
#[case("anthropic", "/id", "msg_", 24)]
#[case("anthropic", "/content/1/id", "toolu_", 24)]
#[case("gemini", "/candidates/0/content/parts/1/functionCall/id", "", 8)]
#[case(
    "bedrock",
    "/output/message/content/1/toolUse/toolUseId",
    "tooluse_",
    22
)]
fn an_id_looks_like_the_providers(
    #[case] target: &str,
    #[case] pointer: &str,
    #[case] prefix: &str,
    #[case] length: usize,
) {
    let (path, body) = request(profile(target).api().wires[0], json!({}));
    let reply = whole(&calling(profile(target), 0), path, &body);
    let id = reply.pointer(pointer).unwrap().as_str().unwrap();
    let rest = id.strip_prefix(prefix).unwrap();
    assert!(
        rest.len() == length && rest.chars().all(char::is_alphanumeric),
        "{id}"
    );
}

#[test]
fn each_refusal_has_its_own_request_id() {
    let mock = Mock::new(profile("anthropic"));
    let request_id = || {
        let response = send(&mock, "POST", "/v1/messages", "{}");
        let body: Value = serde_json::from_slice(&response.chunks[0]).unwrap();
        let id = body["request_id"].as_str().unwrap().to_owned();
        assert!(response.headers.contains(&("request-id", id.clone())));
        id
    };
    assert_ne!(request_id(), request_id());
}

/// `with_usage` has the number of choices in each chunk that has usage.
#[rstest]
#[case("openai", false, &[], false)]
#[case("openai", true, &[0], true)]
#[case("llamacpp", false, &[], false)]
#[case("xai", true, &[0], false)]
#[case("mistral", false, &[1], false)]
#[case("deepseek", true, &[1], true)]
#[case("groq", false, &[1], false)]
#[case("groq", true, &[1, 0], false)]
fn a_chat_stream_has_usage_where_the_provider_puts_it(
    #[case] target: &str,
    #[case] asked: bool,
    #[case] with_usage: &[usize],
    #[case] others_have_null: bool,
) {
    let mut body = chat(json!({"stream": true}));
    if asked {
        body["stream_options"] = json!({"include_usage": true});
    }
    let chunks = events(&Mock::new(profile(target)), CHAT, &body);
    let choices = |chunk: &Value| chunk["choices"].as_array().unwrap().len();
    let (others, last) = chunks.split_at(chunks.len() - with_usage.len());
    assert_eq!(last.iter().map(choices).collect::<Vec<_>>(), with_usage);
    assert!(last.iter().all(|chunk| chunk["usage"].is_object()));
    for chunk in others {
        assert_eq!((choices(chunk), &chunk["id"]), (1, &chunks[0]["id"]));
        assert_eq!(chunk.get("usage"), others_have_null.then_some(&Value::Null));
    }
}

#[rstest]
#[case("openai", "/choices/0/logprobs", Some(json!(null)))]
#[case("openai", "/system_fingerprint", Some(json!("fp_0123456789")))]
#[case("openai", "/usage/prompt_tokens_details/cache_write_tokens", Some(json!(0)))]
#[case("mistral", "/system_fingerprint", None)]
#[case("mistral", "/choices/0/message/refusal", None)]
#[case("groq", "/choices/0/message/reasoning_content", None)]
#[case("deepseek", "/choices/0/message/tool_calls/1/index", Some(json!(1)))]
#[case("anthropic", "/usage/cache_read_input_tokens", Some(json!(0)))]
#[case("gemini", "/candidates/0/index", Some(json!(0)))]
#[case("vertex", "/candidates/0/index", None)]
#[case("vertex", "/usageMetadata/trafficType", Some(json!("ON_DEMAND")))]
fn a_reply_has_its_providers_fields_and_no_others(
    #[case] target: &str,
    #[case] pointer: &str,
    #[case] expected: Option<Value>,
) {
    let (path, body) = request(profile(target).api().wires[0], json!({}));
    let reply = whole(&calling(profile(target), 0), path, &body);
    assert_eq!(reply.pointer(pointer), expected.as_ref());
}

#[test]
fn every_placeholder_in_a_profile_is_filled() {
    for profile in Profile::all() {
        for &wire in &profile.api().wires {
            let mut bodies = vec![request(wire, json!({}))];
            if wire == Wire::OpenaiChat {
                let options = json!({"include_usage": true});
                bodies.push(request(
                    wire,
                    json!({"stream": true, "stream_options": options}),
                ));
            }
            for (path, body) in bodies {
                let response = send(
                    &calling(profile.clone(), 0),
                    "POST",
                    path,
                    &body.to_string(),
                );
                assert!(
                    !response.chunks.concat().contains(&b'<'),
                    "{}",
                    profile.name()
                );
            }
        }
    }
}

#[rstest]
#[case("openai", false)]
#[case("mistral", true)]
fn a_call_is_streamed_whole_where_the_provider_does_so(
    #[case] target: &str,
    #[case] is_whole: bool,
) {
    let chunks = events(
        &calling(profile(target), 0),
        CHAT,
        &chat(json!({"stream": true})),
    );
    let pieces = chunks
        .iter()
        .filter_map(|chunk| chunk.pointer("/choices/0/delta/tool_calls"));
    assert_eq!(pieces.count() == 2, is_whole);
}

#[test]
fn a_response_repeats_the_requests_settings() {
    let settings = json!({
        "instructions": "Be brief", "temperature": 0.5, "metadata": {"a": "b"}, "store": false,
        "tool_choice": "none",
        "tools": [{"type": "function", "name": "order", "description": "Orders", "strict": false, "parameters": {"type": "object", "properties": {}}}],
    });
    let (path, body) = request(Wire::OpenaiResponses, settings.clone());
    let response = whole(&Mock::new(profile("openai")), path, &body);
    for (key, value) in settings.as_object().unwrap() {
        assert_eq!(&response[key], value);
    }
    assert_eq!(
        response["text"],
        json!({"format": {"type": "text"}, "verbosity": "medium"})
    );
    assert_eq!(response.get("input"), None);
}

#[test]
fn an_error_event_is_numbered_like_the_others() {
    let mock = Mock::new(profile("openai"));
    mock.play(Step::from(Fault::ErrorInSuccess));
    let (path, body) = request(Wire::OpenaiResponses, json!({"stream": true}));
    let events = events(&mock, path, &body);
    let last = events.last().unwrap();
    assert_eq!(
        (&last["type"], &last["sequence_number"]),
        (&json!("error"), &json!(events.len() - 1))
    );
}

#[test]
fn each_choice_has_its_own_value_and_the_values_come_again() {
    let schema = json!({"type": "object", "properties": {"a": {"type": "integer", "minimum": 0, "maximum": 1_000_000}}, "required": ["a"]});
    let format = json!({"type": "json_schema", "json_schema": {"name": "a", "schema": schema}});
    let body = chat(json!({"n": 8, "response_format": format}));
    let mock = Mock::new(profile("openai"));
    let choices = whole(&mock, CHAT, &body)["choices"].take();
    let texts: BTreeSet<_> = (0..8)
        .map(|index| choices[index]["message"]["content"].as_str().unwrap())
        .collect();
    assert!(texts.len() > 1);
    assert_eq!(whole(&mock, CHAT, &body)["choices"], choices);
}

#[rstest]
#[case(Wire::OpenaiChat, CHAT, json!({"n": 2, "stream": true}), "choices", "/delta/content", "finish_reason")]
#[case(Wire::Gemini, "/models/mock:streamGenerateContent?alt=sse", json!({"generation_config": {"candidate_count": 2}}), "candidates", "/content/parts/0/text", "finishReason")]
fn two_choices_are_streamed_to_their_ends(
    #[case] wire: Wire,
    #[case] path: &str,
    #[case] fields: Value,
    #[case] list: &str,
    #[case] text: &str,
    #[case] ending: &str,
) {
    let events = events(&Mock::new(profile_of(wire)), path, &request(wire, fields).1);
    for index in 0..2 {
        let all = events
            .iter()
            .flat_map(|event| event[list].as_array().unwrap());
        let own: Vec<_> = all.filter(|choice| choice["index"] == index).collect();
        let said: String = own
            .iter()
            .filter_map(|choice| choice.pointer(text)?.as_str())
            .collect();
        assert_eq!(said, "This is the mock's answer.");
        assert!(own.last().unwrap()[ending].is_string());
    }
}

#[rstest]
#[case(json!(0), 1)]
#[case(json!(-1), 1)]
#[case(json!(1e30), 128)]
fn the_number_of_choices_is_bounded(#[case] asked: Value, #[case] given: usize) {
    let reply = whole(
        &Mock::new(profile("vllm")),
        CHAT,
        &chat(json!({"n": asked})),
    );
    assert_eq!(reply["choices"].as_array().unwrap().len(), given);
}

#[rstest]
#[case("openai", "GET", "/v1/models", 200)]
#[case("groq", "GET", "/openai/v1/models/openai/gpt-oss-20b", 200)]
#[case("openai", "GET", "/v1/modelsx", 404)]
#[case("openai", "DELETE", "/v1/models/mock", 404)]
#[case("openai", "POST", "/v1/responses/input_tokens", 200)]
#[case("mistral", "POST", "/v1/responses/input_tokens", 404)]
#[case("anthropic", "POST", "/v1/messages/count_tokens?beta=true", 200)]
#[case("gemini", "POST", "/v1beta/tunedModels/mine:countTokens", 200)]
#[case("bedrock", "POST", "/model/a.b%3A0/count-tokens", 200)]
fn models_and_counts_use_up_no_step(
    #[case] target: &str,
    #[case] method: &str,
    #[case] path: &str,
    #[case] status: u16,
) {
    let mock = Mock::new(profile(target));
    mock.play([Step::from(Fault::RateLimit)]);
    let (usual_path, body) = request(profile(target).api().wires[0], json!({}));
    assert_eq!(send(&mock, method, path, &body.to_string()).status, status);
    assert_eq!(
        send(&mock, "POST", usual_path, &body.to_string()).status,
        429
    );
}

#[test]
fn a_deep_request_is_counted_and_repeated_without_a_crash() {
    let mock = Mock::new(profile("openai"));
    for depth in [100, 127, 250, 500, 1000, 100_000] {
        let deep = "[".repeat(depth) + &"]".repeat(depth);
        let body = format!(r#"{{"model": "mock", "input": "Hello", "instructions": {deep}}}"#);
        assert!(matches!(
            send(&mock, "POST", RESPONSES, &body).status,
            200 | 400
        ));
    }
}
