//! Gemini's stream, in which calls come whole and the text ends with its candidate.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Event, OpenValue, Outlet, Stream, objects_at};
use crate::rewrite::mapping::Scope;

#[derive(Debug, Default)]
pub(super) struct Gemini {
    /// The answer, by the candidate's index.
    open: BTreeMap<u64, OpenValue>,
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
            let answer = self
                .open
                .entry(index)
                .or_insert_with(|| outlet.open_answer());
            for part in
                objects_at(candidate, "/content/parts").filter(|part| part["thought"] != true)
            {
                answer.edit(part.get_mut("text"));
            }
            if candidate["finishReason"].is_string()
                && let Some(answer) = self.open.remove(&index)
            {
                add_text(candidate, outlet.finish(answer));
            }
        }
    }

    fn close(&mut self, outlet: &mut Outlet) {
        for (index, answer) in std::mem::take(&mut self.open) {
            let rest = outlet.finish(answer);
            if !rest.is_empty() {
                let mut candidate = json!({"index": index});
                add_text(&mut candidate, rest);
                outlet.send("", json!({"candidates": [candidate]}));
            }
        }
    }
}

fn add_text(candidate: &mut Value, text: String) {
    if text.is_empty() {
        return;
    }
    match candidate.pointer_mut("/content/parts") {
        Some(Value::Array(parts)) => parts.push(json!({"text": text})),
        _ => candidate["content"] = json!({"role": "model", "parts": [{"text": text}]}),
    }
}
