//! Objects and arrays, with their required parts and some optional ones.

use foldhash::HashSet;
use serde_json::{Map, Value};

use super::draw::{Draw, MAX_PARTS};
use super::goal::Goal;
use super::realistic::last_word;
use crate::keyword::Keyword;
use crate::schema::{Constraint, Subschema};

/// How often an item is drawn again because the array has it already.
const TRIES_FOR_A_NEW_ITEM: usize = 8;
/// A made-up key is long, so that it is no declared one.
const FREE_KEY_LENGTH: usize = 8;

impl Draw<'_> {
    pub(super) fn object(&mut self, goal: &Goal, depth: usize) -> Option<Value> {
        let (least, most) = goal.counts(Keyword::MinProperties, Keyword::MaxProperties);
        let properties = goal.properties();
        let mut needed = goal.required();
        let mut wanted: HashSet<&str> = needed.iter().copied().collect();
        for (name, schemas) in &properties {
            let is_possible = !schemas.iter().any(|schema| schema.allows_nothing());
            if is_possible
                && wanted.len() < most
                && (wanted.len() < least || self.wants_more(depth))
            {
                wanted.insert(name);
            }
        }
        needed.extend(needed_beside(goal, &wanted));
        wanted.extend(&needed);

        let mut members = Map::new();
        let outer_name = std::mem::take(&mut self.name);
        for (name, schemas) in properties {
            if wanted.contains(name) {
                if !self.is_bold {
                    self.name = last_word(name);
                }
                members.insert(name.to_owned(), self.value(Goal::of_all(schemas), depth)?);
            }
        }
        self.name = outer_name;
        let free_keys = FreeKeys::of(goal);
        for name in needed {
            if !members.contains_key(name) {
                members.insert(
                    name.to_owned(),
                    self.value(free_keys.for_required_name(), depth)?,
                );
            }
        }
        let wants_one = free_keys.is_map() && members.len() < most && self.wants_more(depth);
        let free_count = least.saturating_sub(members.len()).max(wants_one.into());
        for _ in 0..free_count.min(MAX_PARTS) {
            let (key, value) = self.free_member(&free_keys, depth)?;
            members.entry(key).or_insert(value);
        }
        Some(members.into())
    }

    fn free_member(&mut self, free_keys: &FreeKeys, depth: usize) -> Option<(String, Value)> {
        let (key, schema) = match self.rng.choice(&free_keys.patterns) {
            Some(&(pattern, schema)) => {
                let key = self
                    .patterns
                    .matching(pattern, 0..=usize::MAX, &mut self.rng)?;
                (key, Some(schema))
            }
            None => (self.free_key(free_keys.names, depth)?, free_keys.others),
        };
        Some((key, self.value(Goal::of_all(schema), depth)?))
    }

    fn free_key(&mut self, names: Option<Subschema>, depth: usize) -> Option<String> {
        let Some(names) = names else {
            return Some(self.words(FREE_KEY_LENGTH));
        };
        let of_map = std::mem::take(&mut self.name);
        let key = self.value(Goal::of(names), depth);
        self.name = of_map;
        key?.as_str().map(str::to_owned)
    }

    pub(super) fn array(&mut self, goal: &Goal, depth: usize) -> Option<Value> {
        let mut is_unique = false;
        let mut contained = None;
        for constraint in goal.constraints() {
            match constraint {
                Constraint::UniqueItems => is_unique = true,
                Constraint::Contains { schema, min, .. } => {
                    contained = contained.or(Some((schema, min)))
                }
                _ => {}
            }
        }
        let length = self.length(goal, contained.map_or(0, |(_, count)| count), depth);
        let mut items: Vec<Value> = Vec::new();
        for index in 0..length {
            let mut item = goal.item(index);
            if let Some((schema, _)) = contained.filter(|&(_, count)| index < count) {
                item.add(schema);
            }
            let mut drawn =
                (0..TRIES_FOR_A_NEW_ITEM).map_while(|_| self.value(item.clone(), depth));
            let is_repeated = |value: &Value| {
                let key = entry_key(value);
                (is_unique && items.contains(value))
                    || (key.is_some() && items.iter().any(|item| entry_key(item) == key))
            };
            match drawn.find(|value| !is_repeated(value)) {
                Some(new_item) => items.push(new_item),
                None if items.len() >= goal.counts(Keyword::MinItems, Keyword::MaxItems).0
                    && contained.is_none() =>
                {
                    break;
                }
                None => return None,
            }
        }
        Some(items.into())
    }

    fn length(&mut self, goal: &Goal, contained: usize, depth: usize) -> usize {
        let (least, mut most) = goal.counts(Keyword::MinItems, Keyword::MaxItems);
        let positions =
            goal.latest(|schema| Some(schema.prefix_items().len()).filter(|&count| count > 0));
        if goal
            .latest(Subschema::items)
            .is_some_and(Subschema::allows_nothing)
        {
            most = most.min(positions.unwrap_or(0));
        }
        let wished = positions
            .unwrap_or_else(|| usize::from(self.wants_more(depth)) * self.rng.usize(1..=2));
        wished.max(least).max(contained).min(most).min(MAX_PARTS)
    }
}

/// A list of entries most likely stands for a map, so their keys are to differ.
fn entry_key(item: &Value) -> Option<&Value> {
    let members = item
        .as_object()
        .filter(|members| members.len() == 2 && members.contains_key("value"))?;
    members.get("key")
}

/// The names that dependencies ask for, once an object has these.
fn needed_beside<'s>(goal: &Goal<'s>, names: &HashSet<&str>) -> Vec<&'s str> {
    let needed = goal.constraints().flat_map(|constraint| match constraint {
        Constraint::DependentRequired(name, needed) if names.contains(name) => needed,
        Constraint::DependentSchema(name, schema) if names.contains(name) => schema.required(),
        _ => &[],
    });
    needed.copied().collect()
}

/// What an object says of the keys that it does not declare.
struct FreeKeys<'s> {
    patterns: Vec<(&'s str, Subschema<'s>)>,
    others: Option<Subschema<'s>>,
    names: Option<Subschema<'s>>,
}

impl<'s> FreeKeys<'s> {
    fn of(goal: &Goal<'s>) -> Self {
        let patterns = goal.latest(|schema| {
            Some(schema.pattern_properties()).filter(|patterns| patterns.len() > 0)
        });
        FreeKeys {
            patterns: patterns
                .into_iter()
                .flatten()
                .filter(|(_, schema)| !schema.allows_nothing())
                .collect(),
            others: goal.latest(Subschema::additional_properties),
            names: goal.constraints().find_map(|constraint| match constraint {
                Constraint::PropertyNames(names) => Some(names),
                _ => None,
            }),
        }
    }

    /// `additionalProperties: true` only allows further keys. A schema there asks for some.
    fn is_map(&self) -> bool {
        !self.patterns.is_empty()
            || self
                .others
                .is_some_and(|others| others != others.anything() && !others.allows_nothing())
    }

    /// In a closed object, a required name that is not declared can only match a pattern.
    fn for_required_name(&self) -> Goal<'s> {
        match self.patterns.first() {
            Some(&(_, schema)) if self.others.is_some_and(Subschema::allows_nothing) => {
                Goal::of(schema)
            }
            _ => Goal::of_all(self.others),
        }
    }
}
