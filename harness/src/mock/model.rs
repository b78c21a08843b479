//! What the model behind the mock says to a request that was not refused.

use std::sync::Arc;

use fastrand::Rng;
use schemalect_normalizer::{Compiled, Dialect, SchemaError, Treatment};
use schemalect_providers::request::{RequestBody, SlotKind, ToolChoice};
use schemalect_providers::wire::{Call, Ending};
use schemalect_providers::{Assumptions, Cache, Profile, Purpose};
use serde_json::{Value, json};

use super::agent::{self, Plan};
use super::script::{Cue, Source};
use super::situation::Situation;
use super::speech::Speech;
use super::user::in_wire_shape;
use super::values::Values;
use super::wire::Problem;
use super::{Fault, ScriptedCall};
use crate::enforced::lets_through;

/// How many more values are tried, if the first has nothing that a fault could spoil.
const MORE_TRIES: u64 = 20;
/// The status of a failure of the mock itself.
pub(super) const CANNOT_ANSWER: u16 = 501;

/// One answer in the making.
pub(super) struct Model<'m, 'a> {
    pub values_by_schema: &'m Cache<(), Arc<Values>>,
    pub request: &'m RequestBody<'a>,
    pub situation: &'m Situation,
    pub profile: &'m Profile,
    pub cue: &'m Cue,
    pub rng: Rng,
}

