//! Any text in pieces gives what the whole text gives.
#![no_main]

mod schemas;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for (compiled, piece_size) in schemas::COMPILED.iter().zip([1, 3, 16]) {
        let mut decoder = compiled.stream();
        decoder.collect_patches();
        for piece in text.as_bytes().chunks(piece_size) {
            decoder.push(piece).unwrap();
        }
        assert_eq!(
            decoder.finish().ok().map(|decoded| decoded.value),
            compiled.decode(text).ok().map(|decoded| decoded.value)
        );
    }
});
