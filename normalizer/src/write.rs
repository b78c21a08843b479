//! The last stage: the tree to compact JSON text, with keywords in the order written.

use crate::arena::with_stack;
use crate::dialect::Dialect;
use crate::draft::Draft;
use crate::json::{Json, quote};
use crate::keyword::Keyword::{self, *};
use crate::shape::Shape;
use crate::tree::{self, Check, Document, Node, Tree};
use crate::types::Types;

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
            nullable: !dialect.takes(Shape::TypeList) && dialect.takes(Nullable),
            no_booleans: !dialect.takes(Shape::BooleanSchema),
            closed: !dialect.takes(AdditionalProperties),
            terse: false,
        }
    }
}

/// Writes a document.
pub(crate) fn write(tree: &Tree, document: &Document, style: Style, out: &mut String) {
    let reachable = tree.reachable(&document.roots());
    let mut definitions = tree.referenced_by(&reachable);
    if !document.kept.is_empty() {
        definitions.retain(|id| {
            tree.definitions
                .get(id)
                .is_none_or(|own| own.position.is_none())
        });
        definitions.splice(..0, document.kept.iter().copied());
    }
    definitions.retain(|&id| id != document.root);
    let is_outdated = document.draft.is_older_than(Draft::V2020)
        && reachable
            .iter()
            .any(|&id| outgrows(&tree[id], document.draft));
    let top = Top {
        document,
        definitions: &definitions,
        is_outdated,
    };
    Writer {
        tree,
        style,
        top: Some(&top),
        fields: Vec::with_capacity(32),
        out,
    }
    .schema(document.root, true);
}

/// Writes a part of a document. Its references still point into the whole.
pub(crate) fn write_part(tree: &Tree, document: &Document, node: &Node) -> String {
    let mut out = String::new();
    let top = Top {
        document,
        definitions: &[],
        is_outdated: false,
    };
    let mut writer = Writer {
        tree,
        style: Style::default(),
        top: Some(&top),
        fields: Vec::new(),
        out: &mut out,
    };
    if node.is_never() {
        writer.schema(tree::Id::NEVER, false);
    } else {
        writer.node(node, false);
    }
    out
}

/// Writes a part of a schema tersely.
pub(crate) fn write_rule(tree: &Tree, id: tree::Id) -> String {
    let (mut out, style) = (
        String::new(),
        Style {
            terse: true,
            ..Style::default()
        },
    );
    Writer {
        tree,
        style,
        top: None,
        fields: Vec::new(),
        out: &mut out,
    }
    .schema(id, true);
    out
}

/// Whether a node is written in a way that a draft does not know.
fn outgrows(node: &Node, draft: Draft) -> bool {
    let checked = node.checks.iter().map(|check| check.keyword());
    let mut keywords = checked
        .chain((!node.prefix.is_empty()).then_some(PrefixItems))
        .chain(node.constant.then_some(Const));
    let has_ref_siblings =
        node.reference.is_some() && (node.constrains_directly() || !node.union.is_empty());
    has_ref_siblings && draft.ignores_ref_siblings()
        || keywords.any(|keyword| draft.is_older_than(keyword.since()))
}

struct Top<'w> {
    document: &'w Document,
    definitions: &'w [tree::Id],
    /// Whether the declared draft lacks a spelling that is written.
    is_outdated: bool,
}

