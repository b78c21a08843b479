//! The provider's side of Converse.

use schemalect_normalizer::Json;
use serde_json::{Value, json};

use super::{Answer, Asked, Demand, Event, History, SIGNATURE, THOUGHT, at, word};

pub(super) fn asked(body: Json<'_>) -> Asked<'_> {
    let mut history = History::default();
    for &message in at(body, &["messages"]).items() {
        let blocks = |kind| {
            at(message, &["content"])
                .items()
                .iter()
                .filter_map(move |block| block.get(kind))
        };
        let is_signed = blocks("reasoningContent").next().is_some();
        let calls = || blocks("toolUse").filter(|&call| word(call, &["type"]) != "server_tool_use");
        if blocks("toolResult").chain(calls()).next().is_none()
            && word(message, &["role"]) == "user"
        {
            history.message(true);
        }
        calls().for_each(|call| history.call(word(call, &["toolUseId"]), is_signed));
        blocks("toolResult").for_each(|result| history.result(Some(word(result, &["toolUseId"]))));
    }
    let choice = at(body, &["toolConfig", "toolChoice"]);
    let demand = match (choice.get("any"), choice.get("tool")) {
        (_, Some(tool)) => Demand::Tool(word(tool, &["name"])),
        (Some(_), _) => Demand::Any,
        _ => Demand::Free,
    };
    let reasons = matches!(
        word(body, &["additionalModelRequestFields", "thinking", "type"]),
        "enabled" | "adaptive"
    );
    Asked {
        demand,
        json_mode: false,
        reasons,
        history,
    }
}

fn stop_reason(answer: &Answer) -> &'static str {
    answer.reason([
        "end_turn",
        "tool_use",
        "max_tokens",
        "content_filtered",
        "malformed_model_output",
    ])
}

fn metadata(answer: &Answer) -> Value {
    let (input, output) = (answer.input_tokens, answer.output_tokens());
    json!({"usage": {"inputTokens": input, "outputTokens": output, "totalTokens": input + output}, "metrics": {"latencyMs": 1}})
}

pub(super) fn whole(answer: &Answer) -> Value {
    let reasoning = answer
        .reasons
        .then(|| json!({"reasoningContent": {"reasoningText": {"text": THOUGHT, "signature": SIGNATURE}}}));
    let text = (!answer.text.is_empty()).then(|| json!({"text": answer.text}));
    let calls = answer.calls.iter().map(
        |own| json!({"toolUse": {"toolUseId": own.id, "name": own.name, "input": own.arguments_object()}}),
    );
    let mut body = metadata(answer);
    body["output"] = json!({"message": {"role": "assistant", "content": reasoning.into_iter().chain(text).chain(calls).collect::<Value>()}});
    body["stopReason"] = stop_reason(answer).into();
    body
}

pub(super) fn events(answer: &Answer) -> Vec<Event> {
    let thoughts = || {
        vec![
            json!({"reasoningContent": {"text": THOUGHT}}),
            json!({"reasoningContent": {"signature": SIGNATURE}}),
        ]
    };
    let reasoning = answer.reasons.then(|| (None, thoughts()));
    let text = (!answer.text.is_empty()).then(|| {
        (
            None,
            answer
                .pieces(&answer.text)
                .map(|piece| json!({"text": piece}))
                .collect(),
        )
    });
    let calls = answer.calls.iter().map(|own| {
        let start = json!({"toolUse": {"toolUseId": own.id, "name": own.name}});
        (
            Some(start),
            answer
                .pieces(&own.arguments)
                .map(|piece| json!({"toolUse": {"input": piece}}))
                .collect(),
        )
    });

    let mut events = vec![("messageStart", json!({"role": "assistant"}))];
    for (index, (start, deltas)) in reasoning.into_iter().chain(text).chain(calls).enumerate() {
        events.extend(start.map(|start| {
            (
                "contentBlockStart",
                json!({"contentBlockIndex": index, "start": start}),
            )
        }));
        events.extend(deltas.iter().map(|delta| {
            (
                "contentBlockDelta",
                json!({"contentBlockIndex": index, "delta": delta}),
            )
        }));
        events.push(("contentBlockStop", json!({"contentBlockIndex": index})));
    }
    events.extend([
        ("messageStop", json!({"stopReason": stop_reason(answer)})),
        ("metadata", metadata(answer)),
    ]);
    events
}
