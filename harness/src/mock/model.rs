//! What the model behind the mock says to a request that was not refused.

use std::sync::Arc;

use fastrand::Rng;
use schemalect_normalizer::{Dialect, Treatment};
use schemalect_providers::request::{RequestBody, SlotKind, ToolChoice};
use schemalect_providers::wire::{Call, Ending};
use schemalect_providers::{Assumptions, Cache, Profile};
use serde_json::{Value, json};

use super::values::Values;
use super::wire::{Problem, tokens};
use super::{Fault, Step};
use crate::enforced::lets_through;

/// How many more values are tried, if the first has nothing that a fault could spoil.
const MORE_TRIES: u64 = 20;
/// The most calls that a prompt can ask for in one reply.
const MAX_CALLS: usize = 16;

/// One answer in the making.
pub(super) struct Model<'m, 'a> {
    pub values_by_schema: &'m Cache<(), Arc<Values>>,
    pub request: &'m RequestBody<'a>,
    pub profile: &'m Profile,
    pub step: &'m Step,
    pub rng: Rng,
}

/// What the model says.
pub(super) struct Speech {
    pub text: String,
    pub calls: Vec<Call>,
    pub ending: Ending,
}

impl Speech {
    fn text(text: impl Into<String>) -> Self {
        Speech {
            text: text.into(),
            calls: Vec::new(),
            ending: Ending::Complete,
        }
    }

    /// A text, as far as a limit of tokens lets it come.
    fn within(text: &str, limit: Option<u64>) -> Self {
        let most_bytes = limit.map_or(usize::MAX, tokens::bytes_in);
        let mut speech = Speech::text(&text[..text.floor_char_boundary(most_bytes)]);
        if text.len() + tokens::bytes_in(1) > most_bytes {
            speech.ending = Ending::Truncated;
        }
        speech
    }

    /// The bytes of the text and of all arguments.
    pub fn length(&self) -> usize {
        let argument_bytes: usize = self.calls.iter().map(|call| call.arguments.len()).sum();
        self.text.len() + argument_bytes
    }

    /// Cuts the last thing said in half, as a token limit would.
    fn truncate(&mut self) {
        let last = match self.calls.last_mut() {
            Some(call) => &mut call.arguments,
            None => &mut self.text,
        };
        last.truncate(last.floor_char_boundary(last.len() / 2));
        self.ending = Ending::Truncated;
    }
}

/// A call without its id, which the reply gives it.
fn call(name: &str, arguments: &Value) -> Call {
    Call {
        id: String::new(),
        name: name.to_owned(),
        arguments: arguments.to_string(),
    }
}

/// A failure of the mock itself, which no retry can help.
fn cannot_answer(reason: impl std::fmt::Display) -> Problem {
    Problem {
        code: Some("mock_cannot_answer"),
        ..Problem::new(501, format!("The mock cannot answer: {reason}"))
    }
}

impl Model<'_, '_> {
    /// What the model has said by the time that its answer ends in this way.
    pub fn speak_until(&mut self, ending: Ending) -> Result<Speech, Problem> {
        if ending == Ending::Refused {
            return Ok(Speech {
                ending,
                ..Speech::text("I can't help with that.")
            });
        }
        let mut speech = self.speak()?;
        if ending == Ending::Truncated {
            speech.truncate();
        }
        Ok(speech)
    }

    fn speak(&mut self) -> Result<Speech, Problem> {
        if self.step.text.is_some() || !self.step.calls.is_empty() {
            return self.recite_script();
        }
        let mut speech = Speech::text("");
        for tool in self.tools_to_call() {
            let arguments = self.value(tool, self.step.value.as_ref())?;
            speech
                .calls
                .push(call(self.request.slots()[tool].name, &arguments));
        }
        if !speech.calls.is_empty() {
            return Ok(speech);
        }
        let is_free_text = self.first(SlotKind::Output).is_none() && !self.request.is_json_mode();
        if let Some(text) = self
            .text_to_repeat()
            .filter(|_| is_free_text && self.step.value.is_none())
        {
            return Ok(Speech::within(text, self.request.token_limit()));
        }
        let mut text = self.make_up_text()?;
        if self.step.fault == Some(Fault::Fenced) {
            text = format!("Here it is:\n```json\n{text}\n```\nIs there anything else?");
        }
        Ok(Speech::text(text))
    }

    /// The step's text and calls as they are. Only missing arguments are made up.
    fn recite_script(&mut self) -> Result<Speech, Problem> {
        let mut calls = Vec::new();
        for scripted in &self.step.calls {
            let arguments = match (&scripted.arguments, self.tool_named(&scripted.name)) {
                (Some(arguments), _) => arguments.clone(),
                (None, Some(tool)) => self.value(tool, None)?,
                (None, None) => json!({}),
            };
            calls.push(call(&scripted.name, &arguments));
        }
        Ok(Speech {
            calls,
            ..Speech::text(self.step.text.clone().unwrap_or_default())
        })
    }

