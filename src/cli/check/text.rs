//! Findings for people: the source line underlined, and a table of schemas by providers.

use std::collections::{BTreeSet, HashMap};

use annotate_snippets::{AnnotationKind, Level, Message, Origin, Renderer, Snippet, Title};
use schemalect::Profile;
use schemalect::check::{Finding, Severity};
use schemalect_project::check::{Located, Report, Row};
use schemalect_project::escape::inert;

use super::words::{Group, fixes, grouped, summary, verdicts};
use crate::cli::io::{self, counted, dated};
use crate::cli::table::{Mark, matrix};

/// A run with more findings than this shows each rule once.
const MANY_FINDINGS: usize = 25;
/// How many schemas are named as having more findings of a rule.
const MAX_NAMED: usize = 4;
/// Of a line with more bytes than this, so many are shown before a finding's start and after it.
const LONG_LINE: usize = 1000;
const EXCERPT_BEFORE: usize = 30;
const EXCERPT_AFTER: usize = 60;

/// Which findings are shown with their source line.
#[derive(Clone, Copy)]
pub(super) enum Detail {
    EachFinding,
    FirstOfEachRule,
}

impl Detail {
    pub fn suited_to(report: &Report) -> Self {
        if report.findings.len() > MANY_FINDINGS {
            Detail::FirstOfEachRule
        } else {
            Detail::EachFinding
        }
    }
}

pub(super) fn print(report: &Report, detail: Detail) -> std::io::Result<()> {
    let mut text = String::new();
    match detail {
        Detail::EachFinding => {
            for located in &report.findings {
                text += &render(report, located, None);
            }
        }
        Detail::FirstOfEachRule => {
            for alike in by_rule(&report.findings) {
                text += &render(report, alike[0], elsewhere(report, &alike[1..]));
            }
        }
    }
    let rows = report.rows.iter().zip(report.matrix());
    let rows = rows.map(|(row, cells)| {
        (
            row.label(),
            cells.into_iter().map(Mark::of_gravest).collect(),
        )
    });
    text += &matrix(report.profiles().iter().map(Profile::name), rows);
    text += "\nx refused   ! not enforced, or uncertain   . no finding\n";
    io::print_styled(&(text + &summary(report)))
}

/// The findings that share a rule and a severity, in the order of each group's first.
fn by_rule<'r>(findings: &'r [Located]) -> Vec<Vec<&'r Located<'r>>> {
    let mut groups: Vec<Vec<&Located>> = Vec::new();
    let mut indexes = HashMap::new();
    for located in findings {
        let key = (located.finding.rule, located.finding.severity);
        let index = *indexes.entry(key).or_insert(groups.len());
        match groups.get_mut(index) {
            Some(group) => group.push(located),
            None => groups.push(vec![located]),
        }
    }
    groups
}

/// Where the findings that are not shown are, as in "3 more in search, fetch".
fn elsewhere(report: &Report, hidden: &[&Located]) -> Option<String> {
    if hidden.is_empty() {
        return None;
    }
    let rows: BTreeSet<usize> = hidden.iter().map(|located| located.row).collect();
    let named = rows.iter().take(MAX_NAMED);
    let names: Vec<String> = named
        .map(|&index| short_name(&report.rows[index]))
        .collect();
    let mut places = names.join(", ");
    if rows.len() > MAX_NAMED {
        places += &format!(" and {}", counted(rows.len() - MAX_NAMED, "other"));
    }
    Some(format!(
        "{} more in {places}; --all shows each",
        hidden.len()
    ))
}

fn short_name(row: &Row) -> String {
    match row.subject.map_or("", |subject| &subject.spec.name) {
        "" => row.input.title(),
        name => name.to_owned(),
    }
}

/// One finding with its source line and its notes, followed by a blank line.
fn render(report: &Report, located: &Located, elsewhere: Option<String>) -> String {
    let finding = &located.finding;
    let level = if finding.severity == Severity::Error {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let title = match &finding.tool {
        Some(tool) => inert(&format!("{}, in the tool `{tool}`", finding.message)),
        None => inert(&finding.message),
    };
    let mut notes = evidence_notes(finding);
    notes.push(note("help", finding.advice));
    notes.extend(fix_notes(finding));
    if let Some(elsewhere) = elsewhere {
        notes.push(note("note", &elsewhere));
    }
    let title = level.primary_title(title).id(finding.rule);
    let group = match report.place_on_server(located) {
        Some(place) => title
            .element(Origin::path(inert(&place)))
            .element(note("verdict", &verdicts(finding))),
        None => with_source(title, located),
    };
    Renderer::styled().render(&[group.elements(notes)]) + "\n\n"
}

/// Adds the finding's line with its place underlined. Of a long line, only the part around that is shown.
fn with_source<'a>(title: Title<'a>, located: &'a Located) -> annotate_snippets::Group<'a> {
    let Located {
        finding,
        source,
        span,
        ..
    } = located;
    let (text, line) = (source.text(), source.line(span.start));
    let is_long = line.range.len() > LONG_LINE;
    let shown = if is_long {
        let start = span
            .start
            .saturating_sub(EXCERPT_BEFORE)
            .max(line.range.start);
        let end = (span.start + EXCERPT_AFTER).min(line.range.end);
        text.floor_char_boundary(start)..text.floor_char_boundary(end)
    } else {
        line.range
    };
    let underlined = span.start - shown.start..span.end.min(shown.end) - shown.start;
    let underline = AnnotationKind::Primary
        .span(underlined)
        .label(verdicts(finding));
    let snippet = Snippet::source(&text[shown])
        .line_start(line.number)
        .annotation(underline);
    let path = inert(&source.name());
    if is_long {
        let column = source.position(span.start).column;
        title
            .element(Origin::path(path).line(line.number).char_column(column))
            .element(snippet)
    } else {
        title.element(snippet.path(path))
    }
}

fn evidence_notes(finding: &Finding) -> Vec<Message<'static>> {
    let groups = grouped(finding, |concern| {
        concern
            .has_fact()
            .then(|| dated(&concern.evidence, &concern.date))
    });
    groups
        .iter()
        .map(|group| group_note("evidence", group))
        .collect()
}

fn fix_notes(finding: &Finding) -> Vec<Message<'static>> {
    match &fixes(finding)[..] {
        [only] => vec![note("normalize", only.said)],
        groups => groups
            .iter()
            .map(|group| group_note("normalize", group))
            .collect(),
    }
}

fn group_note(name: &'static str, group: &Group<impl std::fmt::Display>) -> Message<'static> {
    note(name, &format!("{}: {}", group.targets, group.said))
}

fn note(name: &'static str, text: &str) -> Message<'static> {
    Level::NOTE.with_name(name).message(inert(text))
}
