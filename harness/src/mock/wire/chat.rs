//! The provider's side of Chat Completions, with the quirks of those who copy it.

use schemalect_providers::Quirk;
use schemalect_providers::wire::{Call, Ending};
use serde_json::{Value, json};

use super::answer::{Answer, Stop, THOUGHT};
use super::reply::{CREATED, Reply, interleaved, overwrite};
use super::settings::Thinking;

fn finish_reason(stop: Stop) -> &'static str {
    match stop {
        Stop::Finished | Stop::Refused => "stop",
        Stop::CalledTools => "tool_calls",
        Stop::Truncated => "length",
        Stop::Malformed => "error",
    }
}

/// The field of a message that the text goes in.
fn text_field(answer: &Answer) -> &'static str {
    match answer.ending {
        Ending::Refused => "refusal",
        _ => "content",
    }
}

/// Reasoning that has to come back is always in `reasoning_content`.
fn reasoning_field<'r>(reply: &Reply<'r>) -> Option<&'r str> {
    match (reply.settings.thinking, reply.form.reasoning_field.as_str()) {
        (Thinking::Off, _) => None,
        (Thinking::Signed, _) | (Thinking::Unsigned, "") => Some("reasoning_content"),
        (Thinking::Unsigned, field) => Some(field),
    }
}

fn usage(reply: &Reply) -> Value {
    let input = reply.input_tokens;
    let output = reply.output_tokens();
    let mut usage = json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output});
    reply.add(&reply.form.usage, &mut usage);
    usage
}

fn envelope(reply: &Reply, object: &str) -> Value {
    let mut envelope = json!({
        "id": reply.id(), "object": object, "created": CREATED, "model": reply.model, "choices": [],
    });
    reply.add(&reply.form.body, &mut envelope);
    envelope
}

/// A choice whose `field` is `message` or `delta`.
fn choice(reply: &Reply, index: usize, field: &str, message: Value, stop: Option<Stop>) -> Value {
    let mut choice = json!({"index": index});
    if reply.settings.logprobs {
        choice["logprobs"] = logprobs(&reply.answers[index], &message);
    }
    choice[field] = message;
    choice["finish_reason"] = stop.map(finish_reason).into();
    reply.add_at(index, &reply.form.choice, &mut choice);
    choice
}

/// Each piece of the text is a token, of which the model was certain.
fn logprobs(answer: &Answer, message: &Value) -> Value {
    let token = |piece: &str| json!({"token": piece, "logprob": 0.0, "bytes": piece.as_bytes(), "top_logprobs": []});
    let tokens = |field: &str| -> Option<Vec<Value>> {
        Some(answer.pieces(message[field].as_str()?).map(token).collect())
    };
    match (tokens("content"), tokens("refusal")) {
        (None, None) => Value::Null,
        (content, refusal) => json!({"content": content, "refusal": refusal}),
    }
}

pub(super) fn whole(reply: &Reply) -> Value {
    let whole_choice = |(index, answer): (usize, &Answer)| {
        choice(
            reply,
            index,
            "message",
            message(reply, answer),
            Some(answer.stop()),
        )
    };
    let mut body = envelope(reply, "chat.completion");
    body["choices"] = reply.answers.iter().enumerate().map(whole_choice).collect();
    body["usage"] = usage(reply);
    reply.add(&reply.form.whole, &mut body);
    body
}

fn message(reply: &Reply, answer: &Answer) -> Value {
    let mut message = json!({"role": "assistant", "content": null});
    if !answer.has_only_calls() {
        message[text_field(answer)] = answer.text.as_str().into();
    }
    if let Some(field) = reasoning_field(reply) {
        message[field] = THOUGHT.into();
    }
    let whole_call = |(position, call): (usize, &Call)| {
        let mut call = json!({
            "id": call.id,
            "type": "function",
            "function": {"name": call.name, "arguments": call.arguments},
        });
        reply.add_at(position, &reply.form.call, &mut call);
        call
    };
    if !answer.calls.is_empty() {
        message["tool_calls"] = answer.calls.iter().enumerate().map(whole_call).collect();
    }
    reply.add(&reply.form.message, &mut message);
    message
}

pub(super) fn chunks(reply: &Reply) -> Vec<Vec<u8>> {
    let filler = if reply.has(Quirk::Comments) {
        ": keep-alive\n\ndata:\n\n"
    } else {
        ""
    };
    let frame = |event| format!("{filler}data: {event}\n\n").into_bytes();
    let mut chunks: Vec<Vec<u8>> = events(reply).into_iter().map(frame).collect();
    if !reply.has(Quirk::NoDone) {
        chunks.push(b"data: [DONE]\n\n".to_vec());
    }
    chunks
}

