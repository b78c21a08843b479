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

mod error;

pub use error::Error;
#[cfg(feature = "harness")]
pub use schemalect_harness::{conform, mock, replay, verify};
pub use schemalect_normalizer::{
    Annotation, Basis, Branch, Change, Compiled, CompiledTool, Constraint, DecodeError, Decoded,
    Dialect, Effect, EncodeError, Fact, Feature, FieldError, Form, Holds, Json, Keyword, Layer,
    MAX_NESTING, MAX_REPLY_BYTES, MAX_SCHEMA_BYTES, Nulls, Options, Patch, Property, Repair,
    RepairKind, Role, Rule, Sampler, Schema, SchemaError, SchemaErrorKind, Shape, StreamDecoder,
    Subschema, SyntaxError, SyntaxFault, TextStream, ToolSpec, Toolset, ToolsetError, Treatment,
    Types, Union, Verdict, normalize_into, parse_value, passes,
};
#[cfg(feature = "project")]
pub use schemalect_project::{self as project, testing};
/// The name of [`Purpose`] in the manual of release 0.1.0.
#[doc(hidden)]
pub use schemalect_providers::Purpose as Usage;
pub use schemalect_providers::{
    Api, Assumptions, CompiledDocument, Condition, Document, DocumentError, FieldPath, InputKind,
    JsonType, MessagesMethod, Mode, OtherFields, Placement, Profile, ProfileError, Purpose, Quirk,
    Reasoning, ReplyFields, ReplyForm, RequestFact, RequestRule, SchemaField, SchemaUse, Slip,
    StrictTools, Strictness, Subject, ToolForm, Wire, check, rewrite, tool_list,
};
#[cfg(feature = "client")]
pub use schemalect_providers::{client, intercept, wire};
#[cfg(feature = "relay")]
pub use schemalect_relay as relay;

/// What a change to a schema, or to a document of tools, does to its values.
pub mod diff {
    pub use schemalect_normalizer::diff::{
        Aspect, Compatibility, Difference, Direction, Flow, diff,
    };
    #[cfg(feature = "project")]
    pub use schemalect_project::diff::{
        DocumentDiff, Impact, ImpactKind, SubjectChange, SubjectDiff, diff_documents,
    };
}

#[cfg(doctest)]
#[doc = include_str!("../README.md")]
struct ReadmeExamples;

/// Compiles a schema for a target's structured output. For tools, use [`Profile::compile`].
pub fn compile(schema: &serde_json::Value, target: &str) -> Result<Compiled, Error> {
    Ok(Profile::load(target)?.compile(schema, Purpose::Output)?)
}