/// A value for a schema, and whether the step's fault could spoil it.
struct Said {
    value: Value,
    is_spoilt: bool,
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
        ..Problem::new(CANNOT_ANSWER, format!("The mock cannot answer: {reason}"))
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
        let step = &self.cue.step;
        if let Some(value) = &step.value
            && let Err(cause) = self.cue.user.check(value, None)
        {
            return Err(cannot_answer(format!(
                "the scenario's schema does not allow the scripted value {value}: {cause}"
            )));
        }
        let is_scripted = step.text.is_some() || !step.calls.is_empty();
        let calls = if is_scripted {
            self.scripted_calls()?
        } else {
            self.own_calls()?
        };
        let mut speech = match &step.text {
            Some(text) => Speech::text(text),
            None if calls.is_empty() => self.answer()?,
            None => Speech::text(""),
        };
        // Without checks, a script's own text and calls are sent whatever its fault.
        if (is_scripted && self.cue.is_checked) || (!is_scripted && !calls.is_empty()) {
            self.needs_spoiling(calls.iter().any(|(_, said)| said.is_spoilt))?;
        }
        speech.calls = calls
            .iter()
            .map(|(name, said)| call(name, &said.value))
            .collect();
        if step.fault == Some(Fault::Fenced) && step.text.is_none() {
            self.fence(&mut speech);
        }
        Ok(speech)
    }

    /// Only where arguments are text can a provider pass a fence on in them.
    fn fence(&self, speech: &mut Speech) {
        let has_text_arguments = self.request.has_text_arguments();
        let json = match speech.calls.last_mut() {
            Some(call) if has_text_arguments => &mut call.arguments,
            None if speech.text.parse::<Value>().is_ok() => &mut speech.text,
            _ => return,
        };
        *json = format!("Here it is:\n```json\n{json}\n```\nIs there anything else?");
    }

    /// A fault for every request of a tool conversation spoils those that it can.
    fn needs_spoiling(&self, is_spoilt: bool) -> Result<(), Problem> {
        let has_further_turns = self.cue.source == Source::Otherwise
            && self
                .request
                .slots()
                .iter()
                .any(|slot| slot.kind == SlotKind::Tool);
        if is_spoilt || !self.spoils_values() || has_further_turns {
            return Ok(());
        }
        Err(cannot_answer(
            "the schema has nothing that this fault could spoil",
        ))
    }

    fn spoils_values(&self) -> bool {
        matches!(
            self.cue.step.fault,
            Some(Fault::WrongCase | Fault::Unenforced)
        )
    }

    fn own_calls(&mut self) -> Result<Vec<(String, Said)>, Problem> {
        let scripted = self.cue.step.value.as_ref();
        let (request, situation, spoils_values) =
            (self.request, self.situation, self.spoils_values());
        let mut call_of = |tool: usize| {
            let value = scripted
                .map(|value| self.scripted_answer(value, tool))
                .transpose()?;
            Ok((
                request.slots()[tool].name.to_owned(),
                self.value(tool, value)?,
            ))
        };
        match agent::plan(request, situation, scripted.is_some()) {
            Plan::All(tools) => tools.into_iter().map(call_of).collect(),
            Plan::OneOf(tools) if scripted.is_some() => {
                let mut tries = tools.into_iter().map(call_of);
                let first = tries.next().expect("a plan has a tool");
                let call = first.or_else(|problem| tries.flatten().next().ok_or(problem));
                Ok(vec![call?])
            }
            Plan::OneOf(tools) if spoils_values => {
                let mut calls = tools
                    .into_iter()
                    .map(&mut call_of)
                    .collect::<Result<Vec<_>, Problem>>()?;
                let spoilt = calls.iter().position(|(_, said)| said.is_spoilt);
                Ok(vec![calls.swap_remove(spoilt.unwrap_or(0))])
            }
            Plan::OneOf(tools) => Ok(vec![call_of(tools[0])?]),
        }
    }

    fn scripted_calls(&mut self) -> Result<Vec<(String, Said)>, Problem> {
        let calls = self.cue.step.calls.iter();
        calls.map(|scripted| self.scripted_call(scripted)).collect()
    }

    fn scripted_call(&mut self, scripted: &ScriptedCall) -> Result<(String, Said), Problem> {
        let ScriptedCall {
            name,
            arguments,
            invalid,
        } = scripted;
        let is_checked = self.cue.is_checked && !invalid;
        let Some(tool) = self.cue.user.offered(name, self.request) else {
            if is_checked {
                let tools = self
                    .request
                    .slots()
                    .iter()
                    .filter(|slot| slot.kind == SlotKind::Tool);
                let names: Vec<&str> = tools.map(|slot| slot.name).collect();
                return Err(unless_meant(format!(
                    "the script calls `{name}`, and the request offers {names:?}"
                )));
            }
            let value = arguments.clone().unwrap_or_else(|| json!({}));
            return Ok((
                name.clone(),
                Said {
                    value,
                    is_spoilt: false,
                },
            ));
        };
        let wire_name = self.request.slots()[tool].name;
        let chosen = self.request.chosen_tools();
        let is_chosen = chosen.is_empty() || chosen.contains(&wire_name);
        if is_checked && (!is_chosen || self.request.choice() == ToolChoice::Nothing) {
            return Err(unless_meant(format!(
                "the request's tool choice rules out `{name}`"
            )));
        }
        let arguments = match arguments {
            Some(written) if is_checked => {
                let sent = self
                    .cue
                    .user
                    .check(written, Some(name))
                    .and_then(|()| self.as_sent(written, Some(name), tool));
                Some(sent.map_err(|cause| {
                    unless_meant(format!("`{name}` cannot be called with {written}: {cause}"))
                })?)
            }
            Some(written) => Some(
                self.as_sent(written, Some(name), tool)
                    .unwrap_or_else(|_| written.clone()),
            ),
            None => None,
        };
        Ok((wire_name.to_owned(), self.value(tool, arguments)?))
    }

    /// A scripted value in the shape of a slot's schema, or why the provider would stop the model at it.
    fn as_sent(&self, value: &Value, tool: Option<&str>, index: usize) -> Result<Value, String> {
        let (slot, dialect) = (&self.request.slots()[index], self.dialect(index));
        let encoded = self
            .cue
            .user
            .schema_of(tool)
            .map(|written| in_wire_shape(value, written, slot, dialect));
        let (Some(schema), Ok(Some(values))) = (slot.schema, self.values(index)) else {
            return Ok(value.clone());
        };
        // The app's framework may have written the schema in its own way, and sent it as it is.
        let forms = || encoded.iter().flatten().chain([value]);
        let is_let_through = |form: &&Value| match dialect.treatment {
            Treatment::Enforced => lets_through(dialect, schema, form),
            Treatment::Advice | Treatment::Verbatim => tool.is_some(),
        };
        let form = forms()
            .find(|form| values.allows(form))
            .or_else(|| forms().find(is_let_through));
        form.cloned().ok_or_else(|| match &encoded {
            Some(Err(cause)) => cause.clone(),
            Some(Ok(wire)) => values.objection_to(wire),
            None => values.objection_to(value),
        })
    }

    fn scripted_answer(&self, value: &Value, index: usize) -> Result<Value, Problem> {
        self.as_sent(value, None, index).map_err(|cause| {
            cannot_answer(format!(
                "the request's schema does not allow the scripted value {value}: {cause}"
            ))
        })
    }

    /// The text of a reply that calls nothing.
    fn answer(&mut self) -> Result<Speech, Problem> {
        let scripted = self.cue.step.value.as_ref();
        let said = if let Some(output) = self.request.output_position() {
            let scripted = scripted
                .map(|value| self.scripted_answer(value, output))
                .transpose()?;
            self.value(output, scripted)?
        } else if let Some(value) = scripted {
            let value = self.as_instructed(value);
            match self.instructed_values() {
                Some(values) if self.spoils_values() => self.with_fault(
                    value,
                    0,
                    &values,
                    self.profile.dialect(Purpose::PlainOutput),
                ),
                _ => return Ok(Speech::text(value.to_string())),
            }
        } else if let Some(text) =
            agent::text_to_repeat(self.situation).filter(|_| !self.request.is_json_mode())
        {
            return Ok(Speech::within(text, self.request.token_limit()));
        } else if let Some(values) = self.instructed_values() {
            let value = self.sound_value(&values)?;
            self.with_fault(
                value,
                MORE_TRIES,
                &values,
                self.profile.dialect(Purpose::PlainOutput),
            )
        } else {
            if self.cue.is_checked {
                self.needs_spoiling(false)?;
            }
            let is_json = self.request.is_json_mode();
            return Ok(Speech::text(if is_json {
                "{}"
            } else {
                "This is the mock's answer."
            }));
        };
        self.needs_spoiling(said.is_spoilt)?;
        Ok(Speech::text(said.value.to_string()))
    }

    fn instructed_values(&self) -> Option<Arc<Values>> {
        self.read(&agent::schema_in_instructions(self.situation)?.to_string())
            .ok()
    }

    /// A scripted value, in the shape of the schema that the instructions hold.
    fn as_instructed(&self, value: &Value) -> Value {
        let encoded = || {
            let (written, values) = (self.cue.user.schema_of(None)?, self.instructed_values()?);
            let mut forms = [Purpose::PlainOutput, Purpose::Output]
                .into_iter()
                .filter_map(|purpose| {
                    Compiled::from_text(written, self.profile.dialect(purpose))
                        .ok()?
                        .encode(value)
                        .ok()
                });
            forms.find(|form| values.allows(form))
        };
        encoded().unwrap_or_else(|| value.clone())
    }

    fn dialect(&self, index: usize) -> &Dialect {
        let placement = self.request.slots()[index].placement;
        self.profile.dialect_at(placement, Assumptions::default())
    }

    fn read(&self, schema: &str) -> Result<Arc<Values>, SchemaError> {
        self.values_by_schema
            .get_or_make((), schema, || Values::new(schema).map(Arc::new))
    }

    /// The values of a slot's schema, if it has one that counts.
    fn values(&self, index: usize) -> Result<Option<Arc<Values>>, Problem> {
        let Some(schema) = self.request.slots()[index].schema else {
            return Ok(None);
        };
        match self.read(&schema.to_string()) {
            Ok(values) => Ok(Some(values)),
            // A provider that takes schemas as mere advice answers even one that cannot be read.
            Err(_) if self.dialect(index).treatment == Treatment::Advice => Ok(None),
            Err(error) => Err(cannot_answer(error)),
        }
    }

    /// A value for the request's schema at `index`: the scripted one or a made-up one, and spoilt
    /// if the step's fault says so.
    fn value(&mut self, index: usize, scripted: Option<Value>) -> Result<Said, Problem> {
        let slot = &self.request.slots()[index];
        let (Some(schema), Some(values)) = (slot.schema, self.values(index)?) else {
            let value = scripted.unwrap_or_else(|| json!({}));
            return Ok(Said {
                value,
                is_spoilt: false,
            });
        };
        let dialect = self
            .profile
            .dialect_at(slot.placement, Assumptions::default());
        let can_be_written = |value: &Value| match dialect.treatment {
            Treatment::Advice => value.is_object(),
            Treatment::Verbatim => values.allows(value),
            Treatment::Enforced => lets_through(dialect, schema, value),
        };
        let dictated = || {
            agent::text_to_repeat(self.situation)?
                .parse()
                .ok()
                .filter(can_be_written)
        };
        if let Some(value) = scripted.or_else(dictated) {
            return Ok(self.with_fault(value, 0, &values, dialect));
        }
        let mut value = self.sound_value(&values)?;
        // Arguments are an object, even where the schema would allow something else.
        if slot.kind == SlotKind::Tool && !value.is_object() && values.allows(&json!({})) {
            value = json!({});
        }
        Ok(self.with_fault(value, MORE_TRIES, &values, dialect))
    }

    fn sound_value(&mut self, values: &Values) -> Result<Value, Problem> {
        let value = values.sound(self.rng.u64(..));
        value.ok_or_else(|| cannot_answer("it found no value that meets the schema"))
    }

    /// An optional part that could be spoilt may be missing from a value, so others may be tried.
    fn with_fault(
        &self,
        value: Value,
        more_tries: u64,
        values: &Values,
        dialect: &Dialect,
    ) -> Said {
        let others = (0..more_tries).filter_map(|seed| values.sound(seed));
        let mut candidates = std::iter::once_with(|| value.clone()).chain(others);
        let spoilt = match self.cue.step.fault {
            Some(Fault::WrongCase) => candidates.find_map(|value| values.in_wrong_case(&value)),
            Some(Fault::Unenforced) => {
                candidates.find_map(|value| values.past_enforcement(&value, dialect))
            }
            _ => None,
        };
        Said {
            is_spoilt: spoilt.is_some(),
            value: spoilt.unwrap_or(value),
        }
    }
}

fn unless_meant(cause: String) -> Problem {
    cannot_answer(format!(
        "{cause}; if that is meant, give the call `invalid: true`"
    ))
}
