//! Two versions of a document: its tools and schemas, and what each provider makes of the change.

mod impacts;
mod paths;
pub mod text;

use schemalect_normalizer::SchemaError;
use schemalect_normalizer::diff::{Aspect, Compatibility, Difference, diff};
use schemalect_providers::{Assumptions, Document, Profile, Subject};
use serde::Serialize;

pub use impacts::{Impact, ImpactGroup, ImpactKind};
pub use paths::{FileDiff, Versions};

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
}

/// One tool or schema that differs.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct SubjectDiff {
    /// The tool's name; empty for a schema.
    pub tool: String,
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
    /// Whether old values stop being valid, a tool is removed or a provider newly refuses.
    pub fn breaks(&self) -> bool {
        self.count_differences(Compatibility::Breaking) > 0
            || self.count_subjects(SubjectChange::Removed) > 0
            || self.count_impacts(ImpactKind::NewlyRefused) > 0
    }

    /// Whether there is a change of which it is unknown if old values stay valid.
    pub fn has_unknown(&self) -> bool {
        self.count_differences(Compatibility::Unknown) > 0
    }

    /// How many differences have this verdict on old values.
    pub fn count_differences(&self, verdict: Compatibility) -> usize {
        self.subjects
            .iter()
            .flat_map(|subject| &subject.differences)
            .filter(|difference| difference.old_values.verdict == verdict)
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
    fn new(subject: &Subject, change: SubjectChange, differences: Vec<Difference>) -> Self {
        SubjectDiff {
            tool: tool_name(subject).to_owned(),
            change,
            differences,
        }
    }
}

/// Compares two documents. Tools are paired by name.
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
    Ok(DocumentDiff {
        subjects: diff_subjects(old, new)?,
        impacts: impacts::of_change(old, new, profiles, assumptions),
    })
}

fn diff_subjects(old: &Document, new: &Document) -> Result<Vec<SubjectDiff>, SchemaError> {
    let mut diffs = Vec::new();
    let mut unpaired: Vec<&Subject> = old.subjects.iter().collect();
    for subject in &new.subjects {
        let has_same_name = |earlier: &&Subject| {
            tool_name(earlier) == tool_name(subject) && earlier.namespace() == subject.namespace()
        };
        let Some(index) = unpaired.iter().position(has_same_name) else {
            diffs.push(SubjectDiff::new(subject, SubjectChange::Added, Vec::new()));
            continue;
        };
        let differences = differences(unpaired.remove(index), subject)?;
        if !differences.is_empty() {
            diffs.push(SubjectDiff::new(
                subject,
                SubjectChange::Changed,
                differences,
            ));
        }
    }
    for subject in unpaired {
        diffs.push(SubjectDiff::new(
            subject,
            SubjectChange::Removed,
            Vec::new(),
        ));
    }
    Ok(diffs)
}

fn differences(old: &Subject, new: &Subject) -> Result<Vec<Difference>, SchemaError> {
    let mut differences = diff(&old.spec.schema, &new.spec.schema)?;
    if old.spec.description != new.spec.description {
        let message = "the tool's description changed".to_owned();
        differences.push(Difference::harmless("", Aspect::Annotation, message));
    }
    Ok(differences)
}

/// Empty for a schema that is no tool's.
fn tool_name(subject: &Subject) -> &str {
    if subject.is_tool() {
        &subject.spec.name
    } else {
        ""
    }
}
