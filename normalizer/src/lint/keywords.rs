//! The walk over a schema's keywords: their presence, their values and the schemas under them.

use super::shapes::type_named;
use super::{Linter, Site};
use crate::dialect::Verdict;
use crate::feature::Feature;
use crate::json::{Json, amount};
use crate::keyword::Holds;
use crate::keyword::Keyword;
use crate::lower::involves_fractions;
use crate::pattern::Survey;
use crate::shape::Shape;
use crate::subschemas::children_under;
use crate::tree::Check;
use crate::types::Types;

impl<'a> Linter<'a, '_> {
    pub(super) fn schema(&mut self, mut site: Site<'a>) {
        match site.json {
            Json::Object(_) => site.scope = self.resolver.enter(site.json, site.at, site.scope),
            Json::Bool(_) => return self.observe(Shape::BooleanSchema, &site, &[], "", 0),
            stray => return self.observe(Shape::InvalidSchema, &site, &[], &stray.to_string(), 0),
        }
        self.shapes(&site);
        for (name, value) in site.json.members() {
            self.keyword(&site, name, value);
        }
    }

    fn keyword(&mut self, site: &Site<'a>, name: &'a str, written: &'a Json<'a>) {
        let value = *written;
        let keyword = Keyword::of(name);
        match fault_in_value(keyword, value) {
            Some(word) => self.observe(Shape::InvalidSchema, site, &[name], &word, 0),
            None => self.value(site, keyword, value),
        }
        self.presence(site, keyword, name, value);
        self.descend(site, keyword, name, written);
    }

    /// Observes that a keyword is used at all.
    fn presence(&mut self, site: &Site<'a>, keyword: Keyword, name: &'a str, value: Json<'a>) {
        match (keyword, value) {
            (Keyword::Format, Json::String(format))
                if Check::Format(format).binds() == Types::NUMBER
                    || site
                        .types()
                        .is_some_and(|types| !types.meets(Types::STRING)) =>
            {
                self.observe(Shape::NumberFormat, site, &[name], format, 0);
            }
            (Keyword::Format, Json::String(format)) if self.lists_formats() => {
                self.observe(Keyword::Format, site, &[name], format, 0)
            }
            // These are reported with the keyword that they belong to.
            (Keyword::Then | Keyword::Else, _) if site.has(Keyword::If) => {}
            (_, Json::Number(limit)) => self.observe(keyword, site, &[name], name, amount(limit)),
            _ => self.observe(keyword, site, &[name], name, 0),
        }
    }

    /// Whether the dialect judges each format by its name, and not `format` as a whole.
    fn lists_formats(&self) -> bool {
        let mut facts = self.dialect.facts(Keyword::Format);
        facts.any(|fact| !fact.except.is_empty() && !fact.about.contains(&Keyword::Other.into()))
    }

    /// Observes the shapes of a keyword's value.
    fn value(&mut self, site: &Site<'a>, keyword: Keyword, value: Json<'a>) {
        match (keyword, value) {
            (Keyword::Pattern, Json::String(pattern)) if self.dialect.takes(Keyword::Pattern) => {
                self.pattern(site, Keyword::Pattern, pattern)
            }
            (Keyword::PatternProperties, _) if self.dialect.takes(Keyword::PatternProperties) => {
                for (pattern, _) in value.members() {
                    self.pattern(site, keyword, pattern);
                }
            }
            (Keyword::Items, Json::Array(_)) => {
                self.shape(Shape::ItemsList, site, Keyword::Items, "items")
            }
            (
                Keyword::Minimum
                | Keyword::Maximum
                | Keyword::ExclusiveMinimum
                | Keyword::ExclusiveMaximum
                | Keyword::MultipleOf,
                Json::Number(limit),
            ) if self.dialect.takes_bound(keyword, limit)
                && site
                    .types()
                    .is_some_and(|types| involves_fractions(types, limit)) =>
            {
                self.shape(Shape::FractionBound, site, keyword, "");
            }
            (Keyword::MinLength | Keyword::MaxLength, _)
                if site.has(Keyword::Pattern) || site.has(Keyword::Format) =>
            {
                self.shape(Shape::LengthWithPattern, site, keyword, "");
            }
            (Keyword::Ref, Json::String(reference)) => self.reference(site, reference),
            _ => {}
        }
    }

    fn pattern(&mut self, site: &Site<'a>, keyword: Keyword, pattern: &str) {
        if !self.dialect.takes(Shape::InvalidSchema) && !crate::pattern::is_valid(pattern) {
            return self.shape(Shape::InvalidSchema, site, keyword, pattern);
        }
        let survey = Survey::of(pattern);
        let has_own_finding = |&shape: &Shape| survey.uses(shape) && !self.dialect.takes(shape);
        let is_explained = Shape::NAMED_EXOTICS.iter().any(has_own_finding);
        // An engine that only looks for `^` and `$` at the ends takes `^a|b$`, and misreads it.
        let seems_anchored = pattern.starts_with('^')
            && pattern.ends_with('$')
            && has_own_finding(&Shape::PartialAnchor);
        let adds_something = |&shape: &Shape| match shape {
            Shape::ExoticRegex => !is_explained,
            Shape::Unanchored => !seems_anchored,
            _ => true,
        };
        for shape in survey.shapes().filter(adds_something) {
            self.observe(shape, site, &[keyword.name()], pattern, survey.repetition);
        }
    }

    fn reference(&mut self, site: &Site<'a>, reference: &str) {
        self.has_reference = true;
        let name = reference
            .strip_prefix("#/$defs/")
            .or(reference.strip_prefix("#/definitions/"));
        if self.resolver.resolve(reference, site.scope).is_none() {
            self.shape(Shape::DanglingRef, site, Keyword::Ref, reference);
        } else if reference == "#" {
            self.shape(Shape::RootRef, site, Keyword::Ref, "");
        } else if name.is_none_or(|name| name.contains('/')) {
            self.shape(Shape::DeepRef, site, Keyword::Ref, reference);
        }
    }

    /// Whether the provider passes over a keyword here, with all the schemas under it.
    fn is_skipped(&self, site: &Site<'a>, keyword: Keyword) -> bool {
        let is_ignored = |feature: Feature| {
            let objection = self.dialect.objection(feature, keyword.name(), 0);
            objection.is_some_and(|fact| fact.verdict == Verdict::Ignored)
        };
        let is_beside_union = site.has(Keyword::AnyOf) || site.has(Keyword::OneOf);
        match keyword {
            Keyword::PatternProperties => is_ignored(keyword.into()),
            Keyword::Properties | Keyword::Items | Keyword::AllOf => {
                is_beside_union && is_ignored(Shape::UnionSibling.into())
            }
            _ => false,
        }
    }

    /// Lints the schemas under a keyword.
    fn descend(&mut self, site: &Site<'a>, keyword: Keyword, name: &'a str, value: &'a Json<'a>) {
        // The schemas under these only add to the one that holds them.
        let is_logic = matches!(
            keyword,
            Keyword::Not
                | Keyword::If
                | Keyword::Then
                | Keyword::Else
                | Keyword::Contains
                | Keyword::PropertyNames
                | Keyword::DependentSchemas
        );
        // A provider that does not take a keyword does not look under it.
        let is_read = if is_logic {
            self.dialect.takes(keyword)
        } else {
            gives_shape(keyword) && !self.is_skipped(site, keyword)
        };
        // Here a boolean only opens or closes the container, and is no boolean schema.
        let is_switch = match *value {
            Json::Bool(allows) => {
                keyword == Keyword::AdditionalProperties
                    || (!allows && site.has(Keyword::PrefixItems))
            }
            _ => false,
        };
        if !is_read || is_switch {
            return;
        }
        let is_fragment = is_logic || (site.is_fragment && !keyword.holds_definitions());
        for child in children_under(name, value) {
            self.schema(Site {
                json: *child.json,
                at: child.place(self.arena, site.at),
                scope: site.scope,
                is_fragment,
            });
        }
    }
}

