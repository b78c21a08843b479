//! The file that holds one input's snapshot: its schemas, their wire forms, and decoded replies.

use std::collections::BTreeMap;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use schemalect::wire::Recording;
use schemalect::{
    Arena, Compiled, CompiledDocument, Document, FoundKind, Json, Purpose, Subject, ToolSpec,
    find_in_request,
};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::cli::io;
use crate::cli::project::Project;

const FORMAT: u64 = 1;
const MARKER: &str = "schemalect_snapshot";
pub const SUFFIX: &str = ".snap.json";

#[derive(PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    #[serde(rename = "schemalect_snapshot")]
    format: u64,
    pub source: String,
    schemas: Vec<Written>,
    pub targets: BTreeMap<String, Vec<WireForm>>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub replies: Vec<Reply>,
}

#[derive(PartialEq, Serialize, Deserialize)]
struct Written {
    name: String,
    #[serde(rename = "for")]
    purpose: Purpose,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    description: Option<String>,
    /// Unset for a bare schema, which may be a tool's and still has no name.
    is_tool: bool,
    schema: Value,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub struct WireForm {
    /// The tool's wire name; empty for a schema.
    pub name: String,
    pub schema: Value,
    pub changes: Vec<String>,
}

/// A recorded reply, and what it decodes to.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Reply {
    pub id: String,
    pub target: String,
    /// The wire name of the tool that it calls; empty for an answer.
    tool: String,
    raw: String,
    pub decoded: Decoding,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Decoding {
    Value(Value),
    Error(String),
}

/// Each compiled schema of a document, by its wire name.
fn parts(
    compiled: &CompiledDocument,
) -> impl Iterator<Item = (&str, &Compiled, &[schemalect::Change])> {
    let tools = compiled
        .toolset
        .tools
        .iter()
        .map(|tool| (tool.wire_name.as_str(), &tool.schema, &tool.changes[..]));
    compiled
        .schema
        .iter()
        .map(|schema| ("", schema, &[][..]))
        .chain(tools)
}

impl Snapshot {
    /// Takes a snapshot. The replies of an `earlier` one stay, though their schema or the targets have changed.
    pub fn take(
        source: String,
        document: &Document,
        project: &Project,
        recordings: &[Recording],
        earlier: &[Reply],
    ) -> Result<Self> {
        let written = |own: &Subject| {
            let (name, description) = (own.spec.name.clone(), own.spec.description.clone());
            Ok(Written {
                name,
                purpose: own.purpose_given(project.purpose),
                description,
                is_tool: own.is_tool(),
                schema: own.spec.schema.parse()?,
            })
        };
        let schemas = document
            .subjects
            .iter()
            .map(written)
            .collect::<Result<_>>()?;
        let mut snapshot = Snapshot {
            format: FORMAT,
            source,
            schemas,
            targets: BTreeMap::new(),
            replies: earlier.to_vec(),
        };
        for profile in &project.profiles {
            let compiled = document.compile(profile, project.purpose)?;
            compiled.toolset.clone().whole()?;
            let form = |(name, schema, of_tool): (&str, &Compiled, &[schemalect::Change])| {
                let changes = of_tool.iter().chain(schema.changes()).map(|own| {
                    format!(
                        "{} #{}: {} [{}]",
                        own.effect, own.location, own.message, own.rule
                    )
                });
                WireForm {
                    name: name.to_owned(),
                    schema: schema.wire_schema().clone(),
                    changes: changes.collect(),
                }
            };
            snapshot.targets.insert(
                profile.name().to_owned(),
                parts(&compiled).map(form).collect(),
            );

            let recorded = recordings
                .iter()
                .filter(|recording| recording.provider == profile.name());
            for reply in recorded.flat_map(|recording| replies_to(recording, &compiled)) {
                if !snapshot
                    .replies
                    .iter()
                    .any(|known| known.is_same_reply(&reply))
                {
                    snapshot.replies.push(reply);
                }
            }
            for reply in snapshot
                .replies
                .iter_mut()
                .filter(|reply| reply.target == profile.name())
            {
                let schema = parts(&compiled)
                    .find(|part| part.0 == reply.tool)
                    .map(|part| part.1)
                    .ok_or("its tool is gone".to_owned());
                let decoded = schema.and_then(|schema| {
                    schema.decode(&reply.raw).map_err(|error| error.to_string())
                });
                reply.decoded =
                    decoded.map_or_else(Decoding::Error, |own| Decoding::Value(own.value));
            }
        }
        Ok(snapshot)
    }