    /// Left free, the model calls the tools that the prompt names in backticks, or else the first.
    /// It answers in text once it has a result, or if it is asked to repeat something.
    fn tools_to_call(&self) -> Vec<usize> {
        let is_free = match self.request.choice() {
            ToolChoice::Tool(name) => return Vec::from_iter(self.tool_named(name)),
            ToolChoice::Nothing => return Vec::new(),
            ToolChoice::Free if self.request.ends_with_results() || self.step.value.is_some() => {
                return Vec::new();
            }
            choice => choice == ToolChoice::Free,
        };
        let in_backticks = self.request.last_words().split('`').skip(1).step_by(2);
        let is_single = !self.request.allows_parallel_calls() || self.step.value.is_some();
        let named = in_backticks.filter_map(|name| self.tool_named(name));
        let mut tools: Vec<usize> = named.take(if is_single { 1 } else { MAX_CALLS }).collect();
        if tools.is_empty() && !(is_free && self.text_to_repeat().is_some()) {
            tools.extend(self.first(SlotKind::Tool));
        }
        tools
    }

    /// What the prompt has between `<repeat>` and `</repeat>`.
    fn text_to_repeat(&self) -> Option<&str> {
        let (before_end, _) = self.request.last_words().rsplit_once("</repeat>")?;
        Some(before_end.rsplit_once("<repeat>")?.1)
    }

    fn first(&self, kind: SlotKind) -> Option<usize> {
        let all = self.request.slots();
        all.iter().position(|slot| slot.kind == kind)
    }

    fn tool_named(&self, name: &str) -> Option<usize> {
        let all = self.request.slots();
        all.iter()
            .position(|slot| slot.kind == SlotKind::Tool && slot.name == name)
    }

    fn make_up_text(&mut self) -> Result<String, Problem> {
        Ok(match (self.first(SlotKind::Output), &self.step.value) {
            (Some(output), scripted) => self.value(output, scripted.as_ref())?.to_string(),
            (None, Some(scripted)) => scripted.to_string(),
            (None, None) if self.request.is_json_mode() => "{}".to_owned(),
            (None, None) => "This is the mock's answer.".to_owned(),
        })
    }

    /// A value for the request's schema at `index`: the scripted one or a made-up one, and spoilt
    /// if the step's fault says so.
    fn value(&mut self, index: usize, scripted: Option<&Value>) -> Result<Value, Problem> {
        let slot = &self.request.slots()[index];
        let dialect = self
            .profile
            .dialect_at(slot.placement, Assumptions::default());
        let Some(schema) = slot.schema else {
            return Ok(json!({}));
        };
        let text = schema.to_string();
        let read = || Values::new(&text).map(Arc::new);
        let values = match self.values_by_schema.get_or_make((), &text, read) {
            Ok(values) => values,
            // A provider that takes schemas as mere advice answers even one that cannot be read.
            Err(_) if dialect.treatment == Treatment::Advice => return Ok(json!({})),
            Err(error) => return Err(cannot_answer(error)),
        };
        let can_be_written = |value: &Value| match dialect.treatment {
            Treatment::Advice => value.is_object(),
            Treatment::Verbatim => values.allows(value),
            Treatment::Enforced => lets_through(dialect, schema, value),
        };
        if scripted.is_none()
            && let Some(asked) = self.text_to_repeat().and_then(|text| text.parse().ok())
            && can_be_written(&asked)
        {
            return Ok(asked);
        }
        let mut value = self.sound_value(&values, scripted)?;
        // Arguments are an object, even where the schema would allow something else.
        if slot.kind == SlotKind::Tool && !value.is_object() && values.allows(&json!({})) {
            value = json!({});
        }
        // An optional part that could be spoilt may be missing from the first value.
        let more_tries = if scripted.is_some() { 0 } else { MORE_TRIES };
        let others = (0..more_tries).filter_map(|seed| values.sound(seed));
        self.with_fault(std::iter::once(value).chain(others), &values, dialect)
            .ok_or_else(|| cannot_answer("the schema has nothing that this fault could spoil"))
    }

    fn sound_value(&mut self, values: &Values, scripted: Option<&Value>) -> Result<Value, Problem> {
        match scripted {
            Some(value) if values.allows(value) => Ok(value.clone()),
            Some(value) => Err(cannot_answer(format!(
                "the request's schema does not allow the scripted value {value}"
            ))),
            None => values
                .sound(self.rng.u64(..))
                .ok_or_else(|| cannot_answer("it found no value that meets the schema")),
        }
    }

    /// The first candidate that the step's fault can spoil, spoilt. Most faults spoil no value.
    fn with_fault(
        &self,
        mut candidates: impl Iterator<Item = Value>,
        values: &Values,
        dialect: &Dialect,
    ) -> Option<Value> {
        match self.step.fault {
            Some(Fault::WrongCase) => candidates.find_map(|value| values.in_wrong_case(&value)),
            Some(Fault::Unenforced) => {
                candidates.find_map(|value| values.past_enforcement(&value, dialect))
            }
            _ => candidates.next(),
        }
    }
}
