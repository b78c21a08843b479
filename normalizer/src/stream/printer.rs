//! The JSON text of a value that is still growing. What is printed cannot be taken back.

use std::fmt::Write;

use serde_json::Value;

use crate::exact::parse_value;

/// It leaves the root unfinished, so that nobody takes the text for a value before it is validated.
#[derive(Default)]
pub(super) struct Printer {
    pub text: String,
    /// What closes each open container or string, from the root inwards.
    closers: Vec<char>,
}

impl Printer {
    pub fn put(&mut self, key: Option<&str>, value: &Value) {
        if !self.closers.is_empty() {
            self.start(key);
            _ = write!(self.text, "{value}");
        }
    }

    /// Opens a container or a string of the same kind as `empty`.
    pub fn open(&mut self, key: Option<&str>, empty: &Value) {
        let (opener, closer) = match empty {
            Value::Object(_) => ('{', '}'),
            Value::Array(_) => ('[', ']'),
            _ => ('"', '"'),
        };
        self.start(key);
        self.text.push(opener);
        self.closers.push(closer);
    }

    pub fn append(&mut self, piece: &str) {
        let quoted = Value::from(piece).to_string();
        self.text += &quoted[1..quoted.len() - 1];
    }

    pub fn close(&mut self) {
        if self.closers.len() > 1 {
            self.text.extend(self.closers.pop());
        }
    }

    fn start(&mut self, key: Option<&str>) {
        if !self.text.is_empty() && !self.text.ends_with(['{', '[']) {
            self.text.push(',');
        }
        if let Some(key) = key {
            _ = write!(self.text, "{}:", Value::from(key));
        }
    }

    /// Prints the rest of a text, if that starts with what is printed.
    pub fn go_on_as(&mut self, whole: &str) -> bool {
        let rest = whole.strip_prefix(&self.text);
        self.text += rest.unwrap_or_default();
        rest.is_some()
    }

    /// Prints the rest of the final value. It returns whether the text can still come to mean that.
    pub fn finish_as(&mut self, value: &Value) -> bool {
        if self.go_on_as(&value.to_string()) {
            return true;
        }
        // It differs from what is out already. Parsers take the last of two members with one key.
        let closed: String = self
            .text
            .chars()
            .chain(self.closers.iter().rev().copied())
            .collect();
        let (Ok(Value::Object(sent)), Value::Object(members)) = (parse_value(&closed), value)
        else {
            return false;
        };
        if !sent.keys().all(|key| members.contains_key(key)) {
            return false;
        }
        self.text.extend(self.closers.drain(1..).rev());
        for (key, member) in members {
            if sent.get(key) != Some(member) {
                self.put(Some(key), member);
            }
        }
        self.close_root();
        true
    }

    /// Makes the text no JSON, nor the start of any, since SDKs complete a value that only stops.
    pub fn spoil(&mut self) {
        self.text
            .extend(self.closers.pop_if(|closer| *closer == '"'));
        self.text += " <schemalect: the rest of this value cannot be mapped>";
    }

    pub fn close_root(&mut self) {
        self.text.extend(self.closers.drain(..).rev());
    }
}
