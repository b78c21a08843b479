//! The gateway, between a bare HTTP client and an upstream on loopback.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use rstest::rstest;
use schemalect::client::http_client_builder;
use schemalect::conform::{self, Settings, Status, Suite};
use schemalect::intercept::{Interceptor, NOTES_HEADER};
use schemalect::mock::{Mock, Step};
use schemalect::relay::gateway::{Gateway, Server};
use schemalect::wire::{Framing, Recording, ReplyReader};
use schemalect::{Profile, Strictness, Wire};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use wiremock::matchers::any;
use wiremock::{MockServer, ResponseTemplate};

use crate::requests::own_case;
use crate::support::{KEY, client_of, profile, profile_of};

const CHAT: &str = "/v1/chat/completions";
const WIRE_ARGUMENTS: &str = r#"{"room":"attic","levels":[{"key":"lamp","value":3}]}"#;
const ARGUMENTS: &str = r#"{"room":"attic","levels":{"lamp":3}}"#;
const PATIENCE: Duration = Duration::from_secs(20);

/// A gateway, with what it has written down.
struct Running {
    server: Server,
    notes: Arc<Mutex<Vec<String>>>,
    recordings: Arc<Mutex<Vec<Recording>>>,
}

impl Running {
    fn to(upstream: &str, profile: Profile) -> Self {
        let (notes, recordings) = (
            Arc::<Mutex<Vec<_>>>::default(),
            Arc::<Mutex<Vec<_>>>::default(),
        );
        let (noted, recorded) = (Arc::clone(&notes), Arc::clone(&recordings));
        let gateway = Gateway::new(Interceptor::new(profile, Strictness::AsWritten), upstream)
            .unwrap()
            .on_note(move |note| noted.lock().unwrap().push(note))
            .on_exchange(move |exchange| recorded.lock().unwrap().push(exchange));
        let server = gateway.start(([127, 0, 0, 1], 0).into()).unwrap();
        Running {
            server,
            notes,
            recordings,
        }
    }

    fn post(&self, path: &str, body: impl ToString) -> reqwest::RequestBuilder {
        let url = format!("{}{path}", self.server.url()).parse().unwrap();
        let http = http_client_builder(&url)
            .unwrap()
            .redirect(reqwest::redirect::Policy::none());
        let post = http.build().unwrap().post(url).body(body.to_string());
        post.bearer_auth(KEY)
            .header("anthropic-version", "2023-06-01")
    }
}

async fn answering(response: ResponseTemplate) -> (MockServer, Running) {
    let upstream = MockServer::start().await;
    upstream
        .register(wiremock::Mock::given(any()).respond_with(response))
        .await;
    let gateway = Running::to(&upstream.uri(), profile("openai"));
    (upstream, gateway)
}

fn calling(arguments: &str) -> Value {
    let function = json!({"name": "lights_dim", "arguments": arguments});
    json!({"choices": [{"message": {"tool_calls": [{"id": "a", "function": function}]}}]})
}

fn with_a_tool() -> Value {
    own_case("chat-second-turn").body
}

