//! A table with one narrow column for each provider.

use anstyle::{AnsiColor, Style};

use super::io::inert;

/// A cell. Its character says as much as its colour.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Good,
    Absent,
    Doubtful,
    Bad,
}

impl Mark {
    fn look(self) -> (char, Style) {
        match self {
            Mark::Good => ('.', AnsiColor::Green.on_default()),
            Mark::Absent => ('-', Style::new().dimmed()),
            Mark::Doubtful => ('!', AnsiColor::Yellow.on_default()),
            Mark::Bad => ('x', AnsiColor::Red.on_default().bold()),
        }
    }
}

/// The headings form a staircase, so that many columns fit a terminal.
pub fn matrix<'n>(
    columns: impl Iterator<Item = &'n str>,
    rows: impl Iterator<Item = (String, Vec<Mark>)>,
) -> String {
    let mut out: String = columns
        .enumerate()
        .map(|(index, name)| format!("{}{}\n", "| ".repeat(index), inert(name)))
        .collect();
    for (label, marks) in rows {
        out.extend(
            marks
                .into_iter()
                .map(Mark::look)
                .map(|(sign, style)| format!("{style}{sign}{style:#} ")),
        );
        out += &format!(" {}\n", inert(&label).replace('\n', "\\n"));
    }
    out
}
