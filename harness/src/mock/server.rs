//! The mock as an HTTP server, which sends streams in real timed chunks.

use std::net::{IpAddr, SocketAddr};

use futures_util::{StreamExt, stream};
use http_body_util::{BodyExt, StreamBody};
use hyper::body::{Bytes, Frame, Incoming};
use hyper::{Request, Response};
pub use schemalect_relay::server::Server;
use schemalect_relay::server::{Body, BoxedError, Handler, read_body, whole_body};

use super::{MAX_REQUEST_BYTES, Mock, MockRequest, MockResponse};

impl Mock {
    /// Serves on a free port of loopback.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// use schemalect_harness::mock::{Mock, Step};
    /// use schemalect_providers::Profile;
    /// use schemalect_providers::client::{Client, Output};
    /// use serde_json::json;
    ///
    /// let profile = Profile::built_in("openai")?;
    /// let mock = Mock::new(profile.clone());
    /// let server = mock.play(Step::value(json!({"age": 7}))).start().await?;
    ///
    /// let client = Client::new(profile, "mock").base_url(server.url()).api_key("any");
    /// let schema = json!({"type": "object", "properties": {"age": {"type": "integer"}}});
    /// let generated = client.generate_object(&Output::raw(&schema), "How old?").await?;
    /// assert_eq!(generated.value, json!({"age": 7}));
    /// # Ok(()) }
    /// ```
    pub async fn start(&self) -> std::io::Result<Server> {
        self.start_on(([127, 0, 0, 1], 0).into()).await
    }

    /// Serves on an address.
    pub async fn start_on(&self, address: SocketAddr) -> std::io::Result<Server> {
        Server::start(address, self.clone())
    }
}

impl Handler for Mock {
    async fn handle(
        &self,
        request: Request<Incoming>,
        peer: IpAddr,
    ) -> Result<Response<Body>, BoxedError> {
        let (head, incoming) = request.into_parts();
        let body = read_body(incoming, MAX_REQUEST_BYTES).await?;
        let headers = text_headers(&head.headers);
        let request = MockRequest {
            method: head.method.as_str(),
            path: head.uri.path_and_query().map_or("/", |path| path.as_str()),
            headers: &headers,
            body: &body,
        };
        let response = self.respond_to(peer, request);

        let mut builder = Response::builder().status(response.status);
        for (name, value) in &response.headers {
            builder = builder.header(*name, value);
        }
        Ok(builder.body(timed_body(response))?)
    }
}

fn timed_body(mut response: MockResponse) -> Body {
    if response.chunks.len() == 1 && !response.stalls {
        return whole_body(response.chunks.remove(0));
    }
    let pause = response.pause;
    let frames = stream::iter(response.chunks)
        .enumerate()
        .then(move |(index, chunk)| async move {
            if index > 0 && !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            Ok(Frame::data(Bytes::from(chunk)))
        });
    if response.stalls {
        StreamBody::new(frames.chain(stream::pending())).boxed_unsync()
    } else {
        StreamBody::new(frames).boxed_unsync()
    }
}

/// A value that is not ASCII is neither a key nor a version, and is left out.
pub(super) fn text_headers(headers: &hyper::HeaderMap) -> Vec<(&str, &str)> {
    let as_text = headers
        .iter()
        .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    as_text.collect()
}
