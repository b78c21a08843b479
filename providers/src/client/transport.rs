//! HTTP: the URL, the key, retries, the deadline and cancellation.

use std::ops::Deref;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use futures_util::FutureExt;
use reqwest::header::HeaderValue;
use reqwest::{Url, redirect};
use rustls_platform_verifier::BuilderVerifierExt;
use tokio::time::Instant;

use super::redact::{redact_frames, redact_text};
use super::{CallError, CallErrorKind, CancellationToken, Client, setup_error};
use crate::wire::{
    Framing, RecordedRequest, RecordedResponse, Recording, Reply, ReplyReader, Request, WireRequest,
};

/// A provider that asks for a longer wait is not tried again.
const LONGEST_WAIT: Duration = Duration::from_secs(120);
const MAX_ERROR_BYTES: usize = 1 << 20;

/// The deadline and the cancellation of one call.
#[derive(Clone)]
pub(super) struct Guard {
    deadline: Instant,
    pub cancel: CancellationToken,
}

impl Guard {
    pub async fn run<T>(
        &self,
        work: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, CallError> {
        tokio::select! {
            biased;
            () = self.cancel.cancelled() => Err(CallError::new(CallErrorKind::Cancelled, "the call was cancelled")),
            () = tokio::time::sleep_until(self.deadline) => {
                self.cancel.cancel();
                Err(CallError::new(CallErrorKind::Timeout, "the time allowed for the call ran out"))
            }
            result = work => result,
        }
    }
}

/// One response while it arrives.
pub(super) struct Turn {
    client: Client,
    guard: Guard,
    response: reqwest::Response,
    reader: ReplyReader,
    framing: Framing,
    /// The request and the bytes so far, if someone records.
    tape: Option<(RecordedRequest, Vec<u8>)>,
}

impl Client {
    pub(super) fn guard(&self, cancel: &CancellationToken) -> Guard {
        let year = Duration::from_secs(365 * 24 * 3600);
        Guard {
            deadline: Instant::now() + self.timeout.min(year),
            cancel: cancel.child_token(),
        }
    }

    /// Sends a request as it is, with retries. The reply's ending is for the caller to judge.
    pub async fn send(&self, outgoing: &WireRequest) -> Result<Reply, CallError> {
        let guard = self.guard(&CancellationToken::new());
        self.retrying(&guard, || async {
            self.open(outgoing, &guard).await?.finish().await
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
            self.open(&outgoing, guard).await?.answer().await
        })
        .await
    }

    /// A stream that has begun. Once it has, nothing is sent again.
    pub(super) async fn begin(&self, request: &Request, guard: &Guard) -> Result<Turn, CallError> {
        let outgoing = self.outgoing(Request {
            stream: true,
            ..request.clone()
        });
        self.retrying(guard, || self.open(&outgoing, guard)).await
    }

    async fn retrying<T, F: Future<Output = Result<T, CallError>>>(
        &self,
        guard: &Guard,
        attempt: impl Fn() -> F,
    ) -> Result<T, CallError> {
        let mut backoff = Duration::from_millis(500);
        for _ in 1..self.tries {
            let error = match attempt().await {
                Err(error) if error.is_transient() => error,
                settled => return settled,
            };
            let wait = error
                .retry_after
                .unwrap_or(backoff.mul_f64(0.75 + fastrand::f64() / 4.0));
            if wait > LONGEST_WAIT || Instant::now() + wait > guard.deadline {
                return Err(error);
            }
            guard.run(tokio::time::sleep(wait).map(Ok)).await?;
            backoff = (backoff * 2).min(Duration::from_secs(8));
        }
        attempt().await
    }

