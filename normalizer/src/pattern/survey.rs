//! A quick scan of a pattern for the features that providers differ on.

use std::ops::RangeInclusive;

use super::plain::{BRACKETS, is_needless};
use super::portable::SYNTAX;
use crate::shape::Shape;

/// The features of a pattern that providers differ on.
#[derive(Default)]
pub(crate) struct Survey {
    /// One bit for each shape.
    shapes: u128,
    /// The greatest count in a `{n,m}`.
    pub repetition: u64,
}

/// What the scan of a pattern has just passed.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    /// Nothing that a quantifier could repeat.
    Boundary,
    /// A character that stands for itself.
    Plain,
    /// An escape or a character that an engine may misread if a quantifier follows.
    Fragile,
    /// Anything else that can be repeated.
    Atom,
    Quantifier,
}

impl Survey {
    pub fn of(pattern: &str) -> Self {
        let mut survey = Survey::default();
        let mut rest = pattern.as_bytes();
        let mut depth = 0_usize;
        let mut last = Last::Boundary;
        let mut ends_anchored = false;
        let mut has_choice = false;
        while let [byte, after @ ..] = rest {
            rest = after;
            ends_anchored = *byte == b'$';
            last = match byte {
                b'\\' => {
                    let is_hex = rest.starts_with(b"x");
                    survey.mark_needless_escape(rest, SYNTAX);
                    match survey.escape(&mut rest) {
                        Some(_) if is_hex || matches!(last, Last::Plain | Last::Fragile) => {
                            Last::Fragile
                        }
                        Some(_) => Last::Plain,
                        None => Last::Atom,
                    }
                }
                b'[' => survey.class(&mut rest),
                b'(' => {
                    depth += 1;
                    survey.group(&mut rest)
                }
                b')' => {
                    if depth == 0 {
                        survey.mark(Shape::ExoticRegex);
                    }
                    depth = depth.saturating_sub(1);
                    Last::Atom
                }
                b'|' => {
                    has_choice |= depth == 0;
                    Last::Boundary
                }
                b'^' | b'$' => {
                    let is_at_start = *byte == b'^' && rest.len() + 1 == pattern.len();
                    let is_at_end = ends_anchored && rest.is_empty();
                    if !is_at_start && !is_at_end {
                        survey.mark(Shape::PartialAnchor);
                    }
                    Last::Boundary
                }
                b'.' => {
                    survey.mark(Shape::JsonEscape);
                    Last::Atom
                }
                // This makes the quantifier lazy.
                b'?' if last == Last::Quantifier => Last::Boundary,
                b'*' | b'+' | b'?' | b'{' => survey.quantifier(*byte, last, &mut rest),
                0x80.. => Last::Fragile,
                &plain => {
                    survey.mark_members(plain.into()..=plain.into());
                    Last::Plain
                }
            };
        }
        if depth > 0 {
            survey.mark(Shape::ExoticRegex);
        }
        if !pattern.starts_with('^') || !ends_anchored || has_choice {
            survey.mark(Shape::Unanchored);
        }
        if has_choice && (pattern.starts_with('^') || ends_anchored) {
            survey.mark(Shape::PartialAnchor);
        }
        if survey.repetition > 0 {
            survey.mark(Shape::Repetition);
        }
        survey
    }

    pub fn uses(&self, shape: Shape) -> bool {
        self.shapes & bit_of(shape) != 0
    }

    pub fn shapes(&self) -> impl Iterator<Item = Shape> {
        Shape::OF_PATTERNS
            .into_iter()
            .filter(|&shape| self.uses(shape))
    }

    fn mark(&mut self, shape: Shape) {
        self.shapes |= bit_of(shape);
    }

    /// Notes that the pattern can match these characters.
    fn mark_members(&mut self, codes: RangeInclusive<u32>) {
        if *codes.start() < ' '.into()
            || codes.contains(&'"'.into())
            || codes.contains(&'\\'.into())
        {
            self.mark(Shape::JsonEscape);
        }
    }

