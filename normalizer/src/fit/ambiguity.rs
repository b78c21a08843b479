//! Which branches of a wire union could be confused. Two branches can be if some wire value meets
//! both and they would decode it differently, or if the provider cannot tell them apart.

use std::mem::discriminant;

use foldhash::HashSet;

use crate::arena::with_stack;
use crate::dialect::Dialect;
use crate::error::{SchemaError, SchemaErrorKind};
use crate::shape::Shape;
use crate::tree::{Carry, Id, Lookup, Node, Presence, Property, Tree};
use crate::types::Types;

/// The most objects and arrays in one union. They are compared in pairs.
pub(crate) const MAX_BRANCHES: usize = 1000;

/// Whether the branches need to be compared. Most unions are one schema and then `null`. Those need it
/// only for a provider such as Groq, which cannot tell what kind of value a `$ref` is.
pub(super) fn has_rival_branches(tree: &Tree, branches: &[Id], dialect: &Dialect) -> bool {
    match *branches {
        [] | [_] => false,
        [_, last] if tree[last].types == Some(Types::NULL) => !dialect.takes(Shape::AmbiguousUnion),
        _ => true,
    }
}

/// For each branch of the union, whether it has to be set apart from the others.
pub(super) fn confusable_branches(
    tree: &Tree,
    union: &Node,
    dialect: &Dialect,
) -> Result<Vec<bool>, SchemaError> {
    let branches = union.union;
    let leaves: Vec<Vec<Id>> = branches.iter().map(|&branch| tree.leaves(branch)).collect();
    let complex = complex_branches(tree, union, &leaves)?;
    let refuses_composites = !dialect.takes(Shape::AmbiguousUnion);
    let mut confusable: Vec<bool> = branches
        .iter()
        .map(|&branch| refuses_composites && tree[branch].is_composite())
        .collect();
    let mut comparison = Comparison {
        tree,
        dialect,
        assumed_to_agree: HashSet::default(),
    };
    for &first in &complex {
        for second in 0..branches.len() {
            let is_new_pair = second > first || complex.binary_search(&second).is_err();
            let is_settled = confusable[first] && confusable[second];
            if is_new_pair && !is_settled && comparison.can_confuse(&leaves[first], &leaves[second])
            {
                confusable[first] = true;
                confusable[second] = true;
                comparison.assumed_to_agree.clear();
            }
        }
    }
    for (is_confusable, &branch) in confusable.iter_mut().zip(branches) {
        let has_key = matches!(tree[branch].carry, Carry::Wrapped | Carry::NullMarker);
        if has_key || tree[branch].types == Some(Types::NULL) {
            *is_confusable = false;
        }
    }
    Ok(confusable)
}

/// The positions of the branches that are more than scalars which stand for themselves. Of two
/// confusable branches, at least one is such.
fn complex_branches(
    tree: &Tree,
    union: &Node,
    leaves: &[Vec<Id>],
) -> Result<Vec<usize>, SchemaError> {
    let is_complex = |&leaf: &Id| {
        tree[leaf].carry != Carry::Itself || tree[leaf].possible_types().meets(Types::CONTAINERS)
    };
    let complex: Vec<usize> = (0..leaves.len())
        .filter(|&position| leaves[position].iter().any(is_complex))
        .collect();
    if complex.len() > MAX_BRANCHES {
        let kind = SchemaErrorKind::TooLarge {
            what: "the number of objects and arrays in one union",
            limit: MAX_BRANCHES,
        };
        return Err(kind.at(union.at.pointer()));
    }
    Ok(complex)
}

/// Compares the branches of one union. Two schemas *disagree* if some wire value may meet both,
/// and they would decode it differently.
struct Comparison<'t> {
    tree: &'t Tree<'t>,
    dialect: &'t Dialect,
    /// Pairs that were found to agree or are still being compared, so that recursion ends.
    assumed_to_agree: HashSet<(Id, Id)>,
}

