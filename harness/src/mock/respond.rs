//! The core: from a request to a status, headers and timed chunks.

use std::convert::Infallible;
use std::hash::{DefaultHasher, Hash, Hasher};

use schemalect_normalizer::{Arena, Json};
use schemalect_providers::wire::Ending;
use schemalect_providers::{Profile, Reasoning, Wire};
use serde_json::json;

use super::journal::Journal;
use super::model::Model;
use super::response::MAX_PIECES;
use super::wire::{self, Answer, Problem, Route};
use super::{
    Fault, Inspected, MAX_REQUEST_BYTES, Mock, MockRequest, MockResponse, Step, conversation,
    locked,
};

const JOURNAL_PATH: &str = "/_mock/requests";
/// The characters in each piece of a stream. A long answer has more, to stay near `MAX_PIECES`.
const PIECE_LENGTH: usize = 12;

impl Mock {
    /// Answers one request, without any network.
    ///
    /// ```
    /// use schemalect_harness::mock::{Mock, MockRequest};
    /// use schemalect_providers::Profile;
    ///
    /// let mock = Mock::new(Profile::built_in("openai")?);
    /// let request = MockRequest {
    ///     method: "POST",
    ///     path: "/v1/chat/completions",
    ///     has_key: true,
    ///     body: br#"{"messages": [{"role": "user", "content": "Hello"}]}"#,
    /// };
    /// assert_eq!(mock.respond(request).status, 200);
    /// assert_eq!(mock.respond(MockRequest { has_key: false, ..request }).status, 401);
    /// # Ok::<(), schemalect_providers::ProfileError>(())
    /// ```
    pub fn respond(&self, request: MockRequest) -> MockResponse {
        let path = request.path_without_query();
        match (request.method, path) {
            ("GET", JOURNAL_PATH) => MockResponse::json(200, &json!(self.requests())),
            ("DELETE", JOURNAL_PATH) => {
                *locked(&self.shared.journal) = Journal::default();
                MockResponse::json(200, &json!([]))
            }
            _ => {
                let response = self.respond_as_provider(request);
                locked(&self.shared.journal).add(path, request.body, response.status);
                response
            }
        }
    }

    fn respond_as_provider(&self, request: MockRequest) -> MockResponse {
        let path = request.path_without_query();
        let wires = &self.profile.api().wires;
        match Route::of(path) {
            Some(route) if request.method == "POST" && wires.contains(&route.wire) => self
                .serve(request, &route)
                .unwrap_or_else(|problem| MockResponse::error(&problem, route.wire, &self.profile)),
            _ => {
                let message = format!("Unknown request URL: {} {path}", request.method);
                MockResponse::error(&Problem::new(404, message), wires[0], &self.profile)
            }
        }
    }

    fn serve(&self, request: MockRequest, route: &Route) -> Result<MockResponse, Problem> {
        self.admit(request, route.wire)?;
        let arena = Arena::with_capacity(2 * request.body.len());
        let body = parse(&arena, request.body)?;
        let model_in_body = body.get("model").and_then(Json::as_str);
        let model = route.model.as_deref().or(model_in_body).unwrap_or("mock");
        let profile = self.profile_for(model);
        let inspected = Inspected::new(&arena, body, route.wire, &profile)?;
        conversation::check(&inspected, body, &profile)?;

        // Only a request that is not refused uses up a step.
        let step = locked(&self.shared.script).next_step();
        if let Some(recorded) = &step.response {
            return Ok(MockResponse::recorded(recorded, self.pause));
        }
        let ending = ending(step.fault)?;
        let reasons = inspected.asked.reasons || profile.api().reasoning == Reasoning::Required;
        let speech = self
            .model(request, &inspected, &step, reasons)
            .speak_until(ending)?;
        let answer = Answer {
            model,
            piece_length: PIECE_LENGTH.max(speech.length() / MAX_PIECES),
            text: speech.text,
            calls: speech.calls,
            ending,
            reasons,
            input_tokens: wire::token_count(request.body.len()),
            quirks: &[&profile.api().quirks[..], &step.quirks].concat(),
        };
        let response = if route.streams || body.get("stream") == Some(Json::Bool(true)) {
            self.stream(request, route.wire, &answer)
        } else {
            MockResponse::json(200, &wire::whole(route.wire, &answer))
        };
        Ok(response.with_fault(step.fault, route.wire))
    }

    /// The checks that come before the body is read.
    fn admit(&self, request: MockRequest, wire: Wire) -> Result<(), Problem> {
        let has_key =
            request.has_key || request.path.contains("?key=") || request.path.contains("&key=");
        if !has_key && !self.profile.api().key_optional {
            let status = match wire {
                Wire::Gemini | Wire::BedrockConverse => 403,
                _ => 401,
            };
            return Err(Problem::new(status, "The request has no API key."));
        }
        if request.body.len() > MAX_REQUEST_BYTES {
            let message = format!("The request is past the limit of {MAX_REQUEST_BYTES} bytes.");
            return Err(Problem::new(413, message));
        }
        Ok(())
    }

    fn profile_for(&self, model: &str) -> Profile {
        let narrow = || Ok::<_, Infallible>(self.profile.for_model(model));
        let Ok(profile) = self
            .shared
            .profiles_by_model
            .get_or_insert_with(model, narrow);
        profile
    }

    /// A model whose choices depend only on the mock's seed and the request's body.
    fn model<'m, 'a>(
        &'m self,
        request: MockRequest,
        inspected: &'m Inspected<'a>,
        step: &'m Step,
        reasons: bool,
    ) -> Model<'m, 'a> {
        let mut hasher = DefaultHasher::new();
        (self.seed, request.body).hash(&mut hasher);
        Model {
            values_by_schema: &self.shared.values_by_schema,
            request: inspected,
            step,
            rng: fastrand::Rng::with_seed(hasher.finish()),
            reasons,
        }
    }

    fn stream(&self, request: MockRequest, wire: Wire, answer: &Answer) -> MockResponse {
        // Without `alt=sse`, Gemini streams one JSON array.
        if wire == Wire::Gemini && !request.path.contains("alt=sse") {
            return MockResponse::json(200, &json!([wire::whole(wire, answer)]));
        }
        MockResponse {
            pause: self.pause,
            ..MockResponse::new(200, wire::framing(wire), wire::chunks(wire, answer))
        }
    }
}

fn parse<'a>(arena: &'a Arena, body: &'a [u8]) -> Result<Json<'a>, Problem> {
    let not_json = |error: &dyn std::error::Error| {
        Problem::new(400, format!("The request body is not valid JSON: {error}"))
    };
    let text = str::from_utf8(body).map_err(|error| not_json(&error))?;
    Json::parse(arena, text).map_err(|error| not_json(&error))
}

/// How the answer ends under a fault, or the error that comes in place of an answer.
fn ending(fault: Option<Fault>) -> Result<Ending, Problem> {
    match fault {
        Some(Fault::RateLimit) => Err(Problem {
            code: Some("rate_limit_exceeded"),
            ..Problem::new(429, "Rate limit reached. Try again in 1s.")
        }),
        Some(Fault::ServerError) => Err(Problem::new(500, "Internal server error")),
        Some(Fault::Refusal) => Ok(Ending::Refused),
        Some(Fault::Truncation) => Ok(Ending::Truncated),
        _ => Ok(Ending::Complete),
    }
}
