//! The provider's side of each wire format: writing a reply or an error.
//!
//! `chat`, `responses` with `echo`, `anthropic`, `gemini`, `interactions`, `bedrock` and `ollama`
//! each write one wire's replies. The other files hold what all wires share.

mod answer;
mod anthropic;
mod bedrock;
mod chat;
mod echo;
mod framing;
mod gemini;
mod interactions;
mod late_error;
pub(super) mod models;
mod ollama;
mod reply;
mod responses;
mod settings;
pub(super) mod tokens;

use schemalect_providers::Wire;
use schemalect_providers::wire::Framing;
use serde_json::Value;

pub(super) use answer::Answer;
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
        Wire::OllamaChat => ollama::whole(reply),
        Wire::GeminiInteractions => interactions::whole(reply),
    }
}

/// A streamed reply, with one event in each chunk.
pub(super) fn chunks(reply: &Reply, framing: Framing) -> Vec<Vec<u8>> {
    let events = match reply.wire {
        // Some of Chat's quirks lie in the framing, so it frames its events itself.
        Wire::OpenaiChat => return chat::chunks(reply),
        Wire::OpenaiResponses => responses::events(reply),
        Wire::AnthropicMessages => anthropic::events(reply),
        Wire::Gemini => gemini::events(reply),
        Wire::BedrockConverse => bedrock::events(reply),
        Wire::OllamaChat => ollama::events(reply),
        Wire::GeminiInteractions => interactions::events(reply),
    };
    let mut chunks: Vec<Vec<u8>> = events
        .iter()
        .map(|event| event.framed(reply.wire, framing))
        .collect();
    if reply.wire == Wire::GeminiInteractions {
        chunks.push(b"event: done\ndata: [DONE]\n\n".to_vec());
    }
    chunks
}
