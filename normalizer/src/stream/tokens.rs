//! A JSON tokenizer that takes its text in pieces, and looks at each byte once.

use std::ops::Range;

use crate::json::MAX_NESTING;

/// The code units that are the first half of a surrogate pair.
const HIGH_SURROGATES: Range<u16> = 0xd800..0xdc00;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Token<'t> {
    OpenObject,
    OpenArray,
    Close,
    Key(&'t str),
    OpenString,
    Text(&'t str),
    CloseString,
    /// A number, `true`, `false` or `null`, whose spelling is not yet checked.
    Word(&'t str),
}

#[derive(Clone, Copy, PartialEq)]
enum Container {
    Object,
    Array,
}

/// What comes next, or what the tokenizer is in the middle of.
#[derive(Clone, Copy, Default, PartialEq)]
enum State {
    #[default]
    Value,
    FirstItem,
    FirstKey,
    Key,
    Colon,
    Comma,
    InKey,
    InString,
    InWord,
    Done,
}

#[derive(Default)]
pub(super) struct Tokenizer {
    state: State,
    open: Vec<Container>,
    /// The key or word so far.
    held: String,
    /// The escape so far, from its backslash.
    escape: String,
}

impl Tokenizer {
    pub fn is_done(&self) -> bool {
        self.state == State::Done
    }

    /// Reads until the text or the value ends, and returns what is left. `None` if it is malformed.
    pub fn push<'t>(&mut self, mut text: &'t str, sink: &mut impl FnMut(Token)) -> Option<&'t str> {
        while let Some(&byte) = text.as_bytes().first() {
            text = match self.state {
                State::Done => break,
                State::InKey | State::InString if !self.escape.is_empty() => {
                    self.escaped(text, sink)?
                }
                State::InKey | State::InString => self.string(text, sink)?,
                State::InWord => self.word(text, sink),
                _ if matches!(byte, b' ' | b'\n' | b'\r' | b'\t') => &text[1..],
                _ => self.punctuation(byte, text, sink)?,
            };
        }
        Some(text)
    }

    fn punctuation<'t>(
        &mut self,
        byte: u8,
        text: &'t str,
        sink: &mut impl FnMut(Token),
    ) -> Option<&'t str> {
        let wants_value = matches!(self.state, State::Value | State::FirstItem);
        let has_room = self.open.len() < MAX_NESTING;
        self.state = match (self.state, byte, self.open.last()) {
            (State::FirstKey | State::Comma, b'}', Some(Container::Object))
            | (State::FirstItem | State::Comma, b']', Some(Container::Array)) => {
                self.open.pop();
                sink(Token::Close);
                self.after_value()
            }
            (State::Comma, b',', Some(Container::Object)) => State::Key,
            (State::Comma, b',', Some(Container::Array)) | (State::Colon, b':', _) => State::Value,
            (State::FirstKey | State::Key, b'"', _) => State::InKey,
            (_, b'"', _) if wants_value => {
                sink(Token::OpenString);
                State::InString
            }
            (_, b'{', _) if wants_value && has_room => {
                self.open.push(Container::Object);
                sink(Token::OpenObject);
                State::FirstKey
            }
            (_, b'[', _) if wants_value && has_room => {
                self.open.push(Container::Array);
                sink(Token::OpenArray);
                State::FirstItem
            }
            _ if wants_value && is_in_word(byte) => {
                self.state = State::InWord;
                return Some(text);
            }
            _ => return None,
        };
        Some(&text[1..])
    }

    fn after_value(&self) -> State {
        if self.open.is_empty() {
            State::Done
        } else {
            State::Comma
        }
    }

    fn word<'t>(&mut self, text: &'t str, sink: &mut impl FnMut(Token)) -> &'t str {
        let end = text.bytes().position(|byte| !is_in_word(byte));
        let (piece, rest) = text.split_at(end.unwrap_or(text.len()));
        self.held.push_str(piece);
        if !rest.is_empty() {
            sink(Token::Word(&self.held));
            self.held.clear();
            self.state = self.after_value();
        }
        rest
    }

    fn string<'t>(&mut self, text: &'t str, sink: &mut impl FnMut(Token)) -> Option<&'t str> {
        let end = text
            .bytes()
            .position(|byte| byte == b'"' || byte == b'\\' || byte < b' ');
        let (piece, rest) = text.split_at(end.unwrap_or(text.len()));
        self.piece(piece, sink);
        match rest.as_bytes().first() {
            None => return Some(rest),
            Some(b'\\') => self.escape.push('\\'),
            Some(b'"') if self.state == State::InKey => {
                sink(Token::Key(&self.held));
                self.held.clear();
                self.state = State::Colon;
            }
            Some(b'"') => {
                sink(Token::CloseString);
                self.state = self.after_value();
            }
            Some(_) => return None,
        }
        Some(&rest[1..])
    }

    /// Passes on a piece of a string. A key is held until it is whole.
    fn piece(&mut self, piece: &str, sink: &mut impl FnMut(Token)) {
        if self.state == State::InKey {
            self.held.push_str(piece);
        } else if !piece.is_empty() {
            sink(Token::Text(piece));
        }
    }

    /// Takes one more byte of an escape, which may be a surrogate pair.
    fn escaped<'t>(&mut self, text: &'t str, sink: &mut impl FnMut(Token)) -> Option<&'t str> {
        let (byte, rest) = text.split_at_checked(1)?;
        self.escape.push_str(byte);
        let unit = |at: usize| code_unit(&self.escape[at..at + 4]);
        let letter = match self.escape.as_bytes() {
            [_, b'u', _, _, _, _] if HIGH_SURROGATES.contains(&unit(2)?) => return Some(rest),
            [_, b'u', _, _, _, _] => char::from_u32(unit(2)?.into())?,
            [_, b'u', _, _, _, _, b'\\', b'u', _, _, _, _] => {
                char::decode_utf16([unit(2)?, unit(8)?]).next()?.ok()?
            }
            unfinished @ [_, b'u', ..] if unfinished.len() < r"\ud83d\ude00".len() => {
                return Some(rest);
            }
            &[_, name] => short_escape(name)?,
            _ => return None,
        };
        self.escape.clear();
        self.piece(letter.encode_utf8(&mut [0; 4]), sink);
        Some(rest)
    }
}

fn code_unit(digits: &str) -> Option<u16> {
    // `from_str_radix` would take a sign.
    if digits.starts_with('+') {
        return None;
    }
    u16::from_str_radix(digits, 16).ok()
}

/// The character of an escape such as `\n`.
fn short_escape(name: u8) -> Option<char> {
    Some(match name {
        b'"' | b'\\' | b'/' => char::from(name),
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        _ => return None,
    })
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.')
}
