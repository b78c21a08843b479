//! The library beside its baselines.
//!
//! `SCHEMAS` may name a file with a schema a line. The default is the project's corpus.

use std::sync::LazyLock;

use divan::counter::BytesCount;
use divan::{Bencher, black_box};
use schemalect::{Profile, Usage};
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TARGETS: [&str; 4] = ["openai", "anthropic", "gemini", "gemini-openapi"];

static SCHEMAS: LazyLock<Vec<String>> = LazyLock::new(|| match std::env::var("SCHEMAS") {
    Ok(path) => std::fs::read_to_string(path).unwrap().lines().map(str::to_owned).collect(),
    Err(_) => {
        let files = std::fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/corpus/schemas")).unwrap();
        let cases = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
        cases.map(|case| case.parse::<Value>().unwrap()["schema"].to_string()).collect()
    }
});

fn main() {
    divan::main();
}

fn over_schemas(bencher: Bencher, mut work: impl FnMut(&str)) {
    let bytes = BytesCount::new(SCHEMAS.iter().map(String::len).sum::<usize>());
    bencher.counter(bytes).bench_local(|| SCHEMAS.iter().for_each(|schema| work(schema)));
}

#[divan::bench(args = TARGETS, sample_count = 5)]
fn normalize(bencher: Bencher, target: &str) {
    let (profile, mut out) = (Profile::load(target).unwrap(), String::new());
    over_schemas(bencher, |schema| {
        out.clear();
        _ = black_box(schemalect::normalize_into(schema, profile.dialect(Usage::Output), &mut out));
    });
}

#[divan::bench(sample_count = 5)]
fn normalize_baseline_parse_and_print(bencher: Bencher) {
    over_schemas(bencher, |schema| _ = black_box(schema.parse::<Value>().unwrap().to_string()));
}

/// A schema, and a reply for it with this many rows.
fn orders(rows: usize) -> (Value, String) {
    let row = json!({
        "type": "object",
        "properties": {
            "id": {"type": "integer", "minimum": 0},
            "title": {"type": "string", "maxLength": 80},
            "state": {"enum": ["open", "sent"]},
            "note": {"type": "string"},
            "tags": {"type": "array", "items": {"type": "string"}},
        },
        "required": ["id", "title", "state", "tags"],
    });
    let schema = json!({"type": "object", "properties": {"rows": {"type": "array", "items": row}}});
    let row = |id| json!({"id": id, "title": format!("Order number {id}"), "state": "open", "note": "Ring twice", "tags": ["a", "b"]});
    (schema, json!({"rows": (0..rows).map(row).collect::<Vec<_>>()}).to_string())
}

#[divan::bench(args = [1, 10_000])]
fn decode(bencher: Bencher, rows: usize) {
    let (schema, reply) = orders(rows);
    let compiled = schemalect::compile(&schema, "openai").unwrap();
    bencher.bench(|| compiled.decode(&reply).unwrap());
}

#[divan::bench(args = [1, 10_000])]
fn decode_baseline_parse_and_validate(bencher: Bencher, rows: usize) {
    let (schema, reply) = orders(rows);
    let validator = jsonschema::validator_for(&schema).unwrap();
    bencher.bench(|| {
        let value: Value = reply.parse().unwrap();
        assert!(validator.is_valid(&value));
        value
    });
}
