//! Whether the value that came out of the client is the one that was meant.

use schemalect_normalizer::{Arena, Compiled, Json, Rule};
use serde_json::Value;

use super::Checked;

pub(super) fn compare(got: &Value, meant: &Value, compiled: &Compiled) -> Checked {
    if let Some(error) = compiled.validate(got).first() {
        return Err(format!(
            "the value that came out breaks the schema: {error}"
        ));
    }
    let has_rule = |rule| compiled.changes().iter().any(|change| change.rule == rule);
    let leeway = Leeway {
        drops_nulls: has_rule(Rule::NullDefault) || has_rule(Rule::MergedNull),
        // If both values have the same wire form, anything that was added can only be a tag.
        fills_tags: has_rule(Rule::RequiredTag) && compiled.encode(got) == compiled.encode(meant),
    };
    let arena = Arena::new();
    if leeway.is_same(
        Json::from_value(&arena, meant),
        Json::from_value(&arena, got),
    ) {
        Ok(())
    } else {
        Err(format!("the mock meant {meant}, and {got} came out"))
    }
}

/// How a value may differ after the trip there and back.
#[derive(Clone, Copy)]
struct Leeway {
    /// Set where `null` and absence are merged.
    drops_nulls: bool,
    /// Set where the wire requires a tag that the schema leaves optional.
    fills_tags: bool,
}

impl Leeway {
    fn is_same(self, meant: Json, got: Json) -> bool {
        match (meant, got) {
            (Json::Array(meant_items), Json::Array(got_items)) => {
                let mut pairs = meant_items.iter().zip(got_items);
                meant_items.len() == got_items.len()
                    && pairs.all(|(&meant, &got)| self.is_same(meant, got))
            }
            (Json::Object(meant_members), Json::Object(got_members)) => {
                let is_kept = |&(key, value): &(&str, Json)| self.is_kept(value, got.get(key));
                let was_meant = |(key, _): &(&str, Json)| meant.get(key).is_some();
                meant_members.iter().all(is_kept)
                    && (self.fills_tags || got_members.iter().all(was_meant))
            }
            _ => meant == got,
        }
    }

    /// Whether an object's member came through.
    fn is_kept(self, meant: Json, got: Option<Json>) -> bool {
        match got {
            Some(got) => self.is_same(meant, got) || (self.fills_tags && meant.is_null()),
            None => self.drops_nulls && meant.is_null(),
        }
    }
}
