//! An input rewritten for one provider: as a value, or as files in a folder.

mod files;

use schemalect_normalizer::{Change, ToolsetError};
use schemalect_providers::{CompiledDocument, Document, Profile, Purpose, Wire, tool_list};
use serde::Serialize;
use serde_json::{Map, Value, json};

pub use files::{Overwrite, WrittenFile};

use crate::error::{Error, InFile, Result, is_one_broken_tool};
use crate::input::Input;

/// Rewrites inputs for one provider.
///
/// ```
/// use schemalect_project::normalize::Normalizer;
/// use schemalect_project::{Input, Source};
/// use schemalect_providers::{Profile, Purpose};
///
/// let source = Source::new("note.yaml".into(), "properties: {text: {type: string}}".into())?;
/// let input = Input::of(source, "note.yaml".into(), None)?;
///
/// let normalized = Normalizer::new(Profile::load("openai")?, Purpose::Output).normalize(&input)?;
/// assert_eq!(normalized.result["required"][0], "text");
/// assert!(!normalized.account.changes.is_empty());
/// # Ok::<(), schemalect_project::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Normalizer {
    profile: Profile,
    purpose: Purpose,
    /// The wire whose form tools get, if that is not the provider's first.
    pub wire: Option<Wire>,
    /// Whether a tool that cannot be read is left out, or fails its whole list.
    pub skips_broken_tools: bool,
    /// What a result holds.
    pub layout: Layout,
}

/// What a result holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// The schema or the list of tools. An input with both gives `{"schema", "tools"}`.
    Bare,
    /// `{"schema", "changes"}`, or `{"tools", "names", "changes"}`.
    Report,
}

/// What became of one input.
#[derive(Debug)]
#[non_exhaustive]
pub struct Normalized {
    /// What to send, in the [`Layout`] that was asked for.
    pub result: Value,
    /// What was done to get it.
    pub account: Account,
}

/// What was done to an input.
#[derive(Debug)]
#[non_exhaustive]
pub struct Account {
    /// The changes to its schema and its tools.
    pub changes: Vec<InputChange>,
    /// The faults of the tools that were left out.
    pub left_out: Vec<ToolsetError>,
    /// The JSON of the tools that have no schema, and so were kept as written.
    pub kept_as_written: Vec<String>,
}

/// A change, and the tool that it was made in.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct InputChange {
    /// The change.
    #[serde(flatten)]
    pub change: Change,
    /// The tool's name as written, if the change is in a tool's schema or to its name.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
}

impl Normalizer {
    /// `purpose` says what a bare schema is for, and whether tools are strict.
    pub fn new(profile: Profile, purpose: Purpose) -> Self {
        Normalizer {
            profile,
            purpose,
            wire: None,
            skips_broken_tools: false,
            layout: Layout::Bare,
        }
    }

    /// Rewrites one input.
    pub fn normalize(&self, input: &Input) -> Result<Normalized> {
        self.normalize_document(&input.document)
            .in_file(input.source.path())
    }

    fn normalize_document(&self, document: &Document) -> Result<Normalized> {
        let compiled = document.compile(&self.profile, self.purpose)?;
        let is_skipped = |fault| self.skips_broken_tools && is_one_broken_tool(fault);
        if !compiled.toolset.errors.iter().all(is_skipped) {
            return Err(Error::FaultyTools(compiled.toolset.errors));
        }
        let changes = changes(document, &compiled);

        let mut parts = Map::new();
        let mut kept_as_written = Vec::new();
        if let Some(schema) = &compiled.schema {
            parts.insert("schema".to_owned(), schema.wire_schema().clone());
        }
        if document.lists_tools {
            parts.insert("tools".to_owned(), self.tools(document, &compiled)?);
            kept_as_written.clone_from(&document.hosted_tools);
        }
        if self.layout == Layout::Report {
            if document.lists_tools {
                parts.insert("names".to_owned(), names_by_wire_name(&compiled));
            }
            parts.insert("changes".to_owned(), json!(changes));
        }
        let result = if self.layout == Layout::Bare && parts.len() == 1 {
            parts.into_values().next().expect("there is one part")
        } else {
            parts.into()
        };
        let account = Account {
            changes,
            left_out: compiled.toolset.errors,
            kept_as_written,
        };
        Ok(Normalized { result, account })
    }

    /// The tools in the wire's form, and then those that have no schema.
    fn tools(&self, document: &Document, compiled: &CompiledDocument) -> Result<Value> {
        let api = self.profile.api();
        let mut list = tool_list(
            &compiled.toolset.tools,
            self.wire.unwrap_or(api.wires[0]),
            api,
        );
        for hosted in &document.hosted_tools {
            list.push(hosted.parse()?);
        }
        Ok(list.into())
    }
}

fn names_by_wire_name(compiled: &CompiledDocument) -> Value {
    let tools = compiled.toolset.tools.iter();
    tools
        .map(|tool| (&tool.wire_name, tool.name.as_str()))
        .collect()
}

fn changes(document: &Document, compiled: &CompiledDocument) -> Vec<InputChange> {
    let mut changes = Vec::new();
    let mut add = |change: &Change, tool: Option<&String>| {
        changes.push(InputChange {
            change: change.clone(),
            tool: tool.cloned(),
        });
    };
    if let Some(schema) = &compiled.schema {
        for change in schema.changes() {
            add(change, None);
        }
    }
    for tool in &compiled.toolset.tools {
        for change in tool.changes.iter().chain(tool.schema.changes()) {
            add(change, Some(&tool.name));
        }
    }
    for slip in &document.slips {
        add(&slip.change, None);
    }
    changes
}
