//! A diff as a comment on a pull request.

use schemalect_normalizer::diff::Direction;
use schemalect_project::diff::text::{example, title};
use schemalect_project::diff::{FileDiff, ImpactGroup};
use schemalect_project::escape::one_line;

use crate::cli::io::counted;

/// A pull request comment holds about 65,000 characters.
const MAX_COMMENT_BYTES: usize = 60_000;

pub(super) fn markdown(files: &[FileDiff], summary: &str) -> String {
    let mut comment = format!("### Schema changes\n\n{}\n", summary);
    let changes: Vec<String> = files.iter().flat_map(change_rows).collect();
    let headings = ["Schema", "Where", "Change", "Old values", "Old readers"];
    push_table(&mut comment, &headings, &changes);
    let impacts: Vec<String> = files.iter().flat_map(impact_rows).collect();
    let headings = ["Schema", "Providers", "Effect", "Cause"];
    push_table(&mut comment, &headings, &impacts);
    comment.trim_end().to_owned()
}

fn change_rows(file: &FileDiff) -> Vec<String> {
    let mut rows = Vec::new();
    for subject in &file.diff.subjects {
        let name = code(&title(&file.file, &subject.tool));
        if subject.differences.is_empty() {
            rows.push(format!("| {name} | | **{}** | | |", subject.change));
        }
        for difference in &subject.differences {
            rows.push(format!(
                "| {name} | {} | {} | {} | {} |",
                code(&format!("#{}", difference.location)),
                code(&difference.message),
                verdict_cell(&difference.old_values),
                verdict_cell(&difference.old_readers)
            ));
        }
    }
    rows
}

fn impact_rows(file: &FileDiff) -> Vec<String> {
    let row = |ImpactGroup {
                   impact, targets, ..
               }| {
        format!(
            "| {} | {} | {} | {} |",
            code(&title(&file.file, &impact.tool)),
            code(&targets.join(", ")),
            impact.kind,
            code(&impact.message)
        )
    };
    file.diff.impact_groups().into_iter().map(row).collect()
}

fn verdict_cell(direction: &Direction) -> String {
    match example(direction) {
        Some(example) => format!("**breaking** {}", code(&example)),
        None => direction.verdict.to_string(),
    }
}

/// Adds as many rows as the comment has room for. A table without rows is left out.
fn push_table(comment: &mut String, headings: &[&str], rows: &[String]) {
    if rows.is_empty() {
        return;
    }
    let rule = "---|".repeat(headings.len());
    *comment += &format!("\n| {} |\n|{rule}\n", headings.join(" | "));
    for (shown, row) in rows.iter().enumerate() {
        if comment.len() + row.len() > MAX_COMMENT_BYTES {
            let hidden = counted(rows.len() - shown, "further row");
            *comment += &format!("\n{hidden} left out.\n");
            return;
        }
        *comment += &format!("{row}\n");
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
