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

/// How far the search has come with each schema, by the address of its members.
type Visits = HashMap<usize, Visit>;

#[derive(Clone, Copy, PartialEq)]
enum Visit {
    /// The schema is on the path that is being searched, so to meet it again is a cycle.
    Open,
    Done,
}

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
            if self.dialect.takes(shape) {
                continue;
            }
            let mut visits = Visits::default();
            let mut starts = vec![*root];
            while let Some(start) = starts.pop() {
                self.search(start, shape, &mut visits, &mut starts);
            }
        }
    }

    /// Searches a schema unless it was met before, and returns how far the search is with it.
    ///
    /// Schemas that a value can do without go to `starts`: a cycle may begin there, but does not
    /// pass through them.
    fn search(
        &mut self,
        site: Site<'a>,
        shape: Shape,
        visits: &mut Visits,
        starts: &mut Vec<Site<'a>>,
    ) -> Visit {
        let members @ [_, ..] = site.json.members() else {
            return Visit::Done;
        };
        let address = members.as_ptr() as usize;
        if let Some(&visit) = visits.get(&address) {
            return visit;
        }
        visits.insert(address, Visit::Open);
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
        if let Some(Json::String(reference)) = site.get(Keyword::Ref)
            && let Some(target) = self.resolver.resolve(reference, scope)
        {
            let target = Site {
                json: *target.json,
                at: target.at,
                scope: target.scope,
                ..site
            };
            if with_stack(|| self.search(target, shape, visits, starts)) == Visit::Open {
                let name = reference
                    .rsplit_once('/')
                    .map_or(reference, |(_, name)| name);
                self.shape(shape, &site, Keyword::Ref, name);
            }
        }
        visits.insert(address, Visit::Done);
        Visit::Done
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
            let json = *child.json;
            let at = child.place(self.arena, site.at);
            (Site { json, at, ..*site }, need)
        };
        children(site.json)
            .filter(|child| gives_shape(child.keyword))
            .map(with_need)
            .collect()
    }
}
