//! Inputs as users have them: JSON or YAML, schemas or tools, files or folders.

mod boundary;
mod bundle;
mod files;
pub(crate) mod fragment;
mod inputs;
mod openapi;
mod source;
mod spans;
mod yaml;

use std::path::{Path, PathBuf};

use schemalect_providers::{Document, InputKind, Subject, Wire};

pub use inputs::Inputs;
pub(crate) use inputs::SNAPSHOT_SUFFIX;
pub(crate) use openapi::HTTP_FIELD;
pub use openapi::{HttpCall, Location, Operation, Parameter, Selection};
pub use source::{Line, Position, Source, read_data};

use crate::error::{Error, InFile, Result};
use boundary::Boundary;
use bundle::{Origins, bundle};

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
    /// Which operations of an OpenAPI document become tools.
    pub selection: Selection,
}

/// One file, with the schemas in it and in the files that it refers to.
#[derive(Debug)]
pub struct Input {
    /// The file's text.
    pub source: Source,
    /// Its schemas. What they name in other files is copied into their definitions.
    pub document: Document,
    /// If it is an OpenAPI document: the operation behind each of its tools.
    pub operations: Vec<Operation>,
    /// The arguments that name it on a command line; none for a built-in one.
    pub arguments: Vec<String>,
    /// Its path below the folder that was named, or else its file name.
    pub(crate) relative: PathBuf,
    /// How many levels it is below the path that was named: 0 if it was named itself.
    pub(crate) depth: usize,
    form: Form,
    origins: Origins,
}

/// How a document came out of its source.
#[derive(Clone, Debug, PartialEq)]
enum Form {
    AsWritten,
    /// It is the part at this JSON Pointer.
    Part(String),
    OpenApi,
    /// It is a server's list of tools. The name is the user's, or else the server's own.
    Server {
        is_named: bool,
    },
}

impl Input {
    /// Reads one file, a part of one that is named `FILE#/pointer`, or standard input for `-`.
    pub fn load(path: &Path, options: &ReadOptions) -> Result<Self> {
        let options = ReadOptions {
            splits_batches: false,
            ..options.clone()
        };
        let input = Input::load_each(path, &options)?
            .pop()
            .expect("a file that is not split is one input")?;
        options
            .selection
            .ensure_met(std::iter::once(&input))
            .in_file(path)?;
        input.ensure_not_empty()?;
        Ok(input)
    }

