//! What the proxy does with each message. Only tool lists and tool calls are touched; every other
//! line passes as the very bytes that came.

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

use schemalect_normalizer::{DecodeError, parse_value};
use serde_json::{Map, Value, json};

use super::catalogue::{CallFault, Catalogue};
use super::message::{self, Head, INTERNAL_ERROR, Outgoing, Side};
use crate::lines::{INVALID_PARAMS, without_lone_surrogates};

/// A server whose cursors never end is not followed further than this.
const MAX_FETCHED_PAGES: usize = 10_000;
/// How long the server gets for a page that the proxy asks for. Clients give a call a minute.
const PAGE_PATIENCE: Duration = Duration::from_secs(30);

/// A request for a page of tools that has no answer yet.
struct PageRequest {
    asker: Asker,
    cursor: Value,
    asked_at: Instant,
}

#[derive(Clone, Copy, PartialEq)]
enum Asker {
    Client,
    /// The proxy asks when a call comes and it has no current list to check the call against.
    Proxy,
    /// The proxy asked, and has stopped waiting.
    Nobody,
}

pub(super) struct Router {
    catalogue: Catalogue,
    /// Whether the catalogue is the server's whole list as it is now.
    is_catalogue_current: bool,
    /// When the server wants its list asked for again, by `ttlMs`.
    catalogue_expires: Option<Instant>,
    /// By the JSON text of their ids.
    page_requests: HashMap<String, PageRequest>,
    /// How many pages of all lists the proxy has asked for, which numbers its requests.
    requests_made: usize,
    /// How many pages of this list the proxy has asked for.
    fetched_pages: usize,
    /// The calls that are held back until the list of tools is in.
    waiting_calls: Vec<Value>,
    /// The ids, as JSON text, of the calls that the server has been sent and has not answered.
    running_calls: HashSet<String>,
}

impl Router {
    pub fn new(catalogue: Catalogue) -> Self {
        Router {
            catalogue,
            is_catalogue_current: false,
            catalogue_expires: None,
            requests_made: 0,
            page_requests: HashMap::new(),
            fetched_pages: 0,
            waiting_calls: Vec::new(),
            running_calls: HashSet::new(),
        }
    }

    pub fn has_waiting_calls(&self) -> bool {
        !self.waiting_calls.is_empty()
    }

    pub fn unanswered_calls(&self) -> usize {
        self.waiting_calls.len() + self.running_calls.len()
    }

    /// The lines to send for one that came.
    pub fn route(&mut self, from: Side, line: Vec<u8>) -> Vec<Outgoing> {
        match from {
            Side::Client => self.on_client_line(line),
            Side::Server => self.on_server_line(line),
        }
    }

    fn on_client_line(&mut self, line: Vec<u8>) -> Vec<Outgoing> {
        // A batch goes on as single messages, so that no call in it escapes the check.
        if let Some(batch) = message::batch(&line) {
            let lines = batch.iter().map(message::line_of);
            return lines.flat_map(|line| self.on_client_line(line)).collect();
        }
        if let Ok(Head { id, method }) = serde_json::from_slice(&line) {
            match method.as_deref() {
                Some("tools/call") => return self.on_call(&id, &line),
                Some("tools/list") => {
                    self.expect_page(&id, Asker::Client, &message::param(&line, "cursor"));
                }
                Some("notifications/cancelled") => {
                    self.forget_call(&message::param(&line, "requestId"));
                }
                _ => {}
            }
        }
        let to = Side::Server;
        vec![Outgoing { to, line }]
    }

    fn on_server_line(&mut self, line: Vec<u8>) -> Vec<Outgoing> {
        if let Ok(Head { id, method }) = serde_json::from_slice(&line) {
            match method.as_deref() {
                Some("notifications/tools/list_changed") => self.is_catalogue_current = false,
                Some(_) => {}
                None => {
                    let id_text = id.to_string();
                    self.running_calls.remove(&id_text);
                    if let Some(request) = self.page_requests.remove(&id_text) {
                        return self.on_page(read_page(&id, &line), &request);
                    }
                }
            }
        }
        let to = Side::Client;
        vec![Outgoing { to, line }]
    }

    fn on_call(&mut self, id: &Value, line: &[u8]) -> Vec<Outgoing> {
        let call = match parse_value(&String::from_utf8_lossy(line)) {
            Ok(call) => call,
            Err(error) => {
                let text = format!("The call cannot be read: {error}");
                return vec![Outgoing::tool_error(id, &text)];
            }
        };
        let has_expired = self
            .catalogue_expires
            .is_some_and(|expiry| expiry <= Instant::now());
        if self.is_catalogue_current && !has_expired && self.waiting_calls.is_empty() {
            return vec![self.pass_or_refuse(call)];
        }
        self.waiting_calls.push(call);
        let mut requests = self.page_requests.values();
        let is_fetching = requests.any(|request| request.asker == Asker::Proxy);
        if is_fetching {
            Vec::new()
        } else {
            vec![self.fetch_page(&Value::Null)]
        }
    }

    /// The answers for the calls that wait, if the server is late with the page that they wait for.
    pub fn give_up_if_late(&mut self, now: Instant) -> Vec<Outgoing> {
        let is_late = |request: &&mut PageRequest| {
            request.asker == Asker::Proxy && request.asked_at + PAGE_PATIENCE <= now
        };
        let Some(late) = self.page_requests.values_mut().find(is_late) else {
            return Vec::new();
        };
        late.asker = Asker::Nobody;
        let text = format!(
            "The server did not list its tools in {} seconds",
            PAGE_PATIENCE.as_secs()
        );
        self.fail_waiting_calls(&json!({"code": INTERNAL_ERROR, "message": text}))
    }

