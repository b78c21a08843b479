//! Patterns that stand in for formats. Only the validator knows a format exactly.

/// A pattern for some of a format's strings, of as many lengths as it has.
pub(super) fn some_of(format: &str) -> &'static str {
    match format {
        "date-time" => r"^2026-03-1[0-9]T10:30:00(\.[0-9]+)?(Z|\+01:00)$",
        "date" => "^2026-03-1[0-9]$",
        "time" => r"^10:30:0[0-9](\.[0-9]+)?(Z|\+01:00)$",
        "duration" => "^P[1-9][0-9]*D$",
        "email" | "idn-email" => r"^[a-z0-9]{1,64}@(mail\.){0,48}example\.com$",
        "hostname" | "idn-hostname" => r"^[a-z]{1,60}\.(www\.){0,45}example\.com$",
        "ipv4" => r"^192\.(0|100)\.(2|100)\.1[0-9]{0,2}$",
        "ipv6" => "^2001:db8:(:[1-9a-f]|(0000:){5}[1-9a-f]{1,4})$",
        "uuid" => "^[0-9a-fA-F]{8}-0000-4000-8000-[0-9a-f]{12}$",
        "uri" | "iri" => r"^https?://example\.com/[a-z]*$",
        "json-pointer" => "^(/[a-z]+)*$",
        "relative-json-pointer" => "^0(/[a-z]+)*$",
        _ => "^[a-z]*$",
    }
}

/// A pattern that all of a format's strings match. Proofs rest on it.
pub(super) fn all_of(format: &str) -> &'static str {
    match format {
        "date-time" => r"^[0-9]{4}-[0-9]{2}-[0-9]{2}[\s\S]{10}",
        "date" => "^[0-9]{4}-[0-9]{2}-[0-9]{2}$",
        "time" => r"^[0-9]{2}:[0-9]{2}:[0-9]{2}[\s\S]",
        "duration" => r"^P[\s\S]{2}",
        "email" => r"^[\s\S]{3,320}$",
        "hostname" => r"^[\s\S]{1,255}$",
        "ipv4" => r"^[0-9]{1,3}(\.[0-9]{1,3}){3}$",
        "ipv6" => "^[0-9a-fA-F:.]{2,45}$",
        "uuid" => "^[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}$",
        "uri" | "iri" => "^[a-zA-Z][^:]*:",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::{FORMATS, holds};
    use crate::pattern::{Examples, Matcher};

    #[test]
    fn the_patterns_lie_on_both_sides_of_each_format() {
        let (examples, matcher, mut rng) = (
            Examples::default(),
            Matcher::default(),
            fastrand::Rng::with_seed(1),
        );
        for format in FORMATS {
            for _ in 0..200 {
                let mut text = examples
                    .matching(some_of(format), 0..=usize::MAX, &mut rng)
                    .unwrap();
                assert!(
                    holds(format, &text) && matcher.is_match(all_of(format), &text),
                    "{format}: {text}"
                );
                let at = rng.usize(..=text.len());
                let end = rng.usize(at..=text.len());
                text.replace_range(
                    at..end,
                    rng.choice(["", "0", "a", ":", "-", ".", " ", "\n", "é"])
                        .unwrap(),
                );
                assert!(
                    !holds(format, &text) || matcher.is_match(all_of(format), &text),
                    "{format}: {text}"
                );
            }
        }
    }
}
