//! The sampler and the readers on public data, which is not part of the project.
//!
//! `SHARED` names the folder that holds `schemas/` and `recordings/`.

use std::path::PathBuf;

use rayon::prelude::*;
use schemalect::client::{CallErrorKind, Client, Method, Output};
use schemalect::mock::{Mock, MockRequest};
use schemalect::replay::replay;
use schemalect::wire::{Framing, Message, RecordedResponse, Recording, Request};
use schemalect::{Mode, Sampler, Schema, Wire};
use serde_json::Value;

use crate::support::{HEADERS, files, profile};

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
    assert!(missed.len() * 1000 <= cases.len() * 3);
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

/// The schemas of the small cases, each with its name and the way to ask for it.
fn case_schemas() -> Vec<(String, Value, Mode)> {
    let read = |path: PathBuf| std::fs::read_to_string(path).unwrap();
    let mut schemas = Vec::new();
    for path in files(shared("cases/generators"), "jsonl")
        .into_iter()
        .chain([shared("cases/reports.jsonl")])
    {
        for case in read(path)
            .lines()
            .map(|line| line.parse::<Value>().unwrap())
        {
            schemas.push((case["id"].to_string(), case["schema"].clone(), Mode::Schema));
        }
    }
    for path in files(shared("cases/mcp"), "json") {
        for tool in schemalect::Document::parse(&read(path), None)
            .unwrap()
            .subjects
        {
            schemas.push((
                tool.spec.name,
                tool.spec.schema.parse().unwrap(),
                Mode::Tool,
            ));
        }
    }
    schemas
}

/// The faults of the mock's unscripted answers to so many different prompts.
fn faults_of_answers(target: &str, schema: &Value, mode: Mode, count: usize) -> Vec<String> {
    let (mock, client) = (
        Mock::new(profile(target)),
        Client::new(profile(target), "claude-sonnet-4-6"),
    );
    let mut request = Request::default();
    let plan = client
        .plan(
            &Output::raw(schema).mode(mode),
            Method::GenerateObject,
            &mut request,
        )
        .unwrap();
    let fault = |number: usize| {
        request.messages = vec![Message::User(format!("Give example {number}."))];
        let outgoing = client.outgoing(request.clone());
        let body = outgoing.body.to_string();
        let response = mock.respond(MockRequest {
            method: "POST",
            path: &outgoing.path,
            headers: HEADERS,
            body: body.as_bytes(),
        });
        let recorded = RecordedResponse::new(response.status, Framing::Whole, &response.chunks[0]);
        match recorded.read(client.spoken_wire()) {
            (_, Some(error)) => Some(error.message),
            (reply, None) => plan
                .schema
                .decode(plan.answer_text(&reply))
                .err()
                .map(|error| format!("{error}: {}", error.raw)),
        }
    };
    (0..count).filter_map(fault).collect()
}

#[test]
#[ignore = "needs SHARED"]
fn the_mocks_own_answers_decode() {
    const ANSWERS: usize = 100;
    let schemas = case_schemas();
    let mut is_met = true;
    for target in ["openai", "anthropic", "gemini", "gemini-openapi"] {
        let count_faults = |(name, schema, mode): &(String, Value, Mode)| {
            let faults = faults_of_answers(target, schema, *mode, ANSWERS);
            if let Some(first) = faults.first() {
                println!("{target}, {name}: {} faults, such as {first}", faults.len());
            }
            faults.len()
        };
        let faults: usize = schemas.par_iter().map(count_faults).sum();
        println!(
            "{target}: {faults} of {} answers do not decode",
            schemas.len() * ANSWERS
        );
        is_met &= faults * 100 <= schemas.len() * ANSWERS;
    }
    assert!(is_met);
}
