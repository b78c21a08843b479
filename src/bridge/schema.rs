//! Mapping values and replies with a compiled schema.

use schemalect_normalizer::{
    Branch, Change, Compiled, DecodeError, Decoded, DecodedText, EncodeError, FieldError, Keyword,
    Repair, StreamDecoder, parse_value,
};
use serde::Serialize;

use super::{Result, json_text};

/// A compiled schema.
#[derive(Debug)]
pub struct Schema {
    pub(super) compiled: Compiled,
}

/// The options of [`Schema::encode`], as Python and JavaScript pass them.
#[derive(Clone, Copy, Debug)]
pub struct EncodeOptions {
    /// Whether the value comes from a library such as Pydantic or Zod. That library has the last
    /// word on `format` and `pattern`, so they are not checked again.
    pub has_receiver: bool,
}

impl Schema {
    /// The wire schema.
    pub fn wire(&self) -> &str {
        self.compiled.wire_text()
    }

    /// The list of changes.
    pub fn changes(&self) -> String {
        json_text(&self.compiled.changes())
    }

    /// A value in the form in which the model would give it.
    pub fn encode(&self, value: &str, options: EncodeOptions) -> Result<String> {
        let value = parse_value(value).map_err(EncodeError::from)?;
        let forgives = |error: &FieldError| {
            options.has_receiver
                && matches!(error.keyword, Some(Keyword::Format | Keyword::Pattern))
        };
        Ok(json_text(&self.compiled.encode_despite(&value, forgives)?))
    }

    /// Reads a whole reply.
    pub fn decode(&self, reply: &str) -> Result<Answer> {
        Ok(match self.compiled.decode_to_text(reply) {
            DecodedText::AsWritten => Answer::AsWritten,
            DecodedText::Rewritten(text) => Answer::Rewritten(text),
            DecodedText::WithNotes(result) => Answer::WithNotes(Reply::of(result)?),
        })
    }

    /// Starts to read a reply in pieces.
    pub fn stream(&self) -> Stream {
        let mut decoder = self.compiled.stream();
        decoder.collect_patches();
        Stream { decoder }
    }
}

/// A whole reply. Most are valid and have no notes, and those are handed over with the least work.
#[derive(Debug)]
pub enum Answer {
    /// The reply is the value's JSON text.
    AsWritten,
    /// The value's JSON text.
    Rewritten(String),
    /// Anything else.
    WithNotes(Reply),
}

/// A decoded reply, or one element of it.
///
/// A value that fails validation comes too, with its `errors`, since Pydantic or Zod may take it.
#[derive(Debug)]
pub struct Reply {
    /// The value's JSON text.
    pub value: String,
    /// `{"repairs", "unchecked", "branches", "errors", "unrepaired"}`; empty if there is nothing to
    /// say, which saves the package from parsing it.
    pub notes: String,
    /// The reply as it came.
    pub raw: String,
}

#[derive(Serialize)]
struct Notes<'d> {
    repairs: &'d [Repair],
    unchecked: &'d [Change],
    branches: &'d [Branch],
    errors: &'d [FieldError],
    /// The JSON text of the value without the repairs of its fields, if it has any.
    unrepaired: Option<String>,
}

impl Reply {
    fn of(result: std::result::Result<Decoded, DecodeError>) -> Result<Self> {
        let (decoded, errors) = match result {
            Ok(decoded) => (decoded, Vec::new()),
            Err(DecodeError {
                invalid: Some(decoded),
                errors,
                ..
            }) => (*decoded, errors),
            Err(error) => return Err(error.into()),
        };
        Ok(Reply {
            value: json_text(&decoded.value),
            notes: notes_on(&decoded, &errors),
            raw: decoded.raw,
        })
    }

    /// The value, the notes and the raw reply, in the order in which the packages unpack them.
    pub fn into_tuple(self) -> (String, String, String) {
        (self.value, self.notes, self.raw)
    }
}

fn notes_on(decoded: &Decoded, errors: &[FieldError]) -> String {
    let Decoded {
        repairs,
        unchecked,
        branches,
        ..
    } = decoded;
    if repairs.is_empty() && unchecked.is_empty() && branches.is_empty() && errors.is_empty() {
        return String::new();
    }
    let unrepaired = decoded
        .unrepaired()
        .map(|unrepaired| json_text(&unrepaired.value));
    json_text(&Notes {
        repairs,
        unchecked,
        branches,
        errors,
        unrepaired,
    })
}

/// A reply that is arriving.
pub struct Stream {
    decoder: StreamDecoder,
}

impl std::fmt::Debug for Stream {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("Stream").finish_non_exhaustive()
    }
}

impl Stream {
    /// Takes the next piece.
    pub fn push(&mut self, piece: &[u8]) -> Result<()> {
        Ok(self.decoder.push(piece)?)
    }

    /// The list of JSON Patch operations since the last call, if there are any.
    pub fn take_patches(&mut self) -> Option<String> {
        let patches = self.decoder.take_patches();
        if patches.is_empty() {
            None
        } else {
            Some(json_text(&patches))
        }
    }

    /// The path of the string that is still open, and what it has gained since the last call.
    pub fn take_growth(&mut self) -> Option<(String, String)> {
        let growth = self.decoder.take_growth()?;
        Some((growth.path, growth.value.as_str()?.to_owned()))
    }

    /// The next element of a list that has closed. The paths of its errors start at the list, and
    /// those of its repairs and branches at the element.
    pub fn next_element(&mut self) -> Result<Option<Reply>> {
        let Some(mut result) = self.decoder.next_element() else {
            return Ok(None);
        };
        let element = match &mut result {
            Ok(element) => Some(element),
            Err(error) => error.invalid.as_deref_mut(),
        };
        if let Some(element) = element {
            remove_index_from_paths(element);
        }
        Reply::of(result).map(Some)
    }

    /// Ends the reply, and validates it. Patches and elements may still be due afterwards.
    pub fn finish(&mut self) -> Result<Reply> {
        Reply::of(self.decoder.finish())
    }
}

/// Makes the paths of an element's repairs and branches start at it: `/3/name` becomes `/name`.
fn remove_index_from_paths(element: &mut Decoded) {
    let repairs = element.repairs.iter_mut().map(|repair| &mut repair.path);
    let branches = element.branches.iter_mut().map(|branch| &mut branch.path);
    for path in repairs.chain(branches) {
        match path.match_indices('/').nth(1) {
            Some((second_slash, _)) => path.replace_range(..second_slash, ""),
            None => path.clear(),
        }
    }
}
