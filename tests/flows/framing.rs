//! The bytes around the events of a reply that is mapped back. The replies are synthetic.

use rstest::rstest;
use schemalect::Strictness;

use crate::requests::own_case;

/// Their text stops within its JSON, so it is held, and an event has to be added for it at the end.
const CHAT_EVENT: &str = r#"{"choices": [{"index": 0, "delta": {"content": "Here: {\"room"}}]}"#;
const OLLAMA_EVENT: &str = r#"{"message": {"content": "Here: {\"room"}, "done": false}"#;
const HELD: &str = r#"{\"room"#;

/// What goes on to the app. It has to be the same wherever the reply is cut in two.
fn passed_on(request: &str, content_type: &str, reply: &str) -> String {
    let rewritten = own_case(request).rewritten(Strictness::AsWritten).unwrap();
    let when_cut_at = |cut: usize| {
        let mut mapper = rewritten.mapping.reply(content_type);
        let (first, second) = reply.as_bytes().split_at(cut);
        let pieces = [first, second].map(|piece| mapper.push(piece).unwrap());
        String::from_utf8([pieces.concat(), mapper.finish().bytes].concat()).unwrap()
    };
    let whole = when_cut_at(0);
    for cut in 1..reply.len() {
        assert_eq!(when_cut_at(cut), whole, "cut at {cut}");
    }
    whole
}

/// Splits a stream at `end` alone, as some SDKs do, and writes `EVENT` or `HELD` for each whole piece of JSON.
fn outline(stream: &str, start: &str, end: &str) -> String {
    let name = |event: &str| match event.strip_prefix(start) {
        Some(data) if data.starts_with('{') && data.parse::<serde_json::Value>().is_ok() => {
            if data.contains(HELD) { "HELD" } else { "EVENT" }.to_owned()
        }
        _ => event.to_owned(),
    };
    Vec::from_iter(stream.split(end).map(name)).join("|")
}

#[rstest]
#[case::no_last_event("\n\n", "EVENT|HELD|")]
#[case::done("\n\ndata: [DONE]\n\n", "EVENT|HELD|data: [DONE]|")]
#[case::comment("\n\n: ping\n\n", "EVENT|: ping|HELD|")]
#[case::no_blank_line("\n", "EVENT|HELD|")]
#[case::no_line_break("", "EVENT|HELD|")]
#[case::cut_event("\n\ndata: {\"cho", "EVENT|HELD|data: {\"cho")]
fn added_events_end_as_the_providers_do(
    #[case] tail: &str,
    #[case] expected: &str,
    #[values("\n", "\r\n")] line_end: &str,
) {
    let reply = format!(": hello\n\ndata: {CHAT_EVENT}{tail}").replace('\n', line_end);
    let stream = passed_on("strict-output", "text/event-stream", &reply);
    let events = outline(&stream, "data: ", &line_end.repeat(2));
    assert_eq!(events, format!(": hello|{expected}"));
}

#[rstest]
#[case::byte_order_mark("\u{feff}")]
#[case::comment_of_a_proxy(": ping\r\n\r\n")]
fn what_precedes_the_events_changes_none(#[case] head: &str) {
    let reply = format!("{head}data: {CHAT_EVENT}\n\n");
    let stream = passed_on("strict-output", "text/event-stream", &reply);
    let events = stream.strip_prefix(head).unwrap();
    assert_eq!(outline(events, "data: ", "\n\n"), "EVENT|HELD|");
}

#[rstest]
#[case::no_last_line("\n", "EVENT|HELD|")]
#[case::no_line_break("", "EVENT|HELD|")]
#[case::cut_line("\n{\"mes", "EVENT|HELD|{\"mes")]
fn an_added_line_comes_before_one_that_was_cut(#[case] tail: &str, #[case] expected: &str) {
    let reply = format!("{OLLAMA_EVENT}{tail}");
    let stream = passed_on("ollama-output", "application/x-ndjson", &reply);
    assert_eq!(outline(&stream, "", "\n"), expected);
}
