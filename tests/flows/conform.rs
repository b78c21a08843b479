//! The conformance suite, against sound endpoints and against ones with a planted fault.

use std::num::NonZeroUsize;

use rstest::rstest;
use schemalect::Wire::{
    AnthropicMessages, BedrockConverse, Gemini, GeminiInteractions, OllamaChat, OpenaiChat,
    OpenaiResponses,
};
use schemalect::client::Client;
use schemalect::conform::{Baseline, Blame, Case, Check, Run, Settings, Status, Suite, Verdict};
use schemalect::mock::{Mock, Scenario};
use schemalect::{Profile, Wire};
use serde_json::json;

use crate::faulty::Planted::{
    ContentType, Every, Nothing, Refuses, Reply, Request, Stream, Without,
};
use crate::faulty::{Faulty, Planted};
use crate::support::{KEY, client_of, profile, profile_of};

async fn run_on(wire: Wire, planted: Planted, settings: Settings, names: &[&str]) -> Run {
    let endpoint = Faulty::start(profile_of(wire), planted).await;
    run_with(client_of(wire, endpoint.url), settings, names).await
}

/// Runs the cases whose names start with one of `names`.
async fn run_with(client: Client, settings: Settings, names: &[&str]) -> Run {
    let mut cases = Case::of_the_wire();
    cases.retain(|case| names.iter().any(|name| case.name.starts_with(name)));
    let suite = Suite::new(client, settings).unwrap();
    suite.run(&cases, || {}).await.unwrap()
}

const ALL: &[&str] = &[""];

fn failed_checks(run: &Run) -> Vec<Check> {
    let causes = run.cells.iter().flat_map(|cell| &cell.causes);
    let failed: Vec<Check> = causes
        .filter(|cause| cause.fails)
        .map(|cause| cause.finding.check)
        .collect();
    let all = Check::ALL.iter().copied();
    all.filter(|check| failed.contains(check)).collect()
}

fn settings(change: impl FnOnce(&mut Settings)) -> Settings {
    let mut settings = Settings::default();
    change(&mut settings);
    settings
}

fn times(count: usize) -> NonZeroUsize {
    NonZeroUsize::new(count).unwrap()
}

#[rstest]
#[tokio::test]
async fn the_mock_of_every_profile_passes(#[values(false, true)] example_calls: bool) {
    for profile in Profile::all() {
        for &wire in &profile.api().wires {
            let endpoint = Faulty::start(profile.clone(), Nothing).await;
            let model = if wire == AnthropicMessages {
                "claude-sonnet-4-5"
            } else {
                "mock"
            };
            let client = Client::new(profile.clone(), model).wire(wire);
            let client = client.base_url(&endpoint.url).api_key(KEY);
            let suite = settings(|settings| settings.example_calls = example_calls);
            let suite = Suite::new(client, suite).unwrap();
            let cases = Case::of_the_wire();
            let run = suite.run(&cases, || {}).await.unwrap();
            let unexpected = run.count(Status::Failed) + run.count(Status::Doubtful);
            assert_eq!(
                (run.verdict(), unexpected),
                (Verdict::Passed, 0),
                "{run:#?}"
            );
            assert!(endpoint.request_count() <= suite.calls(&cases));
        }
    }
}

