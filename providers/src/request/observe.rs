//! Seeing where a request breaks a [`RequestRule`]. A profile's facts say whether that matters.

use std::collections::HashSet;

use schemalect_normalizer::Json;

use super::asked::{choice_path, json_mode_setting};
use super::history::{Mention, continues_stored, items_of};
use super::slots::ListKind;
use super::{Circumstances, RequestBody, Slot, SlotKind, ToolChoice, ToolForm};
use crate::path::{field, has, places, text};
use crate::{Api, Reasoning, RequestRule, Wire};

/// One place where a rule is broken.
pub(super) struct Observation<'a> {
    pub rule: RequestRule,
    pub location: String,
    /// The name or id concerned, or the cause; may be empty.
    pub word: &'a str,
}

impl Observation<'_> {
    pub fn message(&self) -> String {
        match self.word {
            "" => self.rule.summary().to_owned(),
            word => format!("{}: `{word}`", self.rule.summary()),
        }
    }
}

pub(super) fn observe<'a>(
    request: &RequestBody<'a>,
    api: &Api,
    circumstances: Circumstances,
) -> Vec<Observation<'a>> {
    let mut observer = Observer {
        request,
        seen: Vec::new(),
    };
    observer.tools();
    observer.tool_choice();
    observer.output();
    observer.messages();
    observer.calls();
    observer.reasoning(api.reasoning, circumstances);
    observer.seen
}

struct Observer<'r, 'a> {
    request: &'r RequestBody<'a>,
    seen: Vec<Observation<'a>>,
}

impl<'r, 'a> Observer<'r, 'a> {
    fn add(&mut self, rule: RequestRule, location: String, word: &'a str) {
        self.seen.push(Observation {
            rule,
            location,
            word,
        });
    }

    /// Adds an observation at a field, if the request has that field.
    fn add_at(&mut self, rule: RequestRule, path: &'static str) {
        for place in places(self.request.json, &[path]) {
            self.add(rule, place.pointer, "");
        }
    }

    fn add_at_message(&mut self, rule: RequestRule, index: usize, word: &'a str) {
        let key = self.request.wire.places().conversation;
        self.add(rule, format!("/{key}/{index}"), word);
    }

    fn add_mentions(
        &mut self,
        rule: RequestRule,
        mentions: impl IntoIterator<Item = &'r Mention<'a>>,
    ) {
        for mention in mentions {
            self.add_at_message(rule, mention.message, mention.id);
        }
    }

    fn functions(&self) -> impl Iterator<Item = &'r Slot<'a>> + use<'r, 'a> {
        self.request.slots_of_kind(SlotKind::Tool)
    }

    /// What the provider keeps may have tools too.
    fn may_have_tools(&self) -> bool {
        continues_stored(self.request.json)
            || self
                .request
                .slots
                .iter()
                .any(|slot| slot.kind != SlotKind::Output)
    }

    fn tools(&mut self) {
        let wire = self.request.wire;
        for slot in &self.request.slots {
            let is_in_form = match (slot.kind, slot.list.kind) {
                (SlotKind::Output, _) => true,
                // Gemini and Bedrock name a hosted tool by its key, and the others by its `type`.
                (SlotKind::Hosted, _) => {
                    has(slot.entry.value, "type")
                        != matches!(wire, Wire::Gemini | Wire::BedrockConverse)
                }
                (SlotKind::Malformed(_), _) => false,
                (SlotKind::Tool, ListKind::Functions) => {
                    wire == Wire::OpenaiChat && slot.form.is_none()
                }
                (SlotKind::Tool, _) => slot.form == Some(ToolForm::from(wire).as_read()),
            };
            if !is_in_form {
                self.add(RequestRule::ToolForm, slot.entry.pointer.clone(), slot.name);
            }
        }
        if let Some(first) = self.functions().next() {
            self.add(RequestRule::FunctionTools, first.entry.pointer.clone(), "");
        }
        let is_strict = |tool: &&Slot| tool.flag() == Some(true);
        for tool in self.functions().filter(is_strict) {
            self.add(
                RequestRule::StrictFlag,
                format!("{}/strict", tool.holder.pointer),
                "",
            );
        }
        if self.functions().any(|tool| is_strict(&tool)) {
            for tool in self.functions().filter(|tool| !is_strict(tool)) {
                self.add(RequestRule::MixedStrictness, tool.name_pointer(), tool.name);
            }
        }
    }

