//! An endpoint with the user's settings, and running cases against it.

use std::collections::{BTreeMap, HashMap};
use std::hash::BuildHasher;
use std::num::NonZeroUsize;
use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::{StreamExt, stream};
use schemalect_normalizer::{Arena, Json, Verdict};
use schemalect_providers::client::{CallError, CallErrorKind, CancellationToken, Client};
use schemalect_providers::request::{Circumstances, RequestBody};
use schemalect_providers::wire::{Request, WireRequest};
use schemalect_providers::{Profile, Wire};
use serde_json::{Value, json};

use super::cases::example_calls;
use super::check::known_departure;
use super::trial::{Stop, Trial};
use super::{Blame, Case, CaseResult, Check, Finding, Run};
use crate::locked;

/// How cases are sent and judged.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// How often each case is run.
    pub repeat: NonZeroUsize,
    /// How many cases run at once.
    pub jobs: NonZeroUsize,
    /// A case fails if a smaller share of its runs pass.
    pub min_rate: f64,
    /// The checks whose findings fail nothing.
    pub allowed: Vec<Check>,
    /// The faults that fail a case, besides the endpoint's.
    pub denied: Vec<Blame>,
    /// The most tokens of a reply.
    pub max_tokens: u32,
    /// None is sent by default, since some models refuse any.
    pub temperature: Option<f64>,
    /// The model's seed, on the wires that have one. Each repetition adds 1 to it.
    pub seed: Option<u64>,
    /// Whether two example calls come before each prompt with tools, as a very small model needs.
    pub example_calls: bool,
    /// Members to merge into each body.
    pub extra: Value,
}

impl Default for Settings {
    fn default() -> Self {
        Settings {
            repeat: NonZeroUsize::MIN,
            jobs: NonZeroUsize::new(4).expect("it is not 0"),
            min_rate: 1.0,
            allowed: Vec::new(),
            denied: Vec::new(),
            max_tokens: 1024,
            temperature: None,
            seed: None,
            example_calls: false,
            extra: Value::Null,
        }
    }
}

/// Runs cases against one endpoint.
#[derive(Debug)]
pub struct Suite {
    pub(super) client: Client,
    pub(super) settings: Settings,
    /// Cancelling it ends a run, which then reports the cases that were finished.
    pub cancel: CancellationToken,
    /// Whether any request has got a 200.
    pub(super) has_answered: AtomicBool,
    /// By a reply's id: the hash of the request that first got it.
    reply_ids: Mutex<HashMap<String, u64>>,
}

impl Suite {
    /// Fails if the client's profile names a departure that is no check.
    pub fn new(client: Client, settings: Settings) -> Result<Self, CallError> {
        let known = &client.profile().api().known_departures;
        if let Some(entry) = known
            .iter()
            .find(|entry| known_departure(entry).0.is_none())
        {
            let message =
                format!("the profile's `known_departures` has `{entry}`, which is no check");
            return Err(CallError::new(CallErrorKind::Setup, message));
        }
        Ok(Suite {
            client: client.tries(1).with_new_connections(),
            settings,
            cancel: CancellationToken::new(),
            has_answered: AtomicBool::new(false),
            reply_ids: Mutex::default(),
        })
    }

    /// The profile, with its overrides for the model.
    pub fn profile(&self) -> &Profile {
        self.client.profile()
    }

    /// The wire format that it speaks.
    pub fn wire(&self) -> Wire {
        self.client.spoken_wire()
    }

    /// The most calls that these cases make.
    pub fn calls(&self, cases: &[Case]) -> usize {
        let once: usize = cases.iter().map(Case::most_calls).sum();
        once.saturating_mul(self.settings.repeat.get())
    }

    /// How many runs of a case there are in all.
    pub fn trials(&self, cases: &[Case]) -> usize {
        cases.len().saturating_mul(self.settings.repeat.get())
    }

