//! The recorded replies that a snapshot keeps, to show that they still decode as before.

use std::fmt;

use schemalect_normalizer::{Arena, Json};
use schemalect_providers::request::{RequestBody, SlotKind};
use schemalect_providers::wire::Recording;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::taken::Part;

/// A recorded reply, and what it decodes to.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Reply {
    pub id: String,
    pub target: String,
    /// The wire name of the tool that it calls; empty for an answer.
    tool: String,
    raw: String,
    pub decoded: Decoding,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Decoding {
    Value(Value),
    Error(String),
}

impl fmt::Display for Decoding {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Decoding::Value(value) => write!(formatter, "{value}"),
            Decoding::Error(error) => write!(formatter, "an error ({error})"),
        }
    }
}

impl Reply {
    fn undecoded(recording: &Recording, part: &Part, raw: &str) -> Self {
        Reply {
            id: recording.id.clone(),
            target: recording.provider.clone(),
            tool: part.name.to_owned(),
            raw: raw.to_owned(),
            decoded: Decoding::Value(Value::Null),
        }
    }

    /// Whether it is the same recorded text, whatever that decodes to.
    pub fn is_same_reply(&self, other: &Reply) -> bool {
        self.id == other.id
            && self.target == other.target
            && self.tool == other.tool
            && self.raw == other.raw
    }

    pub fn decode(&mut self, parts: &[Part]) {
        let part = parts.iter().find(|part| part.name == self.tool);
        self.decoded = match part.map(|part| part.schema.decode(&self.raw)) {
            Some(Ok(decoded)) => Decoding::Value(decoded.value),
            Some(Err(error)) => Decoding::Error(error.to_string()),
            None => Decoding::Error("its tool is gone".to_owned()),
        };
    }
}

/// The answer and the tool calls of a recording whose request sent exactly one of these wire
/// schemas. A recording of a failure or of an unknown wire has none.
pub(super) fn replies_in(recording: &Recording, parts: &[Part]) -> Vec<Reply> {
    let Ok(wire) = recording.wire.parse() else {
        return Vec::new();
    };
    let (response, failure) = recording.response.read(wire);
    if failure.is_some() {
        return Vec::new();
    }
    let arena = Arena::new();
    let request = RequestBody::read(
        &arena,
        Json::from_value(&arena, &recording.request.body),
        wire,
    );
    let mut replies = Vec::new();
    for sent in request.slots() {
        let was_sent = |part: &&Part| {
            (part.name.is_empty() || part.name == sent.name)
                && sent.schema == Some(Json::from_value(&arena, part.schema.wire_schema()))
        };
        let Some(part) = parts.iter().find(was_sent) else {
            continue;
        };
        if sent.kind == SlotKind::Output {
            replies.push(Reply::undecoded(recording, part, &response.text));
        } else {
            for call in response.calls.iter().filter(|call| call.name == sent.name) {
                replies.push(Reply::undecoded(recording, part, call.arguments_text()));
            }
        }
    }
    replies
}
