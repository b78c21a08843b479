//! A diff for the terminal, for a pull request and for a page.

use schemalect::diff::{
    Aspect, Compatibility, Difference, Direction, DocumentDiff, Impact, ImpactKind, SubjectChange,
    SubjectDiff,
};
use schemalect::{Document, Profile, Purpose};

use super::Compared;
use crate::cli::html::{Cell, Note, Page, Row};
use crate::cli::io::{counted, inert};
use crate::cli::table::Mark;

/// A pull request comment holds about 65,000 characters.
const MAX_COMMENT: usize = 60_000;
const MAX_EXAMPLE: usize = 300;

fn title(file: &str, tool: &str) -> String {
    one_line(&if tool.is_empty() {
        file.to_owned()
    } else {
        format!("{file}: {tool}")
    })
}

fn verdict(direction: &Direction) -> String {
    let example = direction.example.as_ref().map(ToString::to_string);
    let shown = example.map(|text| {
        if text.len() > MAX_EXAMPLE {
            format!("{}...", &text[..text.floor_char_boundary(MAX_EXAMPLE)])
        } else {
            text
        }
    });
    shown.map_or_else(
        || direction.verdict.to_string(),
        |example| format!("{}, as with {example}", direction.verdict),
    )
}

/// Each impact once, with all the providers that it holds for.
fn by_providers(impacts: &[Impact]) -> Vec<(&Impact, String)> {
    let mut groups: Vec<(&Impact, Vec<&str>)> = Vec::new();
    for impact in impacts {
        match groups.iter_mut().find(|(own, _)| {
            (own.kind, &own.tool, &own.message) == (impact.kind, &impact.tool, &impact.message)
        }) {
            Some((_, targets)) if targets.contains(&impact.target.as_str()) => {}
            Some((_, targets)) => targets.push(&impact.target),
            None => groups.push((impact, vec![&impact.target])),
        }
    }
    groups
        .into_iter()
        .map(|(impact, targets)| (impact, targets.join(", ")))
        .collect()
}

pub fn text(file: &str, diff: &DocumentDiff) -> String {
    let mut out = String::new();
    for subject in &diff.subjects {
        out += &format!("{}: {}\n", title(file, &subject.tool), subject.change);
        for own in &subject.differences {
            out += &format!("  #{}: {}", one_line(&own.location), one_line(&own.message));
            out += &match own.aspect {
                Aspect::Values => format!(
                    "\n    old values: {}\n    old readers: {}\n",
                    verdict(&own.old_values),
                    verdict(&own.old_readers)
                ),
                aspect => format!(" [{aspect}]\n"),
            };
        }
    }
    out.extend(by_providers(&diff.impacts).iter().map(|(own, targets)| {
        format!(
            "{}: {} at {targets}: {} [{}]\n",
            title(file, &own.tool),
            own.kind,
            own.message,
            own.rule
        )
    }));
    out
}

pub(super) fn summary(compared: &[Compared]) -> String {
    let subjects = || compared.iter().flat_map(|own| &own.diff.subjects);
    let with = |verdict| {
        subjects()
            .flat_map(|own| &own.differences)
            .filter(|own| own.old_values.verdict == verdict)
            .count()
    };
    let became = |change| subjects().filter(|own| own.change == change).count();
    let refusals = compared
        .iter()
        .flat_map(|own| &own.diff.impacts)
        .filter(|own| own.kind == ImpactKind::NewlyRefused)
        .count();
    let [compatible, unknown, breaking] = [
        Compatibility::Compatible,
        Compatibility::Unknown,
        Compatibility::Breaking,
    ]
    .map(with);
    match compared {
        [] => "No change.".to_owned(),
        _ => format!(
            "For old values: {breaking} breaking, {unknown} unknown, {compatible} compatible. {} added, {} removed. {}, by the profiles.",
            became(SubjectChange::Added),
            became(SubjectChange::Removed),
            counted(refusals, "new refusal"),
        ),
    }
}

/// Users' text as a code span, in which nothing is a link, a mention or markup.
fn code(text: &str) -> String {
    // In a table a pipe needs a backslash, and one already before it would cancel that.
    let text = one_line(text).replace("\\|", "\\ |").replace('|', "\\|");
    match text.split(|letter| letter != '`').map(str::len).max() {
        _ if text.is_empty() => text,
        Some(longest @ 1..) => format!("{0} {text} {0}", "`".repeat(longest + 1)),
        _ => format!("`{text}`"),
    }
}

fn one_line(text: &str) -> String {
    inert(text).replace('\n', "\\n")
}

