//! An HTTP server that an app takes for its provider.
//!
//! ```
//! # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
//! use schemalect_providers::intercept::Interceptor;
//! use schemalect_providers::{Profile, Strictness};
//! use schemalect_relay::gateway::Gateway;
//!
//! let interceptor = Interceptor::new(Profile::load("llamacpp")?, Strictness::AsWritten);
//! let gateway = Gateway::new(interceptor, "http://127.0.0.1:8080/v1")?.on_note(|note| eprintln!("{note}"));
//! let server = gateway.start(([127, 0, 0, 1], 0).into())?;
//! println!("the app's base URL is {}", server.url());
//! # Ok(()) }
//! ```

mod reply;
mod upstream;
mod witness;

use std::net::{IpAddr, SocketAddr};
use std::sync::Arc;

use hyper::body::Incoming;
use hyper::header::{ACCEPT_ENCODING, AUTHORIZATION, CONTENT_LENGTH, CONTENT_TYPE, HeaderValue};
use hyper::http::request::Parts;
use hyper::{Request, Response, StatusCode};
use schemalect_providers::intercept::{Interceptor, MAX_REQUEST_BYTES, Passage, Refusal};
use schemalect_providers::wire::{Recording, Route};

pub use crate::server::Server;
use crate::server::{Body, BoxedError, Handler, read_body, whole_body};
use upstream::Upstream;
pub use upstream::UpstreamError;
use witness::Witness;

type Listener<T> = Arc<dyn Fn(T) + Send + Sync>;

/// Forwards every request to one upstream, with its schemas rewritten, and maps the replies back.
#[derive(Clone)]
pub struct Gateway {
    interceptor: Interceptor,
    upstream: Arc<Upstream>,
    on_note: Listener<String>,
    on_exchange: Option<Listener<Recording>>,
}

/// The upstream is left out, since its query may hold a key.
impl std::fmt::Debug for Gateway {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("Gateway")
            .field("target", &self.interceptor.profile().name())
            .finish_non_exhaustive()
    }
}

impl Gateway {
    /// `upstream` is the base URL that the app had before.
    pub fn new(interceptor: Interceptor, upstream: &str) -> Result<Self, UpstreamError> {
        Ok(Gateway {
            upstream: Arc::new(Upstream::new(
                upstream,
                interceptor.profile().served_wires(),
            )?),
            interceptor,
            on_note: Arc::new(drop),
            on_exchange: None,
        })
    }

    /// Hears of each fault, repair and refusal, in a line without keys.
    pub fn on_note(self, listener: impl Fn(String) + Send + Sync + 'static) -> Self {
        Gateway {
            on_note: Arc::new(listener),
            ..self
        }
    }

    /// Gets each request for a reply with its response, as the provider saw and gave them, without keys.
    pub fn on_exchange(self, listener: impl Fn(Recording) + Send + Sync + 'static) -> Self {
        Gateway {
            on_exchange: Some(Arc::new(listener)),
            ..self
        }
    }

    /// Serves on an address, within the current Tokio runtime.
    pub fn start(self, address: SocketAddr) -> std::io::Result<Server> {
        if self.upstream.is_at(address) {
            return Err(std::io::Error::other("the upstream is this very address"));
        }
        Server::start(address, self)
    }

    async fn rewrite(
        &self,
        route: &Route,
        mut head: Parts,
        body: Vec<u8>,
        witness: &mut Witness,
    ) -> Result<reply::Answer, Refusal> {
        let authorization = head
            .headers
            .get(AUTHORIZATION)
            .and_then(|value| value.to_str().ok());
        let (rewritten, mapping) =
            match self
                .interceptor
                .request(route, &body, authorization.unwrap_or_default())
            {
                Passage::Refused(refusal) => return Err(refusal),
                Passage::Forwarded {
                    body,
                    mapping,
                    notes,
                } => {
                    witness.note_all(&notes);
                    (body, mapping)
                }
            };
        let body = rewritten.map_or(body, String::into_bytes);
        witness.see_request(self, route, &head, &body);
        head.headers.remove(CONTENT_LENGTH);
        if mapping.is_some() || witness.is_recording() {
            head.headers
                .insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
        }
        let response = self
            .upstream
            .send(route.error_wire(), head, body.into())
            .await?;
        Ok(reply::Answer {
            response,
            mapping,
            wire: route.wire,
        })
    }
}

impl Handler for Gateway {
    async fn handle(
        &self,
        request: Request<Incoming>,
        _: IpAddr,
    ) -> Result<Response<Body>, BoxedError> {
        let (head, incoming) = request.into_parts();
        let mut witness = Witness::new(self, &head);
        let answer = match Interceptor::route(head.method.as_str(), head.uri.path()) {
            Some(route) => {
                let body = read_body(incoming, MAX_REQUEST_BYTES).await?;
                self.rewrite(&route, head, body, &mut witness).await
            }
            None => {
                let wire = self.interceptor.profile().api().wires[0];
                let sent = self
                    .upstream
                    .send(wire, head, reqwest::Body::wrap(incoming))
                    .await;
                sent.map(|response| reply::Answer {
                    response,
                    mapping: None,
                    wire,
                })
            }
        };
        Ok(match answer {
            Ok(answer) => answer.into_response(witness).await,
            Err(refusal) => refuse(refusal, &witness),
        })
    }
}

fn refuse(refusal: Refusal, witness: &Witness) -> Response<Body> {
    witness.note(format!("answered {}: {}", refusal.status, refusal.message));
    let mut response = Response::new(whole_body(refusal.body));
    *response.status_mut() = StatusCode::from_u16(refusal.status).expect("it is one of ours");
    response
        .headers_mut()
        .insert(CONTENT_TYPE, HeaderValue::from_static("application/json"));
    response
}
