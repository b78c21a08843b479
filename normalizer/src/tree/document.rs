//! A whole schema within a tree.

use super::Id;
use crate::draft::Draft;
use crate::keyword::Keyword;

/// The root of a schema, and what is written only there.
#[derive(Clone, Debug)]
pub(crate) struct Document {
    pub root: Id,
    pub draft: Draft,
    /// The keyword under which the user keeps definitions: `$defs` or `definitions`.
    pub container: Keyword,
    /// Definitions to write even if nothing refers to them.
    pub kept: Vec<Id>,
}

impl Document {
    /// The nodes from which everything that is written can be reached.
    pub fn roots(&self) -> Vec<Id> {
        std::iter::once(self.root)
            .chain(self.kept.iter().copied())
            .collect()
    }
}