fn events(reply: &Reply) -> Vec<Value> {
    let (form, settings) = (reply.form, &reply.settings);
    let mut empty = envelope(reply, "chat.completion.chunk");
    if settings.asks_for_usage && form.null_usage {
        empty["usage"] = Value::Null;
    }
    reply.pad(&mut empty);

    let mut events = Vec::new();
    if reply.has(Quirk::EmptyChoices) {
        let mut opening = empty.clone();
        overwrite(&mut opening, json!({"id": "", "created": 0, "model": ""}));
        events.push(opening);
    }
    let by_answer = (0..reply.answers.len()).map(|index| streamed_choices(reply, index));
    for choice in interleaved(by_answer).flatten() {
        let mut event = empty.clone();
        event["choices"] = Value::Array(vec![choice]);
        events.push(event);
    }
    reply.add(&form.first_chunk, &mut events[0]);

    let add_usage = |event: &mut Value| {
        event["usage"] = usage(reply);
        reply.add(&form.usage_chunk, event);
    };
    let has_usage_chunk = if reply.has(Quirk::UsageWithChoices) {
        add_usage(events.last_mut().expect("a stream has a choice"));
        settings.asks_for_usage && form.repeats_usage
    } else {
        settings.asks_for_usage || settings.has_usage_unasked
    };
    if has_usage_chunk {
        add_usage(&mut empty);
        events.push(empty);
    }
    events
}

/// One choice as each of its chunks has it. The last has the finish reason.
fn streamed_choices(reply: &Reply, index: usize) -> Vec<Value> {
    let answer = &reply.answers[index];
    let stop = match answer.stop() {
        Stop::CalledTools if reply.has(Quirk::StopWithCalls) => Stop::Finished,
        stop => stop,
    };
    let unfinished = |delta| choice(reply, index, "delta", delta, None);
    let mut choices: Vec<Value> = deltas(reply, answer).into_iter().map(unfinished).collect();
    choices.push(choice(reply, index, "delta", json!({}), Some(stop)));
    choices
}

fn deltas(reply: &Reply, answer: &Answer) -> Vec<Value> {
    let mut first = json!({"role": "assistant", "content": null});
    if !answer.has_only_calls() {
        first[text_field(answer)] = "".into();
    }
    reply.add(&reply.form.first_delta, &mut first);
    let mut deltas = vec![first];
    if let Some(field) = reasoning_field(reply) {
        deltas.push(json!({field: THOUGHT}));
    }
    for piece in answer.pieces(&answer.text) {
        deltas.push(json!({text_field(answer): piece}));
    }
    for (position, call) in answer.calls.iter().enumerate() {
        for piece in call_pieces(reply, answer, position, call) {
            deltas.push(json!({"tool_calls": [piece]}));
        }
    }
    deltas
}

/// OpenAI sends a call's index in every piece, and its id and name in the first.
fn call_pieces(reply: &Reply, answer: &Answer, position: usize, call: &Call) -> Vec<Value> {
    let has = |quirk| reply.has(quirk);
    let argument_pieces = argument_pieces(reply, answer, call);
    let named_piece = if has(Quirk::LateName) {
        argument_pieces.len() - 1
    } else {
        0
    };
    let mut pieces = Vec::new();
    for (number, arguments) in argument_pieces.into_iter().enumerate() {
        let is_first = number == 0;
        let mut piece = json!({});
        if !has(Quirk::NoIndex) {
            piece["index"] = if !has(Quirk::ShiftingIndex) {
                position.into()
            } else if is_first {
                (2 * position + 1).into()
            } else {
                (2 * position + 2).into()
            };
        }
        if is_first && !has(Quirk::NoId) {
            piece["id"] = call.id.as_str().into();
        }
        if is_first {
            piece["type"] = "function".into();
        }
        if number == named_piece {
            piece["function"]["name"] = call.name.as_str().into();
        }
        piece["function"]["arguments"] = arguments;
        pieces.push(piece);
    }
    pieces
}

/// There is always at least one. OpenAI's first is empty, and only goes with the call's name.
fn argument_pieces(reply: &Reply, answer: &Answer, call: &Call) -> Vec<Value> {
    let has = |quirk| reply.has(quirk);
    if has(Quirk::ObjectArguments) && answer.ending == Ending::Complete {
        return vec![call.arguments_object()];
    }
    if has(Quirk::WholeCalls) {
        return vec![call.arguments.as_str().into()];
    }
    let mut pieces: Vec<Value> = answer.pieces(&call.arguments).map(Value::from).collect();
    let starts_at_once = has(Quirk::EarlyArguments) || has(Quirk::LateName);
    if !starts_at_once || pieces.is_empty() {
        pieces.insert(0, "".into());
    }
    pieces
}
