//! What a schema demands of a value, part by part. Errors and repairs are both found with it.
//!
//! The verdict on a value is the validator's. But to say why a union fails, the validator builds the
//! errors of every branch at every level, which takes exponential time. This walk follows only the
//! branch that the value means, and looks at each pair of a schema and a value once.

use foldhash::{HashMap, HashSet};

use crate::arena::with_stack;
use crate::json::{Identity, Json, amount};
use crate::keyword::Keyword;
use crate::tree::{Check, Id, Lookup, Node, Tree};
use crate::types::Types;

/// One thing that a schema asks of a value.
#[derive(Clone, Copy)]
pub(crate) enum Demand<'v> {
    /// The item or member at a position has to meet a schema.
    Part {
        position: usize,
        value: Json<'v>,
        schema: Id,
        is_optional: bool,
    },
    /// The value has to meet a further schema.
    Also(Id),
    /// The value has to meet a branch, and if `exclusive` only one.
    Branch { branches: &'v [Id], exclusive: bool },
    /// The schema asks for something that the value is already known to lack.
    Unmet(Violation<'v>),
}

#[derive(Clone, Copy)]
pub(crate) enum Violation<'v> {
    Type(Types),
    Literals(&'v [Json<'v>]),
    Missing {
        name: &'v str,
        keyword: Keyword,
    },
    /// The item or member at a position is not allowed at all.
    Surplus {
        position: usize,
        keyword: Keyword,
    },
    Check(Check<'v>),
}

/// Which branches of a union a value may mean.
pub(crate) enum Meant<'v> {
    Branches(Vec<Id>),
    /// The value's tag names no branch. The schemas are those of the tag in each.
    UnknownTag {
        name: &'v str,
        schemas: Vec<Id>,
    },
}

pub(crate) struct Inspector<'v> {
    pub tree: &'v Tree<'v>,
    asserts_formats: bool,
    known: HashMap<(Id, Identity), bool>,
    /// The long enums that were met so far.
    literal_sets: HashMap<Id, HashSet<Json<'v>>>,
}

impl<'v> Inspector<'v> {
    pub fn new(tree: &'v Tree<'v>, asserts_formats: bool) -> Self {
        Inspector {
            tree,
            asserts_formats,
            known: HashMap::default(),
            literal_sets: HashMap::default(),
        }
    }

    /// Whether a value meets a schema. `unevaluated*` and dynamic references count as met.
    pub fn holds(&mut self, id: Id, value: Json<'v>) -> bool {
        let node = &self.tree[id];
        let is_worth_keeping =
            node.is_composite() || !node.checks.is_empty() || node.parts().next().is_some();
        let key = (id, value.identity());
        if is_worth_keeping && let Some(&known) = self.known.get(&key) {
            return known;
        }
        let holds = with_stack(|| {
            let demands = self.demands(id, value);
            // A wrong type or a missing key settles it without a look at the parts.
            !demands
                .iter()
                .any(|demand| matches!(demand, Demand::Unmet(_)))
                && demands.into_iter().all(|demand| self.is_met(demand, value))
        });
        if is_worth_keeping {
            self.known.insert(key, holds);
        }
        holds
    }

    pub fn is_met(&mut self, demand: Demand<'v>, value: Json<'v>) -> bool {
        match demand {
            Demand::Part { value, schema, .. } => self.holds(schema, value),
            Demand::Also(schema) => self.holds(schema, value),
            Demand::Branch {
                branches,
                exclusive,
            } => {
                let mut met = branches.iter().filter(|&&branch| self.holds(branch, value));
                met.next().is_some() && !(exclusive && met.next().is_some())
            }
            Demand::Unmet(_) => false,
        }
    }

