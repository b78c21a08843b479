//! A diff in the order in which a reviewer wants it, whatever the format.

use std::collections::HashMap;

use schemalect_normalizer::diff::{Aspect, Compatibility, Difference, Flow};
use serde_json::Value;

use super::{DocumentDiff, ImpactGroup, SubjectChange, SubjectDiff};

/// How many tools are named where they share a change.
const MAX_NAMED: usize = 4;

/// How much a change matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, strum::Display)]
pub enum Section {
    /// It fails the gate.
    Breaks,
    /// It may break, or a provider minds it.
    #[strum(serialize = "To look at")]
    Doubts,
    /// It does no harm in the direction that matters.
    #[strum(serialize = "Other changes")]
    Others,
    /// It is in words, order or layout.
    Wording,
}

impl Section {
    /// The gravest first.
    pub const ALL: [Section; 4] = [
        Section::Breaks,
        Section::Doubts,
        Section::Others,
        Section::Wording,
    ];
}

/// One change, with all the tools of a file that have it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Item<'d> {
    /// Where it is listed.
    pub section: Section,
    /// The file or the server.
    pub file: &'d str,
    /// The tools; one empty name for a bare schema.
    pub tools: Vec<&'d str>,
    /// A JSON Pointer; empty for the whole.
    pub location: &'d str,
    /// What changed.
    pub message: String,
    /// As in `old values: breaking`; empty where the message says it all.
    pub verdict: String,
    /// The value that shows it, for the first of the tools.
    pub example: Option<&'d Value>,
    /// What to change in the source.
    pub advice: Option<String>,
}

impl Item<'_> {
    /// As in `tools.json: search, fetch`.
    pub fn title(&self) -> String {
        let mut tools = self.tools[..self.tools.len().min(MAX_NAMED)].join(", ");
        if self.tools.len() > MAX_NAMED {
            tools += &format!(" and {} more", self.tools.len() - MAX_NAMED);
        }
        super::text::title(self.file, &tools)
    }
}

/// The changes of some files, in their order. A change that several tools share is one item.
pub fn items<'d>(files: impl IntoIterator<Item = (&'d str, &'d DocumentDiff)>) -> Vec<Item<'d>> {
    let mut items: Vec<Item> = Vec::new();
    let mut positions = HashMap::new();
    for (file, diff) in files {
        let of_subjects = diff
            .subjects
            .iter()
            .flat_map(|subject| of_subject(file, subject));
        for item in of_subjects.chain(
            diff.impact_groups()
                .into_iter()
                .map(|group| of_impact(file, group)),
        ) {
            let key = (
                item.file,
                item.section,
                item.location,
                item.message.clone(),
                item.verdict.clone(),
            );
            let position = *positions.entry(key).or_insert(items.len());
            match items.get_mut(position) {
                Some(same) if same.tools.last() == item.tools.last() => {}
                Some(same) => same.tools.extend(item.tools),
                None => items.push(item),
            }
        }
    }
    items
}

fn item<'d>(section: Section, file: &'d str, tool: &'d str, message: String) -> Item<'d> {
    Item {
        section,
        file,
        tools: vec![tool],
        location: "",
        message,
        verdict: String::new(),
        example: None,
        advice: None,
    }
}

fn of_subject<'d>(file: &'d str, subject: &'d SubjectDiff) -> impl Iterator<Item = Item<'d>> {
    let fate = |section, message: String, advice: Option<&str>| Item {
        advice: advice.map(str::to_owned),
        ..item(section, file, &subject.tool, message)
    };
    let whole = match (subject.change, &subject.old_name) {
        (SubjectChange::Added, _) => Some(fate(Section::Others, "added".to_owned(), None)),
        (SubjectChange::Removed, _) => Some(fate(
            Section::Breaks,
            "removed".to_owned(),
            Some("keep it until nothing uses it"),
        )),
        (_, Some(old_name)) => Some(fate(
            Section::Breaks,
            format!("renamed from `{old_name}`"),
            Some("keep the old name too until nothing uses it"),
        )),
        _ => None,
    };
    whole.into_iter().chain(
        subject
            .differences
            .iter()
            .map(move |difference| of_difference(file, &subject.tool, difference)),
    )
}

fn of_difference<'d>(file: &'d str, tool: &'d str, difference: &'d Difference) -> Item<'d> {
    let leading = difference.leading();
    let (name, other_name, other) = match difference.flow {
        Flow::Input => ("old values", "old readers", &difference.old_readers),
        Flow::Output => ("old readers", "old values", &difference.old_values),
    };
    let changes_behaviour = difference
        .key
        .as_deref()
        .is_some_and(|key| ["default", "deprecated"].contains(&key));
    let section = match (leading.verdict, difference.aspect) {
        (Compatibility::Breaking, _) => Section::Breaks,
        (Compatibility::Unknown, _) => Section::Doubts,
        (_, Aspect::Values | Aspect::Promise) => Section::Others,
        _ if changes_behaviour => Section::Others,
        _ => Section::Wording,
    };
    let verdict = match (difference.aspect, section) {
        // A bare schema may be used either way, so the other direction is worth a word.
        (Aspect::Values, Section::Others)
            if tool.is_empty() && other.verdict != Compatibility::Compatible =>
        {
            format!(
                "{name}: {}; {other_name}: {}",
                leading.verdict, other.verdict
            )
        }
        (Aspect::Values, _) => format!("{name}: {}", leading.verdict),
        (_, Section::Breaks | Section::Doubts) => leading.verdict.to_string(),
        _ => String::new(),
    };
    let is_grave = matches!(section, Section::Breaks | Section::Doubts);
    Item {
        location: &difference.location,
        verdict,
        example: leading.example.as_ref(),
        advice: difference.advice.clone().filter(|_| is_grave),
        ..item(section, file, tool, difference.message.clone())
    }
}

fn of_impact<'d>(file: &'d str, ImpactGroup { impact, targets }: ImpactGroup<'d>) -> Item<'d> {
    let section = if impact.kind.is_break() {
        Section::Breaks
    } else {
        Section::Doubts
    };
    Item {
        location: &impact.path,
        verdict: format!("{} at {}", impact.kind, targets.join(", ")),
        advice: Some(impact.advice.to_owned()),
        ..item(
            section,
            file,
            &impact.tool,
            format!("{} [{}]", impact.message, impact.rule),
        )
    }
}
