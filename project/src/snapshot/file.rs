//! The file that holds one input's snapshot: its schemas, their wire forms, and decoded replies.

use std::collections::BTreeMap;
use std::path::Path;

use schemalect_normalizer::{Change, Compiled, ToolSpec};
use schemalect_providers::wire::Recording;
use schemalect_providers::{
    Assumptions, CompiledDocument, Document, Placement, Purpose, SchemaUse, Subject,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::replies::{Reply, replies_in};
use crate::error::{Error, InFile, Result};
use crate::file;
use crate::project::Project;

/// The version of the file's format.
const FORMAT: u64 = 1;
/// The first key of each snapshot, whose value is the format.
const MARKER: &str = "schemalect_snapshot";

#[derive(Serialize, Deserialize)]
pub(super) struct Snapshot {
    #[serde(rename = "schemalect_snapshot")]
    format: u64,
    pub source: String,
    schemas: Vec<StoredSchema>,
    pub targets: BTreeMap<String, Vec<WireForm>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<Reply>,
}

/// A schema as the user wrote it.
#[derive(Serialize, Deserialize)]
struct StoredSchema {
    name: String,
    #[serde(rename = "for")]
    purpose: Purpose,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    /// False for a bare schema, even one that is used for a tool.
    is_tool: bool,
    schema: Value,
}

/// A schema as one provider gets it.
#[derive(Serialize, Deserialize)]
pub(super) struct WireForm {
    /// The tool's wire name; empty for a schema.
    pub name: String,
    schema: Value,
    pub changes: Vec<String>,
}

/// One compiled schema of a document.
pub(super) struct Part<'c> {
    /// The tool's wire name; empty for a schema.
    pub name: &'c str,
    pub schema: &'c Compiled,
    /// The changes to the tool's name and strictness.
    tool_changes: &'c [Change],
}

fn parts(compiled: &CompiledDocument) -> Vec<Part<'_>> {
    let schema = compiled.schema.iter().map(|schema| Part {
        name: "",
        schema,
        tool_changes: &[],
    });
    let tools = compiled.toolset.tools.iter().map(|tool| Part {
        name: &tool.wire_name,
        schema: &tool.schema,
        tool_changes: &tool.changes,
    });
    schema.chain(tools).collect()
}

impl Snapshot {
    /// Takes a snapshot. The `earlier` replies stay in it, even if their schema has changed or
    /// their target is gone.
    pub fn take(
        source: String,
        document: &Document,
        project: &Project,
        recordings: &[Recording],
        earlier: &[Reply],
    ) -> Result<Self> {
        let assumptions = project.assumptions().preferring_strict();
        let schemas = document
            .subjects
            .iter()
            .map(|subject| StoredSchema::new(subject, assumptions))
            .collect::<Result<_>>()?;
        let mut snapshot = Snapshot {
            format: FORMAT,
            source,
            schemas,
            targets: BTreeMap::new(),
            replies: earlier.to_vec(),
        };
        for profile in project.profiles() {
            let mut compiled = document.compile(profile, assumptions)?;
            compiled.toolset = compiled.toolset.whole()?;
            snapshot.add_target(profile.name(), &parts(&compiled), recordings);
        }
        Ok(snapshot)
    }

    /// Adds a target's wire forms and its new replies, and decodes all its replies afresh.
    fn add_target(&mut self, target: &str, parts: &[Part], recordings: &[Recording]) {
        let forms = parts.iter().map(WireForm::new).collect();
        self.targets.insert(target.to_owned(), forms);

        let recorded = recordings
            .iter()
            .filter(|recording| recording.provider == target);
        for reply in recorded.flat_map(|recording| replies_in(recording, parts)) {
            if !self.replies.iter().any(|known| known.is_same_reply(&reply)) {
                self.replies.push(reply);
            }
        }
        for reply in &mut self.replies {
            if reply.target == target {
                reply.decode(parts);
            }
        }
    }

    /// `None` if there is no such file, or it is not one of ours.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let text = file::read_or_empty(path)?;
        if !starts_with_marker(&text) {
            return Ok(None);
        }
        let value: Value = text.parse().in_file(path)?;
        if value[MARKER].as_u64().is_none_or(|format| format > FORMAT) {
            return Err(Error::NewerSnapshot).in_file(path);
        }
        serde_json::from_str(&text).map(Some).in_file(path)
    }

    /// The file's text. Snapshots are compared by this, so that the order of keys counts and the
    /// line ends of a checkout do not.
    pub fn text(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    /// The schemas as they were when it was taken.
    pub fn document(&self) -> Document {
        Document::of_subjects(self.schemas.iter().map(StoredSchema::subject).collect())
    }
}

fn starts_with_marker(text: &str) -> bool {
    text.trim_start()
        .strip_prefix('{')
        .is_some_and(|members| members.trim_start().starts_with(&format!("\"{MARKER}\"")))
}

impl StoredSchema {
    fn new(subject: &Subject, assumptions: Assumptions) -> Result<Self> {
        Ok(StoredSchema {
            name: subject.spec.name.clone(),
            purpose: subject.placement.purpose(assumptions),
            description: subject.spec.description.clone(),
            is_tool: subject.is_tool(),
            schema: subject.spec.schema.parse()?,
        })
    }

    fn subject(&self) -> Subject {
        let strict = matches!(self.purpose, Purpose::Output | Purpose::Tool);
        let spec = ToolSpec {
            name: self.name.clone(),
            description: self.description.clone(),
            schema: self.schema.to_string(),
            strict,
        };
        let placement = match self.purpose {
            _ if self.is_tool => Placement::new(SchemaUse::Tool, Some(strict)),
            Purpose::PlainOutput => Placement::new(SchemaUse::Output, Some(false)),
            _ => Placement::default(),
        };
        Subject::new(spec, placement)
    }
}

impl WireForm {
    fn new(part: &Part) -> Self {
        let describe = |change: &Change| {
            let Change {
                effect,
                location,
                message,
                rule,
                ..
            } = change;
            format!("{effect} #{location}: {message} [{rule}]")
        };
        let changes = part.tool_changes.iter().chain(part.schema.changes());
        WireForm {
            name: part.name.to_owned(),
            schema: part.schema.wire_schema().clone(),
            changes: changes.map(describe).collect(),
        }
    }

    pub fn is_same(&self, other: &WireForm) -> bool {
        // Two values are equal whatever the order of their keys, and two texts are not.
        let text = self.schema.to_string();
        let other_text = other.schema.to_string();
        self.name == other.name && self.changes == other.changes && text == other_text
    }
}
