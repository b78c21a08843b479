//! Editing a stream that has a JSON value on each line.

use std::io::Write;

use super::reply::Stream;
use crate::rewrite::Event;

/// The length of the first line with its break, which is not within the first `searched` bytes.
pub(super) fn first_length(bytes: &[u8], searched: usize) -> Option<usize> {
    Some(searched + 1 + bytes[searched..].iter().position(|&byte| byte == b'\n')?)
}

pub(super) fn map(line: &[u8], stream: &mut Stream, out: &mut Vec<u8>) {
    let mapped = stream.map("", &String::from_utf8_lossy(line));
    write_new(mapped.before, out);
    match mapped.data {
        Some(data) => _ = writeln!(out, "{data}"),
        None => out.extend_from_slice(line),
    }
}

/// `rest` is a line that was cut, or one that lacks only its break.
pub(super) fn finish(rest: &[u8], stream: &mut Stream, out: &mut Vec<u8>) {
    map(rest, stream, out);
    let last_events = stream.end();
    if !last_events.is_empty() && out.last().is_some_and(|&byte| byte != b'\n') {
        out.push(b'\n');
    }
    write_new(last_events, out);
}

fn write_new(events: Vec<Event>, out: &mut Vec<u8>) {
    for event in events {
        _ = writeln!(out, "{}", event.data);
    }
}
