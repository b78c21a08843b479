//! Text to [`Json`], on top of jiter's tokenizer.

use bumpalo::Bump;
use foldhash::HashSet;
use jiter::{Jiter, JiterError, JiterErrorType, JsonErrorType, Peek};

use super::{Json, Member};

/// The deepest nesting of arrays and objects that is read.
pub const MAX_NESTING: usize = 120;

/// Up to this many members, comparing all pairs of keys is faster than hashing.
const SMALL_OBJECT: usize = 16;

/// Why a text is not JSON, and where.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{fault} at line {line}, column {column}")]
#[non_exhaustive]
pub struct SyntaxError {
    /// What is wrong.
    pub fault: SyntaxFault,
    /// The line, from 1.
    pub line: usize,
    /// The column in characters, from 1.
    pub column: usize,
    /// The offset in bytes.
    pub offset: usize,
}

/// The ways in which a text fails to be JSON.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SyntaxFault {
    /// The text stops inside a value.
    #[error("the JSON ends too early")]
    Truncated,
    /// An object has a key twice, so one of its values would be lost.
    #[error("the key {0:?} is repeated")]
    RepeatedKey(String),
    /// The nesting is past [`MAX_NESTING`].
    #[error("the JSON nests deeper than the limit of {MAX_NESTING} levels")]
    TooDeep,
    /// Anything else.
    #[error("{0}")]
    Malformed(String),
}

/// A fault and its offset. Lines are counted only if it is shown.
pub(crate) struct OffsetError {
    pub fault: SyntaxFault,
    pub offset: usize,
}

impl SyntaxFault {
    pub(crate) fn at(self, offset: usize) -> OffsetError {
        OffsetError {
            fault: self,
            offset,
        }
    }
}

impl OffsetError {
    pub fn malformed(cause: &str, offset: usize) -> Self {
        SyntaxFault::Malformed(cause.to_owned()).at(offset)
    }

    pub fn in_text(self, text: &str) -> SyntaxError {
        let before = &text[..text.floor_char_boundary(self.offset)];
        let line_start = before.rfind('\n').map_or(0, |newline| newline + 1);
        SyntaxError {
            fault: self.fault,
            line: before.matches('\n').count() + 1,
            column: before[line_start..].chars().count() + 1,
            offset: before.len(),
        }
    }
}

impl From<JiterError> for OffsetError {
    fn from(error: JiterError) -> Self {
        let fault = match error.error_type {
            JiterErrorType::JsonError(
                JsonErrorType::EofWhileParsingList
                | JsonErrorType::EofWhileParsingObject
                | JsonErrorType::EofWhileParsingString
                | JsonErrorType::EofWhileParsingValue,
            ) => SyntaxFault::Truncated,
            JiterErrorType::WrongType { .. } => SyntaxFault::Malformed("expected value".into()),
            other => SyntaxFault::Malformed(other.to_string()),
        };
        fault.at(error.index)
    }
}

impl<'a> Json<'a> {
    /// Parses a whole text.
    pub fn parse(arena: &'a Bump, text: &'a str) -> Result<Self, SyntaxError> {
        Parser::new(arena, text)
            .only_value()
            .map_err(|error| error.in_text(text))
    }

    /// For text that this crate wrote, which may nest more deeply than what it read.
    pub(super) fn parse_at_any_depth(arena: &'a Bump, text: &'a str) -> Option<Self> {
        let mut parser = Parser {
            max_nesting: usize::MAX,
            ..Parser::new(arena, text)
        };
        parser.first_value().ok()
    }

    /// Parses the value at the start of a text, and says where it ends.
    pub(crate) fn parse_prefix(
        arena: &'a Bump,
        text: &'a str,
    ) -> Result<(Self, usize), OffsetError> {
        let mut parser = Parser::new(arena, text);
        Ok((parser.first_value()?, parser.tokens.current_index()))
    }
}

struct Parser<'a> {
    source: Source<'a>,
    tokens: Jiter<'a>,
    max_nesting: usize,
    // Open containers keep their children on these two stacks, so each is allocated once.
    items: Vec<Json<'a>>,
    members: Vec<Member<'a>>,
}

/// Where the strings of the result live.
#[derive(Clone, Copy)]
struct Source<'a> {
    arena: &'a Bump,
    text: &'a str,
}

