//! Editing server-sent events. A parser would drop comments and line endings, which have to pass.

use std::io::Write;

use super::reply::Stream;
use crate::rewrite::Event;

const BREAKS: [char; 2] = ['\n', '\r'];
const BYTE_ORDER_MARK: char = '\u{feff}';

/// The length of the first event with its blank line, which is not within the first `searched` bytes.
///
/// The last `\n` of `\r\n\r\n` may come late, so the event ends before it, and a line break between
/// events counts as an empty event. Then it does not matter how the stream was cut into pieces.
pub(super) fn first_length(bytes: &[u8], searched: usize) -> Option<usize> {
    if matches!(bytes.first()?, b'\n' | b'\r') {
        return Some(1);
    }
    let start = searched.saturating_sub(1);
    // Any two line breaks in a row hold one of these pairs. `\r\n` alone is one line break.
    let mut pairs = bytes[start..].windows(2);
    Some(start + 2 + pairs.position(|pair| matches!(pair, b"\n\n" | b"\r\r" | b"\n\r"))?)
}

fn field<'l>(line: &'l str, name: &str) -> Option<&'l str> {
    let line = line
        .trim_start_matches(BYTE_ORDER_MARK)
        .trim_end_matches(BREAKS);
    let value = line.strip_prefix(name)?.strip_prefix(':')?;
    Some(value.strip_prefix(' ').unwrap_or(value))
}

pub(super) fn map(event: &[u8], stream: &mut Stream, out: &mut Vec<u8>) {
    let text = String::from_utf8_lossy(event);
    let lines = || text.split(BREAKS);
    let name = lines()
        .find_map(|line| field(line, "event"))
        .unwrap_or_default();
    let data = lines()
        .filter_map(|line| field(line, "data"))
        .collect::<Vec<_>>()
        .join("\n");
    let mut mapped = stream.map(name, &data);
    if data.trim() == "[DONE]" {
        mapped.before = stream.end();
    }
    if text.contains("\r\n") {
        stream.line_end = "\r\n";
    }
    let line_end = stream.line_end;
    write_new(mapped.before, line_end, out);
    let Some(data) = mapped.data else {
        return out.extend_from_slice(event);
    };
    for line in lines().filter(|line| !line.is_empty() && field(line, "data").is_none()) {
        _ = write!(out, "{line}{line_end}");
    }
    let ending = &text[text.trim_end_matches(BREAKS).len()..];
    _ = write!(out, "data: {data}{ending}");
}

/// `rest` is an event that was cut, or one that lacks only its blank line.
pub(super) fn finish(rest: &[u8], stream: &mut Stream, out: &mut Vec<u8>) {
    map(rest, stream, out);
    let last_events = stream.end();
    if !last_events.is_empty() && !rest.is_empty() {
        out.extend(stream.line_end.repeat(2).bytes());
    }
    write_new(last_events, stream.line_end, out);
}

fn write_new(events: Vec<Event>, line_end: &str, out: &mut Vec<u8>) {
    for Event { name, data } in events {
        if !name.is_empty() {
            _ = write!(out, "event: {name}{line_end}");
        }
        _ = write!(out, "data: {data}{line_end}{line_end}");
    }
}
