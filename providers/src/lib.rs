//! What each LLM provider takes, as profiles.

mod profile;

pub use profile::{Api, Mode, Profile, ProfileError, Quirk, Reasoning, StrictTools, Usage, Wire};
