//! MCP's streamable HTTP: each message is posted, and answered with JSON or a stream of events.

use std::num::NonZeroUsize;
use std::time::Duration;

use hyper::body::Bytes;
use reqwest::header::{ACCEPT, CONTENT_TYPE, HeaderMap, HeaderName, HeaderValue};
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, Url};
use schemalect_providers::client::http_client;
use serde_json::Value;
use sse_core::{SseDecoder, SseEvent};

use super::McpServer;
use super::session::Failure;
use crate::lines::MAX_MESSAGE_BYTES;

const SESSION_HEADER: &str = "mcp-session-id";
const FAREWELL_TIME: Duration = Duration::from_secs(2);

pub(super) struct Endpoint {
    client: Client,
    url: Url,
    headers: HeaderMap,
    /// The version of the protocol, once it is settled.
    pub version: Option<String>,
    /// The response to the last request, as far as it is unread.
    response: Option<Response>,
    events: SseDecoder,
    undecoded: Bytes,
}

impl Endpoint {
    pub fn new(server: &McpServer) -> Result<Self, Failure> {
        let url = server.address.parse().map_err(Failure::of)?;
        let mut headers = HeaderMap::new();
        for (name, value) in &server.headers {
            let unfit = || {
                Failure::Other(format!(
                    "the header `{name}` has a character that HTTP forbids"
                ))
            };
            let value = HeaderValue::from_str(value.trim()).map_err(|_| unfit())?;
            headers.insert(HeaderName::try_from(name).map_err(|_| unfit())?, value);
        }
        Ok(Endpoint {
            client: http_client(&url).map_err(Failure::of)?,
            url,
            headers,
            version: None,
            response: None,
            events: new_decoder(),
            undecoded: Bytes::new(),
        })
    }

    fn request(&self, method: Method) -> RequestBuilder {
        let request = self
            .client
            .request(method, self.url.clone())
            .headers(self.headers.clone());
        match &self.version {
            Some(version) => request.header("mcp-protocol-version", version),
            None => request,
        }
    }

    pub async fn post(&mut self, message: &Value) -> Result<(), Failure> {
        let mut request = self
            .request(Method::POST)
            .header(CONTENT_TYPE, "application/json")
            .header(ACCEPT, "application/json, text/event-stream");
        if let Some(method) = message["method"].as_str() {
            request = request.header("mcp-method", method);
        }
        let response = request
            .body(message.to_string())
            .send()
            .await
            .map_err(Failure::of)?;
        match response.status() {
            status @ (StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN) => {
                return Err(Failure::Other(format!(
                    "it answered {status}; schemalect.toml can give it `headers`"
                )));
            }
            status if !status.is_success() => return Err(Failure::Refused(status.to_string())),
            _ => {}
        }
        if let Some(session) = response.headers().get(SESSION_HEADER) {
            self.headers.insert(SESSION_HEADER, session.clone());
        }
        let is_request = message.get("id").is_some() && message.get("method").is_some();
        if is_request {
            (self.response, self.events, self.undecoded) =
                (Some(response), new_decoder(), Bytes::new());
        }
        Ok(())
    }

    /// `None` once the response is over.
    pub async fn next_message(&mut self) -> Result<Option<Vec<u8>>, Failure> {
        let Some(response) = &mut self.response else {
            return Ok(None);
        };
        let content_type = response
            .headers()
            .get(CONTENT_TYPE)
            .map_or(&[][..], HeaderValue::as_bytes);
        if !content_type.starts_with(b"text/event-stream") {
            return whole_body(response).await;
        }
        loop {
            match self
                .events
                .next(&mut self.undecoded)
                .transpose()
                .map_err(Failure::of)?
            {
                Some(SseEvent::Message(message)) => return Ok(Some(message.data.into())),
                Some(_) => {}
                None => match response.chunk().await.map_err(Failure::of)? {
                    Some(chunk) => self.undecoded = chunk,
                    None => return Ok(None),
                },
            }
        }
    }

    pub async fn end_session(self) {
        if self.headers.contains_key(SESSION_HEADER) {
            // A server need not allow this, and the list is in already.
            _ = self
                .request(Method::DELETE)
                .timeout(FAREWELL_TIME)
                .send()
                .await;
        }
    }
}

fn new_decoder() -> SseDecoder {
    SseDecoder::with_limit(NonZeroUsize::MIN.saturating_add(MAX_MESSAGE_BYTES as usize))
}

async fn whole_body(response: &mut Response) -> Result<Option<Vec<u8>>, Failure> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await.map_err(Failure::of)? {
        body.extend(chunk);
        if body.len() as u64 > MAX_MESSAGE_BYTES {
            return Err(Failure::of(crate::RelayError::MessageTooLong {
                limit: MAX_MESSAGE_BYTES,
            }));
        }
    }
    Ok((!body.is_empty()).then_some(body))
}
