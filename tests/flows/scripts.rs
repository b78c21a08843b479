//! Rules, scripts in the user's shape, control over HTTP, and what the mock does with no script.

use rstest::rstest;
use schemalect::client::{Client, Output};
use schemalect::mock::{Fault, Mock, MockRequest, Rule, Scenario, Speaker, Step, When};
use schemalect::wire::{
    Call, Choice, Framing, Message, RecordedResponse, Reply, Request, ToolResult,
};
use schemalect::{Mode, ToolSpec, Wire};
use serde_json::{Value, json};

use crate::support::{Bench, HEADERS, client_of, order_schema, profile_of};

const CHAT: Wire = Wire::OpenaiChat;

fn scenario(json: Value) -> Scenario {
    serde_json::from_value(json).unwrap()
}

fn seats_schema() -> Value {
    let seats =
        json!({"type": "object", "additionalProperties": {"type": "integer", "maximum": 9}});
    json!({"type": "object", "properties": {"seats": seats, "note": {"type": "string"}}, "required": ["seats"]})
}

/// A conversation with a mock, without a network.
struct Talk {
    mock: Mock,
    client: Client,
    request: Request,
    prefix: &'static str,
}

impl Talk {
    fn new(wire: Wire, script: Value, tools: &[(&str, Value)]) -> Self {
        let mock = Mock::new(profile_of(wire));
        mock.play(scenario(script));
        let client = client_of(wire, String::new());
        let spec = |(name, schema): &(&str, Value)| ToolSpec {
            name: name.to_string(),
            description: None,
            schema: schema.to_string(),
            strict: true,
        };
        let tools = client
            .profile()
            .toolset(&Vec::from_iter(tools.iter().map(spec)), None)
            .tools;
        Talk {
            mock,
            client,
            request: Request {
                tools,
                ..Request::default()
            },
            prefix: "",
        }
    }

    fn send(&mut self, message: Message) -> Result<Reply, String> {
        self.request.messages.push(message);
        let outgoing = self.client.outgoing(self.request.clone());
        let (status, bytes) = self.raw("POST", &outgoing.path, &outgoing.body);
        match RecordedResponse::new(status, Framing::Whole, &bytes).read(self.client.spoken_wire())
        {
            (reply, None) => {
                self.request
                    .messages
                    .push(Message::Assistant(reply.clone()));
                Ok(reply)
            }
            (_, Some(error)) => Err(error.message),
        }
    }

    fn raw(&self, method: &str, path: &str, body: &Value) -> (u16, Vec<u8>) {
        let (path, body) = (&format!("{}{path}", self.prefix), body.to_string());
        let response = self.mock.respond(MockRequest {
            method,
            path,
            headers: HEADERS,
            body: body.as_bytes(),
        });
        (response.status, response.chunks.concat())
    }

    fn control(&self, method: &str, subject: &str, body: Value) -> (u16, Value) {
        let (status, bytes) = self.raw(method, &format!("/_mock/{subject}"), &body);
        (status, serde_json::from_slice(&bytes).unwrap())
    }

    fn say(&mut self, words: &str) -> Result<Reply, String> {
        self.send(Message::User(words.to_owned()))
    }

    fn answer(&mut self, call: &Call, content: &str) -> Reply {
        let result = ToolResult {
            call: call.clone(),
            content: content.to_owned(),
            is_error: false,
        };
        self.send(Message::Results(vec![result])).unwrap()
    }

    /// Runs an agent's loop, and gives each call.
    fn calls_until(&mut self, last: &str) -> Vec<Call> {
        let mut calls = self.say("Go").unwrap().calls;
        while let Some(call) = calls.last().filter(|call| call.name != last).cloned() {
            let more = self.answer(&call, "Done").calls;
            if more.is_empty() {
                break;
            }
            calls.extend(more);
        }
        calls
    }
}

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
fn words_that_a_framework_adds_after_a_result_start_no_new_loop() {
    let mut talk = Talk::new(CHAT, json!({}), &[("order", order_schema())]);
    let call = talk.say("Go").unwrap().calls.remove(0);
    let result = ToolResult {
        call,
        content: "Done".to_owned(),
        is_error: false,
    };
    talk.request.messages.push(Message::Results(vec![result]));
    assert_eq!(talk.say("Look at the result.").unwrap().calls, []);
    assert_eq!(talk.say("Once more.").unwrap().calls.len(), 1);
}

#[test]
fn each_prefix_has_its_own_script_and_journal() {
    let first = Talk {
        prefix: "/tests/a",
        ..Talk::new(CHAT, json!({"otherwise": {"text": "Root."}}), &[])
    };
    let beside = |prefix| Talk {
        mock: first.mock.clone(),
        prefix,
        ..Talk::new(CHAT, json!({}), &[])
    };
    let (mut second, mut unscripted) = (beside("/tests/ab"), beside("/tests/c"));
    assert_eq!(
        first
            .control("PUT", "scenario", json!({"steps": [{"text": "A."}]}))
            .0,
        200
    );
    assert_eq!(
        second
            .control("PUT", "scenario", json!({"steps": [{"text": "B."}]}))
            .0,
        200
    );
    assert_eq!(second.say("Go").unwrap().text, "B.");
    assert_eq!(unscripted.say("Go").unwrap().text, "Root.");

    let count = |talk: &Talk| {
        talk.control("GET", "requests", Value::Null)
            .1
            .as_array()
            .unwrap()
            .len()
    };
    assert_eq!(
        [count(&first), count(&second), count(&unscripted)],
        [0, 1, 1]
    );
    assert_eq!(
        first.control("GET", "report", Value::Null).1["unused"],
        json!(["step 1"])
    );
    second.control("DELETE", "scenario", Value::Null);
    assert_eq!(second.say("Go").unwrap().text, "Root.");
}

