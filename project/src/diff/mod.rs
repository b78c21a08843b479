//! Two versions of a document: its tools and schemas, and what each provider makes of the change.

use std::collections::{BTreeMap, HashSet};

use schemalect_normalizer::lint::{Part, Written, count_request};
use schemalect_normalizer::{Arena, Json, SchemaError, Verdict};
use schemalect_providers::check::{Concern, Finding, check};
use schemalect_providers::{Document, Profile, Purpose, Subject};
use serde::Serialize;

use schemalect_normalizer::diff::{Aspect, Compatibility, Difference, diff};

/// A count of at least this share of its limit is near it.
const NEAR: f64 = 0.8;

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

/// What a change means at one provider, by its profile.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum ImpactKind {
    /// The provider took the schema as written, and now refuses it.
    NewlyRefused,
    /// The provider refused it already, and has one more cause.
    StillRefused,
    /// A constraint is not enforced, or may not be.
    NewlyUnenforced,
    /// A count has grown close to its limit.
    NearLimit,
}

/// What a change means at one provider.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Impact {
    /// The profile's name.
    pub target: String,
    /// The kind.
    pub kind: ImpactKind,
    /// The tool's name; empty for a bare schema, or for the whole request.
    pub tool: String,
    /// The lint rule.
    pub rule: &'static str,
    /// What was found.
    pub message: String,
}

/// One tool or schema that differs.
#[derive(Clone, Debug, PartialEq, Serialize)]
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
pub struct DocumentDiff {
    /// The tools and schemas.
    pub subjects: Vec<SubjectDiff>,
    /// The providers.
    pub impacts: Vec<Impact>,
}

impl DocumentDiff {
    fn differences(&self) -> impl Iterator<Item = &Difference> {
        self.subjects
            .iter()
            .flat_map(|subject| &subject.differences)
    }

    /// Whether old values stop being valid, a tool is removed or a provider newly refuses.
    pub fn breaks(&self) -> bool {
        self.differences()
            .any(|own| own.old_values.verdict == Compatibility::Breaking)
            || self
                .subjects
                .iter()
                .any(|subject| subject.change == SubjectChange::Removed)
            || self
                .impacts
                .iter()
                .any(|impact| impact.kind == ImpactKind::NewlyRefused)
    }

    /// Whether it is unknown of some change if old values stay valid.
    pub fn has_unknown(&self) -> bool {
        self.differences()
            .any(|own| own.old_values.verdict == Compatibility::Unknown)
    }
}

fn tool_name(subject: &Subject) -> &str {
    if subject.is_tool() {
        &subject.spec.name
    } else {
        ""
    }
}

/// Compares two documents. Tools are paired by name.
pub fn diff_documents(
    old: &Document,
    new: &Document,
    profiles: &[Profile],
    purpose: Purpose,
) -> Result<DocumentDiff, SchemaError> {
    let (mut subjects, mut unpaired): (Vec<SubjectDiff>, Vec<&Subject>) =
        (Vec::new(), old.subjects.iter().collect());
    let mut add = |own: &Subject, change, differences| {
        subjects.push(SubjectDiff {
            tool: tool_name(own).to_owned(),
            change,
            differences,
        })
    };
    for own in &new.subjects {
        let Some(earlier) = unpaired
            .iter()
            .position(|other| tool_name(other) == tool_name(own))
            .map(|at| unpaired.remove(at))
        else {
            add(own, SubjectChange::Added, Vec::new());
            continue;
        };
        let mut differences = diff(&earlier.spec.schema, &own.spec.schema)?;
        if earlier.spec.description != own.spec.description {
            differences.push(Difference::harmless(
                "",
                Aspect::Annotation,
                "the tool's description changed".to_owned(),
            ));
        }
        if !differences.is_empty() {
            add(own, SubjectChange::Changed, differences);
        }
    }
    unpaired
        .into_iter()
        .for_each(|own| add(own, SubjectChange::Removed, Vec::new()));
    let impacts = if old == new {
        Vec::new()
    } else {
        [
            new_findings(old, new, profiles, purpose),
            near_limits(old, new, profiles, purpose),
        ]
        .concat()
    };
    Ok(DocumentDiff { subjects, impacts })
}

