//! `verify --live` and `replay`, as commands.

use std::process::{Command, Stdio};
use std::time::Duration;

use rstest::rstest;
use serde_json::json;
use tokio::runtime::Runtime;

use crate::cli::folder;
use crate::faulty::{Faulty, Planted};
use crate::folder::{Folder, Run};

const NO_DONE: Planted = Planted::Without("[DONE]");

struct Live {
    folder: Folder,
    endpoint: Faulty,
    _runtime: Runtime,
}

impl Live {
    fn with(planted: Planted) -> Self {
        let runtime = Runtime::new().unwrap();
        let folder = folder();
        let local = schemalect::Profile::load(folder.path("local.toml").to_str().unwrap());
        Live {
            endpoint: runtime.block_on(Faulty::start(local.unwrap(), planted)),
            folder,
            _runtime: runtime,
        }
    }

    /// The command for a line as a shell would split it, which starts with the program's name.
    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_schemalect"));
        command.current_dir(self.folder.path("."));
        command.args(&shell_words::split(line).unwrap()[1..]);
        command
    }

    fn verify_command(&self, options: &str) -> Command {
        let url = &self.endpoint.url;
        self.command(&format!(
            "schemalect verify --live -t local.toml -m mock --base-url {url} {options}"
        ))
    }

    fn verify(&self, options: &str) -> Run {
        self.verify_command(options).output().unwrap().into()
    }
}

#[test]
fn a_failure_shows_its_exchange_and_the_summary_is_by_cause() {
    Live::with(NO_DONE).verify("--only output").assert(
        1,
        &[
            "making up to 2 live calls",
            "failed: terminator (the endpoint's)",
            "case:     output/stream",
            "expected: `data: [DONE]`",
            "got:      the end of the response",
            "request:  POST /v1/chat/completions {",
            "reply:    200 data: {",
            "failed terminator         1 case",
            "1 passed, 1 failed, by 2 live calls",
        ],
    );
}

#[rstest]
#[case::of_the_wire("")]
#[case::built_in("--flow streamed-tool")]
#[case::own_schema("order.json --flow stream")]
#[case::own_tool("'my tools.json' --flow streamed-tool")]
fn the_printed_command_repeats_the_request(#[case] choice: &str) {
    let live = Live::with(NO_DONE);
    let tool = |name| json!({"name": name, "inputSchema": {"type": "object"}});
    live.folder.write(
        "my tools.json",
        json!([tool("it's"), tool("other")]).to_string(),
    );
    let options = r#"--seed 3 --temperature 0 --max-tokens 99 --example-calls --extra-body '{"user": "a b"}'"#;
    let report = live
        .verify(&format!("{choice} {options} --format json"))
        .json();
    let cells = report["cells"].as_array().unwrap();
    let failed = cells
        .iter()
        .rfind(|cell| cell["status"] == "failed")
        .unwrap();
    let line = format!("{} --format json", failed["repeat"].as_str().unwrap());
    let again = Run::from(live.command(&line).output().unwrap()).json();
    assert_eq!(again["cells"].as_array().unwrap().len(), 1, "{line}");
    let request = |cell: &serde_json::Value| cell["causes"][0]["exchange"]["request"].clone();
    assert_eq!(request(&again["cells"][0]), request(failed));
    assert!(request(failed)["body"]["user"] == "a b");
}

#[test]
fn a_report_is_the_next_run_s_baseline() {
    let live = Live::with(NO_DONE);
    let first = live.verify("--only output --format json");
    let report = first.json();
    assert_eq!(
        json!([report["format"], report["model"], report["verdict"]]),
        json!([1, "mock", "failed"])
    );
    assert!(report["date"].is_string() && report["cells"][0]["latencies_ms"][0].is_u64());
    live.folder.write("run.json", first.stdout);
    live.verify("--only output --baseline run.json")
        .assert(0, &["no worse than in the baseline"]);
    live.verify("--only json-mode --baseline run.json")
        .assert(1, &["terminator"]);
    let calls = live.endpoint.request_count();
    live.verify("--baseline order.json")
        .assert(2, &["order.json", "not the JSON report"]);
    live.verify("--baseline run.json --wire openai-responses")
        .assert(2, &["is of a run on openai-chat"]);
    assert_eq!(live.endpoint.request_count(), calls);
}

