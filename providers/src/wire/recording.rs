//! One recorded HTTP exchange. A file of them has one on each line.

use std::collections::BTreeMap;

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{CallError, Framing, Reply, ReplyReader};
use crate::Wire;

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
    /// Whether the response was written, and came from no provider.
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
    /// A whole stream of server-sent events, or a body that is not JSON.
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

    /// The body as it came.
    pub fn bytes(&self) -> (Framing, Vec<u8>) {
        match (&self.text, &self.base64) {
            (Some(text), _) => (Framing::Events, text.clone().into_bytes()),
            (_, Some(frames)) => (
                Framing::Frames,
                BASE64_STANDARD.decode(frames).unwrap_or_default(),
            ),
            _ => (
                Framing::Whole,
                self.body
                    .as_ref()
                    .map(Value::to_string)
                    .unwrap_or_default()
                    .into_bytes(),
            ),
        }
    }

    /// Reads it as the client would: the reply as far as it came, and why it is no answer.
    pub fn read(&self, wire: Wire) -> (Reply, Option<CallError>) {
        let (framing, bytes) = self.bytes();
        if !(200..300).contains(&self.status) {
            return (
                Reply::default(),
                Some(CallError::from_body(self.status, &bytes)),
            );
        }
        let mut reader = ReplyReader::new(wire, framing);
        match reader.push(&bytes).and_then(|()| reader.finish()) {
            Ok(reply) => {
                let failure = reply.failure();
                (reply, failure)
            }
            Err(error) => (reader.reply().clone(), Some(error)),
        }
    }
}
