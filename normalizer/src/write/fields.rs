//! Which keywords a node is written with, and in what order.

use super::overflow::{needs_all_of, overflows};
use super::{Root, Style};
use crate::draft::Draft;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::read::is_meta_schema;
use crate::tree::{Check, Id, Node};
use crate::types::Types;

/// One keyword of a schema object, with its value.
#[derive(Clone, Copy)]
pub(super) struct Field<'a> {
    pub keyword: Keyword,
    pub content: Content<'a>,
    /// Its place in the object. Written keywords have odd ranks, and new ones fit between.
    rank: usize,
}

/// The value of one keyword.
#[derive(Clone, Copy)]
pub(super) enum Content<'a> {
    Json(Json<'a>),
    /// An annotation, whose key may be no known keyword.
    Note {
        name: &'a str,
        value: Json<'a>,
    },
    Schema(Id),
    Schemas(&'a [Id]),
    Reference(Id),
    /// The definitions of the document.
    Definitions,
    /// A list or a table that the writer takes from the node.
    FromNode,
}

/// The fields of all the nodes that are being written, outermost first. They share one allocation.
#[derive(Default)]
pub(super) struct Fields<'a> {
    pub stack: Vec<Field<'a>>,
}

impl<'a> Fields<'a> {
    /// Adds the fields of a node, in order. Only the root of a document is given `root`.
    pub fn push_node(&mut self, node: &Node<'a>, style: Style, root: Option<&Root>) {
        let start = self.stack.len();
        self.add_values(node, style);
        self.add_parts(node, style);
        self.add_checks(node.checks);
        if !style.terse {
            self.add_annotations(node, root);
        }
        sort_as_written(&mut self.stack[start..], node.order);
    }

    fn add(&mut self, keyword: Keyword, content: Content<'a>) {
        self.stack.push(Field {
            keyword,
            content,
            rank: 0,
        });
    }

    /// `type`, `nullable`, and `const` or `enum`.
    fn add_values(&mut self, node: &Node<'a>, style: Style) {
        if let Some(types) = node.types {
            self.add(Keyword::Type, Content::FromNode);
            if style.nullable && types.contains(Types::NULL) && !types.is_single() {
                self.add(Keyword::Nullable, Content::Json(Json::Bool(true)));
            }
        }
        match node.literals {
            Some(&[only]) if node.constant => self.add(Keyword::Const, Content::Json(only)),
            Some(_) => self.add(Keyword::Enum, Content::FromNode),
            None => {}
        }
    }

    /// The keywords that lead to other schemas, and `required`.
    fn add_parts(&mut self, node: &Node<'a>, style: Style) {
        if let Some(target) = node.reference {
            self.add(Keyword::Ref, Content::Reference(target));
        }
        if node.properties.is_some() {
            self.add(Keyword::Properties, Content::FromNode);
        }
        if !node.patterns.is_empty() {
            self.add(Keyword::PatternProperties, Content::FromNode);
        }
        if !node.required.is_empty() {
            self.add(Keyword::Required, Content::FromNode);
        }
        if let Some(extras) = node.extras
            && !style.closed
        {
            // Every dialect that has this keyword takes `true` and `false` under it.
            let content = if extras.is_boolean() {
                Content::Json(Json::Bool(extras == Id::ANY))
            } else {
                Content::Schema(extras)
            };
            self.add(Keyword::AdditionalProperties, content);
        }
        if !node.prefix.is_empty() {
            self.add(Keyword::PrefixItems, Content::Schemas(node.prefix));
        }
        if let Some(items) = node.items {
            self.add(Keyword::Items, Content::Schema(items));
        }
        if !node.all_of.is_empty() || needs_all_of(node.checks) {
            self.add(Keyword::AllOf, Content::FromNode);
        }
        if !node.union.is_empty() {
            let keyword = if node.exclusive {
                Keyword::OneOf
            } else {
                Keyword::AnyOf
            };
            self.add(keyword, Content::Schemas(node.union));
        }
    }

    fn add_checks(&mut self, checks: &[Check<'a>]) {
        for (index, &check) in checks.iter().enumerate() {
            // All the rows of `dependentRequired` share the field of the first.
            let has_same_keyword = |earlier: &Check| earlier.keyword() == check.keyword();
            if !overflows(checks, index) && !checks[..index].iter().any(has_same_keyword) {
                self.add_check(check);
            }
        }
    }

    fn add_check(&mut self, check: Check<'a>) {
        let content = match check {
            // Anchors are not written, so a dynamic reference would lead nowhere.
            // Decoding still checks it.
            Check::Opaque(reference) if !is_meta_schema(reference) => return,
            Check::Bound(_, limit) => Content::Json(Json::Number(limit)),
            Check::Pattern(text) | Check::Format(text) | Check::Opaque(text) => {
                Content::Json(Json::String(text))
            }
            Check::Unique => Content::Json(Json::Bool(true)),
            Check::PropertyNames(id)
            | Check::Not(id)
            | Check::Unevaluated(_, id)
            | Check::Also(id) => Content::Schema(id),
            Check::DependentRequired(..) | Check::DependentSchema(..) => Content::FromNode,
            Check::Either { branches, .. } => Content::Schemas(branches),
            Check::Contains { schema, min, max } => {
                if let Some(min) = min {
                    self.add(Keyword::MinContains, Content::Json(Json::Number(min)));
                }
                if let Some(max) = max {
                    self.add(Keyword::MaxContains, Content::Json(Json::Number(max)));
                }
                Content::Schema(schema)
            }
            Check::If {
                condition,
                then,
                otherwise,
            } => {
                if let Some(then) = then {
                    self.add(Keyword::Then, Content::Schema(then));
                }
                if let Some(otherwise) = otherwise {
                    self.add(Keyword::Else, Content::Schema(otherwise));
                }
                Content::Schema(condition)
            }
        };
        self.add(check.keyword(), content);
    }

    fn add_annotations(&mut self, node: &Node<'a>, root: Option<&Root>) {
        if let Some(text) = node.description {
            self.add(Keyword::Description, Content::Json(Json::String(text)));
        }
        for note in node.notes {
            let content = match (note.keyword, root) {
                (Keyword::Schema, Some(root)) if root.is_outdated => {
                    Content::Json(Json::String(Draft::LATEST_URI))
                }
                // Only the root keeps these.
                (Keyword::Schema | Keyword::Id, None) => continue,
                _ => Content::Note {
                    name: note.name,
                    value: note.value,
                },
            };
            self.add(note.keyword, content);
        }
        if let Some(root) = root
            && !root.definitions.is_empty()
        {
            self.add(root.document.container, Content::Definitions);
        }
    }
}

/// Sorts fields as they were written. A new one goes after the last that usually precedes it.
fn sort_as_written(fields: &mut [Field], order: &[Keyword]) {
    // Unknown keys are all `Other`, so each takes the next such position.
    let mut next_other = 0;
    for field in fields.iter_mut() {
        let keyword = field.keyword;
        let from = if keyword == Keyword::Other {
            next_other
        } else {
            0
        };
        let written_at = (from..order.len()).find(|&position| order[position] == keyword);
        if keyword == Keyword::Other {
            next_other = written_at.map_or(order.len(), |position| position + 1);
        }
        field.rank = match written_at {
            Some(position) => 2 * position + 1,
            None => {
                let usually_precedes = |written: &Keyword| written.row() < keyword.row();
                let preceding = order.iter().rposition(usually_precedes);
                preceding.map_or(0, |position| 2 * position + 2)
            }
        };
    }
    fields.sort_by_key(|field| (field.rank, field.keyword.row()));
}
