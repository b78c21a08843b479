//! Every case of the corpus through every profile. `corpus/README.md` has the form of a case.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use rstest::{fixture, rstest};
use schemalect::{
    Assumptions, Compiled, Document, Profile, Purpose, Rule, SchemaError, Strictness,
};
use schemalect_project::snapshot::layout::text_of;
use serde::Deserialize;
use serde_json::Value;
use walkdir::WalkDir;

use crate::promises::{
    assert_fixed_point, assert_passes_lint, assert_round_trips, assert_sealed, validator,
};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// One schema of the corpus, and what each profile makes of it.
#[derive(Deserialize)]
pub struct Case {
    /// The folder that it is in.
    #[serde(skip)]
    origin: String,
    #[serde(skip)]
    pub name: String,
    schema: Value,
    #[serde(default, rename = "for")]
    purpose: Purpose,
    #[serde(default)]
    pub valid: Vec<Value>,
    #[serde(default)]
    invalid: Vec<Value>,
    #[serde(default)]
    replies: Vec<Reply>,
    /// The location that the error names, if the schema must be refused.
    pub error_at: Option<String>,
    #[serde(skip)]
    results: Vec<(Profile, Result<Compiled, SchemaError>)>,
}

/// What a model wrote for a target's wire schema, and the value that it means, unless it `fails`.
#[derive(Deserialize)]
struct Reply {
    target: String,
    source: String,
    text: String,
    #[serde(default)]
    value: Value,
    #[serde(default)]
    fails: bool,
}

impl Case {
    fn read(path: &Path) -> Case {
        let last = |path: &Path| path.file_stem().unwrap().to_string_lossy().into_owned();
        let origin = last(path.parent().unwrap());
        let name = format!("{origin}/{}", last(path));
        let case: Case = serde_json::from_slice(&std::fs::read(path).unwrap()).expect(&name);
        let compile = |profile: Profile| {
            let result = profile.compile(&case.schema, case.purpose);
            (profile, result)
        };
        let results = Profile::all().into_iter().map(compile).collect();
        Case {
            origin,
            name,
            results,
            ..case
        }
    }

    pub fn through(&self, target: &str) -> &Result<Compiled, SchemaError> {
        let mut results = self.results.iter();
        &results
            .find(|(profile, _)| profile.name() == target)
            .expect(target)
            .1
    }

    /// Its changes and its wire schema, for a snapshot.
    fn describe(&self, target: &str) -> String {
        let compiled = match self.through(target) {
            Ok(compiled) => compiled,
            Err(error) => return format!("error: {error}\n"),
        };
        let mut text = String::new();
        for change in compiled.changes() {
            let line = format!("{} #{} {}", change.rule, change.location, change.subject);
            text += &format!("{}\n", line.trim_end());
        }
        if *compiled.wire_schema() == self.schema {
            text + "as written\n"
        } else {
            text + &text_of(compiled.wire_schema())
        }
    }
}

fn json_files(folder: &str) -> Vec<PathBuf> {
    let entries = WalkDir::new(Path::new(ROOT).join(folder)).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    paths
        .filter(|path| path.extension() == Some("json".as_ref()))
        .collect()
}

#[fixture]
#[once]
pub fn corpus() -> Vec<Case> {
    let paths = [
        json_files("corpus/schemas"),
        json_files("corpus/unreadable"),
    ]
    .concat();
    paths.par_iter().map(|path| Case::read(path)).collect()
}

/// Each case through each profile that compiles it, with a label for failures.
fn compilations(corpus: &[Case]) -> impl Iterator<Item = (String, &Case, &Compiled)> {
    corpus.iter().flat_map(|case| {
        case.results.iter().filter_map(move |(profile, result)| {
            Some((
                format!("{} through {}", case.name, profile.name()),
                case,
                result.as_ref().ok()?,
            ))
        })
    })
}

/// The profile that a built-in one extends.
fn parent_of(target: &str) -> Option<String> {
    let text = std::fs::read_to_string(format!("{ROOT}/providers/profiles/{target}.toml")).unwrap();
    let file: toml::Table = text.parse().unwrap();
    Some(file.get("extends")?.as_str()?.to_owned())
}

/// Each profile has files of its own, which leave out the cases that come out as for its parent.
#[rstest]
fn results_match_their_snapshots(corpus: &[Case]) {
    for target in Profile::names() {
        let parent = parent_of(target);
        let mut by_origin: BTreeMap<&str, String> = BTreeMap::new();
        for case in corpus {
            let text = case.describe(target);
            if parent
                .as_ref()
                .is_none_or(|parent| case.describe(parent) != text)
            {
                *by_origin.entry(&case.origin).or_default() +=
                    &format!("## {}\n{text}\n", case.name);
            }
        }
        // This also shows a file that has become empty, which would otherwise stay behind unread.
        let origins = Vec::from_iter(by_origin.keys().copied()).join(", ");
        let others = parent.map_or(String::new(), |parent| {
            format!("\nAll else is as for {parent}.")
        });
        insta::with_settings!({
            snapshot_path => format!("../../snapshots/{target}"),
            prepend_module_to_snapshot => false,
            omit_expression => true,
        }, {
            insta::assert_snapshot!("index", format!("Files: {origins}{others}"));
            for (origin, text) in &by_origin {
                insta::assert_snapshot!(*origin, text);
            }
        });
    }
}