    pub fn demands(&mut self, id: Id, value: Json<'v>) -> Vec<Demand<'v>> {
        let node = &self.tree[id];
        if let Some(types) = node.types.filter(|types| !types.contains(Types::of(value))) {
            return vec![Demand::Unmet(Violation::Type(types))];
        }
        let mut demands = Vec::new();
        if let Some(literals) = node
            .literals
            .filter(|literals| !self.is_among(id, literals, value))
        {
            demands.push(Demand::Unmet(Violation::Literals(literals)));
        }
        match value {
            Json::Object(_) if node.shapes_objects() => self.of_members(node, value, &mut demands),
            Json::Array(items) if node.shapes_arrays() => {
                for (position, &item) in items.iter().enumerate() {
                    demands.push(part(
                        position,
                        item,
                        node.item_schema(position),
                        Keyword::Items,
                    ));
                }
            }
            _ => {}
        }
        demands.extend(
            node.reference
                .iter()
                .chain(node.all_of)
                .map(|&schema| Demand::Also(schema)),
        );
        if !node.union.is_empty() {
            demands.push(Demand::Branch {
                branches: node.union,
                exclusive: node.exclusive,
            });
        }
        for &check in node.checks {
            self.of_check(check, value, &mut demands);
        }
        demands
    }

    fn is_among(&mut self, id: Id, literals: &[Json<'v>], value: Json<'v>) -> bool {
        if literals.len() <= 32 {
            return literals.contains(&value);
        }
        self.literal_sets
            .entry(id)
            .or_insert_with(|| literals.iter().copied().collect())
            .contains(&value)
    }

    fn of_members(&self, node: &Node<'v>, object: Json<'v>, demands: &mut Vec<Demand<'v>>) {
        let mut properties = Lookup::new(node);
        let mut required_count = 0;
        for (position, &(key, value)) in object.members().iter().enumerate() {
            let count_before = demands.len();
            if let Some(property) = properties.find(key) {
                required_count += usize::from(property.required);
                let is_optional = !property.required;
                demands.push(match property.schema {
                    Id::NEVER => part(position, value, Id::NEVER, Keyword::Properties),
                    schema => Demand::Part {
                        position,
                        value,
                        schema,
                        is_optional,
                    },
                });
            }
            for &(pattern, schema) in node.patterns {
                if self.tree.matcher.is_match(pattern, key) {
                    demands.push(part(position, value, schema, Keyword::PatternProperties));
                }
            }
            if let Some(extras) = node.extras.filter(|_| demands.len() == count_before) {
                demands.push(part(position, value, extras, Keyword::AdditionalProperties));
            }
        }
        if required_count < node.required.len() {
            demand_names(node.required, Keyword::Required, object, demands);
        }
    }

    fn of_check(&mut self, check: Check<'v>, value: Json<'v>, demands: &mut Vec<Demand<'v>>) {
        let mut passes = true;
        match (check, value) {
            (Check::Format(_), _) if !self.asserts_formats => {}
            (Check::Also(schema), _) => demands.push(Demand::Also(schema)),
            (
                Check::Either {
                    branches,
                    exclusive,
                },
                _,
            ) => demands.push(Demand::Branch {
                branches,
                exclusive,
            }),
            (
                Check::If {
                    condition,
                    then,
                    otherwise,
                },
                _,
            ) => {
                let arm = if self.holds(condition, value) {
                    then
                } else {
                    otherwise
                };
                demands.extend(arm.map(Demand::Also));
            }
            (Check::DependentSchema(name, schema), _) if value.get(name).is_some() => {
                demands.push(Demand::Also(schema));
            }
            (Check::DependentRequired(name, needed), _) if value.get(name).is_some() => {
                demand_names(needed, Keyword::DependentRequired, value, demands);
            }
            (Check::PropertyNames(schema), Json::Object(members)) => {
                for (position, &(key, _)) in members.iter().enumerate() {
                    if !self.holds(schema, Json::String(key)) {
                        demands.push(part(position, value, Id::NEVER, Keyword::PropertyNames));
                    }
                }
            }
            (Check::Not(schema), _) => passes = !self.holds(schema, value),
            (Check::Unique, Json::Array(items)) => {
                passes = items.iter().collect::<HashSet<_>>().len() == items.len();
            }
            (Check::Contains { schema, min, max }, Json::Array(items)) => {
                let count = items
                    .iter()
                    .filter(|&&item| self.holds(schema, item))
                    .count() as u64;
                passes = (min.map_or(1, amount)..=max.map_or(u64::MAX, amount)).contains(&count);
            }
            _ => passes = self.tree.passes(check, value),
        }
        if !passes {
            demands.push(Demand::Unmet(Violation::Check(check)));
        }
    }

    /// The branches of a union, through nested unions, that have a value's type.
    pub fn of_same_type(&self, branches: &[Id], value: Json) -> Vec<Id> {
        let mut leaves: Vec<Id> = branches
            .iter()
            .flat_map(|&branch| self.tree.leaves(branch))
            .collect();
        let mut seen = HashSet::default();
        leaves.retain(|&leaf| {
            self.tree[leaf].possible_types().contains(Types::of(value)) && seen.insert(leaf)
        });
        leaves
    }

    /// Narrows a union down by a value's type, then by its tags, and then by its keys.
    pub fn meant(&self, branches: &[Id], value: Json<'v>) -> Meant<'v> {
        let tree = self.tree;
        let mut leaves = self.of_same_type(branches, value);
        let literals =
            |leaf: Id, name: &str| tree.resolved(tree[leaf].property(name)?.schema).literals;
        // A constant says more of the branch than a member of an enum does, so it goes first.
        for most_literals in [1, usize::MAX] {
            for (name, tag) in value.members() {
                let names_it = |&leaf: &Id| {
                    literals(leaf, name).is_some_and(|allowed| {
                        allowed.len() <= most_literals && allowed.contains(tag)
                    })
                };
                if leaves.len() > 1 && leaves.iter().any(names_it) {
                    leaves.retain(|&leaf| {
                        literals(leaf, name).is_none_or(|allowed| allowed.contains(tag))
                    });
                }
            }
        }
        for &(name, tag) in value.members().iter().filter(|_| leaves.len() > 1) {
            if leaves
                .iter()
                .all(|&leaf| literals(leaf, name).is_some_and(|allowed| !allowed.contains(&tag)))
            {
                let tags = leaves.iter().filter_map(|&leaf| tree[leaf].property(name));
                return Meant::UnknownTag {
                    name,
                    schemas: tags.map(|tag| tag.schema).collect(),
                };
            }
        }
        let is_complete = |leaf: &Id| {
            tree[*leaf]
                .required
                .iter()
                .all(|name| value.get(name).is_some())
        };
        if leaves.iter().any(is_complete) {
            leaves.retain(is_complete);
        }
        Meant::Branches(leaves)
    }
}

fn part(position: usize, value: Json, schema: Id, keyword: Keyword) -> Demand {
    match schema {
        Id::NEVER => Demand::Unmet(Violation::Surplus { position, keyword }),
        _ => Demand::Part {
            position,
            value,
            schema,
            is_optional: false,
        },
    }
}

fn demand_names<'v>(
    names: &[&'v str],
    keyword: Keyword,
    object: Json,
    demands: &mut Vec<Demand<'v>>,
) {
    let given: HashSet<&str> = object.members().iter().map(|&(key, _)| key).collect();
    let missing = names.iter().filter(|name| !given.contains(*name));
    demands.extend(missing.map(|&name| Demand::Unmet(Violation::Missing { name, keyword })));
}
