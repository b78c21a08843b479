//! Values through the client on each wire, and what it does about failures and the key.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use rstest::rstest;
use schemalect::client::{CallErrorKind, CancellationToken, Client, Output, Prompt};
use schemalect::mock::{Fault, Mock, Step};
use schemalect::wire::{Framing, RecordedResponse};
use schemalect::{FieldError, Mode, Wire};
use serde_json::{Value, json};
use wiremock::matchers::any;
use wiremock::{MockServer, ResponseTemplate};

use crate::support::{Bench, KEY, client_of, get, mistaken, order, order_schema, patched, profile};

/// A map and an optional field, which most wires cannot carry as they are.
#[derive(Debug, PartialEq, serde::Deserialize, serde::Serialize, schemars::JsonSchema)]
struct Shelf {
    label: Option<String>,
    stock: BTreeMap<String, u8>,
}

fn shelf() -> Shelf {
    Shelf {
        label: None,
        stock: [("pears".to_owned(), 3), ("æbler".to_owned(), 0)].into(),
    }
}

impl Bench {
    /// Makes the mock answer with a value that is given in the user's shape.
    fn mean<T>(&self, output: &Output<T>, value: Value) {
        let method = match value {
            Value::Array(_) => schemalect::client::Method::GenerateArray,
            _ => schemalect::client::Method::GenerateObject,
        };
        let compiled = self.client.compiled(output, method).unwrap();
        self.mock
            .play(Step::value(compiled.encode(&value).unwrap()));
    }
}

#[tokio::test]
async fn an_object_is_generated() {
    for bench in Bench::on_each_wire().await {
        let output = Output::<Shelf>::of();
        bench.mean(&output, json!(shelf()));
        let generated = bench.client.generate_object(&output, "Go").await.unwrap();
        assert_eq!(
            (generated.value, generated.mode, generated.trace.len()),
            (shelf(), Mode::Schema, 1)
        );
        assert!(
            generated.usage.input > 0 && generated.usage.output > 0,
            "{}",
            bench.wire
        );
    }
}

#[tokio::test]
async fn an_object_is_streamed_as_partial_values_or_as_patches() {
    for bench in Bench::on_each_wire().await {
        let output = Output::<Shelf>::of();
        bench.mean(&output, json!(shelf()));
        let mut stream = bench.client.stream_object(&output, "Go").await.unwrap();
        let mut last = Value::Null;
        while let Some(partial) = stream.next().await.unwrap() {
            last = partial.clone();
        }
        assert_eq!(last["stock"], json!(shelf().stock), "{}", bench.wire);
        assert_eq!(stream.finish().await.unwrap().value, shelf());

        let mut stream = bench.client.stream_object(&output, "Go").await.unwrap();
        let mut all = Vec::new();
        while let Some(patches) = stream.next_patches().await.unwrap() {
            all.extend(patches.iter().map(|patch| json!(patch)));
        }
        assert_eq!(
            serde_json::from_value::<Shelf>(patched(&all)).unwrap(),
            shelf()
        );
    }
}

#[tokio::test]
async fn an_array_comes_whole_or_an_element_at_a_time() {
    for bench in Bench::on_each_wire().await {
        let output = Output::<Shelf>::of();
        let shelves = [shelf(), shelf(), shelf()];
        bench.mean(&output, json!(shelves));
        assert_eq!(
            bench
                .client
                .generate_array(&output, "Go")
                .await
                .unwrap()
                .value,
            shelves
        );
        let mut stream = bench.client.stream_array(&output, "Go").await.unwrap();
        let mut elements = Vec::new();
        while let Some(element) = stream.next().await.unwrap() {
            elements.push(element);
        }
        assert_eq!(elements, shelves, "{}", bench.wire);
    }
}

