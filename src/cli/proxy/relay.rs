//! What the proxy does with each message. Only tool lists and tool calls are touched; every other
//! line passes as the very bytes that came.

use std::collections::{HashMap, HashSet};

use schemalect::{CompiledTool, Profile, ToolSpec, ToolsetError};
use serde::Deserialize;
use serde_json::{Value, json};

use crate::cli::io;

/// A server whose cursors never end is not followed further.
const MAX_OWN_PAGES: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    Client,
    Server,
}

/// Lines to send, each with the side that gets it.
type Outbox = Vec<(Side, Vec<u8>)>;

/// The part of a message that says whether it matters here.
#[derive(Deserialize)]
struct Head {
    #[serde(default)]
    id: Value,
    method: Option<String>,
}

/// A request for a page of tools that has no answer yet.
struct Listing {
    is_first_page: bool,
    /// Whether the proxy asked, because a call came before any list.
    is_own: bool,
}

pub struct Relay {
    profile: Profile,
    strict: bool,
    /// The tools of the pages so far, under their wire names.
    served: Vec<ToolSpec>,
    /// By wire name: the server's name and the tool.
    tools: HashMap<String, (String, CompiledTool)>,
    /// Whether `tools` is the server's whole list as it is now.
    is_current: bool,
    listings: HashMap<String, Listing>,
    own_pages: usize,
    waiting: Vec<Value>,
    /// The ids of the calls that the server has been sent and has not answered.
    running: HashSet<String>,
}

fn line(to: Side, message: &Value) -> (Side, Vec<u8>) {
    (to, format!("{message}\n").into_bytes())
}

fn protocol_error(id: &Value, error: &Value) -> (Side, Vec<u8>) {
    line(
        Side::Client,
        &json!({"jsonrpc": "2.0", "id": id, "error": error}),
    )
}

fn tool_error(id: &Value, text: &str) -> (Side, Vec<u8>) {
    let result = json!({"resultType": "complete", "content": [{"type": "text", "text": text}], "isError": true});
    line(
        Side::Client,
        &json!({"jsonrpc": "2.0", "id": id, "result": result}),
    )
}

/// JSON text with U+FFFD for each lone surrogate. JavaScript servers write one where they cut a
/// description inside an emoji, and it should not cost the whole list.
fn well_formed(bytes: &[u8]) -> String {
    let (text, mut out) = (String::from_utf8_lossy(bytes), String::new());
    let unit = |rest: &str| u16::from_str_radix(rest.strip_prefix("\\u")?.get(..4)?, 16).ok();
    let mut rest = &*text;
    while let Some(at) = rest.find('\\') {
        out += &rest[..at];
        rest = &rest[at..];
        let (length, is_lone) = match (unit(rest), rest.get(6..).and_then(unit)) {
            (Some(0xd800..0xdc00), Some(0xdc00..0xe000)) => (12, false),
            (Some(first), _) => (6, (0xd800..0xe000).contains(&first)),
            (None, _) => (rest.ceil_char_boundary(2), false),
        };
        out += if is_lone { "\u{fffd}" } else { &rest[..length] };
        rest = &rest[length..];
    }
    out + rest
}

impl Relay {
    /// Whether calls are held back until the list of tools is in.
    pub fn has_waiting_calls(&self) -> bool {
        !self.waiting.is_empty()
    }

    pub fn unanswered_calls(&self) -> usize {
        self.waiting.len() + self.running.len()
    }

    pub fn new(profile: Profile, strict: bool) -> Self {
        let (served, tools, listings, waiting) = Default::default();
        Relay {
            profile,
            strict,
            served,
            tools,
            is_current: false,
            listings,
            own_pages: 0,
            waiting,
            running: HashSet::new(),
        }
    }

