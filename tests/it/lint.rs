//! Each rule of `check` finds what it is about, and nothing in a close input. See `corpus/lint.toml`.

use std::collections::BTreeMap;

use schemalect::check::check;
use schemalect::{
    Assumptions, Document, Feature, InputKind, Keyword, Profile, RequestRule, Shape, Wire,
};
use schemalect_normalizer::{Arena, Json};
use schemalect_providers::request::{Circumstances, RequestBody};
use serde::Deserialize;
use serde_json::{Value, json};

#[derive(Deserialize)]
struct Pairs {
    keywords: BTreeMap<String, String>,
    rules: BTreeMap<String, Pair>,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Pair {
    fails: String,
    passes: String,
    fact: String,
    profile: String,
    beside: Option<String>,
}

fn pairs() -> Pairs {
    toml::from_str(include_str!("../../corpus/lint.toml")).unwrap()
}

/// A profile that refuses one rule.
fn refusing(rule: &str, pair: &Pair) -> Profile {
    let rule = pair.beside.as_deref().unwrap_or(rule);
    let fact = |table, about: &str, verdict, further| {
        format!(
            "[[{table}]]\nabout = ['{about}']\nverdict = '{verdict}'\nevidence = 'a test'\n{further}\n"
        )
    };
    let facts = match (rule.parse::<Feature>(), rule.parse::<RequestRule>()) {
        // Without facts of their own, keywords share those of this rule.
        (Ok(Feature::Keyword(Keyword::Other)), _) => {
            fact("all", rule, "rejected", "") + &fact("all", "properties", "accepted", "")
        }
        (Ok(_), _) => fact("all", rule, "rejected", &pair.fact),
        (_, Ok(_)) => fact("request", rule, "rejected", &pair.fact),
        _ => String::new(),
    };
    let wires = "api.wires = ['openai-chat', 'openai-responses', 'gemini']";
    Profile::from_toml(&format!("{wires}\n{}\n{facts}", pair.profile)).expect(rule)
}

fn assert_tells_apart(rule: &str, pair: &Pair, kind: Option<InputKind>) {
    let finds = |text: &str| {
        let document = Document::parse(text, kind).expect(text);
        let findings = check(&document, &[refusing(rule, pair)], Assumptions::default());
        findings.iter().any(|finding| finding.rule == rule)
    };
    assert!(finds(&pair.fails), "{rule} is not found in {}", pair.fails);
    assert!(!finds(&pair.passes), "{rule} is found in {}", pair.passes);
}

#[test]
fn each_rule_has_a_case_that_fails_and_one_that_passes() {
    let Pairs { rules, .. } = pairs();
    let of_requests = RequestRule::ALL
        .iter()
        .filter(|&&rule| rule != RequestRule::RequestHeader);
    let names = Shape::ALL
        .iter()
        .map(|shape| shape.name())
        .chain(of_requests.map(|rule| rule.name()));
    let missing: Vec<&str> = names.filter(|&name| !rules.contains_key(name)).collect();
    assert_eq!(missing, [""; 0]);
    for (rule, pair) in &rules {
        assert_tells_apart(rule, pair, None);
    }
}

#[test]
fn each_keyword_is_found_as_a_key_and_not_as_a_name() {
    let Pairs { keywords, .. } = pairs();
    for &keyword in Keyword::ALL {
        let name = keyword.name();
        let value: Value = keywords.get(name).expect(name).parse().unwrap();
        let passes = match keyword {
            Keyword::Properties => json!({"const": {name: {}}}),
            _ => json!({"properties": {name: {}}}),
        };
        let pair = Pair {
            fails: json!({name: value}).to_string(),
            passes: passes.to_string(),
            ..Pair::default()
        };
        assert_tells_apart(name, &pair, Some(InputKind::Schema));
    }
}

/// Only a server knows the headers, so no file can hold this pair.
#[test]
fn a_missing_header_is_found() {
    let (arena, profile) = (Arena::new(), Profile::built_in("anthropic").unwrap());
    let request = RequestBody::read(&arena, Json::Object(&[]), Wire::AnthropicMessages);
    let finds = |headers| {
        let circumstances = Circumstances {
            headers: Json::parse(&arena, headers).unwrap(),
            ..Circumstances::default()
        };
        let breaches = request.breaches(&profile, circumstances);
        breaches
            .iter()
            .any(|breach| breach.rule == RequestRule::RequestHeader)
    };
    assert!(finds("{}") && !finds(r#"{"anthropic-version": "2023-06-01"}"#));
}
