//! Rewrites any JSON Schema into an LLM provider's dialect, and maps replies back.
//!
//! ```
//! use serde_json::json;
//!
//! let schema = json!({"properties": {"tags": {"additionalProperties": {"type": "integer"}}}});
//! let compiled = schemalect::compile(&schema, "openai")?;
//! println!("send this: {}", compiled.wire_schema());
//! let reply = compiled.decode(r#"{"tags": [{"key": "rust", "value": 3}]}"#)?;
//! assert_eq!(reply.value, json!({"tags": {"rust": 3}}));
//! # Ok::<(), schemalect::Error>(())
//! ```

// The command is part of the library so that the Python and Node packages can run it too.
#[cfg(feature = "cli")]
extern crate self as schemalect;
#[doc(hidden)]
pub mod bridge;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;

#[cfg(feature = "harness")]
pub use schemalect_harness::*;
pub use schemalect_normalizer::*;
#[cfg(feature = "project")]
pub use schemalect_project as project;
pub use schemalect_providers::*;

/// What a change to a schema does.
pub mod diff {
    pub use schemalect_normalizer::diff::*;
    #[cfg(feature = "project")]
    pub use schemalect_project::diff::*;
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;

/// Any error of compiling a schema or mapping a value, for callers that treat them alike.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The target is unknown, or its file is faulty.
    #[error(transparent)]
    Profile(#[from] ProfileError),
    /// The schema cannot be normalized.
    #[error(transparent)]
    Schema(#[from] SchemaError),
    /// A value has no wire form.
    #[error(transparent)]
    Encode(#[from] EncodeError),
    /// A reply gave no value.
    #[error(transparent)]
    Decode(#[from] DecodeError),
}

/// Compiles a schema for a target's structured output. For tools, use [`Profile::compile`].
pub fn compile(schema: &serde_json::Value, target: &str) -> Result<Compiled, Error> {
    Ok(Profile::load(target)?.compile(schema, Purpose::Output)?)
}
