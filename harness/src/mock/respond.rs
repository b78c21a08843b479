//! The core: from a request to a status, headers and timed chunks.

use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::time::Duration;

use super::wire::{self, Answer, Problem, Route};
use schemalect_normalizer::{Arena, Json};
use schemalect_providers::wire::{Ending, Framing, RecordedResponse};
use schemalect_providers::{Profile, Reasoning, Wire};
use serde_json::{Value, json};

use super::answer::Model;
use super::{Fault, Inspected, MAX_REQUEST_BYTES, Mock, MockRequest, MockResponse, locked};

const JOURNAL_PATH: &str = "/_mock/requests";
/// The characters in each piece of a stream; more in a long answer, so that it has at most
/// `MAX_PIECES`.
const PIECE_LENGTH: usize = 12;
const MAX_PIECES: usize = 200;

impl MockResponse {
    fn new(status: u16, framing: Framing, chunks: Vec<Vec<u8>>) -> Self {
        MockResponse {
            status,
            headers: vec![("content-type", framing.content_type())],
            chunks,
            pause: Duration::ZERO,
            stalls: false,
        }
    }

    fn json(status: u16, body: &Value) -> Self {
        MockResponse::new(
            status,
            Framing::Whole,
            vec![serde_json::to_vec(body).unwrap_or_default()],
        )
    }
}

impl Mock {
    /// Answers one request.
    pub fn respond(&self, request: MockRequest) -> MockResponse {
        let path = request.path.split('?').next().unwrap_or_default();
        let wires = &self.profile.api().wires;
        let response = match (
            request.method,
            Route::of(path).filter(|route| wires.contains(&route.wire)),
        ) {
            ("GET", _) if path == JOURNAL_PATH => {
                return MockResponse::json(200, &json!(self.requests()));
            }
            ("DELETE", _) if path == JOURNAL_PATH => {
                *locked(&self.shared.journal) = Default::default();
                return MockResponse::json(200, &json!([]));
            }
            ("POST", Some(route)) => self
                .serve(request, &route)
                .unwrap_or_else(|problem| self.refuse(route.wire, &problem)),
            _ => self.refuse(
                wires[0],
                &Problem::new(
                    404,
                    format!("Unknown request URL: {} {path}", request.method),
                ),
            ),
        };
        locked(&self.shared.journal).add(path, request.body, response.status);
        response
    }

    fn serve(&self, request: MockRequest, route: &Route) -> Result<MockResponse, Problem> {
        let wire = route.wire;
        let has_key =
            request.has_key || request.path.contains("?key=") || request.path.contains("&key=");
        if !has_key && !self.profile.api().key_optional {
            return Err(Problem::new(
                if matches!(wire, Wire::Gemini | Wire::BedrockConverse) {
                    403
                } else {
                    401
                },
                "The request has no API key.",
            ));
        }
        if request.body.len() > MAX_REQUEST_BYTES {
            return Err(Problem::new(
                413,
                format!("The request is past the limit of {MAX_REQUEST_BYTES} bytes."),
            ));
        }
        let not_json = |error: &dyn std::error::Error| {
            Problem::new(400, format!("The request body is not valid JSON: {error}"))
        };
        let arena = Arena::with_capacity(2 * request.body.len());
        let body = Json::parse(
            &arena,
            str::from_utf8(request.body).map_err(|error| not_json(&error))?,
        )
        .map_err(|error| not_json(&error))?;
        let model = route
            .model
            .as_deref()
            .or(body.get("model").and_then(Json::as_str))
            .unwrap_or("mock");
        let Ok(profile) = self.shared.profiles.get_or(model, || {
            Ok::<Profile, Infallible>(self.profile.for_model(model))
        });
        let inspected = Inspected::new(&arena, body, wire, &profile)?;
        inspected
            .conversation_fault(body, &profile)
            .map_or(Ok(()), Err)?;

        let step = {
            let mut script = locked(&self.shared.script);
            script.0.pop_front().unwrap_or_else(|| script.1.clone())
        };
        let mut ending = Ending::Complete;
        match (&step.response, step.fault) {
            (Some(recorded), _) => return Ok(self.played_back(recorded)),
            (_, Some(Fault::RateLimit)) => {
                return Err(Problem {
                    code: Some("rate_limit_exceeded"),
                    ..Problem::new(429, "Rate limit reached. Try again in 1s.")
                });
            }
            (_, Some(Fault::ServerError)) => {
                return Err(Problem::new(500, "Internal server error"));
            }
            (_, Some(Fault::Refusal)) => ending = Ending::Refused,
            (_, Some(Fault::Truncation)) => ending = Ending::Truncated,
            _ => {}
        }
        let mut hasher = DefaultHasher::new();
        (self.seed, request.body).hash(&mut hasher);
        let reasons = inspected.asked.reasons || profile.api().reasoning == Reasoning::Required;
        let (mut text, mut calls) = match ending {
            Ending::Refused => ("I can't help with that.".to_owned(), Vec::new()),
            _ => Model {
                mock: self,
                request: &inspected,
                step: &step,
                rng: fastrand::Rng::with_seed(hasher.finish()),
                reasons,
            }
            .speak()?,
        };
        if ending == Ending::Truncated {
            let last = calls
                .last_mut()
                .map_or(&mut text, |call| &mut call.arguments);
            last.truncate(last.floor_char_boundary(last.len() / 2));
        }
        let length = text.len() + calls.iter().map(|call| call.arguments.len()).sum::<usize>();
        let (quirks, input_tokens) = (
            [&profile.api().quirks[..], &step.quirks].concat(),
            request.body.len().div_ceil(4) as u64,
        );
        let answer = Answer {
            model,
            text,
            calls,
            ending,
            reasons,
            input_tokens,
            piece_length: PIECE_LENGTH.max(length / MAX_PIECES),
            quirks: &quirks,
        };
        let streams = route.stream || body.get("stream") == Some(Json::Bool(true));
        let response = match streams {
            // Without `alt=sse`, Gemini streams one JSON array.
            true if wire == Wire::Gemini && !request.path.contains("alt=sse") => {
                MockResponse::json(200, &json!([wire::whole(wire, &answer)]))
            }
            true => MockResponse {
                pause: self.pause,
                ..MockResponse::new(200, wire::framing(wire), wire::chunks(wire, &answer))
            },
            false => MockResponse::json(200, &wire::whole(wire, &answer)),
        };
        Ok(broken(response, step.fault, wire))
    }

