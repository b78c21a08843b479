//! [`Json`] to compact text.

use std::fmt::{self, Write};

use super::{Json, Member};
use crate::arena::with_stack;

impl Json<'_> {
    /// Appends the compact text of this value.
    pub fn print(self, out: &mut String) {
        match self {
            Json::Null => out.push_str("null"),
            Json::Bool(flag) => out.push_str(if flag { "true" } else { "false" }),
            Json::Number(text) => out.push_str(text),
            Json::String(text) => quote(text, out),
            Json::Array(items) => print_array(items, out),
            // The objects of a wire schema can nest more deeply than any text that is read.
            Json::Object(members) => with_stack(|| print_object(members, out)),
        }
    }
}

fn print_array(items: &[Json], out: &mut String) {
    out.push('[');
    for (index, item) in items.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        item.print(out);
    }
    out.push(']');
}

fn print_object(members: &[Member], out: &mut String) {
    out.push('{');
    for (index, (key, value)) in members.iter().enumerate() {
        if index > 0 {
            out.push(',');
        }
        quote(key, out);
        out.push(':');
        value.print(out);
    }
    out.push('}');
}

impl fmt::Display for Json<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut text = String::new();
        self.print(&mut text);
        formatter.write_str(&text)
    }
}

/// Appends a string with its quotes, escaped as serde_json would.
fn quote(text: &str, out: &mut String) {
    let needs_escape = |byte: u8| (byte < b' ') | (byte == b'"') | (byte == b'\\');
    out.reserve(text.len() + 2);
    out.push('"');
    let mut rest = text;
    // A fold without an early exit is vectorized, and most strings need no escape.
    if text
        .bytes()
        .fold(false, |any, byte| any | needs_escape(byte))
    {
        while let Some(at) = rest.bytes().position(needs_escape) {
            out.push_str(&rest[..at]);
            match rest.as_bytes()[at] {
                b'"' => out.push_str("\\\""),
                b'\\' => out.push_str("\\\\"),
                b'\n' => out.push_str("\\n"),
                b'\r' => out.push_str("\\r"),
                b'\t' => out.push_str("\\t"),
                0x08 => out.push_str("\\b"),
                0x0c => out.push_str("\\f"),
                control => write!(out, "\\u{control:04x}").expect("a string takes any text"),
            }
            rest = &rest[at + 1..];
        }
    }
    out.push_str(rest);
    out.push('"');
}
