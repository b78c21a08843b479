//! A reply, before it is put into a wire's words, and the fields that its provider adds.

use schemalect_normalizer::Json;
use schemalect_providers::{Quirk, ReplyFields, ReplyForm, Wire};
use serde_json::Value;

use super::answer::{Answer, THOUGHT};
use super::settings::{Settings, Thinking};
use super::tokens;
use crate::mock::ids::Ids;

/// When everything was made: the start of 2026. A clock would make two runs differ.
pub(super) const CREATED: u64 = 1_767_225_600;
pub(super) const CREATED_AS_TEXT: &str = "2026-01-01T00:00:00Z";

/// A reply to write.
pub(in crate::mock) struct Reply<'r> {
    pub wire: Wire,
    pub model: &'r str,
    pub request: Json<'r>,
    pub settings: Settings,
    /// One for each choice, and at least one.
    pub answers: Vec<Answer>,
    pub form: &'r ReplyForm,
    /// On the Chat wire: how the stream departs from OpenAI's.
    pub quirks: &'r [Quirk],
    pub ids: Ids,
    pub request_id: &'r str,
    pub input_tokens: u64,
}

impl Reply<'_> {
    pub(super) fn id(&self) -> String {
        self.ids.reply(self.wire, self.form)
    }

    /// The answer, on a wire that has no choices.
    pub(super) fn answer(&self) -> &Answer {
        &self.answers[0]
    }

    pub(super) fn has(&self, quirk: Quirk) -> bool {
        self.quirks.contains(&quirk)
    }

    pub(super) fn thinks(&self) -> bool {
        self.settings.thinking != Thinking::Off
    }

    pub(super) fn reasoning_tokens(&self) -> u64 {
        let thoughts = if self.thinks() { self.answers.len() } else { 0 };
        tokens::of_bytes(thoughts * THOUGHT.len())
    }

    /// The tokens of all choices, with their reasoning.
    pub(super) fn output_tokens(&self) -> u64 {
        let spoken: u64 = self.answers.iter().map(Answer::output_tokens).sum();
        spoken + self.reasoning_tokens()
    }

    /// Adds what hides the length of a chunk, unless the request does without.
    pub(super) fn pad(&self, chunk: &mut Value) {
        if self.settings.padding {
            self.add(&self.form.padding, chunk);
        }
    }

    /// Adds the provider's fields to an object, where it has none or `null`.
    pub(super) fn add(&self, fields: &ReplyFields, object: &mut Value) {
        self.add_at(0, fields, object);
    }

    /// The same for the choice or the call at `index`.
    pub(super) fn add_at(&self, index: usize, fields: &ReplyFields, object: &mut Value) {
        for (key, template) in fields {
            match (template, &object[key]) {
                (Value::Object(inner), Value::Object(_)) => {
                    self.add_at(index, inner, &mut object[key]);
                }
                (_, Value::Null) => object[key] = self.filled(template, index, &object["usage"]),
                _ => {}
            }
        }
    }

    fn filled(&self, template: &Value, index: usize, usage: &Value) -> Value {
        let fill = |part| self.filled(part, index, usage);
        match template {
            Value::Object(members) => members
                .iter()
                .map(|(key, part)| (key, fill(part)))
                .collect(),
            Value::Array(items) => items.iter().map(fill).collect(),
            _ => match template.as_str() {
                Some("<null>") => Value::Null,
                Some("<index>") => index.into(),
                Some("<request_id>") => self.request_id.into(),
                Some("<input_tokens>") => self.input_tokens.into(),
                // Gemini counts reasoning apart.
                Some("<output_tokens>") if self.wire == Wire::Gemini => {
                    (self.output_tokens() - self.reasoning_tokens()).into()
                }
                Some("<output_tokens>") => self.output_tokens().into(),
                Some("<reasoning_tokens>") => self.reasoning_tokens().into(),
                Some("<usage>") => usage.clone(),
                _ => template.clone(),
            },
        }
    }
}

/// Sets the members of one object in another.
pub(super) fn overwrite(object: &mut Value, members: Value) {
    if let (Value::Object(object), Value::Object(members)) = (object, members) {
        object.extend(members);
    }
}

/// The first item of each list, then the second of each, and so on: choices are made side by side.
pub(super) fn interleaved(
    lists: impl Iterator<Item = Vec<Value>>,
) -> impl Iterator<Item = Vec<Value>> {
    let mut lists: Vec<_> = lists.map(Vec::into_iter).collect();
    std::iter::from_fn(move || {
        let round: Vec<Value> = lists.iter_mut().filter_map(Iterator::next).collect();
        (!round.is_empty()).then_some(round)
    })
}