    /// `escaped` follows a backslash, which the characters of `syntax` need here.
    fn mark_needless_escape(&mut self, escaped: &[u8], syntax: &str) {
        if escaped
            .first()
            .is_some_and(|&mark| is_needless(mark.into(), syntax))
        {
            self.mark(Shape::NeedlessEscape);
        }
    }

    /// Reads what follows a backslash. Gives the character, if the escape is a single one.
    fn escape(&mut self, rest: &mut &[u8]) -> Option<u32> {
        let is_narrow_class = matches!(rest, [b'd' | b'w', ..]);
        let code = self.escaped_character(rest);
        match code {
            Some(code) => self.mark_members(code..=code),
            None if is_narrow_class => {}
            None => self.mark(Shape::JsonEscape),
        }
        code
    }

    fn escaped_character(&mut self, rest: &mut &[u8]) -> Option<u32> {
        let shape = match rest.split_off_first().copied() {
            Some(b'd' | b'D' | b'w' | b'W' | b's' | b'S') => Shape::ShorthandClass,
            Some(b'b' | b'B') => Shape::WordBoundary,
            Some(b'1'..=b'9' | b'k') => Shape::Backreference,
            Some(b'p' | b'P') => {
                let name_length = rest
                    .iter()
                    .position(|&byte| byte == b'}')
                    .map_or(0, |end| end + 1);
                *rest = &rest[name_length..];
                Shape::UnicodeClass
            }
            Some(b'x') => {
                let code = take_hex_byte(rest);
                self.mark(code.map_or(Shape::ExoticRegex, |_| Shape::CodePoint));
                return code;
            }
            Some(b'n') => return Some('\n'.into()),
            Some(b'r') => return Some('\r'.into()),
            Some(b't') => return Some('\t'.into()),
            Some(mark) if br"\.*+?()[]{}|^$/-".contains(&mark) => return Some(mark.into()),
            _ => Shape::ExoticRegex,
        };
        self.mark(shape);
        None
    }

    /// Reads what follows `[`, up to its `]`.
    fn class(&mut self, rest: &mut &[u8]) -> Last {
        if let Some(members) = rest.strip_prefix(b"^") {
            self.mark(Shape::JsonEscape);
            *rest = members;
        }
        let mut is_exotic = rest.starts_with(b"]");
        let members = *rest;
        let mut has_bracket = false;
        let mut range_from = None;
        loop {
            let member = match rest.split_off_first().copied() {
                Some(b']') => break,
                Some(b'\\') if rest.first().is_some_and(u8::is_ascii_digit) => {
                    self.mark(Shape::OctalEscape);
                    is_exotic = true;
                    None
                }
                Some(b'\\') => {
                    is_exotic |= rest.starts_with(b"b") || rest.starts_with(b"B");
                    self.mark_needless_escape(rest, BRACKETS);
                    self.escape(rest)
                }
                Some(first @ 0x80..) => {
                    self.mark(Shape::CodePoint);
                    let code = take_rest_of_character(first, rest);
                    // Without the `u` flag, JavaScript sees two halves of such a character.
                    is_exotic |= code > 0xFFFF;
                    Some(code)
                }
                // Nested classes and set operations are where engines part ways.
                Some(byte) => {
                    has_bracket |= byte == b'[';
                    is_exotic |= b"&~-".contains(&byte) && rest.first() == Some(&byte);
                    Some(byte.into())
                }
                None => {
                    is_exotic = true;
                    break;
                }
            };
            if let Some(code) = member {
                self.mark_members(range_from.flatten().unwrap_or(code)..=code);
            }
            if let Some(from) = range_from.take() {
                is_exotic |= !matches!((from, member), (Some(from), Some(to)) if from <= to);
            } else if rest.starts_with(b"-") && !rest.starts_with(b"-]") {
                *rest = &rest[1..];
                is_exotic |= rest.starts_with(b"-");
                range_from = Some(member);
            }
        }
        if has_bracket && !self.uses(Shape::BareBracket) && !closes_if_classes_nest(members) {
            self.mark(Shape::BareBracket);
        }
        if is_exotic || has_bracket {
            self.mark(Shape::ExoticRegex);
        }
        Last::Atom
    }

