//! Tests across the crates and of the binary. They are one target, so that they are linked once.

#[cfg(feature = "cli")]
mod adoption;
mod check;
#[cfg(feature = "cli")]
mod cli;
mod contracts;
mod corpus;
#[cfg(feature = "cli")]
mod diff;
mod docs;
mod engines;
#[cfg(all(unix, feature = "cli"))]
mod examples;
mod extraction;
#[cfg(feature = "cli")]
mod facts;
#[cfg(feature = "cli")]
mod files;
#[cfg(feature = "cli")]
mod folder;
#[cfg(feature = "cli")]
mod inputs;
#[cfg(feature = "cli")]
mod layers;
mod limits;
mod lint;
#[cfg(feature = "cli")]
mod lookalikes;
#[cfg(all(unix, feature = "cli"))]
mod mcp;
#[cfg(feature = "cli")]
mod openapi;
mod profiles;
mod promises;
mod properties;
#[cfg(feature = "cli")]
mod real_world;
mod repairs;
mod replies;
#[cfg(feature = "cli")]
mod requests;
mod snapshot;
#[cfg(feature = "cli")]
mod stored;
mod unions;
mod verdicts;
mod wide;