#[rstest]
#[tokio::test]
async fn each_mode_gives_the_value(
    #[values(Mode::Schema, Mode::Tool, Mode::Json, Mode::Prompt)] mode: Mode,
    #[values(false, true)] streamed: bool,
) {
    for bench in Bench::on_each_wire().await {
        let output = Output::raw(&order_schema()).mode(mode);
        bench.mean(&output, order());
        assert_eq!(
            get(&bench.client, &output, streamed).await,
            Ok(order()),
            "{}",
            bench.wire
        );
        let request = bench.last_request().body.to_string();
        assert_eq!(
            request.contains("\"tools\""),
            mode == Mode::Tool,
            "{request}"
        );
        assert_eq!(
            request.contains("Answer with only"),
            matches!(mode, Mode::Json | Mode::Prompt)
                || (mode == Mode::Schema && bench.wire == Wire::OllamaChat),
            "{request}"
        );
    }
}

#[rstest]
#[tokio::test]
async fn an_invalid_reply_goes_back_once(#[values(Mode::Schema, Mode::Tool)] mode: Mode) {
    let faulty = json!({"size": "huge", "toppings": 3});
    let faulty = match mode {
        Mode::Tool => Step::default().call("answer", faulty),
        _ => Step::text(faulty.to_string()),
    };
    for bench in Bench::on_each_wire().await {
        let output = Output::raw(&order_schema()).mode(mode);
        bench.mock.play([faulty.clone(), Step::value(order())]);
        let generated = bench.client.generate_object(&output, "Go").await.unwrap();
        assert_eq!((generated.value, generated.trace.len()), (order(), 2));
        assert!(
            bench.last_request().body.to_string().contains("- /size: "),
            "{}",
            bench.wire
        );

        bench.mock.play(faulty.clone());
        let error = bench
            .client
            .generate_object(&output, "Go")
            .await
            .unwrap_err();
        assert_eq!(
            (error.kind, error.errors.len()),
            (CallErrorKind::InvalidValue, 2),
            "{error}"
        );
        assert_eq!(bench.statuses(), [200; 4]);
    }
}

#[tokio::test]
async fn a_business_rule_is_corrected_like_the_schema_and_fails_as_itself() {
    let output = Output::raw(&order_schema()).rule(|order| {
        if order["size"] == "small" {
            vec![FieldError::new("/size", "is sold out")]
        } else {
            Vec::new()
        }
    });
    let small = json!({"size": "small", "toppings": []});
    let bench = Bench::on(Wire::OpenaiChat).await;
    bench
        .mock
        .play([Step::value(small.clone()), Step::value(order())]);
    assert_eq!(get(&bench.client, &output, false).await, Ok(order()));
    assert!(
        bench
            .last_request()
            .body
            .to_string()
            .contains("is sold out")
    );

    bench.mean(&output, small.clone());
    for streamed in [false, true] {
        assert_eq!(
            get(&bench.client, &output, streamed)
                .await
                .unwrap_err()
                .kind,
            CallErrorKind::BusinessRule
        );
    }
    bench.mean(&output, json!([order(), small]));
    let error = bench
        .client
        .generate_array(&output, "Go")
        .await
        .unwrap_err();
    assert_eq!(error.errors, [FieldError::new("/1/size", "is sold out")]);
}

#[rstest]
#[tokio::test]
async fn passing_failures_are_tried_again(#[values(false, true)] streamed: bool) {
    let bench = Bench::on(Wire::OpenaiChat).await;
    let output = Output::raw(&order_schema());
    bench.mock.play([
        Fault::ServerError.into(),
        Fault::RateLimit.into(),
        Step::value(order()),
    ]);
    assert_eq!(get(&bench.client, &output, streamed).await, Ok(order()));
    assert_eq!(bench.statuses(), [500, 429, 200]);
}

#[tokio::test]
async fn the_tries_run_out() {
    let bench = Bench::on(Wire::Gemini).await;
    bench.mock.play(Step::from(Fault::ServerError));
    let error = get(
        &bench.client.clone().tries(2),
        &Output::raw(&order_schema()),
        false,
    )
    .await
    .unwrap_err();
    assert_eq!(
        (error.kind, bench.statuses()),
        (CallErrorKind::Server, vec![500, 500])
    );
}

#[tokio::test]
async fn a_refused_schema_is_never_sent_again() {
    let mock = Mock::new(profile("openai"));
    let server = mock.wiremock().await;
    let client = Client::new(mistaken(), "mock")
        .base_url(server.uri())
        .api_key(KEY);
    let error = get(&client, &Output::raw(&order_schema()), false)
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind, error.status, mock.requests().len()),
        (CallErrorKind::RefusedSchema, Some(400), 1)
    );
    assert!(
        error.message.contains("'uniqueItems' is not permitted"),
        "{error}"
    );
}

