//! Strings that match a pattern.

use std::ops::RangeInclusive;
use std::sync::{Arc, Mutex, PoisonError};

use fastrand::Rng;
use regex_syntax::hir::{Class, Hir, HirKind};

/// A longer match is not worth making.
const MAX_BYTES: usize = 1 << 20;

/// Draws strings for patterns, and keeps each pattern parsed.
#[derive(Debug, Default)]
pub(crate) struct Examples(Mutex<foldhash::HashMap<String, Option<Arc<Hir>>>>);

impl Examples {
    pub fn matching(
        &self,
        pattern: &str,
        length: RangeInclusive<usize>,
        rng: &mut Rng,
    ) -> Option<String> {
        let mut known = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let hir = known
            .entry(pattern.to_owned())
            .or_insert_with(|| parse(pattern).map(Arc::new))
            .clone()?;
        drop(known);
        let mut text = String::new();
        for attempt in 0..20 {
            text.clear();
            let spare = if attempt % 2 == 0 {
                4
            } else {
                2 * *length.start() as u32
            };
            write(&hir, spare, rng, &mut text);
            let missing = length.start().saturating_sub(text.chars().count());
            text.extend(std::iter::repeat_n(
                'x',
                if pattern.ends_with('$') { 0 } else { missing },
            ));
            if length.contains(&text.chars().count()) {
                break;
            }
        }
        Some(text)
    }
}

/// Lookarounds are left out. What they would refuse, validation does.
fn parse(pattern: &str) -> Option<Hir> {
    let mut plain = jsonschema_regex::to_rust_regex(pattern).ok()?.into_owned();
    for opening in ["(?=", "(?!", "(?<=", "(?<!"] {
        plain = plain.replace(opening, "(?:|[^\\s\\S]");
    }
    regex_syntax::parse(&plain).ok()
}

/// `spare` is how many more times than needed a repetition may go round.
fn write(hir: &Hir, spare: u32, rng: &mut Rng, out: &mut String) {
    match hir.kind() {
        _ if out.len() > MAX_BYTES => {}
        HirKind::Empty | HirKind::Look(_) | HirKind::Class(Class::Bytes(_)) => {}
        HirKind::Literal(literal) => out.push_str(&String::from_utf8_lossy(&literal.0)),
        HirKind::Class(Class::Unicode(class)) => {
            let has = |letter: &char| {
                class
                    .ranges()
                    .iter()
                    .any(|range| (range.start()..=range.end()).contains(letter))
            };
            let readable: Vec<char> = ('a'..='z')
                .chain('0'..='9')
                .chain('A'..='Z')
                .filter(has)
                .collect();
            out.extend(
                rng.choice(readable)
                    .or_else(|| (' '..='~').find(has))
                    .or(class.ranges().first().map(|range| range.start())),
            );
        }
        HirKind::Repetition(repetition) => {
            let most = repetition
                .max
                .unwrap_or(u32::MAX)
                .min(repetition.min.saturating_add(spare));
            let times = rng.u32(repetition.min..=most).min(MAX_BYTES as u32);
            for _ in 0..times {
                write(&repetition.sub, spare.min(4), rng, out);
            }
        }
        HirKind::Capture(capture) => write(&capture.sub, spare, rng, out),
        HirKind::Concat(parts) => parts.iter().for_each(|part| write(part, spare, rng, out)),
        HirKind::Alternation(options) => {
            let possible: Vec<&Hir> = options
                .iter()
                .filter(|option| option.properties().minimum_len().is_some())
                .collect();
            if let Some(option) = rng.choice(possible) {
                write(option, spare, rng, out);
            }
        }
    }
}
