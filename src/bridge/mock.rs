//! A mock that serves within a package's process, for its test fixtures.

use std::sync::LazyLock;

use schemalect_harness::mock::{Mock, MockRequest, Server};
use schemalect_providers::{Profile, Wire};
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

use super::error::ErrorKind;
use super::{BridgeError, Result};

/// It has a thread of its own, so that a test may wait for the mock without serving it.
static RUNTIME: LazyLock<std::io::Result<Runtime>> = LazyLock::new(|| {
    Builder::new_multi_thread()
        .worker_threads(1)
        .enable_all()
        .build()
});

/// A mock on a free port of loopback.
#[derive(Debug)]
pub struct RunningMock {
    mock: Mock,
    base_url: String,
    /// `None` once it is closed.
    server: Option<Server>,
}

impl RunningMock {
    /// `target` is the name of a built-in profile, or the path of a user's.
    pub fn start(target: &str, seed: u64) -> Result<Self> {
        let profile = Profile::load(target)?;
        let failed = |error: &std::io::Error| {
            BridgeError::new(ErrorKind::Option, format!("the mock cannot start: {error}"))
        };
        let mock = Mock::new(profile.clone()).seed(seed);
        let server = RUNTIME.as_ref().map_err(failed)?.block_on(mock.start());
        let server = server.map_err(|error| failed(&error))?;
        Ok(RunningMock {
            mock,
            base_url: server.url() + &base_path(&profile),
            server: Some(server),
        })
    }

    /// What the provider's SDK takes as its base URL.
    pub fn base_url(&self) -> &str {
        &self.base_url
    }

    /// What a request to `/_mock/SUBJECT` gives, as JSON text.
    pub fn control(&self, method: &str, subject: &str, body: &str) -> Result<String> {
        let path = &format!("/_mock/{subject}");
        let response = self.mock.respond(MockRequest {
            method,
            path,
            headers: &[],
            body: body.as_bytes(),
        });
        let text = String::from_utf8_lossy(&response.chunks.concat()).into_owned();
        if response.status == 200 {
            return Ok(text);
        }
        let error: Value = text.parse().unwrap_or_default();
        Err(BridgeError::new(
            ErrorKind::Option,
            error["error"]["message"].as_str().unwrap_or(&text),
        ))
    }

    /// Stops serving. The journal and the report stay.
    pub fn close(&mut self) {
        self.server = None;
    }
}

/// Only OpenAI's SDKs have the API's version in their base URL.
fn base_path(profile: &Profile) -> String {
    let api = profile.api();
    if !matches!(api.wires[0], Wire::OpenaiChat | Wire::OpenaiResponses) {
        return String::new();
    }
    let path = api.base_url.splitn(4, '/').nth(3);
    format!("/{}", path.unwrap_or("v1"))
}
