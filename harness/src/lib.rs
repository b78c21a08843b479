//! The test bench: a strict mock provider, sample values, replay, conformance runs and a diff.

pub mod mock;
pub mod replay;
pub mod verify;
