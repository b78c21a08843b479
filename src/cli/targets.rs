//! `schemalect targets`.

use anyhow::Result;
use clap::Args;
use schemalect::{Basis, Fact, Feature, Options, Profile, Purpose, RequestFact};
use schemalect_project::escape::inert;
use serde_json::{Value, json};

use super::io::dated;
use super::options::{Target, TextOrJson};
use super::{Outcome, io};

/// List the built-in providers, or show one with its facts and sources
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect targets anthropic")]
pub struct Targets {
    /// A built-in name, or the path of a .toml profile
    name: Option<String>,
    /// Apply the profile's overrides for this model
    #[arg(long, short, requires = "name")]
    model: Option<String>,
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

const PURPOSES: [(Purpose, &str); 3] = [
    (Purpose::Output, "output"),
    (Purpose::Tool, "strict tools"),
    (Purpose::PlainTool, "plain tools"),
];

/// A fact of a profile, and the names of the purposes that it holds for.
struct UsedFact {
    fact: Fact,
    uses: Vec<&'static str>,
}

impl Targets {
    pub(super) fn run(self) -> Result<Outcome> {
        let Some(target) = self.name else {
            print_all(self.format)?;
            return Ok(Outcome::Success);
        };
        let model = self.model;
        let profile = Target { target, model }.profile(Options::default())?;
        match self.format {
            TextOrJson::Json => io::print_json(&json_details(&profile))?,
            TextOrJson::Text => io::print(inert(&in_words(&profile)))?,
        }
        Ok(Outcome::Success)
    }
}

fn print_all(format: TextOrJson) -> Result<()> {
    let profiles = Profile::all();
    if format == TextOrJson::Json {
        return io::print_json(&profiles.iter().map(json_summary).collect::<Value>());
    }
    let row = |name: &str, title: &str, cells: Vec<String>, wires: &str| {
        let cells: String = cells.iter().map(|cell| format!("{cell:>11}")).collect();
        io::print(format_args!("{name:<19}{title:<32}{cells}  {wires}"))
    };
    row(
        "name",
        "title",
        Basis::ALL
            .iter()
            .map(|basis| basis.name().to_owned())
            .collect(),
        "wires",
    )?;
    for profile in &profiles {
        let counts = evidence(profile).map(|(_, count)| count.to_string());
        row(
            profile.name(),
            profile.title(),
            counts.collect(),
            &wires(profile),
        )?;
    }
    io::print(
        "\nThe numbers count a provider's verdicts on keywords and rules, by what each rests on.",
    )?;
    Ok(())
}

fn json_summary(profile: &Profile) -> Value {
    let evidence: Value = evidence(profile)
        .map(|(basis, count)| (basis.name(), count))
        .collect();
    json!({"name": profile.name(), "title": profile.title(), "wires": profile.api().wires, "evidence": evidence})
}

/// How many verdicts on schemas rest on each basis. A fact gives one for each feature that it is about.
fn evidence(profile: &Profile) -> impl Iterator<Item = (Basis, usize)> {
    let facts = facts(profile);
    Basis::ALL.iter().map(move |&basis| {
        let resting = facts.iter().filter(|used| used.fact.basis == basis);
        (basis, resting.map(|used| used.fact.about.len()).sum())
    })
}

fn json_details(profile: &Profile) -> Value {
    let mut details = json_summary(profile);
    details["api"] = json!(profile.api());
    details["sources"] = profile.sources().collect();
    details["facts"] = facts(profile)
        .into_iter()
        .map(|UsedFact { fact, uses }| json!({"for": uses, "fact": fact}))
        .collect();
    details["request_facts"] = json!(request_facts(profile));
    details
}

/// The facts on whole requests, on the provider's own wires. Of those on one place, the last decides.
fn request_facts(profile: &Profile) -> Vec<&RequestFact> {
    let is_on_own_wire =
        |fact: &&RequestFact| profile.api().wires.iter().any(|&wire| fact.holds_on(wire));
    profile.request_facts().filter(is_on_own_wire).collect()
}

fn request_fact_in_words(fact: &RequestFact) -> String {
    let mut about: Vec<String> = fact.fields.iter().map(ToString::to_string).collect();
    if about.is_empty() {
        about = fact.about.iter().map(ToString::to_string).collect();
    }
    let mut line = about.join("; ");
    for (word, conditions) in [
        ("when", &fact.when),
        ("when the header", &fact.when_headers),
        ("unless", &fact.unless),
    ] {
        for condition in conditions {
            line += &format!(", {word} {condition}");
        }
    }
    for wire in &fact.wires {
        line += &format!(" [{wire}]");
    }
    format!(
        "  {:<14}{line}\n                {}\n",
        fact.verdict.name(),
        dated(&fact.evidence, &fact.date)
    )
}

fn wires(profile: &Profile) -> String {
    let names: Vec<&str> = profile.api().wires.iter().map(<&str>::from).collect();
    names.join(", ")
}

/// Each fact that is in force, without the features for which another fact overrides it.
fn facts(profile: &Profile) -> Vec<UsedFact> {
    let mut facts: Vec<UsedFact> = Vec::new();
    for (purpose, name) in PURPOSES {
        let dialect = profile.dialect(purpose);
        for written in Feature::all().flat_map(|feature| dialect.facts(feature)) {
            let mut fact = written.clone();
            fact.about
                .retain(|&feature| dialect.facts(feature).any(|in_force| in_force == written));
            match facts.iter_mut().find(|known| known.fact == fact) {
                Some(known) if known.uses.contains(&name) => {}
                Some(known) => known.uses.push(name),
                None => facts.push(UsedFact {
                    fact,
                    uses: vec![name],
                }),
            }
        }
    }
    facts.sort_by_key(|used| (used.uses.clone(), used.fact.verdict.gravity()));
    facts
}

fn in_words(profile: &Profile) -> String {
    let api = profile.api();
    let mut text = format!("{} ({})\n", profile.title(), profile.name());
    text += &format!("wires: {}\n", wires(profile));
    text += &format!("base URL: {}\n", or_none(&api.base_url));
    text += &format!("base URL variable: {}\n", or_none(&api.base_url_variable));
    text += &format!("key variable: {}\n", or_none(&api.key_variable));
    let counts: Vec<String> = evidence(profile)
        .map(|(basis, count)| format!("{count} on {}", basis.name()))
        .collect();
    text += &format!("verdicts on schemas: {}\n", counts.join(", "));
    for section in facts(profile).chunk_by(|first, next| first.uses == next.uses) {
        text += &format!("\nFor {}:\n", section[0].uses.join(", "));
        text.extend(section.iter().map(|used| fact_in_words(&used.fact)));
    }
    text += "\nFor whole requests, where a later fact overrides an earlier one:\n";
    text.extend(
        request_facts(profile)
            .into_iter()
            .map(request_fact_in_words),
    );
    text += "\nSources:";
    text.extend(profile.sources().map(|source| format!("\n  {source}")));
    text
}

fn or_none(setting: &str) -> &str {
    if setting.is_empty() {
        "none by default"
    } else {
        setting
    }
}

fn fact_in_words(fact: &Fact) -> String {
    let about: Vec<&str> = fact.about.iter().map(|feature| feature.name()).collect();
    format!(
        "  {:<14}{}{}\n                {}\n",
        fact.verdict.name(),
        about.join(", "),
        fact.scope(),
        dated(&fact.evidence, &fact.date)
    )
}
