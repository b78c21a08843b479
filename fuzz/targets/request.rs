//! Any text as a request on any wire: no panic, and what goes on is JSON.
#![no_main]

use std::sync::LazyLock;

use schemalect::intercept::{Interceptor, Passage};
use schemalect::{Assumptions, Document, Profile, Strictness};

const PLACES: [(&str, &str); 7] = [
    ("openai", "/v1/chat/completions"),
    ("openai", "/v1/responses"),
    ("anthropic", "/v1/messages"),
    ("gemini", "/v1beta/models/m:generateContent"),
    ("gemini", "/v1beta/interactions"),
    ("bedrock", "/model/claude/converse"),
    ("ollama", "/api/chat"),
];

static PROFILES: LazyLock<[Profile; 7]> =
    LazyLock::new(|| PLACES.map(|(name, _)| Profile::built_in(name).unwrap()));

libfuzzer_sys::fuzz_target!(|text: &str| {
    if let Ok(document) = Document::parse(text, None) {
        schemalect::check::check(&document, &PROFILES[1..4], Assumptions::default());
    }
    for (profile, (_, path)) in PROFILES.iter().zip(PLACES) {
        let route = Interceptor::route("POST", path).unwrap();
        let passage = Interceptor::new(profile.clone(), Strictness::Strict).request(
            &route,
            text.as_bytes(),
            "",
        );
        if let Passage::Forwarded {
            body: Some(body), ..
        } = passage
        {
            serde_json::from_str::<serde::de::IgnoredAny>(&body).expect(&body);
        }
    }
});
