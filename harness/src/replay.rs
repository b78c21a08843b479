//! Recorded exchanges, read again: how each reply reads, and whether the profile agrees with what
//! the provider did.

use schemalect_normalizer::{Arena, Json};
use schemalect_providers::wire::{CallErrorKind, Ending, Recording, TokenUsage};
use schemalect_providers::{Profile, Wire};
use serde::Serialize;
use serde_json::Value;

use crate::mock::Inspected;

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
    /// Both took the schemas, or both refused them.
    Agrees,
    /// The profile refuses what the provider took.
    TooStrict,
    /// The profile takes what the provider refused.
    TooLax,
    /// There is no profile, or the exchange says nothing about schemas.
    Untested,
}

impl Agreement {
    /// Every variant.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// One exchange, read.
#[derive(Clone, Debug, PartialEq, Serialize)]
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
}

/// A recorded tool call.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ReplayedCall {
    /// The tool's wire name.
    pub name: String,
    /// The arguments, or their text if it is not JSON.
    pub arguments: Value,
}

/// Reads an exchange. `profile` stands in for the built-in one that the recording names.
pub fn replay(recording: &Recording, profile: Option<&Profile>) -> Result<Replayed, String> {
    let wire: Wire = recording
        .wire
        .parse()
        .map_err(|known| format!("the wire format {known}"))?;
    let (reply, failure) = recording.response.read(wire);
    let profile = profile
        .cloned()
        .or_else(|| Profile::built_in(&recording.provider).ok())
        .filter(|own| own.api().wires.contains(&wire));
    let verdict = profile
        .filter(|_| !recording.request.body.is_null())
        .map(|profile| {
            let (arena, profile) = (
                Arena::new(),
                profile.for_model(recording.model.as_deref().unwrap_or_default()),
            );
            Inspected::new(
                &arena,
                Json::from_value(&arena, &recording.request.body),
                wire,
                &profile,
            )
            .err()
            .map(|problem| problem.message)
        });
    let was_refused = failure
        .as_ref()
        .is_some_and(|own| own.kind == CallErrorKind::RefusedSchema);
    let agreement = match (&verdict, recording.response.status == 200, was_refused) {
        (Some(Some(_)), _, true) | (Some(None), true, false) => Agreement::Agrees,
        (Some(Some(_)), true, _) => Agreement::TooStrict,
        (Some(None), _, true) => Agreement::TooLax,
        _ => Agreement::Untested,
    };
    let calls = reply.calls.iter().map(|call| ReplayedCall {
        name: call.name.clone(),
        arguments: call
            .arguments_text()
            .parse()
            .unwrap_or_else(|_| call.arguments.as_str().into()),
    });
    Ok(Replayed {
        id: recording.id.clone(),
        basis: if recording.synthetic {
            "synthetic"
        } else {
            "recording"
        },
        calls: calls.collect(),
        text: reply.text,
        ending: reply.ending,
        usage: reply.tokens,
        failure: failure.as_ref().map(|own| own.kind),
        message: failure.map(|own| own.message),
        profile: agreement,
        profile_says: verdict.flatten(),
    })
}
