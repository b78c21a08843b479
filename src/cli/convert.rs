//! `schemalect encode` and `schemalect decode`.

use std::io::BufRead;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use clap::Args;
use schemalect::{Change, Compiled, DecodeError, FieldError, InputKind, Layer, Options, Repair};
use serde::Serialize;
use serde_json::Value;

use super::input::Input;
use super::options::{Reading, Repairs, SchemaOptions, Target, TextOrJson};
use super::{Outcome, io};

/// Map a value to the form in which the model would give it
#[derive(Args)]
#[command(
    after_help = "Example:\n  schemalect encode value.json --schema event.json --target openai"
)]
pub struct Encode {
    #[command(flatten)]
    common: Common,
}

/// Map a model's reply back to the schema's own shape, and validate it
#[derive(Args)]
#[command(
    after_help = "Example:\n  schemalect decode reply.txt --schema event.json --target openai"
)]
pub struct Decode {
    #[command(flatten)]
    common: Common,
    /// Print JSON Patch operations as the text comes, or with --array an element a line
    #[arg(long, conflicts_with_all = ["lines", "format"])]
    stream: bool,
    #[command(flatten)]
    repairs: Repairs,
}

#[derive(Args)]
struct Common {
    /// The input, or - for standard input
    #[arg(default_value = "-")]
    path: PathBuf,
    /// The schema as you wrote it, not the normalized one
    #[arg(
        long,
        short,
        value_name = "FILE",
        required_unless_present = "tools",
        conflicts_with = "tools"
    )]
    schema: Option<PathBuf>,
    /// The tools as you wrote them, for the arguments of a call
    #[arg(long, value_name = "FILE", requires = "name")]
    tools: Option<PathBuf>,
    /// The name by which the model called the tool
    #[arg(long, value_name = "WIRE_NAME", requires = "tools")]
    name: Option<String>,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    schemas: SchemaOptions,
    /// The schema describes one element of an array
    #[arg(long, conflicts_with = "tools")]
    array: bool,
    /// Read an input a line, and print {"value": ...} or {"error": ...} a line
    #[arg(long)]
    lines: bool,
    /// With json, print {"value", "repairs", "unchecked"} or {"error", "layer", "errors"}
    #[arg(long, default_value = "text")]
    format: TextOrJson,
}

/// The result for one input, as scripts read it.
#[derive(Serialize)]
#[serde(untagged)]
enum Answer {
    Value {
        value: Value,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        repairs: Vec<Repair>,
        #[serde(skip_serializing_if = "Vec::is_empty")]
        unchecked: Vec<Change>,
    },
    Error {
        error: String,
        layer: Layer,
        errors: Vec<FieldError>,
    },
}

#[derive(Serialize)]
struct Named<'n> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'n str>,
    #[serde(flatten)]
    answer: Answer,
}

impl Answer {
    fn outcome(&self) -> Outcome {
        if matches!(self, Answer::Value { .. }) {
            Outcome::Success
        } else {
            Outcome::Finding
        }
    }
}

impl Encode {
    pub(super) fn run(self) -> Result<Outcome> {
        self.common
            .run(self.common.schemas.nulls.options(), |compiled, text| {
                match schemalect::parse_value(text).map(|value| compiled.encode(&value)) {
                    Ok(Ok(value)) => Answer::Value {
                        value,
                        repairs: Vec::new(),
                        unchecked: Vec::new(),
                    },
                    Ok(Err(error)) => Answer::Error {
                        error: error.to_string(),
                        layer: Layer::Validate,
                        errors: error.errors,
                    },
                    Err(error) => Answer::Error {
                        error: error.to_string(),
                        layer: Layer::Parse,
                        errors: vec![error],
                    },
                }
            })
    }
}

impl Decode {
    fn options(&self) -> Options {
        Options {
            repairs: !self.repairs.no_repairs,
            ..self.common.schemas.nulls.options()
        }
    }

    fn stream(&self) -> Result<()> {
        let (mut decoder, mut input) = (
            self.common.compile(self.options())?.0.stream(),
            io::open(&self.common.path)?,
        );
        if !self.common.array {
            decoder.collect_patches();
        }
        loop {
            let piece = input
                .fill_buf()
                .with_context(|| io::name_of(&self.common.path))?;
            let length = piece.len();
            match length {
                0 => {
                    let decoded = decoder.finish()?;
                    io::note_reading("", &decoded.repairs, &decoded.unchecked);
                }
                _ => decoder.push(piece)?,
            }
            input.consume(length);
            io::print_lines(decoder.take_patches())?;
            while self.common.array
                && let Some(element) = decoder.next_element()
            {
                io::print(element?.value)?;
            }
            if length == 0 {
                return Ok(());
            }
        }
    }

