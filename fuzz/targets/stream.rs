//! Any text in pieces gives what the whole text gives.
#![no_main]

mod schemas;

libfuzzer_sys::fuzz_target!(|text: &str| {
    for (compiled, size) in schemas::COMPILED.iter().zip([1, 3, 16]) {
        let mut decoder = compiled.stream();
        decoder.collect_patches();
        text.as_bytes()
            .chunks(size)
            .for_each(|piece| decoder.push(piece).unwrap());
        assert_eq!(
            decoder.finish().ok().map(|own| own.value),
            compiled.decode(text).ok().map(|own| own.value)
        );
    }
});
