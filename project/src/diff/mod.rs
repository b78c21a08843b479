//! Two versions of a document: its tools and schemas, and what each provider makes of the change.

mod against;
mod checkout;
mod contract;
mod impacts;
mod pairing;
pub mod review;
pub mod text;
mod versions;

use std::collections::HashSet;
use std::path::Path;

use rayon::prelude::*;
use schemalect_normalizer::SchemaError;
use schemalect_normalizer::diff::{Aspect, Compatibility, Difference, Flow, diff};
use schemalect_providers::{Assumptions, Document, Profile, Subject};
use serde::Serialize;
use serde_json::{Map, Value};

pub use impacts::{Impact, ImpactGroup, ImpactKind};
pub use versions::{FileDiff, Versions};

use crate::allow::Allowed;
use crate::settings::Deny;

/// What became of a tool or a schema.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum SubjectChange {
    /// It is new.
    Added,
    /// It is gone.
    Removed,
    /// It differs.
    Changed,
    /// It has another name, and may differ too.
    Renamed,
}

/// One tool or schema that differs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SubjectDiff {
    /// The tool's name; empty for a schema.
    pub tool: String,
    /// Its earlier name, if it was renamed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub old_name: Option<String>,
    /// What became of it.
    pub change: SubjectChange,
    /// How it differs.
    pub differences: Vec<Difference>,
}

/// Everything that differs between two documents.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct DocumentDiff {
    /// The tools and schemas.
    pub subjects: Vec<SubjectDiff>,
    /// The providers.
    pub impacts: Vec<Impact>,
}

impl DocumentDiff {
    /// Whether callers or readers break, a tool is removed or renamed, or a provider newly refuses.
    pub fn breaks(&self) -> bool {
        self.breaks_users() || self.impacts.iter().any(|impact| impact.kind.is_break())
    }

    /// The same without the providers.
    pub(crate) fn breaks_users(&self) -> bool {
        self.count_differences(Compatibility::Breaking)
            + self.count_subjects(SubjectChange::Removed)
            + self.count_subjects(SubjectChange::Renamed)
            > 0
    }

    /// Whether there is a change that is neither proven harmless nor a break. An additive one counts.
    pub fn has_unknown(&self) -> bool {
        self.count_differences(Compatibility::Unknown)
            + self.count_differences(Compatibility::Additive)
            > 0
    }

    /// Whether it has a change of a kind that is `denied`.
    pub fn has_denied(&self, denied: &[Deny]) -> bool {
        (denied.contains(&Deny::Unknown) && self.has_unknown())
            || (denied.contains(&Deny::Additive)
                && self.count_differences(Compatibility::Additive) > 0)
    }

    /// How many differences have this verdict in the direction that matters for them.
    pub fn count_differences(&self, verdict: Compatibility) -> usize {
        self.subjects
            .iter()
            .flat_map(|subject| &subject.differences)
            .filter(|difference| difference.leading().verdict == verdict)
            .count()
    }

    /// How many tools and schemas had this happen to them.
    pub fn count_subjects(&self, change: SubjectChange) -> usize {
        let subjects = self.subjects.iter();
        subjects.filter(|subject| subject.change == change).count()
    }

    /// How many impacts are of this kind.
    pub fn count_impacts(&self, kind: ImpactKind) -> usize {
        let impacts = self.impacts.iter();
        impacts.filter(|impact| impact.kind == kind).count()
    }

    /// Each impact once, with all the providers that it holds for.
    pub fn impact_groups(&self) -> Vec<ImpactGroup<'_>> {
        impacts::group(&self.impacts)
    }
}

impl SubjectDiff {
    fn new(tool: &str, change: SubjectChange, differences: Vec<Difference>) -> Self {
        SubjectDiff {
            tool: tool.to_owned(),
            old_name: None,
            change,
            differences,
        }
    }
}

/// The providers that a change is judged by, and how.
#[derive(Clone, Copy)]
pub(crate) struct Judges<'j> {
    pub profiles: &'j [Profile],
    pub assumptions: Assumptions,
    /// Whether old readers count for every schema, and not only for a tool's results.
    pub guards_readers: bool,
    pub allowed: &'j Allowed,
    /// The file in which the new version stands, for what is allowed only there.
    pub file: &'j Path,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Version {
    Old,
    New,
}

/// A schema that could not be compared.
pub(crate) struct Unreadable {
    pub tool: String,
    pub version: Version,
    pub cause: SchemaError,
}

/// Compares two documents. Tools are paired by name, or else by what they say.
///
/// ```
/// use schemalect_project::diff::diff_documents;
/// use schemalect_providers::{Assumptions, Document};
///
/// let old = Document::parse(r#"{"enum": ["low", "high"]}"#, None)?;
/// let new = Document::parse(r#"{"enum": ["high"]}"#, None)?;
/// assert!(diff_documents(&old, &new, &[], Assumptions::default())?.breaks());
/// # Ok::<(), schemalect_project::Error>(())
/// ```
pub fn diff_documents(
    old: &Document,
    new: &Document,
    profiles: &[Profile],
    assumptions: Assumptions,
) -> Result<DocumentDiff, SchemaError> {
    let judges = Judges {
        profiles,
        assumptions,
        guards_readers: false,
        allowed: &Allowed::default(),
        file: Path::new(""),
    };
    let (diff, unreadable) = compare(old, new, &judges);
    unreadable
        .into_iter()
        .next()
        .map_or(Ok(diff), |fault| Err(fault.cause))
}