    /// `None` if there is no such file, or it is not one of ours.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let text = if path.exists() {
            io::read(path)?
        } else {
            String::new()
        };
        if !text
            .trim_start()
            .strip_prefix('{')
            .is_some_and(|rest| rest.trim_start().starts_with(&format!("\"{MARKER}\"")))
        {
            return Ok(None);
        }
        let value: Value = text.parse().with_context(|| io::name_of(path))?;
        ensure!(
            value[MARKER]
                .as_u64()
                .is_some_and(|format| format <= FORMAT),
            "{}: its format needs a newer Schemalect",
            io::name_of(path)
        );
        serde_json::from_str(&text)
            .map(Some)
            .with_context(|| io::name_of(path))
    }

    /// As it is written. Comparing these sees the order of keys too, and not the line ends.
    pub fn text(&self) -> Result<String> {
        Ok(serde_json::to_string_pretty(self)? + "\n")
    }

    /// The schemas as they were.
    pub fn document(&self) -> Document {
        let subject = |own: &Written| {
            let spec = ToolSpec {
                name: own.name.clone(),
                description: own.description.clone(),
                schema: own.schema.to_string(),
                strict: own.purpose != Purpose::PlainTool,
            };
            Subject {
                spec,
                purpose: own.is_tool.then_some(own.purpose),
                pointer: String::new(),
                name_pointer: String::new(),
            }
        };
        Document {
            subjects: self.schemas.iter().map(subject).collect(),
            ..Document::default()
        }
    }
}

impl WireForm {
    /// Unlike the value, the text differs with the order of keys.
    pub fn text(&self) -> String {
        self.schema.to_string()
    }
}

impl Reply {
    pub fn is_same_reply(&self, other: &Reply) -> bool {
        (&self.id, &self.target, &self.tool, &self.raw)
            == (&other.id, &other.target, &other.tool, &other.raw)
    }
}

/// The parts of a recorded reply that answer one of these very wire schemas.
fn replies_to(recording: &Recording, compiled: &CompiledDocument) -> Vec<Reply> {
    let Some((reply, None)) = recording
        .wire
        .parse()
        .ok()
        .map(|wire| recording.response.read(wire))
    else {
        return Vec::new();
    };
    let (arena, mut replies) = (Arena::new(), Vec::new());
    for found in find_in_request(&arena, Json::from_value(&arena, &recording.request.body))
        .unwrap_or_default()
    {
        let is_asked = |part: &(&str, &Compiled, _)| {
            (part.0.is_empty() || part.0 == found.name)
                && found.schema == Some(Json::from_value(&arena, part.1.wire_schema()))
        };
        let Some((tool, ..)) = parts(compiled).find(is_asked) else {
            continue;
        };
        let calls = reply
            .calls
            .iter()
            .filter(|call| call.name == found.name)
            .map(|call| call.arguments_text());
        let raws: Vec<&str> = if found.kind == FoundKind::Output {
            vec![&reply.text]
        } else {
            calls.collect()
        };
        let (id, target) = (&recording.id, &recording.provider);
        replies.extend(raws.into_iter().map(|raw| Reply {
            id: id.clone(),
            target: target.clone(),
            tool: tool.to_owned(),
            raw: raw.to_owned(),
            decoded: Decoding::Value(Value::Null),
        }));
    }
    replies
}