    /// Runs each case as often as the settings say, and calls `on_progress` after each time.
    /// It fails only if nothing can be checked, as when the key is wrong or the server is down.
    pub async fn run(&self, cases: &[Case], on_progress: impl Fn()) -> Result<Run, CallError> {
        let mut results: Vec<CaseResult> = cases.iter().map(CaseResult::new).collect();
        let rounds = 0..self.settings.repeat.get() as u64;
        let turns = rounds.flat_map(|round| (0..cases.len()).map(move |index| (round, index)));
        let run_one = async |(round, index): (u64, usize)| {
            let mut trial = Trial::new(self, round);
            let stop = cases[index].run(&mut trial).await.err();
            (round, index, stop, trial.exchanges)
        };
        let turns = stream::iter(turns.take_while(|_| !self.cancel.is_cancelled()));
        let mut trials = turns
            .map(run_one)
            .buffer_unordered(self.settings.jobs.get());
        // In the order of the cases, however they overlap.
        let mut recordings = BTreeMap::new();
        while let Some((round, index, stop, exchanges)) = trials.next().await {
            let answered = exchanges
                .iter()
                .filter(|exchange| exchange.recording.response.status != 0);
            let recorded = answered.map(|exchange| exchange.recording.clone());
            recordings.insert((round, index), Vec::from_iter(recorded));
            match stop {
                Some(Stop::Fatal(error)) if error.kind == CallErrorKind::Cancelled => {}
                Some(Stop::Fatal(error)) => return Err(error),
                Some(Stop::Unusable(reason)) => results[index].error = Some(reason),
                Some(Stop::NotOffered) => results[index].mark_not_offered(),
                Some(Stop::Found) | None => results[index].add(exchanges, self),
            }
            on_progress();
        }
        Ok(Run::new(
            self,
            results,
            recordings.into_values().flatten().collect(),
        ))
    }

    /// The request with the user's settings, for one round of a run.
    pub(super) fn outgoing(&self, mut request: Request, round: u64) -> WireRequest {
        if self.settings.example_calls && !request.tools.is_empty() {
            request.messages.splice(..0, example_calls());
        }
        let mut outgoing = self.client.outgoing(Request {
            max_tokens: request.max_tokens.or(Some(self.settings.max_tokens)),
            temperature: self.settings.temperature,
            ..request
        });
        if let Some(seed) = self.settings.seed.map(|seed| seed.wrapping_add(round)) {
            outgoing.merge(&match self.client.spoken_wire() {
                Wire::OpenaiChat => json!({&self.profile().api().seed_field: seed}),
                Wire::Gemini => json!({"generationConfig": {"seed": seed}}),
                Wire::GeminiInteractions => json!({"generation_config": {"seed": seed}}),
                Wire::OllamaChat => json!({"options": {"seed": seed}}),
                Wire::OpenaiResponses | Wire::AnthropicMessages | Wire::BedrockConverse => {
                    Value::Null
                }
            });
        }
        outgoing.merge(&self.settings.extra);
        outgoing
    }

    /// Whether the profile has nothing against a request. The user's settings are left out, so that
    /// a wrong one fails the cases and does not skip them.
    pub(super) fn offers(&self, request: Request) -> bool {
        let body = self.client.outgoing(request).body;
        let arena = Arena::new();
        let request = RequestBody::read(
            &arena,
            Json::from_value(&arena, &body),
            self.client.spoken_wire(),
        );
        let breaches = request.breaches(self.profile(), Circumstances::default());
        breaches
            .iter()
            .all(|breach| breach.fact.verdict == Verdict::Unknown)
    }

    /// Whether an error ends the whole run. Until a request has been answered, a refused key or
    /// connection is more likely the user's mistake than the endpoint's.
    pub(super) fn is_fatal(&self, error: &CallError, has_response: bool) -> bool {
        let is_first = !self.has_answered.load(Ordering::Relaxed);
        match error.kind {
            CallErrorKind::Setup | CallErrorKind::Cancelled => true,
            CallErrorKind::Unauthorized => is_first,
            CallErrorKind::Transport => is_first && !has_response,
            _ => false,
        }
    }

    /// Whether a text holds the key, or the value of a secret header.
    pub fn reveals_secret(&self, text: &str) -> bool {
        self.client.secrets().hide(text.to_owned()) != text
    }

    /// The token limit that a request really has, since the user's extra body may set another.
    pub(super) fn token_limit_of(&self, outgoing: &WireRequest) -> Option<u64> {
        let arena = Arena::new();
        let body = Json::from_value(&arena, &outgoing.body);
        RequestBody::read(&arena, body, self.client.spoken_wire()).token_limit()
    }

    /// A cache may give the same reply to the same request, so only another request counts.
    pub(super) fn reused_id(&self, id: String, request: &Value) -> Option<Finding> {
        if id.is_empty() {
            return None;
        }
        let hash = foldhash::fast::FixedState::default().hash_one(request.to_string());
        let finding = Finding::new(
            Check::ReplyId,
            "an id that no other reply has",
            format!("{id:?}"),
        );
        (*locked(&self.reply_ids).entry(id).or_insert(hash) != hash).then_some(finding)
    }
}
