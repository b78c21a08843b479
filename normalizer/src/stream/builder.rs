//! Tokens of the wire value to a partial value in the user's shape.
//!
//! What stands for itself, or differs only in names and wrappers, grows as it comes. The rest (an
//! alias, JSON text, an entry, a tuple, a union that its type does not settle) is held back until
//! it closes, and is then mapped whole. Any surprise gives `None`, and the whole reply decides.

use serde_json::Value;

use super::partial::Partial;
use super::tokens::Token;
use crate::arena::with_arena;
use crate::compiled::Compiled;
use crate::json::{Json, exact_number};
use crate::place::Place;
use crate::repair::Branch;
use crate::tree::{Id, Presence, Streaming};
use crate::types::Types;

/// Where the next value goes.
#[derive(Default)]
struct Slot {
    /// `None` for a value that stands for itself throughout.
    schema: Option<Id>,
    key: Option<String>,
    null_is_absent: bool,
    /// The value is a list of entries, or one of them, for the open object.
    spreads: bool,
}

enum Frame {
    /// An object, with the position of the property that is likely next, and which have come.
    Object(Option<Id>, usize, Vec<bool>),
    Array(Option<Id>, usize),
    /// A list of entries, and whether it opened an object of its own.
    Entries(Id, bool),
    /// An object or a list around one value, with that value's key until it has come.
    Wrapper(Id, Option<Option<String>>),
}

#[derive(Default)]
pub(super) struct Builder {
    pub partial: Partial,
    pub branches: Vec<Branch>,
    frames: Vec<Frame>,
    /// The slot that the last key chose.
    keyed: Option<Slot>,
    held: Option<(Slot, Box<Builder>)>,
}

impl Builder {
    /// Starts on another value. Its first patch replaces the root.
    pub fn restart(&mut self) {
        let patches = self.partial.patches.take();
        *self = Builder {
            partial: Partial {
                patches,
                ..Partial::default()
            },
            ..Builder::default()
        };
    }

    /// `root` is `None` for a builder that maps nothing.
    pub fn take(&mut self, token: Token, compiled: &Compiled, root: Option<Id>) -> Option<()> {
        if let Some((_, inner)) = &mut self.held {
            inner.take(token, compiled, None)?;
            return if inner.partial.depth == 0 {
                self.release(compiled)
            } else {
                Some(())
            };
        }
        match token {
            Token::Key(key) => self.key(key, compiled),
            Token::Text(piece) => self.partial.append(piece),
            Token::CloseString => self.partial.close_string(),
            Token::Close => self.close(compiled),
            _ => {
                let slot = self.next_slot(compiled, root)?;
                self.start(slot, token, compiled)
            }
        }
    }

    fn key(&mut self, key: &str, compiled: &Compiled) -> Option<()> {
        let tree = &compiled.program().tree;
        self.keyed = Some(match self.frames.last_mut()? {
            Frame::Object(None, ..) => Slot {
                key: Some(key.to_owned()),
                ..Slot::default()
            },
            Frame::Object(Some(id), next, seen) => {
                let (node, from) = (&tree[*id], *next);
                let numbered = || node.members().iter().enumerate();
                match numbered()
                    .skip(from)
                    .chain(numbered())
                    .find(|own| own.1.name == key)
                {
                    Some((position, property)) => {
                        *next = position + 1;
                        // An absent value leaves no key behind, so repeats are looked for here.
                        seen.resize(node.members().len(), false);
                        (!std::mem::replace(&mut seen[position], true)).then_some(())?;
                        let spreads = property.presence == Presence::Spread;
                        let key = (!spreads).then(|| property.original.to_owned());
                        Slot {
                            schema: Some(property.schema),
                            key,
                            null_is_absent: property.presence.reads_null_as_absence(),
                            spreads,
                        }
                    }
                    None => Slot {
                        schema: tree.schema_of_extra(node, key),
                        key: Some(key.to_owned()),
                        ..Slot::default()
                    },
                }
            }
            Frame::Wrapper(id, outer_key) => {
                let field = tree[*id].property(key)?;
                Slot {
                    schema: Some(field.schema),
                    key: outer_key.take()?,
                    ..Slot::default()
                }
            }
            _ => return None,
        });
        Some(())
    }

    fn next_slot(&mut self, compiled: &Compiled, root: Option<Id>) -> Option<Slot> {
        let tree = &compiled.program().tree;
        self.keyed.take().or_else(|| match self.frames.last_mut() {
            None => Some(Slot {
                schema: root,
                ..Slot::default()
            }),
            Some(Frame::Array(id, count)) => {
                *count += 1;
                Some(Slot {
                    schema: id.map(|id| tree[id].item_schema(*count - 1)),
                    ..Slot::default()
                })
            }
            Some(Frame::Entries(id, _)) => Some(Slot {
                schema: Some(*id),
                spreads: true,
                ..Slot::default()
            }),
            Some(Frame::Wrapper(id, key)) => Some(Slot {
                schema: Some(tree[*id].item_schema(0)),
                key: key.take()?,
                ..Slot::default()
            }),
            Some(Frame::Object(..)) => None,
        })
    }

