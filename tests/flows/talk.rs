//! A conversation with a mock, without a network.

use schemalect::client::Client;
use schemalect::mock::{Mock, MockRequest, Scenario};
use schemalect::wire::{Call, Framing, Message, RecordedResponse, Reply, Request, ToolResult};
use schemalect::{ToolSpec, Wire};
use serde_json::{Value, json};

use crate::support::{HEADERS, client_of, profile_of};

pub const CHAT: Wire = Wire::OpenaiChat;

pub fn scenario(json: Value) -> Scenario {
    serde_json::from_value(json).unwrap()
}

pub fn seats_schema() -> Value {
    let seats =
        json!({"type": "object", "additionalProperties": {"type": "integer", "maximum": 9}});
    json!({"type": "object", "properties": {"seats": seats, "note": {"type": "string"}}, "required": ["seats"]})
}

pub struct Talk {
    pub mock: Mock,
    pub client: Client,
    pub request: Request,
    pub prefix: &'static str,
}

impl Talk {
    pub fn new(wire: Wire, script: Value, tools: &[(&str, Value)]) -> Self {
        let mock = Mock::new(profile_of(wire));
        mock.play(scenario(script));
        let client = client_of(wire, String::new());
        let spec = |(name, schema): &(&str, Value)| ToolSpec {
            name: name.to_string(),
            description: None,
            schema: schema.to_string(),
            strict: true,
        };
        let tools = client
            .profile()
            .toolset(&Vec::from_iter(tools.iter().map(spec)), None)
            .tools;
        Talk {
            mock,
            client,
            request: Request {
                tools,
                ..Request::default()
            },
            prefix: "",
        }
    }

    pub fn send(&mut self, message: Message) -> Result<Reply, String> {
        self.request.messages.push(message);
        let outgoing = self.client.outgoing(self.request.clone());
        let (status, bytes) = self.raw("POST", &outgoing.path, &outgoing.body);
        match RecordedResponse::new(status, Framing::Whole, &bytes).read(self.client.spoken_wire())
        {
            (reply, None) => {
                self.request
                    .messages
                    .push(Message::Assistant(reply.clone()));
                Ok(reply)
            }
            (_, Some(error)) => Err(error.message),
        }
    }

    pub fn raw(&self, method: &str, path: &str, body: &Value) -> (u16, Vec<u8>) {
        let (path, body) = (&format!("{}{path}", self.prefix), body.to_string());
        let response = self.mock.respond(MockRequest {
            method,
            path,
            headers: HEADERS,
            body: body.as_bytes(),
        });
        (response.status, response.chunks.concat())
    }

    pub fn control(&self, method: &str, subject: &str, body: Value) -> (u16, Value) {
        let (status, bytes) = self.raw(method, &format!("/_mock/{subject}"), &body);
        (status, serde_json::from_slice(&bytes).unwrap())
    }

    pub fn say(&mut self, words: &str) -> Result<Reply, String> {
        self.send(Message::User(words.to_owned()))
    }

    pub fn answer(&mut self, call: &Call, content: &str) -> Reply {
        let result = ToolResult {
            call: call.clone(),
            content: content.to_owned(),
            is_error: false,
        };
        self.send(Message::Results(vec![result])).unwrap()
    }

    /// Runs an agent's loop, and gives each call.
    pub fn calls_until(&mut self, last: &str) -> Vec<Call> {
        let mut calls = self.say("Go").unwrap().calls;
        while let Some(call) = calls.last().filter(|call| call.name != last).cloned() {
            let more = self.answer(&call, "Done").calls;
            if more.is_empty() {
                break;
            }
            calls.extend(more);
        }
        calls
    }
}
