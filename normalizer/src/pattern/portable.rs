//! A pattern in the syntax that JavaScript, Python's `re`, RE2 and Rust's `regex` all read alike.

use super::flavor::take_char;

/// The characters that need a backslash outside a class.
pub(super) const SYNTAX: &str = r"\^$.*+?()[]{}|";
/// The characters that need a backslash in a class, in one engine or another.
const CLASS_SYNTAX: &str = r"\^[]-";
/// Two of these in a row are a set operation in a class, to Rust and to a future Python.
const SET_OPERATORS: &str = "&~|";

/// A character of a pattern, or an escape.
#[derive(Clone, Copy)]
enum Atom<'p> {
    Literal(char),
    /// An escape that is no single character, such as `\d`, without its backslash.
    Escape(&'p str),
}

/// Respells a pattern that the validator reads. What has no common spelling, such as an inline
/// flag, either stays as it is or gives `None`, so the result has to be surveyed again.
///
/// ```text
/// before: ^(?<id>[a-z[\]]+)\:[^\0]$
/// after:  ^([a-z\[\]]+):[^\x00]$
/// ```
pub(super) fn portable(pattern: &str) -> Option<String> {
    let mut rest = pattern;
    let mut out = String::with_capacity(pattern.len());
    while !rest.is_empty() {
        match take_char(&mut rest) {
            '[' => class(&mut rest, &mut out)?,
            '(' => {
                rest = after_group_name(rest).unwrap_or(rest);
                out.push('(');
            }
            '\\' => match escape(&mut rest)? {
                Atom::Escape("A") => out.push('^'),
                Atom::Escape("z") => out.push('$'),
                atom => push(atom, SYNTAX, &mut out),
            },
            other => out.push(other),
        }
    }
    Some(out)
}

/// What follows `?<name>` or `?P<name>`. A name plays no part in matching.
fn after_group_name(group: &str) -> Option<&str> {
    let named = group.strip_prefix("?<").or(group.strip_prefix("?P<"))?;
    if named.starts_with(['=', '!']) {
        return None;
    }
    named.split_once('>').map(|(_, after)| after)
}

/// Respells what follows `[`, up to its `]`.
fn class(rest: &mut &str, out: &mut String) -> Option<()> {
    out.push('[');
    if rest.starts_with('^') {
        out.push(take_char(rest));
    }
    // Engines differ on what `[]a]` means, so no spelling keeps its meaning.
    if rest.starts_with(']') {
        return None;
    }
    while !rest.starts_with(']') {
        let first = class_member(rest)?;
        push_member(first, out);
        if rest.starts_with('-') && !rest.starts_with("-]") {
            take_char(rest);
            let last = class_member(rest)?;
            // `[\w-.]` has no range in it.
            let is_range = matches!((first, last), (Atom::Literal(_), Atom::Literal(_)));
            out.push_str(if is_range { "-" } else { r"\-" });
            push_member(last, out);
        }
    }
    out.push(take_char(rest));
    Some(())
}

fn class_member<'p>(rest: &mut &'p str) -> Option<Atom<'p>> {
    if rest.is_empty() || starts_with_posix_class(rest) {
        return None;
    }
    Some(match take_char(rest) {
        '\\' => match escape(rest)? {
            Atom::Escape("b") => Atom::Literal('\x08'),
            atom => atom,
        },
        letter => Atom::Literal(letter),
    })
}

/// `[:alpha:]` is the letters to some engines, and seven characters to others.
fn starts_with_posix_class(text: &str) -> bool {
    text.strip_prefix("[:").is_some_and(|name| {
        name.trim_start_matches(|letter: char| letter.is_ascii_lowercase() || letter == '^')
            .starts_with(":]")
    })
}

/// Takes what follows a backslash.
fn escape<'p>(rest: &mut &'p str) -> Option<Atom<'p>> {
    let written = *rest;
    if written.is_empty() {
        return None;
    }
    let starts_with_digit = |text: &str| text.starts_with(|next: char| next.is_ascii_digit());
    let letter = match take_char(rest) {
        // A reference by name would lose its group's name.
        'k' => return None,
        '0' if !starts_with_digit(rest) => '\0',
        'f' => '\x0C',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0B',
        'c' if rest.starts_with(|name: char| name.is_ascii_alphabetic()) => {
            char::from(take_char(rest) as u8 % 32)
        }
        'x' => code_point(rest, 2)?,
        'u' => code_point(rest, 4)?,
        'U' => code_point(rest, 8)?,
        'p' | 'P' if rest.starts_with('{') => {
            let (property, after) = written.split_at(written.find('}')? + 1);
            *rest = after;
            return Some(Atom::Escape(property));
        }
        name if name.is_ascii_alphanumeric() => return Some(Atom::Escape(&written[..1])),
        mark => mark,
    };
    Some(Atom::Literal(letter))
}

/// Takes so many hexadecimal digits, or any number of them in braces.
fn code_point(rest: &mut &str, length: usize) -> Option<char> {
    let (digits, after) = match rest.strip_prefix('{') {
        Some(braced) => braced.split_once('}')?,
        None => rest.split_at_checked(length)?,
    };
    *rest = after;
    char::from_u32(u32::from_str_radix(digits, 16).ok()?)
}

fn push_member(member: Atom, out: &mut String) {
    match member {
        Atom::Literal(mark) if SET_OPERATORS.contains(mark) && out.ends_with(mark) => {
            push_hex(mark, out);
        }
        _ => push(member, CLASS_SYNTAX, out),
    }
}

/// `syntax` has the characters that need a backslash here.
fn push(atom: Atom, syntax: &str, out: &mut String) {
    match atom {
        Atom::Escape(name) => out.extend(["\\", name]),
        Atom::Literal('\n') => out.push_str(r"\n"),
        Atom::Literal('\r') => out.push_str(r"\r"),
        Atom::Literal('\t') => out.push_str(r"\t"),
        Atom::Literal(letter) if letter.is_control() => push_hex(letter, out),
        Atom::Literal(mark) if syntax.contains(mark) => out.extend(['\\', mark]),
        Atom::Literal(letter) => out.push(letter),
    }
}

fn push_hex(letter: char, out: &mut String) {
    out.push_str(&format!(r"\x{:02X}", u32::from(letter)));
}
