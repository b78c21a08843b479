//! The stream of Responses, which sends each value in pieces and then repeats it whole.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde_json::{Value, json};

use super::{Event, OpenValue, Outlet, Stream, objects_at};
use crate::rewrite::mapping::Scope;

const ARGUMENTS_PIECE: &str = "response.function_call_arguments.delta";
const TEXT_PIECE: &str = "response.output_text.delta";

#[derive(Debug, Default)]
pub(super) struct Responses {
    /// The items that hold a value, by `output_index`.
    items: BTreeMap<u64, Item>,
    /// The indexes of the items whose value has been read.
    read: HashSet<u64>,
    /// How many events were added, by which the later ones are renumbered.
    added: u64,
    next_number: u64,
}

#[derive(Debug, Default)]
struct Item {
    /// The tool's wire name; `None` for a message.
    tool: Option<String>,
    namespace: String,
    open: Option<Pieces>,
    /// What went out for each text that came. An event that repeats the one has to repeat the other.
    sent_for: HashMap<String, String>,
}

/// A value whose pieces are passing.
#[derive(Debug)]
struct Pieces {
    value: OpenValue,
    came: String,
    sent: String,
    /// Its latest event. The rest of the value goes out in a copy of it.
    event: Value,
}

impl Item {
    fn open_value(&self, outlet: &mut Outlet) -> OpenValue {
        match &self.tool {
            Some(name) => outlet.open_call(&self.namespace, name),
            None => outlet.open_answer(),
        }
    }

    fn edit_piece(&mut self, piece: Option<&mut Value>, outlet: &mut Outlet) {
        let Some(Value::String(piece)) = piece.filter(|piece| *piece != "") else {
            return;
        };
        let mut open = self.open.take().unwrap_or_else(|| Pieces {
            value: self.open_value(outlet),
            came: String::new(),
            sent: String::new(),
            event: Value::Null,
        });
        open.came += piece;
        *piece = open.value.push(piece);
        open.sent += piece;
        self.open = Some(open);
    }

    /// Takes back a value that an event repeats whole. It has been read, or will be with its item.
    fn restore_repeated(&self, value: Option<&mut Value>, outlet: &mut Outlet) {
        let Some(Value::String(text)) = value else {
            return;
        };
        *text = self.sent_for.get(text).cloned().unwrap_or_else(|| {
            let mut value = self.open_value(outlet);
            value.push(text) + &value.finish(&outlet.mapping).0
        });
    }
}

impl Responses {
    fn start(&mut self, index: u64, added: &mut Value, outlet: &mut Outlet) {
        let mut item = Item::default();
        if added["type"] == "function_call" {
            item.tool = Some(added["name"].as_str().unwrap_or_default().to_owned());
            added["namespace"]
                .as_str()
                .unwrap_or_default()
                .clone_into(&mut item.namespace);
            outlet.restore_name(added.get_mut("name"), &item.namespace);
            // Some servers give whole arguments here, and no pieces.
            if added["arguments"] != "" {
                item.restore_repeated(added.get_mut("arguments"), outlet);
            }
        } else if added["type"] != "message"
            || added["phase"] == "commentary"
            || !outlet.has_output()
        {
            return;
        }
        self.items.insert(index, item);
    }

    /// Ends an item's open value, and sends its rest as one more piece.
    fn flush(&mut self, index: u64, outlet: &mut Outlet) {
        let Some(item) = self.items.get_mut(&index) else {
            return;
        };
        let Some(Pieces {
            value,
            came,
            sent,
            mut event,
        }) = item.open.take()
        else {
            return;
        };
        let name = if value.is_call() {
            ARGUMENTS_PIECE
        } else {
            TEXT_PIECE
        };
        let rest = outlet.finish(value);
        item.sent_for.insert(came, sent + &rest);
        self.read.insert(index);
        if rest.is_empty() {
            return;
        }
        event["delta"] = rest.into();
        if event["sequence_number"].is_u64() {
            event["sequence_number"] = self.next_number.into();
            self.next_number = self.next_number.saturating_add(1);
            self.added += 1;
        }
        outlet.send(name, event);
    }

    fn restore_repeated(&self, index: u64, value: Option<&mut Value>, outlet: &mut Outlet) {
        if let Some(item) = self.items.get(&index) {
            item.restore_repeated(value, outlet);
        }
    }

    fn restore_item(&mut self, index: u64, whole: &mut Value, outlet: &mut Outlet) {
        let is_call = whole["type"] == "function_call";
        if !is_call && (whole["type"] != "message" || whole["phase"] == "commentary") {
            return;
        }
        let streamed = self
            .items
            .get(&index)
            .filter(|item| !item.sent_for.is_empty());
        match streamed {
            Some(item) if is_call && item.tool.as_deref() == whole["name"].as_str() => {
                item.restore_repeated(whole.get_mut("arguments"), outlet);
                outlet.restore_name(whole.get_mut("name"), &item.namespace);
            }
            Some(item) if !is_call && item.tool.is_none() => {
                for part in objects_at(whole, "/content") {
                    item.restore_repeated(part.get_mut("text"), outlet);
                }
            }
            _ => {
                let mut response = json!({"output": [whole.take()]});
                let readings = outlet.mapping.restore(&mut response);
                *whole = response["output"][0].take();
                if self.read.insert(index) {
                    outlet.readings.extend(readings);
                }
            }
        }
    }
}

impl Stream for Responses {
    fn edit(&mut self, event: &mut Event, outlet: &mut Outlet) {
        let data = &mut event.data;
        let index = data["output_index"].as_u64().unwrap_or(0);
        let kind = data["type"].as_str().unwrap_or_default().to_owned();
        match kind.as_str() {
            "response.output_item.added" => self.start(index, &mut data["item"], outlet),
            ARGUMENTS_PIECE | TEXT_PIECE => {
                if let Some(item) = self.items.get_mut(&index) {
                    item.edit_piece(data.get_mut("delta"), outlet);
                    if let Some(open) = &mut item.open {
                        open.event.clone_from(data);
                    }
                }
            }
            "response.function_call_arguments.done" => {
                self.flush(index, outlet);
                self.restore_repeated(index, data.get_mut("arguments"), outlet);
                let namespace = self.items.get(&index).map_or("", |item| &item.namespace);
                outlet.restore_name(data.get_mut("name"), namespace);
            }
            "response.output_text.done" => {
                self.flush(index, outlet);
                self.restore_repeated(index, data.get_mut("text"), outlet);
            }
            "response.content_part.done" => {
                self.restore_repeated(index, data.pointer_mut("/part/text"), outlet)
            }
            "response.output_item.done" => {
                self.flush(index, outlet);
                self.restore_item(index, &mut data["item"], outlet);
            }
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.close(outlet);
                for (index, item) in (0..).zip(objects_at(data, "/response/output")) {
                    self.restore_item(index, item, outlet);
                }
            }
            _ => {}
        }
        if let Some(response) = data.get_mut("response") {
            outlet.mapping.restore_with(response, Scope::Names);
        }
        if let Some(number) = data["sequence_number"].as_u64() {
            let number = number.saturating_add(self.added);
            data["sequence_number"] = number.into();
            self.next_number = number.saturating_add(1);
        }
    }

    fn close(&mut self, outlet: &mut Outlet) {
        for index in self.items.keys().copied().collect::<Vec<_>>() {
            self.flush(index, outlet);
        }
    }
}
