//! Regular expressions: which features one uses, how to respell it, and matching.

mod flavor;

use std::borrow::Cow;
use std::sync::{Arc, PoisonError, RwLock};

use fancy_regex::{Regex, RegexBuilder};
use foldhash::HashMap;

use crate::dialect::Dialect;
use crate::shape::Shape;

/// The most memory for one compiled pattern. It leaves room for `.{0,9999}`.
pub(crate) const MAX_COMPILED_BYTES: usize = 128 << 20;

/// Matches patterns, compiling each on its first use.
#[derive(Debug, Default)]
pub(crate) struct Matcher(RwLock<HashMap<String, Arc<Option<Regex>>>>);

impl Matcher {
    /// A pattern that cannot be compiled or run to its end counts as matching.
    pub fn is_match(&self, pattern: &str, text: &str) -> bool {
        let known = self
            .0
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(pattern)
            .cloned();
        let regex = known.unwrap_or_else(|| {
            let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
            known
                .entry(pattern.to_owned())
                .or_insert(Arc::new(compile(pattern)))
                .clone()
        });
        Option::as_ref(&regex).is_none_or(|regex| regex.is_match(text).unwrap_or(true))
    }
}

fn compile(pattern: &str) -> Option<Regex> {
    let translated = jsonschema_regex::to_rust_regex(pattern).ok()?;
    RegexBuilder::new(&translated)
        .delegate_size_limit(MAX_COMPILED_BYTES)
        .build()
        .ok()
}

/// The pattern in a syntax that the validator reads as its author meant it, if it has one.
pub(crate) fn usable_form(pattern: &str) -> Option<Cow<'_, str>> {
    // To the validator's engine, and to no other, `\<` and `\>` are the ends of a word.
    if is_valid(pattern) && !pattern.contains(r"\<") && !pattern.contains(r"\>") {
        return Some(pattern.into());
    }
    Some(flavor::respell(pattern))
        .filter(|respelt| is_valid(respelt))
        .map(Cow::Owned)
}

/// Whether the validator can use the pattern. The common ones are known to be fine from a scan.
pub(crate) fn is_valid(pattern: &str) -> bool {
    let survey = Survey::of(pattern);
    let is_unusual = survey.uses(Shape::ExoticRegex)
        || survey.uses(Shape::Backreference)
        || survey.uses(Shape::UnicodeClass);
    // Past a lookaround or a backreference, only the engine itself looks into a class.
    if survey.uses(Shape::ExoticRegex)
        && (survey.uses(Shape::Lookaround) || survey.uses(Shape::Backreference))
    {
        return compile(pattern).is_some();
    }
    let parses = |translated: Cow<str>| fancy_regex::Expr::parse_tree(&translated).is_ok();
    !is_unusual || jsonschema_regex::to_rust_regex(pattern).is_ok_and(parses)
}

/// The features of a pattern that providers differ on.
#[derive(Default)]
pub(crate) struct Survey {
    shapes: u128,
    /// The greatest count in a `{n,m}`.
    pub repetition: u64,
}

/// What the scan of a pattern has just passed.
#[derive(PartialEq)]
enum Last {
    /// Nothing that a quantifier could repeat.
    Boundary,
    Atom,
    Quantifier,
}

impl Survey {
    pub fn of(pattern: &str) -> Self {
        let mut survey = Survey::default();
        let (mut rest, mut depth, mut last) = (pattern.as_bytes(), 0_usize, Last::Boundary);
        let (mut ends_anchored, mut has_choice) = (false, false);
        while let [byte, after @ ..] = rest {
            rest = after;
            ends_anchored = *byte == b'$';
            last = match byte {
                b'\\' => {
                    survey.escape(&mut rest);
                    Last::Atom
                }
                b'[' => survey.class(&mut rest),
                b'(' => {
                    depth += 1;
                    survey.group(&mut rest)
                }
                b')' => {
                    survey.mark_if(Shape::ExoticRegex, depth == 0);
                    depth = depth.saturating_sub(1);
                    Last::Atom
                }
                b'|' | b'^' | b'$' => {
                    has_choice |= *byte == b'|' && depth == 0;
                    Last::Boundary
                }
                b'?' if last == Last::Quantifier => Last::Boundary,
                b'*' | b'+' | b'?' | b'{' => {
                    let is_sound = *byte != b'{' || survey.counts(&mut rest).is_some();
                    survey.mark_if(Shape::ExoticRegex, last != Last::Atom || !is_sound);
                    Last::Quantifier
                }
                _ => Last::Atom,
            };
        }
        survey.mark_if(Shape::ExoticRegex, depth > 0);
        survey.mark_if(
            Shape::Unanchored,
            !pattern.starts_with('^') || !ends_anchored || has_choice,
        );
        survey.mark_if(Shape::Repetition, survey.repetition > 0);
        survey
    }

