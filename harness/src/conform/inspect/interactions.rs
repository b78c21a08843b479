//! The envelope and the stream of Gemini's Interactions API.

use super::Envelope;
use super::blocks::Blocks;
use super::part::Kind::{List, Name, Object, OneOf, Text};
use super::part::{Log, Part};
use crate::conform::Check;

const ENDINGS: &[&str] = &[
    "completed",
    "requires_action",
    "incomplete",
    "failed",
    "cancelled",
    "budget_exceeded",
    "requires_continuation",
];

pub(super) fn whole(interaction: &Part) -> Envelope {
    interaction.may_have(&[("steps", List)]);
    let steps = interaction.each("steps");
    steps.iter().for_each(step);
    let has_calls = steps
        .iter()
        .any(|step| step.text("type") == "function_call");
    Envelope {
        id: interaction.text("id").to_owned(),
        answer_tokens: ending(interaction, has_calls),
    }
}

fn step(step: &Part) {
    step.has(&[("type", Name)]);
    match step.text("type") {
        "model_output" => {
            step.may_have(&[("content", List)]);
            for part in step.each("content") {
                part.has(&[("type", Name)]);
                if part.text("type") == "text" {
                    part.has(&[("text", Text)]);
                }
            }
        }
        "function_call" => {
            step.needs(Check::CallId, "id", Name);
            step.needs(Check::CallName, "name", Name);
            step.needs(Check::ArgumentsForm, "arguments", Object);
        }
        _ => {}
    }
}

/// Checks the status and the usage, and gives the tokens of the answer.
fn ending(interaction: &Part, has_calls: bool) -> Option<u64> {
    // An interaction that is not stored may have an empty id.
    interaction.may_have(&[("id", Text), ("model", Text)]);
    interaction.needs(Check::FinishReason, "status", OneOf(ENDINGS));
    let status = interaction.get("status");
    match interaction.text("status") {
        "completed" if has_calls => status.fail(Check::FinishForCalls, "\"requires_action\""),
        "requires_action" if !has_calls => {
            status.fail(Check::FinishForCalls, "\"completed\", as no tool is called")
        }
        _ => {}
    }
    let usage = interaction.usage("usage", &["total_input_tokens", "total_tokens"])?;
    usage.needs_sum(
        "total_tokens",
        &[
            "total_input_tokens",
            "total_output_tokens",
            "total_thought_tokens",
            "total_tool_use_tokens",
        ],
    );
    Some(usage.count("total_output_tokens"))
}

pub(super) fn stream(events: &[Part], log: &Log) -> Envelope {
    let mut envelope = Envelope::default();
    let mut steps = Blocks::new("index");
    let mut has_ended = false;
    for (position, event) in events
        .iter()
        .filter(|event| event.value != "[DONE]")
        .enumerate()
    {
        let kind = event.text("event_type");
        event.has(&[("event_type", Name)]);
        if let Some(name) = event.event_name.filter(|&name| name != kind) {
            log.fail(Check::EventName, format!("`event: {kind}`"), name);
        }
        if position == 0 && kind != "interaction.created" {
            event.fail(Check::EventOrder, "`interaction.created`");
        } else if has_ended {
            event.fail(Check::Terminator, "nothing after `interaction.completed`");
        }
        let interaction = event.get("interaction");
        envelope.keep_id(&interaction);
        match kind {
            "step.start" => {
                let started = event.get("step");
                step(&started);
                steps.open(event, started.text("type"));
                steps.has_calls |= started.text("type") == "function_call";
            }
            "step.delta" => {
                if let Some(step_type) = steps.type_of(event) {
                    delta(&event.get("delta"), step_type);
                }
            }
            "step.stop" => steps.close(event),
            "interaction.completed" => {
                has_ended = true;
                if matches!(interaction.text("status"), "completed" | "requires_action") {
                    steps.needs_all_closed(event, "step.stop");
                }
                envelope.answer_tokens = ending(&interaction, steps.has_calls);
            }
            _ => {}
        }
    }
    if !has_ended {
        log.fail(
            Check::Terminator,
            "`interaction.completed`",
            "the end of the response",
        );
    }
    envelope
}

fn delta(delta: &Part, step_type: &str) {
    delta.has(&[("type", Name)]);
    if step_type == "function_call" {
        delta.has(&[("type", OneOf(&["arguments_delta"]))]);
        if delta.is_set("arguments") {
            delta.needs(Check::ArgumentsForm, "arguments", Text);
        }
    } else if delta.text("type") == "text" {
        delta.has(&[("text", Text)]);
    }
}
