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

mod array_of;
mod change;
mod compiled;
mod dialect;
mod error;
mod feature;
mod fit;
mod format;
mod json;
pub mod lint;
mod lower;
mod names;
mod options;
pub mod passes;
mod pattern;
mod pipeline;
mod place;
mod read;
mod reply;
mod schema;
mod simplify;
mod slip;
mod stream;
mod toolset;
mod write;

#[doc(no_inline)]
pub use bumpalo::Bump as Arena;
pub use change::{Change, Effect, Rule};
pub use compiled::Compiled;
pub use dialect::{Dialect, Fact, Role, Treatment, Verdict};
pub use error::{DecodeError, EncodeError, FieldError, Layer, SchemaError};
pub use feature::{Feature, Keyword, Shape};
pub use json::{Json, MAX_NESTING, Member, SyntaxError, SyntaxFault, exact_number, parse_value};
pub use options::{Nulls, Options};
pub use pipeline::{MAX_SCHEMA_BYTES, Rewritten, normalize_into};
pub use place::{pointer_steps, push_step};
pub use read::ensure_schema;
pub use reply::{Branch, Decoded, Repair, RepairKind, blank_comments};
pub use slip::near_miss;
pub use stream::{Patch, StreamDecoder};
pub use toolset::{CompiledTool, ToolSpec, Toolset, ToolsetError};

/// The largest reply that is read, whole or streamed, in bytes.
pub const MAX_REPLY_BYTES: usize = 64 << 20;

/// Runs one level of a recursion that references can make as deep as the schema is long.
#[inline]
fn with_stack<T>(level: impl FnOnce() -> T) -> T {
    stacker::maybe_grow(128 << 10, 2 << 20, level)
}

/// A bound as the amount that a [`Fact`] compares with its limit.
fn amount(number: &str) -> u64 {
    number
        .parse::<f64>()
        .map_or(0, |amount| amount.abs() as u64)
}