    async fn open(&self, outgoing: &WireRequest, guard: &Guard) -> Result<Turn, CallError> {
        let (url, headers) = (self.url(&outgoing.path)?, self.wire.headers());
        let tape = self.recorder.as_ref().map(|_| {
            let path = url.path().to_owned()
                + outgoing
                    .path
                    .find('?')
                    .map_or("", |query| &outgoing.path[query..]);
            let headers = headers
                .iter()
                .map(|&(name, value)| (name.to_owned(), value.to_owned()))
                .collect();
            (
                RecordedRequest {
                    method: "POST".to_owned(),
                    path,
                    headers,
                    body: outgoing.body.clone(),
                },
                Vec::new(),
            )
        });
        let http = self
            .http
            .get_or_init(|| http_client(&url))
            .as_ref()
            .map_err(Clone::clone)?;
        let post = headers.iter().fold(http.post(url), |post, &(name, value)| {
            post.header(name, value)
        });
        let post = self.authorized(post)?.body(outgoing.body.to_string());
        let response = guard
            .run(async { post.send().await.map_err(transport_error) })
            .await?;

        let framing = Framing::of(header(&response, "content-type").unwrap_or_default());
        let reader = ReplyReader::new(self.wire, framing);
        let mut turn = Turn {
            client: self.clone(),
            guard: guard.clone(),
            response,
            reader,
            framing,
            tape,
        };
        if turn.response.status().is_success() {
            return Ok(turn);
        }
        let mut body = Vec::new();
        while body.len() < MAX_ERROR_BYTES
            && let Some(bytes) = turn.chunk().await?
        {
            body.extend_from_slice(&bytes);
        }
        Err(self.scrubbed(
            CallError::from_body(turn.response.status().as_u16(), &body)
                .with_hints(|name| header(&turn.response, name)),
        ))
    }

    fn url(&self, path: &str) -> Result<Url, CallError> {
        let api = self.profile.api();
        let base = self.base_url.as_deref().unwrap_or(&api.base_url);
        let mut url = Url::parse(base)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"))
            .ok_or_else(|| match base {
                "" => setup_error(format!(
                    "`{}` has no default base URL; give one",
                    self.profile.name()
                )),
                _ => setup_error("the base URL must start with http:// or https://"),
            })?;
        let usual = Url::parse(&api.base_url)
            .map(|own| own.path().to_owned())
            .unwrap_or_default();
        let own_wire = |path| {
            if api.wires.contains(&self.wire) {
                path
            } else {
                ""
            }
        };
        let prefixes = [
            url.path(),
            own_wire(&api.base_path),
            own_wire(&usual),
            self.wire.base_path(),
        ];
        let prefix = prefixes
            .into_iter()
            .map(|own| own.trim_end_matches('/'))
            .find(|own| !own.is_empty())
            .unwrap_or_default();
        let (path, query) = path
            .split_once('?')
            .map_or((path, None), |(path, query)| (path, Some(query)));
        let (path, query) = (
            format!("{prefix}{path}"),
            url.query()
                .into_iter()
                .chain(query)
                .collect::<Vec<_>>()
                .join("&"),
        );
        url.set_path(&path);
        url.set_query(Some(query.as_str()).filter(|query| !query.is_empty()));
        Ok(url)
    }

    fn secret(&self) -> Option<&str> {
        self.key
            .as_deref()
            .map(str::trim)
            .filter(|key| !key.is_empty())
    }

    fn authorized(
        &self,
        post: reqwest::RequestBuilder,
    ) -> Result<reqwest::RequestBuilder, CallError> {
        let api = self.profile.api();
        let Some(key) = self.secret() else {
            return if api.key_optional {
                Ok(post)
            } else {
                Err(setup_error(format!(
                    "there is no key; set {}",
                    api.key_variable
                )))
            };
        };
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

    fn scrub(&self, text: &str) -> String {
        redact_text(text, self.secret().unwrap_or_default())
    }

    fn scrubbed(&self, mut error: CallError) -> CallError {
        (error.message, error.raw) = (self.scrub(&error.message), self.scrub(&error.raw));
        error
    }
}

/// An HTTP client for one origin, which follows no redirect away from it.
pub fn http_client(url: &Url) -> Result<reqwest::Client, CallError> {
    /// Loading the system's certificates takes a while, so it is done once.
    static TLS: LazyLock<Result<rustls::ClientConfig, rustls::Error>> =
        LazyLock::new(|| Ok(tls()?.with_platform_verifier()?.with_no_client_auth()));
    #[expect(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds wherever a C compiler does"
    )]
    fn tls()
    -> Result<rustls::ConfigBuilder<rustls::ClientConfig, rustls::WantsVerifier>, rustls::Error>
    {
        rustls::ClientConfig::builder_with_provider(Arc::new(
            rustls::crypto::ring::default_provider(),
        ))
        .with_safe_default_protocol_versions()
    }
    // The key must not follow a redirect elsewhere, whichever header it is in.
    let same_origin = redirect::Policy::custom(|hop| match hop.previous() {
        [first, ..] if first.origin() == hop.url().origin() && hop.previous().len() <= 5 => {
            hop.follow()
        }
        _ => hop.stop(),
    });
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    let is_local = host == "localhost"
        || host
            .parse()
            .is_ok_and(|address: std::net::IpAddr| address.is_loopback());
    let config = match is_local && url.scheme() == "http" {
        true => tls().map(|tls| {
            tls.with_root_certificates(rustls::RootCertStore::empty())
                .with_no_client_auth()
        }),
        false => TLS.clone(),
    };
    let builder = reqwest::Client::builder()
        .use_preconfigured_tls(config.map_err(setup_error)?)
        .redirect(same_origin);
    let builder = builder
        .connect_timeout(Duration::from_secs(20))
        .user_agent(concat!("schemalect/", env!("CARGO_PKG_VERSION")));
    if is_local {
        builder.no_proxy()
    } else {
        builder
    }
    .build()
    .map_err(setup_error)
}

