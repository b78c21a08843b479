//! A request's body, read in place: its slots, what it asks for, and what a provider makes of it.
//!
//! `check` and the mock both take their verdict from here. To rewrite a request, see
//! [`rewrite`](crate::rewrite).
//!
//! ```
//! use schemalect_normalizer::{Arena, Json};
//! use schemalect_providers::request::{Circumstances, RequestBody};
//! use schemalect_providers::{Profile, RequestRule, Wire};
//!
//! let arena = Arena::new();
//! let json = Json::parse(&arena, r#"{"messages": [{"role": "user", "content": "Hello"}]}"#)?;
//! let request = RequestBody::read(&arena, json, Wire::OpenaiChat);
//!
//! let profile = Profile::load("openai")?;
//! let breaches = request.breaches(&profile, Circumstances::default());
//! assert_eq!(breaches[0].rule, RequestRule::RequestField);
//! assert_eq!(breaches[0].message, "`model` is missing");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod asked;
mod breach;
mod conversation;
mod form;
mod guess;
mod history;
mod observe;
mod output_name;
pub(crate) mod places;
mod schemas;
pub(crate) mod slots;

use schemalect_normalizer::{Arena, Json};

pub use asked::ToolChoice;
pub use breach::{Breach, Circumstances};
pub use conversation::{Speaker, SpokenCall, Utterance};
pub use form::ToolForm;
pub(crate) use guess::Located;
#[cfg(feature = "client")]
pub(crate) use output_name::DEFAULT_OUTPUT_NAME;
pub(crate) use output_name::legal_output_name;
pub(crate) use schemas::Sent;
pub use schemas::{Count, SentSchemas};
pub use slots::{Slot, SlotKind};

use crate::Wire;
use crate::path::{Place, field, text};
use history::History;

/// The body of a request on one wire. It borrows the JSON as it came.
#[derive(Clone, Debug)]
pub struct RequestBody<'a> {
    wire: Wire,
    json: Json<'a>,
    slots: Vec<Slot<'a>>,
    history: History<'a>,
}

/// The slots of a request on any wire: its output's first, then its tools'.
pub(crate) fn slots_of<'a>(arena: &'a Arena, body: &Place<'a>) -> Vec<Slot<'a>> {
    let output = slots::find_output(arena, body, &places::OUTPUTS)
        .or_else(|| slots::find_output(arena, body, &places::TOP_OUTPUTS));
    output.into_iter().chain(slots::find_tools(body)).collect()
}

impl<'a> RequestBody<'a> {
    /// Reads a body. What is wrong with it is a [`Breach`], and no error.
    pub fn read(arena: &'a Arena, json: Json<'a>, wire: Wire) -> Self {
        RequestBody {
            wire,
            json,
            slots: slots_of(arena, &Place::root(json)),
            history: History::of(wire, json),
        }
    }

    /// Its wire.
    pub fn wire(&self) -> Wire {
        self.wire
    }

    /// The body as it came.
    pub fn json(&self) -> Json<'a> {
        self.json
    }

    /// The model, if the body names it. On some wires only the path does.
    pub fn model(&self) -> Option<&'a str> {
        model_in(self.json)
    }

    /// The output's slot, if there is one, and then the entries of its lists of tools.
    pub fn slots(&self) -> &[Slot<'a>] {
        &self.slots
    }

    /// The position of the output's slot, unless that is in another wire's field, which no provider reads.
    pub fn output_position(&self) -> Option<usize> {
        let is_read =
            |slot: &Slot| slot.kind == SlotKind::Output && slot.form == Some(self.wire.into());
        self.slots.iter().position(is_read)
    }

    /// What it lets or makes the model do with its tools.
    pub fn choice(&self) -> ToolChoice<'a> {
        asked::choice(self.wire, self.json)
    }

    /// The names of all the tools that its choice lists.
    pub fn chosen_tools(&self) -> Vec<&'a str> {
        asked::chosen_tools(self.wire, self.json)
    }

    /// Whether it asks for JSON by a setting that needs no schema.
    pub fn is_json_mode(&self) -> bool {
        asked::json_mode_setting(self.wire)
            .is_some_and(|(keys, value)| text(self.json, keys) == value)
    }

    /// Whether the body asks for a stream. On some wires only the path does.
    pub fn asks_for_stream(&self) -> bool {
        match field(self.json, "stream") {
            Json::Bool(is_asked) => is_asked,
            _ => self.wire == Wire::OllamaChat,
        }
    }

    /// Whether its wire has a call's arguments as JSON text, and not as an object.
    pub fn has_text_arguments(&self) -> bool {
        self.wire.places().has_text_arguments
    }

    /// Whether it turns reasoning on.
    pub fn reasons(&self) -> bool {
        asked::reasons(self.wire, self.json)
    }

    /// The most tokens that it allows the reply.
    pub fn token_limit(&self) -> Option<u64> {
        asked::token_limit(self.wire, self.json)
    }

    /// Whether one reply may have several calls.
    pub fn allows_parallel_calls(&self) -> bool {
        asked::allows_parallel_calls(self.json)
    }

    /// Its instructions and messages, in the same form on every wire.
    pub fn conversation(&self) -> Vec<Utterance> {
        conversation::of(self.wire, self.json)
    }

    fn slots_of_kind(&self, kind: SlotKind) -> impl Iterator<Item = &Slot<'a>> {
        self.slots.iter().filter(move |slot| slot.kind == kind)
    }
}

/// `modelId` is a parameter of the AWS SDKs, which put it in the path.
pub(crate) fn model_in(body: Json<'_>) -> Option<&str> {
    field(body, "model")
        .as_str()
        .or(field(body, "modelId").as_str())
}
