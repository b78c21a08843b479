//! The shapes that one schema object can have: how its keywords go together.

use foldhash::HashSet;

use super::{Linter, Site, without_quotes};
use crate::dialect::Role;
use crate::json::{Json, Member};
use crate::keyword::Keyword;
use crate::lower::awkwardness;
use crate::shape::Shape;
use crate::types::Types;

/// The type of this name, in any letter case.
pub(super) fn type_named(name: &str) -> Option<Types> {
    Types::named(name).or_else(|| Types::named(&name.to_ascii_lowercase()))
}

fn types_in(schema: Json) -> Option<Types> {
    let declared = schema.get("type")?;
    let names = declared
        .items()
        .iter()
        .copied()
        .chain([declared])
        .filter_map(Json::as_str);
    names
        .filter_map(type_named)
        .reduce(|types, next| types | next)
}

/// Whether a schema has `"type": "object"`, and not a list of types.
fn says_object(schema: Json) -> bool {
    let name = schema.get("type").and_then(Json::as_str);
    name.and_then(type_named) == Some(Types::OBJECT)
}

/// The values under `enum` and `const`.
pub(super) fn literals_in(schema: Json<'_>) -> Vec<Json<'_>> {
    schema
        .get("enum")
        .map_or(&[][..], Json::items)
        .iter()
        .copied()
        .chain(schema.get("const"))
        .collect()
}

pub(super) fn properties_in(schema: Json<'_>) -> &[Member<'_>] {
    schema.get("properties").map_or(&[], Json::members)
}

impl Site<'_> {
    pub(super) fn types(&self) -> Option<Types> {
        types_in(self.json)
    }

    /// The keyword that a finding about its literals is reported at.
    fn literal_keyword(&self) -> Keyword {
        if self.has(Keyword::Enum) {
            Keyword::Enum
        } else {
            Keyword::Const
        }
    }
}