/// A schema that cannot be read does not keep the others from being compared.
pub(crate) fn compare(
    old: &Document,
    new: &Document,
    judges: &Judges,
) -> (DocumentDiff, Vec<Unreadable>) {
    let (old_fields, new_fields) = (old.other_fields(), new.other_fields());
    let pairs = pairing::pair(&old.subjects, &new.subjects);
    let of_new = |(index, earlier): (usize, &Option<usize>)| {
        let subject = &new.subjects[index];
        match *earlier {
            Some(earlier) => compare_subjects(
                (&old.subjects[earlier], &old_fields.of_subjects[earlier]),
                (subject, &new_fields.of_subjects[index]),
            ),
            None => {
                read(subject, Version::New)?;
                Ok(SubjectDiff::new(
                    tool_name(subject),
                    SubjectChange::Added,
                    Vec::new(),
                ))
            }
        }
    };
    let results: Vec<_> = pairs.par_iter().enumerate().map(of_new).collect();
    let (mut subjects, mut unreadable) = (Vec::new(), Vec::new());
    for result in results {
        match result {
            Ok(subject) => subjects.push(subject),
            Err(fault) => unreadable.push(*fault),
        }
    }
    let of_values = subjects
        .iter_mut()
        .flat_map(|subject| &mut subject.differences)
        .filter(|difference| difference.aspect == Aspect::Values);
    of_values
        .filter(|_| judges.guards_readers)
        .for_each(|difference| difference.flow = Flow::Output);
    let kept: HashSet<usize> = pairs.into_iter().flatten().collect();
    let removed = old
        .subjects
        .iter()
        .enumerate()
        .filter(|(index, _)| !kept.contains(index));
    subjects.extend(removed.map(|(_, subject)| {
        SubjectDiff::new(tool_name(subject), SubjectChange::Removed, Vec::new())
    }));
    subjects.extend(compare_hosted(&old_fields.hosted, &new_fields.hosted));
    subjects.retain(|subject| {
        subject.change != SubjectChange::Changed || !subject.differences.is_empty()
    });
    (
        DocumentDiff {
            subjects,
            impacts: impacts::of_change(old, new, judges),
        },
        unreadable,
    )
}

/// A subject, with its other fields.
type Whole<'d> = (&'d Subject, &'d Map<String, Value>);

fn compare_subjects(
    (old, old_fields): Whole,
    (new, new_fields): Whole,
) -> Result<SubjectDiff, Box<Unreadable>> {
    let fault = |version, cause| {
        Box::new(Unreadable {
            tool: tool_name(new).to_owned(),
            version,
            cause,
        })
    };
    // The error does not say which version is at fault, so the old one is then tried alone.
    let blame = |cause| {
        read(old, Version::Old)
            .err()
            .unwrap_or(fault(Version::New, cause))
    };
    let [old_schema, new_schema] = contract::schemas_to_compare(old, new);
    let mut differences = diff(&old_schema, &new_schema).map_err(blame)?;
    if old.spec.description != new.spec.description {
        let [old, new] =
            [old, new].map(|subject| subject.spec.description.clone().map(Value::from));
        differences.push(Difference::of_value("", "description", old, new));
    }
    differences.extend(
        contract::compare(old_fields, new_fields).map_err(|cause| fault(Version::New, cause))?,
    );
    let mut changed = SubjectDiff::new(tool_name(new), SubjectChange::Changed, differences);
    if (old.namespace(), tool_name(old)) != (new.namespace(), tool_name(new)) {
        changed.change = SubjectChange::Renamed;
        changed.old_name = Some(tool_name(old).to_owned());
    }
    Ok(changed)
}

fn read(subject: &Subject, version: Version) -> Result<(), Box<Unreadable>> {
    let compared = diff(&subject.spec.schema, &subject.spec.schema);
    compared.map(drop).map_err(|cause| {
        Box::new(Unreadable {
            tool: tool_name(subject).to_owned(),
            version,
            cause,
        })
    })
}

fn compare_hosted(old: &[Value], new: &[Value]) -> Vec<SubjectDiff> {
    use contract::hosted_name;
    let mut unpaired = Vec::from_iter(old);
    let mut diffs = Vec::from_iter(new.iter().map(|tool| {
        let name = hosted_name(tool);
        match unpaired
            .iter()
            .position(|earlier| hosted_name(earlier) == name)
        {
            Some(index) => SubjectDiff::new(
                name,
                SubjectChange::Changed,
                contract::compare_hosted(unpaired.remove(index), tool),
            ),
            None => SubjectDiff::new(name, SubjectChange::Added, Vec::new()),
        }
    }));
    diffs.extend(
        unpaired
            .into_iter()
            .map(|tool| SubjectDiff::new(hosted_name(tool), SubjectChange::Removed, Vec::new())),
    );
    diffs
}

/// Empty for a schema that is no tool's.
fn tool_name(subject: &Subject) -> &str {
    subject.tool_name().unwrap_or_default()
}
