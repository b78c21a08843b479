//! The tool calls and results of a conversation, as a provider checks them.

use std::collections::{BTreeMap, HashMap, VecDeque};

use schemalect_normalizer::Json;

use crate::Wire;
use crate::path::{field, has, text};

/// A call or a result.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mention<'a> {
    /// Its id or, on Gemini's wire, its tool's name.
    pub id: &'a str,
    /// The index of its message.
    pub message: usize,
}

/// What a request's messages show of tool calls.
#[derive(Clone, Debug, Default)]
pub(super) struct History<'a> {
    /// The calls that had no result when the next message came, or at the end.
    pub unanswered: Vec<Mention<'a>>,
    /// The results that answer no call.
    pub orphans: Vec<Mention<'a>>,
    /// The calls whose id another has in the same message, and in an earlier one.
    pub repeated: Vec<Mention<'a>>,
    pub reused: Vec<Mention<'a>>,
    /// The calls since the user last spoke that came back without their reasoning or signature.
    pub unsigned: Vec<Mention<'a>>,
    pub first_call: Option<Mention<'a>>,
    /// The calls that have no result yet, oldest first, by what their result will be known by.
    open: BTreeMap<Option<&'a str>, VecDeque<Mention<'a>>>,
    /// By a call's id: the index of the last message that has it.
    ids: HashMap<&'a str, usize>,
    /// The index of the message that is being read.
    message: usize,
    /// On Responses and Interactions: whether an item with reasoning has come.
    has_reasoning: bool,
}

/// Whether a call goes back with its reasoning or signature.
#[derive(Clone, Copy, PartialEq)]
enum Signature {
    Present,
    Missing,
}

impl Signature {
    fn present_if(is_signed: bool) -> Self {
        if is_signed {
            Signature::Present
        } else {
            Signature::Missing
        }
    }
}

/// The items of a list. Gemini takes one object for a list of one.
pub(super) fn items_of<'a>(
    json: Json<'a>,
    key: &str,
) -> impl Iterator<Item = Json<'a>> + Clone + use<'a> {
    let value = field(json, key);
    let single = matches!(value, Json::Object(_)).then_some(value);
    value.items().iter().copied().chain(single)
}

/// Whether a request builds on a conversation or a prompt that the provider keeps.
pub(super) fn continues_stored(body: Json) -> bool {
    [
        "previous_response_id",
        "previous_interaction_id",
        "conversation",
        "prompt",
        "promptVariables",
        "cachedContent",
        "thread/previous_message_id",
    ]
    .iter()
    .any(|key| has(body, key))
}

impl<'a> History<'a> {
    pub fn of(wire: Wire, body: Json<'a>) -> Self {
        let mut history = History::default();
        for (index, message) in items_of(body, wire.places().conversation).enumerate() {
            history.message = index;
            match wire {
                Wire::OpenaiChat | Wire::OllamaChat => history.read_chat(message),
                Wire::OpenaiResponses => history.read_responses(message),
                Wire::AnthropicMessages => history.read_anthropic(message),
                Wire::Gemini => history.read_gemini(message),
                Wire::GeminiInteractions => history.read_interactions(message),
                Wire::BedrockConverse => history.read_bedrock(message),
            }
        }
        history.close_open_calls();
        // The calls may be among the items that the provider keeps.
        let is_reference = |item: Json| text(item, "type") == "item_reference";
        if continues_stored(body) || items_of(body, "input").any(is_reference) {
            history.orphans.clear();
        }
        history
    }

    fn read_chat(&mut self, message: Json<'a>) {
        match text(message, "role") {
            "tool" => {
                // Some servers take a result with no id, for the next open call.
                let next_open = || {
                    self.open
                        .iter()
                        .find(|(_, calls)| !calls.is_empty())?
                        .0
                        .to_owned()
                };
                return self.add_result(field(message, "tool_call_id").as_str().or_else(next_open));
            }
            "user" => self.add_user_message(),
            _ => self.add_message(),
        }
        let signature = Signature::present_if(has(message, "reasoning_content"));
        for call in items_of(message, "tool_calls") {
            self.add_call(text(call, "id"), signature);
        }
    }

    fn read_responses(&mut self, item: Json<'a>) {
        match text(item, "type") {
            "reasoning" => self.has_reasoning = true,
            "function_call" => {
                // The provider looks for a call's reasoning by the id of its item.
                let is_signed = self.has_reasoning || !has(item, "id");
                self.add_call(text(item, "call_id"), Signature::present_if(is_signed));
            }
            "function_call_output" => self.add_result(Some(text(item, "call_id"))),
            // A result may come anywhere after its call, so a message leaves the calls open.
            _ if text(item, "role") == "user" => {
                self.unsigned.clear();
            }
            _ => {}
        }
    }

