//! The loop that runs the model's tool calls until it answers in words.

use futures_util::FutureExt;
use futures_util::future::join_all;
use schemalect_normalizer::{Change, FieldError, Repair, Toolset};
use serde::Serialize;
use serde_json::Value;

use super::generate::bullets;
use super::guard::Guard;
use super::turn::Progress;
use super::{CallError, CallErrorKind, Client, Prompt, Tools, setup_error};
use crate::wire::{Call, Choice, Ending, Message, Reply, Request, TokenUsage, ToolResult};

/// One call that the model made.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct ToolStep {
    /// The tool's name as written, or the unknown name that the model used.
    pub tool: String,
    /// The arguments in the user's shape, if they were valid.
    pub arguments: Option<Value>,
    /// What had to be repaired in them.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub repairs: Vec<Repair>,
    /// The fixes to a faulty schema that left one of its constraints unchecked.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub unchecked: Vec<Change>,
    /// What went back to the model.
    pub result: Result<String, String>,
}

/// A conversation that the model has ended with an answer.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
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

/// Takes the text of streamed replies as it comes.
type TextSink<'s> = &'s mut (dyn FnMut(&str) + Send);

impl Client {
    /// Runs the model's tool calls until it answers in words. The calls of one reply run at the
    /// same time.
    ///
    /// ```no_run
    /// # use schemalect_providers::Profile;
    /// # use schemalect_providers::client::{Client, Tools, tool};
    /// # async fn example() -> Result<(), Box<dyn std::error::Error>> {
    /// #[derive(serde::Deserialize, schemars::JsonSchema)]
    /// struct Place {
    ///     city: String,
    /// }
    ///
    /// let weather = tool("weather", "Today's weather", |place: Place, _cancel| async move {
    ///     Ok::<_, std::io::Error>(format!("It is sunny in {}.", place.city))
    /// });
    /// let client = Client::new(Profile::load("openai")?, "gpt-5.4-mini");
    /// let finished = client.run_tools(&Tools::new([weather]), "Is it dry in Lima?").await?;
    /// println!("{} ({} calls)", finished.text, finished.steps.len());
    /// # Ok(()) }
    /// ```
    pub async fn run_tools(
        &self,
        tools: &Tools,
        prompt: impl Into<Prompt>,
    ) -> Result<Finished, CallError> {
        self.converse(tools, prompt.into(), None).await
    }

    /// Like [`run_tools`](Self::run_tools), but the text of each reply goes to `on_text` as it
    /// comes.
    pub async fn stream_tools(
        &self,
        tools: &Tools,
        prompt: impl Into<Prompt>,
        mut on_text: impl FnMut(&str) + Send,
    ) -> Result<Finished, CallError> {
        self.converse(tools, prompt.into(), Some(&mut on_text))
            .await
    }

    /// Replies are streamed if there is an `on_text`.
    async fn converse(
        &self,
        tools: &Tools,
        prompt: Prompt,
        mut on_text: Option<TextSink<'_>>,
    ) -> Result<Finished, CallError> {
        let Prompt {
            mut request,
            cancel,
        } = prompt;
        let toolset = self.compile_tools(tools)?;
        request.choice = first_choice(tools, &toolset)?;
        request.tools.clone_from(&toolset.tools);
        let guard = self.guard(&cancel);
        // If the caller drops this future, the handlers' tokens are cancelled.
        let cancel_on_drop = guard.cancel.clone().drop_guard();
        let mut steps = Vec::new();
        let mut usage = TokenUsage::default();
        for step in 1..=tools.max_steps {
            let reply = match &mut on_text {
                Some(on_text) => self.stream_reply(&request, &guard, on_text).await?,
                None => self.complete(&request, &guard).await?,
            };
            usage += reply.tokens;
            request.choice = Choice::Auto;
            request.messages.push(Message::Assistant(reply.clone()));
            if reply.calls.is_empty() && reply.ending != Some(Ending::Paused) {
                cancel_on_drop.disarm();
                return Ok(Finished {
                    text: reply.text,
                    steps,
                    usage,
                    messages: request.messages,
                });
            }
            if !reply.calls.is_empty() && step < tools.max_steps {
                let run = |call| run_call(call, tools, &toolset, &guard);
                let running = join_all(reply.calls.iter().map(run));
                let done = guard.run(running.map(Ok)).await?;
                let results =
                    std::iter::zip(&done, reply.calls).map(|(step, call)| step.result_of(call));
                request.messages.push(Message::Results(results.collect()));
                steps.extend(done);
            }
        }
        let limit = tools.max_steps;
        let message = format!("the model was still calling tools after {limit} replies");
        Err(CallError::new(CallErrorKind::StepLimit, message))
    }

