//! The test bench: a strict mock provider, replay of recordings, and conformance runs.

pub mod conform;
mod enforced;
pub mod mock;
pub mod replay;
pub mod verify;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Locks a mutex even after a panic elsewhere, so that one failed request does not fail the rest.
fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
