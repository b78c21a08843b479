//! Requests and replies, the same for every wire format.

use schemalect_normalizer::{Compiled, CompiledTool};
use serde::Serialize;
use serde_json::{Value, json};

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

/// What the answer's text has to be.
#[derive(Clone, Debug, Default)]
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
pub enum Choice {
    /// The model decides.
    #[default]
    Auto,
    /// This one, by its wire name.
    Tool(String),
}

/// One turn of a conversation.
#[derive(Clone, Debug, PartialEq)]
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

    /// The arguments where a wire needs an object; an empty one if they are broken.
    pub fn arguments_object(&self) -> Value {
        self.arguments
            .parse()
            .ok()
            .filter(Value::is_object)
            .unwrap_or_else(|| json!({}))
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
pub struct TokenUsage {
    /// In the request.
    pub input: u64,
    /// In the reply, reasoning included.
    pub output: u64,
}

impl std::ops::AddAssign for TokenUsage {
    fn add_assign(&mut self, other: TokenUsage) {
        (self.input, self.output) = (
            self.input.saturating_add(other.input),
            self.output.saturating_add(other.output),
        );
    }
}

impl TokenUsage {
    /// Takes the counts that an event has. Streams repeat them, and the last is right.
    pub(super) fn update(&mut self, usage: &Value, input: &str, output: &str) {
        self.input = usage[input].as_u64().unwrap_or(self.input);
        self.output = usage[output].as_u64().unwrap_or(self.output);
    }
}

/// What a model answered.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reply {
    /// The answer, without reasoning.
    pub text: String,
    /// The model's words, if it declined in a field of their own.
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
    pub(super) fn end(&mut self, reason: &Value, ending_of: fn(&str) -> Ending) {
        if let Some(reason) = reason.as_str().filter(|reason| !reason.is_empty()) {
            (self.ending, self.reason) = (Some(ending_of(reason)), reason.to_owned());
        }
    }
}