fn header<'r>(response: &'r reqwest::Response, name: &str) -> Option<&'r str> {
    response.headers().get(name)?.to_str().ok()
}

fn transport_error(error: reqwest::Error) -> CallError {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |cause| {
        cause.source()
    });
    CallError::new(
        CallErrorKind::Transport,
        causes
            .map(ToString::to_string)
            .collect::<Vec<_>>()
            .join(": "),
    )
}

impl Turn {
    pub fn reply(&self) -> &Reply {
        self.reader.reply()
    }

    /// The next bytes, or `None` at the end.
    async fn chunk(&mut self) -> Result<Option<impl Deref<Target = [u8]> + use<>>, CallError> {
        let chunk = self
            .guard
            .run(async { self.response.chunk().await.map_err(transport_error) })
            .await?;
        if let (Some((_, taped)), Some(bytes)) = (&mut self.tape, &chunk) {
            taped.extend_from_slice(bytes);
        }
        Ok(chunk)
    }

    /// Reads on. Returns whether there may be more.
    pub async fn advance(&mut self) -> Result<bool, CallError> {
        let read = self
            .chunk()
            .await
            .and_then(|chunk| chunk.map(|bytes| self.reader.push(&bytes)).transpose());
        read.map(|pushed| pushed.is_some()).map_err(|error| {
            self.client.scrubbed(match error.kind {
                CallErrorKind::Transport if self.framing != Framing::Whole => self
                    .reader
                    .cut(&format!("the stream broke: {}", error.message)),
                _ => error,
            })
        })
    }

    async fn finish(&mut self) -> Result<Reply, CallError> {
        while self.advance().await? {}
        self.reader
            .finish()
            .map_err(|error| self.client.scrubbed(error))
    }

    /// Reads to the end, and fails unless the reply is a usable answer.
    pub async fn answer(&mut self) -> Result<Reply, CallError> {
        let reply = self.finish().await?;
        reply
            .failure()
            .map_or(Ok(reply), |error| Err(self.client.scrubbed(error)))
    }
}

/// However a response ends, what came of it is recorded.
impl Drop for Turn {
    fn drop(&mut self) {
        let (Some((request, bytes)), Some(recorder), client) =
            (self.tape.take(), &self.client.recorder, &self.client)
        else {
            return;
        };
        // Frames are stored in base64, where the key could no longer be found.
        let bytes = match self.framing {
            Framing::Frames => redact_frames(&bytes, client.secret().unwrap_or_default()),
            _ => bytes,
        };
        let recording = Recording {
            provider: client.profile.name().to_owned(),
            wire: client.wire.to_string(),
            model: Some(client.model.clone()),
            request,
            response: RecordedResponse::new(self.response.status().as_u16(), self.framing, &bytes),
            ..Recording::default()
        };
        let text = serde_json::to_string(&recording).unwrap_or_default();
        serde_json::from_str(&client.scrub(&text))
            .into_iter()
            .for_each(|scrubbed| recorder(scrubbed));
    }
}
