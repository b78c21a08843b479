//! The HTTP client: TLS, redirects and proxies.

use std::error::Error;
use std::net::IpAddr;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use reqwest::{Url, redirect};
use rustls::{ClientConfig, ConfigBuilder, RootCertStore, WantsVerifier};
use rustls_platform_verifier::BuilderVerifierExt;

use super::{CallError, CallErrorKind, setup_error};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: usize = 5;

/// An HTTP client for one origin, which follows no redirect away from it.
pub fn http_client(url: &Url) -> Result<reqwest::Client, CallError> {
    let builder = http_client_builder(url)?
        .redirect(redirect::Policy::custom(within_origin))
        .user_agent(concat!("schemalect/", env!("CARGO_PKG_VERSION")));
    builder.build().map_err(setup_error)
}

/// The settings for reaching an origin: TLS, proxies, and how long to wait for a connection.
pub fn http_client_builder(url: &Url) -> Result<reqwest::ClientBuilder, CallError> {
    let builder = reqwest::Client::builder()
        .use_preconfigured_tls(tls_config(url).map_err(setup_error)?)
        .connect_timeout(CONNECT_TIMEOUT);
    Ok(if is_loopback(url) {
        builder.no_proxy()
    } else {
        builder
    })
}

/// The key must not follow a redirect elsewhere, whichever header it is in.
fn within_origin(hop: redirect::Attempt) -> redirect::Action {
    let visited = hop.previous();
    let is_same_origin = visited
        .first()
        .is_some_and(|first| first.origin() == hop.url().origin());
    if is_same_origin && visited.len() <= MAX_REDIRECTS {
        hop.follow()
    } else {
        hop.stop()
    }
}

fn is_loopback(url: &Url) -> bool {
    let Some(host) = url.host_str() else {
        return false;
    };
    let address = host.trim_matches(['[', ']']).parse::<IpAddr>();
    host == "localhost" || address.is_ok_and(|address| address.is_loopback())
}

/// Loading the system's certificates takes a while, so it is done once, and not at all for plain
/// HTTP to this machine.
fn tls_config(url: &Url) -> Result<ClientConfig, rustls::Error> {
    static WITH_SYSTEM_CERTIFICATES: LazyLock<Result<ClientConfig, rustls::Error>> =
        LazyLock::new(|| {
            Ok(tls_builder()?
                .with_platform_verifier()?
                .with_no_client_auth())
        });
    let without_certificates = || {
        let builder = tls_builder()?.with_root_certificates(RootCertStore::empty());
        Ok(builder.with_no_client_auth())
    };
    match url.scheme() {
        "http" if is_loopback(url) => without_certificates(),
        // Only an HTTPS proxy on the way would need them.
        "http" => WITH_SYSTEM_CERTIFICATES
            .clone()
            .or_else(|_| without_certificates()),
        _ => WITH_SYSTEM_CERTIFICATES.clone(),
    }
}

#[expect(
    deprecated,
    reason = "ring lacks post-quantum key exchange, but builds wherever a C compiler does"
)]
fn tls_builder() -> Result<ConfigBuilder<ClientConfig, WantsVerifier>, rustls::Error> {
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    ClientConfig::builder_with_provider(provider).with_safe_default_protocol_versions()
}

/// The error with all its causes, but without the URL, which may hold a key.
pub fn transport_error(error: reqwest::Error) -> CallError {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn Error), |&cause| cause.source());
    let mut messages: Vec<String> = causes.map(ToString::to_string).collect();
    messages.dedup();
    CallError::new(CallErrorKind::Transport, messages.join(": "))
}
