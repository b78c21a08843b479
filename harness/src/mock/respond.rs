//! The core: from a request to a status, headers and timed chunks.

use std::sync::LazyLock;

use schemalect_normalizer::{Arena, Json};
use schemalect_providers::request::{Circumstances, RequestBody};
use schemalect_providers::wire::{Call, Ending};
use schemalect_providers::{Api, Profile, ReplyForm, Wire};
use serde_json::json;

use super::control::{CONTROL, Scope};
use super::ids::{Ids, hash_of, request_id_header};
use super::journal::Outcome;
use super::model::{CANNOT_ANSWER, Model};
use super::response::MAX_PIECES;
use super::script::{Asked, Cue};
use super::situation::{Remembered, Situation, is_streamed};
use super::wire::{
    self, Answer, Operation, Problem, Reply, Route, Settings, Thinking, models, tokens,
};
use super::{Fault, MAX_REQUEST_BYTES, Mock, MockRequest, MockResponse, locked, refusal};

/// The characters in each piece of a stream. A long answer has more, to stay near `MAX_PIECES`.
const PIECE_LENGTH: usize = 12;

/// How much of the user's message is kept with a call.
const MAX_REMEMBERED_BYTES: usize = 4096;

/// A request, and what is settled before its body is read.
struct Exchange<'r> {
    request: MockRequest<'r>,
    scope: &'r Scope,
    /// Depends only on the mock's seed and the request's body.
    value_seed: u64,
    ids: Ids,
    request_id: String,
}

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
    ///     headers: &[("authorization", "Bearer any")],
    ///     body: br#"{"model": "any", "messages": [{"role": "user", "content": "Hello"}]}"#,
    /// };
    /// assert_eq!(mock.respond(request).status, 200);
    /// assert_eq!(mock.respond(MockRequest { headers: &[], ..request }).status, 401);
    /// # Ok::<(), schemalect_providers::ProfileError>(())
    /// ```
    pub fn respond(&self, request: MockRequest) -> MockResponse {
        let path = request.path_without_query();
        if let Some((prefix, subject)) = path.split_once(CONTROL) {
            return self.control(request, prefix.trim_end_matches('/'), subject);
        }
        let (prefix_length, scope) = self.scope_of(path);
        let within_scope = MockRequest {
            path: &request.path[prefix_length..],
            ..request
        };
        let mut outcome = Outcome::default();
        let response = self.respond_as_provider(within_scope, &scope, &mut outcome);
        locked(&scope.journal).add(path, request.body, response.status, outcome);
        response
    }

    fn respond_as_provider(
        &self,
        request: MockRequest,
        scope: &Scope,
        outcome: &mut Outcome,
    ) -> MockResponse {
        let path = request.path_without_query();
        let api = self.profile.api();
        let route =
            Route::of(request.method, path, &api.wires).filter(|route| route.is_served_by(api));
        let wire = route.as_ref().map_or(api.wires[0], |route| route.wire);
        let value_seed = hash_of((self.seed, request.body));
        let ids = locked(&self.shared.repeats).next_ids(hash_of((value_seed, path)));
        let exchange = Exchange {
            request,
            scope,
            value_seed,
            ids,
            request_id: ids.request(wire, form_of(api, wire)),
        };
        let served = match &route {
            Some(route) => self.serve(&exchange, route, outcome),
            None => {
                let message = format!("Unknown request URL: {} {path}", request.method);
                Err(Problem::new(404, message))
            }
        };
        let mut response = served.unwrap_or_else(|problem| {
            let form = route.as_ref().map_or(wire, Route::error_wire);
            let response = MockResponse::error(&problem, form, &self.profile, &exchange.request_id);
            match (problem.status, outcome.source) {
                (CANNOT_ANSWER, Some(source)) => {
                    locked(&scope.script).note_failure(source, &problem.message)
                }
                (status, None) => locked(&scope.script).note_refusal(status, &problem.message),
                _ => {}
            }
            outcome.refusal = Some(problem.message);
            response
        });
        outcome.route = route;
        if let Some(name) = request_id_header(wire) {
            response.headers.push((name, exchange.request_id));
        }
        response
    }

    fn serve(
        &self,
        exchange: &Exchange,
        route: &Route,
        outcome: &mut Outcome,
    ) -> Result<MockResponse, Problem> {
        let request = exchange.request;
        self.admit(request, route.wire)?;
        let body = match route.operation {
            Operation::Generate | Operation::Stream => {
                return self.generate(exchange, route, outcome);
            }
            Operation::CountTokens => {
                let arena = Arena::with_capacity(2 * request.body.len());
                tokens::count(route.wire, parse(&arena, request.body)?)
            }
            Operation::Models => models::describe(route, request.path_without_query()),
        };
        Ok(MockResponse::json(200, &body))
    }

    fn generate(
        &self,
        exchange: &Exchange,
        route: &Route,
        outcome: &mut Outcome,
    ) -> Result<MockResponse, Problem> {
        let (request, wire) = (exchange.request, route.wire);
        let arena = Arena::with_capacity(2 * request.body.len());
        let body = RequestBody::read(&arena, parse(&arena, request.body)?, wire);
        let model = route.model.as_deref().or(body.model()).unwrap_or("mock");
        let profile = self.profile.for_model(model);
        let circumstances = Circumstances {
            headers: request.header_object(&arena),
            was_signed: &|id| self.shared.signed_calls.contains_key(id),
        };
        if let Some(problem) = refusal(&arena, &body, &profile, circumstances) {
            return Err(problem);
        }

        // Only a request that is not refused uses up a step.
        let situation = Situation::of(&body, |id| self.shared.remembered_calls.get(id));
        let asked = Asked {
            request: &body,
            situation: &situation,
            model,
            is_streamed: is_streamed(route, &body),
        };
        let cue = locked(&exchange.scope.script).cue(&asked);
        let step = &cue.step;
        outcome.source = Some(cue.source);
        if let Some(recorded) = &step.response {
            let (said, _) = recorded.read(wire);
            outcome.reply = Some((said.text, said.calls));
            return Ok(MockResponse::recorded(recorded, self.pause));
        }
        let api = profile.api();
        let quirks = [&api.quirks[..], &step.quirks].concat();
        let settings = Settings::of(&body, api, &quirks);
        let reply = Reply {
            wire,
            model,
            request: body.json(),
            answers: self.answers(exchange, &asked, &profile, &cue, &settings)?,
            settings,
            form: form_of(api, wire),
            quirks: &quirks,
            ids: exchange.ids,
            request_id: &exchange.request_id,
            input_tokens: tokens::of_prompt(body.json()),
        };
        let response = if asked.is_streamed {
            self.stream(request, &reply)
        } else {
            MockResponse::json(200, &wire::whole(&reply))
        };
        let first = reply.answers.into_iter().next();
        outcome.reply = first.map(|answer| (answer.text, answer.calls));
        Ok(response.with_fault(step.fault, wire, &exchange.request_id))
    }

    /// The checks that come before the body is read.
    fn admit(&self, request: MockRequest, wire: Wire) -> Result<(), Problem> {
        if !request.has_key() && !self.profile.api().key_optional {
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

    /// One answer for each choice that the request asks for.
    fn answers(
        &self,
        exchange: &Exchange,
        asked: &Asked,
        profile: &Profile,
        cue: &Cue,
        settings: &Settings,
    ) -> Result<Vec<Answer>, Problem> {
        let (body, situation) = (asked.request, asked.situation);
        let ending = ending(cue.step.fault)?;
        let form = form_of(profile.api(), body.wire());
        let mut model = Model {
            values_by_schema: &self.shared.values_by_schema,
            request: body,
            profile,
            situation,
            cue,
            rng: fastrand::Rng::with_seed(exchange.value_seed),
        };
        let mut answers = Vec::new();
        for choice in 0..settings.choices {
            let mut speech = model.speak_until(ending)?;
            for (position, call) in speech.calls.iter_mut().enumerate() {
                call.id = exchange.ids.call(body.wire(), form, choice, position);
                if settings.thinking == Thinking::Signed {
                    self.shared.signed_calls.insert(call.id.clone(), ());
                }
            }
            if matches!(
                body.wire(),
                Wire::OpenaiResponses | Wire::GeminiInteractions
            ) {
                self.remember(&speech.calls, situation);
            }
            answers.push(Answer {
                piece_length: PIECE_LENGTH.max(speech.length() * settings.choices / MAX_PIECES),
                text: speech.text,
                calls: speech.calls,
                ending: speech.ending,
            });
        }
        Ok(answers)
    }

    fn remember(&self, calls: &[Call], situation: &Situation) {
        let names = calls.iter().map(|call| call.name.clone());
        let called: Vec<String> = situation.called.iter().cloned().chain(names).collect();
        let words = &situation.user_words;
        for call in calls {
            let remembered = Remembered {
                tool: call.name.clone(),
                user_words: words[..words.floor_char_boundary(MAX_REMEMBERED_BYTES)].to_owned(),
                called: called.clone(),
                turn: situation.turn,
            };
            self.shared
                .remembered_calls
                .insert(call.id.clone(), remembered);
        }
    }

    fn stream(&self, request: MockRequest, reply: &Reply) -> MockResponse {
        // Without `alt=sse`, Gemini streams one JSON array.
        if reply.wire == Wire::Gemini && !request.path.contains("alt=sse") {
            return MockResponse::json(200, &json!([wire::whole(reply)]));
        }
        let framing = reply.wire.stream_framing(request.path);
        MockResponse {
            pause: self.pause,
            ..MockResponse::new(200, framing, wire::chunks(reply, framing))
        }
    }
}

fn form_of(api: &Api, wire: Wire) -> &ReplyForm {
    static PLAIN: LazyLock<ReplyForm> = LazyLock::new(ReplyForm::default);
    api.replies.get(&wire).unwrap_or(&PLAIN)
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
