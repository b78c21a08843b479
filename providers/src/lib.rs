//! What each LLM provider takes, as profiles, and the forms in which it takes it.

pub mod check;
mod document;
mod profile;

pub use document::{
    CompiledDocument, Document, DocumentError, Found, FoundKind, InputKind, Subject, find_in_request,
    tool_list,
};
pub use profile::{Api, Mode, Profile, ProfileError, Quirk, Reasoning, StrictTools, Usage, Wire};
