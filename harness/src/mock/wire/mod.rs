//! The provider's side of each wire format: reading a request, and writing a reply or an error.

mod anthropic;
mod bedrock;
mod chat;
mod gemini;
mod history;
mod responses;

use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use schemalect_normalizer::Json;
use serde_json::{Value, json};

pub use history::History;

use schemalect_providers::wire::{Call, Ending, Framing};
use schemalect_providers::{Quirk, Wire};

/// What a path asks for.
#[derive(Clone, Debug, PartialEq)]
pub struct Route {
    /// The wire format.
    pub wire: Wire,
    /// The model, where the path names it.
    pub model: Option<String>,
    /// Whether the path asks for a stream.
    pub stream: bool,
}

impl Route {
    /// Reads a path by its end, since providers and gateways differ in how it starts.
    pub fn of(path: &str) -> Option<Route> {
        let path = path.split('?').next().unwrap_or(path).trim_end_matches('/');
        let route = |wire, model: Option<&str>, stream| {
            let model = model.map(|own| {
                percent_encoding::percent_decode_str(own)
                    .decode_utf8_lossy()
                    .into_owned()
            });
            Some(Route {
                wire,
                model,
                stream,
            })
        };
        let (folder, last) = path.rsplit_once('/')?;
        match (last, last.rsplit_once(':')) {
            ("completions", _) if folder.ends_with("/chat") => route(
                Wire::OpenaiChat,
                folder
                    .split_once("/deployments/")
                    .and_then(|own| own.1.split('/').next()),
                false,
            ),
            ("responses", _) => route(Wire::OpenaiResponses, None, false),
            ("messages", _) => route(Wire::AnthropicMessages, None, false),
            ("converse" | "converse-stream", _) => route(
                Wire::BedrockConverse,
                Some(folder.split_once("/model/")?.1),
                last != "converse",
            ),
            (_, Some((model, method @ ("generateContent" | "streamGenerateContent")))) => {
                route(Wire::Gemini, Some(model), method != "generateContent")
            }
            _ => None,
        }
    }
}

/// What a request lets or makes the model do with its tools.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Demand<'a> {
    /// It may call any, or none.
    Free,
    /// It must call none.
    Nothing,
    /// It must call one.
    Any,
    /// It must call this one.
    Tool(&'a str),
}

/// What a request asks for, apart from its schemas.
#[derive(Clone, Debug)]
pub struct Asked<'a> {
    /// The use of tools.
    pub demand: Demand<'a>,
    /// Whether any JSON object is asked for.
    pub json_mode: bool,
    /// Whether the request turns reasoning on.
    pub reasons: bool,
    /// The calls and results so far.
    pub history: History<'a>,
}

/// A reply to write.
#[derive(Clone, Debug)]
pub struct Answer<'a> {
    /// The model's name.
    pub model: &'a str,
    /// The text, or the words of a refusal.
    pub text: String,
    /// The tool calls.
    pub calls: Vec<Call>,
    /// How it ends.
    pub ending: Ending,
    /// Whether signed reasoning comes first.
    pub reasons: bool,
    /// The tokens to report for the request.
    pub input_tokens: u64,
    /// The characters in each piece of a stream.
    pub piece_length: usize,
    /// On the Chat wire: how the stream departs from OpenAI's.
    pub quirks: &'a [Quirk],
}

const THOUGHT: &str = "Working out the answer.";
/// Valid base64, since SDKs decode it.
const SIGNATURE: &str = "bW9jay1zaWduYXR1cmU=";

impl Answer<'_> {
    fn output_tokens(&self) -> u64 {
        (self.text.len()
            + self
                .calls
                .iter()
                .map(|call| call.arguments.len())
                .sum::<usize>())
        .div_ceil(4) as u64
    }

    fn pieces<'t>(&self, mut text: &'t str) -> impl Iterator<Item = &'t str> + use<'t> {
        let length = self.piece_length.max(1);
        std::iter::from_fn(move || {
            let piece;
            (piece, text) = text.split_at(
                text.char_indices()
                    .nth(length)
                    .map_or(text.len(), |(at, _)| at),
            );
            Some(piece).filter(|piece| !piece.is_empty())
        })
    }

    /// The wire's word for the ending, out of those for a normal one, calls, a cut, a refusal and
    /// a failure.
    fn reason(&self, words: [&'static str; 5]) -> &'static str {
        match self.ending {
            Ending::Complete | Ending::Paused => words[usize::from(!self.calls.is_empty())],
            Ending::Truncated => words[2],
            Ending::Refused => words[3],
            Ending::Malformed => words[4],
        }
    }
}

/// An error to write.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Problem {
    /// The HTTP status.
    pub status: u16,
    /// The provider's words.
    pub message: String,
    /// The part of the request at fault, where the wire names one.
    pub param: Option<String>,
    /// A code finer than the status.
    pub code: Option<&'static str>,
}

impl Problem {
    /// A problem with only a status and words.
    pub fn new(status: u16, message: impl Into<String>) -> Self {
        Problem {
            status,
            message: message.into(),
            ..Problem::default()
        }
    }