#[rstest]
#[case::flaky(OpenaiChat, Every(7, 503), Check::Status)]
#[case::stream_as_text(OpenaiChat, ContentType("text/plain"), Check::ContentType)]
#[case::broken_event(
    OpenaiChat,
    Stream(r#""delta":\{\},"#, r#""delta":{,"#),
    Check::Readable
)]
#[case::time_as_text(
    OpenaiChat,
    Reply(r#""created":\d+"#, r#""created":"now""#),
    Check::Fields
)]
#[case::no_role(OpenaiChat, Stream(r#""role":"assistant","#, ""), Check::Fields)]
#[case::one_reply_id(OpenaiChat, Reply(r"chatcmpl-\w+", "chatcmpl-1"), Check::ReplyId)]
#[case::own_ending(
    OpenaiChat,
    Reply(r#"reason":"stop""#, r#"reason":"eos""#),
    Check::FinishReason
)]
#[case::stop_after_calls(
    OpenaiChat,
    Reply(r#"reason":"tool_calls""#, r#"reason":"stop""#),
    Check::FinishForCalls
)]
#[case::cut_called_stop(OpenaiChat, Reply(r#""length""#, r#""stop""#), Check::TokenLimit)]
#[case::limit_ignored(
    OpenaiChat,
    Request(r#"tokens":16"#, r#"tokens":900"#),
    Check::TokenLimit
)]
#[case::no_streamed_usage(OpenaiChat, Without("prompt_tokens"), Check::Usage)]
#[case::wrong_total(
    OpenaiChat,
    Reply(r#""total_tokens":"#, r#""total_tokens":1"#),
    Check::UsageSum
)]
#[case::template_token(
    OpenaiChat,
    Reply(r#""content":"1, 2"#, r#""content":"<|im_end|>1, 2"#),
    Check::LeakedMarkup
)]
#[case::call_left_in_text(OpenaiChat, Reply(r#""content":null,"tool_calls""#, r#""content":"<tool_call>{\"name\": \"clock\", \"arguments\": {}}</tool_call>","tool_calls""#), Check::LeakedMarkup)]
#[case::swallowed_text(
    OpenaiChat,
    Reply(r#""content":"Grü.*? end""#, r#""content":"""#),
    Check::EmptyReply
)]
#[case::role_again(
    OpenaiChat,
    Stream(r#""delta":\{\}"#, r#""delta":{"role":"assistant"}"#),
    Check::EventOrder
)]
#[case::junk_in_stream(
    OpenaiChat,
    Stream(r#""content":"Grü"#, r#""content":"GrüGrü"#),
    Check::FixedText
)]
#[case::cut_too_late(
    OpenaiChat,
    Request(r#"tokens":16"#, r#"tokens":50"#),
    Check::TokenLimit
)]
#[case::no_system_message(OpenaiChat, Refuses("\"system\""), Check::Status)]
#[case::responses_other_call_id(
    OpenaiResponses,
    Stream(r#"(completed","response".*"call_id":")"#, "${1}x"),
    Check::StreamTotals
)]
#[case::calls_from_one(
    OpenaiChat,
    Stream(r#"calls":\[\{"index":"#, r#"calls":[{"index":1"#),
    Check::Index
)]
#[case::no_done(OpenaiChat, Without("[DONE]"), Check::Terminator)]
#[case::lost_line_break(OpenaiChat, Stream(r"(new)\\n", "$1"), Check::FixedText)]
#[case::empty_call_id(OpenaiChat, Reply(r#""call_\w+""#, r#""""#), Check::CallId)]
#[case::one_call_id(OpenaiChat, Reply(r"call_\w+", "call_0"), Check::DistinctCallIds)]
#[case::prefixed_name(
    OpenaiChat,
    Reply(r#""name":"weather""#, r#""name":"functions.weather""#),
    Check::CallName
)]
#[case::no_empty_object(
    OpenaiChat,
    Reply(r#""arguments":"\{\}""#, r#""arguments":"""#),
    Check::ArgumentsForm
)]
#[case::lax_tools(
    OpenaiChat,
    Request(r#""strict":true\}\}\]"#, r#""strict":false}}]"#),
    Check::ArgumentsSchema
)]
#[case::none_ignored(OpenaiChat, Request(r#""none""#, r#""auto""#), Check::ChoiceNone)]
#[case::required_ignored(
    OpenaiChat,
    Request(r#"choice":"required""#, r#"choice":"auto""#),
    Check::ChoiceRequired
)]
#[case::name_ignored(
    OpenaiChat,
    Request(r#"choice":\{.*?\}\}"#, r#"choice":"auto""#),
    Check::ChoiceNamed
)]
#[case::always_parallel(
    OpenaiChat,
    Request(r#"calls":false"#, r#"calls":true"#),
    Check::SingleCall
)]
#[case::results_refused(OpenaiChat, Refuses("tool_call_id"), Check::ToolResults)]
#[case::word_before_json(
    OpenaiChat,
    Reply(r#""content":"\{"#, r#""content":"Sure: {"#),
    Check::BareJson
)]
#[case::folded_accent(
    OpenaiChat,
    Reply(r#"(content":"\{[^}]*Z)ü"#, "${1}u"),
    Check::WireSchema
)]
#[case::crash_on_bad_request(OpenaiChat, Planted::Status(400, 500), Check::RefusesMalformed)]
#[case::bad_request_taken(OpenaiChat, Planted::Status(400, 200), Check::RefusesMalformed)]
#[case::own_error_form(OpenaiChat, Reply(r#"^\{"error""#, r#"{"detail""#), Check::ErrorForm)]
#[case::responses_no_start(OpenaiResponses, Without("response.created"), Check::EventOrder)]
#[case::responses_open_item(OpenaiResponses, Without("output_item.done"), Check::EventOrder)]
#[case::responses_no_part(OpenaiResponses, Without("content_part.added"), Check::EventOrder)]
#[case::responses_no_end(OpenaiResponses, Without("response.completed"), Check::Terminator)]
#[case::responses_names(
    OpenaiResponses,
    Stream("event: response.in_progress", "event: busy"),
    Check::EventName
)]
#[case::responses_item_id(
    OpenaiResponses,
    Stream(r#""item_id":""#, r#""item_id":"x"#),
    Check::Index
)]
#[case::responses_totals(
    OpenaiResponses,
    Stream(r#"(arguments\.done","arguments":")"#, "$1 "),
    Check::StreamTotals
)]
#[case::responses_no_call_id(OpenaiResponses, Reply(r#""call_id":"\w+","#, ""), Check::CallId)]
#[case::responses_no_notes(
    OpenaiResponses,
    Reply(r#""annotations":\[\]"#, r#""notes":[]"#),
    Check::Fields
)]
#[case::anthropic_unnamed(AnthropicMessages, Stream("event: .*\n", ""), Check::EventName)]
#[case::anthropic_open_block(AnthropicMessages, Without("content_block_stop"), Check::EventOrder)]
#[case::anthropic_no_stop(AnthropicMessages, Without("message_stop"), Check::Terminator)]
#[case::anthropic_from_one(
    AnthropicMessages,
    Stream(r#""index":0"#, r#""index":5"#),
    Check::Index
)]
#[case::anthropic_own_ending(AnthropicMessages, Reply("end_turn", "stop"), Check::FinishReason)]
#[case::anthropic_ending(
    AnthropicMessages,
    Reply(r#"reason":"tool_use""#, r#"reason":"end_turn""#),
    Check::FinishForCalls
)]
#[case::anthropic_any_ignored(
    AnthropicMessages,
    Request(r#""any""#, r#""auto""#),
    Check::ChoiceRequired
)]
#[case::anthropic_error(AnthropicMessages, Reply(r#""type":"error","#, ""), Check::ErrorForm)]
#[case::gemini_no_end(Gemini, Stream(r#""finishReason":"\w+","#, ""), Check::Terminator)]
#[case::gemini_role(
    Gemini,
    Reply(r#""role":"model""#, r#""role":"assistant""#),
    Check::Fields
)]
#[case::gemini_total(
    Gemini,
    Reply(r#""totalTokenCount":"#, r#""totalTokenCount":1"#),
    Check::UsageSum
)]
#[case::gemini_none_ignored(Gemini, Request("NONE", "AUTO"), Check::ChoiceNone)]
#[case::gemini_cut(Gemini, Reply("MAX_TOKENS", "STOP"), Check::TokenLimit)]
#[case::bedrock_open_block(BedrockConverse, Without("contentBlockStop"), Check::EventOrder)]
#[case::bedrock_no_metadata(BedrockConverse, Without("latencyMs"), Check::Terminator)]
#[case::bedrock_no_call_id(
    BedrockConverse,
    Reply(r#"(^\{.*)"toolUseId":"\w+","#, "$1"),
    Check::CallId
)]
#[case::ollama_no_end(
    OllamaChat,
    Stream(r#""done":true"#, r#""done":false"#),
    Check::Terminator
)]
#[case::ollama_role(
    OllamaChat,
    Reply(r#""role":"assistant""#, r#""role":"model""#),
    Check::Fields
)]
#[case::ollama_own_ending(
    OllamaChat,
    Reply(r#"reason":"stop""#, r#"reason":"end""#),
    Check::FinishReason
)]
#[case::ollama_no_usage(OllamaChat, Reply(r#""prompt_eval_count":\d+,"#, ""), Check::Usage)]
#[case::ollama_format_ignored(
    OllamaChat,
    Request(r#""format":\{"#, r#""other":{"#),
    Check::WireSchema
)]
#[case::ollama_error(OllamaChat, Reply(r#"^\{"error""#, r#"{"detail""#), Check::ErrorForm)]
#[case::interactions_no_start(
    GeminiInteractions,
    Without("interaction.created"),
    Check::EventOrder
)]
#[case::interactions_open_step(GeminiInteractions, Without("step.stop"), Check::EventOrder)]
#[case::interactions_no_end(
    GeminiInteractions,
    Without("interaction.completed"),
    Check::Terminator
)]
#[case::interactions_ending(
    GeminiInteractions,
    Reply("requires_action", "completed"),
    Check::FinishForCalls
)]
#[case::interactions_no_call_id(
    GeminiInteractions,
    Reply(r#"call","id":"\w+""#, r#"call""#),
    Check::CallId
)]
#[case::interactions_total(
    GeminiInteractions,
    Reply(r#""total_tokens":"#, r#""total_tokens":1"#),
    Check::UsageSum
)]
#[case::interactions_none_ignored(
    GeminiInteractions,
    Request(r#""none""#, r#""auto""#),
    Check::ChoiceNone
)]
#[tokio::test]
async fn a_planted_fault_fails_the_check_that_fits_it_and_no_other(
    #[case] wire: Wire,
    #[case] planted: Planted,
    #[case] check: Check,
) {
    let mut run = run_on(wire, planted, Settings::default(), ALL).await;
    // A malformed request that gets the flaky status is not refused as it should be.
    run.cells
        .retain(|cell| check != Check::Status || !cell.name.starts_with("malformed"));
    assert_eq!(failed_checks(&run), [check]);
    assert_eq!(run.verdict(), Verdict::Failed);
}

