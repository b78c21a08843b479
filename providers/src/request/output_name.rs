//! The name that OpenAI's wires give to an output schema. It is never mapped back.

use super::Slot;
use crate::path::has;

/// The name of an output that has none.
pub(crate) const DEFAULT_OUTPUT_NAME: &str = "answer";
const MAX_LENGTH: usize = 64;

impl Slot<'_> {
    /// Whether it is an output with a name that OpenAI would refuse.
    pub(crate) fn has_illegal_output_name(&self) -> bool {
        let is_legal = |letter: u8| letter.is_ascii_alphanumeric() || b"_-".contains(&letter);
        let is_legal_name =
            (1..=MAX_LENGTH).contains(&self.name.len()) && self.name.bytes().all(is_legal);
        self.has_flag && has(self.holder.value, "name") && !is_legal_name
    }
}

/// A name that every provider takes: `Page<Item>` becomes `Page_Item_`.
pub(crate) fn legal_output_name(name: &str) -> String {
    let legal: String = name
        .chars()
        .skip_while(|letter| !letter.is_ascii_alphabetic())
        .map(|letter| {
            if letter.is_ascii_alphanumeric() {
                letter
            } else {
                '_'
            }
        })
        .take(MAX_LENGTH)
        .collect();
    if legal.is_empty() {
        DEFAULT_OUTPUT_NAME.to_owned()
    } else {
        legal
    }
}
