//! The provider's side of Gemini's Interactions API.

use schemalect_providers::wire::Call;
use serde_json::{Value, json};

use super::answer::{SIGNATURE, Stop};
use super::framing::Event;
use super::reply::{CREATED_AS_TEXT, Reply, overwrite};

/// The interaction without its steps, as a stream starts with it.
fn begun(reply: &Reply) -> Value {
    json!({"id": reply.id(), "status": "in_progress", "object": "interaction", "model": reply.model})
}

/// The interaction without its steps, as a stream ends with it.
fn ended(reply: &Reply) -> Value {
    let failed = |code: &str| json!({"status": "failed", "errors": [{"code": code, "message": "The reply was given up."}]});
    let status = match reply.answer().stop() {
        Stop::Finished => json!({"status": "completed"}),
        Stop::CalledTools => json!({"status": "requires_action"}),
        Stop::Truncated => json!({"status": "incomplete"}),
        Stop::Refused => failed("safety"),
        Stop::Malformed => failed("malformed_function_call"),
    };
    let (input, output, thoughts) = (
        reply.input_tokens,
        reply.output_tokens(),
        reply.reasoning_tokens(),
    );
    let mut interaction = begun(reply);
    overwrite(&mut interaction, status);
    let totals = json!({
        "usage": {
            "total_tokens": input + output, "total_input_tokens": input, "total_cached_tokens": 0,
            "total_output_tokens": output - thoughts, "total_tool_use_tokens": 0, "total_thought_tokens": thoughts,
        },
        "created": CREATED_AS_TEXT, "updated": CREATED_AS_TEXT, "service_tier": "standard",
    });
    overwrite(&mut interaction, totals);
    interaction
}

fn has_text(reply: &Reply) -> bool {
    !reply.answer().has_only_calls() && reply.answer().stop() != Stop::Refused
}

fn call_step(call: &Call, arguments: Value) -> Value {
    json!({"type": "function_call", "id": call.id, "name": call.name, "arguments": arguments})
}

pub(super) fn whole(reply: &Reply) -> Value {
    let answer = reply.answer();
    let thought = reply
        .thinks()
        .then(|| json!({"type": "thought", "signature": SIGNATURE}));
    let words = has_text(reply).then(
        || json!({"type": "model_output", "content": [{"type": "text", "text": answer.text}]}),
    );
    let calls = answer
        .calls
        .iter()
        .map(|call| call_step(call, call.arguments_object()));
    let mut interaction = ended(reply);
    interaction["steps"] = thought.into_iter().chain(words).chain(calls).collect();
    interaction
}

pub(super) fn events(reply: &Reply) -> Vec<Event> {
    let answer = reply.answer();
    // Each step as it starts, with its deltas.
    let mut steps: Vec<(Value, Vec<Value>)> = Vec::new();
    if reply.thinks() {
        steps.push((
            json!({"type": "thought"}),
            vec![json!({"type": "thought_signature", "signature": SIGNATURE})],
        ));
    }
    if has_text(reply) {
        let deltas = answer
            .pieces(&answer.text)
            .map(|piece| json!({"type": "text", "text": piece}));
        steps.push((json!({"type": "model_output"}), deltas.collect()));
    }
    for call in &answer.calls {
        let deltas = answer
            .pieces(&call.arguments)
            .map(|piece| json!({"type": "arguments_delta", "arguments": piece}));
        steps.push((call_step(call, json!({})), deltas.collect()));
    }

    let mut events = Vec::new();
    let mut send = |name, data| events.push(Event::of_interaction(name, data));
    send("interaction.created", json!({"interaction": begun(reply)}));
    send(
        "interaction.status_update",
        json!({"interaction_id": reply.id(), "status": "in_progress"}),
    );
    for (index, (step, deltas)) in steps.into_iter().enumerate() {
        send("step.start", json!({"index": index, "step": step}));
        for delta in deltas {
            send("step.delta", json!({"index": index, "delta": delta}));
        }
        send("step.stop", json!({"index": index}));
    }
    send(
        "interaction.completed",
        json!({"interaction": ended(reply)}),
    );
    events
}
