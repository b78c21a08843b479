//! JSON laid out for review: what is short and flat stands on one line.

use serde_json::Value;

const MAX_LINE_BYTES: usize = 100;

/// The text of a value, with a line break at its end.
pub fn text_of(value: &Value) -> String {
    let mut text = String::new();
    write(value, 0, &mut text);
    text + "\n"
}

fn write(value: &Value, depth: usize, text: &mut String) {
    if let Some(line) = on_one_line(value) {
        return *text += &line;
    }
    let (brackets, parts) = parts_of(value);
    text.push(brackets[0]);
    for (index, (label, part)) in parts.into_iter().enumerate() {
        *text += &format!(
            "{}\n{}{label}",
            if index == 0 { "" } else { "," },
            "  ".repeat(depth + 1)
        );
        write(part, depth + 1, text);
    }
    *text += &format!("\n{}{}", "  ".repeat(depth), brackets[1]);
}

/// `None` for a container that is long, or has an object with members in it.
fn on_one_line(value: &Value) -> Option<String> {
    if !value.is_object() && !value.is_array() {
        return Some(value.to_string());
    }
    let ([open, close], parts) = parts_of(value);
    let mut line = String::new();
    for (label, part) in parts {
        if line.len() > MAX_LINE_BYTES
            || part.as_object().is_some_and(|members| !members.is_empty())
        {
            return None;
        }
        line += &format!(
            "{}{label}{}",
            if line.is_empty() { "" } else { ", " },
            on_one_line(part)?
        );
    }
    (line.len() <= MAX_LINE_BYTES).then(|| format!("{open}{line}{close}"))
}

/// A container's brackets, and its parts, each with what stands before it.
fn parts_of(value: &Value) -> ([char; 2], Vec<(String, &Value)>) {
    match value {
        Value::Object(members) => (
            ['{', '}'],
            members
                .iter()
                .map(|(key, member)| (format!("{}: ", Value::from(key.as_str())), member))
                .collect(),
        ),
        _ => (
            ['[', ']'],
            value
                .as_array()
                .into_iter()
                .flatten()
                .map(|item| (String::new(), item))
                .collect(),
        ),
    }
}
