//! Union branches that would look alike on the wire, or that the target cannot tell apart, each go
//! into an object with a key of their own.

use foldhash::HashSet;

use crate::arena::with_stack;
use crate::change::Rule;
use crate::dialect::Dialect;
use crate::error::{SchemaError, SchemaErrorKind};
use crate::json::Json;
use crate::keyword::Keyword;
use crate::lower::{join, record};
use crate::names::Names;
use crate::shape::Shape;
use crate::tree::{Carry, Id, Lookup, Node, Presence, Property, Tree, TreeBuilder};
use crate::types::Types;

/// The most objects and arrays in one union. They are compared in pairs.
pub(crate) const MAX_BRANCHES: usize = 1000;

/// Returns whether anything changed.
pub(super) fn separate(
    builder: &mut TreeBuilder,
    root: Id,
    dialect: &Dialect,
) -> Result<bool, SchemaError> {
    let mut has_changed = false;
    for id in builder.tree.reachable(&[root]).into_iter().rev() {
        let node = builder[id];
        if node.union.len() < 2 {
            continue;
        }
        let alike = alike_branches(&builder.tree, &node, dialect)?;
        if !alike.contains(&true) {
            continue;
        }
        let leaves = builder.tree.leaves(id);
        let mut keys: Names = leaves
            .iter()
            .flat_map(|&leaf| builder[leaf].members())
            .map(|property| property.name)
            .collect();
        let mut branches = node.union.to_vec();
        for (branch, _) in branches.iter_mut().zip(alike).filter(|pair| pair.1) {
            *branch = keyed(builder, dialect, *branch, &mut keys);
        }
        builder[id] = join(builder, dialect, &node.annotations(), &branches);
        has_changed = true;
    }
    Ok(has_changed)
}

fn alike_branches(tree: &Tree, union: &Node, dialect: &Dialect) -> Result<Vec<bool>, SchemaError> {
    let leaves: Vec<Vec<Id>> = union
        .union
        .iter()
        .map(|&branch| tree.leaves(branch))
        .collect();
    let needs_proof = !dialect.takes(Shape::AmbiguousUnion);
    let is_complex = |&leaf: &Id| {
        tree[leaf].carry != Carry::Itself || tree[leaf].possible_types().meets(Types::CONTAINERS)
    };
    let complex: Vec<usize> = (0..leaves.len())
        .filter(|&index| leaves[index].iter().any(is_complex))
        .collect();
    if complex.len() > MAX_BRANCHES {
        let kind = SchemaErrorKind::TooLarge {
            what: "the number of objects and arrays in one union",
            limit: MAX_BRANCHES,
        };
        return Err(kind.at(union.at.pointer()));
    }
    let mut comparison = Comparison {
        tree,
        assumed: HashSet::default(),
    };
    let mut alike: Vec<bool> = union
        .union
        .iter()
        .map(|&branch| needs_proof && tree[branch].is_composite())
        .collect();
    for &first in &complex {
        for second in (0..leaves.len())
            .filter(|&second| second > first || complex.binary_search(&second).is_err())
        {
            let mut clashes = |a: Id, b: Id| {
                let (ours, theirs) = (&tree[a], &tree[b]);
                let are_objects =
                    (ours.possible_types() & theirs.possible_types()).contains(Types::OBJECT);
                let share_first_key = || matches!((ours.members(), theirs.members()), ([a, ..], [b, ..]) if a.name == b.name);
                let is_refused = are_objects
                    && (!dialect.takes(Shape::SameFirstKey) && share_first_key()
                        || needs_proof && have_same_keys(ours, theirs))
                    && !have_tag(tree, ours, theirs);
                is_refused || comparison.leaves_differ(a, b)
            };
            if !(alike[first] && alike[second])
                && leaves[first]
                    .iter()
                    .any(|&a| leaves[second].iter().any(|&b| clashes(a, b)))
            {
                (alike[first], alike[second]) = (true, true);
                comparison.assumed.clear();
            }
        }
    }
    for (is_alike, &branch) in alike.iter_mut().zip(union.union) {
        *is_alike &= !matches!(tree[branch].carry, Carry::Wrapped | Carry::NullMarker)
            && tree[branch].types != Some(Types::NULL);
    }
    Ok(alike)
}

fn have_same_keys(a: &Node, b: &Node) -> bool {
    let mut theirs = Lookup::new(b);
    a.members().len() == b.members().len()
        && a.members()
            .iter()
            .all(|own| theirs.find(own.name).is_some())
}

/// Whether a property that both have allows different literals in each.
fn have_tag(tree: &Tree, a: &Node, b: &Node) -> bool {
    let mut theirs = Lookup::new(b);
    let has_literals = |property: &&Property| tree.resolved(property.schema).literals.is_some();
    a.members().iter().filter(has_literals).any(|own| {
        theirs
            .find(own.name)
            .filter(has_literals)
            .is_some_and(|twin| tree.are_disjoint(own.schema, twin.schema))
    })
}

