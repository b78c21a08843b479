//! The second stage, which is the same for every target: merge, prune and fold.

mod fold;
mod inhabit;
mod intersect;
mod merge;
mod prune;
mod share;

pub(crate) use fold::{fold, fold_branches};
pub(crate) use inhabit::Inhabited;
pub(crate) use merge::{Remainder, merge};
pub(crate) use prune::prune;

use crate::error::SchemaError;
use crate::read::Document;
use crate::schema::Draft;

pub(crate) fn simplify(
    draft: &mut Draft,
    document: &Document,
    remainder: Remainder,
) -> Result<(), SchemaError> {
    merge(draft, document, remainder)?;
    prune(draft, document);
    fold(draft);
    Ok(())
}
