//! The checks that one exchange can show, whether it is live or recorded.
//!
//! The client's own reader cuts the response into events and makes a reply of them. Each wire's file
//! here names what that reader forgave in those events.

mod answer;
mod anthropic;
mod bedrock;
mod blocks;
mod chat;
mod errors;
mod gemini;
mod interactions;
mod ollama;
mod part;
mod responses;
mod values;

use schemalect_normalizer::{Arena, Json};
use schemalect_providers::request::RequestBody;
use schemalect_providers::wire::{
    CallErrorKind, Ending, Framing, Operation, Recording, ResponseReading, Route,
};
use schemalect_providers::{Profile, Quirk, Wire};
use serde_json::Value;

use super::{Blame, Check, Finding};
pub(super) use errors::quoted_body;
use part::{Log, Part};

/// An exchange, read strictly.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Inspection {
    /// What the client makes of the response.
    pub reading: ResponseReading,
    /// The reply's id; empty if it has none.
    pub reply_id: String,
    /// The tokens of the output without reasoning, if they are counted.
    pub answer_tokens: Option<u64>,
    /// Where it fails a check.
    pub findings: Vec<Finding>,
}

/// The request of an exchange.
struct Asked<'a> {
    arena: &'a Arena,
    /// `null` if it was not recorded.
    body: &'a Value,
    request: RequestBody<'a>,
    profile: Option<&'a Profile>,
}

/// What a wire's checks found out for those that all wires share.
#[derive(Default)]
struct Envelope {
    id: String,
    /// The tokens of the output without reasoning, if they are counted.
    answer_tokens: Option<u64>,
}

impl Envelope {
    fn keep_id(&mut self, event: &Part) {
        self.keep_id_under(event, "id");
    }

    /// Takes the reply's id from its first event that has one, and wants the same of the later ones.
    fn keep_id_under(&mut self, event: &Part, key: &str) {
        if self.id.is_empty() {
            event.text(key).clone_into(&mut self.id);
        } else if event.is_set(key) {
            event.needs_value(Check::ReplyId, key, &*self.id);
        }
    }
}

/// Runs the checks on an exchange. `profile` says what is enforced, and which departures are known.
///
/// ```
/// use schemalect_harness::conform::{Check, inspect};
/// use schemalect_providers::Wire;
///
/// let recording = serde_json::from_str(r#"{"wire": "gemini", "synthetic": true, "response": {
///     "status": 200,
///     "body": {"candidates": [{"content": {"role": "model", "parts": [{"text": "Hi"}]}, "finishReason": "STOP"}]}
/// }}"#)?;
/// let inspection = inspect(&recording, Wire::Gemini, None);
/// assert_eq!(inspection.reading.reply.text, "Hi");
/// assert_eq!(inspection.findings[0].check, Check::Usage);
/// # Ok::<(), serde_json::Error>(())
/// ```
pub fn inspect(recording: &Recording, wire: Wire, profile: Option<&Profile>) -> Inspection {
    let response = &recording.response;
    let reading = response.reading(wire, profile);
    let log = Log::default();
    let mut envelope = Envelope::default();
    match response.status {
        200 => {
            let arena = Arena::new();
            let body = &recording.request.body;
            let request = RequestBody::read(&arena, Json::from_value(&arena, body), wire);
            let asked = Asked {
                arena: &arena,
                body,
                request,
                profile,
            };
            envelope = success(recording, &reading, &asked, &log);
        }
        400..500 => {
            let form = route_of(recording, wire).map_or(wire, |route| route.error_wire());
            errors::error_form(response, form, profile, &log)
        }
        status => {
            let got = format!("{status} {}", quoted_body(response));
            let blame = if is_busy(status) {
                Blame::Undecided
            } else {
                Blame::Endpoint
            };
            log.add(Finding::new(Check::Status, 200, got).blaming(blame));
        }
    }
    let mut findings = log.into_findings();
    for finding in &mut findings {
        finding.excuse(profile, &[]);
    }
    Inspection {
        reading,
        reply_id: envelope.id,
        answer_tokens: envelope.answer_tokens,
        findings,
    }
}

/// Whether a status asks the caller to come back later: a rate limit, or Anthropic's "overloaded".
pub(super) fn is_busy(status: u16) -> bool {
    matches!(status, 429 | 529)
}

