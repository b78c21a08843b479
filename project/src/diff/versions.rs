//! Two versions of a file, of a folder, or of a project.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use schemalect_providers::Document;

use super::impacts::count_newly_refused;
use super::{DocumentDiff, Version, compare};
use crate::error::{Error, Result};
use crate::file::name_of;
use crate::input::{Input, Inputs, ReadOptions};
use crate::project::{Otherwise, Project};

/// Documents in two versions, paired and ready to compare.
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
/// let versions = Versions::load(&old, &new, &ReadOptions::default())?;
/// let files = versions.compare(&Project::new(Settings::default())?);
/// assert!(files[0].diff.breaks());
/// assert!(text::render("level", &files[0].diff).contains(r#"breaking, as with "low""#));
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Debug, Default)]
pub struct Versions {
    /// By the name that reports use.
    pub(super) pairs: BTreeMap<String, Pair>,
    /// Why some files could not be read. Those are compared with nothing.
    pub failures: Vec<Error>,
    /// The JSON and YAML files that hold no schema.
    pub passed_over: Vec<PathBuf>,
}

#[derive(Debug, Default)]
pub(super) struct Pair {
    pub old: Option<Held>,
    pub new: Option<Held>,
}

/// A document, and what messages call the place that it is from.
#[derive(Debug)]
pub(super) struct Held {
    pub place: String,
    pub document: Document,
}

impl From<Input> for Held {
    fn from(input: Input) -> Self {
        Held {
            place: input.name(),
            document: input.document,
        }
    }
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
    /// Why some of its schemas could not be compared.
    pub failures: Vec<Error>,
}

impl Versions {
    /// Reads two files or two folders. A folder may be empty, as it is before a project's first schema.
    pub fn load(old: &Path, new: &Path, options: &ReadOptions) -> Result<Self> {
        let load = |path| Inputs::load_maybe_empty(path, options);
        let (old_inputs, new_inputs) = rayon::join(|| load(old), || load(new));
        if old.is_dir() != new.is_dir()
            && old_inputs.failures.is_empty()
            && new_inputs.failures.is_empty()
        {
            return Err(Error::FileAgainstFolder);
        }
        let shared_name = |path: &Path, version| {
            let folder = if version == Version::Old { old } else { new };
            name_of(if folder.is_dir() {
                path.strip_prefix(folder).unwrap_or(path)
            } else if new.is_dir() {
                Path::new("")
            } else {
                new
            })
        };
        Versions::pair(old_inputs, new_inputs, shared_name)
    }

    /// Two versions of one input, which reports call by the name of the new one.
    pub fn of(old: Input, new: Input) -> Self {
        let name = new.name();
        let pair = Pair {
            old: Some(old.into()),
            new: Some(new.into()),
        };
        Versions {
            pairs: BTreeMap::from([(name, pair)]),
            ..Versions::default()
        }
    }

    /// `shared_name` gives what a path has in common with its other version.
    pub(super) fn pair(
        old: Inputs,
        new: Inputs,
        shared_name: impl Fn(&Path, Version) -> String,
    ) -> Result<Self> {
        if old.failures.is_empty() && new.failures.is_empty() {
            new.options
                .selection
                .ensure_met(old.read.iter().chain(&new.read))?;
        }
        let mut versions = Versions::default();
        let mut unread = Vec::new();
        for (version, inputs) in [(Version::Old, old), (Version::New, new)] {
            unread.extend(inputs.unread.iter().map(|path| shared_name(path, version)));
            versions.failures.extend(inputs.failures);
            versions.passed_over.extend(inputs.passed_over);
            for input in inputs.read {
                let pair = versions
                    .pairs
                    .entry(shared_name(&input.path(), version))
                    .or_default();
                *(if version == Version::Old {
                    &mut pair.old
                } else {
                    &mut pair.new
                }) = Some(input.into());
            }
        }
        // A file that cannot be read must not count as added or removed.
        versions.pairs.retain(|name, _| {
            !unread
                .iter()
                .any(|unread| Path::new(name).starts_with(unread))
        });
        Ok(versions)
    }

    /// The files that differ, with the impacts at the targets that the project names.
    pub fn compare(&self, project: &Project) -> Vec<FileDiff<'_>> {
        let diffs = self
            .pairs
            .par_iter()
            .map(|(name, pair)| pair.compare(name, project));
        diffs
            .filter(|file| file.diff != DocumentDiff::default() || !file.failures.is_empty())
            .collect()
    }

    /// How many tools and schemas of these files would be newly refused under another strictness.
    pub fn otherwise(&self, files: &[FileDiff], project: &Project) -> Otherwise {
        let other = project.other_assumptions(
            self.pairs
                .values()
                .flat_map(|pair| &pair.new)
                .map(|held| &held.document),
        );
        let empty = Document::default();
        let count = |file: &FileDiff| {
            let [old, new] = [file.old, file.new].map(|version| version.unwrap_or(&empty));
            let judges = project.judges(self.pairs[&file.file].path());
            count_newly_refused(
                old,
                new,
                &super::Judges {
                    assumptions: other,
                    ..judges
                },
            )
        };
        Otherwise {
            assumed: project.assumptions().strictness,
            other: other.strictness,
            refused: files.par_iter().map(count).sum(),
        }
    }
}

impl Pair {
    fn path(&self) -> &Path {
        Path::new(self.new.as_ref().map_or("", |held| &held.place))
    }

    fn compare(&self, name: &str, project: &Project) -> FileDiff<'_> {
        let [old, new] =
            [&self.old, &self.new].map(|held| held.as_ref().map(|held| &held.document));
        let empty = Document::default();
        let (diff, unreadable) = compare(
            old.unwrap_or(&empty),
            new.unwrap_or(&empty),
            &project.judges(self.path()),
        );
        let failures = unreadable.into_iter().map(|fault| {
            let held = if fault.version == Version::Old {
                &self.old
            } else {
                &self.new
            };
            let place = held.as_ref().map_or(name, |held| &held.place);
            Error::from(fault.cause).at(super::text::title(place, &fault.tool))
        });
        FileDiff {
            file: name.to_owned(),
            old,
            new,
            diff,
            failures: failures.collect(),
        }
    }
}
