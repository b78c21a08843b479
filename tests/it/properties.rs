//! The promises, on random schemas that are generated together with values that meet them.
//!
//! The seed is fixed. `PROPTEST_CASES` and `PROPTEST_RNG_SEED` widen the search.

use std::fmt;

use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use schemalect::{Compiled, Keyword, Profile, Purpose, passes};
use serde_json::{Map, Value, json};

use crate::promises::{
    assert_fixed_point, assert_passes_lint, assert_round_trips, assert_sealed, validator,
};

const NAMES: &[&str] = &[
    "id", "name", "type", "key", "value", "null", "a b", "a_b", "x/y~", "größe",
];
const PURPOSES: &[Purpose] = &[Purpose::Output, Purpose::Tool, Purpose::PlainTool];

/// A schema, and at least one value that meets it.
#[derive(Clone)]
struct Sample {
    schema: Value,
    values: Vec<Value>,
}

impl Sample {
    fn new(schema: Value, values: impl IntoIterator<Item = Value>) -> Self {
        Sample {
            schema,
            values: values.into_iter().collect(),
        }
    }

    /// The values in turn, round and round.
    fn value(&self, turn: usize) -> Value {
        self.values[turn % self.values.len()].clone()
    }

    /// The schema through each profile, with a label for failures.
    fn compilations(&self, purpose: Purpose) -> impl Iterator<Item = (String, Compiled)> {
        Profile::all().into_iter().map(move |profile| {
            let label = format!("{} through {}", self.schema, profile.name());
            let compiled = profile.compile(&self.schema, purpose).expect(&label);
            (label, compiled)
        })
    }
}

impl fmt::Debug for Sample {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{} with {}", self.schema, json!(self.values))
    }
}

fn scalar() -> impl Strategy<Value = Sample> {
    select(vec![
        Sample::new(
            json!({"type": "string"}),
            [json!(""), json!("null"), json!(" [1] ")],
        ),
        Sample::new(
            json!({"type": "string", "maxLength": 3, "pattern": "^a"}),
            [json!("a"), json!("abc")],
        ),
        Sample::new(
            json!({"type": "string", "format": "date"}),
            [json!("2024-02-29")],
        ),
        Sample::new(
            json!({"type": "integer", "minimum": 1, "description": "A count."}),
            [json!(u64::MAX)],
        ),
        Sample::new(
            json!({"type": "number", "exclusiveMaximum": 1}),
            [json!(0.25), json!(-3)],
        ),
        Sample::new(
            json!({"type": ["string", "null"], "pattern": r"^a\.?[\d\-]+$"}),
            [json!("a1-"), json!(null)],
        ),
        Sample::new(json!({"type": "boolean"}), [json!(true), json!(false)]),
        Sample::new(
            json!({"type": ["integer", "string"]}),
            [json!(1), json!("1")],
        ),
        Sample::new(json!({"const": "fixed"}), [json!("fixed")]),
        Sample::new(
            json!({"description": "Anything."}),
            [json!(null), json!("1"), json!({"a": [1]})],
        ),
    ])
}

fn awkward_enum() -> impl Strategy<Value = Sample> {
    let literals = json!(["low", "LOW", "", "5\"", "5'", "a\nb", "1", 1, 2.5, true, false, null, [1], {"a": 1}]);
    subsequence(literals.as_array().unwrap().clone(), 1..5)
        .prop_map(|literals| Sample::new(json!({"enum": literals}), literals))
}

fn nullable(inner: Sample) -> Sample {
    let schema = json!({"anyOf": [inner.schema, {"type": "null"}]});
    Sample::new(schema, [Value::Null].into_iter().chain(inner.values))
}

fn union(branches: Vec<Sample>) -> Sample {
    let schemas: Value = branches
        .iter()
        .map(|branch| branch.schema.clone())
        .collect();
    Sample::new(
        json!({"anyOf": schemas}),
        branches.into_iter().flat_map(|branch| branch.values),
    )
}

