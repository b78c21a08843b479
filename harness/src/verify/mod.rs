//! Schemas and tools, by providers, by flows, through the real client to the mock.
//!
//! For a real endpoint, see [`conform`](crate::conform).

mod cell;
mod compare;
mod flows;
mod tools;

use std::fmt;
use std::sync::{Arc, Mutex};

use schemalect_normalizer::{Compiled, EncodeError};
use schemalect_providers::client::Client;
use schemalect_providers::wire::Recording;
use schemalect_providers::{Document, Profile};
use serde_json::{Map, Value};

pub use cell::{Cell, Flow, Status};
pub(crate) use tools::tool_spec;

use crate::locked;
use crate::mock::{Mock, Server};

/// A tool flow calls the provider twice: for the tool call, and with its result.
const TOOL_FLOW_CALLS: usize = 2;
/// How many tools of a catalogue are offered in one request.
const CATALOGUE_GROUP: usize = 8;

/// That a cell passed, or the words for why it failed.
type Checked = Result<(), String>;

/// Runs flows against a mock, one at a time.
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
    mock: Mock,
    /// It has to be kept for as long as the mock is used.
    _server: Server,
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
        let tape = Arc::<Mutex<Vec<Recording>>>::default();
        let recorded = Arc::clone(&tape);
        let client = client.record(move |exchange| locked(&recorded).push(exchange));
        Ok(Verifier {
            client,
            mock,
            _server: server,
            tape,
            seed: 0,
            only: Vec::new(),
            strict: true,
            encode: Compiled::encode,
        })
    }

    /// The wire format to use, in place of the profile's first.
    pub fn wire(self, wire: schemalect_providers::Wire) -> Self {
        Verifier {
            client: self.client.wire(wire),
            ..self
        }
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

    /// Runs each schema of a document through the flows that suit it.
    pub async fn run(&self, document: &Document, flows: &[Flow]) -> Vec<Cell> {
        let mut cells = Vec::new();
        for &flow in flows {
            let chosen = self.chosen_subjects(document, flow);
            if !flow.is_offered(self.client.profile().api()) {
                let not_offered = |subject| Cell::new(subject, flow, Status::NotOffered);
                cells.extend(chosen.into_iter().map(not_offered));
                continue;
            }
            // The mock calls every tool in one reply.
            let group_size = if flow.calls_tools() && document.is_catalogue {
                CATALOGUE_GROUP
            } else if flow.calls_tools() {
                chosen.len().max(1)
            } else {
                1
            };
            for group in chosen.chunks(group_size) {
                let together = self.run_group(document, group, flow).await;
                // In a catalogue, one broken tool must not take its neighbours with it.
                if document.is_catalogue
                    && together.iter().all(|cell| cell.status == Status::Failed)
                {
                    for alone in group.chunks(1) {
                        cells.extend(self.run_group(document, alone, flow).await);
                    }
                } else {
                    cells.extend(together);
                }
            }
        }
        cells
    }

    /// Runs one conversation, and gives a cell for each subject in it.
    async fn run_group(&self, document: &Document, group: &[usize], flow: Flow) -> Vec<Cell> {
        let results = if flow.calls_tools() {
            let offered = if document.is_catalogue {
                group.to_vec()
            } else {
                suitable_subjects(document, flow)
            };
            self.tool_flow(document, &offered, group, flow).await
        } else {
            vec![self.value_flow(&document.subjects[group[0]], flow).await]
        };
        let exchanges = std::mem::take(&mut *locked(&self.tape));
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

fn suitable_subjects(document: &Document, flow: Flow) -> Vec<usize> {
    let subjects = &document.subjects;
    (0..subjects.len())
        .filter(|&index| flow.suits(&subjects[index]))
        .collect()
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