fn concerns(findings: &[Finding]) -> impl Iterator<Item = (&Finding, &Concern)> {
    findings.iter().flat_map(|finding| {
        finding
            .targets
            .iter()
            .map(move |concern| (finding, concern))
    })
}

fn new_findings(
    old: &Document,
    new: &Document,
    profiles: &[Profile],
    purpose: Purpose,
) -> Vec<Impact> {
    let [before, after] = [old, new].map(|document| check(document, profiles, purpose));
    let refused: HashSet<_> = concerns(&before)
        .filter(|own| own.1.verdict == Verdict::Rejected)
        .map(|(finding, concern)| (&finding.tool, &concern.target))
        .collect();
    // Findings are counted and not located, since a moved definition makes none of them new.
    let mut known = BTreeMap::new();
    let key = |finding: &Finding, concern: &Concern| {
        (
            finding.tool.clone(),
            finding.message.clone(),
            concern.target.clone(),
        )
    };
    concerns(&before)
        .for_each(|(finding, concern)| *known.entry(key(finding, concern)).or_insert(0_i64) += 1);
    let is_new = |&(finding, concern): &(&Finding, &Concern)| {
        *known
            .entry(key(finding, concern))
            .and_modify(|count| *count -= 1)
            .or_insert(-1)
            < 0
    };
    let impact = |(finding, concern): (&Finding, &Concern)| {
        let kind = match concern.verdict {
            Verdict::Rejected if refused.contains(&(&finding.tool, &concern.target)) => {
                ImpactKind::StillRefused
            }
            Verdict::Rejected => ImpactKind::NewlyRefused,
            _ => ImpactKind::NewlyUnenforced,
        };
        Impact {
            target: concern.target.clone(),
            kind,
            tool: finding.tool.clone().unwrap_or_default(),
            rule: finding.rule,
            message: finding.message.clone(),
        }
    };
    concerns(&after).filter(is_new).map(impact).collect()
}

fn near_limits(
    old: &Document,
    new: &Document,
    profiles: &[Profile],
    purpose: Purpose,
) -> Vec<Impact> {
    let arena = Arena::new();
    let old_schemas = written(&arena, old);
    let new_schemas = written(&arena, new);
    let mut impacts = Vec::new();
    for profile in profiles {
        let before = count_request(&parts(old, &old_schemas, profile, purpose));
        let new_parts = parts(new, &new_schemas, profile, purpose);
        for ((shape, count), (_, earlier)) in count_request(&new_parts).into_iter().zip(before) {
            let facts = new_parts.iter().flat_map(|part| part.dialect.facts(shape));
            let refusals = facts.filter(|fact| fact.verdict == Verdict::Rejected);
            if let Some(limit) = refusals.filter_map(|fact| fact.above).min()
                && earlier < count
                && count <= limit
                && count as f64 >= NEAR * limit as f64
            {
                impacts.push(Impact {
                    target: profile.name().to_owned(),
                    kind: ImpactKind::NearLimit,
                    tool: String::new(),
                    rule: shape.name(),
                    message: format!("{}: {count} of at most {limit}", shape.summary()),
                });
            }
        }
    }
    impacts
}

fn written<'a>(arena: &'a Arena, document: &'a Document) -> Vec<Option<Written<'a>>> {
    let parsed = document
        .subjects
        .iter()
        .map(|subject| Json::parse(arena, &subject.spec.schema).ok());
    parsed
        .map(|json| Some(Written::new(arena, json?)))
        .collect()
}

fn parts<'a, 'w, 'd>(
    document: &'a Document,
    schemas: &'w [Option<Written<'a>>],
    profile: &'d Profile,
    purpose: Purpose,
) -> Vec<Part<'a, 'w, 'd>> {
    let part = |(subject, schema): (&'a Subject, &'w Option<Written<'a>>)| Part {
        tool: subject.is_tool().then_some(&subject.spec.name),
        schema: schema.as_ref(),
        dialect: profile.dialect(subject.purpose_given(purpose)),
    };
    document.subjects.iter().zip(schemas).map(part).collect()
}
