//! One choice of a reply, before it is put into a wire's words.

use schemalect_providers::wire::{Call, Ending};

use super::tokens;

/// The text of all reasoning.
pub(super) const THOUGHT: &str = "Working out the answer.";
/// The signature of all reasoning. It is valid base64, since SDKs decode it.
pub(super) const SIGNATURE: &str = "bW9jay1zaWduYXR1cmU=";

/// What the model says in one choice.
#[derive(Clone, Debug)]
pub(crate) struct Answer {
    /// The text, or the words of a refusal.
    pub text: String,
    pub calls: Vec<Call>,
    pub ending: Ending,
    /// The characters in each piece of a stream.
    pub piece_length: usize,
}

/// Why the model stopped, as finely as the wires tell it.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Stop {
    Finished,
    CalledTools,
    Truncated,
    Refused,
    Malformed,
}

impl Answer {
    pub(super) fn stop(&self) -> Stop {
        match self.ending {
            Ending::Complete | Ending::Paused if self.calls.is_empty() => Stop::Finished,
            Ending::Complete | Ending::Paused => Stop::CalledTools,
            Ending::Truncated => Stop::Truncated,
            Ending::Refused => Stop::Refused,
            Ending::Malformed => Stop::Malformed,
        }
    }

    /// Whether there are calls and no text.
    pub(super) fn has_only_calls(&self) -> bool {
        !self.calls.is_empty() && self.text.is_empty()
    }

    pub(super) fn output_tokens(&self) -> u64 {
        let argument_bytes: usize = self.calls.iter().map(|call| call.arguments.len()).sum();
        tokens::of_bytes(self.text.len() + argument_bytes)
    }

    /// A text in the pieces in which a stream sends it.
    pub(super) fn pieces<'t>(&self, mut text: &'t str) -> impl Iterator<Item = &'t str> + use<'t> {
        let length = self.piece_length.max(1);
        std::iter::from_fn(move || {
            if text.is_empty() {
                return None;
            }
            let end = match text.char_indices().nth(length) {
                Some((offset, _)) => offset,
                None => text.len(),
            };
            let (piece, rest) = text.split_at(end);
            text = rest;
            Some(piece)
        })
    }
}
