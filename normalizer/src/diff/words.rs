//! Two versions of a value, short enough for a line.

use serde_json::Value;

use super::sides::Sides;

const MAX_QUOTED_BYTES: usize = 60;
/// How much of what two long texts share is shown before their first difference.
const LEAD_IN_BYTES: usize = 15;

/// As in "`minimum` went from none to 3".
pub(super) fn went_from(name: &str, values: Sides<Option<&Value>>) -> String {
    let texts = values.map(|value| value.map_or_else(|| "none".to_owned(), Value::to_string));
    let shared = std::iter::zip(texts.old.bytes(), texts.new.bytes())
        .take_while(|(old, new)| old == new)
        .count();
    let start = texts
        .old
        .floor_char_boundary(shared.saturating_sub(LEAD_IN_BYTES));
    let is_long = texts.any(|text| text.len() > MAX_QUOTED_BYTES);
    let Sides { old, new } = texts.map(|text| match start {
        1.. if is_long => format!("...{}", shortened(&text[start..])),
        _ => shortened(&text),
    });
    format!("`{name}` went from {old} to {new}")
}

pub(super) fn shortened(text: &str) -> String {
    if text.len() <= MAX_QUOTED_BYTES {
        return text.to_owned();
    }
    format!("{}...", &text[..text.floor_char_boundary(MAX_QUOTED_BYTES)])
}
