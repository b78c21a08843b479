//! The one origin that the gateway talks to.

use std::net::SocketAddr;
use std::time::Duration;

use hyper::Response;
use hyper::header::{CONNECTION, HOST, HeaderMap};
use hyper::http::request::Parts;
use reqwest::{Url, redirect};
use schemalect_providers::Wire;
use schemalect_providers::client::{http_client_builder, transport_error};
use schemalect_providers::intercept::Refusal;

/// The longest silence of the upstream, before a response or within one.
const LONGEST_SILENCE: Duration = Duration::from_secs(600);
/// The headers that are about one connection, and so do not pass.
const OF_ONE_HOP: [&str; 8] = [
    "connection",
    "expect",
    "keep-alive",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];

/// Why a gateway cannot have an upstream. The URL is not quoted, since it may hold a key.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum UpstreamError {
    /// It is no URL of HTTP.
    #[error("the upstream must start with http:// or https://")]
    NotHttp,
    /// It has a user or a password.
    #[error("the upstream must have no user or password, since the gateway holds no key")]
    HasCredentials,
    /// No client can be made for it.
    #[error("{0}")]
    Client(String),
}

pub(super) struct Upstream {
    url: Url,
    wires: Vec<Wire>,
    http: reqwest::Client,
}

impl Upstream {
    pub fn new(url: &str, wires: &[Wire]) -> Result<Self, UpstreamError> {
        let url = Url::parse(url)
            .ok()
            .filter(|url| matches!(url.scheme(), "http" | "https"));
        let url = url.ok_or(UpstreamError::NotHttp)?;
        if !url.username().is_empty() || url.password().is_some() {
            return Err(UpstreamError::HasCredentials);
        }
        let builder =
            http_client_builder(&url).map_err(|error| UpstreamError::Client(error.message))?;
        let builder = builder
            .redirect(redirect::Policy::none())
            .retry(reqwest::retry::never())
            .read_timeout(LONGEST_SILENCE);
        let http = builder
            .build()
            .map_err(|error| UpstreamError::Client(error.to_string()))?;
        Ok(Upstream {
            url,
            wires: wires.to_vec(),
            http,
        })
    }

    pub fn query(&self) -> Option<&str> {
        self.url.query()
    }

    pub fn is_at(&self, address: SocketAddr) -> bool {
        let host = self
            .url
            .host_str()
            .unwrap_or_default()
            .trim_matches(['[', ']']);
        let is_same_host =
            host == address.ip().to_string() || matches!(host, "localhost" | "127.0.0.1");
        is_same_host && self.url.port_or_known_default() == Some(address.port())
    }

    /// Sends a request once. A failure is in the form of `wire`.
    pub async fn send(
        &self,
        wire: Wire,
        mut head: Parts,
        body: reqwest::Body,
    ) -> Result<Response<reqwest::Body>, Refusal> {
        let mut url = self.url.clone();
        url.set_path(&joined(self.url.path(), head.uri.path(), &self.wires));
        let queries: Vec<&str> = self
            .url
            .query()
            .into_iter()
            .chain(head.uri.query())
            .collect();
        url.set_query(Some(&*queries.join("&")).filter(|query| !query.is_empty()));
        remove_those_of_one_hop(&mut head.headers);
        head.headers.remove(HOST);
        let request = self
            .http
            .request(head.method, url)
            .headers(head.headers)
            .body(body);
        let mut response = Response::from(
            request
                .send()
                .await
                .map_err(|error| no_answer(wire, error))?,
        );
        remove_those_of_one_hop(response.headers_mut());
        Ok(response)
    }
}

pub(super) fn no_answer(wire: Wire, error: reqwest::Error) -> Refusal {
    let status = if error.is_timeout() { 504 } else { 502 };
    let cause = transport_error(error).message;
    Refusal::new(wire, status, format!("the upstream failed: {cause}"))
}

fn remove_those_of_one_hop(headers: &mut HeaderMap) {
    let listed = headers
        .get_all(CONNECTION)
        .iter()
        .filter_map(|value| value.to_str().ok());
    let listed: Vec<String> = listed
        .flat_map(|names| names.split(','))
        .map(|name| name.trim().to_owned())
        .collect();
    for name in listed.iter().map(String::as_str).chain(OF_ONE_HOP) {
        headers.remove(name);
    }
}

/// The upstream's path with a request's, which may repeat its end, or have a version of its own.
fn joined(base: &str, path: &str, wires: &[Wire]) -> String {
    let is_version = |segment: &str| {
        let rest = segment.strip_prefix('v').unwrap_or_default();
        rest.starts_with(|first: char| first.is_ascii_digit())
    };
    let overlap_with = |base: &str| {
        let mut starts = base.match_indices('/').map(|(start, _)| start);
        starts.find(|&start| {
            path.strip_prefix(&base[start..])
                .is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
        })
    };
    let base = base.trim_end_matches('/');
    if let Some(start) = overlap_with(base) {
        return format!("{}{path}", &base[..start]);
    }
    // Ollama's own API stands beside its `/v1`.
    let is_beside_version = wires.contains(&Wire::OllamaChat) && path.starts_with("/api/");
    let has_own_version = path.split('/').take(3).any(is_version) || is_beside_version;
    match base.rsplit_once('/') {
        Some((root, last)) if is_version(last) && has_own_version => {
            format!(
                "{}{path}",
                &root[..overlap_with(root).unwrap_or(root.len())]
            )
        }
        _ => format!("{base}{path}"),
    }
}

#[cfg(test)]
mod tests {
    use super::{Wire, joined};

    #[test]
    fn an_app_may_keep_the_path_of_its_base_url_or_leave_it_off() {
        for (base, path, whole) in [
            ("/", "/v1/messages", "/v1/messages"),
            ("/v1", "/responses", "/v1/responses"),
            ("/v1", "/api/chat", "/api/chat"),
            ("/v1/", "/v1/responses", "/v1/responses"),
            ("/openai/v1", "/v1/models", "/openai/v1/models"),
            ("/openai/v1", "/openai/v1/models", "/openai/v1/models"),
            ("/v1beta", "/v1alpha/models", "/v1alpha/models"),
            ("/v1beta", "/upload/v1beta/files", "/upload/v1beta/files"),
            ("/anthropic", "/v1/messages", "/anthropic/v1/messages"),
            ("/chat", "/chats", "/chat/chats"),
        ] {
            assert_eq!(joined(base, path, &[Wire::OllamaChat]), whole);
        }
        assert_eq!(joined("/v1", "/api/chat", &[]), "/v1/api/chat");
    }
}
