//! The fourth stage: meeting the dialect's counted limits by giving up the least enforcement.
//!
//! Lists of one item and moved definitions cost none. Next go the largest enums and `maxItems`,
//! and last the deepest levels, which travel as JSON text.

mod budget;
mod depth;
mod enums;
mod examples;
mod separate;
mod spell;

pub(crate) use separate::MAX_BRANCHES;

use crate::change::Rule;
use crate::dialect::Dialect;
use crate::error::SchemaError;
use crate::json::MAX_NESTING;
use crate::keyword::Keyword;
use crate::limits::Counts;
use crate::lower::{Allowance, lower, require_new_tags};
use crate::shape::Shape;
use crate::simplify::Satisfiable;
use crate::tree::{Document, TreeBuilder};

/// The most copies of a recursive definition.
const MAX_COPIES: usize = 5;
/// Recursion is unrolled further only while the wire schema stays within this many nodes.
const UNROLLED_NODES: u64 = 400;
/// Inlining may grow a schema to this many nodes, or to twice its size.
const INLINED_NODES: u64 = 4000;
/// How deep inlining may go where the dialect sets no limit. A level takes up to four of JSON's, and
/// the wire schema has to be readable again.
const INLINED_DEPTH: u64 = MAX_NESTING as u64 / 4 - 2;

/// Lowers a schema as fully as the dialect's limits allow.
pub(crate) fn lower_to_fit(
    builder: &mut TreeBuilder,
    document: &Document,
    dialect: &Dialect,
    satisfiable: &Satisfiable,
) -> Result<Document, SchemaError> {
    let size = builder.tree.len() as u64;
    let is_small = size * 2 <= UNROLLED_NODES;
    let mut attempts = Attempts {
        mark: builder.mark(),
        builder,
        document,
        dialect,
        satisfiable,
    };
    let is_depth_bounded = dialect.takes(Keyword::Ref) || !dialect.takes(Shape::Depth);
    let fits = |counts: &Counts| {
        counts.nodes <= INLINED_NODES.max(4 * size)
            && (is_depth_bounded || counts.nesting <= INLINED_DEPTH)
            && is_within_limits(counts, dialect)
    };

    let mut copies = if is_small { MAX_COPIES } else { 1 };
    let counts = loop {
        let (wire, counts) = attempts.run(Allowance {
            copies,
            depth: None,
        })?;
        let is_unrolled = copies > 1
            && attempts
                .builder
                .log
                .iter()
                .any(|entry| entry.rule == Rule::Unrolled);
        match fits(&counts) {
            true if !is_unrolled || counts.nodes <= UNROLLED_NODES => return Ok(wire),
            _ if is_unrolled => copies = copies.div_ceil(2).min(copies - 1),
            _ => break counts,
        }
    };
    // At depth 0 the whole value is one string, which always fits.
    let (mut deep_enough, mut too_deep) = (
        0,
        counts.nesting.min(dialect.limit(Shape::Depth).max(16)) as usize + 1,
    );
    while too_deep - deep_enough > 1 {
        let depth = (deep_enough + (too_deep - deep_enough) / 2).min(2 * deep_enough + 3);
        match fits(
            &attempts
                .run(Allowance {
                    copies: 1,
                    depth: Some(depth),
                })?
                .1,
        ) {
            true => deep_enough = depth,
            false => too_deep = depth,
        }
    }
    Ok(attempts
        .run(Allowance {
            copies: 1,
            depth: Some(deep_enough),
        })?
        .0)
}

fn is_within_limits(counts: &Counts, dialect: &Dialect) -> bool {
    // The output has to be readable again, and each level of a schema is two or more of JSON.
    counts.nesting <= MAX_NESTING as u64 / 2
        && counts.nesting <= dialect.limit(Shape::Depth)
        && counts.properties <= dialect.limit(Shape::PropertyCount)
        && counts.enum_values <= dialect.limit(Shape::EnumValues)
        && counts.characters <= dialect.limit(Shape::Characters)
}

struct Attempts<'a, 'd> {
    builder: &'d mut TreeBuilder<'a>,
    document: &'d Document,
    dialect: &'d Dialect,
    satisfiable: &'d Satisfiable,
    mark: crate::tree::Mark,
}

impl Attempts<'_, '_> {
    fn run(&mut self, allowance: Allowance) -> Result<(Document, Counts), SchemaError> {
        let (builder, dialect) = (&mut *self.builder, self.dialect);
        builder.rewind(self.mark);
        let wire = lower(builder, self.document, dialect, self.satisfiable, allowance);
        let mut counts = Counts::of(&builder.tree, wire.root);
        let changes = builder.log.len();
        enums::give_up_enums(builder, wire.root, dialect, &counts);
        enums::give_up_max_items(builder, wire.root, dialect, &counts);
        if counts.has_union && dialect.takes(Shape::OptionalProperty) {
            require_new_tags(builder, wire.root);
        }
        // Keys for branches add properties, and lists for properties can make branches alike.
        budget::thin(builder, wire.root, dialect);
        while counts.has_union && separate::separate(builder, wire.root, dialect)? {
            budget::thin(builder, wire.root, dialect);
        }
        if builder.log.len() > changes {
            counts = Counts::of(&builder.tree, wire.root);
        }
        if counts.nesting > dialect.limit(Shape::Depth) && dialect.takes(Keyword::Ref) {
            depth::hoist(builder, wire.root, dialect.limit(Shape::Depth));
            counts = Counts::of(&builder.tree, wire.root);
        }
        examples::restate(builder, self.mark.next, wire.root, dialect);
        spell::spell(builder, wire.root, dialect);
        Ok((wire, counts))
    }
}
