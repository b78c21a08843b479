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

use crate::dialect::{Dialect, Treatment};
use crate::error::SchemaError;
use crate::read::Document;
use crate::schema::Draft;

pub(crate) fn simplify(
    draft: &mut Draft,
    document: &Document,
    dialect: &Dialect,
) -> Result<(), SchemaError> {
    let is_verbatim = dialect.treatment == Treatment::Verbatim;
    merge(
        draft,
        document,
        if is_verbatim {
            Remainder::AsWritten
        } else {
            Remainder::AsChecks
        },
    )?;
    if dialect.prunes_required {
        prune(draft, document);
    }
    fold(draft);
    Ok(())
}
