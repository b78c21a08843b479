//! Tools, and the loop that runs them until the model answers in words.

use std::fmt::Display;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, join_all};
use schemalect_normalizer::{Change, FieldError, Repair, ToolSpec, Toolset};
use schemars::JsonSchema;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::generate::bullets;
use super::output::deserialize;
use super::transport::Guard;
use super::{CallError, CallErrorKind, CancellationToken, Client, Prompt, setup_error};
use crate::Purpose;
use crate::wire::{Call, Choice, Ending, Message, Reply, Request, TokenUsage, ToolResult};

type Outcome = BoxFuture<'static, Result<String, String>>;
type Handler = dyn Fn(&Value, CancellationToken) -> Result<Outcome, FieldError> + Send + Sync;

/// A function that the model can call. Its handler only ever gets valid arguments.
#[derive(Clone)]
pub struct Tool {
    spec: ToolSpec,
    /// Whether the schema was made from a Rust type.
    is_typed: bool,
    handler: Arc<Handler>,
}

/// A tool whose arguments are a Rust type.
///
/// The handler's token is cancelled when the call is, or runs out of time. Its result goes to the
/// model as text or JSON, and so does its error.
pub fn tool<A, R, E, F>(
    name: &str,
    description: &str,
    handler: impl Fn(A, CancellationToken) -> F + Send + Sync + 'static,
) -> Tool
where
    A: JsonSchema + DeserializeOwned,
    R: Serialize,
    E: Display,
    F: Future<Output = Result<R, E>> + Send + 'static,
{
    Tool {
        is_typed: true,
        ..Tool::new(
            name,
            description,
            schemars::schema_for!(A).as_value(),
            handler,
        )
    }
}

/// A tool whose arguments are given by a JSON Schema. See [`tool`].
pub fn raw_tool<R, E, F>(
    name: &str,
    description: &str,
    schema: &Value,
    handler: impl Fn(Value, CancellationToken) -> F + Send + Sync + 'static,
) -> Tool
where
    R: Serialize,
    E: Display,
    F: Future<Output = Result<R, E>> + Send + 'static,
{
    Tool::new(name, description, schema, handler)
}

impl Tool {
    fn new<A, R, E, F>(
        name: &str,
        description: &str,
        schema: &Value,
        handler: impl Fn(A, CancellationToken) -> F + Send + Sync + 'static,
    ) -> Self
    where
        A: DeserializeOwned,
        R: Serialize,
        E: Display,
        F: Future<Output = Result<R, E>> + Send + 'static,
    {
        let as_text = |result: Result<R, E>| match serde_json::to_value(
            result.map_err(|error| error.to_string())?,
        ) {
            Ok(Value::String(text)) => Ok(text),
            other => other
                .map(|value| value.to_string())
                .map_err(|error| error.to_string()),
        };
        let spec = ToolSpec {
            name: name.to_owned(),
            description: Some(description.to_owned()),
            schema: schema.to_string(),
            strict: true,
        };
        Tool {
            spec,
            is_typed: false,
            handler: Arc::new(move |arguments, cancel| {
                Ok(handler(deserialize(arguments)?, cancel)
                    .map(as_text)
                    .boxed())
            }),
        }
    }

    /// Whether the provider is asked to enforce the arguments' schema, as it is by default.
    pub fn strict(mut self, strict: bool) -> Self {
        self.spec.strict = strict;
        self
    }
}

/// The tools of a conversation, and how far it may go.
#[derive(Clone)]
pub struct Tools {
    tools: Vec<Tool>,
    max_steps: usize,
    first: Option<String>,
}

impl Tools {
    /// These tools, for at most ten replies.
    pub fn new(tools: impl IntoIterator<Item = Tool>) -> Self {
        Tools {
            tools: tools.into_iter().collect(),
            max_steps: 10,
            first: None,
        }
    }

    /// The most replies. If the last one still calls tools, they do not run and the call fails.
    pub fn max_steps(self, max_steps: usize) -> Self {
        Tools { max_steps, ..self }
    }

    /// Makes the model start by calling this tool.
    pub fn start_with(self, name: impl Into<String>) -> Self {
        Tools {
            first: Some(name.into()),
            ..self
        }
    }
}

/// One call that the model made.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ToolStep {
    /// The tool's name as written, or the unknown name that the model used.
    pub tool: String,
    /// The arguments in the user's shape, if they were valid.
    pub arguments: Option<Value>,
    /// What had to be repaired in them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<Repair>,
    /// The mends of a faulty schema that left one of its constraints unchecked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<Change>,
    /// What went back to the model.
    pub result: Result<String, String>,
}

/// A conversation that the model has ended with an answer.
#[derive(Clone, Debug, PartialEq)]
pub struct Finished {
    /// The answer.
    pub text: String,
    /// Every call, in order.
    pub steps: Vec<ToolStep>,
    /// The tokens of all replies.
    pub usage: TokenUsage,
    /// The whole conversation, to go on with.
    pub messages: Vec<Message>,
}

type TextSink<'s> = Option<&'s mut (dyn FnMut(&str) + Send)>;

impl Client {
    /// Runs the model's tool calls, those of one reply at the same time, until it answers in words.
    pub async fn run_tools(
        &self,
        tools: &Tools,
        prompt: impl Into<Prompt>,
    ) -> Result<Finished, CallError> {
        self.converse(tools, prompt.into(), None).await
    }

