//! Wide objects and long lists of parts take paths of their own, which must give the same verdicts.

use rstest::rstest;
use schemalect::Schema;
use serde_json::{Map, Value, json};

const WIDTH: usize = 70;

fn names() -> impl DoubleEndedIterator<Item = String> {
    (0..WIDTH).map(|index| format!("n{index}"))
}

/// The whole object in reverse order, and for each key one without it and one with a wrong value there.
fn values() -> Vec<Value> {
    let whole: Map<String, Value> = names().rev().map(|name| (name, json!(1))).collect();
    let mut values = vec![json!(whole)];
    for name in names() {
        let (mut without, mut wrong) = (whole.clone(), whole.clone());
        without.shift_remove(&name);
        wrong[&name] = json!("a");
        values.extend([json!(without), json!(wrong)]);
    }
    values
}

fn all_of(part: impl Fn(String) -> Value) -> Value {
    json!({"type": "object", "allOf": Vec::from_iter(names().map(part))})
}

#[rstest]
#[case::required(json!({"required": Vec::from_iter(names())}))]
#[case::one_property(json!({"properties": {"n7": {"type": "integer"}, "absent": false}}))]
#[case::dependency(json!({"dependentRequired": {"n9": ["n40"], "absent": ["other"]}}))]
#[case::constant(json!({"const": Map::from_iter(names().map(|name| (name, json!(1.0))))}))]
#[case::parts(all_of(|name| json!({"properties": {&name: {"type": "integer"}}, "required": [name]})))]
#[case::patterns(all_of(|name| json!({"patternProperties": {format!("^{name}$"): {"type": "integer"}}})))]
#[case::extras(all_of(|name| json!({"properties": {name: {"type": "integer"}}, "additionalProperties": {"minimum": 1}})))]
#[case::conditions(all_of(|name| json!({"if": {"properties": {name: {"const": "a"}}}, "then": {"required": ["absent"]}})))]
fn verdicts_are_those_on_plain_values(#[case] written: Value) {
    let schema = Schema::new(&written).unwrap();
    let judges =
        [written, schema.to_value()].map(|judge| jsonschema::validator_for(&judge).unwrap());
    let verdicts = Vec::from_iter(values().iter().map(|value| {
        let [expected, once_merged] = judges.each_ref().map(|judge| judge.is_valid(value));
        assert_eq!(
            [schema.is_valid(value), once_merged],
            [expected; 2],
            "{value}"
        );
        expected
    }));
    assert!(verdicts.contains(&true) && verdicts.contains(&false));
}
