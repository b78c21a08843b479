//! Any text as a reply: an error, or a value that meets the schema.
#![no_main]

mod schemas;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for compiled in &*schemas::COMPILED {
        if let Ok(decoded) = compiled.decode(text) {
            assert_eq!(compiled.validate(&decoded.value), []);
        }
    }
});
