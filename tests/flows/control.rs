//! Controlling the mock over HTTP.

use rstest::rstest;
use serde_json::{Value, json};

use crate::talk::{CHAT, Talk};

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
