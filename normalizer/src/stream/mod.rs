//! Reading a reply while it arrives.

mod builder;
mod partial;
mod tokens;

use serde_json::Value;

pub use partial::Patch;

use crate::compiled::Compiled;
use crate::error::{DecodeError, FieldError, Layer};
use crate::reply::{Decoded, REASONING_TAGS};
use crate::schema::Types;

/// Decodes one reply from its pieces, which may split anything, a character or an escape included.
///
/// Partial values are in the user's shape, and are not validated. The final value is the one that
/// [`Compiled::decode`] gives for the whole text.
pub struct StreamDecoder {
    compiled: Compiled,
    text: String,
    /// The first bytes of a character whose rest is to come.
    split: Vec<u8>,
    /// How much of the text has been looked at.
    read: usize,
    phase: Phase,
    /// Whether the text so far is one JSON value and nothing else, with no surprise in it.
    is_clean: bool,
    tokenizer: tokens::Tokenizer,
    builder: builder::Builder,
    gives_elements: bool,
    elements_taken: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Phase {
    Before,
    Reasoning(&'static str),
    Value,
    After,
}

impl Compiled {
    /// Starts to read a reply in pieces.
    pub fn stream(&self) -> StreamDecoder {
        let (text, split, tokenizer, builder) = Default::default();
        StreamDecoder {
            compiled: self.clone(),
            text,
            split,
            read: 0,
            phase: Phase::Before,
            is_clean: true,
            tokenizer,
            builder,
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
        if self.text.len() + piece.as_ref().len() > crate::MAX_REPLY_BYTES {
            return Err(DecodeError::too_long());
        }
        self.split.extend_from_slice(piece.as_ref());
        let (whole, rest) = self
            .split
            .utf8_chunks()
            .next()
            .map_or(("", 0), |chunk| (chunk.valid(), self.split.len() - chunk.valid().len()));
        self.text.push_str(whole);
        self.split.drain(..self.split.len() - rest);
        if rest >= 4 {
            return Err(self.failure(Layer::Parse, "the reply is not UTF-8"));
        }
        while self.read < self.text.len() && self.step() {}
        Ok(())
    }

    /// Returns whether it got further.
    fn step(&mut self) -> bool {
        let (rest, compiled) = (&self.text[self.read..], &self.compiled);
        let root = compiled.program().root;
        let (phase, passed) = match self.phase {
            Phase::Before => {
                let types = compiled.program().tree.types_of(root);
                let opens = |letter| {
                    letter == '<'
                        || letter == '{' && types.meets(Types::OBJECT)
                        || letter == '[' && types.meets(Types::ARRAY)
                };
                match (rest.find(opens), rest.strip_prefix('<')) {
                    (Some(0), None) => (Phase::Value, 0),
                    (Some(0), Some(tag)) if tag.len() < 12 && !tag.contains('>') => return false,
                    (Some(0), Some(tag)) => (
                        REASONING_TAGS
                            .iter()
                            .find(|name| tag.starts_with(*name))
                            .map_or(Phase::Before, |name| Phase::Reasoning(name)),
                        1,
                    ),
                    (start, _) => (Phase::Before, start.unwrap_or(rest.len())),
                }
            }
            Phase::Reasoning(name) => match rest.find(&format!("</{name}>")) {
                Some(end) => (Phase::Before, end + 1),
                None => (self.phase, rest.floor_char_boundary(rest.len().saturating_sub(name.len() + 2))),
            },
            Phase::Value => {
                match self.tokenizer.push(rest, &mut |token| self.builder.take(token, compiled, Some(root))) {
                    Some(left) => (
                        if self.tokenizer.is_done() { Phase::After } else { Phase::Value },
                        rest.len() - left.len(),
                    ),
                    None => {
                        self.is_clean = false;
                        (Phase::After, rest.len())
                    }
                }
            }
            Phase::After => (Phase::After, rest.len()),
        };
        self.is_clean &= self.phase == Phase::Value || rest[..passed].trim_ascii().is_empty();
        self.read += passed;
        std::mem::replace(&mut self.phase, phase) != phase || passed > 0
    }

    /// The value so far. It grows in place, so this costs nothing.
    pub fn partial(&self) -> Option<&Value> {
        self.builder.partial.root.as_ref()
    }

    /// The operations since the last call. See [`collect_patches`](Self::collect_patches).
    pub fn take_patches(&mut self) -> Vec<Patch> {
        self.builder.partial.patches.as_mut().map(std::mem::take).unwrap_or_default()
    }

    /// For a schema from [`Compiled::array_of`]: the next element that has closed, validated.
    pub fn next_element(&mut self) -> Option<Result<Decoded, DecodeError>> {
        self.gives_elements = true;
        let items = self.builder.partial.root.as_ref()?.as_array()?;
        let closed = items.len() - usize::from(self.builder.partial.depth > 1);
        let index = self.elements_taken;
        let alone = Value::Array(vec![items[..closed].get(index)?.clone()]);
        self.elements_taken += 1;
        let renumber = |path: &mut String| *path = path.replacen("/0", &format!("/{index}"), 1);
        Some(match self.compiled.sealed(alone, Vec::new(), Vec::new()) {
            Ok((mut alone, mut repairs)) => {
                repairs.iter_mut().for_each(|repair| renumber(&mut repair.path));
                Ok(Decoded { value: alone[0].take(), repairs, raw: String::new() })
            }
            Err(mut errors) => {
                errors.iter_mut().for_each(|error| renumber(&mut error.path));
                Err(DecodeError { layer: Layer::Validate, errors, raw: self.text.clone() })
            }
        })
    }

    /// Ends the reply, and validates it. A reply that was cut is an error.
    ///
    /// Afterwards the patches and elements that are still due can be taken.
    pub fn finish(&mut self) -> Result<Decoded, DecodeError> {
        if !self.split.is_empty() {
            return Err(self.failure(Layer::Parse, "the reply ends inside a character"));
        }
        let is_complete = self.is_clean && self.phase == Phase::After && self.read == self.text.len();
        let partial = &mut self.builder.partial;
        let is_followed = partial.patches.is_some() || self.gives_elements;
        let streamed = if is_followed { partial.root.clone() } else { partial.root.take() };
        let valid = streamed
            .filter(|_| is_complete)
            .and_then(|value| self.compiled.sealed(value, Vec::new(), Vec::new()).ok());
        let decoded = match valid {
            Some((value, repairs)) => Decoded { value, repairs, raw: self.text.clone() },
            None => self.compiled.decode(&self.text)?,
        };
        if is_followed && (!is_complete || !decoded.repairs.is_empty()) {
            self.catch_up(&decoded.value)?;
        }
        Ok(decoded)
    }

    /// Makes the partial value the final one, where repairs or a surprise set them apart.
    fn catch_up(&mut self, value: &Value) -> Result<(), DecodeError> {
        let given = std::mem::take(&mut self.elements_taken);
        for expected in (0..given).map(|index| value.get(index)) {
            if self.next_element().and_then(Result::ok).map(|element| element.value).as_ref() != expected {
                return Err(self
                    .failure(Layer::Extract, "the elements that were streamed are not those of the answer"));
            }
        }
        let partial = &mut self.builder.partial;
        if let Some(patches) =
            partial.patches.as_mut().filter(|_| partial.depth > 0 || partial.root.as_ref() != Some(value))
        {
            patches.push(Patch {
                op: if partial.root.is_some() { "replace" } else { "add" },
                path: String::new(),
                value: value.clone(),
            });
        }
        (partial.root, partial.depth) = (Some(value.clone()), 0);
        Ok(())
    }

    fn failure(&self, layer: Layer, message: &str) -> DecodeError {
        DecodeError { layer, errors: vec![FieldError::new("", message)], raw: self.text.clone() }
    }
}
