//! The envelope and the stream of Chat Completions.

use std::collections::BTreeMap;

use schemalect_providers::Quirk;
use schemalect_providers::request::ToolChoice;

use super::part::Kind::{Count, List, Name, Object, OneOf, Text};
use super::part::{Log, Part};
use super::{Asked, Envelope};
use crate::conform::{Check, Finding};

const FINISH_REASONS: &[&str] = &[
    "stop",
    "length",
    "tool_calls",
    "content_filter",
    "function_call",
];

pub(super) fn whole(body: &Part, asked: &Asked) -> Envelope {
    header(body, &["chat.completion"]);
    let choices = body.each("choices");
    if choices.is_empty() {
        body.get("choices")
            .fail(Check::Fields, "a list with a choice");
    }
    for (position, choice) in choices.iter().enumerate() {
        choice.needs_value(Check::Index, "index", position);
        choice.has(&[("message", Object)]);
        let message = choice.get("message");
        message.has(&[("role", OneOf(&["assistant"]))]);
        content(&message);
        let calls = message.each("tool_calls");
        for call in &calls {
            call_start(call);
            if call.text("type") != "custom" {
                let function = call.get("function").as_quirk(Quirk::ObjectArguments);
                function.needs(Check::ArgumentsForm, "arguments", Text);
            }
        }
        finish(choice, !calls.is_empty(), asked);
    }
    Envelope {
        id: body.text("id").to_owned(),
        answer_tokens: usage(body),
    }
}

fn header(body: &Part, object: &'static [&'static str]) {
    body.needs(Check::ReplyId, "id", Name);
    body.has(&[
        ("object", OneOf(object)),
        ("created", Count),
        ("model", Text),
        ("choices", List),
    ]);
}

/// A message, or a delta.
fn content(message: &Part) {
    message.may_have(&[("content", Text), ("refusal", Text), ("tool_calls", List)]);
}

/// A whole call, or the first piece of one.
fn call_start(call: &Part) {
    call.as_quirk(Quirk::NoId).needs(Check::CallId, "id", Name);
    call.has(&[("type", OneOf(&["function", "custom"]))]);
    if call.text("type") != "custom" {
        call.get("function")
            .as_quirk(Quirk::LateName)
            .needs(Check::CallName, "name", Name);
    }
}

fn finish(choice: &Part, has_calls: bool, asked: &Asked) {
    choice.needs(Check::FinishReason, "finish_reason", OneOf(FINISH_REASONS));
    let reason = choice.get("finish_reason");
    match choice.text("finish_reason") {
        // OpenAI itself says `stop` after a call that was forced.
        "stop" if has_calls && asked.request.choice() == ToolChoice::Free => {
            reason
                .as_quirk(Quirk::StopWithCalls)
                .fail(Check::FinishForCalls, "\"tool_calls\"");
        }
        "tool_calls" if !has_calls => {
            reason.fail(Check::FinishForCalls, "\"stop\", as no tool is called")
        }
        _ => {}
    }
}

/// Gives the tokens of the answer.
fn usage(holder: &Part) -> Option<u64> {
    let usage = holder.usage(
        "usage",
        &["prompt_tokens", "completion_tokens", "total_tokens"],
    )?;
    usage.needs_sum("total_tokens", &["prompt_tokens", "completion_tokens"]);
    let reasoning = usage
        .get("completion_tokens_details")
        .count("reasoning_tokens");
    Some(usage.count("completion_tokens").saturating_sub(reasoning))
}

