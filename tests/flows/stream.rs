//! The streaming decoder gives what decoding the whole text gives, however the text is split.

use std::sync::LazyLock;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed};
use rstest::rstest;
use schemalect::{Compiled, DecodeError, Decoded, Layer, Profile, Purpose};
use serde_json::{Value, json};

use crate::support::{files, order, order_schema, patched, profile};

/// The valid values of the corpus, and one full of awkward text, each in every profile's wire form.
static REPLIES: LazyLock<Vec<(Compiled, Value)>> = LazyLock::new(|| {
    let corpus = ["constructs", "faulty"]
        .iter()
        .flat_map(|origin| files(format!("corpus/schemas/{origin}"), "json"));
    let cases = corpus.map(|path| {
        std::fs::read_to_string(path)
            .unwrap()
            .parse::<Value>()
            .unwrap()
    });
    let profiles = Profile::all();
    let mut replies = Vec::new();
    for case in cases.chain([awkward()]) {
        for compiled in profiles
            .iter()
            .filter_map(|profile| profile.compile(&case["schema"], Purpose::Output).ok())
        {
            let values = case["valid"].as_array().into_iter().flatten();
            let wires = values.filter_map(|value| compiled.encode(value).ok());
            replies.extend(wires.map(|wire| (compiled.clone(), wire)));
        }
    }
    replies
});

fn awkward() -> Value {
    let text = "é\"\\/\n\t\u{1}€😀 </think> ```";
    json!({
        "schema": {
            "type": "object",
            "properties": {
                "naïve name": {"type": "string"},
                "left out": {"type": "string"},
                "maybe": {"type": ["string", "null"]},
                "map": {"type": "object", "additionalProperties": {"type": "array", "items": {"type": "number"}}},
                "any": {},
            },
        },
        "valid": [{"naïve name": text, "maybe": null, "map": {text: [-1.5e-7, 0]}, "any": {"a~b": [text]}}],
    })
}

/// JSON text in ASCII, with `\u` escapes and surrogate pairs.
fn escaped(text: &str) -> String {
    let spell = |unit: u16| match u8::try_from(unit) {
        Ok(byte) if byte.is_ascii() => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    text.encode_utf16().map(spell).collect()
}

fn spellings(wire: &Value) -> [String; 5] {
    [
        wire.to_string(),
        format!("{wire:#}\n"),
        escaped(&wire.to_string()),
        format!("Here it is:\n```json\n{wire}\n```\nAnything else?"),
        format!("<think>Perhaps {{\"draft\": [1]}}.</think>{wire}"),
    ]
}

/// Whether all that a partial value shows is in the final one, so that nothing in it is wire-only.
fn is_start_of(partial: &Value, whole: &Value) -> bool {
    match (partial, whole) {
        (Value::Object(members), Value::Object(all)) => members
            .iter()
            .all(|(key, member)| all.get(key).is_some_and(|twin| is_start_of(member, twin))),
        (Value::Array(items), Value::Array(all)) => {
            items.len() <= all.len()
                && items
                    .iter()
                    .zip(all)
                    .all(|(item, twin)| is_start_of(item, twin))
        }
        (Value::String(text), Value::String(all)) => all.starts_with(text),
        _ => partial == whole,
    }
}

/// Feeds the text in pieces of these lengths, over and over.
fn check(compiled: &Compiled, text: &str, lengths: &[usize], with_patches: bool) {
    let whole = compiled.decode(text).map(|decoded| decoded.value).ok();
    let mut decoder = compiled.stream();
    let mut rest = text.as_bytes();
    let mut lengths = lengths.iter().cycle();
    if with_patches {
        decoder.collect_patches();
    }
    while !rest.is_empty() {
        decoder
            .push(
                rest.split_off(..rest.len().min(*lengths.next().unwrap()))
                    .unwrap(),
            )
            .unwrap();
        if let (Some(partial), Some(whole)) = (decoder.partial(), &whole) {
            assert!(
                is_start_of(partial, whole),
                "{partial} is no start of {whole}, in {text}"
            );
        }
    }
    assert_eq!(
        decoder.finish().map(|decoded| decoded.value).ok(),
        whole,
        "{text}"
    );
    if with_patches && let Some(whole) = whole {
        let patches: Vec<Value> = decoder
            .take_patches()
            .iter()
            .map(|patch| json!(patch))
            .collect();
        assert_eq!(patched(&patches), whole, "{text}");
    }
}

/// What a text stream gives for each piece of so many characters, and at its end.
fn rewritten(
    compiled: &Compiled,
    text: &str,
    length: usize,
) -> (Vec<String>, Result<Decoded, DecodeError>) {
    let letters: Vec<char> = text.chars().collect();
    let mut stream = compiled.text_stream();
    let mut pieces: Vec<String> = letters
        .chunks(length)
        .map(|piece| stream.push(&String::from_iter(piece)))
        .collect();
    let (rest, result) = stream.finish();
    pieces.push(rest);
    (pieces, result)
}

proptest! {
    #![proptest_config(Config {
        cases: 4000,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    })]

    #[test]
    fn any_split_gives_the_value_of_the_whole_text(
        reply: Index,
        spelling in 0..5usize,
        lengths in vec(select(&[1, 1, 2, 3, 5, 16, 100]), 1..12),
        with_patches: bool,
    ) {
        let (compiled, wire) = reply.get(&REPLIES);
        check(compiled, &spellings(wire)[spelling], &lengths, with_patches);
    }

    #[test]
    fn any_split_gives_the_text_of_the_same_value(
        reply: Index,
        spelling in 0..5usize,
        length in select(&[1, 2, 3, 7, 100]),
    ) {
        let (compiled, wire) = reply.get(&REPLIES);
        let text = &spellings(wire)[spelling];
        let (pieces, result) = rewritten(compiled, text, length);
        let whole = compiled.decode(text).map(|decoded| decoded.value).ok();
        prop_assert_eq!(result.map(|decoded| decoded.value).ok(), whole.clone());
        if let Some(whole) = whole {
            prop_assert_eq!(pieces.concat().parse::<Value>().unwrap(), whole);
        }
    }

    #[test]
    fn a_cut_stream_is_an_error(reply: Index, cut: Index) {
        let (compiled, wire) = reply.get(&REPLIES);
        if wire.is_object() || wire.is_array() {
            let text = wire.to_string();
            let mut decoder = compiled.stream();
            decoder.push(&text.as_bytes()[..cut.index(text.len())]).unwrap();
            prop_assert!(decoder.finish().is_err());
        }
    }
}

