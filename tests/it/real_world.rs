//! Every profile on public schemas, which are not part of the project.
//!
//! `SHARED` names the folder that holds `schemas/` and `cases/`, and `EVERY=10` takes each tenth case.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};
use std::process::Command;

use jsonschema::Validator;
use rayon::prelude::*;
use rstest::rstest;
use schemalect::check::{Severity, check};
use schemalect::{Compiled, Document, Options, Profile, Purpose, Rule};
use serde_json::Value;
use walkdir::WalkDir;

use crate::engines::{can_write, grammar_of};
use crate::promises::{validator, without_nullable};

pub const REAL_WORLD: &str = "schemas/real-world.jsonl.gz";

pub struct Case {
    pub id: String,
    pub schema: Value,
    pub valid: Vec<Value>,
}

/// The sample of the cases in a file or a folder.
pub fn cases(path: &str) -> Vec<Case> {
    let shared =
        PathBuf::from(std::env::var_os("SHARED").expect("SHARED must name the data folder"));
    let every =
        std::env::var("EVERY").map_or(1, |every| every.parse().expect("EVERY must be a number"));
    let files = WalkDir::new(shared.join(path)).sort_by_file_name();
    let records = files
        .into_iter()
        .flat_map(|entry| records(entry.unwrap().path()))
        // Some files of cases hold streams or lists of tools instead.
        .filter(|record| record.get("schema").or(record.get("inputSchema")).is_some());
    let case = |record: Value| Case {
        id: record.get("id").unwrap_or(&record["name"]).to_string(),
        schema: record
            .get("schema")
            .unwrap_or(&record["inputSchema"])
            .clone(),
        valid: record["valid"].as_array().cloned().unwrap_or_default(),
    };
    let cases: Vec<Case> = records.step_by(every).map(case).collect();
    assert!(!cases.is_empty(), "{path} holds no case");
    cases
}

/// The lines of a JSON Lines file, or the tools of an MCP list.
fn records(path: &Path) -> Vec<Value> {
    let parse = |bytes: Vec<u8>| -> Vec<Value> {
        serde_json::Deserializer::from_slice(&bytes)
            .into_iter()
            .map(Result::unwrap)
            .collect()
    };
    match path.extension().and_then(|extension| extension.to_str()) {
        Some("gz") => parse(
            Command::new("gzip")
                .arg("-dc")
                .arg(path)
                .output()
                .unwrap()
                .stdout,
        ),
        Some("jsonl") => parse(std::fs::read(path).unwrap()),
        Some("json") => parse(std::fs::read(path).unwrap())[0]["tools"]
            .as_array()
            .unwrap()
            .clone(),
        _ => Vec::new(),
    }
}

/// Attempts by what they measure, each with its fault if it failed.
#[derive(Default)]
struct Tally {
    by_measure: BTreeMap<String, Attempts>,
}

#[derive(Default)]
struct Attempts {
    tried: usize,
    misses: Vec<String>,
}

impl Tally {
    fn record(&mut self, measure: &str, case: &Case, result: Result<(), String>) {
        let attempts = self.by_measure.entry(measure.to_owned()).or_default();
        attempts.tried += 1;
        if let Err(fault) = result {
            attempts.misses.push(format!("{}: {fault:.200}", case.id));
        }
    }

    fn over(cases: &[Case], judge: impl Fn(&mut Tally, &Case) + Sync) -> Tally {
        let part = |mut tally: Tally, case| {
            judge(&mut tally, case);
            tally
        };
        cases
            .par_iter()
            .fold(Tally::default, part)
            .reduce(Tally::default, |mut sum, part| {
                for (measure, Attempts { tried, misses }) in part.by_measure {
                    let total = sum.by_measure.entry(measure).or_default();
                    total.tried += tried;
                    total.misses.extend(misses);
                }
                sum
            })
    }

    /// Prints each measure with its first misses, and fails if any is below the floor.
    fn assert_floor(&self, floor: f64) {
        let mut short = Vec::new();
        for (measure, Attempts { tried, misses }) in &self.by_measure {
            let percent = 100.0 * (tried - misses.len()) as f64 / *tried as f64;
            println!("{measure}: {percent:.2}% of {tried}");
            for miss in misses.iter().take(20) {
                println!("    {miss}");
            }
            if percent < floor {
                short.push(measure);
            }
        }
        assert!(short.is_empty(), "below {floor}%: {short:?}");
    }
}

/// Every profile with every purpose, and a label for the pair.
fn dialects() -> Vec<(String, Profile, Purpose)> {
    let purposes = |profile: Profile| {
        [Purpose::Output, Purpose::Tool, Purpose::PlainTool].map(|purpose| {
            (
                format!("{} {purpose:?}", profile.name()),
                profile.clone(),
                purpose,
            )
        })
    };
    // A few public schemas are bare tables of properties.
    let options = Options {
        refuses_lookalikes: false,
        ..Options::default()
    };
    Profile::all()
        .iter()
        .map(|profile| profile.with_options(options))
        .flat_map(purposes)
        .collect()
}

