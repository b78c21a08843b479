//! Nodes and their fields as [`Json`].

use bumpalo::Bump;

use super::fields::{Content, Field, Fields};
use super::overflow::{in_place, overflowing};
use super::{Root, Style};
use crate::arena::with_stack;
use crate::json::{Json, Member};
use crate::keyword::Keyword;
use crate::tree::{Check, Id, Node, Tree};
use crate::types::Types;

/// `{"not": {}}`, which no value meets.
const NEVER: Json = Json::Object(&[("not", Json::Object(&[]))]);

pub(super) struct Writer<'a, 'w> {
    arena: &'a Bump,
    tree: &'w Tree<'a>,
    style: Style,
    /// `None` for a rule that is quoted apart from any document.
    root: Option<&'w Root<'w>>,
    fields: Fields<'a>,
}

impl<'a, 'w> Writer<'a, 'w> {
    pub fn new(
        arena: &'a Bump,
        tree: &'w Tree<'a>,
        style: Style,
        root: Option<&'w Root<'w>>,
    ) -> Self {
        Writer {
            arena,
            tree,
            style,
            root,
            fields: Fields::default(),
        }
    }

    pub fn reserve_fields(&mut self, count: usize) {
        self.fields.stack.reserve(count);
    }

    /// A schema, as `true` or `false` if it is one and the style allows.
    pub fn schema(&mut self, id: Id) -> Json<'a> {
        if self.style.no_booleans {
            self.schema_as_object(id)
        } else if self.tree[id].is_never() {
            Json::Bool(false)
        } else if id == Id::ANY {
            Json::Bool(true)
        } else {
            self.node_with_id(id)
        }
    }

    pub fn schema_as_object(&mut self, id: Id) -> Json<'a> {
        if self.tree[id].is_never() {
            NEVER
        } else {
            self.node_with_id(id)
        }
    }

    /// A node without what only a document's root has.
    pub fn inner_node(&mut self, node: &Node<'a>) -> Json<'a> {
        self.node(node, None)
    }

    fn node_with_id(&mut self, id: Id) -> Json<'a> {
        let node = &self.tree[id];
        let root = self.root.filter(|root| root.document.root == id);
        with_stack(|| self.node(node, root))
    }

    fn node(&mut self, node: &Node<'a>, root: Option<&Root>) -> Json<'a> {
        let start = self.fields.stack.len();
        self.fields.push_node(node, self.style, root);
        let places = start..self.fields.stack.len();
        let object = self.table(places, |writer, place| {
            writer.field(node, writer.fields.stack[place])
        });
        self.fields.stack.truncate(start);
        object
    }

    fn field(&mut self, node: &Node<'a>, field: Field<'a>) -> Member<'a> {
        let value = match field.content {
            Content::Note { name, value } => return (name, value),
            Content::Json(value) => value,
            Content::Schema(id) if field.keyword == Keyword::Not => self.schema_as_object(id),
            Content::Schema(id) => self.schema(id),
            Content::Schemas(ids) => self.list(ids.iter().copied(), Self::schema),
            Content::Reference(target) => self.reference(target),
            Content::Definitions => self.definitions(),
            Content::FromNode => self.content_of_node(node, field.keyword),
        };
        (field.keyword.name(), value)
    }

    fn content_of_node(&mut self, node: &Node<'a>, keyword: Keyword) -> Json<'a> {
        match keyword {
            Keyword::Type => self.types(node),
            Keyword::Enum => self.literals(node),
            Keyword::Properties => {
                let properties = node.members().iter();
                self.schemas(properties.map(|property| (property.name, property.schema)))
            }
            Keyword::PatternProperties => self.schemas(node.patterns.iter().copied()),
            Keyword::Required => self.names(node.required),
            Keyword::DependentRequired => {
                let rows = in_place(node.checks).filter_map(|check| match check {
                    Check::DependentRequired(name, needed) => Some((name, needed)),
                    _ => None,
                });
                self.table(Vec::from_iter(rows), |writer, (name, needed)| {
                    (name, writer.names(needed))
                })
            }
            Keyword::DependentSchemas => {
                let rows = in_place(node.checks).filter_map(|check| match check {
                    Check::DependentSchema(name, id) => Some((name, id)),
                    _ => None,
                });
                self.schemas(Vec::from_iter(rows))
            }
            Keyword::AllOf => self.all_of(node),
            _ => unreachable!("the field of `{keyword}` holds its content"),
        }
    }

    /// Whether `nullable: true` stands for `null`, which `type` and `enum` then leave out.
    fn hides_null(&self, node: &Node) -> bool {
        self.style.nullable && node.types.is_some_and(|types| !types.is_single())
    }

    fn types(&mut self, node: &Node) -> Json<'a> {
        let mut types = node.types.unwrap_or(Types::ALL);
        if self.hides_null(node) {
            types = types - Types::NULL;
        }
        if types.is_single() {
            return Json::String(types.name());
        }
        self.list(types.each(), |_, single| Json::String(single.name()))
    }

    fn literals(&mut self, node: &Node<'a>) -> Json<'a> {
        let literals = node.literals.unwrap_or_default();
        if !self.hides_null(node) {
            return Json::Array(literals);
        }
        let shown = literals.iter().filter(|literal| !literal.is_null());
        self.list(shown, |_, &literal| literal)
    }

    fn names(&mut self, names: &[&'a str]) -> Json<'a> {
        self.list(names.iter(), |_, name| Json::String(name))
    }

    /// The node's own `allOf`, and then each check whose keyword is taken in the object itself.
    fn all_of(&mut self, node: &Node<'a>) -> Json<'a> {
        let mut items: Vec<Json> = node.all_of.iter().map(|&id| self.schema(id)).collect();
        items.extend(overflowing(node.checks).map(|check| match check {
            &Check::Also(id) => self.schema(id),
            check => self.inner_node(&Node {
                checks: std::slice::from_ref(check),
                ..Node::default()
            }),
        }));
        Json::Array(self.arena.alloc_slice_copy(&items))
    }

    fn definitions(&mut self) -> Json<'a> {
        let tree = self.tree;
        let ids = self.root.map_or(&[][..], |root| root.definitions);
        self.schemas(ids.iter().map(|id| (tree.definitions[id].name, *id)))
    }

    /// `"#"` or `"#/$defs/Name"`, and apart from a document just `"Name"`.
    fn reference(&mut self, target: Id) -> Json<'a> {
        let definition = self.tree.definitions.get(&target);
        let name = definition.map_or("", |definition| definition.name);
        Json::String(match self.root.map(|root| root.document) {
            Some(document) if document.root == target => "#",
            Some(document) => {
                let steps = ["#/", document.container.name(), "/", name];
                self.arena.alloc_str(&steps.concat())
            }
            None => name,
        })
    }

    fn list<T>(
        &mut self,
        items: impl Iterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> Json<'a>,
    ) -> Json<'a> {
        let arena = self.arena;
        let items = items.map(|item| write(self, item));
        Json::Array(bumpalo::collections::Vec::from_iter_in(items, arena).into_bump_slice())
    }

    fn table<T>(
        &mut self,
        rows: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator>,
        mut write: impl FnMut(&mut Self, T) -> Member<'a>,
    ) -> Json<'a> {
        let arena = self.arena;
        Json::Object(arena.alloc_slice_fill_iter(rows.into_iter().map(|row| write(self, row))))
    }

    /// An object with a schema under each key.
    fn schemas(
        &mut self,
        rows: impl IntoIterator<Item = (&'a str, Id), IntoIter: ExactSizeIterator>,
    ) -> Json<'a> {
        self.table(rows, |writer, (key, id)| (key, writer.schema(id)))
    }
}
