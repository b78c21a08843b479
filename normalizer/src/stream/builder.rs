//! Tokens of the wire value to a partial value in the user's shape.
//!
//! What stands for itself, or differs only in names and wrappers, grows as it comes. The rest (an
//! alias, JSON text, an entry, a tuple, a union that its type does not settle) is held back until
//! it closes, and is then mapped whole. After a [`Surprise`], the whole reply decides.

use serde_json::{Map, Value};

use super::frame::{Destination, Frame, KeysSeen, Slot};
use super::partial::{Partial, Surprise};
use super::tokens::Token;
use crate::arena::with_arena;
use crate::compiled::Compiled;
use crate::json::{Json, exact_number};
use crate::place::Place;
use crate::repair::Branch;
use crate::tree::{Id, Streaming, Tree};
use crate::types::Types;

/// A value that is held back until it closes.
struct Held {
    slot: Slot,
    /// Builds the value as it is on the wire.
    wire: Box<Builder>,
}

#[derive(Default)]
pub(super) struct Builder {
    pub partial: Partial,
    pub branches: Vec<Branch>,
    frames: Vec<Frame>,
    /// The slot that the last key chose.
    keyed: Option<Slot>,
    held: Option<Held>,
}

impl Builder {
    /// Starts on another value. Its first patch replaces the root.
    pub fn restart(&mut self) {
        let patches = self.partial.patches.take();
        *self = Builder::default();
        self.partial.patches = patches;
    }

    /// `root` is `None` for a builder that maps nothing.
    pub fn take(
        &mut self,
        token: Token,
        compiled: &Compiled,
        root: Option<Id>,
    ) -> Result<(), Surprise> {
        if let Some(held) = &mut self.held {
            held.wire.take(token, compiled, None)?;
            if held.wire.partial.depth == 0 {
                self.release(compiled)?;
            }
            return Ok(());
        }
        let tree = &compiled.program().tree;
        match token {
            Token::Key(key) => {
                self.keyed = Some(self.slot_for_key(key, tree)?);
                Ok(())
            }
            Token::Text(piece) => self.partial.append(piece),
            Token::CloseString => self.partial.close_string(),
            Token::Close => self.close(compiled),
            Token::OpenObject | Token::OpenArray | Token::OpenString | Token::Word(_) => {
                let slot = self.next_slot(tree, root)?;
                self.start(slot, token, compiled)
            }
        }
    }

    fn slot_for_key(&mut self, key: &str, tree: &Tree) -> Result<Slot, Surprise> {
        match self.frames.last_mut() {
            Some(Frame::Object { schema, keys }) => match *schema {
                Some(id) => keys.slot_for(key, &tree[id], tree),
                None => Ok(Slot::new(None, Some(key.to_owned()))),
            },
            Some(Frame::Wrapper { schema, waiting }) => {
                let field = tree[*schema].property(key).ok_or(Surprise)?;
                let destination = waiting.take().ok_or(Surprise)?;
                Ok(Slot::new(Some(field.schema), destination.key))
            }
            _ => Err(Surprise),
        }
    }

    fn next_slot(&mut self, tree: &Tree, root: Option<Id>) -> Result<Slot, Surprise> {
        if let Some(slot) = self.keyed.take() {
            return Ok(slot);
        }
        match self.frames.last_mut() {
            None => Ok(Slot::new(root, None)),
            Some(Frame::Array { schema, length }) => {
                let item = schema.map(|id| tree[id].item_schema(*length));
                *length += 1;
                Ok(Slot::new(item, None))
            }
            Some(Frame::Entries { schema, .. }) => Ok(Slot {
                spreads: true,
                ..Slot::new(Some(*schema), None)
            }),
            Some(Frame::Wrapper { schema, waiting }) => {
                let destination = waiting.take().ok_or(Surprise)?;
                let item = tree[*schema].item_schema(0);
                Ok(Slot::new(Some(item), destination.key))
            }
            Some(Frame::Object { .. }) => Err(Surprise),
        }
    }

    /// Takes the first token of a value.
    fn start(&mut self, slot: Slot, token: Token, compiled: &Compiled) -> Result<(), Surprise> {
        let tree = &compiled.program().tree;
        let kind = match token {
            Token::Word("null") if slot.null_is_absent => return Ok(()),
            Token::OpenObject => Types::OBJECT,
            Token::OpenArray => Types::ARRAY,
            Token::OpenString => Types::STRING,
            _ => Types::NONE,
        };
        let Some(schema) = slot.schema.filter(|&id| !compiled.is_plain(id)) else {
            return self.as_itself(slot.key, None, token);
        };
        let is_entry = matches!(self.frames.last(), Some(Frame::Entries { .. }));
        if !is_entry && let Some(leaf) = only_leaf_of_type(tree, schema, kind) {
            let carry = Some(tree[leaf].carry).filter(|carry| carry.wire_type() == kind);
            match carry.unwrap_or_default().streaming() {
                Streaming::PartByPart => return self.as_itself(slot.key, Some(leaf), token),
                Streaming::Unwrapped => {
                    let waiting = Some(Destination { key: slot.key });
                    self.frames.push(Frame::Wrapper {
                        schema: leaf,
                        waiting,
                    });
                    return Ok(());
                }
                Streaming::EntryByEntry => return self.open_entries(slot, leaf),
                Streaming::Whole => {}
            }
        }
        if slot.spreads && !is_entry {
            return Err(Surprise);
        }
        let wire = Box::default();
        self.held = Some(Held { slot, wire });
        self.take(token, compiled, None)
    }

