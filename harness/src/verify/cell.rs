//! The cells of a conformance run: which flow, and how it came out.

use schemalect_providers::wire::Recording;
use serde::Serialize;

/// A whole exchange.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Flow {
    /// One value in one piece.
    Generate,
    /// One value, streamed.
    Stream,
    /// An array, an element at a time.
    Elements,
    /// A tool call and its result.
    Tool,
    /// The same, streamed.
    StreamedTool,
}

impl Flow {
    /// Every variant.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// Whether the schema is a tool's in this flow, and not the output's.
    pub fn calls_tools(self) -> bool {
        matches!(self, Flow::Tool | Flow::StreamedTool)
    }
}

/// How a cell came out.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, strum::Display, strum::IntoStaticStr,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Status {
    /// The right value came through.
    Passed,
    /// The provider has no such flow.
    NotOffered,
    /// Something else came through, or nothing.
    Failed,
}

/// One schema through one flow at one provider.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cell {
    /// The index of the schema among its document's subjects.
    #[serde(skip)]
    pub subject: usize,
    /// The flow.
    pub flow: Flow,
    /// How it came out.
    pub status: Status,
    /// Why it failed.
    pub message: Option<String>,
    /// The requests and replies of a failed cell.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub exchanges: Vec<Recording>,
}

impl Cell {
    pub(super) fn new(subject: usize, flow: Flow, status: Status) -> Self {
        Cell {
            subject,
            flow,
            status,
            message: None,
            exchanges: Vec::new(),
        }
    }
}
