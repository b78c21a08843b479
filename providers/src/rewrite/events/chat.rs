//! The stream of Chat Completions, in which all the values of a choice end with its finish reason.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use super::{Event, OpenValue, Outlet, Stream, objects_at};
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
    answer: Option<OpenValue>,
    joiner: CallJoiner,
    calls: Vec<Call>,
    /// For each call, what has gone out of it.
    progress: Vec<Progress>,
    /// The call of the older `functions`.
    function_call: Option<OpenValue>,
}

#[derive(Debug)]
struct Progress {
    /// What a piece of the call is known by: its latest `index`, or else its `id`.
    label: Value,
    /// `None` until the call's name has gone out.
    arguments: Option<OpenValue>,
    /// How many bytes of the call's arguments that has been given.
    bytes_read: usize,
}

impl Choice {
    /// Edits a delta's pieces. Gives the call that each of its `tool_calls` belongs to.
    fn edit(&mut self, delta: &mut Value, outlet: &mut Outlet) -> Vec<usize> {
        if outlet.has_output() {
            let answer = self.answer.get_or_insert_with(|| outlet.open_answer());
            answer.edit(delta.get_mut("content"));
            for part in objects_at(delta, "/content") {
                answer.edit(part.get_mut("text"));
            }
        }
        if let Some(piece) = delta
            .get_mut("function_call")
            .filter(|piece| piece.is_object())
        {
            let name = piece["name"].as_str().unwrap_or_default();
            let call = self
                .function_call
                .get_or_insert_with(|| outlet.open_call("", name));
            call.edit(piece.get_mut("arguments"));
            outlet.restore_name(piece.get_mut("name"), "");
        }
        let mut positions = Vec::new();
        let Some(Value::Array(pieces)) = delta.get_mut("tool_calls") else {
            return positions;
        };
        for mut piece in std::mem::take(pieces) {
            let position = if piece.is_object() {
                self.join(&piece)
            } else {
                continue;
            };
            if let Some(earlier) = self.empty_arguments_before(position) {
                pieces.push(earlier);
                positions.push(position - 1);
            }
            self.edit_call(position, &mut piece, outlet);
            pieces.push(piece);
            positions.push(position);
        }
        positions
    }

    /// The joiner holds arguments of `{}` back, since some servers send the real ones after that. SDKs
    /// parse a call as soon as the next one starts, so this gives them then, as a piece.
    fn empty_arguments_before(&mut self, position: usize) -> Option<Value> {
        let earlier = position.checked_sub(1)?;
        if position + 1 < self.calls.len() || !self.calls[earlier].arguments.is_empty() {
            return None;
        }
        self.joiner.finish(&mut self.calls[..position]);
        let text = Some(self.read_on(earlier)).filter(|text| !text.is_empty())?;
        let mut piece = self.progress[earlier].label.clone();
        add_arguments(&mut piece["function"], &text);
        Some(piece)
    }

    /// Adds a piece to its call, and gives that call's position.
    fn join(&mut self, piece: &Value) -> usize {
        let position = self.joiner.add(piece, &mut self.calls);
        if position == self.progress.len() {
            let label = self.label_of(piece);
            self.progress.push(Progress {
                label,
                arguments: None,
                bytes_read: 0,
            });
        } else if !piece["index"].is_null() {
            self.progress[position].label["index"] = piece["index"].clone();
        }
        position
    }

    fn edit_call(&mut self, position: usize, piece: &mut Value, outlet: &mut Outlet) {
        if let Some(name @ Value::String(_)) = piece.pointer_mut("/function/name") {
            let wire_name = &self.calls[position].name;
            // A name that no tool has may be the start of one, so it waits for the arguments.
            if outlet.mapping.tool("", wire_name).is_some() && name != "" {
                *name = self.open_arguments(position, outlet);
            } else {
                *name = "".into();
            }
        }
        if piece.pointer("/function/arguments").is_some() {
            let progress = &self.progress[position];
            if progress.arguments.is_none()
                && !self.calls[position].arguments.is_empty()
                && !self.calls[position].name.is_empty()
            {
                piece["function"]["name"] = self.open_arguments(position, outlet);
            }
            piece["function"]["arguments"] = self.read_on(position).into();
        }
    }

