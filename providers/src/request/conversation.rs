//! A request's messages, in one form for every wire.

use std::collections::HashMap;

use schemalect_normalizer::{Json, parse_value};
use serde::Serialize;
use serde_json::Value;

use super::history::items_of;
use crate::Wire;
use crate::path::{field, has, text};

/// Where frameworks put a tool's result, within the object that Gemini wants for it.
const RESULT_KEYS: [&str; 4] = ["output", "result", "content", "return_value"];

/// Who says something.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Speaker {
    /// The app's instructions.
    System,
    /// The user.
    User,
    /// The model.
    Assistant,
    /// A tool, with its result.
    Tool,
}

/// One message, or one tool's result. Images, files and reasoning are left out.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Utterance {
    /// Who says it.
    pub role: Speaker,
    /// Its parts of text, a line each.
    pub text: String,
    /// The model's calls.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub calls: Vec<SpokenCall>,
    /// For a result: the tool's name, if the request has its call.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub tool: Option<String>,
    /// For a result: the id of its call, on the wires that have one.
    #[serde(skip)]
    pub call_id: String,
}

/// A tool call, as the provider sees it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SpokenCall {
    /// The tool's wire name.
    pub name: String,
    /// The arguments, or their text if it is not JSON.
    pub arguments: Value,
}

impl SpokenCall {
    /// A call, from the text of its arguments.
    pub fn new(name: &str, arguments: &str) -> Self {
        SpokenCall {
            name: name.to_owned(),
            arguments: parse_value(arguments).unwrap_or_else(|_| arguments.into()),
        }
    }
}

impl Utterance {
    /// A message of text alone.
    pub fn new(role: Speaker, text: String) -> Self {
        Utterance {
            role,
            text,
            calls: Vec::new(),
            tool: None,
            call_id: String::new(),
        }
    }
}

#[derive(Default)]
struct Reader<'a> {
    said: Vec<Utterance>,
    /// By a call's id: its tool.
    tools: HashMap<&'a str, &'a str>,
}

pub(super) fn of(wire: Wire, body: Json<'_>) -> Vec<Utterance> {
    let mut reader = Reader::default();
    for key in ["system", "instructions", "systemInstruction"] {
        reader.add_text(Speaker::System, text_in(field(body, key)));
    }
    let key = wire.places().conversation;
    reader.add_text(Speaker::User, text(body, key).to_owned());
    for message in items_of(body, key) {
        reader.read(message);
    }
    reader.said
}

impl<'a> Reader<'a> {
    /// No two wires use one key differently, so all are read alike.
    fn read(&mut self, message: Json<'a>) {
        let role = match text(message, "role") {
            "system" | "developer" => Speaker::System,
            "assistant" | "model" => Speaker::Assistant,
            _ if text(message, "type") == "model_output" => Speaker::Assistant,
            "tool" => {
                return self.add_result(
                    text(message, "tool_call_id"),
                    text(message, "tool_name"),
                    field(message, "content"),
                );
            }
            _ => Speaker::User,
        };
        match text(message, "type") {
            // It stands for a message that the provider keeps, whose text is unknown.
            "item_reference" if text(message, "id").starts_with("msg") => {
                return self
                    .said
                    .push(Utterance::new(Speaker::Assistant, String::new()));
            }
            "function_call" => {
                let id = field(message, "call_id")
                    .as_str()
                    .unwrap_or(text(message, "id"));
                return self.add_call(id, message, "arguments");
            }
            "function_result" => {
                return self.add_result(
                    text(message, "call_id"),
                    text(message, "name"),
                    field(message, "result"),
                );
            }
            "function_call_output" => {
                return self.add_result(text(message, "call_id"), "", field(message, "output"));
            }
            _ => {}
        }
        let parts = || items_of(message, "content").chain(items_of(message, "parts"));
        parts().for_each(|part| self.read_result(part));
        self.add_text(role, text_in(message));
        parts()
            .chain(items_of(message, "tool_calls"))
            .for_each(|part| self.read_call(part));
    }

    fn read_call(&mut self, part: Json<'a>) {
        if text(part, "type") == "tool_use" {
            self.add_call(text(part, "id"), part, "input");
        } else if has(part, "function") {
            self.add_call(text(part, "id"), field(part, "function"), "arguments");
        } else if has(part, "functionCall") {
            self.add_call("", field(part, "functionCall"), "args");
        } else if has(part, "toolUse") {
            self.add_call(
                text(part, "toolUse/toolUseId"),
                field(part, "toolUse"),
                "input",
            );
        }
    }

    fn read_result(&mut self, part: Json<'a>) {
        if text(part, "type") == "tool_result" {
            self.add_result(text(part, "tool_use_id"), "", field(part, "content"));
        } else if has(part, "toolResult") {
            self.add_result(
                text(part, "toolResult/toolUseId"),
                "",
                field(part, "toolResult/content"),
            );
        } else if has(part, "functionResponse") {
            let response = field(part, "functionResponse/response");
            let mut members = response.members().iter().filter(|(key, _)| *key != "name");
            let inner = match (members.next(), members.next()) {
                (Some((key, only)), None) if RESULT_KEYS.contains(key) => Some(*only),
                _ => None,
            };
            self.add_result(
                "",
                text(part, "functionResponse/name"),
                inner.unwrap_or(response),
            );
        }
    }

    fn add_text(&mut self, role: Speaker, text: String) {
        if !text.is_empty() {
            self.said.push(Utterance::new(role, text));
        }
    }

    /// Responses has each call as an item of its own, so a call joins the model's last message.
    fn add_call(&mut self, id: &'a str, call: Json<'a>, arguments_key: &str) {
        let name = text(call, "name");
        self.tools.insert(id, name);
        let arguments = match field(call, arguments_key) {
            Json::Null => "{}".to_owned(),
            Json::String(text) => text.to_owned(),
            object => object.to_string(),
        };
        if self
            .said
            .last()
            .is_none_or(|last| last.role != Speaker::Assistant)
        {
            self.said
                .push(Utterance::new(Speaker::Assistant, String::new()));
        }
        let last = self.said.last_mut().expect("there is one now");
        last.calls.push(SpokenCall::new(name, &arguments));
    }

    /// `name` is empty where the call is known by its id.
    fn add_result(&mut self, id: &str, name: &str, content: Json) {
        let words = match content {
            Json::Null => String::new(),
            Json::String(text) => text.to_owned(),
            Json::Array(_) if !text_in(content).is_empty() => text_in(content),
            _ => content.pointer("/0/json").unwrap_or(content).to_string(),
        };
        let tool = Some(name)
            .filter(|name| !name.is_empty())
            .or(self.tools.get(id).copied());
        self.said.push(Utterance {
            tool: tool.map(str::to_owned),
            call_id: id.to_owned(),
            ..Utterance::new(Speaker::Tool, words)
        });
    }
}

/// The text of a string, of a list of parts, or of a message that holds either.
fn text_in(json: Json) -> String {
    let content = ["content", "parts"]
        .iter()
        .find_map(|key| json.get(key))
        .unwrap_or(json);
    if let Some(text) = content.as_str() {
        return text.to_owned();
    }
    let parts = content.items().iter().copied().chain([content]);
    let spoken = parts.filter(|&part| field(part, "thought") != Json::Bool(true));
    let lines: Vec<&str> = spoken
        .map(|part| text(part, "text"))
        .filter(|line| !line.is_empty())
        .collect();
    lines.join("\n")
}
