//! The wire formats as pure code: building a request, and reading a reply or a stream.
//!
//! Each format is one file here. The mock has the mirror image of each.

mod anthropic;
mod bedrock;
mod chat;
pub(crate) mod chat_calls;
mod chat_reasoning;
pub mod chunk;
mod ending;
mod error_body;
mod failure;
mod framing;
mod gemini;
mod interactions;
mod json;
mod model;
mod ollama;
mod problem;
mod recording;
mod responses;
mod route;
mod usage;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use serde_json::Value;

pub use failure::{CallError, CallErrorKind};
pub use framing::{Framing, ReplyReader, SeenEvent};
pub use model::{
    Call, Choice, Ending, Message, Reply, Request, ResponseFormat, TokenUsage, ToolResult,
};
pub use problem::Problem;
pub use recording::{RecordedRequest, RecordedResponse, Recording, ResponseReading};
pub use route::{Operation, Route};

use crate::{Api, Wire, tool_list};

/// A request as HTTP has it, without the host and the key.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct WireRequest {
    /// The path below the base URL, with any query.
    pub path: String,
    /// The JSON body.
    pub body: Value,
}

impl WireRequest {
    /// Merges members into the body, object by object. `null` removes one.
    pub fn merge(&mut self, members: &Value) {
        json::merge(&mut self.body, members);
    }
}

impl Wire {
    /// Builds a request.
    pub fn request(self, request: &Request, api: &Api) -> WireRequest {
        let mut outgoing = match self {
            Wire::OpenaiChat => chat::request(request, api),
            Wire::OpenaiResponses => responses::request(request, api),
            Wire::AnthropicMessages => anthropic::request(request, api),
            Wire::Gemini => gemini::request(request, api),
            Wire::BedrockConverse => bedrock::request(request, api),
            Wire::OllamaChat => ollama::request(request, api),
            Wire::GeminiInteractions => interactions::request(request, api),
        };
        outgoing.merge(&request.extra);
        outgoing
    }

    /// The header that carries the key, unless the profile names another.
    pub fn key_header(self) -> &'static str {
        match self {
            Wire::AnthropicMessages => "x-api-key",
            Wire::Gemini | Wire::GeminiInteractions => "x-goog-api-key",
            _ => "authorization",
        }
    }

    /// The headers of every request, besides the key's.
    pub fn headers(self) -> &'static [(&'static str, &'static str)] {
        const JSON: (&str, &str) = ("content-type", "application/json");
        match self {
            Wire::AnthropicMessages => &[JSON, ("anthropic-version", "2023-06-01")],
            _ => &[JSON],
        }
    }

    /// The path to add to a base URL that has none.
    pub fn base_path(self) -> &'static str {
        match self {
            Wire::Gemini | Wire::GeminiInteractions => "/v1beta",

            Wire::BedrockConverse | Wire::OllamaChat => "",
            _ => "/v1",
        }
    }

    /// What the wire's own SDK adds to any base URL, ahead of the request's path.
    pub fn sdk_path(self) -> &'static str {
        match self {
            Wire::AnthropicMessages | Wire::Gemini | Wire::GeminiInteractions => "/v1",
            _ => "",
        }
    }

    /// How a stream is framed, for a request to this path.
    pub fn stream_framing(self, path: &str) -> Framing {
        match self {
            Wire::BedrockConverse => Framing::Frames,
            Wire::AnthropicMessages if path.contains("/invoke-with-response-stream") => {
                Framing::Frames
            }
            Wire::OllamaChat => Framing::Lines,
            _ => Framing::Events,
        }
    }

    /// The value of a request's `tools`, or `null` if it has none.
    fn tools(self, request: &Request, api: &Api) -> Value {
        if request.tools.is_empty() {
            Value::Null
        } else {
            tool_list(&request.tools, self, api).into()
        }
    }

    fn reader(self, framing: Framing) -> Box<dyn Reader> {
        match self {
            Wire::OpenaiChat => Box::new(chat::Reader::new(framing)),
            Wire::OpenaiResponses => Box::<responses::Reader>::default(),
            Wire::AnthropicMessages => Box::<anthropic::Reader>::default(),
            Wire::Gemini => Box::<gemini::Reader>::default(),
            Wire::OllamaChat => Box::new(ollama::Reader),
            Wire::GeminiInteractions => Box::<interactions::Reader>::default(),
            Wire::BedrockConverse => Box::<bedrock::Reader>::default(),
        }
    }
}

/// Reads a whole body, or one event of a stream, into a reply. Text and arguments are only ever
/// appended to, so a caller can follow them by their length.
trait Reader: Send {
    fn read(&mut self, event: &Value, reply: &mut Reply);

    /// Adds what had to wait for the end of the response.
    fn finish(&mut self, _reply: &mut Reply) {}
}

/// What is escaped in a segment of a path.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// A model's name as one segment of a path.
pub(crate) fn path_segment(model: &str) -> String {
    utf8_percent_encode(model, RESERVED).to_string()
}
