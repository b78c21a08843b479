//! The walk over a schema's keywords: their presence, their values and the schemas under them.

use super::{Linter, Site};
use crate::feature::Keyword::{self, *};
use crate::feature::Shape;
use crate::json::Json;
use crate::pattern::Survey;
use crate::schema::{Check, Types};

impl<'a> Linter<'a, '_> {
    pub(super) fn schema(&mut self, mut site: Site<'a>) {
        if site.depth > self.deepest.0 {
            self.deepest = (site.depth, site);
        }
        match site.json {
            Json::Object(_) => site.scope = self.resolver.enter(site.json, site.at, site.scope),
            Json::Bool(_) => return self.observe(Shape::BooleanSchema, &site, &[], "", 0),
            stray => return self.observe(Shape::InvalidSchema, &site, &[], &stray.to_string(), 0),
        }
        self.shapes(&site);
        for &(name, value) in site.json.members() {
            let keyword = Keyword::of(name);
            match fault_in_value(keyword, value) {
                Some(word) => self.observe(Shape::InvalidSchema, &site, &[name], &word, 0),
                None => self.value(&site, keyword, value),
            }
            self.presence(&site, keyword, name, value);
            self.descend(&site, keyword, name, value);
        }
    }

    fn presence(&mut self, site: &Site<'a>, keyword: Keyword, name: &'a str, value: Json<'a>) {
        let is_known = self
            .dialect
            .facts(keyword)
            .any(|fact| !fact.except.is_empty() && !fact.about.contains(&Other.into()));
        match (keyword, value) {
            (Format, Json::String(format))
                if Check::Format(format).binds() == Types::NUMBER
                    || site.types().is_some_and(|own| !own.meets(Types::STRING)) =>
            {
                self.observe(Shape::NumberFormat, site, &[name], format, 0);
            }
            (Format, Json::String(format)) if is_known => {
                self.observe(Format, site, &[name], format, 0)
            }
            // These are reported with the keyword that they belong to.
            (Then | Else, _) if site.get(If).is_some() => {}
            (_, Json::Number(limit)) => {
                self.observe(keyword, site, &[name], name, crate::amount(limit))
            }
            _ => self.observe(keyword, site, &[name], name, 0),
        }
    }

    fn value(&mut self, site: &Site<'a>, keyword: Keyword, value: Json<'a>) {
        match (keyword, value) {
            (Pattern, Json::String(pattern)) if self.dialect.takes(Pattern) => {
                self.pattern(site, Pattern, pattern)
            }
            (PatternProperties, _) if self.dialect.takes(PatternProperties) => {
                value
                    .members()
                    .iter()
                    .for_each(|member| self.pattern(site, keyword, member.0));
            }
            (Items, Json::Array(_)) => self.shape(Shape::ItemsList, site, Items, "items"),
            (Minimum | Maximum | ExclusiveMinimum | ExclusiveMaximum | MultipleOf, _)
                if self.dialect.takes(keyword) =>
            {
                self.shape_if(
                    site.types().is_some_and(|own| own.contains(Types::NUMBER)),
                    Shape::FractionBound,
                    site,
                    keyword,
                );
            }
            (MinLength | MaxLength, _) => {
                self.shape_if(
                    site.get(Pattern).or(site.get(Format)).is_some(),
                    Shape::LengthWithPattern,
                    site,
                    keyword,
                );
            }
            (MaxItems, Json::Number(limit)) => {
                self.counts.max_items = self.counts.max_items.saturating_add(crate::amount(limit))
            }
            (Ref, Json::String(reference)) => self.reference(site, reference),
            _ => {}
        }
    }

    fn pattern(&mut self, site: &Site<'a>, keyword: Keyword, pattern: &str) {
        if !self.dialect.takes(Shape::InvalidSchema) && !crate::pattern::is_valid(pattern) {
            return self.shape(Shape::InvalidSchema, site, keyword, pattern);
        }
        let survey = Survey::of(pattern);
        survey.shapes().for_each(|shape| {
            self.observe(shape, site, &[keyword.name()], pattern, survey.repetition)
        });
    }

    fn reference(&mut self, site: &Site<'a>, reference: &str) {
        self.has_reference = true;
        let name = reference
            .strip_prefix("#/$defs/")
            .or(reference.strip_prefix("#/definitions/"));
        match reference {
            _ if self.resolver.resolve(reference, site.scope).is_none() => {
                self.shape(Shape::DanglingRef, site, Ref, reference)
            }
            "#" => self.shape(Shape::RootRef, site, Ref, ""),
            _ if name.is_none_or(|name| name.contains('/')) => {
                self.shape(Shape::DeepRef, site, Ref, reference)
            }
            _ => {}
        }
    }

    fn descend(&mut self, site: &Site<'a>, keyword: Keyword, name: &'a str, value: Json<'a>) {
        let is_logic = matches!(
            keyword,
            Not | If | Then | Else | Contains | PropertyNames | DependentSchemas
        );
        let is_table = matches!(
            keyword,
            Properties | PatternProperties | DependentSchemas | Defs | Definitions
        );
        let holds_schemas = is_table
            || is_logic
            || matches!(
                keyword,
                Items | PrefixItems | AdditionalProperties | AllOf | AnyOf | OneOf
            );
        if !holds_schemas || is_logic && !self.dialect.takes(keyword) {
            return;
        }
        let at = site.at.key(self.arena, name);
        let depth = match keyword {
            Defs | Definitions => 0,
            _ => site.depth + u64::from(matches!(keyword, Properties | Items)),
        };
        let is_fragment = is_logic || site.is_fragment && !matches!(keyword, Defs | Definitions);
        let under = |json, at| Site {
            json,
            at,
            scope: site.scope,
            depth,
            is_fragment,
        };
        match value {
            Json::Object(members) if is_table => {
                for &(key, json) in members {
                    self.counts.characters += if keyword == PatternProperties {
                        0
                    } else {
                        key.len() as u64
                    };
                    self.schema(under(json, at.key(self.arena, key)));
                }
            }
            Json::Array(items) if !is_table && !is_logic => {
                items.iter().enumerate().for_each(|(index, &json)| {
                    self.schema(under(json, at.index(self.arena, index)))
                });
            }
            Json::Bool(flag)
                if keyword == AdditionalProperties || !flag && site.get(PrefixItems).is_some() => {}
            Json::Object(_) | Json::Bool(_) => self.schema(under(value, at)),
            _ => {}
        }
    }
}

