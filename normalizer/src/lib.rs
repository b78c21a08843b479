//! Compiles JSON Schema to a [`Dialect`], and maps values between the two.
//!
//! This crate does no I/O and knows no provider by name. The `schemalect` crate adds the built-in
//! profiles, and is the usual way in.
//!
//! ```
//! use schemalect_normalizer::{Compiled, Dialect, Fact, Role, Treatment};
//! use serde_json::json;
//!
//! let facts: Vec<Fact> = serde_json::from_value(json!([
//!     {"about": ["optional-property"], "verdict": "rejected", "evidence": "example", "date": "2027-01"}
//! ]))?;
//! let dialect = Dialect::new(Role::Output, Treatment::Enforced, [&facts[..]]);
//! let schema = json!({"type": "object", "properties": {"note": {"type": "string"}}});
//!
//! let compiled = Compiled::new(&schema, &dialect)?;
//! assert_eq!(compiled.wire_schema()["properties"]["note"], json!({"type": ["string", "null"]}));
//! assert_eq!(compiled.decode(r#"{"note": null}"#)?.value, json!({}));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod arena;
mod array_of;
mod change;
mod compiled;
mod dialect;
pub mod diff;
mod draft;
mod error;
mod exact;
mod feature;
mod fit;
mod format;
mod json;
mod keyword;
mod lenient;
mod likeness;
mod limits;
#[doc(hidden)]
pub mod lint;
mod lower;
mod names;
mod options;
pub mod passes;
mod pattern;
mod pipeline;
mod place;
mod read;
mod repair;
mod reply;
mod sample;
mod schema;
mod sentences;
mod shape;
mod simplify;
mod slip;
mod solve;
mod stream;
mod subschemas;
mod toolset;
mod tree;
mod types;
mod validator;
mod write;

#[doc(no_inline)]
pub use bumpalo::Bump as Arena;
pub use change::{Change, Effect, Rule};
pub use compiled::Compiled;
pub use dialect::{Basis, Dialect, Fact, Role, Treatment, Verdict};
pub use error::{EncodeError, FieldError, SchemaError, SchemaErrorKind};
pub use exact::parse_value;
pub use feature::Feature;
pub use json::{Json, MAX_NESTING, Member, SyntaxError, SyntaxFault, exact_number};
pub use keyword::{Holds, Keyword};
pub use options::{Nulls, Options};
pub use pipeline::{MAX_SCHEMA_BYTES, normalize_into};
pub use repair::{Branch, Repair, RepairKind};
pub use reply::{DecodeError, Decoded, Layer, MAX_REPLY_BYTES};
pub use sample::Sampler;
pub use schema::{Annotation, Constraint, Form, Property, Schema, Subschema, Union};
pub use shape::Shape;
pub use stream::{Patch, StreamDecoder, TextStream};
pub use toolset::{CompiledTool, ToolContext, ToolPlan, ToolSpec, Toolset, ToolsetError};
pub use types::Types;

// For the other crates of this workspace. No release promises to keep these.
#[doc(hidden)]
pub use {
    arena::{with_arena, with_stack},
    compiled::DecodedText,
    lenient::blank_comments,
    pipeline::normalize_json,
    place::{pointer_steps, push_step},
    read::{Reference, ensure_schema},
    slip::near_miss,
    subschemas::{Rewrite, rewrite_schemas},
};