#[rstest]
#[case(json!({"rules": [{"when": {"say": "a"}}]}), "`when`: unknown field `say`")]
#[case(json!({"rules": [{"txt": "a"}]}), "unknown field `txt`")]
#[case(json!({"rules": [{"when": {"pattern": "("}}]}), "\"(\"")]
#[case(json!({"schema": {"$ref": "#/gone"}}), "`schema`")]
#[case(json!({"tools": [7]}), "`tools`")]
fn a_faulty_scenario_is_refused_and_the_last_one_stays(#[case] faulty: Value, #[case] cause: &str) {
    let mut talk = Talk::new(CHAT, json!({"otherwise": {"text": "Kept."}}), &[]);
    let (status, body) = talk.control("PUT", "scenario", faulty);
    assert!(
        status == 400 && body["error"]["message"].as_str().unwrap().contains(cause),
        "{body}"
    );
    assert_eq!(talk.say("Go").unwrap().text, "Kept.");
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
#[case::words(&["a", "b"], Choice::Auto, &["a", "b"])]
#[case::named_output(&["final_result", "a", "b"], Choice::Auto, &["a", "b", "final_result"])]
#[case::forced(&["a", "b", "Advice"], Choice::Any, &["a", "b", "Advice"])]
#[case::many(&["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"], Choice::Any, &["a", "b", "c", "d", "e", "f", "g", "h", "j"])]
fn an_unscripted_agent_calls_each_tool_once_and_ends(
    #[case] names: &[&str],
    #[case] choice: Choice,
    #[case] called: &[&str],
) {
    let tools: Vec<_> = names.iter().map(|&name| (name, order_schema())).collect();
    for &wire in Wire::ALL {
        // That wire cannot force a call.
        if wire == Wire::OllamaChat && choice == Choice::Any {
            continue;
        }
        let mut talk = Talk::new(wire, json!({}), &tools);
        talk.request.choice = choice.clone();
        let last = if names.len() == 2 {
            ""
        } else {
            called[called.len() - 1]
        };
        let calls = talk.calls_until(last);
        assert_eq!(
            Vec::from_iter(calls.iter().map(|call| &call.name)),
            called,
            "{wire}"
        );
    }
}

#[rstest]
#[tokio::test]
async fn a_schema_in_the_instructions_needs_no_script(
    #[values(Mode::Json, Mode::Prompt)] mode: Mode,
) {
    let bench = Bench::on(CHAT).await;
    let output = Output::raw(&seats_schema()).mode(mode).corrections(0);
    assert!(
        bench
            .client
            .generate_object(&output, "Go")
            .await
            .unwrap()
            .value["seats"]
            .is_object()
    );
    assert_eq!(bench.last_request().messages[0].role, Speaker::System);
}

#[rstest]
#[case::few_keys(json!({"type": "object", "propertyNames": {"enum": ["a", "b"]}, "additionalProperties": {"type": "integer"}}))]
#[case::open_tuple(json!({"type": "array", "prefixItems": [{"type": "integer"}, {"type": "string"}]}))]
#[case::either(json!({"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": "string"}}, "oneOf": [{"required": ["a"]}, {"required": ["b"]}]}))]
#[case::dependent(json!({"type": "object", "properties": {"a": {"type": "string"}, "b": {"type": "string"}}, "dependentRequired": {"a": ["b"]}}))]
fn its_own_values_decode(#[case] field: Value) {
    let schema = json!({"type": "object", "properties": {"field": field}, "required": ["field"]});
    let mut talk = Talk::new(CHAT, json!({}), &[("act", schema)]);
    for number in 0..100 {
        talk.request.messages.clear();
        let call = talk.say(&format!("Go {number}")).unwrap().calls.remove(0);
        talk.request.tools[0]
            .schema
            .decode(&call.arguments)
            .unwrap();
    }
}

#[test]
fn its_own_values_suit_their_names() {
    let properties = json!({"contactEmail": {"type": "string"}, "birth_year": {"type": "integer"}});
    let schema = json!({"type": "object", "properties": properties, "required": ["contactEmail", "birth_year"]});
    let value = Talk::new(CHAT, json!({}), &[("act", schema)])
        .say("Go")
        .unwrap()
        .calls[0]
        .arguments_object();
    assert!(
        value["contactEmail"]
            .as_str()
            .unwrap()
            .ends_with("@example.com")
            && value["birth_year"].as_u64() > Some(1900)
    );
}

#[test]
fn the_sampler_searches_where_no_draw_meets_the_schema() {
    let has_key_with = |part: &str| json!({"not": {"propertyNames": {"not": {"pattern": part}}}});
    let schema = json!({"type": "object", "maxProperties": 1, "allOf": [has_key_with("x7"), has_key_with("q$")]});
    let sampler = schemalect::Sampler::new(schemalect::Schema::new(&schema).unwrap());
    assert!(sampler.samples(0).next().is_none());
    assert!(sampler.schema().is_valid(&sampler.sample(0).unwrap()));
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
