//! The stream of Chat Completions, in which all the values of a choice end with its finish reason.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::{Event, Held, Outlet, Stream, objects_at};
use crate::wire::Call;
use crate::wire::chat_calls::CallJoiner;

#[derive(Debug, Default)]
pub(super) struct Chat {
    /// By the choice's index.
    open: BTreeMap<u64, Choice>,
    /// The first chunk without its choices, to copy if the stream has no finish reason.
    envelope: Value,
}

#[derive(Debug, Default)]
struct Choice {
    answer: Held,
    joiner: CallJoiner,
    calls: Vec<Call>,
    /// For each call, what a piece of it is known by: its latest `index`, or else its `id`.
    labels: Vec<Value>,
    /// The positions of the calls whose name has gone out.
    named: HashSet<usize>,
    /// The call of the older `functions`.
    function_call: Option<Held>,
}

impl Choice {
    /// Holds a delta's pieces. Gives the call that each of its `tool_calls` belongs to.
    fn hold(&mut self, delta: &mut Value, outlet: &Outlet) -> Vec<usize> {
        if outlet.has_output() {
            self.answer.take(delta.get_mut("content"));
            for part in objects_at(delta, "/content") {
                self.answer.take(part.get_mut("text"));
            }
        }
        if let Some(piece) = delta
            .get_mut("function_call")
            .filter(|piece| piece.is_object())
        {
            let held = self
                .function_call
                .get_or_insert_with(|| Held::of_call(&piece["name"]));
            held.take(piece.get_mut("arguments"));
            outlet.restore_name(piece.get_mut("name"), "");
        }
        let mut positions = Vec::new();
        for piece in objects_at(delta, "/tool_calls") {
            let position = self.joiner.add(piece, &mut self.calls);
            if position == self.labels.len() {
                let label = self.label_of(piece);
                self.labels.push(label);
            } else if !piece["index"].is_null() {
                self.labels[position]["index"] = piece["index"].clone();
            }
            positions.push(position);
            if let Some(Value::String(name)) = piece.pointer_mut("/function/name") {
                match outlet.mapping.tool("", name) {
                    Some(tool) => {
                        name.clone_from(&tool.name);
                        self.named.insert(position);
                    }
                    // It may be a part of a name, which then goes out whole with the arguments.
                    None => name.clear(),
                }
            }
            if let Some(arguments) = piece.pointer_mut("/function/arguments") {
                *arguments = "".into();
            }
        }
        positions
    }

    /// Some SDKs join a repeated id to the first, so an id goes out only where the index will not do.
    fn label_of(&mut self, piece: &Value) -> Value {
        let index = &piece["index"];
        if index.is_null() {
            return json!({"id": piece["id"]});
        }
        let Some(earlier) = self
            .labels
            .iter()
            .position(|label| label["index"] == *index)
        else {
            return json!({"index": index});
        };
        self.labels[earlier]["id"] = self.calls[earlier].id.as_str().into();
        json!({"index": index, "id": piece["id"]})
    }

    /// Puts the whole values into the choice's last delta. `positions` are those of its pieces.
    fn release(mut self, delta: &mut Value, positions: &[usize], outlet: &mut Outlet) {
        if !self.answer.text.is_empty() {
            let text = outlet.release(&self.answer);
            match &mut delta["content"] {
                Value::Array(parts) => parts.push(json!({"type": "text", "text": text})),
                content => *content = text.into(),
            }
        }
        if let Some(held) = &self.function_call {
            set_arguments(&mut delta["function_call"], outlet.release(held));
        }
        if self.calls.is_empty() {
            return;
        }
        self.joiner.finish(&mut self.calls);
        let mut pieces: Vec<Value> = objects_at(delta, "/tool_calls").map(Value::take).collect();
        for (position, (call, label)) in self.calls.into_iter().zip(self.labels).enumerate() {
            let held = Held {
                tool: Some(call.name),
                text: call.arguments,
                ..Held::default()
            };
            let place = positions
                .iter()
                .rposition(|&known| known == position)
                .unwrap_or_else(|| {
                    pieces.push(label);
                    pieces.len() - 1
                });
            let function = &mut pieces[place]["function"];
            set_arguments(function, outlet.release(&held));
            if !self.named.contains(&position) {
                function["name"] = held.tool.into();
                outlet.restore_name(function.get_mut("name"), "");
            }
        }
        delta["tool_calls"] = pieces.into();
    }
}

fn set_arguments(function: &mut Value, text: String) {
    if !function.is_object() {
        *function = json!({});
    }
    function["arguments"] = text.into();
}

impl Stream for Chat {
    fn edit(&mut self, event: &mut Event, outlet: &mut Outlet) {
        if self.envelope.is_null() && event.data["choices"][0].is_object() {
            let kept = ["id", "object", "created", "model"].into_iter();
            self.envelope = kept
                .filter_map(|key| Some((key, event.data.get(key)?.clone())))
                .collect();
        }
        for choice in objects_at(&mut event.data, "/choices") {
            let index = choice["index"].as_u64().unwrap_or(0);
            let is_last = choice["finish_reason"]
                .as_str()
                .is_some_and(|reason| !reason.is_empty());
            if is_last && !choice["delta"].is_object() {
                choice["delta"] = json!({});
            }
            let Some(delta) = choice.get_mut("delta") else {
                continue;
            };
            let open = self.open.entry(index).or_default();
            let positions = open.hold(delta, outlet);
            if is_last {
                std::mem::take(open).release(delta, &positions, outlet);
            }
        }
    }

    fn close(&mut self, outlet: &mut Outlet) {
        for (index, open) in std::mem::take(&mut self.open) {
            let mut delta = json!({});
            open.release(&mut delta, &[], outlet);
            if delta != json!({}) {
                let mut chunk = self.envelope.clone();
                chunk["choices"] = json!([{"index": index, "delta": delta, "finish_reason": null}]);
                outlet.send("", chunk);
            }
        }
    }
}
