//! Nodes and their fields as JSON text.

use super::fields::{Content, Field, Fields};
use super::overflow::{in_place, overflowing};
use super::{Root, Style};
use crate::arena::with_stack;
use crate::json::quote;
use crate::keyword::Keyword;
use crate::tree::{Check, Id, Node, Tree};
use crate::types::Types;

pub(super) struct Writer<'a, 'w> {
    tree: &'w Tree<'a>,
    style: Style,
    /// `None` for a rule that is quoted apart from any document.
    root: Option<&'w Root<'w>>,
    fields: Fields<'a>,
    out: &'w mut String,
}

/// One item of a written `allOf`.
enum AllOfItem<'a> {
    Schema(Id),
    /// A check whose keyword is taken in the object itself.
    Overflow(&'a Check<'a>),
}

impl<'a, 'w> Writer<'a, 'w> {
    pub fn new(
        tree: &'w Tree<'a>,
        style: Style,
        root: Option<&'w Root<'w>>,
        out: &'w mut String,
    ) -> Self {
        Writer {
            tree,
            style,
            root,
            fields: Fields::default(),
            out,
        }
    }

    pub fn reserve_fields(&mut self, count: usize) {
        self.fields.stack.reserve(count);
    }

    /// Writes a schema, as `true` or `false` if it is one and the style allows.
    pub fn schema(&mut self, id: Id) {
        if self.style.no_booleans {
            self.schema_as_object(id);
        } else if self.tree[id].is_never() {
            self.out.push_str("false");
        } else if id == Id::ANY {
            self.out.push_str("true");
        } else {
            self.node_with_id(id);
        }
    }

    pub fn schema_as_object(&mut self, id: Id) {
        if self.tree[id].is_never() {
            self.out.push_str(r#"{"not":{}}"#);
        } else {
            self.node_with_id(id);
        }
    }

    /// Writes a node without what only a document's root has.
    pub fn inner_node(&mut self, node: &Node<'a>) {
        self.node(node, None);
    }

    fn node_with_id(&mut self, id: Id) {
        let node = &self.tree[id];
        let root = self.root.filter(|root| root.document.root == id);
        with_stack(|| self.node(node, root));
    }

    fn node(&mut self, node: &Node<'a>, root: Option<&Root>) {
        let start = self.fields.stack.len();
        self.fields.push_node(node, self.style, root);
        self.out.push('{');
        for index in start..self.fields.stack.len() {
            if index > start {
                self.out.push(',');
            }
            self.field(node, self.fields.stack[index]);
        }
        self.out.push('}');
        self.fields.stack.truncate(start);
    }

    fn field(&mut self, node: &Node<'a>, field: Field<'a>) {
        if let Content::Note { name, .. } = field.content {
            quote(name, self.out);
        } else {
            // No keyword needs an escape.
            self.out.push('"');
            self.out.push_str(field.keyword.name());
            self.out.push('"');
        }
        self.out.push(':');
        match field.content {
            Content::Json(value) | Content::Note { value, .. } => value.print(self.out),
            Content::Schema(id) if field.keyword == Keyword::Not => self.schema_as_object(id),
            Content::Schema(id) => self.schema(id),
            Content::Schemas(ids) => self.list(ids.iter().copied(), Self::schema),
            Content::Reference(target) => self.reference(target),
            Content::Definitions => self.definitions(),
            Content::FromNode => self.content_of_node(node, field.keyword),
        }
    }

    fn content_of_node(&mut self, node: &Node<'a>, keyword: Keyword) {
        match keyword {
            Keyword::Type => self.types(node),
            Keyword::Enum => self.literals(node),
            Keyword::Properties => {
                let properties = node.members().iter();
                let rows = properties.map(|property| (property.name, property.schema));
                self.table(rows, Self::schema);
            }
            Keyword::PatternProperties => self.table(node.patterns.iter().copied(), Self::schema),
            Keyword::Required => self.names(node.required),
            Keyword::DependentRequired => {
                let rows = in_place(node.checks).filter_map(|check| match check {
                    Check::DependentRequired(name, needed) => Some((name, needed)),
                    _ => None,
                });
                self.table(rows, Self::names);
            }
            Keyword::DependentSchemas => {
                let rows = in_place(node.checks).filter_map(|check| match check {
                    Check::DependentSchema(name, id) => Some((name, id)),
                    _ => None,
                });
                self.table(rows, Self::schema);
            }
            Keyword::AllOf => self.all_of(node),
            _ => unreachable!("the field of `{keyword}` holds its content"),
        }
    }

    /// Whether `nullable: true` stands for `null`, which `type` and `enum` then leave out.
    fn hides_null(&self, node: &Node) -> bool {
        self.style.nullable && node.types.is_some_and(|types| !types.is_single())
    }

    fn types(&mut self, node: &Node) {
        let mut types = node.types.unwrap_or(Types::ALL);
        if self.hides_null(node) {
            types = types - Types::NULL;
        }
        if types.is_single() {
            quote(types.name(), self.out);
        } else {
            self.list(types.each(), |writer, single| {
                quote(single.name(), writer.out)
            });
        }
    }

    fn literals(&mut self, node: &Node) {
        let hides_null = self.hides_null(node);
        let literals = node.literals.unwrap_or_default().iter();
        let shown = literals.filter(|literal| !(hides_null && literal.is_null()));
        self.list(shown, |writer, literal| literal.print(writer.out));
    }

    fn names(&mut self, names: &[&str]) {
        self.list(names.iter(), |writer, name| quote(name, writer.out));
    }

    fn all_of(&mut self, node: &Node<'a>) {
        let schemas = node.all_of.iter().copied().map(AllOfItem::Schema);
        let overflow = overflowing(node.checks).map(AllOfItem::Overflow);
        self.list(schemas.chain(overflow), |writer, item| match item {
            AllOfItem::Schema(id) | AllOfItem::Overflow(&Check::Also(id)) => writer.schema(id),
            AllOfItem::Overflow(check) => writer.inner_node(&Node {
                checks: std::slice::from_ref(check),
                ..Node::default()
            }),
        });
    }

    fn definitions(&mut self) {
        let tree = self.tree;
        let ids = self.root.map_or(&[][..], |root| root.definitions);
        let rows = ids.iter().map(|id| (tree.definitions[id].name, *id));
        self.table(rows, Self::schema);
    }

    /// Writes `"#"` or `"#/$defs/Name"`, and apart from a document just `"Name"`.
    fn reference(&mut self, target: Id) {
        let definition = self.tree.definitions.get(&target);
        let name = definition.map_or("", |definition| definition.name);
        self.out.push('"');
        match self.root.map(|root| root.document) {
            Some(document) if document.root == target => self.out.push('#'),
            Some(document) => self
                .out
                .extend(["#/", document.container.name(), "/", name]),
            None => self.out.push_str(name),
        }
        self.out.push('"');
    }

    fn list<T>(&mut self, items: impl Iterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        self.out.push('[');
        for (index, item) in items.enumerate() {
            if index > 0 {
                self.out.push(',');
            }
            write(self, item);
        }
        self.out.push(']');
    }

    fn table<'k, T>(
        &mut self,
        rows: impl Iterator<Item = (&'k str, T)>,
        mut write: impl FnMut(&mut Self, T),
    ) {
        self.out.push('{');
        for (index, (key, value)) in rows.enumerate() {
            if index > 0 {
                self.out.push(',');
            }
            quote(key, self.out);
            self.out.push(':');
            write(self, value);
        }
        self.out.push('}');
    }
}