    pub fn uses(&self, shape: Shape) -> bool {
        self.shapes >> shape as u32 & 1 == 1
    }

    pub fn shapes(&self) -> impl Iterator<Item = Shape> {
        Shape::OF_PATTERNS
            .into_iter()
            .filter(|&shape| self.uses(shape))
    }

    fn mark_if(&mut self, shape: Shape, condition: bool) {
        self.shapes |= u128::from(condition) << shape as u32;
    }

    /// Reads what follows a backslash. Gives the character, if the escape is a single one.
    fn escape(&mut self, rest: &mut &[u8]) -> Option<u32> {
        let shape = match rest.split_off_first().copied() {
            Some(b'd' | b'D' | b'w' | b'W' | b's' | b'S') => Shape::ShorthandClass,
            Some(b'b' | b'B') => Shape::WordBoundary,
            Some(b'1'..=b'9' | b'k') => Shape::Backreference,
            Some(b'p' | b'P') => {
                let name = rest
                    .iter()
                    .position(|&byte| byte == b'}')
                    .map_or(0, |end| end + 1);
                *rest = &rest[name..];
                Shape::UnicodeClass
            }
            Some(b'n') => return Some(10),
            Some(b'r') => return Some(13),
            Some(b't') => return Some(9),
            Some(mark) if br"\.*+?()[]{}|^$/-".contains(&mark) => return Some(mark.into()),
            _ => Shape::ExoticRegex,
        };
        self.mark_if(shape, true);
        None
    }

    fn class(&mut self, rest: &mut &[u8]) -> Last {
        *rest = rest.strip_prefix(b"^").unwrap_or(rest);
        let mut is_odd = rest.starts_with(b"]");
        let mut range_from = None;
        loop {
            let member = match rest.split_off_first().copied() {
                Some(b']') => break,
                Some(b'\\') => {
                    is_odd |= rest.starts_with(b"b");
                    self.escape(rest)
                }
                // Nested classes, set operations and wide ranges are where engines part ways.
                Some(byte) => {
                    is_odd |= byte == b'['
                        || !byte.is_ascii()
                        || b"&~-".contains(&byte) && rest.first() == Some(&byte);
                    Some(byte.into())
                }
                None => {
                    is_odd = true;
                    break;
                }
            };
            if let Some(from) = range_from.take() {
                is_odd |= !matches!((from, member), (Some(from), Some(to)) if from <= to);
            } else if rest.starts_with(b"-") && !rest.starts_with(b"-]") {
                *rest = &rest[1..];
                is_odd |= rest.starts_with(b"-");
                range_from = Some(member);
            }
        }
        self.mark_if(Shape::ExoticRegex, is_odd);
        Last::Atom
    }

    fn group(&mut self, rest: &mut &[u8]) -> Last {
        let (shape, length) = match rest {
            [b'?', b':', ..] => (None, 2),
            [b'?', b'=' | b'!', ..] => (Some(Shape::Lookaround), 2),
            [b'?', b'<', b'=' | b'!', ..] => (Some(Shape::Lookaround), 3),
            [b'?', ..] => (Some(Shape::ExoticRegex), 1),
            _ => (None, 0),
        };
        shape
            .into_iter()
            .for_each(|shape| self.mark_if(shape, true));
        *rest = &rest[length..];
        Last::Boundary
    }

    /// Reads `n}`, `n,}` or `n,m}`.
    fn counts(&mut self, rest: &mut &[u8]) -> Option<()> {
        let end = rest
            .iter()
            .position(|byte| !byte.is_ascii_digit() && *byte != b',')?;
        let text = str::from_utf8(&rest[..end])
            .ok()
            .filter(|_| rest[end] == b'}')?;
        let (low, high) = text.split_once(',').unwrap_or((text, ""));
        let low: u32 = low.parse().ok()?;
        let high = if high.is_empty() {
            low
        } else {
            high.parse().ok()?
        };
        self.repetition = self.repetition.max(high.into());
        *rest = &rest[end + 1..];
        (low <= high).then_some(())
    }
}

