//! Taking a reply's slots back to the user's names and shapes.

use std::collections::HashMap;
use std::sync::Arc;

use schemalect_normalizer::{
    Arena, Compiled, CompiledTool, DecodeError, Decoded, Json, Layer, parse_value,
};
use serde_json::Value;

use super::part_at;
use crate::path::{Place, field, text};
use crate::{CompiledDocument, Document, Wire};

/// The way back for the replies to one request. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Mapping {
    pub(super) wire: Wire,
    pub(super) output: Option<Compiled>,
    /// By namespace and wire name.
    tools: Arc<HashMap<Arc<str>, HashMap<String, CompiledTool>>>,
    /// The tools with no schema that the caller runs, such as Anthropic's `bash`.
    hosted_names: Arc<[String]>,
}

/// What became of one value in a reply: the answer, or a call's arguments.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Reading {
    /// The tool's name as written, or the unknown one that the model used; `None` for the answer.
    pub tool: Option<String>,
    /// The value with its repairs, or its faults. A value that only fails validation is in the
    /// reply all the same, mapped as far as it could be. Any other stays as it came.
    pub result: Result<Decoded, DecodeError>,
}

/// A value in its wire shape; `None` if it has no other, or cannot be encoded.
pub(super) fn encoded(schema: &Compiled, value: &Value) -> Option<Value> {
    schema.encode(value).ok().filter(|wire| wire != value)
}

impl Reading {
    /// The value in the user's shape, unless that is what `written` says already.
    pub(super) fn replacement(&self, written: &str) -> Option<&Value> {
        let decoded = match &self.result {
            Ok(decoded) => decoded,
            Err(error) => error.invalid.as_deref()?,
        };
        let is_same = parse_value(written).is_ok_and(|value| value == decoded.value);
        (!is_same).then_some(&decoded.value)
    }
}

impl Mapping {
    pub(super) fn new(document: &Document, compiled: &CompiledDocument, wire: Wire) -> Self {
        let subjects: Vec<_> = document
            .subjects
            .iter()
            .filter(|subject| subject.is_tool())
            .collect();
        let mut tools: HashMap<Arc<str>, HashMap<_, _>> = HashMap::new();
        for tool in &compiled.toolset.tools {
            let namespace = tools
                .entry(Arc::clone(&subjects[tool.position].namespace))
                .or_default();
            namespace
                .entry(tool.wire_name.clone())
                .or_insert_with(|| tool.clone());
        }
        Mapping {
            wire,
            output: compiled.schema.clone(),
            tools: Arc::new(tools),
            hosted_names: document.hosted_names[..].into(),
        }
    }

    /// The tool that the model calls by this name, in a Responses namespace or in the empty one.
    pub(super) fn tool(&self, namespace: &str, wire_name: &str) -> Option<&CompiledTool> {
        self.tools.get(namespace)?.get(wire_name)
    }

    /// `None` for the call of a tool that has no schema.
    pub(super) fn read_call(
        &self,
        namespace: &str,
        wire_name: &str,
        arguments: &str,
    ) -> Option<Reading> {
        match self.tool(namespace, wire_name) {
            Some(tool) => Some(Reading {
                tool: Some(tool.name.clone()),
                result: tool.schema.decode(or_empty_object(arguments)),
            }),
            None if self.hosted_names.iter().any(|name| name == wire_name) => None,
            None => {
                let message = format!("the request has no tool `{wire_name}`");
                let error = DecodeError::of_whole(Layer::Validate, message, arguments);
                Some(Reading {
                    tool: Some(wire_name.to_owned()),
                    result: Err(error),
                })
            }
        }
    }

    pub(super) fn has_tools(&self) -> bool {
        !self.tools.is_empty() || !self.hosted_names.is_empty()
    }

    /// A model with tools also speaks between its calls, and may quote JSON as it does.
    pub(super) fn is_words(&self, text: &str) -> bool {
        self.has_tools()
            && !text.trim_start().starts_with(['{', '[', '`'])
            && parse_value(text).is_err()
    }

    /// `None` if the request has no output schema.
    pub(super) fn read_answer(&self, text: &str) -> Option<Reading> {
        let schema = self.output.as_ref()?;
        let result = if self.is_words(text) {
            Err(DecodeError::of_whole(
                Layer::Extract,
                "the text is words, and no value",
                text,
            ))
        } else {
            schema.decode(text)
        };
        Some(Reading { tool: None, result })
    }

    /// Takes the body of a whole reply back in place, and says what became of each value.
    pub fn restore(&self, reply: &mut Value) -> Vec<Reading> {
        // Gemini may send its stream as one list.
        #[cfg(feature = "wire")]
        if let Value::Array(events) = reply {
            return self.restore_listed_events(events);
        }
        self.restore_with(reply, Scope::CallsAndText)
    }

