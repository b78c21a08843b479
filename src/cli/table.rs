//! A table with one narrow column for each provider.

use anstyle::{AnsiColor, Style};
use schemalect::check::Severity;
use schemalect_project::escape::{inert, one_line};

/// A cell. Its character says as much as its colour.
#[derive(Clone, Copy, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Mark {
    Good,
    Absent,
    Doubtful,
    Bad,
}

impl Mark {
    /// The mark of a cell with this as its gravest finding.
    pub fn of_gravest(finding: Option<Severity>) -> Self {
        match finding {
            None => Mark::Good,
            Some(Severity::Error) => Mark::Bad,
            Some(_) => Mark::Doubtful,
        }
    }

    fn look(self) -> (char, Style) {
        match self {
            Mark::Good => ('.', AnsiColor::Green.on_default()),
            Mark::Absent => ('-', Style::new().dimmed()),
            Mark::Doubtful => ('!', AnsiColor::Yellow.on_default()),
            Mark::Bad => ('x', AnsiColor::Red.on_default().bold()),
        }
    }
}

/// Each row is a label and its marks. The headings form a staircase, so that many columns fit:
///
/// ```text
/// openai
/// | gemini
/// x .  event.json
/// ```
pub fn matrix<'n>(
    columns: impl Iterator<Item = &'n str>,
    rows: impl Iterator<Item = (String, Vec<Mark>)>,
) -> String {
    let mut table = String::new();
    for (index, name) in columns.enumerate() {
        table += &format!("{}{}\n", "| ".repeat(index), inert(name));
    }
    for (label, marks) in rows {
        for mark in marks {
            let (sign, style) = mark.look();
            table += &format!("{style}{sign}{style:#} ");
        }
        table += &format!(" {}\n", one_line(&label));
    }
    table
}
