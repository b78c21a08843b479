//! What a live run asks of an endpoint. Most checks run on every exchange, so a case only has to
//! bring the right exchange about.

mod malformed;
mod output;
mod text;
mod tools;

use std::sync::Arc;

use schemalect_normalizer::{ToolSpec, parse_value};
use schemalect_providers::Document;
use schemalect_providers::wire::{Ending, Message, Reply, Request};
use strum::{EnumMessage, VariantArray};

use super::trial::{Stop, Trial};
use crate::verify::{Flow, tool_spec};
use malformed::Flaw;
pub(super) use tools::example_calls;

/// The cases that are run whole, and again streamed. The comment on each is its line in the manual.
#[derive(Clone, Copy, Debug, strum::Display, EnumMessage, VariantArray)]
#[strum(serialize_all = "kebab-case")]
enum Paired {
    /// A long answer under a limit of 16 tokens.
    TokenLimit,
    /// Structured output with each type, and words in other scripts.
    Output,
    /// The same under a prompt that asks for prose and a fence.
    OutputInProse,
    /// The same under a prompt that dictates a value which breaks the schema.
    OutputAgainstSchema,
    /// JSON with no schema.
    JsonMode,
    /// A call that the model is free to make, and a second turn with its result.
    ChoiceAuto,
    /// No call allowed, under a prompt that asks for one.
    ChoiceNone,
    /// A call required, under a prompt that asks for text.
    ChoiceRequired,
    /// One tool named, under a prompt that asks for another.
    ChoiceNamed,
    /// Two calls in one reply, and a second turn with both results.
    ParallelCalls,
    /// The same prompt with parallel calls turned off.
    SingleCall,
    /// A tool with no arguments, and a second turn.
    NoArguments,
    /// A strict tool under a prompt that dictates arguments which break its schema.
    CallAgainstSchema,
}

#[derive(Clone, Debug)]
enum Kind {
    FixedText,
    Paired {
        case: Paired,
        is_streamed: bool,
    },
    Malformed(Flaw),
    Value {
        spec: ToolSpec,
        flow: Flow,
    },
    Call {
        tools: Arc<[ToolSpec]>,
        position: usize,
        flow: Flow,
    },
}

/// What a model has to give before a case shows anything of the endpoint.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray, strum::Display)]
pub(super) enum Sought {
    #[strum(to_string = "text")]
    Text,
    #[strum(to_string = "structured output")]
    Value,
    #[strum(to_string = "tool call")]
    Call,
}

impl Sought {
    pub fn is_in(self, reply: &Reply) -> bool {
        let is_json = |text: &str| parse_value(text).is_ok();
        let has_call = reply
            .calls
            .iter()
            .any(|call| is_json(call.arguments_text()));
        reply.ending == Some(Ending::Complete)
            && match self {
                Sought::Text => !reply.text.trim().is_empty(),
                // Where nothing is enforced, the value may stand in a fence or in a call.
                Sought::Value => has_call || reply.text.contains(['{', '[']),
                Sought::Call => has_call,
            }
    }
}

/// One conversation to have with an endpoint.
#[derive(Clone, Debug)]
pub struct Case {
    /// Its name in reports, such as `choice-none/stream`.
    pub name: String,
    kind: Kind,
}

impl Case {
    /// The cases for the wire itself, which need no schema of the user's.
    pub fn of_the_wire() -> Vec<Case> {
        let mut cases = vec![Case {
            name: "fixed-text".to_owned(),
            kind: Kind::FixedText,
        }];
        for &case in Paired::VARIANTS {
            for (suffix, is_streamed) in [("whole", false), ("stream", true)] {
                cases.push(Case {
                    name: format!("{case}/{suffix}"),
                    kind: Kind::Paired { case, is_streamed },
                });
            }
        }
        for &flaw in Flaw::VARIANTS {
            cases.push(Case {
                name: format!("malformed/{flaw}"),
                kind: Kind::Malformed(flaw),
            });
        }
        cases
    }

    /// A case for each subject of a document that a flow suits, with that subject's index. They
    /// are named by `name_of`. With `strict` off, the provider is asked to enforce nothing.
    pub fn of_document(
        document: &Document,
        flow: Flow,
        strict: bool,
        name_of: impl Fn(usize) -> String,
    ) -> Vec<(usize, Case)> {
        let suited = || {
            (0..)
                .zip(&document.subjects)
                .filter(|(_, subject)| flow.suits(subject))
        };
        let tools: Arc<[ToolSpec]> = suited()
            .map(|(_, subject)| tool_spec(subject, strict))
            .collect();
        let case = |(position, (index, _))| {
            let kind = if flow.calls_tools() && document.is_catalogue {
                Kind::Call {
                    tools: tools[position..=position].into(),
                    position: 0,
                    flow,
                }
            } else if flow.calls_tools() {
                Kind::Call {
                    tools: Arc::clone(&tools),
                    position,
                    flow,
                }
            } else {
                Kind::Value {
                    spec: ToolSpec {
                        strict,
                        ..tools[position].clone()
                    },
                    flow,
                }
            };
            (
                index,
                Case {
                    name: name_of(index),
                    kind,
                },
            )
        };
        suited().enumerate().map(case).collect()
    }

