//! What probes showed, as a profile.

use schemalect_normalizer::{Basis, Fact, Feature, Keyword, Treatment, Verdict};
use schemalect_providers::{Profile, Purpose, SchemaUse};
use serde::Serialize;

use super::ask::purpose_of;
use super::{Outcome, Probed};

#[derive(Serialize)]
struct File<'f> {
    name: String,
    extends: &'f str,
    verbatim: Option<bool>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    strict: Vec<Fact>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    output: Vec<Fact>,
}

/// A profile that extends `target` with each difference, as TOML.
pub fn profile_of(results: &[Probed], profile: &Profile, target: &str, date: &str) -> String {
    // An endpoint that ignores even `type` has no dialect to describe.
    let is_fact = |probed: &&Probed| probed.differs && probed.about != Keyword::Type.into();
    let writer = Writer {
        differences: results.iter().filter(is_fact).collect(),
        profile,
        date,
    };
    let is_verbatim = profile.dialect(Purpose::Output).treatment == Treatment::Verbatim;
    let mut file = File {
        name: format!("{}-probed", profile.name()),
        extends: target,
        verbatim: (is_verbatim && !writer.differences.is_empty()).then_some(false),
        strict: Vec::new(),
        output: Vec::new(),
    };
    for feature in Feature::all() {
        // No table is for strict tools alone. `strict` holds for output too, unless `output` overrides it.
        if writer.of(feature, SchemaUse::Tool).next().is_some() {
            file.strict.extend(writer.facts(feature, SchemaUse::Tool));
        }
        if writer
            .differences
            .iter()
            .any(|probed| probed.about == feature)
        {
            file.output.extend(writer.facts(feature, SchemaUse::Output));
        }
    }
    toml::to_string(&file).expect("facts are read from TOML, so it can hold them")
}

struct Writer<'w> {
    differences: Vec<&'w Probed>,
    profile: &'w Profile,
    date: &'w str,
}

impl Writer<'_> {
    fn of(&self, feature: Feature, schema_use: SchemaUse) -> impl Iterator<Item = &Probed> {
        let all = self.differences.iter().copied();
        all.filter(move |probed| probed.about == feature && probed.schema_use == schema_use)
    }

    /// A layer replaces all earlier facts on a feature, so those that still hold are said again.
    fn facts(&self, feature: Feature, schema_use: SchemaUse) -> Vec<Fact> {
        let mut facts: Vec<Fact> = self
            .of(feature, schema_use)
            .map(|probed| self.measured(probed))
            .collect();
        if facts.iter().all(|fact| !fact.only.is_empty()) {
            let words: Vec<String> = facts.iter().flat_map(|fact| fact.only.clone()).collect();
            for earlier in self.profile.dialect(purpose_of(schema_use)).facts(feature) {
                let except = [&earlier.except[..], &words].concat();
                facts.push(Fact {
                    about: vec![feature],
                    except,
                    ..earlier.clone()
                });
            }
        }
        if facts.is_empty() {
            let evidence = format!("`{}` has nothing against it", self.profile.name());
            facts.push(self.fact(feature, Verdict::Accepted, evidence));
        }
        facts
    }

    fn measured(&self, probed: &Probed) -> Fact {
        let verdict = match probed.live {
            Outcome::Refused => Verdict::Rejected,
            Outcome::Ignored => Verdict::Ignored,
            Outcome::Enforced => Verdict::Enforced,
            Outcome::Accepted => Verdict::Accepted,
            Outcome::TooTight => Verdict::TooTight,
            // With this verdict, `normalize` defers it.
            Outcome::Unclear => Verdict::Conflict,
        };
        let (model, name) = (self.profile.model(), self.profile.name());
        let evidence = format!(
            "{} in live calls to {model}; `{name}` says {}",
            probed.live,
            probed.profile.name()
        );
        Fact {
            above: probed.above,
            only: Vec::from_iter(probed.word.clone()),
            message: (verdict == Verdict::Rejected).then(|| probed.said.clone()),
            ..self.fact(probed.about, verdict, evidence)
        }
    }

    fn fact(&self, feature: Feature, verdict: Verdict, evidence: String) -> Fact {
        Fact {
            about: vec![feature],
            verdict,
            above: None,
            except: Vec::new(),
            only: Vec::new(),
            containing: None,
            charset: None,
            letter_first: false,
            evidence,
            basis: Basis::Recordings,
            date: self.date.to_owned(),
            message: None,
        }
    }
}
