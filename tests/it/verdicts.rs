//! `diff` on random schemas, against a validator that tries many small values.

use fastrand::Rng;
use jsonschema::Validator;
use rayon::prelude::*;
use schemalect::diff::{Compatibility, diff};
use serde_json::{Value, json};

const NAMES: [&str; 3] = ["a", "b", "ab"];
const PATTERNS: [&str; 5] = ["^a", "b$", "^[ab]*$", "a+b", "^.$"];
const TYPES: [&str; 7] = [
    "string", "integer", "number", "boolean", "null", "array", "object",
];

fn pick<T: Clone>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())].clone()
}

fn value(rng: &mut Rng, depth: u8) -> Value {
    match rng.u8(..if depth == 0 { 4 } else { 8 }) {
        0 => pick(rng, &[json!(null), json!(true), json!(false)]),
        1 => json!(rng.i8(-1..7)),
        2 => json!(f64::from(rng.i8(-1..4)) + 0.5),
        3 => json!(pick(rng, &["", "a", "b", "ab", "ba", "c", "aab", "ccc"])),
        4 | 5 => (0..rng.u8(..4)).map(|_| value(rng, depth - 1)).collect(),
        _ => (0..rng.u8(..4))
            .map(|_| (pick(rng, &["a", "b", "ab", "c"]), value(rng, depth - 1)))
            .collect(),
    }
}

/// A keyword and its value. A reference is allowed only below a member or an item, so that none loops.
fn keyword(rng: &mut Rng, depth: u8, may_refer: bool) -> (&'static str, Value) {
    let part = |rng: &mut Rng| schema(rng, depth - 1, true);
    let in_place = |rng: &mut Rng| schema(rng, depth - 1, may_refer);
    match rng.u8(..if depth == 0 { 11 } else { 24 }) {
        0 => ("type", json!(pick(rng, &TYPES))),
        1 => (
            "type",
            json!([pick(rng, &TYPES[..3]), pick(rng, &TYPES[3..])]),
        ),
        2 => ("enum", (0..rng.u8(1..4)).map(|_| value(rng, 1)).collect()),
        3 => (
            pick(
                rng,
                &["minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"],
            ),
            json!(rng.u8(..4)),
        ),
        4 => ("multipleOf", pick(rng, &[json!(2), json!(3), json!(0.5)])),
        5 => (
            pick(
                rng,
                &[
                    "minLength",
                    "maxLength",
                    "minItems",
                    "maxItems",
                    "minProperties",
                    "maxProperties",
                ],
            ),
            json!(rng.u8(..3)),
        ),
        6 => ("pattern", json!(pick(rng, &PATTERNS))),
        7 => ("required", json!([pick(rng, &NAMES)])),
        8 => pick(
            rng,
            &[
                ("uniqueItems", json!(true)),
                ("maxContains", json!(1)),
                ("minContains", json!(2)),
            ],
        ),
        9 => (
            "dependentRequired",
            json!({pick(rng, &NAMES): [pick(rng, &NAMES)]}),
        ),
        10 if may_refer => ("$ref", json!("#/$defs/Shared")),
        10 => ("const", value(rng, 1)),
        11..=13 => (
            "properties",
            (0..rng.u8(1..3))
                .map(|_| (pick(rng, &NAMES), part(rng)))
                .collect(),
        ),
        14 => (
            "patternProperties",
            json!({pick(rng, &PATTERNS): part(rng)}),
        ),
        15 | 16 => (
            pick(
                rng,
                &["additionalProperties", "items", "contains", "propertyNames"],
            ),
            part(rng),
        ),
        17 => (
            "prefixItems",
            (0..rng.u8(1..3)).map(|_| part(rng)).collect(),
        ),
        18 => (
            "dependentSchemas",
            json!({pick(rng, &NAMES): in_place(rng)}),
        ),
        19 | 20 => (
            pick(rng, &["not", "if", "if", "then", "else"]),
            in_place(rng),
        ),
        _ => (
            pick(rng, &["anyOf", "oneOf", "allOf"]),
            (0..rng.u8(1..4)).map(|_| in_place(rng)).collect(),
        ),
    }
}