    fn read_interactions(&mut self, step: Json<'a>) {
        match text(step, "type") {
            "thought" => self.has_reasoning = true,
            "function_call" => {
                self.add_call(text(step, "id"), Signature::present_if(self.has_reasoning))
            }
            "function_result" => self.add_result(Some(text(step, "call_id"))),
            "user_input" => {
                self.has_reasoning = false;
                self.add_user_message();
            }
            _ => {}
        }
    }

    fn read_anthropic(&mut self, message: Json<'a>) {
        let blocks =
            |kind| items_of(message, "content").filter(move |&block| text(block, "type") == kind);
        let has_block = |kind| blocks(kind).next().is_some();
        for result in blocks("tool_result") {
            self.add_result(Some(text(result, "tool_use_id")));
        }
        // Only the user's message ends a turn, since the model's messages in a row count as one.
        if text(message, "role") == "user" && !has_block("tool_result") && !has_block("tool_use") {
            self.add_user_message();
        }
        let is_signed = blocks("thinking").any(|block| !text(block, "signature").is_empty())
            || has_block("redacted_thinking");
        for call in blocks("tool_use") {
            self.add_call(text(call, "id"), Signature::present_if(is_signed));
        }
    }

    fn read_gemini(&mut self, content: Json<'a>) {
        let parts = |kind| {
            let values = items_of(content, "parts").map(move |part| field(part, kind));
            values.filter(|value| !value.is_null())
        };
        let has_part = |kind| parts(kind).next().is_some();
        for _ in parts("functionResponse") {
            self.add_result(None);
        }
        if text(content, "role") != "model"
            && !has_part("functionResponse")
            && !has_part("functionCall")
        {
            self.add_user_message();
        }
        // Of parallel calls only the first has a signature, which counts for them all.
        let signature = Signature::present_if(has_part("thoughtSignature"));
        for call in parts("functionCall") {
            self.open_call(None, text(call, "name"), signature);
        }
    }

    fn read_bedrock(&mut self, message: Json<'a>) {
        let blocks = |kind| items_of(message, "content").filter_map(move |block| block.get(kind));
        // A tool that the provider runs itself needs no result.
        let is_hosted = |call: &Json| text(*call, "type") == "server_tool_use";
        let is_about_tools = blocks("toolResult")
            .chain(blocks("toolUse"))
            .next()
            .is_some();
        if text(message, "role") == "user" && !is_about_tools {
            self.add_user_message();
        }
        let signature = Signature::present_if(blocks("reasoningContent").next().is_some());
        for call in blocks("toolUse").filter(|call| !is_hosted(call)) {
            self.add_call(text(call, "toolUseId"), signature);
        }
        if text(message, "role") == "user" {
            for result in blocks("toolResult") {
                self.add_result(Some(text(result, "toolUseId")));
            }
        }
    }

    fn mention(&self, id: &'a str) -> Mention<'a> {
        Mention {
            id,
            message: self.message,
        }
    }

    fn add_call(&mut self, id: &'a str, signature: Signature) {
        self.open_call(Some(id), id, signature);
        match self.ids.insert(id, self.message) {
            Some(earlier) if earlier == self.message => self.repeated.push(self.mention(id)),
            Some(_) => self.reused.push(self.mention(id)),
            None => {}
        }
    }

    /// Without an `id`, as on Gemini's wire, a call is answered by the next result.
    fn open_call(&mut self, id: Option<&'a str>, name: &'a str, signature: Signature) {
        let call = self.mention(name);
        self.first_call.get_or_insert(call);
        self.open.entry(id).or_default().push_back(call);
        if signature == Signature::Missing {
            self.unsigned.push(call);
        }
    }

    fn add_result(&mut self, id: Option<&'a str>) {
        let answered = self.open.get_mut(&id).and_then(VecDeque::pop_front);
        if answered.is_none() && id.is_none_or(|id| !self.ids.contains_key(id)) {
            self.orphans.push(self.mention(id.unwrap_or_default()));
        }
    }

    fn close_open_calls(&mut self) {
        let open = std::mem::take(&mut self.open);
        self.unanswered.extend(open.into_values().flatten());
    }

    /// Adds a message that is no result. Any call that is still open stays unanswered.
    fn add_message(&mut self) {
        self.close_open_calls();
    }

    /// The user starts a new turn, and earlier calls no longer need their signatures.
    fn add_user_message(&mut self) {
        self.add_message();
        self.unsigned.clear();
    }
}
