//! A reply goes back to the user's names and shapes, whole and event by event.

use rstest::rstest;
use schemalect::mock::{Mock, MockRequest, Step};
use schemalect::rewrite::{Event, Mapping, Reading, rewrite_request};
use schemalect::{Layer, Purpose, Strictness, Wire};
use serde_json::{Value, json};

use crate::requests::{Case, own_case};
use crate::support::HEADERS;

const WIRE_ARGUMENTS: &str = r#"{"room":"attic","levels":[{"key":"lamp","value":3}]}"#;
const ARGUMENTS: &str = r#"{"room":"attic","levels":{"lamp":3}}"#;

fn mapping_of(case: &Case) -> Mapping {
    case.rewritten(Strictness::AsWritten).unwrap().mapping
}

/// A request whose output has the schema that the tool of the second turns has.
fn asking_for_output(wire: Wire) -> Case {
    let schema = own_case("strict-tool").body["tools"][0]["function"]["parameters"].take();
    let format = json!({"type": "json_schema", "name": "room", "strict": true, "schema": schema});
    let (id, key, value) = match wire {
        Wire::OpenaiChat => return own_case("strict-output"),
        Wire::BedrockConverse => return own_case("bedrock-output"),
        Wire::OllamaChat => return own_case("ollama-output"),
        Wire::GeminiInteractions => return own_case("interactions-output"),
        Wire::OpenaiResponses => ("output-without-a-name", "text", json!({"format": format})),
        Wire::AnthropicMessages => ("no-max-tokens", "output_config", json!({"format": format})),
        Wire::Gemini => (
            "closed-object-in-response-schema",
            "generation_config",
            json!({"response_schema": schema}),
        ),
    };
    let mut case = own_case(id);
    case.body[key] = value;
    if wire == Wire::AnthropicMessages {
        case.body["max_tokens"] = 64.into();
    }
    case
}

/// The chunks of the mock's reply to the rewritten request.
fn reply_to(case: &Case, step: Step, is_streamed: bool) -> Vec<Vec<u8>> {
    let mut body = case.rewritten(Strictness::AsWritten).unwrap().body;
    let mut path = case.path();
    match case.wire {
        _ if !is_streamed => {}
        Wire::Gemini => path = path.replace("generateContent", "streamGenerateContent?alt=sse"),
        Wire::BedrockConverse => path += "-stream",
        _ => body["stream"] = true.into(),
    }
    let request = MockRequest {
        method: "POST",
        path: &path,
        headers: HEADERS,
        body: &body.to_string().into_bytes(),
    };
    let response = Mock::new(case.profile()).play([step]).respond(request);
    assert_eq!(
        response.status,
        200,
        "{}",
        String::from_utf8_lossy(&response.chunks[0])
    );
    response.chunks
}

/// The mock sends one event in each chunk.
fn event_in(chunk: &[u8], wire: Wire) -> Option<Event> {
    let payload = match wire {
        Wire::BedrockConverse => {
            let header_bytes = u32::from_be_bytes(chunk[4..8].try_into().unwrap()) as usize;
            &chunk[12 + header_bytes..chunk.len() - 4]
        }
        Wire::OllamaChat => chunk,
        _ => str::from_utf8(chunk)
            .unwrap()
            .split_once("data: ")?
            .1
            .as_bytes(),
    };
    let is_stop = String::from_utf8_lossy(chunk).contains("contentBlockStop");
    let name = if is_stop { "contentBlockStop" } else { "" }.to_owned();
    Some(Event {
        name,
        data: serde_json::from_slice(payload).ok()?,
    })
}

fn mapped_events(
    mapping: &Mapping,
    events: impl IntoIterator<Item = Event>,
) -> (Vec<Value>, Vec<Reading>) {
    let mut mapper = mapping.events();
    let mut sent: Vec<Event> = events
        .into_iter()
        .flat_map(|event| mapper.push(event))
        .collect();
    let end = mapper.finish();
    sent.extend(end.events);
    (
        sent.into_iter().map(|event| event.data).collect(),
        end.readings,
    )
}

/// The text and the calls that a client reads in these bodies or events.
fn read(wire: Wire, events: &[Value], is_streamed: bool) -> (String, Vec<(String, String)>) {
    use schemalect::wire::{Framing, ReplyReader};
    let mut reader = ReplyReader::new(
        wire,
        if is_streamed {
            Framing::Events
        } else {
            Framing::Whole
        },
    );
    for event in events {
        let bytes = if is_streamed {
            format!("data: {event}\n\n")
        } else {
            event.to_string()
        };
        reader.push(bytes.as_bytes()).unwrap();
    }
    let reply = reader.finish().unwrap();
    (
        reply.text,
        reply
            .calls
            .into_iter()
            .map(|call| (call.name, call.arguments))
            .collect(),
    )
}

