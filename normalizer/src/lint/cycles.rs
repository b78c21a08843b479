//! Recursion, and recursion that no finite value can leave.

use foldhash::{HashMap, HashSet};

use super::keywords::gives_shape;
use super::{Linter, Site};
use crate::arena::with_stack;
use crate::json::{Json, amount};
use crate::keyword::Keyword;
use crate::place::Segment;
use crate::shape::Shape;
use crate::subschemas::{Child, children};

/// By the address of a schema's members: whether the search has left it.
type Visits = HashMap<usize, bool>;

/// Whether a value of a schema has a part that one of its children describes.
#[derive(Clone, Copy)]
enum Need {
    Always,
    Sometimes,
    /// The child is a definition.
    OnlyIfNamed,
}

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
        for (child, need) in self.children(&Site { scope, ..site }) {
            let is_followed = match need {
                Need::Always => true,
                Need::Sometimes => shape == Shape::Recursion,
                Need::OnlyIfNamed => false,
            };
            if is_followed {
                with_stack(|| self.search(child, shape, visits, starts));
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
            if with_stack(|| self.search(target, shape, visits, starts)) {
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

    fn children(&self, site: &Site<'a>) -> Vec<(Site<'a>, Need)> {
        let required = site.get(Keyword::Required).map_or(&[][..], Json::items);
        let required: HashSet<&str> = required.iter().filter_map(|name| name.as_str()).collect();
        let needs_item =
            matches!(site.get(Keyword::MinItems), Some(Json::Number(count)) if amount(count) > 0);
        let with_need = |child: Child<'a>| {
            let need = match (child.keyword, child.segment) {
                (keyword, _) if keyword.holds_definitions() => Need::OnlyIfNamed,
                (Keyword::AllOf, _) => Need::Always,
                (Keyword::Items, None) if needs_item => Need::Always,
                (Keyword::Properties, Some(Segment::Key(name))) if required.contains(name) => {
                    Need::Always
                }
                _ => Need::Sometimes,
            };
            (
                Site {
                    json: *child.json,
                    at: child.place(self.arena, site.at),
                    ..*site
                },
                need,
            )
        };
        children(site.json)
            .filter(|child| gives_shape(child.keyword))
            .map(with_need)
            .collect()
    }
}
