//! The result of a run as JUnit XML, with a test case for each cell.

use anyhow::Result;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use schemalect::verify::Status;
use schemalect_project::escape::inert;

use super::Placed;
use super::report::Report;

pub(super) fn junit(report: &Report) -> Result<String> {
    let mut suite = TestSuite::new(format!("schemalect verify ({})", report.basis()));
    suite.add_test_cases(report.cells.iter().map(|placed| test_case(report, placed)));
    let mut document = quick_junit::Report::unnamed();
    document.add_test_suite(suite);
    Ok(document.to_string()?)
}

fn test_case(report: &Report, placed: &Placed) -> TestCase {
    let status = match placed.cell.status {
        Status::Passed => TestCaseStatus::success(),
        Status::NotOffered => {
            let mut skipped = TestCaseStatus::skipped();
            skipped.set_message("not offered");
            skipped
        }
        Status::Failed => {
            let mut failed = TestCaseStatus::non_success(NonSuccessKind::Failure);
            failed.set_description(legal_in_xml(&report.failure(placed)));
            failed
        }
    };
    let name = format!("{} [{}]", placed.label(), placed.cell.flow);
    let mut case = TestCase::new(legal_in_xml(&name), status);
    case.set_classname(legal_in_xml(placed.profile.name()));
    case
}

/// XML has no way to write most control characters, nor U+FFFE and U+FFFF.
fn legal_in_xml(text: &str) -> String {
    inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
