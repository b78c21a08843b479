//! A project's schema files: reading them, comparing them, and their snapshots.

pub mod diff;
