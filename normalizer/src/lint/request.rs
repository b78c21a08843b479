//! The lint of a whole request: each schema, the tools' names, and the limits that span them.

use bumpalo::Bump;

use super::{Finding, Linter};
use crate::dialect::{Dialect, Treatment};
use crate::feature::Shape;
use crate::json::Json;

/// One schema of a request.
#[derive(Clone, Copy)]
pub struct Part<'a, 'd> {
    /// The name of the tool, if it is a named tool's.
    pub tool: Option<&'a str>,
    /// The schema; `None` for a tool that has none.
    pub schema: Option<Json<'a>>,
    /// The dialect that it is sent in.
    pub dialect: &'d Dialect,
}

/// The findings, each with the index of its part. A limit that spans the request is reported at
/// the part that first passes it.
pub fn lint_request<'a, 'd>(arena: &'a Bump, parts: &[Part<'a, 'd>]) -> Vec<(usize, Finding<'d>)> {
    const SPANNING: [Shape; 4] = [
        Shape::ToolCount,
        Shape::StrictToolCount,
        Shape::OptionalCount,
        Shape::UnionCount,
    ];
    let (mut findings, mut names) = (Vec::new(), foldhash::HashSet::default());
    let (mut totals, mut passed_at) = ([0; 4], [None; 4]);
    let finding = |index: usize, shape: Shape, word: &str, amount: u64| {
        let (fact, (node, location, type_name)) = (
            parts[index].dialect.objection(shape, word, amount)?,
            Default::default(),
        );
        Some((
            index,
            Finding {
                rule: shape.into(),
                fact,
                node,
                location,
                word: word.to_owned(),
                amount,
                type_name,
            },
        ))
    };
    for (index, part) in parts.iter().enumerate() {
        if let Some(name) = part.tool {
            findings.extend(finding(
                index,
                Shape::ToolName,
                name,
                name.chars().count() as u64,
            ));
            findings.extend(
                finding(index, Shape::DuplicateTool, name, 0).filter(|_| !names.insert(name)),
            );
        }
        let linter = part
            .schema
            .map(|schema| Linter::run(arena, schema, part.dialect));
        let counts = linter
            .as_ref()
            .map(|linter| linter.counts)
            .unwrap_or_default();
        findings.extend(
            linter
                .into_iter()
                .flat_map(|linter| linter.findings)
                .map(|own| (index, own)),
        );

        let (tool, strict) = (
            u64::from(part.tool.is_some()),
            u64::from(part.dialect.treatment == Treatment::Enforced),
        );
        for (at, cost) in [
            tool,
            tool * strict,
            counts.optionals * strict,
            counts.unions * strict,
        ]
        .into_iter()
        .enumerate()
        {
            totals[at] += cost;
            if cost > 0 && totals[at] > part.dialect.limit(SPANNING[at]) {
                passed_at[at].get_or_insert(index);
            }
        }
    }
    let spanning =
        (0..SPANNING.len()).filter_map(|at| finding(passed_at[at]?, SPANNING[at], "", totals[at]));
    spanning.chain(findings).collect()
}
