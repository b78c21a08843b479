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
mod tally;

pub(crate) use budget::spending;
pub(crate) use separate::MAX_BRANCHES;
pub(crate) use tally::{LONG_ENUM, Tally};

use crate::dialect::Dialect;
use crate::error::SchemaError;
use crate::feature::{Keyword, Shape};
use crate::lower::{Allowance, lower, require_new_tags};
use crate::read::Document;
use crate::schema::Draft;
use crate::simplify::Inhabited;

/// The most copies of a recursive definition.
const MAX_COPIES: usize = 5;
/// Recursion is unrolled further only while the wire schema stays within this many nodes.
const UNROLLED_NODES: u64 = 400;
/// Inlining may grow a schema to this many nodes, or to twice its size.
const INLINED_NODES: u64 = 4000;
/// How deep inlining may go where the dialect sets no limit. A level takes up to four of JSON's, and
/// the wire schema has to be readable again.
const INLINED_DEPTH: u64 = crate::MAX_NESTING as u64 / 4 - 2;

/// Lowers a schema as fully as the dialect's limits allow.
pub(crate) fn lower_to_fit(
    draft: &mut Draft,
    document: &Document,
    dialect: &Dialect,
    inhabited: &Inhabited,
) -> Result<Document, SchemaError> {
    let size = draft.tree.len() as u64;
    let is_small = size * 2 <= UNROLLED_NODES;
    let mut attempts = Attempts {
        mark: draft.mark(),
        draft,
        document,
        dialect,
        inhabited,
    };
    let is_depth_bounded = dialect.takes(Keyword::Ref) || !dialect.takes(Shape::Depth);
    let fits = |tally: &Tally| {
        tally.nodes <= INLINED_NODES.max(4 * size)
            && (is_depth_bounded || tally.depth <= INLINED_DEPTH)
            && tally.is_within(dialect)
    };

    let mut copies = if is_small { MAX_COPIES } else { 1 };
    let tally = loop {
        let (wire, tally) = attempts.run(Allowance {
            copies,
            depth: None,
        })?;
        let is_unrolled = copies > 1
            && attempts
                .draft
                .log
                .iter()
                .any(|entry| entry.rule == crate::Rule::Unrolled);
        match fits(&tally) {
            true if !is_unrolled || tally.nodes <= UNROLLED_NODES => return Ok(wire),
            _ if is_unrolled => copies = copies.div_ceil(2).min(copies - 1),
            _ => break tally,
        }
    };
    // At depth 0 the whole value is one string, which always fits.
    let (mut deep_enough, mut too_deep) = (
        0,
        tally.depth.min(dialect.limit(Shape::Depth).max(16)) as usize + 1,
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

struct Attempts<'a, 'd> {
    draft: &'d mut Draft<'a>,
    document: &'d Document,
    dialect: &'d Dialect,
    inhabited: &'d Inhabited,
    mark: crate::schema::Mark,
}

impl Attempts<'_, '_> {
    fn run(&mut self, allowance: Allowance) -> Result<(Document, Tally), SchemaError> {
        let (draft, dialect) = (&mut *self.draft, self.dialect);
        draft.rewind(self.mark);
        let wire = lower(draft, self.document, dialect, self.inhabited, allowance);
        let mut tally = Tally::of(&draft.tree, wire.root);
        let changes = draft.log.len();
        enums::give_up_enums(draft, wire.root, dialect, &tally);
        enums::give_up_max_items(draft, wire.root, dialect, &tally);
        if tally.has_union && dialect.takes(Shape::OptionalProperty) {
            require_new_tags(draft, wire.root);
        }
        // Keys for branches add properties, and lists for properties can make branches alike.
        budget::thin(draft, wire.root, dialect);
        while tally.has_union && separate::separate(draft, wire.root, dialect)? {
            budget::thin(draft, wire.root, dialect);
        }
        if draft.log.len() > changes {
            tally = Tally::of(&draft.tree, wire.root);
        }
        if tally.depth > dialect.limit(Shape::Depth) && dialect.takes(Keyword::Ref) {
            depth::hoist(draft, wire.root, dialect.limit(Shape::Depth));
            tally = Tally::of(&draft.tree, wire.root);
        }
        examples::restate(draft, self.mark.next, wire.root, dialect);
        spell::spell(draft, wire.root, dialect);
        Ok((wire, tally))
    }
}
