//! What to say to the model, and the settings of one call.

use serde_json::Value;

use super::CancellationToken;
use crate::wire::{Message, Request};

/// What to say to the model. A string is a prompt.
#[derive(Clone, Debug, Default)]
pub struct Prompt {
    pub(super) request: Request,
    pub(super) cancel: CancellationToken,
}

impl Prompt {
    /// One message from the user.
    pub fn new(text: impl Into<String>) -> Self {
        Prompt::conversation(vec![Message::User(text.into())])
    }

    /// A conversation to go on with.
    pub fn conversation(messages: Vec<Message>) -> Self {
        Prompt {
            request: Request {
                messages,
                ..Request::default()
            },
            ..Prompt::default()
        }
    }

    /// The instructions.
    pub fn system(mut self, text: impl Into<String>) -> Self {
        self.request.system = Some(text.into());
        self
    }

    /// The most tokens to generate in one reply.
    pub fn max_tokens(mut self, tokens: u32) -> Self {
        self.request.max_tokens = Some(tokens);
        self
    }

    /// The sampling temperature. None is sent by default, since some models refuse any.
    pub fn temperature(mut self, temperature: f64) -> Self {
        self.request.temperature = Some(temperature);
        self
    }

    /// Members to merge into each request's body, such as a provider's settings for reasoning.
    pub fn extra(mut self, members: Value) -> Self {
        self.request.extra = members;
        self
    }

    /// Ends the call, and tells its tools' handlers, when the token is cancelled.
    pub fn cancel_with(mut self, token: CancellationToken) -> Self {
        self.cancel = token;
        self
    }
}

impl From<&str> for Prompt {
    fn from(text: &str) -> Self {
        Prompt::new(text)
    }
}

impl From<String> for Prompt {
    fn from(text: String) -> Self {
        Prompt::new(text)
    }
}
