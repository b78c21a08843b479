//! `--mcp` and the proxy, against servers that are a few lines of shell.

use assert_cmd::cargo::cargo_bin_cmd;
use rstest::rstest;
use serde_json::{Value, json};

use crate::folder::{Folder, Run};

fn run(folder: &Folder, arguments: &[&str], stdin: String) -> Run {
    let mut command = cargo_bin_cmd!("schemalect");
    Run::from(
        command
            .current_dir(folder.path(""))
            .args(arguments)
            .write_stdin(stdin)
            .output()
            .unwrap(),
    )
}

/// Sends calls at once, before any list, to a server that answers each with the call itself.
fn call_through_proxy(schema: Value, calls: &[Value]) -> Run {
    let list = json!({"jsonrpc": "2.0", "id": "schemalect-tools-1", "result": {"tools": [{"name": "t", "inputSchema": schema}]}});
    let server = format!(
        "read request; sleep 0.2; echo '{list}'; sed 's/\"method\":\"tools.call\",\"params\"/\"result\"/'"
    );
    let call = |(id, arguments)| {
        format!(
            "{}\n",
            json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": {"name": "t", "arguments": arguments}})
        )
    };
    let stdin = calls.iter().enumerate().map(call).collect();
    run(
        &Folder::with(&[]),
        &["proxy", "-t", "gemini", "--", "sh", "-c", &server],
        stdin,
    )
}

#[test]
fn thousands_of_calls_before_the_list_are_all_answered() {
    let schema = json!({"type": "object", "properties": {"text": {"type": "string"}}});
    let run = call_through_proxy(schema, &vec![json!({"text": "x".repeat(1000)}); 5000]);
    assert_eq!((run.status, run.stderr.as_str()), (0, ""));
    let ids: Vec<Value> = run
        .lines()
        .iter()
        .map(|answer| answer["id"].clone())
        .collect();
    assert_eq!(ids, (0..5000).map(Value::from).collect::<Vec<_>>());
}

#[test]
fn the_proxy_logs_repairs_guesses_nothing_and_leaves_formats_to_the_server() {
    let schema = json!({"type": "object", "required": ["gone"], "properties": {
        "where": {"type": "object", "additionalProperties": {"type": "string"}},
        "unit": {"enum": ["mW", "kW"]},
        "at": {"type": "string", "format": "date-time"},
        "limit": {"type": "integer"},
    }});
    let calls = [
        json!({"where": {"owner": null}, "unit": "MW"}),
        json!({"at": "2027-01-02T09:30:00", "limit": "3"}),
    ];
    let run = call_through_proxy(schema, &calls);
    let [refused, passed] = &run.lines()[..] else {
        panic!("{run:?}")
    };
    let faults = refused["result"]["content"][0]["text"].as_str().unwrap();
    assert!(
        faults.contains("/where/owner") && faults.contains("/unit"),
        "{faults}"
    );
    assert_eq!(
        passed["result"]["arguments"],
        json!({"at": "2027-01-02T09:30:00", "limit": 3})
    );
    run.assert(
        0,
        &[
            r#"t: repaired: /limit: "3" became 3"#,
            "t: unchecked: #: `required` names `gone`",
        ],
    );
}

#[test]
fn a_call_that_gets_no_answer_fails_the_proxy() {
    let call = r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "t"}}"#;
    let arguments = ["proxy", "-t", "gemini", "--", "sh", "-c", "read request"];
    run(&Folder::with(&[]), &arguments, format!("{call}\n")).assert(1, &["1 call got no answer"]);
}

#[rstest]
fn a_token_is_not_printed_when_the_start_fails(
    #[values(
        "http://lin:hunter2@{closed}/hunter2/mcp?key=hunter2",
        "KEY=hunter2 server",
        "absent-server --key=hunter2",
        "http://[hunter2"
    )]
    server: &str,
    #[values("text", "json", "sarif")] format: &str,
) {
    let closed = std::net::TcpListener::bind("127.0.0.1:0")
        .unwrap()
        .local_addr()
        .unwrap();
    let server = server.replace("{closed}", &closed.to_string());
    let run = run(
        &Folder::with(&[]),
        &["check", "--mcp", &server, "--format", format],
        String::new(),
    );
    run.assert(2, &["cannot be listed"]);
    assert!(!format!("{run:?}").contains("hunter2"), "{run:?}");
}

#[test]
fn a_servers_schema_refers_to_no_file() {
    let server = r#"
        while read -r request; do
          id=$(echo "$request" | sed -n 's/.*"id":\([0-9]*\).*/\1/p')
          case $request in
            *'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"s","version":"1"}}' ;;
            *'"tools/list"'*) answer='"result":{"tools":[{"name":"t","inputSchema":{"type":"object","properties":{"a":{"$ref":"local.json"}}}}]}' ;;
            *) answer='"error":{"code":-32601,"message":"no such method"}' ;;
          esac
          [ -z "$id" ] || echo "{\"jsonrpc\":\"2.0\",\"id\":$id,$answer}"
        done"#;
    let folder = Folder::with(&[
        ("server.sh", server),
        ("local.json", r#"{"type": "string"}"#),
    ]);
    run(
        &folder,
        &["check", "--mcp", "sh server.sh", "-t", "gemini"],
        String::new(),
    )
    .assert(1, &["leads nowhere"]);
}