#[test]
fn characters_and_escapes_can_be_split_at_every_byte() {
    let case = awkward();
    for profile in Profile::all() {
        let compiled = profile.compile(&case["schema"], Purpose::Output).unwrap();
        for text in spellings(&compiled.encode(&case["valid"][0]).unwrap()) {
            assert_eq!(compiled.decode(&text).unwrap().value, case["valid"][0]);
            check(&compiled, &text, &[1], true);
        }
    }
}

fn orders() -> Compiled {
    Compiled::array_of(
        &order_schema().to_string(),
        profile("openai").dialect(Purpose::Output),
    )
    .unwrap()
}

#[test]
fn each_element_comes_once_however_many_one_chunk_holds() {
    let compiled = orders();
    let all = vec![order(); 50];
    let text = compiled.encode(&json!(all)).unwrap().to_string();
    let (body, end) = text.split_at(text.rfind(']').unwrap());
    let mut decoder = compiled.stream();
    decoder.push(body).unwrap();
    let elements =
        std::iter::from_fn(|| decoder.next_element()).map(|element| element.unwrap().value);
    assert_eq!(elements.collect::<Vec<_>>(), all);
    decoder.push(end).unwrap();
    assert_eq!(decoder.finish().unwrap().value, json!(all));
    assert!(decoder.next_element().is_none());
}

#[test]
fn an_invalid_element_is_an_error_at_its_own_index() {
    let compiled = orders();
    let text = compiled
        .encode(&json!([order(), {"size": "small", "toppings": []}]))
        .unwrap()
        .to_string();
    let mut decoder = compiled.stream();
    decoder.push(text.replace("small", "huge")).unwrap();
    assert!(decoder.next_element().unwrap().is_ok());
    assert_eq!(
        decoder.next_element().unwrap().unwrap_err().errors[0].path,
        "/1/size"
    );
}

#[test]
fn bytes_that_are_no_text_are_an_error() {
    assert_eq!(
        orders().stream().push(b"{\"\xff\": 1}").unwrap_err().layer,
        Layer::Parse
    );
}

fn with_field(schema: Value, target: &str, purpose: Purpose) -> Compiled {
    let schema = json!({"type": "object", "properties": {"field": schema}});
    profile(target).compile(&schema, purpose).unwrap()
}

fn tagged(tag: &str) -> Value {
    json!({"type": "object", "required": ["kind", "text"], "properties": {
        "kind": {"const": tag}, "text": {"type": "string"}, "more": {"type": "integer"},
    }})
}

