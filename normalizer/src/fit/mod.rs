//! The fourth stage: meeting the dialect's counted limits by giving up the least enforcement.
//!
//! The remedies are tried in this order:
//!
//! 1. Turning properties into lists of one item, and moving deep parts into definitions. The
//!    provider still enforces everything.
//! 2. Moving the largest enums and `maxItems` into descriptions.
//! 3. Sending the deepest levels as JSON text.
//!
//! The examples here are read as those in [`crate::lower`] are.

mod ambiguity;
mod budget;
mod depth;
mod enums;
mod examples;
mod separate;
mod spell;

pub(crate) use ambiguity::MAX_BRANCHES;

use crate::change::Rule;
use crate::dialect::Dialect;
use crate::error::SchemaError;
use crate::json::MAX_NESTING;
use crate::keyword::Keyword;
use crate::limits::{Counts, total_depth};
use crate::lower::{Allowance, lower, require_new_tags};
use crate::shape::Shape;
use crate::simplify::Satisfiable;
use crate::tree::{Document, Id, Mark, TreeBuilder};

/// The most copies of a recursive definition.
const MAX_COPIES: usize = 5;
/// Recursion is unrolled further only while the wire schema stays within this many nodes.
const UNROLLED_NODES: u64 = 400;
/// Inlining may grow any schema to this many nodes.
const INLINED_NODES: u64 = 4000;
/// Inlining may grow a larger schema to this many times its size.
const INLINED_GROWTH: u64 = 4;
/// How deep inlining may go where the dialect sets no limit. One level of a schema takes up to four
/// levels of JSON, and our own parser has to be able to read the wire schema.
const INLINED_DEPTH: u64 = MAX_NESTING as u64 / 4 - 2;
/// The search for a depth goes at least this far, whatever the dialect's limit. Moving parts into
/// definitions lets a schema be deeper than that limit.
const MIN_SEARCHED_DEPTH: u64 = 16;

/// Lowers a schema as fully as the dialect's limits allow.
pub(crate) fn lower_to_fit(
    builder: &mut TreeBuilder,
    document: &Document,
    dialect: &Dialect,
    satisfiable: &Satisfiable,
) -> Result<Document, SchemaError> {
    let mut fitter = Fitter {
        start: builder.mark(),
        source_nodes: builder.tree.len() as u64,
        builder,
        document,
        dialect,
        satisfiable,
    };
    let whole = fitter.with_most_copies()?;
    if fitter.fits(&whole) {
        return Ok(whole.wire);
    }
    let depth = fitter.greatest_depth(whole.counts.nesting.max(whole.total_depth))?;
    Ok(fitter.attempt(Allowance::down_to(depth))?.wire)
}

/// Lowers one schema again and again, with less allowed each time, until the result fits.
struct Fitter<'a, 'd> {
    builder: &'d mut TreeBuilder<'a>,
    document: &'d Document,
    dialect: &'d Dialect,
    satisfiable: &'d Satisfiable,
    /// The state of the builder before any attempt.
    start: Mark,
    /// The size of the user's schema.
    source_nodes: u64,
}

/// A wire schema and its size. It is in the tree until the next attempt replaces it.
struct Attempt {
    wire: Document,
    counts: Counts,
    /// The levels through references, or 0 if the dialect has no limit on those.
    total_depth: u64,
}

impl Fitter<'_, '_> {
    /// Lowers the schema to its full depth, and unrolls recursion as often as keeps it small. The
    /// result may not fit even with a single copy.
    fn with_most_copies(&mut self) -> Result<Attempt, SchemaError> {
        let has_room_for_copies = self.source_nodes * 2 <= UNROLLED_NODES;
        let mut copies = if has_room_for_copies { MAX_COPIES } else { 1 };
        loop {
            let attempt = self.attempt(Allowance {
                copies,
                depth: None,
            })?;
            let log = &self.builder.log;
            let can_shrink = copies > 1 && log.iter().any(|entry| entry.rule == Rule::Unrolled);
            if !can_shrink || (attempt.counts.nodes <= UNROLLED_NODES && self.fits(&attempt)) {
                return Ok(attempt);
            }
            copies = copies.div_ceil(2);
        }
    }

