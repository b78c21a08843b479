//! Strings as models write them: in either quotes, with raw line breaks and stray backslashes.

use std::ops::Range;

use super::Parser;
use crate::json::OffsetError;
use crate::repair::RepairKind;

impl<'a> Parser<'a> {
    /// Reads a string, from its opening quote.
    pub(super) fn string(&mut self, quote: char) -> Result<&'a str, OffsetError> {
        let start = self.at;
        self.at += 1;
        let mut text = String::new();
        let mut has_escape = false;
        let mut stray_backslash = None;
        loop {
            let special = self.copy_plain_text(quote, &mut text)?;
            match special {
                _ if special == quote => break,
                '\n' | '\r' | '\t' => self.forgive(RepairKind::RawLineBreak, self.at..self.at + 1),
                '\\' if let Some((letter, length)) = escape(self.rest(), quote) => {
                    if letter == '\'' && quote == '"' {
                        self.forgive(RepairKind::StrayBackslash, self.at..self.at + length);
                    }
                    has_escape |= text.is_empty() || !starts_command(self.rest());
                    text.push(letter);
                    self.at += length;
                    continue;
                }
                '\\' if quote == '"' && is_literal_backslash(self.rest()) => {
                    stray_backslash = Some(self.at)
                }
                '\\' if !self.rest().contains(quote) => return Err(self.truncated()),
                '\\' => return Err(self.malformed("invalid escape")),
                _ => return Err(self.malformed("a control character in a string")),
            }
            text.push(special);
            self.at += 1;
        }
        self.at += 1;
        match stray_backslash {
            // In `c:\work\new`, nobody can tell whether `\n` is a line break.
            Some(at) if has_escape => return Err(OffsetError::malformed("invalid escape", at)),
            Some(at) => self.forgive(RepairKind::StrayBackslash, at..at + 2),
            None => {}
        }
        if quote == '\'' {
            self.forgive(RepairKind::SingleQuotes, start..self.at);
        }
        Ok(self.arena.alloc_str(&text))
    }

    /// Copies text up to the next quote, backslash or control character, and returns that.
    fn copy_plain_text(&mut self, quote: char, text: &mut String) -> Result<char, OffsetError> {
        let rest = self.rest();
        let is_special = |letter: char| letter == quote || letter == '\\' || letter < ' ';
        let length = rest.find(is_special).ok_or_else(|| self.truncated())?;
        text.push_str(&rest[..length]);
        self.at += length;
        Ok(char::from(rest.as_bytes()[length]))
    }
}

/// The character that an escape stands for, and the escape's length.
fn escape(text: &str, quote: char) -> Option<(char, usize)> {
    let letter = match text.as_bytes().get(1)? {
        &same @ (b'"' | b'\'' | b'\\' | b'/') => char::from(same),
        b'b' => '\u{8}',
        b'f' => '\u{c}',
        b'n' => '\n',
        b'r' => '\r',
        b't' => '\t',
        b'u' => return utf16_escape(text),
        // Python's `repr` writes these two.
        b'x' if quote == '\'' => return Some((char::from_u32(hex(text, 2..4)?)?, 4)),
        b'U' if quote == '\'' => return Some((char::from_u32(hex(text, 2..10)?)?, 10)),
        _ => return None,
    };
    Some((letter, 2))
}

/// Reads `\u00e9`, or a surrogate pair such as `\ud83d\ude00`.
fn utf16_escape(text: &str) -> Option<(char, usize)> {
    let first = hex(text, 2..6)?;
    if let Some(letter) = char::from_u32(first) {
        return Some((letter, 6));
    }
    if !text[6..].starts_with("\\u") {
        return None;
    }
    let second = hex(text, 8..12)?;
    let letter = char::decode_utf16([first as u16, second as u16])
        .next()?
        .ok()?;
    Some((letter, 12))
}

fn hex(text: &str, digits: Range<usize>) -> Option<u32> {
    let digits = text
        .get(digits)
        .filter(|digits| digits.bytes().all(|byte| byte.is_ascii_hexdigit()))?;
    u32::from_str_radix(digits, 16).ok()
}

/// Whether a backslash can only mean itself, as in `\sigma` and `\(`. Markdown's `\_`, and
/// Python's `\x41`, `\a` and `\v`, could mean something else.
fn is_literal_backslash(text: &str) -> bool {
    match text.as_bytes().get(1) {
        Some(b'u' | b'U' | b'x') => hex(text, 2..4).is_none(),
        Some(b'a' | b'v') => false,
        Some(byte) => byte.is_ascii_alphabetic() || b"()".contains(byte),
        None => false,
    }
}

/// Whether `\\` starts a TeX command, and so surely stands for one backslash: `\\mapsto` beside
/// `\sigma`. In `a\\b` and `\\server\share` it may stand for two.
fn starts_command(text: &str) -> bool {
    let Some(name) = text.strip_prefix(r"\\") else {
        return false;
    };
    let after = name.trim_start_matches(char::is_alphanumeric);
    name.starts_with(char::is_alphabetic)
        && name.len() - after.len() > 1
        && !after.starts_with(['\\', '.', '-'])
}
