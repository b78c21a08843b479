//! Profiles: the built-in ones, and users' own.

use rstest::rstest;
use schemalect::{Basis, Feature, Profile, Purpose};

use crate::folder::Folder;

const SCHEMA: &str = r#"{"type": "string", "maxLength": 9, "pattern": "^a$"}"#;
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

/// What was run or recorded has a date, and an engine its version too.
fn assert_is_honest(evidence: &str, basis: Basis, date: &str) {
    assert!(
        !evidence.is_empty() && (date.is_empty() || date.starts_with("20")),
        "{evidence}"
    );
    if matches!(basis, Basis::Engine | Basis::Recordings) {
        assert!(!date.is_empty(), "{evidence}");
    }
    let versions = ["9222", "xgrammar 0.2.9", "llguidance 1.9.1", "196bb0c"];
    assert!(
        basis != Basis::Engine || versions.iter().any(|version| evidence.contains(version)),
        "{evidence}"
    );
}

#[test]
fn targets_says_what_each_verdict_rests_on() {
    let folder = Folder::with(&[("mine.toml", &MINE.replace("date = \"2027-01\"\n", ""))]);
    let evidence = |target| {
        folder
            .run(&format!("targets {target} --format json"))
            .json()["evidence"]
            .take()
    };
    assert!(evidence("vllm")["engine"].as_u64() > Some(20) && evidence("vllm")["recordings"] == 0);
    assert_eq!(evidence("openai")["engine"], 0);
    // A profile that states no basis is credited with none.
    assert_eq!(
        evidence("mine.toml")["nothing"],
        evidence("vllm")["nothing"].as_u64().unwrap() + 1
    );
    folder
        .run("targets mine.toml")
        .assert(0, &["our gateway's log (undated)", "on engine"]);
    folder
        .feed("check - -t mine.toml", SCHEMA)
        .assert(1, &["our gateway's log (undated)"]);
}

#[rstest]
#[case::maker("openrouter -m openai/gpt-5.4-mini", 0, "inferred from `openai`")]
#[case::other_maker("openrouter -m qwen/qwen3", 0, "0 warnings")]
#[case::claude_on_vertex("vertex -m claude-sonnet-4-5@20250929", 1, "inferred from `anthropic`")]
#[case::gemini_on_vertex("vertex -m gemini-3-pro", 0, "0 warnings")]
fn a_model_may_have_the_dialect_of_its_maker(
    #[case] target: &str,
    #[case] status: i32,
    #[case] words: &str,
) {
    let open_object = r#"{"type": "object", "properties": {"a": {"type": "string"}}}"#;
    Folder::with(&[])
        .feed(&format!("check - -t {target}"), open_object)
        .assert(status, &[words]);
}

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
            assert_is_honest(&fact.evidence, fact.basis, &fact.date);
        }
        assert!(profile.sources().next().is_some(), "{path:?} has no source");
        for dialect in [Purpose::Output, Purpose::Tool, Purpose::PlainTool]
            .map(|purpose| profile.dialect(purpose))
        {
            for fact in Feature::all().flat_map(|feature| dialect.facts(feature)) {
                assert_is_honest(&fact.evidence, fact.basis, &fact.date);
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
#[case::like(
    "extends = \"vllm\"",
    "extends = \"vllm\"\nlike = \"nobody\"",
    "`like`"
)]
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
