//! What each LLM provider takes, as profiles, and the forms in which it takes it.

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
