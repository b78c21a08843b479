//! What the mock is to do, request by request.

use schemalect_providers::Quirk;
use schemalect_providers::wire::{RecordedResponse, Recording};
use serde::Deserialize;
use serde_json::Value;

use super::Rule;

/// Something that goes wrong with a reply.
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
pub enum Fault {
    /// The model declines.
    Refusal,
    /// The token limit cuts the answer short.
    Truncation,
    /// The response closes halfway.
    Cut,
    /// The response goes silent halfway.
    Stall,
    /// An error comes inside a 200.
    ErrorInSuccess,
    /// A 429 that asks to wait a second.
    RateLimit,
    /// A 500.
    ServerError,
    /// The JSON comes in a fence between sentences.
    Fenced,
    /// An enum value comes in the wrong letter case.
    WrongCase,
    /// The value breaks a constraint that the provider does not enforce.
    Unenforced,
}

impl Fault {
    /// Every variant.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// The answer to one request that is not refused. What is left out, the mock makes up.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Step {
    /// The text, which is sent as it is.
    pub text: Option<String>,
    /// The answer, as text or as the output tool's arguments. It is in the user's shape if the scenario
    /// has a `schema`, and else in the wire's. It has to meet the request's schema.
    pub value: Option<Value>,
    /// Tool calls.
    pub calls: Vec<ScriptedCall>,
    /// What goes wrong.
    pub fault: Option<Fault>,
    /// How a Chat stream departs from OpenAI's, besides the profile's quirks.
    pub quirks: Vec<Quirk>,
    /// A recorded response, which is sent in place of all else.
    pub response: Option<RecordedResponse>,
}

/// A tool call in a script.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptedCall {
    /// The tool's name, as the user wrote it or as the provider has it.
    pub name: String,
    /// The arguments: in the user's shape if the scenario has that tool, and else in the wire's.
    /// Without them the mock makes some up.
    pub arguments: Option<Value>,
    /// Whether it is meant to be sent, though it breaks the user's schema or no provider would send it.
    #[serde(default)]
    pub invalid: bool,
}

impl Step {
    /// An answer of this text.
    pub fn text(text: impl Into<String>) -> Self {
        Step {
            text: Some(text.into()),
            ..Step::default()
        }
    }

    /// An answer of this value.
    pub fn value(value: Value) -> Self {
        Step {
            value: Some(value),
            ..Step::default()
        }
    }

    /// Adds a call.
    pub fn call(mut self, name: impl Into<String>, arguments: Value) -> Self {
        self.calls.push(ScriptedCall {
            name: name.into(),
            arguments: Some(arguments),
            invalid: false,
        });
        self
    }
}

impl From<Fault> for Step {
    fn from(fault: Fault) -> Self {
        Step {
            fault: Some(fault),
            ..Step::default()
        }
    }
}

/// What answers a request that is not refused: the first rule that matches it, or else a recording,
/// the next step, or `otherwise`.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    /// Answers for the requests that match.
    pub rules: Vec<Rule>,
    /// Each answers the request that it was recorded for. Any other request gets the next unplayed one.
    pub recordings: Vec<Recording>,
    /// One for each request, in order.
    pub steps: Vec<Step>,
    /// For all other requests.
    pub otherwise: Step,
    /// The user's tools, in any provider's form or MCP's, so that calls are written in their shape.
    pub tools: Option<Value>,
    /// The user's schema of the answer, so that a `value` is written in its shape.
    pub schema: Option<Value>,
}

impl<const N: usize> From<[Rule; N]> for Scenario {
    fn from(rules: [Rule; N]) -> Self {
        Scenario {
            rules: rules.into(),
            ..Scenario::default()
        }
    }
}

impl<const N: usize> From<[Step; N]> for Scenario {
    fn from(steps: [Step; N]) -> Self {
        Scenario {
            steps: steps.into(),
            ..Scenario::default()
        }
    }
}

/// The step for every request.
impl From<Step> for Scenario {
    fn from(otherwise: Step) -> Self {
        Scenario {
            otherwise,
            ..Scenario::default()
        }
    }
}