fn tagged_union(branches: Vec<Sample>) -> Sample {
    let tagged = branches.into_iter().enumerate().map(|(index, branch)| {
        let tag = json!(format!("kind{index}"));
        object(vec![
            ("kind", (Sample::new(json!({"const": tag}), [tag]), true)),
            ("data", (branch, true)),
        ])
    });
    let Sample { schema, values } = union(tagged.collect());
    Sample::new(json!({"oneOf": schema["anyOf"]}), values)
}

fn list(item: Sample) -> Sample {
    Sample::new(
        json!({"type": "array", "items": item.schema}),
        [json!(item.values), json!([])],
    )
}

fn map(entry: Sample) -> Sample {
    let full = NAMES.iter().copied().zip(entry.values).collect();
    Sample::new(
        json!({"type": "object", "additionalProperties": entry.schema}),
        [full, json!({})],
    )
}

fn tuple(items: Vec<Sample>) -> Sample {
    let schemas: Value = items.iter().map(|item| item.schema.clone()).collect();
    let value = |turn: usize| {
        items
            .iter()
            .take(turn + 1)
            .map(|item| item.value(turn))
            .collect()
    };
    let schema = json!({"type": "array", "prefixItems": schemas, "items": false, "minItems": 1});
    Sample::new(schema, (0..3).map(value))
}

fn pattern_map(entry: Sample) -> Sample {
    let full = ["x-a", "x-b"].into_iter().zip(entry.values).collect();
    let schema = json!({"type": "object", "patternProperties": {"^x-": entry.schema}, "additionalProperties": false});
    Sample::new(schema, [full, json!({})])
}

fn with_exclusion(inner: Sample) -> Sample {
    Sample::new(
        json!({"allOf": [inner.schema], "not": {"const": "excluded"}}),
        inner.values,
    )
}

/// An object that needs its `detail` only if it `is_on`.
fn conditional(detail: Sample) -> Sample {
    let schema = json!({
        "type": "object",
        "properties": {"is_on": {"type": "boolean"}, "detail": detail.schema},
        "required": ["is_on"],
        "if": {"properties": {"is_on": {"const": true}}},
        "then": {"required": ["detail"]},
    });
    Sample::new(
        schema,
        [
            json!({"is_on": true, "detail": detail.value(0)}),
            json!({"is_on": false}),
        ],
    )
}

/// The schema as draft 4 or 7 spells it. No name of `NAMES` is a keyword that differs.
fn in_draft(schema: &Value, draft: u8) -> Value {
    let members = match schema {
        Value::Array(items) => return items.iter().map(|item| in_draft(item, draft)).collect(),
        Value::Object(members) => members,
        Value::String(text) => return text.replace("#/$defs/", "#/definitions/").into(),
        other => return other.clone(),
    };
    let mut older = Map::new();
    for (key, value) in members {
        let value = in_draft(value, draft);
        let (key, value) = match (key.as_str(), draft) {
            ("$defs", _) => ("definitions", value),
            ("prefixItems", _) => ("items", value),
            ("items", _) if members.contains_key("prefixItems") => ("additionalItems", value),
            ("const", 4) => ("enum", json!([value])),
            ("exclusiveMaximum", 4) => {
                older.insert("maximum".to_owned(), value);
                ("exclusiveMaximum", true.into())
            }
            ("if" | "then", 4) => continue,
            ("required", 4) if value == json!([]) => continue,
            (key, _) => (key, value),
        };
        older.insert(key.to_owned(), value);
    }
    older.into()
}

/// A whole schema in one of three drafts.
fn sample() -> impl Strategy<Value = Sample> {
    (latest_sample(), select(&[None, None, Some(4), Some(7)])).prop_map(|(mut sample, draft)| {
        if let Some(draft) = draft {
            sample.schema = in_draft(&sample.schema, draft);
            sample.schema["$schema"] =
                format!("http://json-schema.org/draft-0{draft}/schema#").into();
        }
        sample
    })
}

