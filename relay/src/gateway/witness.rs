//! What is written down of one exchange: its notes and its recording, both without its keys.

use hyper::HeaderMap;
use hyper::http::request::Parts;
use percent_encoding::percent_decode_str;
use schemalect_normalizer::MAX_REPLY_BYTES;
use schemalect_providers::client::Secrets;
use schemalect_providers::intercept::Note;
use schemalect_providers::wire::{Operation, RecordedRequest, Recording, Route};
use serde_json::Value;

use super::{Gateway, Listener};

/// The headers that a recording keeps, since a verdict may depend on them.
const RECORDED_HEADERS: [&str; 2] = ["anthropic-version", "anthropic-beta"];
/// The parts of a request that hold the keys of hosted tools and data sources.
const HOLDERS_OF_KEYS: [&str; 5] = [
    "tools",
    "mcp_servers",
    "data_sources",
    "extra_headers",
    "api_key",
];

pub(super) struct Witness {
    path: String,
    secrets: Secrets,
    on_note: Listener<String>,
    tape: Option<Tape>,
}

struct Tape {
    recording: Recording,
    received: Vec<u8>,
    on_exchange: Listener<Recording>,
}

impl Witness {
    pub fn new(gateway: &Gateway, head: &Parts) -> Self {
        let mut secrets = Secrets::default();
        for (name, value) in &head.headers {
            secrets.add_named(name.as_str(), &String::from_utf8_lossy(value.as_bytes()));
        }
        let queries = [head.uri.query(), gateway.upstream.query()];
        let parameters = queries
            .into_iter()
            .flatten()
            .flat_map(|query| query.split('&'));
        for (name, value) in parameters.filter_map(|parameter| parameter.split_once('=')) {
            secrets.add_named(name, &percent_decode_str(value).decode_utf8_lossy());
        }
        Witness {
            path: head.uri.path().to_owned(),
            secrets,
            on_note: gateway.on_note.clone(),
            tape: None,
        }
    }

    pub fn note(&self, text: String) {
        (self.on_note)(self.secrets.hide(format!("{}: {text}", self.path)));
    }

    pub fn note_all(&self, notes: &[Note]) {
        notes.iter().for_each(|note| self.note(note.to_string()));
    }

    pub fn is_recording(&self) -> bool {
        self.tape.is_some()
    }

    /// Starts the recording, if the gateway keeps any and the request is for a reply.
    pub fn see_request(&mut self, gateway: &Gateway, route: &Route, head: &Parts, body: &[u8]) {
        let Some(on_exchange) = gateway
            .on_exchange
            .clone()
            .filter(|_| route.operation != Operation::CountTokens)
        else {
            return;
        };
        let mut body: Value = serde_json::from_slice(body).unwrap_or_default();
        for name in HOLDERS_OF_KEYS {
            if let Some(holder) = body.get_mut(name) {
                remove_keys(&mut self.secrets, name, holder);
            }
        }
        // Of the query only this is kept, since any other parameter may be a key.
        let is_sse = head
            .uri
            .query()
            .is_some_and(|query| query.contains("alt=sse"));
        let recording = Recording {
            provider: gateway.interceptor.profile().name().to_owned(),
            wire: route.wire.to_string(),
            model: body["model"]
                .as_str()
                .map(str::to_owned)
                .or(route.model.clone()),
            request: RecordedRequest {
                method: head.method.to_string(),
                path: self.path.clone() + if is_sse { "?alt=sse" } else { "" },
                headers: recorded_headers(&head.headers).collect(),
                body,
            },
            ..Recording::default()
        };
        self.tape = Some(Tape {
            recording,
            received: Vec::new(),
            on_exchange,
        });
    }

    pub fn see_response(&mut self, status: u16, content_type: &str) {
        if let Some(tape) = &mut self.tape {
            tape.recording.response.status = status;
            tape.recording.response.content_type = Some(content_type.to_owned());
        }
    }

    pub fn see_bytes(&mut self, bytes: &[u8]) {
        let Some(tape) = &mut self.tape else {
            return;
        };
        tape.received.extend_from_slice(bytes);
        if tape.received.len() > MAX_REPLY_BYTES {
            self.tape = None;
            self.note(format!(
                "not recorded, since the reply is past {MAX_REPLY_BYTES} bytes"
            ));
        }
    }
}

/// The exchange is recorded as far as it came, however it ends.
impl Drop for Witness {
    fn drop(&mut self) {
        let Some(tape) = self
            .tape
            .take()
            .filter(|tape| tape.recording.response.status != 0)
        else {
            return;
        };
        match self.secrets.record(tape.recording, tape.received) {
            Ok(recording) => (tape.on_exchange)(recording),
            Err(error) => self.note(format!("not recorded: {error}")),
        }
    }
}

fn recorded_headers(headers: &HeaderMap) -> impl Iterator<Item = (String, String)> {
    let header = |name: &str| {
        Some((
            name.to_owned(),
            headers.get(name)?.to_str().ok()?.to_owned(),
        ))
    };
    RECORDED_HEADERS.into_iter().filter_map(header)
}

/// Replaces what may be a key in the part of a request that has this name. Keys are added to
/// `secrets` too, since a reply may repeat them.
fn remove_keys(secrets: &mut Secrets, name: &str, value: &mut Value) {
    match value {
        _ if name.ends_with("headers") || name == "authentication" => {
            remove_strings(secrets, value)
        }
        Value::String(url) if name.ends_with("url") => {
            if let Some(start) = url.find('?') {
                secrets.add_named("key", &url.split_off(start).replace(['?', '&'], " "));
            }
        }
        Value::String(text) => secrets.add_named(name, text),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| remove_keys(secrets, "", item)),
        // An example in a schema may be of anything.
        Value::Object(members) if !members.contains_key("properties") => {
            members
                .iter_mut()
                .for_each(|(name, member)| remove_keys(secrets, name, member));
        }
        _ => {}
    }
}

fn remove_strings(secrets: &mut Secrets, object: &mut Value) {
    let members = object.as_object_mut().into_iter().flatten();
    for (_, member) in members.filter(|(name, _)| *name != "type") {
        let text = std::mem::replace(member, "REDACTED".into());
        // A media type is no key, and has to stay in the rest of the recording.
        secrets.add_named(
            "key",
            text.as_str()
                .filter(|text| !text.starts_with("application/"))
                .unwrap_or_default(),
        );
    }
}