    /// Starts on a call's arguments if that has not been done, and gives its name as written.
    fn open_arguments(&mut self, position: usize, outlet: &mut Outlet) -> Value {
        let wire_name = &self.calls[position].name;
        let arguments = &mut self.progress[position].arguments;
        arguments.get_or_insert_with(|| outlet.open_call("", wire_name));
        let mut name = Value::from(&**wire_name);
        outlet.restore_name(Some(&mut name), "");
        name
    }

    /// The text that can go out for what a call's arguments have gained.
    fn read_on(&mut self, position: usize) -> String {
        let (call, progress) = (&self.calls[position], &mut self.progress[position]);
        let Some(arguments) = &mut progress.arguments else {
            return String::new();
        };
        let start = std::mem::replace(&mut progress.bytes_read, call.arguments.len());
        arguments.push(&call.arguments[start..])
    }

    /// Some SDKs join a repeated id to the first, so an id goes out only where the index will not do.
    fn label_of(&mut self, piece: &Value) -> Value {
        let index = &piece["index"];
        if index.is_null() {
            return json!({"id": piece["id"]});
        }
        let mut labels = self.progress.iter().map(|progress| &progress.label);
        let Some(earlier) = labels.position(|label| label["index"] == *index) else {
            return json!({"index": index});
        };
        self.progress[earlier].label["id"] = self.calls[earlier].id.as_str().into();
        json!({"index": index, "id": piece["id"]})
    }

    /// Puts the rest of each value into the choice's last delta. `positions` are those of its pieces.
    fn finish(mut self, delta: &mut Value, positions: &[usize], outlet: &mut Outlet) {
        let rest = self.answer.take().map(|answer| outlet.finish(answer));
        if let Some(rest) = rest.filter(|rest| !rest.is_empty()) {
            match &mut delta["content"] {
                Value::Array(parts) => parts.push(json!({"type": "text", "text": rest})),
                Value::String(text) => *text += &rest,
                content => *content = rest.into(),
            }
        }
        let rest = self.function_call.take().map(|call| outlet.finish(call));
        if let Some(rest) = rest.filter(|rest| !rest.is_empty()) {
            add_arguments(&mut delta["function_call"], &rest);
        }
        self.joiner.finish(&mut self.calls);
        for position in 0..self.calls.len() {
            // A custom tool's call has no function.
            if self.calls[position].name.is_empty() && self.calls[position].arguments.is_empty() {
                continue;
            }
            let is_named = self.progress[position].arguments.is_some();
            let name = self.open_arguments(position, outlet);
            let mut rest = self.read_on(position);
            rest.extend(
                self.progress[position]
                    .arguments
                    .take()
                    .map(|value| outlet.finish(value)),
            );
            if is_named && rest.is_empty() {
                continue;
            }
            let mut pieces: Vec<Value> =
                objects_at(delta, "/tool_calls").map(Value::take).collect();
            let place = positions
                .iter()
                .rposition(|&known| known == position)
                .unwrap_or_else(|| {
                    pieces.push(self.progress[position].label.take());
                    pieces.len() - 1
                });
            add_arguments(&mut pieces[place]["function"], &rest);
            if !is_named {
                pieces[place]["function"]["name"] = name;
            }
            delta["tool_calls"] = pieces.into();
        }
    }
}

fn add_arguments(function: &mut Value, text: &str) {
    if !function.is_object() {
        *function = json!({});
    }
    let earlier = function["arguments"].as_str().unwrap_or_default();
    function["arguments"] = format!("{earlier}{text}").into();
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
            let positions = open.edit(delta, outlet);
            if is_last {
                std::mem::take(open).finish(delta, &positions, outlet);
            }
        }
    }

    fn close(&mut self, outlet: &mut Outlet) {
        for (index, open) in std::mem::take(&mut self.open) {
            let mut delta = json!({});
            open.finish(&mut delta, &[], outlet);
            if delta != json!({}) {
                let mut chunk = self.envelope.clone();
                chunk["choices"] = json!([{"index": index, "delta": delta, "finish_reason": null}]);
                outlet.send("", chunk);
            }
        }
    }
}
