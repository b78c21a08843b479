//! Profiles: the built-in ones, and users' own.

use rstest::rstest;
use schemalect::{Feature, Profile, Purpose};

use crate::folder::Folder;

const SCHEMA: &str = r#"{"type": "string", "maxLength": 9, "pattern": "^a"}"#;
const MINE: &str = r#"extends = "vllm"

[[strict]]
about = ["pattern"]
verdict = "rejected"
evidence = "our gateway's log"
date = "2027-01"

[[models]]
matching = ["new-*"]

[[models.strict]]
about = ["pattern"]
verdict = "enforced"
evidence = "a test"
date = "2027-01"
"#;

#[test]
fn every_file_is_built_in_and_passes_the_validation_of_a_users() {
    let files =
        std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/providers/profiles")).unwrap();
    let paths = files.map(|file| file.unwrap().path());
    for path in paths.filter(|path| path.is_file()) {
        let profile = Profile::from_toml(&std::fs::read_to_string(&path).unwrap()).unwrap();
        assert_eq!(path.file_stem().unwrap(), profile.name());
        assert_eq!(
            Profile::built_in(profile.name()).unwrap().api(),
            profile.api()
        );
        for fact in profile.request_facts() {
            assert!(
                !fact.evidence.is_empty() && fact.date.starts_with("20"),
                "{path:?}: {fact:?}"
            );
        }
        assert!(profile.sources().next().is_some(), "{path:?} has no source");
        for dialect in [Purpose::Output, Purpose::Tool, Purpose::PlainTool]
            .map(|purpose| profile.dialect(purpose))
        {
            for fact in Feature::all().flat_map(|feature| dialect.facts(feature)) {
                assert!(
                    !fact.evidence.is_empty() && fact.date.starts_with("20"),
                    "{path:?}: {fact:?}"
                );
            }
        }
    }
}

#[test]
fn targets_lists_the_profiles_and_shows_one() {
    let folder = Folder::with(&[("mine.toml", MINE)]);
    folder
        .run("targets")
        .assert(0, &Profile::names().collect::<Vec<_>>());
    folder.run("targets mine.toml").assert(
        0,
        &["our gateway's log", "https://github.com/vllm-project/vllm"],
    );
}

#[test]
fn a_users_profile_extends_another_and_has_overrides_by_model() {
    let folder = Folder::with(&[
        ("mine.toml", MINE),
        ("team/more.toml", "extends = '../mine.toml'"),
    ]);
    folder
        .feed("check - -t ./mine.toml", SCHEMA)
        .assert(1, &["refused by mine", "our gateway's log"]);
    folder
        .feed("check - -t team/more.toml", SCHEMA)
        .assert(1, &["refused by more"]);
    folder
        .feed("check - -t mine.toml --model NEW-1", SCHEMA)
        .assert(0, &["length-with-pattern"]);
    let has_pattern = |arguments| {
        folder
            .feed(arguments, SCHEMA)
            .json()
            .get("pattern")
            .is_some()
    };
    assert!(
        !has_pattern("normalize -t mine.toml") && has_pattern("normalize -t mine.toml -m new-1")
    );
}

#[rstest]
#[case::key("extends", "extend", "line 1")]
#[case::key_of_a_fact("verdict", "verdikt", "line 5")]
#[case::key_of_the_api("\n\n", "\napi.base_uri = ''\n", "line 2")]
#[case::feature("pattern", "patern", "line 4")]
#[case::verdict("rejected", "refused", "line 5")]
#[case::no_models("matching = [\"new-*\"]", "", "`matching`")]
#[case::circle("vllm", "mine.toml", "circle")]
#[case::no_wire("extends", "title", "`wires`")]
fn a_fault_in_a_profile_is_named(#[case] right: &str, #[case] wrong: &str, #[case] cause: &str) {
    let folder = Folder::with(&[("mine.toml", &MINE.replacen(right, wrong, 1))]);
    folder
        .feed("check - -t mine.toml", SCHEMA)
        .assert(2, &["mine.toml", cause]);
}

/// `api.modes` and the facts on requests are written apart, and must not drift.
#[test]
fn the_client_asks_no_model_in_a_way_that_it_refuses() {
    use schemalect::{Mode, RequestRule, StrictTools};
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/providers/profiles");
    let mut models = vec![String::new()];
    for name in Profile::names() {
        let file: toml::Table = std::fs::read_to_string(format!("{folder}/{name}.toml"))
            .unwrap()
            .parse()
            .unwrap();
        for table in file
            .get("models")
            .and_then(toml::Value::as_array)
            .into_iter()
            .flatten()
        {
            let patterns = table["matching"].as_array().unwrap().iter();
            models.extend(patterns.map(|pattern| pattern.as_str().unwrap().replace('*', "")));
        }
    }
    let mut faults = Vec::new();
    for provider in Profile::all() {
        for profile in models.iter().map(|model| provider.for_model(model)) {
            let api = profile.api();
            let uses = [
                (api.modes.contains(&Mode::Schema), RequestRule::OutputSchema),
                (api.modes.contains(&Mode::Json), RequestRule::JsonMode),
                (api.modes.contains(&Mode::Tool), RequestRule::ForcedTool),
                (api.modes.contains(&Mode::Tool), RequestRule::FunctionTools),
                (
                    api.strict_tools == StrictTools::Flag,
                    RequestRule::StrictFlag,
                ),
            ];
            for (is_used, rule) in uses {
                if is_used && profile.objects_to(rule, api.wires[0]) {
                    faults.push(format!("{} {}: {rule}", profile.name(), profile.model()));
                }
            }
        }
    }
    assert!(faults.is_empty(), "{faults:#?}");
}
