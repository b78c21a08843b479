//! What a provider's word for an ending means.
//!
//! One table serves all wires, since gateways pass on the words of the provider behind them.

use super::Ending;

const COMPLETE: &[&str] = &[
    "stop",
    "completed",
    "end_turn",
    "stop_sequence",
    "eos",
    "eos_token",
    "tool_calls",
    "tool_use",
    "function_call",
];
const PAUSED: &[&str] = &["pause_turn", "compaction"];

/// Parts of words, so that `IMAGE_SAFETY` and `content_filter: RECITATION` are known too. The first
/// that matches counts.
const FAILURES: &[(Ending, &[&str])] = &[
    (
        Ending::Malformed,
        &[
            "malformed",
            "error",
            "failed",
            "insufficient_system_resource",
            "unexpected_tool_call",
            "too_many_tool_calls",
            "missing_thought_signature",
        ],
    ),
    (
        Ending::Refused,
        &[
            "refus",
            "filter",
            "safety",
            "policy",
            "guardrail",
            "moderation",
            "block",
            "prohibited",
            "recitation",
            "sensitive",
            "spii",
            "model_armor",
            "jailbreak",
            "language",
            "escalation",
            "pup_limited",
            "image_",
        ],
    ),
    (
        Ending::Truncated,
        // Gemini's `CONTINUATION` is its limit on the tokens of one request.
        &[
            "length",
            "max_tokens",
            "max_output_tokens",
            "token_limit",
            "context_window",
            "continuation",
            "timeout",
            "abort",
            "cancel",
        ],
    ),
];

impl Ending {
    /// The ending that a word stands for, in any case; `None` if we do not know it.
    pub(super) fn named(reason: &str) -> Option<Ending> {
        let reason = reason.to_lowercase();
        if COMPLETE.contains(&reason.as_str()) {
            return Some(Ending::Complete);
        }
        if PAUSED.contains(&reason.as_str()) {
            return Some(Ending::Paused);
        }
        FAILURES
            .iter()
            .find(|(_, parts)| parts.iter().any(|part| reason.contains(part)))
            .map(|&(ending, _)| ending)
    }
}