pub(crate) fn is_taken(pattern: &str, dialect: &Dialect) -> bool {
    adapt(pattern, dialect).is_some_and(|same| same == pattern)
}

/// A pattern that the dialect takes and that allows all that this one does, if there is one.
pub(crate) fn adapt<'p>(pattern: &'p str, dialect: &Dialect) -> Option<Cow<'p, str>> {
    let objections = |pattern: &str| {
        let survey = Survey::of(pattern);
        let is_refused = |&shape: &Shape| dialect.objection(shape, "", survey.repetition).is_some();
        survey.shapes().filter(is_refused).collect::<Vec<_>>()
    };
    let refused = objections(pattern);
    if refused.is_empty() {
        return Some(pattern.into());
    }
    let mut respelt = pattern.to_owned();
    if refused.contains(&Shape::ShorthandClass) {
        respelt = with_explicit_classes(&respelt);
    }
    if refused.contains(&Shape::Unanchored) {
        respelt = anchored(&respelt)?;
    }
    objections(&respelt).is_empty().then_some(respelt.into())
}

/// Spells `\d` and `\w` out. In JSON Schema both are ASCII only.
fn with_explicit_classes(pattern: &str) -> String {
    let (mut out, mut in_class, mut letters) = (String::new(), false, pattern.chars());
    while let Some(letter) = letters.next() {
        in_class = letter == '[' || in_class && letter != ']';
        match (letter, (letter == '\\').then(|| letters.next()).flatten()) {
            (_, Some('d')) => out.push_str(if in_class { "0-9" } else { "[0-9]" }),
            (_, Some('w')) => out.push_str(if in_class {
                "A-Za-z0-9_"
            } else {
                "[A-Za-z0-9_]"
            }),
            (_, escaped) => out.extend([letter].into_iter().chain(escaped)),
        }
    }
    out
}

/// The same pattern for an engine that always matches the whole string.
fn anchored(pattern: &str) -> Option<String> {
    const ANYTHING: &str = r"[\s\S]*";
    let after_start = pattern.strip_prefix('^');
    let inner = after_start.unwrap_or(pattern);
    let before_end = inner
        .strip_suffix('$')
        .filter(|inner| !inner.ends_with('\\'));
    let inner = before_end.unwrap_or(inner);
    let is_partly_anchored = inner.len() < pattern.len() && inner.contains('|');
    if is_partly_anchored || inner.replace("[^", "").contains(['^', '$']) {
        return None;
    }
    let pad = |anchor: Option<&str>| if anchor.is_some() { "" } else { ANYTHING };
    Some(format!(
        "^{}(?:{inner}){}$",
        pad(after_start),
        pad(before_end)
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_features() {
        let cases = [
            (r"^[a-z-]+\.(x|y)$", vec![]),
            (r"^\(?=a$", vec![]),
            (r"^(?!-)\w$", vec![Shape::Lookaround, Shape::ShorthandClass]),
            (r"^a|b$", vec![Shape::Unanchored]),
            (
                r"^(a)\1\b\p{L}$",
                vec![
                    Shape::Backreference,
                    Shape::WordBoundary,
                    Shape::UnicodeClass,
                ],
            ),
            (r"^a{2,30}?$", vec![Shape::Repetition]),
        ];
        for (pattern, expected) in cases {
            assert_eq!(
                Survey::of(pattern).shapes().collect::<Vec<_>>(),
                expected,
                "{pattern}"
            );
        }
    }

    #[test]
    fn knows_broken_patterns() {
        for pattern in ["(", "a)", "[a", "*a", "[z-a]", "a{3,2}", "\\"] {
            assert!(Survey::of(pattern).uses(Shape::ExoticRegex), "{pattern}");
        }
        assert!(!is_valid("(") && !is_valid("[z-a]") && is_valid("(?<year>[0-9]{4})"));
    }

    #[test]
    fn respellings_match_the_same_strings() {
        let matcher = Matcher::default();
        for pattern in [r"\d-\w", r"^[\w.]+", "a|b", r"x\d$"] {
            let respelt = anchored(&with_explicit_classes(pattern)).unwrap();
            for text in ["1-a", "é\n1-_ ", "a.b", "x1", "x1 ", "", "-"] {
                assert_eq!(
                    matcher.is_match(pattern, text),
                    matcher.is_match(&respelt, text),
                    "{respelt} {text:?}"
                );
            }
        }
    }
}
