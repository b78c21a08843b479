//! From a reply's pieces to pieces of JSON text in the user's shape.

use serde_json::Value;

use super::builder::Builder;
use super::printer::Printer;
use super::tokens::{Token, Tokenizer};
use crate::compiled::Compiled;
use crate::reply::{DecodeError, Decoded, Layer, MAX_REPLY_BYTES};

/// The most bytes that may come before a value that is streamed, as white space or a fence.
const MAX_LEAD_BYTES: usize = 64;

/// Rewrites one reply while it arrives, for a receiver that parses the text itself.
///
/// The pieces add up to the value that [`Compiled::decode`] gives, to its
/// [`invalid`](DecodeError::invalid) one, or else to the reply as it came. Where text that is out
/// stands in the way of that, the result is an error, and the text is the unrepaired value or no JSON.
pub struct TextStream {
    compiled: Compiled,
    reply: String,
    state: State,
    builder: Builder,
    /// How many bytes of the printed text the caller has.
    given: usize,
}

enum State {
    /// No more than white space and the start of a fence has come.
    Before,
    /// The reply opens with JSON, which has been read up to `at`.
    Reading {
        tokenizer: Tokenizer,
        at: usize,
        is_followed: bool,
    },
    /// That JSON ended at `end`, and has gone out whole.
    After {
        end: usize,
        result: Result<Decoded, DecodeError>,
    },
    /// Only the whole reply can tell its value.
    Waiting,
}

/// Whether a value's text came to an end, sound or not.
#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Reached,
    Cut,
}

impl std::fmt::Debug for TextStream {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("TextStream")
            .field("bytes_read", &self.reply.len())
            .finish_non_exhaustive()
    }
}

impl Compiled {
    /// Starts to rewrite a reply in pieces.
    ///
    /// ```
    /// # use schemalect_normalizer::{Compiled, Dialect, Fact, Role, Treatment};
    /// # use serde_json::json;
    /// # let facts: Vec<Fact> = serde_json::from_value(json!([{"verdict": "rejected",
    /// #     "about": ["optional-property"], "evidence": "example", "date": "2027-01"}]))?;
    /// # let dialect = Dialect::new(Role::Output, Treatment::Enforced, [&facts[..]]);
    /// // This dialect takes no optional properties.
    /// let schema = json!({"type": "object", "properties": {"tag": {"type": "string"}, "note": {"type": "string"}}});
    /// let mut stream = Compiled::new(&schema, &dialect)?.text_stream();
    /// assert_eq!(stream.push(r#"{"tag": null, "note": "Hel"#), r#"{"note":"Hel"#);
    /// assert_eq!(stream.push(r#"lo"}"#), r#"lo"}"#);
    /// let (rest, result) = stream.finish();
    /// assert_eq!((&*rest, result?.value), ("", json!({"note": "Hello"})));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn text_stream(&self) -> TextStream {
        let mut builder = Builder::default();
        builder.partial.printer = Some(Printer::default());
        TextStream {
            compiled: self.clone(),
            reply: String::new(),
            state: State::Before,
            builder,
            given: 0,
        }
    }
}

impl TextStream {
    /// Takes the next piece, and gives the text that can go out.
    pub fn push(&mut self, piece: &str) -> String {
        // One piece past the limit is enough for `decode` to refuse the reply.
        if self.reply.len() <= MAX_REPLY_BYTES {
            self.reply += piece;
        }
        if matches!(self.state, State::Before) {
            self.state = state_at_start(&self.reply);
        }
        if let Some(end) = self.read_on() {
            let result = self.conclude(end, Ending::Reached);
            self.state = State::After { end, result };
        }
        self.take_text()
    }

    /// The reply so far, as it came.
    pub fn raw(&self) -> &str {
        &self.reply
    }

