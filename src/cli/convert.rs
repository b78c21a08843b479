//! `schemalect encode` and `schemalect decode`.

use std::io::BufRead;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use clap::Args;
use schemalect::{
    Change, Compiled, DecodeError, FieldError, InputKind, Layer, Options, Repair, StreamDecoder,
};
use schemalect_normalizer::parse_value;
use schemalect_project::{Input, Operation, Pick, Picked, file};
use serde::Serialize;
use serde_json::Value;

use super::options::{Repairs, SchemaOptions, Target, TextOrJson};
use super::{Outcome, io, mcp};

/// Map a value to the form in which the model would give it
#[derive(Args)]
#[command(
    after_help = "Example:\n  schemalect encode value.json --schema event.json --target openai"
)]
pub struct Encode {
    #[command(flatten)]
    conversion: Conversion,
}

/// Map a model's reply back to the schema's own shape, and validate it
#[derive(Args)]
#[command(
    after_help = "Example:\n  schemalect decode reply.txt --schema event.json --target openai"
)]
pub struct Decode {
    #[command(flatten)]
    conversion: Conversion,
    /// Print JSON Patch operations as the text comes, or with --array an element a line
    #[arg(long, conflicts_with_all = ["lines", "format"])]
    stream: bool,
    /// Also print what a string gains while it is open, as operations named append
    #[arg(long, requires = "stream", conflicts_with = "array")]
    growing: bool,
    /// For an OpenAPI operation, give the method, path, query, headers and body that the call means
    #[arg(long, requires = "tools", conflicts_with = "stream")]
    split: bool,
    #[command(flatten)]
    repairs: Repairs,
}

/// What to convert, and by which schema.
#[derive(Args)]
struct Conversion {
    /// The input, or - for standard input
    #[arg(default_value = "-")]
    path: PathBuf,
    /// The schema as you wrote it, not the normalized one
    #[arg(
        long,
        short,
        value_name = "FILE",
        required_unless_present = "toolset",
        conflicts_with = "toolset"
    )]
    schema: Option<PathBuf>,
    /// The tools as you wrote them, or an OpenAPI document, for the arguments of a call
    #[arg(long, value_name = "FILE", group = "toolset", requires = "name")]
    tools: Option<PathBuf>,
    /// An MCP server that has the tools: its name in schemalect.toml, its command line or its URL
    #[arg(long, value_name = "SERVER", group = "toolset", requires = "name")]
    mcp: Option<String>,
    /// The name by which the model called the tool
    #[arg(long, value_name = "WIRE_NAME", requires = "toolset")]
    name: Option<String>,
    #[command(flatten)]
    target: Target,
    #[command(flatten)]
    schemas: SchemaOptions,
    /// The schema describes one element of an array
    #[arg(long, conflicts_with = "toolset")]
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

/// An answer, with the tool's name as written if the schema is a tool's.
#[derive(Serialize)]
struct NamedAnswer<'n> {
    #[serde(skip_serializing_if = "Option::is_none")]
    name: Option<&'n str>,
    #[serde(flatten)]
    answer: Answer,
}

impl Answer {
    fn of_encoding(schema: &Compiled, text: &str) -> Self {
        let value = match parse_value(text) {
            Ok(value) => value,
            Err(error) => {
                return Answer::Error {
                    error: error.to_string(),
                    layer: Layer::Parse,
                    errors: vec![error],
                };
            }
        };
        match schema.encode(&value) {
            Ok(value) => Answer::Value {
                value,
                repairs: Vec::new(),
                unchecked: Vec::new(),
            },
            Err(error) => Answer::Error {
                error: error.to_string(),
                layer: Layer::Validate,
                errors: error.errors,
            },
        }
    }

