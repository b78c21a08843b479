//! Getting one value, or an array of them, in one piece.

use schemalect_normalizer::{Change, DecodeError, Decoded, FieldError, Repair};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{CallError, Client, Method, Output, Prompt};
use crate::Mode;
use crate::wire::{Call, Message, Reply, TokenUsage, ToolResult};

/// A value that meets its schema and the caller's rules.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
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
#[non_exhaustive]
pub struct Attempt {
    /// What it wrote.
    pub raw: String,
    /// What was repaired in it.
    pub repairs: Vec<Repair>,
    /// The fixes to a faulty schema that left one of its constraints unchecked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<Change>,
    /// Why it went back to the model.
    pub errors: Vec<FieldError>,
}

impl Attempt {
    fn rejected(error: DecodeError) -> Self {
        Attempt {
            raw: error.raw,
            repairs: Vec::new(),
            unchecked: Vec::new(),
            errors: error.errors,
        }
    }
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
    ///
    /// ```no_run
    /// # use schemalect_providers::Profile;
    /// # use schemalect_providers::client::{Client, Output};
    /// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct City {
    ///     name: String,
    /// }
    ///
    /// let client = Client::new(Profile::load("openai")?, "gpt-5.4-mini");
    /// let output = Output::<City>::of();
    /// let city = client.generate_object(&output, "The capital of Peru").await?;
    /// println!("{} cost {} tokens", city.value.name, city.usage.output);
    /// # Ok(()) }
    /// ```
    pub async fn generate_object<T: DeserializeOwned>(
        &self,
        output: &Output<T>,
        prompt: impl Into<Prompt>,
    ) -> Result<Generated<T>, CallError> {
        let read = |decoded: &Decoded| output.read_one(decoded);
        self.generate(output, Method::GenerateObject, prompt.into(), read)
            .await
    }

    /// Gets an array, of which `output` describes one element.
    ///
    /// ```no_run
    /// # use schemalect_providers::Profile;
    /// # use schemalect_providers::client::{Client, Output};
    /// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct City {
    ///     name: String,
    /// }
    ///
    /// let client = Client::new(Profile::load("openai")?, "gpt-5.4-mini");
    /// let output = Output::<City>::of();
    /// for city in client.generate_array(&output, "Three cities in Peru").await?.value {
    ///     println!("{}", city.name);
    /// }
    /// # Ok(()) }
    /// ```
    pub async fn generate_array<T: DeserializeOwned>(
        &self,
        output: &Output<T>,
        prompt: impl Into<Prompt>,
    ) -> Result<Generated<Vec<T>>, CallError> {
        let read = |decoded: &Decoded| output.read_all(decoded);
        self.generate(output, Method::GenerateArray, prompt.into(), read)
            .await
    }

    /// Asks until `read` accepts a reply, or the corrections run out.
    async fn generate<T, V>(
        &self,
        output: &Output<T>,
        method: Method,
        prompt: Prompt,
        read: impl Fn(&Decoded) -> Result<V, DecodeError>,
    ) -> Result<Generated<V>, CallError> {
        let Prompt {
            mut request,
            cancel,
        } = prompt;
        let plan = self.plan(output, method, &mut request)?;
        let guard = self.guard(&cancel);
        let mut usage = TokenUsage::default();
        let mut trace = Vec::new();
        loop {
            let reply = self.complete(&request, &guard).await?;
            usage += reply.tokens;
            let decoded = plan.schema.decode(plan.answer_text(&reply));
            match decoded.and_then(|decoded| Ok((read(&decoded)?, decoded))) {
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
                    trace.push(Attempt::rejected(error));
                }
            }
        }
    }
}

/// The messages that show the model its faulty reply, and say what is wrong with it.
fn correction(reply: Reply, error: &DecodeError) -> Vec<Message> {
    // Providers refuse an empty turn, so the same request is sent again.
    if reply.calls.is_empty() && reply.text.trim().is_empty() {
        return Vec::new();
    }
    let content = format!(
        "That answer cannot be used. Give it again, whole, with these faults corrected:\n{}",
        bullets(&error.errors)
    );
    let feedback = if reply.calls.is_empty() {
        Message::User(content)
    } else {
        // Providers want a result for each call.
        let failed = |call: &Call| ToolResult {
            call: call.clone(),
            content: content.clone(),
            is_error: true,
        };
        Message::Results(reply.calls.iter().map(failed).collect())
    };
    vec![Message::Assistant(reply), feedback]
}

/// The errors as a Markdown list.
pub(super) fn bullets(errors: &[FieldError]) -> String {
    errors
        .iter()
        .map(|error| format!("- {error}"))
        .collect::<Vec<_>>()
        .join("\n")
}
