//! A pattern with as few escapes as possible, for engines that read only some of them.

use super::flavor::take_char;
use super::portable::SYNTAX;

/// The characters that need a backslash wherever they stand in a class.
pub(super) const BRACKETS: &str = r"\[]";

/// Whether a backslash before a character does nothing, where only those of `syntax` need one.
pub(super) fn is_needless(escaped: char, syntax: &str) -> bool {
    (escaped.is_ascii_punctuation() || escaped == ' ')
        && escaped != '"'
        && !syntax.contains(escaped)
}

/// Leaves out needless backslashes, and puts a repeated escape into a group.
///
/// ```text
/// before: ^[a\.\-z]\/v\.?$
/// after:  ^[a.\x2Dz]/v(?:\.)?$
/// ```
pub(super) fn plain(pattern: &str) -> String {
    let mut rest = pattern;
    let mut out = String::with_capacity(pattern.len());
    while !rest.is_empty() {
        let atom = take_atom(&mut rest);
        let is_repeated = rest.starts_with(['*', '+', '?', '{']);
        match atom.strip_prefix('\\') {
            None if atom == "[" => class(&mut rest, &mut out),
            Some(mark) if mark.starts_with(|mark| is_needless(mark, SYNTAX)) => out.push_str(mark),
            // The braces of `\p{L}` are no quantifier.
            Some("p" | "P") => out.push_str(atom),
            _ if is_repeated && atom.len() > 1 => out.extend(["(?:", atom, ")"]),
            _ => out.push_str(atom),
        }
    }
    out
}

/// Respells what follows `[`, up to its `]`.
fn class(rest: &mut &str, out: &mut String) {
    out.push('[');
    let start = out.len();
    while !rest.is_empty() {
        let member = take_atom(rest);
        let is_first = out.len() == start;
        out.push_str(match member.strip_prefix('\\') {
            Some("-") if !is_first && !rest.starts_with(']') => r"\x2D",
            Some("^") if is_first => r"\x5E",
            Some(mark) if mark.starts_with(|mark| is_needless(mark, BRACKETS)) => mark,
            _ => member,
        });
        if member == "]" {
            return;
        }
    }
}

/// Takes a character or an escape.
fn take_atom<'p>(rest: &mut &'p str) -> &'p str {
    let whole = *rest;
    if take_char(rest) == '\\' && !rest.is_empty() && take_char(rest) == 'x' {
        *rest = rest.get(2..).unwrap_or(rest);
    }
    &whole[..whole.len() - rest.len()]
}
