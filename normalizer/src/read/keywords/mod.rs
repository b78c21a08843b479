//! Reading the keywords of one schema object. Each family of keywords has a file.

mod annotations;
mod arrays;
mod bounds;
mod logic;
mod objects;
mod values;

use std::hash::Hash;

use bumpalo::Bump;
use bumpalo::collections::Vec as ArenaVec;
use foldhash::HashSet;

use super::mend::{self, TypeName};
use super::{Reader, Scope};
use crate::change::Rule;
use crate::draft::Draft;
use crate::error::SchemaError;
use crate::json::Json;
use crate::keyword::Keyword;
use crate::place::Place;
use crate::tree::{Check, Id, Node, Note, Property};
use crate::types::Types;

/// Up to this length, comparing all pairs of a list is faster than hashing.
const SHORT_LIST: usize = 16;

/// A node whose keywords are still being read.
struct OpenNode<'a> {
    json: Json<'a>,
    scope: Scope<'a>,
    node: Node<'a>,
    checks: ArenaVec<'a, Check<'a>>,
    notes: ArenaVec<'a, Note<'a>>,
    all_of: ArenaVec<'a, Id>,
    properties: Option<ArenaVec<'a, Property<'a>>>,
    required: ArenaVec<'a, &'a str>,
    /// A type such as `list[str]`. It is applied last, so that `items` and `format` overrule it.
    foreign_type: Option<TypeName<'a>>,
}

impl<'a> OpenNode<'a> {
    fn new(
        arena: &'a Bump,
        json: Json<'a>,
        scope: Scope<'a>,
        at: Place<'a>,
        order: &'a [Keyword],
    ) -> Self {
        OpenNode {
            json,
            scope,
            node: Node {
                at,
                order,
                ..Node::default()
            },
            checks: ArenaVec::new_in(arena),
            notes: ArenaVec::new_in(arena),
            all_of: ArenaVec::new_in(arena),
            properties: None,
            required: ArenaVec::new_in(arena),
            foreign_type: None,
        }
    }

    /// The value of a keyword of the same object.
    fn get(&self, keyword: Keyword) -> Option<Json<'a>> {
        self.json.get(keyword.name())
    }
}

/// What came of reading the value of one keyword.
#[derive(Clone, Copy, PartialEq)]
#[must_use]
enum Reading {
    Understood,
    /// The value makes no sense, as in `"minLength": "short"`. It is ignored, with a warning.
    Senseless,
}

