//! The provider's side of Chat Completions, with the quirks of those who copy it.

use schemalect_normalizer::Json;
use serde_json::{Value, json};

use super::present;
use super::{Answer, Asked, Demand, History, THOUGHT, at, word};
use schemalect_providers::Quirk::{self, *};
use schemalect_providers::wire::{Call, Ending};

pub(super) fn asked(body: Json<'_>) -> Asked<'_> {
    let mut history = History::default();
    for &message in at(body, &["messages"]).items() {
        if word(message, &["role"]) == "tool" {
            history.result(message.get("tool_call_id").and_then(Json::as_str));
            continue;
        }
        history.message(word(message, &["role"]) == "user");
        let is_signed = !at(message, &["reasoning_content"]).is_null();
        at(message, &["tool_calls"])
            .items()
            .iter()
            .for_each(|&call| history.call(word(call, &["id"]), is_signed));
    }
    let json_mode = word(body, &["response_format", "type"]) == "json_object";
    Asked {
        demand: demand(at(body, &["tool_choice"])),
        json_mode,
        reasons: word(body, &["thinking", "type"]) == "enabled",
        history,
    }
}

/// Responses shares these forms.
pub(super) fn demand(choice: Json<'_>) -> Demand<'_> {
    match (
        choice.as_str(),
        at(choice, &["function", "name"])
            .as_str()
            .or(at(choice, &["name"]).as_str()),
    ) {
        (Some("none"), _) => Demand::Nothing,
        (Some("required" | "any"), _) => Demand::Any,
        (_, Some(name)) => Demand::Tool(name),
        _ => Demand::Free,
    }
}

impl Answer<'_> {
    fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    fn finish_reason(&self) -> &'static str {
        self.reason(["stop", "tool_calls", "length", "stop", "error"])
    }

    fn text_field(&self) -> &'static str {
        if self.ending == Ending::Refused {
            "refusal"
        } else {
            "content"
        }
    }

    fn usage(&self) -> Value {
        let (input, output) = (self.input_tokens, self.output_tokens());
        json!({"prompt_tokens": input, "completion_tokens": output, "total_tokens": input + output})
    }

    fn envelope(&self, object: &str, choices: Value) -> Value {
        let mut envelope =
            json!({"id": "chatcmpl-mock", "object": object, "created": 0, "model": self.model});
        envelope["choices"] = choices;
        envelope
    }
}

pub(super) fn whole(answer: &Answer) -> Value {
    let mut message = json!({"role": "assistant", "content": null, "refusal": null});
    if answer.calls.is_empty() || !answer.text.is_empty() {
        message[answer.text_field()] = answer.text.as_str().into();
    }
    if answer.reasons {
        message["reasoning_content"] = THOUGHT.into();
    }
    if !answer.calls.is_empty() {
        let call = |own: &Call| json!({"id": own.id, "type": "function", "function": {"name": own.name, "arguments": own.arguments}});
        message["tool_calls"] = answer.calls.iter().map(call).collect();
    }
    let mut choice = json!({"index": 0, "finish_reason": answer.finish_reason()});
    choice["message"] = message;
    let mut body = answer.envelope("chat.completion", Value::Array(vec![choice]));
    body["usage"] = answer.usage();
    body
}

pub(super) fn chunks(answer: &Answer) -> Vec<Vec<u8>> {
    let chunk = |choices: Value| answer.envelope("chat.completion.chunk", choices);
    let mut deltas = vec![json!({"role": "assistant", "content": ""})];
    deltas.extend(
        (answer.reasons || answer.has(ReasoningText))
            .then(|| json!({"reasoning_content": THOUGHT})),
    );
    deltas.extend(
        answer
            .pieces(&answer.text)
            .map(|piece| json!({answer.text_field(): piece})),
    );
    let calls = answer
        .calls
        .iter()
        .enumerate()
        .flat_map(|(index, call)| call_pieces(answer, index, call));
    deltas.extend(calls.map(|piece| json!({"tool_calls": [piece]})));

    let mut events = Vec::from_iter(answer.has(EmptyChoices).then(|| chunk(json!([]))));
    events.extend(
        deltas
            .into_iter()
            .map(|delta| chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}]))),
    );
    let reason = if answer.has(StopWithCalls) {
        answer.finish_reason().replace("tool_calls", "stop")
    } else {
        answer.finish_reason().to_owned()
    };
    events.push(chunk(
        json!([{"index": 0, "delta": {}, "finish_reason": reason}]),
    ));
    events.extend((!answer.has(UsageWithChoices)).then(|| chunk(json!([]))));
    events
        .last_mut()
        .into_iter()
        .for_each(|last| last["usage"] = answer.usage());

    let filler = if answer.has(Comments) {
        ": keep-alive\n\ndata:\n\n"
    } else {
        ""
    };
    let lines = events
        .iter()
        .map(|event| format!("{filler}data: {event}\n\n"));
    lines
        .chain((!answer.has(NoDone)).then(|| "data: [DONE]\n\n".to_owned()))
        .map(String::into_bytes)
        .collect()
}

fn call_pieces(answer: &Answer, position: usize, call: &Call) -> Vec<Value> {
    let mut arguments: Vec<Value> = answer.pieces(&call.arguments).map(Value::from).collect();
    if answer.has(ObjectArguments) && answer.ending == Ending::Complete {
        arguments = vec![call.arguments_object()];
    } else if !answer.has(EarlyArguments) && !answer.has(LateName) || arguments.is_empty() {
        arguments.insert(0, "".into());
    }
    let named_at = if answer.has(LateName) {
        arguments.len() - 1
    } else {
        0
    };
    let piece = |(at, arguments): (usize, Value)| {
        let index = if answer.has(ShiftingIndex) {
            2 * position + 1 + usize::from(at > 0)
        } else {
            position
        };
        present(json!({
            "index": (!answer.has(NoIndex)).then_some(index),
            "id": (at == 0 && !answer.has(NoId)).then_some(&call.id),
            "type": (at == 0).then_some("function"),
            "function": present(json!({"name": (at == named_at).then_some(&call.name), "arguments": arguments})),
        }))
    };
    arguments.into_iter().enumerate().map(piece).collect()
}
