//! The root, which most providers want to be an object.

use super::codec::Encoded;
use super::{Decoder, Encoder, Lowering, closed_object, retain_simple_notes};
use crate::change::Rule;
use crate::dialect::Role;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::place::Place;
use crate::shape::Shape;
use crate::simplify::Satisfiable;
use crate::tree::{Carry, Id, Node, Note, Strictness, Tree, TreeBuilder};
use crate::types::Types;

/// The one property of a wrapped root.
const FIELD: &str = "value";

impl<'a> Lowering<'a, '_> {
    pub(super) fn root(&mut self, source: Id) -> Id {
        let dialect = self.dialect;
        if dialect.role == Role::Tool && takes_no_arguments(self.builder.tree.resolved(source)) {
            return self.no_arguments(source);
        }
        let definition = self.definition(source, 0);
        let mut top = self.builder[definition];
        while let Some(target) = top.reference {
            top = self.inline(&top, target);
        }
        let is_object = top.types == Some(Types::OBJECT) && top.literals.is_none();
        let needs_object = dialect.role != Role::Output || !dialect.takes(Shape::RootNotObject);
        if needs_object && !is_object {
            let wire_nodes = self.builder.tree.ids_from(definition);
            let inner = content_to_wrap(&self.builder.tree, top, definition, wire_nodes);
            let wrapper = wrap(self.builder, inner);
            return self.add_root(wrapper);
        }
        // If the definition itself can be the root, a reference to it is written as `#`.
        let can_be_root = self.builder[definition].reference.is_none()
            && dialect.takes(Shape::RootRef)
            && dialect.takes(Shape::RootKeyword);
        if can_be_root {
            definition
        } else {
            self.add_root(top)
        }
    }

    /// For a tool, a schema without properties means no arguments, rather than any arguments.
    ///
    /// ```text
    /// before: {}
    /// openai, for a tool: {"type": "object", "properties": {}, "additionalProperties": false}
    /// ```
    fn no_arguments(&mut self, source: Id) -> Id {
        let written = *self.builder.tree.resolved(source);
        let mut wire = Node {
            types: Some(Types::OBJECT),
            properties: Some(&[]),
            ..self.builder[source].annotations()
        };
        retain_simple_notes(self.builder, &mut wire, |keyword| {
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
        self.add_root(wire)
    }

    /// Adds the root to the tree, without the keywords that the provider ignores there. Ollama
    /// reads only a few at the root of a tool's schema.
    fn add_root(&mut self, mut root: Node<'a>) -> Id {
        let keeps = |keyword: Keyword| self.dialect.takes_word(Shape::RootKeyword, keyword.name());
        retain_simple_notes(self.builder, &mut root, keeps);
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
///
/// ```text
/// before: {"properties": {"a": {}}}
/// openai-compatible, for a tool: {"type": "object", "properties": {"a": {}}}
/// ```
pub(crate) fn verbatim_root(builder: &mut TreeBuilder, root: Id, role: Role) -> Id {
    let node = builder[root];
    if role == Role::Output || node.types == Some(Types::OBJECT) {
        return root;
    }
    if let Some(object) = as_object(builder, root) {
        builder.record(Rule::InferredType, node.at, "");
        builder[root] = Node {
            types: Some(Types::OBJECT),
            ..object
        };
        return root;
    }
    let inner = content_to_wrap(&builder.tree, node, root, builder.tree.ids());
    let wrapper = wrap(builder, inner);
    builder.add(wrapper)
}

/// The node to give `"type": "object"`, if the root describes an object without saying so.
fn as_object<'a>(builder: &TreeBuilder<'a>, root: Id) -> Option<Node<'a>> {
    let tree = &builder.tree;
    let node = tree[root];
    let only_lacks_type = node.types.is_none()
        && node.literals.is_none()
        && (node.shapes_objects() || !node.is_composite())
        && Satisfiable::of(tree)
            .types(tree, &node)
            .meets(Types::OBJECT);
    if only_lacks_type {
        return Some(node);
    }
    let is_object = |&leaf: &Id| tree[leaf].types == Some(Types::OBJECT);
    if tree.leaves(root).iter().all(is_object) {
        return Some(builder.annotate(*tree.resolved(root), &node.annotations()));
    }
    None
}

fn takes_no_arguments(node: &Node) -> bool {
    let other_keywords = Node {
        types: None,
        properties: None,
        extras: node.extras.filter(|&extras| extras != Id::NEVER),
        ..*node
    };
    node.types.is_none_or(|types| types == Types::OBJECT)
        && node.members().is_empty()
        && other_keywords.is_any()
}

/// What goes inside the wrapper. If one of `nodes` refers to the root, the root becomes a
/// definition anyway, and the wrapper refers to it too.
fn content_to_wrap<'a>(
    tree: &Tree,
    top: Node<'a>,
    root: Id,
    mut nodes: impl Iterator<Item = Id>,
) -> Node<'a> {
    if nodes.any(|id| tree[id].reference == Some(root)) {
        return Node {
            notes: top.notes,
            ..Node::pointing_to(top.at, root)
        };
    }
    top
}

/// Puts a root that is no object into one. `$schema` and `$id` stay at the top.
///
/// ```text
/// before: {"type": "string"}
/// openai: {"type": "object", "properties": {"value": {"type": "string"}}, ...}
/// ```
fn wrap<'a>(builder: &mut TreeBuilder<'a>, mut inner: Node<'a>) -> Node<'a> {
    builder.record(Rule::WrappedRoot, inner.at, FIELD);
    let (outer_notes, inner_notes): (Vec<Note>, Vec<Note>) = inner
        .notes
        .iter()
        .copied()
        .partition(Note::is_about_document);
    inner.notes = if inner.reference.is_some() {
        &[]
    } else {
        builder.slice(&inner_notes)
    };
    let field = builder.add(inner);
    Node {
        notes: builder.slice(&outer_notes),
        carry: Carry::Wrapped,
        ..closed_object(builder, inner.at, &[(FIELD, field)])
    }
}

impl<'v> Encoder<'v> {
    pub(super) fn wrapped(&self, node: &Node<'v>, value: Json<'v>, at: Place<'v>) -> Encoded<'v> {
        let field = &node.members()[0];
        let inner = self.value(field.schema, value, at)?;
        Ok(Json::Object(self.slice(&[(field.name, inner)])))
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
