//! Respelling a pattern for a dialect that lacks some of its features.

use std::borrow::Cow;

use super::Survey;
use super::plain::plain;
use super::portable::portable;
use crate::dialect::Dialect;
use crate::shape::Shape;

/// Whether the dialect takes the pattern as it is.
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
    let is_exotic =
        |shape: &Shape| *shape == Shape::ExoticRegex || Shape::NAMED_EXOTICS.contains(shape);
    if refused.iter().any(is_exotic) {
        respelt = portable(&respelt)?;
    }
    if refused.contains(&Shape::ShorthandClass) {
        respelt = with_explicit_classes(&respelt);
    }
    let has_awkward_escape =
        |shape: &Shape| matches!(shape, Shape::NeedlessEscape | Shape::RepeatedEscape);
    if objections(&respelt).iter().any(has_awkward_escape) {
        respelt = plain(&respelt);
    }
    // The steps above may have anchored it, since `\A` becomes `^`.
    if objections(&respelt).contains(&Shape::Unanchored) {
        respelt = anchored(&respelt)?;
    }
    if !objections(&respelt).is_empty() {
        return None;
    }
    Some(respelt.into())
}

/// Spells `\d` and `\w` out. In JSON Schema both are ASCII only.
pub(super) fn with_explicit_classes(pattern: &str) -> String {
    let mut out = String::new();
    let mut is_in_class = false;
    let mut letters = pattern.chars();
    while let Some(letter) = letters.next() {
        if letter != '\\' {
            is_in_class = letter == '[' || (is_in_class && letter != ']');
            out.push(letter);
            continue;
        }
        match letters.next() {
            Some('d') if is_in_class => out.push_str("0-9"),
            Some('d') => out.push_str("[0-9]"),
            Some('w') if is_in_class => out.push_str("A-Za-z0-9_"),
            Some('w') => out.push_str("[A-Za-z0-9_]"),
            Some(escaped) => out.extend([letter, escaped]),
            None => out.push(letter),
        }
    }
    out
}

/// The same pattern for an engine that always matches the whole string.
pub(super) fn anchored(pattern: &str) -> Option<String> {
    const ANYTHING: &str = r"[\s\S]*";
    let after_start = pattern.strip_prefix('^');
    let inner = after_start.unwrap_or(pattern);
    let before_end = inner
        .strip_suffix('$')
        .filter(|inner| !inner.ends_with('\\'));
    let inner = before_end.unwrap_or(inner);
    // In `^a|b` the anchor holds for one choice only.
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
