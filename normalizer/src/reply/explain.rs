//! Why a value breaks a schema: the place in the value, the keyword, and the place in the schema.

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};

use super::inspect::{Demand, Inspector, Meant, Violation};
use super::messages::{message_for, not_among, quoted};
use crate::arena::with_stack;
use crate::error::FieldError;
use crate::json::{Identity, Json};
use crate::keyword::Keyword;
use crate::place::Place;
use crate::read::Resolver;

use crate::tree::{Check, Id};
use crate::types::Types;

/// The most errors reported for one value.
pub(crate) const MAX_ERRORS: usize = 100;

/// Collects the errors of one value.
pub(crate) struct Explainer<'v, 'i> {
    pub arena: &'v Bump,
    pub inspector: &'i mut Inspector<'v>,
    /// Over the schema as written.
    pub resolver: Resolver<'v>,
    pub errors: Vec<FieldError>,
}

/// The keyword that a value breaks.
struct Cause<'v> {
    schema: Id,
    keyword: Keyword,
    /// Its value, or an item of its list. This tells apart the same keyword in merged schemas.
    holding: Option<Json<'v>>,
}

impl Cause<'_> {
    fn new(schema: Id, keyword: Keyword) -> Self {
        Cause {
            schema,
            keyword,
            holding: None,
        }
    }
}

