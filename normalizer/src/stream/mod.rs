//! Reading a reply while it arrives.

mod builder;
mod frame;
mod held;
mod partial;
mod printer;
mod text;
mod tokens;

use serde_json::Value;

use builder::Builder;
pub use partial::Patch;
pub use text::TextStream;
use tokens::{Token, Tokenizer};

use crate::compiled::{Compiled, Mapped};
use crate::repair::Branch;
use crate::reply::{
    DecodeError, Decoded, Landmark, Layer, MAX_REPLY_BYTES, Scanner, Setting, Text,
};
use crate::types::Types;

/// The most bytes that one character has in UTF-8.
const MAX_CHARACTER_BYTES: usize = 4;

/// Decodes one reply from its pieces, which may split anything, a character or an escape included.
///
/// Partial values are in the user's shape, and are not validated. The final value is the one that
/// [`Compiled::decode`] gives for the whole text.
pub struct StreamDecoder {
    compiled: Compiled,
    text: String,
    /// The first bytes of a character whose rest is to come.
    split_character: Vec<u8>,
    scanner: Scanner,
    /// The JSON that the scanner has found, while it is being read.
    reading: Option<Reading>,
    /// The value that the builder holds, until a likelier one comes.
    shown: Option<Shown>,
    builder: Builder,
    /// Whether the caller has asked for an element.
    gives_elements: bool,
    elements_taken: usize,
}

impl std::fmt::Debug for StreamDecoder {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("StreamDecoder")
            .field("bytes_read", &self.text.len())
            .field("partial", &self.partial())
            .finish_non_exhaustive()
    }
}

/// A JSON value of the reply that has started, and not yet ended.
struct Reading {
    tokenizer: Tokenizer,
    /// How much of the text has been read.
    at: usize,
    /// Unset for a value that is only passed over.
    is_shown: bool,
}

/// Where the value that the caller sees stands in the reply.
#[derive(Clone, Copy)]
struct Shown {
    setting: Setting,
    /// Whether only reasoning came before it. After prose it may be an example or a draft.
    is_first: bool,
    start: usize,
    /// Where it ends. `None` while it is open, and for good after a surprise.
    end: Option<usize>,
}

impl Compiled {
    /// Starts to read a reply in pieces.
    ///
    /// ```
    /// # use schemalect_normalizer::{Compiled, Dialect, Role, Treatment};
    /// # use serde_json::json;
    /// # let dialect = Dialect::new(Role::Output, Treatment::Enforced, []);
    /// let schema = json!({"type": "object", "properties": {"note": {"type": "string"}}});
    /// let compiled = Compiled::new(&schema, &dialect)?;
    /// let mut stream = compiled.stream();
    /// stream.push(r#"{"note": "Hel"#)?;
    /// assert_eq!(stream.partial(), Some(&json!({"note": "Hel"})));
    /// stream.push(r#"lo"}"#)?;
    /// assert_eq!(stream.finish()?.value, json!({"note": "Hello"}));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn stream(&self) -> StreamDecoder {
        StreamDecoder {
            compiled: self.clone(),
            text: String::new(),
            split_character: Vec::new(),
            scanner: Scanner::default(),
            reading: None,
            shown: None,
            builder: Builder::default(),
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
        self.split_character.extend_from_slice(piece.as_ref());
        let first_chunk = self.split_character.utf8_chunks().next();
        let valid = first_chunk.map_or("", |chunk| chunk.valid());
        self.text.push_str(valid);
        self.split_character.drain(..valid.len());
        if self.split_character.len() >= MAX_CHARACTER_BYTES {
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
        match self.scanner.next(Text::Growing(&self.text)) {
            Some(Landmark::Value { start, setting }) => self.start_value(start, setting),
            Some(Landmark::ReasoningEnded) if self.elements_taken == 0 => self.shown = None,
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
            tokenizer: Tokenizer::default(),
            at: start,
            is_shown,
        });
    }