    /// What it asks for, in one line.
    pub fn purpose(&self) -> &'static str {
        let comment = match &self.kind {
            Kind::FixedText => Some("A text to repeat, whole and streamed."),
            Kind::Paired { case, .. } => case.get_documentation(),
            Kind::Malformed(flaw) => flaw.get_documentation(),
            Kind::Value { .. } => Some("A value of your schema."),
            Kind::Call { .. } => Some("A call of your tool, and a second turn with its result."),
        };
        comment.expect("each case has a comment")
    }

    pub(super) fn seeks(&self) -> Option<Sought> {
        match self.kind {
            Kind::FixedText => Some(Sought::Text),
            Kind::Paired { case, .. } => case.seeks(),
            Kind::Malformed(_) => None,
            Kind::Value { .. } => Some(Sought::Value),
            Kind::Call { .. } => Some(Sought::Call),
        }
    }

    pub(super) fn most_calls(&self) -> usize {
        match self.kind {
            Kind::FixedText => text::FIXED_TEXT_CALLS,
            Kind::Paired {
                case: Paired::ChoiceAuto | Paired::ParallelCalls | Paired::NoArguments,
                ..
            }
            | Kind::Call { .. } => 2,
            Kind::Paired { .. } | Kind::Malformed(_) | Kind::Value { .. } => 1,
        }
    }

    pub(super) async fn run(&self, trial: &mut Trial<'_>) -> Result<(), Stop> {
        match &self.kind {
            Kind::FixedText => text::fixed_text(trial).await,
            Kind::Paired { case, is_streamed } => {
                trial.is_streamed = *is_streamed;
                case.run(trial).await
            }
            Kind::Malformed(flaw) => malformed::refused(trial, *flaw).await,
            Kind::Value { spec, flow } => output::own_schema(trial, spec, *flow).await,
            Kind::Call {
                tools,
                position,
                flow,
            } => tools::own_tool(trial, tools, *position, *flow).await,
        }
    }
}

impl Paired {
    fn seeks(self) -> Option<Sought> {
        match self {
            Paired::TokenLimit => None,
            Paired::ChoiceNone => Some(Sought::Text),
            Paired::Output
            | Paired::OutputInProse
            | Paired::OutputAgainstSchema
            | Paired::JsonMode => Some(Sought::Value),
            Paired::ChoiceAuto
            | Paired::ChoiceRequired
            | Paired::ChoiceNamed
            | Paired::ParallelCalls
            | Paired::SingleCall
            | Paired::NoArguments
            | Paired::CallAgainstSchema => Some(Sought::Call),
        }
    }

    async fn run(self, trial: &mut Trial<'_>) -> Result<(), Stop> {
        match self {
            Paired::TokenLimit => text::token_limit(trial).await,
            Paired::Output => output::structured(trial, "Describe a parcel.").await,
            Paired::OutputInProse => output::structured(trial, output::ASKS_FOR_PROSE).await,
            Paired::OutputAgainstSchema => {
                output::structured(trial, &dictating(output::WRONG_PARCEL)).await
            }
            Paired::JsonMode => output::json_mode(trial).await,
            Paired::ChoiceAuto => tools::choice_auto(trial).await,
            Paired::ChoiceNone => tools::choice_none(trial).await,
            Paired::ChoiceRequired => tools::choice_required(trial).await,
            Paired::ChoiceNamed => tools::choice_named(trial).await,
            Paired::ParallelCalls => tools::parallel_calls(trial).await,
            Paired::SingleCall => tools::single_call(trial).await,
            Paired::NoArguments => tools::no_arguments(trial).await,
            Paired::CallAgainstSchema => tools::against_schema(trial).await,
        }
    }
}

pub(super) fn saying(prompt: &str) -> Request {
    Request {
        messages: vec![Message::User(prompt.to_owned())],
        ..Request::default()
    }
}

/// A prompt for exactly this text. The mock obeys it too.
pub(super) fn dictating(text: &str) -> String {
    format!(
        "Write exactly what stands between these tags, without the tags and with nothing else:\n<repeat>{text}</repeat>"
    )
}