fn schema(rng: &mut Rng, depth: u8, may_refer: bool) -> Value {
    if rng.u8(..12) == 0 {
        return json!(rng.bool());
    }
    let mut schema: Value = (0..rng.u8(1..4))
        .map(|_| keyword(rng, depth, may_refer))
        .collect();
    if schema.get("if").is_some() {
        schema["then"] = self::schema(rng, 0, false);
    }
    schema
}

/// Adds, replaces or removes one keyword somewhere.
fn edit(rng: &mut Rng, schema: &mut Value) {
    let Value::Object(keywords) = schema else {
        return *schema = self::schema(rng, 1, false);
    };
    let key = rng
        .choice(keywords.keys().cloned().collect::<Vec<_>>())
        .unwrap_or_default();
    let inner = match (key.as_str(), keywords.get_mut(&key)) {
        (
            "properties" | "patternProperties" | "dependentSchemas" | "$defs",
            Some(Value::Object(table)),
        ) => rng.choice(table.values_mut()),
        ("anyOf" | "oneOf" | "allOf" | "prefixItems", Some(Value::Array(list))) => rng.choice(list),
        (
            "not"
            | "if"
            | "then"
            | "else"
            | "items"
            | "contains"
            | "additionalProperties"
            | "propertyNames",
            inner,
        ) => inner,
        _ => None,
    };
    match (inner, rng.u8(..3)) {
        (Some(inner), choice) if choice > 0 || key == "$defs" => edit(rng, inner),
        (_, 1) => _ = keywords.remove(&key),
        _ => {
            let (key, value) = keyword(rng, 1, false);
            keywords.insert(key.to_owned(), value);
        }
    }
}

/// Whether each direction got a definite verdict.
fn judge_pair(seed: u64, values: &[Value]) -> [bool; 2] {
    let rng = &mut Rng::with_seed(seed);
    let mut old: Value = (0..rng.u8(1..4)).map(|_| keyword(rng, 3, true)).collect();
    old["$defs"] = json!({"Shared": schema(rng, 2, false)});
    let mut new = old.clone();
    (0..rng.u8(1..3)).for_each(|_| edit(rng, &mut new));
    let found = diff(&old.to_string(), &new.to_string()).unwrap();
    let validators = [&old, &new].map(|schema| jsonschema::validator_for(schema).unwrap());
    [0, 1].map(|side| {
        let (ours, theirs): (&Validator, &Validator) = (&validators[side], &validators[1 - side]);
        let separates = |value: &&Value| ours.is_valid(value) && !theirs.is_valid(value);
        let directions = Vec::from_iter(
            found
                .iter()
                .map(|difference| [&difference.old_values, &difference.old_readers][side]),
        );
        let examples = Vec::from_iter(
            directions
                .iter()
                .filter_map(|direction| direction.example.as_ref()),
        );
        let is_proven = directions
            .iter()
            .all(|direction| direction.verdict == Compatibility::Compatible);
        let wrong = examples
            .iter()
            .copied()
            .find(|example| !separates(example))
            .or(values.iter().filter(|_| is_proven).find(separates));
        assert!(
            wrong.is_none(),
            "seed {seed}, side {side}: {}\n{old}\n{new}\n{}",
            wrong.unwrap(),
            json!(found)
        );
        is_proven || !examples.is_empty()
    })
}

#[test]
fn no_value_speaks_against_a_proof_and_nearly_all_pairs_are_decided() {
    let rng = &mut Rng::with_seed(0);
    let values = Vec::from_iter((0..1500).map(|_| value(rng, 2)));
    let pairs = std::env::var("PAIRS").map_or(1500, |count| count.parse().unwrap());
    let decided: Vec<bool> = (0..pairs)
        .into_par_iter()
        .flat_map_iter(|seed| judge_pair(seed, &values))
        .collect();
    let count = decided.iter().filter(|&&is_decided| is_decided).count();
    println!("{count} of {} directions are decided", decided.len());
    assert!(
        count * 100 >= decided.len() * 99,
        "{count} of {}",
        decided.len()
    );
}
