//! What a schema demands of a value, part by part. Errors and repairs are both found with it.
//!
//! The verdict on a value is the validator's. But to say why a union fails, the validator builds
//! the errors of every branch at every level, which takes exponential time. This walk follows only
//! the branch that the value means, and looks at each pair of a schema and a value once.

use foldhash::{HashMap, HashSet};

use crate::arena::with_stack;
use crate::json::{Identity, Json, amount};
use crate::keyword::Keyword;
use crate::options::Options;
use crate::tree::{Check, Id, Lookup, Node, Tree};
use crate::types::Types;

/// Up to this many literals, a search through the list is faster than hashing.
const SHORT_ENUM: usize = 32;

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
        tag: Json<'v>,
        schemas: Vec<Id>,
    },
}

pub(crate) struct Inspector<'v> {
    pub tree: &'v Tree<'v>,
    options: Options,
    known: HashMap<(Id, Identity), bool>,
    /// The long enums that were met so far.
    literal_sets: HashMap<Id, HashSet<Json<'v>>>,
}

impl<'v> Inspector<'v> {
    pub fn new(tree: &'v Tree<'v>, options: Options) -> Self {
        Inspector {
            tree,
            options,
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

    /// Everything that a schema asks of a value, one level deep.
    pub fn demands(&mut self, id: Id, value: Json<'v>) -> Vec<Demand<'v>> {
        let node = &self.tree[id];
        if let Some(types) = node.types.filter(|types| !types.contains(Types::of(value))) {
            return vec![Demand::Unmet(Violation::Type(types))];
        }
        let mut demands = Vec::new();
        if let Some(literals) = node.literals
            && !self.is_among(id, literals, value)
        {
            demands.push(Demand::Unmet(Violation::Literals(literals)));
        }
        match value {
            Json::Object(_) if node.shapes_objects() => self.of_members(node, value, &mut demands),
            Json::Array(items) if node.shapes_arrays() => {
                for (position, &item) in items.iter().enumerate() {
                    let schema = node.item_schema(position);
                    demands.push(part(position, item, schema, Keyword::Items));
                }
            }
            _ => {}
        }
        let further = node.reference.iter().chain(node.all_of);
        demands.extend(further.copied().map(Demand::Also));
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
        if literals.len() <= SHORT_ENUM {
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
            let is_extra = demands.len() == count_before;
            if is_extra && let Some(extras) = node.extras {
                demands.push(part(position, value, extras, Keyword::AdditionalProperties));
            }
        }
        if required_count < node.required.len() {
            demand_names(node.required, Keyword::Required, object, demands);
        }
    }

    fn of_check(&mut self, check: Check<'v>, value: Json<'v>, demands: &mut Vec<Demand<'v>>) {
        match check {
            Check::Also(schema) => demands.push(Demand::Also(schema)),
            Check::Either {
                branches,
                exclusive,
            } => demands.push(Demand::Branch {
                branches,
                exclusive,
            }),
            Check::If {
                condition,
                then,
                otherwise,
            } => {
                let is_met = self.holds(condition, value);
                let arm = if is_met { then } else { otherwise };
                demands.extend(arm.map(Demand::Also));
            }
            Check::DependentSchema(name, schema) if value.get(name).is_some() => {
                demands.push(Demand::Also(schema));
            }
            Check::DependentRequired(name, needed) if value.get(name).is_some() => {
                demand_names(needed, Keyword::DependentRequired, value, demands);
            }
            Check::PropertyNames(schema) if let Json::Object(members) = value => {
                for (position, &(key, _)) in members.iter().enumerate() {
                    if !self.holds(schema, Json::String(key)) {
                        demands.push(part(position, value, Id::NEVER, Keyword::PropertyNames));
                    }
                }
            }
            _ if self.passes(check, value) => {}
            _ => demands.push(Demand::Unmet(Violation::Check(check))),
        }
    }

    /// Whether a value passes a check that judges it as a whole.
    fn passes(&mut self, check: Check<'v>, value: Json<'v>) -> bool {
        match (check, value) {
            (Check::Format(_), _) if !self.options.asserts_formats => true,
            (Check::Not(schema), _) => !self.holds(schema, value),
            (Check::Unique, Json::Array(items)) => {
                items.iter().collect::<HashSet<_>>().len() == items.len()
            }
            (Check::Contains { schema, min, max }, Json::Array(items)) => {
                let matching = items.iter().filter(|&&item| self.holds(schema, item));
                let allowed = min.map_or(1, amount)..=max.map_or(u64::MAX, amount);
                allowed.contains(&(matching.count() as u64))
            }
            _ => self.tree.passes(check, value),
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
        let mut leaves = self.of_same_type(branches, value);
        // A constant says more of the branch than a member of an enum does, so it goes first.
        self.narrow_by_tags(&mut leaves, value, 1);
        self.narrow_by_tags(&mut leaves, value, usize::MAX);
        if leaves.len() > 1
            && let Some(unknown_tag) = self.unknown_tag(&leaves, value)
        {
            return unknown_tag;
        }
        let has_required_keys = |&leaf: &Id| {
            let mut required = self.tree[leaf].required.iter();
            required.all(|name| value.get(name).is_some())
        };
        if leaves.iter().any(has_required_keys) {
            leaves.retain(has_required_keys);
        }
        Meant::Branches(leaves)
    }

    /// Where a member of the value is a branch's tag, drops the branches that refuse it. A tag is a
    /// property with at most `most_literals`.
    fn narrow_by_tags(&self, leaves: &mut Vec<Id>, value: Json<'v>, most_literals: usize) {
        for (name, tag) in value.members() {
            let is_named = |&leaf: &Id| {
                self.literals_of(leaf, name)
                    .is_some_and(|allowed| allowed.len() <= most_literals && allowed.contains(tag))
            };
            if leaves.len() > 1 && leaves.iter().any(is_named) {
                leaves.retain(|&leaf| !self.refuses_tag(leaf, name, tag));
            }
        }
    }

    /// The first member of the value that every branch refuses by its literals.
    fn unknown_tag(&self, leaves: &[Id], value: Json<'v>) -> Option<Meant<'v>> {
        let mut members = value.members().iter();
        let &(name, tag) = members
            .find(|(name, tag)| leaves.iter().all(|&leaf| self.refuses_tag(leaf, name, tag)))?;
        let properties = leaves
            .iter()
            .filter_map(|&leaf| self.tree[leaf].property(name));
        let schemas = properties.map(|property| property.schema).collect();
        Some(Meant::UnknownTag { name, tag, schemas })
    }

    fn refuses_tag(&self, object: Id, name: &str, tag: &Json<'v>) -> bool {
        self.literals_of(object, name)
            .is_some_and(|allowed| !allowed.contains(tag))
    }

    /// The literals that a property of an object is held to, if any.
    fn literals_of(&self, object: Id, name: &str) -> Option<&'v [Json<'v>]> {
        let property = self.tree[object].property(name)?;
        self.tree.resolved(property.schema).literals
    }
}

/// The demand on a part that is not optional. A schema of `false` allows no such part.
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
