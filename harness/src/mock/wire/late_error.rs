//! Errors that come with a 200.

use schemalect_providers::Wire;
use schemalect_providers::wire::Problem;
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
    json!({"error": {"code": problem.status, "message": problem.message}})
}

/// The error as the chunk at a position in a stream.
pub(crate) fn error_chunk(
    problem: &Problem,
    wire: Wire,
    request_id: &str,
    position: usize,
) -> Vec<u8> {
    let event = match wire {
        Wire::OpenaiChat | Wire::Gemini => Event::unnamed(problem.body(wire, request_id)),
        Wire::OpenaiResponses => Event::typed(
            "error",
            json!({
                "code": problem.kind(wire), "message": problem.message, "param": null,
                "sequence_number": position,
            }),
        ),
        Wire::AnthropicMessages => Event::named("error", problem.body(wire, request_id)),
        Wire::BedrockConverse => {
            Event::named("internalServerException", problem.body(wire, request_id))
        }
    };
    event.framed_as_error(wire)
}
