//! The mock as a wiremock responder. wiremock sends a body whole, so a stall holds all of it back.

use std::time::Duration;

use wiremock::{MockServer, Request, Respond, ResponseTemplate};

use super::server::text_headers;
use super::{Mock, MockRequest};

/// Longer than any test waits.
const STALL: Duration = Duration::from_secs(3600);

impl Respond for Mock {
    fn respond(&self, request: &Request) -> ResponseTemplate {
        let headers = text_headers(&request.headers);
        let path = format!(
            "{}?{}",
            request.url.path(),
            request.url.query().unwrap_or_default()
        );
        let response = Mock::respond(
            self,
            MockRequest {
                method: request.method.as_str(),
                path: &path,
                headers: &headers,
                body: &request.body,
            },
        );
        let delay = if response.stalls {
            STALL
        } else {
            Duration::ZERO
        };
        ResponseTemplate::new(response.status)
            .set_body_bytes(response.chunks.concat())
            .append_headers(response.headers)
            .set_delay(delay)
    }
}

impl Mock {
    /// Starts a wiremock server on which this mock answers every request.
    pub async fn wiremock(&self) -> MockServer {
        let server = MockServer::start().await;
        wiremock::Mock::given(wiremock::matchers::any())
            .respond_with(self.clone())
            .mount(&server)
            .await;
        server
    }
}
