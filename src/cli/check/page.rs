//! Findings as a page.

use rayon::prelude::*;
use schemalect::Purpose;
use schemalect::check::Severity;

use super::{Located, Report};
use crate::cli::html::{Cell, Note, Page, Row};
use crate::cli::table::Mark;

pub(super) fn page(report: &Report, purpose: Purpose) -> Page {
    let mut page = Page::new(
        "Schemas as written",
        report.summary(),
        report.profiles.iter().map(|profile| profile.name()),
    );
    let row = |(index, &(input, subject)): (usize, &(&super::Input, usize))| {
        let own = &input.document.subjects[subject];
        let findings: Vec<&Located> = report
            .findings
            .iter()
            .filter(|found| found.row == index)
            .collect();
        let mut row = Row::new(input.label(subject), &own.spec.schema);
        for profile in report.profiles {
            let concerns = findings.iter().filter_map(|found| {
                Some((
                    &found.finding,
                    found
                        .finding
                        .targets
                        .iter()
                        .find(|it| it.target == profile.name())?,
                ))
            });
            let mark = concerns
                .clone()
                .map(|it| it.1.severity())
                .reduce(Severity::graver)
                .into();
            let notes = concerns.map(|(finding, concern)| {
                let text = format!("{} (evidence: {})", finding.message, concern.evidence);
                Note::new(
                    finding.location.strip_prefix(&own.pointer),
                    concern.verdict.name(),
                    text,
                )
            });
            row.push(Cell::of_wire_form(
                mark,
                notes.collect(),
                own,
                profile,
                purpose,
            ));
        }
        row
    };
    page.rows = report.rows.par_iter().enumerate().map(row).collect();
    page
}

impl From<Option<Severity>> for Mark {
    fn from(gravest: Option<Severity>) -> Self {
        gravest.map_or(Mark::Good, |own| {
            if own == Severity::Error {
                Mark::Bad
            } else {
                Mark::Doubtful
            }
        })
    }
}
