//! One pass over a project's snapshots.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use schemalect_providers::Document;
use schemalect_providers::wire::Recording;

use super::explain::{diff_of, explain};
use super::names::{SourceNames, is_unnamed_server, path_in};
use super::taken::Snapshot;
use super::{Cause, Mismatch, SnapshotReport, folder_of};
use crate::diff::DocumentDiff;
use crate::error::{Error, InFile, Result};
use crate::file::{ending_in, name_of, replace};
use crate::input::{Input, Inputs, SNAPSHOT_SUFFIX};
use crate::project::Project;
use crate::recordings;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Action {
    Compare,
    Update,
}

pub(super) struct Run<'p> {
    project: &'p Project,
    action: Action,
    folder: PathBuf,
    recordings: Vec<Recording>,
    names: SourceNames<'p>,
}

/// An input, its name in the project, and the path of its snapshot.
pub(super) struct Entry<'i> {
    pub input: &'i Input,
    pub source: String,
    pub path: PathBuf,
    /// For a server that seems to have had another name: the snapshot to compare with. It may be
    /// another server's, so it is never deleted.
    pub earlier_path: Option<PathBuf>,
}

/// What a look at one input gave.
pub(super) struct Examined {
    pub mismatch: Option<Mismatch>,
    warning: Option<String>,
    has_replies: bool,
}

impl<'p> Run<'p> {
    pub fn new(project: &'p Project, action: Action) -> Result<Self> {
        Ok(Run {
            project,
            action,
            folder: folder_of(project),
            recordings: recordings::read_all(&project.settings.recordings)?,
            names: SourceNames::new(project)?,
        })
    }

    pub fn report(&self, inputs: &Inputs) -> Result<SnapshotReport> {
        let mut entries = inputs
            .read
            .iter()
            .map(|input| self.entry(input))
            .collect::<Result<Vec<_>>>()?;
        let mut claimed: HashSet<PathBuf> =
            entries.iter().map(|entry| entry.path.clone()).collect();
        if claimed.len() != entries.len() {
            return Err(Error::SameSnapshot);
        }
        for entry in entries.iter_mut().filter(|entry| !entry.path.exists()) {
            entry.earlier_path =
                under_another_name(entry.input, &self.folder, |path| !claimed.contains(path))?;
            claimed.extend(entry.earlier_path.clone());
        }
        let results: Vec<_> = entries
            .par_iter()
            .map(|entry| {
                self.examine(entry)
                    .map_err(|error| error.at(entry.input.name()))
            })
            .collect();

        let mut report = SnapshotReport::default();
        let mut has_replies = false;
        for result in results {
            match result {
                Ok(examined) => {
                    report.mismatches.extend(examined.mismatch);
                    report.warnings.extend(examined.warning);
                    has_replies |= examined.has_replies;
                }
                Err(error) => report.failures.push(error),
            }
        }
        for file in &inputs.passed_over {
            if path_in(&self.folder, &self.names.of_path(file, file)?).exists() {
                report
                    .failures
                    .push(Error::NoLongerASchema.at(name_of(file)));
            }
        }
        // The snapshot of an input that could not be read would seem left over.
        if inputs.failures.is_empty() && report.failures.is_empty() {
            report.mismatches.extend(self.left_overs(&claimed)?);
            if !has_replies && !self.project.settings.recordings.is_empty() {
                let count = self.recordings.len();
                report.warnings.push(format!("of the recordings ({count}), none sent one of these wire schemas to its target, so no reply was checked"));
            }
        }
        Ok(report)
    }

    fn entry<'i>(&self, input: &'i Input) -> Result<Entry<'i>> {
        let source = self.names.of_input(input)?;
        Ok(Entry {
            input,
            path: path_in(&self.folder, &source),
            source,
            earlier_path: None,
        })
    }

    /// Says how an input's snapshot is out of date, if it is. An update writes it too.
    pub fn examine(&self, entry: &Entry) -> Result<Examined> {
        let Entry {
            input,
            source,
            path,
            earlier_path,
        } = entry;
        let mut old = Snapshot::read(earlier_path.as_ref().unwrap_or(path))?;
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
        old.iter_mut().for_each(|old| old.complete_from(&new));
        let mismatch = match &old {
            Some(old) if !old.has_conflict && old.text()? == text => None,
            Some(old) => Some(explain(name_of(path), old, &new, input, self.project)?),
            None => {
                let remark = format!("{source} had no snapshot\n");
                let mut missing = Mismatch::new(
                    name_of(path),
                    input.name(),
                    Cause::Missing,
                    remark,
                    DocumentDiff::default(),
                    self.project,
                );
                // With nothing to compare with, nothing says that it does not.
                missing.breaks = true;
                Some(missing)
            }
        };
        let is_first_format = old.is_some_and(|old| old.is_first_format);
        if self.action == Action::Update && (mismatch.is_some() || is_first_format) {
            replace(path, &text)?;
        }
        let is_blind = self.action == Action::Compare && is_first_format && new.has_other_fields();
        let warning = format!(
            "{} is in format 1, so `outputSchema`, annotations and their like are not compared; --update converts it",
            name_of(path)
        );
        Ok(Examined {
            mismatch,
            warning: is_blind.then_some(warning),
            has_replies: !new.replies.is_empty(),
        })
    }

    /// The snapshots that have no input any more. An update deletes them too.
    fn left_overs(&self, claimed: &HashSet<PathBuf>) -> Result<Vec<Mismatch>> {
        let mut left_overs = Vec::new();
        for path in ending_in(SNAPSHOT_SUFFIX, &self.folder) {
            if !claimed.contains(&path)
                && let Some(snapshot) = Snapshot::read(&path)?
                && self.names.is_left_over(&snapshot.source, &self.folder)?
            {
                if self.action == Action::Update {
                    std::fs::remove_file(&path).in_file(&path)?;
                }
                let diff = diff_of(
                    &snapshot.document(),
                    &Document::default(),
                    &path,
                    self.project,
                )?;
                let remark = format!("{} is not among the inputs\n", snapshot.source);
                left_overs.push(Mismatch::new(
                    name_of(&path),
                    snapshot.source,
                    Cause::LeftOver,
                    remark,
                    diff,
                    self.project,
                ));
            }
        }
        Ok(left_overs)
    }
}

/// For a server: the snapshot of one that went by its own name, and had most of its tools in common with it.
pub(super) fn under_another_name(
    input: &Input,
    folder: &Path,
    is_free: impl Fn(&Path) -> bool,
) -> Result<Option<PathBuf>> {
    if !input.is_server() {
        return Ok(None);
    }
    let names: HashSet<&String> = input
        .document
        .subjects
        .iter()
        .map(|subject| &subject.spec.name)
        .collect();
    let mut likeliest = None;
    for path in ending_in(SNAPSHOT_SUFFIX, folder)
        .into_iter()
        .filter(|path| is_free(path))
    {
        if let Some(snapshot) =
            Snapshot::read(&path)?.filter(|snapshot| is_unnamed_server(&snapshot.source))
        {
            let shared = snapshot
                .schemas
                .iter()
                .filter(|schema| names.contains(&schema.name))
                .count();
            if 2 * shared > snapshot.schemas.len().max(names.len()) {
                likeliest = likeliest.max(Some((shared, path)));
            }
        }
    }
    Ok(likeliest.map(|(_, path)| path))
}
