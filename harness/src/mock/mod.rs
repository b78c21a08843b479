//! A provider that refuses what the real one refuses, and otherwise answers by the request's schema.
//!
//! The core is one function from a request to a status, headers and timed chunks. A streaming
//! server and a wiremock responder are thin shells around it. Its verdicts rest on the profile.

mod answer;
mod inspect;
mod journal;
mod respond;
#[cfg(feature = "wiremock")]
mod responder;
mod scenario;
mod server;
mod values;
pub(crate) mod wire;

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use schemalect_providers::Profile;

pub(crate) use inspect::Inspected;
pub use journal::Seen;
pub use scenario::{Fault, Scenario, ScriptedCall, Step};
pub use server::Server;

/// The largest request body that is read.
pub const MAX_REQUEST_BYTES: usize = 32 << 20;

/// A request to the mock.
#[derive(Clone, Copy, Debug)]
pub struct MockRequest<'r> {
    /// The HTTP method.
    pub method: &'r str,
    /// The path, with any query.
    pub path: &'r str,
    /// Whether it carries a key. The mock takes any, and keeps none.
    pub has_key: bool,
    /// The body.
    pub body: &'r [u8],
}

impl MockRequest<'_> {
    /// Whether a header of this name and value carries a key.
    pub fn is_key(name: &str, value: &[u8]) -> bool {
        ["authorization", "x-api-key", "api-key", "x-goog-api-key"].contains(&name)
            && !matches!(value.trim_ascii(), b"" | b"Bearer")
    }
}

/// The mock's response.
#[derive(Clone, Debug, PartialEq)]
pub struct MockResponse {
    /// The HTTP status.
    pub status: u16,
    /// The headers.
    pub headers: Vec<(&'static str, &'static str)>,
    /// The body, in the pieces in which it is sent.
    pub chunks: Vec<Vec<u8>>,
    /// The pause before each chunk but the first.
    pub pause: Duration,
    /// Whether the connection then stays open and silent.
    pub stalls: bool,
}

/// One mock provider. Clones share their script and their journal.
#[derive(Clone)]
pub struct Mock {
    profile: Profile,
    seed: u64,
    pause: Duration,
    shared: Arc<Shared>,
}

#[derive(Default)]
struct Shared {
    script: Mutex<(VecDeque<Step>, Step)>,
    journal: Mutex<journal::Journal>,
    profiles: values::Cache<Profile>,
    samplers: values::Cache<Arc<values::Values>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Mock {
    /// A mock of the provider that a profile describes.
    pub fn new(profile: Profile) -> Self {
        Mock {
            profile,
            seed: 0,
            pause: Duration::ZERO,
            shared: Arc::default(),
        }
    }

    /// The seed of its values. With one seed, one request always gets the same answer.
    pub fn seed(self, seed: u64) -> Self {
        Mock { seed, ..self }
    }

    /// The pause between the chunks of a stream.
    pub fn pause(self, pause: Duration) -> Self {
        Mock { pause, ..self }
    }

    /// Plays a scenario, in place of what is left of the last.
    pub fn play(&self, scenario: impl Into<Scenario>) -> &Self {
        let Scenario { steps, otherwise } = scenario.into();
        *locked(&self.shared.script) = (steps.into(), otherwise);
        self
    }

    /// The latest requests, oldest first: at most 1,000, and at most 16 MB of them.
    pub fn requests(&self) -> Vec<Seen> {
        locked(&self.shared.journal).list()
    }
}
