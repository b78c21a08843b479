//! One small raw schema for each rule, to see where an endpoint differs from its profile.

use schemalect_normalizer::lint::{Part, Written, lint_request};
use schemalect_normalizer::{Arena, Compiled, Dialect, Fact, Feature, Json, Schema, Verdict};
use schemalect_providers::client::{CallError, CallErrorKind, Client};
use schemalect_providers::request::RequestBody;
use schemalect_providers::wire::{Ending, Message, Reply, Request, ResponseFormat};
use schemalect_providers::{Profile, Purpose, Wire};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

const MAX_TOKENS: u32 = 200;

/// A schema that uses one feature, in a way that a free answer is unlikely to meet by chance.
#[derive(Clone, Debug, Deserialize)]
pub struct Probe {
    /// The feature.
    pub about: Feature,
    /// The schema of the answer's one property.
    #[serde(rename = "v")]
    property: Value,
    /// Keywords to set or, with `null`, remove at the root.
    #[serde(default)]
    root: serde_json::Map<String, Value>,
}

impl Probe {
    /// The whole schema to send.
    fn schema(&self) -> Value {
        let mut root = serde_json::Map::from_iter([
            ("type".to_owned(), json!("object")),
            ("properties".to_owned(), json!({"v": self.property})),
            ("required".to_owned(), json!(["v"])),
            ("additionalProperties".to_owned(), json!(false)),
        ]);
        root.extend(self.root.clone());
        root.retain(|_, value| !value.is_null());
        root.into()
    }
}

/// What one probe showed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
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
        .map(|line| serde_json::from_str(line).expect("each line of the file is a probe"))
        .collect()
}

/// Sends one probe as structured output, without normalizing it.
pub async fn probe(client: &Client, probe: &Probe) -> Result<Probed, CallError> {
    let schema = probe.schema();
    let dialect = client.profile().dialect(Purpose::Output);
    // The client sends only normalized schemas, so the request is built around a stand-in.
    let mut outgoing = client.outgoing(stand_in_request(dialect)?);
    replace_schema(&mut outgoing.body, &schema)?;
    let (live, said) = match client.send(&outgoing).await {
        Ok(reply) => (verdict_of_reply(&reply, &schema), reply.text),
        Err(error) => match error.kind {
            CallErrorKind::RefusedSchema | CallErrorKind::BadRequest => {
                (Some(Verdict::Rejected), error.message)
            }
            CallErrorKind::Server | CallErrorKind::BadGeneration => (None, error.message),
            _ => return Err(error),
        },
    };
    Ok(Probed {
        about: probe.about,
        profile: verdict_of_profile(&schema, probe.about, dialect),
        live,
        said,
    })
}

fn stand_in_request(dialect: &Dialect) -> Result<Request, CallError> {
    let stand_in = Compiled::from_text("{}", dialect)
        .map_err(|error| CallError::new(CallErrorKind::Setup, error))?;
    Ok(Request {
        messages: vec![Message::User(
            "Answer with a very short JSON value.".to_owned(),
        )],
        format: ResponseFormat::Schema {
            name: "probe".to_owned(),
            description: None,
            schema: stand_in,
            strict: true,
        },
        max_tokens: Some(MAX_TOKENS),
        ..Request::default()
    })
}

/// Puts `schema` in place of the one in a request's body.
fn replace_schema(body: &mut Value, schema: &Value) -> Result<(), CallError> {
    let pointer = {
        let arena = Arena::new();
        // The slots are found alike on every wire.
        let request = RequestBody::read(&arena, Json::from_value(&arena, body), Wire::OpenaiChat);
        request.slots().first().map(|slot| slot.pointer.clone())
    };
    let Some(slot) = pointer.and_then(|pointer| body.pointer_mut(&pointer)) else {
        let reason = "the request has no place for a schema";
        return Err(CallError::new(CallErrorKind::Setup, reason));
    };
    // Bedrock takes the schema as a string of JSON.
    *slot = if slot.is_string() {
        schema.to_string().into()
    } else {
        schema.clone()
    };
    Ok(())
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
    lint_request(&arena, &[part])
        .iter()
        .filter(|(_, finding)| finding.rule == feature || finding.is_refusal())
        .map(|(_, finding)| finding.fact.verdict)
        .max_by_key(|verdict| verdict.gravity())
        .unwrap_or(Verdict::Accepted)
}

/// A reply that did not end normally shows nothing.
fn verdict_of_reply(reply: &Reply, schema: &Value) -> Option<Verdict> {
    if reply.ending != Some(Ending::Complete) {
        return None;
    }
    match (reply.text.parse(), Schema::new(schema)) {
        (Ok(value), Ok(schema)) if schema.is_valid(&value) => Some(Verdict::Accepted),
        _ => Some(Verdict::Ignored),
    }
}

/// A profile that extends `target` with each difference, as TOML.
pub fn profile_of(results: &[Probed], profile: &Profile, target: &str, date: &str) -> String {
    #[derive(Serialize)]
    struct File<'f> {
        name: String,
        extends: &'f str,
        output: Vec<Fact>,
    }
    let differences = results.iter().filter(|probed| probed.differs());
    let file = File {
        name: format!("{}-probed", profile.name()),
        extends: target,
        output: differences
            .filter_map(|probed| fact(probed, profile, date))
            .collect(),
    };
    toml::to_string(&file).expect("facts are read from TOML, so it can hold them")
}

/// What a probe showed, as a fact for a profile.
fn fact(probed: &Probed, profile: &Profile, date: &str) -> Option<Fact> {
    let verdict = probed.live?;
    Some(Fact {
        about: vec![probed.about],
        verdict,
        above: None,
        except: Vec::new(),
        only: Vec::new(),
        charset: None,
        letter_first: false,
        evidence: format!(
            "one live call to {}; `{}` says {}",
            profile.model(),
            profile.name(),
            probed.profile.name()
        ),
        date: date.to_owned(),
        message: match verdict {
            Verdict::Rejected => Some(probed.said.clone()),
            _ => None,
        },
    })
}
