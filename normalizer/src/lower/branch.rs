//! Picking the branch of a wire union by which a value is encoded or decoded.

use super::codec::Encoded;
use super::{Decoder, Encoder, Fault};
use crate::json::Json;
use crate::place::Place;
use crate::repair::Branch;
use crate::tree::{Carry, Id, Node, Presence, Property, Strictness, Tree};
use crate::types::Types;

impl<'v> Encoder<'v> {
    /// The first wire form that a branch allows and that `is_usable`. If there is none, the fault
    /// is that of the branch that got deepest into the value.
    pub(super) fn union(
        &self,
        node: &Node<'v>,
        value: Json<'v>,
        at: Place<'v>,
        is_usable: fn(Json) -> bool,
    ) -> Encoded<'v> {
        let depth = |fault: &Fault| fault.at.steps().count();
        let mut deepest = Fault::new(
            at,
            "no branch of the wire schema has a place for all of this value",
        );
        let branches = node.union.iter();
        for leaf in branches.flat_map(|&branch| self.tree.leaves(branch)) {
            if contradicts_tag(self.tree, leaf, value) {
                continue;
            }
            match self.value(leaf, value, at) {
                Ok(wire) if is_usable(wire) && self.tree.admits(leaf, wire, Strictness::Full) => {
                    return Ok(wire);
                }
                Err(fault) if depth(&fault) > depth(&deepest) => deepest = fault,
                _ => {}
            }
        }
        Err(deepest)
    }
}

/// Whether the value gives one of the branch's tags another value. That is a cheap way to rule the
/// branch out.
fn contradicts_tag(tree: &Tree, leaf: Id, value: Json) -> bool {
    let is_contradicted = |property: &Property| {
        if tree.resolved(property.schema).carry != Carry::Itself {
            return false;
        }
        let Some(tag) = tree.tag(property.schema) else {
            return false;
        };
        match value.get(property.original) {
            None => false,
            Some(Json::Null) if property.implied.is_some() => false,
            Some(given) => given != tag,
        }
    };
    tree[leaf].carry == Carry::Itself && tree[leaf].members().iter().any(is_contradicted)
}

impl<'v> Decoder<'v> {
    /// Decodes by the first branch that fits. Any would do, since the `fit` stage has set apart all
    /// branches that would decode one value differently.
    pub(super) fn union(&mut self, node: &Node<'v>, value: Json<'v>, at: Place<'v>) -> Json<'v> {
        let tree = self.tree;
        let kind = Types::of(value);
        let mut leaves = Vec::with_capacity(node.union.len());
        for &branch in node.union {
            tree.for_each_leaf(branch, |leaf| leaves.push(leaf));
        }
        leaves.retain(|&leaf| tree[leaf].possible_types().contains(kind));
        let first_fitting = |strictness| {
            leaves
                .iter()
                .copied()
                .find(|&leaf| tree.admits(leaf, value, strictness))
        };
        let branch = match leaves[..] {
            [only] => Some(only),
            _ => first_fitting(Strictness::Shape),
        };
        let names_branch = self.options.names_branches && kind == Types::OBJECT && leaves.len() > 1;
        if names_branch && branch.is_none() && fits_several_equally(tree, &leaves, value) {
            return self.fault(at, "the value does not say which of the alternatives it is");
        }
        let Some(branch) = branch.or_else(|| first_fitting(Strictness::Loose)) else {
            return value;
        };
        // This union is to be listed before the unions inside the value.
        let position = self.branches.len();
        let decoded = self.value(branch, value, at);
        if names_branch
            && only_the_wire_tells(tree, branch, &leaves, value, decoded)
            && let Some(object) = users_object(tree, branch)
        {
            let named = Branch {
                path: at.pointer(),
                schema_path: object.at.pointer(),
            };
            self.branches.insert(position, named);
        }
        decoded
    }
}

/// The schema that a branch has in the user's shape, without any key that was put around it. It is
/// `None` for a branch that is an object only on the wire, such as a tuple.
fn users_object<'v>(tree: &'v Tree<'v>, branch: Id) -> Option<&'v Node<'v>> {
    match (tree[branch].carry, tree[branch].members()) {
        (Carry::Wrapped, [field]) => Some(tree.resolved(field.schema)),
        (Carry::Itself, _) => Some(&tree[branch]),
        _ => None,
    }
}

/// Whether the wire value shows which branch it is, but the decoded value has no tag that does.
///
/// The caller then has to be told the branch. A wire object allows no further keys, but the
/// caller's classes mostly ignore them, so the decoded value could pass for another branch.
fn only_the_wire_tells(tree: &Tree, branch: Id, leaves: &[Id], wire: Json, decoded: Json) -> bool {
    let mut rivals = leaves
        .iter()
        .filter(|&&leaf| leaf != branch && !contradicts_tag(tree, leaf, decoded));
    let has_rival = rivals.clone().next().is_some();
    has_rival && !rivals.any(|&leaf| tree.admits(leaf, wire, Strictness::Shape))
}

/// Whether an object that lacks its tag, or the key around it, shares as many keys with one branch
/// as with another.
fn fits_several_equally(tree: &Tree, leaves: &[Id], value: Json) -> bool {
    let is_given = |property: &Property| {
        value
            .get(property.name)
            .is_some_and(|given| !given.is_null())
    };
    let is_missing = |property: &Property| {
        let is_needed =
            property.required && property.implied.is_none() && property.presence == Presence::Plain;
        is_needed && value.get(property.name).is_none()
    };
    let mut shared_keys: Vec<usize> = Vec::new();
    for &leaf in leaves {
        let object = match (tree[leaf].carry, tree[leaf].members()) {
            (Carry::Wrapped, [key]) if is_given(key) => return false,
            (Carry::Wrapped, [key]) => tree.resolve(key.schema),
            _ => leaf,
        };
        let properties = tree[object].members();
        let is_candidate = !properties.is_empty()
            && !contradicts_tag(tree, object, value)
            && !properties.iter().any(is_missing);
        if is_candidate {
            let given = properties.iter().filter(|property| is_given(property));
            shared_keys.push(given.count());
        }
    }
    let most = shared_keys.iter().max();
    let best_fits = shared_keys.iter().filter(|&count| Some(count) == most);
    best_fits.count() > 1
}
