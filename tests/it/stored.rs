//! Files of release 0.1.0, in `tests/stored/`, open whole. Its snapshots are tested in `snapshot.rs`.

use std::path::PathBuf;

use schemalect::mock::{Fault, Scenario};
use schemalect::project::{Deny, Settings, read_data};
use schemalect::wire::Recording;
use schemalect::{Keyword, Mode, Profile, Purpose, SchemaUse, Strictness};
use serde_json::{Value, json};

use crate::folder::Folder;

#[test]
fn a_profile_keeps_its_facts_and_its_models() {
    let profile = Profile::load("tests/stored/profiles/gateway.toml").unwrap();
    assert_eq!(profile.api().base_url, "http://127.0.0.1:9000/v1");
    assert_eq!(
        profile.dialect(Purpose::Output).limit(Keyword::MaxItems),
        100
    );
    assert_eq!(
        profile.for_model("small-1").api().modes,
        [Mode::Json, Mode::Prompt]
    );
}

#[test]
fn a_scenario_keeps_its_steps() {
    let scenario: Scenario = read_data("tests/stored/scenario.toml".as_ref()).unwrap();
    assert_eq!(scenario.steps[0].fault, Some(Fault::RateLimit));
    let call = &scenario.steps[1].calls[0];
    assert_eq!(
        (&*call.name, json!(call.arguments)),
        ("weather", json!({"city": "Oslo"}))
    );
    assert_eq!(scenario.otherwise.text.as_deref(), Some("It is raining."));
}

#[test]
fn recordings_keep_every_field_and_their_answers() {
    let mut answers = Vec::new();
    for line in include_str!("../stored/recordings.jsonl").lines() {
        let recording: Recording = serde_json::from_str(line).unwrap();
        assert_eq!(json!(recording), line.parse::<Value>().unwrap());
        let replayed = schemalect::replay::replay(&recording, None).unwrap();
        answers.push((
            replayed.text.contains("The Great Gatsby"),
            replayed.calls.len(),
        ));
    }
    assert_eq!(answers, [(true, 0), (true, 0), (false, 1)]);
}

#[test]
fn settings_keep_every_key() {
    let settings: Settings = read_data("tests/stored/schemalect.toml".as_ref()).unwrap();
    assert_eq!(
        settings.paths.unwrap(),
        ["schemas", "tools.json"].map(PathBuf::from)
    );
    assert_eq!(
        settings.targets,
        ["openai", "anthropic", "profiles/gateway.toml"]
    );
    assert_eq!(settings.model.as_deref(), Some("gpt-4o"));
    assert_eq!(settings.schema_use, Some(SchemaUse::Output));
    assert_eq!(settings.strictness, Some(Strictness::Preferred));
    assert_eq!(settings.allow, ["pattern"]);
    assert_eq!(settings.deny, [Deny::Warnings]);
}

#[test]
fn settings_lead_to_their_paths_and_profiles() {
    let folder = Folder::with(&[
        ("schemalect.toml", include_str!("../stored/schemalect.toml")),
        (
            "profiles/gateway.toml",
            include_str!("../stored/profiles/gateway.toml"),
        ),
        ("tools.json", include_str!("../stored/tools.json")),
        (
            "schemas/a.json",
            r#"{"type": "array", "items": {"type": "string"}, "maxItems": 101}"#,
        ),
    ]);
    folder
        .run("check")
        .assert(1, &["tools.json", "[maxItems]", "gateway"]);
}