/// llama.cpp closes a connection after a stream, so the next request on it would be lost.
#[tokio::test]
async fn a_run_reuses_no_connection() {
    let run = run_on(
        OpenaiChat,
        Planted::EchoesHeaders,
        Settings::default(),
        &["output/whole"],
    )
    .await;
    assert!(run.cells[0].causes[0].finding.got.contains("close"));
}

#[tokio::test]
async fn a_departure_passes_if_the_user_or_the_profile_allows_it() {
    let allowed = settings(|settings| settings.allowed = vec![Check::Terminator]);
    let run = run_on(OpenaiChat, Without("[DONE]"), allowed, ALL).await;
    assert_eq!(run.verdict(), Verdict::Passed);

    let endpoint = Faulty::start(profile("openai"), Without("[DONE]")).await;
    for (setting, verdict) in [
        ("quirks = ['no-done']", Verdict::Passed),
        ("known_departures = ['terminator']", Verdict::Passed),
        ("known_departures = ['terminator /id']", Verdict::Failed),
        ("known_departures = ['usage']", Verdict::Failed),
    ] {
        let text = format!("name = 'own'\nextends = 'openai'\n[api]\n{setting}");
        let client = Client::new(Profile::from_toml(&text).unwrap(), "mock");
        let client = client.base_url(&endpoint.url).api_key(KEY);
        let run = run_with(client, Settings::default(), &["output/"]).await;
        assert_eq!(run.verdict(), verdict, "{setting}");
    }
}

