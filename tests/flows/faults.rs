//! Every fault and quirk on every wire, over the streaming server.

use std::time::Duration;

use rstest::rstest;
use schemalect::client::{CallErrorKind, Output};
use schemalect::mock::{Fault, Mock, Scenario, Step};
use schemalect::{Mode, Quirk, Wire};
use serde_json::{Value, json};

use crate::support::{client_of, get, order, order_schema, profile_of};
use crate::tools::{converse, ordering};

fn expected(fault: Fault, streamed: bool) -> Result<Value, CallErrorKind> {
    Err(match fault {
        Fault::Fenced | Fault::WrongCase => return Ok(order()),
        Fault::Refusal => CallErrorKind::Refusal,
        Fault::Cut if !streamed => CallErrorKind::Transport,
        Fault::Truncation | Fault::Cut => CallErrorKind::Truncated,
        Fault::Stall => CallErrorKind::Timeout,
        Fault::ErrorInSuccess | Fault::ServerError => CallErrorKind::Server,
        Fault::RateLimit => CallErrorKind::RateLimit,
        Fault::Unenforced => CallErrorKind::InvalidValue,
        other => panic!("no outcome is known for {other}"),
    })
}

#[rstest]
#[tokio::test]
async fn a_fault_ends_in_its_error_or_the_right_value(
    #[values(Mode::Schema, Mode::Tool)] mode: Mode,
    #[values(false, true)] streamed: bool,
) {
    let output = Output::raw(&order_schema()).mode(mode).corrections(0);
    for &wire in Wire::ALL {
        let mock = Mock::new(profile_of(wire));
        let server = mock.start().await.unwrap();
        for &fault in Fault::ALL {
            let patience = Duration::from_millis(if fault == Fault::Stall { 300 } else { 30_000 });
            let client = client_of(wire, server.url()).tries(1).timeout(patience);
            mock.play(Step {
                fault: Some(fault),
                ..Step::value(order())
            });
            let result = get(&client, &output, streamed).await;
            let outcome = result.clone().map_err(|error| error.kind);
            let wanted = match (wire, fault) {
                // Ollama has no word for a refusal, and drops the keyword that a tool's value would break.
                (Wire::OllamaChat, Fault::Refusal) => Err(CallErrorKind::InvalidValue),
                (Wire::OllamaChat, Fault::Unenforced) if mode == Mode::Tool => Ok(order()),
                _ => expected(fault, streamed),
            };
            assert_eq!(outcome, wanted, "{fault} on {wire}: {result:?}");
            if fault == Fault::RateLimit {
                assert_eq!(
                    result.unwrap_err().retry_after,
                    Some(Duration::from_secs(1)),
                    "{wire}"
                );
            }
        }
    }
}

#[rstest]
#[tokio::test]
async fn a_quirk_changes_no_value_and_no_call(#[values(false, true)] streamed: bool) {
    let small = json!({"size": "small", "toppings": []});
    for &wire in Wire::ALL {
        let mock = Mock::new(profile_of(wire));
        let server = mock.start().await.unwrap();
        let client = client_of(wire, server.url()).tries(1);
        for &quirk in Quirk::ALL {
            let quirky = |step| Step {
                quirks: vec![quirk],
                ..step
            };
            mock.play(quirky(Step::value(order())));
            for mode in [Mode::Schema, Mode::Tool] {
                let output = Output::raw(&order_schema()).mode(mode).corrections(0);
                assert_eq!(
                    get(&client, &output, streamed).await,
                    Ok(order()),
                    "{quirk} on {wire} by {mode}"
                );
            }

            let calls = Step::default()
                .call("order", order())
                .call("order", small.clone());
            mock.play(Scenario {
                steps: vec![quirky(calls)],
                otherwise: quirky(Step::default()),
                ..Scenario::default()
            });
            let finished = converse(&client, &ordering(), "Go", streamed).await;
            let arguments = finished.map(|finished| {
                finished
                    .steps
                    .into_iter()
                    .map(|step| step.arguments)
                    .collect()
            });
            assert_eq!(
                arguments,
                Ok(vec![Some(order()), Some(small.clone())]),
                "{quirk} on {wire}"
            );
        }
    }
}
