//! One value of a stream, while its pieces pass.

use schemalect_normalizer::TextStream;
use serde_json::Value;

use crate::rewrite::{Mapping, Reading};

#[derive(Debug)]
pub(super) struct OpenValue {
    /// The tool's namespace and wire name; `None` for the answer.
    call: Option<(String, String)>,
    /// `None` for text that passes as it is.
    stream: Option<TextStream>,
    /// Whether it may yet turn out to be words, which a model with tools says between its calls.
    may_be_words: bool,
    /// The text that has passed as it is.
    passed: String,
}

impl OpenValue {
    pub fn of_answer(mapping: &Mapping) -> Self {
        OpenValue {
            call: None,
            stream: mapping.output.as_ref().map(|schema| schema.text_stream()),
            may_be_words: mapping.has_tools(),
            passed: String::new(),
        }
    }

    pub fn of_call(mapping: &Mapping, namespace: &str, wire_name: &str) -> Self {
        let tool = mapping.tool(namespace, wire_name);
        OpenValue {
            call: Some((namespace.to_owned(), wire_name.to_owned())),
            stream: tool.map(|tool| tool.schema.text_stream()),
            may_be_words: false,
            passed: String::new(),
        }
    }

    pub fn is_call(&self) -> bool {
        self.call.is_some()
    }

    /// Replaces a piece in its event by what can go out.
    pub fn edit(&mut self, piece: Option<&mut Value>) {
        if let Some(Value::String(piece)) = piece {
            *piece = self.push(piece);
        }
    }

    pub fn push(&mut self, piece: &str) -> String {
        let mut text = piece.to_owned();
        if self.may_be_words
            && let Some(first) = piece.trim_start().chars().next()
        {
            self.may_be_words = false;
            if let Some(stream) = self
                .stream
                .take_if(|_| !matches!(first, '{' | '[' | '`' | '"'))
            {
                text.insert_str(0, stream.raw());
            }
        }
        match &mut self.stream {
            Some(stream) => stream.push(piece),
            None => {
                self.passed += &text;
                text
            }
        }
    }

    /// The rest of the text, and what became of the value if there was one.
    pub fn finish(self, mapping: &Mapping) -> (String, Option<Reading>) {
        match (self.stream, self.call) {
            (Some(stream), Some((namespace, name))) => {
                // No arguments are no repair, as in a whole reply.
                let raw = stream.raw();
                if matches!(raw.trim(), "" | "null") {
                    let reading = mapping.read_call(&namespace, &name, raw);
                    let value = reading
                        .as_ref()
                        .and_then(|reading| reading.replacement(raw));
                    return (
                        value.map_or_else(|| raw.to_owned(), Value::to_string),
                        reading,
                    );
                }
                let tool = mapping
                    .tool(&namespace, &name)
                    .map(|tool| tool.name.clone());
                let (rest, result) = stream.finish();
                (rest, Some(Reading { tool, result }))
            }
            (Some(stream), None) if stream.raw().is_empty() => (String::new(), None),
            (Some(stream), None) if mapping.is_words(stream.raw()) => {
                (stream.raw().to_owned(), mapping.read_answer(stream.raw()))
            }
            (Some(stream), None) => {
                let (rest, result) = stream.finish();
                (rest, Some(Reading { tool: None, result }))
            }
            (None, Some((namespace, name))) => (
                String::new(),
                mapping.read_call(&namespace, &name, &self.passed),
            ),
            (None, None) => (String::new(), mapping.read_answer(&self.passed)),
        }
    }
}
