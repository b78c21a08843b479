//! Editing the frames of AWS's event stream.

use aws_smithy_eventstream::frame::{read_message_from, write_message_to};
use aws_smithy_types::event_stream::{Header, HeaderValue, Message};
use serde_json::Value;

use super::reply::Stream;
use crate::rewrite::Event;
use crate::wire::chunk;

const EVENT_TYPE: &str = ":event-type";

/// The length of the first frame, which starts with that, if all of it has come.
pub(super) fn first_length(bytes: &[u8]) -> Option<usize> {
    let length = u32::from_be_bytes(*bytes.first_chunk()?).max(1) as usize;
    (length <= bytes.len()).then_some(length)
}

pub(super) fn map(frame: &[u8], stream: &mut Stream, out: &mut Vec<u8>) {
    // A damaged frame is for the app's SDK to report.
    let Ok(message) = read_message_from(frame) else {
        return out.extend_from_slice(frame);
    };
    let header = message
        .headers()
        .iter()
        .find(|header| header.name().as_str() == EVENT_TYPE);
    let name = header.and_then(|header| header.value().as_string().ok());
    let name = name.map_or("", |name| name.as_str());
    let inner = chunk::unwrap(message.payload()).filter(|_| name == chunk::EVENT_TYPE);
    stream.is_chunked |= inner.is_some();
    let data = String::from_utf8_lossy(inner.as_deref().unwrap_or(message.payload()));
    let mapped = stream.map(name, &data);
    write_new(mapped.before, stream, out);
    match mapped.data {
        Some(data) if inner.is_some() => {
            write(message.headers().to_vec(), &chunk::wrap(&data), out)
        }
        Some(data) => write(message.headers().to_vec(), &data, out),
        None => out.extend_from_slice(frame),
    }
}

/// `rest` is a frame that was cut.
pub(super) fn finish(rest: &[u8], stream: &mut Stream, out: &mut Vec<u8>) {
    write_new(stream.end(), stream, out);
    out.extend_from_slice(rest);
}

fn write_new(events: Vec<Event>, stream: &Stream, out: &mut Vec<u8>) {
    for Event { mut name, mut data } in events {
        if stream.is_chunked {
            (name, data) = (chunk::EVENT_TYPE.to_owned(), chunk::wrap(&data));
        }
        let headers = [
            (EVENT_TYPE, name),
            (":content-type", "application/json".to_owned()),
            (":message-type", "event".to_owned()),
        ];
        let headers =
            headers.map(|(name, value)| Header::new(name, HeaderValue::String(value.into())));
        write(headers.into(), &data, out);
    }
}

fn write(headers: Vec<Header>, data: &Value, out: &mut Vec<u8>) {
    let message = Message::new_from_parts(headers, data.to_string());
    write_message_to(&message, out).expect("only a payload of gigabytes is too long");
}
