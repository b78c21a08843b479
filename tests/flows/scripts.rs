//! The mock's rules, and scripts in the user's shape.

use rstest::rstest;
use schemalect::client::Output;
use schemalect::mock::{Fault, Rule, Step, When};
use schemalect::wire::Choice;
use schemalect::{Mode, Wire};
use serde_json::{Value, json};

use crate::support::{Bench, order_schema};
use crate::talk::{CHAT, Talk, scenario, seats_schema};

#[test]
fn one_script_in_the_users_shape_serves_every_wire_and_the_journal_is_the_same() {
    let arguments = json!({"seats": {"hall": 8}});
    let script = json!({
        "tools": [{"name": "book seats", "inputSchema": seats_schema()}],
        "rules": [
            {"when": {"says": "RAIN", "tool": "book seats"}, "calls": [{"name": "book seats", "arguments": arguments}]},
            {"when": {"result_of": "book seats", "result": "booked"}, "text": "Take a coat."},
        ],
    });
    for &wire in Wire::ALL {
        let mut talk = Talk::new(wire, script.clone(), &[("book seats", seats_schema())]);
        talk.request.system = Some("Be brief.".to_owned());
        let call = talk.say("Will it rain?").unwrap().calls.remove(0);
        let decoded = talk.request.tools[0]
            .schema
            .decode(&call.arguments)
            .unwrap();
        assert_eq!(
            (decoded.value, decoded.repairs.len()),
            (arguments.clone(), 0)
        );
        assert_eq!(talk.answer(&call, "Booked.").text, "Take a coat.", "{wire}");
        talk.mock.assert_done();

        let seen = talk.mock.requests().remove(1);
        let expected = json!([
            {"role": "system", "text": "Be brief."},
            {"role": "user", "text": "Will it rain?"},
            {"role": "assistant", "text": "", "calls": [{"name": "book_seats", "arguments": call.arguments_object()}]},
            {"role": "tool", "text": "Booked.", "tool": "book_seats"},
        ]);
        assert_eq!(json!(seen.messages), expected, "{wire}");
        assert_eq!(
            json!([seen.tools, seen.reply.unwrap().text, seen.answered_by]),
            json!([["book_seats"], "Take a coat.", "rule 2"])
        );
    }
}

#[rstest]
#[tokio::test]
async fn a_value_is_scripted_in_the_users_shape(
    #[values(Mode::Schema, Mode::Tool, Mode::Prompt)] mode: Mode,
) {
    let value = json!({"seats": {"hall": 8}});
    for bench in Bench::on_each_wire().await {
        bench.mock.play(scenario(
            json!({"schema": seats_schema(), "otherwise": {"value": value}}),
        ));
        let output = Output::raw(&seats_schema()).mode(mode).corrections(0);
        assert_eq!(
            bench
                .client
                .generate_object(&output, "Go")
                .await
                .unwrap()
                .value,
            value
        );
    }
}

#[rstest]
#[case(json!({"says": "wet"}), false)]
#[case(json!({"pattern": r"^Is it \w+\?$"}), true)]
#[case(json!({"pattern": "^it"}), false)]
#[case(json!({"model": "moc", "turn": 2}), true)]
#[case(json!({"model": "other"}), false)]
#[case(json!({"says": "dry", "turn": 3}), false)]
#[case(json!({"tool": "absent"}), false)]
#[case(json!({"result": "dry"}), false)]
fn a_rule_needs_all_of_its_conditions(#[case] when: Value, #[case] matches: bool) {
    let mut talk = Talk::new(
        CHAT,
        json!({"rules": [{"when": when, "text": "Yes."}]}),
        &[],
    );
    talk.say("Hello, it is wet.").unwrap();
    assert_eq!(talk.say("Is it dry?").unwrap().text == "Yes.", matches);
}

#[test]
fn a_rule_is_used_so_many_times_and_the_rest_is_reported() {
    let mut talk = Talk::new(CHAT, json!({}), &[]);
    let mut once = Rule::new(When::says("go"), Fault::RateLimit);
    once.times = Some(1);
    talk.mock
        .play([once, Rule::new(When::turn(9), Step::text("Late."))]);
    assert!(talk.say("Go").is_err() && talk.say("Go on").is_ok());
    assert_eq!(
        talk.mock.report().lines(),
        [
            "unused: rule 2 (turn 9)",
            "unmatched: turn 1 after \"Go on\""
        ]
    );
    assert!(
        talk.mock.requests()[0]
            .refusal
            .as_ref()
            .unwrap()
            .contains("Rate limit")
    );
}

#[rstest]
#[case::not_offered(json!({"name": "cook"}), "offers [\"order\"]")]
#[case::not_writable(json!({"name": "order", "arguments": {"size": "huge", "toppings": []}}), "/size")]
fn a_call_that_no_provider_would_send_fails_unless_it_is_meant(
    #[case] call: Value,
    #[case] cause: &str,
) {
    let talk_with = |script| Talk::new(CHAT, script, &[("order", order_schema())]);
    let mut talk = talk_with(json!({"rules": [{"calls": [call]}]}));
    let error = talk.say("Go").unwrap_err();
    assert!(
        error.contains(cause) && error.contains("invalid: true"),
        "{error}"
    );
    assert!(talk.mock.report().failures[0].starts_with("rule 1: "));

    let mut meant = call.clone();
    meant["invalid"] = true.into();
    for script in [
        json!({"rules": [{"calls": [meant]}]}),
        json!({"steps": [{"calls": [call]}]}),
    ] {
        assert_eq!(
            talk_with(script).say("Go").unwrap().calls[0].name,
            call["name"]
        );
    }
}

