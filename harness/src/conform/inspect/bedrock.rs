//! The envelope and the stream of Bedrock Converse.

use super::Envelope;
use super::blocks::{Blocks, Stages, finish_for_calls};
use super::part::Kind::{Count, List, Name, Object, OneOf, Text};
use super::part::{Log, Part};
use crate::conform::Check;

const STOP_REASONS: &[&str] = &[
    "end_turn",
    "tool_use",
    "max_tokens",
    "stop_sequence",
    "guardrail_intervened",
    "content_filtered",
    "malformed_model_output",
    "malformed_tool_use",
    "model_context_window_exceeded",
];

pub(super) fn whole(body: &Part) -> Envelope {
    let message = body.get("output").get("message");
    message.has(&[("role", OneOf(&["assistant"])), ("content", List)]);
    let mut has_calls = false;
    for block in message.each("content") {
        block.may_have(&[("text", Text)]);
        if block.is_set("toolUse") {
            has_calls |= call_start(&block.get("toolUse"));
            block
                .get("toolUse")
                .needs(Check::ArgumentsForm, "input", Object);
        }
    }
    finish(body, has_calls);
    metadata(body)
}

/// Says whether the call is the client's to run.
fn call_start(call: &Part) -> bool {
    call.needs(Check::CallId, "toolUseId", Name);
    call.needs(Check::CallName, "name", Name);
    call.text("type") != "server_tool_use"
}

fn finish(holder: &Part, has_calls: bool) {
    holder.needs(Check::FinishReason, "stopReason", OneOf(STOP_REASONS));
    finish_for_calls(holder, "stopReason", has_calls);
}

fn metadata(holder: &Part) -> Envelope {
    holder.get("metrics").has(&[("latencyMs", Count)]);
    let Some(usage) = holder.usage("usage", &["inputTokens", "outputTokens", "totalTokens"]) else {
        return Envelope::default();
    };
    usage.needs_sum(
        "totalTokens",
        &[
            "inputTokens",
            "outputTokens",
            "cacheReadInputTokens",
            "cacheWriteInputTokens",
        ],
    );
    Envelope {
        answer_tokens: Some(usage.count("outputTokens")),
        ..Envelope::default()
    }
}

pub(super) fn stream(events: &[Part], log: &Log) -> Envelope {
    let mut envelope = Envelope::default();
    let mut blocks = Blocks::new("contentBlockIndex");
    let mut stages = Stages::new(["messageStart", "messageStop", "metadata"]);
    for event in events {
        let name = event.event_name.unwrap_or_default();
        match name {
            "messageStart" => event.has(&[("role", OneOf(&["assistant"]))]),
            "contentBlockStart" => {
                blocks.open(event, "started");
                let start = event.get("start");
                if start.is_set("toolUse") {
                    blocks.has_calls |= call_start(&start.get("toolUse"));
                }
            }
            "contentBlockDelta" => delta(event, &mut blocks),
            // An empty block of text has only this event.
            "contentBlockStop" => {
                if blocks.is_new(event) {
                    blocks.open(event, "text");
                }
                blocks.close(event);
            }
            "messageStop" => {
                blocks.needs_all_closed(event, "contentBlockStop");
                finish(event, blocks.has_calls);
            }
            "metadata" => envelope = metadata(event),
            "" => event.fail(Check::EventName, "a frame with the header `:event-type`"),
            _ => continue,
        }
        stages.read(event, name);
    }
    if let Some(last) = stages.missing_end() {
        log.fail(Check::Terminator, last, "the end of the response");
    }
    envelope
}

fn delta(event: &Part, blocks: &mut Blocks) {
    event.has(&[("delta", Object)]);
    let delta = event.get("delta");
    delta.may_have(&[("text", Text)]);
    if delta.is_set("toolUse") {
        delta
            .get("toolUse")
            .needs(Check::ArgumentsForm, "input", Text);
    } else if blocks.is_new(event) {
        // Text and reasoning have no event that starts them.
        blocks.open(event, "text");
    }
    blocks.type_of(event);
}
