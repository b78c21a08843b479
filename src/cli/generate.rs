//! `schemalect generate`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::Args;
use schemalect::client::{Attempt, CallError, CallErrorKind, Client, Generated, Output, Prompt};
use schemalect::{Mode, Options};
use schemalect_project::{Input, file};
use serde_json::{Value, json};

use super::endpoint::{Endpoint, block_on};
use super::options::{FileOptions, NullsChoice, Repairs, Target, TextOrJson, by_name};
use super::{Outcome, io};

/// Ask a model for a value of a schema, and print it validated
#[derive(Args)]
#[command(
    after_help = "Example:\n  schemalect generate --target openai --model gpt-5.4-mini --schema event.json \"Lunch on Friday\""
)]
pub struct Generate {
    /// What to ask, or - for standard input
    prompt: String,
    #[command(flatten)]
    target: Target,
    /// The schema of the answer
    #[arg(long, short, value_name = "FILE", required_unless_present = "mcp")]
    schema: Option<PathBuf>,
    /// An MCP server in its place: its name in schemalect.toml, its command line or its URL
    #[arg(long, value_name = "SERVER", conflicts_with = "schema")]
    mcp: Option<String>,
    /// Of several tools, the one whose arguments to ask for
    #[arg(long, value_name = "TOOL")]
    name: Option<String>,
    /// The schema describes one element of an array
    #[arg(long)]
    array: bool,
    /// Print JSON Patch operations as they come, or with --array an element a line
    #[arg(long, conflicts_with = "format")]
    stream: bool,
    /// Instructions for the model
    #[arg(long, value_name = "TEXT")]
    system: Option<String>,
    /// Ask in this way, in place of the best that the provider has
    #[arg(long, value_parser = by_name::<Mode>())]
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
    files: FileOptions,
    #[command(flatten)]
    endpoint: Endpoint,
    /// With json, print {"value", "mode", "usage", "trace"} or {"error", "kind", "errors", "raw"}
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

impl Generate {
    pub(super) fn run(self) -> Result<Outcome> {
        let client = self.client()?;
        let output = self.output()?;
        let prompt = self.prompt()?;
        match block_on(self.ask(&client, &output, prompt)) {
            Ok(()) => Ok(Outcome::Success),
            Err(error) => self.print_failure(&error.downcast()?),
        }
    }

    fn client(&self) -> Result<Client> {
        let profile = self.target.profile(Options {
            repairs: !self.repairs.no_repairs,
            // Reading the file already refuses what is no schema, unless `--input` says it is one.
            refuses_lookalikes: false,
            ..self.nulls.options()
        })?;
        let model = self.target.model.as_deref();
        let model = model.context("name a model with --model")?;
        Ok(self.endpoint.client(profile, model))
    }

    fn output(&self) -> Result<Output<Value>> {
        let input = match &self.mcp {
            Some(server) => super::mcp::load_alone(server)?,
            None => Input::load(
                self.schema.as_ref().context("give --schema or --mcp")?,
                &self.files.options(),
            )?,
        };
        let subjects = input.document.subjects.iter();
        let named = Vec::from_iter(subjects.filter(|subject| {
            self.name
                .as_ref()
                .is_none_or(|name| *name == subject.spec.name)
        }));
        let [subject] = named[..] else {
            bail!(
                "{} must hold one schema, or one tool of the name that --name gives",
                input.name()
            )
        };
        let schema = subject.spec.schema.parse()?;
        let output = Output::raw(&schema).strict(!self.no_strict);
        Ok(match self.mode {
            Some(mode) => output.mode(mode),
            None => output,
        })
    }

    fn prompt(&self) -> Result<Prompt> {
        let mut prompt = Prompt::new(if self.prompt == "-" {
            file::read(Path::new("-"))?
        } else {
            self.prompt.clone()
        });
        if let Some(system) = &self.system {
            prompt = prompt.system(system);
        }
        if let Some(max_tokens) = self.max_tokens {
            prompt = prompt.max_tokens(max_tokens);
        }
        Ok(prompt)
    }

    async fn ask(&self, client: &Client, output: &Output<Value>, prompt: Prompt) -> Result<()> {
        if self.stream {
            self.stream_answer(client, output, prompt).await
        } else if self.array {
            self.print(&client.generate_array(output, prompt).await?)
        } else {
            self.print(&client.generate_object(output, prompt).await?)
        }
    }

    async fn stream_answer(
        &self,
        client: &Client,
        output: &Output<Value>,
        prompt: Prompt,
    ) -> Result<()> {
        if self.array {
            let mut stream = client.stream_array(output, prompt).await?;
            while let Some(element) = stream.next().await? {
                io::print(element)?;
            }
            note_trace(&stream.finish().await?.trace);
        } else {
            let mut stream = client.stream_object(output, prompt).await?;
            while let Some(patches) = stream.next_patches().await? {
                io::print_lines(patches)?;
            }
            note_trace(&stream.finish().await?.trace);
        }
        Ok(())
    }

    fn print(&self, generated: &Generated<impl serde::Serialize>) -> Result<()> {
        if self.format == TextOrJson::Json {
            return io::print_json(generated);
        }
        note_trace(&generated.trace);
        io::print_json(&generated.value)
    }

    fn print_failure(&self, error: &CallError) -> Result<Outcome> {
        match self.format {
            TextOrJson::Json => io::print_json(&json!({
                "error": error.message,
                "kind": error.kind,
                "errors": error.errors,
                "raw": error.raw,
            }))?,
            TextOrJson::Text => io::note(format_args!("error[{}]: {}", error.kind, error.message)),
        }
        Ok(match error.kind {
            CallErrorKind::Setup => Outcome::BadInput,
            _ => Outcome::Finding,
        })
    }
}

fn note_trace(trace: &[Attempt]) {
    for attempt in trace {
        io::note_reading("", &attempt.repairs, &attempt.unchecked);
    }
}
