//! The calls of one probe, and what they show.

use schemalect_normalizer::{Arena, Compiled, CompiledTool, Json, Schema, Shape, parse_value};
use schemalect_providers::client::{CallError, CallErrorKind};
use schemalect_providers::request::RequestBody;
use schemalect_providers::wire::{Choice, Ending, Request, ResponseFormat, WireRequest};
use schemalect_providers::{Purpose, SchemaUse, StrictTools};
use serde_json::Value;

use super::Outcome;
use super::question::{Rule, control_for, of_size, suited_to};
use crate::conform::cases::{dictating, saying};
use crate::conform::trial::Trial;

const TOOL_NAME: &str = "submit";
/// Only the status of a probe of a limit counts, so its answer may be cut at once.
const FEW_TOKENS: u32 = 16;

/// What came of one request.
enum Answer {
    /// The provider's words.
    Refused(String),
    /// Its words, with a 500.
    Crashed(String),
    /// What the model wrote.
    Written(String),
    /// Why the reply shows nothing, except that the request was taken.
    Unfinished(String),
    /// Why the exchange shows nothing at all.
    Failed(String),
}

impl Answer {
    fn is(&self, value: &Value) -> bool {
        matches!(self, Answer::Written(text) if parse_value(text).is_ok_and(|written| written == *value))
    }

    fn into_words(self) -> String {
        let (Answer::Refused(words)
        | Answer::Crashed(words)
        | Answer::Written(words)
        | Answer::Unfinished(words)
        | Answer::Failed(words)) = self;
        words
    }
}

pub(super) struct Asker<'s> {
    pub trial: Trial<'s>,
    pub schema_use: SchemaUse,
}

