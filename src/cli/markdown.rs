//! Changes as a comment on a pull request.

use schemalect_project::diff::review::{Item, Section};
use schemalect_project::diff::text::example;
use schemalect_project::escape::one_line;

use super::io::counted;

/// A pull request comment holds about 65,000 characters.
const MAX_COMMENT_BYTES: usize = 60_000;
const TABLE_HEAD: &str = "| Schema | Where | Change | Verdict | To do |\n|---|---|---|---|---|\n";

/// The breaks come first, and what does no harm is folded away.
pub fn comment(heading: &str, summary: &str, remarks: &[String], items: &[Item]) -> String {
    let mut comment = format!("### {heading}\n\n{summary}\n\n");
    push_lines(
        &mut comment,
        MAX_COMMENT_BYTES / 4,
        remarks
            .iter()
            .map(|remark| format!("- {}", code(remark)))
            .collect(),
    );
    for section in Section::ALL {
        let rows = Vec::from_iter(items.iter().filter(|item| item.section == section).map(row));
        let (opening, closing) = match section {
            _ if rows.is_empty() => continue,
            Section::Breaks | Section::Doubts => (format!("#### {section}"), ""),
            Section::Others | Section::Wording => (
                format!("<details><summary>{section} ({})</summary>", rows.len()),
                "\n</details>\n",
            ),
        };
        comment += &format!("\n{opening}\n\n{TABLE_HEAD}");
        push_lines(&mut comment, MAX_COMMENT_BYTES, rows);
        comment += closing;
    }
    comment.replace("\n\n\n", "\n\n").trim_end().to_owned()
}

fn row(item: &Item) -> String {
    let shown_by = item
        .example
        .map_or(String::new(), |value| format!(" {}", code(&example(value))));
    let cells = [
        code(&item.title()),
        code(&format!("#{}", item.location)),
        code(&item.message),
        code(&item.verdict) + &shown_by,
        code(item.advice.as_deref().unwrap_or_default()),
    ];
    format!("| {} |", cells.join(" | "))
}

/// Adds as many lines as leave the comment within so many bytes.
fn push_lines(comment: &mut String, room: usize, lines: Vec<String>) {
    for (shown, line) in lines.iter().enumerate() {
        if comment.len() + line.len() > room {
            return *comment += &format!(
                "\n{} left out.\n",
                counted(lines.len() - shown, "further line")
            );
        }
        *comment += &format!("{line}\n");
    }
}

/// Users' text as a code span, in which nothing is a link, a mention or markup.
fn code(text: &str) -> String {
    // In a table a pipe needs a backslash, and one already before it would cancel that.
    let text = one_line(text).replace("\\|", "\\ |").replace('|', "\\|");
    if text.is_empty() {
        return text;
    }
    // The fence has to be longer than any run of backticks inside it.
    match text.split(|letter| letter != '`').map(str::len).max() {
        None | Some(0) => format!("`{text}`"),
        Some(longest_run) => {
            let fence = "`".repeat(longest_run + 1);
            format!("{fence} {text} {fence}")
        }
    }
}
