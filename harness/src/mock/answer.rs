//! What the model behind the mock says to a request that was not refused.

use std::sync::Arc;

use crate::mock::wire::{Demand, Problem};
use fastrand::Rng;
use schemalect_normalizer::Treatment;
use schemalect_providers::FoundKind;
use schemalect_providers::wire::Call;
use serde_json::{Value, json};

use super::inspect::SIGNED_CALL;
use super::values::Values;
use super::{Fault, Inspected, Mock, Step};

/// One answer in the making.
pub(super) struct Model<'m, 'a> {
    pub mock: &'m Mock,
    pub request: &'m Inspected<'a>,
    pub step: &'m Step,
    pub rng: Rng,
    pub reasons: bool,
}

/// The mock's own failure, which no retry can help.
fn cannot(why: impl std::fmt::Display) -> Problem {
    Problem {
        code: Some("mock_cannot_answer"),
        ..Problem::new(501, format!("The mock cannot answer: {why}"))
    }
}

impl Model<'_, '_> {
    /// The text and the calls.
    pub fn speak(&mut self) -> Result<(String, Vec<Call>), Problem> {
        let (Inspected { found, asked, .. }, step) = (self.request, self.step);
        let tool_named = |name: &str| {
            found
                .iter()
                .position(|own| own.kind == FoundKind::Tool && own.name == name)
        };
        if step.text.is_some() || !step.calls.is_empty() {
            let mut calls = Vec::new();
            for scripted in &step.calls {
                let made_up = || {
                    tool_named(&scripted.name).map_or(Ok(json!({})), |tool| self.value(tool, None))
                };
                let arguments = scripted.arguments.clone().map_or_else(made_up, Ok)?;
                calls.push(self.call(&scripted.name, &arguments));
            }
            return Ok((step.text.clone().unwrap_or_default(), calls));
        }
        let first_tool = found.iter().position(|own| own.kind == FoundKind::Tool);
        let tool = match asked.demand {
            Demand::Tool(name) => tool_named(name),
            Demand::Any => first_tool,
            Demand::Free if !asked.history.ends_with_results && step.value.is_none() => first_tool,
            Demand::Free | Demand::Nothing => None,
        };
        if let Some(tool) = tool {
            let arguments = self.value(tool, step.value.as_ref())?;
            return Ok((String::new(), vec![self.call(found[tool].name, &arguments)]));
        }
        let text = match (
            found.iter().position(|own| own.kind == FoundKind::Output),
            &step.value,
        ) {
            (Some(output), scripted) => self.value(output, scripted.as_ref())?.to_string(),
            (None, Some(value)) => value.to_string(),
            (None, None) if asked.json_mode => "{}".to_owned(),
            (None, None) => "This is the mock's answer.".to_owned(),
        };
        let is_fenced = step.fault == Some(Fault::Fenced);
        Ok((
            if is_fenced {
                format!("Here it is:\n```json\n{text}\n```\nIs there anything else?")
            } else {
                text
            },
            Vec::new(),
        ))
    }

    /// Ids are nine letters and digits, which every provider's rule allows.
    fn call(&mut self, name: &str, arguments: &Value) -> Call {
        let stem = if self.reasons { SIGNED_CALL } else { "fun" };
        let id = stem
            .chars()
            .chain(std::iter::repeat_with(|| self.rng.alphanumeric()))
            .take(9)
            .collect();
        Call {
            id,
            name: name.to_owned(),
            arguments: arguments.to_string(),
        }
    }

    fn value(&mut self, index: usize, scripted: Option<&Value>) -> Result<Value, Problem> {
        let Some(schema) = self.request.found[index]
            .schema
            .map(|schema| schema.to_string())
        else {
            return Ok(json!({}));
        };
        let is_tool = self.request.found[index].kind == FoundKind::Tool;
        let values = match self
            .mock
            .shared
            .samplers
            .get_or(&schema, || Values::new(&schema).map(Arc::new))
        {
            // As mere advice, even a schema that nobody can read gets an answer.
            Err(_) if self.request.dialects[index].treatment == Treatment::Advice => {
                return Ok(json!({}));
            }
            values => values.map_err(cannot)?,
        };
        let value = match scripted {
            Some(value) if values.allows(value) => value.clone(),
            Some(value) => {
                return Err(cannot(format!(
                    "the request's schema does not allow the scripted value {value}"
                )));
            }
            None => values
                .sound(self.rng.u64(..))
                .ok_or_else(|| cannot("it found no value that meets the schema"))?,
        };
        let value = if is_tool && !value.is_object() && values.allows(&json!({})) {
            json!({})
        } else {
            value
        };
        // An optional part that could be spoilt may be missing from the first value.
        let mut tries = std::iter::once(value).chain(
            (0..20)
                .filter(|_| scripted.is_none())
                .filter_map(|seed| values.sound(seed)),
        );
        let spoilt = match self.step.fault {
            Some(Fault::WrongCase) => tries.find_map(|value| values.in_wrong_case(&value)),
            Some(Fault::Unenforced) => tries
                .find_map(|value| values.past_enforcement(&value, &self.request.dialects[index])),
            _ => tries.next(),
        };
        spoilt.ok_or_else(|| cannot("the schema has nothing that this fault could spoil"))
    }
}
