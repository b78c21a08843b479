//! A streamed reply on its way through the decoder. The public streams are views of it.
//!
//! All state lives in [`Incoming`], and none in a future, so waiting can be given up at any time.

use std::future::poll_fn;
use std::task::{Context, Poll, ready};

use schemalect_normalizer::{DecodeError, Decoded, StreamDecoder};

use super::plan::Plan;
use super::turn::{Progress, Turn};
use super::{CallError, Client, Generated, Method, Output, Prompt};
use crate::Mode;
use crate::wire::TokenUsage;

/// A reply that is being read and decoded.
pub(super) struct Incoming {
    plan: Plan,
    turn: Turn,
    pub decoder: StreamDecoder,
    /// How much of the reply's text the decoder has had.
    fed_bytes: usize,
    state: State,
}

enum State {
    Arriving,
    /// The whole reply is in, and meets the schema.
    Complete {
        decoded: Decoded,
        usage: TokenUsage,
    },
    Failed(CallError),
}

impl Incoming {
    /// Sends the request, and waits for the response to begin.
    pub async fn start<T>(
        client: &Client,
        output: &Output<T>,
        method: Method,
        prompt: Prompt,
    ) -> Result<Self, CallError> {
        let Prompt {
            mut request,
            cancel,
        } = prompt;
        let plan = client.plan(output, method, &mut request)?;
        let turn = client.begin(&request, &client.guard(&cancel)).await?;
        Ok(Incoming {
            decoder: plan.schema.stream(),
            plan,
            turn,
            fed_bytes: 0,
            state: State::Arriving,
        })
    }

    pub fn is_complete(&self) -> bool {
        matches!(self.state, State::Complete { .. })
    }

    /// Reads until the decoder has had more text. Once the reply is over, each call gives the same
    /// end or the same error.
    pub fn poll_advance(&mut self, context: &mut Context<'_>) -> Poll<Result<Progress, CallError>> {
        if let State::Arriving = self.state {
            self.state = ready!(self.poll_text(context)).unwrap_or_else(State::Failed);
        }
        Poll::Ready(match &self.state {
            State::Arriving => Ok(Progress::More),
            State::Complete { .. } => Ok(Progress::Ended),
            State::Failed(error) => Err(error.clone()),
        })
    }

    /// Gives the decoder the next new text, and says where the reply stands then.
    fn poll_text(&mut self, context: &mut Context<'_>) -> Poll<Result<State, CallError>> {
        while ready!(self.turn.poll_advance(context))? == Progress::More {
            let reply = self.turn.reply();
            let text = match self.plan.mode {
                Mode::Tool => reply.calls.first().map_or("", |call| &call.arguments),
                _ => &reply.text,
            };
            if text.len() > self.fed_bytes {
                self.decoder.push(&text[self.fed_bytes..])?;
                self.fed_bytes = text.len();
                return Poll::Ready(Ok(State::Arriving));
            }
        }
        Poll::Ready(self.complete())
    }

    /// Validates the reply, whose response has ended.
    fn complete(&mut self) -> Result<State, CallError> {
        let reply = self.turn.finish()?;
        let reply = self.turn.usable(reply)?;
        // The answer can be shorter than what was fed, as arguments of `null` become `{}`.
        if let Some(rest) = self.plan.answer_text(&reply).get(self.fed_bytes..) {
            self.decoder.push(rest)?;
        }
        Ok(State::Complete {
            decoded: self.decoder.finish()?,
            usage: reply.tokens,
        })
    }

    /// Reads to the end, and gives what `read` makes of the valid reply.
    pub async fn finish<V>(
        mut self,
        read: impl FnOnce(&Decoded) -> Result<V, DecodeError>,
    ) -> Result<Generated<V>, CallError> {
        loop {
            if let State::Complete { decoded, usage } = self.state {
                return Ok(Generated {
                    value: read(&decoded)?,
                    mode: self.plan.mode,
                    usage,
                    trace: vec![decoded.into()],
                });
            }
            poll_fn(|context| self.poll_advance(context)).await?;
        }
    }
}

/// The reply is left out, since a provider may quote the key in it.
impl std::fmt::Debug for Incoming {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Incoming")
            .field("mode", &self.plan.mode)
            .field("fed_bytes", &self.fed_bytes)
            .finish_non_exhaustive()
    }
}
