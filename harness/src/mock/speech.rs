//! What the model says in one choice, before any wire has it.

use schemalect_providers::wire::{Call, Ending};

use super::wire::tokens;

/// What the model says.
pub(super) struct Speech {
    pub text: String,
    pub calls: Vec<Call>,
    pub ending: Ending,
}

impl Speech {
    pub fn text(text: impl Into<String>) -> Self {
        Speech {
            text: text.into(),
            calls: Vec::new(),
            ending: Ending::Complete,
        }
    }

    /// A text, as far as a limit of tokens lets it come.
    pub fn within(text: &str, limit: Option<u64>) -> Self {
        let most_bytes = limit.map_or(usize::MAX, tokens::bytes_in);
        let mut speech = Speech::text(&text[..text.floor_char_boundary(most_bytes)]);
        if text.len() + tokens::bytes_in(1) > most_bytes {
            speech.ending = Ending::Truncated;
        }
        speech
    }

    /// The bytes of the text and of all arguments.
    pub fn length(&self) -> usize {
        let argument_bytes: usize = self.calls.iter().map(|call| call.arguments.len()).sum();
        self.text.len() + argument_bytes
    }

    /// Cuts the last thing said in half, as a token limit would.
    pub fn truncate(&mut self) {
        let last = match self.calls.last_mut() {
            Some(call) => &mut call.arguments,
            None => &mut self.text,
        };
        last.truncate(last.floor_char_boundary(last.len() / 2));
        self.ending = Ending::Truncated;
    }
}
