//! One schema of a document.

use std::sync::Arc;

use schemalect_normalizer::{Arena, Dialect, Json, ToolSpec};

use crate::request::{Sent, Slot};
use crate::{Assumptions, Placement, Profile, SchemaUse};

/// The schema of a tool that gives none.
const NO_ARGUMENTS: &str = r#"{"type":"object","properties":{}}"#;

/// One schema of a document.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    /// The tool's or output's name, the schema's text, and whether it may be strict.
    pub spec: ToolSpec,
    /// What decides its dialect.
    pub placement: Placement,
    /// The JSON Pointer of the schema in the document.
    pub pointer: String,
    /// The JSON Pointer of the tool's name.
    pub name_pointer: String,
    /// False if the provider would find no schema, and take the tool to have no arguments.
    pub(super) has_schema: bool,
    /// The name of its Responses namespace; empty outside one.
    pub(crate) namespace: Arc<str>,
    /// What its name has to be unique in.
    pub(crate) scope: String,
}

impl Subject {
    /// A schema that stands in no document.
    pub fn new(spec: ToolSpec, placement: Placement) -> Self {
        Subject {
            spec,
            placement,
            pointer: String::new(),
            name_pointer: String::new(),
            has_schema: true,
            namespace: Arc::default(),
            scope: String::new(),
        }
    }

    pub(super) fn bare(schema: String) -> Self {
        let spec = ToolSpec {
            name: String::new(),
            description: None,
            schema,
            strict: true,
        };
        Subject::new(spec, Placement::default())
    }

    pub(super) fn of_slot(slot: &Slot) -> Self {
        let spec = ToolSpec {
            name: slot.name.to_owned(),
            description: slot.description().map(str::to_owned),
            schema: slot
                .schema
                .map_or_else(|| NO_ARGUMENTS.to_owned(), |schema| schema.to_string()),
            strict: slot.placement.strict != Some(false),
        };
        Subject {
            spec,
            placement: slot.placement,
            pointer: slot.pointer.clone(),
            name_pointer: slot.name_pointer(),
            has_schema: slot.schema.is_some(),
            namespace: Arc::clone(&slot.list.namespace),
            scope: slot.list.scope.clone(),
        }
    }

    /// Whether it is a named tool.
    pub fn is_tool(&self) -> bool {
        self.placement.describes == Some(SchemaUse::Tool)
    }

    /// The name, if it is a tool.
    pub fn tool_name(&self) -> Option<&str> {
        self.is_tool().then_some(&self.spec.name)
    }

    /// The name of its Responses namespace; empty outside one.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// The subject as one of a Responses namespace.
    pub fn in_namespace(self, namespace: &str) -> Self {
        Subject {
            namespace: namespace.into(),
            scope: namespace.to_owned(),
            ..self
        }
    }

    /// The dialect that a provider holds it to.
    pub fn dialect(&self, profile: &Profile, assumptions: Assumptions) -> Dialect {
        trusting(profile.dialect_at(self.placement, assumptions))
    }

    /// A text that is not JSON is sent as no schema here. It fails to compile, and is reported then.
    pub(super) fn sent<'a>(&'a self, arena: &'a Arena) -> Sent<'a> {
        Sent {
            tool: self.tool_name(),
            scope: &self.scope,
            schema: Json::parse(arena, &self.spec.schema)
                .ok()
                .filter(|_| self.has_schema),
            placement: self.placement,
        }
    }
}

/// A dialect that does not ask whether its input is a schema, since parsing has settled that.
pub(super) fn trusting(dialect: &Dialect) -> Dialect {
    let mut dialect = dialect.clone();
    dialect.options.refuses_lookalikes = false;
    dialect
}
