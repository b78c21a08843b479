//! The named checks, and what it is to fail one.

use std::fmt;

use schemalect_providers::{Profile, Quirk};
use serde::{Deserialize, Serialize};
use strum::EnumMessage;

/// Something that has to hold of an endpoint's replies.
// The comment on each is its reason, and `message` is its source. The manual's table is made of both.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::EnumMessage,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Check {
    /// A sound request is answered with a 200, at the first try.
    #[strum(message = "the SDKs raise an error for any other status")]
    Status,
    /// A whole reply is JSON and a stream is a stream, and each says so.
    #[strum(message = "the SDKs choose their parser by the request and this header")]
    ContentType,
    /// The body and each event can be read, and hold no error.
    #[strum(message = "the SDKs raise an error for either")]
    Readable,
    /// Each required field is there, and each known field has its type.
    #[strum(message = "the SDKs' types")]
    Fields,
    /// A reply has one id, which no other reply has.
    #[strum(message = "the SDKs' types; recordings")]
    ReplyId,
    /// A reply says how it ended, in one of the wire's words.
    #[strum(message = "the SDKs' types")]
    FinishReason,
    /// The finish reason tells of tool calls exactly when there are some.
    #[strum(message = "recordings; agents' loops branch on it")]
    FinishForCalls,
    /// A reply stops at the token limit, and says so exactly then.
    #[strum(message = "the API references; recordings")]
    TokenLimit,
    /// Tokens are counted, and a request and an answer have some.
    #[strum(message = "the SDKs' types; recordings")]
    Usage,
    /// The total of tokens is the sum of its parts.
    #[strum(message = "recordings")]
    UsageSum,
    /// Text holds no reasoning tags and no tokens of the chat template.
    #[strum(message = "recordings")]
    LeakedMarkup,
    /// A finished reply whose tokens are counted has a text or a call.
    #[strum(message = "recordings; a server's parser may swallow either")]
    EmptyReply,
    /// Events come in the wire's order, and whatever opens is closed.
    #[strum(message = "the SDKs' stream helpers")]
    EventOrder,
    /// An event's name is its type.
    #[strum(message = "Anthropic's SDK skips an event by its name; recordings")]
    EventName,
    /// Choices, blocks and calls are numbered from 0, without a gap.
    #[strum(message = "the SDKs' stream helpers index lists by them")]
    Index,
    /// The pieces of a stream add up to what its closing events repeat.
    #[strum(message = "recordings; a client may read either")]
    StreamTotals,
    /// A stream ends with the wire's last event, and nothing follows that.
    #[strum(message = "the SDKs' stream helpers; recordings")]
    Terminator,
    /// Spaces, escapes and other scripts arrive the same, streamed or not.
    #[strum(message = "a stream is the same reply in pieces")]
    FixedText,
    /// Each call has an id, on wires that answer a call by it.
    #[strum(message = "the SDKs' types")]
    CallId,
    /// No two calls of a reply have one id.
    #[strum(message = "providers refuse a conversation in which they do")]
    DistinctCallIds,
    /// Each call names a tool that was offered.
    #[strum(message = "the API references")]
    CallName,
    /// Arguments are one JSON object, in the wire's own form: as text or as a value.
    #[strum(message = "the SDKs' types")]
    ArgumentsForm,
    /// Arguments meet the schema that was sent, as far as the provider enforces it.
    #[strum(message = "the profile")]
    ArgumentsSchema,
    /// No tool is called if the choice forbids it.
    #[strum(message = "the API references")]
    ChoiceNone,
    /// A tool is called if the choice requires one.
    #[strum(message = "the API references")]
    ChoiceRequired,
    /// The tool that the choice names is the one called.
    #[strum(message = "the API references")]
    ChoiceNamed,
    /// A reply has at most one call if parallel calls are turned off.
    #[strum(message = "the API references")]
    SingleCall,
    /// A conversation that goes on with the calls' results is taken.
    #[strum(message = "every tool loop needs it")]
    ToolResults,
    /// Structured output is JSON and nothing else, with no need of repair.
    #[strum(message = "the SDKs' `parse` helpers")]
    BareJson,
    /// Structured output meets the schema that was sent, as far as the provider enforces it.
    #[strum(message = "the profile")]
    WireSchema,
    /// The value, mapped back, meets your schema with its deferred constraints.
    #[strum(message = "your schema")]
    OwnSchema,
    /// The model does what the prompt asks, without which a case shows little.
    #[strum(message = "the case's prompt")]
    Answered,
    /// A malformed request gets a 4xx that blames the request, such as a 400.
    #[strum(message = "the SDKs retry a 5xx, and take a 200 for an answer")]
    RefusesMalformed,
    /// A 4xx has the wire's error form.
    #[strum(message = "the SDKs read the message from it")]
    ErrorForm,
}

