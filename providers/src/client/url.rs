//! The URL of a request: the one that the provider's SDK makes of the same base URL.

use reqwest::Url;

use super::{CallError, Client, setup_error};
use crate::wire::path_segment;
use crate::{Api, Wire};

/// A base URL, and where it comes from.
#[derive(Clone)]
pub(super) enum BaseUrl {
    /// From the caller or the profile. Empty if the profile has none.
    Given(String),
    /// From the profile's `base_url_variable`.
    FromVariable(String),
}

impl BaseUrl {
    pub fn of(api: &Api) -> Self {
        match std::env::var(&api.base_url_variable) {
            Ok(url) if !url.trim().is_empty() => BaseUrl::FromVariable(url),
            _ => BaseUrl::Given(api.base_url.clone()),
        }
    }
}

impl Client {
    /// The base URL with a wire's path added. Both may have a query.
    pub(super) fn url(&self, path_and_query: &str) -> Result<Url, CallError> {
        let mut url = self.parsed_base_url()?;
        let (path, query) = match path_and_query.split_once('?') {
            Some((path, query)) => (path, Some(query)),
            None => (path_and_query, None),
        };
        let api = self.profile.api();
        let whole_path = if api.deployment_paths && api.wires.contains(&self.wire) {
            self.deployment_base(&url) + path
        } else if self.wire == Wire::OllamaChat {
            // One base URL serves both of Ollama's wires.
            let given = trimmed_path(&url);
            let root = given
                .strip_suffix("/v1")
                .or(given.strip_suffix("/api"))
                .unwrap_or(given);
            format!("{root}{path}")
        } else if path.starts_with("/model/") && self.wire == Wire::AnthropicMessages {
            format!("{}{path}", trimmed_path(&url))
        } else if self.wire == Wire::Gemini || path.starts_with("/publishers/") {
            join_resource(&self.base_path(&url), path, &api.default_publisher)
        } else {
            self.base_path(&url) + path
        };
        url.set_path(&whole_path);
        let queries: Vec<&str> = url.query().into_iter().chain(query).collect();
        let query = queries.join("&");
        url.set_query(if query.is_empty() { None } else { Some(&query) });
        Ok(url)
    }

    /// The URL is not quoted in an error, since it may hold a key.
    fn parsed_base_url(&self) -> Result<Url, CallError> {
        let variable = &self.profile.api().base_url_variable;
        let (base, origin) = match &self.base_url {
            BaseUrl::Given(url) => (url, String::new()),
            BaseUrl::FromVariable(url) => (url, format!(" in {variable}")),
        };
        if base.is_empty() {
            let mut message = format!(
                "`{}` has no default base URL; give one",
                self.profile.name()
            );
            if !variable.is_empty() {
                message += &format!(", or set {variable}");
            }
            return Err(setup_error(message));
        }
        match Url::parse(base) {
            Ok(url) if matches!(url.scheme(), "http" | "https") => Ok(url),
            _ => Err(setup_error(format!(
                "the base URL{origin} must start with http:// or https://"
            ))),
        }
    }

    /// What comes ahead of the wire's path.
    fn base_path(&self, base_url: &Url) -> String {
        let given = trimmed_path(base_url);
        if given.is_empty() {
            return self.usual_path();
        }
        let api = self.profile.api();
        let sdk_path = if api.wires.contains(&self.wire) && !api.sdk_path.is_empty() {
            api.sdk_path.trim_end_matches('/')
        } else {
            self.wire.sdk_path()
        };
        let is_google = matches!(self.wire, Wire::Gemini | Wire::GeminiInteractions)
            || !api.default_publisher.is_empty();
        let has_version = if is_google {
            is_google_version(last_segment(given)) || resource_start(given).is_some()
        } else {
            last_segment(given) == last_segment(sdk_path)
        };
        if has_version {
            given.to_owned()
        } else {
            format!("{given}{sdk_path}")
        }
    }

    /// The path for a base URL that has none: the provider's, or else the wire's.
    fn usual_path(&self) -> String {
        let api = self.profile.api();
        let default_url = Url::parse(&api.base_url);
        let of_provider = [
            api.base_path.trim_end_matches('/'),
            default_url.as_ref().map_or("", trimmed_path),
        ];
        // The provider's paths say nothing about a wire that it does not serve.
        of_provider
            .into_iter()
            .find(|path| !path.is_empty() && api.wires.contains(&self.wire))
            .unwrap_or(self.wire.base_path())
            .to_owned()
    }

    /// What comes ahead of the wire's path on Azure. With a dated `api-version`, Chat is below a
    /// deployment and Responses is not.
    fn deployment_base(&self, base_url: &Url) -> String {
        const ROOT: &str = "/openai";
        let given = trimmed_path(base_url);
        let is_chat = self.wire == Wire::OpenaiChat;
        if let Some((root, _)) = given.rsplit_once("/deployments/") {
            return if is_chat { given } else { root }.to_owned();
        }
        // The SDK's variable holds an endpoint, to which it adds the root.
        let is_endpoint = matches!(self.base_url, BaseUrl::FromVariable(_))
            && !matches!(last_segment(given), "v1" | "models");
        let endpoint = match given.strip_suffix(ROOT) {
            Some(endpoint) => endpoint,
            None if given.is_empty() || is_endpoint => given,
            None => return given.to_owned(),
        };
        let is_dated = base_url.query_pairs().any(|(key, version)| {
            key == "api-version" && version.starts_with(|first: char| first.is_ascii_digit())
        });
        match (is_dated, is_chat) {
            (true, true) => format!("{endpoint}{ROOT}/deployments/{}", path_segment(&self.model)),
            (true, false) => format!("{endpoint}{ROOT}"),
            (false, _) => format!("{endpoint}{}", self.usual_path()),
        }
    }
}

/// Joins a base that may name a project and a publisher with a model's path, which may too.
fn join_resource(base: &str, path: &str, default_publisher: &str) -> String {
    if path.starts_with("/projects/") {
        let root = &base[..resource_start(base).unwrap_or(base.len())];
        return format!("{root}{path}");
    }
    let Some((location, _)) = base.rsplit_once("/publishers/") else {
        return format!("{base}{path}");
    };
    // The base's publisher stands in for the default one.
    let model = path.strip_prefix(&format!("/publishers/{default_publisher}"));
    match model.unwrap_or(path) {
        model if model.starts_with("/models/") => format!("{base}{model}"),
        _ => format!("{location}{path}"),
    }
}

/// Where `/projects/P/locations/L`, or else `/publishers/X`, starts in a path.
fn resource_start(path: &str) -> Option<usize> {
    path.rfind("/projects/")
        .filter(|&start| path[start..].contains("/locations/"))
        .or_else(|| path.rfind("/publishers/"))
}

/// Whether a segment is like `v1`, `v1alpha` or `v1beta1`.
fn is_google_version(segment: &str) -> bool {
    let Some(numbered) = segment.strip_prefix('v') else {
        return false;
    };
    let is_digit = |letter: char| letter.is_ascii_digit();
    numbered.starts_with(is_digit)
        && matches!(numbered.trim_matches(is_digit), "" | "alpha" | "beta")
}

fn trimmed_path(url: &Url) -> &str {
    url.path().trim_end_matches('/')
}

fn last_segment(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, last)| last)
}
