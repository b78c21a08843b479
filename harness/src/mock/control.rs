//! Scripting a running mock over HTTP, with a scope of its own for each path prefix.

use std::collections::HashMap;
use std::net::IpAddr;
use std::sync::{Arc, Mutex};

use serde_json::json;

use super::journal::Journal;
use super::script::Script;
use super::user::UserShapes;
use super::{MAX_REQUEST_BYTES, Mock, MockRequest, MockResponse, Scenario};
use crate::locked;

/// What follows a scope's prefix in the paths that control it.
pub(super) const CONTROL: &str = "/_mock/";
const MAX_SCOPES: usize = 1000;

/// One test's script and journal.
#[derive(Default)]
pub(super) struct Scope {
    pub script: Mutex<Script>,
    pub journal: Mutex<Journal>,
}

/// The scopes that have a prefix.
#[derive(Default)]
pub(super) struct Scopes {
    /// Each with the number of its last scripting, by which the oldest is forgotten.
    by_prefix: HashMap<String, (u64, Arc<Scope>)>,
    scriptings: u64,
}

impl Scopes {
    /// The scope with the longest prefix of a path, and the length of that.
    pub fn of_path(&self, path: &str) -> Option<(usize, Arc<Scope>)> {
        if self.by_prefix.is_empty() {
            return None;
        }
        let mut ends = path.rmatch_indices('/').map(|(end, _)| end);
        ends.find_map(|end| Some((end, Arc::clone(&self.by_prefix.get(&path[..end])?.1))))
    }

    fn open(&mut self, prefix: &str) -> Arc<Scope> {
        self.scriptings += 1;
        let scope = self
            .by_prefix
            .remove(prefix)
            .map(|(_, scope)| scope)
            .unwrap_or_default();
        if self.by_prefix.len() >= MAX_SCOPES {
            let oldest = self.by_prefix.values().map(|&(number, _)| number).min();
            self.by_prefix
                .retain(|_, (number, _)| Some(*number) != oldest);
        }
        self.by_prefix
            .insert(prefix.to_owned(), (self.scriptings, Arc::clone(&scope)));
        scope
    }
}

impl Mock {
    /// Answers a request that has come over the network.
    pub(super) fn respond_to(&self, peer: IpAddr, request: MockRequest) -> MockResponse {
        let may_control = self.allows_remote_control || peer.to_canonical().is_loopback();
        if request.path_without_query().contains(CONTROL) && !may_control {
            return control_error(
                403,
                "only loopback may control this mock; see --allow-remote-control",
            );
        }
        self.respond(request)
    }

    /// The scope that a path is in, and the length of its prefix.
    pub(super) fn scope_of(&self, path: &str) -> (usize, Arc<Scope>) {
        let scope = locked(&self.shared.scopes).of_path(path);
        scope.unwrap_or_else(|| (0, Arc::clone(&self.shared.root)))
    }

    /// Answers a request to `PREFIX/_mock/SUBJECT`.
    pub(super) fn control(
        &self,
        request: MockRequest,
        prefix: &str,
        subject: &str,
    ) -> MockResponse {
        let (_, scope) = self.scope_of(request.path_without_query());
        let body = match (request.method, subject) {
            ("GET", "requests") => json!(locked(&scope.journal).list(prefix)),
            ("DELETE", "requests") => {
                locked(&scope.journal).clear(prefix);
                json!([])
            }
            ("GET", "report") => json!(locked(&scope.script).report()),
            ("PUT", "scenario") => match self.script_from(request.body) {
                Ok(script) => {
                    let scope = if prefix.is_empty() {
                        scope
                    } else {
                        locked(&self.shared.scopes).open(prefix)
                    };
                    locked(&scope.script).replace(script);
                    json!({})
                }
                Err(cause) => return control_error(400, &cause),
            },
            ("DELETE", "scenario") => {
                if prefix.is_empty() {
                    *locked(&scope.script) = Script::default();
                }
                locked(&self.shared.scopes).by_prefix.remove(prefix);
                json!({})
            }
            _ => {
                let message = "the mock is controlled by PUT and DELETE of /_mock/scenario, GET and \
                    DELETE of /_mock/requests, and GET of /_mock/report";
                return control_error(404, message);
            }
        };
        MockResponse::json(200, &body)
    }

    fn script_from(&self, body: &[u8]) -> Result<Script, String> {
        if body.len() > MAX_REQUEST_BYTES {
            return Err(format!(
                "the scenario is past the limit of {MAX_REQUEST_BYTES} bytes"
            ));
        }
        let scenario: Scenario = serde_json::from_slice(body)
            .map_err(|error| format!("the scenario cannot be read: {error}"))?;
        let user = UserShapes::of(&scenario, &self.profile).map_err(|error| error.to_string())?;
        let mut script = Script::new(scenario, user);
        script.is_checked = true;
        Ok(script)
    }
}

fn control_error(status: u16, message: &str) -> MockResponse {
    MockResponse::json(status, &json!({"error": {"message": message}}))
}

#[cfg(test)]
mod tests {
    use schemalect_providers::Profile;

    use super::*;

    #[test]
    fn only_loopback_controls_it_unless_others_are_allowed() {
        let mock = Mock::new(Profile::built_in("ollama").unwrap());
        let status = |mock: &Mock, peer: &str, path| {
            let request = MockRequest {
                method: "GET",
                path,
                headers: &[],
                body: b"",
            };
            mock.respond_to(peer.parse().unwrap(), request).status
        };
        assert_eq!(status(&mock, "::ffff:127.0.0.1", "/a/_mock/requests"), 200);
        assert_eq!(status(&mock, "192.0.2.1", "/a/_mock/requests"), 403);
        assert_eq!(status(&mock, "192.0.2.1", "/v1/models"), 200);
        assert_eq!(
            status(
                &mock.allow_remote_control(true),
                "192.0.2.1",
                "/_mock/report"
            ),
            200
        );
    }
}
