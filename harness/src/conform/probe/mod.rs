//! Measuring what an endpoint enforces, rule by rule, with schemas that are not normalized.

mod ask;
mod facts;
mod question;

use std::collections::HashMap;

use futures_util::{StreamExt, stream};
use schemalect_normalizer::lint::{Part, Written, lint_request};
use schemalect_normalizer::{Arena, Dialect, Feature, Json, Treatment, Verdict};
use schemalect_providers::SchemaUse;
use schemalect_providers::client::{CallError, CallErrorKind};
use schemalect_providers::wire::Recording;
use serde::Serialize;
use serde_json::Value;

use super::Suite;
use super::trial::Trial;
use ask::{Asker, purpose_of};
pub use facts::profile_of;
pub use question::Probe;
use question::{Question, of_size, suited_to};

/// A rule's probe dictates two values, each under its own schema and under a control, and each
/// perhaps again.
const CALLS_PER_RULE: usize = 6;

/// What an endpoint does with a rule.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Outcome {
    /// It refuses the request or fails on it twice, and takes the same one with a plain schema.
    Refused,
    /// It lets the model write a value that breaks the rule.
    Ignored,
    /// It stops a value that breaks the rule, which the model writes under a plain schema.
    Enforced,
    /// It stops a valid value, which the model writes under a plain schema.
    TooTight,
    /// It takes the request, and the replies show no more than that.
    Accepted,
    /// The replies show nothing, or a rule that this one needs is at fault.
    Unclear,
}

/// What one probe showed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Probed {
    /// The feature.
    pub about: Feature,
    /// For `format`: which one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub word: Option<String>,
    /// Whether the schema was an output's or a tool's.
    #[serde(rename = "for")]
    pub schema_use: SchemaUse,
    /// What the profile says of the probe's schema.
    pub profile: Verdict,
    /// What the endpoint did.
    pub live: Outcome,
    /// For a limit: the greatest size that it took, if it refused a greater one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub above: Option<u64>,
    /// Whether the profile says otherwise, or does not know.
    pub differs: bool,
    /// Its words if it refused, and otherwise the reply that decided.
    pub said: String,
    /// The schema that was sent. For a limit it is the smallest of its kind.
    pub schema: Value,
    /// The exchanges that got a response.
    #[serde(skip)]
    pub recordings: Vec<Recording>,
}

impl Probed {
    /// Whether it differs from a verdict of which the profile is sure.
    pub fn contradicts_profile(&self) -> bool {
        self.differs && !matches!(self.profile, Verdict::Unknown | Verdict::Conflict)
    }
}

/// The feature that has the blame for a failed probe: its own, or one that it needs.
#[derive(Clone, Copy)]
struct Fault {
    feature: Feature,
    outcome: Outcome,
}

impl Fault {
    /// To refuse a rule that would otherwise be ignored is a fault of its own.
    fn explains(self, dependent: Outcome) -> bool {
        dependent != Outcome::Refused || self.outcome == Outcome::Refused
    }
}

impl Suite {
    /// The most calls that these probes make for one use.
    pub fn probe_calls(&self, probes: &[Probe], schema_use: SchemaUse) -> usize {
        let dialect = self.profile().dialect(purpose_of(schema_use));
        let calls = |probe: &Probe| match probe.question {
            Question::Rule(_) => CALLS_PER_RULE,
            Question::Limit { shape, most } => {
                greatest_size(dialect.limit(shape), most).ilog2() as usize + 2
            }
        };
        probes.iter().map(calls).sum()
    }

