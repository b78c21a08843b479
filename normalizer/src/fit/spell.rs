//! The dialect's spelling of several types, and of annotations beside `$ref` and `anyOf`.
//!
//! Reading and folding the result gives back the normal form, so it is spelt the same again.

use crate::change::Rule;
use crate::dialect::Dialect;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::lower::{part_of_type, shed_notes};
use crate::shape::Shape;
use crate::tree::{Id, Node, TreeBuilder};
use crate::types::Types;
use crate::write::Style;

pub(super) fn spell(builder: &mut TreeBuilder, root: Id, dialect: &Dialect) {
    let has_nullable = Style::of(dialect).nullable;
    let reachable = builder.tree.reachable(&[root]);
    for &id in &reachable {
        if builder[id].reference.is_some() && builder[id].is_annotated() {
            builder[id] = annotated_reference(builder, dialect, builder[id]);
        } else if let Some(types) = builder[id].types.filter(|types| types.each().count() > 1) {
            let node = builder[id];
            if has_nullable && (types - Types::NULL).is_single() {
                builder.record(Rule::SpeltTypes, node.at, "nullable");
            } else if !can_list(dialect, &node, types) {
                builder.record(Rule::SpeltTypes, node.at, "anyOf");
                let branches: Vec<Id> = types
                    .each()
                    .map(|one| builder.add(part_of_type(builder, &node, one)))
                    .collect();
                builder[id] = Node {
                    union: builder.slice(&branches),
                    ..node.annotations()
                };
            }
        }
    }
    for id in reachable.into_iter().rev() {
        if !builder[id].union.is_empty() {
            builder[id] = union(builder, dialect, builder[id], has_nullable);
        }
    }
}

fn can_list(dialect: &Dialect, node: &Node, types: Types) -> bool {
    let is_enum = node.literals.is_some();
    dialect.takes(Shape::TypeList)
        && (!is_enum || dialect.takes(Shape::TypeListEnum))
        && (!is_enum || (types - Types::NULL).is_single() || dialect.takes(Shape::MixedEnum))
        && (!types.meets(Types::CONTAINERS) || dialect.takes(Shape::TypeListContainer))
}

fn annotated_reference<'a>(
    builder: &mut TreeBuilder<'a>,
    dialect: &Dialect,
    mut node: Node<'a>,
) -> Node<'a> {
    let may_stay = |keyword: Keyword| dialect.takes_word(Shape::RefSibling, keyword.name());
    if may_stay(Keyword::Description) {
        shed_notes(builder, &mut node, may_stay);
        return node;
    }
    builder.record(Rule::WrappedReference, node.at, "");
    let bare = builder.add(node.bare());
    Node {
        union: builder.slice(&[bare]),
        ..node.annotations()
    }
}

fn union<'a>(
    builder: &mut TreeBuilder<'a>,
    dialect: &Dialect,
    mut node: Node<'a>,
    has_nullable: bool,
) -> Node<'a> {
    let may_stay = |keyword: Keyword| dialect.takes_word(Shape::UnionSibling, keyword.name());
    shed_notes(builder, &mut node, may_stay);
    let mut branches = node.union.to_vec();
    let mut for_first = Node {
        at: builder[branches[0]].at,
        ..Node::default()
    };
    if !may_stay(Keyword::Description) {
        for_first.description = node.description.take();
    }
    let mut first = builder[branches[0]];
    if has_nullable
        && branches.len() > 2
        && let Some(types) = first.types
        && let Some(null) = branches.pop_if(|last| builder[*last].types == Some(Types::NULL))
    {
        (first.types, first.order) = (Some(types | Types::NULL), &[]);
        first.literals = first
            .literals
            .map(|own| builder.collect(own.iter().copied().chain([Json::Null])));
        first.description = builder.join_text(first.description, builder[null].description);
    } else if for_first.description.is_none() {
        return node;
    }
    branches[0] = builder.add(Node {
        order: first.order,
        ..builder.annotate(first, &for_first)
    });
    Node {
        union: builder.slice(&branches),
        ..node
    }
}
