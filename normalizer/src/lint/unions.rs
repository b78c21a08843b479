//! Unions of objects whose branches a provider cannot tell apart.

use super::shapes::{literals_in, properties_in};
use super::{Linter, Site};
use crate::fit::MAX_BRANCHES;
use crate::json::{Json, Member};
use crate::keyword::Keyword;
use crate::shape::Shape;

/// The longest chain of references that is followed. A chain may be a loop.
const MAX_HOPS: usize = 8;

impl<'a> Linter<'a, '_> {
    pub(super) fn union(&mut self, site: &Site<'a>, branches: &[Json<'a>]) {
        if self.dialect.takes(Shape::SameFirstKey) && self.dialect.takes(Shape::AmbiguousUnion) {
            return;
        }
        // The properties of each branch that has some.
        let objects: Vec<&[Member]> = branches
            .iter()
            .map(|&branch| properties_in(self.followed(site, branch)))
            .filter(|properties| !properties.is_empty())
            .collect();
        let mut shares_first_key = false;
        let mut is_ambiguous = branches.iter().any(|branch| branch.get("$ref").is_some());
        for (index, &later) in objects.iter().enumerate().take(MAX_BRANCHES) {
            for &earlier in &objects[..index] {
                let starts_alike = keys(later).next() == keys(earlier).next();
                let has_same_keys = later.len() == earlier.len()
                    && keys(later).all(|key| Json::Object(earlier).get(key).is_some());
                if (starts_alike || has_same_keys) && !self.differ_by_tag(site, later, earlier) {
                    shares_first_key |= starts_alike;
                    is_ambiguous |= has_same_keys;
                }
            }
        }
        if shares_first_key {
            self.shape(Shape::SameFirstKey, site, Keyword::AnyOf, "");
        }
        if is_ambiguous {
            self.shape(Shape::AmbiguousUnion, site, Keyword::AnyOf, "");
        }
    }

    /// Whether two objects share a property whose literals in one are none of those in the other.
    fn differ_by_tag(
        &mut self,
        site: &Site<'a>,
        left: &'a [Member<'a>],
        right: &'a [Member<'a>],
    ) -> bool {
        left.iter().any(|&(name, left_schema)| {
            let Some(right_schema) = Json::Object(right).get(name) else {
                return false;
            };
            let left_tags = literals_in(self.followed(site, left_schema));
            let right_tags = literals_in(self.followed(site, right_schema));
            !left_tags.is_empty()
                && !right_tags.is_empty()
                && !left_tags.iter().any(|tag| right_tags.contains(tag))
        })
    }

    /// The schema behind a reference, or behind a union of one.
    pub(super) fn followed(&mut self, site: &Site<'a>, mut schema: Json<'a>) -> Json<'a> {
        for _ in 0..MAX_HOPS {
            if let Some(Json::String(reference)) = schema.get("$ref")
                && let Some(target) = self.resolver.resolve(reference, site.scope)
            {
                schema = *target.json;
            } else if let Some(Json::Array(&[only])) = schema.get("anyOf") {
                schema = only;
            } else {
                break;
            }
        }
        schema
    }
}

fn keys<'a>(members: &[Member<'a>]) -> impl Iterator<Item = &'a str> {
    members.iter().map(|&(key, _)| key)
}
