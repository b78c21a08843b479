//! A diff as a page.

use std::collections::BTreeSet;

use schemalect::check::{Finding, Severity, check};
use schemalect::{Document, Profile, Subject};
use schemalect_normalizer::diff::{Compatibility, Difference, Direction, Flow};
use schemalect_project::Project;
use schemalect_project::diff::text::title;
use schemalect_project::diff::{FileDiff, SubjectChange, SubjectDiff};

use crate::cli::html::{Beside, Cell, Note, Page, Row};
use crate::cli::table::Mark;

pub(super) fn page(files: &[FileDiff], summary: String, project: &Project) -> Page {
    let targets = project.named_profiles().iter().map(Profile::name);
    let mut page = Page::new(
        "Schema changes",
        summary,
        ["old values", "old readers"].into_iter().chain(targets),
    );
    for file in files {
        let findings = file.new.map_or(Vec::new(), |new| {
            check(new, project.named_profiles(), project.assumptions())
        });
        let changed = file
            .diff
            .subjects
            .iter()
            .map(|changed| (changed.tool.as_str(), Some(changed)));
        // A provider may mind a tool that did not change, or the list as a whole.
        let mut only_minded: BTreeSet<&str> = file
            .diff
            .impacts
            .iter()
            .map(|impact| impact.tool.as_str())
            .collect();
        file.diff
            .subjects
            .iter()
            .for_each(|changed| _ = only_minded.remove(changed.tool.as_str()));
        for (tool, changed) in changed.chain(only_minded.into_iter().map(|tool| (tool, None))) {
            page.rows.push(row(file, tool, changed, &findings, project));
        }
    }
    page.rows.sort_by_key(|row| !row.fails());
    page
}

fn row(
    file: &FileDiff,
    tool: &str,
    changed: Option<&SubjectDiff>,
    findings: &[Finding],
    project: &Project,
) -> Row {
    let old = find_subject(
        file.old,
        changed
            .and_then(|changed| changed.old_name.as_deref())
            .unwrap_or(tool),
    );
    let new = find_subject(file.new, tool);
    let fate = changed.map_or(String::new(), |changed| format!(" ({})", changed.change));
    let mut row = Row::new(
        title(&file.file, tool) + &fate,
        new.or(old).map_or("{}", |subject| &subject.spec.schema),
    );
    // The row itself shows the old schema if there is no new one.
    for flow in [Flow::Input, Flow::Output] {
        row.push(direction_cell(changed, old.filter(|_| new.is_some()), flow));
    }
    for profile in project.named_profiles() {
        let (mark, notes) = at_provider(file, tool, findings, profile);
        row.push(match new {
            Some(new) => Cell::of_wire_form(
                mark,
                notes,
                new,
                &new.dialect(profile, project.assumptions().preferring_strict()),
            ),
            None if notes.is_empty() => Cell {
                mark: Mark::Absent,
                notes,
                beside: None,
            },
            None => Cell {
                mark,
                notes,
                beside: None,
            },
        });
    }
    row
}

/// The tool of this name, or for an empty name the schema that is no tool's.
fn find_subject<'d>(document: Option<&'d Document>, tool: &str) -> Option<&'d Subject> {
    document?
        .subjects
        .iter()
        .find(|subject| subject.tool_name().unwrap_or_default() == tool)
}

/// The direction that matters for this flow. Only in a schema of that flow does a break fail.
fn direction_cell(changed: Option<&SubjectDiff>, before: Option<&Subject>, flow: Flow) -> Cell {
    let mut notes = Vec::new();
    let (mut fails, mut is_doubtful) = (false, false);
    if let Some(SubjectDiff {
        change: change @ (SubjectChange::Removed | SubjectChange::Renamed),
        old_name,
        ..
    }) = changed
    {
        let text = old_name
            .as_ref()
            .map_or("it is gone".to_owned(), |name| format!("it was `{name}`"));
        notes.push(Note::new(None, change.into(), text).counted_as(change.into()));
        fails = true;
    }
    for difference in changed.iter().flat_map(|changed| &changed.differences) {
        let direction = if flow == Flow::Input {
            &difference.old_values
        } else {
            &difference.old_readers
        };
        let matters = difference.flow == flow;
        fails |= matters && direction.verdict == Compatibility::Breaking;
        is_doubtful |= direction.verdict != Compatibility::Compatible;
        let note = note(difference, direction, matters);
        notes.push(if matters {
            note.counted_as(direction.verdict.into())
        } else {
            note
        });
    }
    Cell {
        mark: if fails {
            Mark::Bad
        } else if is_doubtful {
            Mark::Doubtful
        } else {
            Mark::Good
        },
        notes,
        beside: before.map(|subject| Beside::Before(subject.spec.schema.clone())),
    }
}

fn note(difference: &Difference, direction: &Direction, matters: bool) -> Note {
    let mut text = format!("#{}: {}", difference.location, difference.message);
    for (label, value) in [
        ("example", &direction.example),
        ("before", &difference.old),
        ("now", &difference.new),
    ] {
        text.extend(value.iter().map(|value| format!("\n{label}: {value}")));
    }
    text.extend(
        difference
            .advice
            .iter()
            .filter(|_| matters && direction.verdict != Compatibility::Compatible)
            .map(|advice| format!("\nto do: {advice}")),
    );
    Note::new(Some(&difference.location), direction.verdict.into(), text)
}

fn at_provider(
    file: &FileDiff,
    tool: &str,
    findings: &[Finding],
    profile: &Profile,
) -> (Mark, Vec<Note>) {
    let impacts = Vec::from_iter(
        file.diff
            .impacts
            .iter()
            .filter(|impact| impact.target == profile.name() && impact.tool == tool),
    );
    let mut notes = Vec::from_iter(impacts.iter().map(|impact| {
        Note::new(
            Some(&impact.path),
            impact.kind.into(),
            format!("{}\nto do: {}", impact.message, impact.advice),
        )
        .counted_as(impact.rule)
    }));
    let is_refusal = |finding: &&Finding| {
        finding.tool.as_deref().unwrap_or_default() == tool
            && finding.targets.iter().any(|concern| {
                concern.target == profile.name() && concern.severity() == Severity::Error
            })
            && !impacts
                .iter()
                .any(|impact| impact.path == finding.path && impact.rule == finding.rule)
    };
    notes.extend(findings.iter().filter(is_refusal).map(|finding| {
        Note::new(
            Some(&finding.path),
            "refused as before",
            finding.message.clone(),
        )
    }));
    let mark = if impacts.iter().any(|impact| impact.kind.is_break()) {
        Mark::Bad
    } else if notes.is_empty() {
        Mark::Good
    } else {
        Mark::Doubtful
    };
    (mark, notes)
}
