//! Whether a value fits a node. This is only for picking a union's branch and for filtering an
//! enum. Whether a reply is valid is for the validator to say.

use foldhash::HashMap;

use super::{Check, Id, Lookup, Node, Tree};
use crate::arena::with_stack;
use crate::json::{Decimal, Identity, Json};
use crate::keyword::Keyword;
use crate::types::Types;

/// How far from a whole number a quotient may be, relative to its size, and still count as whole.
const ROUNDING_ERROR: f64 = 1e-12;

/// How much of a schema a value has to meet.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Strictness {
    /// Only the outermost object: it has no forbidden key, and its tags match if letter case and
    /// surrounding spaces are ignored.
    Loose,
    /// Types, keys and literals.
    Shape,
    /// Bounds, patterns and formats too.
    Full,
}

/// The state of one call to [`Tree::admits`].
struct Admission<'t, 'a> {
    tree: &'t Tree<'a>,
    strictness: Strictness,
    /// The answers for unions so far. Without them, nested unions would take exponential time.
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
        self.admits_directly(node, value)
            && (node.union.is_empty()
                || node.union.iter().any(|&branch| self.admits(branch, value)))
            && self.admits_parts(node, value)
    }

    /// Whether the value meets `type`, the literals and the checks.
    fn admits_directly(&self, node: &Node, value: Json) -> bool {
        let has_type = |types: Types| types.contains(Types::of(value));
        let is_listed = |literals| has_literal(literals, value, self.strictness);
        let passes = |&check: &Check| self.tree.passes(check, value);
        node.types.is_none_or(has_type)
            && node.literals.is_none_or(is_listed)
            && (self.strictness != Strictness::Full || node.checks.iter().all(passes))
    }

    fn admits_parts(&mut self, node: &Node, value: Json) -> bool {
        match value {
            Json::Object(_) if node.shapes_objects() => self.admits_members(node, value),
            Json::Array(items) if self.strictness != Strictness::Loose => items
                .iter()
                .enumerate()
                .all(|(index, &item)| self.admits(node.item_schema(index), item)),
            _ => true,
        }
    }

    fn admits_members(&mut self, node: &Node, object: Json) -> bool {
        let tree = self.tree;
        let is_loose = self.strictness == Strictness::Loose;
        let mut declared = Lookup::new(node);
        let mut required_found = 0;
        let mut containers = Vec::new();
        for &(key, value) in object.members() {
            let property = declared.find(key);
            if property.is_some_and(|property| property.required) {
                required_found += 1;
            }
            let schema = match property {
                Some(property) => Some(property.schema),
                None => tree.schema_of_extra(node, key),
            };
            let Some(schema) = schema else { continue };
            if is_loose && schema != Id::NEVER && tree.tag(schema).is_none() {
                continue;
            }
            // Tags and other scalars rule out most branches cheaply, so containers are tried last.
            if matches!(value, Json::Object(_) | Json::Array(_)) {
                containers.push((schema, value));
            } else if !self.admits(schema, value) {
                return false;
            }
        }
        let has_required = is_loose || required_found == node.required_members().count();
        has_required
            && containers
                .into_iter()
                .all(|(schema, value)| self.admits(schema, value))
    }
}

impl<'a> Tree<'a> {
    /// Whether the value may meet the schema. Checks that hold schemas are not tried.
    pub fn admits(&self, id: Id, value: Json, strictness: Strictness) -> bool {
        self.node_admits(self.resolved(id), value, strictness)
    }

    /// Like [`Self::admits`], for a node that need not be in the tree.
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
        let matching = node
            .patterns
            .iter()
            .find(|(pattern, _)| self.matcher.is_match(pattern, key));
        matching.map(|&(_, schema)| schema).or(node.extras)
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
        match (check, value) {
            (Check::Bound(keyword, limit), _) => is_within_bound(value, keyword, limit),
            (Check::Pattern(pattern), Json::String(text)) => self.matcher.is_match(pattern, text),
            (Check::Format(format), Json::String(text)) => crate::format::holds(format, text),
            _ => true,
        }
    }
}

/// A bound on another type of value always holds, as `minLength` does for a number.
fn is_within_bound(value: Json, keyword: Keyword, limit: &str) -> bool {
    use Keyword::*;
    let compare_count = |count: usize| Decimal::compare(&count.to_string(), limit);
    match (keyword, value) {
        (Minimum, Json::Number(number)) => Decimal::compare(number, limit).is_ge(),
        (Maximum, Json::Number(number)) => Decimal::compare(number, limit).is_le(),
        (ExclusiveMinimum, Json::Number(number)) => Decimal::compare(number, limit).is_gt(),
        (ExclusiveMaximum, Json::Number(number)) => Decimal::compare(number, limit).is_lt(),
        (MultipleOf, Json::Number(number)) => is_nearly_multiple(number, limit),
        (MinLength, Json::String(text)) => compare_count(text.chars().count()).is_ge(),
        (MaxLength, Json::String(text)) => compare_count(text.chars().count()).is_le(),
        (MinItems, Json::Array(items)) => compare_count(items.len()).is_ge(),
        (MaxItems, Json::Array(items)) => compare_count(items.len()).is_le(),
        (MinProperties, Json::Object(members)) => compare_count(members.len()).is_ge(),
        (MaxProperties, Json::Object(members)) => compare_count(members.len()).is_le(),
        _ => true,
    }
}

fn has_literal(literals: &[Json], value: Json, strictness: Strictness) -> bool {
    match (value, strictness) {
        (Json::String(text), Strictness::Loose) => literals
            .iter()
            .filter_map(|literal| literal.as_str())
            .any(|literal| crate::likeness::is_alike(literal, text)),
        _ => literals.contains(&value),
    }
}

/// Errs towards yes, since a wrong no would drop a valid enum value.
fn is_nearly_multiple(number: &str, step: &str) -> bool {
    let (Ok(number), Ok(step)) = (number.parse::<f64>(), step.parse::<f64>()) else {
        return true;
    };
    let quotient = number / step;
    !quotient.is_finite() || (quotient - quotient.round()).abs() <= quotient.abs() * ROUNDING_ERROR
}
