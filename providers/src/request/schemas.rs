//! What a provider makes of the schemas of one request.

use std::collections::HashSet;

use schemalect_normalizer::lint::{Finding, Part, Written, count_request, lint_request};
use schemalect_normalizer::{Arena, Feature, Json, Shape, Verdict};

use super::{RequestBody, SlotKind};
use crate::{Assumptions, Placement, Profile};

/// One schema as it is sent.
pub(crate) struct Sent<'a> {
    /// The tool's name, if it is a tool's.
    pub tool: Option<&'a str>,
    /// What that name has to be unique in.
    pub scope: &'a str,
    pub schema: Option<Json<'a>>,
    pub placement: Placement,
}

/// The schemas of one request, ready to be judged by any number of profiles.
pub struct SentSchemas<'a> {
    arena: &'a Arena,
    entries: Vec<Entry<'a>>,
}

struct Entry<'a> {
    /// The index by which the caller knows it.
    index: usize,
    tool: Option<&'a str>,
    /// Whether an earlier tool in its scope has its name.
    is_duplicate: bool,
    schema: Option<Written<'a>>,
    placement: Placement,
}

impl<'a> RequestBody<'a> {
    /// Its schemas. Their findings have the index of a [slot](Self::slots).
    pub fn schemas(&'a self, arena: &'a Arena) -> SentSchemas<'a> {
        let slots = self.slots.iter().enumerate();
        let with_schemas =
            slots.filter(|(_, slot)| matches!(slot.kind, SlotKind::Output | SlotKind::Tool));
        let sent = with_schemas.map(|(index, slot)| {
            let sent = Sent {
                tool: (slot.kind == SlotKind::Tool).then_some(slot.name),
                scope: &slot.list.scope,
                schema: slot.schema,
                placement: slot.placement,
            };
            (index, sent)
        });
        SentSchemas::new(arena, sent)
    }
}

impl<'a> SentSchemas<'a> {
    pub(crate) fn new(arena: &'a Arena, schemas: impl Iterator<Item = (usize, Sent<'a>)>) -> Self {
        let mut names = HashSet::new();
        let entries = schemas.map(|(index, sent)| Entry {
            index,
            tool: sent.tool,
            is_duplicate: !names.insert((sent.scope, sent.tool)),
            schema: sent.schema.map(|schema| Written::new(arena, schema)),
            placement: sent.placement,
        });
        SentSchemas {
            arena,
            entries: entries.collect(),
        }
    }

    /// What the provider refuses, ignores or is not known to take, each with its schema's index.
    pub fn findings<'p>(
        &self,
        profile: &'p Profile,
        assumptions: Assumptions,
    ) -> Vec<(usize, Finding<'p>)> {
        let mut findings = Vec::new();
        for (position, finding) in lint_request(self.arena, &self.parts(profile, assumptions)) {
            let entry = &self.entries[position];
            let is_in_other_scope =
                finding.rule == Feature::Shape(Shape::DuplicateTool) && !entry.is_duplicate;
            if !is_in_other_scope && !profile.waives(entry.placement, finding.rule) {
                findings.push((entry.index, finding));
            }
        }
        findings
    }

    /// What the provider counts in them, each count with the limit above which it refuses.
    pub fn counts(&self, profile: &Profile, assumptions: Assumptions) -> Vec<Count> {
        let parts = self.parts(profile, assumptions);
        let count = |(shape, amount)| {
            let facts = parts.iter().flat_map(|part| part.dialect.facts(shape));
            let refusals = facts.filter(|fact| fact.verdict == Verdict::Rejected);
            Count {
                shape,
                amount,
                limit: refusals.filter_map(|fact| fact.above).min(),
            }
        };
        count_request(&parts).into_iter().map(count).collect()
    }

    fn parts<'p>(&self, profile: &'p Profile, assumptions: Assumptions) -> Vec<Part<'a, '_, 'p>> {
        let parts = self.entries.iter().map(|entry| Part {
            tool: entry.tool,
            schema: entry.schema.as_ref(),
            dialect: profile.dialect_at(entry.placement, assumptions),
        });
        parts.collect()
    }
}

/// Something that a provider counts in a request.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Count {
    /// What is counted.
    pub shape: Shape,
    /// How many there are.
    pub amount: u64,
    /// The most that the provider takes, if it has a limit.
    pub limit: Option<u64>,
}

impl std::fmt::Debug for SentSchemas<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("SentSchemas")
            .finish_non_exhaustive()
    }
}
