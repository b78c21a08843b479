//! A provider that refuses what the real one refuses, and otherwise answers by the request's
//! schema.
//!
//! The core is one function from a request to a status, headers and timed chunks. A streaming
//! server and a wiremock responder are thin shells around it. Its verdicts rest on the profile.

mod agent;
mod control;
mod ids;
mod journal;
mod model;
mod refusal;
mod respond;
#[cfg(feature = "wiremock")]
mod responder;
mod response;
mod rule;
mod scenario;
mod script;
mod server;
mod situation;
mod speech;
mod user;
mod values;
mod wire;

use std::fmt;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use schemalect_normalizer::{Arena, Json};
use schemalect_providers::{Cache, Profile};

use crate::locked;
use control::{Scope, Scopes};
use ids::Repeats;
use script::Script;
use situation::Remembered;
use user::UserShapes;
use values::Values;

pub use journal::Seen;
pub(crate) use refusal::refusal;
pub use response::MockResponse;
pub use rule::{Rule, When};
pub use scenario::{Fault, Scenario, ScriptedCall, Step};
pub use schemalect_providers::request::{Speaker, SpokenCall, Utterance};
pub use script::Report;
pub use server::Server;
pub use user::ScenarioError;

/// The largest request body that is read.
pub const MAX_REQUEST_BYTES: usize = 32 << 20;

const MAX_KNOWN_CALLS: usize = 4096;
const KEY_HEADERS: [&str; 4] = ["authorization", "x-api-key", "api-key", "x-goog-api-key"];

/// A request to the mock.
#[derive(Clone, Copy)]
pub struct MockRequest<'r> {
    /// The HTTP method.
    pub method: &'r str,
    /// The path, with any query.
    pub path: &'r str,
    /// The headers, with names in lower case. The mock takes any key, and keeps none.
    pub headers: &'r [(&'r str, &'r str)],
    /// The body.
    pub body: &'r [u8],
}

impl<'r> MockRequest<'r> {
    fn has_key(&self) -> bool {
        let is_key = |&(name, value): &(&str, &str)| {
            KEY_HEADERS.contains(&name) && !matches!(value.trim(), "" | "Bearer")
        };
        self.headers.iter().any(is_key)
            || self.path.contains("?key=")
            || self.path.contains("&key=")
    }

    /// The headers as an object, for a profile's facts to test. As in HTTP/2, `:path` is among them.
    fn header_object(&self, arena: &'r Arena) -> Json<'r> {
        let headers = self
            .headers
            .iter()
            .copied()
            .chain([(":path", self.path_without_query())]);
        Json::object(
            arena,
            headers.map(|(name, value)| (name, Json::String(value))),
        )
    }

    fn path_without_query(&self) -> &'r str {
        match self.path.split_once('?') {
            Some((path, _query)) => path,
            None => self.path,
        }
    }
}

/// The headers and the query may hold a key, and are left out.
impl fmt::Debug for MockRequest<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("MockRequest")
            .field("method", &self.method)
            .field("path", &self.path_without_query())
            .finish_non_exhaustive()
    }
}

/// One mock provider. Clones share their script and their journal.
#[derive(Clone)]
pub struct Mock {
    profile: Profile,
    seed: u64,
    pause: Duration,
    allows_remote_control: bool,
    shared: Arc<Shared>,
}

/// What the clones of a mock share.
struct Shared {
    /// For the paths that are in no other scope.
    root: Arc<Scope>,
    scopes: Mutex<Scopes>,
    repeats: Mutex<Repeats>,
    values_by_schema: Cache<(), Arc<Values>>,
    /// The ids of the latest calls that came with reasoning, which has to come back with them.
    signed_calls: quick_cache::sync::Cache<String, ()>,
    /// By their ids: the latest calls on Responses.
    remembered_calls: quick_cache::sync::Cache<String, Remembered>,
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
            allows_remote_control: false,
            shared: Arc::new(Shared {
                root: Arc::default(),
                scopes: Mutex::default(),
                repeats: Mutex::default(),
                values_by_schema: Cache::default(),
                signed_calls: quick_cache::sync::Cache::new(MAX_KNOWN_CALLS),
                remembered_calls: quick_cache::sync::Cache::new(MAX_KNOWN_CALLS),
            }),
        }
    }

    /// The seed of its values and ids. With one seed, one request always gets the same values, and
    /// the same ids for each time that it is sent.
    pub fn seed(self, seed: u64) -> Self {
        Mock { seed, ..self }
    }

    /// The pause between the chunks of a stream.
    pub fn pause(self, pause: Duration) -> Self {
        Mock { pause, ..self }
    }

    /// Whether other machines may script it and read its journal, when it [serves](Self::start_on).
    pub fn allow_remote_control(self, allows_remote_control: bool) -> Self {
        Mock {
            allows_remote_control,
            ..self
        }
    }

    /// Plays a scenario, in place of what is left of the last. It panics if the scenario's `tools` or
    /// `schema` cannot be read; [`try_play`](Self::try_play) does not.
    ///
    /// ```
    /// use schemalect_harness::mock::{Fault, Mock, MockRequest, Step};
    /// use schemalect_providers::Profile;
    ///
    /// let mock = Mock::new(Profile::built_in("openai")?);
    /// mock.play([Step::from(Fault::RateLimit), Step::text("Hello")]);
    ///
    /// let body = br#"{"model": "any", "input": "Greet me"}"#;
    /// let headers = &[("authorization", "Bearer any")];
    /// let request = MockRequest { method: "POST", path: "/v1/responses", headers, body };
    /// assert_eq!(mock.respond(request).status, 429);
    /// assert_eq!(mock.respond(request).status, 200);
    /// # Ok::<(), schemalect_providers::ProfileError>(())
    /// ```
    pub fn play(&self, scenario: impl Into<Scenario>) -> &Self {
        self.try_play(scenario)
            .unwrap_or_else(|error| panic!("{error}"))
    }

    /// The same, with an error.
    pub fn try_play(&self, scenario: impl Into<Scenario>) -> Result<&Self, ScenarioError> {
        let scenario = scenario.into();
        let user = UserShapes::of(&scenario, &self.profile)?;
        locked(&self.shared.root.script).replace(Script::new(scenario, user));
        Ok(self)
    }

    /// The latest requests, oldest first: at most 1,000, and at most 16 MB of them.
    pub fn requests(&self) -> Vec<Seen> {
        locked(&self.shared.root.journal).list("")
    }

    /// How the scenario and the requests so far fall short of each other.
    pub fn report(&self) -> Report {
        locked(&self.shared.root.script).report()
    }

    /// Panics unless the whole scenario was used, and it answered every request.
    #[track_caller]
    pub fn assert_done(&self) {
        let lines = self.report().lines();
        assert!(
            lines.is_empty(),
            "the mock's scenario did not play out:\n{}",
            lines.join("\n")
        );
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
