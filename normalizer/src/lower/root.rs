//! The root, which most providers want to be an object.

use super::codec::Encoded;
use super::{Decoder, Encoder, Lowering, record, shed_simple_notes};
use crate::change::Rule;
use crate::dialect::Role;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::place::Place;
use crate::shape::Shape;
use crate::simplify::Satisfiable;
use crate::tree::{Carry, Id, Node, Note, Strictness, TreeBuilder};
use crate::types::Types;

const FIELD: &str = "value";

impl<'a> Lowering<'a, '_> {
    pub(super) fn root(&mut self, source: Id) -> Id {
        let dialect = self.dialect;
        if dialect.role == Role::Tool && takes_no_arguments(self.builder.tree.resolved(source)) {
            return self.no_arguments(source);
        }
        let own = self.definition(source, 0);
        let mut top = self.builder[own];
        while let Some(target) = top.reference {
            self.builder.record(Rule::InlinedReference, top.at, "");
            top = self
                .builder
                .annotate(self.builder[target], &top.annotations());
        }
        let is_object = top.types == Some(Types::OBJECT) && top.literals.is_none();
        let is_recursive = || {
            self.builder
                .tree
                .ids_from(own)
                .any(|id| self.builder[id].reference == Some(own))
        };
        let root = if !is_object
            && (dialect.role != Role::Output || !dialect.takes(Shape::RootNotObject))
        {
            let inner = if is_recursive() {
                Node {
                    notes: top.notes,
                    ..Node::pointing_to(top.at, own)
                }
            } else {
                top
            };
            wrap(self.builder, inner)
        } else if self.builder[own].reference.is_none()
            && dialect.takes(Shape::RootRef)
            && dialect.takes(Shape::RootKeyword)
        {
            return own;
        } else {
            top
        };
        self.trimmed(root)
    }

    fn no_arguments(&mut self, source: Id) -> Id {
        let written = *self.builder.tree.resolved(source);
        let mut wire = Node {
            types: Some(Types::OBJECT),
            properties: Some(&[]),
            ..self.builder[source].annotations()
        };
        shed_simple_notes(self.builder, &mut wire, |keyword| {
            self.dialect.takes(keyword)
        });
        let takes_open = self.dialect.takes(Shape::OpenObject)
            && self.dialect.takes(Keyword::AdditionalProperties);
        if written.extras.is_some() || !takes_open {
            wire.extras = Some(Id::NEVER);
        }
        if written.properties.is_none() {
            self.builder.record(Rule::NoArguments, wire.at, "");
        }
        self.trimmed(wire)
    }

    /// Adds the root, less the keywords that the dialect reads only further in.
    fn trimmed(&mut self, mut root: Node<'a>) -> Id {
        let keeps = |keyword: Keyword| self.dialect.takes_word(Shape::RootKeyword, keyword.name());
        shed_simple_notes(self.builder, &mut root, keeps);
        if !keeps(Keyword::Description) && root.description.take().is_some() {
            self.builder
                .record(Rule::DroppedKeyword, root.at, "description");
        }
        if !keeps(Keyword::AdditionalProperties) && root.extras.is_some_and(Id::is_boolean) {
            self.builder
                .record(Rule::DroppedKeyword, root.at, "additionalProperties");
            root.extras = None;
        }
        self.builder.add(root)
    }
}

/// The root for a dialect that takes schemas as written. A tool's arguments are still an object.
pub(crate) fn verbatim_root(builder: &mut TreeBuilder, root: Id, role: Role) -> Id {
    let node = builder[root];
    if role == Role::Output || node.types == Some(Types::OBJECT) {
        return root;
    }
    let is_object = |leaf: &Id| builder[*leaf].types == Some(Types::OBJECT);
    let is_typeless = node.types.is_none()
        && node.literals.is_none()
        && (node.shapes_objects() || !node.is_composite())
        && Satisfiable::of(&builder.tree)
            .types(&builder.tree, &node)
            .meets(Types::OBJECT);
    if is_typeless || builder.tree.leaves(root).iter().all(is_object) {
        builder.record(Rule::InferredType, node.at, "");
        let top = if is_typeless {
            node
        } else {
            builder.annotate(*builder.tree.resolved(root), &node.annotations())
        };
        builder[root] = Node {
            types: Some(Types::OBJECT),
            ..top
        };
        return root;
    }
    let is_recursive = builder
        .tree
        .ids()
        .any(|id| builder[id].reference == Some(root));
    let wrapper = wrap(
        builder,
        if is_recursive {
            Node {
                notes: node.notes,
                ..Node::pointing_to(node.at, root)
            }
        } else {
            node
        },
    );
    builder.add(wrapper)
}

fn takes_no_arguments(node: &Node) -> bool {
    let rest = Node {
        types: None,
        properties: None,
        extras: node.extras.filter(|&extras| extras != Id::NEVER),
        ..*node
    };
    node.types.is_none_or(|types| types == Types::OBJECT)
        && node.members().is_empty()
        && rest.is_any()
}

fn wrap<'a>(builder: &mut TreeBuilder<'a>, mut inner: Node<'a>) -> Node<'a> {
    builder.record(Rule::WrappedRoot, inner.at, FIELD);
    let is_of_document = |note: &Note| {
        matches!(
            note.keyword,
            Keyword::Schema | Keyword::Id | Keyword::LegacyId
        )
    };
    let (outer, own): (Vec<Note>, Vec<Note>) =
        inner.notes.iter().copied().partition(is_of_document);
    inner.notes = if inner.reference.is_some() {
        &[]
    } else {
        builder.slice(&own)
    };
    let field = builder.add(inner);
    Node {
        notes: builder.slice(&outer),
        carry: Carry::Wrapped,
        ..record(builder, inner.at, &[(FIELD, field)])
    }
}

impl<'v> Encoder<'v> {
    pub(super) fn wrapped(&self, node: &Node<'v>, value: Json<'v>, at: Place<'v>) -> Encoded<'v> {
        let field = &node.members()[0];
        Ok(Json::Object(self.slice(&[(
            field.name,
            self.value(field.schema, value, at)?,
        )])))
    }
}

impl<'v> Decoder<'v> {
    pub(super) fn wrapped(&mut self, node: &Node<'v>, value: Json<'v>, at: Place<'v>) -> Json<'v> {
        let field = &node.members()[0];
        match *value.members() {
            [(key, inner)] if key == field.name => self.value(field.schema, inner, at),
            // The model left the wrapper out.
            _ if self.tree.admits(field.schema, value, Strictness::Shape) => {
                self.value(field.schema, value, at)
            }
            _ if value.get(field.name).is_some() => self.fault(
                at,
                format!("{:?} must be the object's only key", field.name),
            ),
            _ => value,
        }
    }
}
