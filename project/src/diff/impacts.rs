//! What a change to a document means at each provider, by its profile.

use std::collections::{HashMap, HashSet};

use schemalect_normalizer::lint::{Part, Written, count_request};
use schemalect_normalizer::{Arena, Json, Shape, Verdict};
use schemalect_providers::check::{Concern, Finding, check};
use schemalect_providers::{Document, Profile, Purpose, Subject};
use serde::Serialize;

/// A count of at least this share of its limit is near it.
const NEAR_SHARE: f64 = 0.8;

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
#[non_exhaustive]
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

/// An impact that is the same at several providers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ImpactGroup<'d> {
    /// The impact at the first of them.
    pub impact: &'d Impact,
    /// The profiles' names.
    pub targets: Vec<&'d str>,
}

pub(super) fn group(impacts: &[Impact]) -> Vec<ImpactGroup<'_>> {
    let mut groups: Vec<ImpactGroup> = Vec::new();
    for impact in impacts {
        let target = impact.target.as_str();
        let same = groups.iter_mut().find(|group| {
            group.impact.kind == impact.kind
                && group.impact.tool == impact.tool
                && group.impact.message == impact.message
        });
        match same {
            Some(group) if group.targets.contains(&target) => {}
            Some(group) => group.targets.push(target),
            None => groups.push(ImpactGroup {
                impact,
                targets: vec![target],
            }),
        }
    }
    groups
}

pub(super) fn of_change(
    old: &Document,
    new: &Document,
    profiles: &[Profile],
    purpose: Purpose,
) -> Vec<Impact> {
    if old == new {
        return Vec::new();
    }
    let before = check(old, profiles, purpose);
    let after = check(new, profiles, purpose);
    let mut impacts = new_findings(&before, &after);
    impacts.extend(near_limits(old, new, profiles, purpose));
    impacts
}

/// Each finding, once for each provider that it concerns.
fn concerns(findings: &[Finding]) -> impl Iterator<Item = (&Finding, &Concern)> {
    findings.iter().flat_map(|finding| {
        finding
            .targets
            .iter()
            .map(move |concern| (finding, concern))
    })
}

/// What makes two findings the same. The location is left out, because moving a definition makes
/// no finding new.
#[derive(PartialEq, Eq, Hash)]
struct Identity<'f> {
    tool: Option<&'f str>,
    message: &'f str,
    target: &'f str,
}

impl<'f> Identity<'f> {
    fn of(finding: &'f Finding, concern: &'f Concern) -> Self {
        Identity {
            tool: finding.tool.as_deref(),
            message: &finding.message,
            target: &concern.target,
        }
    }
}

fn new_findings(before: &[Finding], after: &[Finding]) -> Vec<Impact> {
    let mut was_refused = HashSet::new();
    let mut unmatched: HashMap<Identity, usize> = HashMap::new();
    for (finding, concern) in concerns(before) {
        *unmatched.entry(Identity::of(finding, concern)).or_default() += 1;
        if concern.verdict == Verdict::Rejected {
            was_refused.insert((&finding.tool, &concern.target));
        }
    }

    let mut impacts = Vec::new();
    for (finding, concern) in concerns(after) {
        if let Some(count) = unmatched.get_mut(&Identity::of(finding, concern))
            && *count > 0
        {
            *count -= 1;
            continue;
        }
        let kind = if concern.verdict != Verdict::Rejected {
            ImpactKind::NewlyUnenforced
        } else if was_refused.contains(&(&finding.tool, &concern.target)) {
            ImpactKind::StillRefused
        } else {
            ImpactKind::NewlyRefused
        };
        impacts.push(Impact {
            target: concern.target.clone(),
            kind,
            tool: finding.tool.clone().unwrap_or_default(),
            rule: finding.rule,
            message: finding.message.clone(),
        });
    }
    impacts
}

fn near_limits(
    old: &Document,
    new: &Document,
    profiles: &[Profile],
    purpose: Purpose,
) -> Vec<Impact> {
    let arena = Arena::new();
    let old_schemas = written_schemas(&arena, old);
    let new_schemas = written_schemas(&arena, new);
    let mut impacts = Vec::new();
    for profile in profiles {
        let old_counts = count_request(&request_parts(old, &old_schemas, profile, purpose));
        let new_parts = request_parts(new, &new_schemas, profile, purpose);
        let new_counts = count_request(&new_parts);
        for ((shape, count), (_, old_count)) in new_counts.into_iter().zip(old_counts) {
            if let Some(limit) = lowest_limit(&new_parts, shape)
                && old_count < count
                && count <= limit
                && count as f64 >= NEAR_SHARE * limit as f64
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

/// The count above which the dialect of some part refuses the request.
fn lowest_limit(parts: &[Part], shape: Shape) -> Option<u64> {
    parts
        .iter()
        .flat_map(|part| part.dialect.facts(shape))
        .filter(|fact| fact.verdict == Verdict::Rejected)
        .filter_map(|fact| fact.above)
        .min()
}

/// A schema that cannot be parsed is `None` and counts for nothing; `check` reports it.
fn written_schemas<'a>(arena: &'a Arena, document: &'a Document) -> Vec<Option<Written<'a>>> {
    let written = |subject: &'a Subject| {
        let json = Json::parse(arena, &subject.spec.schema).ok()?;
        Some(Written::new(arena, json))
    };
    document.subjects.iter().map(written).collect()
}

fn request_parts<'a, 'w, 'd>(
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