#[test]
fn a_call_that_breaks_the_users_schema_has_to_be_meant_and_is_then_encoded() {
    let say = |invalid: bool| {
        let script = json!({
            "tools": [{"name": "book", "inputSchema": seats_schema()}],
            "steps": [{"calls": [{"name": "book", "arguments": {"seats": {"hall": 80}}, "invalid": invalid}]}],
        });
        Talk::new(Wire::AnthropicMessages, script, &[("book", seats_schema())]).say("Go")
    };
    assert!(say(false).unwrap_err().contains("/seats/hall"));
    assert!(
        say(true).unwrap().calls[0]
            .arguments
            .contains(r#""value":80"#)
    );
}

#[rstest]
#[case::value(json!({"schema": seats_schema(), "steps": [{"value": {"wrong": 1}}]}), "does not allow")]
#[case::ruled_out(json!({"rules": [{"calls": [{"name": "order"}]}]}), "rules out")]
#[case::idle_fault(json!({"rules": [{"fault": "unenforced"}]}), "nothing that this fault")]
fn a_wrong_script_fails_and_no_later_one_hides_that(#[case] script: Value, #[case] cause: &str) {
    let mut talk = Talk::new(CHAT, script, &[("order", order_schema())]);
    talk.request.choice = Choice::Nothing;
    assert!(talk.say("Go").unwrap_err().contains(cause));
    assert_eq!(
        talk.mock.play(Step::text("Fine.")).report().failures.len(),
        1
    );
}

#[test]
fn a_refused_request_is_reported() {
    let talk = Talk::new(CHAT, json!({"otherwise": {"text": "Fine."}}), &[]);
    talk.raw("POST", "/v1/chat/completions", &json!({}));
    assert!(talk.mock.report().unmatched[0].starts_with("refused with 400"));
}

#[test]
fn two_rules_call_one_tool_in_turn() {
    let rule = |size| json!({"when": {"says": "go"}, "calls": [{"name": "order", "arguments": {"size": size, "toppings": []}}]});
    let mut talk = Talk::new(
        CHAT,
        json!({"rules": [rule("small"), rule("large")]}),
        &[("order", order_schema())],
    );
    let sizes = talk
        .calls_until("")
        .into_iter()
        .map(|call| call.arguments_object()["size"].take());
    assert_eq!(Vec::from_iter(sizes), ["small", "large"]);
}

#[test]
fn a_value_goes_to_the_output_tool_that_takes_it() {
    let tools = [
        ("final_result_seats", seats_schema()),
        ("final_result_order", order_schema()),
    ];
    let mut talk = Talk::new(
        CHAT,
        json!({"steps": [{"value": {"size": "small", "toppings": []}}]}),
        &tools,
    );
    assert_eq!(talk.say("Go").unwrap().calls[0].name, "final_result_order");
}

#[test]
fn a_recording_answers_its_own_request() {
    let recording = |words: &str| {
        let request = json!({"path": "/v1/chat/completions", "body": {"model": "m", "messages": [{"role": "user", "content": words}]}});
        let body = json!({"choices": [{"message": {"content": words.to_uppercase()}, "finish_reason": "stop"}]});
        json!({"wire": "openai-chat", "synthetic": true, "request": request, "response": {"status": 200, "body": body}})
    };
    let mut talk = Talk::new(
        CHAT,
        json!({"recordings": [recording("a"), recording("b"), recording("c")]}),
        &[],
    );
    for (words, reply) in [("c", "C"), ("c", "C"), ("other", "A"), ("b", "B")] {
        talk.request.messages.clear();
        assert_eq!(talk.say(words).unwrap().text, reply);
    }
    assert_eq!(talk.mock.report().unmatched.len(), 1);
}

#[rstest]
#[case::for_all_turns(json!({"otherwise": {"fault": "wrong-case"}}))]
#[case::on_one_turn(json!({"rules": [{"when": {"turn": 2}, "fault": "wrong-case"}]}))]
#[case::fenced(json!({"rules": [{"when": {"result_of": "clock"}, "fault": "fenced"}]}))]
#[case::scripted(json!({"rules": [{"when": {"turn": 2}, "fault": "wrong-case", "calls": [{"name": "order", "arguments": {"size": "small", "toppings": []}}]}]}))]
fn a_fault_spoils_a_later_call(#[case] script: Value) {
    let mut talk = Talk::new(
        CHAT,
        script.clone(),
        &[
            ("clock", json!({"type": "object", "properties": {}})),
            ("order", order_schema()),
        ],
    );
    let calls = talk.calls_until("");
    let order = calls.iter().find(|call| call.name == "order").unwrap();
    let decoded = talk.request.tools[1]
        .schema
        .decode(&order.arguments)
        .unwrap();
    assert_eq!(calls.len(), 2);
    assert_ne!(order.arguments, decoded.value.to_string());
}
