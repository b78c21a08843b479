//! Comparing two objects: their properties, which are required, and their free keys.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::Aspect;
use super::sides::{Side, Sides};
use super::walk::{Claim, Pair, Walk};
use super::witness::Position;
use crate::schema::Subschema;

/// What one side says of a name.
#[derive(Clone, Copy)]
struct Mention<'s> {
    schema: Option<Subschema<'s>>,
    is_required: bool,
}

fn declared_names<'s>(object: Subschema<'s>) -> impl Iterator<Item = &'s str> {
    object.properties().map(|property| property.name)
}

/// The schema of the keys that nothing else describes.
fn other_keys(object: Subschema) -> Subschema {
    object.additional_properties().unwrap_or(object.anything())
}

impl<'s> Walk<'s> {
    pub(super) fn members(&mut self, pair: &Pair<'s>) {
        let objects = pair.schemas;
        let declared: Sides<HashMap<&str, Subschema>> = objects.map(|object| {
            object
                .properties()
                .map(|property| (property.name, property.schema))
                .collect()
        });
        let required: Sides<HashSet<&str>> =
            objects.map(|object| object.required().iter().copied().collect());
        let required_names = objects.old.required().iter().chain(objects.new.required());
        let names = declared_names(objects.new)
            .chain(declared_names(objects.old))
            .chain(required_names.copied());
        let mut seen = HashSet::default();
        for name in names.filter(|name| seen.insert(*name)) {
            let mentions = Sides::from_fn(|side| Mention {
                schema: declared[side].get(name).copied(),
                is_required: required[side].contains(name),
            });
            match (mentions.old.schema, mentions.new.schema) {
                (Some(schema), None) => {
                    self.one_sided_property(pair, name, mentions, Side::Old, schema)
                }
                (None, Some(schema)) => {
                    self.one_sided_property(pair, name, mentions, Side::New, schema)
                }
                _ => self.shared_property(pair, name, mentions),
            }
        }

        let shared_in_order = |side: Side| {
            declared_names(objects[side])
                .filter(|name| declared[side.other()].contains_key(name))
                .collect::<Vec<_>>()
        };
        if !Sides::from_fn(shared_in_order).are_equal() {
            self.note(pair, Aspect::Order, "the properties are in another order");
        }
        self.free_keys(pair);
    }

    /// A name that both sides declare, or neither does.
    fn shared_property(&mut self, pair: &Pair<'s>, name: &'s str, mentions: Sides<Mention<'s>>) {
        if let Some(schemas) = mentions.map(|mention| mention.schema).both() {
            self.compare_later(pair.part(&["properties", name], schemas, Position::Member(name)));
        }
        if mentions.old.is_required != mentions.new.is_required {
            let message = format!("`{name}` became {}", presence_in_words(mentions.new));
            let claims =
                Sides::from_fn(|side| Claim::proven_if(is_given_if_needed(mentions, side)));
            self.report_property(pair, name, message, claims);
        }
    }

    /// A property that only one side declares. To the other side, it is a free key.
    fn one_sided_property(
        &mut self,
        pair: &Pair<'s>,
        name: &'s str,
        mentions: Sides<Mention<'s>>,
        declaring: Side,
        schema: Subschema<'s>,
    ) {
        let schema = schema.resolved();
        let silent = pair.schemas[declaring.other()];
        let claims = Sides::from_fn(|side| {
            if !is_given_if_needed(mentions, side) || silent.pattern_properties().len() > 0 {
                Claim::Doubted
            } else if side == declaring {
                Claim::proven_if(other_keys(silent).allows_anything() || schema.allows_nothing())
            } else if schema.allows_anything() || other_keys(silent).allows_nothing() {
                Claim::Proven
            } else if silent.additional_properties().is_none() {
                Claim::Undeclared
            } else {
                Claim::Doubted
            }
        });
        let presence = presence_in_words(mentions[declaring]);
        let fate = if declaring == Side::New {
            "added"
        } else {
            "removed"
        };
        self.report_property(
            pair,
            name,
            format!("the {presence} property `{name}` was {fate}"),
            claims,
        );
    }

    fn free_keys(&mut self, pair: &Pair<'s>) {
        self.compare_later(pair.part(
            &["additionalProperties"],
            pair.schemas.map(other_keys),
            Position::FreeKey(None),
        ));
        let patterns: Sides<HashMap<&str, Subschema>> = pair
            .schemas
            .map(|object| object.pattern_properties().collect());
        let all_patterns: BTreeSet<&str> = patterns
            .old
            .keys()
            .chain(patterns.new.keys())
            .copied()
            .collect();
        for pattern in all_patterns {
            match patterns
                .as_ref()
                .map(|schemas| schemas.get(pattern).copied())
                .both()
            {
                Some(schemas) => self.compare_later(pair.part(
                    &["patternProperties", pattern],
                    schemas,
                    Position::FreeKey(Some(pattern)),
                )),
                None => self.report(
                    pair,
                    format!("the key pattern `{pattern}` was added or removed"),
                    Claim::BOTH_DOUBTED,
                ),
            }
        }
    }
}

/// Whether one side's values have the property wherever the other side requires it.
fn is_given_if_needed(mentions: Sides<Mention>, side: Side) -> bool {
    mentions[side].is_required || !mentions[side.other()].is_required
}

fn presence_in_words(mention: Mention) -> &'static str {
    if mention.is_required {
        "required"
    } else {
        "optional"
    }
}
