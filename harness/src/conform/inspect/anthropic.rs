//! The envelope and the stream of Anthropic Messages.

use super::Envelope;
use super::blocks::{Blocks, Stages, finish_for_calls};
use super::part::Kind::{List, Name, Object, OneOf, Text};
use super::part::{Log, Part};
use crate::conform::Check;

const STOP_REASONS: &[&str] = &[
    "end_turn",
    "max_tokens",
    "stop_sequence",
    "tool_use",
    "pause_turn",
    "refusal",
    "model_context_window_exceeded",
    "compaction",
];

pub(super) fn whole(message: &Part) -> Envelope {
    header(message);
    let blocks = message.each("content");
    blocks.iter().for_each(block);
    finish(
        message,
        blocks.iter().any(|block| block.text("type") == "tool_use"),
    );
    Envelope {
        id: message.text("id").to_owned(),
        answer_tokens: message.value["usage"]["output_tokens"].as_u64(),
    }
}

fn header(message: &Part) {
    message.needs(Check::ReplyId, "id", Name);
    message.has(&[
        ("type", OneOf(&["message"])),
        ("role", OneOf(&["assistant"])),
        ("model", Text),
        ("content", List),
    ]);
    message.usage("usage", &["input_tokens", "output_tokens"]);
}

fn block(block: &Part) {
    block.has(&[("type", Name)]);
    match block.text("type") {
        "text" => block.has(&[("text", Text)]),
        "thinking" => block.has(&[("thinking", Text)]),
        "tool_use" => {
            block.needs(Check::CallId, "id", Name);
            block.needs(Check::CallName, "name", Name);
            block.needs(Check::ArgumentsForm, "input", Object);
        }
        _ => {}
    }
}

fn finish(holder: &Part, has_calls: bool) {
    holder.needs(Check::FinishReason, "stop_reason", OneOf(STOP_REASONS));
    finish_for_calls(holder, "stop_reason", has_calls);
}

pub(super) fn stream(events: &[Part], log: &Log) -> Envelope {
    let mut envelope = Envelope::default();
    let mut blocks = Blocks::new("index");
    let mut stages = Stages::new(["message_start", "message_delta", "message_stop"]);
    // Gateways add Chat's terminator, which the SDKs skip.
    for event in events.iter().filter(|event| event.value != "[DONE]") {
        let kind = event.text("type");
        event.has(&[("type", Name)]);
        if event.event_name != Some(kind) {
            let name = event.event_name.unwrap_or("no name");
            log.fail(Check::EventName, format!("`event: {kind}`"), name);
        }
        match kind {
            "message_start" => {
                header(&event.get("message"));
                envelope.keep_id(&event.get("message"));
            }
            "content_block_start" => {
                let started = event.get("content_block");
                block(&started);
                blocks.open(event, started.text("type"));
                blocks.has_calls |= started.text("type") == "tool_use";
            }
            "content_block_delta" => {
                if let Some(block_type) = blocks.type_of(event) {
                    delta(&event.get("delta"), block_type);
                }
            }
            "content_block_stop" => blocks.close(event),
            "message_delta" => {
                // A call that the token limit cuts is left open.
                if event.get("delta").text("stop_reason") != "max_tokens" {
                    blocks.needs_all_closed(event, "content_block_stop");
                }
                finish(&event.get("delta"), blocks.has_calls);
                let usage = event.usage("usage", &["output_tokens"]);
                envelope.answer_tokens = usage.map(|usage| usage.count("output_tokens"));
            }
            "message_stop" => {}
            // `ping`, and whatever the provider adds, may come anywhere.
            _ => continue,
        }
        stages.read(event, kind);
    }
    if let Some(last) = stages.missing_end() {
        log.fail(Check::Terminator, last, "the end of the response");
    }
    envelope
}

fn delta(delta: &Part, block_type: &str) {
    match block_type {
        "text" => delta.has(&[("type", OneOf(&["text_delta", "citations_delta"]))]),
        "tool_use" => delta.has(&[("type", OneOf(&["input_json_delta"]))]),
        "thinking" => delta.has(&[("type", OneOf(&["thinking_delta", "signature_delta"]))]),
        _ => {}
    }
    match delta.text("type") {
        "text_delta" => delta.has(&[("text", Text)]),
        "input_json_delta" => _ = delta.needs(Check::ArgumentsForm, "partial_json", Text),
        _ => {}
    }
}
