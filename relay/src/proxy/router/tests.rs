use schemalect_providers::Profile;

use super::Side::{Client, Server};
use super::*;

fn router() -> Router {
    let profile = Profile::built_in("openai").unwrap();
    Router::new(Catalogue::new(profile, false, Box::new(|_| {})))
}

/// Routes a line, which has to give exactly one message, for the side `to`.
#[track_caller]
fn send_line(router: &mut Router, from: Side, to: Side, line: &[u8]) -> Value {
    let [sent] = router.route(from, line.to_vec()).try_into().unwrap();
    assert_eq!(sent.to, to);
    serde_json::from_slice(&sent.line).unwrap()
}

#[track_caller]
fn send(router: &mut Router, from: Side, to: Side, message: Value) -> Value {
    send_line(router, from, to, &message::line_of(&message))
}

fn tool(name: &str) -> Value {
    let schema = json!({"type": "object", "properties": {"limit": {"type": "integer"}}});
    json!({"name": name, "inputSchema": schema})
}

fn call(name: &str, arguments: Value) -> Value {
    json!({"id": 7, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
}

#[test]
fn other_messages_pass_byte_for_byte() {
    let line = b"{ \"id\": 1, \"result\": {\"tools\": [], \"n\": 1.50} }\n".to_vec();
    let sent = router().route(Server, line.clone());
    assert_eq!(sent, [Outgoing { to: Client, line }]);
}

#[test]
fn names_stay_unique_across_pages_and_a_broken_tool_is_left_out() {
    let router = &mut router();
    let request = json!({"id": 1, "method": "tools/list"});
    send(router, Client, Server, request);
    let broken = json!({"name": "broken", "inputSchema": {"$ref": "#/nowhere"}});
    let page = json!({"id": 1, "result": {"tools": [broken, tool("a.b")], "nextCursor": ""}});
    let served = send(router, Server, Client, page);
    assert_eq!(served["result"]["tools"], json!([tool("a_b")]));

    let request = json!({"id": 2, "method": "tools/list", "params": {"cursor": ""}});
    send(router, Client, Server, request);
    let page = json!({"id": 2, "result": {"tools": [tool("a_b")]}});
    let served = send(router, Server, Client, page);
    assert_eq!(served["result"]["tools"], json!([tool("a_b_2")]));

    let passed = send(router, Client, Server, call("a_b_2", json!({"limit": 3})));
    assert_eq!(passed, call("a_b", json!({"limit": 3})));
}

#[test]
fn a_cut_emoji_costs_nothing_and_a_page_can_be_asked_for_twice() {
    let router = &mut router();
    for _ in 0..2 {
        let request = json!({"id": 1, "method": "tools/list", "params": {"cursor": "2"}});
        send(router, Client, Server, request);
        let page = br#"{"id":1,"result":{"tools":[{"name":"a","description":"\ud83d \ud83d\ude00 \\ud83d","inputSchema":{}}]}}"#;
        let served = send_line(router, Server, Client, page);
        let tool = &served["result"]["tools"][0];
        assert_eq!(tool["name"], "a");
        assert_eq!(tool["description"], "\u{fffd} \u{1f600} \\ud83d");
    }
}

#[test]
fn a_repeated_key_in_a_call_is_an_error() {
    let call =
        br#"{"id":1,"method":"tools/call","params":{"name":"a","arguments":{"id":1,"id":2}}}"#;
    let answer = send_line(&mut router(), Client, Client, call);
    assert!(answer.to_string().contains("is repeated"));
}

#[test]
fn a_waiting_call_gets_the_servers_error() {
    let router = &mut router();
    let request = send(router, Client, Server, call("a", json!({})));
    let refusal = json!({"id": request["id"], "error": {"message": "log in"}});
    assert_eq!(
        send(router, Server, Client, refusal),
        json!({"jsonrpc": "2.0", "id": 7, "error": {"message": "log in"}})
    );
}

#[test]
fn a_call_before_any_list_waits_for_the_proxy_to_fetch_one() {
    let router = &mut router();
    let request = send(router, Client, Server, call("a_b", json!({"limit": null})));
    assert_eq!(request["method"], "tools/list");
    let page = json!({"id": request["id"], "result": {"tools": [tool("a.b")]}});
    assert_eq!(send(router, Server, Server, page), call("a.b", json!({})));

    let batch = json!([call("a_b", json!({"limit": "many"}))]);
    let refusal = send(router, Client, Client, batch);
    assert_eq!(refusal["result"]["isError"], true);

    let notice = json!({"method": "notifications/tools/list_changed"});
    send(router, Server, Client, notice);
    let request = send(router, Client, Server, call("a_b", json!({})));
    assert_eq!(request["method"], "tools/list");
}

#[test]
fn a_list_is_asked_for_again_once_its_time_is_over() {
    for (lifetime, method) in [(0, "tools/list"), (60_000, "tools/call")] {
        let mut router = router();
        send(
            &mut router,
            Client,
            Server,
            json!({"id": 1, "method": "tools/list"}),
        );
        send(
            &mut router,
            Server,
            Client,
            json!({"id": 1, "result": {"tools": [tool("a")], "ttlMs": lifetime}}),
        );
        assert_eq!(
            send(&mut router, Client, Server, call("a", json!({})))["method"],
            method
        );
    }
}

#[test]
fn a_call_does_not_wait_for_ever_for_the_list() {
    let mut router = router();
    let asked = send(&mut router, Client, Server, call("a", json!({})));
    assert_eq!(router.give_up_if_late(Instant::now()), []);
    let [refusal] = router
        .give_up_if_late(Instant::now() + PAGE_PATIENCE)
        .try_into()
        .unwrap();
    assert!(
        String::from_utf8(refusal.line)
            .unwrap()
            .contains("did not list its tools")
    );
    // The late page is nobody's, and the next call asks anew.
    let late = json!({"id": asked["id"], "result": {"tools": []}});
    assert_eq!(router.route(Server, message::line_of(&late)), []);
    assert_eq!(
        send(&mut router, Client, Server, call("a", json!({})))["method"],
        "tools/list"
    );
}

#[test]
fn an_empty_cursor_may_end_the_list() {
    let mut router = router();
    let page = |asked: Value| json!({"id": asked["id"], "result": {"tools": [tool("a")], "nextCursor": ""}});
    let first = send(&mut router, Client, Server, call("a", json!({})));
    let second = send(&mut router, Server, Server, page(first));
    assert_eq!(
        send(&mut router, Server, Server, page(second))["method"],
        "tools/call"
    );
}
