//! One client for every wire format: objects, streams and tools.
//!
//! ```no_run
//! # async fn example() -> Result<(), Box<dyn std::error::Error>> {
//! use schemalect_providers::Profile;
//! use schemalect_providers::client::{Client, Output};
//!
//! #[derive(serde::Deserialize, schemars::JsonSchema)]
//! struct Event {
//!     title: String,
//! }
//!
//! let client = Client::new(Profile::load("openai")?, "gpt-5.4-mini");
//! let event = client.generate_object(&Output::<Event>::of(), "Lunch with Lin on Friday").await?;
//! println!("{}", event.value.title);
//! # Ok(()) }
//! ```

mod generate;
mod guard;
mod http;
mod incoming;
mod output;
mod plan;
mod prompt;
mod redact;
mod stream;
mod tool;
mod tool_loop;
mod transport;
mod turn;
mod url;

use std::sync::{Arc, OnceLock};
use std::time::Duration;

pub use generate::{Attempt, Generated};
#[doc(hidden)]
pub use http::{http_client, http_client_builder, transport_error};
pub use output::Output;
pub use plan::{Method, Plan};
pub use prompt::Prompt;
pub use redact::Secrets;
pub use stream::{ElementStream, ObjectStream, PatchStream};
pub use tokio_util::sync::CancellationToken;
pub use tool::{Tool, Tools, raw_tool, tool};
pub use tool_loop::{Finished, ToolStep};

use self::url::BaseUrl;
use crate::wire::Recording;
pub use crate::wire::{CallError, CallErrorKind};
use crate::{Profile, Wire};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
const DEFAULT_TRIES: u32 = 3;

/// A provider and a model. Cloning is cheap, and clones share their connections.
#[derive(Clone)]
pub struct Client {
    profile: Profile,
    model: String,
    wire: Wire,
    base_url: BaseUrl,
    key: Option<String>,
    headers: Vec<(String, String)>,
    timeout: Duration,
    tries: u32,
    recorder: Option<Arc<dyn Fn(Recording) + Send + Sync>>,
    reuses_connections: bool,
    /// Built for the first request, from the host of its URL.
    http: Arc<OnceLock<Result<reqwest::Client, CallError>>>,
}

impl Client {
    /// A client with the profile's wire, and the key and any base URL in its environment variables.
    pub fn new(profile: Profile, model: impl Into<String>) -> Self {
        let model = model.into();
        let profile = profile.for_model(&model);
        // A missing key is reported by the first call, since `api_key` may still give one.
        let key = std::env::var(&profile.api().key_variable).ok();
        let wire = profile.api().wires[0];
        let base_url = BaseUrl::of(profile.api());
        Client {
            profile,
            model,
            wire,
            reuses_connections: true,
            base_url,
            key,
            headers: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
            tries: DEFAULT_TRIES,
            recorder: None,
            http: Arc::default(),
        }
    }

    /// Where to send requests, whatever the environment says, as the provider's SDK takes it. A URL
    /// without a path gets the provider's usual one, such as `/v1`.
    pub fn base_url(self, url: impl Into<String>) -> Self {
        Client {
            base_url: BaseUrl::Given(url.into()),
            http: Arc::default(),
            ..self
        }
    }

    /// The key, in place of the environment's.
    pub fn api_key(self, key: impl Into<String>) -> Self {
        Client {
            key: Some(key.into()),
            ..self
        }
    }

    /// A further header for every request. No recording has it. If its name speaks of a key, a
    /// token or the like, its value is kept out of errors and recorded replies too.
    pub fn header(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// A new connection for each request. llama.cpp closes one after a stream without saying so, and
    /// a request that is sent on it just then is lost, which matters where none is tried again.
    pub fn with_new_connections(self) -> Self {
        Client {
            reuses_connections: false,
            ..self
        }
    }

    /// Another wire format than the profile's first, as for a gateway.
    pub fn wire(self, wire: Wire) -> Self {
        Client { wire, ..self }
    }

    /// The time allowed for a whole call, with its retries, streams and tools. The default is ten
    /// minutes.
    pub fn timeout(self, timeout: Duration) -> Self {
        Client { timeout, ..self }
    }

    /// How often in all to send a request whose failure may be temporary. The default is three.
    pub fn tries(self, tries: u32) -> Self {
        Client { tries, ..self }
    }

    /// Hands each exchange to `recorder`, without the key.
    pub fn record(self, recorder: impl Fn(Recording) + Send + Sync + 'static) -> Self {
        Client {
            recorder: Some(Arc::new(recorder)),
            ..self
        }
    }

    /// The profile, with its overrides for the model.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// The wire format that it speaks.
    pub fn spoken_wire(&self) -> Wire {
        self.wire
    }
}

/// The key and the URL, which may hold one, are left out.
impl std::fmt::Debug for Client {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Client")
            .field("profile", &self.profile.name())
            .field("model", &self.model)
            .field("wire", &self.wire)
            .finish_non_exhaustive()
    }
}

fn setup_error(cause: impl ToString) -> CallError {
    CallError::new(CallErrorKind::Setup, cause)
}