    fn start(&mut self, slot: Slot, token: Token, compiled: &Compiled) -> Option<()> {
        let tree = &compiled.program().tree;
        let kind = match token {
            Token::Word("null") if slot.null_is_absent => return Some(()),
            Token::OpenObject => Types::OBJECT,
            Token::OpenArray => Types::ARRAY,
            Token::OpenString => Types::STRING,
            _ => Types::NONE,
        };
        let Some(schema) = slot.schema.filter(|&id| !compiled.is_plain(id)) else {
            return self.as_itself(slot.key, None, token);
        };
        let (mut leaf, mut count) = (schema, 0);
        tree.for_each_leaf(schema, |own| {
            if tree[own].possible_types().meets(kind) {
                (leaf, count) = (own, count + 1);
            }
        });
        let is_entry = matches!(self.frames.last(), Some(Frame::Entries(..)));
        let carry = Some(tree[leaf].carry)
            .filter(|carry| carry.wire_type() == kind)
            .unwrap_or_default();
        match carry.streaming() {
            _ if count != 1 || is_entry => {}
            Streaming::PartByPart => return self.as_itself(slot.key, Some(leaf), token),
            Streaming::Unwrapped => {
                self.frames.push(Frame::Wrapper(leaf, Some(slot.key)));
                return Some(());
            }
            Streaming::EntryByEntry => {
                self.frames.push(Frame::Entries(leaf, !slot.spreads));
                return if slot.spreads {
                    Some(())
                } else {
                    self.partial
                        .open(slot.key, Value::Object(Default::default()))
                };
            }
            Streaming::Whole => {}
        }
        if slot.spreads && !is_entry {
            return None;
        }
        self.held = Some((slot, Box::default()));
        self.take(token, compiled, None)
    }

    fn as_itself(&mut self, key: Option<String>, schema: Option<Id>, token: Token) -> Option<()> {
        let (empty, frame) = match token {
            Token::Word(word) => return self.partial.put(key, scalar(word)?),
            Token::OpenObject => (
                Value::Object(Default::default()),
                Some(Frame::Object(schema, 0, Vec::new())),
            ),
            Token::OpenArray => (Value::Array(Vec::new()), Some(Frame::Array(schema, 0))),
            _ => (Value::String(String::new()), None),
        };
        self.frames.extend(frame);
        self.partial.open(key, empty)
    }

    fn close(&mut self, compiled: &Compiled) -> Option<()> {
        match self.frames.pop()? {
            Frame::Entries(_, false) | Frame::Wrapper(_, None) => Some(()),
            Frame::Wrapper(id, Some(key)) => self.close_empty_list(compiled, id, key),
            _ => self.partial.close(),
        }
    }

    /// A wrapper has closed with nothing in it, which a list of at most one item may do.
    fn close_empty_list(
        &mut self,
        compiled: &Compiled,
        list: Id,
        key: Option<String>,
    ) -> Option<()> {
        let node = &compiled.program().tree[list];
        node.items?;
        with_arena(|arena| {
            let mut decoder = compiled.decoder(arena);
            match decoder.listed(node, Json::Array(&[]), Place::default()) {
                _ if !decoder.faults.is_empty() => None,
                Some(meaning) => self.partial.put(key, meaning.to_value().ok()?),
                None => Some(()),
            }
        })
    }

    /// Maps the value that was held back.
    fn release(&mut self, compiled: &Compiled) -> Option<()> {
        let (slot, inner) = self.held.take()?;
        let (schema, wire) = (slot.schema?, inner.partial.root?);
        let mut branches = Vec::new();
        let (key, value) = with_arena(|arena| {
            let (mut decoder, wire, at) = (
                compiled.decoder(arena),
                Json::from_value(arena, &wire),
                Place::default(),
            );
            let (key, value) = match slot.spreads {
                true => decoder
                    .entry(&compiled.program().tree[schema], wire, at)
                    .map(|(key, value)| (Some(key.to_owned()), value))?,
                false => (slot.key, decoder.value(schema, wire, at)),
            };
            branches = decoder.branches;
            (decoder.faults.is_empty() && decoder.repairs.is_empty())
                .then_some((key, value.to_value().ok()?))
        })?;
        self.partial.put(key, value)?;
        for branch in branches {
            // An entry's paths start at its map, and any other at the value itself.
            let (base, _) = self
                .partial
                .last_at(self.partial.depth + usize::from(!slot.spreads))?;
            self.branches.push(Branch {
                path: base + &branch.path,
                ..branch
            });
        }
        Some(())
    }
}

fn scalar(word: &str) -> Option<Value> {
    match word {
        "null" => Some(Value::Null),
        "true" | "false" => Some(Value::Bool(word == "true")),
        _ => jiter::Jiter::new(word.as_bytes())
            .next_number_bytes()
            .ok()
            .filter(|number| number.len() == word.len())
            .and(exact_number(word).map(Value::Number)),
    }
}
