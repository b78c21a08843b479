//! The text of one file, as JSON, and where in that text a JSON Pointer leads.

use std::collections::HashMap;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result, ensure};
use schemalect::{Arena, Json, blank_comments, push_step};
use serde_saphyr::granit_parser::{Event, Parser};

use crate::cli::io;

/// The byte ranges of keys, by the JSON Pointer of their values.
type Spans = HashMap<String, Range<usize>>;

pub struct Source {
    pub path: PathBuf,
    pub text: String,
    is_yaml: bool,
    /// The JSON, if the text is YAML or has comments.
    converted: Option<String>,
    spans: OnceLock<Spans>,
    line_starts: OnceLock<Vec<usize>>,
}

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        Source::new(path.to_owned(), io::read(path)?).with_context(|| io::name_of(path))
    }

    /// The extension says whether the text is YAML. Without one, its first character does.
    pub fn new(path: PathBuf, text: String) -> Result<Self> {
        ensure!(!text.trim().is_empty(), "the input is empty");
        let is_yaml = match path.extension().map(|own| own.to_ascii_lowercase()) {
            Some(own) if own == "json" => false,
            Some(own) if own == "yaml" || own == "yml" => true,
            _ => !text.trim_start().starts_with(['{', '[', '/']),
        };
        let converted = if is_yaml {
            Some(super::yaml::to_json(&text)?)
        } else {
            Json::parse(&Arena::new(), &text)
                .is_err()
                .then(|| blank_comments(&text))
        };
        Ok(Source {
            path,
            text,
            is_yaml,
            converted,
            spans: OnceLock::new(),
            line_starts: OnceLock::new(),
        })
    }

    pub fn name(&self) -> String {
        io::name_of(&self.path)
    }

    pub fn json(&self) -> &str {
        self.converted.as_deref().unwrap_or(&self.text)
    }

    /// Where a place is written, or failing that the nearest one that holds it.
    pub fn span(&self, mut pointer: &str) -> Range<usize> {
        let spans = self.spans.get_or_init(|| {
            if self.is_yaml {
                yaml_spans(&self.text)
            } else {
                json_spans(self.json())
            }
        });
        loop {
            match (spans.get(pointer), pointer.rsplit_once('/')) {
                (Some(span), _) => return span.clone(),
                (None, Some((parent, _))) => pointer = parent,
                (None, None) => {
                    let start = self.text.len() - self.text.trim_start().len();
                    return start..self.text.ceil_char_boundary(start + 1);
                }
            }
        }
    }

    /// The number of the line that holds a byte, from 1, and the line's range.
    pub fn line(&self, offset: usize) -> (usize, Range<usize>) {
        let starts = self.line_starts.get_or_init(|| {
            std::iter::once(0)
                .chain(self.text.match_indices('\n').map(|(at, _)| at + 1))
                .collect()
        });
        let number = starts.partition_point(|&start| start <= offset);
        let (start, next) = (
            starts[number - 1],
            starts.get(number).copied().unwrap_or(self.text.len()),
        );
        (
            number,
            start..start + self.text[start..next].trim_end_matches(['\r', '\n']).len(),
        )
    }

    /// The line and the column in characters, both from 1.
    pub fn position(&self, offset: usize) -> (usize, usize) {
        let (number, line) = self.line(offset);
        (number, self.text[line.start..offset].chars().count() + 1)
    }
}

/// Parsed keys borrow from the text, so their addresses give their places.
fn json_spans(text: &str) -> Spans {
    fn walk(json: Json, text: &str, pointer: &mut String, spans: &mut Spans) {
        let span_of = |key: &str| {
            let start = (key.as_ptr() as usize).checked_sub(text.as_ptr() as usize + 1)?;
            (start + key.len() + 2 <= text.len()).then(|| start..start + key.len() + 2)
        };
        let items = json.items().iter().enumerate().map(|(index, &item)| {
            (
                index.to_string(),
                item.members().first().map(|first| first.0),
                item,
            )
        });
        for (step, key, value) in json
            .members()
            .iter()
            .map(|&(key, value)| (key.to_owned(), Some(key), value))
            .chain(items)
        {
            let length = pointer.len();
            push_step(pointer, &step);
            spans.extend(key.and_then(span_of).map(|span| (pointer.clone(), span)));
            walk(value, text, pointer, spans);
            pointer.truncate(length);
        }
    }
    let (arena, mut spans) = (Arena::new(), Spans::new());
    Json::parse(&arena, text)
        .into_iter()
        .for_each(|json| walk(json, text, &mut String::new(), &mut spans));
    spans
}

fn yaml_spans(text: &str) -> Spans {
    /// An open collection: its pointer, and the key or index that its next value gets.
    enum Open {
        Map(String, Option<String>),
        List(String, usize),
    }
    let offsets: Vec<usize> = text
        .char_indices()
        .map(|(at, _)| at)
        .chain([text.len()])
        .collect();
    let (mut spans, mut open) = (Spans::new(), Vec::new());
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        let [start, end] =
            [span.start, span.end].map(|marker| offsets[marker.index().min(offsets.len() - 1)]);
        let pointer = match (&event, open.last_mut()) {
            (Event::MappingEnd { .. } | Event::SequenceEnd { .. }, _) => {
                open.pop();
                continue;
            }
            (Event::Scalar { value: key, .. }, Some(Open::Map(parent, pending @ None))) => {
                push_step(pending.insert(parent.clone()), key);
                spans.entry(parent.clone()).or_insert(start..end);
                spans.extend(pending.clone().map(|pointer| (pointer, start..end)));
                continue;
            }
            (
                Event::Scalar { .. }
                | Event::Alias { .. }
                | Event::MappingStart { .. }
                | Event::SequenceStart { .. },
                parent,
            ) => match parent {
                Some(Open::Map(_, pending)) => pending.take().unwrap_or_default(),
                Some(Open::List(parent, next)) => {
                    format!("{parent}/{}", std::mem::replace(next, *next + 1))
                }
                None => String::new(),
            },
            _ => continue,
        };
        match event {
            Event::MappingStart { .. } => open.push(Open::Map(pointer, None)),
            Event::SequenceStart { .. } => open.push(Open::List(pointer, 0)),
            _ => {}
        }
    }
    spans
}
