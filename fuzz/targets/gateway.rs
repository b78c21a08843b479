//! Any bytes as a provider's stream: the app gets the same, however they are cut into pieces.
#![no_main]

#[expect(dead_code, reason = "only its text is needed here")]
mod schemas;

use std::sync::LazyLock;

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

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let content_type = match bytes.first() {
        Some(b'{') => "application/x-ndjson",
        Some(b' ') => "application/json",
        Some(0) => "application/vnd.amazon.eventstream",
        _ => "text/event-stream",
    };
    for mapping in &*MAPPINGS {
        let [whole, in_pieces] =
            [usize::MAX, 61].map(|size| passed_on(mapping, content_type, bytes, size));
        assert_eq!(
            String::from_utf8_lossy(&whole),
            String::from_utf8_lossy(&in_pieces)
        );
    }
});
