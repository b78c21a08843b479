//! The library beside its baselines.
//!
//! `SCHEMAS` may name a file with a schema a line. The default is the project's corpus.

use std::sync::LazyLock;
use std::time::Instant;

use divan::counter::BytesCount;
use divan::{Bencher, black_box};
use schemalect::{Compiled, Decoded, Profile, Purpose};
use serde_json::{Value, json};

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const TARGETS: [&str; 4] = ["openai", "anthropic", "gemini", "gemini-openapi"];

static SCHEMAS: LazyLock<Vec<String>> = LazyLock::new(|| match std::env::var("SCHEMAS") {
    Ok(path) => std::fs::read_to_string(path)
        .unwrap()
        .lines()
        .map(str::to_owned)
        .collect(),
    Err(_) => {
        let files = std::fs::read_dir(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/corpus/schemas/constructs"
        ))
        .unwrap();
        let cases = files.map(|file| std::fs::read_to_string(file.unwrap().path()).unwrap());
        cases
            .map(|case| case.parse::<Value>().unwrap()["schema"].to_string())
            .collect()
    }
});

fn main() {
    let mut arguments = std::env::args().skip_while(|argument| argument != "--stream-file");
    match arguments.nth(1) {
        Some(path) => println!(
            "{}",
            stream_seconds(&std::fs::read_to_string(path).unwrap())
        ),
        None => divan::main(),
    }
}

fn stream_in_pieces(compiled: &Compiled, reply: &str) -> Decoded {
    let mut decoder = compiled.stream();
    for piece in reply.as_bytes().chunks(16) {
        decoder.push(piece).unwrap();
        black_box(decoder.partial());
    }
    decoder.finish().unwrap()
}

/// The best of five runs over an array that has nothing to map, which is the job that peers do.
fn stream_seconds(reply: &str) -> f64 {
    let compiled = schemalect::compile(&json!({"type": "array"}), "gemini").unwrap();
    let run = |_| {
        let start = Instant::now();
        let _value = stream_in_pieces(&compiled, reply);
        start.elapsed().as_secs_f64()
    };
    (0..5).map(run).fold(f64::MAX, f64::min)
}

fn over_schemas(bencher: Bencher, mut work: impl FnMut(&str)) {
    let bytes = BytesCount::new(SCHEMAS.iter().map(String::len).sum::<usize>());
    bencher
        .counter(bytes)
        .bench_local(|| SCHEMAS.iter().for_each(|schema| work(schema)));
}

#[divan::bench(args = TARGETS, sample_count = 5)]
fn normalize(bencher: Bencher, target: &str) {
    let profile = Profile::load(target).unwrap();
    let mut out = String::new();
    over_schemas(bencher, |schema| {
        out.clear();
        _ = black_box(schemalect::normalize_into(
            schema,
            profile.dialect(Purpose::Output),
            &mut out,
        ));
    });
}

#[divan::bench(sample_count = 5)]
fn normalize_baseline_parse_and_print(bencher: Bencher) {
    over_schemas(bencher, |schema| {
        _ = black_box(schema.parse::<Value>().unwrap().to_string())
    });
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
    (
        schema,
        json!({"rows": (0..rows).map(row).collect::<Vec<_>>()}).to_string(),
    )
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

#[divan::bench(args = [10_000, 100_000], sample_count = 5)]
fn stream(bencher: Bencher, rows: usize) {
    let (schema, reply) = orders(rows);
    let compiled = schemalect::compile(&schema, "openai").unwrap();
    bencher
        .counter(BytesCount::of_str(&reply))
        .bench(|| stream_in_pieces(&compiled, &reply));
}

#[divan::bench(sample_count = 3)]
fn compile_and_list_changes(bencher: Bencher) {
    let profile = Profile::load("openai").unwrap();
    over_schemas(bencher, |schema| {
        _ = black_box(
            Compiled::from_text(schema, profile.dialect(Purpose::Output))
                .map(|compiled| compiled.changes().len()),
        )
    });
}

fn slowest(work: impl Fn(&str)) -> &'static str {
    let time = |schema: &&String| {
        let start = Instant::now();
        work(schema);
        start.elapsed()
    };
    SCHEMAS.iter().max_by_key(time).unwrap()
}