    /// Reads what says the kind of a group, after its `(`.
    fn group(&mut self, rest: &mut &[u8]) -> Last {
        let (shape, length) = match rest {
            [b'?', b':', ..] => (None, 2),
            [b'?', b'=' | b'!', ..] => (Some(Shape::Lookaround), 2),
            [b'?', b'<', b'=' | b'!', ..] => (Some(Shape::Lookaround), 3),
            [b'?', ..] => (Some(Shape::ExoticRegex), 1),
            _ => (None, 0),
        };
        if let Some(shape) = shape {
            self.mark(shape);
        }
        *rest = &rest[length..];
        Last::Boundary
    }

    /// Reads a quantifier, whose first byte is `mark`.
    fn quantifier(&mut self, mark: u8, last: Last, rest: &mut &[u8]) -> Last {
        let is_sound = mark != b'{' || self.counts(rest);
        if last == Last::Fragile {
            self.mark(Shape::RepeatedEscape);
        }
        if matches!(last, Last::Boundary | Last::Quantifier) || !is_sound {
            self.mark(Shape::ExoticRegex);
        }
        Last::Quantifier
    }

    /// Reads the counts after a `{`, and returns whether they are sound.
    fn counts(&mut self, rest: &mut &[u8]) -> bool {
        let Some(counts) = take_counts(rest) else {
            return false;
        };
        self.repetition = self.repetition.max((*counts.end()).into());
        !counts.is_empty()
    }
}

fn bit_of(shape: Shape) -> u128 {
    1 << shape as u32
}

/// Whether a class ends for an engine such as Rust's, to which `[` opens one more class, and a `]`
/// that comes first in a class is a member. `rest` is the pattern from the class's first member on.
fn closes_if_classes_nest(mut rest: &[u8]) -> bool {
    let mut depth = 1_usize;
    while depth > 0 {
        rest = match rest {
            [] => return false,
            [b'\\', _, after @ ..] => after,
            [b'[', b'^', b']', after @ ..] | [b'[', b']', after @ ..] | [b'[', after @ ..] => {
                depth += 1;
                after
            }
            [byte, after @ ..] => {
                depth -= usize::from(*byte == b']');
                after
            }
        };
    }
    true
}

/// Takes the two digits of `\xHH`.
fn take_hex_byte(rest: &mut &[u8]) -> Option<u32> {
    let [high, low, after @ ..] = *rest else {
        return None;
    };
    let code = char::from(*high).to_digit(16)? * 16 + char::from(*low).to_digit(16)?;
    *rest = after;
    Some(code)
}

/// Takes the bytes that follow the first of a character in UTF-8, and gives its code point.
fn take_rest_of_character(first: u8, rest: &mut &[u8]) -> u32 {
    let mut code = u32::from(first) & (0x7F >> first.leading_ones());
    while let [next @ 0x80..=0xBF, after @ ..] = *rest {
        code = code << 6 | u32::from(next & 0x3F);
        *rest = after;
    }
    code
}

/// Takes `n}`, `n,}` or `n,m}`. Without `m`, the range ends at `n`.
fn take_counts(rest: &mut &[u8]) -> Option<RangeInclusive<u32>> {
    let end = rest
        .iter()
        .position(|byte| !byte.is_ascii_digit() && *byte != b',')?;
    let after = rest[end..].strip_prefix(b"}")?;
    let text = str::from_utf8(&rest[..end]).ok()?;
    let (low, high) = text.split_once(',').unwrap_or((text, ""));
    let low: u32 = low.parse().ok()?;
    let high = if high.is_empty() {
        low
    } else {
        high.parse().ok()?
    };
    *rest = after;
    Some(low..=high)
}