    fn played_back(&self, recorded: &RecordedResponse) -> MockResponse {
        let (framing, bytes) = recorded.bytes();
        let size = if framing == Framing::Whole {
            bytes.len().max(1)
        } else {
            (bytes.len() / MAX_PIECES).max(256)
        };
        MockResponse {
            pause: self.pause,
            ..MockResponse::new(
                recorded.status,
                framing,
                bytes.chunks(size).map(<[u8]>::to_vec).collect(),
            )
        }
    }

    fn refuse(&self, wire: Wire, problem: &Problem) -> MockResponse {
        let mut body = self.profile.api().error_body.parse().map_or_else(
            |_| wire::error_body(wire, problem),
            |own| filled(own, problem, wire),
        );
        let hints: &[_] = match (problem.status, wire) {
            (429, Wire::Gemini) => {
                body["error"]["details"] = json!([{"@type": "type.googleapis.com/google.rpc.RetryInfo", "retryDelay": "1s"}]);
                &[]
            }
            (429, _) => &[("retry-after", "1")],
            (501, _) => &[("x-should-retry", "false")],
            _ => &[],
        };
        let mut response = MockResponse::json(problem.status, &body);
        response.headers.extend(hints);
        response.headers.extend(
            (wire == Wire::BedrockConverse).then(|| ("x-amzn-errortype", problem.kind(wire))),
        );
        response
    }
}

/// A profile's own error body, with values in place of its placeholders.
fn filled(template: Value, problem: &Problem, wire: Wire) -> Value {
    match (template.as_str(), template.as_object()) {
        (Some("<message>"), _) => json!(problem.message),
        (Some("<type>"), _) => json!(problem.kind(wire)),
        (Some("<code>"), _) => json!(problem.code),
        (Some("<param>"), _) => json!(problem.param),
        (Some("<status>"), _) => json!(problem.status),
        (_, Some(members)) => members
            .iter()
            .map(|(key, own)| (key, filled(own.clone(), problem, wire)))
            .collect(),
        _ => template,
    }
}

/// Applies a fault of delivery.
fn broken(mut response: MockResponse, fault: Option<Fault>, wire: Wire) -> MockResponse {
    let overloaded = Problem::new(500, "Overloaded");
    match (fault, &mut response.chunks[..]) {
        (Some(Fault::ErrorInSuccess), [whole]) => {
            *whole = json!({"error": {"code": 500, "message": overloaded.message}})
                .to_string()
                .into_bytes()
        }
        (Some(Fault::Cut | Fault::Stall), [whole]) => whole.truncate(whole.len() / 2),
        (Some(Fault::Cut | Fault::Stall | Fault::ErrorInSuccess), chunks) => {
            let kept = (chunks.len() - 1) / 2;
            response.chunks.truncate(kept.max(1));
            response.chunks.extend(
                (fault == Some(Fault::ErrorInSuccess))
                    .then(|| wire::error_chunk(wire, &overloaded)),
            );
        }
        _ => {}
    }
    MockResponse {
        stalls: fault == Some(Fault::Stall),
        ..response
    }
}
