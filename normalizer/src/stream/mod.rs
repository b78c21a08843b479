//! Reading a reply while it arrives.

mod builder;
mod partial;
mod tokens;

use serde_json::Value;

pub use partial::Patch;

use crate::compiled::{Compiled, Mapped};
use crate::repair::Branch;
use crate::reply::{DecodeError, Decoded, Found, Layer, MAX_REPLY_BYTES, Scanner, Setting};
use crate::types::Types;

/// Decodes one reply from its pieces, which may split anything, a character or an escape included.
///
/// Partial values are in the user's shape, and are not validated. The final value is the one that
/// [`Compiled::decode`] gives for the whole text.
pub struct StreamDecoder {
    compiled: Compiled,
    text: String,
    /// The first bytes of a character whose rest is to come.
    split: Vec<u8>,
    scanner: Scanner,
    /// The JSON that the scanner has found, while it is being read.
    reading: Option<Reading>,
    /// The value that the builder holds, until a likelier one comes.
    shown: Option<Shown>,
    builder: builder::Builder,
    gives_elements: bool,
    elements_taken: usize,
}

struct Reading {
    tokenizer: tokens::Tokenizer,
    /// How much of the text has been read.
    at: usize,
    /// Unset for a value that is only passed over.
    is_shown: bool,
}

#[derive(Clone, Copy)]
struct Shown {
    setting: Setting,
    /// Whether only reasoning came before it. After prose it may be an example or a draft.
    is_first: bool,
    start: usize,
    /// Where it ends, once it has, with no surprise in it.
    end: Option<usize>,
}

impl Compiled {
    /// Starts to read a reply in pieces.
    pub fn stream(&self) -> StreamDecoder {
        StreamDecoder {
            compiled: self.clone(),
            text: String::new(),
            split: Vec::new(),
            scanner: Scanner::default(),
            reading: None,
            shown: None,
            builder: builder::Builder::default(),
            gives_elements: false,
            elements_taken: 0,
        }
    }
}

impl StreamDecoder {
    /// From now on, collects JSON Patch operations that build the value, a string once it closes.
    pub fn collect_patches(&mut self) {
        self.builder.partial.patches.get_or_insert_default();
    }

    /// Takes the next piece. Only text that is no UTF-8, or is past the size limit, fails here.
    pub fn push(&mut self, piece: impl AsRef<[u8]>) -> Result<(), DecodeError> {
        if self.text.len() + piece.as_ref().len() > MAX_REPLY_BYTES {
            return Err(DecodeError::too_long());
        }
        self.split.extend_from_slice(piece.as_ref());
        let (whole, rest) = self.split.utf8_chunks().next().map_or(("", 0), |chunk| {
            (chunk.valid(), self.split.len() - chunk.valid().len())
        });
        self.text.push_str(whole);
        self.split.drain(..self.split.len() - rest);
        if rest >= 4 {
            return Err(self.failure(Layer::Parse, "the reply is not UTF-8"));
        }
        while self.step() {}
        Ok(())
    }

    /// Returns whether there may be more to do with the text so far.
    fn step(&mut self) -> bool {
        if self.reading.is_some() {
            return self.read_value();
        }
        match self.scanner.next(&self.text, false) {
            Some(Found::Value { start, setting }) => self.start_value(start, setting),
            Some(Found::ReasoningEnded) if self.elements_taken == 0 => self.shown = None,
            Some(_) => {}
            None => return false,
        }
        true
    }

    fn start_value(&mut self, start: usize, setting: Setting) {
        let kind = match self.text.as_bytes()[start] {
            b'{' => Types::OBJECT,
            b'[' => Types::ARRAY,
            _ => return self.scanner.resume(start + 1, 0),
        };
        // Within a sentence, a list is most often a citation.
        let is_citation = kind == Types::ARRAY
            && setting == Setting::Prose
            && !self.text[..start].ends_with('\n');
        let is_likelier = self
            .shown
            .is_none_or(|shown| shown.setting == Setting::Prose && setting == Setting::Fenced);
        let is_shown = is_likelier && !is_citation && self.compiled.expected().takes(kind);
        if is_shown {
            self.builder.restart();
            self.shown = Some(Shown {
                setting,
                is_first: !self.scanner.has_text(),
                start,
                end: None,
            });
        }
        self.reading = Some(Reading {
            tokenizer: tokens::Tokenizer::default(),
            at: start,
            is_shown,
        });
    }

    fn read_value(&mut self) -> bool {
        let Some(reading) = &mut self.reading else {
            return false;
        };
        let root = Some(self.compiled.program().wire.root);
        let mut is_shown = reading.is_shown;
        let left = reading
            .tokenizer
            .push(&self.text[reading.at..], &mut |token| {
                // After a surprise the value is only passed over, and the whole reply decides.
                is_shown = is_shown && self.builder.take(token, &self.compiled, root).is_some();
                Some(())
            });
        reading.is_shown = is_shown;
        match left {
            Some(_) if !reading.tokenizer.is_done() => {
                reading.at = self.text.len();
                return false;
            }
            Some(left) => {
                let end = self.text.len() - left.len();
                self.scanner.resume(end, 0);
                if let Some(shown) = self.shown.as_mut().filter(|_| is_shown) {
                    shown.end = Some(end);
                }
            }
            None => self
                .scanner
                .resume(self.text.ceil_char_boundary(reading.at + 1), 0),
        }
        self.reading = None;
        true
    }

    /// The value so far. It grows in place, so this costs nothing.
    pub fn partial(&self) -> Option<&Value> {
        self.builder.partial.root.as_ref()
    }

