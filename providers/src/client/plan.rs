//! Choosing how to ask for a value, and putting its schema into the request.

use schemalect_normalizer::{Compiled, CompiledTool, Dialect, Nulls, Role, Treatment};

use super::output::Origin;
use super::{CallError, Client, Output, setup_error};
use crate::request::legal_output_name;
use crate::wire::{Choice, Reply, Request, ResponseFormat};
use crate::{Assumptions, Mode, Placement, SchemaUse, Wire};

/// One of the client's methods that get a value. Each may send the same schema differently.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Method {
    /// [`Client::generate_object`].
    GenerateObject,
    /// [`Client::generate_array`].
    GenerateArray,
    /// [`Client::stream_object`].
    StreamObject,
    /// [`Client::stream_array`].
    StreamArray,
}

impl Method {
    fn is_streamed(self) -> bool {
        matches!(self, Method::StreamObject | Method::StreamArray)
    }
}

/// How one call asks for its value.
#[derive(Clone, Debug)]
pub struct Plan {
    /// The way of asking.
    pub mode: Mode,
    /// The schema, compiled for that way.
    pub schema: Compiled,
    /// Whether the provider is asked to enforce the schema.
    strict: bool,
}

impl Plan {
    /// The text that holds the value. A model may answer in words in spite of a forced tool.
    pub fn answer_text<'r>(&self, reply: &'r Reply) -> &'r str {
        match reply.calls.first() {
            Some(call) if self.mode == Mode::Tool => call.arguments_text(),
            _ => &reply.text,
        }
    }

    /// Sets the request's response format, or its forced tool.
    fn ask_in<T>(&self, request: &mut Request, output: &Output<T>) {
        let name = legal_output_name(&output.name);
        let description = output.description.clone();
        match self.mode {
            Mode::Schema => {
                request.format = ResponseFormat::Schema {
                    name,
                    description,
                    schema: self.schema.clone(),
                    strict: self.strict,
                };
            }
            Mode::Tool => {
                request.choice = Choice::Tool(name.clone());
                request.tools = vec![CompiledTool {
                    position: 0,
                    wire_name: name.clone(),
                    name,
                    description,
                    strict: self.strict,
                    schema: self.schema.clone(),
                    changes: Vec::new(),
                }];
            }
            Mode::Json => request.format = ResponseFormat::Json,
            Mode::Prompt => {}
        }
    }
}

impl Client {
    /// The schema as one of the client's methods would send it.
    pub fn compiled<T>(&self, output: &Output<T>, method: Method) -> Result<Compiled, CallError> {
        Ok(self.plan(output, method, &mut Request::default())?.schema)
    }

    /// Picks a mode, compiles the schema for it, and puts both into the request.
    pub fn plan<T>(
        &self,
        output: &Output<T>,
        method: Method,
        request: &mut Request,
    ) -> Result<Plan, CallError> {
        let mode = output
            .mode
            .unwrap_or_else(|| self.best_mode(output, method));
        let dialect = self.dialect(output, mode);
        let compiled = match method {
            Method::GenerateObject | Method::StreamObject => {
                self.profile.compile_cached(&output.schema, &dialect)
            }
            Method::GenerateArray | Method::StreamArray => {
                Compiled::array_of(&output.schema, &dialect)
            }
        };
        let schema = compiled
            .and_then(Compiled::for_decoding)
            .map_err(|error| setup_error(format!("the schema cannot be used: {error}")))?;
        let plan = Plan {
            mode,
            schema,
            strict: dialect.treatment == Treatment::Enforced,
        };
        self.add_instructions(request, output, &plan);
        plan.ask_in(request, output);
        Ok(plan)
    }

    /// The first of the profile's modes that suits the call.
    fn best_mode<T>(&self, output: &Output<T>, method: Method) -> Mode {
        let api = self.profile.api();
        let suits = |mode: &Mode| match mode {
            Mode::Schema => {
                let is_always_strict = api.strict_output && !api.has_output_flag();
                (api.streams_schema || !method.is_streamed())
                    && (output.strict || !is_always_strict)
            }
            Mode::Json => !matches!(self.wire, Wire::AnthropicMessages | Wire::BedrockConverse),
            Mode::Tool | Mode::Prompt => true,
        };
        api.modes
            .iter()
            .copied()
            .find(suits)
            .unwrap_or(Mode::Prompt)
    }

    fn dialect<T>(&self, output: &Output<T>, mode: Mode) -> Dialect {
        let placement = match mode {
            Mode::Schema => Placement::new(SchemaUse::Output, Some(output.strict)),
            Mode::Tool => Placement::new(SchemaUse::Tool, Some(output.strict)),
            // The model only reads the schema, as it does a plain tool's.
            Mode::Json | Mode::Prompt => Placement::new(SchemaUse::Tool, Some(false)),
        };
        let mut dialect = self
            .profile
            .dialect_at(placement, Assumptions::default())
            .clone();
        if dialect.role == Role::Tool {
            dialect.role = Role::ObjectOutput;
        }
        dialect.options.nulls = self.nulls(output.origin);
        dialect
    }

    /// serde reads `null` and absence alike, so a Rust type merges them unless the user has chosen.
    pub(super) fn nulls(&self, origin: Origin) -> Nulls {
        match self.profile.options().nulls {
            Nulls::Auto if origin == Origin::RustType => Nulls::LikeSerde,
            chosen => chosen,
        }
    }

    /// Puts the description and the schema into the instructions, if the model would not see them.
    fn add_instructions<T>(&self, request: &mut Request, output: &Output<T>, plan: &Plan) {
        let sees_schema = match plan.mode {
            Mode::Schema => !self.profile.api().schema_in_prompt,
            Mode::Tool => true,
            Mode::Json | Mode::Prompt => false,
        };
        let lacks_description_field = plan.mode == Mode::Schema
            && !matches!(
                self.wire,
                Wire::OpenaiChat | Wire::OpenaiResponses | Wire::BedrockConverse
            );
        let mut add_paragraph = |paragraph: String| {
            request.system = Some(match &request.system {
                Some(earlier) => format!("{earlier}\n\n{paragraph}"),
                None => paragraph,
            });
        };
        if let Some(description) = &output.description
            && (!sees_schema || lacks_description_field)
        {
            add_paragraph(description.clone());
        }
        if !sees_schema {
            let schema = plan.schema.wire_text();
            add_paragraph(format!(
                "Answer with only a JSON value of this JSON Schema:\n{schema}"
            ));
        }
    }
}
