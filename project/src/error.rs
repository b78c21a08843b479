//! Everything that can go wrong with a project's files.

use std::path::{Path, PathBuf};

use schemalect_normalizer::{SchemaError, SyntaxError, ToolsetError};
use schemalect_providers::{DocumentError, ProfileError};

use crate::file::{MAX_INPUT_BYTES, name_of};

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a file cannot be read, used or written.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Another error, with the place where it happened.
    #[error("{place}: {cause}")]
    At {
        /// A file's name, perhaps with a line, or a setting.
        place: String,
        /// What went wrong there.
        cause: Box<Error>,
    },

    /// The operating system refused.
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// An entry of a folder cannot be read.
    #[error(transparent)]
    Walk(#[from] walkdir::Error),
    /// A file cannot be written.
    #[error("{} cannot be written: {cause}", path.display())]
    Unwritable {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: std::io::Error,
    },
    /// A file is longer than [`MAX_INPUT_BYTES`].
    #[error("the input is past the limit of {MAX_INPUT_BYTES} bytes")]
    TooLarge,
    /// A file holds only white space.
    #[error("the input is empty")]
    Empty,
    /// A folder holds nothing to work on.
    #[error("the folder holds no schema in a .json, .yaml or .yml file")]
    NoSchemaInFolder,
    /// The caller could not fetch an input, such as a server's tools.
    #[error(transparent)]
    Unfetched(Box<dyn std::error::Error + Send + Sync>),

    /// The text is not JSON.
    #[error(transparent)]
    Syntax(#[from] SyntaxError),
    /// The text is not the JSON that was expected, such as a recording.
    #[error(transparent)]
    Json(#[from] serde_json::Error),
    /// The text is not the TOML that was expected.
    #[error(transparent)]
    Toml(#[from] toml::de::Error),
    /// The text is not YAML. This holds the parser's message.
    #[error("{0}")]
    Yaml(String),
    /// The YAML is only comments, or `null`.
    #[error("the input holds no value")]
    NoValue,
    /// The YAML has `type:` with nothing after it.
    #[error("`type` has no value at line {line}")]
    BlankType {
        /// The line, from 1.
        line: usize,
    },
    /// The JSON holds no usable schema or tool.
    #[error(transparent)]
    Document(#[from] DocumentError),
    /// A request has nothing to normalize.
    #[error("the request has no tools and no output schema")]
    NoSchemaInRequest,
    /// A file has a request on each line, where one input is needed.
    #[error("this is a batch of {0} requests, which only `check` and `normalize --body` read")]
    Batch(usize),
    /// A schema cannot be read or normalized.
    #[error(transparent)]
    Schema(#[from] SchemaError),

    /// A `$ref` names a file that it may not read.
    #[error(
        "a reference leads to {}, which is outside the project; --ref-dir allows a further folder",
        .0.display()
    )]
    ReferenceOutside(PathBuf),
    /// A `$ref` names a part that its file lacks.
    #[error("{file} has nothing at #{pointer}")]
    ReferenceToNothing {
        /// The file's name.
        file: String,
        /// The JSON Pointer of the part.
        pointer: String,
    },
    /// A `$ref` outside a schema names a URL or a missing file, or goes round in a circle.
    #[error("the reference `{0}` cannot be followed")]
    ReferenceUnfollowed(String),
    /// A `$ref` names a part of a file that is no schema.
    #[error("a reference leads to {file}{cause}")]
    ReferenceToNoSchema {
        /// The file's name.
        file: String,
        /// What is there, and where.
        cause: SchemaError,
    },

    /// A document is in the format that came before OpenAPI 3.
    #[error(
        "this is Swagger 2.0; convert it to OpenAPI 3, or name one schema as in FILE#/definitions/NAME"
    )]
    Swagger,
    /// A parameter of an operation is malformed. This holds its JSON Pointer.
    #[error("#{0}: a parameter needs a `name`, and an `in` of path, query, header or cookie")]
    FaultyParameter(String),
    /// No operation is as this says.
    #[error("no OpenAPI operation {0}")]
    UnknownOperation(String),
    /// An OpenAPI document has nothing to make a tool of.
    #[error("the document has no operation; name one schema as in FILE#/components/schemas/NAME")]
    NoOperations,
    /// The value of this argument would turn the path into another.
    #[error("`{0}` is part of the path, so it cannot be empty, `.` or `..`")]
    UnfitForPath(String),

    /// The settings of an MCP server make no sense.
    #[error("{0}")]
    FaultyServer(&'static str),
    /// They name a variable that has no value.
    #[error("the variable {0} is not set")]
    UnsetVariable(String),

    /// A file is not what `check` printed.
    #[error("this is no report of `check --format json`: {0}")]
    NoBaseline(serde_json::Error),
    /// A file is packed or in UTF-16, or has changed since it was read.
    #[error("only a plain UTF-8 file can be edited")]
    NotEditable,

    /// A target is unknown, or its file is faulty.
    #[error(transparent)]
    Profile(#[from] ProfileError),
    /// Two profiles could not be told apart in a report.
    #[error("two targets have one name; give each profile a `name` of its own")]
    SameTargetName,
    /// A rule that is to be allowed does not exist.
    #[error("no rule is named `{0}`; a finding shows its rule in brackets")]
    UnknownRule(String),

    /// A list of tools cannot be sent.
    #[error(transparent)]
    Toolset(#[from] ToolsetError),
    /// Each fault of a list of tools that was to be normalized.
    #[error("{}", list_faults(.0))]
    FaultyTools(Vec<ToolsetError>),
    /// A file holds several tools, and none was named.
    #[error("{file} holds tools; pick one with --tools and --name")]
    NoToolNamed {
        /// The file's name.
        file: String,
    },
    /// A file holds no tool of that name.
    #[error("no tool in {file} goes by `{name}`; the names are: {}", known.join(", "))]
    UnknownTool {
        /// The file's name.
        file: String,
        /// The name that was asked for.
        name: String,
        /// The wire names of its tools.
        known: Vec<String>,
    },

    /// A result would be written over an input, or among the inputs.
    #[error(
        "{} is an input, and would be overwritten; give --out a folder outside the inputs",
        .0.display()
    )]
    OverwritesInput(PathBuf),
    /// A result would be written over a file that may be someone's work.
    #[error(
        "{} is no earlier result of that input for this target, and would be overwritten; \
         --force allows that",
        .0.display()
    )]
    OverwritesOtherFile(PathBuf),
    /// Two results would have one path.
    #[error("two inputs would both be written to {}", .0.display())]
    SameDestination(PathBuf),

    /// One version is a file, and the other a folder.
    #[error("compare two files or two folders")]
    FileAgainstFolder,
    /// Git failed, in these words.
    #[error("git: {0}")]
    Git(String),
    /// An error in a file of an earlier commit.
    #[error("{0}")]
    InCommit(String),
    /// A path has no earlier version.
    #[error("{} is outside the Git repository", .0.display())]
    OutsideRepository(PathBuf),
    /// A link in an earlier commit leads to a file of today.
    #[error("this link leads out of the commit, so its earlier version is unknown")]
    LinkOutOfCommit,
    /// A commit does not say what a server's tools or an ignored file were.
    #[error(
        "{reference} has no file or snapshot of `{input}` to compare with; commit one from `snapshot --update`"
    )]
    NoEarlierVersion {
        /// The input's name.
        input: String,
        /// The commit.
        reference: String,
    },

    /// Two snapshots would have one path.
    #[error("two inputs would have the same snapshot; name a folder that holds both")]
    SameSnapshot,
    /// Some other file stands where a snapshot belongs.
    #[error("{} is in the way, and is no snapshot", .0.display())]
    NotASnapshot(PathBuf),
    /// A file that has a snapshot holds no schema now, as after a failed export.
    #[error("this has a snapshot, but holds no schema now; delete one of the two if that is meant")]
    NoLongerASchema,
    /// A later release wrote a snapshot.
    #[error("its format needs a newer Schemalect")]
    NewerSnapshot,
}

impl Error {
    pub(crate) fn at(self, place: String) -> Error {
        Error::At {
            place,
            cause: Box::new(self),
        }
    }
}

fn list_faults(faults: &[ToolsetError]) -> String {
    let mut lines: Vec<String> = faults.iter().map(ToString::to_string).collect();
    if faults.iter().all(is_one_broken_tool) {
        lines.push("--skip-broken lets the other tools through".to_owned());
    }
    lines.join("\n")
}

/// Whether leaving out one tool mends the fault.
pub(crate) fn is_one_broken_tool(fault: &ToolsetError) -> bool {
    matches!(fault, ToolsetError::Broken { .. })
}

/// Puts a file's name before the error of a result.
pub(crate) trait InFile<T> {
    fn in_file(self, path: &Path) -> Result<T>;
}

impl<T, E: Into<Error>> InFile<T> for Result<T, E> {
    fn in_file(self, path: &Path) -> Result<T> {
        self.map_err(|error| error.into().at(name_of(path)))
    }
}
