//! What sets one provider's replies apart from others on the same wire, for the mock to copy.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Fields that a provider adds to a part of a reply. They fill what the wire leaves out or `null`.
///
/// A string stands for a value if it is `<null>`, `<index>` (of the choice or the call),
/// `<request_id>`, `<input_tokens>`, `<output_tokens>`, `<reasoning_tokens>` or `<usage>`.
pub type ReplyFields = Map<String, Value>;

/// An `[api.replies.WIRE]` table of a profile.
///
/// In the form of an id, `<uuid>` stands for a UUID, and `<alnum:N>`, `<lower:N>`, `<hex:N>` and
/// `<digits:N>` for N such characters. An empty form means that of the wire's owner.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ReplyForm {
    /// The form of a reply's id.
    pub id: String,
    /// The form of a tool call's id. On the Gemini wire, calls have no id without it.
    pub call_id: String,
    /// On Responses: the form of an item's id, after `msg_`, `fc_` or `rs_`.
    pub item_id: String,
    /// The form of a request's id.
    pub request_id: String,
    /// On Chat: the field of reasoning that need not come back, if not `reasoning_content`.
    pub reasoning_field: String,
    /// On Chat: whether `include_usage` puts `usage: null` in the chunks that have no usage.
    pub null_usage: bool,
    /// On Chat: whether `include_usage` adds a chunk even after one with choices and usage.
    pub repeats_usage: bool,
    /// In a whole reply, and in each chunk or response object of a stream.
    pub body: ReplyFields,
    /// In a whole reply only.
    pub whole: ReplyFields,
    /// On Chat: in a stream's first chunk.
    pub first_chunk: ReplyFields,
    /// In a stream's chunks or response objects that have usage, on Chat and Responses.
    pub usage_chunk: ReplyFields,
    /// In each chunk or delta, unless the request sets `include_obfuscation` to `false`.
    pub padding: ReplyFields,
    /// In each choice or candidate.
    pub choice: ReplyFields,
    /// On Chat: in a whole message.
    pub message: ReplyFields,
    /// On Chat: in the delta that has the role.
    pub first_delta: ReplyFields,
    /// On Chat: in each tool call of a whole message.
    pub call: ReplyFields,
    /// On Responses: in a reasoning item.
    pub reasoning: ReplyFields,
    /// In the counts of tokens.
    pub usage: ReplyFields,
}
