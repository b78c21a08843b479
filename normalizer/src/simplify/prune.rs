//! *Stale* names: those in `required` that the object does not declare. Most often the property
//! was removed or misspelt, and the model should not be made to invent it.

use foldhash::HashSet;

use crate::change::Rule;
use crate::slip::near_miss;
use crate::tree::{Check, Document, Id, Lookup, Node, Property, Tree, TreeBuilder};

/// With more stale names than this, they are no typos: `required` was meant for another object.
const MAX_TYPOS: usize = 50;

/// Removes stale names from `required`. Some providers refuse a schema that has one.
///
/// ```text
/// before: {"properties": {"city": {}}, "required": ["town"]}
/// openai-compatible: {"properties": {"city": {}}}
/// ```
pub(crate) fn prune(builder: &mut TreeBuilder, document: &Document) {
    if !builder
        .tree
        .ids()
        .any(|id| may_have_stale_names(&builder[id]))
    {
        return;
    }
    let reachable = builder.tree.reachable(&document.roots());
    let partial = partial_schemas(&builder.tree, &reachable);
    let mut pruned = HashSet::default();
    for &id in &reachable {
        if !partial.contains(&id) && may_have_stale_names(&builder[id]) {
            let has_dropped_name = prune_object(builder, id);
            if has_dropped_name {
                pruned.insert(id);
            }
        }
    }
    if !pruned.is_empty() {
        relax_one_ofs(builder, &reachable, &pruned);
    }
}

/// The schemas that tell only part of what an object is, such as those under `not`, `if` or
/// `allOf`. They may well require a name that another schema declares.
fn partial_schemas(tree: &Tree, reachable: &[Id]) -> HashSet<Id> {
    let mut starts = Vec::new();
    for &id in reachable {
        let node = &tree[id];
        starts.extend(node.checks.iter().flat_map(|check| check.subschemas()));
        starts.extend(node.all_of);
        if node.shapes_objects() {
            starts.extend(node.union);
            starts.extend(node.reference);
        }
    }
    tree.reachable(&starts).into_iter().collect()
}

/// Corrects or drops each stale name of one object. Returns whether it dropped any.
fn prune_object(builder: &mut TreeBuilder, id: Id) -> bool {
    let node = builder[id];
    let mut declared = Lookup::new(&node);
    let is_declared = |name: &&str| {
        declared.find(name).is_some() || is_declared_indirectly(&builder.tree, &node, name)
    };
    let (mut required, stale): (Vec<&str>, Vec<&str>) =
        node.required.iter().copied().partition(is_declared);
    let mut properties = node.members().to_vec();
    let may_be_typos = stale.len() <= MAX_TYPOS;
    let mut has_dropped_name = false;
    for name in stale {
        if may_be_typos && let Some(meant) = require_near_miss(name, &mut properties) {
            required.push(meant);
            let subject = builder.text(&format!("`{name}`, a near miss of `{meant}`"));
            builder.record(Rule::MisspeltRequired, node.at, subject);
        } else {
            has_dropped_name = true;
            builder.record(Rule::PrunedRequired, node.at, name);
        }
    }
    builder[id].required = builder.slice(&required);
    builder[id].properties = Some(builder.slice(&properties));
    has_dropped_name
}

/// Reads a stale name as a typo for an optional property, requires that one, and returns its name.
///
/// ```text
/// before: {"properties": {"city": {}}, "required": ["citty"]}
/// openai-compatible: {"properties": {"city": {}}, "required": ["city"]}
/// ```
fn require_near_miss<'a>(stale: &str, properties: &mut [Property<'a>]) -> Option<&'a str> {
    let meant = near_miss(stale, properties.iter().map(|property| property.name))?;
    let property = properties
        .iter_mut()
        .find(|property| property.name == meant && !property.required)?;
    property.required = true;
    Some(property.name)
}

/// Turns a `oneOf` into an `anyOf` if a branch lost a required name. That name may have been all
/// that kept a value from meeting two branches.
fn relax_one_ofs(builder: &mut TreeBuilder, reachable: &[Id], pruned: &HashSet<Id>) {
    let is_pruned = |leaf: &Id| pruned.contains(leaf);
    for &id in reachable {
        if builder[id].exclusive && builder.tree.leaves(id).iter().any(is_pruned) {
            builder[id].exclusive = false;
        }
    }
}

/// Whether an object declares some properties, offers no free keys, and requires more names.
fn may_have_stale_names(node: &Node) -> bool {
    !node.members().is_empty()
        && !node.is_composite()
        && node.extras.is_none_or(|extras| extras == Id::NEVER)
        && node.required.len() > node.required_members().count()
}

/// Whether a pattern or a conditional part, such as `then`, declares the name.
fn is_declared_indirectly(tree: &Tree, node: &Node, name: &str) -> bool {
    let mut patterns = node.patterns.iter();
    if patterns.any(|(pattern, _)| tree.matcher.is_match(pattern, name)) {
        return true;
    }
    let mut conditional_leaves = node
        .checks
        .iter()
        .filter(|check| !matches!(check, Check::Not(_)))
        .flat_map(|check| check.in_place())
        .flat_map(|part| tree.leaves(part));
    node.extras.is_none() && conditional_leaves.any(|leaf| tree[leaf].property(name).is_some())
}