#[divan::bench(args = TARGETS, sample_count = 5)]
fn normalize_slowest_schema(bencher: Bencher, target: &str) {
    let profile = Profile::load(target).unwrap();
    let work = |schema: &str| {
        _ = black_box(schemalect::normalize_into(
            schema,
            profile.dialect(Purpose::Output),
            &mut String::new(),
        ))
    };
    let schema = slowest(work);
    bencher.bench(|| work(schema));
}

#[divan::bench(sample_count = 3)]
fn diff_slowest_schema_with_itself(bencher: Bencher) {
    let work = |schema: &str| _ = black_box(schemalect::diff::diff(schema, &format!("{schema} ")));
    let schema = slowest(work);
    bencher.bench(|| work(schema));
}

/// A tagged union of ten operators, each with two operands of that union, thirty levels deep. The one
/// bad leaf is `"1"`, which is repaired, or `[]`, which is refused.
#[divan::bench(args = [r#""1""#, "[]"])]
fn decode_bad_leaf_in_a_deep_union(bencher: Bencher, leaf: &str) {
    let operand = json!({"$ref": "#/$defs/expression"});
    let operator = |index: usize| {
        let properties =
            json!({"left": operand, "right": operand, "op": {"const": format!("op{index}")}});
        json!({"type": "object", "properties": properties, "required": ["left", "right", "op"]})
    };
    let branches: Value = (0..10)
        .map(operator)
        .chain([json!({"type": "number"})])
        .collect();
    let schema = json!({"properties": {"e": operand}, "required": ["e"], "$defs": {"expression": {"anyOf": branches}}});
    let compiled = schemalect::compile(&schema, "openai").unwrap();
    let wrap = |left, level| format!(r#"{{"left":{left},"right":2,"op":"op{}"}}"#, level % 10);
    let reply = format!(r#"{{"e":{}}}"#, (0..30).fold(leaf.to_owned(), wrap));
    bencher.bench_local(|| compiled.decode(&reply));
}

/// A Chat request with ten strict tools, after this many calls of one of them.
mod request {
    use schemalect::rewrite::rewrite_request;
    use schemalect::{Strictness, Wire};

    use super::*;

    const CALLS: [usize; 3] = [1, 100, 10_000];

    fn body(calls: usize) -> String {
        let mut body: Value = include_str!("../examples/request.json").parse().unwrap();
        let tool = |number| {
            let mut tool = body["tools"][0].clone();
            tool["function"]["name"] = format!("lights.dim{number}").into();
            tool
        };
        body["tools"] = (0..10).map(tool).collect();
        let messages = body["messages"].as_array_mut().unwrap();
        for number in 0..calls {
            let id = format!("call_{number}");
            let arguments = json!({"room": "attic", "levels": {"lamp": number}}).to_string();
            let function = json!({"name": "lights.dim0", "arguments": arguments});
            let call = json!({"id": id, "type": "function", "function": function});
            messages.push(json!({"role": "assistant", "tool_calls": [call]}));
            messages.push(json!({"role": "tool", "tool_call_id": id, "content": "Done."}));
        }
        body.to_string()
    }

    #[divan::bench(args = CALLS, sample_count = 20)]
    fn rewrite(bencher: Bencher, calls: usize) {
        let profile = Profile::load("openai").unwrap();
        let body = body(calls);
        bencher.bench_local(|| {
            let rewritten =
                rewrite_request(&body, Wire::OpenaiChat, &profile, Strictness::AsWritten);
            rewritten.unwrap().body.to_string()
        });
    }

    #[divan::bench(args = CALLS, sample_count = 20)]
    fn parse_and_print(bencher: Bencher, calls: usize) {
        let body = body(calls);
        bencher.bench_local(|| body.parse::<Value>().unwrap().to_string());
    }
}