impl<'a> Linter<'a, '_> {
    pub(super) fn root(&mut self, root: &Site<'a>) {
        if !says_object(root.json) {
            self.shape(Shape::RootNotObject, root, Keyword::Type, "");
        } else if !root.has(Keyword::Properties) {
            self.shape(Shape::RootWithoutProperties, root, Keyword::Type, "");
        }
        for &(name, value) in root.json.members() {
            if matches!(
                Keyword::of(name),
                Keyword::AnyOf
                    | Keyword::OneOf
                    | Keyword::AllOf
                    | Keyword::Enum
                    | Keyword::Const
                    | Keyword::Not
            ) {
                let shape = if self.has_refused_branch(root, Keyword::of(name), value) {
                    Shape::RootBranchNotObject
                } else {
                    Shape::RootUnion
                };
                self.observe(shape, root, &[name], name, 0);
            }
            self.observe(Shape::RootKeyword, root, &[name], name, 0);
        }
    }

    /// Whether a keyword of the root is a union with a branch that would have to be an object.
    fn has_refused_branch(&mut self, root: &Site<'a>, keyword: Keyword, value: Json<'a>) -> bool {
        let mut branches = value.items().iter();
        matches!(keyword, Keyword::AnyOf | Keyword::OneOf)
            && !self.dialect.takes(Shape::RootBranchNotObject)
            && branches.any(|&branch| !says_object(self.followed(root, branch)))
    }

    pub(super) fn shapes(&mut self, site: &Site<'a>) {
        let types = site.types();
        self.typing(site, types);
        self.literals(site, types);
        if types.is_some_and(|types| types.meets(Types::OBJECT)) {
            self.object(site);
        }
        self.members(site);
        if let Some(types) = types {
            self.keywords_for_types(site, types);
        }
        self.siblings(site, Keyword::Ref, Shape::RefSibling);
        self.siblings(site, Keyword::AnyOf, Shape::UnionSibling);
        if let Some(Json::Array(parts @ [_, _, ..])) = site.get(Keyword::AllOf)
            && parts.iter().any(is_composite)
        {
            self.shape(Shape::CompositeAllOf, site, Keyword::AllOf, "");
        }
        if let Some(Json::Array(branches @ [_, _, ..])) = site.get(Keyword::AnyOf) {
            self.union(site, branches);
        }
    }

    /// Keywords that the declared types need, or have no use for.
    fn keywords_for_types(&mut self, site: &Site<'a>, types: Types) {
        if types.meets(Types::ARRAY) && !site.has(Keyword::Items) {
            self.shape(Shape::ArrayWithoutItems, site, Keyword::Type, "");
        }
        for (keyword, owner) in [
            (Keyword::Items, Types::ARRAY),
            (Keyword::Properties, Types::OBJECT),
        ] {
            if site.has(keyword) && !types.meets(owner) {
                self.shape(Shape::MisplacedKeyword, site, keyword, "");
            }
        }
    }

    /// Observes each key beside a keyword that some providers want alone.
    fn siblings(&mut self, site: &Site<'a>, keyword: Keyword, shape: Shape) {
        if !site.has(keyword) {
            return;
        }
        for &(name, _) in site.json.members() {
            if name != keyword.name() && !Keyword::of(name).holds_definitions() {
                self.observe(shape, site, &[name], name, 0);
            }
        }
    }

    fn typing(&mut self, site: &Site<'a>, types: Option<Types>) {
        match site.get(Keyword::Type) {
            Some(Json::Array(_)) => self.type_list(site, types),
            Some(Json::String(name)) if types.is_some() && Types::named(name).is_none() => {
                self.shape(Shape::UpperCaseType, site, Keyword::Type, name);
            }
            Some(_) => {}
            None => self.missing_type(site),
        }
    }

    fn type_list(&mut self, site: &Site<'a>, types: Option<Types>) {
        self.shape(Shape::TypeList, site, Keyword::Type, "type");
        if types.is_some_and(|types| types.meets(Types::CONTAINERS)) {
            self.shape(Shape::TypeListContainer, site, Keyword::Type, "");
        }
        if let Some(Json::Array(&[first, ..])) = site.get(Keyword::Enum) {
            self.shape(
                Shape::TypeListEnum,
                site,
                Keyword::Enum,
                &without_quotes(first),
            );
        } else if types.is_some_and(|types| !types.is_single()) {
            self.siblings(site, Keyword::Type, Shape::TypeListSibling);
        }
    }

    fn missing_type(&mut self, site: &Site<'a>) {
        let type_givers = [Keyword::Ref, Keyword::AnyOf, Keyword::OneOf, Keyword::AllOf];
        if site.is_fragment || type_givers.into_iter().any(|keyword| site.has(keyword)) {
            return;
        }
        let is_annotation = |&(name, _): &Member| Keyword::of(name).is_annotation();
        if site.has(Keyword::Enum) || site.has(Keyword::Const) {
            self.shape(Shape::UntypedEnum, site, site.literal_keyword(), "");
        } else if site.json.members().iter().all(is_annotation) {
            self.shape(Shape::AnyValue, site, Keyword::Type, "");
            if site.json.members().is_empty() {
                self.shape(Shape::EmptySchema, site, Keyword::Type, "");
            }
        } else {
            self.shape(Shape::MissingType, site, Keyword::Type, "");
        }
    }

    /// Reports each shape once, at the first literal that has it.
    fn literals(&mut self, site: &Site<'a>, types: Option<Types>) {
        let mut reported = Vec::new();
        let mut types_so_far = Types::NONE;
        for literal in literals_in(site.json) {
            let mut report = |shape: Shape| {
                if !self.dialect.takes(shape) && !reported.contains(&shape) {
                    reported.push(shape);
                    self.shape(shape, site, site.literal_keyword(), &literal.to_string());
                }
            };
            if let Some(shape) = awkwardness(literal) {
                report(shape);
            } else if literal.is_null() {
                report(Shape::NullEnum);
            }
            if types.is_some_and(|types| !types.contains(Types::of(literal))) {
                report(Shape::EnumMismatch);
            }
            types_so_far = types_so_far | Types::of(literal);
            if (types_so_far - Types::NULL).has_several() {
                report(Shape::MixedEnum);
            }
        }
    }

    fn object(&mut self, site: &Site<'a>) {
        match site.get(Keyword::AdditionalProperties) {
            None => self.shape(Shape::OpenObject, site, Keyword::Type, ""),
            Some(Json::Bool(false)) => {}
            Some(Json::Bool(true)) => {
                self.shape(Shape::Map, site, Keyword::AdditionalProperties, "true")
            }
            Some(_) => self.shape(Shape::Map, site, Keyword::AdditionalProperties, "object"),
        }
        if !properties_in(site.json).is_empty() {
            return;
        }
        // A tool without arguments is sent without its schema where that matters.
        let is_tool_without_arguments = site.is_root() && self.dialect.role == Role::Tool;
        if !is_tool_without_arguments {
            self.shape(Shape::EmptyObject, site, Keyword::Type, "");
        }
        if site.has(Keyword::Required) {
            self.shape(Shape::EmptyRequired, site, Keyword::Required, "");
        }
    }

    fn members(&mut self, site: &Site<'a>) {
        let properties = properties_in(site.json);
        let required = site.get(Keyword::Required).map_or(&[][..], Json::items);
        if properties.is_empty() && required.is_empty() {
            return;
        }
        let required = || required.iter().filter_map(|name| name.as_str());
        let name_rule = if site.is_root() && !self.dialect.takes(Shape::RootPropertyName) {
            Shape::RootPropertyName
        } else {
            Shape::PropertyName
        };
        let mut undeclared: HashSet<&str> = required().collect();
        for &(name, schema) in properties {
            let keys = ["properties", name];
            if schema == Json::Bool(false) {
                self.observe(Shape::ForbiddenProperty, site, &keys, name, 0);
            }
            if !undeclared.remove(name) {
                self.observe(Shape::OptionalProperty, site, &keys, name, 0);
            }
            let length = name.chars().count() as u64;
            self.observe(name_rule, site, &keys, name, length);
            self.observe(Shape::ReservedName, site, &keys, name, length);
        }
        for name in required().filter(|name| undeclared.contains(name)) {
            self.shape(Shape::UndeclaredRequired, site, Keyword::Required, name);
        }
    }
}

fn is_composite(schema: &Json) -> bool {
    ["$ref", "anyOf", "allOf"]
        .iter()
        .any(|key| schema.get(key).is_some())
}
