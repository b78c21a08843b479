//! The value that is asked for, and the way in which it is asked for.

use std::sync::Arc;

use schemalect_normalizer::{
    Compiled, CompiledTool, DecodeError, Decoded, FieldError, Layer, Nulls, Role, Treatment,
    push_step,
};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{CallError, Client, setup_error};
use crate::wire::{Choice, Reply, Request, ResponseFormat};
use crate::{Mode, Purpose, StrictTools, Wire};

type Rule<T> = Arc<dyn Fn(&T) -> Vec<FieldError> + Send + Sync>;

/// A schema to get values of, and the type that they are read into.
pub struct Output<T> {
    schema: String,
    name: String,
    description: Option<String>,
    strict: bool,
    mode: Option<Mode>,
    /// Whether the schema was made from a Rust type.
    is_typed: bool,
    pub(super) corrections: u32,
    rules: Vec<Rule<T>>,
}

impl<T> Clone for Output<T> {
    fn clone(&self) -> Self {
        let Output {
            schema,
            name,
            description,
            rules,
            ..
        } = self;
        Output {
            schema: schema.clone(),
            name: name.clone(),
            description: description.clone(),
            rules: rules.clone(),
            ..*self
        }
    }
}

impl Output<Value> {
    /// Values of a JSON Schema.
    pub fn raw(schema: &Value) -> Self {
        Output::with_schema(schema, "answer")
    }
}

impl<T: JsonSchema + DeserializeOwned> Output<T> {
    /// Values of a Rust type.
    pub fn of() -> Self {
        Output {
            is_typed: true,
            ..Output::with_schema(schemars::schema_for!(T).as_value(), &T::schema_name())
        }
    }
}

impl<T: DeserializeOwned> Output<T> {
    fn with_schema(schema: &Value, name: &str) -> Self {
        let (schema, name) = (schema.to_string(), name.to_owned());
        Output {
            schema,
            name,
            description: None,
            strict: true,
            mode: None,
            is_typed: false,
            corrections: 1,
            rules: Vec::new(),
        }
    }

    /// What the model sees the value called.
    pub fn name(self, name: impl Into<String>) -> Self {
        Output {
            name: name.into(),
            ..self
        }
    }

    /// What the model is told that the value is.
    pub fn description(self, text: impl Into<String>) -> Self {
        Output {
            description: Some(text.into()),
            ..self
        }
    }

    /// Whether the provider is asked to enforce the schema, as it is by default.
    pub fn strict(self, strict: bool) -> Self {
        Output { strict, ..self }
    }

    /// A way to ask other than the best that the profile has.
    pub fn mode(self, mode: Mode) -> Self {
        Output {
            mode: Some(mode),
            ..self
        }
    }

    /// How often a faulty reply goes back to the model with its errors. The default is once.
    pub fn corrections(self, corrections: u32) -> Self {
        Output {
            corrections,
            ..self
        }
    }

    /// Adds a business rule, which runs after validation and returns every fault that it finds.
    /// For an array it runs on each element.
    pub fn rule(mut self, rule: impl Fn(&T) -> Vec<FieldError> + Send + Sync + 'static) -> Self {
        self.rules.push(Arc::new(rule));
        self
    }

    /// Reads a valid value, which stands at `at` in the reply, and applies the rules.
    pub(super) fn read(&self, value: &Value, at: &str, raw: &str) -> Result<T, DecodeError> {
        let failed = |layer, mut errors: Vec<FieldError>| {
            for error in &mut errors {
                error.path.insert_str(0, at);
            }
            DecodeError::new(layer, errors, raw)
        };
        let typed = deserialize(value).map_err(|error| failed(Layer::Validate, vec![error]))?;
        let broken: Vec<FieldError> = self.rules.iter().flat_map(|rule| rule(&typed)).collect();
        if broken.is_empty() {
            Ok(typed)
        } else {
            Err(failed(Layer::BusinessRule, broken))
        }
    }

    /// Reads a valid array, with the faults of all its elements together.
    pub(super) fn read_all(&self, decoded: &Decoded) -> Result<Vec<T>, DecodeError> {
        let (mut values, mut failure) = (Vec::new(), None::<DecodeError>);
        for (index, element) in decoded.value.as_array().into_iter().flatten().enumerate() {
            match (self.read(element, &format!("/{index}"), ""), &mut failure) {
                (Ok(value), _) => values.push(value),
                (Err(error), Some(first)) => first.errors.extend(error.errors),
                (Err(error), None) => {
                    failure = Some(DecodeError::new(error.layer, error.errors, &decoded.raw))
                }
            }
        }
        failure.map_or(Ok(values), Err)
    }
}

/// A Rust type can refuse what its schema allows, such as an integer that is too large for it.
pub(super) fn deserialize<T: DeserializeOwned>(value: &Value) -> Result<T, FieldError> {
    serde_path_to_error::deserialize(value).map_err(|error| {
        let mut path = String::new();
        error
            .path()
            .iter()
            .for_each(|step| push_step(&mut path, step.to_string().trim_matches(['[', ']'])));
        FieldError::new(path, error.inner().to_string())
    })
}

