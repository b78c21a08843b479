//! The provider's side of Responses.

use schemalect_providers::wire::Ending;
use serde_json::{Value, json};

use super::answer::{SIGNATURE, Stop, THOUGHT};
use super::echo;
use super::framing::Event;
use super::reply::{CREATED, Reply, overwrite};

/// The response's status, and the event that announces it.
fn outcome(reply: &Reply) -> (&'static str, &'static str) {
    match reply.answer().stop() {
        Stop::Finished | Stop::CalledTools | Stop::Refused => ("completed", "response.completed"),
        Stop::Truncated => ("incomplete", "response.incomplete"),
        Stop::Malformed => ("failed", "response.failed"),
    }
}

fn output_items(reply: &Reply) -> Vec<Value> {
    let answer = reply.answer();
    let id = |kind: &str, position| format!("{kind}_{}", reply.ids.item(reply.form, position));
    let mut items = Vec::new();
    if reply.thinks() {
        let mut item = json!({
            "type": "reasoning", "id": id("rs", 0), "summary": [], "encrypted_content": SIGNATURE,
        });
        if reply.settings.shows_thoughts {
            item["summary"] = json!([{"type": "summary_text", "text": THOUGHT}]);
        }
        reply.add(&reply.form.reasoning, &mut item);
        items.push(item);
    }
    if !answer.has_only_calls() {
        let part = match answer.ending {
            Ending::Refused => json!({"type": "refusal", "refusal": answer.text}),
            _ => json!({
                "type": "output_text", "text": answer.text, "annotations": [], "logprobs": [],
            }),
        };
        items.push(json!({
            "type": "message", "id": id("msg", items.len()), "role": "assistant",
            "status": "completed", "content": [part],
        }));
    }
    for call in &answer.calls {
        items.push(json!({
            "type": "function_call", "id": id("fc", items.len()), "call_id": call.id,
            "name": call.name, "arguments": call.arguments, "status": "completed",
        }));
    }
    if let (Stop::Truncated, Some(last)) = (answer.stop(), items.last_mut()) {
        last["status"] = "incomplete".into();
    }
    items
}

/// The response as a stream starts it.
fn begun(reply: &Reply) -> Value {
    let mut response = json!({
        "id": reply.id(), "object": "response", "created_at": CREATED, "completed_at": null,
        "model": reply.model, "status": "in_progress", "error": null, "incomplete_details": null,
        "output": [], "usage": null,
    });
    overwrite(&mut response, echo::settings_of(reply.request));
    reply.add(&reply.form.body, &mut response);
    response
}

fn finished(reply: &Reply, mut response: Value, items: Vec<Value>) -> Value {
    let (status, _) = outcome(reply);
    response["status"] = status.into();
    match status {
        "completed" => response["completed_at"] = CREATED.into(),
        "incomplete" => response["incomplete_details"] = json!({"reason": "max_output_tokens"}),
        _ => {}
    }
    response["output"] = items.into();
    response["usage"] = json!({
        "input_tokens": reply.input_tokens,
        "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
        "output_tokens": reply.output_tokens(),
        "output_tokens_details": {"reasoning_tokens": reply.reasoning_tokens()},
        "total_tokens": reply.input_tokens + reply.output_tokens(),
    });
    reply.add(&reply.form.usage, &mut response["usage"]);
    response
}

pub(super) fn whole(reply: &Reply) -> Value {
    let mut response = finished(reply, begun(reply), output_items(reply));
    reply.add(&reply.form.whole, &mut response);
    response
}

pub(super) fn events(reply: &Reply) -> Vec<Event> {
    let announce = |name, response| Event::typed(name, Value::from_iter([("response", response)]));
    let response = begun(reply);
    let mut events = vec![
        announce("response.created", response.clone()),
        announce("response.in_progress", response.clone()),
    ];
    let items = output_items(reply);
    for (index, item) in items.iter().enumerate() {
        for mut event in item_events(reply, item) {
            event.data["output_index"] = index.into();
            events.push(event);
        }
    }
    let (_, last_name) = outcome(reply);
    let mut last = finished(reply, response, items);
    reply.add(&reply.form.usage_chunk, &mut last);
    events.push(announce(last_name, last));
    for (number, event) in events.iter_mut().enumerate() {
        event.data["sequence_number"] = number.into();
    }
    events
}

