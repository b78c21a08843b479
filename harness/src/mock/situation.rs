//! Where a conversation stands, for the rules and for the model.

use schemalect_normalizer::{Arena, Json};
use schemalect_providers::request::{RequestBody, SlotKind, Speaker, Utterance};
use schemalect_providers::wire::{Operation, Recording, Route};
use schemalect_providers::{MessagesMethod, Wire};

use super::agent::is_output_tool;
use super::ids::hash_of;

/// What the mock remembers of a call of its own, since a Responses request may name it and leave it out.
#[derive(Clone, Debug)]
pub(super) struct Remembered {
    pub tool: String,
    pub user_words: String,
    pub called: Vec<String>,
    pub turn: usize,
}

pub(super) struct Situation {
    pub messages: Vec<Utterance>,
    /// The user's last message.
    pub user_words: String,
    /// The wire names of the tools that have been called since.
    pub called: Vec<String>,
    /// The number of the model's turn that is asked for.
    pub turn: usize,
}

impl Situation {
    pub fn of(request: &RequestBody, recall: impl Fn(&str) -> Option<Remembered>) -> Self {
        let mut situation = Situation {
            messages: Vec::new(),
            user_words: String::new(),
            called: Vec::new(),
            turn: 1,
        };
        for mut message in request.conversation() {
            let follows_model = situation
                .messages
                .last()
                .is_some_and(|last| last.role == Speaker::Assistant);
            match message.role {
                Speaker::User => {
                    situation.user_words.clone_from(&message.text);
                    if !situation.is_within_tool_loop() {
                        situation.called.clear();
                    }
                }
                Speaker::Assistant => {
                    situation.turn += usize::from(!follows_model);
                    situation
                        .called
                        .extend(message.calls.iter().map(|call| call.name.clone()));
                }
                Speaker::Tool if message.tool.is_none() => {
                    if let Some(earlier) = recall(&message.call_id) {
                        message.tool = Some(earlier.tool);
                        (situation.user_words, situation.called) =
                            (earlier.user_words, earlier.called);
                        situation.turn = earlier.turn + 1;
                    }
                }
                Speaker::Tool | Speaker::System => {}
            }
            situation.messages.push(message);
        }
        situation
    }

    /// The results that the model has not answered yet.
    pub fn results(&self) -> impl Iterator<Item = &Utterance> {
        let unanswered = self
            .messages
            .iter()
            .rev()
            .take_while(|message| message.role != Speaker::Assistant);
        // If nothing counts as called, the user has started a new turn since.
        let is_in_loop = !self.called.is_empty()
            || self
                .messages
                .last()
                .is_some_and(|last| last.role == Speaker::Tool);
        unanswered.filter(move |message| is_in_loop && message.role == Speaker::Tool)
    }

    /// Some frameworks add words as the user's after each result. After the final answer, those are the user's own.
    fn is_within_tool_loop(&self) -> bool {
        self.results().next().is_some() && !self.called.iter().any(|name| is_output_tool(name))
    }
}

/// What makes two requests the same for a recording: their messages, schemas, tool choice and framing.
pub(super) fn fingerprint(request: &RequestBody, is_streamed: bool) -> u64 {
    let slots = request.slots().iter().map(|slot| {
        let schema = slot.schema.map(|schema| schema.to_string());
        (slot.kind == SlotKind::Output, slot.name, schema)
    });
    let messages = serde_json::json!(request.conversation()).to_string();
    hash_of((
        request.wire(),
        is_streamed,
        messages,
        Vec::from_iter(slots),
        format!("{:?}", request.choice()),
    ))
}

pub(super) fn is_streamed(route: &Route, request: &RequestBody) -> bool {
    // On `InvokeModel` only the path can ask for a stream.
    let reads_the_body = route.messages_method != MessagesMethod::InvokeModel;
    route.operation == Operation::Stream || reads_the_body && request.asks_for_stream()
}

/// `None` for a recording that lacks its request.
pub(super) fn fingerprint_of_recording(recording: &Recording) -> Option<u64> {
    let wire: Wire = recording.wire.parse().ok()?;
    let body = Some(&recording.request.body).filter(|body| body.is_object())?;
    let arena = Arena::new();
    let request = RequestBody::read(&arena, Json::from_value(&arena, body), wire);
    let path = recording.request.path.split('?').next().unwrap_or_default();
    let is_streamed = match Route::of("POST", path, &[wire]) {
        Some(route) => is_streamed(&route, &request),
        None => recording.response.body.is_none(),
    };
    Some(fingerprint(&request, is_streamed))
}
