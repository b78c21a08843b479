//! The events of a stream, and their bytes.

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use schemalect_providers::Wire;
use schemalect_providers::wire::{Framing, chunk};
use serde_json::{Map, Value};

/// One event of a stream.
pub(super) struct Event {
    /// Empty on a wire that gives its events no names.
    name: &'static str,
    pub data: Value,
}

impl Event {
    pub fn named(name: &'static str, data: Value) -> Self {
        Event { name, data }
    }

    pub fn unnamed(data: Value) -> Self {
        Event::named("", data)
    }

    /// An event whose data starts with a `type` that repeats its name.
    pub fn typed(name: &'static str, fields: Value) -> Self {
        let mut data = Map::from_iter([("type".to_owned(), name.into())]);
        if let Value::Object(fields) = fields {
            data.extend(fields);
        }
        Event::named(name, data.into())
    }

    /// An event whose data ends with an `event_type` that repeats its name.
    pub fn of_interaction(name: &'static str, mut data: Value) -> Self {
        data["event_type"] = name.into();
        Event::named(name, data)
    }

    pub fn framed(&self, wire: Wire, framing: Framing) -> Vec<u8> {
        let Event { name, data } = self;
        match (framing, wire) {
            (Framing::Frames, Wire::BedrockConverse) => self.aws_frame("event"),
            (Framing::Frames, _) => {
                Event::named(chunk::EVENT_TYPE, chunk::wrap(data)).aws_frame("event")
            }
            (Framing::Lines, _) => format!("{data}\n").into_bytes(),
            (_, Wire::Gemini) => format!("data: {data}\r\n\r\n").into_bytes(),
            _ if name.is_empty() => format!("data: {data}\n\n").into_bytes(),
            _ => format!("event: {name}\ndata: {data}\n\n").into_bytes(),
        }
    }

    pub fn aws_frame(&self, message_type: &'static str) -> Vec<u8> {
        let headers = [
            (format!(":{message_type}-type"), self.name),
            (":content-type".to_owned(), "application/json"),
            (":message-type".to_owned(), message_type),
        ];
        let headers =
            headers.map(|(name, value)| Header::new(name, HeaderValue::String(value.into())));
        let message = Message::new_from_parts(headers.into(), self.data.to_string());
        let mut bytes = Vec::new();
        write_message_to(&message, &mut bytes).expect("only a payload of gigabytes is too long");
        bytes
    }
}
