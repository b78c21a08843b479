//! Requests and replies, the same for every wire format.

use schemalect_normalizer::{Compiled, CompiledTool};
use serde::Serialize;
use serde_json::{Value, json};

use super::{CallError, CallErrorKind};

/// One call to a model.
#[derive(Clone, Debug, Default)]
pub struct Request {
    /// The model's name.
    pub model: String,
    /// The instructions.
    pub system: Option<String>,
    /// The conversation so far.
    pub messages: Vec<Message>,
    /// What the answer's text has to be.
    pub format: ResponseFormat,
    /// The tools on offer.
    pub tools: Vec<CompiledTool>,
    /// Whether one of them has to be called.
    pub choice: Choice,
    /// The most tokens to generate.
    pub max_tokens: Option<u32>,
    /// The sampling temperature.
    pub temperature: Option<f64>,
    /// Whether the reply is streamed.
    pub stream: bool,
    /// Members to merge into the body, for what only one provider has.
    pub extra: Value,
}

impl Request {
    /// The value of a body's `stream`, which is left out unless it is `true`.
    pub(super) fn stream_flag(&self) -> Value {
        if self.stream {
            Value::Bool(true)
        } else {
            Value::Null
        }
    }
}

/// What the answer's text has to be.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum ResponseFormat {
    /// Anything.
    #[default]
    Text,
    /// Any JSON object.
    Json,
    /// A value of a schema.
    Schema {
        /// A name that every provider takes.
        name: String,
        /// What the value is.
        description: Option<String>,
        /// The schema.
        schema: Compiled,
        /// Whether to ask for enforcement.
        strict: bool,
    },
}

/// Whether a tool has to be called.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum Choice {
    /// The model decides.
    #[default]
    Auto,
    /// This one, by its wire name.
    Tool(String),
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Message {
    /// What the user says.
    User(String),
    /// An earlier reply, which goes back with its reasoning and signatures.
    Assistant(Reply),
    /// The results of that reply's calls.
    Results(Vec<ToolResult>),
}

/// The result of one tool call.
#[derive(Clone, Debug, PartialEq)]
pub struct ToolResult {
    /// The call that it answers.
    pub call: Call,
    /// The result, or what went wrong.
    pub content: String,
    /// Whether it failed.
    pub is_error: bool,
}

/// A model's call of a tool.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Call {
    /// The provider's id, or one made up where it gave none.
    pub id: String,
    /// The tool's wire name.
    pub name: String,
    /// The arguments' text, not yet mapped back. Empty stands for `{}`.
    pub arguments: String,
}

impl Call {
    /// The arguments' text, with `{}` for none.
    pub fn arguments_text(&self) -> &str {
        if matches!(self.arguments.trim(), "" | "null") {
            "{}"
        } else {
            &self.arguments
        }
    }

    /// The arguments for a wire that needs an object. Broken ones give `{}`, so that a faulty call
    /// can still go back to the model beside its error.
    pub fn arguments_object(&self) -> Value {
        self.arguments
            .parse()
            .ok()
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({}))
    }

    /// Adds a piece of the arguments' text, or arguments that came as a JSON value.
    pub(super) fn append_arguments(&mut self, arguments: &Value) {
        match arguments {
            Value::Null => {}
            Value::String(piece) => self.arguments += piece,
            whole => self.arguments += &whole.to_string(),
        }
    }
}

/// How a reply ended.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    strum::Display,
    strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Ending {
    /// The model finished its answer or its calls.
    Complete,
    /// A limit on tokens cut it short.
    Truncated,
    /// The model declined, or a filter stopped it.
    Refused,
    /// The provider could not make a well-formed answer or call of it.
    Malformed,
    /// The provider wants the turn sent back so that it can go on.
    Paused,
}

/// Tokens used.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct TokenUsage {
    /// In the request.
    pub input: u64,
    /// In the reply, reasoning included.
    pub output: u64,
}

impl std::ops::AddAssign for TokenUsage {
    fn add_assign(&mut self, other: TokenUsage) {
        self.input = self.input.saturating_add(other.input);
        self.output = self.output.saturating_add(other.output);
    }
}

impl TokenUsage {
    /// Takes the counts that an event has. Streams repeat them, and the last is right.
    pub(super) fn update(&mut self, usage: &Value, input_key: &str, output_key: &str) {
        self.input = usage[input_key].as_u64().unwrap_or(self.input);
        self.output = usage[output_key].as_u64().unwrap_or(self.output);
    }
}

/// What a model answered.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    /// The answer, without reasoning.
    pub text: String,
    /// The model's words, if it declined and the wire has a separate field for that.
    pub refusal: String,
    /// Its tool calls.
    pub calls: Vec<Call>,
    /// How it ended; `None` until the provider says.
    pub ending: Option<Ending>,
    /// The provider's own word for the ending.
    pub reason: String,
    /// Tokens used.
    pub tokens: TokenUsage,
    /// The reply's blocks in the wire's own form, with the reasoning and signatures that have to
    /// go back unchanged. Empty in a reply that was written by hand.
    pub blocks: Vec<Value>,
}

impl Reply {
    /// Takes the provider's word for the ending, if the event has one.
    pub(super) fn end(&mut self, reason: &Value, ending_of: fn(&str) -> Ending) {
        if let Some(reason) = reason.as_str().filter(|reason| !reason.is_empty()) {
            self.ending = Some(ending_of(reason));
            self.reason = reason.to_owned();
        }
    }

    /// Adds a call, and gives its position.
    pub(super) fn add_call(&mut self, id: &str, name: &str, arguments: String) -> usize {
        self.calls.push(Call {
            id: id.to_owned(),
            name: name.to_owned(),
            arguments,
        });
        self.calls.len() - 1
    }

    /// The error that its ending stands for, if it is no usable answer.
    pub fn failure(&self) -> Option<CallError> {
        let reason = &self.reason;
        let error = match self.ending? {
            Ending::Complete | Ending::Paused => return None,
            Ending::Refused if !self.refusal.is_empty() => {
                CallError::new(CallErrorKind::Refusal, &self.refusal)
            }
            Ending::Refused => CallError::new(
                CallErrorKind::Refusal,
                format!("the reply was refused or filtered ({reason})"),
            ),
            Ending::Truncated => CallError::new(
                CallErrorKind::Truncated,
                format!("the reply was cut short ({reason})"),
            ),
            Ending::Malformed => CallError::new(
                CallErrorKind::BadGeneration,
                format!("the provider gave the reply up ({reason})"),
            ),
        };
        let written = self.calls.last().map_or(&self.text, |call| &call.arguments);
        Some(error.with_raw(written))
    }
}