    pub(super) fn restore_with(&self, reply: &mut Value, scope: Scope) -> Vec<Reading> {
        let arena = Arena::new();
        let root = Place::root(Json::from_value(&arena, reply));
        let mut restorer = Restorer {
            mapping: self,
            edits: Vec::new(),
            readings: Vec::new(),
        };
        let places = self.wire.places();
        for answer in root.below(&[places.answers]) {
            let calls = answer.below(places.calls);
            for call in calls.iter().filter(|_| scope != Scope::Names) {
                restorer.call(call);
            }
            for name in answer.below(places.names) {
                restorer.name(name);
            }
            if scope == Scope::CallsAndText && self.output.is_some() {
                restorer.text(&text_parts(&answer, self.wire), !calls.is_empty());
            }
        }
        let Restorer {
            edits, readings, ..
        } = restorer;
        for (pointer, value) in edits {
            let (object, key) = pointer.rsplit_once('/').expect("a slot is a member");
            part_at(reply, object)[key] = value;
        }
        readings
    }
}

/// Which slots of a reply are taken back. Each takes those of the one before it too.
#[derive(Clone, Copy, PartialEq)]
#[cfg_attr(
    not(feature = "wire"),
    expect(dead_code, reason = "only streams take back less than all")
)]
pub(super) enum Scope {
    Names,
    Calls,
    CallsAndText,
}

fn or_empty_object(arguments: &str) -> &str {
    if matches!(arguments.trim(), "" | "null") {
        "{}"
    } else {
        arguments
    }
}

/// The parts of an answer's text, without reasoning and without commentary.
pub(super) fn text_parts<'a>(answer: &Place<'a>, wire: Wire) -> Vec<Place<'a>> {
    let mut parts = Vec::new();
    for message in answer.below(&[wire.places().messages]) {
        if text(message.value, "phase") == "commentary" {
            continue;
        }
        for &(path, key) in wire.places().text {
            let holders = message.below(&[path]).into_iter();
            let spoken =
                holders.filter(|holder| field(holder.value, "thought") != Json::Bool(true));
            parts.extend(spoken.filter_map(|holder| holder.first_below(&[key])));
        }
    }
    parts.retain(|part| part.value.as_str().is_some_and(|text| !text.is_empty()));
    parts
}

/// Collects the edits to one reply, which is borrowed until they are all known.
struct Restorer<'m> {
    mapping: &'m Mapping,
    edits: Vec<(String, Value)>,
    readings: Vec<Reading>,
}

impl Restorer<'_> {
    /// Outside a call, a name comes without its namespace. It has one alias in all of them.
    fn name(&mut self, name: Place) {
        let mut namespaces = self.mapping.tools.values();
        let tool = name
            .value
            .as_str()
            .and_then(|name| namespaces.find_map(|tools| tools.get(name)));
        if let Some(tool) = tool {
            self.edits.push((name.pointer, tool.name.as_str().into()));
        }
    }

    fn call(&mut self, call: &Place) {
        let Some(name) = call.first_below(&["name"]) else {
            return;
        };
        let key = self.mapping.wire.places().arguments;
        let arguments = field(call.value, key);
        let written = arguments
            .as_str()
            .map_or_else(|| arguments.to_string(), str::to_owned);
        let namespace = text(call.value, "namespace");
        let Some(reading) = self
            .mapping
            .read_call(namespace, text(call.value, "name"), &written)
        else {
            return;
        };
        // Arguments that are left out may stay so, but a text has to be an object.
        let understood = if arguments.is_null() { "{}" } else { &written };
        if let Some(value) = reading.replacement(understood) {
            let is_text = arguments.as_str().is_some()
                || (arguments.is_null() && self.mapping.wire.places().has_text_arguments);
            let value = if is_text {
                value.to_string().into()
            } else {
                value.clone()
            };
            self.edits.push((format!("{}/{key}", call.pointer), value));
        }
        if let Some(tool) = &reading.tool {
            self.edits.push((name.pointer, tool.as_str().into()));
        }
        self.readings.push(reading);
    }

    /// The answer is the last part or, if that holds no value, all of them together.
    fn text(&mut self, parts: &[Place], has_calls: bool) {
        let read = |parts: &[Place]| {
            let written: String = parts
                .iter()
                .filter_map(|part| part.value.as_str())
                .collect();
            let reading = self
                .mapping
                .read_answer(&written)
                .expect("the caller has seen the output schema");
            (written, reading)
        };
        let mut used = &parts[parts.len().saturating_sub(1)..];
        let (mut written, mut reading) = read(used);
        if reading.result.is_err() && parts.len() > 1 {
            used = parts;
            (written, reading) = read(used);
        }
        if let Some(value) = reading.replacement(&written) {
            let texts = std::iter::once(value.to_string()).chain(std::iter::repeat(String::new()));
            self.edits.extend(
                used.iter()
                    .zip(texts)
                    .map(|(part, text)| (part.pointer.clone(), text.into())),
            );
        }
        // Words before a call are no answer, and no fault.
        if reading.result.is_ok() || !has_calls {
            self.readings.push(reading);
        }
    }
}
