//! The last stage: the tree to JSON, with keywords in the order written.

mod fields;
mod overflow;
mod writer;

use bumpalo::Bump;

pub(crate) use overflow::needs_all_of;
use writer::Writer;

use crate::arena::with_arena;
use crate::dialect::Dialect;
use crate::draft::Draft;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::shape::Shape;
use crate::tree::{Document, Id, Node, Tree};

/// Room for the fields of all the nodes that are open at once, in most schemas.
const USUAL_OPEN_FIELDS: usize = 32;

/// How to write what has several spellings.
#[derive(Clone, Copy, Default)]
pub(crate) struct Style {
    /// `nullable: true` in place of a type list with `null`.
    pub nullable: bool,
    /// `{}` and `{"not": {}}` in place of `true` and `false`, where a schema object is expected.
    pub no_booleans: bool,
    /// No `additionalProperties`, for a dialect in which every object is closed.
    pub closed: bool,
    /// No annotations and no definitions: a rule as it is quoted in a description.
    pub terse: bool,
}

impl Style {
    pub fn of(dialect: &Dialect) -> Self {
        Style {
            nullable: !dialect.takes(Shape::TypeList) && dialect.takes(Keyword::Nullable),
            no_booleans: !dialect.takes(Shape::BooleanSchema),
            closed: !dialect.takes(Keyword::AdditionalProperties),
            terse: false,
        }
    }
}

/// The document that is being written, and what its root gets beyond its node's keywords.
struct Root<'w> {
    document: &'w Document,
    definitions: &'w [Id],
    /// Whether the declared draft lacks a spelling that is written, so `$schema` has to change.
    is_outdated: bool,
}

/// Appends the compact text of a document.
pub(crate) fn write(tree: &Tree, document: &Document, style: Style, out: &mut String) {
    with_arena(|arena| to_json(arena, tree, document, style).print(out));
}

/// The JSON of a document.
pub(crate) fn to_json<'a>(
    arena: &'a Bump,
    tree: &Tree<'a>,
    document: &Document,
    style: Style,
) -> Json<'a> {
    let reachable = tree.reachable(&document.roots());
    let is_outdated = document.draft.is_older_than(Draft::V2020)
        && reachable
            .iter()
            .any(|&id| needs_later_draft(&tree[id], document.draft));
    let root = Root {
        document,
        definitions: &definitions_to_write(tree, document, &reachable),
        is_outdated,
    };
    let mut writer = Writer::new(arena, tree, style, Some(&root));
    writer.reserve_fields(USUAL_OPEN_FIELDS);
    writer.schema_as_object(document.root)
}

/// Writes a part of a document. Its references still point into the whole.
pub(crate) fn write_part(tree: &Tree, document: &Document, node: &Node) -> String {
    let root = Root {
        document,
        definitions: &[],
        is_outdated: false,
    };
    with_arena(|arena| {
        let mut writer = Writer::new(arena, tree, Style::default(), Some(&root));
        let part = if node.is_never() {
            writer.schema(Id::NEVER)
        } else {
            writer.inner_node(node)
        };
        part.to_string()
    })
}

/// The keywords that a node is written with, unless it is the root.
pub(crate) fn keywords_of(node: &Node) -> impl Iterator<Item = Keyword> {
    let mut fields = fields::Fields::default();
    fields.push_node(node, Style::default(), None);
    fields.stack.into_iter().map(|field| field.keyword)
}

/// Writes a part of a schema tersely.
pub(crate) fn write_rule(tree: &Tree, id: Id) -> String {
    let style = Style {
        terse: true,
        ..Style::default()
    };
    with_arena(|arena| {
        let rule = Writer::new(arena, tree, style, None).schema_as_object(id);
        rule.to_string()
    })
}

/// The definitions that are referred to. Where the user's are all kept, those come first.
fn definitions_to_write(tree: &Tree, document: &Document, reachable: &[Id]) -> Vec<Id> {
    let mut definitions = tree.referenced_by(reachable);
    if !document.kept.is_empty() {
        let is_made_up = |id: &Id| {
            let definition = tree.definitions.get(id);
            definition.is_none_or(|definition| definition.position.is_none())
        };
        definitions.retain(is_made_up);
        definitions.splice(..0, document.kept.iter().copied());
    }
    definitions.retain(|&id| id != document.root);
    definitions
}

/// Whether a node is written in a way that a draft does not know.
fn needs_later_draft(node: &Node, draft: Draft) -> bool {
    let is_later = |keyword: Keyword| draft.is_older_than(keyword.since());
    let has_ref_siblings =
        node.reference.is_some() && (node.constrains_directly() || !node.union.is_empty());
    (has_ref_siblings && draft.ignores_ref_siblings())
        || node.checks.iter().any(|check| is_later(check.keyword()))
        || (!node.prefix.is_empty() && is_later(Keyword::PrefixItems))
        || (node.constant && is_later(Keyword::Const))
}
