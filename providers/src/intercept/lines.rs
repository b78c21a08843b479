//! Editing a stream that has a JSON value on each line.

use std::io::Write;

use schemalect_normalizer::parse_value;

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
    let mut last = Vec::new();
    map(rest, stream, &mut last);
    let held = stream.end();
    if !held.is_empty() && parse_value(&String::from_utf8_lossy(rest)).is_ok() {
        out.extend_from_slice(last.trim_ascii_end());
        out.push(b'\n');
        last.clear();
    }
    write_new(held, out);
    // A line that was cut stays last, so that a reader has all else before it fails.
    out.append(&mut last);
}

fn write_new(events: Vec<Event>, out: &mut Vec<u8>) {
    for event in events {
        _ = writeln!(out, "{}", event.data);
    }
}
