//! The cells of a run: which flow, and how it came out.

use schemalect_providers::client::Method;
use schemalect_providers::wire::Recording;
use schemalect_providers::{Api, Mode, SchemaUse, Subject};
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

    /// A tool is only called, and an output only generated. A bare schema suits every flow.
    pub fn suits(self, subject: &Subject) -> bool {
        match subject.placement.describes {
            None => true,
            Some(SchemaUse::Output) => !self.calls_tools(),
            Some(SchemaUse::Tool) => self.calls_tools(),
        }
    }

    /// Streaming counts as not offered where the provider cannot stream structured output, even
    /// though the client could fall back on another mode.
    pub(crate) fn is_offered(self, api: &Api) -> bool {
        match self {
            Flow::Stream | Flow::Elements => {
                api.streams_schema || api.modes.first() != Some(&Mode::Schema)
            }
            Flow::Generate | Flow::Tool | Flow::StreamedTool => true,
        }
    }

    /// The client's method for a flow that gets a value.
    pub(crate) fn method(self) -> Method {
        match self {
            Flow::Generate => Method::GenerateObject,
            Flow::Elements => Method::StreamArray,
            _ => Method::StreamObject,
        }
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