impl Comparison<'_> {
    /// Whether two branches, given by their leaves, can be confused.
    fn can_confuse(&mut self, left_leaves: &[Id], right_leaves: &[Id]) -> bool {
        left_leaves.iter().any(|&left| {
            right_leaves.iter().any(|&right| {
                self.provider_confuses(left, right) || self.leaves_disagree(left, right)
            })
        })
    }

    /// Without a tag, OpenAI may refuse two objects that start with the same key, and Groq refuses
    /// two that have all the same keys.
    fn provider_confuses(&self, left: Id, right: Id) -> bool {
        let left = &self.tree[left];
        let right = &self.tree[right];
        if !(left.possible_types() & right.possible_types()).contains(Types::OBJECT) {
            return false;
        }
        let look_alike = (!self.dialect.takes(Shape::SameFirstKey)
            && have_same_first_key(left, right))
            || (!self.dialect.takes(Shape::AmbiguousUnion) && have_same_keys(left, right));
        look_alike && !have_tag(self.tree, left, right)
    }

    fn disagree(&mut self, left: Id, right: Id) -> bool {
        let left_leaves = self.tree.leaves(left);
        let right_leaves = self.tree.leaves(right);
        with_stack(|| {
            left_leaves.iter().any(|&left| {
                right_leaves
                    .iter()
                    .any(|&right| self.leaves_disagree(left, right))
            })
        })
    }

    fn leaves_disagree(&mut self, left_id: Id, right_id: Id) -> bool {
        let left = &self.tree[left_id];
        let right = &self.tree[right_id];
        // Only strings, arrays and objects ever stand for something else.
        let common =
            left.possible_types() & right.possible_types() & (Types::STRING | Types::CONTAINERS);
        let are_like_strings = common == Types::STRING && left.carry == right.carry;
        if left_id == right_id
            || common.is_empty()
            || are_like_strings
            || self.tree.are_disjoint(left_id, right_id)
            || !self.assumed_to_agree.insert((left_id, right_id))
        {
            return false;
        }
        common.each().any(|kind| {
            carries_disagree(left.carry, right.carry, kind)
                || self.parts_disagree(left, right, kind)
        })
    }

    fn parts_disagree(&mut self, left: &Node, right: &Node, kind: Types) -> bool {
        match kind {
            // The position after the longer prefix stands for all the later items.
            Types::ARRAY => (0..=left.prefix.len().max(right.prefix.len()))
                .any(|index| self.disagree(left.item_schema(index), right.item_schema(index))),
            Types::OBJECT => {
                self.members_disagree(left, right) || self.members_disagree(right, left)
            }
            _ => false,
        }
    }

    /// Whether `other` would decode one of the members of `object` differently.
    fn members_disagree(&mut self, object: &Node, other: &Node) -> bool {
        let mut in_other = Lookup::new(other);
        for property in object.members() {
            let namesake = in_other.find(property.name).copied().unwrap_or_else(|| {
                let schema = self.tree.schema_of_extra(other, property.name);
                Property::new(property.name, schema.unwrap_or(Id::ANY), false)
            });
            if namesake.schema != Id::NEVER && self.properties_disagree(property, &namesake) {
                return true;
            }
        }
        let other_extras = || pattern_schemas(other).chain([other.extras.unwrap_or(Id::ANY)]);
        pattern_schemas(object)
            .chain(object.extras)
            .any(|schema| other_extras().any(|other_schema| self.disagree(schema, other_schema)))
    }

    fn properties_disagree(&mut self, left: &Property, right: &Property) -> bool {
        let takes_null =
            |property: &Property| self.tree.types_of(property.schema).contains(Types::NULL);
        let is_spread = |property: &Property| property.presence == Presence::Spread;
        let read_null_differently = left.presence.reads_null_as_absence()
            != right.presence.reads_null_as_absence()
            && takes_null(left)
            && takes_null(right);
        left.original != right.original
            || is_spread(left) != is_spread(right)
            || read_null_differently
            || self.disagree(left.schema, right.schema)
    }
}

/// Whether wire values of one type stand for different things under two carries.
fn carries_disagree<'a>(left: Carry<'a>, right: Carry<'a>, kind: Types) -> bool {
    let applies = |carry: Carry| carry.wire_type() == kind;
    match (left, right) {
        (Carry::Aliases(_), Carry::Aliases(_)) | (Carry::Listed(_), Carry::Listed(_)) => {
            left != right
        }
        _ => (applies(left) || applies(right)) && discriminant(&left) != discriminant(&right),
    }
}

fn pattern_schemas(object: &Node) -> impl Iterator<Item = Id> {
    object.patterns.iter().map(|&(_, schema)| schema)
}

fn have_same_first_key(left: &Node, right: &Node) -> bool {
    match (left.members(), right.members()) {
        ([left_first, ..], [right_first, ..]) => left_first.name == right_first.name,
        _ => false,
    }
}

fn have_same_keys(left: &Node, right: &Node) -> bool {
    let mut in_right = Lookup::new(right);
    let is_in_right = |property: &Property| in_right.find(property.name).is_some();
    left.members().len() == right.members().len() && left.members().iter().all(is_in_right)
}

/// Whether a property that both have allows different literals in each.
fn have_tag(tree: &Tree, left: &Node, right: &Node) -> bool {
    let mut in_right = Lookup::new(right);
    let has_literals = |property: &&Property| tree.resolved(property.schema).literals.is_some();
    left.members().iter().filter(has_literals).any(|property| {
        let namesake = in_right.find(property.name).filter(has_literals);
        namesake.is_some_and(|namesake| tree.are_disjoint(property.schema, namesake.schema))
    })
}
