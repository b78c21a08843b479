//! The provider's side of Ollama's `/api/chat`.

use serde_json::{Value, json};

use super::answer::{Stop, THOUGHT};
use super::framing::Event;
use super::reply::{CREATED_AS_TEXT, Reply, overwrite};

/// Every duration, in nanoseconds.
const DURATION: u64 = 1_000_000;

/// A line of a stream, with these fields in its message.
fn line(reply: &Reply, fields: Value) -> Value {
    let mut message = json!({"role": "assistant", "content": ""});
    overwrite(&mut message, fields);
    json!({"model": reply.model, "created_at": CREATED_AS_TEXT, "message": message, "done": false})
}

fn last_line(reply: &Reply, fields: Value) -> Value {
    // The wire has no word for a refusal, or for calls.
    let reason = if reply.answer().stop() == Stop::Truncated {
        "length"
    } else {
        "stop"
    };
    let mut last = line(reply, fields);
    let ending = json!({
        "done": true, "done_reason": reason,
        "total_duration": 3 * DURATION, "load_duration": DURATION,
        "prompt_eval_count": reply.input_tokens, "prompt_eval_duration": DURATION,
        "eval_count": reply.output_tokens(), "eval_duration": DURATION,
    });
    overwrite(&mut last, ending);
    last
}

fn tool_calls(reply: &Reply) -> Option<Value> {
    let calls = &reply.answer().calls;
    let written = calls.iter().enumerate().map(|(index, call)| {
        json!({"id": call.id, "function": {"index": index, "name": call.name, "arguments": call.arguments_object()}})
    });
    (!calls.is_empty()).then(|| written.collect())
}

pub(super) fn whole(reply: &Reply) -> Value {
    let mut fields = json!({"content": reply.answer().text});
    if reply.thinks() {
        fields["thinking"] = THOUGHT.into();
    }
    if let Some(calls) = tool_calls(reply) {
        fields["tool_calls"] = calls;
    }
    last_line(reply, fields)
}

pub(super) fn events(reply: &Reply) -> Vec<Event> {
    let answer = reply.answer();
    let thought = reply.thinks().then(|| json!({"thinking": THOUGHT}));
    let pieces = answer
        .pieces(&answer.text)
        .map(|piece| json!({"content": piece}));
    let calls = tool_calls(reply).map(|calls| json!({"tool_calls": calls}));
    let lines = thought
        .into_iter()
        .chain(pieces)
        .chain(calls)
        .map(|fields| line(reply, fields));
    lines
        .chain([last_line(reply, json!({}))])
        .map(Event::unnamed)
        .collect()
}