#[test]
fn a_known_departure_has_to_name_a_check() {
    let text = "name = 'own'\nextends = 'openai'\n[api]\nknown_departures = ['usag']";
    let client = Client::new(Profile::from_toml(text).unwrap(), "mock");
    let error = Suite::new(client, Settings::default()).unwrap_err();
    assert!(error.message.contains("`usag`"), "{error}");
}

#[tokio::test]
async fn what_the_model_is_free_to_do_fails_only_if_denied() {
    let never_calls = Request("`weather` for Lima.", "<repeat>No.</repeat>");
    let names = ["choice-auto", "no-arguments"];
    let run = run_on(OpenaiChat, never_calls, Settings::default(), &names).await;
    assert_eq!(run.cells[0].causes[0].finding.blame, Blame::Model);
    assert_eq!(run.cells[0].status, Status::Doubtful);
    assert_eq!(run.verdict(), Verdict::Passed);

    let denying = settings(|settings| settings.denied = vec![Blame::Model]);
    let run = run_on(OpenaiChat, never_calls, denying, &names).await;
    assert_eq!(failed_checks(&run), [Check::Answered]);
}

#[rstest]
#[case::text("fixed-text", "no text")]
#[case::output("output", "no structured output")]
#[case::calls("choice-auto", "no tool call")]
#[tokio::test]
async fn a_run_in_which_nothing_is_finished_does_not_pass(#[case] name: &str, #[case] gap: &str) {
    let mock = Mock::new(profile("openai"));
    let scenario = json!({"otherwise": {"fault": "refusal"}});
    mock.play(serde_json::from_value::<Scenario>(scenario).unwrap());
    let server = mock.start().await.unwrap();
    let client = client_of(OpenaiChat, server.url());
    let run = run_with(client, Settings::default(), &[name, "malformed"]).await;
    assert_eq!(run.verdict(), Verdict::Incomplete);
    assert!(run.gap().unwrap().ends_with(gap));
}

