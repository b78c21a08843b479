//! Whether a value fits a node. This picks union branches and filters enums; the verdict on a
//! reply is the validator's.

use std::cmp::Ordering::{Greater, Less};

use foldhash::HashMap;

use super::{Check, Id, Lookup, Node, Tree};
use crate::arena::with_stack;
use crate::json::{Decimal, Identity, Json};
use crate::keyword::Keyword;
use crate::types::Types;

/// How much of a schema a value has to meet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// The keys of the outermost object, and its literals up to letter case and outer spaces.
    Loose,
    /// Types, keys and literals.
    Shape,
    /// Bounds, patterns and formats too.
    Full,
}

/// One question to a tree. Its answers on unions are kept, or nested ones would take exponential time.
struct Admission<'t, 'a> {
    tree: &'t Tree<'a>,
    strictness: Strictness,
    known: HashMap<(Id, Identity), bool>,
}

impl Admission<'_, '_> {
    fn admits(&mut self, id: Id, value: Json) -> bool {
        let id = self.tree.resolve(id);
        let node = &self.tree[id];
        if node.union.is_empty() {
            return with_stack(|| self.node_admits(node, value));
        }
        let key = (id, value.identity());
        if let Some(&known) = self.known.get(&key) {
            return known;
        }
        let admits = with_stack(|| self.node_admits(node, value));
        self.known.insert(key, admits);
        admits
    }

    fn node_admits(&mut self, node: &Node, value: Json) -> bool {
        let strictness = self.strictness;
        node.types
            .is_none_or(|types| types.contains(Types::of(value)))
            && node
                .literals
                .is_none_or(|literals| has_literal(literals, value, strictness))
            && (strictness != Strictness::Full
                || node
                    .checks
                    .iter()
                    .all(|&check| self.tree.passes(check, value)))
            && (node.union.is_empty()
                || node.union.iter().any(|&branch| self.admits(branch, value)))
            && match value {
                Json::Object(_) => self.admits_members(node, value),
                Json::Array(items) if strictness != Strictness::Loose => items
                    .iter()
                    .enumerate()
                    .all(|(index, &item)| self.admits(node.item_schema(index), item)),
                _ => true,
            }
    }

    fn admits_members(&mut self, node: &Node, object: Json) -> bool {
        let tree = self.tree;
        let strictness = self.strictness;
        if !node.shapes_objects() {
            return true;
        }
        let mut lookup = Lookup::new(node);
        let mut required = 0;
        let mut nested = Vec::new();
        for &(key, value) in object.members() {
            let property = lookup.find(key);
            required += usize::from(property.is_some_and(|property| property.required));
            let Some(schema) = property
                .map(|p| p.schema)
                .or_else(|| tree.schema_of_extra(node, key))
            else {
                continue;
            };
            let is_judged = strictness != Strictness::Loose
                || schema == Id::NEVER
                || tree.tag(schema).is_some();
            match value {
                _ if !is_judged => {}
                // Tags and other scalars settle most branches, so containers wait.
                Json::Object(_) | Json::Array(_) => nested.push((schema, value)),
                _ if !self.admits(schema, value) => return false,
                _ => {}
            }
        }
        (strictness == Strictness::Loose
            || required == node.members().iter().filter(|p| p.required).count())
            && nested
                .into_iter()
                .all(|(schema, value)| self.admits(schema, value))
    }
}

impl<'a> Tree<'a> {
    /// Whether the value may meet the schema. Checks that hold schemas are not tried.
    pub fn admits(&self, id: Id, value: Json, strictness: Strictness) -> bool {
        self.node_admits(self.resolved(id), value, strictness)
    }

    pub fn node_admits(&self, node: &Node, value: Json, strictness: Strictness) -> bool {
        Admission {
            tree: self,
            strictness,
            known: HashMap::default(),
        }
        .node_admits(node, value)
    }

    /// The schema for a key that is not among the properties.
    pub fn schema_of_extra(&self, node: &Node, key: &str) -> Option<Id> {
        let pattern = node
            .patterns
            .iter()
            .find(|(pattern, _)| self.matcher.is_match(pattern, key));
        pattern.map(|pattern| pattern.1).or(node.extras)
    }

    /// The one value that a schema allows, if it is a constant.
    pub fn tag(&self, id: Id) -> Option<Json<'a>> {
        match self.resolved(id).literals {
            Some(&[only]) => Some(only),
            _ => None,
        }
    }

    /// Whether a value passes a bound, a pattern or a format. It passes any other check.
    pub fn passes(&self, check: Check, value: Json) -> bool {
        use Keyword::*;
        let within = |count: usize, is_minimum: bool, limit: &str| {
            Decimal::compare(&count.to_string(), limit) != if is_minimum { Less } else { Greater }
        };
        match (check, value) {
            (Check::Bound(keyword, limit), Json::Number(number)) => match keyword {
                Minimum => Decimal::compare(number, limit).is_ge(),
                Maximum => Decimal::compare(number, limit).is_le(),
                ExclusiveMinimum => Decimal::compare(number, limit).is_gt(),
                ExclusiveMaximum => Decimal::compare(number, limit).is_lt(),
                MultipleOf => is_nearly_multiple(number, limit),
                _ => true,
            },
            (Check::Bound(keyword @ (MinLength | MaxLength), limit), Json::String(text)) => {
                within(text.chars().count(), keyword == MinLength, limit)
            }
            (Check::Bound(keyword @ (MinItems | MaxItems), limit), Json::Array(items)) => {
                within(items.len(), keyword == MinItems, limit)
            }
            (
                Check::Bound(keyword @ (MinProperties | MaxProperties), limit),
                Json::Object(members),
            ) => within(members.len(), keyword == MinProperties, limit),
            (Check::Pattern(pattern), Json::String(text)) => self.matcher.is_match(pattern, text),
            (Check::Format(format), Json::String(text)) => crate::format::holds(format, text),
            _ => true,
        }
    }
}

fn has_literal(literals: &[Json], value: Json, strictness: Strictness) -> bool {
    match (value, strictness) {
        (Json::String(text), Strictness::Loose) => literals
            .iter()
            .filter_map(|literal| literal.as_str())
            .any(|own| crate::likeness::is_alike(own, text)),
        _ => literals.contains(&value),
    }
}

/// Errs towards yes, since a wrong no would drop a valid enum value.
fn is_nearly_multiple(number: &str, step: &str) -> bool {
    let quotient = number.parse::<f64>().unwrap_or(0.0) / step.parse::<f64>().unwrap_or(1.0);
    !quotient.is_finite() || (quotient - quotient.round()).abs() <= quotient.abs() * 1e-12
}
