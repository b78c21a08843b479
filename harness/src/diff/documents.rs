//! Two versions of a document: its tools and schemas, and what each provider makes of the change.

use std::collections::{BTreeMap, HashSet};

use schemalect_normalizer::{Arena, Json, SchemaError, Shape, Verdict, lint};
use schemalect_providers::check::{Concern, Finding, check};
use schemalect_providers::{Document, Profile, Subject, Usage, spelt};
use serde::Serialize;

use super::{Aspect, Compatibility, Difference, diff};

/// A count of at least this share of its limit is near it.
const NEAR: f64 = 0.8;

spelt! {
    /// What became of a tool or a schema.
    SubjectChange {
        /// It is new.
        Added "added",
        /// It is gone.
        Removed "removed",
        /// It differs.
        Changed "changed",
    }
}

spelt! {
    /// What a change means at one provider, by its profile.
    ImpactKind {
        /// The provider took the schema as written, and now refuses it.
        NewlyRefused "newly-refused",
        /// The provider refused it already, and has one more cause.
        StillRefused "still-refused",
        /// A constraint is not enforced, or may not be.
        NewlyUnenforced "newly-unenforced",
        /// A count has grown close to its limit.
        NearLimit "near-limit",
    }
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
    usage: Usage,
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
            new_findings(old, new, profiles, usage),
            near_limits(old, new, profiles, usage),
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

fn new_findings(old: &Document, new: &Document, profiles: &[Profile], usage: Usage) -> Vec<Impact> {
    let [before, after] = [old, new].map(|document| check(document, profiles, usage));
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

fn near_limits(old: &Document, new: &Document, profiles: &[Profile], usage: Usage) -> Vec<Impact> {
    let [before, after] = [old, new].map(counts);
    let mut impacts = Vec::new();
    for (profile, (&shape, &count)) in profiles
        .iter()
        .flat_map(|profile| after.iter().map(move |count| (profile, count)))
    {
        let limits = new
            .subjects
            .iter()
            .flat_map(|own| profile.dialect(own.usage_given(usage)).facts(shape));
        let limit = limits
            .filter(|fact| fact.verdict == Verdict::Rejected)
            .filter_map(|fact| fact.above)
            .min();
        if let Some(limit) = limit.filter(|&limit| {
            count <= limit
                && count as f64 >= NEAR * limit as f64
                && before.get(&shape) < Some(&count)
        }) {
            let message = format!("{}: {count} of at most {limit}", shape.summary());
            impacts.push(Impact {
                target: profile.name().to_owned(),
                kind: ImpactKind::NearLimit,
                tool: String::new(),
                rule: shape.name(),
                message,
            });
        }
    }
    impacts
}

/// The sums over a request for the limits that span it, and the greatest counts for the others.
fn counts(document: &Document) -> BTreeMap<Shape, u64> {
    let (arena, mut totals) = (Arena::new(), BTreeMap::new());
    for subject in &document.subjects {
        let own = Json::parse(&arena, &subject.spec.schema)
            .into_iter()
            .flat_map(|schema| lint::counts(&arena, schema));
        for (shape, count) in own.chain(
            [Shape::ToolCount, Shape::StrictToolCount]
                .map(|shape| (shape, subject.is_tool().into())),
        ) {
            let total: &mut u64 = totals.entry(shape).or_default();
            let spans = matches!(
                shape,
                Shape::OptionalCount
                    | Shape::UnionCount
                    | Shape::ToolCount
                    | Shape::StrictToolCount
            );
            *total = if spans {
                *total + count
            } else {
                count.max(*total)
            };
        }
    }
    totals
}