    fn of_decoding(schema: &Compiled, text: &str) -> Self {
        match schema.decode(text) {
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
    }

    fn split_by(mut self, operation: &Operation) -> Self {
        if let Answer::Value { value, .. } = &mut self {
            match operation.split(value) {
                Ok(call) => *value = serde_json::json!(call),
                Err(cause) => {
                    let error = cause.to_string();
                    return Answer::Error {
                        errors: vec![FieldError::new("", &error)],
                        error,
                        layer: Layer::Validate,
                    };
                }
            }
        }
        self
    }

    fn outcome(&self) -> Outcome {
        match self {
            Answer::Value { .. } => Outcome::Success,
            Answer::Error { .. } => Outcome::Finding,
        }
    }
}

impl Encode {
    pub(super) fn run(self) -> Result<Outcome> {
        let picked = self
            .conversion
            .pick(self.conversion.schemas.nulls.options())?;
        self.conversion.run(&picked, Answer::of_encoding)
    }
}

impl Decode {
    pub(super) fn run(self) -> Result<Outcome> {
        let picked = self.conversion.pick(Options {
            repairs: !self.repairs.no_repairs,
            ..self.conversion.schemas.nulls.options()
        })?;
        if self.split {
            let operation = picked
                .operation
                .as_ref()
                .context("--split needs an OpenAPI document")?;
            return self.conversion.run(&picked, |schema, text| {
                Answer::of_decoding(schema, text).split_by(operation)
            });
        }
        if !self.stream {
            return self.conversion.run(&picked, Answer::of_decoding);
        }
        let Err(error) = self.decode_stream(&picked.schema) else {
            return Ok(Outcome::Success);
        };
        // A faulty reply is a finding. Any other error is passed on.
        let DecodeError { layer, errors, .. } = error.downcast()?;
        note_errors(layer, &errors);
        Ok(Outcome::Finding)
    }

    fn decode_stream(&self, schema: &Compiled) -> Result<()> {
        let path = &self.conversion.path;
        let mut input = file::open(path)?;
        let mut decoder = schema.stream();
        if !self.conversion.array {
            decoder.collect_patches();
        }
        loop {
            let piece = input.fill_buf().with_context(|| file::name_of(path))?;
            if piece.is_empty() {
                break;
            }
            let length = piece.len();
            decoder.push(piece)?;
            input.consume(length);
            self.print_progress(&mut decoder)?;
        }
        let decoded = decoder.finish()?;
        io::note_reading("", &decoded.repairs, &decoded.unchecked);
        self.print_progress(&mut decoder)
    }

    /// Prints the elements or the patches that have come since the last call.
    fn print_progress(&self, decoder: &mut StreamDecoder) -> Result<()> {
        if !self.conversion.array {
            let mut patches = decoder.take_patches();
            if self.growing {
                patches.extend(decoder.take_growth());
            }
            return io::print_lines(patches);
        }
        while let Some(element) = decoder.next_element() {
            io::print(element?.value)?;
        }
        Ok(())
    }
}

impl Conversion {
    fn input(&self) -> Result<Input> {
        if let Some(server) = &self.mcp {
            return mcp::load_alone(server);
        }
        let schema_path = self.schema.as_ref().or(self.tools.as_ref());
        let schema_path = schema_path.context("give --schema or --tools")?;
        ensure!(
            !(file::is_stdin(schema_path) && file::is_stdin(&self.path)),
            "the schema and the input cannot both be standard input"
        );
        let mut read_options = self.schemas.files.options();
        if self.tools.is_some() {
            read_options.kind.get_or_insert(InputKind::Tools);
        }
        Ok(Input::load(schema_path, &read_options)?)
    }

    fn pick(&self, options: Options) -> Result<Picked> {
        let input = self.input()?;
        let pick = match &self.name {
            Some(name) => Pick::Tool(name),
            None if self.array => Pick::Array,
            None => Pick::Schema,
        };
        Ok(input.pick(
            pick,
            &self.target.profile(options)?,
            self.schemas.assumptions(),
        )?)
    }

    fn run(&self, picked: &Picked, convert: impl Fn(&Compiled, &str) -> Answer) -> Result<Outcome> {
        let convert = |text: &str| NamedAnswer {
            name: picked.tool.as_deref(),
            answer: convert(&picked.schema, text),
        };
        if self.lines {
            return io::map_lines(&self.path, |_, line, out| {
                let named = convert(line);
                *out = serde_json::to_string(&named).expect("each key of an answer is a string");
                named.answer.outcome()
            });
        }
        let named = convert(&file::read(&self.path)?);
        match self.format {
            TextOrJson::Json => io::print_json(&named)?,
            TextOrJson::Text => self.print_text(&named)?,
        }
        Ok(named.answer.outcome())
    }

    fn print_text(&self, named: &NamedAnswer) -> Result<()> {
        match &named.answer {
            Answer::Value {
                value,
                repairs,
                unchecked,
            } => {
                io::print_json(value)?;
                if let Some(name) = named.name
                    && let Some(wire_name) = &self.name
                    && wire_name != name
                {
                    io::note(format_args!("the tool is `{name}`"));
                }
                io::note_reading("", repairs, unchecked);
            }
            Answer::Error { layer, errors, .. } => note_errors(*layer, errors),
        }
        Ok(())
    }
}

fn note_errors(layer: Layer, errors: &[FieldError]) {
    for error in errors {
        io::note(format_args!("error[{layer}]: {error}"));
    }
}
