//! Sending a request: the key and retries.

use std::time::Duration;

use futures_util::FutureExt;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use reqwest::{RequestBuilder, Url};
use tokio::time::Instant;

use super::guard::Guard;
use super::http::{http_client, transport_error};
use super::redact::Secrets;
use super::turn::Turn;
use super::{CallError, CancellationToken, Client, setup_error};
use crate::wire::{RecordedRequest, Reply, Request, WireRequest};

/// The wait before the second try. It doubles for each further one.
const FIRST_BACKOFF: Duration = Duration::from_millis(500);
const LONGEST_BACKOFF: Duration = Duration::from_secs(8);
/// The most that chance takes off a backoff, so that clients do not all try again at once.
const JITTER: f64 = 0.25;
/// A provider that asks for a longer wait is not tried again.
const LONGEST_WAIT: Duration = Duration::from_secs(120);

impl Client {
    /// Sends a request as it is, with retries. The reply's ending is for the caller to judge.
    pub async fn send(&self, outgoing: &WireRequest) -> Result<Reply, CallError> {
        let guard = self.guard(&CancellationToken::new());
        self.retrying(&guard, || async {
            self.open(outgoing, &guard).await?.read_to_end().await
        })
        .await
    }

    /// Builds a request for this client's model and wire.
    pub fn outgoing(&self, mut request: Request) -> WireRequest {
        request.model.clone_from(&self.model);
        self.wire.request(&request, self.profile.api())
    }

    /// A whole, usable reply.
    pub(super) async fn complete(
        &self,
        request: &Request,
        guard: &Guard,
    ) -> Result<Reply, CallError> {
        let outgoing = self.outgoing(request.clone());
        self.retrying(guard, || async {
            let mut turn = self.open(&outgoing, guard).await?;
            let reply = turn.read_to_end().await?;
            turn.usable(reply)
        })
        .await
    }

    /// Starts a streamed reply. Only the start is retried, and not a stream that breaks later.
    pub(super) async fn begin(&self, request: &Request, guard: &Guard) -> Result<Turn, CallError> {
        let outgoing = self.outgoing(Request {
            stream: true,
            ..request.clone()
        });
        self.retrying(guard, || self.open(&outgoing, guard)).await
    }

    /// Repeats `attempt` while its error is transient, and tries and time are left.
    async fn retrying<T, F: Future<Output = Result<T, CallError>>>(
        &self,
        guard: &Guard,
        attempt: impl Fn() -> F,
    ) -> Result<T, CallError> {
        let mut backoff = FIRST_BACKOFF;
        for _ in 1..self.tries {
            let error = match attempt().await {
                Err(error) if error.is_transient() => error,
                settled => return settled,
            };
            let wait = error
                .retry_after
                .filter(|hint| !hint.is_zero())
                .unwrap_or(backoff.mul_f64(1.0 - JITTER * fastrand::f64()));
            if wait > LONGEST_WAIT || Instant::now() + wait > guard.deadline {
                return Err(error);
            }
            guard.run(tokio::time::sleep(wait).map(Ok)).await?;
            backoff = (backoff * 2).min(LONGEST_BACKOFF);
        }
        attempt().await
    }

    /// Sends a request once, and waits for the head of a successful response.
    async fn open(&self, outgoing: &WireRequest, guard: &Guard) -> Result<Turn, CallError> {
        let url = self.url(&outgoing.path)?;
        let recorded = self.recorded_request(&url, outgoing);
        let http = self.http.get_or_init(|| http_client(&url));
        let mut post = http.as_ref().map_err(Clone::clone)?.post(url);
        if !self.reuses_connections {
            post = post.header(reqwest::header::CONNECTION, "close");
        }
        for &(name, value) in self.wire.headers() {
            post = post.header(name, value);
        }
        let post = self.authorized(post)?.headers(self.further_headers()?);
        let post = post.body(outgoing.body.to_string());
        let response = guard
            .run(async { post.send().await.map_err(transport_error) })
            .await?;
        Turn::start(self.clone(), guard.clone(), response, recorded).await
    }

    /// The request for a recording, if anyone records. The base URL's query may hold a key, so it
    /// is left out.
    fn recorded_request(&self, url: &Url, outgoing: &WireRequest) -> Option<RecordedRequest> {
        self.recorder.as_ref()?;
        let path = match outgoing.path.split_once('?') {
            Some((_, query)) => format!("{}?{query}", url.path()),
            None => url.path().to_owned(),
        };
        let headers = self.wire.headers().iter();
        Some(RecordedRequest {
            method: "POST".to_owned(),
            path,
            headers: headers
                .map(|&(name, value)| (name.to_owned(), value.to_owned()))
                .collect(),
            body: outgoing.body.clone(),
        })
    }

    /// The key without the white space around it; empty if there is none.
    fn trimmed_key(&self) -> &str {
        self.key.as_deref().map_or("", str::trim)
    }

    /// The key, and the user's headers that may hold keys.
    pub fn secrets(&self) -> Secrets {
        let mut secrets = Secrets::default();
        secrets.add(self.trimmed_key());
        for (name, value) in &self.headers {
            secrets.add_named(name, value);
        }
        secrets
    }

    fn further_headers(&self) -> Result<HeaderMap, CallError> {
        let mut headers = HeaderMap::new();
        for (name, value) in &self.headers {
            let (Ok(name), Ok(mut value)) =
                (HeaderName::try_from(name), HeaderValue::try_from(value))
            else {
                return Err(setup_error("a header holds a character that no header can"));
            };
            value.set_sensitive(true);
            headers.append(name, value);
        }
        Ok(headers)
    }

    /// Adds the header that carries the key.
    fn authorized(&self, post: RequestBuilder) -> Result<RequestBuilder, CallError> {
        let api = self.profile.api();
        let key = self.trimmed_key();
        if key.is_empty() && api.key_optional {
            return Ok(post);
        }
        if key.is_empty() {
            let variable = &api.key_variable;
            return Err(setup_error(format!("there is no key; set {variable}")));
        }
        let name = if api.key_header.is_empty() {
            self.wire.key_header()
        } else {
            &api.key_header
        };
        let value = if name.eq_ignore_ascii_case("authorization") {
            format!("Bearer {key}")
        } else {
            key.to_owned()
        };
        let mut value = HeaderValue::try_from(value)
            .map_err(|_| setup_error("the key holds a character that no header can"))?;
        value.set_sensitive(true);
        Ok(post.header(name, value))
    }

    /// The error without the key, which the provider may have quoted.
    pub(super) fn redacted(&self, mut error: CallError) -> CallError {
        error.message = self.secrets().hide(error.message);
        error.raw = self.secrets().hide(error.raw);
        error
    }
}
