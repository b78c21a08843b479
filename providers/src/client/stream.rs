//! Getting a value while it is written. What was handed out cannot be taken back, so a faulty
//! stream is an error and does not go back to the model.

use schemalect_normalizer::{Decoded, Patch, StreamDecoder};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::output::Plan;
use super::transport::Turn;
use super::{CallError, Client, Generated, Output, Prompt};
use crate::Mode;
use crate::wire::TokenUsage;

/// A reply on its way through the decoder.
struct Flow {
    plan: Plan,
    turn: Turn,
    decoder: StreamDecoder,
    /// How much of the reply's text the decoder has had.
    fed: usize,
    end: Option<Result<(Decoded, TokenUsage), CallError>>,
}

impl Flow {
    /// Reads until the decoder has had more text. Returns whether the stream goes on.
    async fn advance(&mut self) -> Result<bool, CallError> {
        if self.end.is_none() {
            self.end = self.read().await.transpose();
        }
        self.end.as_ref().map_or(Ok(true), |end| {
            end.as_ref().map(|_| false).map_err(Clone::clone)
        })
    }

    async fn read(&mut self) -> Result<Option<(Decoded, TokenUsage)>, CallError> {
        while self.turn.advance().await? {
            let reply = self.turn.reply();
            let text = if self.plan.mode == Mode::Tool {
                reply.calls.first().map_or("", |call| &call.arguments)
            } else {
                &reply.text
            };
            if text.len() > self.fed {
                self.decoder
                    .push(&text[std::mem::replace(&mut self.fed, text.len())..])?;
                return Ok(None);
            }
        }
        let reply = self.turn.answer().await?;
        self.decoder
            .push(self.plan.text(&reply).get(self.fed..).unwrap_or_default())?;
        Ok(Some((self.decoder.finish()?, reply.tokens)))
    }

    async fn finish<V>(
        mut self,
        read: impl FnOnce(&Decoded) -> Result<V, CallError>,
    ) -> Result<Generated<V>, CallError> {
        let (decoded, usage) = loop {
            match self.end.take() {
                Some(end) => break end?,
                None => _ = self.advance().await,
            }
        };
        Ok(Generated {
            value: read(&decoded)?,
            mode: self.plan.mode,
            usage,
            trace: vec![decoded.into()],
        })
    }
}

/// One value while it is written.
pub struct ObjectStream<T> {
    flow: Flow,
    output: Output<T>,
}

impl<T: DeserializeOwned> ObjectStream<T> {
    /// The value so far, in the user's shape and not yet validated; `None` at the end.
    pub async fn next(&mut self) -> Result<Option<&Value>, CallError> {
        while self.flow.advance().await? {
            if self.flow.decoder.partial().is_some() {
                return Ok(self.flow.decoder.partial());
            }
        }
        Ok(None)
    }

    /// The next JSON Patch operations that build the value; `None` at the end. Use this from the
    /// start, in place of [`next`](Self::next).
    pub async fn next_patches(&mut self) -> Result<Option<Vec<Patch>>, CallError> {
        self.flow.decoder.collect_patches();
        loop {
            let (goes_on, patches) = (self.flow.advance().await?, self.flow.decoder.take_patches());
            if !patches.is_empty() || !goes_on {
                return Ok(Some(patches).filter(|patches| !patches.is_empty()));
            }
        }
    }

    /// Reads to the end, and gives the validated value.
    pub async fn finish(self) -> Result<Generated<T>, CallError> {
        self.flow
            .finish(|decoded| Ok(self.output.read(&decoded.value, "", &decoded.raw)?))
            .await
    }
}

/// An array while it is written.
pub struct ElementStream<T> {
    flow: Flow,
    output: Output<T>,
    count: usize,
}

impl<T: DeserializeOwned> ElementStream<T> {
    /// The next element, validated, as soon as it closes; `None` once the whole array is in.
    pub async fn next(&mut self) -> Result<Option<T>, CallError> {
        let mut goes_on = true;
        loop {
            if let Some(element) = self.flow.decoder.next_element() {
                self.count += 1;
                return Ok(Some(self.output.read(
                    &element?.value,
                    &format!("/{}", self.count - 1),
                    "",
                )?));
            }
            if !goes_on {
                return Ok(None);
            }
            goes_on = self.flow.advance().await?;
        }
    }

    /// Reads to the end, and gives the whole array.
    pub async fn finish(self) -> Result<Generated<Vec<T>>, CallError> {
        self.flow
            .finish(|decoded| Ok(self.output.read_all(decoded)?))
            .await
    }
}

impl Client {
    /// Streams one value.
    pub async fn stream_object<T: DeserializeOwned>(
        &self,
        output: &Output<T>,
        prompt: impl Into<Prompt>,
    ) -> Result<ObjectStream<T>, CallError> {
        Ok(ObjectStream {
            flow: self.flow(output, false, prompt.into()).await?,
            output: output.clone(),
        })
    }

    /// Streams an array, of which `output` describes one element.
    pub async fn stream_array<T: DeserializeOwned>(
        &self,
        output: &Output<T>,
        prompt: impl Into<Prompt>,
    ) -> Result<ElementStream<T>, CallError> {
        Ok(ElementStream {
            flow: self.flow(output, true, prompt.into()).await?,
            output: output.clone(),
            count: 0,
        })
    }

    async fn flow<T>(
        &self,
        output: &Output<T>,
        is_array: bool,
        mut prompt: Prompt,
    ) -> Result<Flow, CallError> {
        prompt.request.stream = true;
        let plan = self.plan(output, is_array, &mut prompt.request)?;
        let turn = self
            .begin(&prompt.request, &self.guard(&prompt.cancel))
            .await?;
        Ok(Flow {
            decoder: plan.schema.stream(),
            plan,
            turn,
            fed: 0,
            end: None,
        })
    }
}
