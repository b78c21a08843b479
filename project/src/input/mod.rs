//! Inputs as users have them: JSON or YAML, schemas or tools, files or folders.

mod boundary;
mod bundle;
mod inputs;
mod source;
mod spans;
mod yaml;

use std::path::{Path, PathBuf};

use schemalect_providers::{Document, InputKind, Subject, Wire};

pub use inputs::Inputs;
pub(crate) use inputs::SNAPSHOT_SUFFIX;
pub use source::{Line, Position, Source, read_data};

use crate::error::{Error, InFile, Result};
use boundary::Boundary;
use bundle::{Import, bundle};

/// How files are read.
#[derive(Clone, Debug, Default)]
pub struct ReadOptions {
    /// Whether a file holds a schema or tools. If this is unset, its keys decide.
    pub kind: Option<InputKind>,
    /// Folders outside the project that a `$ref` may lead into.
    pub ref_dirs: Vec<PathBuf>,
    /// The wire that requests are on. If this is unset, their keys decide.
    pub wire: Option<Wire>,
    /// Whether [`Inputs`] takes each line of a batch file for an input. If not, that is an error.
    pub splits_batches: bool,
}

/// One file, with the schemas in it and in the files that it refers to.
#[derive(Debug)]
pub struct Input {
    /// The file's text.
    pub source: Source,
    /// Its schemas. What they name in other files is copied into their definitions.
    pub document: Document,
    /// The arguments that name it on a command line; none for a built-in one.
    pub arguments: Vec<String>,
    /// Its path below the folder that was named, or else its file name.
    pub(crate) relative: PathBuf,
    /// How many levels it is below the path that was named: 0 if it was named itself.
    pub(crate) depth: usize,
    imports: Vec<Import>,
}

impl Input {
    /// Reads one file, or standard input for `-`.
    pub fn load(path: &Path, options: &ReadOptions) -> Result<Self> {
        let options = ReadOptions {
            splits_batches: false,
            ..options.clone()
        };
        Input::load_each(path, &options)?
            .pop()
            .expect("a file that is not split is one input")
    }

    /// Reads one file, which is several inputs if it is a batch that may be split.
    pub fn load_each(path: &Path, options: &ReadOptions) -> Result<Vec<Result<Self>>> {
        let source = Source::read(path)?;
        let sources = match source.batch_lines(options.wire) {
            Some(lines) if options.splits_batches => lines,
            Some(lines) => return Err(Error::Batch(lines.len())).in_file(path),
            None => vec![source],
        };
        let boundary = Boundary::around(path, &options.ref_dirs)?;
        let file_name = path.file_name().unwrap_or_default();
        let read =
            |source| Input::parse(source, file_name.into(), options)?.with_imports(&boundary);
        Ok(sources.into_iter().map(read).collect())
    }

    /// An input whose references to files are not followed, as befits text from a server.
    ///
    /// Its result and its snapshot are named after `relative`, which is empty for a built-in one.
    pub fn of(source: Source, relative: PathBuf, kind: Option<InputKind>) -> Result<Self> {
        Input::parse(
            source,
            relative,
            &ReadOptions {
                kind,
                ..ReadOptions::default()
            },
        )
    }

    fn parse(source: Source, relative: PathBuf, options: &ReadOptions) -> Result<Self> {
        let document = Document::parse_on(source.json(), options.kind, options.wire)
            .map_err(|error| Error::from(error).at(source.title()))?;
        let arguments = if relative.as_os_str().is_empty() {
            Vec::new()
        } else {
            vec![source.path().display().to_string()]
        };
        Ok(Input {
            source,
            document,
            arguments,
            relative,
            depth: 0,
            imports: Vec::new(),
        })
    }

    fn with_imports(mut self, boundary: &Boundary) -> Result<Self> {
        let path = self.source.path();
        for subject in &mut self.document.subjects {
            let imports = bundle(subject, path, boundary).in_file(path)?;
            self.imports.extend(imports);
        }
        Ok(self)
    }

    /// The name by which messages call it.
    pub fn name(&self) -> String {
        self.source.name()
    }

    /// Its name, with its line if it is one of a batch file.
    pub fn title(&self) -> String {
        self.source.title()
    }

    /// A name for one of its schemas, such as `tools.json: search`.
    pub fn label(&self, subject: &Subject) -> String {
        match subject.spec.name.as_str() {
            "" => self.title(),
            name => format!("{}: {name}", self.title()),
        }
    }

    /// Its file, and those that it refers to.
    pub(crate) fn files(&self) -> impl Iterator<Item = &Path> {
        let imported = self.imports.iter().map(|import| import.source.path());
        std::iter::once(self.source.path()).chain(imported)
    }

    /// The file in which a place of the document was written, and its JSON Pointer there.
    pub(crate) fn origin(&self, pointer: &str) -> (&Source, String) {
        for import in &self.imports {
            if let Some(rest) = pointer.strip_prefix(&import.placed_at)
                && (rest.is_empty() || rest.starts_with('/'))
            {
                return (&import.source, format!("{}{rest}", import.pointer));
            }
        }
        (&self.source, pointer.to_owned())
    }
}