#[rstest]
#[tokio::test]
async fn a_second_turn_that_the_provider_refuses_goes_through(
    #[values(
        "chat",
        "responses",
        "anthropic",
        "gemini",
        "bedrock",
        "invoke",
        "raw-predict"
    )]
    name: &str,
    #[values(false, true)] is_streamed: bool,
) {
    let case = own_case(&format!("{name}-second-turn"));
    let (mut body, mut path) = (case.body.clone(), case.path());
    match case.wire {
        _ if !is_streamed => {}
        Wire::Gemini => path = path.replace("generateContent", "streamGenerateContent?alt=sse"),
        Wire::BedrockConverse => path += "-stream",
        _ if name == "invoke" => path += "-with-response-stream",
        _ if name == "raw-predict" => path = path.replace(":rawPredict", ":streamRawPredict"),
        _ => body["stream"] = true.into(),
    }
    let calls = json!({"calls": [{"name": "lights_dim", "arguments": WIRE_ARGUMENTS.parse::<Value>().unwrap()}]});
    let mock = Mock::new(case.profile());
    let upstream = mock
        .play([serde_json::from_value::<Step>(calls).unwrap()])
        .start()
        .await
        .unwrap();
    let gateway = Running::to(&upstream.url(), case.profile());

    let response = gateway.post(&path, &body).send().await.unwrap();
    let framing = Framing::of(response.headers()["content-type"].to_str().unwrap());
    let mut reader = ReplyReader::new(case.wire, framing);
    reader.push(&response.bytes().await.unwrap()).unwrap();
    let call = reader.finish().unwrap().calls.remove(0);
    assert_eq!((&*call.name, &*call.arguments), ("lights/dim", ARGUMENTS));

    // The recording is the provider's side, and the same bytes come out however they are cut.
    let recording = gateway.recordings.lock().unwrap().remove(0);
    assert!(
        !schemalect::replay::replay(&recording, None)
            .unwrap()
            .fails(&[])
    );
    let mapping = case.rewritten(Strictness::AsWritten).unwrap().mapping;
    let bytes = recording.response.bytes().1;
    let mapped = |length: usize| {
        let mut mapper = mapping.reply(framing.content_type());
        let pieces: Vec<_> = bytes
            .chunks(length)
            .map(|piece| mapper.push(piece).unwrap())
            .collect();
        [pieces.concat(), mapper.finish().bytes].concat()
    };
    assert_eq!(mapped(1), mapped(usize::MAX));
}

#[tokio::test]
async fn a_sound_endpoint_stays_sound_behind_it() {
    for &wire in Wire::ALL {
        let upstream = Mock::new(profile_of(wire)).start().await.unwrap();
        let gateway = Running::to(&upstream.url(), profile_of(wire));
        let suite = Suite::new(client_of(wire, gateway.server.url()), Settings::default()).unwrap();
        let run = suite
            .run(&conform::Case::of_the_wire(), || {})
            .await
            .unwrap();
        let faulty = run
            .cells
            .iter()
            .find(|cell| !matches!(cell.status, Status::Passed | Status::NotOffered));
        assert!(faulty.is_none(), "{faulty:#?}");
    }
}

#[rstest]
#[case::no_schema(CHAT, r#"{ "model": "m",  "messages": [], "seed": 1.50 }"#)]
#[case::nothing_to_change(
    CHAT,
    r#"{ "model": "m", "tools": [ {"type": "function", "function": {"name": "a"}} ] }"#
)]
#[case::no_json(CHAT, "{ broken")]
#[case::another_path("/v1/embeddings?a=%20b", r#"{"tools": [{"name": "a b"}]}"#)]
#[tokio::test]
async fn what_needs_no_change_passes_untouched(#[case] path: &str, #[case] body: &str) {
    let reply = "{ \"choices\" : [ ] }";
    let (upstream, gateway) = answering(
        ResponseTemplate::new(200)
            .insert_header("x-left", "9")
            .set_body_raw(reply, "application/json"),
    )
    .await;
    let response = gateway
        .post(path, body)
        .header("x-team", "blue")
        .send()
        .await
        .unwrap();
    assert_eq!(response.headers()["x-left"], "9");
    assert_eq!(response.text().await.unwrap(), reply);
    let sent = upstream.received_requests().await.unwrap().remove(0);
    assert_eq!(String::from_utf8(sent.body).unwrap(), body);
    assert!(sent.url.as_str().ends_with(path));
    assert_eq!(sent.headers["x-team"], "blue");
    assert_eq!(sent.headers["authorization"], format!("Bearer {KEY}"));
}

#[rstest]
#[tokio::test]
async fn an_error_or_a_redirect_passes_and_is_not_tried_again(
    #[values(307, 429, 500)] status: u16,
) {
    let (upstream, gateway) = answering(
        ResponseTemplate::new(status)
            .insert_header("location", "/elsewhere")
            .set_body_string("Not now"),
    )
    .await;
    let response = gateway.post(CHAT, with_a_tool()).send().await.unwrap();
    assert_eq!(response.status(), status);
    assert_eq!(response.text().await.unwrap(), "Not now");
    assert_eq!(upstream.received_requests().await.unwrap().len(), 1);
}

