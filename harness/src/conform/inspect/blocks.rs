//! What the wires of Anthropic, Bedrock and Interactions share: numbered blocks, and one word for calls.

use std::collections::HashMap;

use super::part::Part;
use crate::conform::Check;

/// Checks the stop reason under `key` against whether there are calls.
pub(super) fn finish_for_calls(holder: &Part, key: &str, has_calls: bool) {
    match holder.text(key) {
        "end_turn" if has_calls => holder.get(key).fail(Check::FinishForCalls, "\"tool_use\""),
        "tool_use" if !has_calls => {
            holder
                .get(key)
                .fail(Check::FinishForCalls, "\"end_turn\", as no tool is called");
        }
        _ => {}
    }
}

/// The blocks of a stream.
pub(super) struct Blocks {
    /// The key of a block's index in an event.
    index_key: &'static str,
    /// By a block's index: its type while it is open, and then `None`.
    types: HashMap<u64, Option<String>>,
    pub has_calls: bool,
}

impl Blocks {
    pub fn new(index_key: &'static str) -> Self {
        Blocks {
            index_key,
            types: HashMap::new(),
            has_calls: false,
        }
    }

    pub fn open(&mut self, event: &Part, block_type: &str) {
        event.needs_value(Check::Index, self.index_key, self.types.len());
        self.types
            .insert(event.count(self.index_key), Some(block_type.to_owned()));
    }

    /// Whether the event is of a block that has not come yet.
    pub fn is_new(&self, event: &Part) -> bool {
        !self.types.contains_key(&event.count(self.index_key))
    }

    /// The type of the event's block, which has to be open.
    pub fn type_of(&self, event: &Part) -> Option<&str> {
        let index = event.value[self.index_key].as_u64();
        let open = index.and_then(|index| self.types.get(&index)?.as_deref());
        match (index, open) {
            (None, _) => event
                .get(self.index_key)
                .fail(Check::Index, "the block's index"),
            (_, None) => event.fail(Check::EventOrder, "an event of a block that is open"),
            _ => {}
        }
        open
    }

    pub fn close(&mut self, event: &Part) {
        if self.type_of(event).is_some() {
            self.types.insert(event.count(self.index_key), None);
        }
    }

    /// Before the event with the stop reason, each block needs its `stop_event`.
    pub fn needs_all_closed(&self, event: &Part, stop_event: &str) {
        if self.types.values().any(Option::is_some) {
            event.fail(
                Check::EventOrder,
                format!("`{stop_event}` for each block before it"),
            );
        }
    }
}

/// How far a stream has come through the events that it has once each.
pub(super) struct Stages {
    names: [&'static str; 3],
    passed: usize,
}

impl Stages {
    pub fn new(names: [&'static str; 3]) -> Self {
        Stages { names, passed: 0 }
    }

    /// Takes an event. Any that is none of the three belongs between the first and the second.
    pub fn read(&mut self, event: &Part, name: &str) {
        let stage = self.names.iter().position(|&known| known == name);
        match self.names.get(self.passed) {
            None => event.fail(
                Check::Terminator,
                format!("nothing after `{}`", self.names[2]),
            ),
            Some(next) if stage.unwrap_or(1) != self.passed => {
                event.fail(Check::EventOrder, format!("`{next}`"))
            }
            Some(_) => {}
        }
        self.passed = self.passed.max(stage.map_or(0, |stage| stage + 1));
    }

    /// The last event, if it has not come.
    pub fn missing_end(&self) -> Option<String> {
        (self.passed < self.names.len()).then(|| format!("`{}`", self.names[2]))
    }
}
