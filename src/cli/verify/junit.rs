//! The result of a run as JUnit XML.

use anyhow::Result;
use quick_junit::{NonSuccessKind, TestCase, TestCaseStatus, TestSuite};
use schemalect_project::escape::inert;

pub(super) struct Case {
    pub name: String,
    pub target: String,
    pub ending: Ending,
}

pub(super) enum Ending {
    Passed,
    Skipped(String),
    Failed(String),
    /// It could not be run.
    Broken(String),
}

/// `basis` is what the verdicts rest on.
pub(super) fn document(basis: &str, cases: impl Iterator<Item = Case>) -> Result<String> {
    let mut suite = TestSuite::new(format!("schemalect verify ({basis})"));
    suite.add_test_cases(cases.map(test_case));
    let mut document = quick_junit::Report::unnamed();
    document.add_test_suite(suite);
    Ok(document.to_string()?.trim_end().to_owned())
}

fn test_case(case: Case) -> TestCase {
    let unsuccessful = |kind, why: &str| {
        let mut status = TestCaseStatus::non_success(kind);
        status.set_description(legal_in_xml(why));
        status
    };
    let status = match &case.ending {
        Ending::Passed => TestCaseStatus::success(),
        Ending::Skipped(why) => {
            let mut skipped = TestCaseStatus::skipped();
            skipped.set_message(legal_in_xml(why));
            skipped
        }
        Ending::Failed(why) => unsuccessful(NonSuccessKind::Failure, why),
        Ending::Broken(why) => unsuccessful(NonSuccessKind::Error, why),
    };
    let mut test_case = TestCase::new(legal_in_xml(&case.name), status);
    test_case.set_classname(legal_in_xml(&case.target));
    test_case
}

/// XML has no way to write most control characters, nor U+FFFE and U+FFFF.
fn legal_in_xml(text: &str) -> String {
    inert(text).replace(['\u{fffe}', '\u{ffff}'], "\u{fffd}")
}
