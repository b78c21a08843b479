//! The commands that stream, or that talk to a provider.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::json;

use crate::folder::Folder;
use crate::support::{WRONG_FACT, order, order_schema, patched};

/// OpenAI, less its key and its URL, so that no test can reach the real one.
const LOCAL: &str =
    "extends = 'openai'\n[api]\nkey_optional = true\nkey_variable = 'NO_KEY'\nbase_url = ''";

pub fn folder() -> Folder {
    Folder::with(&[
        ("order.json", &order_schema().to_string()),
        ("local.toml", LOCAL),
    ])
}

/// `schemalect mock`, which ends when this is dropped.
struct Served {
    child: Child,
    url: String,
}

impl Served {
    fn start(options: &[&str]) -> Self {
        Served::playing("none.toml", "", options)
    }

    fn playing(name: &str, scenario: &str, options: &[&str]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join("local.toml"), LOCAL).unwrap();
        std::fs::write(folder.path().join(name), scenario).unwrap();
        let mut command = Command::new(env!("CARGO_BIN_EXE_schemalect"));
        command
            .current_dir(&folder)
            .args(["mock", "--target", "local.toml", "--scenario", name])
            .args(options);
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let first_line = BufReader::new(child.stdout.take().unwrap()).lines().next();
        let served = Served {
            child,
            url: first_line.unwrap().unwrap(),
        };
        assert!(served.url.starts_with("http://127.0.0.1:"));
        served
    }

    fn generate(&self, options: &str) -> crate::folder::Run {
        folder().run(&format!(
            "generate Go -t local.toml -m mock -s order.json --base-url {} {options}",
            self.url
        ))
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn generate_prints_the_value_a_report_or_patches() {
    let served = Served::playing(
        "script.json",
        &json!({"otherwise": {"value": order()}}).to_string(),
        &[],
    );
    assert_eq!(served.generate("").json(), order());
    let report = served.generate("--format json --mode tool").json();
    assert_eq!(
        (&report["value"], &report["mode"]),
        (&order(), &json!("tool"))
    );
    assert_eq!(patched(&served.generate("--stream").lines()), order());
}

#[test]
fn generate_prints_an_array_whole_or_an_element_a_line() {
    let compiled =
        schemalect::compile(&json!({"type": "array", "items": order_schema()}), "openai").unwrap();
    let wire = compiled.encode(&json!([order(), order()])).unwrap();
    let served = Served::playing(
        "script.json",
        &json!({"otherwise": {"value": wire}}).to_string(),
        &[],
    );
    assert_eq!(served.generate("--array").json(), json!([order(), order()]));
    assert_eq!(
        served.generate("--array --stream").lines(),
        [order(), order()]
    );
}

#[test]
fn generate_names_the_kind_of_failure() {
    let served = Served::start(&["--fault", "refusal"]);
    served.generate("").assert(1, &["error[refusal]"]);
    assert_eq!(served.generate("--format json").json()["kind"], "refusal");
    folder()
        .run("generate Go -t local.toml -m mock -s order.json")
        .assert(2, &["error[setup]", "base URL"]);
}

#[test]
fn decode_streams_patches_or_elements_and_fails_on_a_cut() {
    let decode = |options: &str, text: &str| {
        folder().feed(&format!("decode --stream -s order.json {options}"), text)
    };
    assert_eq!(
        patched(&decode("-t openai", &order().to_string()).lines()),
        order()
    );
    assert_eq!(
        decode("-t gemini --array", &json!([order(), order()]).to_string()).lines(),
        [order(), order()]
    );
    let cut = decode("-t gemini --array", &format!("[{}, {{\"si", order()));
    cut.assert(1, &["error[parse]"]);
    assert_eq!(cut.lines(), [order()]);
}

#[test]
fn what_a_live_run_records_is_replayed_and_played_back() {
    let folder = folder();
    let served = Served::start(&[]);
    let live = format!(
        "verify order.json -t local.toml --live -m mock --base-url {} --record tape",
        served.url
    );
    folder.run(&live).assert(0, &["7 live calls"]);
    let replayed = folder
        .run("replay tape/local.jsonl -t local.toml --format json")
        .lines();
    assert_eq!(replayed.len(), 7);
    assert!(
        replayed
            .iter()
            .all(|line| line["profile"] == "agrees" && line["failure"].is_null())
    );

    let player = Served::playing("tape.jsonl", &folder.read("tape/local.jsonl"), &[]);
    let recorded: serde_json::Value = replayed[0]["text"].as_str().unwrap().parse().unwrap();
    assert_eq!(player.generate("").json(), recorded);
}

#[test]
fn replay_reports_a_disagreement_and_a_bad_line() {
    let line = json!({
        "id": "lax", "provider": "openai", "wire": "openai-chat",
        "request": {"body": {"model": "any", "messages": [{"role": "user", "content": "Go"}]}},
        "response": {"status": 400, "body": {"error": {"message": "Invalid schema"}}},
    });
    folder()
        .feed("replay -", &line.to_string())
        .assert(1, &["refused-schema", "profile too-lax"]);
    folder()
        .feed("replay -", "{}")
        .assert(2, &["error", "wire"]);
}

#[test]
fn verify_reports_in_each_format() {
    let verify = |options: &str| folder().run(&format!("verify order.json {options}"));
    verify("-t openai").assert(0, &["openai", "streamed-tool"]);
    let report = verify("-t openai --format json").json();
    assert_eq!(
        (&report["passed"], &report["failed"]),
        (&json!(5), &json!(0))
    );
    verify("-t openai --format junit").assert(0, &["tests=\"5\"", "failures=\"0\""]);
}

#[test]
fn a_failed_run_shows_its_cause_in_each_format() {
    let folder = folder();
    let served = Served::start(&[]);
    folder.write("mistaken.toml", format!("{LOCAL}\n{WRONG_FACT}"));
    let live = format!(
        "verify order.json -t mistaken.toml --live -m mock --base-url {}",
        served.url
    );
    folder.run(&live).assert(
        1,
        &[
            "'uniqueItems' is not permitted",
            "schemalect verify order.json",
        ],
    );
    assert_eq!(
        folder.run(&format!("{live} --format json")).json()["failed"],
        5
    );
    folder
        .run(&format!("{live} --format junit"))
        .assert(1, &["<failure"]);
}

#[test]
fn the_mock_names_a_fault_of_its_scenario() {
    let folder = Folder::with(&[("script.toml", "[[steps]]\nfault = 'gremlins'")]);
    folder
        .run("mock -t openai --scenario script.toml")
        .assert(2, &["script.toml", "gremlins"]);
}

#[test]
fn decode_shows_an_open_string_only_if_asked() {
    let appended = |option: &str| {
        let run = folder().feed(
            &format!("decode --stream -s order.json -t openai {option}"),
            r#"{"size": "la"#,
        );
        run.lines().into_iter().find(|line| line["op"] == "append")
    };
    assert_eq!(appended(""), None);
    assert_eq!(
        appended("--growing"),
        Some(json!({"op": "append", "path": "/size", "value": "la"}))
    );
}