    fn tool_choice(&mut self) {
        let request = self.request;
        let path = choice_path(request.wire);
        if matches!(request.choice(), ToolChoice::Any | ToolChoice::Tool(_)) {
            self.add_at(RequestRule::ForcedTool, path);
            if !self.may_have_tools() {
                self.add_at(RequestRule::ChoiceWithoutTools, path);
            }
        }
        let chosen = places(request.json, request.wire.places().chosen_names);
        // An MCP server that the provider calls, or an earlier response, may bring further tools.
        if chosen.is_empty() || has(request.json, "mcp_servers") || continues_stored(request.json) {
            return;
        }
        let names: HashSet<&str> = request.slots.iter().map(|slot| slot.name).collect();
        for place in chosen {
            if let Some(name) = place.value.as_str().filter(|name| !names.contains(name)) {
                self.add(RequestRule::UnknownToolChoice, place.pointer, name);
            }
        }
    }

    fn output(&mut self) {
        let request = self.request;
        let output = request.slots_of_kind(SlotKind::Output).next();
        if let Some(output) = output {
            self.add(RequestRule::OutputSchema, output.pointer.clone(), "");
            if output.form != Some(request.wire.into()) {
                self.add(RequestRule::OutputForm, output.pointer.clone(), "");
            }
            if output.has_illegal_output_name() {
                self.add(RequestRule::OutputName, output.name_pointer(), output.name);
            }
        } else if let Some((path, _)) =
            json_mode_setting(request.wire).filter(|_| request.is_json_mode())
        {
            self.add_at(RequestRule::JsonMode, path);
            if !continues_stored(request.json)
                && !says_json(field(request.json, request.wire.places().conversation))
            {
                self.add_at(RequestRule::JsonWord, path);
            }
        }
        if let Some(first) = self.functions().next()
            && (output.is_some() || request.is_json_mode())
        {
            self.add(
                RequestRule::ToolsWithOutput,
                first.entry.pointer.clone(),
                "",
            );
        }
    }

    fn messages(&mut self) {
        let body = self.request.json;
        let key = self.request.wire.places().conversation;
        if matches!(field(body, key), Json::Null | Json::Array([])) && !continues_stored(body) {
            self.add(RequestRule::NoMessages, format!("/{key}"), "");
        }
        let messages = field(body, key).items();
        for (index, pair) in messages.windows(2).enumerate() {
            let [earlier, later] = [pair[0], pair[1]];
            if text(earlier, "role") == "assistant" && text(later, "role") == "system" {
                self.add_at_message(RequestRule::LateSystemMessage, index + 1, "");
            }
            // The provider finds the item that followed by its id.
            if text(earlier, "type") == "reasoning"
                && has(earlier, "id")
                && has(later, "role")
                && !has(later, "id")
            {
                self.add_at_message(RequestRule::StrandedReasoning, index, text(earlier, "id"));
            }
        }
        if messages
            .last()
            .is_some_and(|&last| text(last, "role") == "assistant")
        {
            self.add_at_message(RequestRule::Prefill, messages.len() - 1, "");
        }
    }

    fn calls(&mut self) {
        let history = &self.request.history;
        self.add_mentions(RequestRule::UnansweredCall, &history.unanswered);
        self.add_mentions(RequestRule::ResultWithoutCall, &history.orphans);
        self.add_mentions(RequestRule::RepeatedCallId, &history.repeated);
        self.add_mentions(RequestRule::ReusedCallId, &history.reused);
        if !self.may_have_tools() {
            self.add_mentions(RequestRule::CallsWithoutTools, &history.first_call);
        }
    }

    fn reasoning(&mut self, reasoning: Reasoning, circumstances: Circumstances) {
        let request = self.request;
        // Only Gemini signs every call. Elsewhere a body does not show that there was reasoning.
        let signs_all = request.wire == Wire::Gemini && reasoning == Reasoning::Required;
        let unsigned = request.history.unsigned.iter();
        let was_signed = |call: &&Mention| signs_all || (circumstances.was_signed)(call.id);
        self.add_mentions(RequestRule::UnsignedCall, unsigned.filter(was_signed));
        if reasoning == Reasoning::Forbidden {
            for (index, message) in items_of(request.json, "messages").enumerate() {
                if message.get("reasoning_content").is_some() {
                    self.add_at_message(RequestRule::ReturnedReasoning, index, "");
                }
            }
        }
    }
}

/// Whether any string in a value has the word, in any case.
fn says_json(value: Json) -> bool {
    match value {
        Json::String(text) => text
            .as_bytes()
            .windows(4)
            .any(|letters| letters.eq_ignore_ascii_case(b"json")),
        Json::Array(items) => items.iter().any(|&item| says_json(item)),
        Json::Object(members) => members.iter().any(|&(_, member)| says_json(member)),
        Json::Null | Json::Bool(_) | Json::Number(_) => false,
    }
}