impl<'a> Reader<'a, '_> {
    pub(super) fn keywords(
        &mut self,
        json: Json<'a>,
        at: Place<'a>,
        outer: Scope<'a>,
    ) -> Result<Node<'a>, SchemaError> {
        let members = json.members();
        let keywords = members.iter().map(|&(name, _)| Keyword::of(name));
        let order = &*self.builder.arena.alloc_slice_fill_iter(keywords);
        let is_id = |keyword: &Keyword| matches!(keyword, Keyword::Id | Keyword::LegacyId);
        let scope = if order.iter().any(is_id) {
            self.resolver.enter(json, at, outer)
        } else {
            outer
        };
        let ref_voids_siblings = self.draft.ignores_ref_siblings()
            && order.contains(&Keyword::Ref)
            && json.get("$ref").and_then(Json::as_str).is_some();
        let mut open = OpenNode::new(self.builder.arena, json, scope, at, order);
        for (&keyword, &(name, value)) in order.iter().zip(members) {
            if ref_voids_siblings && !counts_beside_ref(keyword) {
                self.builder.record(Rule::VoidSibling, at, name);
                continue;
            }
            self.note_if_newer_than_draft(keyword, name, at);
            if self.keyword(&mut open, keyword, name, value)? == Reading::Senseless {
                self.builder.record(Rule::IgnoredValue, at, name);
            }
        }
        Ok(self.finish(open))
    }

    fn note_if_newer_than_draft(&mut self, keyword: Keyword, name: &'a str, at: Place<'a>) {
        if !self.draft.is_older_than(keyword.since()) {
            return;
        }
        match keyword {
            // Draft 4 has these too, as flags, so it depends on the value. See `bound`.
            Keyword::ExclusiveMinimum | Keyword::ExclusiveMaximum => {}
            Keyword::PrefixItems => self.builder.record(Rule::WrongDraft, at, name),
            _ => self.builder.record(Rule::LaterKeyword, at, name),
        }
    }

    /// Hands a keyword to the reader of its family.
    fn keyword(
        &mut self,
        open: &mut OpenNode<'a>,
        keyword: Keyword,
        name: &'a str,
        value: Json<'a>,
    ) -> Result<Reading, SchemaError> {
        Ok(match keyword {
            Keyword::Type => self.types(open, value)?,
            Keyword::Const | Keyword::Enum => self.literals(open, keyword, value),
            Keyword::Ref | Keyword::DynamicRef | Keyword::RecursiveRef => {
                self.reference(open, keyword, value)?
            }
            // `finish` applies it, once the types are known.
            Keyword::Nullable if mend::flag(value).is_some() => Reading::Understood,
            Keyword::Nullable => Reading::Senseless,
            _ if keyword.is_annotation() => self.annotation(open, keyword, name, value),
            Keyword::AllOf | Keyword::AnyOf | Keyword::OneOf => {
                self.combination(open, keyword, value)?
            }
            Keyword::Not | Keyword::If | Keyword::Then | Keyword::Else => {
                self.condition(open, keyword, value)?
            }
            Keyword::Format | Keyword::Pattern => self.string_check(open, keyword, value),
            Keyword::UniqueItems => self.unique_items(open, value),
            Keyword::MinLength
            | Keyword::MaxLength
            | Keyword::MinItems
            | Keyword::MaxItems
            | Keyword::MinProperties
            | Keyword::MaxProperties
            | Keyword::Minimum
            | Keyword::Maximum
            | Keyword::ExclusiveMinimum
            | Keyword::ExclusiveMaximum
            | Keyword::MultipleOf => self.bound(open, keyword, value),
            _ if keyword.constrains() == Types::ARRAY => self.array(open, keyword, value)?,
            _ => self.object(open, keyword, value)?,
        })
    }

    /// Gives the node its lists, and applies what depends on several keywords.
    fn finish(&mut self, mut open: OpenNode<'a>) -> Node<'a> {
        let mut node = open.node;
        if open.required.len() > 1 && has_repeat(&open.required) {
            let mut seen = HashSet::default();
            open.required.retain(|name| seen.insert(*name));
        }
        if let Some(mut properties) = open.properties {
            self.mark_required(&mut properties, &open.required);
            node.properties = Some(properties.into_bump_slice());
        }
        node.required = open.required.into_bump_slice();
        node.checks = open.checks.into_bump_slice();
        node.notes = open.notes.into_bump_slice();
        node.all_of = open.all_of.into_bump_slice();
        if let Some(foreign_type) = open.foreign_type {
            foreign_type.apply(self.builder, &mut node);
        }
        let is_nullable = node.order.contains(&Keyword::Nullable)
            && open.json.get("nullable").and_then(mend::flag) == Some(true);
        if is_nullable {
            self.or_null(node)
        } else {
            node
        }
    }

    /// Reads the schema under a keyword. `"true"` and `"false"` may be in quotes.
    fn schema_under(
        &mut self,
        open: &OpenNode<'a>,
        keyword: Keyword,
        mut value: Json<'a>,
    ) -> Result<Id, SchemaError> {
        if let Json::String(_) = value
            && let Some(flag) = mend::flag(value)
        {
            self.note_misspelt(open, keyword);
            value = Json::Bool(flag);
        }
        let at = open.node.at.key(self.builder.arena, keyword.name());
        self.schema(value, at, open.scope)
    }

    /// Reads the list of schemas under a keyword. One schema alone counts as a list of one.
    fn schemas_under(
        &mut self,
        open: &OpenNode<'a>,
        keyword: Keyword,
        value: Json<'a>,
    ) -> Result<&'a [Id], SchemaError> {
        if let Json::Object(_) = value {
            let only = self.schema_under(open, keyword, value)?;
            self.note_misspelt(open, keyword);
            return Ok(self.builder.slice(&[only]));
        }
        let arena = self.builder.arena;
        let at = open.node.at.key(arena, keyword.name());
        let mut ids = Vec::with_capacity(value.items().len());
        for (index, &item) in value.items().iter().enumerate() {
            ids.push(self.schema(item, at.index(arena, index), open.scope)?);
        }
        Ok(self.builder.slice(&ids))
    }

    /// Notes that a keyword's value has the wrong JSON type, and is read as it was meant.
    fn note_misspelt(&mut self, open: &OpenNode<'a>, keyword: Keyword) {
        self.builder
            .record(Rule::MisspeltValue, open.node.at, keyword.name());
    }

    /// Notes a spelling that a draft replaced. It is a fault unless the schema's draft is older.
    fn note_old_spelling(&mut self, open: &OpenNode<'a>, keyword: Keyword, replaced_in: Draft) {
        let rule = if self.draft.is_older_than(replaced_in) {
            Rule::OlderSpelling
        } else {
            Rule::WrongDraft
        };
        self.builder.record(rule, open.node.at, keyword.name());
    }

    /// Leaves out a keyword that has no effect where it stands, such as `then` without `if`.
    fn leave_out(&mut self, open: &OpenNode<'a>, name: &'a str) -> Reading {
        self.builder
            .record(Rule::DroppedKeyword, open.node.at, name);
        Reading::Understood
    }
}

/// Whether a keyword is read even in the drafts that ignore what stands beside a `$ref`.
fn counts_beside_ref(keyword: Keyword) -> bool {
    keyword.is_annotation() || matches!(keyword, Keyword::Ref | Keyword::Nullable)
}

fn has_repeat<T: Eq + Hash>(items: &[T]) -> bool {
    if items.len() <= SHORT_LIST {
        return (1..items.len()).any(|index| items[..index].contains(&items[index]));
    }
    items.iter().collect::<HashSet<_>>().len() < items.len()
}
