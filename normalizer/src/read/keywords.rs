//! Reading the keywords of one schema object.

use bumpalo::collections::Vec as ArenaVec;
use foldhash::HashSet;

use super::mend::{self, TypeName};
use super::resolve::is_meta_schema;
use super::{Reader, Scope};
use crate::change::Rule;
use crate::draft::Draft;
use crate::error::{SchemaError, SchemaErrorKind};
use crate::json::{Decimal, Json};
use crate::keyword::Keyword::{self, *};
use crate::place::Place;
use crate::tree::{self, Check, Lookup, Node, Note, Property};
use crate::types::Types;

/// One schema object while it is read.
struct Site<'a> {
    json: Json<'a>,
    scope: Scope<'a>,
    node: Node<'a>,
    checks: Vec<Check<'a>>,
    notes: Vec<Note<'a>>,
    all_of: Vec<tree::Id>,
    properties: Option<ArenaVec<'a, Property<'a>>>,
    required: Vec<&'a str>,
    /// A type that needs mending, which waits for `items` and `format`.
    meaning: Option<TypeName<'a>>,
}

/// `None` says that the keyword's value makes no sense.
type Reading = Result<Option<()>, SchemaError>;

impl<'a> Reader<'a, '_> {
    pub(super) fn keywords(
        &mut self,
        json: Json<'a>,
        at: Place<'a>,
        scope: Scope<'a>,
    ) -> Result<Node<'a>, SchemaError> {
        let members = json.members();
        let order = &*self
            .builder
            .arena
            .alloc_slice_fill_iter(members.iter().map(|member| Keyword::of(member.0)));
        let has_id = order.iter().any(|keyword| matches!(keyword, Id | LegacyId));
        let scope = if has_id {
            self.resolver.enter(json, at, scope)
        } else {
            scope
        };
        let is_void = self.draft.ignores_ref_siblings()
            && order.contains(&Ref)
            && json.get("$ref").and_then(Json::as_str).is_some();
        let mut site = Site {
            json,
            scope,
            node: Node {
                at,
                order,
                ..Node::default()
            },
            checks: Vec::new(),
            notes: Vec::new(),
            all_of: Vec::new(),
            properties: None,
            required: Vec::new(),
            meaning: None,
        };
        for (&keyword, &(name, value)) in order.iter().zip(members) {
            if is_void && !keyword.is_annotation() && !matches!(keyword, Ref | Nullable) {
                self.builder.record(Rule::VoidSibling, at, name);
                continue;
            }
            if self.draft.is_older_than(keyword.since())
                && !matches!(keyword, ExclusiveMinimum | ExclusiveMaximum)
            {
                self.builder.record(
                    if keyword == PrefixItems {
                        Rule::WrongDraft
                    } else {
                        Rule::LaterKeyword
                    },
                    at,
                    name,
                );
            }
            if self.keyword(&mut site, keyword, name, value)?.is_none() {
                self.builder.record(Rule::IgnoredValue, at, name);
            }
        }
        Ok(self.finish(site))
    }

    fn finish(&mut self, mut site: Site<'a>) -> Node<'a> {
        let mut node = site.node;
        if site.required.len() > 1 && has_repeat(&site.required) {
            let mut seen = HashSet::default();
            site.required.retain(|name| seen.insert(*name));
        }
        if let Some(mut properties) = site.properties {
            let mut lookup = Lookup::among(self.builder.slice(if site.required.is_empty() {
                &[]
            } else {
                &properties
            }));
            for position in site
                .required
                .iter()
                .filter_map(|name| lookup.position(name))
            {
                properties[position].required = true;
            }
            node.properties = Some(properties.into_bump_slice());
        }
        node.required = self.builder.slice(&site.required);
        node.checks = self.builder.slice(&site.checks);
        node.notes = self.builder.slice(&site.notes);
        node.all_of = self.builder.slice(&site.all_of);
        if let Some(meaning) = site.meaning {
            meaning.apply(self.builder, &mut node);
        }
        let is_nullable = node.order.contains(&Nullable)
            && site.json.get("nullable").and_then(mend::flag) == Some(true);
        if is_nullable {
            self.or_null(node)
        } else {
            node
        }
    }

    fn or_null(&mut self, mut node: Node<'a>) -> Node<'a> {
        self.builder.record(Rule::Nullable, node.at, "");
        if node.is_composite() || node.checks.iter().any(|check| check.binds() == Types::ALL) {
            let branches = [
                self.builder.add(node.bare()),
                self.builder.add(Node::of_type(node.at, Types::NULL)),
            ];
            return Node {
                union: self.builder.slice(&branches),
                ..node.annotations()
            };
        }
        if node.literals.is_none() && node.types.is_none() {
            node.types = node.implied_types();
        }
        node.types = node.types.map(|types| types | Types::NULL);
        if let Some(literals) = node
            .literals
            .filter(|literals| !literals.contains(&Json::Null))
        {
            node.literals = Some(
                self.builder
                    .collect(literals.iter().copied().chain([Json::Null])),
            );
        }
        node
    }

    fn keyword(
        &mut self,
        site: &mut Site<'a>,
        keyword: Keyword,
        name: &'a str,
        value: Json<'a>,
    ) -> Reading {
        match keyword {
            Type => self.types(site, value),
            Const | Enum => Ok(self.literals(site, keyword, value)),
            Ref | DynamicRef | RecursiveRef => self.reference(site, keyword, value),
            Nullable => Ok(mend::flag(value).map(drop)),
            _ if keyword.is_annotation() => Ok(self.annotation(site, keyword, name, value)),
            AllOf | AnyOf | OneOf | Not | If | Then | Else => self.logic(site, keyword, value),
            Format | Pattern | UniqueItems => Ok(self.scalar_check(site, keyword, value)),
            MinLength | MaxLength | MinItems | MaxItems | MinProperties | MaxProperties
            | Minimum | Maximum | ExclusiveMinimum | ExclusiveMaximum | MultipleOf => {
                Ok(self.bound(site, keyword, value))
            }
            _ if keyword.constrains() == Types::ARRAY => self.array(site, keyword, value),
            _ => self.object(site, keyword, value),
        }
    }

    /// Reads the schema under a keyword.
    fn under(
        &mut self,
        site: &Site<'a>,
        keyword: Keyword,
        value: Json<'a>,
    ) -> Result<tree::Id, SchemaError> {
        let value = match (value, mend::flag(value)) {
            (Json::String(_), Some(flag)) => self.misspelt(site, keyword, Json::Bool(flag)),
            _ => value,
        };
        self.schema(
            value,
            site.node.at.key(self.builder.arena, keyword.name()),
            site.scope,
        )
    }

    /// Reads the list of schemas under a keyword. One schema alone counts as a list of one.
    fn list(
        &mut self,
        site: &Site<'a>,
        keyword: Keyword,
        value: Json<'a>,
    ) -> Result<&'a [tree::Id], SchemaError> {
        if let Json::Object(_) = value {
            let only = self.under(site, keyword, value)?;
            return Ok(self.misspelt(site, keyword, self.builder.slice(&[only])));
        }
        let (arena, mut ids) = (self.builder.arena, Vec::with_capacity(value.items().len()));
        let at = site.node.at.key(arena, keyword.name());
        for (index, &item) in value.items().iter().enumerate() {
            ids.push(self.schema(item, at.index(arena, index), site.scope)?);
        }
        Ok(self.builder.slice(&ids))
    }

    /// Notes that a keyword's value was read as `meant`.
    fn misspelt<T>(&mut self, site: &Site<'a>, keyword: Keyword, meant: T) -> T {
        self.builder
            .record(Rule::MisspeltValue, site.node.at, keyword.name());
        meant
    }

    /// Notes a spelling from before `since`, which is a fault if the schema declares no such draft.
    fn older(&mut self, site: &Site<'a>, keyword: Keyword, since: Draft) {
        let rule = if self.draft.is_older_than(since) {
            Rule::OlderSpelling
        } else {
            Rule::WrongDraft
        };
        self.builder.record(rule, site.node.at, keyword.name());
    }

    fn types(&mut self, site: &mut Site<'a>, value: Json<'a>) -> Reading {
        site.node.types = match value {
            Json::String(name) => Types::named(name),
            Json::Array(names @ [_, ..]) => names.iter().try_fold(Types::NONE, |all, name| {
                Some(all | Types::named(name.as_str()?)?)
            }),
            Json::Object(_) => {
                let nested = self.under(site, Type, value)?;
                site.all_of.push(nested);
                return Ok(self.misspelt(site, Type, Some(())));
            }
            _ => None,
        };
        if site.node.types.is_none() {
            site.meaning = TypeName::of_json(value);
            if site.meaning.is_none() {
                return Ok(None);
            }
            let written = value
                .as_str()
                .unwrap_or_else(|| self.builder.text(&value.to_string()));
            self.builder.record(Rule::TypeName, site.node.at, written);
        }
        Ok(Some(()))
    }

    fn literals(&mut self, site: &mut Site<'a>, keyword: Keyword, value: Json<'a>) -> Option<()> {
        let mut literals = match (keyword, value) {
            (Const, _) => self.builder.slice(&[value]),
            (_, Json::Array(literals)) => literals,
            // `low, high` may be one value or two.
            (_, Json::String(text)) if text.contains([',', '|']) => return None,
            (_, Json::String(_) | Json::Number(_)) => {
                self.misspelt(site, Enum, self.builder.slice(&[value]))
            }
            _ => return None,
        };
        if has_repeat(literals) {
            let mut seen = HashSet::default();
            literals = self.builder.collect(
                literals
                    .iter()
                    .copied()
                    .filter(|&literal| seen.insert(literal)),
            );
            self.builder.record(Rule::Respelt, site.node.at, "enum");
        }
        if let Some(earlier) = site.node.literals {
            literals = self.builder.collect(
                earlier
                    .iter()
                    .copied()
                    .filter(|literal| literals.contains(literal)),
            );
        }
        site.node.literals = Some(literals);
        site.node.constant |= keyword == Const;
        Some(())
    }

    fn reference(&mut self, site: &mut Site<'a>, keyword: Keyword, value: Json<'a>) -> Reading {
        let Json::String(reference) = value else {
            return Ok(None);
        };
        if keyword != Ref && self.resolver.is_truly_dynamic(reference) {
            site.checks.push(Check::Opaque(reference));
            return Ok(Some(()));
        }
        match self
            .resolver
            .resolve(reference, site.scope)
            .map(|target| self.enqueue(target))
        {
            Some(target) if site.node.reference.is_none() => site.node.reference = Some(target),
            Some(target) => site
                .all_of
                .push(self.builder.add(Node::pointing_to(site.node.at, target))),
            None if is_meta_schema(reference) => site.checks.push(Check::Opaque(reference)),
            None if self.forgives_dangling => return Ok(None),
            None => {
                let kind = SchemaErrorKind::DanglingReference {
                    reference: reference.to_owned(),
                };
                return Err(kind.at(site.node.at.pointer()));
            }
        }
        Ok(Some(()))
    }

    fn annotation(
        &mut self,
        site: &mut Site<'a>,
        keyword: Keyword,
        name: &'a str,
        value: Json<'a>,
    ) -> Option<()> {
        let is_root = site.node.at.steps().next().is_none();
        let value = match (keyword, value) {
            (Description, Json::String(text)) => {
                site.node.description = Some(text);
                return Some(());
            }
            (Description, Json::Array(lines @ [_, ..])) => {
                let lines: Option<Vec<&str>> = lines.iter().map(|line| line.as_str()).collect();
                site.node.description =
                    Some(self.misspelt(site, keyword, self.builder.text(&lines?.join("\n"))));
                return Some(());
            }
            (Defs | Definitions, _) => return Some(()),
            // References are written anew, so nothing needs these any more.
            (Schema | Id | LegacyId, Json::String(_)) if !is_root => {
                return self.dropped(site, name);
            }
            (Anchor | DynamicAnchor | RecursiveAnchor, _) => return self.dropped(site, name),
            (Examples, Json::Array(_)) | (Deprecated | ReadOnly | WriteOnly, Json::Bool(_)) => {
                value
            }
            (
                Schema | Id | Title | Comment | ContentEncoding | ContentMediaType,
                Json::String(_),
            ) => value,
            (Examples, example) if !example.is_null() => {
                self.misspelt(site, keyword, Json::Array(self.builder.slice(&[value])))
            }
            (
                Default | Example | LegacyId | ContentSchema | Discriminator | PropertyOrdering,
                _,
            ) => value,
            (Other, _) => {
                self.note_slip(site.json, name, site.node.at);
                value
            }
            _ => return None,
        };
        site.notes.push(Note {
            keyword,
            name,
            value,
        });
        Some(())
    }

    fn dropped(&mut self, site: &Site<'a>, name: &'a str) -> Option<()> {
        self.builder
            .record(Rule::DroppedKeyword, site.node.at, name);
        Some(())
    }

    fn scalar_check(
        &mut self,
        site: &mut Site<'a>,
        keyword: Keyword,
        value: Json<'a>,
    ) -> Option<()> {
        let check = match keyword {
            Format => Check::Format(value.as_str()?),
            Pattern => Check::Pattern(self.pattern(value.as_str()?, site.node.at)?),
            _ if mend::flag(value)? => Check::Unique,
            _ => return self.dropped(site, keyword.name()),
        };
        site.checks.push(check);
        Some(())
    }

    fn bound(&mut self, site: &mut Site<'a>, mut keyword: Keyword, value: Json<'a>) -> Option<()> {
        if let (ExclusiveMinimum | ExclusiveMaximum, Json::Bool(_)) = (keyword, value) {
            self.older(site, keyword, Draft::V6);
            return Some(());
        }
        let limit = mend::number(self.builder.arena, value)?;
        let is_count = keyword.constrains() != Types::NUMBER;
        if is_count && (limit.starts_with('-') || Types::of(Json::Number(limit)) != Types::INTEGER)
            || keyword == MultipleOf && !Decimal::of(limit).is_positive()
        {
            return None;
        }
        if let Json::String(_) = value {
            self.misspelt(site, keyword, ());
        }
        let is_flagged = |flag: Keyword| site.json.get(flag.name()) == Some(Json::Bool(true));
        match keyword {
            Minimum if is_flagged(ExclusiveMinimum) => keyword = ExclusiveMinimum,
            Maximum if is_flagged(ExclusiveMaximum) => keyword = ExclusiveMaximum,
            ExclusiveMinimum | ExclusiveMaximum if self.draft == Draft::V4 => {
                self.builder
                    .record(Rule::WrongDraft, site.node.at, keyword.name());
            }
            _ => {}
        }
        site.checks.push(Check::Bound(keyword, limit));
        Some(())
    }

    fn logic(&mut self, site: &mut Site<'a>, keyword: Keyword, value: Json<'a>) -> Reading {
        let is_schema = |json: &Json| matches!(json, Json::Object(_) | Json::Bool(_));
        match keyword {
            AllOf | AnyOf | OneOf => match self.list(site, keyword, value)? {
                [] => return Ok(None),
                parts if keyword == AllOf => site.all_of.extend(parts),
                union if site.node.union.is_empty() => {
                    (site.node.union, site.node.exclusive) = (union, keyword == OneOf)
                }
                union => {
                    let second = Node {
                        exclusive: keyword == OneOf,
                        ..Node::any_of(site.node.at, union)
                    };
                    site.all_of.push(self.builder.add(second));
                }
            },
            _ if !is_schema(&value) => return Ok(None),
            Not => match self.under(site, Not, value)? {
                // `{"not": {}}` is how generators spell `false`.
                inner if self.builder[inner].is_any() => site.all_of.push(tree::Id::NEVER),
                inner => site.checks.push(Check::Not(inner)),
            },
            If => {
                let condition = self.under(site, If, value)?;
                let mut arm = |arm: Keyword| {
                    site.json
                        .get(arm.name())
                        .filter(is_schema)
                        .map(|json| self.under(site, arm, json))
                        .transpose()
                };
                let (then, otherwise) = (arm(Then)?, arm(Else)?);
                site.checks.push(Check::If {
                    condition,
                    then,
                    otherwise,
                });
            }
            _ if site.json.get("if").is_none() => return Ok(self.dropped(site, keyword.name())),
            _ => {}
        }
        Ok(Some(()))
    }

    fn array(&mut self, site: &mut Site<'a>, keyword: Keyword, value: Json<'a>) -> Reading {
        match (keyword, value) {
            (_, Json::Null | Json::Array([])) => return Ok(None),
            (PrefixItems, _) => site.node.prefix = self.list(site, keyword, value)?,
            (Items, Json::Array(_)) => {
                self.older(site, Items, Draft::V2020);
                site.node.prefix = self.list(site, keyword, value)?;
            }
            (AdditionalItems, _)
                if site
                    .json
                    .get("items")
                    .is_none_or(|items| items.items().is_empty()) =>
            {
                return Ok(self.dropped(site, keyword.name()));
            }
            (Items | AdditionalItems, _) => {
                site.node.items = Some(self.under(site, keyword, value)?)
            }
            (UnevaluatedItems, _) => {
                let schema = self.under(site, keyword, value)?;
                site.checks.push(Check::Unevaluated(keyword, schema));
            }
            (Contains, _) => {
                let count = |name| {
                    site.json
                        .get(name)
                        .and_then(|json| mend::number(self.builder.arena, json))
                };
                let (min, max) = (count("minContains"), count("maxContains"));
                let schema = self.under(site, keyword, value)?;
                site.checks.push(Check::Contains { schema, min, max });
            }
            _ if site.json.get("contains").is_none() => {
                return Ok(self.dropped(site, keyword.name()));
            }
            _ => {}
        }
        Ok(Some(()))
    }

    fn object(&mut self, site: &mut Site<'a>, keyword: Keyword, value: Json<'a>) -> Reading {
        let arena = self.builder.arena;
        match (keyword, value) {
            (Required, _) => return Ok(self.required(site, value)),
            (Properties, Json::Object(_)) => self.properties(site, value)?,
            // In YAML, properties that lost their indent stand beside the keyword.
            (Properties, Json::Null)
                if site
                    .json
                    .members()
                    .iter()
                    .any(|(_, sibling)| sibling.get("type").is_some()) =>
            {
                return Ok(None);
            }
            (Properties | PatternProperties, Json::Null | Json::Array([])) => {
                self.misspelt(site, keyword, ())
            }
            (_, Json::Null) => return Ok(None),
            (AdditionalProperties, _) => {
                site.node.extras = site.node.extras.or(Some(self.under(site, keyword, value)?))
            }
            (UnevaluatedProperties | PropertyNames, _) => {
                let id = self.under(site, keyword, value)?;
                site.checks.push(if keyword == PropertyNames {
                    Check::PropertyNames(id)
                } else {
                    Check::Unevaluated(keyword, id)
                });
            }
            (PatternProperties, Json::Object(members)) => {
                let (at, mut patterns) = (site.node.at.key(arena, keyword.name()), Vec::new());
                for &(pattern, json) in members {
                    let schema = self.schema(json, at.key(arena, pattern), site.scope)?;
                    if let Some(usable) = self.pattern(pattern, at) {
                        patterns.push((usable, schema));
                    } else {
                        // Most often a glob. Its keys go unchecked, and its values keep their schema.
                        self.builder.record(Rule::IgnoredValue, at, pattern);
                        site.node.extras = Some(schema);
                    }
                }
                site.node.patterns = self.builder.slice(&patterns);
            }
            (Dependencies | DependentRequired | DependentSchemas, Json::Object(members)) => {
                if keyword == Dependencies {
                    self.builder
                        .record(Rule::OlderSpelling, site.node.at, keyword.name());
                }
                let at = site.node.at.key(arena, keyword.name());
                for &(name, json) in members {
                    site.checks.push(match json {
                        Json::Array(names) => Check::DependentRequired(
                            name,
                            self.builder
                                .collect(names.iter().filter_map(|n| n.as_str())),
                        ),
                        Json::String(other) => {
                            Check::DependentRequired(name, self.builder.slice(&[other]))
                        }
                        _ => Check::DependentSchema(
                            name,
                            self.schema(json, at.key(arena, name), site.scope)?,
                        ),
                    });
                }
            }
            _ => return Ok(None),
        }
        Ok(Some(()))
    }

    fn properties(&mut self, site: &mut Site<'a>, table: Json<'a>) -> Result<(), SchemaError> {
        let arena = self.builder.arena;
        let table_at = site.node.at.key(arena, "properties");
        let mut properties = ArenaVec::with_capacity_in(table.members().len(), arena);
        for &(name, json) in table.members() {
            // A brace closed one line too late leaves `required` among the properties.
            let is_declared =
                |item: &Json| item.as_str().is_some_and(|name| table.get(name).is_some());
            if name == "required"
                && matches!(json, Json::Array(names) if names.iter().all(is_declared))
            {
                self.builder.record(Rule::RequiredFlag, table_at, "");
                self.required(site, json);
                continue;
            }
            let id = self.schema(json, table_at.key(arena, name), site.scope)?;
            if self.builder[id].order.contains(&Required)
                && json.get("required").and_then(mend::flag) == Some(true)
            {
                site.required.push(name);
            }
            properties.push(Property::new(name, id, false));
        }
        site.properties = Some(properties);
        Ok(())
    }

    fn required(&mut self, site: &mut Site<'a>, value: Json<'a>) -> Option<()> {
        match value {
            _ if mend::flag(value).is_some() => {
                self.builder.record(Rule::RequiredFlag, site.node.at, "")
            }
            Json::Array(names) => {
                let count_before = site.required.len();
                for &name in names {
                    match name {
                        Json::String(name) => site.required.push(name),
                        Json::Number(name) => {
                            site.required.push(self.misspelt(site, Required, name))
                        }
                        _ => {}
                    }
                }
                return (site.required.len() == count_before + names.len()).then_some(());
            }
            Json::String(name) => site.required.push(self.misspelt(site, Required, name)),
            Json::Null | Json::Object([]) => self.misspelt(site, Required, ()),
            _ => return None,
        }
        Some(())
    }
}

fn has_repeat<T: Eq + std::hash::Hash>(items: &[T]) -> bool {
    match items.len() {
        0..=16 => items
            .iter()
            .enumerate()
            .any(|(index, item)| items[..index].contains(item)),
        count => items.iter().collect::<HashSet<_>>().len() < count,
    }
}