#[rstest]
#[case::real_world(REAL_WORLD, 99.9)]
#[case::test_suite("schemas/test-suite.jsonl.gz", 99.9)]
#[case::cases("cases", 100.0)]
#[ignore = "needs SHARED"]
fn check_finds_no_error_in_what_normalize_wrote(#[case] path: &str, #[case] compiled_floor: f64) {
    let cases = cases(path);
    let dialects = dialects();
    let mut tally = Tally::over(&cases, |tally, case| {
        for (label, profile, purpose) in &dialects {
            let compiled = profile.compile(&case.schema, *purpose);
            tally.record(
                "compiled",
                case,
                compiled.as_ref().map(drop).map_err(ToString::to_string),
            );
            let Ok(compiled) = compiled else { continue };
            let written = Document::of_schema(compiled.wire_text().to_owned());
            let findings = check(&written, std::slice::from_ref(profile), (*purpose).into());
            let error = findings
                .into_iter()
                .find(|finding| finding.severity == Severity::Error);
            tally.record(
                label,
                case,
                error.map_or(Ok(()), |finding| {
                    Err(format!("{} at #{}", finding.rule, finding.location))
                }),
            );
        }
    });
    let compiled = tally.by_measure.remove_entry("compiled");
    let by_measure = compiled.into_iter().collect();
    Tally { by_measure }.assert_floor(compiled_floor);
    tally.assert_floor(100.0);
}

#[rstest]
#[case::real_world(REAL_WORLD, 99.8)]
#[case::test_suite("schemas/test-suite.jsonl.gz", 99.0)]
#[case::cases("cases", 100.0)]
#[ignore = "needs SHARED"]
fn valid_values_round_trip(#[case] path: &str, #[case] floor: f64) {
    let dialects = dialects();
    let tally = Tally::over(&cases(path), |tally, case| {
        let mut validators = HashMap::new();
        let nulls = null_by_default(&case.schema);
        for (label, profile, purpose) in &dialects {
            let compiled = profile
                .compile(&case.schema, *purpose)
                .map_err(|error| error.to_string());
            let is_owed = |value: &&Value| {
                *purpose == Purpose::Output
                    || compiled.as_ref().map_or(true, |tool| is_call(tool, value))
            };
            for value in case.valid.iter().filter(is_owed) {
                let result = compiled
                    .as_ref()
                    .map_err(String::clone)
                    .and_then(|compiled| {
                        let provider = validators
                            .entry(compiled.wire_text().to_owned())
                            .or_insert_with(|| {
                                validator(&without_nullable(compiled.wire_schema()))
                            });
                        let back = round_trip(compiled, provider.as_ref()?, value)?;
                        if !is_same(value, &back, &nulls) {
                            return Err(format!("{value} came back as {back}"));
                        }
                        Ok(())
                    });
                tally.record(label, case, result);
            }
        }
    });
    tally.assert_floor(floor);
}

/// Whether a tool can be called with the value. Arguments are an object unless the root is wrapped, and
/// a tool that declares none takes none.
fn is_call(tool: &Compiled, value: &Value) -> bool {
    let has = |rule| tool.changes().iter().any(|change| change.rule == rule);
    has(Rule::WrappedRoot)
        || value
            .as_object()
            .is_some_and(|arguments| arguments.is_empty() || !has(Rule::NoArguments))
}

fn round_trip(compiled: &Compiled, provider: &Validator, value: &Value) -> Result<Value, String> {
    let wire = compiled
        .encode(value)
        .map_err(|error| format!("encode: {error}"))?;
    provider
        .validate(&wire)
        .map_err(|error| format!("wire: {error}"))?;
    Ok(compiled
        .decode_value(&wire)
        .map_err(|error| format!("decode: {error}"))?
        .value)
}

/// The names of the properties whose default is `null`, for which `null` and absence are one.
fn null_by_default(schema: &Value) -> Vec<&str> {
    let members = schema.as_object().into_iter().flatten();
    let names = members
        .clone()
        .filter(|(_, member)| member.get("default") == Some(&Value::Null));
    let children = members
        .map(|(_, member)| member)
        .chain(schema.as_array().into_iter().flatten());
    names
        .map(|(name, _)| name.as_str())
        .chain(children.flat_map(null_by_default))
        .collect()
}

fn is_same(left: &Value, right: &Value, nulls: &[&str]) -> bool {
    match (left, right) {
        (Value::Object(ours), Value::Object(theirs)) => {
            ours.keys().chain(theirs.keys()).all(|key| {
                (nulls.contains(&key.as_str())
                    || ours.contains_key(key) && theirs.contains_key(key))
                    && is_same(&left[key], &right[key], nulls)
            })
        }
        (Value::Array(ours), Value::Array(theirs)) => {
            ours.len() == theirs.len()
                && ours
                    .iter()
                    .zip(theirs)
                    .all(|(left, right)| is_same(left, right, nulls))
        }
        (Value::Number(ours), Value::Number(theirs)) if ours.is_f64() || theirs.is_f64() => {
            ours.as_f64() == theirs.as_f64()
        }
        _ => left == right,
    }
}

#[test]
#[ignore = "needs SHARED"]
fn llguidance_compiles_what_vllm_gets_and_can_write_its_values() {
    let options = Options {
        refuses_lookalikes: false,
        ..Options::default()
    };
    let vllm = Profile::built_in("vllm").unwrap().with_options(options);
    let tally = Tally::over(&cases(REAL_WORLD), |tally, case| {
        let compiled = vllm.compile(&case.schema, Purpose::Output).unwrap();
        let grammar = grammar_of(&compiled);
        tally.record(
            "compiles",
            case,
            grammar.as_ref().map(drop).map_err(Clone::clone),
        );
        let wires = case
            .valid
            .iter()
            .filter_map(|value| compiled.encode(value).ok());
        for (grammar, wire) in grammar.iter().cycle().zip(wires) {
            tally.record(
                "reachable",
                case,
                can_write(grammar, &wire)
                    .then_some(())
                    .ok_or_else(|| wire.to_string()),
            );
        }
    });
    tally.assert_floor(99.8);
}