/// Looks for a wire value that two schemas both allow, and that they would map back differently.
struct Comparison<'a, 't> {
    tree: &'t Tree<'a>,
    /// Pairs that are being compared or were found to agree.
    assumed: HashSet<(Id, Id)>,
}

impl<'a> Comparison<'a, '_> {
    fn differ(&mut self, a: Id, b: Id) -> bool {
        let theirs = self.tree.leaves(b);
        with_stack(|| {
            self.tree
                .leaves(a)
                .into_iter()
                .any(|a| theirs.iter().any(|&b| self.leaves_differ(a, b)))
        })
    }

    fn leaves_differ(&mut self, a: Id, b: Id) -> bool {
        let (ours, theirs) = (&self.tree[a], &self.tree[b]);
        let common =
            ours.possible_types() & theirs.possible_types() & (Types::STRING | Types::CONTAINERS);
        let are_plain_strings = common == Types::STRING && ours.carry == theirs.carry;
        if a == b
            || common.is_empty()
            || are_plain_strings
            || self.tree.are_disjoint(a, b)
            || !self.assumed.insert((a, b))
        {
            return false;
        }
        common.each().any(|kind| {
            let carry =
                |own: Carry<'a>| (own.wire_type() == kind).then_some(std::mem::discriminant(&own));
            let carries_differ = match (ours.carry, theirs.carry) {
                (Carry::Aliases(_), Carry::Aliases(_)) | (Carry::Listed(_), Carry::Listed(_)) => {
                    ours.carry != theirs.carry
                }
                _ => carry(ours.carry) != carry(theirs.carry),
            };
            carries_differ
                || match kind {
                    Types::ARRAY => (0..=ours.prefix.len().max(theirs.prefix.len()))
                        .any(|at| self.differ(ours.item_schema(at), theirs.item_schema(at))),
                    Types::OBJECT => {
                        self.members_differ(ours, theirs) || self.members_differ(theirs, ours)
                    }
                    _ => false,
                }
        })
    }

    fn members_differ(&mut self, ours: &Node, theirs: &Node) -> bool {
        let mut twins = Lookup::new(theirs);
        let their_extras = || {
            theirs
                .patterns
                .iter()
                .map(|pattern| pattern.1)
                .chain([theirs.extras.unwrap_or(Id::ANY)])
        };
        let mut differs = |own: &Property| {
            let twin = twins.find(own.name).copied();
            let extra = || {
                Property::new(
                    own.name,
                    self.tree
                        .schema_of_extra(theirs, own.name)
                        .unwrap_or(Id::ANY),
                    false,
                )
            };
            let twin = twin.unwrap_or_else(extra);
            let takes_null =
                |property: &Property| self.tree.types_of(property.schema).contains(Types::NULL);
            let is_spread = |property: &Property| property.presence == Presence::Spread;
            let reads_null_differently = (own.presence == Presence::Plain)
                != (twin.presence == Presence::Plain)
                && takes_null(own)
                && takes_null(&twin);
            twin.schema != Id::NEVER
                && (own.original != twin.original
                    || is_spread(own) != is_spread(&twin)
                    || reads_null_differently
                    || self.differ(own.schema, twin.schema))
        };
        ours.members().iter().any(&mut differs)
            || ours
                .patterns
                .iter()
                .map(|pattern| pattern.1)
                .chain(ours.extras)
                .any(|own| their_extras().any(|twin| self.differ(own, twin)))
    }
}

fn keyed<'a>(
    builder: &mut TreeBuilder<'a>,
    dialect: &Dialect,
    branch: Id,
    keys: &mut Names<'a>,
) -> Id {
    let (node, target) = (builder[branch], *builder.tree.resolved(branch));
    let is_scalar = target.union.is_empty() && !target.possible_types().meets(Types::CONTAINERS);
    if node.reference.is_some() && is_scalar && !dialect.takes(Shape::AmbiguousUnion) {
        builder.record(Rule::InlinedReference, node.at, "");
        return builder.add(builder.annotate(target, &node.annotations()));
    }
    let definition = node
        .reference
        .and_then(|target| builder.tree.definitions.get(&target))
        .map(|own| own.name);
    let title = node
        .note(Keyword::Title)
        .and_then(Json::as_str)
        .filter(|title| title.len() <= 40);
    let tag = target
        .members()
        .iter()
        .find_map(|property| builder.tree.tag(property.schema)?.as_str());
    let kind = match target.carry {
        Carry::Text(_) => "json",
        Carry::Entries(_) => "map",
        Carry::Tuple => "tuple",
        Carry::Aliases(_) => "choice",
        _ => match builder.tree.types_of(branch) - Types::NULL {
            Types::STRING => "text",
            Types::ARRAY => "list",
            _ => "option",
        },
    };
    let wish = definition
        .or(title)
        .or(tag)
        .unwrap_or(kind)
        .replace(|letter: char| !letter.is_alphanumeric(), "_");
    let key = keys.claim_legal(builder.arena, &wish, dialect, Shape::PropertyName);
    builder.record(Rule::KeyedBranch, node.at, key);
    builder.add(Node {
        carry: Carry::Wrapped,
        ..record(builder, node.at, &[(key, branch)])
    })
}