    fn compile_tools(&self, tools: &Tools) -> Result<Toolset, CallError> {
        let plans = tools.tools.iter().map(|tool| {
            let mut plan = self.profile.plan(&tool.spec);
            plan.dialect.options.nulls = self.nulls(tool.origin);
            plan.fallback.options.nulls = self.nulls(tool.origin);
            plan
        });
        let toolset = self
            .profile
            .toolset_of(&plans.collect::<Vec<_>>(), None, &[]);
        toolset.for_decoding().whole().map_err(setup_error)
    }

    async fn stream_reply(
        &self,
        request: &Request,
        guard: &Guard,
        on_text: TextSink<'_>,
    ) -> Result<Reply, CallError> {
        let mut turn = self.begin(request, guard).await?;
        let mut given_bytes = 0;
        let mut give_new_text = |reply: &Reply| {
            if reply.text.len() > given_bytes {
                on_text(&reply.text[given_bytes..]);
                given_bytes = reply.text.len();
            }
        };
        while turn.advance().await? == Progress::More {
            give_new_text(turn.reply());
        }
        let reply = turn.finish()?;
        let reply = turn.usable(reply)?;
        give_new_text(&reply);
        Ok(reply)
    }
}

/// Whether the first reply has to call a certain tool.
fn first_choice(tools: &Tools, toolset: &Toolset) -> Result<Choice, CallError> {
    let Some(name) = &tools.first else {
        return Ok(Choice::Auto);
    };
    match toolset.tools.iter().find(|tool| tool.name == *name) {
        Some(tool) => Ok(Choice::Tool(tool.wire_name.clone())),
        None => Err(setup_error(format!(
            "there is no tool `{name}` to start with"
        ))),
    }
}

/// Validates a call's arguments, and runs its handler.
async fn run_call(call: &Call, tools: &Tools, toolset: &Toolset, guard: &Guard) -> ToolStep {
    let Some(tool) = toolset.by_wire_name(&call.name) else {
        return ToolStep::unknown_tool(&call.name, toolset);
    };
    let decoded = match tool.schema.decode(call.arguments_text()) {
        Ok(decoded) => decoded,
        Err(error) => return ToolStep::invalid_arguments(&tool.name, &error.errors),
    };
    let handler = &tools.tools[tool.position].handler;
    let running = match handler(&decoded.value, guard.cancel.child_token()) {
        Ok(running) => running,
        Err(error) => return ToolStep::invalid_arguments(&tool.name, &[error]),
    };
    // As a separate task, the handler outlives a dropped call, and can see its token cancelled.
    let result = match tokio::spawn(running).await {
        Ok(result) => result,
        Err(_panic) => Err("The tool failed.".to_owned()),
    };
    ToolStep {
        tool: tool.name.clone(),
        arguments: Some(decoded.value),
        repairs: decoded.repairs,
        unchecked: decoded.unchecked.to_vec(),
        result,
    }
}

impl ToolStep {
    fn unknown_tool(name: &str, toolset: &Toolset) -> Self {
        let known: Vec<&str> = toolset.tools.iter().map(|tool| &*tool.wire_name).collect();
        let known = known.join(", ");
        let message = format!("There is no tool named {name:?}. The tools are: {known}.");
        ToolStep::refused(name, message)
    }

    fn invalid_arguments(tool: &str, errors: &[FieldError]) -> Self {
        let message = format!(
            "The arguments are not valid. Call again with these faults corrected:\n{}",
            bullets(errors)
        );
        ToolStep::refused(tool, message)
    }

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

    /// What goes back to the model as the result of `call`.
    fn result_of(&self, call: Call) -> ToolResult {
        let content = match &self.result {
            // Some providers refuse an empty result.
            Ok(text) if text.is_empty() => "(no output)".to_owned(),
            Ok(text) => text.clone(),
            Err(error) => format!("Error: {error}"),
        };
        ToolResult {
            call,
            content,
            is_error: self.result.is_err(),
        }
    }
}
