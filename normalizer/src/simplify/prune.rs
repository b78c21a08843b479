//! `required` pruning: a name that an object does not declare is most often left over from a
//! removed property, and the model should not be made to invent it. A near miss of one
//! declared name is a slip, and requires that property.

use foldhash::HashSet;

use crate::change::Rule;
use crate::slip::near_miss;
use crate::tree::{Check, Document, Id, Lookup, Node, Tree, TreeBuilder};

/// An object with more stale names than this has no slips, but the `required` of another object.
const MAX_SLIPS: usize = 50;

pub(crate) fn prune(builder: &mut TreeBuilder, document: &Document) {
    if !builder
        .tree
        .ids()
        .any(|id| may_have_stale_names(&builder[id]))
    {
        return;
    }
    let reachable = builder.tree.reachable(&document.roots());
    // Under `not` or `if`, or as one part among others, a name is not this object's to drop.
    let mut borrowed = Vec::new();
    for node in reachable.iter().map(|&id| &builder[id]) {
        borrowed.extend(
            node.checks
                .iter()
                .flat_map(|check| check.subschemas())
                .chain(node.all_of.iter().copied()),
        );
        if node.shapes_objects() {
            borrowed.extend(node.union.iter().copied().chain(node.reference));
        }
    }
    let borrowed: HashSet<Id> = builder.tree.reachable(&borrowed).into_iter().collect();

    let mut pruned = HashSet::default();
    for &id in reachable.iter().filter(|id| !borrowed.contains(id)) {
        let node = builder[id];
        if !may_have_stale_names(&node) {
            continue;
        }
        let mut declared = Lookup::new(&node);
        let is_live = |name: &&str| {
            declared.find(name).is_some() || is_provided_for(&builder.tree, &node, name)
        };
        let (mut live, stale): (Vec<&str>, Vec<&str>) =
            node.required.iter().copied().partition(is_live);
        let mut properties = node.members().to_vec();
        let may_be_slips = stale.len() <= MAX_SLIPS;
        for name in stale {
            let names = node.members().iter().map(|property| property.name);
            let meant = may_be_slips.then(|| near_miss(name, names)).flatten();
            match meant.and_then(|meant| {
                properties
                    .iter_mut()
                    .find(|property| property.name == meant && !property.required)
            }) {
                Some(property) => {
                    property.required = true;
                    live.push(property.name);
                    let subject =
                        builder.text(&format!("`{name}`, a near miss of `{}`", property.name));
                    builder.record(Rule::MisspeltRequired, node.at, subject);
                }
                None => {
                    pruned.insert(id);
                    builder.record(Rule::PrunedRequired, node.at, name);
                }
            }
        }
        builder[id].required = builder.slice(&live);
        builder[id].properties = Some(builder.slice(&properties));
    }
    // The pruned name may have been all that kept the branches of a `oneOf` apart.
    for id in reachable.into_iter().filter(|_| !pruned.is_empty()) {
        if builder[id].exclusive
            && builder
                .tree
                .leaves(id)
                .iter()
                .any(|leaf| pruned.contains(leaf))
        {
            builder[id].exclusive = false;
        }
    }
}

fn may_have_stale_names(node: &Node) -> bool {
    !node.members().is_empty()
        && !node.is_composite()
        && node.extras.is_none_or(|extras| extras == Id::NEVER)
        && node.required.len()
            > node
                .members()
                .iter()
                .filter(|property| property.required)
                .count()
}

/// Whether a pattern or a conditional part declares the name.
fn is_provided_for(tree: &Tree, node: &Node, name: &str) -> bool {
    let parts = node
        .checks
        .iter()
        .filter(|check| !matches!(check, Check::Not(_)))
        .flat_map(|check| check.in_place());
    node.patterns
        .iter()
        .any(|(pattern, _)| tree.matcher.is_match(pattern, name))
        || node.extras.is_none()
            && parts
                .flat_map(|part| tree.leaves(part))
                .any(|leaf| tree[leaf].property(name).is_some())
}