/// An item is announced empty, filled piece by piece, and then sent again whole.
fn item_events(reply: &Reply, item: &Value) -> Vec<Event> {
    let mut empty_item = item.clone();
    if let Some(status) = empty_item.get_mut("status") {
        *status = "in_progress".into();
    }
    // Only the finished item has reasoning that is fit to be sent back.
    if let Value::Object(members) = &mut empty_item {
        members.shift_remove("encrypted_content");
    }
    let mut filling = Vec::new();
    if let Some(arguments) = item["arguments"].as_str() {
        empty_item["arguments"] = json!("");
        filling = deltas(reply, "response.function_call_arguments.delta", arguments);
        let done = json!({"arguments": arguments});
        filling.push(Event::typed("response.function_call_arguments.done", done));
    } else if let Some(part) = item["content"].get(0) {
        empty_item["content"] = json!([]);
        filling = part_events(reply, part);
    } else if let Some(part) = item["summary"].get(0) {
        empty_item["summary"] = json!([]);
        filling = part_events(reply, part);
    }
    for event in &mut filling {
        event.data["item_id"] = item["id"].clone();
    }
    let added = Event::typed("response.output_item.added", json!({"item": empty_item}));
    let done = Event::typed("response.output_item.done", json!({"item": item}));
    [added].into_iter().chain(filling).chain([done]).collect()
}

fn deltas(reply: &Reply, name: &'static str, text: &str) -> Vec<Event> {
    let delta = |piece| {
        let mut event = Event::typed(name, json!({"delta": piece}));
        reply.pad(&mut event.data);
        event
    };
    reply.answer().pieces(text).map(delta).collect()
}

/// The names of the fields and the events by which one kind of part is streamed.
struct PartNames {
    text_field: &'static str,
    index_field: &'static str,
    added: &'static str,
    delta: &'static str,
    text_done: &'static str,
    done: &'static str,
}

const OUTPUT_TEXT: PartNames = PartNames {
    text_field: "text",
    index_field: "content_index",
    added: "response.content_part.added",
    delta: "response.output_text.delta",
    text_done: "response.output_text.done",
    done: "response.content_part.done",
};
const REFUSAL: PartNames = PartNames {
    text_field: "refusal",
    delta: "response.refusal.delta",
    text_done: "response.refusal.done",
    ..OUTPUT_TEXT
};
const SUMMARY: PartNames = PartNames {
    text_field: "text",
    index_field: "summary_index",
    added: "response.reasoning_summary_part.added",
    delta: "response.reasoning_summary_text.delta",
    text_done: "response.reasoning_summary_text.done",
    done: "response.reasoning_summary_part.done",
};

/// The events of an item's one part.
fn part_events(reply: &Reply, part: &Value) -> Vec<Event> {
    let names = match part["type"].as_str() {
        Some("refusal") => REFUSAL,
        Some("summary_text") => SUMMARY,
        _ => OUTPUT_TEXT,
    };
    let text = part[names.text_field].as_str().unwrap_or_default();
    let mut events = deltas(reply, names.delta, text);
    events.push(Event::typed(
        names.text_done,
        json!({names.text_field: text}),
    ));
    if let Some(logprobs) = part.get("logprobs") {
        for event in &mut events {
            event.data["logprobs"] = logprobs.clone();
        }
    }
    let mut empty_part = part.clone();
    empty_part[names.text_field] = "".into();
    events.insert(0, Event::typed(names.added, json!({"part": empty_part})));
    events.push(Event::typed(names.done, json!({"part": part})));
    for event in &mut events {
        event.data[names.index_field] = 0.into();
    }
    events
}
