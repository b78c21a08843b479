//! The dialect's spelling of several types, and of annotations beside `$ref` and `anyOf`.
//!
//! Reading and folding the result gives back the normal form, so it is spelt the same again.

use crate::change::Rule;
use crate::dialect::Dialect;
use crate::feature::{Keyword, Shape};
use crate::json::Json;
use crate::lower::{part_of_type, shed_notes};
use crate::schema::{Draft, Id, Node, Types};
use crate::write::Style;

pub(super) fn spell(draft: &mut Draft, root: Id, dialect: &Dialect) {
    let has_nullable = Style::of(dialect).nullable;
    let reachable = draft.tree.reachable(&[root]);
    for &id in &reachable {
        if draft[id].reference.is_some() && draft[id].is_annotated() {
            draft[id] = annotated_reference(draft, dialect, draft[id]);
        } else if let Some(types) = draft[id].types.filter(|types| types.each().count() > 1) {
            let node = draft[id];
            if has_nullable && (types - Types::NULL).is_single() {
                draft.record(Rule::SpeltTypes, node.at, "nullable");
            } else if !can_list(dialect, &node, types) {
                draft.record(Rule::SpeltTypes, node.at, "anyOf");
                let branches: Vec<Id> = types
                    .each()
                    .map(|one| draft.add(part_of_type(draft, &node, one)))
                    .collect();
                draft[id] = Node {
                    union: draft.slice(&branches),
                    ..node.annotations()
                };
            }
        }
    }
    for id in reachable.into_iter().rev() {
        if !draft[id].union.is_empty() {
            draft[id] = union(draft, dialect, draft[id], has_nullable);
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
    draft: &mut Draft<'a>,
    dialect: &Dialect,
    mut node: Node<'a>,
) -> Node<'a> {
    let may_stay = |keyword: Keyword| dialect.takes_word(Shape::RefSibling, keyword.name());
    if may_stay(Keyword::Description) {
        shed_notes(draft, &mut node, may_stay);
        return node;
    }
    draft.record(Rule::WrappedReference, node.at, "");
    let bare = draft.add(node.bare());
    Node {
        union: draft.slice(&[bare]),
        ..node.annotations()
    }
}

fn union<'a>(
    draft: &mut Draft<'a>,
    dialect: &Dialect,
    mut node: Node<'a>,
    has_nullable: bool,
) -> Node<'a> {
    let may_stay = |keyword: Keyword| dialect.takes_word(Shape::UnionSibling, keyword.name());
    shed_notes(draft, &mut node, may_stay);
    let mut branches = node.union.to_vec();
    let mut for_first = Node {
        at: draft[branches[0]].at,
        ..Node::default()
    };
    if !may_stay(Keyword::Description) {
        for_first.description = node.description.take();
    }
    let mut first = draft[branches[0]];
    if has_nullable
        && branches.len() > 2
        && let Some(types) = first.types
        && let Some(null) = branches.pop_if(|last| draft[*last].types == Some(Types::NULL))
    {
        (first.types, first.order) = (Some(types | Types::NULL), &[]);
        first.literals = first
            .literals
            .map(|own| draft.collect(own.iter().copied().chain([Json::Null])));
        first.description = draft.join_text(first.description, draft[null].description);
    } else if for_first.description.is_none() {
        return node;
    }
    branches[0] = draft.add(Node {
        order: first.order,
        ..draft.annotate(first, &for_first)
    });
    Node {
        union: draft.slice(&branches),
        ..node
    }
}
