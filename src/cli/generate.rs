//! `schemalect generate`.

use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::Args;
use schemalect::client::{Attempt, CallError, CallErrorKind, Client, Generated, Output, Prompt};
use schemalect::{Mode, Options};
use serde_json::{Value, json};

use super::endpoint::{Endpoint, block_on};
use super::input::Input;
use super::options::{NullsChoice, Reading, Repairs, Target, TextOrJson};
use super::{Outcome, io};

/// Ask a model for a value of a schema, and print it validated
#[derive(Args)]
#[command(
    after_help = "Example:\n  schemalect generate --target openai --model gpt-4o-mini --schema event.json \"Lunch on Friday\""
)]
pub struct Generate {
    /// What to ask, or - for standard input
    prompt: String,
    #[command(flatten)]
    target: Target,
    /// The schema of the answer
    #[arg(long, short, value_name = "FILE")]
    schema: PathBuf,
    /// The schema describes one element of an array
    #[arg(long)]
    array: bool,
    /// Print JSON Patch operations as they come, or with --array an element a line
    #[arg(long, conflicts_with = "format")]
    stream: bool,
    /// Instructions for the model
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// Ask by schema, tool, json or prompt, in place of the best that the provider has
    #[arg(long)]
    mode: Option<Mode>,
    /// Do not ask the provider to enforce the schema
    #[arg(long)]
    no_strict: bool,
    /// The most tokens to generate
    #[arg(long, value_name = "N")]
    max_tokens: Option<u32>,
    #[command(flatten)]
    nulls: NullsChoice,
    #[command(flatten)]
    repairs: Repairs,
    #[command(flatten)]
    reading: Reading,
    #[command(flatten)]
    endpoint: Endpoint,
    /// With json, print {"value", "mode", "usage", "trace"} or {"error", "kind", "errors", "raw"}
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

impl Generate {
    pub(super) fn run(self) -> Result<Outcome> {
        // What is no schema is refused as it is read, unless `--input schema` says that it is one.
        let options = Options {
            repairs: !self.repairs.no_repairs,
            refuses_lookalikes: false,
            ..self.nulls.options()
        };
        let client = self.endpoint.client(
            self.target.profile(options)?,
            self.target
                .model
                .as_deref()
                .context("name a model with --model")?,
        );
        let input = Input::load(&self.schema, &self.reading)?;
        let [subject] = &input.document.subjects[..] else {
            bail!("{} must hold one schema", input.name())
        };
        let schema = subject.spec.schema.parse()?;
        let output = self
            .mode
            .into_iter()
            .fold(Output::raw(&schema).strict(!self.no_strict), Output::mode);
        let prompt = Prompt::new(if self.prompt == "-" {
            io::read("-".as_ref())?
        } else {
            self.prompt.clone()
        });
        let prompt = self.max_tokens.into_iter().fold(
            self.system.iter().fold(prompt, Prompt::system),
            Prompt::max_tokens,
        );
        let error = match block_on(self.ask(&client, &output, prompt)) {
            Ok(()) => return Ok(Outcome::Success),
            Err(error) => error.downcast::<CallError>()?,
        };
        match self.format {
            TextOrJson::Json => io::print_json(
                &json!({"error": error.message, "kind": error.kind, "errors": error.errors, "raw": error.raw}),
            )?,
            TextOrJson::Text => io::note(format_args!("error[{}]: {}", error.kind, error.message)),
        }
        Ok(if error.kind == CallErrorKind::Setup {
            Outcome::BadInput
        } else {
            Outcome::Finding
        })
    }

    async fn ask(&self, client: &Client, output: &Output<Value>, prompt: Prompt) -> Result<()> {
        match (self.stream, self.array) {
            (false, false) => self.print(&client.generate_object(output, prompt).await?),
            (false, true) => self.print(&client.generate_array(output, prompt).await?),
            (true, false) => {
                let mut stream = client.stream_object(output, prompt).await?;
                while let Some(patches) = stream.next_patches().await? {
                    io::print_lines(patches)?;
                }
                note_trace(&stream.finish().await?.trace);
                Ok(())
            }
            (true, true) => {
                let mut stream = client.stream_array(output, prompt).await?;
                while let Some(element) = stream.next().await? {
                    io::print(element)?;
                }
                note_trace(&stream.finish().await?.trace);
                Ok(())
            }
        }
    }

    fn print(&self, generated: &Generated<impl serde::Serialize>) -> Result<()> {
        if self.format == TextOrJson::Json {
            return io::print_json(generated);
        }
        note_trace(&generated.trace);
        io::print_json(&generated.value)
    }
}

fn note_trace(trace: &[Attempt]) {
    for attempt in trace {
        io::note_reading("", &attempt.repairs, &attempt.unchecked);
    }
}