impl Check {
    /// Every variant.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// What has to hold, in one line.
    pub fn reason(self) -> &'static str {
        self.get_documentation().expect("each check has a comment")
    }

    /// What says so.
    pub fn source(self) -> &'static str {
        self.get_message().expect("each check has a message")
    }
}

/// Whose fault a finding is.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    Serialize,
    Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
pub enum Blame {
    /// The server broke a promise of its wire or its profile.
    Endpoint,
    /// The model did what it was free to do.
    Model,
    /// The exchange does not show whose it is.
    Undecided,
}

/// One way in which an exchange fails a check.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Finding {
    /// The check.
    pub check: Check,
    /// Whose fault it is.
    pub blame: Blame,
    /// Where in the response, as in `event 3: /choices/0/delta`; empty for the whole of it.
    pub at: String,
    /// What the check wants there.
    pub expected: String,
    /// What came.
    pub got: String,
    /// Whether the profile lists it as known, the user allows the check, or the response is synthetic.
    pub allowed: bool,
    /// The quirk of a profile that would explain it.
    #[serde(skip)]
    pub(super) quirk: Option<Quirk>,
}

const MAX_QUOTED_BYTES: usize = 300;

impl Finding {
    /// A fault of the endpoint.
    pub(super) fn new(check: Check, expected: impl ToString, got: impl ToString) -> Self {
        let mut got = got.to_string();
        if got.len() > MAX_QUOTED_BYTES {
            got.truncate(got.floor_char_boundary(MAX_QUOTED_BYTES));
            got += " ...";
        }
        Finding {
            check,
            blame: Blame::Endpoint,
            at: String::new(),
            expected: expected.to_string(),
            got,
            allowed: false,
            quirk: None,
        }
    }

    pub(super) fn blaming(self, blame: Blame) -> Self {
        Finding { blame, ..self }
    }

    /// What it has in common with the same fault in another event, call or run.
    pub(super) fn kind(&self) -> (Check, Blame, &str) {
        (self.check, self.blame, last_key(&self.at))
    }

    /// Marks it as allowed if the profile knows of it, or its check is among `allowed`.
    pub(crate) fn excuse(&mut self, profile: Option<&Profile>, allowed: &[Check]) {
        let is_known = profile.map(Profile::api).is_some_and(|api| {
            let is_listed = |entry: &String| {
                let (check, place) = known_departure(entry);
                check == Some(self.check) && self.at.ends_with(place)
            };
            api.known_departures.iter().any(is_listed)
                || self.quirk.is_some_and(|quirk| api.quirks.contains(&quirk))
        });
        self.allowed |= is_known || allowed.contains(&self.check);
    }

    /// Whether it counts against a run in which these blames do, besides the endpoint's.
    pub fn counts(&self, denied: &[Blame]) -> bool {
        !self.allowed && (self.blame == Blame::Endpoint || denied.contains(&self.blame))
    }
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let known = if self.allowed { ", allowed" } else { "" };
        write!(formatter, "{} ({}{known}): ", self.check, self.blame)?;
        if !self.at.is_empty() {
            write!(formatter, "at {}, ", self.at)?;
        }
        write!(formatter, "expected {}, got {}", self.expected, self.got)
    }
}

/// An entry of a profile's `known_departures`: its check, and the end of the place if it has one.
pub(super) fn known_departure(entry: &str) -> (Option<Check>, &str) {
    let (check, place) = entry.split_once(' ').unwrap_or((entry, ""));
    (check.parse().ok(), place)
}

/// The last key of a place, past any indexes.
pub(super) fn last_key(at: &str) -> &str {
    let steps = at.split('/').skip(1);
    let is_key = |step: &&str| step.parse::<usize>().is_err();
    steps.filter(is_key).last().unwrap_or_default()
}