#[tokio::test]
async fn a_silent_provider_is_left_on_a_timeout_or_a_cancellation() {
    let bench = Bench::on(Wire::OpenaiChat).await;
    let output = Output::raw(&order_schema());
    bench.mock.play(Step::from(Fault::Stall));
    let hasty = bench.client.clone().timeout(Duration::from_millis(50));
    assert_eq!(
        get(&hasty, &output, false).await.unwrap_err().kind,
        CallErrorKind::Timeout
    );

    let token = CancellationToken::new();
    let call = bench
        .client
        .generate_object(&output, Prompt::new("Go").cancel_with(token.clone()));
    let (result, ()) = tokio::join!(call, async { token.cancel() });
    assert_eq!(result.unwrap_err().kind, CallErrorKind::Cancelled);
}

#[rstest]
#[case::refused_key(401, json!({"error": {"message": format!("Incorrect API key: {KEY}")}}))]
#[case::inside_a_200(200, json!({"error": {"message": format!("No quota for {KEY}")}}))]
#[case::refusal(200, json!({"choices": [{"message": {"refusal": KEY}, "finish_reason": "stop"}]}))]
#[tokio::test]
async fn the_key_shows_nowhere(#[case] status: u16, #[case] body: Value) {
    let bench = Bench::on(Wire::OpenaiChat).await;
    let tape = Arc::new(Mutex::new(Vec::new()));
    let response = RecordedResponse::new(status, Framing::Whole, body.to_string().as_bytes());
    bench.mock.play(Step {
        response: Some(response),
        ..Step::default()
    });
    let recorded = tape.clone();
    let client = bench
        .client
        .clone()
        .tries(1)
        .record(move |exchange| recorded.lock().unwrap().push(exchange));
    let error = get(&client, &Output::raw(&order_schema()), false)
        .await
        .unwrap_err();
    assert_eq!(tape.lock().unwrap().len(), 1);
    let shown = format!(
        "{client:?} {error} {error:?} {tape:?} {:?}",
        bench.mock.requests()
    );
    assert!(
        shown.contains("REDACTED") && !shown.contains(KEY),
        "{shown}"
    );
}

#[tokio::test]
async fn the_key_does_not_follow_a_redirect_to_another_origin() {
    let first = MockServer::start().await;
    let second = MockServer::start().await;
    let redirect = ResponseTemplate::new(307).insert_header("location", second.uri());
    wiremock::Mock::given(any())
        .respond_with(redirect)
        .mount(&first)
        .await;
    for &wire in Wire::ALL {
        let client = client_of(wire, first.uri()).tries(1);
        let error = get(&client, &Output::raw(&order_schema()), false)
            .await
            .unwrap_err();
        assert_eq!(
            (error.kind, error.status),
            (CallErrorKind::Transport, Some(307))
        );
    }
    assert!(second.received_requests().await.unwrap().is_empty());
}

#[tokio::test]
async fn without_a_key_nothing_is_sent() {
    let bench = Bench::on(Wire::AnthropicMessages).await;
    let error = get(
        &bench.client.clone().api_key(""),
        &Output::raw(&order_schema()),
        false,
    )
    .await
    .unwrap_err();
    assert_eq!(
        (error.kind, bench.statuses().len()),
        (CallErrorKind::Setup, 0)
    );
    assert!(error.message.contains("ANTHROPIC_API_KEY"));
}

#[tokio::test]
async fn the_mock_obeys_an_enum_that_is_too_large_to_send() {
    let codes: Vec<String> = (0..1200).map(|number| format!("code-{number}")).collect();
    let schema =
        json!({"type": "object", "properties": {"code": {"enum": codes}}, "required": ["code"]});
    let bench = Bench::on(Wire::OpenaiChat).await;
    let generated = bench
        .client
        .generate_object(&Output::raw(&schema), "Pick one")
        .await
        .unwrap();
    assert!(codes.iter().any(|code| generated.value["code"] == *code));
    assert_eq!(generated.trace.len(), 1);
}
