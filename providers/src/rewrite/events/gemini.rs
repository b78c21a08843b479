//! Gemini's stream, in which calls come whole and the text ends with its candidate.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Event, Held, Outlet, Stream, objects_at};
use crate::rewrite::mapping::Scope;

#[derive(Debug, Default)]
pub(super) struct Gemini {
    /// The text so far, by the candidate's index.
    open: BTreeMap<u64, Held>,
}

impl Stream for Gemini {
    fn edit(&mut self, event: &mut Event, outlet: &mut Outlet) {
        let readings = outlet.mapping.restore_with(&mut event.data, Scope::Calls);
        outlet.readings.extend(readings);
        if !outlet.has_output() {
            return;
        }
        for candidate in objects_at(&mut event.data, "/candidates") {
            let index = candidate["index"].as_u64().unwrap_or(0);
            let held = self.open.entry(index).or_default();
            for part in
                objects_at(candidate, "/content/parts").filter(|part| part["thought"] != true)
            {
                held.take(part.get_mut("text"));
            }
            if candidate["finishReason"].is_string() {
                release(index, &std::mem::take(held), outlet);
            }
        }
    }

    fn close(&mut self, outlet: &mut Outlet) {
        for (index, held) in std::mem::take(&mut self.open) {
            release(index, &held, outlet);
        }
    }
}

fn release(index: u64, held: &Held, outlet: &mut Outlet) {
    if !held.text.is_empty() {
        let content: Value = json!({"role": "model", "parts": [{"text": outlet.release(held)}]});
        outlet.send(
            "",
            json!({"candidates": [{"content": content, "index": index}]}),
        );
    }
}
