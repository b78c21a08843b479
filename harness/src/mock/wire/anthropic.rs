//! The provider's side of Messages.

use schemalect_normalizer::Json;
use serde_json::{Value, json};

use super::{Answer, Asked, Demand, Event, History, SIGNATURE, THOUGHT, at, typed, word};

pub(super) fn asked(body: Json<'_>) -> Asked<'_> {
    let mut history = History::default();
    for &message in at(body, &["messages"]).items() {
        let of_type = |kind| {
            at(message, &["content"])
                .items()
                .iter()
                .copied()
                .filter(move |&block| word(block, &["type"]) == kind)
        };
        of_type("tool_result")
            .for_each(|block| history.result(Some(word(block, &["tool_use_id"]))));
        // Messages of one role in a row count as one.
        if of_type("tool_result")
            .chain(of_type("tool_use"))
            .next()
            .is_none()
            && word(message, &["role"]) == "user"
        {
            history.message(true);
        }
        let is_signed = of_type("thinking").any(|block| !word(block, &["signature"]).is_empty())
            || of_type("redacted_thinking").next().is_some();
        of_type("tool_use").for_each(|block| history.call(word(block, &["id"]), is_signed));
    }
    let demand = match word(body, &["tool_choice", "type"]) {
        "none" => Demand::Nothing,
        "any" => Demand::Any,
        "tool" => Demand::Tool(word(body, &["tool_choice", "name"])),
        _ => Demand::Free,
    };
    Asked {
        demand,
        json_mode: false,
        reasons: matches!(word(body, &["thinking", "type"]), "enabled" | "adaptive"),
        history,
    }
}

fn stop_reason(answer: &Answer) -> &'static str {
    answer.reason([
        "end_turn",
        "tool_use",
        "max_tokens",
        "refusal",
        "schema_enforcement_failed",
    ])
}

fn message(answer: &Answer, content: Vec<Value>, stop_reason: Option<&str>) -> Value {
    let usage =
        json!({"input_tokens": answer.input_tokens, "output_tokens": answer.output_tokens()});
    let mut message = json!({"id": "msg_mock", "type": "message", "role": "assistant", "model": answer.model, "stop_reason": stop_reason, "stop_sequence": null, "usage": usage});
    message["content"] = content.into();
    message
}

pub(super) fn whole(answer: &Answer) -> Value {
    let thinking = answer
        .reasons
        .then(|| json!({"type": "thinking", "thinking": THOUGHT, "signature": SIGNATURE}));
    let text = (!answer.text.is_empty()).then(|| json!({"type": "text", "text": answer.text}));
    let calls = answer.calls.iter().map(
        |own| json!({"type": "tool_use", "id": own.id, "name": own.name, "input": own.arguments_object()}),
    );
    message(
        answer,
        thinking.into_iter().chain(text).chain(calls).collect(),
        Some(stop_reason(answer)),
    )
}

pub(super) fn events(answer: &Answer) -> Vec<Event> {
    let deltas = |kind: &str, field: &str, text| {
        answer
            .pieces(text)
            .map(|piece| json!({"type": kind, field: piece}))
            .collect::<Vec<_>>()
    };
    let thinking = answer.reasons.then(|| {
        let signature = json!({"type": "signature_delta", "signature": SIGNATURE});
        (
            json!({"type": "thinking", "thinking": "", "signature": ""}),
            [
                deltas("thinking_delta", "thinking", THOUGHT),
                vec![signature],
            ]
            .concat(),
        )
    });
    let text = (!answer.text.is_empty()).then(|| {
        (
            json!({"type": "text", "text": ""}),
            deltas("text_delta", "text", &answer.text),
        )
    });
    let calls = answer.calls.iter().map(|own| {
        (
            json!({"type": "tool_use", "id": own.id, "name": own.name, "input": {}}),
            deltas("input_json_delta", "partial_json", &own.arguments),
        )
    });

    let mut events = vec![
        typed(
            "message_start",
            json!({"message": message(answer, Vec::new(), None)}),
        ),
        typed("ping", Value::Null),
    ];
    for (index, (block, deltas)) in thinking.into_iter().chain(text).chain(calls).enumerate() {
        events.push(typed(
            "content_block_start",
            json!({"index": index, "content_block": block}),
        ));
        events.extend(deltas.iter().map(|delta| {
            typed(
                "content_block_delta",
                json!({"index": index, "delta": delta}),
            )
        }));
        events.push(typed("content_block_stop", json!({"index": index})));
    }
    let ending = json!({"delta": {"stop_reason": stop_reason(answer), "stop_sequence": null}, "usage": {"output_tokens": answer.output_tokens()}});
    events.extend([
        typed("message_delta", ending),
        typed("message_stop", Value::Null),
    ]);
    events
}