    /// Reads on in the open value, and returns whether it has ended.
    fn read_value(&mut self) -> bool {
        let Some(reading) = &mut self.reading else {
            return false;
        };
        let root = Some(self.compiled.program().wire.root);
        let mut build = |token: Token| {
            // After a surprise the value is only passed over, and the whole reply decides.
            if reading.is_shown && self.builder.take(token, &self.compiled, root).is_err() {
                reading.is_shown = false;
            }
        };
        match reading.tokenizer.push(&self.text[reading.at..], &mut build) {
            Some(_) if !reading.tokenizer.is_done() => {
                reading.at = self.text.len();
                return false;
            }
            Some(rest) => {
                let end = self.text.len() - rest.len();
                self.scanner.resume(end, 0);
                if reading.is_shown
                    && let Some(shown) = &mut self.shown
                {
                    shown.end = Some(end);
                }
            }
            None => {
                let next_character = self.text.ceil_char_boundary(reading.at + 1);
                self.scanner.resume(next_character, 0);
            }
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

    /// What the string that is still open has gained since the last call, as an `append` to its path.
    ///
    /// It is a preview, and no JSON Patch: the string's `add` comes all the same when it closes.
    pub fn take_growth(&mut self) -> Option<Patch> {
        self.builder.partial.take_growth()
    }

    /// For a schema from [`Compiled::array_of`]: the next element that has closed, validated.
    ///
    /// A list that comes after prose may be an example, so its elements wait for
    /// [`finish`](Self::finish).
    ///
    /// ```
    /// # use schemalect_normalizer::{Compiled, Dialect, Role, Treatment};
    /// # use serde_json::json;
    /// # let dialect = Dialect::new(Role::Output, Treatment::Enforced, []);
    /// let mut stream = Compiled::array_of(r#"{"type": "integer"}"#, &dialect)?.stream();
    /// stream.push("[10, 2")?;
    /// assert_eq!(stream.next_element().unwrap()?.value, json!(10));
    /// assert!(stream.next_element().is_none());
    /// stream.push("0]")?;
    /// assert_eq!(stream.next_element().unwrap()?.value, json!(20));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn next_element(&mut self) -> Option<Result<Decoded, DecodeError>> {
        self.gives_elements = true;
        if !self.shown?.is_first {
            return None;
        }
        let partial = &self.builder.partial;
        let items = partial.root.as_ref()?.as_array()?;
        let index = self.elements_taken;
        let element = items.get(index)?;
        let is_still_open = index + 1 == items.len() && partial.depth > 1;
        if is_still_open {
            return None;
        }
        self.elements_taken += 1;
        Some(self.validate_element(element, index))
    }

    /// Validates an element as a list of one, and corrects the paths to its real index.
    fn validate_element(&self, element: &Value, index: usize) -> Result<Decoded, DecodeError> {
        let renumber = |path: &mut String| *path = path.replacen("/0", &format!("/{index}"), 1);
        let as_element = |mut list: Decoded| {
            for repair in &mut list.repairs {
                renumber(&mut repair.path);
            }
            list.value = list.value[0].take();
            list.branches = branches_under(&self.builder.branches, index);
            list
        };
        let list_of_one = Mapped {
            value: Value::Array(vec![element.clone()]),
            ..Mapped::default()
        };
        match self.compiled.conclude(list_of_one, "") {
            Ok(list) => Ok(as_element(list)),
            Err(mut error) => {
                for field in &mut error.errors {
                    renumber(&mut field.path);
                }
                error.invalid = error.invalid.map(|list| Box::new(as_element(*list)));
                Err(error)
            }
        }
    }

    /// Ends the reply, and validates it. A reply that was cut is an error.
    ///
    /// Afterwards the patches and elements that are still due can be taken.
    pub fn finish(&mut self) -> Result<Decoded, DecodeError> {
        if !self.split_character.is_empty() {
            return Err(self.failure(Layer::Parse, "the reply ends inside a character"));
        }
        let streamed = self.streamed_answer();
        let is_up_to_date = streamed
            .as_ref()
            .is_some_and(|decoded| decoded.repairs.is_empty());
        let result = streamed.map_or_else(|| self.compiled.decode(&self.text), Ok);
        if is_up_to_date || !self.is_followed() {
            return result;
        }
        match result {
            Ok(decoded) => {
                self.catch_up(&decoded)?;
                Ok(decoded)
            }
            Err(mut error) => {
                // If the invalid value is not what was streamed, no receiver should get it.
                if let Some(invalid) = &error.invalid
                    && self.catch_up(invalid).is_err()
                {
                    error.invalid = None;
                }
                Err(error)
            }
        }
    }

    /// Whether the caller takes patches or elements, and so needs the partial value to the end.
    fn is_followed(&self) -> bool {
        self.builder.partial.patches.is_some() || self.gives_elements
    }

    /// The streamed value, if it is valid and all that the reply holds. That saves a second read.
    fn streamed_answer(&mut self) -> Option<Decoded> {
        let Shown { start, end, .. } = self.shown?;
        if !self.text[..start].trim().is_empty() || !self.text[end?..].trim().is_empty() {
            return None;
        }
        let value = if self.is_followed() {
            self.builder.partial.root.clone()?
        } else {
            self.builder.partial.root.take()?
        };
        if self.builder.has_guessed
            || self.compiled.expected().needs_a_look(&value)
            || self.compiled.names_streamed_branches()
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
        let count_given = std::mem::take(&mut self.elements_taken);
        for index in 0..count_given {
            let given = match self.next_element() {
                Some(Ok(element)) => Some(element.value),
                Some(Err(error)) => error.invalid.map(|element| element.value),
                None => None,
            };
            if given.as_ref() != value.get(index) {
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
        self.builder.partial.settle(value);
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
