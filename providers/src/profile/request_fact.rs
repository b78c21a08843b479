//! A profile's facts on whole requests: its `[[request]]` tables.

use schemalect_normalizer::{Basis, Json, Verdict};
use serde::{Deserialize, Serialize};

use super::{Condition, Wire};

/// Something about a whole request that a provider may refuse. Its name is that of `check`'s rule.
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
    strum::EnumMessage,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum RequestRule {
    /// a field that is missing, unknown or wrong
    RequestField,
    /// a header that is missing or wrong
    RequestHeader,
    /// a request with no messages
    NoMessages,
    /// a tool that is not in the form of the request's wire
    ToolForm,
    /// an output schema in the field of another wire
    OutputForm,
    /// function tools
    FunctionTools,
    /// a tool with `strict: true`
    StrictFlag,
    /// a plain tool beside a strict one
    MixedStrictness,
    /// a tool choice that forces a call
    ForcedTool,
    /// a tool choice that names no tool of the request
    UnknownToolChoice,
    /// a tool choice in a request with no tools
    ChoiceWithoutTools,
    /// an output schema
    OutputSchema,
    /// an output's name with other characters than letters, digits, `_` and `-`, or over 64
    OutputName,
    /// JSON mode
    JsonMode,
    /// JSON mode with no message that has the word "JSON"
    JsonWord,
    /// function tools together with JSON output
    ToolsWithOutput,
    /// a tool call with no result
    UnansweredCall,
    /// a tool result with no call
    ResultWithoutCall,
    /// two tool calls with one id in one message
    RepeatedCallId,
    /// a tool call with the id of one in an earlier message
    ReusedCallId,
    /// a tool call that goes back without its reasoning or signature
    UnsignedCall,
    /// reasoning that goes back to a provider whose `api.reasoning` forbids it
    ReturnedReasoning,
    /// a reasoning item without the item that followed it
    StrandedReasoning,
    /// earlier tool calls in a request with no tools
    CallsWithoutTools,
    /// a system message right after the model's
    LateSystemMessage,
    /// a conversation that ends with the model's message
    Prefill,
}

impl RequestRule {
    /// Every rule.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;

    /// The stable name.
    pub fn name(self) -> &'static str {
        self.into()
    }

    /// What it means, in a line.
    pub fn summary(self) -> &'static str {
        strum::EnumMessage::get_documentation(&self).expect("each variant has a comment")
    }

    /// Whether a fact's own `fields` say what breaks it.
    pub(crate) fn has_fields(self) -> bool {
        matches!(self, RequestRule::RequestField | RequestRule::RequestHeader)
    }
}

/// One statement on requests, with its evidence. Of those that cover a place, the last decides.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct RequestFact {
    /// The rules that it is about.
    pub about: Vec<RequestRule>,
    /// What the provider does.
    pub verdict: Verdict,
    /// The wires that it holds on; all if empty.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub wires: Vec<Wire>,
    /// For `request-field` and `request-header`: it covers each place that meets one of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub fields: Vec<Condition>,
    /// It holds only for a body that meets all of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub when: Vec<Condition>,
    /// It does not hold for a body that meets one of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub unless: Vec<Condition>,
    /// It holds only if the headers are known, and meet all of these.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub when_headers: Vec<Condition>,
    /// How this is known.
    pub evidence: String,
    /// The kind of that evidence.
    #[serde(default)]
    pub basis: Basis,
    /// The date of the evidence, as `YYYY-MM-DD`, `YYYY-MM` or `YYYY`; empty if it has none.
    #[serde(default)]
    pub date: String,
    /// The provider's words when it refuses.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
    /// The HTTP status of its refusal, if that is not 400.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
}

impl RequestFact {
    /// Whether the provider refuses what it covers.
    pub fn is_refusal(&self) -> bool {
        self.verdict == Verdict::Rejected
    }

    /// Whether it holds on a wire.
    pub fn holds_on(&self, wire: Wire) -> bool {
        self.wires.is_empty() || self.wires.contains(&wire)
    }

    pub(crate) fn is_about(&self, rule: RequestRule, wire: Wire) -> bool {
        self.about.contains(&rule) && self.holds_on(wire)
    }

    pub(crate) fn is_unconditional(&self) -> bool {
        self.when.is_empty() && self.unless.is_empty() && self.when_headers.is_empty()
    }

    /// Whether its conditions hold. `headers` is an object, or `null` if they are not known.
    pub(crate) fn applies_to(&self, body: Json, headers: Json) -> bool {
        self.when.iter().all(|condition| condition.is_met(body))
            && !self.unless.iter().any(|condition| condition.is_met(body))
            && self
                .when_headers
                .iter()
                .all(|condition| condition.is_met(headers))
    }

    /// Why it could never cover anything, or would not do what it says.
    pub(super) fn fault(&self) -> Option<&'static str> {
        let needs_fields = |rule: &RequestRule| rule.has_fields();
        if self.about.is_empty() {
            Some("a [[request]] table needs a rule in `about`")
        } else if self.fields.is_empty() && self.about.iter().any(needs_fields) {
            Some("a [[request]] table on `request-field` or `request-header` needs `fields`")
        } else if !self.fields.is_empty() && !self.about.iter().all(needs_fields) {
            Some(
                "in a [[request]] table, `fields` goes only with `request-field` and `request-header`; use `when`",
            )
        } else if self
            .status
            .is_some_and(|status| !(400..600).contains(&status))
        {
            Some("the `status` of a [[request]] table has to be from 400 to 599")
        } else {
            None
        }
    }
}
