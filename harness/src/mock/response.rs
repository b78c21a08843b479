//! The mock's HTTP response: plain, recorded, an error, or broken on the way.

use std::time::Duration;

use schemalect_providers::wire::{Framing, RecordedResponse};
use schemalect_providers::{Profile, Wire};
use serde_json::{Value, json};

use super::Fault;
use super::model::CANNOT_ANSWER;
use super::wire::Problem;
use super::wire::{error_chunk, error_in_place_of};

/// About how many pieces a stream has at most, so that a long one does not take long.
pub(super) const MAX_PIECES: usize = 200;
const MIN_RECORDED_CHUNK_BYTES: usize = 256;

/// The mock's response.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MockResponse {
    /// The HTTP status.
    pub status: u16,
    /// The headers.
    pub headers: Vec<(&'static str, String)>,
    /// The body, in the pieces in which it is sent.
    pub chunks: Vec<Vec<u8>>,
    /// The pause before each chunk but the first.
    pub pause: Duration,
    /// Whether the connection then stays open and silent.
    pub stalls: bool,
}

impl MockResponse {
    pub(super) fn new(status: u16, framing: Framing, chunks: Vec<Vec<u8>>) -> Self {
        MockResponse {
            status,
            headers: vec![("content-type", framing.content_type().to_owned())],
            chunks,
            pause: Duration::ZERO,
            stalls: false,
        }
    }

    pub(super) fn json(status: u16, body: &Value) -> Self {
        let bytes = serde_json::to_vec(body).expect("a JSON value can always be written");
        MockResponse::new(status, Framing::Whole, vec![bytes])
    }

    pub(super) fn recorded(recorded: &RecordedResponse, pause: Duration) -> Self {
        let (framing, bytes) = recorded.bytes();
        let chunk_bytes = match framing {
            Framing::Whole => bytes.len().max(1),
            _ => (bytes.len() / MAX_PIECES).max(MIN_RECORDED_CHUNK_BYTES),
        };
        let chunks = bytes.chunks(chunk_bytes).map(<[u8]>::to_vec).collect();
        MockResponse {
            pause,
            ..MockResponse::new(recorded.status, framing, chunks)
        }
    }

    /// An error as the provider sends it, with its hints on whether and when to try again.
    pub(super) fn error(
        problem: &Problem,
        wire: Wire,
        profile: &Profile,
        request_id: &str,
    ) -> Self {
        // Most profiles have no template, and use the wire's usual body.
        let api = profile.api();
        let mut body = match api.error_body.parse() {
            Ok(template) if wire != Wire::OllamaChat => filled(&template, problem, wire),
            _ => problem.body(wire, request_id),
        };
        let mut headers = Vec::new();
        match problem.status {
            429 if wire == Wire::Gemini => {
                body["error"]["details"] = json!([
                    {"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "1s"},
                ]);
            }
            429 => headers.push(("retry-after", "1")),
            CANNOT_ANSWER => headers.push(("x-should-retry", "false")),
            _ => {}
        }
        if wire == Wire::BedrockConverse {
            headers.push(("x-amzn-errortype", problem.kind(wire)));
        }
        let mut response = MockResponse::json(problem.status, &body);
        for (name, value) in headers {
            response.headers.push((name, value.to_owned()));
        }
        response
    }

    /// Applies a fault of delivery. Other faults have done their work before this.
    pub(super) fn with_fault(mut self, fault: Option<Fault>, wire: Wire, request_id: &str) -> Self {
        match fault {
            Some(Fault::Cut) => self.cut_in_half(),
            Some(Fault::Stall) => {
                self.cut_in_half();
                self.stalls = true;
            }
            Some(Fault::ErrorInSuccess) => {
                self.end_with(&Problem::new(500, "Overloaded"), wire, request_id)
            }
            _ => {}
        }
        self
    }

    fn cut_in_half(&mut self) {
        if let [whole] = &mut self.chunks[..] {
            whole.truncate(whole.len() / 2);
        } else {
            let kept = (self.chunks.len() - 1) / 2;
            self.chunks.truncate(kept.max(1));
        }
    }

    /// Puts an error in place of a whole body, or of the second half of a stream.
    fn end_with(&mut self, problem: &Problem, wire: Wire, request_id: &str) {
        if let [whole] = &mut self.chunks[..] {
            *whole = error_in_place_of(problem, whole, wire)
                .to_string()
                .into_bytes();
        } else {
            self.cut_in_half();
            let position = self.chunks.len();
            let (_, content_type) = &self.headers[0];
            let chunk = error_chunk(
                problem,
                wire,
                Framing::of(content_type),
                request_id,
                position,
            );
            self.chunks.push(chunk);
        }
    }
}

/// A profile's template of an error body, with values in place of its placeholders.
fn filled(template: &Value, problem: &Problem, wire: Wire) -> Value {
    if let Value::Object(members) = template {
        let fill_member = |(key, member)| (key, filled(member, problem, wire));
        return members.iter().map(fill_member).collect();
    }
    match template.as_str() {
        Some("<message>") => json!(problem.message),
        Some("<type>") => json!(problem.kind(wire)),
        Some("<code>") => json!(problem.code),
        Some("<param>") => json!(problem.param),
        Some("<status>") => json!(problem.status),
        _ => template.clone(),
    }
}
