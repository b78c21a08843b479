//! Regular expressions: which features one uses, how to respell it, and matching.

mod adapt;
mod examples;
mod flavor;
mod plain;
mod portable;
mod survey;

use std::borrow::Cow;
use std::sync::{Arc, PoisonError, RwLock};

use fancy_regex::{Regex, RegexBuilder};
use foldhash::HashMap;

pub(crate) use adapt::{adapt, is_taken};
pub(crate) use examples::Examples;
pub(crate) use survey::Survey;

use crate::shape::Shape;

/// The most memory for one compiled pattern. It leaves room for `.{0,9999}`.
pub(crate) const MAX_COMPILED_BYTES: usize = 128 << 20;

/// Matches patterns, compiling each on its first use.
#[derive(Debug, Default)]
pub(crate) struct Matcher {
    /// By pattern. `None` for one that cannot be compiled.
    compiled: RwLock<HashMap<String, Arc<Option<Regex>>>>,
}

impl Matcher {
    /// A pattern that cannot be compiled or run to its end counts as matching.
    pub fn is_match(&self, pattern: &str, text: &str) -> bool {
        self.try_match(pattern, text).unwrap_or(true)
    }

    /// `None` for such a pattern.
    pub fn try_match(&self, pattern: &str, text: &str) -> Option<bool> {
        (*self.regex(pattern)).as_ref()?.is_match(text).ok()
    }

    fn regex(&self, pattern: &str) -> Arc<Option<Regex>> {
        let reading = self.compiled.read().unwrap_or_else(PoisonError::into_inner);
        if let Some(regex) = reading.get(pattern) {
            return Arc::clone(regex);
        }
        drop(reading);
        let mut writing = self
            .compiled
            .write()
            .unwrap_or_else(PoisonError::into_inner);
        let entry = writing.entry(pattern.to_owned());
        Arc::clone(entry.or_insert_with(|| Arc::new(compile(pattern))))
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
    let respelt = flavor::respell(pattern);
    if !is_valid(&respelt) {
        return None;
    }
    Some(respelt.into())
}

/// Whether the validator can use the pattern. The common ones are known to be fine from a scan.
pub(crate) fn is_valid(pattern: &str) -> bool {
    let survey = Survey::of(pattern);
    let is_unusual = survey.uses(Shape::ExoticRegex)
        || survey.uses(Shape::Backreference)
        || survey.uses(Shape::UnicodeClass);
    // With a lookaround or a backreference, parsing skips the inside of a class, so only
    // compiling finds a fault there.
    if survey.uses(Shape::ExoticRegex)
        && (survey.uses(Shape::Lookaround) || survey.uses(Shape::Backreference))
    {
        return compile(pattern).is_some();
    }
    let parses = |translated: Cow<str>| fancy_regex::Expr::parse_tree(&translated).is_ok();
    !is_unusual || jsonschema_regex::to_rust_regex(pattern).is_ok_and(parses)
}

#[cfg(test)]
mod tests {
    use super::adapt::{anchored, with_explicit_classes};
    use super::*;

    #[test]
    fn finds_features() {
        let cases = [
            (r"^[a-z-]+\.(x|y)$", vec![]),
            (r"^\(?=a$", vec![]),
            (r"^(?!-)\w$", vec![Shape::Lookaround, Shape::ShorthandClass]),
            (r"^a|b$", vec![Shape::Unanchored, Shape::PartialAnchor]),
            (r"^(a$|b)c?$", vec![Shape::PartialAnchor]),
            (r"^a\/[b\.]$", vec![Shape::NeedlessEscape]),
            (r"^a\.?$", vec![Shape::RepeatedEscape]),
            (r"^é+$", vec![Shape::RepeatedEscape]),
            (r"^[a]\.?$", vec![]),
            (r"^.$", vec![Shape::JsonEscape]),
            (r"^[^a]$", vec![Shape::JsonEscape]),
            (r"^[A-z]$", vec![Shape::JsonEscape]),
            (r"^a\n$", vec![Shape::JsonEscape]),
            (
                r"^(a)\1\b\p{L}$",
                vec![
                    Shape::Backreference,
                    Shape::WordBoundary,
                    Shape::UnicodeClass,
                    Shape::JsonEscape,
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
    fn portable_spellings_match_the_same_strings() {
        let matcher = Matcher::default();
        let pieces = [
            "a", "[", "]", "[^", "-", "&", "~", "^", "|", "é", r"\0", r"\]", r"\w", r"\b", r"\:",
            r"\-", r"\cJ", r"\u002D", r"\x5D", r"\u{e9}", "(?<n>a)", "+",
        ];
        let texts = [
            "", "a", "[", "]", "-", "&", "~", "^", "é", "\0", "\n", ":", "a]", "\x08", "B",
        ];
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1500 {
            let mut piece = || pieces[random.usize(..pieces.len())];
            let pattern = ["[", piece(), piece(), piece(), "]", piece()].concat();
            let usable = usable_form(&pattern).filter(|usable| compile(usable).is_some());
            let Some(usable) = usable else { continue };
            let Some(respelt) = portable::portable(&usable) else {
                continue;
            };
            assert!(compile(&respelt).is_some(), "{usable} as {respelt}");
            for text in texts {
                assert_eq!(
                    matcher.is_match(&usable, text),
                    matcher.is_match(&respelt, text),
                    "{usable} as {respelt} on {text:?}"
                );
            }
        }
    }

    #[test]
    fn plain_spellings_match_the_same_strings() {
        let matcher = Matcher::default();
        for (pattern, expected) in [
            (r"^[a\.\-z]\/v\.?$", r"^[a.\x2Dz]/v(?:\.)?$"),
            (r"^[\^\]\-]é{2}$", r"^[\x5E\]-](?:é){2}$"),
            (r"^[\-a\^]\x41+$", r"^[-a^](?:\x41)+$"),
            (r"^[^\-a]$", r"^[^\x2Da]$"),
        ] {
            assert_eq!(plain::plain(pattern), expected);
            for text in [
                "-/v", "b/v", "./v.", "a/", "^éé", "]é", "-éé", "^AA", "-A", "-", "^",
            ] {
                assert_eq!(
                    matcher.is_match(pattern, text),
                    matcher.is_match(expected, text),
                    "{pattern} {text}"
                );
            }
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