/// The value of one keyword.
#[derive(Clone, Copy)]
enum Field<'a> {
    Json(Json<'a>),
    Note(&'a str, Json<'a>),
    Schema(tree::Id),
    Schemas(&'a [tree::Id]),
    /// Taken from the node itself.
    Own,
}

struct Writer<'a, 'w> {
    tree: &'w Tree<'a>,
    style: Style,
    top: Option<&'w Top<'w>>,
    /// The fields of every open node, with their sort keys.
    fields: Vec<(usize, Keyword, Field<'a>)>,
    out: &'w mut String,
}

impl<'a> Writer<'a, '_> {
    fn schema(&mut self, id: tree::Id, must_be_object: bool) {
        let node = &self.tree[id];
        let as_object = must_be_object || self.style.no_booleans;
        if node.is_never() {
            self.out
                .push_str(if as_object { r#"{"not":{}}"# } else { "false" });
        } else if id == tree::Id::ANY && !as_object {
            self.out.push_str("true");
        } else {
            let is_root = self.top.is_some_and(|top| top.document.root == id);
            with_stack(|| self.node(node, is_root));
        }
    }

    fn node(&mut self, node: &Node<'a>, is_root: bool) {
        let start = self.fields.len();
        self.gather(node, is_root);
        sort_as_written(&mut self.fields[start..], node.order);
        self.out.push('{');
        for index in start..self.fields.len() {
            let (_, keyword, field) = self.fields[index];
            self.out.push_str(if index == start { "" } else { "," });
            self.field(node, keyword, field);
        }
        self.out.push('}');
        self.fields.truncate(start);
    }

    fn gather(&mut self, node: &Node<'a>, is_root: bool) {
        let (style, top) = (self.style, self.top.filter(|_| is_root));
        let mut add = |keyword, field| self.fields.push((0, keyword, field));
        let spells_nullable = style.nullable
            && node
                .types
                .is_some_and(|types| types.contains(Types::NULL) && !types.is_single());
        let is_const = node.constant && node.literals.is_some_and(|literals| literals.len() == 1);
        let own = [
            (Ref, node.reference.is_some()),
            (Type, node.types.is_some()),
            (if is_const { Const } else { Enum }, node.literals.is_some()),
            (Properties, node.properties.is_some()),
            (PatternProperties, !node.patterns.is_empty()),
            (Required, !node.required.is_empty()),
            (AllOf, !node.all_of.is_empty() || needs_all_of(node.checks)),
        ];
        own.into_iter()
            .filter(|own| own.1)
            .for_each(|(keyword, _)| add(keyword, Field::Own));
        if spells_nullable {
            add(Nullable, Field::Json(Json::Bool(true)));
        }
        node.items
            .into_iter()
            .for_each(|id| add(Items, Field::Schema(id)));
        node.extras
            .into_iter()
            .filter(|_| !style.closed)
            .for_each(|id| add(AdditionalProperties, Field::Schema(id)));
        for (keyword, ids) in [
            (PrefixItems, node.prefix),
            (if node.exclusive { OneOf } else { AnyOf }, node.union),
        ] {
            if !ids.is_empty() {
                add(keyword, Field::Schemas(ids));
            }
        }
        for (index, &check) in node
            .checks
            .iter()
            .enumerate()
            .filter(|&(index, _)| !overflows(node.checks, index))
        {
            if !node.checks[..index]
                .iter()
                .any(|earlier| earlier.keyword() == check.keyword())
            {
                check_fields(check, &mut add);
            }
        }
        if style.terse {
            return;
        }
        node.description
            .into_iter()
            .for_each(|text| add(Description, Field::Json(Json::String(text))));
        for note in node.notes {
            match (note.keyword, top) {
                (Schema, Some(top)) if top.is_outdated => {
                    add(Schema, Field::Json(Json::String(Draft::LATEST_URI)))
                }
                (Schema | Id, None) => {}
                _ => add(note.keyword, Field::Note(note.name, note.value)),
            }
        }
        if let Some(top) = top.filter(|top| !top.definitions.is_empty()) {
            add(top.document.container, Field::Own);
        }
    }

    fn field(&mut self, node: &Node<'a>, keyword: Keyword, field: Field<'a>) {
        if let Field::Note(name, _) = field {
            quote(name, self.out);
            self.out.push(':');
        } else {
            ["\"", keyword.name(), "\":"]
                .into_iter()
                .for_each(|piece| self.out.push_str(piece));
        }
        match field {
            Field::Json(json) | Field::Note(_, json) => json.print(self.out),
            Field::Schema(id) if keyword == AdditionalProperties && id.is_boolean() => {
                Json::Bool(id == tree::Id::ANY).print(self.out);
            }
            Field::Schema(id) => self.schema(id, keyword == Not),
            Field::Schemas(ids) => self.list(ids.iter(), |writer, &id| writer.schema(id, false)),
            Field::Own => self.own(node, keyword),
        }
    }

    fn own(&mut self, node: &Node<'a>, keyword: Keyword) {
        let schema = |writer: &mut Self, id| writer.schema(id, false);
        let names = |writer: &mut Self, names: &[&str]| {
            writer.list(names.iter(), |writer, name| quote(name, writer.out))
        };
        let hides_null = self.style.nullable && node.types.is_some_and(|types| !types.is_single());
        let literals = node.literals.unwrap_or_default();
        match keyword {
            Type => {
                match node.types.unwrap_or(Types::ALL)
                    - if hides_null { Types::NULL } else { Types::NONE }
                {
                    one if one.is_single() => quote(one.name(), self.out),
                    many => self.list(many.each(), |writer, one| quote(one.name(), writer.out)),
                }
            }
            Ref => node
                .reference
                .into_iter()
                .for_each(|target| self.reference(target)),
            Const => literals[0].print(self.out),
            Enum => {
                let shown = literals
                    .iter()
                    .filter(|literal| !(hides_null && literal.is_null()));
                self.list(shown, |writer, literal| literal.print(writer.out));
            }
            Properties => self.table(node.members().iter().map(|p| (p.name, p.schema)), schema),
            PatternProperties => self.table(node.patterns.iter().copied(), schema),
            Required => names(self, node.required),
            DependentRequired => {
                let rows = firsts(node.checks).filter_map(|check| match check {
                    Check::DependentRequired(name, needed) => Some((name, needed)),
                    _ => None,
                });
                self.table(rows, names);
            }
            DependentSchemas => {
                let rows = firsts(node.checks).filter_map(|check| match check {
                    Check::DependentSchema(name, id) => Some((name, id)),
                    _ => None,
                });
                self.table(rows, schema);
            }
            AllOf => {
                let parts = node
                    .all_of
                    .iter()
                    .map(|&id| Err(id))
                    .chain(overflow(node.checks).map(Ok));
                self.list(parts, |writer, part| match part {
                    Err(id) | Ok(&[Check::Also(id)]) => writer.schema(id, false),
                    Ok(checks) => writer.node(
                        &Node {
                            checks,
                            ..Node::default()
                        },
                        false,
                    ),
                });
            }
            _ => {
                let (tree, definitions) =
                    (self.tree, self.top.map_or(&[][..], |top| top.definitions));
                self.table(
                    definitions
                        .iter()
                        .map(|id| (tree.definitions[id].name, *id)),
                    schema,
                );
            }
        }
    }

    fn reference(&mut self, target: tree::Id) {
        let name = self
            .tree
            .definitions
            .get(&target)
            .map_or("", |definition| definition.name);
        let pieces = match self.top.map(|top| top.document) {
            Some(document) if document.root == target => ["\"#", "", "", "", "\""],
            Some(document) => ["\"#/", document.container.name(), "/", name, "\""],
            None => ["\"", name, "", "", "\""],
        };
        pieces
            .into_iter()
            .for_each(|piece| self.out.push_str(piece));
    }

    fn list<T>(&mut self, items: impl Iterator<Item = T>, mut write: impl FnMut(&mut Self, T)) {
        self.out.push('[');
        for (index, item) in items.enumerate() {
            self.out.push_str(if index == 0 { "" } else { "," });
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
            self.out.push_str(if index == 0 { "" } else { "," });
            quote(key, self.out);
            self.out.push(':');
            write(self, value);
        }
        self.out.push('}');
    }
}

fn check_fields<'a>(check: Check<'a>, add: &mut impl FnMut(Keyword, Field<'a>)) {
    let field = match check {
        // Anchors are not written, so a dynamic reference would lead nowhere. Decoding checks it.
        Check::Opaque(reference) if !crate::read::is_meta_schema(reference) => return,
        Check::Bound(_, limit) => Field::Json(Json::Number(limit)),
        Check::Pattern(text) | Check::Format(text) | Check::Opaque(text) => {
            Field::Json(Json::String(text))
        }
        Check::Unique => Field::Json(Json::Bool(true)),
        Check::PropertyNames(id) | Check::Not(id) | Check::Unevaluated(_, id) | Check::Also(id) => {
            Field::Schema(id)
        }
        Check::DependentRequired(..) | Check::DependentSchema(..) => Field::Own,
        Check::Either { branches, .. } => Field::Schemas(branches),
        Check::Contains { schema, min, max } => {
            for (keyword, count) in [(MinContains, min), (MaxContains, max)] {
                count
                    .into_iter()
                    .for_each(|count| add(keyword, Field::Json(Json::Number(count))));
            }
            Field::Schema(schema)
        }
        Check::If {
            condition,
            then,
            otherwise,
        } => {
            for (keyword, arm) in [(Then, then), (Else, otherwise)] {
                arm.into_iter()
                    .for_each(|id| add(keyword, Field::Schema(id)));
            }
            Field::Schema(condition)
        }
    };
    add(check.keyword(), field);
}

/// Whether a check has to go under `allOf`, because an earlier one holds its keyword.
fn overflows(checks: &[Check], index: usize) -> bool {
    let clashes = |earlier: &Check| match (*earlier, checks[index]) {
        (Check::DependentRequired(a, _), Check::DependentRequired(b, _))
        | (Check::DependentSchema(a, _), Check::DependentSchema(b, _)) => a == b,
        (earlier, check) => earlier.keyword() == check.keyword(),
    };
    matches!(checks[index], Check::Also(_)) || checks[..index].iter().any(clashes)
}

pub(crate) fn needs_all_of(checks: &[Check]) -> bool {
    overflow(checks).next().is_some()
}

fn overflow<'a>(checks: &'a [Check<'a>]) -> impl Iterator<Item = &'a [Check<'a>]> {
    (0..checks.len())
        .filter(|&index| overflows(checks, index))
        .map(|index| &checks[index..=index])
}

fn firsts<'a>(checks: &'a [Check<'a>]) -> impl Iterator<Item = Check<'a>> {
    (0..checks.len())
        .filter(|&index| !overflows(checks, index))
        .map(|index| checks[index])
}

/// Sorts fields as they were written. A new one goes after the last that usually precedes it.
fn sort_as_written(fields: &mut [(usize, Keyword, Field)], order: &[Keyword]) {
    let mut next_other = 0;
    for (key, keyword, _) in fields.iter_mut() {
        let from = if *keyword == Other { next_other } else { 0 };
        let written = order
            .iter()
            .skip(from)
            .position(|own| own == keyword)
            .map(|offset| from + offset);
        if *keyword == Other {
            next_other = written.map_or(order.len(), |position| position + 1);
        }
        *key = match written {
            Some(position) => 2 * position + 1,
            None => order
                .iter()
                .rposition(|earlier| earlier.row() < keyword.row())
                .map_or(0, |position| 2 * position + 2),
        };
    }
    fields.sort_by_key(|&(key, keyword, _)| (key, keyword.row()));
}
