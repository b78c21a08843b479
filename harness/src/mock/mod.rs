//! A provider that refuses what the real one refuses, and otherwise answers by the request's
//! schema.
//!
//! The core is one function from a request to a status, headers and timed chunks. A streaming
//! server and a wiremock responder are thin shells around it. Its verdicts rest on the profile.

mod cache;
mod conversation;
mod inspect;
mod journal;
mod model;
mod refusal;
mod respond;
#[cfg(feature = "wiremock")]
mod responder;
mod response;
mod scenario;
mod server;
mod values;
mod wire;

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use schemalect_providers::Profile;

use crate::locked;
use cache::Cache;
use journal::Journal;
use scenario::Script;
use values::Values;

pub(crate) use inspect::Inspected;
pub use journal::Seen;
pub use response::MockResponse;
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

impl<'r> MockRequest<'r> {
    /// Whether a header of this name and value carries a key.
    pub fn is_key(name: &str, value: &[u8]) -> bool {
        ["authorization", "x-api-key", "api-key", "x-goog-api-key"].contains(&name)
            && !matches!(value.trim_ascii(), b"" | b"Bearer")
    }

    fn path_without_query(&self) -> &'r str {
        match self.path.split_once('?') {
            Some((path, _query)) => path,
            None => self.path,
        }
    }
}

/// One mock provider. Clones share their script and their journal.
#[derive(Clone)]
pub struct Mock {
    profile: Profile,
    seed: u64,
    pause: Duration,
    shared: Arc<Shared>,
}

/// What the clones of a mock share.
struct Shared {
    script: Mutex<Script>,
    journal: Mutex<Journal>,
    profiles_by_model: Cache<Profile>,
    values_by_schema: Cache<Arc<Values>>,
}

impl Mock {
    /// A mock of the provider that a profile describes.
    ///
    /// ```
    /// use schemalect_harness::mock::Mock;
    /// use schemalect_providers::Profile;
    ///
    /// let mock = Mock::new(Profile::built_in("anthropic")?).seed(7);
    /// assert!(mock.requests().is_empty());
    /// # Ok::<(), schemalect_providers::ProfileError>(())
    /// ```
    pub fn new(profile: Profile) -> Self {
        Mock {
            profile,
            seed: 0,
            pause: Duration::ZERO,
            shared: Arc::new(Shared {
                script: Mutex::default(),
                journal: Mutex::default(),
                profiles_by_model: cache::bounded(),
                values_by_schema: cache::bounded(),
            }),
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
    ///
    /// ```
    /// use schemalect_harness::mock::{Fault, Mock, MockRequest, Step};
    /// use schemalect_providers::Profile;
    ///
    /// let mock = Mock::new(Profile::built_in("openai")?);
    /// mock.play([Step::from(Fault::RateLimit), Step::text("Hello")]);
    ///
    /// let body = br#"{"input": "Greet me"}"#;
    /// let request = MockRequest { method: "POST", path: "/v1/responses", has_key: true, body };
    /// assert_eq!(mock.respond(request).status, 429);
    /// assert_eq!(mock.respond(request).status, 200);
    /// # Ok::<(), schemalect_providers::ProfileError>(())
    /// ```
    pub fn play(&self, scenario: impl Into<Scenario>) -> &Self {
        *locked(&self.shared.script) = Script::new(scenario.into());
        self
    }

    /// The latest requests, oldest first: at most 1,000, and at most 16 MB of them.
    pub fn requests(&self) -> Vec<Seen> {
        locked(&self.shared.journal).list()
    }
}

impl fmt::Debug for Mock {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Mock")
            .field("profile", &self.profile.name())
            .field("seed", &self.seed)
            .field("pause", &self.pause)
            .finish_non_exhaustive()
    }
}
