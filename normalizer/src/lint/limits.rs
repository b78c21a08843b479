//! The counted limits, for a schema as it is written.

use std::cell::OnceCell;

use bumpalo::Bump;

use super::{Finding, Linter, Site};
use crate::dialect::Dialect;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::limits::{Budgeted, Counts, total_depth};
use crate::place::{Place, Segment};
use crate::read::{Unused, read};
use crate::shape::Shape;
use crate::tree::{Id, Tree, TreeBuilder};

/// Room for the nodes of a small schema.
const USUAL_NODES: usize = 16;

/// A schema as it is written. It is counted once, however many dialects judge it.
#[derive(Debug)]
pub struct Written<'a> {
    arena: &'a Bump,
    pub(super) json: Json<'a>,
    counted: OnceCell<Counted<'a>>,
}

#[derive(Debug, Default)]
pub(super) struct Counted<'a> {
    /// With every definition once.
    pub total: Counts,
    /// The same without the definitions that nothing uses.
    used: Counts,
    /// Without any definition.
    pub inline: Budgeted,
    /// With each definition as often as it is used, which is how `fit` counts.
    pub expanded: Budgeted,
    total_depth: u64,
    /// The tree as read, before any pass. `None` if it cannot be read, which is reported apart.
    tree: Option<Tree<'a>>,
}

impl<'a> Written<'a> {
    /// A schema that lives in an arena.
    pub fn new(arena: &'a Bump, json: Json<'a>) -> Self {
        Written {
            arena,
            json,
            counted: OnceCell::new(),
        }
    }

    pub(super) fn counted(&self) -> &Counted<'a> {
        self.counted.get_or_init(|| {
            let mut builder = TreeBuilder::new(self.arena, USUAL_NODES);
            let Ok(document) = read(&mut builder, self.json, Unused::Kept) else {
                return Counted::default();
            };
            let tree = builder.tree;
            let is_definition = |id: Id| stands_among_definitions(tree[id].at);
            let total = Counts::of_definitions(&tree, document.root, &document.kept, is_definition);
            let mut counted = Counted {
                total,
                used: total,
                inline: total.budgeted,
                expanded: total.budgeted,
                total_depth: total.nesting,
                tree: None,
            };
            if tree.ids().any(|id| tree[id].reference.is_some()) || !document.kept.is_empty() {
                counted.used = Counts::of_definitions(&tree, document.root, &[], is_definition);
                counted.inline =
                    Counts::of_definitions(&tree, document.root, &[], |_| false).budgeted;
                counted.total_depth = total_depth(&tree, document.root);
                counted.expanded = Budgeted::expanded(&tree, document.root);
            }
            counted.tree = Some(tree);
            counted
        })
    }
}

fn stands_among_definitions(at: Place) -> bool {
    matches!(at.steps().nth(1), Some(Segment::Key(key)) if Keyword::of(key).holds_definitions())
}

/// The limits on one schema as a whole, with its counts.
pub(super) fn of_whole_schema(counts: &Counts) -> [(Shape, u64); 5] {
    [
        (Shape::Depth, counts.depth),
        (Shape::PropertyCount, counts.properties),
        (Shape::EnumValues, counts.enum_values),
        (Shape::Characters, counts.characters),
        (Shape::MaxItemsSum, counts.max_items),
    ]
}

/// The limits on one schema object, each with the keyword that it is about and its count.
fn of_one_object(counts: &Counts) -> [(Shape, Keyword, u64); 3] {
    [
        (Shape::LongEnum, Keyword::Enum, counts.long_enum),
        (
            Shape::OptionalsPerObject,
            Keyword::Properties,
            counts.budgeted.optionals,
        ),
        (
            Shape::UnionsPerObject,
            Keyword::Properties,
            counts.budgeted.unions,
        ),
    ]
}

fn has_limits(dialect: &Dialect) -> bool {
    Shape::ALL
        .iter()
        .any(|&shape| shape.is_count() && !shape.is_of_tools() && !dialect.takes(shape))
}

impl<'a, 'd> Linter<'a, 'd> {
    /// Observes the counts. Returns, apart, the findings that only unused definitions bring about.
    pub(super) fn limits(&mut self, schema: &Written<'a>, root: &Site<'a>) -> Vec<Finding<'d>> {
        if !has_limits(self.dialect) {
            return Vec::new();
        }
        let Counted {
            total,
            used,
            total_depth,
            tree: Some(tree),
            ..
        } = schema.counted()
        else {
            return Vec::new();
        };
        // No object can be past a limit that the sum over all of them is within.
        if of_one_object(total)
            .iter()
            .any(|&(shape, _, sum)| sum > self.dialect.limit(shape))
        {
            for id in tree.ids() {
                let site = Site {
                    at: tree[id].at,
                    ..*root
                };
                for (shape, keyword, count) in of_one_object(&Counts::of_node(tree, &tree[id])) {
                    self.observe(shape, &site, &[keyword.name()], "", count);
                }
            }
        }
        self.observe(Shape::TotalDepth, root, &[], "", *total_depth);
        let start = self.findings.len();
        self.whole_schema(total, tree, root);
        let mut from_unused = self.findings.split_off(start);
        self.whole_schema(used, tree, root);
        let is_alike = |left: &Finding, right: &Finding| {
            left.rule == right.rule && left.fact.verdict == right.fact.verdict
        };
        let of_used = &self.findings[start..];
        from_unused.retain(|finding| !of_used.iter().any(|known| is_alike(known, finding)));
        from_unused
    }

    fn whole_schema(&mut self, counts: &Counts, tree: &Tree<'a>, root: &Site<'a>) {
        for (shape, count) in of_whole_schema(counts) {
            let at = match counts.deepest {
                Some(deepest) if shape == Shape::Depth => tree[deepest].at,
                _ => root.at,
            };
            self.observe(shape, &Site { at, ..*root }, &[], "", count);
        }
    }
}