    pub fn pass(&mut self, from: Side, bytes: Vec<u8>) -> Outbox {
        let whole = || serde_json::from_slice::<Value>(&bytes).unwrap_or_default();
        // A batch goes on as single messages, so that no call in it escapes the check.
        if from == Side::Client
            && bytes.trim_ascii_start().starts_with(b"[")
            && let Value::Array(batch) = whole()
            && !batch.is_empty()
        {
            return batch
                .iter()
                .flat_map(|message| self.pass(from, line(from, message).1))
                .collect();
        }
        match (from, serde_json::from_slice::<Head>(&bytes)) {
            (
                Side::Client,
                Ok(Head {
                    id,
                    method: Some(method),
                }),
            ) => match method.as_str() {
                "tools/call" => {
                    return match schemalect::parse_value(&String::from_utf8_lossy(&bytes)) {
                        Ok(call) => self.call(call),
                        Err(error) => vec![tool_error(
                            &id,
                            &format!("The call cannot be read: {error}"),
                        )],
                    };
                }
                "tools/list" => {
                    _ = self.listings.insert(
                        id.to_string(),
                        Listing {
                            is_first_page: whole()["params"]["cursor"].is_null(),
                            is_own: false,
                        },
                    )
                }
                "notifications/cancelled" => {
                    let cancelled = whole()["params"]["requestId"].clone();
                    self.waiting.retain(|call| call["id"] != cancelled);
                    self.running.remove(&cancelled.to_string());
                }
                _ => {}
            },
            (Side::Server, Ok(Head { id, method: None })) => {
                self.running.remove(&id.to_string());
                if let Some(listing) = self.listings.remove(&id.to_string()) {
                    let unreadable = |error| json!({"jsonrpc": "2.0", "id": id, "error": {"code": -32603, "message": format!("The list of tools cannot be read: {error}")}});
                    return self.page(
                        serde_json::from_str(&well_formed(&bytes)).unwrap_or_else(unreadable),
                        &listing,
                    );
                }
            }
            (
                Side::Server,
                Ok(Head {
                    method: Some(method),
                    ..
                }),
            ) => self.is_current &= method != "notifications/tools/list_changed",
            _ => {}
        }
        vec![(
            if from == Side::Client {
                Side::Server
            } else {
                Side::Client
            },
            bytes,
        )]
    }

    fn call(&mut self, message: Value) -> Outbox {
        if self.is_current {
            return vec![self.mapped(message)];
        }
        let is_listing = self.listings.values().any(|listing| listing.is_own);
        self.waiting.push(message);
        if is_listing {
            Vec::new()
        } else {
            vec![self.ask_for_page(&Value::Null)]
        }
    }

    fn ask_for_page(&mut self, cursor: &Value) -> (Side, Vec<u8>) {
        self.own_pages = if cursor.is_null() {
            1
        } else {
            self.own_pages + 1
        };
        let id = json!(format!("schemalect-tools-{}", self.own_pages));
        self.listings.insert(
            id.to_string(),
            Listing {
                is_first_page: cursor.is_null(),
                is_own: true,
            },
        );
        // Since 2026, each request says its protocol version and capabilities.
        let meta = self
            .waiting
            .first()
            .and_then(|call| call["params"]["_meta"].as_object())
            .into_iter()
            .flatten();
        let meta: Value = meta
            .filter(|own| own.0.starts_with("io.modelcontextprotocol/"))
            .map(|(key, value)| (key, value.clone()))
            .collect();
        let params: Value = [("cursor", cursor.clone()), ("_meta", meta)]
            .into_iter()
            .filter(|own| !own.1.is_null() && own.1 != json!({}))
            .collect();
        line(
            Side::Server,
            &json!({"jsonrpc": "2.0", "id": id, "method": "tools/list", "params": params}),
        )
    }

    /// The call as the server knows it, or the answer that keeps it from the server.
    fn mapped(&mut self, mut call: Value) -> (Side, Vec<u8>) {
        let (name, arguments) = (&call["params"]["name"], &call["params"]["arguments"]);
        let Some((own_name, tool)) = name.as_str().and_then(|name| self.tools.get(name)) else {
            return protocol_error(
                &call["id"],
                &json!({"code": -32602, "message": format!("Unknown tool: {name}")}),
            );
        };
        match if arguments.is_null() {
            tool.schema.decode("{}")
        } else {
            tool.schema.decode_value(arguments)
        } {
            Ok(decoded) => {
                io::note_reading(
                    &format!("schemalect: {own_name}: "),
                    &decoded.repairs,
                    &decoded.unchecked,
                );
                self.running.extend(call.get("id").map(Value::to_string));
                (call["params"]["name"], call["params"]["arguments"]) =
                    (own_name.as_str().into(), decoded.value);
                line(Side::Server, &call)
            }
            Err(error) => {
                let faults: String = error
                    .errors
                    .iter()
                    .map(|fault| format!("\n- {fault}"))
                    .collect();
                let text = format!(
                    "The arguments are not valid. Call again with these faults corrected:{faults}"
                );
                tool_error(&call["id"], &text)
            }
        }
    }