impl<'v> Explainer<'v, '_> {
    pub fn explain(&mut self, id: Id, value: Json<'v>, at: Place<'v>) {
        if self.errors.len() >= MAX_ERRORS || self.inspector.holds(id, value) {
            return;
        }
        for demand in self.inspector.demands(id, value) {
            with_stack(|| match demand {
                Demand::Part {
                    position,
                    value: part,
                    schema,
                    ..
                } => {
                    self.explain(schema, part, self.place_of(value, position, at));
                }
                Demand::Also(schema) => self.explain(schema, value, at),
                Demand::Branch { .. } if self.inspector.is_met(demand, value) => {}
                Demand::Branch {
                    branches,
                    exclusive,
                } => {
                    let keyword = if exclusive {
                        Keyword::OneOf
                    } else {
                        Keyword::AnyOf
                    };
                    self.union(Cause::new(id, keyword), branches, value, at);
                }
                Demand::Unmet(violation) => self.violation(id, violation, value, at),
            });
        }
    }

    fn place_of(&self, parent: Json<'v>, position: usize, at: Place<'v>) -> Place<'v> {
        match parent.members().get(position) {
            Some(&(key, _)) => at.key(self.arena, key),
            None => at.index(self.arena, position),
        }
    }

    fn union(&mut self, cause: Cause<'v>, branches: &[Id], value: Json<'v>, at: Place<'v>) {
        if branches
            .iter()
            .any(|&branch| self.inspector.holds(branch, value))
        {
            let message = format!("{} meets more than one alternative", quoted(value));
            return self.add(at, cause, message);
        }
        let count_before = self.errors.len();
        match self.inspector.meant(branches, value) {
            Meant::UnknownTag { name, tag, schemas } => {
                let tree = self.inspector.tree;
                let literals = schemas.iter().filter_map(|&id| tree.resolved(id).literals);
                let known_tags: Vec<Json> = literals.flatten().copied().collect();
                return self.add(at.key(self.arena, name), cause, not_among(tag, &known_tags));
            }
            Meant::Branches(leaves) => match leaves[..] {
                [only] => self.explain(only, value, at),
                _ => self.missing_for_all(&leaves, value, at),
            },
        }
        if self.errors.len() == count_before {
            let message = format!("{} meets none of the alternatives", quoted(value));
            self.add(at, cause, message);
        }
    }

    /// Reports the missing properties that every branch requires. Most often that is the tag.
    fn missing_for_all(&mut self, leaves: &[Id], value: Json<'v>, at: Place<'v>) {
        let (&[first, ..], Json::Object(_)) = (leaves, value) else {
            return;
        };
        let tree = self.inspector.tree;
        for &name in tree[first].required {
            let requires_name = |&leaf: &Id| tree[leaf].required.contains(&name);
            if value.get(name).is_none() && leaves.iter().all(requires_name) {
                let keyword = Keyword::Required;
                self.violation(first, Violation::Missing { name, keyword }, value, at);
            }
        }
    }

    fn violation(&mut self, schema: Id, violation: Violation<'v>, value: Json<'v>, at: Place<'v>) {
        if self.errors.len() >= MAX_ERRORS {
            return;
        }
        let at = match violation {
            Violation::Missing { name, .. } => at.key(self.arena, name),
            Violation::Surplus { position, .. } => self.place_of(value, position, at),
            _ => at,
        };
        self.add(
            at,
            self.cause_of(schema, violation),
            message_for(violation, value),
        );
    }

    fn cause_of(&self, schema: Id, violation: Violation<'v>) -> Cause<'v> {
        let keyword = match violation {
            Violation::Type(Types::NONE) => Keyword::Not,
            Violation::Type(_) => Keyword::Type,
            Violation::Literals(_) if self.inspector.tree[schema].constant => Keyword::Const,
            Violation::Literals(_) => Keyword::Enum,
            Violation::Missing { keyword, .. } | Violation::Surplus { keyword, .. } => keyword,
            Violation::Check(check) => check.keyword(),
        };
        let holding = match violation {
            Violation::Missing { name, .. } => Some(Json::String(name)),
            Violation::Check(Check::Bound(_, limit)) => Some(Json::Number(limit)),
            Violation::Check(Check::Pattern(text) | Check::Format(text)) => {
                Some(Json::String(text))
            }
            _ => None,
        };
        Cause {
            schema,
            keyword,
            holding,
        }
    }

    fn add(&mut self, at: Place, cause: Cause<'v>, message: String) {
        let schema_path = self.locate(&cause);
        self.errors
            .push(FieldError::new(at.pointer(), message).caused_by(cause.keyword, schema_path));
    }

    /// Where a keyword stands in the schema as written. Merging and folding move a keyword out of
    /// the `allOf`, `anyOf` or `$ref` that held it, so those are searched too.
    fn locate(&mut self, cause: &Cause<'v>) -> String {
        let schema_at = self.inspector.tree[cause.schema].at.pointer();
        let mut pending: Vec<_> = self
            .resolver
            .follow(self.resolver.root(), &schema_at)
            .into_iter()
            .collect();
        let mut seen = HashSet::default();
        let mut nearest = None;
        while let Some(target) = pending.pop() {
            if !seen.insert(target.identity()) {
                continue;
            }
            if let Some(written) = target.json.get(cause.keyword.name()) {
                let path = target.at.key(self.arena, cause.keyword.name()).pointer();
                if cause
                    .holding
                    .is_none_or(|held| written == held || written.items().contains(&held))
                {
                    return path;
                }
                nearest.get_or_insert(path);
            }
            pending.extend(self.resolver.applied_by(target).into_iter().rev());
        }
        nearest.unwrap_or(schema_at)
    }
}

/// How many schemas the validator would try on a value, if it tried every branch of every union.
pub(crate) fn exhaustive_cost<'v>(
    inspector: &mut Inspector<'v>,
    known: &mut HashMap<(Id, Identity), u64>,
    id: Id,
    value: Json<'v>,
) -> u64 {
    if let Some(&cost) = known.get(&(id, value.identity())) {
        return cost;
    }
    let mut tried = Vec::new();
    for demand in inspector.demands(id, value) {
        match demand {
            Demand::Part { value, schema, .. } => tried.push((schema, value)),
            Demand::Also(schema) => tried.push((schema, value)),
            Demand::Branch { branches, .. } => {
                tried.extend(branches.iter().map(|&branch| (branch, value)))
            }
            Demand::Unmet(_) => {}
        }
    }
    let costs = tried
        .into_iter()
        .map(|(id, value)| with_stack(|| exhaustive_cost(inspector, known, id, value)));
    let cost = costs.fold(1, u64::saturating_add);
    known.insert((id, value.identity()), cost);
    cost
}