impl<'a> Source<'a> {
    /// Borrows from the text, unless the tokenizer had to unescape into its own buffer.
    fn keep(self, piece: &str) -> &'a str {
        let start = (piece.as_ptr() as usize).wrapping_sub(self.text.as_ptr() as usize);
        let borrowed = self.text.get(start..start.saturating_add(piece.len()));
        borrowed.unwrap_or_else(|| self.arena.alloc_str(piece))
    }
}

impl<'a> Parser<'a> {
    fn new(arena: &'a Bump, text: &'a str) -> Self {
        Parser {
            source: Source { arena, text },
            tokens: Jiter::new(text.as_bytes()),
            max_nesting: MAX_NESTING,
            items: Vec::new(),
            members: Vec::with_capacity(SMALL_OBJECT),
        }
    }

    fn only_value(&mut self) -> Result<Json<'a>, OffsetError> {
        let value = self.first_value()?;
        self.tokens.finish()?;
        Ok(value)
    }

    fn first_value(&mut self) -> Result<Json<'a>, OffsetError> {
        let peek = self.tokens.peek()?;
        self.value(peek, 0)
    }

    fn value(&mut self, peek: Peek, depth: usize) -> Result<Json<'a>, OffsetError> {
        Ok(match peek {
            Peek::String => Json::String(self.source.keep(self.tokens.known_str()?)),
            Peek::Object | Peek::Array if depth == self.max_nesting => {
                return Err(SyntaxFault::TooDeep.at(self.tokens.current_index()));
            }
            Peek::Object => self.object(depth + 1)?,
            Peek::Array => self.array(depth + 1)?,
            Peek::True | Peek::False => Json::Bool(self.tokens.known_bool(peek)?),
            Peek::Null => self.tokens.known_null().map(|()| Json::Null)?,
            _ => {
                let start = self.tokens.current_index();
                let length = self.tokens.known_number_bytes(peek)?.len();
                Json::Number(&self.source.text[start..start + length])
            }
        })
    }

    fn array(&mut self, depth: usize) -> Result<Json<'a>, OffsetError> {
        let start = self.items.len();
        let mut next = self.tokens.known_array()?;
        while let Some(peek) = next {
            let item = self.value(peek, depth)?;
            self.items.push(item);
            next = self.tokens.array_step()?;
        }
        let items = self.source.arena.alloc_slice_copy(&self.items[start..]);
        self.items.truncate(start);
        Ok(Json::Array(items))
    }

    fn object(&mut self, depth: usize) -> Result<Json<'a>, OffsetError> {
        let source = self.source;
        let start = self.members.len();
        let offset = self.tokens.current_index();
        let mut next = self.tokens.known_object()?.map(|key| source.keep(key));
        while let Some(key) = next {
            let peek = self.tokens.peek()?;
            let value = self.value(peek, depth)?;
            self.members.push((key, value));
            next = self.tokens.next_key()?.map(|key| source.keep(key));
        }
        let members = source.arena.alloc_slice_copy(&self.members[start..]);
        self.members.truncate(start);
        match repeated_key(members) {
            Some(key) => {
                let within = second_value_of(key, &source.text[offset..]).unwrap_or(0);
                Err(SyntaxFault::RepeatedKey(key.to_owned()).at(offset + within))
            }
            None => Ok(Json::Object(members)),
        }
    }
}

/// The offset of a key's second value, in a text that starts with the object. Only an error needs it.
#[cold]
fn second_value_of(key: &str, object: &str) -> Option<usize> {
    let mut tokens = Jiter::new(object.as_bytes());
    let mut count = usize::from(tokens.next_object().ok()?? == key);
    while count < 2 {
        tokens.next_skip().ok()?;
        count += usize::from(tokens.next_key().ok()?? == key);
    }
    tokens.peek().ok()?;
    Some(tokens.current_index())
}

pub(crate) fn repeated_key<'a>(members: &[Member<'a>]) -> Option<&'a str> {
    let mut keys = members.iter().map(|&(key, _)| key);
    if members.len() <= SMALL_OBJECT {
        let is_repeat = |&(index, key): &(usize, &str)| {
            members[..index].iter().any(|&(earlier, _)| earlier == key)
        };
        return keys.enumerate().find(is_repeat).map(|(_, key)| key);
    }
    let mut seen = HashSet::with_capacity_and_hasher(members.len(), Default::default());
    keys.find(|key| !seen.insert(*key))
}
