//! Probes of what an endpoint enforces.

use rstest::rstest;
use schemalect::client::Client;
use schemalect::conform::probe::{Outcome, Probe, Probed, profile_of};
use schemalect::conform::{Settings, Suite};
use schemalect::{Profile, SchemaUse};

use crate::faulty::Planted::{Nothing, Refuses, Reply, Request};
use crate::faulty::{Faulty, Planted};
use crate::support::{KEY, profile};

const TOO_MANY_PROPERTIES: Planted = Refuses("\"p50\"");
const TOO_MANY_VALUES: Planted = Refuses("\"w300\"");

/// Probes an endpoint that is `served` but for the fault, and compares it with `believed`.
async fn probe(
    served: &Profile,
    planted: Planted,
    believed: &Profile,
    schema_use: SchemaUse,
) -> Vec<Probed> {
    let endpoint = Faulty::start(served.clone(), planted).await;
    let client = Client::new(believed.clone(), "mock");
    let suite = Suite::new(
        client.base_url(&endpoint.url).api_key(KEY),
        Settings::default(),
    )
    .unwrap();
    // The large schemas of a limit's probe are slow in a debug build.
    let is_about_limits = matches!(planted, TOO_MANY_PROPERTIES | TOO_MANY_VALUES);
    let is_limit = |probe: &Probe| ["property-count", "enum-values"].contains(&probe.about.name());
    let probes = Probe::chosen(|probe| is_limit(probe) == is_about_limits);
    let results = suite.probe(&probes, schema_use, || {}).await.unwrap();
    assert!(endpoint.request_count() <= suite.probe_calls(&probes, schema_use));
    results
}

fn contradictions(results: &[Probed]) -> Vec<(&str, Outcome)> {
    let contradicting = results.iter().filter(|probed| probed.contradicts_profile());
    contradicting
        .map(|probed| (probed.about.name(), probed.live))
        .collect()
}

#[rstest]
#[tokio::test]
async fn a_mock_does_what_its_profile_says(
    #[values(
        "openai",
        "anthropic",
        "gemini",
        "gemini-openapi",
        "bedrock",
        "llamacpp"
    )]
    name: &str,
    #[values(SchemaUse::Output, SchemaUse::Tool)] schema_use: SchemaUse,
) {
    let results = probe(&profile(name), Nothing, &profile(name), schema_use).await;
    assert_eq!(contradictions(&results), []);
    assert_eq!(
        (results[0].about.name(), results[0].live),
        ("type", Outcome::Enforced)
    );
}

#[rstest]
#[case::ignored(Request(r#","maximum":-?\d+"#, ""), "maximum", Outcome::Ignored)]
#[case::refused(Refuses("maxItems"), "maxItems", Outcome::Refused)]
#[case::crash(Planted::CrashesOn("minItems"), "minItems", Outcome::Refused)]
#[case::too_tight(
    Request(r#""minimum":700"#, r#""minimum":701"#),
    "minimum",
    Outcome::TooTight
)]
#[case::one_format(Request(r#","format":"uuid""#, ""), "format", Outcome::Ignored)]
#[case::with_rules_that_need_it(Refuses("\"pattern\""), "pattern", Outcome::Refused)]
#[case::with_shapes_that_need_it(Refuses("$ref"), "$ref", Outcome::Refused)]
#[case::a_limit(TOO_MANY_PROPERTIES, "property-count", Outcome::Refused)]
#[tokio::test]
async fn one_fault_blames_one_rule_and_the_printed_profile_has_it(
    #[case] planted: Planted,
    #[case] rule: &str,
    #[case] outcome: Outcome,
    #[values(SchemaUse::Output, SchemaUse::Tool)] schema_use: SchemaUse,
) {
    let openai = profile("openai");
    let results = probe(&openai, planted, &openai, schema_use).await;
    assert_eq!(contradictions(&results), [(rule, outcome)]);

    let probed =
        Profile::from_toml(&profile_of(&results, &openai, "openai", "2027-01-01")).unwrap();
    let again = probe(&openai, planted, &probed, schema_use).await;
    assert_eq!(contradictions(&again), []);
}

#[tokio::test]
async fn a_limit_is_measured_exactly() {
    let openai = profile("openai");
    let results = probe(&openai, TOO_MANY_VALUES, &openai, SchemaUse::Output).await;
    assert_eq!(results.last().unwrap().above, Some(300));
}

#[tokio::test]
async fn a_model_that_writes_no_dictated_value_proves_no_enforcement() {
    let openai = profile("openai");
    let deaf = Request("</repeat>", "");
    let results = probe(&openai, deaf, &openai, SchemaUse::Output).await;
    assert_eq!(contradictions(&results), []);
    assert!(
        results
            .iter()
            .all(|probed| probed.live != Outcome::Enforced)
    );
}

#[tokio::test]
async fn replies_that_cannot_be_read_show_nothing() {
    let openai = profile("openai");
    let results = probe(
        &openai,
        Reply("(?s).+", "<html>"),
        &openai,
        SchemaUse::Output,
    )
    .await;
    assert!(results.iter().all(|probed| probed.live == Outcome::Unclear));
}
