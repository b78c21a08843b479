//! Recursion, and recursion that no finite value can leave.

use foldhash::HashMap;

use super::{Linter, Site};
use crate::feature::{Keyword, Shape};
use crate::json::Json;

/// By the address of a schema's members: whether the search has left it.
type Visits = HashMap<usize, bool>;

impl<'a> Linter<'a, '_> {
    pub(super) fn cycles(&mut self, root: &Site<'a>) {
        for shape in [Shape::Recursion, Shape::RequiredRecursion] {
            let (mut visits, mut starts) = (Visits::default(), vec![*root]);
            while let Some(start) = starts.pop().filter(|_| !self.dialect.takes(shape)) {
                self.search(start, shape, &mut visits, &mut starts);
            }
        }
    }

    /// Returns whether the schema is still being searched. Schemas that a value can do without go
    /// to `starts`, since a cycle may begin there but not pass through them.
    fn search(
        &mut self,
        site: Site<'a>,
        shape: Shape,
        visits: &mut Visits,
        starts: &mut Vec<Site<'a>>,
    ) -> bool {
        let members @ [_, ..] = site.json.members() else {
            return false;
        };
        let address = members.as_ptr() as usize;
        if let Some(&is_left) = visits.get(&address) {
            return !is_left;
        }
        visits.insert(address, false);
        let scope = self.resolver.enter(site.json, site.at, site.scope);
        for (child, is_unavoidable) in self.children(&Site { scope, ..site }) {
            if is_unavoidable
                .is_some_and(|is_unavoidable| is_unavoidable || shape == Shape::Recursion)
            {
                crate::with_stack(|| self.search(child, shape, visits, starts));
            } else {
                starts.push(child);
            }
        }
        let reference = site.get(Keyword::Ref).and_then(Json::as_str).unwrap_or("/");
        if let Some(target) = site
            .get(Keyword::Ref)
            .and_then(|_| self.resolver.resolve(reference, scope))
        {
            let target = Site {
                json: *target.json,
                at: target.at,
                scope: target.scope,
                ..site
            };
            if crate::with_stack(|| self.search(target, shape, visits, starts)) {
                self.shape(
                    shape,
                    &site,
                    Keyword::Ref,
                    reference.rsplit('/').next().unwrap_or(reference),
                );
            }
        }
        visits.insert(address, true);
        false
    }

    /// Each child, and whether every value has a part for it; `None` for a mere definition.
    fn children(&self, site: &Site<'a>) -> Vec<(Site<'a>, Option<bool>)> {
        use Keyword::*;
        let required: foldhash::HashSet<_> = site
            .get(Required)
            .map_or(&[][..], Json::items)
            .iter()
            .filter_map(|name| name.as_str())
            .collect();
        let needs_item =
            matches!(site.get(MinItems), Some(Json::Number(count)) if crate::amount(count) > 0);
        let mut children = Vec::new();
        for &(name, value) in site.json.members() {
            let (keyword, at) = (Keyword::of(name), site.at.key(self.arena, name));
            let mut add = |json, at, is_unavoidable| {
                children.push((Site { json, at, ..*site }, is_unavoidable))
            };
            match (keyword, value) {
                (Properties | PatternProperties | Defs | Definitions, Json::Object(members)) => {
                    for &(key, json) in members {
                        let is_unavoidable = (keyword < Defs)
                            .then(|| keyword == Properties && required.contains(key));
                        add(json, at.key(self.arena, key), is_unavoidable);
                    }
                }
                (AllOf | AnyOf | OneOf | PrefixItems | Items, Json::Array(items)) => {
                    items.iter().enumerate().for_each(|(index, &json)| {
                        add(json, at.index(self.arena, index), Some(keyword == AllOf))
                    });
                }
                (Items | AdditionalProperties, _) => {
                    add(value, at, Some(keyword == Items && needs_item))
                }
                _ => {}
            }
        }
        children
    }
}
