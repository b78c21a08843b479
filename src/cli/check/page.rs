//! Findings as a page.

use rayon::prelude::*;
use schemalect::check::{Severity, rule_summary};
use schemalect::{Assumptions, Profile, Subject};
use schemalect_project::check::{Located, Report};

use super::words::summary;
use crate::cli::html::{Cell, Note, Page, Row};
use crate::cli::table::Mark;

pub(super) fn page(report: &Report, assumptions: Assumptions) -> Page {
    let columns = report.profiles().iter().map(Profile::name);
    let mut page = Page::new("Schemas as written", summary(report), columns);
    page.describe_fault = rule_summary;
    page.rows = (0..report.rows.len())
        .into_par_iter()
        .map(|index| row(report, index, assumptions))
        .collect();
    page
}

fn row(report: &Report, index: usize, assumptions: Assumptions) -> Row {
    let checked = report.rows[index];
    let start_of = |row| report.findings.partition_point(|located| located.row < row);
    let findings = &report.findings[start_of(index)..start_of(index + 1)];
    let mut row = Row::new(
        checked.label(),
        checked.subject.map_or("{}", |subject| &subject.spec.schema),
    );
    for profile in report.profiles() {
        row.push(cell(
            findings,
            checked.subject,
            &checked.input.document.narrowed(profile),
            assumptions,
        ));
    }
    row
}

fn cell(
    findings: &[Located],
    subject: Option<&Subject>,
    profile: &Profile,
    assumptions: Assumptions,
) -> Cell {
    let mut severities = Vec::new();
    let mut notes = Vec::new();
    for located in findings {
        let Some(concern) = located.concern(profile) else {
            continue;
        };
        let finding = &located.finding;
        severities.push(concern.severity());
        let limit = concern
            .limit
            .map_or(String::new(), |limit| format!(", of at most {limit}"));
        let text = format!(
            "{}{limit} (evidence: {})\nto do: {}",
            finding.message, concern.evidence, finding.advice
        );
        notes.push(
            Note::new(
                subject.map(|_| &*finding.path),
                concern.verdict.name(),
                text,
            )
            .counted_as(finding.rule),
        );
    }
    let mark = Mark::of_gravest(severities.into_iter().reduce(Severity::graver));
    match subject {
        Some(subject) => {
            Cell::of_wire_form(mark, notes, subject, &subject.dialect(profile, assumptions))
        }
        None => Cell {
            mark,
            notes,
            beside: None,
        },
    }
}