#[tokio::test]
async fn a_rate_limit_is_neither_retried_nor_passed_nor_failed() {
    let endpoint = Faulty::start(profile("openai"), Every(1, 429)).await;
    let client = client_of(OpenaiChat, endpoint.url.clone());
    let run = run_with(client, Settings::default(), &["output/"]).await;
    assert_eq!(run.verdict(), Verdict::Incomplete);
    assert_eq!(endpoint.request_count(), 2);
}

async fn flaky_run(period: usize, min_rate: f64) -> Run {
    let repeated = settings(|settings| {
        settings.repeat = times(10);
        settings.min_rate = min_rate;
    });
    run_on(OpenaiChat, Every(period, 500), repeated, &["output/whole"]).await
}

#[tokio::test]
async fn a_case_passes_by_its_rate() {
    let run = flaky_run(5, 0.8).await;
    assert_eq!((run.cells[0].passed, run.cells[0].runs), (8, 10));
    assert_eq!(run.verdict(), Verdict::Passed);
    assert_eq!(flaky_run(5, 0.81).await.verdict(), Verdict::Failed);
}

#[tokio::test]
async fn only_what_is_worse_than_the_baseline_fails() {
    let baseline: Baseline = json!(flaky_run(5, 1.0).await).to_string().parse().unwrap();
    let other_fault = Reply("total_tokens", "all_tokens");
    for (mut run, verdict) in [
        (flaky_run(5, 1.0).await, Verdict::Passed),
        (flaky_run(10, 1.0).await, Verdict::Passed),
        (flaky_run(3, 1.0).await, Verdict::Failed),
        (
            run_on(
                OpenaiChat,
                other_fault,
                Settings::default(),
                &["output/whole"],
            )
            .await,
            Verdict::Failed,
        ),
    ] {
        run.compare_with(&baseline);
        assert_eq!(run.verdict(), verdict);
    }
}

