//! What each LLM provider takes, as profiles.

mod profile;

pub use profile::{Api, Profile, ProfileError, Usage, Wire};
