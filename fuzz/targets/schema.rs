//! Any text as a schema: no panic, and what is written can be read again.
#![no_main]

use schemalect::{Document, Profile, Purpose, normalize_into};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for name in ["openai", "anthropic", "gemini-openapi", "openai-compatible"] {
        let profile = Profile::built_in(name).unwrap();
        let dialect = profile.dialect(Purpose::Output);
        let mut wire = String::new();
        if normalize_into(text, dialect, &mut wire).is_ok() {
            normalize_into(&wire, dialect, &mut String::new()).unwrap();
        }
    }
    if let Ok(document) = Document::parse(text, None) {
        let profile = Profile::built_in("anthropic").unwrap();
        schemalect::check::check(
            &document,
            std::slice::from_ref(&profile),
            Purpose::Tool.into(),
        );
        if let Ok(compiled) = document.compile(&profile, Purpose::Tool.into()) {
            document.rewrite(&compiled).unwrap();
        }
    }
});
