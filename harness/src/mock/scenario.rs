//! What the mock is to do, request by request.

use std::collections::VecDeque;

use schemalect_providers::Quirk;
use schemalect_providers::wire::RecordedResponse;
use serde::Deserialize;
use serde_json::Value;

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
    /// The answer in wire shape, as text or as the forced tool's arguments. It has to meet the
    /// request's schema, as a real answer would.
    pub value: Option<Value>,
    /// Tool calls, which are sent as they are.
    pub calls: Vec<ScriptedCall>,
    /// What goes wrong.
    pub fault: Option<Fault>,
    /// How a Chat stream departs from OpenAI's, besides the profile's quirks.
    pub quirks: Vec<Quirk>,
    /// A recorded response, which is sent in place of all else.
    pub response: Option<RecordedResponse>,
}

/// A tool call in a script.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ScriptedCall {
    /// The tool's wire name.
    pub name: String,
    /// The arguments in wire shape. Without them the mock makes some up.
    pub arguments: Option<Value>,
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

/// Steps in order, and the step for every request after them.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Scenario {
    /// One for each request that is not refused.
    pub steps: Vec<Step>,
    /// For all later requests.
    pub otherwise: Step,
}

impl<const N: usize> From<[Step; N]> for Scenario {
    fn from(steps: [Step; N]) -> Self {
        Scenario {
            steps: steps.into(),
            otherwise: Step::default(),
        }
    }
}

/// The step for every request.
impl From<Step> for Scenario {
    fn from(otherwise: Step) -> Self {
        Scenario {
            steps: Vec::new(),
            otherwise,
        }
    }
}

/// What is left to play of a scenario.
#[derive(Default)]
pub(super) struct Script {
    steps: VecDeque<Step>,
    otherwise: Step,
}

impl Script {
    pub fn new(scenario: Scenario) -> Self {
        Script {
            steps: scenario.steps.into(),
            otherwise: scenario.otherwise,
        }
    }

    pub fn next_step(&mut self) -> Step {
        let next = self.steps.pop_front();
        next.unwrap_or_else(|| self.otherwise.clone())
    }
}
