//! Numbers and strings within their bounds.

use serde_json::Value;

use super::draw::Draw;

/// A longer string is not worth making.
const MAX_LENGTH: usize = 1 << 20;
const WORDS: [&str; 12] = [
    "amber", "birch", "cedar", "delta", "ember", "fjord", "grove", "harbor", "iris", "juniper",
    "kelp", "lumen",
];

pub(super) fn count(schema: &Value, keyword: &str) -> Option<usize> {
    schema[keyword].as_f64().map(|count| count as usize)
}

impl Draw<'_> {
    pub(super) fn number(&mut self, schema: &Value, is_integer: bool) -> Option<Value> {
        let bound = |keyword: &str| schema[keyword].as_f64();
        let (low, high) = (
            bound("exclusiveMinimum").or(bound("minimum")),
            bound("exclusiveMaximum").or(bound("maximum")),
        );
        let width = high.zip(low).map_or(f64::MAX, |(high, low)| high - low);
        let is_whole = is_integer || !self.is_bold && width > 4.0 && self.rng.bool();
        let step = bound("multipleOf").unwrap_or(if is_whole {
            1.0
        } else {
            (width / 4.0).clamp(f64::MIN_POSITIVE, 0.25)
        });
        let first = low.map(|low| {
            if bound("exclusiveMinimum").is_some() {
                (low / step).floor() + 1.0
            } else {
                (low / step).ceil()
            }
        });
        let last = high.map(|high| {
            if bound("exclusiveMaximum").is_some() {
                (high / step).ceil() - 1.0
            } else {
                (high / step).floor()
            }
        });
        // Small positive numbers where the bounds allow them.
        let spread = if self.is_bold { 2000.0 } else { 99.0 };
        let from = first
            .unwrap_or(f64::MIN)
            .max(last.map_or(1.0, |last| (last - spread).min(1.0)));
        let to = last.unwrap_or(f64::MAX).min(from + spread);
        let number = (from + (self.rng.f64() * (to - from + 1.0)).floor()) * step;
        match number.fract() == 0.0 && number.abs() < 9e18 {
            true => Some((number as i64).into()),
            // Twelve digits hide the error of multiplying by a decimal fraction.
            false => serde_json::Number::from_f64(format!("{number:.11e}").parse().ok()?)
                .map(Value::Number),
        }
    }

    pub(super) fn string(&mut self, schema: &Value) -> Option<String> {
        let (least, most) = (
            count(schema, "minLength").unwrap_or(0),
            count(schema, "maxLength").unwrap_or(usize::MAX),
        );
        let formatted = schema["format"]
            .as_str()
            .and_then(|format| self.formatted(format));
        match (schema["pattern"].as_str(), formatted) {
            _ if least > MAX_LENGTH => None,
            (Some(_), Some(text)) if self.rng.bool() => Some(text),
            (Some(pattern), _) => self.patterns.matching(pattern, least..=most, &mut self.rng),
            (None, Some(text)) => Some(text),
            (None, None) => {
                let mut text = self.word().to_owned();
                while text.len() < least.max(6) {
                    text = text + "-" + self.word();
                }
                text.truncate(most);
                Some(text)
            }
        }
    }

    fn word(&mut self) -> &'static str {
        WORDS[self.rng.usize(..WORDS.len())]
    }

    /// Addresses are from the ranges that are set aside for examples.
    fn formatted(&mut self, format: &str) -> Option<String> {
        let (word, day, hour) = (self.word(), self.rng.u8(10..29), self.rng.u8(10..24));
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
