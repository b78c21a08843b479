//! The sampler and the readers on public data, which is not part of the project.
//!
//! `SHARED` names the folder that holds `schemas/` and `recordings/`.

use std::path::PathBuf;

use rayon::prelude::*;
use schemalect::client::CallErrorKind;
use schemalect::replay::replay;
use schemalect::wire::{RecordedResponse, Recording};
use schemalect::{Sampler, Schema, Wire};
use serde_json::Value;

use crate::support::files;

pub fn shared(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SHARED").expect("SHARED must name the data folder")).join(path)
}

pub fn records(path: PathBuf) -> Vec<Value> {
    let unzipped = flate2::read::MultiGzDecoder::new(std::fs::File::open(path).unwrap());
    std::io::read_to_string(unzipped)
        .unwrap()
        .lines()
        .map(|line| line.parse().unwrap())
        .collect()
}

#[test]
#[ignore = "needs SHARED"]
fn the_sampler_finds_a_value_for_nearly_every_schema() {
    let cases = records(shared("schemas/real-world.jsonl.gz"));
    let sample = |case: &Value| Sampler::new(Schema::new(&case["schema"]).ok()?).sample(0);
    let missed: Vec<_> = cases
        .par_iter()
        .filter(|case| sample(case).is_none())
        .map(|case| case["id"].to_string())
        .collect();
    println!(
        "no value for {} of {} schemas: {}",
        missed.len(),
        cases.len(),
        missed.join(" ")
    );
    assert!(missed.len() * 100 <= cases.len());
}

#[test]
#[ignore = "needs SHARED"]
fn every_recorded_failure_has_its_kind() {
    let mut failures = 0;
    let mut rejections = 0;
    let mut wrong = Vec::new();
    for record in files(shared("recordings"), "gz")
        .into_iter()
        .flat_map(records)
    {
        let Ok(wire) = record["wire"].as_str().unwrap().parse::<Wire>() else {
            continue;
        };
        let response: RecordedResponse =
            serde_json::from_value(record["response"].clone()).unwrap();
        let (_, error) = response.read(wire);
        let has = |feature: &str| {
            record["features"]
                .as_array()
                .unwrap()
                .contains(&feature.into())
        };
        let is_rejection = record["schema_rejection"] == true;
        let kind = error.as_ref().map(|error| error.kind);
        let is_right = match response.status {
            _ if is_rejection => kind == Some(CallErrorKind::RefusedSchema),
            429 => kind == Some(CallErrorKind::RateLimit),
            401 => kind == Some(CallErrorKind::Unauthorized),
            400.. => kind.is_some_and(|kind| kind != CallErrorKind::Transport),
            _ if has("error_in_success") => {
                kind.is_some_and(|kind| kind != CallErrorKind::Transport)
            }
            _ if has("refusal") => kind == Some(CallErrorKind::Refusal),
            _ if has("truncation") => kind == Some(CallErrorKind::Truncated),
            _ => continue,
        };
        failures += 1;
        rejections += usize::from(is_rejection);
        if !is_right {
            wrong.push(format!("{}: {:.300}", record["id"], format!("{error:?}")));
        }
    }
    println!("{failures} failures, {rejections} of them refused schemas");
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}

#[test]
#[ignore = "needs SHARED"]
fn the_checks_pass_nearly_every_reply_of_the_providers_that_own_a_wire() {
    let owners = ["openai", "anthropic", "gemini", "bedrock"];
    let recordings: Vec<Recording> = files(shared("recordings"), "gz")
        .into_iter()
        .flat_map(records)
        .filter(|record| owners.iter().any(|owner| record["provider"] == *owner))
        .filter(|record| record["response"]["status"] == 200)
        .map(|record| serde_json::from_value(record).unwrap())
        .collect();
    let fails = |recording: &&Recording| {
        let findings = replay(recording, None).unwrap().findings;
        findings.iter().any(|finding| finding.counts(&[]))
    };
    let failed = recordings.par_iter().filter(fails).count();
    println!("{failed} of {} replies fail a check", recordings.len());
    assert!(!recordings.is_empty() && failed * 100 <= recordings.len());
}
