//! Inputs as users have them: JSON or YAML, schemas or tools, files or folders.

mod boundary;
mod bundle;
mod source;
mod yaml;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use rayon::prelude::*;
use schemalect::{Document, InputKind};
use walkdir::WalkDir;

pub use source::Source;

use super::options::Reading;
use super::{Outcome, io};
use boundary::Boundary;

const EXTENSIONS: [&str; 3] = ["json", "yaml", "yml"];

/// One file, with the schemas in it and in the files that it refers to.
pub struct Input {
    pub source: Source,
    /// Its path below the folder that was named, or its own name.
    pub relative: PathBuf,
    /// How many levels below the named path it is.
    pub depth: usize,
    pub document: Document,
    /// The arguments that name it on a command line; none for a built-in one.
    pub arguments: Vec<String>,
    imports: Vec<bundle::Import>,
}

impl Input {
    pub fn load(path: &Path, reading: &Reading) -> Result<Self> {
        let input = Input::of(
            Source::read(path)?,
            path.file_name().unwrap_or_default().into(),
            reading.input,
        )?;
        input.with_imports(&Boundary::around(path, &reading.ref_dirs)?)
    }

    /// An input that refers to no file, as one from a server must not.
    pub fn of(source: Source, relative: PathBuf, kind: Option<InputKind>) -> Result<Self> {
        let document = Document::parse(source.json(), kind).with_context(|| source.name())?;
        let arguments = (!relative.as_os_str().is_empty())
            .then(|| source.path.display().to_string())
            .into_iter()
            .collect();
        Ok(Input {
            source,
            depth: 0,
            arguments,
            relative,
            document,
            imports: Vec::new(),
        })
    }

    fn with_imports(mut self, boundary: &Boundary) -> Result<Self> {
        for subject in &mut self.document.subjects {
            let imports = bundle::bundle(subject, &self.source.path, boundary);
            self.imports
                .extend(imports.with_context(|| self.source.name())?);
        }
        Ok(self)
    }

    pub fn name(&self) -> String {
        self.source.name()
    }

    /// Its own file, and those that it refers to.
    pub fn files(&self) -> impl Iterator<Item = &Path> {
        std::iter::once(&self.source)
            .chain(self.imports.iter().map(|import| &*import.source))
            .map(|source| source.path.as_path())
    }

    /// A name for one of its schemas.
    pub fn label(&self, subject: usize) -> String {
        match self.document.subjects[subject].spec.name.as_str() {
            "" => self.name(),
            name => format!("{}: {name}", self.name()),
        }
    }

    /// The file and the JSON Pointer at which a place of the document was written.
    pub fn origin(&self, pointer: &str) -> (&Source, String) {
        let imported = self.imports.iter().find_map(|import| {
            let rest = pointer
                .strip_prefix(&import.placed_at)
                .filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some((&*import.source, format!("{}{rest}", import.pointer)))
        });
        imported.unwrap_or_else(|| (&self.source, pointer.to_owned()))
    }
}

/// What could be read of some paths, in their order.
#[derive(Default)]
pub struct Inputs {
    pub read: Vec<Input>,
    pub failures: Vec<String>,
}

impl Inputs {
    pub fn load(paths: &[PathBuf], reading: &Reading) -> Self {
        let mut inputs = Inputs::default();
        for path in paths {
            if inputs.add(path, reading) == 0 {
                inputs.failures.push(format!(
                    "{}: the folder holds no schema in a .json, .yaml or .yml file",
                    path.display()
                ));
            }
        }
        inputs
    }

    /// Adds a file or a folder, and says how many inputs that made.
    pub fn add(&mut self, path: &Path, reading: &Reading) -> usize {
        let loaded = if path.is_dir() {
            load_folder(path, reading)
        } else {
            vec![Input::load(path, reading)]
        };
        let count = loaded.len();
        loaded.into_iter().for_each(|input| self.push(input));
        count
    }

    pub fn push(&mut self, input: Result<Input>) {
        match input {
            Ok(input) => self.read.push(input),
            Err(error) => self.failures.push(format!("{error:#}")),
        }
    }

    /// Names each input that could not be read.
    pub fn report_failures(&self) -> Outcome {
        self.failures
            .iter()
            .for_each(|failure| io::note(format_args!("error: {failure}")));
        if self.failures.is_empty() {
            Outcome::Success
        } else {
            Outcome::BadInput
        }
    }
}

fn load_folder(folder: &Path, reading: &Reading) -> Vec<Result<Input>> {
    let kind = reading.input;
    let boundary = match Boundary::around(folder, &reading.ref_dirs) {
        Ok(boundary) => boundary,
        Err(error) => return vec![Err(error)],
    };
    let is_foreign =
        |name: &str| name.starts_with('.') || ["node_modules", "target"].contains(&name);
    let walk = WalkDir::new(folder)
        .follow_links(true)
        .sort_by_file_name()
        .into_iter();
    let entries: Vec<_> = walk
        .filter_entry(|entry| {
            entry.depth() == 0 || !is_foreign(&entry.file_name().to_string_lossy())
        })
        .collect();
    let load = |entry: Result<walkdir::DirEntry, walkdir::Error>| -> Result<Option<Input>> {
        let path = entry?.into_path();
        if !path.is_file()
            || path.to_string_lossy().ends_with(".snap.json")
            || !has_schema_extension(&path)
        {
            return Ok(None);
        }
        let source = Source::read(&path)?;
        if kind != Some(InputKind::Schema) && !Document::is_plausible(source.json()) {
            io::note(format_args!(
                "note: {} holds no schema, and is passed over",
                source.name()
            ));
            return Ok(None);
        }
        let relative = path.strip_prefix(folder)?;
        let input = Input::of(source, relative.to_owned(), kind)?.with_imports(&boundary)?;
        Ok(Some(Input {
            depth: relative.iter().count(),
            ..input
        }))
    };
    entries
        .into_par_iter()
        .filter_map(|entry| load(entry).transpose())
        .collect()
}

fn has_schema_extension(path: &Path) -> bool {
    path.extension().is_some_and(|own| {
        EXTENSIONS
            .iter()
            .any(|known| own.eq_ignore_ascii_case(known))
    })
}
