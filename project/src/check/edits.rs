//! Small edits to the text of a JSON or YAML file, which leave the rest of it as it is.
//!
//! They go by the look of a line, so the caller reads the result before it trusts one.

use std::ops::Range;

use serde::de::IgnoredAny;

use crate::input::Source;

/// The bytes to replace, and their new text.
pub(super) type Splice = (Range<usize>, String);

/// One key and its value.
pub(super) struct Entry<'t> {
    text: &'t str,
    key: Range<usize>,
    value: Option<Range<usize>>,
    /// Whether commas part it from its neighbours, and not lines.
    is_in_braces: bool,
}

impl<'t> Entry<'t> {
    pub fn at(source: &'t Source, pointer: &str) -> Option<Self> {
        let text = source.text();
        let key = source.key_span(pointer)?;
        let is_in_braces = source.is_json() || text[..key.start].trim_end().ends_with(['{', ',']);
        let after_colon = text[key.end..].trim_start().strip_prefix(':')?;
        let rest = if is_in_braces {
            after_colon.trim_start()
        } else {
            after_colon.trim_start_matches(' ')
        };
        let start = text.len() - rest.len();
        let value = value_length(rest, is_in_braces).map(|length| start..start + length);
        Some(Entry {
            text,
            key,
            value,
            is_in_braces,
        })
    }

    /// The value as it is written, if it is JSON or stands on one line.
    pub fn value(&self) -> Option<&'t str> {
        Some(&self.text[self.value.clone()?])
    }

    /// A word, in quotes if the key has them.
    pub fn word(&self, word: &str) -> String {
        if self.text[self.key.clone()].starts_with('"') {
            format!("\"{word}\"")
        } else {
            word.to_owned()
        }
    }

    pub fn rename(&self, key: &str) -> Splice {
        (self.key.clone(), self.word(key))
    }

    pub fn set(&self, value: String) -> Option<Splice> {
        Some((self.value.clone()?, value))
    }

    /// A space, unless the file has none after a colon.
    pub fn gap(&self) -> &'static str {
        if self.text[self.key.end..].starts_with(": ") || !self.is_in_braces {
            " "
        } else {
            ""
        }
    }

    pub fn insert_before(&self, key: &str, value: &str) -> Splice {
        let before = &self.text[self.line_start()..self.key.start];
        let line_end = if self.text.contains("\r\n") {
            "\r\n"
        } else {
            "\n"
        };
        let parting = match self.is_in_braces {
            true if before.trim().is_empty() => format!(",{line_end}{before}"),
            true => format!(",{}", self.gap()),
            // The key may follow the dash of a list.
            false => format!("{line_end}{}", " ".repeat(before.len())),
        };
        (
            self.key.start..self.key.start,
            format!("{}:{}{value}{parting}", self.word(key), self.gap()),
        )
    }

    pub fn remove(&self) -> Option<Splice> {
        let end = self.value.as_ref()?.end;
        let next = self.text[end..].trim_start();
        let offset_of = |rest: &str| self.text.len() - rest.len();
        let before = self.text[..self.key.start].trim_end();
        let range = match next.strip_prefix(',') {
            Some(rest) if self.is_in_braces => self.key.start..offset_of(rest.trim_start()),
            None if self.is_in_braces => before.strip_suffix(',')?.len()..end,
            // A comment on its line stays.
            _ if next.starts_with('#') || before.ends_with('-') => self.key.start..offset_of(next),
            _ => {
                self.line_start()
                    ..self.text[end..]
                        .find('\n')
                        .map_or(self.text.len(), |length| end + length + 1)
            }
        };
        Some((range, String::new()))
    }

    fn line_start(&self) -> usize {
        self.text[..self.key.start]
            .rfind('\n')
            .map_or(0, |index| index + 1)
    }
}

fn value_length(rest: &str, is_in_braces: bool) -> Option<usize> {
    let mut values = serde_json::Deserializer::from_str(rest).into_iter::<IgnoredAny>();
    if rest.starts_with(['"', '[', '{']) {
        return values.next()?.ok().map(|_| values.byte_offset());
    }
    if let Some(quoted) = rest.strip_prefix('\'') {
        return Some(quoted.find('\'')? + 2);
    }
    let line = rest.lines().next()?.split(" #").next()?;
    let word = if is_in_braces {
        line.split([',', '}']).next()?
    } else {
        line
    };
    Some(word.trim_end().len()).filter(|&length| length > 0)
}

/// `None` if two of the splices overlap.
pub(super) fn apply(text: &str, mut splices: Vec<&Splice>) -> Option<String> {
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    let mut edited = String::with_capacity(text.len());
    let mut done = 0;
    for (range, replacement) in splices {
        edited += text.get(done..range.start)?;
        edited += replacement;
        done = range.end;
    }
    Some(edited + &text[done..])
}