    pub(super) fn run(self) -> Result<Outcome> {
        if self.stream {
            let Err(error) = self.stream() else {
                return Ok(Outcome::Success);
            };
            let DecodeError { layer, errors, .. } = error.downcast()?;
            note_errors(layer, &errors);
            return Ok(Outcome::Finding);
        }
        self.common.run(self.options(), |compiled, text| {
            match compiled.decode(text) {
                Ok(decoded) => Answer::Value {
                    value: decoded.value,
                    repairs: decoded.repairs,
                    unchecked: decoded.unchecked.to_vec(),
                },
                Err(error) => Answer::Error {
                    error: error.to_string(),
                    layer: error.layer,
                    errors: error.errors,
                },
            }
        })
    }
}

impl Common {
    /// The schema, and the name as written if it is a tool's.
    fn compile(&self, options: Options) -> Result<(Compiled, Option<String>)> {
        let file = self
            .schema
            .as_ref()
            .or(self.tools.as_ref())
            .context("give --schema or --tools")?;
        ensure!(
            *file != *"-" || self.path != *"-",
            "the schema and the input cannot both be standard input"
        );
        let kind = self
            .schemas
            .reading
            .input
            .or(self.tools.as_ref().map(|_| InputKind::Tools));
        let input = Input::load(
            file,
            &Reading {
                input: kind,
                ..self.schemas.reading.clone()
            },
        )?;
        let compiled = input
            .document
            .compile(&self.target.profile(options)?, self.schemas.purpose())
            .with_context(|| input.name())?;
        let tools = &compiled.toolset;
        let tool = match (&self.name, compiled.schema, &tools.tools[..]) {
            (None, Some(element), _) if self.array => {
                let list = Compiled::array_of(element.schema().source_text(), element.dialect());
                return Ok((list.with_context(|| input.name())?, None));
            }
            (None, Some(schema), _) => {
                return Ok((schema.for_decoding().with_context(|| input.name())?, None));
            }
            (None, None, [only]) => only,
            (None, None, _) => bail!(
                "{} holds tools; pick one with --tools and --name",
                input.name()
            ),
            (Some(name), ..) => tools.by_wire_name(name).with_context(|| {
                let known: Vec<&str> = tools
                    .tools
                    .iter()
                    .map(|tool| tool.wire_name.as_str())
                    .collect();
                format!(
                    "no tool in {} goes by `{name}`; the names are: {}",
                    input.name(),
                    known.join(", ")
                )
            })?,
        };
        Ok((
            tool.schema
                .clone()
                .for_decoding()
                .with_context(|| input.name())?,
            Some(tool.name.clone()),
        ))
    }

    fn run(
        &self,
        options: Options,
        convert: impl Fn(&Compiled, &str) -> Answer,
    ) -> Result<Outcome> {
        let (compiled, tool) = self.compile(options)?;
        let convert = |text: &str| Named {
            name: tool.as_deref(),
            answer: convert(&compiled, text),
        };
        if self.lines {
            return io::map_lines(&self.path, |_, line, out| {
                let named = convert(line);
                *out = serde_json::to_string(&named).unwrap_or_default();
                named.answer.outcome()
            });
        }
        let named = convert(&io::read(&self.path)?);
        let answer = &named.answer;
        match answer {
            _ if self.format == TextOrJson::Json => io::print_json(&named)?,
            Answer::Value {
                value,
                repairs,
                unchecked,
            } => {
                io::print_json(value)?;
                if let Some(name) = named
                    .name
                    .filter(|&name| self.name.as_ref().is_some_and(|wire| wire != name))
                {
                    io::note(format_args!("the tool is `{name}`"));
                }
                io::note_reading("", repairs, unchecked);
            }
            Answer::Error { layer, errors, .. } => note_errors(*layer, errors),
        }
        Ok(answer.outcome())
    }
}

fn note_errors(layer: Layer, errors: &[FieldError]) {
    errors
        .iter()
        .for_each(|error| io::note(format_args!("error[{layer}]: {error}")));
}
