//! Any text as an OpenAPI document: no panic while it is read, and none while its tools are compiled.
#![no_main]

use schemalect::project::{Input, ReadOptions};
use schemalect::{Assumptions, Profile};

libfuzzer_sys::fuzz_target!(|text: &str| {
    // A folder of its own, since references may lead to any file beside the document.
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("api.yaml");
    std::fs::write(&path, text).unwrap();
    if let Ok(input) = Input::load(&path, &ReadOptions::default()) {
        let _ = input.document.compile(
            &Profile::built_in("openai").unwrap(),
            Assumptions::default(),
        );
    }
});
