//! Tests across the crates and of the binary. They are one target, so that they are linked once.

#[cfg(feature = "cli")]
mod cli;
mod corpus;
mod promises;
mod properties;
#[cfg(feature = "cli")]
mod real_world;
mod replies;
