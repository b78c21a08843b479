//! Conformance runs: schemas and tools, by providers, by flows, through the real client over HTTP.

mod cell;
mod compare;
mod flows;
mod probe;
mod tools;

use std::fmt;
use std::sync::{Arc, Mutex};

use schemalect_normalizer::{Compiled, EncodeError};
use schemalect_providers::client::Client;
use schemalect_providers::wire::Recording;
use schemalect_providers::{Document, Mode, Profile, SchemaUse};
use serde_json::{Map, Value};

pub use cell::{Cell, Flow, Status};
pub use probe::{Probe, Probed, probe, probes, profile_of};

use crate::locked;
use crate::mock::{Mock, Server};

/// A tool flow calls the provider twice: for the tool call, and with its result.
const TOOL_FLOW_CALLS: usize = 2;

/// That a cell passed, or the words for why it failed.
type Checked = Result<(), String>;
type Listener = Box<dyn Fn(&Recording) + Send + Sync>;

/// A mock, with the server that has to be kept for as long as it is used.
#[derive(Debug)]
struct RunningMock {
    mock: Mock,
    _server: Server,
}

/// Runs flows against one endpoint, one at a time.
///
/// ```
/// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
/// use schemalect_harness::verify::{Flow, Status, Verifier};
/// use schemalect_providers::{Document, Profile};
///
/// let profile = Profile::built_in("openai")?;
/// let verifier = Verifier::mocked(profile.clone(), profile, "mock").await?;
/// let schema = r#"{"type": "object", "properties": {"age": {"type": "integer"}}}"#;
/// let cells = verifier.run(&Document::of_schema(schema.to_owned()), Flow::ALL).await;
/// assert_eq!(cells.len(), Flow::ALL.len());
/// assert!(cells.iter().all(|cell| cell.status == Status::Passed));
/// # Ok(()) }
/// ```
pub struct Verifier {
    client: Client,
    /// `None` for a live endpoint.
    mock: Option<RunningMock>,
    /// The exchanges since the last cell.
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
            mock: Some(RunningMock {
                mock,
                _server: server,
            }),
            ..Verifier::live(client)
        })
    }

    /// Verifies against whatever the client talks to.
    pub fn live(client: Client) -> Self {
        let tape = Arc::<Mutex<Vec<Recording>>>::default();
        let recorded = Arc::clone(&tape);
        let client = client.record(move |exchange| locked(&recorded).push(exchange));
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
        let mut calls = 0;
        for &flow in flows.iter().filter(|&&flow| self.offers(flow)) {
            let calls_per_cell = if flow.calls_tools() {
                TOOL_FLOW_CALLS
            } else {
                1
            };
            calls += self.chosen_subjects(document, flow).len() * calls_per_cell;
        }
        calls
    }

    /// The subjects to run. `only` narrows them in a document where it names any.
    fn chosen_subjects(&self, document: &Document, flow: Flow) -> Vec<usize> {
        let is_named = |index: usize| self.only.contains(&document.subjects[index].spec.name);
        let mut subjects = suitable_subjects(document, flow);
        if (0..document.subjects.len()).any(is_named) {
            subjects.retain(|&index| is_named(index));
        }
        subjects
    }

    /// Streaming counts as not offered where the provider cannot stream structured output, even
    /// though the client could fall back on another mode.
    fn offers(&self, flow: Flow) -> bool {
        let api = self.client.profile().api();
        match flow {
            Flow::Stream | Flow::Elements => {
                api.streams_schema || api.modes.first() != Some(&Mode::Schema)
            }
            Flow::Generate | Flow::Tool | Flow::StreamedTool => true,
        }
    }

    /// Runs each schema of a document through the flows that suit it.
    pub async fn run(&self, document: &Document, flows: &[Flow]) -> Vec<Cell> {
        let mut cells = Vec::new();
        for &flow in flows {
            let chosen = self.chosen_subjects(document, flow);
            if !self.offers(flow) {
                let not_offered = |subject| Cell::new(subject, flow, Status::NotOffered);
                cells.extend(chosen.into_iter().map(not_offered));
                continue;
            }
            // The mock calls every tool in one reply. A model is asked for one at a time.
            let group_size = if flow.calls_tools() && self.mock.is_some() {
                chosen.len().max(1)
            } else {
                1
            };
            for group in chosen.chunks(group_size) {
                cells.extend(self.run_group(document, group, flow).await);
            }
        }
        cells
    }

    /// Runs one conversation, and gives a cell for each subject in it.
    async fn run_group(&self, document: &Document, group: &[usize], flow: Flow) -> Vec<Cell> {
        let results = if flow.calls_tools() {
            let offered = suitable_subjects(document, flow);
            self.tool_flow(document, &offered, group, flow).await
        } else {
            vec![self.value_flow(&document.subjects[group[0]], flow).await]
        };
        let exchanges = std::mem::take(&mut *locked(&self.tape));
        if let Some(listener) = &self.on_exchange {
            for exchange in &exchanges {
                listener(exchange);
            }
        }
        let cell = |(&subject, result)| match result {
            Ok(()) => Cell::new(subject, flow, Status::Passed),
            Err(reason) => Cell {
                message: Some(reason),
                exchanges: exchanges.clone(),
                ..Cell::new(subject, flow, Status::Failed)
            },
        };
        group.iter().zip(results).map(cell).collect()
    }
}

impl fmt::Debug for Verifier {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Verifier")
            .field("client", &self.client)
            .field("mock", &self.mock)
            .field("seed", &self.seed)
            .field("only", &self.only)
            .field("strict", &self.strict)
            .finish_non_exhaustive()
    }
}

/// A tool is only called, and an output only generated. A bare schema suits every flow.
fn suitable_subjects(document: &Document, flow: Flow) -> Vec<usize> {
    let suits = |&index: &usize| match document.subjects[index].placement.describes {
        None => true,
        Some(SchemaUse::Output) => !flow.calls_tools(),
        Some(SchemaUse::Tool) => flow.calls_tools(),
    };
    (0..document.subjects.len()).filter(suits).collect()
}

/// The schemas and tools for a run that is given none, as pairs of a name and JSON text.
pub fn built_in() -> Vec<(String, String)> {
    let documents: Map<String, Value> =
        serde_json::from_str(include_str!("built_in.json")).expect("the file is a JSON object");
    documents
        .into_iter()
        .map(|(name, document)| (name, document.to_string()))
        .collect()
}
