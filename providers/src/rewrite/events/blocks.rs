//! The streams of Anthropic, Bedrock and Interactions, in which each numbered block ends with an event.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Event, OpenValue, Outlet, Stream};
use crate::rewrite::mapping::Scope;

/// How one of these wires spells its blocks.
#[derive(Debug)]
pub(super) struct Spelling {
    index: &'static str,
    /// The JSON Pointers of a call's start, and of the pieces.
    call: &'static str,
    arguments: &'static str,
    /// The `type` of a call, and the key of its arguments where it starts.
    call_type: &'static str,
    input: &'static str,
    /// The `type` of a block of text, which may start with text of its own, or in its parts.
    text_type: &'static str,
    /// The key of a whole reply's blocks.
    list: &'static str,
    /// The names of the events.
    delta: &'static str,
    stop: &'static str,
    /// The event with a piece of a call's arguments, and with one of text.
    arguments_piece: fn(u64, String) -> Value,
    text_piece: fn(u64, String) -> Value,
}

pub(super) const ANTHROPIC: Spelling = Spelling {
    index: "index",
    call: "/content_block",
    arguments: "/delta/partial_json",
    call_type: "tool_use",
    input: "input",
    text_type: "text",
    list: "content",
    delta: "content_block_delta",
    stop: "content_block_stop",
    arguments_piece: |index, text| {
        let delta = json!({"type": "input_json_delta", "partial_json": text});
        json!({"type": "content_block_delta", "index": index, "delta": delta})
    },
    text_piece: |index, text| {
        let delta = json!({"type": "text_delta", "text": text});
        json!({"type": "content_block_delta", "index": index, "delta": delta})
    },
};

pub(super) const INTERACTIONS: Spelling = Spelling {
    index: "index",
    call: "/step",
    arguments: "/delta/arguments",
    call_type: "function_call",
    input: "arguments",
    text_type: "model_output",
    list: "steps",
    delta: "step.delta",
    stop: "step.stop",
    arguments_piece: |index, text| {
        let delta = json!({"type": "arguments_delta", "arguments": text});
        json!({"index": index, "delta": delta, "event_type": "step.delta"})
    },
    text_piece: |index, text| {
        let delta = json!({"type": "text", "text": text});
        json!({"index": index, "delta": delta, "event_type": "step.delta"})
    },
};

pub(super) const BEDROCK: Spelling = Spelling {
    index: "contentBlockIndex",
    call: "/start/toolUse",
    arguments: "/delta/toolUse/input",
    delta: "contentBlockDelta",
    stop: "contentBlockStop",
    arguments_piece: |index, text| json!({"contentBlockIndex": index, "delta": {"toolUse": {"input": text}}}),
    text_piece: |index, text| json!({"contentBlockIndex": index, "delta": {"text": text}}),
    ..ANTHROPIC
};

#[derive(Debug)]
pub(super) struct Blocks {
    spelling: &'static Spelling,
    open: BTreeMap<u64, OpenValue>,
}

impl Blocks {
    pub fn new(spelling: &'static Spelling) -> Self {
        Blocks {
            spelling,
            open: BTreeMap::new(),
        }
    }

    fn start(&mut self, index: u64, block: &mut Value, outlet: &mut Outlet) {
        let spelling = self.spelling;
        let is_call = block["name"].is_string()
            && (block["type"].is_null() || block["type"] == spelling.call_type);
        // A call that code made, and any other kind of block, comes whole.
        let is_whole = block[spelling.input]
            .as_object()
            .is_some_and(|input| !input.is_empty());
        if is_call && !is_whole {
            let name = block["name"].as_str().unwrap_or_default();
            self.open.insert(index, outlet.open_call("", name));
            outlet.restore_name(block.get_mut("name"), "");
        } else if block["type"] == spelling.text_type && outlet.has_output() {
            let answer = self
                .open
                .entry(index)
                .or_insert_with(|| outlet.open_answer());
            answer.edit(block.get_mut("text"));
            for part in block
                .get_mut("content")
                .and_then(Value::as_array_mut)
                .into_iter()
                .flatten()
            {
                answer.edit(part.get_mut("text"));
            }
        } else {
            let mut message = json!({spelling.list: [block.take()]});
            let readings = outlet.mapping.restore_with(&mut message, Scope::Calls);
            outlet.readings.extend(readings);
            *block = message[spelling.list][0].take();
        }
    }

    fn finish(&self, index: u64, value: OpenValue, outlet: &mut Outlet) {
        let piece = if value.is_call() {
            self.spelling.arguments_piece
        } else {
            self.spelling.text_piece
        };
        let text = outlet.finish(value);
        if !text.is_empty() {
            outlet.send(self.spelling.delta, piece(index, text));
        }
    }
}

impl Stream for Blocks {
    fn edit(&mut self, event: &mut Event, outlet: &mut Outlet) {
        let spelling = self.spelling;
        let data = &mut event.data;
        let Some(index) = data[spelling.index].as_u64() else {
            // Anthropic's first event may hold whole blocks.
            if let Some(message) = data.get_mut("message") {
                let readings = outlet.mapping.restore_with(message, Scope::Calls);
                outlet.readings.extend(readings);
            } else if let Some(interaction) = data
                .get_mut("interaction")
                .filter(|whole| whole["steps"].is_array())
            {
                // It repeats steps that have been read.
                outlet
                    .mapping
                    .restore_with(interaction, Scope::CallsAndText);
            }
            return;
        };
        if event.name == spelling.stop
            || data["type"] == spelling.stop
            || data["event_type"] == spelling.stop
        {
            if let Some(value) = self.open.remove(&index) {
                self.finish(index, value, outlet);
            }
        } else if let Some(block) = data.pointer_mut(spelling.call) {
            self.start(index, block, outlet);
        } else if data["delta"]["text"].is_string() && outlet.has_output() {
            self.open
                .entry(index)
                .or_insert_with(|| outlet.open_answer())
                .edit(data.pointer_mut("/delta/text"));
        } else if let Some(value) = self.open.get_mut(&index) {
            value.edit(data.pointer_mut(spelling.arguments));
        }
    }

    fn close(&mut self, outlet: &mut Outlet) {
        for (index, value) in std::mem::take(&mut self.open) {
            self.finish(index, value, outlet);
        }
    }
}