#[rstest]
fn replies_give_their_values(corpus: &[Case]) {
    for case in corpus {
        for reply in &case.replies {
            let compiled = case.through(&reply.target).as_ref().unwrap();
            let label = format!("{}: {}", case.name, reply.text);
            let value = compiled
                .decode(&reply.text)
                .ok()
                .map(|decoded| decoded.value);
            assert_eq!(
                value.as_ref(),
                (!reply.fails).then_some(&reply.value),
                "{label}"
            );
            // A recorded reply was written under this wire schema, or the recording is out of date.
            if reply.source != "synthetic" {
                assert!(
                    jsonschema::is_valid(compiled.wire_schema(), &reply.text.parse().unwrap()),
                    "{label}"
                );
            }
        }
    }
}

#[rstest]
fn wire_schemas_pass_the_lint(corpus: &[Case]) {
    for (label, _, compiled) in compilations(corpus) {
        assert_passes_lint(&label, compiled);
    }
}

#[test]
fn tool_lists_suit_every_profile_and_their_calls_give_their_values() {
    for path in json_files("corpus/tools") {
        let text = std::fs::read_to_string(&path).unwrap();
        let document = Document::parse(&text, None).unwrap();
        let calls = text.parse::<Value>().unwrap()["calls"].take();
        for profile in Profile::all() {
            let label = format!("{} through {}", path.display(), profile.name());
            let compiled =
                document.compile(&profile, Assumptions::default().with(Strictness::Strict));
            let toolset = compiled.expect(&label).toolset.whole().expect(&label);
            for tool in &toolset.tools {
                assert_passes_lint(&label, &tool.schema);
            }
            for call in calls
                .as_array()
                .unwrap()
                .iter()
                .filter(|call| call["target"] == profile.name())
            {
                let tool = toolset
                    .by_wire_name(call["name"].as_str().unwrap())
                    .expect(&label);
                let decoded = tool
                    .schema
                    .decode(call["arguments"].as_str().unwrap())
                    .expect(&label);
                assert_eq!(
                    (call["tool"].as_str(), &decoded.value),
                    (Some(&*tool.name), &call["value"]),
                    "{label}"
                );
            }
        }
    }
}

#[cfg(feature = "cli")]
#[rstest]
fn the_command_reads_every_schema(corpus: &[Case]) {
    let count = corpus.iter().filter(|case| case.error_at.is_none()).count();
    let run = crate::folder::Folder::with(&[])
        .run(&format!("check {ROOT}/corpus/schemas -t openai-compatible"));
    run.assert(0, &[&format!("in {count} schemas")]);
}

#[rstest]
fn only_the_expected_errors_occur_and_they_name_their_location(corpus: &[Case]) {
    for case in corpus {
        for (profile, result) in &case.results {
            let location = result.as_ref().err().map(SchemaError::location);
            assert_eq!(
                location,
                case.error_at.as_deref(),
                "{} through {}",
                case.name,
                profile.name()
            );
        }
    }
}

#[rstest]
fn valid_values_round_trip(corpus: &[Case]) {
    for (label, case, compiled) in compilations(corpus) {
        assert!(!case.valid.is_empty(), "{} needs a valid value", case.name);
        assert_round_trips(&label, compiled, &case.valid);
    }
}

#[rstest]
fn invalid_values_never_get_through(corpus: &[Case]) {
    for (label, case, compiled) in compilations(corpus) {
        // The schema as written is the judge, unless it is too faulty to take its own valid values.
        let written = validator(&case.schema)
            .ok()
            .filter(|judge| case.valid.iter().all(|value| judge.is_valid(value)));
        let judge =
            written.unwrap_or_else(|| validator(&compiled.schema().to_value()).expect(&label));
        for value in &case.invalid {
            assert!(
                compiled.encode(value).is_err(),
                "{label}: {value} was encoded"
            );
            let decoded = compiled
                .decode_value(value)
                .ok()
                .map(|decoded| decoded.value);
            assert_ne!(decoded.as_ref(), Some(value), "{label}");
            assert_sealed(&label, compiled, &judge, value);
        }
    }
}

#[rstest]
fn wire_schemas_are_fixed_points(corpus: &[Case]) {
    for (label, _, compiled) in compilations(corpus) {
        assert_fixed_point(&label, compiled);
    }
}

#[rstest]
fn every_rule_is_shown_by_some_case(corpus: &[Case]) {
    let changes = compilations(corpus).flat_map(|(_, _, compiled)| compiled.changes());
    let shown: Vec<Rule> = changes.map(|change| change.rule).collect();
    let missing: Vec<Rule> = Rule::ALL
        .iter()
        .copied()
        .filter(|rule| !shown.contains(rule))
        .collect();
    assert_eq!(
        missing,
        [Rule::NotStrict, Rule::DroppedField, Rule::MergedNull],
        "only the rules of tool lists and options need no case"
    );
}
