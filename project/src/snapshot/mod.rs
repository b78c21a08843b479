//! Committed files that show when a schema, its wire form or a decoded reply has changed.
//!
//! ```
//! use schemalect_project::snapshot::{self, Cause};
//! use schemalect_project::{Inputs, Project, ReadOptions, Settings};
//!
//! let folder = tempfile::tempdir()?;
//! let path = folder.path().join("level.yaml");
//! let project = Project::find(Settings {
//!     paths: Some(vec![path.clone()]),
//!     targets: vec!["openai".to_owned()],
//!     snapshots: Some(folder.path().join("snapshots")),
//!     ..Settings::default()
//! })?;
//! let load = || Inputs::load(project.paths(), &ReadOptions::default());
//!
//! std::fs::write(&path, "enum: [low, high]")?;
//! snapshot::update(&project, &load())?;
//! assert!(snapshot::compare(&project, &load())?.mismatches.is_empty());
//!
//! std::fs::write(&path, "enum: [high]")?;
//! assert_eq!(snapshot::compare(&project, &load())?.mismatches[0].cause, Cause::Schema);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod explain;
mod file;
mod names;
mod replies;

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use schemalect_providers::wire::Recording;
use serde::Serialize;

use crate::error::{Error, InFile, Result};
use crate::file::{ending_in, name_of, replace};
use crate::input::{Input, Inputs, SNAPSHOT_SUFFIX};
use crate::project::Project;
use crate::recordings;
use explain::explain;
use file::Snapshot;
use names::SourceNames;

const DEFAULT_FOLDER: &str = "schema-snapshots";

/// How the snapshots stand to the inputs.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct SnapshotReport {
    /// The snapshots that are out of date, or were before an update.
    pub mismatches: Vec<Mismatch>,
    /// The error of each input that was read, but whose snapshot could not be taken or written.
    pub failures: Vec<Error>,
}

/// A snapshot that does not match.
#[derive(Debug, Serialize)]
#[non_exhaustive]
pub struct Mismatch {
    /// The name of the snapshot's file.
    pub snapshot: String,
    /// The main cause.
    pub cause: Cause,
    /// Each cause, in lines of plain text.
    pub explanation: String,
}

/// Why a snapshot does not match.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// The input has no snapshot.
    Missing,
    /// The snapshot has no input.
    LeftOver,
    /// The input has changed.
    Schema,
    /// The same schema has a new wire form, because a profile or Schemalect has changed.
    Profile,
    /// A target was added or removed.
    Targets,
    /// A recorded reply is new, or decodes to something else.
    Replies,
}

/// Compares the inputs with their snapshots, and writes nothing.
pub fn compare(project: &Project, inputs: &Inputs) -> Result<SnapshotReport> {
    Run::new(project, Action::Compare)?.report(inputs)
}

/// Writes the snapshots that are out of date, and deletes those that are left over.
pub fn update(project: &Project, inputs: &Inputs) -> Result<SnapshotReport> {
    Run::new(project, Action::Update)?.report(inputs)
}

#[derive(Clone, Copy, PartialEq)]
enum Action {
    Compare,
    Update,
}

/// One pass over a project's snapshots.
struct Run<'p> {
    project: &'p Project,
    action: Action,
    folder: PathBuf,
    recordings: Vec<Recording>,
    names: SourceNames<'p>,
}

/// An input, its name in the project, and the path of its snapshot.
struct Entry<'i> {
    input: &'i Input,
    source: String,
    path: PathBuf,
}

impl<'p> Run<'p> {
    fn new(project: &'p Project, action: Action) -> Result<Self> {
        let folder = match &project.settings.snapshots {
            Some(folder) => folder.clone(),
            None => project.folder.join(DEFAULT_FOLDER),
        };
        Ok(Run {
            project,
            action,
            folder,
            recordings: recordings::read_all(&project.settings.recordings)?,
            names: SourceNames::new(project)?,
        })
    }

    fn report(&self, inputs: &Inputs) -> Result<SnapshotReport> {
        let entries = inputs.read.iter().map(|input| self.entry(input));
        let entries: Vec<Entry> = entries.collect::<Result<_>>()?;
        let expected: HashSet<&Path> = entries.iter().map(|entry| entry.path.as_path()).collect();
        if expected.len() != entries.len() {
            return Err(Error::SameSnapshot);
        }
        let results: Vec<_> = entries
            .par_iter()
            .map(|entry| self.mismatch(entry).in_file(entry.input.source.path()))
            .collect();

        let mut report = SnapshotReport::default();
        for result in results {
            match result {
                Ok(mismatch) => report.mismatches.extend(mismatch),
                Err(error) => report.failures.push(error),
            }
        }
        // The snapshot of an input that could not be read would seem left over.
        if inputs.failures.is_empty() && report.failures.is_empty() {
            report.mismatches.extend(self.left_overs(&expected)?);
        }
        Ok(report)
    }

    fn entry<'i>(&self, input: &'i Input) -> Result<Entry<'i>> {
        let source = self.names.of_input(input)?;
        let path = self.folder.join(format!("{source}{SNAPSHOT_SUFFIX}"));
        Ok(Entry {
            input,
            source,
            path,
        })
    }

    /// How an input's snapshot is out of date, if it is. An update writes it too.
    fn mismatch(&self, entry: &Entry) -> Result<Option<Mismatch>> {
        let Entry {
            input,
            source,
            path,
        } = entry;
        let old = Snapshot::read(path)?;
        if old.is_none() && path.exists() {
            return Err(Error::NotASnapshot(path.clone()));
        }
        let earlier_replies = old.as_ref().map_or(&[][..], |old| &old.replies);
        let new = Snapshot::take(
            source.clone(),
            &input.document,
            self.project,
            &self.recordings,
            earlier_replies,
        )?;
        let text = new.text()?;
        let (cause, explanation) = match old {
            Some(old) if old.text()? == text => return Ok(None),
            Some(old) => explain(&old, &new, self.project)?,
            None => (Cause::Missing, format!("{source} had no snapshot\n")),
        };
        if self.action == Action::Update {
            replace(path, &text)?;
        }
        Ok(Some(Mismatch {
            snapshot: name_of(path),
            cause,
            explanation,
        }))
    }

    /// The snapshots that have no input any more. An update deletes them too.
    fn left_overs(&self, expected: &HashSet<&Path>) -> Result<Vec<Mismatch>> {
        let mut left_overs = Vec::new();
        for path in ending_in(SNAPSHOT_SUFFIX, &self.folder) {
            if !expected.contains(path.as_path())
                && let Some(snapshot) = Snapshot::read(&path)?
                && self.names.is_left_over(&snapshot.source, &self.folder)?
            {
                if self.action == Action::Update {
                    std::fs::remove_file(&path).in_file(&path)?;
                }
                left_overs.push(Mismatch {
                    snapshot: name_of(&path),
                    cause: Cause::LeftOver,
                    explanation: format!("{} is not among the inputs\n", snapshot.source),
                });
            }
        }
        Ok(left_overs)
    }
}