    fn open_entries(&mut self, slot: Slot, schema: Id) -> Result<(), Surprise> {
        let opened_object = !slot.spreads;
        self.frames.push(Frame::Entries {
            schema,
            opened_object,
        });
        if opened_object {
            self.partial.open(slot.key, Value::Object(Map::new()))?;
        }
        Ok(())
    }

    /// Starts a value that has the same type in the user's shape as on the wire.
    fn as_itself(
        &mut self,
        key: Option<String>,
        schema: Option<Id>,
        token: Token,
    ) -> Result<(), Surprise> {
        match token {
            Token::Word(word) => self.partial.put(key, scalar(word).ok_or(Surprise)?),
            Token::OpenObject => {
                let keys = KeysSeen::default();
                self.frames.push(Frame::Object { schema, keys });
                self.partial.open(key, Value::Object(Map::new()))
            }
            Token::OpenArray => {
                self.frames.push(Frame::Array { schema, length: 0 });
                self.partial.open(key, Value::Array(Vec::new()))
            }
            _ => self.partial.open(key, Value::String(String::new())),
        }
    }

    fn close(&mut self, compiled: &Compiled) -> Result<(), Surprise> {
        match self.frames.pop().ok_or(Surprise)? {
            Frame::Entries { opened_object, .. } if !opened_object => Ok(()),
            Frame::Wrapper { schema, waiting } => match waiting {
                Some(destination) => self.close_empty_list(compiled, schema, destination),
                None => Ok(()),
            },
            _ => self.partial.close(),
        }
    }

    /// A wrapper has closed with nothing in it, which a list of at most one item may do.
    fn close_empty_list(
        &mut self,
        compiled: &Compiled,
        list: Id,
        destination: Destination,
    ) -> Result<(), Surprise> {
        let node = &compiled.program().tree[list];
        if node.items.is_none() {
            return Err(Surprise);
        }
        with_arena(|arena| {
            let mut decoder = compiled.decoder(arena);
            let meaning = decoder.listed(node, Json::Array(&[]), Place::default());
            if !decoder.faults.is_empty() {
                return Err(Surprise);
            }
            let Some(meaning) = meaning else {
                return Ok(());
            };
            let value = meaning.to_value().map_err(|_| Surprise)?;
            self.partial.put(destination.key, value)
        })
    }

    /// Maps the value that was held back.
    fn release(&mut self, compiled: &Compiled) -> Result<(), Surprise> {
        let Held { slot, wire } = self.held.take().ok_or(Surprise)?;
        let schema = slot.schema.ok_or(Surprise)?;
        let wire = wire.partial.root.ok_or(Surprise)?;
        let branches = with_arena(|arena| {
            let mut decoder = compiled.decoder(arena);
            let wire = Json::from_value(arena, &wire);
            let at = Place::default();
            let (key, value) = if slot.spreads {
                let list = &compiled.program().tree[schema];
                let (key, value) = decoder.entry(list, wire, at).ok_or(Surprise)?;
                (Some(key.to_owned()), value)
            } else {
                (slot.key, decoder.value(schema, wire, at))
            };
            if !decoder.faults.is_empty() || !decoder.repairs.is_empty() {
                return Err(Surprise);
            }
            self.partial
                .put(key, value.to_value().map_err(|_| Surprise)?)?;
            Ok(decoder.branches)
        })?;
        // An entry's paths start at its map, and any other at the value itself.
        let base_depth = self.partial.depth + if slot.spreads { 0 } else { 1 };
        for mut branch in branches {
            let (base, _) = self.partial.last_at(base_depth).ok_or(Surprise)?;
            branch.path = base + &branch.path;
            self.branches.push(branch);
        }
        Ok(())
    }
}

/// The schema itself or the branch of its union, if just one takes values of this type.
fn only_leaf_of_type(tree: &Tree, schema: Id, kind: Types) -> Option<Id> {
    let mut last = None;
    let mut count = 0;
    tree.for_each_leaf(schema, |leaf| {
        if tree[leaf].possible_types().meets(kind) {
            last = Some(leaf);
            count += 1;
        }
    });
    if count == 1 { last } else { None }
}

fn scalar(word: &str) -> Option<Value> {
    match word {
        "null" => Some(Value::Null),
        "true" => Some(Value::Bool(true)),
        "false" => Some(Value::Bool(false)),
        _ if is_json_number(word) => exact_number(word).map(Value::Number),
        _ => None,
    }
}

/// Rust would also read `+1` and `01`.
fn is_json_number(word: &str) -> bool {
    let mut tokens = jiter::Jiter::new(word.as_bytes());
    tokens
        .next_number_bytes()
        .is_ok_and(|number| number.len() == word.len())
}
