//! *Tags*: the properties whose value says which branch of a union an object is. A model that
//! leaves an optional tag out has not said what it means, so on the wire a tag is required and
//! never null.

use foldhash::HashMap;

use crate::change::Rule;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::tree::{Id, Node, Property, Strictness, Tree, TreeBuilder};
use crate::types::Types;

/// Each branch is compared with this many others, so that the time stays linear.
const MAX_COMPARED: usize = 200;

/// The optional tags of the objects in a schema's unions.
#[derive(Default)]
pub(super) struct Tags<'a> {
    /// An object is known by the address of its properties, which stays the same when its node is
    /// copied.
    names_by_object: HashMap<*const Property<'a>, Vec<&'a str>>,
}

impl<'a> Tags<'a> {
    /// The tags of the unions among some nodes.
    pub fn of(tree: &Tree<'a>, nodes: impl IntoIterator<Item = Id>) -> Self {
        let mut tags = Tags::default();
        for union in nodes.into_iter().filter(|&id| tree[id].union.len() > 1) {
            let mut objects = tree.leaves(union);
            objects.retain(|&leaf| !tree[leaf].members().is_empty());
            if objects.len() > 1 {
                tags.add_union(tree, &tree[union], &objects);
            }
        }
        tags
    }

    /// An object with its tags required. Pydantic makes a tag optional if it has a default.
    ///
    /// ```text
    /// before: {"anyOf": [{"properties": {"kind": {"const": "a"}}},
    ///                    {"properties": {"kind": {"const": "b"}}}]}
    /// anthropic: {"anyOf": [{"required": ["kind"], ...}, {"required": ["kind"], ...}]}
    /// ```
    pub fn require(&self, builder: &mut TreeBuilder<'a>, node: &Node<'a>) -> Node<'a> {
        let Some(tags) = self.names_by_object.get(&node.members().as_ptr()) else {
            return *node;
        };
        let mut properties = node.members().to_vec();
        let mut required = node.required.to_vec();
        for property in properties
            .iter_mut()
            .filter(|property| tags.contains(&property.name))
        {
            let carry = builder.tree.resolved(property.schema).carry;
            property.required = true;
            property.implied = implied_value(&builder.tree, property.schema)
                .map(|&tag| &*builder.arena.alloc(carry.meaning(tag)));
            property.schema = without_null(builder, property.schema);
            required.push(property.name);
            builder.record(Rule::RequiredTag, node.at, property.original);
        }
        Node {
            properties: Some(builder.slice(&properties)),
            required: builder.slice(&required),
            ..*node
        }
    }

    fn add_union(&mut self, tree: &Tree<'a>, union: &Node, objects: &[Id]) {
        // OpenAPI 3 writes `{"propertyName": "kind"}`, and Swagger 2 just `"kind"`.
        let discriminator = union
            .note(Keyword::Discriminator)
            .and_then(|note| note.get("propertyName").unwrap_or(note).as_str());
        for &object in objects {
            let properties = tree[object].members();
            for property in properties.iter().filter(|property| !property.required) {
                let is_tag = discriminator == Some(property.name)
                    || names_branch(tree, object, property, objects);
                if is_tag && can_be_given(tree, property.schema) {
                    let names = self.names_by_object.entry(properties.as_ptr()).or_default();
                    names.push(property.name);
                }
            }
        }
    }
}

/// Whether an optional property says which branch a value is. It does if it is a constant with
/// that constant as its default, or if it tells `object` from a branch that nothing else does.
///
/// A flag that can only be `true` is mostly neither, and to require it would set it.
fn names_branch(tree: &Tree, object: Id, property: &Property, objects: &[Id]) -> bool {
    let Some(&implied) = implied_value(tree, property.schema) else {
        return false;
    };
    let values = || non_null_literals(tree, property.schema);
    if values().count() == 1 && default_of(tree, property.schema) == Some(implied) {
        return true;
    }
    let has_other_values = |other: Id| {
        let namesake = tree[other].property(property.name);
        let allowed = namesake.and_then(|namesake| tree.resolved(namesake.schema).literals);
        allowed.is_some_and(|allowed| values().all(|value| !allowed.contains(value)))
    };
    let mut others = objects.iter().take(MAX_COMPARED);
    others.any(|&other| has_other_values(other) && !tree.are_disjoint(object, other))
}

fn non_null_literals<'a>(
    tree: &Tree<'a>,
    schema: Id,
) -> impl Iterator<Item = &'a Json<'a>> + use<'a> {
    let literals = tree.resolved(schema).literals.unwrap_or_default();
    literals.iter().filter(|literal| !literal.is_null())
}

/// The `default` beside a reference, or else that of its target.
fn default_of<'a>(tree: &Tree<'a>, schema: Id) -> Option<Json<'a>> {
    tree[schema]
        .note(Keyword::Default)
        .or(tree.resolved(schema).note(Keyword::Default))
}

/// What an absent tag stands for: its only value, or else its default.
fn implied_value<'a>(tree: &Tree<'a>, schema: Id) -> Option<&'a Json<'a>> {
    let is_constant = non_null_literals(tree, schema).take(2).count() == 1;
    let default = default_of(tree, schema);
    non_null_literals(tree, schema).find(|&&value| is_constant || Some(value) == default)
}

/// Whether a schema has some value other than `null`.
fn can_be_given(tree: &Tree, schema: Id) -> bool {
    match tree.resolved(schema).literals {
        Some(_) => non_null_literals(tree, schema)
            .any(|&value| tree.admits(schema, value, Strictness::Full)),
        None => tree
            .types_of(schema)
            .meets(Types::STRING | Types::NUMBER | Types::BOOLEAN),
    }
}

/// A tag's schema without `null`, whether as a type, a literal or a default.
fn without_null(builder: &mut TreeBuilder, schema: Id) -> Id {
    let target = *builder.tree.resolved(schema);
    let says_its_values = target.types.is_some() || target.literals.is_some();
    if !says_its_values || !target.possible_types().contains(Types::NULL) {
        return schema;
    }
    let mut node = builder.annotate(target, &builder[schema].annotations());
    node.types = node.types.map(|types| types - Types::NULL);
    if node.literals.is_some() {
        node.literals = Some(builder.collect(non_null_literals(&builder.tree, schema).copied()));
    }
    let notes = node.notes.iter().filter(|note| !note.value.is_null());
    node.notes = builder.collect(notes.copied());
    builder.add(node)
}

/// Lowering makes unions and properties of its own, as for conditions and tuples. Their tags are
/// required too, or the wire schema would change when it is normalized again.
pub(crate) fn require_new_tags(builder: &mut TreeBuilder, root: Id) {
    let nodes = builder.tree.reachable(&[root]);
    let tags = Tags::of(&builder.tree, nodes.iter().copied());
    if tags.names_by_object.is_empty() {
        return;
    }
    for id in nodes.into_iter().filter(|id| !id.is_boolean()) {
        let node = builder[id];
        builder[id] = tags.require(builder, &node);
    }
}
