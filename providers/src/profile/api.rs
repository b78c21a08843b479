//! How to reach a provider, and what it offers.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::ReplyForm;

/// A wire format.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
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
pub enum Wire {
    /// OpenAI Chat Completions, which most other providers speak too.
    OpenaiChat,
    /// OpenAI Responses.
    OpenaiResponses,
    /// Anthropic Messages.
    AnthropicMessages,
    /// Gemini's `generateContent`, on the Developer API and on Vertex.
    Gemini,
    /// Amazon Bedrock Converse.
    BedrockConverse,
    /// Ollama's own `/api/chat`.
    OllamaChat,
    /// Gemini's Interactions API.
    GeminiInteractions,
}

impl Wire {
    /// Every variant.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// How a provider serves the wire of Anthropic Messages.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum MessagesMethod {
    /// At `/messages`, with the model in the body.
    #[default]
    Messages,
    /// By Google's `rawPredict`, with the model in the path.
    RawPredict,
    /// By AWS's `InvokeModel`, with the model in the path, and a stream in AWS's frames.
    InvokeModel,
}

/// A way to get a value of a schema from a model.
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
pub enum Mode {
    /// The provider's own structured output.
    Schema,
    /// A tool that the model is made to call.
    Tool,
    /// JSON mode, with the schema in the instructions.
    Json,
    /// Instructions alone.
    Prompt,
}

impl Mode {
    /// Every variant.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// Whether a provider enforces the schemas of tools.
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
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum StrictTools {
    /// For each tool that has `strict: true`.
    Flag,
    /// By a setting of the whole request, with no flag on the tool.
    Implicit,
    /// Whatever the request says.
    Always,
    /// Not at all, as far as is known.
    Never,
}

/// Whether reasoning and its signatures go back with a tool call.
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
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Reasoning {
    /// They are sent back if they came.
    Optional,
    /// A tool call without them is refused.
    Required,
    /// A request with them is refused.
    Forbidden,
}

/// A way in which a Chat Completions stream departs from OpenAI's.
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
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Quirk {
    /// Pieces of tool calls have no `index`.
    NoIndex,
    /// `index` starts at 1, and changes inside a call.
    ShiftingIndex,
    /// Tool calls have no `id`.
    NoId,
    /// Arguments arrive before the tool's name.
    LateName,
    /// The first piece of a call already holds arguments.
    EarlyArguments,
    /// Each call comes in one piece.
    WholeCalls,
    /// `arguments` is an object, not a string.
    ObjectArguments,
    /// The finish reason is `stop` in spite of tool calls.
    StopWithCalls,
    /// The first chunk has no choices.
    EmptyChoices,
    /// Token usage comes in a chunk that also has choices.
    UsageWithChoices,
    /// Comment lines and empty `data:` lines come between events.
    Comments,
    /// No `[DONE]` follows a normal ending.
    NoDone,
    /// Reasoning text comes before the answer, unasked. This holds on Responses too.
    ReasoningText,
}

impl Quirk {
    /// Every variant.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// The `[api]` table of a profile.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Api {
    /// The wire formats that it serves. The first is the default.
    pub wires: Vec<Wire>,
    /// The default base URL, as the provider's SDK takes it. Empty if each user has their own.
    pub base_url: String,
    /// The path to add to a base URL that has none, if not that of `base_url`.
    pub base_path: String,
    /// The environment variable that, if set, replaces `base_url`. A profile that sets `base_url`
    /// or `key_variable` does not inherit it.
    pub base_url_variable: String,
    /// What the provider's SDK adds to a base URL that has a path, if not what the wire's own does.
    /// It is left out if that path already ends in a version.
    pub sdk_path: String,
    /// Whether paths are Azure's, where a dated `api-version` puts Chat below a deployment.
    pub deployment_paths: bool,
    /// On the Gemini wire: the publisher of a model whose name has none. Empty if paths have none.
    pub default_publisher: String,
    /// The environment variable that holds the key.
    pub key_variable: String,
    /// Whether a request may go without a key.
    pub key_optional: bool,
    /// The header that carries the key, if not the wire's own. In `authorization` the key goes as
    /// a bearer token.
    pub key_header: String,
    /// The ways to get a value that it offers, best first.
    pub modes: Vec<Mode>,
    /// Whether and how it enforces the schemas of tools.
    pub strict_tools: StrictTools,
    /// Whether structured output is asked for with `strict: true`.
    pub strict_output: bool,
    /// Whether its own structured output can be streamed.
    pub streams_schema: bool,
    /// Whether the schema has to be in the instructions too, as the model does not see it.
    pub schema_in_prompt: bool,
    /// On the Gemini wire: whether schemas go in the OpenAPI fields.
    pub openapi_fields: bool,
    /// On the Gemini wire: the profile whose facts hold for the other set of fields.
    pub other_fields: String,
    /// The rules of the `other_fields` profile that this provider is known not to apply.
    pub other_fields_waived: Vec<schemalect_normalizer::Feature>,
    /// On the Messages wire: how it is served.
    pub messages_method: MessagesMethod,
    /// On the Chat wire: the field for the most tokens to generate.
    pub length_field: String,
    /// On the Chat wire: whether a stream's usage has to be asked for with `stream_options`.
    pub usage_option: bool,
    /// Whether reasoning and its signatures go back with a tool call.
    pub reasoning: Reasoning,
    /// How its streams depart from OpenAI's.
    pub quirks: Vec<Quirk>,
    /// The conformance checks that it is known to fail, which then fail no run. `fields /type`
    /// stands for that check only at places that end so.
    pub known_departures: Vec<String>,
    /// On the Chat wire: the field for the seed.
    pub seed_field: String,
    /// The ids and the further fields of its replies, on each wire.
    pub replies: BTreeMap<Wire, ReplyForm>,
    /// Its error body, if not the wire's own: JSON with `"<message>"`, `"<type>"`, `"<code>"`,
    /// `"<param>"` and `"<status>"` in place of those values.
    pub error_body: String,
    /// What `<prefix>` stands for in a refusal of an output schema.
    pub output_prefix: String,
    /// What `<prefix>` stands for in a refusal of a tool's schema.
    pub tool_prefix: String,
}

impl Api {
    /// Whether a request can ask for structured output that is not enforced, with `strict: false`.
    pub fn has_output_flag(&self) -> bool {
        let is_openai = |wire: &Wire| matches!(wire, Wire::OpenaiChat | Wire::OpenaiResponses);
        self.strict_output
            && self.strict_tools == StrictTools::Flag
            && self.wires.iter().any(is_openai)
    }
}

impl Default for Api {
    fn default() -> Self {
        Api {
            wires: Vec::new(),
            base_url: String::new(),
            base_path: String::new(),
            base_url_variable: String::new(),
            sdk_path: String::new(),
            deployment_paths: false,
            default_publisher: String::new(),
            key_variable: String::new(),
            key_optional: false,
            key_header: String::new(),
            modes: Mode::ALL.to_vec(),
            strict_tools: StrictTools::Flag,
            strict_output: true,
            streams_schema: true,
            schema_in_prompt: false,
            openapi_fields: false,
            other_fields: String::new(),
            other_fields_waived: Vec::new(),
            messages_method: MessagesMethod::Messages,
            length_field: "max_tokens".to_owned(),
            usage_option: true,
            reasoning: Reasoning::Optional,
            quirks: Vec::new(),
            known_departures: Vec::new(),
            seed_field: "seed".to_owned(),
            replies: BTreeMap::new(),
            error_body: String::new(),
            output_prefix: String::new(),
            tool_prefix: String::new(),
        }
    }
}
