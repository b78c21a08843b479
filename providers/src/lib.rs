//! What each LLM provider accepts, and how to talk to it.
//!
//! A [`Profile`] holds the facts about one provider. A [`Document`] is a schema, a list of tools or
//! a request, which can be compiled for a profile or [checked](check::check) against several. The
//! `wire` feature adds the formats of requests and replies, and `client` adds an HTTP client.

pub mod check;
#[cfg(feature = "client")]
pub mod client;
mod document;
mod profile;
#[cfg(feature = "wire")]
pub mod wire;

pub use document::{
    CompiledDocument, Document, DocumentError, Found, FoundKind, InputKind, Slip, Subject,
    find_in_request, tool_list,
};
pub use profile::{Api, Mode, Profile, ProfileError, Purpose, Quirk, Reasoning, StrictTools, Wire};
