//! The latest requests, in bounded memory.

use std::collections::VecDeque;

use schemalect_normalizer::{Arena, Json};
use schemalect_providers::request::{RequestBody, SlotKind, Speaker, SpokenCall, Utterance};
use schemalect_providers::wire::{Call, Route};
use serde::Serialize;
use serde_json::Value;

use super::script::Source;

const MAX_REQUESTS: usize = 1000;
const MAX_BYTES: usize = 16 << 20;

/// A request that the mock got. Headers and queries are not kept, since they hold keys.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Seen {
    /// The path.
    pub path: String,
    /// The body; `null` if it is not JSON.
    pub body: Value,
    /// The status that it was answered with.
    pub status: u16,
    /// The model that it names.
    pub model: Option<String>,
    /// Its instructions and messages, in the same form on every wire.
    pub messages: Vec<Utterance>,
    /// The wire names of its tools.
    pub tools: Vec<String>,
    /// What the model said, in its first choice.
    pub reply: Option<Utterance>,
    /// The words of an error.
    pub refusal: Option<String>,
    /// The part of the scenario that answered, such as `rule 2` or `otherwise`.
    pub answered_by: Option<String>,
}

/// What the mock made of a request.
#[derive(Default)]
pub(super) struct Outcome {
    pub route: Option<Route>,
    pub source: Option<Source>,
    /// The text and the calls.
    pub reply: Option<(String, Vec<Call>)>,
    pub refusal: Option<String>,
}

#[derive(Default)]
pub(super) struct Journal {
    entries: VecDeque<Entry>,
    /// The sum of the entries' sizes.
    bytes: usize,
}

/// A request as it came. Its body is parsed only if someone asks for the journal.
struct Entry {
    path: String,
    body: Vec<u8>,
    status: u16,
    outcome: Outcome,
}

impl Entry {
    fn size(&self) -> usize {
        let Outcome { reply, refusal, .. } = &self.outcome;
        let reply_bytes = reply.iter().map(|(text, calls)| {
            text.len() + calls.iter().map(|call| call.arguments.len()).sum::<usize>()
        });
        self.path.len()
            + self.body.len()
            + reply_bytes.sum::<usize>()
            + refusal.as_ref().map_or(0, String::len)
    }

    fn seen(&self) -> Seen {
        let Outcome {
            route,
            source,
            reply,
            refusal,
        } = &self.outcome;
        let body: Value = serde_json::from_slice(&self.body).unwrap_or_default();
        let arena = Arena::new();
        let request = route
            .as_ref()
            .map(|route| RequestBody::read(&arena, Json::from_value(&arena, &body), route.wire));
        let slots = request.iter().flat_map(|request| request.slots());
        let in_path = route.as_ref().and_then(|route| route.model.as_deref());
        Seen {
            path: self.path.clone(),
            status: self.status,
            model: in_path
                .or(request.as_ref().and_then(RequestBody::model))
                .map(str::to_owned),
            messages: request
                .as_ref()
                .map(RequestBody::conversation)
                .unwrap_or_default(),
            tools: slots
                .filter(|slot| slot.kind == SlotKind::Tool)
                .map(|slot| slot.name.to_owned())
                .collect(),
            reply: reply.as_ref().map(|(text, calls)| {
                let mut said = Utterance::new(Speaker::Assistant, text.clone());
                said.calls.extend(
                    calls
                        .iter()
                        .map(|call| SpokenCall::new(&call.name, call.arguments_text())),
                );
                said
            }),
            refusal: refusal.clone(),
            answered_by: source.map(|source| source.to_string()),
            body: body.clone(),
        }
    }
}

impl Journal {
    pub fn add(&mut self, path: &str, body: &[u8], status: u16, outcome: Outcome) {
        let entry = Entry {
            path: path.to_owned(),
            body: body.to_vec(),
            status,
            outcome,
        };
        self.bytes += entry.size();
        self.entries.push_back(entry);
        while (self.entries.len() > MAX_REQUESTS || self.bytes > MAX_BYTES)
            && let Some(oldest) = self.entries.pop_front()
        {
            self.bytes -= oldest.size();
        }
    }

    /// The requests whose paths start so.
    pub fn list(&self, prefix: &str) -> Vec<Seen> {
        let below = self
            .entries
            .iter()
            .filter(|entry| is_below(&entry.path, prefix));
        below.map(Entry::seen).collect()
    }

    /// Forgets the same.
    pub fn clear(&mut self, prefix: &str) {
        self.entries.retain(|entry| !is_below(&entry.path, prefix));
        self.bytes = self.entries.iter().map(Entry::size).sum();
    }
}

fn is_below(path: &str, prefix: &str) -> bool {
    path.strip_prefix(prefix)
        .is_some_and(|rest| prefix.is_empty() || rest.starts_with('/'))
}
