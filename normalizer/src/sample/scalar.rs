//! Numbers and strings within their bounds.

use std::ops::RangeInclusive;

use serde_json::{Number, Value};

use super::draw::Draw;
use super::goal::Goal;
use super::realistic::{Text, range_for, text_for};
use crate::keyword::Keyword;
use crate::types::Types;

/// A longer string is not worth making.
const MAX_LENGTH: usize = 1 << 20;
const WORDS: [&str; 12] = [
    "amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "harbor", "iris", "juniper",
    "kelp", "lumen",
];

impl Draw<'_> {
    /// `types` is `INTEGER` or `NUMBER`.
    pub(super) fn number(&mut self, goal: &Goal, types: Types) -> Option<Value> {
        let above = goal.bound(Keyword::ExclusiveMinimum);
        let below = goal.bound(Keyword::ExclusiveMaximum);
        let low = above.or(goal.bound(Keyword::Minimum));
        let high = below.or(goal.bound(Keyword::Maximum));
        let fits = |usual: &RangeInclusive<f64>| {
            let has_other_rule =
                above.or(below).is_some() || goal.bound(Keyword::MultipleOf).is_some();
            !has_other_rule
                && low.is_none_or(|low| low <= *usual.start())
                && high.is_none_or(|high| high >= *usual.end())
        };
        let usual = range_for(&self.name).filter(fits);
        let (low, high) = usual.map_or((low, high), |usual| {
            (Some(*usual.start()), Some(*usual.end()))
        });
        let width = high.zip(low).map_or(f64::MAX, |(high, low)| high - low);
        let is_whole = types == Types::INTEGER || !self.is_bold && width > 4.0 && self.rng.bool();
        let usual_step = if is_whole {
            1.0
        } else {
            (width / 4.0).clamp(f64::MIN_POSITIVE, 0.25)
        };
        let step = goal.bound(Keyword::MultipleOf).unwrap_or(usual_step);

        // The number is a count of steps, from `first` to `last`.
        let first = above
            .map(|above| (above / step).floor() + 1.0)
            .or(low.map(|low| (low / step).ceil()));
        let last = below
            .map(|below| (below / step).ceil() - 1.0)
            .or(high.map(|high| (high / step).floor()));
        // It is small and positive where the bounds allow that.
        let spread = if self.is_bold { 2000.0 } else { 99.0 };
        let from = first
            .unwrap_or(f64::MIN)
            .max(last.map_or(1.0, |last| (last - spread).min(1.0)));
        let to = last.unwrap_or(f64::MAX).min(from + spread);
        let number = (from + (self.rng.f64() * (to - from + 1.0)).floor()) * step;
        if number.fract() == 0.0 && number.abs() < 9e18 {
            return Some((number as i64).into());
        }
        // Twelve digits hide the error of multiplying by a decimal fraction.
        Number::from_f64(format!("{number:.11e}").parse().ok()?).map(Value::Number)
    }

    pub(super) fn string(&mut self, goal: &Goal) -> Option<String> {
        let (least, most) = goal.counts(Keyword::MinLength, Keyword::MaxLength);
        let formatted = goal.format().and_then(|format| self.formatted(format));
        match (goal.pattern(), formatted) {
            _ if least > MAX_LENGTH => None,
            (Some(_), Some(text)) if self.rng.bool() => Some(text),
            (Some(pattern), _) => self.patterns.matching(pattern, least..=most, &mut self.rng),
            (None, Some(text)) => Some(text),
            (None, None) => {
                let fits = |text: &String| (least..=most).contains(&text.chars().count());
                if let Some(text) = self.suiting_name().filter(fits) {
                    return Some(text);
                }
                let mut text = self.words(least.max(6));
                text.truncate(most);
                Some(text)
            }
        }
    }

    fn suiting_name(&mut self) -> Option<String> {
        let capitalized = |word: &str| word[..1].to_uppercase() + &word[1..];
        match text_for(&self.name)? {
            Text::Format(format) => self.formatted(format),
            Text::OneOf(texts) => self.rng.choice(texts).map(|&text| text.to_owned()),
            Text::Name => Some(format!(
                "{} {}",
                capitalized(self.word()),
                capitalized(self.word())
            )),
            Text::Sentence => Some(format!("A short note on the {}.", self.word())),
            Text::Identifier => Some(format!("{}-{}", self.word(), self.rng.u16(1000..10_000))),
        }
    }

    /// Words joined by hyphens, at least this long.
    pub(super) fn words(&mut self, length: usize) -> String {
        let mut text = self.word().to_owned();
        while text.len() < length {
            text = text + "-" + self.word();
        }
        text
    }

    fn word(&mut self) -> &'static str {
        WORDS[self.rng.usize(..WORDS.len())]
    }

    /// Addresses are from the ranges that are set aside for examples.
    fn formatted(&mut self, format: &str) -> Option<String> {
        let word = self.word();
        let day = self.rng.u8(10..29);
        let hour = self.rng.u8(10..24);
        Some(match format {
            "date-time" => format!("2026-03-{day}T{hour}:30:00Z"),
            "date" => format!("2026-03-{day}"),
            "time" => format!("{hour}:30:00Z"),
            "duration" => format!("P{day}D"),
            "email" | "idn-email" => format!("{word}@example.com"),
            "hostname" | "idn-hostname" => format!("{word}.example.com"),
            "ipv4" => format!("192.0.2.{day}"),
            "ipv6" => format!("2001:db8::{day}"),
            "uuid" => format!(
                "{:08x}-0000-4000-8000-{:012x}",
                self.rng.u32(..),
                self.rng.u64(..1 << 48)
            ),
            "uri" | "url" | "iri" | "uri-reference" | "iri-reference" | "uri-template" => {
                format!("https://example.com/{word}")
            }
            "json-pointer" => format!("/{word}"),
            "relative-json-pointer" => format!("0/{word}"),
            _ => return None,
        })
    }
}
