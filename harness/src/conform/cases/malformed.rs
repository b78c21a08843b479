//! Requests that no reading of the wire allows.

use schemalect_providers::Wire;
use serde_json::json;

use super::saying;
use crate::conform::trial::{Stop, Trial};
use crate::conform::{Check, Finding};

/// The comment on each is its line in the manual.
#[derive(
    Clone, Copy, Debug, PartialEq, strum::Display, strum::EnumMessage, strum::VariantArray,
)]
#[strum(serialize_all = "kebab-case")]
pub(super) enum Flaw {
    /// The body is a JSON string.
    Body,
    /// The conversation is missing.
    NoMessages,
    /// The conversation is a number.
    Messages,
    /// The same in a request for a stream.
    Stream,
}

pub(super) async fn refused(trial: &mut Trial<'_>, flaw: Flaw) -> Result<(), Stop> {
    // To Ollama, that is a request to load the model.
    if flaw == Flaw::NoMessages && trial.suite.wire() == Wire::OllamaChat {
        return Err(Stop::NotOffered);
    }
    trial.is_streamed = flaw == Flaw::Stream;
    let mut outgoing = trial.outgoing(&saying("Hello"));
    let conversation = match trial.suite.wire() {
        Wire::OpenaiResponses | Wire::GeminiInteractions => "input",
        Wire::Gemini => "contents",
        Wire::OpenaiChat | Wire::AnthropicMessages | Wire::BedrockConverse | Wire::OllamaChat => {
            "messages"
        }
    };
    match flaw {
        Flaw::Body => outgoing.body = json!("Hello"),
        Flaw::NoMessages => outgoing.merge(&json!({conversation: null})),
        Flaw::Messages | Flaw::Stream => outgoing.merge(&json!({conversation: 7})),
    }
    let exchange = trial.exchange(&outgoing).await?;
    let status = exchange.recording.response.status;
    let blames_request = (400..500).contains(&status) && !matches!(status, 401 | 403 | 404);
    if !exchange.is_unanswered() && !blames_request {
        exchange.findings = vec![Finding::new(
            Check::RefusesMalformed,
            400,
            exchange.response_in_words(),
        )];
    }
    Ok(())
}
