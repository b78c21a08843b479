//! A diff as a page.

use schemalect::{Assumptions, Document, Profile, Subject};
use schemalect_normalizer::diff::{Compatibility, Difference, Direction};
use schemalect_project::Project;
use schemalect_project::diff::text::{title, verdict};
use schemalect_project::diff::{FileDiff, Impact, ImpactKind, SubjectChange, SubjectDiff};

use crate::cli::html::{Beside, Cell, Note, Page, Row};
use crate::cli::table::Mark;

pub(super) fn page(files: &[FileDiff], summary: String, project: &Project) -> Page {
    let targets = project.named_profiles().iter().map(Profile::name);
    let columns = ["old values", "old readers"].into_iter().chain(targets);
    let mut page = Page::new("Schema changes", summary, columns);
    for file in files {
        for changed in &file.diff.subjects {
            page.rows.push(row(file, changed, project));
        }
    }
    page
}

fn row(file: &FileDiff, changed: &SubjectDiff, project: &Project) -> Row {
    let old = find_subject(file.old, &changed.tool);
    let new = find_subject(file.new, &changed.tool);
    let label = format!("{} ({})", title(&file.file, &changed.tool), changed.change);
    let mut row = Row::new(
        label,
        new.or(old).map_or("{}", |subject| &subject.spec.schema),
    );

    // The row itself shows the old schema if there is no new one.
    let before = if new.is_some() { old } else { None };
    row.push(direction_cell(changed, before, |difference| {
        &difference.old_values
    }));
    row.push(direction_cell(changed, before, |difference| {
        &difference.old_readers
    }));
    for profile in project.named_profiles() {
        row.push(match new {
            Some(new) => provider_cell(
                file,
                changed,
                new,
                profile,
                project.assumptions().preferring_strict(),
            ),
            None => Cell {
                mark: Mark::Absent,
                notes: Vec::new(),
                beside: None,
            },
        });
    }
    row
}

/// The tool of this name, or for an empty name the schema that is no tool's.
fn find_subject<'d>(document: Option<&'d Document>, tool: &str) -> Option<&'d Subject> {
    document?.subjects.iter().find(|subject| match tool {
        "" => !subject.is_tool(),
        name => subject.is_tool() && subject.spec.name == name,
    })
}

/// What the change does to old values, or to old readers.
fn direction_cell(
    changed: &SubjectDiff,
    before: Option<&Subject>,
    direction: fn(&Difference) -> &Direction,
) -> Cell {
    let differences = &changed.differences;
    let verdicts = differences
        .iter()
        .map(|difference| direction(difference).verdict);
    let mark = match verdicts.reduce(Compatibility::and) {
        Some(Compatibility::Breaking) => Mark::Bad,
        Some(Compatibility::Unknown) => Mark::Doubtful,
        None if changed.change == SubjectChange::Removed => Mark::Bad,
        _ => Mark::Good,
    };
    let note = |difference: &Difference| {
        let text = format!("{}: {}", difference.message, verdict(direction(difference)));
        Note::new(Some(&difference.location), difference.aspect.into(), text)
    };
    Cell {
        mark,
        notes: differences.iter().map(note).collect(),
        beside: before.map(|subject| Beside {
            heading: "Before",
            schema: subject.spec.schema.clone(),
        }),
    }
}

fn provider_cell(
    file: &FileDiff,
    changed: &SubjectDiff,
    new: &Subject,
    profile: &Profile,
    assumptions: Assumptions,
) -> Cell {
    let impacts: Vec<&Impact> = (file.diff.impacts.iter())
        .filter(|impact| impact.target == profile.name())
        .filter(|impact| impact.tool == changed.tool || impact.tool.is_empty())
        .collect();
    let mark = if impacts.is_empty() {
        Mark::Good
    } else if impacts
        .iter()
        .any(|impact| impact.kind == ImpactKind::NewlyRefused)
    {
        Mark::Bad
    } else {
        Mark::Doubtful
    };
    let notes = impacts
        .iter()
        .map(|impact| Note::new(None, impact.kind.into(), impact.message.clone()))
        .collect();
    Cell::of_wire_form(mark, notes, new, &new.dialect(profile, assumptions))
}
