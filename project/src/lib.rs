//! A project's schema files: reading them, checking them, comparing them, and their snapshots.
//!
//! A [`Project`] says which providers and files are meant, and [`Inputs`] holds what those files
//! contain. The modules [`check`], [`normalize`], [`diff`] and [`snapshot`] work on them. Nothing
//! here prints: findings and notes come back as data.
//!
//! ```
//! use schemalect_project::{Inputs, ReadOptions};
//!
//! let folder = tempfile::tempdir()?;
//! std::fs::write(folder.path().join("event.yaml"), "properties: {at: {$ref: place.json}}")?;
//! std::fs::write(folder.path().join("place.json"), r#"{"type": "string"}"#)?;
//!
//! let inputs = Inputs::load(&[folder.path().to_owned()], &ReadOptions::default());
//! assert!(inputs.failures.is_empty());
//! let event = &inputs.read[0].document.subjects[0].spec.schema;
//! assert!(event.contains(r#""$defs":{"place":{"type":"string"}}"#));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod allow;
pub mod check;
pub mod diff;
mod error;
pub mod escape;
pub mod file;
mod input;
pub mod normalize;
mod pick;
mod project;
pub mod recordings;
mod servers;
mod settings;
pub mod snapshot;
pub mod testing;

pub use error::Error;
pub use input::{
    HttpCall, Input, Inputs, Line, Location, Operation, Parameter, Position, ReadOptions,
    Selection, Source, read_data,
};
pub use pick::{Pick, Picked};
pub use project::{Otherwise, Project};
pub use servers::{Secrets, ServerSettings};
pub use settings::{Deny, Settings};