/// Whether a keyword holds schemas that every provider builds its grammar from.
pub(super) fn gives_shape(keyword: Keyword) -> bool {
    match keyword.holds() {
        Holds::SchemaList | Holds::SchemaOrList => true,
        Holds::SchemaTable => keyword != Keyword::DependentSchemas,
        _ => keyword == Keyword::AdditionalProperties,
    }
}

/// The text of a keyword's value, if the meta-schema would refuse it.
fn fault_in_value(keyword: Keyword, value: Json) -> Option<String> {
    let is_type = |name: &Json| name.as_str().and_then(type_named).is_some();
    let is_valid = match (keyword.holds(), value) {
        (Holds::TypeNames, Json::Array(names)) => !names.is_empty() && names.iter().all(is_type),
        (Holds::TypeNames, name) => is_type(&name),
        (Holds::Names, Json::Array(names)) => names.iter().all(|name| name.as_str().is_some()),
        (Holds::SchemaList, Json::Array(schemas)) => !schemas.is_empty(),
        (Holds::Count, Json::String(text)) if text.parse::<u64>().is_ok() => {
            return Some("a count in quotes".to_owned());
        }
        (Holds::Count, Json::Number(text)) => {
            !text.starts_with('-') && Types::of(value) == Types::INTEGER
        }
        (Holds::Instances | Holds::SchemaOrList, Json::Array(_))
        | (Holds::Schema | Holds::SchemaOrList, Json::Object(_) | Json::Bool(_))
        | (Holds::SchemaTable | Holds::Dependencies, Json::Object(_))
        | (Holds::Text, Json::String(_))
        | (Holds::Number, Json::Number(_))
        | (Holds::Flag, Json::Bool(_))
        | (Holds::Instance | Holds::Anything, _) => true,
        _ => false,
    };
    if is_valid {
        None
    } else {
        Some(value.to_string())
    }
}
