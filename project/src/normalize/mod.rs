//! An input rewritten for one provider: as a value, or as files in a folder.

mod files;

use schemalect_normalizer::{Change, Shape, ToolsetError};
use schemalect_providers::check::{Finding, Severity, check};
use schemalect_providers::rewrite::ToolChange;
use schemalect_providers::{
    Assumptions, CompiledDocument, Document, InputKind, Profile, Purpose, ToolForm,
};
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
/// use schemalect_providers::{Assumptions, Profile};
///
/// let source = Source::new("note.yaml".into(), "properties: {text: {type: string}}".into())?;
/// let input = Input::of(source, "note.yaml".into(), None)?;
///
/// let normalizer = Normalizer::new(Profile::load("openai")?, Assumptions::default());
/// let normalized = normalizer.normalize(&input)?;
/// assert_eq!(normalized.result["required"][0], "text");
/// assert!(!normalized.account.changes.is_empty());
/// # Ok::<(), schemalect_project::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Normalizer {
    profile: Profile,
    assumptions: Assumptions,
    /// The form that a list of tools gets. Without one it keeps its own, if the provider takes that.
    pub form: Option<ToolForm>,
    /// Whether a result is the whole input, rewritten in place, and not only its schemas and tools.
    pub keeps_body: bool,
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
    /// `{"schema", "changes"}`, `{"tools", "names", "changes"}` or `{"body", "names", "changes"}`.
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
    /// The entries of a list of tools that have no schema, and so were kept as written.
    pub kept_as_written: Vec<Value>,
    /// The names of the tools that a conversation brings in, which only a whole body has.
    pub in_conversation: Vec<String>,
    /// The most tools that one request may have, if a catalogue has more.
    pub tool_limit: Option<u64>,
    /// Why the provider would still refuse a rewritten request. No rewrite of a slot mends these.
    pub still_refused: Vec<Finding>,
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
    /// Unless the `assumptions` overrule it, all is made strict that does not say `strict: false`.
    pub fn new(profile: Profile, assumptions: Assumptions) -> Self {
        Normalizer {
            profile,
            assumptions: assumptions.preferring_strict(),
            form: None,
            keeps_body: false,
            skips_broken_tools: false,
            layout: Layout::Bare,
        }
    }

    /// Rewrites one input.
    pub fn normalize(&self, input: &Input) -> Result<Normalized> {
        self.normalize_document(&input.document)
            .in_file(&input.path())
    }

    fn normalize_document(&self, document: &Document) -> Result<Normalized> {
        if !self.keeps_body && document.subjects.is_empty() && !document.lists_tools {
            return Err(Error::NoSchemaInRequest);
        }
        let compiled = document.compile(&self.profile, self.assumptions)?;
        let is_skipped = |fault| self.skips_broken_tools && is_one_broken_tool(fault);
        if !compiled.toolset.errors.iter().all(is_skipped) {
            return Err(Error::FaultyTools(compiled.toolset.errors));
        }
        let mut account = Account {
            changes: changes(document, &compiled),
            left_out: compiled.toolset.errors.clone(),
            kept_as_written: Vec::new(),
            in_conversation: Vec::new(),
            tool_limit: Some(self.profile.dialect(Purpose::Tool).limit(Shape::ToolCount))
                .filter(|&limit| compiled.toolset.tools.len() as u64 > limit),
            still_refused: Vec::new(),
        };

        let mut parts = Map::new();
        if self.keeps_body {
            let edited = document.rewrite(&compiled)?;
            account.add(edited.changes);
            account.still_refused = self.refusals(document, &edited.json)?;
            parts.insert("body".to_owned(), edited.json);
        } else {
            if let Some(schema) = &compiled.schema {
                parts.insert("schema".to_owned(), schema.wire_schema().clone());
            }
            if document.lists_tools {
                let list = document.tool_list(&compiled, self.form)?;
                account.add(list.changes);
                account.kept_as_written = list.kept_as_written;
                account.in_conversation = list.in_conversation;
                parts.insert("tools".to_owned(), list.entries.into());
            }
        }
        if self.layout == Layout::Report {
            if document.lists_tools {
                parts.insert("names".to_owned(), names_by_wire_name(&compiled));
            }
            parts.insert("changes".to_owned(), json!(account.changes));
        }
        let result = if self.layout == Layout::Bare && parts.len() == 1 {
            parts.into_values().next().expect("there is one part")
        } else {
            parts.into()
        };
        Ok(Normalized { result, account })
    }

    /// The errors that a check finds in a rewritten request.
    fn refusals(&self, written: &Document, rewritten: &Value) -> Result<Vec<Finding>> {
        let Some(wire) = written
            .wire_at(&self.profile)
            .or(written.wires().first().copied())
        else {
            return Ok(Vec::new());
        };
        let document =
            Document::parse_on(&rewritten.to_string(), Some(InputKind::Tools), Some(wire))?;
        let mut findings = check(
            &document,
            std::slice::from_ref(&self.profile),
            Assumptions::default(),
        );
        findings.retain(|finding| finding.severity == Severity::Error);
        Ok(findings)
    }
}

impl Account {
    fn add(&mut self, changes: Vec<ToolChange>) {
        let changes = changes
            .into_iter()
            .map(|ToolChange { tool, change, .. }| InputChange { change, tool });
        self.changes.extend(changes);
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
