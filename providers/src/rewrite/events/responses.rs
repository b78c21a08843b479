//! The stream of Responses, which sends each value in pieces and then repeats it whole.

use std::collections::{BTreeMap, HashSet};

use serde_json::{Value, json};

use super::{Event, Held, Outlet, Stream};
use crate::rewrite::mapping::Scope;

const ARGUMENTS_PIECE: &str = "response.function_call_arguments.delta";
const TEXT_PIECE: &str = "response.output_text.delta";

#[derive(Debug, Default)]
pub(super) struct Responses {
    /// By `output_index`.
    open: BTreeMap<u64, Item>,
    /// The indexes of the items whose value has been read.
    read: HashSet<u64>,
    /// How many events were added, by which the later ones are renumbered.
    added: u64,
    next_number: u64,
}

#[derive(Debug)]
struct Item {
    held: Held,
    /// Its latest piece, emptied. The whole value goes out in a copy of it.
    piece: Option<Value>,
}

impl Responses {
    fn start(&mut self, index: u64, item: &mut Value, outlet: &Outlet) {
        let mut held = Held::default();
        if item["type"] == "function_call" {
            held = Held::of_call(&item["name"]);
            held.namespace = item["namespace"].as_str().unwrap_or_default().to_owned();
            outlet.restore_name(item.get_mut("name"), &held.namespace);
            held.take(item.get_mut("arguments"));
        } else if item["type"] != "message" || item["phase"] == "commentary" || !outlet.has_output()
        {
            return;
        }
        self.open.insert(index, Item { held, piece: None });
    }

    /// Sends an item's held pieces as one, if it had any.
    fn flush(&mut self, index: u64, outlet: &mut Outlet) {
        let Some(item) = self.open.get_mut(&index) else {
            return;
        };
        let Some(mut piece) = item.piece.take() else {
            return;
        };
        piece["delta"] = outlet.release(&item.held).into();
        item.held.text.clear();
        self.read.insert(index);
        if piece["sequence_number"].is_u64() {
            piece["sequence_number"] = self.next_number.into();
            self.next_number = self.next_number.saturating_add(1);
            self.added += 1;
        }
        let name = if item.held.tool.is_some() {
            ARGUMENTS_PIECE
        } else {
            TEXT_PIECE
        };
        outlet.send(name, piece);
    }

    /// Takes back a value that an event repeats whole. It has been read, or will be with its item.
    fn restore_repeated(&self, index: u64, value: Option<&mut Value>, outlet: &mut Outlet) {
        if let (Some(item), Some(Value::String(text))) = (self.open.get(&index), value) {
            let count = outlet.readings.len();
            *text = outlet.release(&Held {
                text: text.clone(),
                ..item.held.clone()
            });
            outlet.readings.truncate(count);
        }
    }

    fn restore_item(&mut self, index: u64, item: &mut Value, outlet: &mut Outlet) {
        let has_value = item["type"] == "function_call"
            || (item["type"] == "message" && item["phase"] != "commentary");
        if !has_value {
            return;
        }
        let mut response = json!({"output": [item.take()]});
        let readings = outlet.mapping.restore(&mut response);
        *item = response["output"][0].take();
        if self.read.insert(index) {
            outlet.readings.extend(readings);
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
                if let Some(item) = self.open.get_mut(&index) {
                    item.held.take(data.get_mut("delta"));
                    item.piece = Some(data.clone());
                }
            }
            "response.function_call_arguments.done" => {
                self.flush(index, outlet);
                self.restore_repeated(index, data.get_mut("arguments"), outlet);
                let namespace = self
                    .open
                    .get(&index)
                    .map_or("", |item| &item.held.namespace);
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
                self.open.remove(&index);
                self.restore_item(index, &mut data["item"], outlet);
            }
            "response.completed" | "response.incomplete" | "response.failed" => {
                self.close(outlet);
                for (index, item) in (0..).zip(super::objects_at(data, "/response/output")) {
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
        for index in self.open.keys().copied().collect::<Vec<_>>() {
            self.flush(index, outlet);
        }
    }
}
