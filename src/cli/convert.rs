//! `schemalect encode` and `schemalect decode`.

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use schemalect::{Compiled, FieldError, Layer, Repair};
use serde::Serialize;
use serde_json::Value;

use super::options::{Format, Purpose, Target};
use super::{Outcome, io};

/// Map a value to the form in which the model would give it
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect encode value.json --schema event.json --target openai")]
pub struct Encode {
    #[command(flatten)]
    common: Common,
}

/// Map a model's reply back to the schema's own shape, and validate it
#[derive(Args)]
#[command(after_help = "Example:\n  schemalect decode reply.txt --schema event.json --target openai")]
pub struct Decode {
    #[command(flatten)]
    common: Common,
}

#[derive(Args)]
struct Common {
    /// The input, or - for standard input
    #[arg(default_value = "-")]
    path: PathBuf,
    /// The schema as you wrote it, not the normalized one
    #[arg(long, short, value_name = "FILE")]
    schema: PathBuf,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    purpose: Purpose,
    /// Read an input a line, and print {"value": ...} or {"error": ...} a line
    #[arg(long)]
    lines: bool,
    /// With json, print {"value", "repairs"} or {"error", "layer", "errors"}
    #[arg(long, default_value = "text")]
    format: Format,
}

/// The result for one input, as scripts read it.
#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Value {
        value: Value,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        repairs: Vec<Repair>,
    },
    Error {
        error: String,
        layer: Layer,
        errors: Vec<FieldError>,
    },
}

impl Answer {
    fn outcome(&self) -> Outcome {
        if matches!(self, Answer::Value { .. }) { Outcome::Success } else { Outcome::Finding }
    }
}

impl Encode {
    pub(super) fn run(self) -> Result<Outcome> {
        self.common.run(|compiled, text| {
            match schemalect::parse_value(text).map(|value| compiled.encode(&value)) {
                Ok(Ok(value)) => Answer::Value { value, repairs: Vec::new() },
                Ok(Err(error)) => {
                    Answer::Error { error: error.to_string(), layer: Layer::Validate, errors: error.errors }
                }
                Err(error) => {
                    Answer::Error { error: error.to_string(), layer: Layer::Parse, errors: vec![error] }
                }
            }
        })
    }
}

impl Decode {
    pub(super) fn run(self) -> Result<Outcome> {
        self.common.run(|compiled, text| match compiled.decode(text) {
            Ok(decoded) => Answer::Value { value: decoded.value, repairs: decoded.repairs },
            Err(error) => {
                Answer::Error { error: error.to_string(), layer: error.layer, errors: error.errors }
            }
        })
    }
}

impl Common {
    fn compile(&self) -> Result<Compiled> {
        ensure!(
            self.schema != *"-" || self.path != *"-",
            "the schema and the input cannot both be standard input"
        );
        let profile = self.target.profile()?;
        let compiled = Compiled::from_text(&io::read(&self.schema)?, profile.dialect(self.purpose.usage()));
        compiled.with_context(|| io::name_of(&self.schema))
    }

    fn run(&self, convert: impl Fn(&Compiled, &str) -> Answer) -> Result<Outcome> {
        let compiled = self.compile()?;
        if self.lines {
            return io::map_lines(&self.path, |line, out| {
                let answer = convert(&compiled, line);
                *out = serde_json::to_string(&answer).unwrap_or_default();
                answer.outcome()
            });
        }
        let answer = convert(&compiled, &io::read(&self.path)?);
        match &answer {
            _ if self.format == Format::Json => io::print_json(&answer)?,
            Answer::Value { value, repairs } => {
                io::print_json(value)?;
                for Repair { path, kind, from, to } in repairs {
                    io::note(format_args!("repaired: {path}: {from} became {to} [{kind}]"));
                }
            }
            Answer::Error { layer, errors, .. } => {
                errors.iter().for_each(|error| io::note(format_args!("error[{layer}]: {error}")))
            }
        }
        Ok(answer.outcome())
    }
}
