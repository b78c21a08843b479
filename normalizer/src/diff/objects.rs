//! Comparing two objects: their properties, which are required, and their free keys.

use std::collections::BTreeSet;

use foldhash::{HashMap, HashSet};

use super::Aspect;
use super::edit::{Edit, Pair, Position};
use super::sides::{Side, Sides};
use super::walk::Walk;
use crate::schema::Subschema;
use crate::solve::Formula;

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

impl<'s> Walk<'_, 's> {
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
                (Some(_), None) => self.one_sided_property(pair, name, mentions, Side::Old),
                (None, Some(_)) => self.one_sided_property(pair, name, mentions, Side::New),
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
            let advice = format!("keep `{name}` {}", presence_in_words(mentions.old));
            let asks = mentions.map(|mention| self.presence(name, mention));
            self.report(Edit::new(pair, message, advice, asks).of_property(name));
        }
    }

    fn presence(&mut self, name: &'s str, mention: Mention) -> Formula {
        if mention.is_required {
            self.solver.requires(name)
        } else {
            Formula::TRUE
        }
    }

    /// A property that only one side declares. To the other side, it is a free key.
    fn one_sided_property(
        &mut self,
        pair: &Pair<'s>,
        name: &'s str,
        mentions: Sides<Mention<'s>>,
        declaring: Side,
    ) {
        let values = Sides::from_fn(|side| {
            self.solver
                .fits_under(pair.schemas[side], name, mentions[side].schema)
        });
        let asks = Sides::from_fn(|side| {
            let parts = [
                self.presence(name, mentions[side]),
                !self.solver.has_member(name, !values[side]),
            ];
            self.solver.all(parts)
        });
        let (fate, advice) = match declaring {
            Side::New if mentions.new.is_required => ("added", format!("make `{name}` optional")),
            Side::New => ("added", format!("leave `{name}` out")),
            Side::Old => (
                "removed",
                format!("keep `{name}`, and mark it as deprecated"),
            ),
        };
        let message = format!(
            "the {} property `{name}` was {fate}",
            presence_in_words(mentions[declaring])
        );
        let mut edit = Edit::new(pair, message, advice, asks).of_property(name);
        let silent = declaring.other();
        if !mentions[declaring].is_required
            && values[silent] == Formula::TRUE
            && !is_free_form(pair.schemas[silent])
            && !self.knows(silent, pair, name)
        {
            edit.unaware = Some(silent);
        }
        self.report(edit);
    }

    fn free_keys(&mut self, pair: &Pair<'s>) {
        let others = pair.schemas.map(other_keys);
        let has_patterns = pair
            .schemas
            .any(|object| object.pattern_properties().len() > 0);
        let are_alike = others.all(|schema| *schema == schema.anything())
            || others.all(|schema| schema.allows_nothing());
        if are_alike && !has_patterns {
            return;
        }
        let is_additional = pair
            .schemas
            .map(|object| self.solver.is_additional_key(object));
        let key = self.solver.all([is_additional.old, is_additional.new]);
        self.compare_later(pair.part(&["additionalProperties"], others, Position::UnderKey(key)));

        let patterns: Sides<HashMap<&str, Subschema>> = pair
            .schemas
            .map(|object| object.pattern_properties().collect());
        for pattern in BTreeSet::from_iter(patterns.old.keys().chain(patterns.new.keys()).copied())
        {
            let matches = self.solver.matches(pattern);
            let schemas = patterns
                .as_ref()
                .map(|schemas| schemas.get(pattern).copied());
            if let Some(schemas) = schemas.both() {
                self.compare_later(pair.part(
                    &["patternProperties", pattern],
                    schemas,
                    Position::UnderKey(matches),
                ));
                continue;
            }
            let asks = Sides::from_fn(|side| match schemas[side] {
                Some(schema) => self.solver.members_meet(matches, schema),
                None => {
                    let key = self.solver.all([matches, is_additional[side]]);
                    self.solver.members_meet(key, others[side])
                }
            });
            let (fate, advice) = match schemas.new {
                Some(_) => ("added", "leave the pattern out"),
                None => ("removed", "keep the pattern"),
            };
            self.report(Edit::new(
                pair,
                format!("the key pattern `{pattern}` was {fate}"),
                advice,
                asks,
            ));
        }
    }
}

/// Whether it is there only to hold keys of the sender's choice.
fn is_free_form(object: Subschema) -> bool {
    object.properties().len() == 0 && object.additional_properties().is_some()
}

fn presence_in_words(mention: Mention) -> &'static str {
    if mention.is_required {
        "required"
    } else {
        "optional"
    }
}
