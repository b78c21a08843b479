//! Findings for people: the source line underlined, and a table of schemas by providers.

use std::collections::{BTreeSet, HashMap};

use annotate_snippets::{AnnotationKind, Level, Renderer, Snippet};
use schemalect::check::Severity;

use super::{Located, Report, grouped, verdicts};
use crate::cli::io::{self, counted, inert};
use crate::cli::table::{Mark, matrix};

/// A run with more findings than this shows each rule once.
const MANY: usize = 25;

pub(super) fn print(report: &Report, shows_all: bool) -> std::io::Result<()> {
    let mut by_rule: HashMap<(&str, Severity), Vec<&Located>> = HashMap::new();
    report.findings.iter().for_each(|own| {
        by_rule
            .entry((own.finding.rule, own.finding.severity))
            .or_default()
            .push(own)
    });
    let is_brief = !shows_all && report.findings.len() > MANY;
    let mut out = String::new();
    for own in &report.findings {
        let alike = &by_rule[&(own.finding.rule, own.finding.severity)];
        if !is_brief || std::ptr::eq(alike[0], own) {
            out += &render(
                own,
                if is_brief {
                    elsewhere(report, &alike[1..])
                } else {
                    None
                },
            );
            out += "\n\n";
        }
    }
    let rows = report
        .rows
        .iter()
        .zip(report.matrix())
        .map(|(&(input, subject), cells)| {
            (
                input.label(subject),
                cells.into_iter().map(Mark::from).collect(),
            )
        });
    out += &matrix(report.profiles.iter().map(|profile| profile.name()), rows);
    out += &format!(
        "\nx refused   ! not enforced, or uncertain   . no finding\n{}",
        report.summary()
    );
    io::print_styled(&out)
}

fn elsewhere(report: &Report, others: &[&Located]) -> Option<String> {
    let rows: BTreeSet<usize> = others.iter().map(|own| own.row).collect();
    let name = |&row: &usize| {
        let (input, subject) = report.rows[row];
        Some(input.document.subjects[subject].spec.name.clone())
            .filter(|name| !name.is_empty())
            .unwrap_or_else(|| input.name())
    };
    let names: Vec<String> = rows.iter().take(4).map(name).collect();
    let more = if rows.len() > names.len() {
        format!(" and {}", counted(rows.len() - names.len(), "other"))
    } else {
        String::new()
    };
    (!others.is_empty()).then(|| {
        format!(
            "{} more in {}{more}; --all shows each",
            others.len(),
            names.join(", ")
        )
    })
}

fn render(own: &Located, elsewhere: Option<String>) -> String {
    let Located {
        finding,
        source,
        span,
        ..
    } = own;
    let (number, line) = source.line(span.start);
    let marked = span.start - line.start..span.end.min(line.end) - line.start;
    let snippet = Snippet::source(&source.text[line])
        .line_start(number)
        .path(inert(&source.name()))
        .annotation(
            AnnotationKind::Primary
                .span(marked)
                .label(verdicts(finding)),
        );

    let level = if finding.severity == Severity::Error {
        Level::ERROR
    } else {
        Level::WARNING
    };
    let tool = finding
        .tool
        .as_ref()
        .map(|tool| format!(", in the tool `{tool}`"))
        .unwrap_or_default();
    let title = level
        .primary_title(inert(&format!("{}{tool}", finding.message)))
        .id(finding.rule);
    let line = |name: &'static str, text: String| Level::NOTE.with_name(name).message(inert(&text));
    let evidence = grouped(finding, |concern| {
        Some((concern.evidence.clone(), concern.date.clone())).filter(|own| !own.1.is_empty())
    });
    let evidence = evidence.into_iter().map(|((evidence, date), targets)| {
        line("evidence", format!("{targets}: {evidence} ({date})"))
    });
    let fixes = grouped(finding, |concern| concern.fix.clone());
    let is_shared = fixes.len() == 1;
    let fixes = fixes.into_iter().map(|(fix, targets)| {
        line(
            "normalize",
            if is_shared {
                fix
            } else {
                format!("{targets}: {fix}")
            },
        )
    });
    let notes = evidence
        .chain(fixes)
        .chain(elsewhere.map(|text| line("note", text)));
    Renderer::styled().render(&[title.element(snippet).elements(notes)])
}
