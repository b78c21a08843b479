//! Many inputs at once, where one faulty file does not stop the rest.

use std::path::{Path, PathBuf};

use rayon::prelude::*;
use schemalect_providers::{Document, InputKind};
use walkdir::{DirEntry, WalkDir};

use super::boundary::Boundary;
use super::source::{Source, has_schema_extension};
use super::{Input, ReadOptions, openapi};
use crate::error::{Error, Result};
use crate::file::name_of;

/// The end of a snapshot's file name. Such a file is no input, though it is JSON.
pub(crate) const SNAPSHOT_SUFFIX: &str = ".snap.json";

/// What could be read of some paths, in their order.
#[derive(Debug, Default)]
pub struct Inputs {
    /// The inputs.
    pub read: Vec<Input>,
    /// Why each of the others could not be read.
    pub failures: Vec<Error>,
    /// The JSON and YAML files of a folder that hold no schema, such as `package.json`.
    pub passed_over: Vec<PathBuf>,
    /// The paths of the failures.
    pub(crate) unread: Vec<PathBuf>,
    /// The files and folders that were asked for.
    pub(crate) named: Vec<PathBuf>,
    /// How they were read.
    pub(crate) options: ReadOptions,
}

/// What an entry of a folder turned out to be.
enum Entry {
    Input(Box<Input>),
    NoSchema(PathBuf),
    /// A folder, a snapshot, or a file that is neither JSON nor YAML.
    Other,
}

impl Inputs {
    /// Reads files, and the files below folders. A folder without any schema is a failure.
    ///
    /// The [crate's page](crate) has an example.
    pub fn load(paths: &[PathBuf], options: &ReadOptions) -> Self {
        let mut inputs = Inputs {
            options: options.clone(),
            ..Inputs::default()
        };
        for path in paths {
            let count_before = inputs.count();
            inputs.add(path, options);
            if inputs.count() == count_before {
                let failure = Error::NoSchemaInFolder.at(name_of(path));
                inputs.failures.push(failure);
            }
        }
        if inputs.failures.is_empty() {
            // With a selection, one document of several may well have no operation in it.
            let is_selective =
                !options.selection.tags.is_empty() || !options.selection.operations.is_empty();
            let mut named = inputs
                .read
                .iter()
                .filter(|input| input.depth == 0 && !is_selective);
            let checked = options
                .selection
                .ensure_met(inputs.read.iter())
                .and_then(|()| named.try_for_each(Input::ensure_not_empty));
            inputs.failures.extend(checked.err());
        }
        inputs
    }

    /// Notes that the input of this name, such as a server, could not be had.
    pub fn fail(&mut self, name: impl Into<PathBuf>, error: Error) {
        self.unread.push(name.into());
        self.failures.push(error);
    }

    /// Adds an input that came from elsewhere, or the reason why it did not.
    pub fn push(&mut self, input: Result<Input>) {
        match input {
            Ok(input) => self.read.push(input),
            Err(error) => self.failures.push(error),
        }
    }

    /// Reads a file, or a folder that may be empty.
    pub(crate) fn load_maybe_empty(path: &Path, options: &ReadOptions) -> Self {
        Inputs::load_all_maybe_empty(&[path.to_owned()], options)
    }

    /// Reads one of two versions. A path may be missing from it, and the selection may be unmet.
    pub fn load_version(paths: &[PathBuf], options: &ReadOptions) -> Self {
        let exists = |path: &&PathBuf| {
            super::fragment::split(path).map_or(path.exists(), |(file, _)| file.exists())
        };
        Inputs::load_all_maybe_empty(
            &Vec::from_iter(paths.iter().filter(exists).cloned()),
            options,
        )
    }

    fn load_all_maybe_empty(paths: &[PathBuf], options: &ReadOptions) -> Self {
        let mut inputs = Inputs {
            options: options.clone(),
            ..Inputs::default()
        };
        for path in paths {
            inputs.add(path, options);
        }
        inputs
    }

    fn add(&mut self, path: &Path, options: &ReadOptions) {
        self.named.push(path.to_owned());
        if path.is_dir() {
            return self.add_folder(path, options);
        }
        for input in Input::load_each(path, options).unwrap_or_else(|error| vec![Err(error)]) {
            match input {
                Ok(input) => self.read.push(input),
                Err(error) => self.fail(path, error),
            }
        }
    }

    fn count(&self) -> usize {
        self.read.len() + self.failures.len()
    }

    fn add_folder(&mut self, folder: &Path, options: &ReadOptions) {
        let boundary = match Boundary::around(folder, &options.ref_dirs) {
            Ok(boundary) => boundary,
            Err(error) => return self.fail(folder, error),
        };
        let walked: Vec<_> = WalkDir::new(folder)
            .follow_links(true)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || !belongs_to_other_tools(entry))
            .collect();
        let read = |entry: Result<DirEntry, walkdir::Error>| match entry {
            Ok(entry) => (
                entry.path().to_owned(),
                read_entry(entry.into_path(), folder, options, &boundary),
            ),
            Err(error) => (error.path().unwrap_or(folder).to_owned(), Err(error.into())),
        };
        let entries: Vec<(PathBuf, Result<Entry>)> = walked.into_par_iter().map(read).collect();
        for (path, entry) in entries {
            match entry {
                Ok(Entry::Input(input)) => self.read.push(*input),
                Ok(Entry::NoSchema(path)) => self.passed_over.push(path),
                Ok(Entry::Other) => {}
                Err(error) => self.fail(path, error),
            }
        }
    }
}

fn belongs_to_other_tools(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    name.starts_with('.') || name == "node_modules" || name == "target"
}

fn read_entry(
    path: PathBuf,
    folder: &Path,
    options: &ReadOptions,
    boundary: &Boundary,
) -> Result<Entry> {
    let is_snapshot = path.to_string_lossy().ends_with(SNAPSHOT_SUFFIX);
    if !path.is_file() || is_snapshot || !has_schema_extension(&path) {
        return Ok(Entry::Other);
    }
    let source = Source::read(&path)?;
    if options.kind != Some(InputKind::Schema)
        && !Document::is_plausible(source.json())
        && !openapi::is_version_3(&source)
    {
        return Ok(Entry::NoSchema(path));
    }
    let relative = path
        .strip_prefix(folder)
        .expect("each path of a walk starts with its folder");
    let mut input = Input::of_file(source, relative.to_owned(), options, boundary)?;
    input.depth = relative.iter().count();
    Ok(Entry::Input(Box::new(input)))
}
