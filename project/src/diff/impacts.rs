//! What a change to a document means at each provider, by its profile.

use std::collections::{HashMap, HashSet};

use schemalect_normalizer::{Arena, Verdict};
use schemalect_providers::Document;
use schemalect_providers::check::{Concern, Finding, advice, check};
use schemalect_providers::request::Count;
use serde::Serialize;

use super::Judges;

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
    /// The provider takes the schema, and now enforces nothing of it.
    NewlyDropped,
    /// A constraint is not enforced, or may not be.
    NewlyUnenforced,
    /// A count has grown close to its limit.
    NearLimit,
}

impl ImpactKind {
    /// Whether it fails a run.
    pub fn is_break(self) -> bool {
        matches!(self, ImpactKind::NewlyRefused | ImpactKind::NewlyDropped)
    }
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
    /// Where in its schema, as a JSON Pointer.
    pub path: String,
    /// The lint rule.
    pub rule: &'static str,
    /// What was found.
    pub message: String,
    /// What to change in the source.
    pub advice: &'static str,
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
    let mut positions = HashMap::new();
    for impact in impacts {
        let target = impact.target.as_str();
        let key = (impact.kind, &impact.tool, &impact.path, &impact.message);
        let position = *positions.entry(key).or_insert(groups.len());
        match groups.get_mut(position) {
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

pub(super) fn of_change(old: &Document, new: &Document, judges: &Judges) -> Vec<Impact> {
    if judges.profiles.is_empty() || old == new {
        return Vec::new();
    }
    let findings = |document| {
        let mut findings = check(document, judges.profiles, judges.assumptions);
        findings.retain(|finding| !judges.allowed.covers(finding, judges.file));
        findings
    };
    let (before, after) = rayon::join(|| findings(old), || findings(new));
    let mut impacts = new_findings(&before, &after);
    let allowed = judges.allowed.everywhere();
    impacts.extend(
        near_limits(old, new, judges)
            .into_iter()
            .filter(|impact| !allowed.iter().any(|rule| rule == impact.rule)),
    );
    impacts
}

/// How many tools and schemas some provider would newly refuse.
pub(super) fn count_newly_refused(old: &Document, new: &Document, judges: &Judges) -> usize {
    let impacts = of_change(old, new, judges);
    let refused = impacts.iter().filter(|impact| impact.kind.is_break());
    refused
        .map(|impact| &impact.tool)
        .collect::<HashSet<_>>()
        .len()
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

    // Of several alike findings, those at an old place are the old ones.
    let old_places: HashSet<_> = concerns(before)
        .map(|(finding, concern)| (Identity::of(finding, concern), &finding.path))
        .collect();
    let mut candidates = Vec::from_iter(concerns(after));
    candidates.sort_by_key(|&(finding, concern)| {
        !old_places.contains(&(Identity::of(finding, concern), &finding.path))
    });

    let mut impacts = Vec::new();
    for (finding, concern) in candidates {
        if let Some(count) = unmatched.get_mut(&Identity::of(finding, concern))
            && *count > 0
        {
            *count -= 1;
            continue;
        }
        let kind = if concern.verdict == Verdict::DropsGrammar {
            ImpactKind::NewlyDropped
        } else if concern.verdict != Verdict::Rejected {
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
            path: finding.path.clone(),
            rule: finding.rule,
            message: match concern.limit {
                Some(limit) => format!("{}, of at most {limit}", finding.message),
                None => finding.message.clone(),
            },
            advice: finding.advice,
        });
    }
    impacts
}

fn near_limits(old: &Document, new: &Document, judges: &Judges) -> Vec<Impact> {
    let Judges {
        profiles,
        assumptions,
        ..
    } = *judges;
    let arena = Arena::new();
    let old_schemas = old.schemas(&arena);
    let new_schemas = new.schemas(&arena);
    let mut impacts = Vec::new();
    for profile in profiles {
        let old_counts = old_schemas.counts(&old.narrowed(profile), assumptions);
        let new_counts = new_schemas.counts(&new.narrowed(profile), assumptions);
        for (count, earlier) in new_counts.into_iter().zip(old_counts) {
            let Count { shape, amount, .. } = count;
            if let Some(limit) = count.limit
                && earlier.amount < amount
                && amount <= limit
                && amount as f64 >= NEAR_SHARE * limit as f64
            {
                impacts.push(Impact {
                    target: profile.name().to_owned(),
                    kind: ImpactKind::NearLimit,
                    tool: String::new(),
                    path: String::new(),
                    advice: advice(shape.name()),
                    rule: shape.name(),
                    message: format!("{}: {amount} of at most {limit}", shape.summary()),
                });
            }
        }
    }
    impacts
}