    fn page(&mut self, mut response: Value, listing: &Listing) -> Outbox {
        let cursor = response["result"]["nextCursor"].clone();
        if let Some(Value::Array(tools)) = response.pointer_mut("/result/tools") {
            if listing.is_first_page {
                (self.served, self.tools) = Default::default();
            }
            *tools = self.normalized(std::mem::take(tools));
            self.is_current = cursor.is_null();
        }
        match listing.is_own {
            false => vec![line(Side::Client, &response)],
            true if let Some(error) = response.get("error") => self
                .waiting
                .drain(..)
                .map(|call| protocol_error(&call["id"], error))
                .collect(),
            true if !cursor.is_null() && self.own_pages < MAX_OWN_PAGES => {
                vec![self.ask_for_page(&cursor)]
            }
            true => std::mem::take(&mut self.waiting)
                .into_iter()
                .map(|call| self.mapped(call))
                .collect(),
        }
    }

    /// Earlier pages take part under their wire names, so that names and budgets span all pages.
    fn normalized(&mut self, mut page: Vec<Value>) -> Vec<Value> {
        page.retain(|tool| {
            tool["name"].is_string() || {
                io::note("schemalect: a tool without a name is left out");
                false
            }
        });
        // A page that is asked for again takes the place of its earlier self.
        self.served.retain(|own| {
            page.iter()
                .all(|tool| tool["name"] != self.tools[&own.name].0)
        });
        let spec = |tool: &Value| ToolSpec {
            name: tool["name"].as_str().unwrap_or_default().to_owned(),
            description: None,
            schema: tool["inputSchema"].to_string(),
            strict: self.strict,
        };
        let (earlier, specs) = (
            self.served.len(),
            self.served
                .iter()
                .cloned()
                .chain(page.iter().map(spec))
                .collect::<Vec<_>>(),
        );
        let mut toolset = self.profile.toolset(&specs, None);
        toolset.tools.retain(|tool| tool.position >= earlier);
        let toolset = toolset.for_decoding();
        for error in &toolset.errors {
            io::note(format_args!(
                "schemalect: {error}{}",
                if matches!(error, ToolsetError::Broken { .. }) {
                    "; it is left out"
                } else {
                    ""
                }
            ));
        }
        let serve = |tool: CompiledTool| {
            let mut entry = page[tool.position - earlier].take();
            (entry["name"], entry["inputSchema"]) = (
                tool.wire_name.as_str().into(),
                tool.schema.wire_schema().clone(),
            );
            tool.changes.iter().for_each(|change| {
                io::note(format_args!(
                    "schemalect: {}: {}",
                    tool.name, change.message
                ))
            });
            self.served.push(ToolSpec {
                name: tool.wire_name.clone(),
                ..specs[tool.position].clone()
            });
            self.tools
                .insert(tool.wire_name.clone(), (tool.name.clone(), tool));
            entry
        };
        toolset.tools.into_iter().map(serve).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn send(relay: &mut Relay, from: Side, message: Value) -> Vec<(bool, Value)> {
        let sent = relay.pass(from, line(from, &message).1).into_iter();
        sent.map(|(to, bytes)| (to == Side::Server, serde_json::from_slice(&bytes).unwrap()))
            .collect()
    }

    fn tool(name: &str) -> Value {
        json!({"name": name, "inputSchema": {"type": "object", "properties": {"limit": {"type": "integer"}}}})
    }

    fn call(name: &str, arguments: Value) -> Value {
        json!({"id": 7, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
    }

    fn relay() -> Relay {
        Relay::new(Profile::built_in("openai").unwrap(), false)
    }

    #[test]
    fn other_messages_pass_byte_for_byte() {
        let bytes = b"{ \"id\": 1, \"result\": {\"tools\": [], \"n\": 1.50} }\n".to_vec();
        assert!(relay().pass(Side::Server, bytes.clone()) == [(Side::Client, bytes)]);
    }

    #[test]
    fn names_stay_unique_across_pages_and_a_broken_tool_is_left_out() {
        let mut relay = relay();
        send(
            &mut relay,
            Side::Client,
            json!({"id": 1, "method": "tools/list"}),
        );
        let broken = json!({"name": "broken", "inputSchema": {"$ref": "#/nowhere"}});
        let first = send(
            &mut relay,
            Side::Server,
            json!({"id": 1, "result": {"tools": [broken, tool("a.b")], "nextCursor": ""}}),
        );
        send(
            &mut relay,
            Side::Client,
            json!({"id": 2, "method": "tools/list", "params": {"cursor": ""}}),
        );
        let second = send(
            &mut relay,
            Side::Server,
            json!({"id": 2, "result": {"tools": [tool("a_b")]}}),
        );
        assert_eq!(
            [
                &first[0].1["result"]["tools"],
                &second[0].1["result"]["tools"]
            ],
            [&json!([tool("a_b")]), &json!([tool("a_b_2")])]
        );
        assert_eq!(
            send(&mut relay, Side::Client, call("a_b_2", json!({"limit": 3}))),
            [(true, call("a_b", json!({"limit": 3})))]
        );
    }

    #[test]
    fn a_cut_emoji_costs_nothing_and_a_page_can_be_asked_for_twice() {
        let mut relay = relay();
        for _ in 0..2 {
            send(
                &mut relay,
                Side::Client,
                json!({"id": 1, "method": "tools/list", "params": {"cursor": "2"}}),
            );
            let page = br#"{"id":1,"result":{"tools":[{"name":"a","description":"\ud83d \ud83d\ude00 \\ud83d","inputSchema":{}}]}}"#;
            let served: Value =
                serde_json::from_slice(&relay.pass(Side::Server, page.to_vec())[0].1).unwrap();
            let tool = &served["result"]["tools"][0];
            assert_eq!(
                [&tool["name"], &tool["description"]],
                ["a", "\u{fffd} \u{1f600} \\ud83d"]
            );
        }
    }

    #[test]
    fn a_repeated_key_in_a_call_is_an_error() {
        let call =
            br#"{"id":1,"method":"tools/call","params":{"name":"a","arguments":{"id":1,"id":2}}}"#;
        let [(Side::Client, answer)] = &relay().pass(Side::Client, call.to_vec())[..] else {
            panic!()
        };
        assert!(String::from_utf8_lossy(answer).contains("is repeated"));
    }

    #[test]
    fn a_waiting_call_gets_the_servers_error() {
        let mut relay = relay();
        let asked = send(&mut relay, Side::Client, call("a", json!({})));
        let answered = send(
            &mut relay,
            Side::Server,
            json!({"id": asked[0].1["id"], "error": {"message": "log in"}}),
        );
        assert_eq!(
            answered,
            [(
                false,
                json!({"jsonrpc": "2.0", "id": 7, "error": {"message": "log in"}})
            )]
        );
    }

    #[test]
    fn a_call_before_any_list_waits_for_the_proxys_own() {
        let mut relay = relay();
        let asked = send(
            &mut relay,
            Side::Client,
            call("a_b", json!({"limit": null})),
        );
        assert_eq!(asked[0].1["method"], "tools/list");
        let passed = send(
            &mut relay,
            Side::Server,
            json!({"id": asked[0].1["id"], "result": {"tools": [tool("a.b")]}}),
        );
        assert_eq!(passed, [(true, call("a.b", json!({})))]);

        let [(false, refusal)] = &send(
            &mut relay,
            Side::Client,
            json!([call("a_b", json!({"limit": "many"}))]),
        )[..] else {
            panic!()
        };
        assert_eq!(refusal["result"]["isError"], true);
        send(
            &mut relay,
            Side::Server,
            json!({"method": "notifications/tools/list_changed"}),
        );
        assert_eq!(
            send(&mut relay, Side::Client, call("a_b", json!({})))[0].1["method"],
            "tools/list"
        );
    }
}
