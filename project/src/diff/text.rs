//! A diff in plain text.

use serde_json::Value;

use super::DocumentDiff;
use super::review::{Item, Section, items};
use crate::escape::one_line;

const MAX_EXAMPLE_BYTES: usize = 300;
/// How many harmless changes of each kind are listed, so that the breaks stay in sight.
const MAX_HARMLESS: usize = 8;

/// Which changes are listed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Detail {
    /// Each break and each doubt, and the first few of the others.
    Gravest,
    /// Every one.
    All,
}

/// Every change of one file.
pub fn render(file: &str, diff: &DocumentDiff) -> String {
    render_items(&items([(file, diff)]), Detail::All)
}

/// The changes under a heading for each section, the breaks first.
pub fn render_items(items: &[Item], detail: Detail) -> String {
    let mut text = String::new();
    for section in Section::ALL {
        let items = Vec::from_iter(items.iter().filter(|item| item.section == section));
        if items.is_empty() {
            continue;
        }
        let is_grave = matches!(section, Section::Breaks | Section::Doubts);
        let shown = if is_grave || detail == Detail::All || items.len() == MAX_HARMLESS + 1 {
            items.len()
        } else {
            MAX_HARMLESS
        };
        text += &format!("{section}\n");
        text.extend(items.iter().take(shown).map(|item| lines(item, is_grave)));
        if items.len() > shown {
            text += &format!("  {} more; --all lists each\n", items.len() - shown);
        }
    }
    text
}

fn lines(item: &Item, is_grave: bool) -> String {
    let location = if item.location.is_empty() {
        String::new()
    } else {
        format!("#{}", item.location)
    };
    let change = one_line(&format!("{}{location}: {}", item.title(), item.message));
    let mut verdict = item.verdict.clone();
    if let Some(value) = item.example.filter(|_| is_grave) {
        verdict += &format!(", as with {}", example(value));
    }
    let remarks = Vec::from_iter(
        [verdict]
            .into_iter()
            .chain(item.advice.clone())
            .filter(|remark| !remark.is_empty()),
    );
    match one_line(&remarks.join("; ")).as_str() {
        "" => format!("  {change}\n"),
        remarks if is_grave => format!("  {change}\n    {remarks}\n"),
        remarks => format!("  {change} ({remarks})\n"),
    }
}

/// The file's name, and the tool's unless that is empty.
pub fn title(file: &str, tool: &str) -> String {
    if tool.is_empty() {
        one_line(file)
    } else {
        one_line(&format!("{file}: {tool}"))
    }
}

/// The JSON of a value that shows a break. A long one loses its middle, since the cause often comes last.
pub fn example(value: &Value) -> String {
    let json = value.to_string();
    if json.len() <= MAX_EXAMPLE_BYTES {
        return json;
    }
    let (start, end) = (
        json.floor_char_boundary(MAX_EXAMPLE_BYTES / 2),
        json.floor_char_boundary(json.len() - MAX_EXAMPLE_BYTES / 2),
    );
    format!("{} ... {}", &json[..start], &json[end..])
}
