//! The counted limits, for a schema as it is written.

use std::cell::OnceCell;

use bumpalo::Bump;

use super::{Linter, Site};
use crate::dialect::Dialect;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::limits::Counts;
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

#[derive(Debug)]
struct Counted<'a> {
    total: Counts,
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

    pub(super) fn counts(&self) -> &Counts {
        &self.counted().total
    }

    fn counted(&self) -> &Counted<'a> {
        self.counted.get_or_init(|| {
            let mut builder = TreeBuilder::new(self.arena, USUAL_NODES);
            let Ok(document) = read(&mut builder, self.json, Unused::Kept) else {
                return Counted {
                    total: Counts::default(),
                    tree: None,
                };
            };
            let tree = builder.tree;
            let is_definition = |id: Id| stands_among_definitions(tree[id].at);
            let total = Counts::of_definitions(&tree, document.root, &document.kept, is_definition);
            Counted {
                total,
                tree: Some(tree),
            }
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

impl<'a> Linter<'a, '_> {
    pub(super) fn limits(&mut self, schema: &Written<'a>, root: &Site<'a>) {
        if !has_limits(self.dialect) {
            return;
        }
        let Counted {
            total,
            tree: Some(tree),
        } = schema.counted()
        else {
            return;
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
        for (shape, count) in of_whole_schema(total) {
            let at = match total.deepest {
                Some(deepest) if shape == Shape::Depth => tree[deepest].at,
                _ => root.at,
            };
            self.observe(shape, &Site { at, ..*root }, &[], "", count);
        }
    }
}
