//! Whether a provider would refuse a request's messages, and in what words.

use schemalect_normalizer::Json;
use schemalect_providers::{Profile, Reasoning, Wire};

use super::Inspected;
use super::wire::Problem;

/// The id of a call that the mock made with reasoning starts with this. So the mock can tell from
/// a later request alone that the reasoning has to come back.
pub(super) const SIGNED_CALL_PREFIX: &str = "sig";

pub(super) fn check(request: &Inspected, body: Json, profile: &Profile) -> Result<(), Problem> {
    let wire = request.wire;
    let history = &request.asked.history;
    let reasoning = profile.api().reasoning;
    let unanswered = history.unanswered();
    // Gemini's calls have no ids to tell by.
    let needs_signature = |id: &&str| {
        id.starts_with(SIGNED_CALL_PREFIX)
            || (wire == Wire::Gemini && reasoning == Reasoning::Required)
    };
    let message = if !history.has_messages {
        "The request has no messages.".to_owned()
    } else if !unanswered.is_empty() {
        unanswered_message(wire, &unanswered.join(", "))
    } else if history.unsigned.iter().any(needs_signature) {
        unsigned_message(wire).to_owned()
    } else if reasoning == Reasoning::Forbidden && sends_reasoning_back(body) {
        "reasoning_content is unsupported in messages".to_owned()
    } else if wire == Wire::AnthropicMessages && body.get("max_tokens").is_none() {
        "max_tokens: Field required".to_owned()
    } else {
        return Ok(());
    };
    Err(Problem::new(400, message))
}

fn sends_reasoning_back(body: Json) -> bool {
    let has_reasoning = |message: &Json| message.get("reasoning_content").is_some();
    body.get("messages")
        .is_some_and(|messages| messages.items().iter().any(has_reasoning))
}

fn unanswered_message(wire: Wire, ids: &str) -> String {
    match wire {
        Wire::OpenaiChat => format!(
            "An assistant message with 'tool_calls' must be followed by tool messages responding \
             to each 'tool_call_id'. The following tool_call_ids did not have response messages: \
             {ids}"
        ),
        Wire::OpenaiResponses => format!("No tool output found for function call {ids}."),
        Wire::AnthropicMessages => {
            format!("tool_use ids were found without tool_result blocks immediately after: {ids}")
        }
        Wire::Gemini => String::from(
            "Please ensure that the number of function response parts is equal to the number of \
             function call parts of the function call turn.",
        ),
        Wire::BedrockConverse => format!("Expected toolResult blocks for the following Ids: {ids}"),
    }
}

fn unsigned_message(wire: Wire) -> &'static str {
    match wire {
        Wire::OpenaiChat => {
            "The `reasoning_content` in the thinking mode must be passed back to the API."
        }
        Wire::OpenaiResponses => {
            "Item of type 'function_call' was provided without its required 'reasoning' item."
        }
        Wire::Gemini => "Function call is missing a thought_signature in functionCall parts.",
        Wire::AnthropicMessages | Wire::BedrockConverse => {
            "`thinking` or `redacted_thinking` blocks in the latest assistant message cannot be \
             modified."
        }
    }
}
