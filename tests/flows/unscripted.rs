//! What the mock answers with no script.

use rstest::rstest;
use schemalect::client::Output;
use schemalect::mock::Speaker;
use schemalect::wire::{Choice, Message, ToolResult};
use schemalect::{Mode, Wire};
use serde_json::{Value, json};

use crate::support::{Bench, order_schema};
use crate::talk::{CHAT, Talk, seats_schema};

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
