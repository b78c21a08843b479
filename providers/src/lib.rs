//! What each LLM provider accepts, and how to talk to it.
//!
//! A [`Profile`] holds the facts about one provider. A [`Document`] is a schema, a list of tools or
//! a [request], which can be [rewritten](rewrite) for a profile or [checked](check::check) against
//! several. The `wire` feature adds the formats of requests and replies, with the means to stand
//! between an app and its provider, and `client` adds an HTTP client.

mod cache;
pub mod check;
#[cfg(feature = "client")]
pub mod client;
mod document;
#[cfg(feature = "wire")]
pub mod intercept;
mod path;
mod profile;
pub mod request;
pub mod rewrite;
#[cfg(feature = "wire")]
pub mod wire;

pub use document::{
    CompiledDocument, Document, DocumentError, InputKind, OtherFields, Slip, Subject,
};
pub use path::Path as FieldPath;
pub use profile::{
    Api, Assumptions, Condition, JsonType, MessagesMethod, Mode, Placement, Profile, ProfileError,
    Purpose, Quirk, Reasoning, ReplyFields, ReplyForm, RequestFact, RequestRule, SchemaField,
    SchemaUse, StrictTools, Strictness, Wire,
};
pub use request::ToolForm;
pub use rewrite::tool_list;

// For the other crates of this workspace. No release promises to keep these.
#[doc(hidden)]
pub use {cache::Cache, path::dotted};
