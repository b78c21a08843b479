//! The provider's side of each wire format: writing a reply or an error.
//!
//! `chat`, `responses` with `echo`, `anthropic`, `gemini` and `bedrock` each write one wire's
//! replies. The other files hold what all wires share.

mod answer;
mod anthropic;
mod bedrock;
mod chat;
mod echo;
mod framing;
mod gemini;
mod late_error;
pub(super) mod models;
mod reply;
mod responses;
mod settings;
pub(super) mod tokens;

use schemalect_providers::Wire;
use serde_json::Value;

pub(super) use answer::Answer;
pub(crate) use framing::framing;
pub(super) use late_error::{error_chunk, error_in_place_of};
pub(super) use reply::Reply;
pub(super) use schemalect_providers::wire::{Operation, Problem, Route};
pub(super) use settings::{Settings, Thinking};

/// The body of a reply in one piece.
pub(super) fn whole(reply: &Reply) -> Value {
    match reply.wire {
        Wire::OpenaiChat => chat::whole(reply),
        Wire::OpenaiResponses => responses::whole(reply),
        Wire::AnthropicMessages => anthropic::whole(reply),
        Wire::Gemini => gemini::whole(reply),
        Wire::BedrockConverse => bedrock::whole(reply),
    }
}

/// A streamed reply, with one event in each chunk.
pub(super) fn chunks(reply: &Reply) -> Vec<Vec<u8>> {
    let events = match reply.wire {
        // Some of Chat's quirks lie in the framing, so it frames its events itself.
        Wire::OpenaiChat => return chat::chunks(reply),
        Wire::OpenaiResponses => responses::events(reply),
        Wire::AnthropicMessages => anthropic::events(reply),
        Wire::Gemini => gemini::events(reply),
        Wire::BedrockConverse => bedrock::events(reply),
    };
    events
        .iter()
        .map(|event| event.framed(reply.wire))
        .collect()
}
