//! Getting one value, or an array of them, in one piece.

use schemalect_normalizer::{Change, DecodeError, Decoded, FieldError, Repair};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{CallError, Client, Output, Prompt};
use crate::Mode;
use crate::wire::{Message, Reply, TokenUsage, ToolResult};

/// A value that meets its schema and the caller's rules.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Generated<T> {
    /// The value.
    pub value: T,
    /// The way in which it was asked for.
    pub mode: Mode,
    /// The tokens of all attempts.
    pub usage: TokenUsage,
    /// Each reply, of which the last gave the value.
    pub trace: Vec<Attempt>,
}

/// One reply of the model.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Attempt {
    /// What it wrote.
    pub raw: String,
    /// What was repaired in it.
    pub repairs: Vec<Repair>,
    /// The mends of a faulty schema that left one of its constraints unchecked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<Change>,
    /// Why it went back to the model.
    pub errors: Vec<FieldError>,
}

impl From<Decoded> for Attempt {
    fn from(decoded: Decoded) -> Self {
        Attempt {
            raw: decoded.raw,
            repairs: decoded.repairs,
            unchecked: decoded.unchecked.to_vec(),
            errors: Vec::new(),
        }
    }
}

impl Client {
    /// Gets one value.
    pub async fn generate_object<T: DeserializeOwned>(
        &self,
        output: &Output<T>,
        prompt: impl Into<Prompt>,
    ) -> Result<Generated<T>, CallError> {
        self.generate(output, false, prompt.into(), |decoded| {
            output.read(&decoded.value, "", &decoded.raw)
        })
        .await
    }

    /// Gets an array, of which `output` describes one element.
    pub async fn generate_array<T: DeserializeOwned>(
        &self,
        output: &Output<T>,
        prompt: impl Into<Prompt>,
    ) -> Result<Generated<Vec<T>>, CallError> {
        self.generate(output, true, prompt.into(), |decoded| {
            output.read_all(decoded)
        })
        .await
    }

    async fn generate<T, V>(
        &self,
        output: &Output<T>,
        is_array: bool,
        Prompt {
            mut request,
            cancel,
        }: Prompt,
        read: impl Fn(&Decoded) -> Result<V, DecodeError>,
    ) -> Result<Generated<V>, CallError> {
        let (plan, guard) = (
            self.plan(output, is_array, &mut request)?,
            self.guard(&cancel),
        );
        let (mut usage, mut trace) = (TokenUsage::default(), Vec::new());
        loop {
            let reply = self.complete(&request, &guard).await?;
            usage += reply.tokens;
            match plan
                .schema
                .decode(plan.text(&reply))
                .and_then(|decoded| Ok((read(&decoded)?, decoded)))
            {
                Ok((value, decoded)) => {
                    trace.push(decoded.into());
                    return Ok(Generated {
                        value,
                        mode: plan.mode,
                        usage,
                        trace,
                    });
                }
                Err(error) if trace.len() >= output.corrections as usize => {
                    return Err(error.into());
                }
                Err(error) => {
                    request.messages.extend(correction(reply, &error));
                    trace.push(Attempt {
                        raw: error.raw,
                        repairs: Vec::new(),
                        unchecked: Vec::new(),
                        errors: error.errors,
                    });
                }
            }
        }
    }
}

/// The faulty reply, and what is wrong with it.
fn correction(reply: Reply, error: &DecodeError) -> Vec<Message> {
    let content = format!(
        "That answer cannot be used. Give it again, whole, with these faults corrected:\n{}",
        bullets(&error.errors)
    );
    let results: Vec<_> = reply
        .calls
        .iter()
        .map(|call| ToolResult {
            call: call.clone(),
            content: content.clone(),
            is_error: true,
        })
        .collect();
    match results.is_empty() {
        // Providers refuse an empty turn.
        true if reply.text.trim().is_empty() => Vec::new(),
        true => vec![Message::Assistant(reply), Message::User(content)],
        false => vec![Message::Assistant(reply), Message::Results(results)],
    }
}

pub(super) fn bullets(errors: &[FieldError]) -> String {
    errors
        .iter()
        .map(|error| format!("- {error}"))
        .collect::<Vec<_>>()
        .join("\n")
}
