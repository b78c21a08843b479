//! Requests and replies, the same for every wire format.

use schemalect_normalizer::{Compiled, CompiledTool};
use serde::Serialize;
use serde_json::{Value, json};

use super::{CallError, CallErrorKind, chat_reasoning};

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
    /// None. Bedrock's wire cannot say so, and leaves it to the model.
    Nothing,
    /// Any one.
    Any,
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
    /// In the request, those read from or written to a cache included.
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
    /// Takes the provider's word for the ending, if the event has one. `if_unknown` is what a word
    /// that we do not know means on this wire. The first failure stands, whatever follows it.
    pub(super) fn end(&mut self, reason: &Value, if_unknown: Ending) {
        let has_failed = !matches!(self.ending, None | Some(Ending::Complete | Ending::Paused));
        if let Some(reason) = reason.as_str().filter(|reason| !reason.is_empty())
            && !has_failed
        {
            self.ending = Some(Ending::named(reason).unwrap_or(if_unknown));
            self.reason = reason.to_owned();
        }
    }

    /// Whether it has neither text nor calls.
    pub(super) fn is_empty(&self) -> bool {
        self.calls.is_empty() && self.text.trim().is_empty()
    }

    /// Corrects the ending by what the whole reply holds.
    pub(super) fn settle_ending(&mut self) {
        let is_presumed =
            self.ending == Some(Ending::Complete) && Ending::named(&self.reason).is_none();
        if !self.refusal.is_empty() {
            self.ending = Some(Ending::Refused);
        } else if is_presumed && self.is_empty() {
            self.ending = Some(Ending::Malformed);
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
        let reason = match self.reason.as_str() {
            "" => "no reason given",
            reason => reason,
        };
        let ending = self.ending?;
        if let Some(error) = self.only_reasoning(ending, reason) {
            return Some(error);
        }
        let error = match ending {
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

    /// The error for a Chat reply that has reasoning and no answer. A server whose reasoning parser
    /// does not suit the model puts the answer there.
    fn only_reasoning(&self, ending: Ending, reason: &str) -> Option<CallError> {
        let (kind, what) = match ending {
            _ if !self.is_empty() => return None,
            Ending::Complete | Ending::Malformed => (CallErrorKind::BadGeneration, "ended"),
            Ending::Truncated => (CallErrorKind::Truncated, "was cut short"),
            Ending::Refused | Ending::Paused => return None,
        };
        let (field, reasoning) = chat_reasoning::written(self.blocks.first()?)?;
        let message = format!(
            "the reply {what} ({reason}) with no answer: all that the model wrote came as \
             reasoning, in `{field}`"
        );
        Some(CallError::new(kind, message).with_raw(&reasoning))
    }
}
