//! What holds on every wire of a reply and its request: the token limit, the tool choice, the text.

use std::collections::HashSet;

use schemalect_normalizer::parse_value;
use schemalect_providers::request::{SlotKind, ToolChoice};
use schemalect_providers::wire::{Ending, Reply};

use super::part::Log;
use super::{Asked, Envelope};
use crate::conform::{Blame, Check, Finding};

/// What a server takes out of the model's text, if its parsers suit the chat template.
const TEMPLATE_TOKENS: [&str; 9] = [
    "</think>",
    "<|im_end|>",
    "<|eot_id|>",
    "<|endoftext|>",
    "<|channel|>",
    "<|tool_call",
    "<end_of_turn>",
    "[TOOL_CALLS]",
    "<｜tool▁call",
];
/// A model may write this although it has no tool to call, or write it too badly to be parsed.
const CALL_TAG: &str = "<tool_call>";
/// From this many tokens on, a full context may explain a cut.
const SMALLEST_CONTEXT: u64 = 500;

pub(super) fn tokens(reply: &Reply, envelope: &Envelope, asked: &Asked, log: &Log) {
    let Some(answer_tokens) = envelope.answer_tokens else {
        return;
    };
    let has_answer = !reply.text.is_empty() || !reply.calls.is_empty();
    let usage = reply.tokens;
    if reply.ending == Some(Ending::Complete)
        && has_answer
        && (usage.input == 0 || usage.output == 0)
    {
        let got = format!("{} and {}", usage.input, usage.output);
        log.fail(Check::Usage, "some tokens of input and of output", got);
    }
    let Some(limit) = asked.request.token_limit() else {
        return;
    };
    let got = |count| format!("{:?} after {count} tokens", reply.reason);
    // A hosted tool or a further choice starts the count afresh.
    let has_one_count = !asked.has_hosted_tools() && asked.body["n"].as_u64() <= Some(1);
    match reply.ending {
        Some(_) if answer_tokens > limit.saturating_mul(2) && has_one_count => {
            log.fail(
                Check::TokenLimit,
                format!("at most {limit} tokens"),
                got(answer_tokens),
            );
        }
        Some(Ending::Complete) if answer_tokens >= limit && has_one_count => {
            let expected = format!("the finish reason for a cut, at the limit of {limit}");
            log.fail(Check::TokenLimit, expected, got(answer_tokens));
        }
        // OpenAI counts no tokens of reasoning that is cut.
        Some(Ending::Truncated) if has_answer && usage.output < limit / 2 => {
            let finding = Finding::new(
                Check::TokenLimit,
                format!("no cut far below {limit}"),
                got(usage.output),
            );
            let may_be_full = usage.input.saturating_add(usage.output) >= SMALLEST_CONTEXT;
            log.add(finding.blaming(if may_be_full {
                Blame::Undecided
            } else {
                Blame::Endpoint
            }));
        }
        _ => {}
    }
}

pub(super) fn calls(reply: &Reply, asked: &Asked, log: &Log) {
    let names: Vec<&str> = reply.calls.iter().map(|call| &*call.name).collect();
    let mut ids = HashSet::new();
    if let Some(call) = reply.calls.iter().find(|call| !ids.insert(&call.id)) {
        log.fail(
            Check::DistinctCallIds,
            "another id for each call",
            format!("{:?} twice", call.id),
        );
    }
    let got = if names.is_empty() {
        format!("no call, and the text {:?}", reply.text)
    } else {
        format!("calls of {names:?}")
    };
    if names.len() > 1 && !asked.request.allows_parallel_calls() {
        log.fail(Check::SingleCall, "at most one call", &got);
    }
    // A reply that was cut may not have come to its call, and a hosted tool's is not among them.
    let lacks_call =
        names.is_empty() && reply.ending == Some(Ending::Complete) && !asked.has_hosted_tools();
    match asked.request.choice() {
        ToolChoice::Nothing if !names.is_empty() => log.fail(Check::ChoiceNone, "no call", got),
        ToolChoice::Any if lacks_call => log.fail(Check::ChoiceRequired, "a call", got),
        ToolChoice::Tool(name) => {
            let chosen = asked.request.chosen_tools();
            if lacks_call || names.iter().any(|name| !chosen.contains(name)) {
                log.fail(Check::ChoiceNamed, format!("a call of {name:?}"), got);
            }
        }
        _ => {}
    }
}

pub(super) fn markup(reply: &Reply, asked: &Asked, log: &Log) {
    // A model may repeat what its prompt has.
    let is_leaked =
        |markup: &str| reply.text.contains(markup) && !asked.body.to_string().contains(markup);
    let finding = |markup| {
        Finding::new(
            Check::LeakedMarkup,
            format!("text without {markup}"),
            format!("{:?}", reply.text),
        )
    };
    if let Some(token) = TEMPLATE_TOKENS.into_iter().find(|token| is_leaked(token)) {
        log.add(finding(token));
    } else if is_leaked(CALL_TAG) {
        let blame = if has_unparsed_call(&reply.text, asked) {
            Blame::Endpoint
        } else {
            Blame::Undecided
        };
        log.add(finding(CALL_TAG).blaming(blame));
    }
}

/// Whether a text has a well-written call that the request allows, which the server should have parsed.
fn has_unparsed_call(text: &str, asked: &Asked) -> bool {
    let call = text
        .split(CALL_TAG)
        .nth(1)
        .and_then(|rest| rest.split_once("</tool_call>"));
    let Some(Ok(call)) = call.map(|(call, _)| parse_value(call)) else {
        return false;
    };
    let mut slots = asked.request.slots().iter();
    asked.request.choice() != ToolChoice::Nothing
        && call["arguments"].is_object()
        && slots.any(|slot| slot.kind == SlotKind::Tool && call["name"] == slot.name)
}

impl Asked<'_> {
    pub(super) fn has_hosted_tools(&self) -> bool {
        self.request
            .slots()
            .iter()
            .any(|slot| slot.kind == SlotKind::Hosted)
    }
}
