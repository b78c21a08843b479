//! Why a value breaks a schema: the place in the value, the keyword, and the place in the schema.

use bumpalo::Bump;
use foldhash::{HashMap, HashSet};

use super::inspect::{Demand, Inspector, Meant, Violation};
use crate::arena::with_stack;
use crate::error::FieldError;
use crate::json::{Identity, Json};
use crate::keyword::Keyword;
use crate::place::Place;
use crate::read::Resolver;
use crate::sentences::list;
use crate::tree::{Check, Id};
use crate::types::Types;

/// The most errors reported for one value.
pub(crate) const MAX_ERRORS: usize = 100;
/// The longest value that a message quotes, and the most literals that it lists.
const MAX_QUOTED: usize = 80;
const MAX_LISTED: usize = 20;

pub(crate) struct Explainer<'v, 'i> {
    pub arena: &'v Bump,
    pub inspector: &'i mut Inspector<'v>,
    /// Over the schema as written.
    pub resolver: Resolver<'v>,
    pub errors: Vec<FieldError>,
}

/// A keyword of a schema, and what it is known to hold.
struct Cause<'v> {
    schema: Id,
    keyword: Keyword,
    holding: Option<Json<'v>>,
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
                } => self.union(id, branches, exclusive, value, at),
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

    fn union(
        &mut self,
        schema: Id,
        branches: &[Id],
        exclusive: bool,
        value: Json<'v>,
        at: Place<'v>,
    ) {
        let keyword = if exclusive {
            Keyword::OneOf
        } else {
            Keyword::AnyOf
        };
        let cause = Cause {
            schema,
            keyword,
            holding: None,
        };
        if branches
            .iter()
            .any(|&branch| self.inspector.holds(branch, value))
        {
            return self.add(
                at,
                cause,
                format!("{} meets more than one alternative", quoted(value)),
            );
        }
        let tree = self.inspector.tree;
        let count_before = self.errors.len();
        match self.inspector.meant(branches, value) {
            Meant::UnknownTag { name, schemas } => {
                let tags: Vec<Json> = schemas
                    .iter()
                    .flat_map(|&id| tree.resolved(id).literals.unwrap_or_default())
                    .copied()
                    .collect();
                let message = not_among(value.get(name).unwrap_or(value), &tags);
                return self.add(at.key(self.arena, name), cause, message);
            }
            Meant::Branches(leaves) => match leaves[..] {
                [] => {}
                [only] => self.explain(only, value, at),
                // What every branch requires is missing for certain. Most often it is the tag.
                [first, ..] => {
                    for &name in tree[first]
                        .required
                        .iter()
                        .filter(|_| matches!(value, Json::Object(_)))
                    {
                        if value.get(name).is_none()
                            && leaves.iter().all(|&id| tree[id].required.contains(&name))
                        {
                            self.violation(
                                first,
                                Violation::Missing {
                                    name,
                                    keyword: Keyword::Required,
                                },
                                value,
                                at,
                            );
                        }
                    }
                }
            },
        }
        if self.errors.len() == count_before {
            self.add(
                at,
                cause,
                format!("{} meets none of the alternatives", quoted(value)),
            );
        }
    }

    fn violation(&mut self, schema: Id, violation: Violation<'v>, value: Json<'v>, at: Place<'v>) {
        if self.errors.len() >= MAX_ERRORS {
            return;
        }
        let cause = |keyword, holding| Cause {
            schema,
            keyword,
            holding,
        };
        match violation {
            Violation::Type(Types::NONE) => self.add(
                at,
                cause(Keyword::Not, None),
                "no value is allowed here".into(),
            ),
            Violation::Type(types) => {
                let names: Vec<Json> = types.each().map(|one| Json::String(one.name())).collect();
                let message = format!("{} is not of type {}", quoted(value), either(&names));
                self.add(at, cause(Keyword::Type, None), message);
            }
            Violation::Literals(literals) => {
                let keyword = if self.inspector.tree[schema].constant {
                    Keyword::Const
                } else {
                    Keyword::Enum
                };
                self.add(at, cause(keyword, None), not_among(value, literals));
            }
            Violation::Missing { name, keyword } => {
                let message = "this property is required".to_owned();
                self.add(
                    at.key(self.arena, name),
                    cause(keyword, Some(Json::String(name))),
                    message,
                );
            }
            Violation::Surplus { position, keyword } => {
                let part = if matches!(value, Json::Array(_)) {
                    "item"
                } else {
                    "property"
                };
                let message = format!("this {part} is not allowed");
                self.add(
                    self.place_of(value, position, at),
                    cause(keyword, None),
                    message,
                );
            }
            Violation::Check(check) => {
                let holding = match check {
                    Check::Bound(_, limit) => Some(Json::Number(limit)),
                    Check::Pattern(text) | Check::Format(text) => Some(Json::String(text)),
                    _ => None,
                };
                self.add(
                    at,
                    cause(check.keyword(), holding),
                    format!("{} {}", quoted(value), failure_of(check)),
                );
            }
        }
    }

    fn add(&mut self, at: Place, cause: Cause<'v>, message: String) {
        let schema_path = self.locate(&cause);
        self.errors
            .push(FieldError::new(at.pointer(), message).caused_by(cause.keyword, schema_path));
    }

    /// Where a keyword stands in the schema as written. Merging and folding move a keyword out of the
    /// `allOf`, `anyOf` or `$ref` that held it, so those are searched too.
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

