//! Tool conversations through the client on each wire, streamed or not.

use std::convert::Infallible;
use std::future::ready;
use std::sync::Arc;
use std::time::Duration;

use rstest::rstest;
use schemalect::Wire;
use schemalect::client::{
    CallError, CallErrorKind, CancellationToken, Client, Finished, Prompt, Tool, Tools, raw_tool,
    tool,
};
use schemalect::mock::{Scenario, Step};
use schemalect::wire::Message;
use serde_json::{Value, json};
use tokio::sync::{Barrier, mpsc};

use crate::support::{Bench, order, order_schema};

const PATIENCE: Duration = Duration::from_secs(30);

/// A tool that answers with the size that was ordered.
pub fn ordering() -> Tools {
    let handler = |order: Value, _| ready(Ok::<_, Infallible>(order["size"].clone()));
    Tools::new([raw_tool(
        "order",
        "Orders a pizza",
        &order_schema(),
        handler,
    )])
}

pub async fn converse(
    client: &Client,
    tools: &Tools,
    prompt: impl Into<Prompt>,
    streamed: bool,
) -> Result<Finished, CallError> {
    if !streamed {
        return client.run_tools(tools, prompt).await;
    }
    let mut text = String::new();
    let finished = client
        .stream_tools(tools, prompt, |piece| text.push_str(piece))
        .await?;
    assert_eq!(text, finished.text);
    Ok(finished)
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Division {
    dividend: u8,
    divisor: u8,
}

fn divide() -> Tool {
    tool("divide", "Divides", |division: Division, _| {
        ready(
            division
                .dividend
                .checked_div(division.divisor)
                .ok_or("by zero"),
        )
    })
}

#[rstest]
#[tokio::test]
async fn a_tool_runs_and_its_result_goes_back(#[values(false, true)] streamed: bool) {
    for bench in Bench::on_each_wire().await {
        bench.mock.play([
            Step::default().call("order", order()),
            Step::text("It is on its way."),
        ]);
        let finished = converse(&bench.client, &ordering(), "Go", streamed)
            .await
            .unwrap();
        assert_eq!(finished.text, "It is on its way.", "{}", bench.wire);
        let [step] = &finished.steps[..] else {
            panic!("{:?}", finished.steps)
        };
        assert_eq!(
            (&step.arguments, step.result.as_deref()),
            (&Some(order()), Ok("large"))
        );
        assert_eq!(bench.statuses(), [200, 200]);
    }
}

#[rstest]
#[case::invalid_arguments("divide", json!({"dividend": 300, "divisor": 1}), "- /dividend: ", false)]
#[case::unknown_tool("multiply", json!({}), "The tools are: divide.", false)]
#[case::failing_handler("divide", json!({"dividend": 1, "divisor": 0}), "Error: by zero", true)]
#[tokio::test]
async fn the_model_is_told_what_went_wrong_and_can_correct_itself(
    #[case] name: &str,
    #[case] arguments: Value,
    #[case] told: &str,
    #[case] ran: bool,
    #[values(false, true)] streamed: bool,
) {
    for bench in Bench::on_each_wire().await {
        let corrected = Step::default().call("divide", json!({"dividend": 6, "divisor": 3}));
        bench
            .mock
            .play([Step::default().call(name, arguments.clone()), corrected]);
        let steps = converse(&bench.client, &Tools::new([divide()]), "Go", streamed)
            .await
            .unwrap()
            .steps;
        assert_eq!(
            (steps[0].arguments.is_some(), steps[1].result.as_deref()),
            (ran, Ok("2"))
        );
        assert!(
            bench.last_request().body.to_string().contains(told),
            "{}: {steps:?}",
            bench.wire
        );
    }
}

#[tokio::test]
async fn a_raw_handler_never_gets_invalid_arguments() {
    let (sender, mut received) = mpsc::unbounded_channel();
    let tools = Tools::new([raw_tool("order", "", &order_schema(), move |order, _| {
        ready(sender.send(order))
    })]);
    for bench in Bench::on_each_wire().await {
        bench
            .mock
            .play([Step::default().call("order", json!({"size": "huge", "toppings": []}))]);
        assert!(
            bench.client.run_tools(&tools, "Go").await.unwrap().steps[0]
                .result
                .is_err()
        );
    }
    assert!(received.try_recv().is_err());
}

#[rstest]
#[tokio::test]
async fn the_calls_of_one_reply_run_at_the_same_time(#[values(false, true)] streamed: bool) {
    let both = Arc::new(Barrier::new(2));
    let tools = Tools::new([raw_tool("order", "", &order_schema(), move |order, _| {
        let both = both.clone();
        async move {
            both.wait().await;
            Ok::<_, Infallible>(order["size"].clone())
        }
    })]);
    for bench in Bench::on_each_wire().await {
        let small = json!({"size": "small", "toppings": []});
        bench
            .mock
            .play([Step::default().call("order", order()).call("order", small)]);
        let finished = converse(&bench.client.timeout(PATIENCE), &tools, "Go", streamed)
            .await
            .unwrap();
        let results: Vec<_> = finished
            .steps
            .iter()
            .map(|step| step.result.as_deref())
            .collect();
        assert_eq!(results, [Ok("large"), Ok("small")], "{}", bench.wire);
    }
}

#[tokio::test]
async fn a_model_that_keeps_calling_meets_the_step_limit() {
    let bench = Bench::on(Wire::OpenaiResponses).await;
    bench
        .mock
        .play(Scenario::from(Step::default().call("order", order())));
    let error = bench
        .client
        .run_tools(&ordering().max_steps(3), "Go")
        .await
        .unwrap_err();
    assert_eq!(
        (error.kind, bench.statuses().len()),
        (CallErrorKind::StepLimit, 3)
    );
}

#[rstest]
#[tokio::test]
async fn cancellation_reaches_the_handler(#[values(false, true)] streamed: bool) {
    let (sender, mut events) = mpsc::unbounded_channel();
    let tools = Tools::new([raw_tool("order", "", &order_schema(), move |_, cancel| {
        let sender = sender.clone();
        async move {
            sender.send("started")?;
            cancel.cancelled().await;
            sender.send("cancelled")
        }
    })]);
    let bench = Bench::on(Wire::OpenaiChat).await;
    let token = CancellationToken::new();
    let call = converse(
        &bench.client,
        &tools,
        Prompt::new("Go").cancel_with(token.clone()),
        streamed,
    );
    let user = async {
        assert_eq!(events.recv().await, Some("started"));
        token.cancel();
        assert_eq!(events.recv().await, Some("cancelled"));
    };
    let (result, ()) = tokio::time::timeout(PATIENCE, async { tokio::join!(call, user) })
        .await
        .unwrap();
    assert_eq!(result.unwrap_err().kind, CallErrorKind::Cancelled);
}

#[rstest]
#[tokio::test]
async fn signatures_go_back_and_the_mock_refuses_a_turn_without_them(
    #[values(false, true)] streamed: bool,
) {
    for bench in Bench::on_each_wire().await {
        let thinking = json!({"thinking": {"type": "enabled"}});
        let reasoning = match bench.wire {
            Wire::OpenaiChat | Wire::AnthropicMessages => thinking,
            Wire::OpenaiResponses => json!({"reasoning": {"effort": "low"}}),
            Wire::Gemini => json!({}),
            // No source shows that these refuse such a turn.
            Wire::OllamaChat | Wire::GeminiInteractions => continue,
            Wire::BedrockConverse => json!({"additionalModelRequestFields": thinking}),
        };
        let prompt = Prompt::new("Go").extra(reasoning.clone());
        let mut messages = converse(&bench.client, &ordering(), prompt, streamed)
            .await
            .unwrap()
            .messages;
        assert_eq!(bench.statuses(), [200, 200]);

        messages.pop();
        let Message::Assistant(reply) = &mut messages[1] else {
            panic!("{messages:?}")
        };
        match bench.wire {
            // A reply without blocks gets Gemini's stand-in for a signature.
            Wire::Gemini => {
                for part in &mut reply.blocks {
                    part["thoughtSignature"] = Value::Null;
                }
            }
            Wire::OpenaiResponses => reply.blocks.retain(|item| item["type"] != "reasoning"),
            _ => reply.blocks.clear(),
        }
        let prompt = Prompt::conversation(messages).extra(reasoning);
        let refused = converse(&bench.client, &ordering(), prompt, streamed)
            .await
            .err();
        assert_eq!(
            refused.map(|error| error.kind),
            Some(CallErrorKind::BadRequest),
            "{}",
            bench.wire
        );
    }
}

#[derive(serde::Deserialize, schemars::JsonSchema)]
struct Assignment {
    hours: u8,
    assignee: Option<String>,
}

#[tokio::test]
async fn a_step_lists_its_repairs_and_an_option_needs_no_marker() {
    let bench = Bench::on(Wire::OpenaiChat).await;
    let handler = |given: Assignment, _| {
        ready(Ok::<_, Infallible>(format!(
            "{} {:?}",
            given.hours, given.assignee
        )))
    };
    let tools = Tools::new([tool("assign", "Assigns the work", handler)]);
    bench
        .mock
        .play([Step::default().call("assign", json!({"hours": "3", "assignee": null}))]);

    let steps = bench
        .client
        .run_tools(&tools, "Assign it")
        .await
        .unwrap()
        .steps;
    assert_eq!(
        (
            steps[0].result.as_deref(),
            steps[0].repairs[0].path.as_str()
        ),
        (Ok("3 None"), "/hours")
    );
    let offered = &bench.mock.requests()[0].body["tools"][0]["function"]["parameters"];
    assert_eq!(
        offered["properties"]["assignee"],
        json!({"type": ["string", "null"]})
    );
}
