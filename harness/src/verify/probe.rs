//! One small raw schema for each rule, to see where an endpoint differs from its profile.

use schemalect_normalizer::lint::{Part, Written, lint_request};
use schemalect_normalizer::{Arena, Compiled, Fact, Feature, Json, Verdict};
use schemalect_providers::client::{CallError, CallErrorKind, Client};
use schemalect_providers::wire::{Ending, Message, Request, ResponseFormat};
use schemalect_providers::{Profile, Purpose, find_in_request};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use schemalect_normalizer::Schema;

/// A schema that uses one feature, in a way that a free answer is unlikely to meet by chance.
#[derive(Clone, Debug, Deserialize)]
pub struct Probe {
    /// The feature.
    pub about: Feature,
    /// The schema of the answer's one property.
    v: Value,
    /// Keywords to set or, with `null`, remove at the root.
    #[serde(default)]
    root: serde_json::Map<String, Value>,
}

/// What one probe showed.
#[derive(Clone, Debug, Serialize)]
pub struct Probed {
    /// The feature.
    pub about: Feature,
    /// What the profile says of the probe's schema.
    pub profile: Verdict,
    /// What the endpoint did; `None` if its answer shows nothing, as when it was cut short.
    pub live: Option<Verdict>,
    /// Its words if it refused, and otherwise its answer.
    pub said: String,
}

impl Probed {
    /// Whether the endpoint did other than the profile says.
    pub fn differs(&self) -> bool {
        self.live.is_some_and(|live| live != self.profile)
    }
}

/// Every probe.
pub fn probes() -> Vec<Probe> {
    include_str!("probes.jsonl")
        .lines()
        .filter_map(|line| serde_json::from_str(line).ok())
        .collect()
}

/// Sends one probe as structured output, without normalizing it.
pub async fn probe(client: &Client, probe: &Probe) -> Result<Probed, CallError> {
    let mut schema = json!({"type": "object", "properties": {"v": probe.v}, "required": ["v"], "additionalProperties": false});
    probe
        .root
        .iter()
        .for_each(|(keyword, value)| schema[keyword] = value.clone());
    schema
        .as_object_mut()
        .into_iter()
        .for_each(|root| root.retain(|_, value| !value.is_null()));

    let dialect = client.profile().dialect(Purpose::Output);
    let stand_in = Compiled::from_text("{}", dialect)
        .map_err(|error| CallError::new(CallErrorKind::Setup, error))?;
    let mut outgoing = client.outgoing(Request {
        messages: vec![Message::User(
            "Answer with a very short JSON value.".to_owned(),
        )],
        format: ResponseFormat::Schema {
            name: "probe".to_owned(),
            description: None,
            schema: stand_in,
            strict: true,
        },
        max_tokens: Some(200),
        ..Request::default()
    });
    let (pointer, profile) = {
        let arena = Arena::new();
        let found =
            find_in_request(&arena, Json::from_value(&arena, &outgoing.body)).unwrap_or_default();
        let findings = lint_request(
            &arena,
            &[Part {
                tool: None,
                schema: Some(&Written::new(&arena, Json::from_value(&arena, &schema))),
                dialect,
            }],
        );
        let verdict = findings
            .iter()
            .filter(|own| own.1.rule == probe.about || own.1.is_refusal())
            .map(|own| own.1.fact.verdict)
            .max_by_key(|verdict| verdict.gravity());
        (
            found
                .first()
                .map(|own| own.pointer.clone())
                .unwrap_or_default(),
            verdict.unwrap_or(Verdict::Accepted),
        )
    };
    if let Some(slot) = outgoing.body.pointer_mut(&pointer) {
        *slot = if slot.is_string() {
            schema.to_string().into()
        } else {
            schema.clone()
        };
    }
    let (live, said) = match client.send(&outgoing).await {
        Ok(reply) if reply.ending == Some(Ending::Complete) => {
            let conforms = reply.text.parse().is_ok_and(|value| {
                Schema::new(&schema).is_ok_and(|schema| schema.is_valid(&value))
            });
            (
                Some(if conforms {
                    Verdict::Accepted
                } else {
                    Verdict::Ignored
                }),
                reply.text,
            )
        }
        Ok(reply) => (None, reply.text),
        Err(error)
            if matches!(
                error.kind,
                CallErrorKind::RefusedSchema | CallErrorKind::BadRequest
            ) =>
        {
            (Some(Verdict::Rejected), error.message)
        }
        Err(error)
            if matches!(
                error.kind,
                CallErrorKind::Server | CallErrorKind::BadGeneration
            ) =>
        {
            (None, error.message)
        }
        Err(error) => return Err(error),
    };
    Ok(Probed {
        about: probe.about,
        profile,
        live,
        said,
    })
}

/// A profile that extends `target` with each difference, as TOML.
pub fn profile_of(results: &[Probed], profile: &Profile, target: &str, date: &str) -> String {
    #[derive(Serialize)]
    struct File<'f> {
        name: String,
        extends: &'f str,
        output: Vec<Fact>,
    }
    let fact = |own: &Probed| {
        let (verdict, model) = (own.live?, profile.model());
        Some(Fact {
            about: vec![own.about],
            verdict,
            above: None,
            except: Vec::new(),
            only: Vec::new(),
            charset: None,
            letter_first: false,
            evidence: format!(
                "one live call to {model}; `{}` says {}",
                profile.name(),
                own.profile.name()
            ),
            date: date.to_owned(),
            message: (verdict == Verdict::Rejected).then(|| own.said.clone()),
        })
    };
    let output = results
        .iter()
        .filter(|own| own.differs())
        .filter_map(fact)
        .collect();
    toml::to_string(&File {
        name: format!("{}-probed", profile.name()),
        extends: target,
        output,
    })
    .unwrap_or_default()
}
