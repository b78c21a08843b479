//! The envelope and the stream of Responses.

use std::collections::HashMap;

use super::Envelope;
use super::part::Kind::{Boolean, Count, List, Name, Number, Object, OneOf, Text};
use super::part::{Log, Part};
use crate::conform::Check;

const LAST_EVENTS: [&str; 3] = [
    "response.completed",
    "response.incomplete",
    "response.failed",
];

pub(super) fn whole(response: &Part) -> Envelope {
    header(response);
    let envelope = Envelope {
        id: response.text("id").to_owned(),
        answer_tokens: None,
    };
    if response.value["background"] == true
        && matches!(response.text("status"), "queued" | "in_progress")
    {
        return envelope;
    }
    response.needs(
        Check::FinishReason,
        "status",
        OneOf(&["completed", "incomplete", "failed", "cancelled"]),
    );
    if response.text("status") == "incomplete" {
        response
            .get("incomplete_details")
            .needs(Check::FinishReason, "reason", Name);
    }
    for finished in response.each("output") {
        item(&finished);
    }
    Envelope {
        answer_tokens: usage(response),
        ..envelope
    }
}

fn header(response: &Part) {
    response.needs(Check::ReplyId, "id", Name);
    response.has(&[
        ("object", OneOf(&["response"])),
        ("created_at", Number),
        ("model", Text),
        ("output", List),
        ("tools", List),
        ("parallel_tool_calls", Boolean),
    ]);
}

fn item(item: &Part) {
    item.has(&[("type", Name)]);
    match item.text("type") {
        "message" => {
            item.has(&[
                ("id", Name),
                ("role", OneOf(&["assistant"])),
                ("status", Name),
                ("content", List),
            ]);
            for part in item.each("content") {
                part.has(&[("type", OneOf(&["output_text", "refusal"]))]);
                if part.text("type") == "output_text" {
                    part.has(&[("text", Text), ("annotations", List)]);
                }
            }
        }
        "function_call" => {
            item.needs(Check::CallId, "call_id", Name);
            item.needs(Check::CallName, "name", Name);
            item.needs(Check::ArgumentsForm, "arguments", Text);
        }
        "reasoning" => item.has(&[("id", Name), ("summary", List)]),
        _ => {}
    }
}

/// Gives the tokens of the answer.
fn usage(response: &Part) -> Option<u64> {
    let usage = response.usage("usage", &["input_tokens", "output_tokens", "total_tokens"])?;
    usage.needs_sum("total_tokens", &["input_tokens", "output_tokens"]);
    let reasoning = usage.get("output_tokens_details").count("reasoning_tokens");
    Some(usage.count("output_tokens").saturating_sub(reasoning))
}

pub(super) fn stream(events: &[Part], log: &Log) -> Envelope {
    let mut envelope = Envelope::default();
    let mut output = Output::default();
    let mut last_number = None;
    let mut has_ended = false;
    // Gateways add Chat's terminator, at which the SDKs stop.
    let events = events.iter().take_while(|event| event.value != "[DONE]");
    for (position, event) in events.enumerate() {
        let kind = event.text("type");
        event.has(&[("type", Name), ("sequence_number", Count)]);
        if let Some(name) = event.event_name {
            event.needs_value(Check::EventName, "type", name);
        }
        if position == 0 {
            event.needs_value(Check::EventOrder, "type", "response.created");
        }
        let number = event.value["sequence_number"].as_u64();
        if number.is_some() && number <= last_number {
            event
                .get("sequence_number")
                .fail(Check::EventOrder, "more than the event before has");
        }
        last_number = number;
        if has_ended {
            event
                .get("type")
                .fail(Check::Terminator, "nothing after the response's last event");
        }
        let response = event.get("response");
        if LAST_EVENTS.contains(&kind) {
            has_ended = true;
            envelope.answer_tokens = whole(&response).answer_tokens;
            output.close(event);
        } else if kind == "response.created" {
            header(&response);
        } else {
            output.read(event);
        }
        if event.is_set("response") {
            envelope.keep_id(&response);
        }
    }
    if !has_ended {
        log.fail(
            Check::Terminator,
            "`response.completed`",
            "the end of the response",
        );
    }
    envelope
}

/// The items of a stream, by `output_index`.
#[derive(Default)]
struct Output(Vec<StreamedItem>);