/// Version 1 of the report, as far as a baseline is read.
#[tokio::test]
async fn a_stored_baseline_opens_and_a_later_one_is_refused() {
    let stored = r#"{"format": 1, "wire": "openai-chat", "cells": [{"name": "output/whole", "runs": 5,
        "causes": [{"check": "status", "blame": "endpoint", "at": "", "count": 1}]}]}"#;
    let mut run = flaky_run(5, 1.0).await;
    run.compare_with(&stored.parse().unwrap());
    assert_eq!(run.verdict(), Verdict::Passed);
    let error = r#"{"format": 2}"#.parse::<Baseline>().unwrap_err();
    assert!(error.to_string().contains("format is 2"));
}

#[tokio::test]
async fn the_settings_are_in_each_request() {
    let sampling = settings(|settings| {
        settings.repeat = times(2);
        settings.jobs = times(1);
        settings.temperature = Some(0.5);
        settings.seed = Some(7);
        settings.max_tokens = 300;
        settings.extra = json!({"user": "release"});
    });
    let run = run_on(OpenaiChat, Nothing, sampling, &["output/whole"]).await;
    let keys = ["temperature", "seed", "max_completion_tokens", "user"];
    let sent = |index: usize| json!(keys.map(|key| &run.recordings[index].request.body[key]));
    assert_eq!(sent(0), json!([0.5, 7, 300, "release"]));
    assert_eq!(sent(1), json!([0.5, 8, 300, "release"]));
}

#[rstest]
#[case::garbled_arguments(Reply(r#""arguments":"\{"#, r#""arguments":"}"#), "no tool call")]
#[case::only_whole_calls(
    Stream(r#"reason":"tool_calls""#, r#"reason":"content_filter""#),
    "no streamed tool call"
)]
#[tokio::test]
async fn a_run_with_no_usable_call_does_not_pass(#[case] planted: Planted, #[case] gap: &str) {
    let endpoint = Faulty::start(profile("openai-compatible"), planted).await;
    let client = Client::new(profile("openai-compatible"), "mock").base_url(endpoint.url);
    let run = run_with(client, Settings::default(), &["choice-auto"]).await;
    assert_eq!(run.verdict(), Verdict::Incomplete);
    assert!(run.gap().unwrap().ends_with(gap));
}

#[rstest]
#[case(1.0, Verdict::Incomplete)]
#[case(0.5, Verdict::Passed)]
#[tokio::test]
async fn unanswered_runs_are_held_to_the_rate_too(#[case] min_rate: f64, #[case] verdict: Verdict) {
    let repeated = settings(|settings| (settings.repeat, settings.min_rate) = (times(4), min_rate));
    let run = run_on(OpenaiChat, Every(2, 529), repeated, &["output/whole"]).await;
    assert_eq!((run.cells[0].runs, run.cells[0].unanswered), (2, 2));
    assert_eq!(run.verdict(), verdict);
}

#[tokio::test]
async fn a_known_fault_hides_no_other_of_the_same_check() {
    let without = async |fields| {
        run_on(
            OpenaiChat,
            Reply(fields, ""),
            Settings::default(),
            &["output/whole"],
        )
        .await
    };
    let baseline = json!(without(r#""created":\d+,"#).await).to_string();
    let mut run = without(r#""created":\d+,|"role":"assistant","#).await;
    run.compare_with(&baseline.parse().unwrap());
    assert_eq!(run.verdict(), Verdict::Failed);
}

#[tokio::test]
async fn a_limit_in_the_extra_body_is_not_blamed_on_the_endpoint() {
    let own_limit = settings(|settings| settings.extra = json!({"max_completion_tokens": 4000}));
    let run = run_on(OpenaiChat, Nothing, own_limit, &["token-limit"]).await;
    assert_eq!(run.count(Status::NotOffered), 2);
}