#[rstest]
#[case("--only output --allow terminator", 0, "the endpoint's, allowed")]
#[case("--only output --format junit", 1, "<failure")]
#[case("--only output --format html", 1, "<title>")]
#[case("--only output --repeat 3", 1, "output/stream  0/3")]
#[case("--only nothing", 2, "`nothing`")]
#[case("--allow nothing", 2, "terminator")]
#[case("--min-rate 90", 2, "such as 0.9")]
#[case("--probe --only minimum --for tool", 0, "2 probes")]
#[case("--probe --only format/date --format junit", 0, "tests=\"4\"")]
#[case("--probe --only nothing", 2, "`nothing`")]
fn an_option_does_what_it_says(#[case] options: &str, #[case] status: i32, #[case] said: &str) {
    Live::with(NO_DONE).verify(options).assert(status, &[said]);
}

#[test]
fn an_option_of_live_runs_is_refused_without_one() {
    folder().run("verify --repeat 2").assert(2, &["--live"]);
}

#[test]
fn a_probe_prints_a_profile_and_records() {
    let live = Live::with(Planted::Refuses("maxItems"));
    let run = live.verify("--probe --only maxItems --record tape");
    run.assert(1, &["live refused", "2 against the profile"]);
    live.folder.write("mine.toml", run.stdout);
    live.folder.write(
        "list.json",
        json!({"type": "object", "properties": {"a": {"type": "array", "maxItems": 2}}})
            .to_string(),
    );
    live.folder
        .run("check list.json -t mine.toml")
        .assert(1, &["maxItems"]);
    assert_eq!(
        live.folder.read("tape/local.jsonl").lines().count(),
        live.endpoint.request_count()
    );
}

#[rstest]
fn a_secret_header_reaches_no_report_or_recording(
    #[values("text", "json", "junit", "html")] format: &str,
) {
    let live = Live::with(Planted::EchoesHeaders);
    let headers = "--header 'X-Api-Token: hush-0123456789' --header 'X-Team: blue' \
        --header 'Cookie: a=hush-abcdefgh; b=hush-ijklmnop' --extra-body '{\"user\": \"hush-0123456789\"}'";
    let run = live.verify(&format!(
        "--only output {headers} --record tape --format {format}"
    ));
    run.assert(1, &["blue", "HEADER_X_API_TOKEN"]);
    let written = run.stdout + &run.stderr + &live.folder.read("tape/local.jsonl");
    assert!(!written.contains("hush"), "{written}");
}

#[cfg(unix)]
#[test]
fn an_interrupted_run_gives_its_report_so_far() {
    let live = Live::with(Planted::HangsAfter(3));
    let mut command = live.verify_command("--jobs 1");
    let child = command
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    while live.endpoint.request_count() < 4 {
        std::thread::sleep(Duration::from_millis(10));
    }
    let interrupt = format!("kill -INT {}", child.id());
    Command::new("sh")
        .args(["-c", &interrupt])
        .status()
        .unwrap();
    Run::from(child.wait_with_output().unwrap())
        .assert(2, &["2 passed", "not run", "it was stopped"]);
}

#[test]
fn replay_finds_what_the_live_run_found() {
    let live = Live::with(Planted::Reply("Zürich", "Zurich"));
    live.verify("--only output/whole --record tape")
        .assert(1, &["wire-schema"]);
    let replay = |options: &str| {
        live.folder
            .run(&format!("replay tape/local.jsonl -t local.toml {options}"))
    };
    replay("").assert(1, &["wire-schema (endpoint)", "profile unenforced"]);
    replay("--allow wire-schema").assert(0, &["allowed"]);
}

#[test]
fn a_wrong_key_ends_the_run_at_once() {
    let live = Live::with(Planted::Every(1, 401));
    live.verify("--jobs 1").assert(2, &["unauthorized"]);
    assert_eq!(live.endpoint.request_count(), 1);
}
