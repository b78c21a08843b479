//! Every case in `corpus/schemas/` through every profile. A new case is just a new file.

use std::path::Path;

use rstest::{fixture, rstest};
use schemalect::{Change, Compiled, Profile, Purpose, Rule, SchemaError};
use serde_json::Value;
use walkdir::WalkDir;

use crate::promises::{assert_fixed_point, assert_round_trips, assert_sealed, validator};

/// One file of the corpus, and what each profile makes of it.
struct Case {
    name: String,
    about: String,
    schema: Value,
    valid: Vec<Value>,
    invalid: Vec<Value>,
    /// The location that the error names, if the schema must be refused.
    error_at: Option<String>,
    results: Vec<(Profile, Result<Compiled, SchemaError>)>,
}

impl Case {
    fn read(path: &Path) -> Case {
        let name = path.file_stem().unwrap().to_string_lossy().into_owned();
        let file: Value =
            serde_json::from_str(&std::fs::read_to_string(path).unwrap()).expect(&name);
        let purpose: Option<Purpose> = serde_json::from_value(file["for"].clone()).expect(&name);
        let list = |key: &str| file[key].as_array().cloned().unwrap_or_default();
        let compile = |profile: &Profile| {
            (
                profile.clone(),
                profile.compile(&file["schema"], purpose.unwrap_or_default()),
            )
        };
        Case {
            about: file["about"].as_str().expect(&name).to_owned(),
            name,
            schema: file["schema"].clone(),
            valid: list("valid"),
            invalid: list("invalid"),
            error_at: file["error_at"].as_str().map(str::to_owned),
            results: Profile::all().iter().map(compile).collect(),
        }
    }

    /// The result through each profile. One that repeats an earlier one only names it.
    fn report(&self) -> String {
        let texts: Vec<String> = self
            .results
            .iter()
            .map(|(_, result)| describe(result))
            .collect();
        let mut report = format!("{}\n", self.about);
        for (index, (profile, _)) in self.results.iter().enumerate() {
            report += &match texts[..index]
                .iter()
                .position(|earlier| *earlier == texts[index])
            {
                Some(first) => {
                    let (same, _) = &self.results[first];
                    format!("\n## {}: same as {}\n", profile.name(), same.name())
                }
                None => format!("\n## {}\n{}", profile.name(), texts[index]),
            };
        }
        report
    }
}

fn describe(result: &Result<Compiled, SchemaError>) -> String {
    let line = |Change {
                    location,
                    rule,
                    effect,
                    warning,
                    message,
                    ..
                }: &Change| {
        let warning = if *warning { ", with a warning" } else { "" };
        format!("{effect}{warning}: #{location}: {message} [{rule}]\n")
    };
    match result {
        Ok(compiled) => {
            format!(
                "{}\n{}",
                compiled.wire_text(),
                compiled.changes().iter().map(line).collect::<String>()
            )
        }
        Err(error) => format!("error: {error}\n"),
    }
}

#[fixture]
#[once]
fn corpus() -> Vec<Case> {
    let entries =
        WalkDir::new(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/schemas")).sort_by_file_name();
    let paths = entries.into_iter().map(|entry| entry.unwrap().into_path());
    paths
        .filter(|path| path.extension() == Some("json".as_ref()))
        .map(|path| Case::read(&path))
        .collect()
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

#[rstest]
fn results_match_their_snapshots(corpus: &[Case]) {
    insta::with_settings!({
        snapshot_path => "../../snapshots",
        prepend_module_to_snapshot => false,
        omit_expression => true,
    }, {
        for case in corpus {
            insta::assert_snapshot!(case.name.as_str(), case.report());
        }
    });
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
