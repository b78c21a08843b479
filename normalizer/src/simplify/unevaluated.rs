//! `unevaluatedProperties` and `unevaluatedItems`, which apply to whatever no other keyword covers.

use super::merge::Merger;
use crate::keyword::Keyword;
use crate::tree::{Check, Node};

pub(super) fn is_unevaluated(check: &Check) -> bool {
    matches!(check, Check::Unevaluated(..))
}

impl<'a> Merger<'a, '_> {
    /// Once all else is merged into one schema, these keywords mean the same as
    /// `additionalProperties` and `items`, which far more providers know.
    ///
    /// ```text
    /// before: {"allOf": [{"properties": {"a": {}}}], "unevaluatedProperties": false}
    /// openai-compatible: {"properties": {"a": {}}, "additionalProperties": false}
    /// ```
    ///
    /// Beside an `if` or the like, the value decides what is covered, and the check stays.
    pub(super) fn apply_unevaluated(&mut self, node: Node<'a>, check: Check<'a>) -> Node<'a> {
        let Check::Unevaluated(keyword, schema) = check else {
            return node;
        };
        let mut node = self.follow_references(node);
        if !node.union.is_empty() {
            return self.add_check_to_branches(node, check);
        }
        let rest = if keyword == Keyword::UnevaluatedItems {
            &mut node.items
        } else {
            &mut node.extras
        };
        if rest.is_some() {
            // Everything is covered already.
            return node;
        }
        if !node
            .checks
            .iter()
            .any(|&sibling| may_cover_more(sibling, keyword))
        {
            *rest = Some(schema);
        } else if node
            .checks
            .iter()
            .all(|sibling| sibling.keyword() != keyword)
        {
            node.checks = self
                .builder
                .collect(node.checks.iter().copied().chain([check]));
        }
        node
    }

    fn add_check_to_branches(&mut self, union: Node<'a>, check: Check<'a>) -> Node<'a> {
        let checks = self.builder.slice(&[check]);
        self.map_branches(union, |merger, branch| {
            merger.builder.add(Node {
                at: merger.builder[branch].at,
                all_of: merger.builder.slice(&[branch]),
                checks,
                ..Node::default()
            })
        })
    }
}

/// Whether a check can cover properties or items of some values, so that `unevaluated` skips them.
fn may_cover_more(check: Check, unevaluated: Keyword) -> bool {
    match check {
        Check::Contains { .. } => unevaluated == Keyword::UnevaluatedItems,
        Check::Not(_) => false,
        Check::Opaque(_) => true,
        _ => check.in_place().next().is_some(),
    }
}
