//! Recorded exchanges, read again: how each reply reads, which checks it fails, and whether the
//! profile agrees with what the provider did.

use schemalect_normalizer::{Arena, Json};
use schemalect_providers::request::{Circumstances, RequestBody};
use schemalect_providers::wire::{Call, CallErrorKind, Ending, Recording, TokenUsage};
use schemalect_providers::{Profile, Wire};
use serde::Serialize;
use serde_json::Value;

use crate::conform::{Blame, Check, Finding, inspect};
use crate::mock::refusal;

/// How a profile's verdict on a request compares with the provider's.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Agreement {
    /// Both took the request, or both refused it.
    Agrees,
    /// The profile refuses what the provider took.
    TooStrict,
    /// The profile takes what the provider refused.
    TooLax,
    /// The reply breaks what the profile calls enforced.
    Unenforced,
    /// There is no profile, or the exchange says nothing about schemas.
    Untested,
}

impl Agreement {
    /// Every variant.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// One exchange, read.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Replayed {
    /// The recording's id.
    pub id: String,
    /// `recording`, or `synthetic` for a written response.
    pub basis: &'static str,
    /// The answer as sent, without reasoning.
    pub text: String,
    /// The tool calls, not mapped back.
    pub calls: Vec<ReplayedCall>,
    /// How the reply ended.
    pub ending: Option<Ending>,
    /// The tokens used.
    pub usage: TokenUsage,
    /// The kind of error that the client would give.
    pub failure: Option<CallErrorKind>,
    /// That error's words.
    pub message: Option<String>,
    /// Whether the provider's profile agrees.
    pub profile: Agreement,
    /// The profile's refusal, if it has one.
    pub profile_says: Option<String>,
    /// Where the exchange fails a check.
    pub findings: Vec<Finding>,
}

impl Replayed {
    /// Marks the findings of these checks as allowed.
    pub fn allow(&mut self, checks: &[Check]) {
        for finding in &mut self.findings {
            finding.excuse(None, checks);
        }
    }

    /// Whether the profile is wrong about the request, or a finding counts.
    pub fn fails(&self, denied: &[Blame]) -> bool {
        matches!(self.profile, Agreement::TooLax | Agreement::TooStrict)
            || self.findings.iter().any(|finding| finding.counts(denied))
    }
}

/// A recorded tool call.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ReplayedCall {
    /// The tool's wire name.
    pub name: String,
    /// The arguments, or their text if it is not JSON.
    pub arguments: Value,
}

impl ReplayedCall {
    fn new(call: &Call) -> Self {
        let parsed = call.arguments_text().parse();
        ReplayedCall {
            name: call.name.clone(),
            arguments: parsed.unwrap_or_else(|_| call.arguments.as_str().into()),
        }
    }
}

/// What one party, the profile or the provider, made of a request.
enum Judgement {
    Took,
    /// It refused it, in these words.
    Refused(String),
    Unknown,
}

/// A recording names a wire format that does not exist.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the wire format `{name}` is none of: {}", wire_names())]
pub struct UnknownWire {
    name: String,
}

fn wire_names() -> String {
    let names: Vec<&str> = Wire::ALL.iter().map(Into::into).collect();
    names.join(", ")
}

/// Reads an exchange. `profile` stands in for the built-in one that the recording names.
///
/// ```
/// let recording = serde_json::from_str(r#"{"wire": "gemini", "synthetic": true, "response": {
///     "status": 200,
///     "body": {"candidates": [{"content": {"parts": [{"text": "Hi"}]}, "finishReason": "STOP"}]}
/// }}"#)?;
/// assert_eq!(schemalect_harness::replay::replay(&recording, None)?.text, "Hi");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn replay(recording: &Recording, profile: Option<&Profile>) -> Result<Replayed, UnknownWire> {
    let Ok(wire) = recording.wire.parse::<Wire>() else {
        return Err(UnknownWire {
            name: recording.wire.clone(),
        });
    };
    let built_in = Profile::built_in(&recording.provider).ok();
    let model = recording.model.as_deref().unwrap_or_default();
    let profile = profile
        .or(built_in.as_ref())
        .map(|profile| profile.for_model(model));
    let mut inspection = inspect(recording, wire, profile.as_ref());
    // A written response is no endpoint's fault.
    for finding in &mut inspection.findings {
        finding.allowed |= recording.synthetic;
    }
    let (reply, failure) = (inspection.reading.reply, inspection.reading.failure);
    let by_profile = judge(recording, wire, profile.as_ref());
    let by_provider = match &failure {
        // Another bad request may be at fault in what no profile knows, such as an image.
        Some(error)
            if error.kind == CallErrorKind::BadRequest
                && matches!(by_profile, Judgement::Refused(_)) =>
        {
            Judgement::Refused(error.message.clone())
        }
        Some(error) if error.kind == CallErrorKind::RefusedSchema => {
            Judgement::Refused(error.message.clone())
        }
        _ if recording.response.status == 200 => Judgement::Took,
        _ => Judgement::Unknown,
    };
    Ok(Replayed {
        id: recording.id.clone(),
        basis: if recording.synthetic {
            "synthetic"
        } else {
            "recording"
        },
        calls: reply.calls.iter().map(ReplayedCall::new).collect(),
        text: reply.text,
        ending: reply.ending,
        usage: reply.tokens,
        failure: failure.as_ref().map(|error| error.kind),
        message: failure.map(|error| error.message),
        profile: agreement(&by_profile, &by_provider, &inspection.findings),
        findings: inspection.findings,
        profile_says: match by_profile {
            Judgement::Refused(words) => Some(words),
            Judgement::Took | Judgement::Unknown => None,
        },
    })
}

/// What the profile makes of the recorded request.
fn judge(recording: &Recording, wire: Wire, profile: Option<&Profile>) -> Judgement {
    let Some(profile) = profile else {
        return Judgement::Unknown;
    };
    if !profile.api().wires.contains(&wire) || recording.request.body.is_null() {
        return Judgement::Unknown;
    }
    let arena = Arena::new();
    let body = Json::from_value(&arena, &recording.request.body);
    let request = RequestBody::read(&arena, body, wire);
    // A recording keeps only some headers, so the facts on those are left out.
    match refusal(&arena, &request, profile, Circumstances::default()) {
        None => Judgement::Took,
        Some(problem) => Judgement::Refused(problem.message),
    }
}

fn agreement(by_profile: &Judgement, by_provider: &Judgement, findings: &[Finding]) -> Agreement {
    use Judgement::{Refused, Took, Unknown};
    let breaks_schema = |finding: &Finding| {
        matches!(finding.check, Check::WireSchema | Check::ArgumentsSchema)
            && finding.blame == Blame::Endpoint
    };
    match (by_profile, by_provider) {
        (Took, Took) if findings.iter().any(breaks_schema) => Agreement::Unenforced,
        (Took, Took) | (Refused(_), Refused(_)) => Agreement::Agrees,
        (Refused(_), Took) => Agreement::TooStrict,
        (Took, Refused(_)) => Agreement::TooLax,
        (Unknown, _) | (_, Unknown) => Agreement::Untested,
    }
}
