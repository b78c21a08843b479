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
pub mod layout;
mod names;
mod patch;
mod replies;
mod run;
mod taken;

use std::path::{Path, PathBuf};

use schemalect_providers::Document;
use serde::Serialize;

use crate::diff::{DocumentDiff, text};
use crate::error::{Error, Result};
use crate::input::{Input, Inputs};
use crate::project::Project;
use names::SourceNames;
use run::{Action, Entry, Run};
use taken::Snapshot;

pub(crate) const DEFAULT_FOLDER: &str = "schema-snapshots";

/// How the snapshots stand to the inputs.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct SnapshotReport {
    /// The snapshots that are out of date, or were before an update.
    pub mismatches: Vec<Mismatch>,
    /// The error of each input that was read, but whose snapshot could not be taken or written.
    pub failures: Vec<Error>,
    /// What passed, but was checked less than it may seem.
    pub warnings: Vec<String>,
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
    /// Whether callers, readers or a recorded reply break, or the project denies the change.
    pub breaks: bool,
    /// The name of the input.
    #[serde(skip)]
    pub input: String,
    /// How its schemas have changed.
    #[serde(skip)]
    pub diff: DocumentDiff,
    /// The lines of the explanation that are not about that.
    #[serde(skip)]
    pub remarks: String,
}

impl Mismatch {
    fn new(
        snapshot: String,
        input: String,
        cause: Cause,
        remarks: String,
        diff: DocumentDiff,
        project: &Project,
    ) -> Self {
        Mismatch {
            snapshot,
            cause,
            explanation: text::render(&input, &diff) + &remarks,
            // A snapshot is of what `normalize` sends, so a provider's refusal of the source is no break.
            breaks: diff.breaks_users() || diff.has_denied(project.denied()),
            input,
            diff,
            remarks,
        }
    }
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
    /// A merge has left the file in a conflict.
    Conflict,
}

/// Compares the inputs with their snapshots, and writes nothing.
pub fn compare(project: &Project, inputs: &Inputs) -> Result<SnapshotReport> {
    Run::new(project, Action::Compare)?.report(inputs)
}

/// Writes the snapshots that are out of date, and deletes those that are left over.
pub fn update(project: &Project, inputs: &Inputs) -> Result<SnapshotReport> {
    Run::new(project, Action::Update)?.report(inputs)
}

/// How one input stands to the snapshot in a file of the caller's choice, which may be written too.
pub(crate) fn of_one(
    project: &Project,
    input: &Input,
    path: &Path,
    updates: bool,
) -> Result<Option<Mismatch>> {
    let run = Run::new(
        project,
        if updates {
            Action::Update
        } else {
            Action::Compare
        },
    )?;
    let entry = Entry {
        input,
        source: SourceNames::new(project)?.of_input(input)?,
        path: path.to_owned(),
        earlier_path: None,
    };
    Ok(run.examine(&entry)?.mismatch)
}

/// What the snapshots in a folder say that an input was.
pub(crate) fn earlier_document(
    project: &Project,
    folder: &Path,
    input: &Input,
) -> Result<Option<Document>> {
    let source = SourceNames::new(project)?.of_input(input)?;
    let mut path = names::path_in(folder, &source);
    if !path.exists()
        && let Some(other) = run::under_another_name(input, folder, |_| true)?
    {
        path = other;
    }
    let Some(mut snapshot) = Snapshot::read(&path)? else {
        return Ok(None);
    };
    snapshot.complete_from(&Snapshot::of_source(source, &input.document, project)?);
    Ok(Some(snapshot.document_as_written()))
}

/// The same for a server that `schemalect.toml` no longer names.
pub(crate) fn server_document(folder: &Path, name: &str) -> Result<Option<Document>> {
    let snapshot = Snapshot::read(&names::path_in(folder, &names::of_named_server(name)))?;
    Ok(snapshot.map(|snapshot| snapshot.document_as_written()))
}

/// Whether the project has a snapshot of an input today.
pub(crate) fn exists_for(project: &Project, input: &Input) -> Result<bool> {
    Ok(names::path_in(
        &folder_of(project),
        &SourceNames::new(project)?.of_input(input)?,
    )
    .exists())
}

fn folder_of(project: &Project) -> PathBuf {
    project
        .settings
        .snapshots
        .clone()
        .unwrap_or(project.folder.join(DEFAULT_FOLDER))
}
