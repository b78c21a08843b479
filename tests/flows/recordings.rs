//! How each recording in `corpus/recordings/` reads.

use schemalect::replay::replay;
use schemalect::wire::Recording;

use crate::support::files;

#[test]
fn an_unknown_wire_is_told_with_those_that_exist() {
    let text = std::fs::read_to_string("corpus/recordings/synthetic.jsonl").unwrap();
    let mut recording: Recording = serde_json::from_str(text.lines().next().unwrap()).unwrap();
    recording.wire = "telex".to_owned();
    assert_eq!(
        replay(&recording, None).unwrap_err().to_string(),
        "the wire format `telex` is none of: \
         openai-chat, openai-responses, anthropic-messages, gemini, bedrock-converse, ollama-chat, gemini-interactions"
    );
}

#[test]
fn replays_match_their_snapshots() {
    insta::with_settings!({
        snapshot_path => "../../snapshots/recordings",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        for path in files("corpus/recordings", "jsonl") {
            let name = path.file_stem().unwrap().to_str().unwrap();
            let read = |line| {
                let recording: Recording = serde_json::from_str(line).unwrap();
                assert_eq!(recording.synthetic, name == "synthetic", "{}", recording.id);
                serde_json::to_string(&replay(&recording, None).unwrap()).unwrap()
            };
            let text = std::fs::read_to_string(&path).unwrap();
            insta::assert_snapshot!(name, text.lines().map(read).collect::<Vec<_>>().join("\n"));
        }
    });
}
