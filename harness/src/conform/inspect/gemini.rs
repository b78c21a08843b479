//! The envelope and the stream of Gemini, whose chunks have the form of a whole reply.

use super::Envelope;
use super::part::Kind::{Count, List, Name, Object, OneOf, Text};
use super::part::{Log, Part};
use crate::conform::Check;

/// A whole reply is a stream of one chunk, which fails `end_check` if it never finishes.
pub(super) fn chunks(chunks: &[Part], end_check: Check, log: &Log) -> Envelope {
    let mut envelope = Envelope::default();
    let mut has_finished = false;
    for chunk in chunks {
        chunk.may_have(&[
            ("candidates", List),
            ("modelVersion", Text),
            ("responseId", Text),
        ]);
        envelope.keep_id_under(chunk, "responseId");
        let candidates = chunk.each("candidates");
        for candidate in &candidates {
            let has_content = content(candidate);
            if has_finished && has_content && candidates.len() == 1 && candidate.count("index") == 0
            {
                candidate.fail(Check::EventOrder, "no content after the finish reason");
            }
            if candidate.is_set("finishReason") {
                has_finished = true;
                finish(candidate);
            }
        }
        has_finished |= chunk.get("promptFeedback").is_set("blockReason");
    }
    if !has_finished {
        log.fail(end_check, "a candidate with a `finishReason`", "none");
    }
    let with_usage = chunks
        .iter()
        .rfind(|chunk| chunk.value["usageMetadata"]["totalTokenCount"].is_u64());
    if let Some(chunk) = with_usage.or(chunks.last()) {
        envelope.answer_tokens = usage(chunk);
    }
    envelope
}

/// Says whether the candidate has text or a call.
fn content(candidate: &Part) -> bool {
    candidate.may_have(&[("content", Object), ("index", Count)]);
    let content = candidate.get("content");
    content.may_have(&[("parts", List)]);
    let mut has_content = false;
    for part in content.each("parts") {
        content.has(&[("role", OneOf(&["model"]))]);
        part.may_have(&[("text", Text), ("functionCall", Object)]);
        has_content |= !part.text("text").is_empty() || part.is_set("functionCall");
        let call = part.get("functionCall");
        if call.is_set("args") {
            call.needs(Check::CallName, "name", Name);
            call.needs(Check::ArgumentsForm, "args", Object);
        }
    }
    has_content
}

/// The list of reasons grows every few months, so only their form is asked for.
fn finish(candidate: &Part) {
    let reason = candidate.text("finishReason");
    if reason.is_empty() || reason.contains(char::is_lowercase) || reason.ends_with("_UNSPECIFIED")
    {
        candidate
            .get("finishReason")
            .fail(Check::FinishReason, "a word such as \"STOP\"");
    }
}

/// Gives the tokens of the answer. A count of 0 is left out on this wire.
fn usage(chunk: &Part) -> Option<u64> {
    let usage = chunk.usage("usageMetadata", &["promptTokenCount", "totalTokenCount"])?;
    let parts = [
        "promptTokenCount",
        "candidatesTokenCount",
        "thoughtsTokenCount",
        "toolUsePromptTokenCount",
    ];
    usage.needs_sum("totalTokenCount", &parts);
    Some(usage.count("candidatesTokenCount"))
}