/// A property's name, its sample, and whether it is required.
type Field = (&'static str, (Sample, bool));

/// The last value has only the required properties.
fn object(fields: Vec<Field>) -> Sample {
    let properties: Value = fields
        .iter()
        .map(|(name, (sample, _))| (*name, sample.schema.clone()))
        .collect();
    let required: Vec<&str> = fields
        .iter()
        .filter(|(_, (_, required))| *required)
        .map(|&(name, _)| name)
        .collect();
    let value = |turn: usize| {
        let present = fields
            .iter()
            .filter(|(name, _)| turn < 3 || required.contains(name));
        present
            .map(|(name, (sample, _))| (*name, sample.value(turn)))
            .collect()
    };
    Sample::new(
        json!({"type": "object", "properties": properties, "required": required}),
        (0..4).map(value),
    )
}

/// The same object as `object` makes, with each property in a separate part.
fn all_of(fields: Vec<Field>) -> Sample {
    let parts: Value = fields
        .iter()
        .map(|field| object(vec![field.clone()]).schema)
        .collect();
    Sample::new(json!({"allOf": parts}), object(fields).values)
}

/// A schema nested up to `depth` levels, with some of its leaves from `leaf`.
fn nested(leaf: BoxedStrategy<Sample>, depth: u32) -> impl Strategy<Value = Sample> {
    leaf.prop_recursive(depth, 24, 2, |inner| {
        let fields =
            btree_map(select(NAMES), (inner.clone(), any::<bool>()), 1..4).prop_map(Vec::from_iter);
        prop_oneof![
            3 => fields.clone().prop_map(object),
            1 => fields.prop_map(all_of),
            1 => inner.clone().prop_map(nullable),
            1 => inner.clone().prop_map(list),
            1 => inner.clone().prop_map(map),
            1 => inner.clone().prop_map(pattern_map),
            1 => inner.clone().prop_map(with_exclusion),
            1 => inner.clone().prop_map(conditional),
            1 => vec(inner.clone(), 2..4).prop_map(tuple),
            2 => vec(inner.clone(), 2..4).prop_map(union),
            1 => vec(inner, 2..4).prop_map(tagged_union),
        ]
    })
}

/// A whole schema, whose leaves may refer to a shared definition and to a recursive one.
fn latest_sample() -> impl Strategy<Value = Sample> {
    let plain = || prop_oneof![2 => scalar(), 1 => awkward_enum()].boxed();
    nested(plain(), 1).prop_flat_map(move |shared| {
        let to_shared = Sample::new(json!({"$ref": "#/$defs/shared"}), shared.values.clone());
        let link = |next: Value| json!({"item": shared.value(1), "next": next});
        let chains = std::iter::successors(Some(json!({"item": shared.value(0)})), |end| {
            Some(link(end.clone()))
        });
        let to_chain = Sample::new(json!({"$ref": "#/$defs/chain"}), chains.step_by(3).take(3));
        let chain = object(vec![
            ("item", (to_shared.clone(), true)),
            ("next", (to_chain.clone(), false)),
        ]);
        let definitions = json!({"shared": shared.schema, "chain": chain.schema});
        let leaf = prop_oneof![4 => plain(), 1 => Just(to_shared), 1 => Just(to_chain)];
        nested(leaf.boxed(), 3).prop_map(move |mut root| {
            root.schema["$defs"] = definitions.clone();
            root
        })
    })
}

/// Any JSON, with keys and strings that mean something in a schema.
fn any_json() -> impl Strategy<Value = Value> {
    let words = &[
        "object",
        "array",
        "string",
        "integer",
        "null",
        "id",
        "#",
        "#/items",
        "#/$defs/id",
        "(",
        "",
    ];
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        (-2..4).prop_map(Value::from),
        any::<f64>().prop_map(Value::from),
        select(words).prop_map(Value::from),
    ];
    leaf.prop_recursive(4, 48, 3, |inner| {
        let key = prop_oneof![4 => select(Keyword::ALL).prop_map(Keyword::name), 1 => select(NAMES)];
        prop_oneof![
            1 => vec(inner.clone(), 0..3).prop_map(Value::from),
            3 => vec((key.prop_map(String::from), inner), 0..6).prop_map(|members| Map::from_iter(members).into()),
        ]
    })
}

