//! `schemalect targets`.

use anyhow::Result;
use clap::Args;
use schemalect::{Fact, Feature, Profile, Purpose};
use serde_json::{Value, json};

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

impl Targets {
    pub(super) fn run(self) -> Result<Outcome> {
        let one = self
            .name
            .map(|target| {
                Target {
                    target,
                    model: self.model,
                }
                .profile(schemalect::Options::default())
            })
            .transpose()?;
        let summary = |profile: &Profile| json!({"name": profile.name(), "title": profile.title(), "wires": profile.api().wires});
        match (one, self.format) {
            (None, TextOrJson::Json) => {
                io::print_json(&Profile::all().iter().map(summary).collect::<Value>())?
            }
            (None, TextOrJson::Text) => Profile::all().iter().try_for_each(|own| {
                io::print(format_args!(
                    "{:<19}{:<44}{}",
                    own.name(),
                    own.title(),
                    wires(own)
                ))
            })?,
            (Some(profile), TextOrJson::Json) => {
                let mut whole = summary(&profile);
                whole["api"] = json!(profile.api());
                whole["sources"] = profile.sources().collect();
                whole["facts"] = facts(&profile)
                    .into_iter()
                    .map(|(fact, uses)| json!({"for": uses, "fact": fact}))
                    .collect();
                io::print_json(&whole)?;
            }
            (Some(profile), TextOrJson::Text) => io::print(io::inert(&in_words(&profile)))?,
        }
        Ok(Outcome::Success)
    }
}

fn wires(profile: &Profile) -> String {
    profile
        .api()
        .wires
        .iter()
        .map(|wire| <&str>::from(wire))
        .collect::<Vec<_>>()
        .join(", ")
}

/// Each fact that holds, narrowed to the features for which it does, with the uses that it covers.
fn facts(profile: &Profile) -> Vec<(Fact, Vec<&'static str>)> {
    let mut all: Vec<(Fact, Vec<&str>)> = Vec::new();
    for (purpose, name) in PURPOSES {
        let dialect = profile.dialect(purpose);
        for fact in Feature::all().flat_map(|feature| dialect.facts(feature)) {
            let holds = |feature: &Feature| dialect.facts(*feature).any(|own| own == fact);
            let fact = Fact {
                about: fact.about.iter().copied().filter(holds).collect(),
                ..fact.clone()
            };
            match all.iter_mut().find(|own| own.0 == fact) {
                Some((_, uses)) if uses.contains(&name) => {}
                Some((_, uses)) => uses.push(name),
                None => all.push((fact, vec![name])),
            }
        }
    }
    all.sort_by_key(|(fact, uses)| (uses.clone(), fact.verdict.gravity()));
    all
}

fn in_words(profile: &Profile) -> String {
    let api = profile.api();
    let or_none = |text: &str| {
        if text.is_empty() {
            "none by default".to_owned()
        } else {
            text.to_owned()
        }
    };
    let mut out = format!(
        "{} ({})\nwires: {}\n",
        profile.title(),
        profile.name(),
        wires(profile)
    );
    out += &format!(
        "base URL: {}\nkey variable: {}\n",
        or_none(&api.base_url),
        or_none(&api.key_variable)
    );
    let mut heading = Vec::new();
    for (fact, uses) in facts(profile) {
        if uses != heading {
            out += &format!("\nFor {}:\n", uses.join(", "));
            heading = uses;
        }
        let about: Vec<&str> = fact.about.iter().map(|feature| feature.name()).collect();
        out += &format!(
            "  {:<9}{}{}\n           {} ({})\n",
            fact.verdict.name(),
            about.join(", "),
            fact.scope(),
            fact.evidence,
            fact.date
        );
    }
    out += "\nSources:";
    out.extend(profile.sources().map(|source| format!("\n  {source}")));
    out
}