    fn fail_waiting_calls(&mut self, error: &Value) -> Vec<Outgoing> {
        let refuse = |call: Value| Outgoing::protocol_error(&call["id"], error);
        self.waiting_calls.drain(..).map(refuse).collect()
    }

    fn forget_call(&mut self, id: &Value) {
        self.waiting_calls.retain(|call| call["id"] != *id);
        self.running_calls.remove(&id.to_string());
    }

    /// The call as the server knows it, or the answer that keeps it from the server.
    fn pass_or_refuse(&mut self, mut call: Value) -> Outgoing {
        match self.catalogue.map_call(&call["params"]) {
            Ok(mapped) => {
                if let Some(id) = call.get("id") {
                    self.running_calls.insert(id.to_string());
                }
                call["params"]["name"] = mapped.name.into();
                call["params"]["arguments"] = mapped.arguments;
                Outgoing::new(Side::Server, &call)
            }
            Err(CallFault::UnknownTool) => {
                let text = format!("Unknown tool: {}", call["params"]["name"]);
                let error = json!({"code": INVALID_PARAMS, "message": text});
                Outgoing::protocol_error(&call["id"], &error)
            }
            Err(CallFault::InvalidArguments(error)) => {
                Outgoing::tool_error(&call["id"], &correction_request(&error))
            }
        }
    }

    fn expect_page(&mut self, id: &Value, asker: Asker, cursor: &Value) {
        let request = PageRequest {
            asker,
            cursor: cursor.clone(),
            asked_at: Instant::now(),
        };
        self.page_requests.insert(id.to_string(), request);
    }

    /// The proxy's request for a page. A `null` cursor asks for the first.
    fn fetch_page(&mut self, cursor: &Value) -> Outgoing {
        let mut params = Map::new();
        if cursor.is_null() {
            self.fetched_pages = 1;
        } else {
            self.fetched_pages += 1;
            params.insert("cursor".to_owned(), cursor.clone());
        }
        if let Some(meta) = self.waiting_calls.first().and_then(protocol_meta) {
            params.insert("_meta".to_owned(), meta);
        }
        self.requests_made += 1;
        let id = json!(format!("schemalect-tools-{}", self.requests_made));
        self.expect_page(&id, Asker::Proxy, cursor);
        let request = json!({"jsonrpc": "2.0", "id": id, "method": "tools/list", "params": params});
        Outgoing::new(Side::Server, &request)
    }

    fn on_page(&mut self, mut response: Value, request: &PageRequest) -> Vec<Outgoing> {
        if request.asker == Asker::Nobody {
            return Vec::new();
        }
        let mut next_cursor = response["result"]["nextCursor"].clone();
        // Some servers mean "no more" by an empty cursor. Asked for that page, they repeat or refuse.
        let may_be_over = request.cursor == "";
        if may_be_over && next_cursor == "" {
            next_cursor = Value::Null;
        }
        let lifetime = response["result"]["ttlMs"]
            .as_u64()
            .map(Duration::from_millis);
        if let Some(Value::Array(tools)) = response.pointer_mut("/result/tools") {
            if request.cursor.is_null() {
                self.catalogue.clear();
                self.catalogue_expires = None;
            }
            *tools = self.catalogue.add_page(std::mem::take(tools));
            let expiry = lifetime.and_then(|lifetime| Instant::now().checked_add(lifetime));
            self.catalogue_expires = self.catalogue_expires.into_iter().chain(expiry).min();
            self.is_catalogue_current = next_cursor.is_null();
        }
        if request.asker == Asker::Client {
            return vec![Outgoing::new(Side::Client, &response)];
        }
        if let Some(error) = response
            .get("error")
            .filter(|error| !(may_be_over && error["code"] == INVALID_PARAMS))
        {
            return self.fail_waiting_calls(error);
        }
        if !next_cursor.is_null() && self.fetched_pages < MAX_FETCHED_PAGES {
            return vec![self.fetch_page(&next_cursor)];
        }
        let released = std::mem::take(&mut self.waiting_calls).into_iter();
        released.map(|call| self.pass_or_refuse(call)).collect()
    }
}

/// The response with a page of tools, or an error response in its place.
fn read_page(id: &Value, line: &[u8]) -> Value {
    serde_json::from_str(&without_lone_surrogates(line)).unwrap_or_else(|cause| {
        let text = format!("The list of tools cannot be read: {cause}");
        message::error_response(id, &json!({"code": INTERNAL_ERROR, "message": text}))
    })
}

/// The protocol's part of a call's `_meta`. Since 2026 each request states its protocol version
/// and capabilities there, so the proxy's requests borrow those of the client.
fn protocol_meta(call: &Value) -> Option<Value> {
    let mut meta = call["params"]["_meta"].as_object()?.clone();
    meta.retain(|key, _| key.starts_with("io.modelcontextprotocol/"));
    if meta.is_empty() {
        return None;
    }
    Some(meta.into())
}

/// Tells the model what is wrong with its arguments.
fn correction_request(error: &DecodeError) -> String {
    let faults = error.errors.iter().map(|fault| format!("\n- {fault}"));
    let faults: String = faults.collect();
    format!("The arguments are not valid. Call again with these faults corrected:{faults}")
}

#[cfg(test)]
mod tests;