/// How one call asks for its value.
pub(super) struct Plan {
    pub mode: Mode,
    pub schema: Compiled,
}

impl Plan {
    /// The text that holds the value. A model may answer in words in spite of a forced tool.
    pub fn text<'r>(&self, reply: &'r Reply) -> &'r str {
        reply
            .calls
            .first()
            .filter(|_| self.mode == Mode::Tool)
            .map_or(&reply.text, |call| call.arguments_text())
    }
}

impl Client {
    /// The schema as a call would send it, for an array of it or not, and streamed or not.
    pub fn compiled<T>(
        &self,
        output: &Output<T>,
        is_array: bool,
        stream: bool,
    ) -> Result<Compiled, CallError> {
        Ok(self
            .plan(
                output,
                is_array,
                &mut Request {
                    stream,
                    ..Request::default()
                },
            )?
            .schema)
    }

    /// serde reads `null` and absence alike, so a Rust type merges them unless the user has chosen.
    pub(super) fn nulls(&self, is_typed: bool) -> Nulls {
        match self.profile.options().nulls {
            Nulls::Auto if is_typed => Nulls::LikeSerde,
            chosen => chosen,
        }
    }

    /// Picks a mode, compiles the schema for it, and puts both into the request.
    pub(super) fn plan<T>(
        &self,
        output: &Output<T>,
        is_array: bool,
        request: &mut Request,
    ) -> Result<Plan, CallError> {
        let api = self.profile.api();
        let has_flag = matches!(self.wire, Wire::OpenaiChat | Wire::OpenaiResponses)
            && api.strict_tools == StrictTools::Flag;
        let is_possible = |mode: &Mode| match mode {
            Mode::Schema => {
                (api.streams_schema || !request.stream)
                    && (output.strict || has_flag || !api.strict_output)
            }
            Mode::Json => !matches!(self.wire, Wire::AnthropicMessages | Wire::BedrockConverse),
            Mode::Tool | Mode::Prompt => true,
        };
        let mode = output
            .mode
            .or_else(|| api.modes.iter().copied().find(is_possible))
            .unwrap_or(Mode::Prompt);
        let mut dialect = match mode {
            Mode::Schema if output.strict || !has_flag => self.profile.dialect(Purpose::Output),
            Mode::Tool if output.strict => self.profile.dialect(Purpose::Tool),
            _ => self.profile.dialect(Purpose::PlainTool),
        }
        .clone();
        if dialect.role == Role::Tool {
            dialect.role = Role::ObjectOutput;
        }
        dialect.options.nulls = self.nulls(output.is_typed);
        let compile = if is_array {
            Compiled::array_of
        } else {
            Compiled::from_text
        };
        let schema = compile(&output.schema, &dialect)
            .and_then(Compiled::for_decoding)
            .map_err(|error| setup_error(format!("the schema cannot be used: {error}")))?;

        let (name, description) = (legal_name(&output.name), output.description.clone());
        let is_schema_unseen = matches!(mode, Mode::Json | Mode::Prompt)
            || mode == Mode::Schema && api.schema_in_prompt;
        let has_no_description_field =
            mode == Mode::Schema && matches!(self.wire, Wire::AnthropicMessages | Wire::Gemini);
        let told = description
            .clone()
            .filter(|_| is_schema_unseen || has_no_description_field);
        let asked = is_schema_unseen.then(|| {
            format!(
                "Answer with only a JSON value of this JSON Schema:\n{}",
                schema.wire_text()
            )
        });
        request.system = [request.system.take(), told, asked]
            .into_iter()
            .flatten()
            .reduce(|all, next| format!("{all}\n\n{next}"));
        let strict = dialect.treatment == Treatment::Enforced;
        match mode {
            Mode::Schema => {
                request.format = ResponseFormat::Schema {
                    name,
                    description,
                    schema: schema.clone(),
                    strict,
                }
            }
            Mode::Json => request.format = ResponseFormat::Json,
            Mode::Prompt => {}
            Mode::Tool => {
                request.choice = Choice::Tool(name.clone());
                let (wire_name, schema) = (name.clone(), schema.clone());
                request.tools = vec![CompiledTool {
                    position: 0,
                    name,
                    wire_name,
                    description,
                    strict,
                    schema,
                    changes: Vec::new(),
                }];
            }
        }
        Ok(Plan { mode, schema })
    }
}

/// A name that every provider takes. Nothing has to map it back.
fn legal_name(name: &str) -> String {
    let letters = name
        .chars()
        .skip_while(|letter| !letter.is_ascii_alphabetic());
    let legal: String = letters
        .map(|letter| {
            if letter.is_ascii_alphanumeric() {
                letter
            } else {
                '_'
            }
        })
        .take(64)
        .collect();
    if legal.is_empty() {
        "answer".to_owned()
    } else {
        legal
    }
}