    /// Runs probes, and gives their results in order. If the suite is cancelled, some are missing.
    pub async fn probe(
        &self,
        probes: &[Probe],
        schema_use: SchemaUse,
        on_progress: impl Fn(),
    ) -> Result<Vec<Probed>, CallError> {
        let running = stream::iter(probes)
            .map(async |probe| (probe, self.probe_one(probe, schema_use).await));
        let mut running = running.buffered(self.settings.jobs.get());
        let mut results: Vec<Probed> = Vec::new();
        let mut faults: HashMap<Feature, Fault> = HashMap::new();
        while let Some((probe, result)) = running.next().await {
            let mut probed = match result {
                Err(error) if error.kind == CallErrorKind::Cancelled => break,
                result => result?,
            };
            if matches!(
                probed.live,
                Outcome::Refused | Outcome::Ignored | Outcome::TooTight
            ) {
                let needed = probe.needs.and_then(|needed| faults.get(&needed)).copied();
                let fault = match needed.filter(|fault| fault.explains(probed.live)) {
                    Some(fault) => {
                        probed.said =
                            format!("it needs `{}`, which is {}", fault.feature, fault.outcome);
                        (probed.live, probed.differs) = (Outcome::Unclear, false);
                        fault
                    }
                    None => Fault {
                        feature: probe.about,
                        outcome: probed.live,
                    },
                };
                faults.insert(probe.about, fault);
            }
            results.push(probed);
            on_progress();
        }
        Ok(results)
    }

    async fn probe_one(&self, probe: &Probe, schema_use: SchemaUse) -> Result<Probed, CallError> {
        let dialect = self.profile().dialect(purpose_of(schema_use));
        let verdict_on =
            |schema: &Value| verdict_of_profile(&suited_to(dialect, schema), probe.about, dialect);
        let mut asker = Asker {
            trial: Trial::new(self, 0),
            schema_use,
        };
        let (live, said, above, profile, differs);
        match &probe.question {
            Question::Rule(rule) => {
                (live, said) = asker.rule(rule).await?;
                (above, profile) = (None, verdict_on(&rule.schema));
                differs = is_news(live, profile);
            }
            &Question::Limit { shape, most } => {
                let most = greatest_size(dialect.limit(shape), most);
                (live, said, above) = asker.limit(shape, most).await?;
                let is_refused = |size| verdict_on(&of_size(shape, size)) == Verdict::Rejected;
                profile = verdict_on(&of_size(shape, above.map_or(most, |taken| taken + 1)));
                differs = is_news(live, profile) || above.is_some_and(is_refused);
            }
        }
        let recordings = asker
            .trial
            .exchanges
            .into_iter()
            .map(|exchange| exchange.recording);
        Ok(Probed {
            about: probe.about,
            word: probe.word.clone(),
            schema_use,
            profile,
            live,
            above,
            differs,
            said,
            schema: match &probe.question {
                Question::Rule(rule) => rule.schema.clone(),
                Question::Limit { shape, .. } => of_size(*shape, 1),
            },
            recordings: recordings
                .filter(|recording| recording.response.status != 0)
                .collect(),
        })
    }
}

/// The greatest size to try: a little past the profile's limit if it has one.
fn greatest_size(limit: u64, most: u64) -> u64 {
    const MARGIN: u64 = 2;
    limit.checked_add(MARGIN).unwrap_or(most)
}

fn is_news(live: Outcome, profile: Verdict) -> bool {
    match live {
        Outcome::Unclear => false,
        Outcome::Refused => profile != Verdict::Rejected,
        Outcome::Accepted => profile == Verdict::Rejected,
        Outcome::Enforced => !profile.is_safe(),
        Outcome::Ignored => !matches!(profile, Verdict::Ignored | Verdict::DropsGrammar),
        Outcome::TooTight => profile.is_safe() || profile == Verdict::Rejected,
    }
}

/// The gravest verdict on the feature itself, or on anything else for which the schema is refused.
fn verdict_of_profile(schema: &Value, feature: Feature, dialect: &Dialect) -> Verdict {
    let arena = Arena::new();
    let written = Written::new(&arena, Json::from_value(&arena, schema));
    let part = Part {
        tool: None,
        schema: Some(&written),
        dialect,
    };
    let otherwise = match dialect.treatment {
        Treatment::Advice => Verdict::Ignored,
        Treatment::Enforced | Treatment::Verbatim => Verdict::Accepted,
    };
    lint_request(&arena, &[part])
        .iter()
        .filter(|(_, finding)| finding.rule == feature || finding.fact.verdict.is_error())
        .map(|(_, finding)| finding.fact.verdict)
        .max_by_key(|verdict| verdict.gravity())
        .unwrap_or(otherwise)
}
