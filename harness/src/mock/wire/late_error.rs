//! Errors that come with a 200.

use schemalect_providers::Wire;
use schemalect_providers::wire::{Framing, Problem};
use serde_json::{Value, json};

use super::framing::Event;

/// The error as the body of a 200, which would have been `reply`.
pub(crate) fn error_in_place_of(problem: &Problem, reply: &[u8], wire: Wire) -> Value {
    if wire == Wire::OpenaiResponses
        && let Ok(mut response) = serde_json::from_slice::<Value>(reply)
    {
        response["status"] = "failed".into();
        response["error"] = json!({"code": problem.kind(wire), "message": problem.message});
        response["output"] = json!([]);
        response["completed_at"] = Value::Null;
        response["usage"] = Value::Null;
        return response;
    }
    if wire == Wire::OllamaChat {
        return problem.body(wire, "");
    }
    json!({"error": {"code": problem.status, "message": problem.message}})
}

/// The error as the chunk at a position in a stream.
pub(crate) fn error_chunk(
    problem: &Problem,
    wire: Wire,
    framing: Framing,
    request_id: &str,
    position: usize,
) -> Vec<u8> {
    if framing == Framing::Frames {
        let body = problem.body(Wire::BedrockConverse, request_id);
        return Event::named("internalServerException", body).aws_frame("exception");
    }
    let event = match wire {
        Wire::GeminiInteractions => Event::of_interaction("error", problem.body(wire, request_id)),
        Wire::OpenaiChat | Wire::Gemini | Wire::OllamaChat | Wire::BedrockConverse => {
            Event::unnamed(problem.body(wire, request_id))
        }
        Wire::OpenaiResponses => Event::typed(
            "error",
            json!({
                "code": problem.kind(wire), "message": problem.message, "param": null,
                "sequence_number": position,
            }),
        ),
        Wire::AnthropicMessages => Event::named("error", problem.body(wire, request_id)),
    };
    event.framed(wire, framing)
}
