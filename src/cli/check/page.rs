//! Findings as a page.

use rayon::prelude::*;
use schemalect::check::Severity;
use schemalect::{Assumptions, Profile, Subject};
use schemalect_project::check::{Located, Report};

use super::words::summary;
use crate::cli::html::{Cell, Note, Page, Row};
use crate::cli::table::Mark;

pub(super) fn page(report: &Report, assumptions: Assumptions) -> Page {
    let columns = report.profiles().iter().map(Profile::name);
    let mut page = Page::new("Schemas as written", summary(report), columns);
    page.rows = (0..report.rows.len())
        .into_par_iter()
        .map(|index| row(report, index, assumptions))
        .collect();
    page
}

fn row(report: &Report, index: usize, assumptions: Assumptions) -> Row {
    let checked = report.rows[index];
    let findings = report.findings.iter();
    let findings: Vec<&Located> = findings.filter(|located| located.row == index).collect();
    let mut row = Row::new(
        checked.label(),
        checked.subject.map_or("{}", |subject| &subject.spec.schema),
    );
    for profile in report.profiles() {
        row.push(cell(
            &findings,
            checked.subject,
            &checked.input.document.narrowed(profile),
            assumptions,
        ));
    }
    row
}

fn cell(
    findings: &[&Located],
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
        notes.push(Note::new(
            subject.and_then(|subject| finding.location.strip_prefix(&subject.pointer)),
            concern.verdict.name(),
            format!("{} (evidence: {})", finding.message, concern.evidence),
        ));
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
