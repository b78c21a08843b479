//! What the text around a JSON value says about it: whether it is whole, and whether it is meant.

use super::choose::Standing;
use super::scan::Setting;
use crate::json::Json;
use crate::lenient::is_omission;

/// A reply, split around one value.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'t> {
    pub before: &'t str,
    /// The text of the value itself.
    pub span: &'t str,
    pub after: &'t str,
}

impl<'t> Surroundings<'t> {
    /// Whether nothing more follows in the reply, or in the fenced block.
    pub fn ends_block(self, setting: Setting) -> bool {
        let mut rest = self.after.trim_start();
        if setting != Setting::Fenced {
            return rest.is_empty() || rest.starts_with("<|") || rest.starts_with("</answer>");
        }
        rest = rest.strip_prefix(';').unwrap_or(rest).trim_start();
        while rest.starts_with("//") || rest.starts_with('#') {
            let (comment, below) = rest.split_once('\n').unwrap_or((rest, ""));
            if is_omission(comment) {
                return false;
            }
            rest = below.trim_start();
        }
        // The reply may stop within the closing fence.
        rest.starts_with("```") || rest.starts_with("~~~") || ["", "`", "``"].contains(&rest)
    }

    /// Whether the same text comes again right after the value.
    pub fn is_repeated(self) -> bool {
        self.after.trim_start().starts_with(self.span)
    }

    /// Whether the text after the value is more of it, because a bracket closed too early.
    pub fn data_follows(self, value: Json) -> bool {
        let next = self.after.trim_start();
        if let Some(after_comma) = next.strip_prefix(',') {
            return starts_item_or_member(after_comma.trim_start());
        }
        let goes_on_without_comma = match value {
            Json::Array(_) => after_string(next)
                .or(after_number(next))
                .is_some_and(|rest| rest.starts_with(',')),
            _ => after_string(next).is_some_and(|rest| rest.starts_with(':')),
        };
        // In `{"a": "use "} to close", "b": 2`, the next quote ends a string.
        let next_mark = self.after.find(['"', '{', '[', '\n']);
        let closed_in_string = next_mark.is_some_and(|at| self.after[at..].starts_with("\","));
        let object_adjoins = next.starts_with("{\"") && !self.after.starts_with("\n\n");
        goes_on_without_comma || closed_in_string || object_adjoins
    }

    /// Whether the value follows a key such as `"items":`, whose object lacks its opening brace.
    pub fn data_precedes(self) -> bool {
        let up_to_colon = self.before.trim_end().strip_suffix("\":");
        let Some((before_key, _)) = up_to_colon.and_then(|text| text.rsplit_once('"')) else {
            return false;
        };
        let before_key = before_key.trim_end_matches([' ', '\t']);
        before_key.is_empty() || before_key.ends_with([',', '\n'])
    }

    /// The name that the value is given in YAML, Python or broken JSON: `parent: `, `, parent=`.
    pub fn key_before(self) -> Option<&'t str> {
        let up_to_sign = self.before.trim_end().strip_suffix([':', '='])?;
        let through_key = up_to_sign
            .trim_end()
            .trim_end_matches(['"', '\'', '*', '`']);
        let before_key = through_key.trim_end_matches(is_in_name);
        let lead = before_key.trim_end_matches([' ', '\t', '"', '\'', '*', '`', '-']);
        if !lead.is_empty() && !lead.ends_with([',', '\n', '(', '{']) {
            return None;
        }
        Some(&through_key[before_key.len()..])
    }

    /// What a value counts for where prose has brackets too: `a[0]`, `[1](url)`, `[ ]`.
    pub fn standing_in_prose(self, value: Json) -> Standing {
        let is_subscript = self
            .before
            .ends_with(|letter: char| letter.is_alphanumeric() || "_)]".contains(letter));
        let is_link = self.after.starts_with('(');
        let is_checkbox = self.span == "[ ]";
        if self.span.starts_with('[') && (is_subscript || is_link || is_checkbox) {
            return Standing::Aside;
        }
        let before = self.before.trim_end_matches([' ', '\t']);
        let after = self.after.trim_start_matches([' ', '\t', '.']);
        let ends_line = after.is_empty() || after.starts_with(['\r', '\n']);
        let starts_line = before.is_empty() || before.ends_with('\n');
        let count = value.items().len();
        // `The primes are: [2, 3]` announces an answer, and `Source: [1]` does not.
        let is_announced = before.ends_with(':') && count != 1;
        if !is_citation(value) || (ends_line && (starts_line || is_announced)) {
            Standing::Answer
        } else if count > 1 {
            Standing::Doubtful
        } else {
            Standing::Aside
        }
    }
}

/// Whether a value is also how prose writes a citation, a checkbox or an empty placeholder.
pub(super) fn is_citation(value: Json) -> bool {
    let is_index = |item: &Json| matches!(item, Json::Number(text) if text.parse::<u16>().is_ok());
    matches!(value, Json::Array(items) if items.iter().all(is_index))
        || matches!(value, Json::Object([]))
}

fn is_in_name(letter: char) -> bool {
    letter.is_alphanumeric() || letter == '_'
}

/// Whether the text after a comma is more data, and not the rest of a sentence.
fn starts_item_or_member(text: &str) -> bool {
    let after_word = text.trim_start_matches(is_in_name);
    let word = &text[..text.len() - after_word.len()];
    text.starts_with(|letter: char| letter.is_ascii_digit() || "\"'{[-".contains(letter))
        || ["true", "false", "null", "True", "False", "None"].contains(&word)
        || after_word.is_empty()
        || after_word.starts_with(':')
}

/// What follows the string that a text starts with.
fn after_string(text: &str) -> Option<&str> {
    let (_, rest) = text.strip_prefix(['"', '\''])?.split_once(['"', '\''])?;
    Some(rest)
}

/// What follows the number that a text starts with.
fn after_number(text: &str) -> Option<&str> {
    let rest =
        text.trim_start_matches(|letter: char| letter.is_ascii_digit() || "-.".contains(letter));
    if rest.len() == text.len() || text.starts_with('.') {
        return None;
    }
    Some(rest)
}
