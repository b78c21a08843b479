//! The user's own tools and schema, by which a script is written once for every provider.

use std::collections::HashMap;
use std::convert::Infallible;

use schemalect_normalizer::{Compiled, Dialect, ToolSpec, parse_value};
use schemalect_providers::request::{RequestBody, Slot, SlotKind};
use schemalect_providers::{Cache, Document, DocumentError, InputKind, Profile, Purpose};
use serde_json::Value;

use super::Scenario;
use super::values::first_objection;

/// A scenario's `tools` or `schema` cannot be read.
#[derive(Clone, Debug, thiserror::Error)]
#[error("the scenario's `{key}`: {cause}")]
pub struct ScenarioError {
    key: &'static str,
    cause: DocumentError,
}

#[derive(Default)]
pub(super) struct UserShapes {
    /// `None` only before there is a scenario.
    profile: Option<Profile>,
    /// By the name as written: a tool's schema.
    tools: HashMap<String, String>,
    output: Option<String>,
    /// By the name as written: the name that the provider gets. Those of `tools` may depend on each other.
    listed_aliases: HashMap<String, String>,
    other_aliases: Cache<(), String>,
}

impl UserShapes {
    pub fn of(scenario: &Scenario, profile: &Profile) -> Result<Self, ScenarioError> {
        let within = |key| move |cause| ScenarioError { key, cause };
        let mut specs = Vec::new();
        if let Some(tools) = &scenario.tools {
            let document = Document::parse(&tools.to_string(), Some(InputKind::Tools))
                .map_err(within("tools"))?;
            let tools = document
                .subjects
                .into_iter()
                .filter(|subject| subject.is_tool());
            specs.extend(tools.map(|subject| subject.spec));
        }
        let toolset = profile.toolset(&specs, None).whole();
        let compiled = toolset
            .map_err(|cause| within("tools")(cause.into()))?
            .tools;
        if let Some(schema) = &scenario.schema {
            profile
                .compile(schema, Purpose::Output)
                .map_err(|cause| within("schema")(cause.into()))?;
        }
        Ok(UserShapes {
            profile: Some(profile.clone()),
            tools: specs
                .into_iter()
                .map(|spec| (spec.name, spec.schema))
                .collect(),
            output: scenario.schema.as_ref().map(Value::to_string),
            listed_aliases: compiled
                .into_iter()
                .map(|tool| (tool.name, tool.wire_name))
                .collect(),
            other_aliases: Cache::default(),
        })
    }

    /// Whether a name in the script means a name in a request.
    pub fn is_same_tool(&self, written: &str, wire_name: &str) -> bool {
        written == wire_name || self.alias(written) == wire_name
    }

    fn alias(&self, written: &str) -> String {
        let alone = || {
            let spec = ToolSpec {
                name: written.to_owned(),
                description: None,
                schema: "{}".to_owned(),
                strict: false,
            };
            let tool = self
                .profile
                .as_ref()
                .and_then(|profile| profile.toolset(&[spec], None).tools.pop());
            Ok::<_, Infallible>(tool.map_or_else(|| written.to_owned(), |tool| tool.wire_name))
        };
        let listed = self.listed_aliases.get(written).cloned();
        listed.unwrap_or_else(|| {
            let Ok(alias) = self.other_aliases.get_or_make((), written, alone);
            alias
        })
    }

    /// The index of the slot of a tool that the script names.
    pub fn offered(&self, written: &str, request: &RequestBody) -> Option<usize> {
        let named = |name: &str| {
            let mut slots = request.slots().iter();
            slots.position(|slot| slot.kind == SlotKind::Tool && slot.name == name)
        };
        named(written).or_else(|| named(&self.alias(written)))
    }

    /// Holds a scripted value to the user's own schema, if the scenario has that.
    pub fn check(&self, value: &Value, tool: Option<&str>) -> Result<(), String> {
        let objection = self
            .schema_of(tool)
            .and_then(|schema| first_objection(schema, value));
        objection.map_or(Ok(()), Err)
    }

    /// The user's schema of a tool, or else of the answer.
    pub fn schema_of(&self, tool: Option<&str>) -> Option<&str> {
        match tool {
            Some(name) => self.tools.get(name).map(String::as_str),
            None => self.output.as_deref(),
        }
    }
}

/// A value in the user's shape, as the model would write it under the schema that a slot has.
pub(super) fn in_wire_shape(
    value: &Value,
    written: &str,
    slot: &Slot,
    dialect: &Dialect,
) -> Result<Value, String> {
    // An app that does not use Schemalect sends its schema as it is.
    let sent = slot
        .schema
        .and_then(|schema| parse_value(&schema.to_string()).ok());
    if sent == parse_value(written).ok() {
        return Ok(value.clone());
    }
    let compiled = Compiled::from_text(written, dialect).map_err(|error| error.to_string())?;
    // Whether the value has to be valid is for the caller to say.
    compiled
        .encode_despite(value, |_| true)
        .map_err(|error| error.to_string())
}
