//! The phrases that several formats of a check share.

use schemalect::check::{Concern, Finding, Severity, UNREADABLE};
use schemalect::{Profile, Verdict};
use schemalect_project::check::Report;

use crate::cli::io::counted;
use crate::cli::strictness;

const NOT_NORMALIZED: &str = "cannot be normalized for";
const REFUSED: &str = "refused by";
const DROPPED: &str = "the whole grammar is dropped by";
const TOO_TIGHT: &str = "enforced too tightly by";
const NOT_ENFORCED: &str = "not enforced by";
const UNCERTAIN: &str = "uncertain at";

/// The providers of which the same is said.
pub(super) struct Group<T> {
    pub said: T,
    /// Their names, with commas between.
    pub targets: String,
}

pub(super) fn summary(report: &Report) -> String {
    let errors = counted(report.count(Severity::Error), "error");
    let warnings = counted(report.count(Severity::Warning), "warning");
    let schema_count = report
        .rows
        .iter()
        .filter(|row| row.subject.is_some())
        .count();
    let mut checked = counted(schema_count, "schema");
    if report.request_count() > 0 {
        checked += &format!(" and {}", counted(report.request_count(), "request"));
    }
    let targets = counted(report.profiles().len(), "target");
    let mut lines = Vec::new();
    let others: Vec<&str> = report
        .on_other_wires()
        .into_iter()
        .map(Profile::name)
        .collect();
    if !others.is_empty() {
        lines.push(format!(
            "Only the schemas of a request were checked for {}, whose wire is another.",
            others.join(", ")
        ));
    }
    if schema_count > 0 {
        lines.push(strictness::sentences(report.otherwise, "refused"));
    }
    if report.known > 0 {
        lines.push(format!(
            "Left out: {} that the baseline has.",
            counted(report.known, "finding")
        ));
    }
    let unread = match report.unreadable_count() {
        0 => String::new(),
        count => format!("; {} could not be read", counted(count, "input")),
    };
    lines.push(format!(
        "{errors} and {warnings} in {checked}, by the profiles of {targets}{unread}"
    ));
    lines.join("\n")
}

/// Groups a finding's providers by what `say` says of each, in the order of first mention.
pub(super) fn grouped<'f, T: PartialEq>(
    finding: &'f Finding,
    say: impl Fn(&'f Concern) -> Option<T>,
) -> Vec<Group<T>> {
    let mut groups: Vec<Group<T>> = Vec::new();
    for concern in &finding.targets {
        let Some(said) = say(concern) else {
            continue;
        };
        match groups.iter_mut().find(|group| group.said == said) {
            Some(group) => group.targets += &format!(", {}", concern.target),
            None => groups.push(Group {
                said,
                targets: concern.target.clone(),
            }),
        }
    }
    groups
}

/// What `normalize` would do about a finding, for each group of providers.
pub(super) fn fixes(finding: &Finding) -> Vec<Group<&str>> {
    grouped(finding, |concern| concern.fix.as_deref())
}

/// Who does what, the gravest first, as in "refused by openai, azure; not enforced by gemini".
pub(super) fn verdicts(finding: &Finding) -> String {
    let groups = grouped(finding, |concern| {
        Some((verb(finding, concern), concern.limit))
    });
    let mut clauses = Vec::new();
    for verb in [
        NOT_NORMALIZED,
        REFUSED,
        DROPPED,
        TOO_TIGHT,
        NOT_ENFORCED,
        UNCERTAIN,
    ] {
        for Group {
            said: (_, limit),
            targets,
        } in groups.iter().filter(|group| group.said.0 == verb)
        {
            let limit = limit.map_or(String::new(), |limit| format!(" (the limit is {limit})"));
            clauses.push(format!("{verb} {targets}{limit}"));
        }
    }
    clauses.join("; ")
}

fn verb(finding: &Finding, concern: &Concern) -> &'static str {
    if finding.rule == UNREADABLE {
        return NOT_NORMALIZED;
    }
    match concern.verdict {
        Verdict::Rejected => REFUSED,
        Verdict::DropsGrammar => DROPPED,
        Verdict::TooTight => TOO_TIGHT,
        Verdict::Ignored => NOT_ENFORCED,
        _ => UNCERTAIN,
    }
}