fn quoted(value: Json) -> String {
    Some(value.to_string())
        .filter(|text| text.len() <= MAX_QUOTED)
        .unwrap_or_else(|| "the value".to_owned())
}

fn not_among(value: Json, literals: &[Json]) -> String {
    let lead = if literals.len() == 1 {
        "is not"
    } else {
        "is not one of"
    };
    format!("{} {lead} {}", quoted(value), either(literals))
}

fn either(options: &[Json]) -> String {
    match options {
        _ if options.len() > MAX_LISTED => {
            format!(
                "{} or {} others",
                list(&options[..MAX_LISTED - 1]),
                options.len() + 1 - MAX_LISTED
            )
        }
        [others @ .., last] if !others.is_empty() => format!("{} or {last}", list(others)),
        _ => list(options),
    }
}

/// What is wrong with a value that fails a check, as the rest of a sentence about it.
fn failure_of(check: Check) -> String {
    match check {
        Check::Bound(keyword, limit) => {
            let counted = |one: &str, many: &str| {
                format!("{limit} {}", if limit == "1" { one } else { many })
            };
            match keyword {
                Keyword::Minimum => format!("is less than the minimum of {limit}"),
                Keyword::Maximum => format!("is greater than the maximum of {limit}"),
                Keyword::ExclusiveMinimum => format!("is not greater than {limit}"),
                Keyword::ExclusiveMaximum => format!("is not less than {limit}"),
                Keyword::MinLength => {
                    format!("is shorter than {}", counted("character", "characters"))
                }
                Keyword::MaxLength => {
                    format!("is longer than {}", counted("character", "characters"))
                }
                Keyword::MinItems => format!("has fewer than {}", counted("item", "items")),
                Keyword::MaxItems => format!("has more than {}", counted("item", "items")),
                Keyword::MinProperties => {
                    format!("has fewer than {}", counted("property", "properties"))
                }
                Keyword::MaxProperties => {
                    format!("has more than {}", counted("property", "properties"))
                }
                _ => format!("is not a multiple of {limit}"),
            }
        }
        Check::Pattern(pattern) => format!("does not match the pattern {pattern}"),
        Check::Format(format) => format!("is not in the format `{format}`"),
        Check::Unique => "has repeated items".to_owned(),
        Check::Contains { .. } => {
            "does not have the right number of items that meet `contains`".to_owned()
        }
        _ => format!("is ruled out by `{}`", check.keyword()),
    }
}
