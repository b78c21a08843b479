//! The settings of a request that shape its reply, apart from what the model says.

use schemalect_normalizer::Json;
use schemalect_providers::request::RequestBody;
use schemalect_providers::{Api, Quirk, Reasoning, Wire};

/// OpenAI's limit, which is the highest.
const MAX_CHOICES: usize = 128;

/// Whether the model reasons before it answers.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Thinking {
    Off,
    /// It does, and a client may drop the reasoning.
    Unsigned,
    /// It does, and the reasoning has to come back with a call.
    Signed,
}

pub(crate) struct Settings {
    /// How many choices or candidates there are.
    pub choices: usize,
    pub thinking: Thinking,
    /// On Responses and Gemini: whether reasoning comes with a summary.
    pub shows_thoughts: bool,
    /// On Chat: whether the request has `include_usage`.
    pub asks_for_usage: bool,
    /// On Chat: whether a stream has usage even without that.
    pub has_usage_unasked: bool,
    /// On Chat: whether choices come with their tokens' probabilities.
    pub logprobs: bool,
    /// Whether chunks may be padded.
    pub padding: bool,
}

impl Settings {
    pub fn of(request: &RequestBody, api: &Api, quirks: &[Quirk]) -> Self {
        let at = |keys: &[&str]| setting(request.json(), keys);
        let choices = match request.wire() {
            Wire::OpenaiChat => at(&["n"]),
            Wire::Gemini => at(&["generationConfig", "candidateCount"]),
            _ => Json::Null,
        };
        let choices = match choices {
            Json::Number(count) => count.parse().map_or(1, |count: f64| count as usize),
            _ => 1,
        };
        let thinks_aloud = quirks.contains(&Quirk::ReasoningText)
            && matches!(request.wire(), Wire::OpenaiChat | Wire::OpenaiResponses);
        Settings {
            choices: choices.clamp(1, MAX_CHOICES),
            thinking: thinking(request, api, thinks_aloud),
            shows_thoughts: thinks_aloud
                || !at(&["reasoning", "summary"]).is_null()
                || at(&["generationConfig", "thinkingConfig", "includeThoughts"])
                    == Json::Bool(true),
            asks_for_usage: at(&["stream_options", "include_usage"]) == Json::Bool(true),
            has_usage_unasked: !api.usage_option,
            logprobs: at(&["logprobs"]) == Json::Bool(true),
            padding: at(&["stream_options", "include_obfuscation"]) != Json::Bool(false),
        }
    }
}

fn thinking(request: &RequestBody, api: &Api, thinks_aloud: bool) -> Thinking {
    let at = |keys: &[&str]| setting(request.json(), keys);
    let is_turned_off = at(&["thinking", "type"]) == Json::String("disabled")
        || at(&["reasoning_effort"]) == Json::String("none")
        || at(&["reasoning", "effort"]) == Json::String("none")
        || at(&["generationConfig", "thinkingConfig", "thinkingBudget"]) == Json::Number("0");
    let is_turned_on = match request.wire() {
        Wire::Gemini => !at(&["generationConfig", "thinkingConfig"]).is_null(),
        _ => request.reasons(),
    };
    if is_turned_off {
        Thinking::Off
    } else if is_turned_on || api.reasoning == Reasoning::Required {
        Thinking::Signed
    } else if thinks_aloud {
        Thinking::Unsigned
    } else {
        Thinking::Off
    }
}

/// The value under these keys, or `null`.
pub(super) fn setting<'a>(body: Json<'a>, keys: &[&str]) -> Json<'a> {
    let member = |parent: Json<'a>, key: &&str| {
        let mut members = parent.members().iter();
        let &(_, value) = members.find(|(written, _)| is_spelling_of(key, written))?;
        Some(value)
    };
    keys.iter().try_fold(body, member).unwrap_or(Json::Null)
}

/// Gemini takes each of its keys in snake case too.
fn is_spelling_of(key: &str, written: &str) -> bool {
    let snake_case = key.bytes().flat_map(|letter| {
        let underscore = letter.is_ascii_uppercase().then_some(b'_');
        underscore.into_iter().chain([letter.to_ascii_lowercase()])
    });
    written == key || written.bytes().eq(snake_case)
}
