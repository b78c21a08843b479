//! Where in a JSON or YAML text each JSON Pointer leads.

use std::collections::HashMap;
use std::ops::Range;

use schemalect_normalizer::{Arena, Json, push_step};
use serde_saphyr::granit_parser::{Event, Parser};

/// The bytes of each key, by the JSON Pointer of its value. An object in an array has no key, so
/// its first key stands for it.
pub(super) type Spans = HashMap<String, Range<usize>>;

/// A text that is not JSON has no spans.
pub(super) fn of_json(text: &str) -> Spans {
    let mut walk = JsonWalk {
        text,
        pointer: String::new(),
        spans: Spans::new(),
    };
    if let Ok(json) = Json::parse(&Arena::new(), text) {
        walk.visit_children(json);
    }
    walk.spans
}

struct JsonWalk<'t> {
    text: &'t str,
    pointer: String,
    spans: Spans,
}

impl JsonWalk<'_> {
    fn visit_children(&mut self, json: Json) {
        for &(key, value) in json.members() {
            self.visit(key, Some(key), value);
        }
        for (index, &item) in json.items().iter().enumerate() {
            let first_key = item.members().first().map(|&(key, _)| key);
            self.visit(&index.to_string(), first_key, item);
        }
    }

    fn visit(&mut self, step: &str, key: Option<&str>, value: Json) {
        let parent_length = self.pointer.len();
        push_step(&mut self.pointer, step);
        if let Some(span) = key.and_then(|key| self.span_with_quotes(key)) {
            self.spans.insert(self.pointer.clone(), span);
        }
        self.visit_children(value);
        self.pointer.truncate(parent_length);
    }

    /// A parsed key is a slice of the text, so its address gives its place. A key with an escape
    /// in it is a copy, and has no span.
    fn span_with_quotes(&self, key: &str) -> Option<Range<usize>> {
        let offset = key.as_ptr().addr().checked_sub(self.text.as_ptr().addr())?;
        let span = offset.checked_sub(1)?..offset + key.len() + 1;
        if span.end > self.text.len() {
            return None;
        }
        Some(span)
    }
}

/// A YAML collection whose end the parser has not reached.
enum Open {
    Map {
        pointer: String,
        /// The pointer of the value that comes next; `None` if a key comes next.
        member: Option<String>,
    },
    List {
        pointer: String,
        next_index: usize,
    },
}

pub(super) fn of_yaml(text: &str) -> Spans {
    // The parser counts characters, and a span counts bytes.
    let offsets: Vec<usize> = text.char_indices().map(|(offset, _)| offset).collect();
    let byte_offset = |index: usize| offsets.get(index).copied().unwrap_or(text.len());
    let mut spans = Spans::new();
    let mut open = Vec::new();
    for (event, span) in Parser::new_from_str(text).map_while(Result::ok) {
        match (event, open.last_mut()) {
            (
                Event::Scalar { value: key, .. },
                Some(Open::Map {
                    pointer,
                    member: member @ None,
                }),
            ) => {
                let key_span = byte_offset(span.start.index())..byte_offset(span.end.index());
                let mut value_pointer = pointer.clone();
                push_step(&mut value_pointer, &key);
                spans.entry(pointer.clone()).or_insert(key_span.clone());
                spans.insert(value_pointer.clone(), key_span);
                *member = Some(value_pointer);
            }
            (Event::Scalar { .. } | Event::Alias { .. }, parent) => {
                start_value(parent);
            }
            (Event::MappingStart { .. }, parent) => {
                let pointer = start_value(parent);
                open.push(Open::Map {
                    pointer,
                    member: None,
                });
            }
            (Event::SequenceStart { .. }, parent) => {
                let pointer = start_value(parent);
                open.push(Open::List {
                    pointer,
                    next_index: 0,
                });
            }
            (Event::MappingEnd { .. } | Event::SequenceEnd { .. }, _) => {
                open.pop();
            }
            _ => {}
        }
    }
    spans
}

/// Moves a collection on by one value, and gives that value's pointer.
fn start_value(parent: Option<&mut Open>) -> String {
    match parent {
        // A key that is no scalar has no pointer.
        Some(Open::Map { member, .. }) => member.take().unwrap_or_default(),
        Some(Open::List {
            pointer,
            next_index,
        }) => {
            let item = format!("{pointer}/{next_index}");
            *next_index += 1;
            item
        }
        None => String::new(),
    }
}
