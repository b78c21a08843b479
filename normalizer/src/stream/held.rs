//! Values that are held back, since their start does not show what they mean.
//!
//! An entry goes on once its key is known, and an object of a union once its first members leave
//! one branch. Any other value (a scalar, an alias, JSON text) is mapped when it closes.

use serde_json::{Map, Value};

use super::builder::Builder;
use super::frame::{Destination, Frame, Slot};
use super::partial::Surprise;
use super::tokens::Token;
use crate::arena::with_arena;
use crate::compiled::Compiled;
use crate::json::Json;
use crate::place::Place;
use crate::tree::{Id, Streaming, Strictness, Tree};
use crate::types::Types;

/// A tag comes early, and to look for the branch at every key would take quadratic time.
const MAX_DECIDING_MEMBERS: usize = 8;

pub(super) struct Held {
    slot: Slot,
    /// Builds the value as it is on the wire.
    wire: Box<Builder>,
}

/// What the members so far tell of a held object.
enum Insight {
    /// It is an entry of this schema, with this key.
    Entry(Id, String),
    Branch(Id),
}

impl Builder {
    pub fn hold(&mut self, slot: Slot, token: Token, compiled: &Compiled) -> Result<(), Surprise> {
        let wire = Box::default();
        self.held = Some(Held { slot, wire });
        self.take_held(token, compiled)
    }

    pub fn take_held(&mut self, token: Token, compiled: &Compiled) -> Result<(), Surprise> {
        let held = self.held.as_mut().ok_or(Surprise)?;
        if let Token::Key(next_key) = token
            && let Some(insight) = held.insight(next_key, compiled)
        {
            self.go_on(insight, compiled)?;
            return self.take(token, compiled, None);
        }
        held.wire.take(token, compiled, None)?;
        if held.wire.partial.depth == 0 {
            self.release(compiled)?;
        }
        Ok(())
    }

    /// Stops holding an object that is still open.
    fn go_on(&mut self, insight: Insight, compiled: &Compiled) -> Result<(), Surprise> {
        let Held { slot, wire } = self.held.take().ok_or(Surprise)?;
        match insight {
            Insight::Entry(schema, key) => {
                let waiting = Some(Destination { key: Some(key) });
                self.frames.push(Frame::Wrapper { schema, waiting });
                Ok(())
            }
            Insight::Branch(leaf) => {
                self.has_guessed = true;
                self.start_leaf(slot, leaf, Token::OpenObject, compiled)?;
                let members = wire.partial.root.as_ref().and_then(Value::as_object);
                self.take_members(members.ok_or(Surprise)?, compiled)
            }
        }
    }

    fn take_members(
        &mut self,
        members: &Map<String, Value>,
        compiled: &Compiled,
    ) -> Result<(), Surprise> {
        members.iter().try_for_each(|(key, member)| {
            self.take(Token::Key(key), compiled, None)?;
            self.take_value(member, compiled)
        })
    }

    /// Takes the tokens of a whole value.
    fn take_value(&mut self, value: &Value, compiled: &Compiled) -> Result<(), Surprise> {
        let last = match value {
            Value::Object(members) => {
                self.take(Token::OpenObject, compiled, None)?;
                self.take_members(members, compiled)?;
                Token::Close
            }
            Value::Array(items) => {
                self.take(Token::OpenArray, compiled, None)?;
                items
                    .iter()
                    .try_for_each(|item| self.take_value(item, compiled))?;
                Token::Close
            }
            Value::String(text) => {
                self.take(Token::OpenString, compiled, None)?;
                self.take(Token::Text(text), compiled, None)?;
                Token::CloseString
            }
            word => return self.take(Token::Word(&word.to_string()), compiled, None),
        };
        self.take(last, compiled, None)
    }

    /// Maps the value that was held back.
    fn release(&mut self, compiled: &Compiled) -> Result<(), Surprise> {
        let Held { slot, wire, .. } = self.held.take().ok_or(Surprise)?;
        let schema = slot.schema.ok_or(Surprise)?;
        let wire = wire.partial.root.ok_or(Surprise)?;
        let branches = with_arena(|arena| {
            let mut decoder = compiled.decoder(arena);
            let wire = Json::from_value(arena, &wire);
            let at = Place::default();
            let tree = &compiled.program().tree;
            if self.is_printed() && !slot.spreads && !tree.admits(schema, wire, Strictness::Shape) {
                return Err(Surprise);
            }
            let (key, value) = if slot.spreads {
                let list = &tree[schema];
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

impl Held {
    /// Looks at the members that have closed, and at the key of the next.
    fn insight(&self, next_key: &str, compiled: &Compiled) -> Option<Insight> {
        let so_far = self.wire.partial.root.as_ref()?;
        if self.wire.partial.depth != 1 || so_far.as_object()?.len() > MAX_DECIDING_MEMBERS {
            return None;
        }
        let (tree, schema) = (&compiled.program().tree, self.slot.schema?);
        with_arena(|arena| {
            let so_far = Json::from_value(arena, so_far);
            if !self.slot.spreads {
                // Only the whole value can name its branch.
                let is_named = compiled.dialect().options.names_branches
                    && tree.has_untagged_objects(tree.resolve(schema));
                return only_branch(tree, schema, so_far, next_key)
                    .filter(|_| !is_named)
                    .map(Insight::Branch);
            }
            let (&[("key", wire_key)], "value") = (so_far.members(), next_key) else {
                return None;
            };
            let entry = tree.resolve(tree[schema].item_schema(0));
            let mut decoder = compiled.decoder(arena);
            let key = decoder.value(
                tree[entry].property("key")?.schema,
                wire_key,
                Place::default(),
            );
            let is_sound = decoder.faults.is_empty() && decoder.repairs.is_empty();
            Some(Insight::Entry(
                entry,
                key.as_str().filter(|_| is_sound)?.to_owned(),
            ))
        })
    }
}

/// The branch of a union, if just one takes an object that starts so.
fn only_branch(tree: &Tree, union: Id, so_far: Json, next_key: &str) -> Option<Id> {
    let mut fitting = Vec::new();
    tree.for_each_leaf(union, |leaf| {
        let node = &tree[leaf];
        let schema_of = |key| match node.property(key) {
            Some(property) => property.schema,
            None => tree.schema_of_extra(node, key).unwrap_or(Id::ANY),
        };
        let admits = |&(key, value)| tree.admits(schema_of(key), value, Strictness::Shape);
        if node.possible_types().meets(Types::OBJECT)
            && schema_of(next_key) != Id::NEVER
            && so_far.members().iter().all(admits)
        {
            fitting.push(leaf);
        }
    });
    match fitting[..] {
        [only]
            if tree[only].literals.is_none()
                && tree[only].carry.streaming() != Streaming::Whole =>
        {
            Some(only)
        }
        _ => None,
    }
}