/// Checks a 200.
fn success(recording: &Recording, reading: &ResponseReading, asked: &Asked, log: &Log) -> Envelope {
    let is_stream = content_type(recording, asked, log);
    // A stream that only stops early can be read, and the wire's checks say what it lacks.
    if let Some(error) = &reading.failure
        && !reading.is_whole
        && (error.kind != CallErrorKind::Truncated || reading.events.is_empty())
    {
        log.fail(Check::Readable, "a reply", &error.message);
        return Envelope::default();
    }
    let mut events = Part::of_events(&reading.events, log);
    for empty in events.extract_if(.., |event| event.value == "") {
        empty
            .as_quirk(Quirk::Comments)
            .fail(Check::Readable, "an event with data");
    }
    let body = Part::root(
        recording.response.body.as_ref().unwrap_or(&Value::Null),
        log,
    );
    let envelope = match (asked.request.wire(), is_stream) {
        (Wire::OpenaiChat, false) => chat::whole(&body, asked),
        // OpenAI's streams of audio keep few of the wire's rules.
        (Wire::OpenaiChat, true) if asked.body["audio"].is_object() => Envelope::default(),
        (Wire::OpenaiChat, true) => chat::stream(&events, asked, log),
        (Wire::OpenaiResponses, false) => responses::whole(&body),
        (Wire::OpenaiResponses, true) => responses::stream(&events, log),
        (Wire::AnthropicMessages, false) => anthropic::whole(&body),
        (Wire::AnthropicMessages, true) => anthropic::stream(&events, log),
        (Wire::Gemini, false) => gemini::chunks(&[body], Check::FinishReason, log),
        (Wire::Gemini, true) => gemini::chunks(&events, Check::Terminator, log),
        (Wire::GeminiInteractions, false) => interactions::whole(&body),
        (Wire::GeminiInteractions, true) => interactions::stream(&events, log),
        (Wire::OllamaChat, false) => ollama::lines(&[body], Check::FinishReason, log),
        (Wire::OllamaChat, true) => ollama::lines(&events, Check::Terminator, log),
        (Wire::BedrockConverse, false) => bedrock::whole(&body),
        (Wire::BedrockConverse, true) => bedrock::stream(&events, log),
    };
    let reply = &reading.reply;
    answer::tokens(reply, &envelope, asked, log);
    answer::calls(reply, asked, log);
    answer::markup(reply, asked, log);
    if reading.is_whole && reply.ending == Some(Ending::Complete) {
        values::answer(reply, asked, log);
        for call in &reply.calls {
            values::arguments(call, asked, log);
        }
    }
    envelope
}

/// Checks that the response is of the kind asked for, and says whether it is a stream.
fn content_type(recording: &Recording, asked: &Asked, log: &Log) -> bool {
    let (response, path) = (&recording.response, &recording.request.path);
    let (came, _) = response.bytes();
    let wire = asked.request.wire();
    let is_in_path =
        route_of(recording, wire).is_some_and(|route| route.operation == Operation::Stream);
    let expected = match wire {
        _ if asked.body.is_null() => came,
        Wire::Gemini | Wire::BedrockConverse if path.is_empty() => came,
        Wire::Gemini if !path.contains("alt=sse") => Framing::Whole,
        _ if is_in_path || asked.request.asks_for_stream() => wire.stream_framing(path),
        _ => Framing::Whole,
    };
    // A recording need not have the header. An empty one means that the response had none.
    let header = response
        .content_type
        .as_deref()
        .filter(|header| !header.contains("REDACTED"));
    let header = header.unwrap_or(came.content_type());
    if !header.to_lowercase().starts_with(expected.content_type()) {
        log.fail(
            Check::ContentType,
            expected.content_type(),
            format!("{header:?}"),
        );
    } else if came != expected {
        log.fail(
            Check::ContentType,
            format!("a body of {header}"),
            quoted_body(response),
        );
    }
    came != Framing::Whole || response.body.as_ref().is_some_and(Value::is_array)
}

fn route_of(recording: &Recording, wire: Wire) -> Option<Route> {
    Route::of("POST", recording.request.path.split('?').next()?, &[wire])
}