    /// Reads one file, which is several inputs if it is a batch that may be split.
    pub fn load_each(path: &Path, options: &ReadOptions) -> Result<Vec<Result<Self>>> {
        if let Some((file, pointer)) = fragment::split(path) {
            return Ok(vec![Input::of_part(&file, pointer, options)]);
        }
        let source = Source::read(path)?;
        let sources = match source.batch_lines(options.wire) {
            Some(lines) if options.splits_batches => lines,
            Some(lines) => return Err(Error::Batch(lines.len())).in_file(path),
            None => vec![source],
        };
        let boundary = Boundary::around(path, &options.ref_dirs)?;
        let file_name = path.file_name().unwrap_or_default();
        let read = |source| Input::of_file(source, file_name.into(), options, &boundary);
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

    /// The list of tools that a server gave, as `{"tools": [...]}`. It `is_named` if the name is the user's.
    pub fn of_server(name: &str, is_named: bool, tools: String) -> Result<Self> {
        let mut input = Input::of(
            Source::new(name.into(), tools)?,
            name.into(),
            Some(InputKind::Tools),
        )?;
        input.form = Form::Server { is_named };
        // A command or a URL may hold a secret.
        input.arguments = vec![
            "--mcp".to_owned(),
            if is_named { name } else { "SERVER" }.to_owned(),
        ];
        Ok(input)
    }

    fn new(source: Source, relative: PathBuf, document: Document) -> Self {
        let is_built_in = relative.as_os_str().is_empty();
        Input {
            arguments: Vec::from_iter((!is_built_in).then(|| source.path().display().to_string())),
            source,
            document,
            operations: Vec::new(),
            relative,
            depth: 0,
            form: Form::AsWritten,
            origins: Origins::new(),
        }
    }

    fn parse(source: Source, relative: PathBuf, options: &ReadOptions) -> Result<Self> {
        let document = Document::parse_on(source.json(), options.kind, options.wire)
            .map_err(|error| Error::from(error).at(source.title()))?;
        Ok(Input::new(source, relative, document))
    }

    fn of_file(
        source: Source,
        relative: PathBuf,
        options: &ReadOptions,
        boundary: &Boundary,
    ) -> Result<Self> {
        if options.kind != Some(InputKind::Schema)
            && let Some(api) =
                openapi::read(&source, &options.selection, boundary).in_file(source.path())?
        {
            return Ok(Input {
                operations: api.operations,
                form: Form::OpenApi,
                origins: api.origins,
                ..Input::new(source, relative, api.document)
            });
        }
        let mut input = Input::parse(source, relative, options)?;
        let path = input.source.path();
        for subject in &mut input.document.subjects {
            input
                .origins
                .extend(bundle(subject, path, boundary).in_file(path)?);
        }
        Ok(input)
    }

    fn of_part(file: &Path, pointer: String, options: &ReadOptions) -> Result<Self> {
        let source = Source::read(file)?;
        let boundary = Boundary::around(file, &options.ref_dirs)?;
        let name = format!("{}#{pointer}", source.name());
        let (document, origins) = fragment::read(&source, &pointer, options, &boundary)
            .map_err(|error| error.at(name.clone()))?;
        let last_step = pointer.rsplit('/').next().unwrap_or_default();
        let relative = format!(
            "{}-{}.json",
            file.file_stem().unwrap_or_default().display(),
            as_file_name(last_step)
        );
        Ok(Input {
            arguments: vec![name],
            form: Form::Part(pointer),
            origins,
            ..Input::new(source, relative.into(), document)
        })
    }

    /// The same file with another text.
    pub(crate) fn with_text(&self, text: String, options: &ReadOptions) -> Result<Self> {
        let path = self.source.path();
        let boundary = Boundary::around(path, &options.ref_dirs)?;
        Input::of_file(
            Source::new(path.to_owned(), text)?,
            self.relative.clone(),
            options,
            &boundary,
        )
    }

    /// An OpenAPI document that gives no tool would pass any gate.
    fn ensure_not_empty(&self) -> Result<()> {
        if self.form == Form::OpenApi && self.operations.is_empty() {
            return Err(Error::NoOperations).in_file(self.source.path());
        }
        Ok(())
    }

    /// Whether it is the list of an MCP server, and so has no file.
    pub fn is_server(&self) -> bool {
        matches!(self.form, Form::Server { .. })
    }

    pub(crate) fn is_named_server(&self) -> bool {
        self.form == Form::Server { is_named: true }
    }

    /// Whether its document is one whole file as it is written.
    pub(crate) fn is_plain_file(&self) -> bool {
        self.form == Form::AsWritten && !self.source.is_batch_line() && self.source.path().is_file()
    }

    /// `#/pointer` if it is a part of its file, and else nothing.
    pub(crate) fn fragment(&self) -> String {
        match &self.form {
            Form::Part(pointer) => format!("#{pointer}"),
            _ => String::new(),
        }
    }

    /// The path that names it.
    pub(crate) fn path(&self) -> PathBuf {
        let mut path = self.source.path().as_os_str().to_owned();
        path.push(self.fragment());
        path.into()
    }

    /// The name by which messages call it.
    pub fn name(&self) -> String {
        self.source.name() + &self.fragment()
    }

    /// Its name, with its line if it is one of a batch file.
    pub fn title(&self) -> String {
        self.source.title() + &self.fragment()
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
        std::iter::once(self.source.path()).chain(self.imported_parts().map(|(file, _)| file))
    }

    /// The file and the JSON Pointer of each part that it takes from another file.
    pub(crate) fn imported_parts(&self) -> impl Iterator<Item = (&Path, &str)> {
        self.origins
            .values()
            .filter_map(|origin| Some((origin.source.as_ref()?.path(), origin.pointer.as_str())))
    }

    /// The file in which a place of the document was written, and its JSON Pointer there.
    pub(crate) fn origin(&self, pointer: &str) -> (&Source, String) {
        let parents =
            std::iter::successors(Some(pointer), |pointer| Some(pointer.rsplit_once('/')?.0));
        for parent in parents {
            if let Some(origin) = self.origins.get(parent) {
                let source = origin.source.as_deref().unwrap_or(&self.source);
                return (
                    source,
                    format!("{}{}", origin.pointer, &pointer[parent.len()..]),
                );
            }
        }
        (&self.source, pointer.to_owned())
    }
}

/// The text with `_` for each character that some system forbids or reads in a file's name.
pub(crate) fn as_file_name(text: &str) -> String {
    text.replace(
        |letter: char| !letter.is_alphanumeric() && letter != '-',
        "_",
    )
}
