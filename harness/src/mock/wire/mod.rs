//! The provider's side of each wire format: reading a request, and writing a reply or an error.
//!
//! `route`, `asked`, `history`, `answer`, `problem` and `framing` hold what all wires share. Each
//! other file is one wire.

mod answer;
mod anthropic;
mod asked;
mod bedrock;
mod chat;
mod framing;
mod gemini;
mod history;
mod problem;
mod responses;
mod route;

use schemalect_normalizer::Json;
use schemalect_providers::Wire;
use serde_json::Value;

pub(crate) use answer::{Answer, token_count};
pub(crate) use asked::{Asked, Demand};
pub(crate) use framing::framing;
pub(crate) use problem::Problem;
pub(crate) use route::Route;

/// Reads what a request's body asks for.
pub(crate) fn asked(wire: Wire, body: Json<'_>) -> Asked<'_> {
    match wire {
        Wire::OpenaiChat => chat::asked(body),
        Wire::OpenaiResponses => responses::asked(body),
        Wire::AnthropicMessages => anthropic::asked(body),
        Wire::Gemini => gemini::asked(body),
        Wire::BedrockConverse => bedrock::asked(body),
    }
}

/// The body of a reply in one piece.
pub(crate) fn whole(wire: Wire, answer: &Answer) -> Value {
    match wire {
        Wire::OpenaiChat => chat::whole(answer),
        Wire::OpenaiResponses => responses::whole(answer),
        Wire::AnthropicMessages => anthropic::whole(answer),
        Wire::Gemini => gemini::whole(answer),
        Wire::BedrockConverse => bedrock::whole(answer),
    }
}

/// A streamed reply, with one event in each chunk.
pub(crate) fn chunks(wire: Wire, answer: &Answer) -> Vec<Vec<u8>> {
    let events = match wire {
        // Some of Chat's quirks lie in the framing, so it frames its events itself.
        Wire::OpenaiChat => return chat::chunks(answer),
        Wire::OpenaiResponses => responses::events(answer),
        Wire::AnthropicMessages => anthropic::events(answer),
        Wire::Gemini => gemini::events(answer),
        Wire::BedrockConverse => bedrock::events(answer),
    };
    events.iter().map(|event| event.framed(wire)).collect()
}