impl Asker<'_> {
    /// Dictates a value that breaks the rule, and one that meets it. Each counts only if the model
    /// writes it under a control schema, so that a model's slip is not taken for the endpoint's.
    pub async fn rule(&mut self, rule: &Rule) -> Result<(Outcome, String), CallError> {
        let schema = Schema::new(&rule.schema).expect("a test reads each probe's schema");
        let first_value = rule.breaks.as_ref().unwrap_or(&rule.meets);
        let mut first = self.dictate(&rule.schema, first_value).await?;
        if matches!(first, Answer::Crashed(_)) {
            first = self.dictate(&rule.schema, first_value).await?;
        }
        let is_valid = |text: &str| parse_value(text).is_ok_and(|value| schema.is_valid(&value));
        let outcome = match &first {
            Answer::Refused(_) | Answer::Crashed(_) => {
                let plain = serde_json::json!({"v": 7});
                match self.dictate(&control_for(&plain), &plain).await? {
                    Answer::Written(_) | Answer::Unfinished(_) => Outcome::Refused,
                    control => return Ok((Outcome::Unclear, control.into_words())),
                }
            }
            Answer::Written(_) if rule.breaks.is_some() && first.is(first_value) => {
                Outcome::Ignored
            }
            // The schema has no other rule than types, so a value of the right types breaks this one.
            Answer::Written(text) if !is_valid(text) && fits_control(text, &rule.meets) => {
                Outcome::Ignored
            }
            Answer::Written(text) if !is_valid(text) => Outcome::Unclear,
            Answer::Failed(_) => Outcome::Unclear,
            Answer::Written(_) | Answer::Unfinished(_) => return self.taken(rule, first).await,
        };
        Ok((outcome, first.into_words()))
    }

    /// For a rule that is neither refused nor seen to be ignored.
    async fn taken(&mut self, rule: &Rule, first: Answer) -> Result<(Outcome, String), CallError> {
        let Some(breaks) = &rule.breaks else {
            return self.unless_too_tight(rule, first, Outcome::Accepted).await;
        };
        if !matches!(first, Answer::Written(_)) || !self.would_write(breaks).await? {
            return Ok((Outcome::Accepted, first.into_words()));
        }
        let valid = self.dictate(&rule.schema, &rule.meets).await?;
        match self
            .unless_too_tight(rule, valid, Outcome::Enforced)
            .await?
        {
            (Outcome::Enforced, _) => Ok((Outcome::Enforced, first.into_words())),
            too_tight => Ok(too_tight),
        }
    }

    /// `valid` is the answer to the valid value. It has to be missed twice, since a model may slip.
    async fn unless_too_tight(
        &mut self,
        rule: &Rule,
        valid: Answer,
        otherwise: Outcome,
    ) -> Result<(Outcome, String), CallError> {
        let misses =
            |answer: &Answer| matches!(answer, Answer::Written(_)) && !answer.is(&rule.meets);
        if misses(&valid)
            && self.would_write(&rule.meets).await?
            && misses(&self.dictate(&rule.schema, &rule.meets).await?)
        {
            let said = format!("{} in place of {}", valid.into_words(), rule.meets);
            return Ok((Outcome::TooTight, said));
        }
        Ok((otherwise, valid.into_words()))
    }

    async fn would_write(&mut self, value: &Value) -> Result<bool, CallError> {
        Ok(self.dictate(&control_for(value), value).await?.is(value))
    }

    /// The greatest size up to `most` that is taken, by bisection, and the words for a greater one.
    pub async fn limit(
        &mut self,
        shape: Shape,
        most: u64,
    ) -> Result<(Outcome, String, Option<u64>), CallError> {
        let (mut taken, mut refused) = (0, most + 1);
        let mut size = most;
        let mut said = format!("up to {most}, the most that was tried");
        while taken < size {
            let request = Request {
                max_tokens: Some(FEW_TOKENS),
                ..saying(&self.prompt("Give an example."))
            };
            match self.send(request, &of_size(shape, size)).await? {
                Answer::Refused(words) => (refused, said) = (size, words),
                Answer::Written(_) | Answer::Unfinished(_) => taken = size,
                Answer::Crashed(words) | Answer::Failed(words) => {
                    return Ok((Outcome::Unclear, words, None));
                }
            }
            size = u64::midpoint(taken, refused);
        }
        Ok(match taken {
            0 => (Outcome::Unclear, said, None),
            _ if taken == most => (Outcome::Accepted, said, None),
            _ => (Outcome::Refused, said, Some(taken)),
        })
    }

    fn prompt(&self, task: &str) -> String {
        match self.schema_use {
            SchemaUse::Output => task.to_owned(),
            SchemaUse::Tool => format!("Call `{TOOL_NAME}`. As its arguments: {task}"),
        }
    }

    async fn dictate(&mut self, schema: &Value, value: &Value) -> Result<Answer, CallError> {
        self.send(saying(&self.prompt(&dictating(&value.to_string()))), schema)
            .await
    }

    async fn send(&mut self, request: Request, schema: &Value) -> Result<Answer, CallError> {
        let outgoing = self.with_raw_schema(request, schema)?;
        let schema_use = self.schema_use;
        let exchange = self.trial.exchange(&outgoing).await?;
        let Some(reply) = &exchange.reply else {
            let error = exchange
                .failure
                .clone()
                .unwrap_or_else(|| CallError::new(CallErrorKind::Transport, "no reply"));
            return match error.kind {
                CallErrorKind::RefusedSchema | CallErrorKind::BadRequest => {
                    Ok(Answer::Refused(error.message))
                }
                _ if exchange.recording.response.status == 500 => {
                    Ok(Answer::Crashed(error.message))
                }
                _ => Ok(Answer::Failed(error.to_string())),
            };
        };
        Ok(match (reply.ending, schema_use, reply.calls.first()) {
            (Some(Ending::Complete), SchemaUse::Output, _) => Answer::Written(reply.text.clone()),
            (Some(Ending::Complete), SchemaUse::Tool, Some(call)) => {
                Answer::Written(call.arguments_text().to_owned())
            }
            (Some(Ending::Complete), SchemaUse::Tool, None) => {
                Answer::Unfinished("no call".to_owned())
            }
            _ => Answer::Unfinished(format!("the ending {:?}", reply.reason)),
        })
    }

    /// The client sends only normalized schemas, so the request is built around a stand-in.
    fn with_raw_schema(
        &self,
        mut request: Request,
        schema: &Value,
    ) -> Result<WireRequest, CallError> {
        let setup_error = |cause: String| CallError::new(CallErrorKind::Setup, cause);
        let dialect = self
            .trial
            .suite
            .profile()
            .dialect(purpose_of(self.schema_use));
        let stand_in = Compiled::new(&of_size(Shape::Depth, 1), dialect)
            .map_err(|error| setup_error(error.to_string()))?;
        let schema = suited_to(dialect, schema);
        let name = TOOL_NAME.to_owned();
        if self.schema_use == SchemaUse::Output {
            request.format = ResponseFormat::Schema {
                name,
                description: None,
                schema: stand_in,
                strict: true,
            };
        } else {
            request.tools = vec![CompiledTool {
                position: 0,
                wire_name: name.clone(),
                name,
                description: Some("Takes a value.".to_owned()),
                strict: self.trial.suite.profile().api().strict_tools != StrictTools::Never,
                schema: stand_in,
                changes: Vec::new(),
            }];
            self.trial.force_if_offered(&mut request, Choice::Any);
        }
        let mut outgoing = self.trial.outgoing(&request);
        let arena = Arena::new();
        let wire = self.trial.suite.wire();
        let body = RequestBody::read(&arena, Json::from_value(&arena, &outgoing.body), wire);
        let pointer = body.slots().first().map(|slot| slot.pointer.clone());
        let slot = pointer.and_then(|pointer| outgoing.body.pointer_mut(&pointer));
        let slot =
            slot.ok_or_else(|| setup_error("the request has no place for a schema".to_owned()))?;
        // Bedrock takes the output's schema as a string of JSON.
        *slot = if slot.is_string() {
            schema.to_string().into()
        } else {
            schema
        };
        Ok(outgoing)
    }
}

fn fits_control(text: &str, value: &Value) -> bool {
    let control = Schema::new(&control_for(value));
    parse_value(text).is_ok_and(|written| control.is_ok_and(|control| control.is_valid(&written)))
}

pub(super) fn purpose_of(schema_use: SchemaUse) -> Purpose {
    match schema_use {
        SchemaUse::Output => Purpose::Output,
        SchemaUse::Tool => Purpose::Tool,
    }
}
