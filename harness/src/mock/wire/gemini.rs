//! The provider's side of `generateContent`.

use schemalect_providers::wire::Ending;
use serde_json::{Value, json};

use super::answer::{Answer, SIGNATURE, Stop, THOUGHT};
use super::framing::Event;
use super::reply::{Reply, interleaved};

fn finish_reason(answer: &Answer) -> &'static str {
    match answer.stop() {
        Stop::Finished | Stop::CalledTools => "STOP",
        Stop::Truncated => "MAX_TOKENS",
        Stop::Refused => "SAFETY",
        Stop::Malformed => "MALFORMED_FUNCTION_CALL",
    }
}

fn thought_part(reply: &Reply) -> Option<Value> {
    (reply.thinks() && reply.settings.shows_thoughts)
        .then(|| json!({"text": THOUGHT, "thought": true}))
}

fn call_parts(answer: &Answer) -> Vec<Value> {
    let mut parts = Vec::new();
    for call in &answer.calls {
        let mut function_call = json!({"name": call.name, "args": call.arguments_object()});
        if !call.id.is_empty() {
            function_call["id"] = call.id.as_str().into();
        }
        parts.push(json!({"functionCall": function_call}));
    }
    if let Some(first) = parts.first_mut() {
        first["thoughtSignature"] = SIGNATURE.into();
    }
    parts
}

fn candidate(reply: &Reply, index: usize, parts: Vec<Value>, is_last: bool) -> Value {
    let answer = &reply.answers[index];
    let mut candidate = json!({});
    if answer.ending != Ending::Refused {
        candidate["content"] = json!({"role": "model"});
        candidate["content"]["parts"] = parts.into();
    }
    if is_last {
        candidate["finishReason"] = finish_reason(answer).into();
    }
    // Protobuf's JSON leaves out a zero, unless the provider sets it.
    if index > 0 {
        candidate["index"] = index.into();
    }
    reply.add_at(index, &reply.form.choice, &mut candidate);
    candidate
}

/// A whole reply and each event of a stream have this one shape.
fn without_candidates(reply: &Reply) -> Value {
    let input = reply.input_tokens;
    let output = reply.output_tokens();
    let mut usage = json!({
        "promptTokenCount": input,
        "candidatesTokenCount": output - reply.reasoning_tokens(),
        "totalTokenCount": input + output,
        "promptTokensDetails": [{"modality": "TEXT", "tokenCount": input}],
    });
    if reply.thinks() {
        usage["thoughtsTokenCount"] = reply.reasoning_tokens().into();
    }
    reply.add(&reply.form.usage, &mut usage);
    let mut response = json!({
        "candidates": [], "usageMetadata": usage, "modelVersion": reply.model,
        "responseId": reply.id(),
    });
    reply.add(&reply.form.body, &mut response);
    response
}

pub(super) fn whole(reply: &Reply) -> Value {
    let whole_candidate = |(index, answer): (usize, &Answer)| {
        let mut parts = Vec::from_iter(thought_part(reply));
        if !answer.has_only_calls() {
            parts.push(json!({"text": answer.text}));
        }
        parts.extend(call_parts(answer));
        candidate(reply, index, parts, true)
    };
    let mut response = without_candidates(reply);
    response["candidates"] = reply
        .answers
        .iter()
        .enumerate()
        .map(whole_candidate)
        .collect();
    reply.add(&reply.form.whole, &mut response);
    response
}

pub(super) fn events(reply: &Reply) -> Vec<Event> {
    let empty = without_candidates(reply);
    let event = |candidates: Vec<Value>| {
        let mut response = empty.clone();
        response["candidates"] = candidates.into();
        Event::unnamed(response)
    };
    let by_answer = (0..reply.answers.len()).map(|index| streamed_candidates(reply, index));
    interleaved(by_answer).map(event).collect()
}

/// One candidate as each event has it. The last has the finish reason.
fn streamed_candidates(reply: &Reply, index: usize) -> Vec<Value> {
    let answer = &reply.answers[index];
    let mut candidates = Vec::new();
    let mut send = |parts, is_last| candidates.push(candidate(reply, index, parts, is_last));
    if answer.ending != Ending::Refused {
        if let Some(thought) = thought_part(reply) {
            send(vec![thought], false);
        }
        for piece in answer.pieces(&answer.text) {
            send(vec![json!({"text": piece})], false);
        }
    }
    if !answer.calls.is_empty() {
        send(call_parts(answer), false);
    }
    send(vec![json!({"text": ""})], true);
    candidates
}