    /// The operations since the last call. See [`collect_patches`](Self::collect_patches).
    pub fn take_patches(&mut self) -> Vec<Patch> {
        self.builder
            .partial
            .patches
            .as_mut()
            .map(std::mem::take)
            .unwrap_or_default()
    }

    /// For a schema from [`Compiled::array_of`]: the next element that has closed, validated.
    ///
    /// A list that comes after prose may be an example, so its elements wait for [`finish`](Self::finish).
    pub fn next_element(&mut self) -> Option<Result<Decoded, DecodeError>> {
        self.gives_elements = true;
        self.shown.filter(|shown| shown.is_first)?;
        let items = self.builder.partial.root.as_ref()?.as_array()?;
        let closed = items.len() - usize::from(self.builder.partial.depth > 1);
        let index = self.elements_taken;
        let value = Value::Array(vec![items[..closed].get(index)?.clone()]);
        self.elements_taken += 1;
        let renumber = |path: &mut String| *path = path.replacen("/0", &format!("/{index}"), 1);
        let as_element = |mut alone: Decoded| {
            for repair in &mut alone.repairs {
                renumber(&mut repair.path);
            }
            alone.value = alone.value[0].take();
            alone.branches = branches_under(&self.builder.branches, index);
            alone
        };
        Some(
            self.compiled
                .conclude(
                    Mapped {
                        value,
                        ..Mapped::default()
                    },
                    "",
                )
                .map(as_element)
                .map_err(|mut error| {
                    for field in &mut error.errors {
                        renumber(&mut field.path);
                    }
                    DecodeError {
                        invalid: error.invalid.map(|alone| Box::new(as_element(*alone))),
                        ..error
                    }
                }),
        )
    }

    /// Ends the reply, and validates it. A reply that was cut is an error.
    ///
    /// Afterwards the patches and elements that are still due can be taken.
    pub fn finish(&mut self) -> Result<Decoded, DecodeError> {
        if !self.split.is_empty() {
            return Err(self.failure(Layer::Parse, "the reply ends inside a character"));
        }
        let is_followed = self.builder.partial.patches.is_some() || self.gives_elements;
        let streamed = self.streamed_answer(is_followed);
        let is_up_to_date = streamed
            .as_ref()
            .is_some_and(|decoded| decoded.repairs.is_empty());
        let result = streamed.map_or_else(|| self.compiled.decode(&self.text), Ok);
        let last = result
            .as_ref()
            .map_or_else(|error| error.invalid.as_deref(), Some);
        if let Some(last) = last.filter(|_| is_followed && !is_up_to_date) {
            let caught_up = self.catch_up(last);
            // An invalid reply keeps its own errors, but is no value for a receiver either.
            return match caught_up {
                Ok(()) => result,
                Err(mismatch) => Err(result.err().map_or(mismatch, |error| DecodeError {
                    invalid: None,
                    ..error
                })),
            };
        }
        result
    }

    /// The streamed value, if it is all that the reply holds and is valid. It need not be read again.
    fn streamed_answer(&mut self, is_followed: bool) -> Option<Decoded> {
        let Shown { start, end, .. } = self.shown?;
        if !self.text[..start].trim().is_empty() || !self.text[end?..].trim().is_empty() {
            return None;
        }
        let root = &mut self.builder.partial.root;
        let value = if is_followed {
            root.clone()
        } else {
            root.take()
        }?;
        if self.compiled.expected().needs_a_look(&value) || self.compiled.names_streamed_branches()
        {
            return None;
        }
        let mapped = Mapped {
            value,
            branches: self.builder.branches.clone(),
            ..Mapped::default()
        };
        self.compiled.conclude(mapped, &self.text).ok()
    }

    /// Makes the partial value the final one, where repairs or a surprise set them apart.
    fn catch_up(&mut self, last: &Decoded) -> Result<(), DecodeError> {
        let value = &last.value;
        let given = std::mem::take(&mut self.elements_taken);
        for expected in (0..given).map(|index| value.get(index)) {
            let element = self.next_element().and_then(|element| {
                element.map_or_else(|error| error.invalid.map(|boxed| *boxed), Some)
            });
            if element.map(|element| element.value).as_ref() != expected {
                return Err(self.failure(
                    Layer::Extract,
                    "the elements that were streamed are not those of the answer",
                ));
            }
        }
        self.shown = Some(Shown {
            setting: Setting::Opening,
            is_first: true,
            start: 0,
            end: None,
        });
        self.builder.branches.clone_from(&last.branches);
        let partial = &mut self.builder.partial;
        if let Some(patches) = partial
            .patches
            .as_mut()
            .filter(|_| partial.depth > 0 || partial.root.as_ref() != Some(value))
        {
            patches.push(Patch {
                op: if partial.root.is_some() {
                    "replace"
                } else {
                    "add"
                },
                path: String::new(),
                value: value.clone(),
            });
        }
        (partial.root, partial.depth) = (Some(value.clone()), 0);
        Ok(())
    }

    fn failure(&self, layer: Layer, message: &str) -> DecodeError {
        DecodeError::of_whole(layer, message, &self.text)
    }
}

/// The branches within one element. They come in the order of the elements.
fn branches_under(branches: &[Branch], index: usize) -> Vec<Branch> {
    let element_of = |branch: &Branch| {
        branch
            .path
            .split('/')
            .nth(1)
            .and_then(|step| step.parse::<usize>().ok())
    };
    let first = branches.partition_point(|branch| element_of(branch) < Some(index));
    branches[first..]
        .iter()
        .take_while(|branch| element_of(branch) == Some(index))
        .cloned()
        .collect()
}
