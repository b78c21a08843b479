//! The file that holds one input's snapshot, in today's format and in the first.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::layout;
use super::patch::Patch;
use super::replies::Reply;
use super::taken::{Snapshot, StoredSchema, WireForm};
use crate::error::{Error, InFile, Result};
use crate::file;

/// The version of the file's format.
const FORMAT: u64 = 2;
/// The first key of each snapshot, whose value is the format.
const MARKER: &str = "schemalect_snapshot";

#[derive(Serialize, Deserialize)]
struct File {
    #[serde(rename = "schemalect_snapshot")]
    format: u64,
    source: String,
    targets: Vec<String>,
    schemas: Vec<Entry>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    hosted: Vec<Value>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    replies: Vec<Reply>,
}

#[derive(Serialize, Deserialize)]
struct Entry {
    #[serde(flatten)]
    written: StoredSchema,
    /// A target that is in none of these gets the schema as it is written.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    wire: Vec<SharedForm>,
}

/// A wire form, and all the targets that have it.
#[derive(Serialize, Deserialize)]
struct SharedForm {
    targets: Vec<String>,
    /// The tool's wire name, if that is another.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    /// With commas between.
    #[serde(default, skip_serializing_if = "String::is_empty")]
    rules: String,
    #[serde(flatten)]
    patch: Patch,
}

/// Format 1 has each wire form whole, and only a tool's name, description and arguments.
#[derive(Deserialize)]
struct FirstFile {
    source: String,
    schemas: Vec<StoredSchema>,
    targets: BTreeMap<String, Vec<FirstForm>>,
    #[serde(default)]
    replies: Vec<Reply>,
}

#[derive(Deserialize)]
struct FirstForm {
    name: String,
    schema: Value,
    /// Each ends with its rule in brackets.
    changes: Vec<String>,
}

impl From<FirstFile> for Snapshot {
    fn from(file: FirstFile) -> Self {
        let rule_of =
            |change: &String| Some(change.strip_suffix(']')?.rsplit_once('[')?.1.to_owned());
        let form = |FirstForm {
                        name,
                        schema,
                        changes,
                    }| WireForm {
            name,
            schema,
            rules: changes.iter().filter_map(rule_of).collect(),
        };
        Snapshot {
            source: file.source,
            schemas: file.schemas,
            hosted: Vec::new(),
            targets: file
                .targets
                .into_iter()
                .map(|(target, forms)| (target, forms.into_iter().map(form).collect()))
                .collect(),
            replies: file.replies,
            is_first_format: true,
            has_conflict: false,
        }
    }
}

impl From<File> for Snapshot {
    fn from(file: File) -> Self {
        let forms_for = |target: &String| {
            Some((
                target.clone(),
                file.schemas
                    .iter()
                    .map(|entry| entry.form_for(target))
                    .collect::<Option<_>>()?,
            ))
        };
        let targets = file.targets.iter().map(forms_for).collect::<Option<_>>();
        Snapshot {
            // Git can merge two edits into a file whose steps do not fit its schemas.
            has_conflict: targets.is_none(),
            targets: targets.unwrap_or_default(),
            source: file.source,
            schemas: file
                .schemas
                .into_iter()
                .map(|entry| entry.written)
                .collect(),
            hosted: file.hosted,
            replies: file.replies,
            is_first_format: false,
        }
    }
}

