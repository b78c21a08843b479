//! Keys for the branches of a union that could be confused with each other.

use super::ambiguity::{confusable_branches, has_rival_branches};
use crate::change::Rule;
use crate::dialect::Dialect;
use crate::error::SchemaError;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::lower::{closed_object, union_of};
use crate::names::Names;
use crate::shape::Shape;
use crate::tree::{Carry, Id, Node, Tree, TreeBuilder};
use crate::types::Types;

/// A longer title is more likely a sentence than a name, and makes a poor key.
const MAX_TITLE_AS_KEY: usize = 40;

/// Puts each confusable branch into an object with a key of its own. Returns whether it did.
///
/// Here a free-form object travels as a string, which could not be told from a real string:
///
/// ```text
/// before: {"anyOf": [{"type": "string"}, {"type": "object"}]}
/// openai: {"anyOf": [{"properties": {"text": {"type": "string"}}, ...},
///                    {"properties": {"json": {"type": "string", ...}}, ...}]}
/// ```
pub(super) fn separate_branches(
    builder: &mut TreeBuilder,
    root: Id,
    dialect: &Dialect,
) -> Result<bool, SchemaError> {
    let mut has_changed = false;
    for id in builder.tree.reachable(&[root]).into_iter().rev() {
        if !has_rival_branches(&builder.tree, builder[id].union, dialect) {
            continue;
        }
        let node = builder[id];
        let confusable = confusable_branches(&builder.tree, &node, dialect)?;
        if !confusable.contains(&true) {
            continue;
        }
        let leaves = builder.tree.leaves(id);
        let properties = leaves.iter().flat_map(|&leaf| builder[leaf].members());
        let mut keys: Names = properties.map(|property| property.name).collect();
        let mut branches = node.union.to_vec();
        for (branch, is_confusable) in branches.iter_mut().zip(confusable) {
            if is_confusable {
                *branch = separate(builder, dialect, *branch, &mut keys);
            }
        }
        builder[id] = union_of(builder, dialect, &node.annotations(), &branches);
        has_changed = true;
    }
    Ok(has_changed)
}

/// The replacement for one confusable branch.
fn separate<'a>(
    builder: &mut TreeBuilder<'a>,
    dialect: &Dialect,
    branch: Id,
    keys: &mut Names<'a>,
) -> Id {
    let node = builder[branch];
    let target = *builder.tree.resolved(branch);
    // Groq does not follow `$ref` to tell branches apart. For a scalar, inlining it is enough.
    let is_scalar = target.union.is_empty() && !target.possible_types().meets(Types::CONTAINERS);
    if node.reference.is_some() && is_scalar && !dialect.takes(Shape::AmbiguousUnion) {
        builder.record(Rule::InlinedReference, node.at, "");
        return builder.add(builder.annotate(target, &node.annotations()));
    }
    let wish = name_of_branch(&builder.tree, branch)
        .replace(|letter: char| !letter.is_alphanumeric(), "_");
    let key = keys.claim_legal(builder.arena, &wish, dialect, Shape::PropertyName);
    builder.record(Rule::KeyedBranch, node.at, key);
    builder.add(Node {
        carry: Carry::Wrapped,
        ..closed_object(builder, node.at, &[(key, branch)])
    })
}

/// A name that tells the model what a branch is: that of its definition, its title, the value of
/// its tag, or else a word for its kind.
fn name_of_branch<'a>(tree: &Tree<'a>, branch: Id) -> &'a str {
    let node = &tree[branch];
    let target = tree.resolved(branch);
    if let Some(definition) = node.reference.and_then(|id| tree.definitions.get(&id)) {
        return definition.name;
    }
    if let Some(Json::String(title)) = node.note(Keyword::Title)
        && title.len() <= MAX_TITLE_AS_KEY
    {
        return title;
    }
    let mut properties = target.members().iter();
    if let Some(tag) = properties.find_map(|property| tree.tag(property.schema)?.as_str()) {
        return tag;
    }
    match target.carry {
        Carry::Text(_) => "json",
        Carry::Entries(_) => "map",
        Carry::Tuple => "tuple",
        Carry::Aliases(_) => "choice",
        _ => match tree.types_of(branch) - Types::NULL {
            Types::STRING => "text",
            Types::ARRAY => "list",
            _ => "option",
        },
    }
}
