//! Why a document cannot be used.

use schemalect_normalizer::SchemaError;

/// Why a document cannot be read or rewritten.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DocumentError {
    /// The text is not JSON.
    #[error(transparent)]
    Syntax(#[from] schemalect_normalizer::SyntaxError),
    /// It has the keys of both a schema and a tool.
    #[error("this could be a schema or a tool; say which with `--input schema` or `--input tools`")]
    Ambiguous,
    /// Something else stands where a schema belongs. The location starts at the document's root.
    #[error(transparent)]
    NotASchema(SchemaError),
    /// A schema cannot be normalized.
    #[error(transparent)]
    Schema(#[from] SchemaError),
    /// A number outside the schemas would be rounded, for lack of `arbitrary-precision`.
    #[error(transparent)]
    Inexact(#[from] schemalect_normalizer::FieldError),
    /// A tool's schema is under a key that nothing reads.
    #[error(
        "#{location}: `{key}` is no key of a tool, which would have no arguments; \
         did you mean `{meant}`?"
    )]
    StrayArguments {
        /// The tool's JSON Pointer.
        location: String,
        /// The key.
        key: String,
        /// The key that a provider reads.
        meant: &'static str,
    },
    /// A list of tools cannot be sent.
    #[error(transparent)]
    Tools(#[from] schemalect_normalizer::ToolsetError),
    /// Something else stands where a tool belongs.
    #[error("#{location}: {cause}")]
    NotATool {
        /// Its JSON Pointer.
        location: String,
        /// What it lacks.
        cause: &'static str,
    },
}