/// The value with one of its parts replaced. `steps` choose the way down to it.
fn damaged(mut value: Value, steps: &[usize], replacement: &Value) -> Value {
    let mut part = &mut value;
    for step in steps {
        let count = part
            .as_array()
            .map(Vec::len)
            .or(part.as_object().map(Map::len));
        let Some(index) = step.checked_rem(count.unwrap_or(0)) else {
            break;
        };
        part = match part {
            Value::Object(members) => members.values_mut().nth(index).unwrap(),
            items => &mut items[index],
        };
    }
    *part = replacement.clone();
    value
}

fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig {
        cases,
        rng_seed,
        failure_persistence: None,
        ..ProptestConfig::default()
    }
}

proptest! {
    #![proptest_config(config(64))]

    #[test]
    fn valid_values_round_trip(sample in sample(), purpose in select(PURPOSES)) {
        for (label, compiled) in sample.compilations(purpose) {
            assert_round_trips(&label, &compiled, &sample.values);
        }
    }

    #[test]
    fn wire_schemas_are_the_same_every_time_and_fixed_points(sample in sample(), purpose in select(PURPOSES)) {
        for ((label, first), (_, second)) in sample.compilations(purpose).zip(sample.compilations(purpose)) {
            prop_assert_eq!((first.wire_text(), first.changes()), (second.wire_text(), second.changes()));
            assert_fixed_point(&label, &first);
            assert_passes_lint(&label, &first);
        }
    }

    #[test]
    fn a_damaged_reply_never_gives_an_invalid_value(
        sample in sample(),
        purpose in select(PURPOSES),
        steps in vec(0..6_usize, 1..5),
        replacement in any_json(),
    ) {
        let judge = validator(&sample.schema).unwrap();
        for (label, compiled) in sample.compilations(purpose) {
            for value in &sample.values {
                let reply = damaged(compiled.encode(value).expect(&label), &steps, &replacement);
                assert_sealed(&label, &compiled, &judge, &reply);
            }
        }
    }

    #[test]
    fn every_change_points_into_the_schema(sample in sample(), purpose in select(PURPOSES)) {
        for (label, compiled) in sample.compilations(purpose) {
            for change in compiled.changes() {
                prop_assert!(sample.schema.pointer(&change.location).is_some(), "{label}: {change:?}");
            }
        }
    }

    #[test]
    fn folding_and_merging_keep_the_meaning(
        sample in sample(),
        steps in vec(0..6_usize, 0..4),
        replacement in any_json(),
    ) {
        let before = validator(&sample.schema).unwrap();
        for pass in [passes::fold_nullable, passes::merge_constraints] {
            let after = validator(&pass(&sample.schema).unwrap().schema).unwrap();
            for value in &sample.values {
                prop_assert!(after.is_valid(value), "{value}");
                let other = damaged(value.clone(), &steps, &replacement);
                prop_assert_eq!(after.is_valid(&other), before.is_valid(&other), "{}", other);
            }
        }
    }
}

proptest! {
    #![proptest_config(config(256))]

    #[test]
    fn no_json_causes_a_panic(schema in any_json(), value in any_json(), purpose in select(PURPOSES)) {
        for profile in Profile::all() {
            let Ok(compiled) = profile.compile(&schema, purpose) else { continue };
            prop_assert!(serde_json::from_str::<Value>(compiled.wire_text()).is_ok());
            if compiled.encode(&value).is_ok() {
                prop_assert_eq!(compiled.validate(&value), []);
            }
            if let Ok(decoded) = compiled.decode_value(&value) {
                prop_assert_eq!(compiled.validate(&decoded.value), []);
            }
        }
    }

    #[test]
    fn no_reply_text_causes_a_panic(
        pieces in vec(select(&[
            "{", "}", "[", "]", "\"", "\\", ":", ",", "1", "é", " ", "\n", "```", "json", "<think>", "</think>",
        ]), 0..16),
    ) {
        let reply = pieces.concat();
        let compiled = schemalect::compile(&json!({}), "openai-compatible").unwrap();
        let raw = compiled.decode(&reply).map_or_else(|error| error.raw, |decoded| decoded.raw);
        prop_assert_eq!(raw, reply);
    }
}
