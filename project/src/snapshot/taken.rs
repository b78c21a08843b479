//! One input's snapshot: its schemas, their wire forms, and decoded replies.

use std::collections::{BTreeMap, BTreeSet};

use schemalect_normalizer::{Change, Compiled, ToolSpec};
use schemalect_providers::wire::Recording;
use schemalect_providers::{
    Assumptions, CompiledDocument, Document, OtherFields, Placement, Purpose, SchemaUse, Subject,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::replies::{Reply, replies_in};
use crate::error::Result;
use crate::project::Project;

#[derive(Clone)]
pub(super) struct Snapshot {
    pub source: String,
    pub schemas: Vec<StoredSchema>,
    pub hosted: Vec<Value>,
    /// For each target, the wire form of each schema.
    pub targets: BTreeMap<String, Vec<WireForm>>,
    pub replies: Vec<Reply>,
    /// Whether its file is in the format that knows no fields, namespaces or hosted tools.
    pub is_first_format: bool,
    /// Whether its file is what a merge left over.
    pub has_conflict: bool,
}

/// A schema as the user wrote it.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct StoredSchema {
    pub name: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    namespace: String,
    #[serde(rename = "for")]
    purpose: Purpose,
    /// False for a bare schema, even one that is used for a tool.
    is_tool: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    #[serde(default, skip_serializing_if = "Map::is_empty")]
    fields: Map<String, Value>,
    pub schema: Value,
}

/// A schema as one provider gets it.
#[derive(Clone)]
pub(super) struct WireForm {
    /// The tool's wire name; empty for a schema.
    pub name: String,
    pub schema: Value,
    /// The rules of the changes that were made.
    pub rules: BTreeSet<String>,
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
        let mut snapshot = Snapshot::of_source(source, document, project)?;
        snapshot.replies = earlier.to_vec();
        for profile in project.profiles() {
            let mut compiled = document.compile(profile, assumptions)?;
            compiled.toolset = compiled.toolset.whole()?;
            snapshot.add_target(profile.name(), &parts(&compiled), recordings);
        }
        Ok(snapshot)
    }

    /// A snapshot with no target yet.
    pub fn of_source(source: String, document: &Document, project: &Project) -> Result<Self> {
        let OtherFields {
            of_subjects,
            hosted,
        } = document.other_fields();
        let stored = |(subject, fields)| {
            StoredSchema::new(subject, fields, project.assumptions().preferring_strict())
        };
        Ok(Snapshot {
            source,
            schemas: document
                .subjects
                .iter()
                .zip(of_subjects)
                .map(stored)
                .collect::<Result<_>>()?,
            hosted,
            targets: BTreeMap::new(),
            replies: Vec::new(),
            is_first_format: false,
            has_conflict: false,
        })
    }

    /// Adds a target's wire forms and its new replies, and decodes all its replies afresh.
    fn add_target(&mut self, target: &str, parts: &[Part], recordings: &[Recording]) {
        self.targets
            .insert(target.to_owned(), parts.iter().map(WireForm::new).collect());
        let recorded = recordings
            .iter()
            .filter(|recording| recording.provider == target);
        for reply in recorded.flat_map(|recording| replies_in(recording, parts)) {
            self.add_reply(reply);
        }
        for reply in self
            .replies
            .iter_mut()
            .filter(|reply| reply.target == target)
        {
            reply.decode(parts);
        }
    }

    pub fn add_reply(&mut self, reply: Reply) {
        if !self.replies.iter().any(|known| known.is_same_reply(&reply)) {
            self.replies.push(reply);
        }
    }

    /// Takes from a new snapshot what the first format did not store, so that it is no change.
    pub fn complete_from(&mut self, new: &Snapshot) {
        if !self.is_first_format {
            return;
        }
        self.hosted.clone_from(&new.hosted);
        let mut unpaired = Vec::from_iter(&new.schemas);
        for schema in &mut self.schemas {
            if let Some(position) = unpaired.iter().position(|other| other.name == schema.name) {
                let namesake = unpaired.remove(position);
                (schema.fields, schema.namespace) =
                    (namesake.fields.clone(), namesake.namespace.clone());
            }
        }
    }

    /// The schemas as they were when it was taken.
    pub fn document(&self) -> Document {
        let of_subjects = self
            .schemas
            .iter()
            .map(|schema| schema.fields.clone())
            .collect();
        let mut document =
            Document::of_subjects(self.schemas.iter().map(StoredSchema::subject).collect());
        // Their number was judged when it was taken.
        document.is_catalogue = true;
        document.with_other_fields(OtherFields {
            of_subjects,
            hosted: self.hosted.clone(),
        })
    }

    /// The same, where a tool is strict only if it said so.
    pub fn document_as_written(&self) -> Document {
        let mut document = self.document();
        for (subject, stored) in document
            .subjects
            .iter_mut()
            .zip(&self.schemas)
            .filter(|(subject, _)| subject.is_tool())
        {
            subject.placement.strict = stored.fields.get("strict").and_then(Value::as_bool);
        }
        document
    }

    /// Whether it has anything that the first format cannot hold.
    pub fn has_other_fields(&self) -> bool {
        !self.hosted.is_empty() || self.schemas.iter().any(|schema| !schema.fields.is_empty())
    }
}

impl StoredSchema {
    fn new(
        subject: &Subject,
        fields: Map<String, Value>,
        assumptions: Assumptions,
    ) -> Result<Self> {
        Ok(StoredSchema {
            name: subject.spec.name.clone(),
            namespace: subject.namespace().to_owned(),
            purpose: subject.placement.purpose(assumptions),
            is_tool: subject.is_tool(),
            description: subject.spec.description.clone(),
            fields,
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
        Subject::new(spec, placement).in_namespace(&self.namespace)
    }

    /// What a target gets that changes nothing.
    pub fn as_wire_form(&self) -> WireForm {
        WireForm {
            name: if self.is_tool {
                self.name.clone()
            } else {
                String::new()
            },
            schema: self.schema.clone(),
            rules: BTreeSet::new(),
        }
    }
}

impl WireForm {
    fn new(part: &Part) -> Self {
        let changes = part.tool_changes.iter().chain(part.schema.changes());
        WireForm {
            name: part.name.to_owned(),
            schema: part.schema.wire_schema().clone(),
            rules: changes.map(|change| change.rule.to_string()).collect(),
        }
    }

    pub fn is_same(&self, other: &WireForm) -> bool {
        // Two values are equal whatever the order of their keys, and two texts are not.
        let texts = || [self, other].map(|form| form.schema.to_string());
        self.name == other.name
            && self.rules == other.rules
            && matches!(texts(), [own, others] if own == others)
    }
}