    /// Ends the reply. It gives the rest of the text, and what the whole text is worth.
    pub fn finish(mut self) -> (String, Result<Decoded, DecodeError>) {
        let (end, result) = match std::mem::replace(&mut self.state, State::Waiting) {
            State::After { end, result } => (end, result),
            state => {
                let is_open = matches!(state, State::Reading { .. });
                let ending = if is_open {
                    Ending::Cut
                } else {
                    Ending::Reached
                };
                let result = self.conclude(self.reply.len(), ending);
                return (self.take_text(), result);
            }
        };
        let tail = &self.reply[end..];
        if tail.trim().is_empty() {
            return (String::new(), result);
        }
        let whole = self.compiled.decode(&self.reply);
        if value_in(&whole).is_some() && value_in(&whole) == value_in(&result) {
            return (String::new(), whole);
        }
        // With the tail, the receiver fails on the reply as it would have without us.
        let message = "more follows the value that was streamed";
        let error = DecodeError::of_whole(Layer::Extract, message, &self.reply);
        (tail.to_owned(), whole.and(Err(error)))
    }

    /// Reads on in the open value, and gives its end if it has come and can be judged alone.
    fn read_on(&mut self) -> Option<usize> {
        let State::Reading {
            tokenizer,
            at,
            is_followed,
        } = &mut self.state
        else {
            return None;
        };
        let root = Some(self.compiled.program().wire.root);
        let rest = tokenizer.push(&self.reply[*at..], &mut |token: Token| {
            *is_followed = *is_followed && self.builder.take(token, &self.compiled, root).is_ok();
        });
        let Some(rest) = rest else {
            self.state = State::Waiting;
            return None;
        };
        *at = self.reply.len() - rest.len();
        tokenizer.is_done().then_some(*at)
    }

    /// Decodes the reply up to `end`, and prints what is left to print.
    fn conclude(&mut self, end: usize, ending: Ending) -> Result<Decoded, DecodeError> {
        let reply = &self.reply[..end];
        let result = self.compiled.decode(reply);
        let was_followed = self.builder.partial.depth == 0;
        let printer = self.builder.partial.printer.get_or_insert_default();
        // As the receiver would read it, which takes the last of two members with one key.
        let written = reply.parse::<Value>().ok();
        let value = value_in(&result);
        if self.given == 0 {
            // Nothing is out yet, so a reply that has no other form keeps its bytes.
            let other_form = value.filter(|&value| written.as_ref() != Some(value));
            printer.text = other_form.map_or_else(|| reply.to_owned(), Value::to_string);
            return result;
        }
        let Some(value) = value else {
            let is_as_it_came = printer.go_on_as(reply)
                || written.is_some_and(|written| printer.finish_as(&written));
            if !is_as_it_came && ending != Ending::Cut {
                printer.spoil();
            }
            return result;
        };
        if printer.finish_as(value) {
            return result;
        }
        if was_followed {
            printer.close_root();
        } else {
            printer.spoil();
        }
        let message = "the value needs a repair of text that had gone out already";
        Err(DecodeError::of_whole(Layer::Validate, message, reply))
    }

    fn take_text(&mut self) -> String {
        let printed = self
            .builder
            .partial
            .printer
            .as_ref()
            .map_or("", |printer| &printer.text);
        let fresh = printed[self.given..].to_owned();
        self.given = printed.len();
        fresh
    }
}

/// A value after prose or reasoning may be an example or a draft, so only one that opens is read.
fn state_at_start(reply: &str) -> State {
    let lead = &reply[..reply.floor_char_boundary(MAX_LEAD_BYTES)];
    match lead.find(['{', '[']) {
        Some(at) if matches!(lead[..at].trim(), "" | "```" | "```json") => State::Reading {
            tokenizer: Tokenizer::default(),
            at,
            is_followed: true,
        },
        None if reply.len() < MAX_LEAD_BYTES => State::Before,
        _ => State::Waiting,
    }
}

/// The value that a receiver gets: the valid one, or else the one that only fails validation.
fn value_in(result: &Result<Decoded, DecodeError>) -> Option<&Value> {
    match result {
        Ok(decoded) => Some(&decoded.value),
        Err(error) => error.invalid.as_ref().map(|decoded| &decoded.value),
    }
}