fn round_trip(case: &Case, step: Step, is_streamed: bool) -> (Vec<Value>, Vec<Reading>) {
    let chunks = reply_to(case, step, is_streamed);
    if is_streamed {
        return mapped_events(
            &mapping_of(case),
            chunks.iter().filter_map(|chunk| event_in(chunk, case.wire)),
        );
    }
    let mut reply: Value = serde_json::from_slice(&chunks[0]).unwrap();
    let readings = mapping_of(case).restore(&mut reply);
    (vec![reply], readings)
}

fn calling(arguments: &[&str]) -> Step {
    let calls = arguments
        .iter()
        .map(|text| json!({"name": "lights_dim", "arguments": text.parse::<Value>().unwrap()}));
    serde_json::from_value(json!({"calls": calls.collect::<Value>()})).unwrap()
}

#[rstest]
fn calls_come_back_in_the_users_shape_with_their_faults_beside_them(
    #[values("chat", "responses", "anthropic", "gemini", "bedrock")] name: &str,
    #[values(false, true)] is_streamed: bool,
) {
    let case = own_case(&format!("{name}-second-turn"));
    let faulty = r#"{"room":[],"levels":[{"key":"fan","value":1}]}"#;
    let (events, readings) = round_trip(&case, calling(&[WIRE_ARGUMENTS, faulty]), is_streamed);
    let call = |arguments: &str| ("lights/dim".to_owned(), arguments.to_owned());
    assert_eq!(
        read(case.wire, &events, is_streamed).1,
        [call(ARGUMENTS), call(r#"{"room":[],"levels":{"fan":1}}"#)]
    );
    let [valid, invalid] = &readings[..] else {
        panic!("{readings:?}")
    };
    assert_eq!(valid.result.as_ref().unwrap().value.to_string(), ARGUMENTS);
    assert_eq!(invalid.result.as_ref().unwrap_err().errors[0].path, "/room");
    let said = json!(events).to_string();
    assert!(
        !said.contains("lights_dim") && !said.contains(r#"key\":\"lamp"#),
        "{said}"
    );
}

#[rstest]
fn an_answer_comes_back_in_the_users_shape(
    #[values(
        Wire::OpenaiChat,
        Wire::OpenaiResponses,
        Wire::AnthropicMessages,
        Wire::Gemini,
        Wire::BedrockConverse
    )]
    wire: Wire,
    #[values(false, true)] is_streamed: bool,
) {
    let case = asking_for_output(wire);
    let (events, readings) = round_trip(&case, Step::text(WIRE_ARGUMENTS), is_streamed);
    assert_eq!(read(wire, &events, is_streamed).0, ARGUMENTS);
    assert!(
        matches!(&readings[..], [only] if only.result.is_ok()),
        "{readings:?}"
    );
    let numbers: Vec<u64> = events
        .iter()
        .filter_map(|event| event["sequence_number"].as_u64())
        .collect();
    assert!(
        numbers.iter().copied().eq(0..numbers.len() as u64),
        "{numbers:?}"
    );

    let cut = &WIRE_ARGUMENTS[..30];
    let (events, readings) = round_trip(&case, Step::text(cut), is_streamed);
    let text = read(wire, &events, is_streamed).0;
    assert!(text.starts_with(r#"{"room":"attic","levels":"#) && text.parse::<Value>().is_err());
    assert!(
        matches!(&readings[..], [only] if only.result.is_err()),
        "{readings:?}"
    );
}

#[test]
fn a_reply_that_needs_no_mapping_keeps_its_bytes() {
    let call = json!({"function": {"name": "dim", "arguments": "{ \"room\" : \"attic\" }"}, "new_field": 1});
    let written = json!({"choices": [{"message": {"content": "Dimming.", "tool_calls": [call]}}]});
    let mut reply = written.clone();
    assert!(
        mapping_of(&own_case("plain-tool")).restore(&mut reply)[0]
            .result
            .is_ok()
    );
    assert_eq!(reply.to_string(), written.to_string());
}

#[test]
fn a_call_of_an_unknown_tool_is_a_fault_and_passes() {
    let written = json!({"content": [{"type": "tool_use", "name": "brighten", "input": {}}]});
    let mut reply = written.clone();
    let readings = mapping_of(&own_case("anthropic-second-turn")).restore(&mut reply);
    assert_eq!(
        readings[0].result.as_ref().unwrap_err().layer,
        Layer::Validate
    );
    assert_eq!(reply, written);
}

#[rstest]
#[case::no_index(json!(["no-index"]))]
#[case::shifting_index(json!(["shifting-index"]))]
#[case::late_name(json!(["late-name"]))]
#[case::object_arguments(json!(["object-arguments", "no-id"]))]
fn a_quirky_chat_stream_comes_back_too(#[case] quirks: Value) {
    let case = own_case("chat-second-turn");
    let mut step = calling(&[WIRE_ARGUMENTS, r#"{"room":"hall","levels":null}"#]);
    step.quirks = serde_json::from_value(quirks).unwrap();
    let (events, _) = round_trip(&case, step, true);
    let arguments: Vec<String> = read(case.wire, &events, true)
        .1
        .into_iter()
        .map(|(_, arguments)| arguments)
        .collect();
    assert_eq!(arguments, [ARGUMENTS, r#"{"room":"hall"}"#]);
}

#[test]
fn a_stream_that_stops_early_gives_up_what_was_held() {
    let piece =
        json!({"id": "r", "choices": [{"index": 0, "delta": {"content": "Here: {\"room"}}]});
    let (events, readings) = mapped_events(
        &mapping_of(&own_case("strict-output")),
        [Event {
            name: String::new(),
            data: piece,
        }],
    );
    assert_eq!(events[1]["choices"][0]["delta"]["content"], "Here: {\"room");
    assert_eq!(events[1]["id"], "r");
    assert!(readings[0].result.is_err());
}

#[test]
fn words_that_quote_json_and_calls_of_hosted_tools_pass() {
    let mut case = asking_for_output(Wire::AnthropicMessages);
    case.body["tools"] = json!([{"type": "bash_20250124", "name": "bash"}]);
    let written = json!({"content": [
        {"type": "text", "text": r#"I will look for {"room": "attic"} first."#},
        {"type": "tool_use", "name": "bash", "input": {"command": "ls"}},
    ]});
    let mut reply = written.clone();
    assert!(mapping_of(&case).restore(&mut reply).is_empty());
    assert_eq!(reply, written);
}

#[test]
fn a_name_that_is_streamed_in_parts_comes_back_whole() {
    let chunk = |function: Value, finish_reason: Value| Event {
        name: String::new(),
        data: json!({"choices": [{"delta": {"tool_calls": [{"index": 0, "function": function}]}, "finish_reason": finish_reason}]}),
    };
    let mut first = chunk(json!({"name": "lights"}), Value::Null);
    first.data["choices"][0]["delta"]["tool_calls"][0]["id"] = "c1".into();
    let chunks = [
        first,
        chunk(json!({"name": "_dim"}), Value::Null),
        chunk(json!({"arguments": WIRE_ARGUMENTS}), "tool_calls".into()),
    ];
    let (events, _) = mapped_events(&mapping_of(&own_case("chat-second-turn")), chunks);
    assert_eq!(
        read(Wire::OpenaiChat, &events, true).1,
        [("lights/dim".to_owned(), ARGUMENTS.to_owned())]
    );
}

#[test]
fn each_text_part_that_a_step_starts_with_is_mapped() {
    let schema =
        json!({"type": "object", "properties": {"a": {"enum": [true]}}, "required": ["a"]});
    let body =
        json!({"model": "m", "input": "Hi", "response_format": {"type": "text", "schema": schema}});
    let profile = schemalect::Profile::load("gemini").unwrap();
    let rewritten = rewrite_request(
        &body.to_string(),
        Wire::GeminiInteractions,
        &profile,
        Strictness::AsWritten,
    )
    .unwrap();
    let wire_text = profile
        .compile(&schema, Purpose::Output)
        .unwrap()
        .encode(&json!({"a": true}))
        .unwrap()
        .to_string();
    let parts =
        [&wire_text[..3], &wire_text[3..]].map(|text| json!({"type": "text", "text": text}));
    let start = json!({"event_type": "step.start", "index": 0, "step": {"type": "model_output", "content": parts}});
    let events = [start, json!({"event_type": "step.stop", "index": 0})];
    let (_, readings) = mapped_events(
        &rewritten.mapping,
        events.map(|data| Event {
            name: String::new(),
            data,
        }),
    );
    assert_eq!(
        readings[0].result.as_ref().unwrap().value,
        json!({"a": true})
    );
}