#[rstest]
#[case::optional(json!({"type": "string"}), r#""TEXT""#)]
#[case::nullable(json!({"type": ["string", "null"]}), r#""TEXT""#)]
#[case::in_a_map(json!({"type": "object", "additionalProperties": {"type": "string"}}), r#"{"a": "TEXT"}"#)]
#[case::in_a_tuple(json!({"type": "array", "prefixItems": [{"type": "integer"}, {"type": "string"}], "items": false}), r#"[1, "TEXT"]"#)]
#[case::after_a_tuple(json!({"type": "array", "prefixItems": [{"type": "integer"}], "items": {"type": "string"}}), r#"[1, "TEXT"]"#)]
#[case::in_a_union(json!({"oneOf": [tagged("a"), tagged("b")]}), r#"{"kind": "b", "text": "TEXT"}"#)]
fn a_long_string_is_not_held_back(
    #[case] schema: Value,
    #[case] value: &str,
    #[values("openai", "anthropic", "gemini", "gemini-openapi")] target: &str,
    #[values(Purpose::Output, Purpose::Tool)] purpose: Purpose,
) {
    let compiled = with_field(schema, target, purpose);
    let value =
        json!({"field": value.replace("TEXT", &"§".repeat(1000)).parse::<Value>().unwrap()});
    let wire = compiled.encode(&value).unwrap().to_string();
    let (pieces, result) = rewritten(&compiled, &wire, 10);
    assert!(
        pieces.iter().filter(|piece| piece.contains('§')).count() >= 100,
        "{wire}"
    );
    assert_eq!(
        (pieces.concat(), result.unwrap().value),
        (value.to_string(), value)
    );

    let mut decoder = compiled.stream();
    decoder.push(&wire[..wire.find('§').unwrap() + 2]).unwrap();
    assert_eq!(decoder.take_growth().unwrap().value, "§");
    assert_eq!(decoder.take_growth(), None);
    decoder.push("§§").unwrap();
    assert_eq!(decoder.take_growth().unwrap().value, "§§");
}

#[rstest]
#[case::null(json!({"type": "string"}), r#"{"field": null}"#, "{}")]
#[case::case(json!({"enum": ["small", "large"]}), r#"{"field": "LARGE"}"#, r#"{"field":"large"}"#)]
#[case::quoted(json!({"type": "array", "items": {"type": "integer"}}), r#"{"field": [1, "2"]}"#, r#"{"field":[1,2]}"#)]
#[case::syntax(json!({"type": "integer"}), r#"{"field": 1, }"#, r#"{"field":1}"#)]
#[case::fence(json!({"type": "integer"}), "```json\n{\"field\": 1}\n```", r#"{"field":1}"#)]
#[case::too_late(json!({"type": "string", "format": "date"}), r#"{"field": " 2027-01-02"}"#, r#"{"field":" 2027-01-02","field":"2027-01-02"}"#)]
fn a_streamed_text_gets_the_repairs_of_a_whole_one(
    #[case] schema: Value,
    #[case] reply: &str,
    #[case] text: &str,
) {
    let compiled = with_field(schema, "openai", Purpose::PlainTool);
    let (pieces, result) = rewritten(&compiled, reply, 1);
    assert_eq!(pieces.concat(), text);
    assert_eq!(result.unwrap().value, compiled.decode(reply).unwrap().value);
}

#[rstest]
#[case::invalid(r#"{"field": [{"key": "a", "value": []}]}"#, r#"{"field":{"a":[]}}"#)]
#[case::cut(
    r#"{"field": [{"key": "a", "value": 1}, {"key": "b"#,
    r#"{"field":{"a":1"#
)]
#[case::repeated_key(
    r#"{"field": [{"key": "a", "value": 1}, {"key": "a", "value": 2}]}"#,
    r#"{"field":{"a":1},"field":[{"key":"a","value":1},{"key":"a","value":2}]}"#
)]
#[case::malformed(
    r#"{"field": [{"key": "a", "value": 1} {}]}"#,
    r#"{"field":{"a":1 <schemalect: the rest of this value cannot be mapped>"#
)]
#[case::second_value(r#"{"field": []}{"field": null}"#, r#"{"field":{}}{"field": null}"#)]
#[case::words("I would rather not.", "I would rather not.")]
#[case::other_keys(r#"{"error": "no"}"#, r#"{"error": "no"}"#)]
fn a_faulty_text_goes_on_and_never_passes_for_a_valid_value(
    #[case] reply: &str,
    #[case] text: &str,
) {
    let map = json!({"type": "object", "additionalProperties": {"type": "integer"}});
    let (pieces, result) = rewritten(&with_field(map, "openai", Purpose::Output), reply, 1);
    assert_eq!(pieces.concat(), text);
    assert!(result.is_err());
}

#[test]
fn no_item_of_a_tuple_slips_into_a_gap() {
    let tuple = json!({"type": "array", "prefixItems": [{"type": "integer"}, {"type": "integer"}], "items": false});
    let compiled = with_field(tuple, "openai", Purpose::Output);
    let (pieces, result) = rewritten(&compiled, r#"{"field": {"item_1": null, "item_2": 5}}"#, 1);
    assert!(
        result.is_err() && !pieces.concat().contains("[5"),
        "{pieces:?}"
    );
}