/// The text of a keyword's value, if the meta-schema would refuse it.
fn fault_in_value(keyword: Keyword, value: Json) -> Option<String> {
    let is_type = |name: &Json| {
        name.as_str()
            .is_some_and(|name| super::shapes::type_named(name).is_some())
    };
    let is_valid = match (keyword, value) {
        (Type, Json::Array(names)) => !names.is_empty() && names.iter().all(is_type),
        (Type, name) => is_type(&name),
        (Required, Json::Array(names)) => names.iter().all(|name| name.as_str().is_some()),
        (AllOf | AnyOf | OneOf | PrefixItems, Json::Array(parts)) => !parts.is_empty(),
        (Enum | Examples | Items, Json::Array(_)) => true,
        (Required | AllOf | AnyOf | OneOf | PrefixItems | Enum | Examples, _) => false,
        (Properties | PatternProperties | Defs | Definitions, table) => {
            matches!(table, Json::Object(_))
        }
        (
            Items | AdditionalProperties | Not | If | Then | Else | Contains | PropertyNames,
            schema,
        ) => {
            matches!(schema, Json::Object(_) | Json::Bool(_))
        }
        (Title | Description | Format | Pattern | Ref, text) => text.as_str().is_some(),
        (MinLength | MaxLength | MinItems | MaxItems | MinProperties | MaxProperties, count) => {
            match count {
                Json::String(text) if text.parse::<u64>().is_ok() => {
                    return Some("a count in quotes".to_owned());
                }
                Json::Number(text) => !text.starts_with('-') && Types::of(count) == Types::INTEGER,
                _ => false,
            }
        }
        (Minimum | Maximum | ExclusiveMinimum | ExclusiveMaximum | MultipleOf, bound) => {
            matches!(bound, Json::Number(_))
        }
        (UniqueItems, flag) => matches!(flag, Json::Bool(_)),
        _ => true,
    };
    (!is_valid).then(|| value.to_string())
}
