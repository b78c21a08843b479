//! One recorded HTTP exchange. A file of them has one on each line.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{CallError, CallErrorKind, Framing, Reply, ReplyReader, SeenEvent};
use crate::{Profile, Wire};

/// One exchange with a provider. Other keys in a file are ignored.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Recording {
    /// A name for it.
    #[serde(default)]
    pub id: String,
    /// The name of the provider's profile.
    #[serde(default)]
    pub provider: String,
    /// The name of the wire format.
    pub wire: String,
    /// The model that was asked for.
    #[serde(default)]
    pub model: Option<String>,
    /// Whether the response was written by hand, and came from no provider.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub synthetic: bool,
    /// What was sent.
    #[serde(default)]
    pub request: RecordedRequest,
    /// What came back.
    pub response: RecordedResponse,
}

/// A request, without its key.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct RecordedRequest {
    /// The HTTP method.
    pub method: String,
    /// The path, with any query.
    pub path: String,
    /// The headers that are no secret.
    pub headers: BTreeMap<String, String>,
    /// The JSON body.
    pub body: Value,
}

/// A response, with one of `body`, `text` and `base64`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct RecordedResponse {
    /// The HTTP status.
    pub status: u16,
    /// The content type.
    #[serde(default)]
    pub content_type: Option<String>,
    /// A JSON body.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
    /// A whole stream of server-sent events or of lines, or a body that is not JSON.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub text: Option<String>,
    /// A whole binary event stream.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub base64: Option<String>,
}

impl RecordedResponse {
    /// Records a response.
    pub fn new(status: u16, framing: Framing, bytes: &[u8]) -> Self {
        let mut response = RecordedResponse {
            status,
            content_type: Some(framing.content_type().to_owned()),
            ..Default::default()
        };
        match (framing, serde_json::from_slice(bytes)) {
            (Framing::Whole, Ok(body)) => response.body = Some(body),
            (Framing::Frames, _) => response.base64 = Some(BASE64_STANDARD.encode(bytes)),
            _ => response.text = Some(String::from_utf8_lossy(bytes).into_owned()),
        }
        response
    }

    /// The body as it came. Damaged base64 is given undecoded; [`read`](Self::read) reports it.
    pub fn bytes(&self) -> (Framing, Vec<u8>) {
        self.decode()
            .unwrap_or_else(|damage| (Framing::Frames, damage.base64.as_bytes().to_vec()))
    }

    fn decode(&self) -> Result<(Framing, Vec<u8>), Damage<'_>> {
        if let Some(text) = &self.text {
            let framing = match self.content_type.as_deref().map(Framing::of) {
                Some(Framing::Lines) => Framing::Lines,
                None if text.starts_with('{') => Framing::Lines,
                _ => Framing::Events,
            };
            Ok((framing, text.clone().into_bytes()))
        } else if let Some(base64) = &self.base64 {
            match BASE64_STANDARD.decode(base64) {
                Ok(frames) => Ok((Framing::Frames, frames)),
                Err(cause) => Err(Damage { base64, cause }),
            }
        } else if let Some(body) = &self.body {
            Ok((Framing::Whole, body.to_string().into_bytes()))
        } else {
            Ok((Framing::Whole, Vec::new()))
        }
    }

    /// Reads it as the client would: the reply as far as it came, and why it is no answer.
    pub fn read(&self, wire: Wire) -> (Reply, Option<CallError>) {
        self.read_as(wire, None)
    }

    /// The same, with the kind of an error told by one profile's phrases. Without a profile, those
    /// of all built-in ones count.
    pub fn read_as(&self, wire: Wire, profile: Option<&Profile>) -> (Reply, Option<CallError>) {
        let reading = self.reading(wire, profile);
        (reading.reply, reading.failure)
    }

    /// The same, with the events that the reply was read from.
    pub fn reading(&self, wire: Wire, profile: Option<&Profile>) -> ResponseReading {
        let failed = |error| ResponseReading {
            failure: Some(error),
            ..ResponseReading::default()
        };
        let (framing, bytes) = match self.decode() {
            Ok(body) => body,
            Err(Damage { cause, .. }) => {
                let message = format!("the recording's `base64` is damaged: {cause}");
                return failed(CallError::new(CallErrorKind::Transport, message));
            }
        };
        if !(200..300).contains(&self.status) {
            return failed(CallError::from_response(profile, self.status, &bytes));
        }
        let mut reader = ReplyReader::new(wire, framing).keeping_events();
        if let Some(profile) = profile {
            reader = reader.with_profile(profile);
        }
        let read = reader.push(&bytes).and_then(|()| reader.finish());
        let events = reader.take_events();
        match read {
            Ok(reply) => ResponseReading {
                failure: reply.failure(),
                reply,
                events,
                is_whole: true,
            },
            Err(error) => ResponseReading {
                reply: reader.reply().clone(),
                events,
                ..failed(error)
            },
        }
    }
}

/// A recorded response, read.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct ResponseReading {
    /// The reply as far as it came.
    pub reply: Reply,
    /// Why it is no answer.
    pub failure: Option<CallError>,
    /// The events up to any error.
    pub events: Vec<SeenEvent>,
    /// Whether the response could be read to its ending, whichever that is.
    pub is_whole: bool,
}

/// A `base64` field that cannot be decoded.
struct Damage<'r> {
    base64: &'r str,
    cause: base64::DecodeError,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn damaged_base64_reads_as_an_error() {
        let response = RecordedResponse {
            status: 200,
            base64: Some("not base64!".to_owned()),
            ..RecordedResponse::default()
        };
        let (_, error) = response.read(Wire::BedrockConverse);
        assert!(error.unwrap().message.contains("`base64` is damaged"));
    }
}
