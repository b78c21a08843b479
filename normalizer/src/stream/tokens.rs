//! A JSON tokenizer that takes its text in pieces, and looks at each byte once.

use crate::json::MAX_NESTING;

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
    /// For each open container, whether it is an object.
    open: Vec<bool>,
    /// The key or word so far.
    held: String,
    /// The escape so far, from its backslash.
    escape: String,
}

impl Tokenizer {
    pub fn is_done(&self) -> bool {
        self.state == State::Done
    }

    /// Reads on until the text or the value ends, and returns what is left. `None` is malformed
    /// JSON, or a token that `sink` refused.
    pub fn push<'t>(
        &mut self,
        mut text: &'t str,
        sink: &mut impl FnMut(Token) -> Option<()>,
    ) -> Option<&'t str> {
        while let Some(&byte) = text.as_bytes().first() {
            text = match self.state {
                State::Done => break,
                State::InKey | State::InString if !self.escape.is_empty() => {
                    self.escaped(text, sink)?
                }
                State::InKey | State::InString => self.string(text, sink)?,
                State::InWord => self.word(text, sink)?,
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
        sink: &mut impl FnMut(Token) -> Option<()>,
    ) -> Option<&'t str> {
        let in_object = self.open.last().copied();
        let (state, token) = match (self.state, byte) {
            (State::FirstKey | State::Comma, b'}') | (State::FirstItem | State::Comma, b']')
                if in_object == Some(byte == b'}') =>
            {
                self.open.pop();
                (self.after_value(), Some(Token::Close))
            }
            (State::Comma, b',') => (if in_object? { State::Key } else { State::Value }, None),
            (State::Colon, b':') => (State::Value, None),
            (State::FirstKey | State::Key, b'"') => (State::InKey, None),
            (State::Value | State::FirstItem, b'"') => (State::InString, Some(Token::OpenString)),
            (State::Value | State::FirstItem, b'{' | b'[') if self.open.len() < MAX_NESTING => {
                self.open.push(byte == b'{');
                if byte == b'{' {
                    (State::FirstKey, Some(Token::OpenObject))
                } else {
                    (State::FirstItem, Some(Token::OpenArray))
                }
            }
            (State::Value | State::FirstItem, _) if is_in_word(byte) => {
                self.state = State::InWord;
                return Some(text);
            }
            _ => return None,
        };
        self.state = state;
        token.map_or(Some(()), sink).map(|()| &text[1..])
    }

    fn after_value(&self) -> State {
        if self.open.is_empty() {
            State::Done
        } else {
            State::Comma
        }
    }

    fn word<'t>(
        &mut self,
        text: &'t str,
        sink: &mut impl FnMut(Token) -> Option<()>,
    ) -> Option<&'t str> {
        let (piece, rest) = text.split_at(
            text.bytes()
                .position(|byte| !is_in_word(byte))
                .unwrap_or(text.len()),
        );
        self.held.push_str(piece);
        if !rest.is_empty() {
            sink(Token::Word(&self.held))?;
            self.held.clear();
            self.state = self.after_value();
        }
        Some(rest)
    }

    fn string<'t>(
        &mut self,
        text: &'t str,
        sink: &mut impl FnMut(Token) -> Option<()>,
    ) -> Option<&'t str> {
        let end = text
            .bytes()
            .position(|byte| byte == b'"' || byte == b'\\' || byte < 0x20);
        let (piece, rest) = text.split_at(end.unwrap_or(text.len()));
        self.piece(piece, sink)?;
        match rest.as_bytes().first() {
            None => return Some(rest),
            Some(b'\\') => self.escape.push('\\'),
            Some(b'"') if self.state == State::InKey => {
                sink(Token::Key(&self.held))?;
                self.held.clear();
                self.state = State::Colon;
            }
            Some(b'"') => {
                sink(Token::CloseString)?;
                self.state = self.after_value();
            }
            Some(_) => return None,
        }
        Some(&rest[1..])
    }

    fn piece(&mut self, piece: &str, sink: &mut impl FnMut(Token) -> Option<()>) -> Option<()> {
        match self.state {
            State::InKey => self.held.push_str(piece),
            _ if piece.is_empty() => {}
            _ => sink(Token::Text(piece))?,
        }
        Some(())
    }

    /// Takes one more byte of an escape, which may be a surrogate pair.
    fn escaped<'t>(
        &mut self,
        text: &'t str,
        sink: &mut impl FnMut(Token) -> Option<()>,
    ) -> Option<&'t str> {
        let (byte, rest) = text.split_at_checked(1)?;
        self.escape.push_str(byte);
        let unit = |at: usize| {
            u16::from_str_radix(&self.escape[at..at + 4], 16)
                .ok()
                .filter(|_| !self.escape.contains('+'))
        };
        let letter = match self.escape.as_bytes() {
            [_, b'u', _, _, _, _] if (0xd800..0xdc00).contains(&unit(2)?) => return Some(rest),
            [_, b'u', _, _, _, _] => char::from_u32(unit(2)?.into())?,
            [_, b'u', _, _, _, _, b'\\', b'u', _, _, _, _] => {
                char::decode_utf16([unit(2)?, unit(8)?]).next()?.ok()?
            }
            [_, b'u', digits @ ..] if digits.len() < 10 => return Some(rest),
            [_, short] => ['"', '\\', '/', '\u{8}', '\u{c}', '\n', '\r', '\t']
                [br#""\/bfnrt"#.iter().position(|own| own == short)?],
            _ => return None,
        };
        self.escape.clear();
        self.piece(letter.encode_utf8(&mut [0; 4]), sink)
            .map(|()| rest)
    }
}

fn is_in_word(byte: u8) -> bool {
    byte.is_ascii_alphanumeric() || matches!(byte, b'-' | b'+' | b'.')
}
