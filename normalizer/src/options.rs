//! The user's choices, as opposed to a provider's facts.

use serde::{Deserialize, Serialize};

/// How values are mapped and checked. They are part of a [`Dialect`](crate::Dialect).
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Options {
    /// Whether `null` and absence are one.
    pub nulls: Nulls,
    /// Whether a faulty reply with one reading is repaired. The default is yes.
    pub repairs: bool,
    /// Whether `format` is checked. The default is yes.
    pub asserts_formats: bool,
    /// Whether [`Decoded::branches`](crate::Decoded::branches) is filled in, and a value that does
    /// not say which branch it is fails. The default is no.
    pub names_branches: bool,
    /// Whether an object that is [no schema](crate::ensure_schema) is refused. The default is yes.
    pub refuses_lookalikes: bool,
}

impl Default for Options {
    fn default() -> Self {
        Options {
            nulls: Nulls::Auto,
            repairs: true,
            asserts_formats: true,
            names_branches: false,
            refuses_lookalikes: true,
        }
    }
}

/// Whether `null` and absence stay apart, for an optional property that may also be `null`.
///
/// This matters where a target requires every property, so that the model writes `null` to leave
/// one out. If the two are merged, `null` decodes to absence. If they are distinct, the model also
/// gets a marker for an explicit `null`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Nulls {
    /// Merged in output where the default is `null`, and distinct elsewhere.
    #[default]
    Auto,
    /// Merged everywhere.
    Merge,
    /// Distinct everywhere.
    Distinct,
    /// Merged unless the default is something else, as serde reads an `Option`.
    #[serde(skip_deserializing)]
    LikeSerde,
}