pub(super) fn stream(events: &[Part], asked: &Asked, log: &Log) -> Envelope {
    let end = events.iter().position(|event| event.value == "[DONE]");
    match end.map(|end| events.get(end + 1)) {
        Some(None) => {}
        Some(Some(later)) => later.fail(Check::Terminator, "nothing after `data: [DONE]`"),
        None => log.add(Finding {
            quirk: Some(Quirk::NoDone),
            ..Finding::new(
                Check::Terminator,
                "`data: [DONE]`",
                "the end of the response",
            )
        }),
    }
    let mut envelope = Envelope::default();
    let mut choices: BTreeMap<u64, StreamedChoice> = BTreeMap::new();
    let mut with_usage = None;
    for chunk in events.iter().filter(|event| event.value != "[DONE]") {
        let pieces = chunk.each("choices");
        // Azure's content filter reports in chunks with no id and no delta.
        if chunk.value["id"] == "" && pieces.iter().all(|piece| !piece.is_set("delta")) {
            chunk
                .as_quirk(Quirk::EmptyChoices)
                .needs(Check::ReplyId, "id", Name);
            continue;
        }
        header(chunk, &["chat.completion.chunk"]);
        envelope.keep_id(chunk);
        for piece in &pieces {
            piece.needs(Check::Index, "index", Count);
            choices
                .entry(piece.count("index"))
                .or_default()
                .read(piece, asked);
        }
        if chunk.is_set("usage") {
            with_usage = Some(chunk);
        }
    }
    if !choices.keys().copied().eq(0..choices.len() as u64) {
        log.fail(
            Check::Index,
            "choices from 0",
            format!("{:?}", choices.keys()),
        );
    }
    if choices.is_empty() || choices.values().any(|choice| !choice.has_finished) {
        log.fail(
            Check::FinishReason,
            "a chunk with a `finish_reason`",
            "none",
        );
    }
    match with_usage {
        Some(chunk) => envelope.answer_tokens = usage(chunk),
        None if asked.body["stream_options"]["include_usage"] == true => {
            log.fail(
                Check::Usage,
                "a chunk with `usage`, which the request asks for",
                "none",
            );
        }
        None => {}
    }
    envelope
}

/// What a stream has given of one choice.
#[derive(Default)]
struct StreamedChoice {
    has_role: bool,
    call_count: u64,
    has_finished: bool,
}

impl StreamedChoice {
    fn read(&mut self, choice: &Part, asked: &Asked) {
        choice.has(&[("delta", Object)]);
        let delta = choice.get("delta");
        content(&delta);
        delta.may_have(&[("role", OneOf(&["assistant"]))]);
        if self.has_role && delta.is_set("role") {
            // OpenAI's Python helper joins them to "assistantassistant".
            delta
                .get("role")
                .fail(Check::EventOrder, "a role only in the first delta");
        }
        self.has_role |= delta.is_set("role");
        let calls = delta.each("tool_calls");
        if self.has_finished && !(calls.is_empty() && delta.text("content").is_empty()) {
            delta.fail(Check::EventOrder, "no content after the finish reason");
        }
        for piece in &calls {
            self.read_call(piece);
        }
        if choice.is_set("finish_reason") {
            self.has_finished = true;
            finish(choice, self.call_count > 0, asked);
            if !self.has_role {
                choice
                    .log
                    .fail(Check::Fields, "a delta with `role`", "none");
            }
        }
    }

    fn read_call(&mut self, piece: &Part) {
        let function = piece.get("function");
        if function.is_set("arguments") {
            function.as_quirk(Quirk::ObjectArguments).needs(
                Check::ArgumentsForm,
                "arguments",
                Text,
            );
        }
        let is_named = !piece.text("id").is_empty() || !function.text("name").is_empty();
        if !piece
            .as_quirk(Quirk::NoIndex)
            .needs(Check::Index, "index", Count)
        {
            self.call_count += u64::from(is_named);
            return;
        }
        let index = piece.count("index");
        if index > self.call_count {
            piece.as_quirk(Quirk::ShiftingIndex).needs_value(
                Check::Index,
                "index",
                self.call_count,
            );
            self.call_count += u64::from(is_named);
        } else if index == self.call_count {
            self.call_count += 1;
            call_start(piece);
        } else if is_named {
            // OpenAI's Python helper joins the strings of all pieces with one index.
            let expected = "an id and a name only in the first piece with its index";
            piece.as_quirk(Quirk::LateName).fail(Check::Index, expected);
        }
    }
}
