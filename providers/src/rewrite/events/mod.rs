//! Taking a streamed reply back, event by event.
//!
//! Each piece of a value is replaced by the text in the user's shape that it allows, and the rest
//! goes out where the value ends. Every event passes, with all its other fields.

mod blocks;
mod chat;
mod gemini;
mod ollama;
mod open;
mod responses;

use serde_json::Value;

use super::{Mapping, Reading};
use crate::Wire;
use open::OpenValue;

/// One event of a stream.
#[derive(Clone, Debug, PartialEq)]
pub struct Event {
    /// The SSE `event` field or Bedrock's `:event-type`; empty on a wire that has none.
    pub name: String,
    /// Its JSON.
    pub data: Value,
}

/// What is left when a stream has ended.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct StreamEnd {
    /// The events with the values that were still open, to go out before the terminator.
    pub events: Vec<Event>,
    /// What became of each value of the reply.
    pub readings: Vec<Reading>,
}

/// Takes one streamed reply back.
#[derive(Debug)]
pub struct EventMapper {
    outlet: Outlet,
    stream: Box<dyn Stream>,
}

/// What the stream of each wire has to remember.
trait Stream: Send + Sync + std::fmt::Debug {
    /// Edits an event. What has to go out before it goes to the outlet.
    fn edit(&mut self, event: &mut Event, outlet: &mut Outlet);
    /// Sends what is still held.
    fn close(&mut self, outlet: &mut Outlet);
}

/// Where a stream's values are read, and its further events go.
#[derive(Debug)]
struct Outlet {
    mapping: Mapping,
    events: Vec<Event>,
    readings: Vec<Reading>,
    has_calls: bool,
}

impl Outlet {
    fn has_output(&self) -> bool {
        self.mapping.output.is_some()
    }

    /// Gives a tool its name as written.
    fn restore_name(&self, name: Option<&mut Value>, namespace: &str) {
        if let Some(Value::String(name)) = name
            && let Some(tool) = self.mapping.tool(namespace, name)
        {
            name.clone_from(&tool.name);
        }
    }

    fn open_answer(&self) -> OpenValue {
        OpenValue::of_answer(&self.mapping)
    }

    fn open_call(&mut self, namespace: &str, wire_name: &str) -> OpenValue {
        self.has_calls = true;
        OpenValue::of_call(&self.mapping, namespace, wire_name)
    }

    /// Ends a value, and gives the rest of its text.
    fn finish(&mut self, value: OpenValue) -> String {
        let (rest, reading) = value.finish(&self.mapping);
        self.readings.extend(reading);
        rest
    }

    fn send(&mut self, name: &str, data: Value) {
        self.events.push(Event {
            name: name.to_owned(),
            data,
        });
    }
}

impl Mapping {
    /// Starts to take a streamed reply back.
    pub fn events(&self) -> EventMapper {
        let stream: Box<dyn Stream> = match self.wire {
            Wire::OpenaiChat => Box::<chat::Chat>::default(),
            Wire::OpenaiResponses => Box::<responses::Responses>::default(),
            Wire::AnthropicMessages => Box::new(blocks::Blocks::new(&blocks::ANTHROPIC)),
            Wire::Gemini => Box::<gemini::Gemini>::default(),
            Wire::OllamaChat => Box::<ollama::Ollama>::default(),
            Wire::GeminiInteractions => Box::new(blocks::Blocks::new(&blocks::INTERACTIONS)),
            Wire::BedrockConverse => Box::new(blocks::Blocks::new(&blocks::BEDROCK)),
        };
        let outlet = Outlet {
            mapping: self.clone(),
            events: Vec::new(),
            readings: Vec::new(),
            has_calls: false,
        };
        EventMapper { outlet, stream }
    }

    pub(super) fn restore_listed_events(&self, listed: &mut Vec<Value>) -> Vec<Reading> {
        let mut mapper = self.events();
        let mut events = Vec::new();
        for data in listed.drain(..) {
            events.extend(mapper.push(Event {
                name: String::new(),
                data,
            }));
        }
        let end = mapper.finish();
        listed.extend(events.into_iter().chain(end.events).map(|event| event.data));
        end.readings
    }
}

impl EventMapper {
    /// Takes the next event, and gives those that go out in its place. It is the last of them.
    pub fn push(&mut self, mut event: Event) -> Vec<Event> {
        if event.data.is_object() {
            self.stream.edit(&mut event, &mut self.outlet);
        }
        self.outlet.events.push(event);
        std::mem::take(&mut self.outlet.events)
    }

    /// Ends the stream. A value that was cut short stays so, and is a fault.
    pub fn finish(mut self) -> StreamEnd {
        self.stream.close(&mut self.outlet);
        let Outlet {
            mapping,
            events,
            mut readings,
            has_calls,
        } = self.outlet;
        if readings.is_empty() && !has_calls {
            readings.extend(mapping.read_answer(""));
        }
        // Words before a call or before the answer are no fault.
        let last = readings.len().saturating_sub(1);
        let has_calls = has_calls || readings.iter().any(|reading| reading.tool.is_some());
        let mut positions = 0..;
        readings.retain(|reading| {
            let is_last = positions.next() == Some(last);
            reading.tool.is_some() || reading.result.is_ok() || (is_last && !has_calls)
        });
        StreamEnd { events, readings }
    }
}

/// The objects in the list at a JSON Pointer.
fn objects_at<'v>(
    value: &'v mut Value,
    pointer: &str,
) -> impl Iterator<Item = &'v mut Value> + use<'v> {
    let items = value.pointer_mut(pointer).and_then(Value::as_array_mut);
    items.into_iter().flatten().filter(|item| item.is_object())
}
