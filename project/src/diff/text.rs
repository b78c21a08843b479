//! A diff in plain text.

use schemalect_normalizer::diff::{Aspect, Difference, Direction};

use super::{DocumentDiff, ImpactGroup};
use crate::escape::one_line;

const MAX_EXAMPLE_BYTES: usize = 300;

/// Each difference of a file's document, and then each impact.
pub fn render(file: &str, diff: &DocumentDiff) -> String {
    let mut text = String::new();
    for subject in &diff.subjects {
        text += &format!("{}: {}\n", title(file, &subject.tool), subject.change);
        text.extend(subject.differences.iter().map(render_difference));
    }
    for ImpactGroup { impact, targets } in diff.impact_groups() {
        text += &format!(
            "{}: {} at {}: {} [{}]\n",
            title(file, &impact.tool),
            impact.kind,
            targets.join(", "),
            impact.message,
            impact.rule
        );
    }
    text
}

fn render_difference(difference: &Difference) -> String {
    let location = one_line(&difference.location);
    let message = one_line(&difference.message);
    match difference.aspect {
        Aspect::Values => format!(
            "  #{location}: {message}\n    old values: {}\n    old readers: {}\n",
            verdict(&difference.old_values),
            verdict(&difference.old_readers)
        ),
        aspect => format!("  #{location}: {message} [{aspect}]\n"),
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

/// The verdict and its example, as in `breaking, as with "low"`.
pub fn verdict(direction: &Direction) -> String {
    match example(direction) {
        Some(example) => format!("{}, as with {example}", direction.verdict),
        None => direction.verdict.to_string(),
    }
}

/// The JSON of the value that shows a break, cut short if it is long.
pub fn example(direction: &Direction) -> Option<String> {
    let mut json = direction.example.as_ref()?.to_string();
    if json.len() > MAX_EXAMPLE_BYTES {
        json.truncate(json.floor_char_boundary(MAX_EXAMPLE_BYTES));
        json += "...";
    }
    Some(json)
}
