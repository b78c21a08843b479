//! The client's streams as `futures::Stream`s.

use std::fmt::Debug;
use std::time::Duration;

use futures_util::{FutureExt, Stream, StreamExt, TryStreamExt};
use schemalect::client::{CallError, CallErrorKind, CancellationToken, Method, Output, Prompt};
use schemalect::mock::{Fault, Mock, Step};
use schemalect::{FieldError, Wire};
use serde_json::{Value, json};

use crate::support::{Bench, KEY, client_of, order, order_schema, patched, profile_of};

fn output() -> Output<Value> {
    Output::raw(&order_schema())
}

fn orders() -> Vec<Value> {
    ["large", "small", "large"]
        .map(|size| json!({"size": size, "toppings": ["ham"]}))
        .into()
}

/// The step that answers with `orders`, in the wire shape of the bench's provider.
fn orders_step(bench: &Bench) -> Step {
    let compiled = bench.client.compiled(&output(), Method::StreamArray);
    Step::value(compiled.unwrap().encode(&json!(orders())).unwrap())
}

/// Reads a stream on another task, which takes `Send` and `'static`.
async fn collect_elsewhere<T: Send + 'static>(
    stream: impl Stream<Item = Result<T, CallError>> + Unpin + Send + Debug + 'static,
) -> Vec<T> {
    assert!(!format!("{stream:?}").contains(KEY));
    tokio::spawn(stream.try_collect()).await.unwrap().unwrap()
}

/// The error that a stream ends with. It has to be its only one.
async fn last_error<T: Debug>(stream: impl Stream<Item = Result<T, CallError>>) -> CallErrorKind {
    // The limit makes a stream that repeats its error fail the test, and not hang it.
    let mut items: Vec<_> = stream.take(1000).collect().await;
    let error = items.pop().unwrap().unwrap_err();
    assert!(items.iter().all(Result::is_ok), "{items:?}");
    error.kind
}

#[tokio::test]
async fn elements_partial_values_and_patches_are_streams() {
    for bench in Bench::on_each_wire().await {
        bench.mock.play(orders_step(&bench));
        let elements = bench.client.stream_array(&output(), "Go").await.unwrap();
        assert_eq!(collect_elsewhere(elements).await, orders());

        bench.mock.play(Step::value(order()));
        let partials = bench.client.stream_object(&output(), "Go").await.unwrap();
        assert_eq!(collect_elsewhere(partials).await.last(), Some(&order()));

        let object = bench.client.stream_object(&output(), "Go").await.unwrap();
        let mut patches = object.into_patches();
        let as_json = patches.by_ref().map_ok(|patch| json!(patch));
        let operations: Vec<Value> = as_json.try_collect().await.unwrap();
        assert_eq!(patched(&operations), order());
        assert!(patches.next().await.is_none());
        assert_eq!(patches.finish().await.unwrap().value, order());
    }
}

#[tokio::test]
async fn a_stream_ends_after_its_first_error() {
    let bench = Bench::on(Wire::OpenaiChat).await;
    bench.mock.play(Step::from(Fault::Truncation));
    let mut partials = bench.client.stream_object(&output(), "Go").await.unwrap();
    assert_eq!(last_error(&mut partials).await, CallErrorKind::Truncated);
    assert_eq!(
        partials.finish().await.unwrap_err().kind,
        CallErrorKind::Truncated
    );

    let object = bench.client.stream_object(&output(), "Go").await.unwrap();
    assert_eq!(
        last_error(object.into_patches()).await,
        CallErrorKind::Truncated
    );

    // The second element breaks the rule, so the third is not given.
    let only_large = output().rule(|order| match order["size"].as_str() {
        Some("large") => Vec::new(),
        _ => vec![FieldError::new("/size", "must be large")],
    });
    bench.mock.play(orders_step(&bench));
    let elements = bench.client.stream_array(&only_large, "Go").await.unwrap();
    assert_eq!(last_error(elements).await, CallErrorKind::BusinessRule);
}

#[tokio::test]
async fn to_stop_waiting_for_an_item_loses_nothing() {
    let bench = Bench::on(Wire::OpenaiChat).await;
    let slow = Mock::new(profile_of(bench.wire)).pause(Duration::from_millis(2));
    slow.play(orders_step(&bench));
    let server = slow.start().await.unwrap();
    let client = client_of(bench.wire, server.url());

    let mut stream = client.stream_array(&output(), "Go").await.unwrap();
    let mut elements = Vec::new();
    let mut dropped_waits = 0;
    loop {
        // Each future is polled once and dropped. The trait and the inherent method take turns.
        let polled = match dropped_waits % 2 {
            0 => stream.try_next().now_or_never(),
            _ => stream.next().now_or_never(),
        };
        match polled.transpose().unwrap() {
            Some(Some(element)) => elements.push(element),
            Some(None) => break,
            None => dropped_waits += 1,
        }
        tokio::task::yield_now().await;
    }
    assert!(dropped_waits > 1);
    assert_eq!(elements, orders());
}

#[tokio::test]
async fn a_silent_stream_wakes_for_its_deadline_and_for_cancellation() {
    let mock = Mock::new(profile_of(Wire::OpenaiChat));
    mock.play(Step::from(Fault::Stall));
    let server = mock.start().await.unwrap();
    let client = client_of(Wire::OpenaiChat, server.url());

    let token = CancellationToken::new();
    let prompt = Prompt::new("Go").cancel_with(token.clone());
    let stream = client.stream_object(&output(), prompt).await.unwrap();
    let reading = tokio::spawn(last_error(stream));
    tokio::time::sleep(Duration::from_millis(50)).await;
    token.cancel();
    assert_eq!(reading.await.unwrap(), CallErrorKind::Cancelled);

    let impatient = client.timeout(Duration::from_secs(1));
    let stream = impatient.stream_object(&output(), "Go").await.unwrap();
    assert_eq!(last_error(stream).await, CallErrorKind::Timeout);
}