pub(super) fn markdown(compared: &[Compared]) -> String {
    let cell = |direction: &Direction| match &direction.example {
        Some(_) => {
            format!(
                "**breaking** {}",
                code(verdict(direction).trim_start_matches("breaking, as with "))
            )
        }
        None => direction.verdict.to_string(),
    };
    let (mut changes, mut providers) = (Vec::new(), Vec::new());
    for Compared { file, diff, .. } in compared {
        for SubjectDiff {
            tool,
            change,
            differences,
        } in &diff.subjects
        {
            let row = |own: &Difference| {
                format!(
                    "| {} | {} | {} | {} | {} |",
                    code(&title(file, tool)),
                    code(&format!("#{}", own.location)),
                    code(&own.message),
                    cell(&own.old_values),
                    cell(&own.old_readers)
                )
            };
            changes.extend(
                differences.iter().map(row).chain(
                    differences
                        .is_empty()
                        .then(|| format!("| {} | | **{change}** | | |", code(&title(file, tool)))),
                ),
            );
        }
        providers.extend(by_providers(&diff.impacts).iter().map(|(own, targets)| {
            format!(
                "| {} | {} | {} | {} |",
                code(&title(file, &own.tool)),
                code(targets),
                own.kind,
                code(&own.message)
            )
        }));
    }
    let mut out = format!("### Schema changes\n\n{}\n", summary(compared));
    for (head, rows) in [
        (
            "| Schema | Where | Change | Old values | Old readers |",
            changes,
        ),
        ("| Schema | Providers | Effect | Cause |", providers),
    ] {
        out += &if rows.is_empty() {
            String::new()
        } else {
            format!(
                "\n{head}\n|{}\n",
                "---|".repeat(head.matches('|').count() - 1)
            )
        };
        for (shown, row) in rows.iter().enumerate() {
            if out.len() + row.len() > MAX_COMMENT {
                out += &format!(
                    "\n{} left out.\n",
                    counted(rows.len() - shown, "further row")
                );
                break;
            }
            out += &format!("{row}\n");
        }
    }
    out.trim_end().to_owned()
}

pub(super) fn page(compared: &[Compared], profiles: &[Profile], purpose: Purpose) -> Page {
    let mut page = Page::new(
        "Schema changes",
        summary(compared),
        ["old values", "old readers"]
            .into_iter()
            .chain(profiles.iter().map(Profile::name)),
    );
    for (own, subject) in compared
        .iter()
        .flat_map(|own| own.diff.subjects.iter().map(move |subject| (own, subject)))
    {
        let [old, new] = [own.old, own.new].map(|side: &Document| {
            side.subjects.iter().find(|it| {
                it.is_tool() != subject.tool.is_empty()
                    && (!it.is_tool() || it.spec.name == subject.tool)
            })
        });
        let mut row = Row::new(
            format!("{} ({})", title(&own.file, &subject.tool), subject.change),
            new.or(old).map_or("{}", |it| &it.spec.schema),
        );
        let directions: [fn(&Difference) -> &Direction; 2] =
            [|it| &it.old_values, |it| &it.old_readers];
        for direction in directions {
            let mark = match subject
                .differences
                .iter()
                .map(|it| direction(it).verdict)
                .reduce(Compatibility::and)
            {
                Some(Compatibility::Breaking) => Mark::Bad,
                Some(Compatibility::Unknown) => Mark::Doubtful,
                None if subject.change == SubjectChange::Removed => Mark::Bad,
                _ => Mark::Good,
            };
            let notes = subject.differences.iter().map(|it| {
                Note::new(
                    Some(&it.location),
                    it.aspect.into(),
                    format!("{}: {}", it.message, verdict(direction(it))),
                )
            });
            let beside = old
                .filter(|_| new.is_some())
                .map(|it| ("Before", it.spec.schema.clone()));
            row.push(Cell {
                mark,
                notes: notes.collect(),
                beside,
            });
        }
        for profile in profiles {
            let impacts = own.diff.impacts.iter().filter(|it| {
                it.target == profile.name() && (it.tool == subject.tool || it.tool.is_empty())
            });
            let mark = impacts
                .clone()
                .map(|it| {
                    if it.kind == ImpactKind::NewlyRefused {
                        Mark::Bad
                    } else {
                        Mark::Doubtful
                    }
                })
                .max()
                .unwrap_or(Mark::Good);
            let notes = impacts
                .map(|it| Note::new(None, it.kind.into(), it.message.clone()))
                .collect();
            row.push(new.map_or_else(
                || Cell {
                    mark: Mark::Absent,
                    notes: Vec::new(),
                    beside: None,
                },
                |it| Cell::of_wire_form(mark, notes, it, profile, purpose),
            ));
        }
        page.rows.push(row);
    }
    page
}
