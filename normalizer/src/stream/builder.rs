//! Tokens of the wire value to a partial value in the user's shape.
//!
//! What stands for itself, or differs only in names, wrappers and positions, grows as it comes. The
//! rest is [held back](super::held). After a [`Surprise`], the whole reply decides.

use serde_json::{Map, Value};

use super::frame::{Destination, Frame, KeysSeen, Slot};
use super::held::Held;
use super::partial::{Partial, Surprise};
use super::tokens::Token;
use crate::arena::with_arena;
use crate::compiled::Compiled;
use crate::json::{Json, exact_number};
use crate::place::Place;
use crate::repair::Branch;
use crate::tree::{Id, Presence, Streaming, Tree};
use crate::types::Types;

#[derive(Default)]
pub(super) struct Builder {
    pub partial: Partial,
    pub branches: Vec<Branch>,
    /// Whether a union's branch was chosen by the first members of its value.
    pub has_guessed: bool,
    pub frames: Vec<Frame>,
    /// The slot that the last key chose.
    keyed: Option<Slot>,
    pub held: Option<Held>,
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
        if self.held.is_some() {
            return self.take_held(token, compiled);
        }
        let tree = &compiled.program().tree;
        match token {
            Token::Key(key) => {
                // The answer may be wrapped in such a key, which a repair would remove.
                let is_first = self.frames.len() == 1
                    && self
                        .partial
                        .root
                        .as_ref()
                        .and_then(Value::as_object)
                        .is_some_and(Map::is_empty);
                if self.is_printed() && is_first && compiled.expected().is_foreign_key(key) {
                    return Err(Surprise);
                }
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

    /// Text cannot be taken back, so it stops short of whatever may need a repair.
    pub fn is_printed(&self) -> bool {
        self.partial.printer.is_some()
    }

    fn slot_for_key(&mut self, key: &str, tree: &Tree) -> Result<Slot, Surprise> {
        match self.frames.last_mut() {
            Some(Frame::Object { schema, keys }) => match *schema {
                Some(id) => keys.slot_for(key, &tree[id], tree),
                None => Ok(Slot::new(None, Some(key.to_owned()))),
            },
            Some(Frame::Tuple {
                schema,
                fields_seen,
            }) => {
                let field = tree[*schema].members().get(*fields_seen);
                let field = field.filter(|field| field.name == key).ok_or(Surprise)?;
                self.partial.has_gap = self.partial.item_count() < *fields_seen;
                *fields_seen += 1;
                Ok(Slot {
                    null_is_absent: matches!(
                        field.presence,
                        Presence::NullIsAbsent | Presence::NullByDefault
                    ),
                    spreads: field.presence == Presence::Spread,
                    ..Slot::new(Some(field.schema), None)
                })
            }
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
            Some(Frame::Rest { item }) => Ok(Slot::new(Some(*item), None)),
            Some(Frame::Object { .. } | Frame::Tuple { .. }) => Err(Surprise),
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
        let Some(schema) = slot.schema else {
            return self.as_itself(slot.key, None, token);
        };
        let is_entry = matches!(self.frames.last(), Some(Frame::Entries { .. }));
        if is_entry {
            return self.hold(slot, token, compiled);
        }
        if slot.spreads && matches!(self.frames.last(), Some(Frame::Tuple { .. })) {
            let item = tree.resolved(schema).item_schema(0);
            self.frames.push(Frame::Rest { item });
            return if kind == Types::ARRAY {
                Ok(())
            } else {
                Err(Surprise)
            };
        }
        let is_plain = compiled.is_plain(schema);
        if is_plain && !self.is_printed() {
            return self.as_itself(slot.key, None, token);
        }
        match leaves_of_type(tree, schema, kind) {
            // A word of an enum is printed only once it is known to be spelt right.
            Leaves::One(leaf) if self.is_printed() && tree[leaf].literals.is_some() => {
                self.hold(slot, token, compiled)
            }
            Leaves::One(leaf) => self.start_leaf(slot, leaf, token, compiled),
            Leaves::Several if is_plain => self.as_itself(slot.key, None, token),
            _ if slot.spreads => Err(Surprise),
            _ => self.hold(slot, token, compiled),
        }
    }

    /// Takes the first token of a value whose schema is known, and is no union.
    pub fn start_leaf(
        &mut self,
        slot: Slot,
        leaf: Id,
        token: Token,
        compiled: &Compiled,
    ) -> Result<(), Surprise> {
        let carry = compiled.program().tree[leaf].carry;
        let applies = match token {
            Token::OpenObject => carry.wire_type() == Types::OBJECT,
            Token::OpenArray => carry.wire_type() == Types::ARRAY,
            _ => carry.wire_type() == Types::STRING,
        };
        match Some(carry)
            .filter(|_| applies)
            .unwrap_or_default()
            .streaming()
        {
            Streaming::PartByPart => self.as_itself(slot.key, Some(leaf), token),
            Streaming::Unwrapped => {
                let waiting = Some(Destination { key: slot.key });
                self.frames.push(Frame::Wrapper {
                    schema: leaf,
                    waiting,
                });
                Ok(())
            }
            Streaming::EntryByEntry => self.open_entries(slot, leaf),
            Streaming::PositionByPosition => {
                self.frames.push(Frame::Tuple {
                    schema: leaf,
                    fields_seen: 0,
                });
                self.partial.open(slot.key, Value::Array(Vec::new()))
            }
            Streaming::Whole if slot.spreads => Err(Surprise),
            Streaming::Whole => self.hold(slot, token, compiled),
        }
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
            Frame::Rest { .. } => Ok(()),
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
}

/// Which of a union's branches, or else the schema itself, take values of some type.
enum Leaves {
    None,
    One(Id),
    Several,
}

fn leaves_of_type(tree: &Tree, schema: Id, kind: Types) -> Leaves {
    let mut leaves = Leaves::None;
    tree.for_each_leaf(schema, |leaf| {
        if tree[leaf].possible_types().meets(kind) {
            leaves = match leaves {
                Leaves::None => Leaves::One(leaf),
                _ => Leaves::Several,
            };
        }
    });
    leaves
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
