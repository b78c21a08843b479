//! The lint of a whole request: each schema, the tools' names, and the limits that span them.

use std::borrow::Cow;

use bumpalo::Bump;
use foldhash::HashSet;

use super::limits::of_whole_schema;
use super::{Finding, Linter, Subject, Written};
use crate::dialect::{Dialect, Fact, Treatment, Verdict};
use crate::limits::{Budgeted, Counts};
use crate::shape::Shape;

/// One schema of a request.
#[derive(Clone, Copy, Debug)]
pub struct Part<'a, 'w, 'd> {
    /// The name of the tool, if it is a named tool's.
    pub tool: Option<&'a str>,
    /// The schema; `None` for a tool that has none.
    pub schema: Option<&'w Written<'a>>,
    /// The dialect that it is sent in.
    pub dialect: &'d Dialect,
}

/// How the optional and union properties of a definition count towards a request's limits.
#[derive(Clone, Copy)]
enum Reading {
    /// Not at all. A request that is past a limit even so is refused on any reading.
    Inline,
    /// Once for each use, which is what `normalize` stays within.
    Expanded,
}

impl<'d> Part<'_, '_, 'd> {
    /// What it adds to a count that spans the request. Only what is enforced needs a grammar.
    fn cost(&self, shape: Shape, reading: Reading) -> u64 {
        let budgeted = || match (self.schema, reading) {
            (Some(schema), Reading::Inline) => schema.counted().inline,
            (Some(schema), Reading::Expanded) => schema.counted().expanded,
            (None, _) => Budgeted::default(),
        };
        match shape {
            Shape::ToolCount => self.tool.is_some().into(),
            _ if self.dialect.treatment != Treatment::Enforced => 0,
            Shape::OptionalCount => budgeted().optionals,
            Shape::UnionCount => budgeted().unions,
            _ => self.tool.is_some().into(),
        }
    }

    /// A finding about the part as a whole, if its dialect objects.
    fn finding(&self, shape: Shape, word: &str, amount: u64) -> Option<Finding<'d>> {
        Some(Finding {
            rule: shape.into(),
            fact: Cow::Borrowed(self.dialect.objection(shape, word, amount)?),
            node: String::new(),
            location: String::new(),
            word: word.to_owned(),
            amount,
            type_name: String::new(),
            subject: Subject::Use,
        })
    }
}

/// The findings, each with the index of its part. A limit that spans the request is reported at
/// the part that first passes it.
///
/// ```
/// # use schemalect_normalizer::{Arena, Dialect, Fact, Json, Role, Treatment};
/// use schemalect_normalizer::lint::{Part, Written, lint_request};
/// # let facts: Vec<Fact> = serde_json::from_value(serde_json::json!([{"about": ["minimum"],
/// #     "verdict": "rejected", "evidence": "example", "date": "2027-01"}]))?;
/// # let dialect = Dialect::new(Role::Output, Treatment::Enforced, [&facts[..]]);
///
/// // This dialect rejects `minimum`.
/// let arena = Arena::new();
/// let schema = Written::new(&arena, Json::parse(&arena, r#"{"type": "integer", "minimum": 1}"#)?);
/// let parts = [Part { tool: None, schema: Some(&schema), dialect: &dialect }];
/// let findings = lint_request(&arena, &parts);
/// let (_, finding) = &findings[0];
/// assert!(finding.is_refusal());
/// assert_eq!(finding.location, "/minimum");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn lint_request<'a, 'd>(
    arena: &'a Bump,
    parts: &[Part<'a, '_, 'd>],
) -> Vec<(usize, Finding<'d>)> {
    let spanning = Shape::SPANNING_A_REQUEST.into_iter();
    let mut findings: Vec<_> = spanning
        .filter_map(|shape| {
            past_limit(parts, shape, Reading::Inline).or_else(|| past_if_expanded(parts, shape))
        })
        .collect();
    let mut names = HashSet::default();
    for (index, part) in parts.iter().enumerate() {
        let mut of_part = Vec::new();
        if let Some(name) = part.tool {
            of_part.extend(part.finding(Shape::ToolName, name, name.chars().count() as u64));
            if !names.insert(name) {
                of_part.extend(part.finding(Shape::DuplicateTool, name, 0));
            }
        }
        if let Some(schema) = part.schema {
            of_part.extend(Linter::run(arena, schema, part.dialect));
        }
        findings.extend(of_part.into_iter().map(|finding| (index, finding)));
    }
    findings
}

/// The same as [`past_limit`] with references expanded. No provider is known to count so, which
/// makes this a doubt and no refusal.
fn past_if_expanded<'d>(parts: &[Part<'_, '_, 'd>], shape: Shape) -> Option<(usize, Finding<'d>)> {
    let (index, mut finding) = past_limit(parts, shape, Reading::Expanded)?;
    let limit = parts[index].dialect.limit(shape);
    finding.subject = Subject::ExpandedCount;
    finding.fact = Cow::Owned(Fact {
        verdict: Verdict::Unknown,
        evidence: format!(
            "the limit is {limit}, and the provider does not say how definitions count"
        ),
        message: None,
        ..finding.fact.into_owned()
    });
    Some((index, finding))
}

/// The first part at which a count that spans the request passes its limit.
fn past_limit<'d>(
    parts: &[Part<'_, '_, 'd>],
    shape: Shape,
    reading: Reading,
) -> Option<(usize, Finding<'d>)> {
    if parts.iter().all(|part| part.dialect.takes(shape)) {
        return None;
    }
    let mut total = 0_u64;
    let mut first_past = None;
    for (index, part) in parts.iter().enumerate() {
        let cost = part.cost(shape, reading);
        total = total.saturating_add(cost);
        if cost > 0 && total > part.dialect.limit(shape) {
            first_past.get_or_insert(index);
        }
    }
    let index = first_past?;
    Some((index, parts[index].finding(shape, "", total)?))
}

/// What a provider counts in a request: for a limit on one schema the greatest count, and for one
/// that spans the request the sum, with references expanded as `normalize` has them.
pub fn count_request(parts: &[Part]) -> Vec<(Shape, u64)> {
    let mut greatest = of_whole_schema(&Counts::default());
    for schema in parts.iter().filter_map(|part| part.schema) {
        for ((_, most), (_, count)) in greatest
            .iter_mut()
            .zip(of_whole_schema(&schema.counted().total))
        {
            *most = count.max(*most);
        }
    }
    let sum = |shape| {
        let costs = parts.iter().map(|part| part.cost(shape, Reading::Expanded));
        (shape, costs.fold(0, u64::saturating_add))
    };
    greatest
        .into_iter()
        .chain(Shape::SPANNING_A_REQUEST.map(sum))
        .collect()
}
