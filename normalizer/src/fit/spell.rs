//! The dialect's spelling of several types, and of annotations beside `$ref` and `anyOf`.
//!
//! Reading and folding the result undoes these rules, so normalizing twice changes nothing more.

use crate::change::Rule;
use crate::dialect::Dialect;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::lower::{part_of_type, retain_notes};
use crate::shape::Shape;
use crate::tree::{Id, Node, TreeBuilder};
use crate::types::Types;
use crate::write::{Style, keywords_of};

pub(super) fn spell(builder: &mut TreeBuilder, root: Id, dialect: &Dialect) {
    let style = Style::of(dialect);
    let reachable = builder.tree.reachable(&[root]);
    for &id in &reachable {
        let node = &builder[id];
        if node.reference.is_some() && node.is_annotated() {
            builder[id] = spell_annotated_reference(builder, dialect, builder[id]);
        } else if let Some(types) = node.types
            && types.has_several()
        {
            if style.nullable && (types - Types::NULL).is_single() {
                // The writer spells this one.
                builder.record(Rule::SpeltTypes, node.at, "nullable");
            } else if !takes_type_list(dialect, node, types) {
                builder[id] = types_as_union(builder, builder[id], types);
            }
        }
    }
    for id in reachable.into_iter().rev() {
        if !builder[id].union.is_empty() {
            builder[id] = spell_union(builder, dialect, &style, builder[id]);
        }
    }
}

fn takes_type_list(dialect: &Dialect, node: &Node, types: Types) -> bool {
    let is_enum = node.literals.is_some();
    dialect.takes(Shape::TypeList)
        && (!is_enum || dialect.takes(Shape::TypeListEnum))
        && (!is_enum || (types - Types::NULL).is_single() || dialect.takes(Shape::MixedEnum))
        && (is_enum || takes_keywords_beside_types(dialect, node))
        && (!types.meets(Types::CONTAINERS) || dialect.takes(Shape::TypeListContainer))
}

fn takes_keywords_beside_types(dialect: &Dialect, node: &Node) -> bool {
    let may_stay = |keyword: Keyword| dialect.takes_word(Shape::TypeListSibling, keyword.name());
    dialect.takes(Shape::TypeListSibling)
        || keywords_of(node)
            .filter(|&keyword| keyword != Keyword::Type)
            .all(may_stay)
}

/// A branch for each type, where the provider takes no list of types.
///
/// ```text
/// before: {"type": ["string", "integer"]}
/// gemini: {"anyOf": [{"type": "string"}, {"type": "integer"}]}
/// ```
fn types_as_union<'a>(builder: &mut TreeBuilder<'a>, node: Node<'a>, types: Types) -> Node<'a> {
    builder.record(Rule::SpeltTypes, node.at, "anyOf");
    let branches: Vec<Id> = types
        .each()
        .map(|kind| builder.add(part_of_type(builder, &node, kind)))
        .collect();
    Node {
        union: builder.slice(&branches),
        ..node.annotations()
    }
}

/// OpenAI refuses a description beside `$ref`, so the reference moves into a union of one branch.
///
/// ```text
/// before: {"properties": {"a": {"description": "Id", "$ref": "#/$defs/A"}}, "required": ["a"],
///          "$defs": {"A": {"type": "string"}}}
/// openai: {"properties": {"a": {"description": "Id", "anyOf": [{"$ref": "#/$defs/A"}]}}, ...}
/// ```
fn spell_annotated_reference<'a>(
    builder: &mut TreeBuilder<'a>,
    dialect: &Dialect,
    mut node: Node<'a>,
) -> Node<'a> {
    let may_stay = |keyword: Keyword| dialect.takes_word(Shape::RefSibling, keyword.name());
    if may_stay(Keyword::Description) {
        retain_notes(builder, &mut node, may_stay);
        return node;
    }
    builder.record(Rule::WrappedReference, node.at, "");
    let bare = builder.add(node.bare());
    Node {
        union: builder.slice(&[bare]),
        ..node.annotations()
    }
}

/// Moves what may not stand beside `anyOf`, or in it, to the first branch. Gemini's OpenAPI form
/// needs this for the description, and for `null`, which it can only spell as `nullable`.
///
/// ```text
/// before: {"type": ["string", "integer", "null"], "description": "Id"}
/// gemini-openapi: {"anyOf": [{"type": "string", "nullable": true, "description": "Id"},
///                            {"type": "integer"}]}
/// ```
fn spell_union<'a>(
    builder: &mut TreeBuilder<'a>,
    dialect: &Dialect,
    style: &Style,
    mut node: Node<'a>,
) -> Node<'a> {
    let may_stay = |keyword: Keyword| dialect.takes_word(Shape::UnionSibling, keyword.name());
    retain_notes(builder, &mut node, may_stay);
    let moved_description = if may_stay(Keyword::Description) {
        None
    } else {
        node.description.take()
    };
    let mut branches = node.union.to_vec();
    let mut first = builder[branches[0]];
    // With only two branches, the writer spells the `null` as `nullable` by itself.
    if style.nullable
        && branches.len() > 2
        && first.types.is_some()
        && let Some(null) = branches.pop_if(|last| builder[*last].types == Some(Types::NULL))
    {
        first = absorb_null_branch(builder, first, &builder[null]);
    } else if moved_description.is_none() {
        return node;
    }
    first.description = builder.join_text(moved_description, first.description);
    branches[0] = builder.add(first);
    Node {
        union: builder.slice(&branches),
        ..node
    }
}

/// A branch that allows `null` too, and has the description of the branch for `null`.
fn absorb_null_branch<'a>(
    builder: &TreeBuilder<'a>,
    branch: Node<'a>,
    null: &Node<'a>,
) -> Node<'a> {
    let with_null =
        |literals: &[Json<'a>]| builder.collect(literals.iter().copied().chain([Json::Null]));
    Node {
        types: branch.types.map(|types| types | Types::NULL),
        literals: branch.literals.map(with_null),
        description: builder.join_text(branch.description, null.description),
        order: &[],
        ..branch
    }
}
