//! Any bytes as a provider's stream: the app gets the same, however they are cut into pieces.
#![no_main]

#[expect(dead_code, reason = "only its text is needed here")]
mod schemas;

use std::sync::LazyLock;

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use schemalect::rewrite::{Mapping, rewrite_request};
use schemalect::{Profile, Strictness, Wire};

/// For each wire, the way back of a request with an output and a tool.
static MAPPINGS: LazyLock<Vec<Mapping>> = LazyLock::new(|| {
    let schema = schemas::SCHEMA;
    let body = format!(
        r#"{{"messages": [], "tools": [{{"type": "function", "name": "a b", "parameters": {schema}}}],
            "response_format": {{"type": "json_schema", "json_schema": {{"name": "a", "schema": {schema}}}}}}}"#
    );
    let profile = Profile::built_in("openai").unwrap();
    let mapping = |&wire| {
        rewrite_request(&body, wire, &profile, Strictness::Strict)
            .unwrap()
            .mapping
    };
    Wire::ALL.iter().map(mapping).collect()
});

fn passed_on(mapping: &Mapping, content_type: &str, bytes: &[u8], piece_size: usize) -> Vec<u8> {
    let mut reply = mapping.reply(content_type);
    let mut sent: Vec<u8> = bytes
        .chunks(piece_size)
        .flat_map(|piece| reply.push(piece).unwrap())
        .collect();
    sent.extend(reply.finish().bytes);
    sent
}

/// Bedrock's frames for lines such as `messageStop {...}`. A mutated frame would only fail its checksum.
fn frames(lines: &[u8]) -> Vec<u8> {
    let mut frames = Vec::new();
    for line in String::from_utf8_lossy(lines).lines() {
        let (kind, payload) = line.split_once(' ').unwrap_or(("chunk", line));
        let header =
            |name, value: &str| Header::new(name, HeaderValue::String(value.to_owned().into()));
        let message = Message::new(payload.to_owned())
            .add_header(header(":message-type", "event"))
            .add_header(header(":event-type", kind));
        write_message_to(&message, &mut frames).unwrap();
    }
    frames
}

libfuzzer_sys::fuzz_target!(|input: &[u8]| {
    const FRAMES: &str = "application/vnd.amazon.eventstream";
    let (content_type, bytes) = match input {
        [b'{', ..] => ("application/x-ndjson", input.to_vec()),
        [b' ', ..] => ("application/json", input.to_vec()),
        [0, ..] => (FRAMES, input.to_vec()),
        [b'#', lines @ ..] => (FRAMES, frames(lines)),
        _ => ("text/event-stream", input.to_vec()),
    };
    for mapping in &*MAPPINGS {
        let [whole, in_pieces] =
            [usize::MAX, 61].map(|size| passed_on(mapping, content_type, &bytes, size));
        assert!(
            whole == in_pieces,
            "{}\n{}",
            whole.escape_ascii(),
            in_pieces.escape_ascii()
        );
    }
});