#[derive(Default)]
struct StreamedItem {
    id: String,
    call_id: String,
    is_done: bool,
    /// The deltas so far of each open part of a message, by `content_index`.
    open_parts: HashMap<u64, String>,
    /// The deltas so far of all its text, or of its arguments.
    written: String,
}

impl Output {
    fn read(&mut self, event: &Part) {
        let kind = event.text("type").trim_start_matches("response.");
        let is_of_item = ["output_", "content_part.", "function_call_"]
            .iter()
            .any(|start| kind.starts_with(start));
        if !is_of_item || !event.needs(Check::Index, "output_index", Count) {
            return;
        }
        if kind == "output_item.added" {
            event.needs_value(Check::Index, "output_index", self.0.len());
            event.has(&[("item", Object)]);
            let added = event.get("item");
            item(&added);
            self.0.push(StreamedItem {
                id: added.text("id").to_owned(),
                call_id: added.text("call_id").to_owned(),
                ..StreamedItem::default()
            });
            return;
        }
        match self.0.get_mut(event.count("output_index") as usize) {
            Some(item) if !item.is_done => item.read(kind, event),
            _ => event
                .get("type")
                .fail(Check::EventOrder, "`response.output_item.added` before it"),
        }
    }

    /// Compares the last event's response with what was streamed.
    fn close(&self, last: &Part) {
        if last.text("type") != "response.completed" {
            return;
        }
        if self.0.iter().any(|item| !item.is_done) {
            last.get("type").fail(
                Check::EventOrder,
                "`response.output_item.done` for each item before it",
            );
        }
        let response = last.get("response");
        for (item, streamed) in response.each("output").iter().zip(&self.0) {
            if item.is_set("call_id") && !streamed.call_id.is_empty() {
                item.needs_value(Check::StreamTotals, "call_id", &*streamed.call_id);
            }
        }
        let streamed: String = self.0.iter().map(|item| &*item.written).collect();
        if response
            .each("output")
            .iter()
            .map(written_in)
            .collect::<String>()
            != streamed
        {
            response.get("output").fail(
                Check::StreamTotals,
                format!("the deltas' text, {streamed:?}"),
            );
        }
    }
}

impl StreamedItem {
    fn read(&mut self, kind: &str, event: &Part) {
        if kind == "output_item.done" {
            return self.finish(&event.get("item"));
        }
        event.needs_value(Check::Index, "item_id", &*self.id);
        if kind.ends_with(".delta") {
            event.has(&[("delta", Text)]);
        }
        if kind.starts_with("function_call_") {
            self.written += event.text("delta");
            if kind.ends_with(".done") {
                event.needs_value(Check::StreamTotals, "arguments", &*self.written);
            }
            return;
        }
        event.needs(Check::Index, "content_index", Count);
        if kind == "output_text.delta" {
            self.written += event.text("delta");
        }
        let index = event.count("content_index");
        match (kind, self.open_parts.get_mut(&index)) {
            ("content_part.added", _) => _ = self.open_parts.insert(index, String::new()),
            (_, None) => event
                .get("type")
                .fail(Check::EventOrder, "`response.content_part.added` before it"),
            ("output_text.delta", Some(part)) => *part += event.text("delta"),
            ("output_text.done", Some(part)) => {
                event.needs_value(Check::StreamTotals, "text", &**part)
            }
            ("content_part.done", _) => _ = self.open_parts.remove(&index),
            _ => {}
        }
    }

    fn finish(&mut self, done: &Part) {
        self.is_done = true;
        item(done);
        if !self.call_id.is_empty() {
            done.needs_value(Check::CallId, "call_id", &*self.call_id);
        }
        if !self.open_parts.is_empty() {
            done.fail(
                Check::EventOrder,
                "`response.content_part.done` for each part before it",
            );
        }
        if written_in(done) != self.written {
            done.fail(
                Check::StreamTotals,
                format!("the deltas' text, {:?}", self.written),
            );
        }
    }
}

/// The text of a finished message, or the arguments of a finished call.
fn written_in(item: &Part) -> String {
    match item.text("type") {
        "message" => item
            .each("content")
            .iter()
            .map(|part| part.text("text"))
            .collect(),
        "function_call" => item.text("arguments").to_owned(),
        _ => String::new(),
    }
}
