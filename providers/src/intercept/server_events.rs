//! Editing server-sent events. A parser would drop comments and line endings, which have to pass.

use std::io::Write;

use schemalect_normalizer::parse_value;

use super::reply::Stream;
use crate::rewrite::Event;

const BREAKS: [char; 2] = ['\n', '\r'];
const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The length of the first event with its blank line, which is not within the first `searched` bytes.
///
/// The last `\n` of `\r\n\r\n` may come late, so the event ends before it, and a line break between
/// events counts as an empty event. Then it does not matter how the stream was cut into pieces.
pub(super) fn first_length(bytes: &[u8], searched: usize) -> Option<usize> {
    if matches!(bytes.first()?, b'\n' | b'\r') {
        return Some(1);
    }
    // The mark is an empty event too, so that it stays ahead of any event that is added.
    if bytes.starts_with(BYTE_ORDER_MARK) {
        return Some(BYTE_ORDER_MARK.len());
    }
    let start = searched.saturating_sub(1);
    // Any two line breaks in a row hold one of these pairs. `\r\n` alone is one line break.
    let mut pairs = bytes[start..].windows(2);
    Some(start + 2 + pairs.position(|pair| matches!(pair, b"\n\n" | b"\r\r" | b"\n\r"))?)
}

/// The values of an event's lines with this name.
fn fields<'e>(event: &'e str, name: &'e str) -> impl Iterator<Item = &'e str> {
    event.split(BREAKS).filter_map(move |line| {
        let value = line.strip_prefix(name)?.strip_prefix(':')?;
        Some(value.strip_prefix(' ').unwrap_or(value))
    })
}

fn data_of(event: &str) -> String {
    Vec::from_iter(fields(event, "data")).join("\n")
}

pub(super) fn map(event: &[u8], stream: &mut Stream, out: &mut Vec<u8>) {
    let text = String::from_utf8_lossy(event);
    let name = fields(&text, "event").next().unwrap_or_default();
    let data = data_of(&text);
    let mut mapped = stream.map(name, &data);
    if data.trim() == "[DONE]" {
        mapped.before = stream.end();
    }
    if text.ends_with("\n\n") {
        stream.line_end = "\n";
    } else if text.contains("\r\n") {
        stream.line_end = "\r\n";
    }
    let line_end = stream.line_end;
    write_new(mapped.before, line_end, out);
    let Some(data) = mapped.data else {
        return out.extend_from_slice(event);
    };
    let lines = text.split(BREAKS);
    for line in lines.filter(|line| !line.is_empty() && !line.starts_with("data:")) {
        _ = write!(out, "{line}{line_end}");
    }
    let ending = &text[text.trim_end_matches(BREAKS).len()..];
    _ = write!(out, "data: {data}{ending}");
}

/// `rest` is an event that was cut, or one that lacks only its blank line.
pub(super) fn finish(rest: &[u8], stream: &mut Stream, out: &mut Vec<u8>) {
    let mut last = Vec::new();
    map(rest, stream, &mut last);
    let held = stream.end();
    if !held.is_empty() && parse_value(&data_of(&String::from_utf8_lossy(rest))).is_ok() {
        out.extend_from_slice(last.trim_ascii_end());
        out.extend(stream.line_end.repeat(2).bytes());
        last.clear();
    }
    write_new(held, stream.line_end, out);
    // An event that was cut stays last, where readers drop it.
    out.append(&mut last);
}

fn write_new(events: Vec<Event>, line_end: &str, out: &mut Vec<u8>) {
    for Event { name, data } in events {
        if !name.is_empty() {
            _ = write!(out, "event: {name}{line_end}");
        }
        _ = write!(out, "data: {data}{line_end}{line_end}");
    }
}