impl Entry {
    fn new<'s>(
        written: &StoredSchema,
        forms: impl Iterator<Item = (&'s String, &'s WireForm)>,
    ) -> Self {
        let as_written = written.as_wire_form();
        let mut groups: Vec<(&WireForm, Vec<String>)> = Vec::new();
        for (target, form) in forms.filter(|(_, form)| !form.is_same(&as_written)) {
            match groups.iter_mut().find(|(other, _)| other.is_same(form)) {
                Some((_, targets)) => targets.push(target.clone()),
                None => groups.push((form, vec![target.clone()])),
            }
        }
        let shared = |(form, targets): (&WireForm, _)| SharedForm {
            targets,
            name: Some(form.name.clone()).filter(|name| *name != as_written.name),
            rules: Vec::from_iter(form.rules.iter().map(String::as_str)).join(", "),
            patch: Patch::between(&written.schema, &form.schema),
        };
        Entry {
            written: written.clone(),
            wire: groups.into_iter().map(shared).collect(),
        }
    }

    fn form_for(&self, target: &String) -> Option<WireForm> {
        let as_written = self.written.as_wire_form();
        let Some(shared) = self
            .wire
            .iter()
            .find(|shared| shared.targets.contains(target))
        else {
            return Some(as_written);
        };
        Some(WireForm {
            name: shared.name.clone().unwrap_or(as_written.name),
            schema: shared.patch.applied_to(&as_written.schema)?,
            rules: BTreeSet::from_iter(shared.rules.split_terminator(", ").map(str::to_owned)),
        })
    }
}

impl Snapshot {
    /// `None` if there is no such file, or it is not one of ours.
    pub fn read(path: &Path) -> Result<Option<Self>> {
        let text = file::read_or_empty(path)?;
        let Some([ours, theirs]) = sides_of_conflict(&text) else {
            return Snapshot::parse(&text).in_file(path);
        };
        let Some(mut snapshot) = Snapshot::parse(&ours).in_file(path)? else {
            return Ok(None);
        };
        // All else can be taken anew, but a recorded reply would be lost.
        for reply in Snapshot::parse(&theirs)
            .in_file(path)?
            .into_iter()
            .flat_map(|theirs| theirs.replies)
        {
            snapshot.add_reply(reply);
        }
        snapshot.has_conflict = true;
        Ok(Some(snapshot))
    }

    fn parse(text: &str) -> Result<Option<Self>> {
        let members = text.trim_start().strip_prefix('{');
        if !members
            .is_some_and(|members| members.trim_start().starts_with(&format!("\"{MARKER}\"")))
        {
            return Ok(None);
        }
        let value: Value = text.parse()?;
        match value[MARKER].as_u64() {
            Some(1) => Ok(Some(serde_json::from_str::<FirstFile>(text)?.into())),
            Some(FORMAT) => Ok(Some(serde_json::from_str::<File>(text)?.into())),
            _ => Err(Error::NewerSnapshot),
        }
    }

    /// The file's text. Snapshots are compared by this, so that the order of keys counts and the
    /// line ends of a checkout do not.
    pub fn text(&self) -> Result<String> {
        let entry = |(index, written)| {
            Entry::new(
                written,
                self.targets
                    .iter()
                    .filter_map(|(target, forms)| Some((target, <[_]>::get(forms, index)?))),
            )
        };
        let file = File {
            format: FORMAT,
            source: self.source.clone(),
            targets: self.targets.keys().cloned().collect(),
            schemas: self.schemas.iter().enumerate().map(entry).collect(),
            hosted: self.hosted.clone(),
            replies: self.replies.clone(),
        };
        Ok(layout::text_of(&serde_json::to_value(file)?))
    }
}

/// Our version and theirs, if the text has Git's conflict markers.
fn sides_of_conflict(text: &str) -> Option<[String; 2]> {
    text.lines().find(|line| line.starts_with("<<<<<<<"))?;
    let mut sides = [String::new(), String::new()];
    let mut goes_to = [true, true];
    for line in text.split_inclusive('\n') {
        match line.get(..7) {
            Some("<<<<<<<") => goes_to = [true, false],
            Some("|||||||") => goes_to = [false, false],
            Some("=======") => goes_to = [false, true],
            Some(">>>>>>>") => goes_to = [true, true],
            _ => sides
                .iter_mut()
                .zip(goes_to)
                .filter(|(_, gets_it)| *gets_it)
                .for_each(|(side, _)| *side += line),
        }
    }
    Some(sides)
}
