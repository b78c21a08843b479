//! A conformance run passes where all is well, and fails where it is not.

use schemalect::mock::Fault;
use schemalect::verify::{Cell, Flow, Status, Verifier, built_in};
use schemalect::{Document, Profile};
use serde_json::json;

use crate::support::{mistaken, order_schema, profile};

async fn run(verifier: &Verifier) -> Vec<Cell> {
    verifier
        .run(&Document::of_schema(order_schema().to_string()), Flow::ALL)
        .await
}

#[track_caller]
fn assert_all_fail(cells: &[Cell], words: &str) {
    assert_eq!(cells.len(), Flow::ALL.len());
    for cell in cells {
        assert_eq!(cell.status, Status::Failed, "{}", cell.flow);
        assert!(
            cell.message.as_ref().unwrap().contains(words),
            "{:?}",
            cell.message
        );
        assert!(!cell.exchanges.is_empty());
    }
}

#[test]
fn an_unknown_flow_or_fault_is_told_with_those_that_exist() {
    assert_eq!(
        "walk".parse::<Flow>().unwrap_err(),
        "`walk` is none of: generate, stream, elements, tool, streamed-tool"
    );
    let unknown_fault = "fire".parse::<Fault>().unwrap_err();
    assert!(unknown_fault.starts_with("`fire` is none of: refusal, truncation, "));
}

#[tokio::test]
async fn the_built_in_set_passes_on_every_profile() {
    for profile in Profile::all() {
        let verifier = Verifier::mocked(profile.clone(), profile.clone(), "mock")
            .await
            .unwrap();
        for (name, text) in built_in() {
            for Cell {
                flow,
                status,
                message,
                ..
            } in verifier
                .run(&Document::parse(&text, None).unwrap(), Flow::ALL)
                .await
            {
                let is_lacking =
                    matches!(flow, Flow::Stream | Flow::Elements) && !profile.api().streams_schema;
                let is_right =
                    status == Status::Passed || is_lacking && status == Status::NotOffered;
                assert!(
                    is_right,
                    "{name}, {flow} at {}: {message:?}",
                    profile.name()
                );
            }
        }
    }
}

#[tokio::test]
async fn a_flow_that_the_provider_lacks_is_not_passed() {
    let lacking =
        Profile::from_toml("name = 'lacking'\nextends = 'openai'\napi.streams_schema = false")
            .unwrap();
    let cells = run(&Verifier::mocked(lacking.clone(), lacking, "mock")
        .await
        .unwrap())
    .await;
    let skipped = cells
        .iter()
        .filter(|cell| cell.status == Status::NotOffered)
        .map(|cell| cell.flow);
    assert_eq!(skipped.collect::<Vec<_>>(), [Flow::Stream, Flow::Elements]);
}

#[tokio::test]
async fn it_fails_with_a_pass_switched_off() {
    let verifier = Verifier::mocked(mistaken(), profile("openai"), "mock")
        .await
        .unwrap();
    assert_all_fail(&run(&verifier).await, "'uniqueItems' is not permitted");
}

#[tokio::test]
async fn it_fails_with_a_wrong_value_mapping() {
    let mut verifier = Verifier::mocked(profile("openai"), profile("openai"), "mock")
        .await
        .unwrap();
    // A valid value, so that only the comparison with the one that was meant can tell.
    verifier.encode = |compiled, value| {
        let other = json!({"size": "small", "toppings": ["something else"]});
        compiled.encode(&if value.is_array() {
            json!([other, other])
        } else {
            other
        })
    };
    assert_all_fail(&run(&verifier).await, "the mock meant");
}
