//! The envelope and the stream of Ollama's `/api/chat`, whose lines have the form of a whole reply.

use super::Envelope;
use super::part::Kind::{Boolean, List, Name, Object, OneOf, Text};
use super::part::{Log, Part};
use crate::conform::Check;

/// A whole reply is a stream of one line, which fails `end_check` if it is not `done`.
pub(super) fn lines(lines: &[Part], end_check: Check, log: &Log) -> Envelope {
    for line in lines {
        line.has(&[
            ("model", Name),
            ("created_at", Name),
            ("message", Object),
            ("done", Boolean),
        ]);
        message(&line.get("message"));
    }
    let Some(end) = lines.iter().position(|line| line.value["done"] == true) else {
        log.fail(end_check, "`\"done\": true`", "none");
        return Envelope::default();
    };
    if let Some(late) = lines.get(end + 1) {
        late.fail(Check::Terminator, "nothing after the line that is `done`");
    }
    let last = &lines[end];
    last.needs(
        Check::FinishReason,
        "done_reason",
        OneOf(&["stop", "length"]),
    );
    // A count of 0 is left out on this wire.
    Envelope {
        answer_tokens: Some(last.count("eval_count")),
        ..Envelope::default()
    }
}

fn message(message: &Part) {
    message.has(&[("role", OneOf(&["assistant"])), ("content", Text)]);
    message.may_have(&[("thinking", Text), ("tool_calls", List)]);
    for call in message.each("tool_calls") {
        let function = call.get("function");
        function.needs(Check::CallName, "name", Name);
        function.needs(Check::ArgumentsForm, "arguments", Object);
    }
}