    /// The most levels that can be spelt out within the limits, found by bisection.
    fn greatest_depth(&mut self, full_depth: u64) -> Result<usize, SchemaError> {
        let ceiling = self.dialect.limit(Shape::Depth).max(MIN_SEARCHED_DEPTH);
        // At depth 0 the whole value is one string, which always fits.
        let mut fitting = 0;
        let mut too_deep = full_depth.min(ceiling) as usize + 1;
        while too_deep - fitting > 1 {
            // A deep attempt can be huge, so the depth grows in steps: at most 3, then 9, then 21.
            let depth = usize::midpoint(fitting, too_deep).min(2 * fitting + 3);
            let attempt = self.attempt(Allowance::down_to(depth))?;
            if self.fits(&attempt) {
                fitting = depth;
            } else {
                too_deep = depth;
            }
        }
        Ok(fitting)
    }

    /// Whether a wire schema is within the dialect's limits, and within ours on inlining.
    fn fits(&self, attempt: &Attempt) -> bool {
        let dialect = self.dialect;
        let counts = &attempt.counts;
        let inlines_without_limit = !dialect.takes(Keyword::Ref) && dialect.takes(Shape::Depth);
        counts.nodes <= INLINED_NODES.max(INLINED_GROWTH * self.source_nodes)
            && (!inlines_without_limit || counts.nesting <= INLINED_DEPTH)
            // Each level of a schema is at least two of JSON, which our parser has to read again.
            && counts.nesting <= MAX_NESTING as u64 / 2
            && counts.nesting <= dialect.limit(Shape::Depth)
            && attempt.total_depth <= dialect.limit(Shape::TotalDepth)
            && counts.properties <= dialect.limit(Shape::PropertyCount)
            && counts.enum_values <= dialect.limit(Shape::EnumValues)
            && counts.characters <= dialect.limit(Shape::Characters)
    }

    /// Lowers the schema afresh, and applies the rules that need the whole wire schema.
    fn attempt(&mut self, allowance: Allowance) -> Result<Attempt, SchemaError> {
        let builder = &mut *self.builder;
        let dialect = self.dialect;
        builder.rewind(self.start);
        let wire = lower(builder, self.document, dialect, self.satisfiable, allowance);
        let counts = meet_limits(builder, wire.root, dialect)?;
        examples::restate_notes(builder, self.start.next, wire.root, dialect);
        spell::spell(builder, wire.root, dialect);
        let total_depth = if dialect.takes(Shape::TotalDepth) {
            0
        } else {
            total_depth(&builder.tree, wire.root)
        };
        Ok(Attempt {
            wire,
            counts,
            total_depth,
        })
    }
}

/// Applies each remedy short of JSON text, and returns the size of the result.
fn meet_limits(
    builder: &mut TreeBuilder,
    root: Id,
    dialect: &Dialect,
) -> Result<Counts, SchemaError> {
    let mut counts = Counts::of(&builder.tree, root);
    let changes_before = builder.log.len();
    enums::defer_largest_enums(builder, root, dialect, &counts);
    enums::defer_largest_max_items(builder, root, dialect, &counts);
    if counts.has_union && dialect.takes(Shape::OptionalProperty) {
        require_new_tags(builder, root);
    }
    // Each of these two can call for the other: a list can make two branches look alike, and a key
    // for a branch is one more property.
    budget::list_properties_past_budget(builder, root, dialect);
    while counts.has_union && separate::separate_branches(builder, root, dialect)? {
        budget::list_properties_past_budget(builder, root, dialect);
    }
    if builder.log.len() > changes_before {
        counts = Counts::of(&builder.tree, root);
    }
    let depth_limit = dialect.limit(Shape::Depth);
    if counts.nesting > depth_limit && dialect.takes(Keyword::Ref) {
        depth::move_deep_parts_to_definitions(builder, root, depth_limit);
        counts = Counts::of(&builder.tree, root);
    }
    Ok(counts)
}