    /// The same with streamed replies, whose text goes to `on_text` as it comes.
    pub async fn stream_tools(
        &self,
        tools: &Tools,
        prompt: impl Into<Prompt>,
        mut on_text: impl FnMut(&str) + Send,
    ) -> Result<Finished, CallError> {
        self.converse(tools, prompt.into(), Some(&mut on_text))
            .await
    }

    async fn converse(
        &self,
        tools: &Tools,
        Prompt {
            mut request,
            cancel,
        }: Prompt,
        mut on_text: TextSink<'_>,
    ) -> Result<Finished, CallError> {
        let specs: Vec<ToolSpec> = tools.tools.iter().map(|tool| tool.spec.clone()).collect();
        let strict = self.profile.dialect(Purpose::Tool);
        let plain = self.profile.dialect(Purpose::PlainTool);
        let nulls = |position: usize| self.nulls(tools.tools[position].is_typed);
        let toolset = Toolset::with_nulls(&specs, None, strict, plain, nulls);
        let toolset = toolset.for_decoding().whole().map_err(setup_error)?;
        if let Some(name) = &tools.first {
            let first = toolset.tools.iter().find(|tool| tool.name == *name);
            request.choice = Choice::Tool(
                first
                    .ok_or_else(|| setup_error(format!("there is no tool `{name}` to start with")))?
                    .wire_name
                    .clone(),
            );
        }
        request.tools.clone_from(&toolset.tools);
        let guard = self.guard(&cancel);
        // Handlers hear of it too if the caller drops the call.
        let on_drop = guard.cancel.clone().drop_guard();
        let (mut steps, mut usage) = (Vec::new(), TokenUsage::default());
        for step in 1..=tools.max_steps {
            let reply = self.next_reply(&request, &guard, &mut on_text).await?;
            usage += reply.tokens;
            request.choice = Choice::Auto;
            request.messages.push(Message::Assistant(reply.clone()));
            if reply.calls.is_empty() && reply.ending != Some(Ending::Paused) {
                on_drop.disarm();
                return Ok(Finished {
                    text: reply.text,
                    steps,
                    usage,
                    messages: request.messages,
                });
            }
            if !reply.calls.is_empty() && step < tools.max_steps {
                let running = join_all(
                    reply
                        .calls
                        .iter()
                        .map(|call| run(call, tools, &toolset, &guard)),
                );
                let done = guard.run(running.map(Ok)).await?;
                request.messages.push(Message::Results(
                    reply.calls.into_iter().zip(&done).map(result).collect(),
                ));
                steps.extend(done);
            }
        }
        Err(CallError::new(
            CallErrorKind::StepLimit,
            format!(
                "the model was still calling tools after {} replies",
                tools.max_steps
            ),
        ))
    }

    async fn next_reply(
        &self,
        request: &Request,
        guard: &Guard,
        on_text: &mut TextSink<'_>,
    ) -> Result<Reply, CallError> {
        let Some(on_text) = on_text else {
            return self.complete(request, guard).await;
        };
        let (mut turn, mut given) = (self.begin(request, guard).await?, 0);
        let mut give = |text: &str| {
            Some(&text[std::mem::replace(&mut given, text.len())..])
                .filter(|new| !new.is_empty())
                .map(&mut *on_text)
        };
        while turn.advance().await? {
            give(&turn.reply().text);
        }
        turn.answer().await.inspect(|reply| _ = give(&reply.text))
    }
}

async fn run(call: &Call, tools: &Tools, toolset: &Toolset, guard: &Guard) -> ToolStep {
    let Some(tool) = toolset.by_wire_name(&call.name) else {
        let known: Vec<&str> = toolset
            .tools
            .iter()
            .map(|tool| tool.wire_name.as_str())
            .collect();
        let message = format!(
            "There is no tool named {:?}. The tools are: {}.",
            call.name,
            known.join(", ")
        );
        return ToolStep::refused(&call.name, message);
    };
    let started = tool
        .schema
        .decode(call.arguments_text())
        .map_err(|error| error.errors)
        .and_then(|decoded| {
            let outcome =
                (tools.tools[tool.position].handler)(&decoded.value, guard.cancel.child_token());
            Ok((outcome.map_err(|error| vec![error])?, decoded))
        });
    match started {
        Ok((outcome, decoded)) => ToolStep {
            tool: tool.name.clone(),
            arguments: Some(decoded.value),
            repairs: decoded.repairs,
            unchecked: decoded.unchecked.to_vec(),
            // As a task of its own, a handler lives to see its token cancelled.
            result: tokio::spawn(outcome)
                .await
                .unwrap_or_else(|_| Err("The tool failed.".to_owned())),
        },
        Err(errors) => {
            let faults = bullets(&errors);
            ToolStep::refused(
                &tool.name,
                format!(
                    "The arguments are not valid. Call again with these faults corrected:\n{faults}"
                ),
            )
        }
    }
}

impl ToolStep {
    /// A call that no handler saw.
    fn refused(tool: &str, message: String) -> Self {
        ToolStep {
            tool: tool.to_owned(),
            arguments: None,
            repairs: Vec::new(),
            unchecked: Vec::new(),
            result: Err(message),
        }
    }
}

fn result((call, step): (Call, &ToolStep)) -> ToolResult {
    let content = step
        .result
        .clone()
        .unwrap_or_else(|error| format!("Error: {error}"));
    // Some providers refuse an empty result.
    ToolResult {
        call,
        content: if content.is_empty() {
            "(no output)".to_owned()
        } else {
            content
        },
        is_error: step.result.is_err(),
    }
}
