//! The events of a stream, and their bytes.

use aws_smithy_eventstream::frame::write_message_to;
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use schemalect_providers::Wire;
use schemalect_providers::wire::Framing;
use serde_json::{Map, Value};

/// How a wire frames its streams.
pub(crate) fn framing(wire: Wire) -> Framing {
    match wire {
        Wire::BedrockConverse => Framing::Frames,
        _ => Framing::Events,
    }
}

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

    pub fn framed(&self, wire: Wire) -> Vec<u8> {
        let Event { name, data } = self;
        match wire {
            Wire::BedrockConverse => self.aws_frame("event"),
            Wire::Gemini => format!("data: {data}\r\n\r\n").into_bytes(),
            _ if name.is_empty() => format!("data: {data}\n\n").into_bytes(),
            _ => format!("event: {name}\ndata: {data}\n\n").into_bytes(),
        }
    }

    /// Only Bedrock frames an error differently from other events.
    pub fn framed_as_error(&self, wire: Wire) -> Vec<u8> {
        match wire {
            Wire::BedrockConverse => self.aws_frame("exception"),
            _ => self.framed(wire),
        }
    }

    fn aws_frame(&self, message_type: &'static str) -> Vec<u8> {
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
