//! Two versions of a file, or of a folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use schemalect_providers::Document;

use super::impacts::count_newly_refused;
use super::{DocumentDiff, diff_documents};
use crate::error::{Error, InFile, Result};
use crate::file::name_of;
use crate::input::{Input, Inputs, ReadOptions};
use crate::project::{Otherwise, Project};

/// Two files or two folders, read and ready to compare.
///
/// ```
/// use schemalect_project::diff::{Versions, text};
/// use schemalect_project::{Project, ReadOptions, Settings};
///
/// let folder = tempfile::tempdir()?;
/// let old = folder.path().join("old.yaml");
/// let new = folder.path().join("new.yaml");
/// std::fs::write(&old, "enum: [low, high]")?;
/// std::fs::write(&new, "enum: [high]")?;
///
/// let versions = Versions::load(&old, &new, &ReadOptions::default());
/// let files = versions.compare(&Project::find(Settings::default())?)?;
/// assert!(files[0].diff.breaks());
/// assert!(text::render("level", &files[0].diff).contains(r#"breaking, as with "low""#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug)]
pub struct Versions {
    /// The inputs as they were.
    pub old: Inputs,
    /// The inputs as they are now.
    pub new: Inputs,
    old_path: PathBuf,
    new_path: PathBuf,
}

/// One file that differs.
#[derive(Debug)]
#[non_exhaustive]
pub struct FileDiff<'v> {
    /// Its name below the folders. Of two files, it is the name of the new one.
    pub file: String,
    /// What it held, unless it is new.
    pub old: Option<&'v Document>,
    /// What it holds, unless it is gone.
    pub new: Option<&'v Document>,
    /// How they differ.
    pub diff: DocumentDiff,
}

impl Versions {
    /// Reads both. A folder may be empty, as it is before a project's first schema.
    pub fn load(old: &Path, new: &Path, options: &ReadOptions) -> Self {
        Versions {
            old: Inputs::load_maybe_empty(old, options),
            new: Inputs::load_maybe_empty(new, options),
            old_path: old.to_owned(),
            new_path: new.to_owned(),
        }
    }

    /// The files that differ, with the impacts at the targets that the project names.
    pub fn compare(&self, project: &Project) -> Result<Vec<FileDiff<'_>>> {
        if !self.old.failures.is_empty() || !self.new.failures.is_empty() {
            return Err(Error::IncompleteVersion);
        }
        if self.old_path.is_dir() != self.new_path.is_dir() {
            return Err(Error::FileAgainstFolder);
        }
        let inputs = self.old.read.iter().chain(&self.new.read);
        let files: BTreeSet<&Path> = inputs.map(|input| self.shared_name(input)).collect();
        let mut diffs: Vec<FileDiff> = files
            .into_par_iter()
            .map(|file| self.compare_file(file, project))
            .collect::<Result<_>>()?;
        diffs.retain(|file| file.diff != DocumentDiff::default());
        Ok(diffs)
    }

    /// How many tools and schemas of these files would be newly refused under another strictness.
    pub fn otherwise(&self, files: &[FileDiff], project: &Project) -> Otherwise {
        let other = project.other_assumptions(self.new.read.iter().map(|input| &input.document));
        let empty = Document::default();
        let count = |file: &FileDiff| {
            let [old, new] = [file.old, file.new].map(|version| version.unwrap_or(&empty));
            count_newly_refused(old, new, project.named_profiles(), other)
        };
        Otherwise {
            assumed: project.assumptions().strictness,
            other: other.strictness,
            refused: files.par_iter().map(count).sum(),
        }
    }

    /// The name that an input has in common with its other version.
    fn shared_name<'v>(&'v self, input: &'v Input) -> &'v Path {
        let is_in_folder = input.depth > 0;
        if is_in_folder {
            &input.relative
        } else {
            &self.new_path
        }
    }

    fn document<'v>(&self, inputs: &'v Inputs, file: &Path) -> Option<&'v Document> {
        let input = inputs
            .read
            .iter()
            .find(|input| self.shared_name(input) == file)?;
        Some(&input.document)
    }

    fn compare_file(&self, file: &Path, project: &Project) -> Result<FileDiff<'_>> {
        let old = self.document(&self.old, file);
        let new = self.document(&self.new, file);
        let empty = Document::default();
        let before = old.unwrap_or(&empty);
        let after = new.unwrap_or(&empty);
        match diff_documents(
            before,
            after,
            project.named_profiles(),
            project.assumptions(),
        ) {
            Ok(diff) => Ok(FileDiff {
                file: name_of(file),
                old,
                new,
                diff,
            }),
            Err(error) => {
                // The error does not say which version is at fault, so the old one is tried alone.
                let is_old_faulty =
                    diff_documents(before, before, &[], project.assumptions()).is_err();
                let faulty = if is_old_faulty {
                    &self.old_path
                } else {
                    &self.new_path
                };
                if faulty.is_dir() {
                    Err(error).in_file(&faulty.join(file))
                } else {
                    Err(error).in_file(faulty)
                }
            }
        }
    }
}
