//! Any text as a reply: an error, or a value that meets the schema. The packages get the same one.
#![no_main]

mod schemas;

use schemalect_normalizer::{DecodedText, parse_value};

libfuzzer_sys::fuzz_target!(|text: &str| {
    for compiled in &*schemas::COMPILED {
        let value = compiled.decode(text).ok().map(|decoded| decoded.value);
        if let Some(value) = &value {
            assert_eq!(compiled.validate(value), []);
        }
        let for_packages = match compiled.decode_to_text(text) {
            DecodedText::AsWritten => Some(parse_value(text).unwrap()),
            DecodedText::Rewritten(json) => Some(parse_value(&json).unwrap()),
            DecodedText::WithNotes(result) => result.ok().map(|decoded| decoded.value),
        };
        assert_eq!(for_packages, value);
    }
});
