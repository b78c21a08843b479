//! The second stage, which is the same for every target: merge, prune and fold.
//!
//! The examples here are for `openai-compatible`, a target that gets this stage and no other.

mod conjoin;
mod fold;
mod intersect;
mod merge;
mod prune;
mod satisfiable;
mod share;
mod unevaluated;

pub(crate) use fold::{fold, fold_branches};
pub(crate) use merge::{Remainder, merge};
pub(crate) use prune::prune;
pub(crate) use satisfiable::Satisfiable;

use crate::error::SchemaError;
use crate::tree::{Document, TreeBuilder};

/// What becomes of a name in `required` that its object does not declare.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum StaleNames {
    /// It is no longer required.
    Pruned,
    /// It stays required, as the standard says. Comparing two schemas needs this.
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
