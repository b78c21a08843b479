//! The second stage, which is the same for every target: merge, prune and fold.

mod fold;
mod inhabit;
mod intersect;
mod merge;
mod prune;
mod share;

pub(crate) use fold::{fold, fold_branches};
pub(crate) use inhabit::Satisfiable;
pub(crate) use merge::{Remainder, merge};
pub(crate) use prune::prune;

use crate::error::SchemaError;
use crate::tree::{Document, TreeBuilder};

/// What becomes of a name in `required` that its object does not declare.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StaleNames {
    Pruned,
    /// For comparing schemas, where such a name counts as the standard says.
    Kept,
}

pub(crate) fn simplify(
    builder: &mut TreeBuilder,
    document: &Document,
    remainder: Remainder,
    stale_names: StaleNames,
) -> Result<(), SchemaError> {
    merge(builder, document, remainder)?;
    if stale_names == StaleNames::Pruned {
        prune(builder, document);
    }
    fold(builder);
    Ok(())
}
