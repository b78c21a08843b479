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

/// A server that knows only `initialize` and `tools/list`, and ends at any other request. `pages` is
/// shell that sets `page` by `$request`.
fn old_server(pages: &str) -> String {
    format!(
        r#"while read -r request; do
          id=$(printf %s "$request" | sed -n 's/^{{"id":\([0-9]*\).*/\1/p')
          case $request in
            *'"initialize"'*) echo Starting; page='{{"protocolVersion":"2025-06-18","serverInfo":{{"name":"'${{NAME:-shop}}'"}}}}' ;;
            *'"tools/list"'*) {pages} ;;
            *notifications*) continue ;;
            *) exit 1 ;;
          esac
          printf '{{"jsonrpc":"2.0","id":%s,"result":%s}}\n' "$id" "$page"
        done"#
    )
}

#[rstest]
#[case::no_schema(
    r#"page='{"tools":[{"name":"a"},{"name":"b","inputSchema":null}]}'"#,
    2
)]
#[case::half_an_emoji(r#"page='{"tools":[{"name":"a","description":"\ud83d"}]}'"#, 1)]
#[case::empty_last_cursor(r#"page='{"tools":[{"name":"a"}],"nextCursor":""}'"#, 1)]
#[case::many_pages(r#"page='{"tools":[{"name":"t'$id'"}],"nextCursor":'$([ $id = 101 ] && echo null || echo \"$id\")'}'"#, 100)]
fn real_servers_oddities_are_taken(#[case] pages: &str, #[case] count: usize) {
    let folder = Folder::with(&[("server.sh", &old_server(pages))]);
    let listed = run(&folder, &["tools", "--mcp", "sh server.sh"], String::new());
    assert_eq!(listed.json()["tools"].as_array().unwrap().len(), count);
}

fn shop(settings: &str) -> Folder {
    let tools = r#"{"tools":[{"name":"buy","inputSchema":{"type":"object","properties":{"n":{"type":"integer","maximum":MOST}}},"x-own":1}]}"#;
    Folder::with(&[
        (
            "server.sh",
            &old_server("page=$(sed \"s/MOST/$MOST/\" tools.txt)"),
        ),
        ("tools.txt", tools),
        ("sub/empty", ""),
        (
            "schemalect.toml",
            &format!("targets = [\"anthropic\"]\n[mcp.my-shop]\n{settings}"),
        ),
    ])
}

const SHOP: &str = "command = \"sh server.sh\"\nenv = { MOST = \"9\" }";

#[test]
fn every_command_takes_a_named_server() {
    let folder = shop(SHOP);
    let run = |command: &str| folder.run_in("sub", command, r#"{"n": 3}"#);
    assert_eq!(run("tools --mcp my-shop").json()["tools"][0]["x-own"], 1);
    run("check --strict").assert(1, &["my-shop: buy#/properties/n/maximum"]);
    run("check --strict --format sarif").assert(1, &["logicalLocations"]);
    run("verify").assert(0, &["my-shop: buy"]);
    run("normalize --mcp my-shop -t anthropic").assert(0, &["input_schema"]);
    run("decode --mcp my-shop --name buy -t anthropic").assert(0, &[r#""n": 3"#]);
    folder.write(
        "sub/saved.json",
        run("tools --mcp my-shop").stdout.replace('9', "20"),
    );
    run("diff saved.json --mcp my-shop").assert(1, &["`maximum` went from 20 to 9"]);
}

#[test]
fn a_server_is_compared_with_its_snapshot_at_a_commit() {
    let folder = shop(SHOP);
    crate::contracts::commit(&folder);
    folder
        .run("diff --against HEAD")
        .assert(2, &["HEAD has no file or snapshot of `my-shop`"]);
    folder.run("snapshot --update");
    crate::contracts::commit(&folder);
    folder.run("diff --against HEAD").assert(0, &["No change."]);
    folder.write(
        "schemalect.toml",
        folder.read("schemalect.toml").replace('9', "5"),
    );
    folder.run("diff --against HEAD").assert(
        1,
        &["my-shop: buy#/properties/n: `maximum` went from 9 to 5"],
    );
}

#[test]
fn a_server_that_renames_itself_keeps_its_comparison() {
    let folder = shop(SHOP);
    let snapshot = |server: &str, option: &str| {
        run(
            &folder,
            &[
                "snapshot",
                "--mcp",
                &format!("env {server} sh server.sh"),
                option,
            ],
            String::new(),
        )
    };
    snapshot("MOST=9", "--update");
    snapshot("MOST=5 NAME=store", "--only-breaks").assert(
        1,
        &["`maximum` went from 9 to 5", "compared with _live/mcp-shop"],
    );
    snapshot("MOST=5 NAME=store", "--update");
    assert_eq!(
        ["shop", "store"].map(|name| folder
            .path(&format!("schema-snapshots/_live/mcp-{name}.snap.json"))
            .exists()),
        [true, true]
    );
}

#[test]
fn secrets_come_from_variables_and_stay_out_of_reports() {
    let folder =
        shop("command = \"sh server.sh\"\nenv = { MOST = '9,\"default\":\"${SHOP_TOKEN}\"' }");
    folder
        .run("check")
        .assert(2, &["[mcp.my-shop]", "the variable SHOP_TOKEN is not set"]);
    let mut command = cargo_bin_cmd!("schemalect");
    command
        .current_dir(folder.path(""))
        .args(["tools", "--mcp", "my-shop"])
        .env("SHOP_TOKEN", "hunter2-hunter2-hunter2");
    Run::from(command.output().unwrap()).assert(0, &[r#""default": "${SHOP_TOKEN}""#]);
}

#[rstest]
#[case("command = \"sleep 60\"\ntimeout = 1", "did not answer in 1 seconds")]
#[case("command = \"true\"", "ended without an answer")]
#[case("command = \"a\"\nurl = \"b\"", "or a `url`")]
#[case("comand = \"a\"", "unknown field `comand`")]
fn a_server_that_gives_no_list_is_an_error(#[case] settings: &str, #[case] says: &str) {
    shop(settings).run("check").assert(2, &[says]);
}

#[test]
fn a_page_that_fails_fails_the_list_and_a_token_in_the_error_is_hidden_whole() {
    let pages = r#"case $request in *cursor*) echo '{"jsonrpc":"2.0","id":'$id',"error":{"code":-32603,"message":"'$TOKEN'"}}'; continue ;; esac; page='{"tools":[],"nextCursor":""}'"#;
    let folder = shop("command = \"sh server.sh\"\nenv = { TOKEN = \"ab3Kx9#pL7&vN4\" }");
    folder.write("server.sh", old_server(pages));
    folder
        .run("tools --mcp my-shop")
        .assert(2, &[r#""message":"REDACTED""#]);
}