    /// The wire's name for this kind of error.
    pub fn kind(&self, wire: Wire) -> &'static str {
        let names = match wire {
            Wire::OpenaiChat | Wire::OpenaiResponses => [
                "invalid_request_error",
                "invalid_request_error",
                "invalid_request_error",
                "rate_limit_error",
                "server_error",
            ],
            Wire::AnthropicMessages => [
                "invalid_request_error",
                "authentication_error",
                "not_found_error",
                "rate_limit_error",
                "api_error",
            ],
            Wire::Gemini => [
                "INVALID_ARGUMENT",
                "PERMISSION_DENIED",
                "NOT_FOUND",
                "RESOURCE_EXHAUSTED",
                "INTERNAL",
            ],
            Wire::BedrockConverse => [
                "ValidationException",
                "AccessDeniedException",
                "ResourceNotFoundException",
                "ThrottlingException",
                "InternalServerException",
            ],
        };
        names[match self.status {
            401 | 403 => 1,
            404 => 2,
            429 => 3,
            500.. => 4,
            _ => 0,
        }]
    }
}

/// One event of a stream: its name, where the wire gives it one, and its data.
type Event = (&'static str, Value);

/// Reads what a request's body asks for.
pub fn asked<'a>(wire: Wire, body: Json<'a>) -> Asked<'a> {
    match wire {
        Wire::OpenaiChat => chat::asked(body),
        Wire::OpenaiResponses => responses::asked(body),
        Wire::AnthropicMessages => anthropic::asked(body),
        Wire::Gemini => gemini::asked(body),
        Wire::BedrockConverse => bedrock::asked(body),
    }
}

/// The body of a reply in one piece.
pub fn whole(wire: Wire, answer: &Answer) -> Value {
    match wire {
        Wire::OpenaiChat => chat::whole(answer),
        Wire::OpenaiResponses => responses::whole(answer),
        Wire::AnthropicMessages => anthropic::whole(answer),
        Wire::Gemini => gemini::whole(answer),
        Wire::BedrockConverse => bedrock::whole(answer),
    }
}

/// The framing of its streams.
pub fn framing(wire: Wire) -> Framing {
    if wire == Wire::BedrockConverse {
        Framing::Frames
    } else {
        Framing::Events
    }
}

/// A streamed reply, an event in each chunk.
pub fn chunks(wire: Wire, answer: &Answer) -> Vec<Vec<u8>> {
    let events = match wire {
        Wire::OpenaiChat => return chat::chunks(answer),
        Wire::OpenaiResponses => responses::events(answer),
        Wire::AnthropicMessages => anthropic::events(answer),
        Wire::Gemini => gemini::events(answer),
        Wire::BedrockConverse => bedrock::events(answer),
    };
    events
        .iter()
        .map(|event| frame(wire, event, "event"))
        .collect()
}

/// The body of an error.
pub fn error_body(wire: Wire, problem: &Problem) -> Value {
    let (
        Problem {
            status,
            message,
            param,
            code,
        },
        kind,
    ) = (problem, problem.kind(wire));
    match wire {
        Wire::OpenaiChat | Wire::OpenaiResponses => {
            json!({"error": {"message": message, "type": kind, "param": param, "code": code}})
        }
        Wire::AnthropicMessages => {
            json!({"type": "error", "error": {"type": kind, "message": message}, "request_id": "req_mock"})
        }
        Wire::Gemini => json!({"error": {"code": status, "message": message, "status": kind}}),
        Wire::BedrockConverse => json!({"message": message}),
    }
}

/// An error inside a stream.
pub fn error_chunk(wire: Wire, problem: &Problem) -> Vec<u8> {
    let event = match wire {
        Wire::OpenaiResponses => (
            "error",
            json!({"type": "error", "code": problem.kind(wire), "message": problem.message, "param": null}),
        ),
        Wire::AnthropicMessages => ("error", error_body(wire, problem)),
        Wire::BedrockConverse => ("internalServerException", error_body(wire, problem)),
        _ => ("", error_body(wire, problem)),
    };
    frame(wire, &event, "exception")
}

fn frame(wire: Wire, (name, data): &Event, kind: &'static str) -> Vec<u8> {
    match wire {
        Wire::BedrockConverse => {
            let headers = [
                (format!(":{kind}-type"), *name),
                (":content-type".to_owned(), "application/json"),
                (":message-type".to_owned(), kind),
            ];
            let headers =
                headers.map(|(name, value)| Header::new(name, HeaderValue::String(value.into())));
            let (message, mut bytes) = (
                Message::new_from_parts(headers.into(), data.to_string()),
                Vec::new(),
            );
            // Only a payload of gigabytes could fail.
            _ = aws_smithy_eventstream::frame::write_message_to(&message, &mut bytes);
            bytes
        }
        Wire::Gemini => format!("data: {data}\r\n\r\n").into_bytes(),
        _ if name.is_empty() => format!("data: {data}\n\n").into_bytes(),
        _ => format!("event: {name}\ndata: {data}\n\n").into_bytes(),
    }
}

/// The value under a path of keys, or `null`.
fn at<'a>(json: Json<'a>, path: &[&str]) -> Json<'a> {
    path.iter()
        .try_fold(json, |own, key| own.get(key))
        .unwrap_or(Json::Null)
}

fn word<'a>(json: Json<'a>, path: &[&str]) -> &'a str {
    at(json, path).as_str().unwrap_or_default()
}

/// An event whose `type` repeats its name.
fn typed(name: &'static str, data: Value) -> Event {
    let mut members = serde_json::Map::from_iter([("type".to_owned(), name.into())]);
    members.extend(data.as_object().cloned().unwrap_or_default());
    (name, members.into())
}

/// An object without its `null` members, so that a body can be written as one literal.
fn present(mut object: Value) -> Value {
    if let Value::Object(members) = &mut object {
        members.retain(|_, value| !value.is_null());
    }
    object
}