#[tokio::test]
async fn comments_and_line_endings_of_a_stream_pass() {
    let stream = ": hello\r\n\r\nid: 7\r\ndata: { \"choices\": [] }\r\n\r\ndata: [DONE]\r\n\r\n";
    let (_upstream, gateway) =
        answering(ResponseTemplate::new(200).set_body_raw(stream, "text/event-stream")).await;
    let response = gateway.post(CHAT, with_a_tool()).send().await.unwrap();
    assert_eq!(response.text().await.unwrap(), stream);
}

#[tokio::test]
async fn an_invalid_value_goes_on_with_its_fault_in_a_header_and_the_log() {
    let reply = calling(r#"{"room": ["é\n"], "levels": [{"key": "fan", "value": "1"}]}"#);
    let (_upstream, gateway) = answering(ResponseTemplate::new(200).set_body_json(reply)).await;
    let response = gateway.post(CHAT, with_a_tool()).send().await.unwrap();
    let notes: Value = response.headers()[NOTES_HEADER]
        .to_str()
        .unwrap()
        .parse()
        .unwrap();
    let places: Vec<_> = notes
        .as_array()
        .unwrap()
        .iter()
        .map(|note| json!([note["kind"], note["tool"], note["path"]]))
        .collect();
    assert_eq!(
        json!(places),
        json!([
            ["fault", "lights/dim", "/room"],
            ["repair", "lights/dim", "/levels/fan"]
        ])
    );
    assert!(
        response
            .text()
            .await
            .unwrap()
            .contains(r#"\"levels\":{\"fan\":1}"#)
    );
    assert!(
        gateway.notes.lock().unwrap()[0]
            .starts_with("/v1/chat/completions: fault in `lights/dim` at /room")
    );
}

#[tokio::test]
async fn a_stream_under_another_content_type_is_mapped_too() {
    let stream = format!("data: {}\n\ndata: [DONE]\n\n", calling(WIRE_ARGUMENTS))
        .replace("message", "delta");
    let (_upstream, gateway) = answering(ResponseTemplate::new(200).set_body_string(stream)).await;
    let response = gateway.post(CHAT, with_a_tool()).send().await.unwrap();
    assert!(
        response
            .text()
            .await
            .unwrap()
            .contains(&json!(ARGUMENTS).to_string())
    );
}

#[tokio::test]
async fn a_map_that_a_framework_has_closed_is_noted() {
    let (_upstream, gateway) = answering(ResponseTemplate::new(500)).await;
    let mut body = with_a_tool();
    gateway.post(CHAT, &body).send().await.unwrap();
    body["tools"][0]["function"]["parameters"]["properties"]["levels"]["additionalProperties"] =
        false.into();
    gateway.post(CHAT, &body).send().await.unwrap();
    let notes = gateway.notes.lock().unwrap();
    assert!(
        matches!(&notes[..], [only] if only.contains("#/properties/levels allows no key")),
        "{notes:?}"
    );
}

async fn refusal(request: reqwest::RequestBuilder) -> (u16, String) {
    let response = request.send().await.unwrap();
    let status = response.status().as_u16();
    let body: Value = response.text().await.unwrap().parse().unwrap();
    (
        status,
        body["error"]["message"].as_str().unwrap().to_owned(),
    )
}

#[tokio::test]
async fn what_cannot_be_sent_is_refused_in_the_wires_form() {
    let (upstream, gateway) = answering(ResponseTemplate::new(200)).await;
    let mut body = with_a_tool();
    body["tools"][0]["function"]["parameters"]["properties"]["room"] =
        json!({"$ref": "#/$defs/gone"});
    let (status, message) = refusal(gateway.post(CHAT, body)).await;
    assert!(
        status == 400 && message.contains("`lights/dim`") && message.contains("/properties/room"),
        "{message}"
    );

    let mut signed = gateway.post(CHAT, with_a_tool()).build_split();
    let headers = signed.1.as_mut().unwrap().headers_mut();
    headers.insert(
        "authorization",
        "AWS4-HMAC-SHA256 Credential=any".parse().unwrap(),
    );
    let (status, message) = refusal(reqwest::RequestBuilder::from_parts(
        signed.0,
        signed.1.unwrap(),
    ))
    .await;
    assert!(status == 400 && message.contains("SigV4"), "{message}");
    assert!(upstream.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn a_broken_reference_that_the_provider_passes_over_stays() {
    let mock = Mock::new(profile("anthropic"));
    let upstream = mock.start().await.unwrap();
    let schema = json!({"type": "object", "properties": {"next": {"$ref": "#/$defs/gone"}}});
    let body = json!({"model": "m", "max_tokens": 9, "messages": [{"role": "user", "content": "Go"}], "tools": [{"name": "a", "input_schema": schema}]});
    let gateway = Running::to(&upstream.url(), profile("anthropic"));
    assert_eq!(
        gateway
            .post("/v1/messages", &body)
            .send()
            .await
            .unwrap()
            .status(),
        200
    );
    assert_eq!(mock.requests()[0].body, body);
}

#[tokio::test]
async fn a_reply_that_cannot_be_mapped_is_no_success() {
    let (_upstream, gateway) =
        answering(ResponseTemplate::new(200).insert_header("content-encoding", "br")).await;
    assert_eq!(refusal(gateway.post(CHAT, with_a_tool())).await.0, 502);
}

#[tokio::test]
async fn no_key_is_written_down() {
    let keys = format!("{KEY} key-in-a-query key-of-a-tool key-in-a-url key-in-a-header");
    let (_upstream, gateway) = answering(
        ResponseTemplate::new(200).set_body_json(calling(&json!({"room": [keys]}).to_string())),
    )
    .await;
    let mut body = with_a_tool();
    body["tools"]
        .as_array_mut()
        .unwrap()
        .push(json!({"type": "mcp", "authorization": "key-of-a-tool",
"server_url": "http://127.0.0.1/mcp?t=key-in-a-url", "headers": {"X-Pat": "key-in-a-header"}}));
    let response = gateway
        .post(&format!("{CHAT}?key=key-in-a-query"), body)
        .send()
        .await
        .unwrap();
    assert!(response.text().await.unwrap().contains(KEY));
    let written = json!([
        *gateway.notes.lock().unwrap(),
        *gateway.recordings.lock().unwrap()
    ])
    .to_string();
    assert!(
        written.contains("REDACTED") && !keys.split(' ').any(|key| written.contains(key)),
        "{written}"
    );
}

/// Starts a stream, and gives the app's response with the upstream's socket.
async fn endless_stream() -> (reqwest::Response, TcpStream, Running) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let gateway = Running::to(
        &format!("http://{}", listener.local_addr().unwrap()),
        profile("openai"),
    );
    let answer = async {
        let (mut socket, _) = listener.accept().await.unwrap();
        assert!(socket.read(&mut [0; 65536]).await.unwrap() > 0);
        let head = b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n: begun\n\n";
        socket.write_all(head).await.unwrap();
        socket
    };
    let (response, socket) = tokio::join!(gateway.post(CHAT, with_a_tool()).send(), answer);
    (response.unwrap(), socket, gateway)
}

#[tokio::test]
async fn an_app_that_leaves_cancels_the_upstream() {
    let (response, mut socket, _gateway) = endless_stream().await;
    drop(response);
    assert!(
        timeout(PATIENCE, socket.read_to_end(&mut Vec::new()))
            .await
            .is_ok()
    );
}

#[tokio::test]
async fn an_app_that_does_not_read_stops_the_upstream() {
    let (_response, mut socket, _gateway) = endless_stream().await;
    let comment = format!(": {}\n\n", "x".repeat(1 << 20));
    // The sockets' buffers take some megabytes.
    for _ in 0..60 {
        if timeout(Duration::from_secs(1), socket.write_all(comment.as_bytes()))
            .await
            .is_err()
        {
            return;
        }
    }
    panic!("the gateway read on");
}

#[rstest]
#[case("-t azure", "give --upstream")]
#[case("-t openai --upstream localhost:9", "http://")]
#[case("-t openai --upstream http://me:hush@127.0.0.1:9", "holds no key")]
#[case(
    "-t openai --upstream http://127.0.0.1:9 --port 9",
    "this very address"
)]
fn the_command_refuses_an_upstream_that_cannot_work(#[case] options: &str, #[case] cause: &str) {
    crate::cli::folder()
        .run(&format!("gateway {options}"))
        .assert(2, &[cause]);
}
