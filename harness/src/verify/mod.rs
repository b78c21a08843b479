//! Conformance runs: schemas and tools, by providers, by flows, through the real client over HTTP.

mod flows;
mod probe;

use std::sync::{Arc, Mutex, PoisonError};

use schemalect_normalizer::{Compiled, EncodeError};
use schemalect_providers::client::Client;
use schemalect_providers::wire::Recording;
use schemalect_providers::{Document, Mode, Profile, Purpose};
use serde::Serialize;
use serde_json::Value;

pub use probe::{Probe, Probed, probe, probes, profile_of};

use crate::mock::{Mock, Server};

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
}

impl Flow {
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

type Listener = Box<dyn Fn(&Recording) + Send + Sync>;

/// Runs flows against one endpoint, one at a time.
pub struct Verifier {
    client: Client,
    /// `None` for a live endpoint.
    mock: Option<(Mock, Server)>,
    tape: Arc<Mutex<Vec<Recording>>>,
    /// The seed of the values that the mock is made to mean.
    pub seed: u64,
    /// The tools to call, by name; all if this is empty. The others are still offered.
    pub only: Vec<String>,
    /// Whether schemas are sent as strict.
    pub strict: bool,
    /// How the mock comes by a value's wire form.
    pub encode: fn(&Compiled, &Value) -> Result<Value, EncodeError>,
    /// Gets every exchange, of passed cells too.
    pub on_exchange: Option<Listener>,
}

impl Verifier {
    /// Verifies a client with the profile `client` against a mock of `provider`. These differ only
    /// in a test of a faulty profile.
    pub async fn mocked(client: Profile, provider: Profile, model: &str) -> std::io::Result<Self> {
        let mock = Mock::new(provider);
        let server = mock.start().await?;
        let client = Client::new(client, model)
            .base_url(server.url())
            .api_key("mock")
            .tries(1);
        Ok(Verifier {
            mock: Some((mock, server)),
            ..Verifier::live(client)
        })
    }

    /// Verifies against whatever the client talks to.
    pub fn live(client: Client) -> Self {
        let tape = Arc::<Mutex<Vec<Recording>>>::default();
        let recorded = tape.clone();
        let client = client.record(move |exchange| {
            recorded
                .lock()
                .unwrap_or_else(PoisonError::into_inner)
                .push(exchange)
        });
        Verifier {
            client,
            mock: None,
            tape,
            seed: 0,
            only: Vec::new(),
            strict: true,
            encode: Compiled::encode,
            on_exchange: None,
        }
    }

    /// The wire format to use, in place of the profile's first.
    pub fn wire(self, wire: schemalect_providers::Wire) -> Self {
        Verifier {
            client: self.client.wire(wire),
            ..self
        }
    }

    /// The most calls that a live run makes, apart from retries.
    pub fn calls(&self, document: &Document, flows: &[Flow]) -> usize {
        let offered = flows.iter().filter(|&&flow| self.offers(flow));
        offered
            .map(|&flow| self.asked(document, flow).len() * if flow.calls_tools() { 2 } else { 1 })
            .sum()
    }

    fn asked(&self, document: &Document, flow: Flow) -> Vec<usize> {
        let is_named = |index: &usize| self.only.contains(&document.subjects[*index].spec.name);
        let names_some = (0..document.subjects.len()).any(|index| is_named(&index));
        subjects(document, flow)
            .into_iter()
            .filter(|index| !names_some || is_named(index))
            .collect()
    }

    /// A provider that cannot stream its own structured output is not said to, though the client
    /// could get by in another mode.
    fn offers(&self, flow: Flow) -> bool {
        let api = self.client.profile().api();
        !matches!(flow, Flow::Stream | Flow::Elements)
            || api.streams_schema
            || api.modes.first() != Some(&Mode::Schema)
    }

    /// Runs each schema of a document through the flows that suit it.
    pub async fn run(&self, document: &Document, flows: &[Flow]) -> Vec<Cell> {
        let mut cells = Vec::new();
        for &flow in flows {
            let all = subjects(document, flow);
            // The mock calls every tool in one reply. A model is asked for one at a time.
            for group in
                self.asked(document, flow)
                    .chunks(if flow.calls_tools() && self.mock.is_some() {
                        all.len().max(1)
                    } else {
                        1
                    })
            {
                let results = match flow {
                    _ if !self.offers(flow) => Vec::new(),
                    Flow::Tool | Flow::StreamedTool => {
                        self.tool_flow(document, &all, group, flow).await
                    }
                    _ => vec![self.value_flow(&document.subjects[group[0]], flow).await],
                };
                let exchanges =
                    std::mem::take(&mut *self.tape.lock().unwrap_or_else(PoisonError::into_inner));
                self.on_exchange
                    .iter()
                    .for_each(|keep| exchanges.iter().for_each(keep));
                cells.extend(group.iter().enumerate().map(|(at, &subject)| {
                    match results.get(at).cloned() {
                        None => Cell {
                            subject,
                            flow,
                            status: Status::NotOffered,
                            message: None,
                            exchanges: Vec::new(),
                        },
                        Some(Ok(())) => Cell {
                            subject,
                            flow,
                            status: Status::Passed,
                            message: None,
                            exchanges: Vec::new(),
                        },
                        Some(Err(why)) => Cell {
                            subject,
                            flow,
                            status: Status::Failed,
                            message: Some(why),
                            exchanges: exchanges.clone(),
                        },
                    }
                }));
            }
        }
        cells
    }
}

/// A tool is only called, and an output only generated. A bare schema is both.
fn subjects(document: &Document, flow: Flow) -> Vec<usize> {
    let suits = |purpose: Option<Purpose>| {
        purpose.is_none_or(|purpose| (purpose != Purpose::Output) == flow.calls_tools())
    };
    (0..document.subjects.len())
        .filter(|&index| suits(document.subjects[index].purpose))
        .collect()
}

/// The schemas and tools for a run that is given none, each with its name.
pub fn built_in() -> Vec<(String, String)> {
    let all: Value = include_str!("built_in.json").parse().unwrap_or_default();
    all.as_object()
        .into_iter()
        .flatten()
        .map(|(name, document)| (name.clone(), document.to_string()))
        .collect()
}
