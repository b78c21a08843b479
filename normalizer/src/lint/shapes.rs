//! The shapes that one schema object can have: how its keywords go together.

use foldhash::HashSet;

use super::{Linter, Site};
use crate::dialect::Role;
use crate::json::{Json, Member};
use crate::keyword::Keyword::{self, *};
use crate::shape::Shape;
use crate::types::Types;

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
    names.filter_map(type_named).reduce(|a, b| a | b)
}

fn literals_in(schema: Json<'_>) -> Vec<Json<'_>> {
    schema
        .get("enum")
        .map_or(&[][..], Json::items)
        .iter()
        .copied()
        .chain(schema.get("const"))
        .collect()
}

fn properties_in(schema: Json<'_>) -> &[Member<'_>] {
    schema.get("properties").map_or(&[], Json::members)
}

impl Site<'_> {
    pub(super) fn types(&self) -> Option<Types> {
        types_in(self.json)
    }

    fn has(&self, keyword: Keyword) -> bool {
        self.get(keyword).is_some()
    }
}

impl<'a> Linter<'a, '_> {
    pub(super) fn root(&mut self, root: &Site<'a>) {
        let is_object =
            root.get(Type).and_then(Json::as_str).and_then(type_named) == Some(Types::OBJECT);
        self.shape_if(!is_object, Shape::RootNotObject, root, Type);
        self.shape_if(
            is_object && !root.has(Properties),
            Shape::RootWithoutProperties,
            root,
            Type,
        );
        for &(name, _) in root.json.members() {
            if matches!(
                Keyword::of(name),
                AnyOf | OneOf | AllOf | Enum | Const | Not
            ) {
                self.observe(Shape::RootUnion, root, &[name], name, 0);
            }
            self.observe(Shape::RootKeyword, root, &[name], name, 0);
        }
    }

    pub(super) fn shapes(&mut self, site: &Site<'a>) {
        let types = site.types();
        self.typing(site, types);
        self.literals(site, types);
        if types.is_some_and(|own| own.meets(Types::OBJECT)) {
            self.object(site);
        }
        self.members(site);
        self.shape_if(
            types.is_some_and(|own| own.meets(Types::ARRAY)) && !site.has(Items),
            Shape::ArrayWithoutItems,
            site,
            Type,
        );
        for (keyword, owner) in [(Items, Types::ARRAY), (Properties, Types::OBJECT)] {
            self.shape_if(
                site.has(keyword) && types.is_some_and(|own| !own.meets(owner)),
                Shape::MisplacedKeyword,
                site,
                keyword,
            );
        }
        for (keyword, shape) in [(Ref, Shape::RefSibling), (AnyOf, Shape::UnionSibling)] {
            let siblings = site
                .json
                .members()
                .iter()
                .map(|member| member.0)
                .filter(|name| *name != keyword.name());
            for name in siblings.filter(|name| {
                site.has(keyword) && !matches!(Keyword::of(name), Defs | Definitions)
            }) {
                self.observe(shape, site, &[name], name, 0);
            }
        }
        let parts = site.get(AllOf).map_or(&[][..], Json::items);
        let is_composite = |part: &Json| {
            [Ref, AnyOf, AllOf]
                .iter()
                .any(|keyword| part.get(keyword.name()).is_some())
        };
        self.shape_if(
            parts.len() > 1 && parts.iter().any(is_composite),
            Shape::CompositeAllOf,
            site,
            AllOf,
        );
        if let Some(Json::Array(branches @ [_, _, ..])) = site.get(AnyOf) {
            self.union(site, branches);
        }
    }

    fn typing(&mut self, site: &Site<'a>, types: Option<Types>) {
        match site.get(Type) {
            Some(Json::Array(_)) => {
                self.shape(Shape::TypeList, site, Type, "type");
                self.shape_if(
                    types.is_some_and(|own| own.meets(Types::CONTAINERS)),
                    Shape::TypeListContainer,
                    site,
                    Type,
                );
                if let Some(first) = site.get(Enum).and_then(|values| values.items().first()) {
                    self.shape(
                        Shape::TypeListEnum,
                        site,
                        Enum,
                        &first
                            .as_str()
                            .map_or_else(|| first.to_string(), str::to_owned),
                    );
                }
            }
            Some(Json::String(name)) if types.is_some() && Types::named(name).is_none() => {
                self.shape(Shape::UpperCaseType, site, Type, name)
            }
            Some(_) => {}
            None if site.is_fragment
                || [Ref, AnyOf, OneOf, AllOf]
                    .into_iter()
                    .any(|keyword| site.has(keyword)) => {}
            None if site.has(Enum) || site.has(Const) => self.shape(
                Shape::UntypedEnum,
                site,
                if site.has(Enum) { Enum } else { Const },
                "",
            ),
            None if site
                .json
                .members()
                .iter()
                .all(|member| Keyword::of(member.0).is_annotation()) =>
            {
                self.shape(Shape::AnyValue, site, Type, "")
            }
            None => self.shape(Shape::MissingType, site, Type, ""),
        }
    }

    fn literals(&mut self, site: &Site<'a>, types: Option<Types>) {
        let (literals, keyword) = (
            literals_in(site.json),
            if site.has(Enum) { Enum } else { Const },
        );
        let (mut seen, mut types_so_far) = (Vec::new(), Types::NONE);
        for &literal in &literals {
            let awkward =
                crate::lower::awkwardness(literal).or(literal.is_null().then_some(Shape::NullEnum));
            let mismatch = types
                .is_some_and(|own| !own.contains(Types::of(literal)))
                .then_some(Shape::EnumMismatch);
            types_so_far = types_so_far | Types::of(literal);
            let mixed = (types_so_far - Types::NULL).each().count() > 1;
            for shape in [awkward, mismatch, mixed.then_some(Shape::MixedEnum)]
                .into_iter()
                .flatten()
            {
                if !self.dialect.takes(shape) && !seen.contains(&shape) {
                    seen.push(shape);
                    self.shape(shape, site, keyword, &literal.to_string());
                }
            }
        }
    }

    fn object(&mut self, site: &Site<'a>) {
        let is_empty = properties_in(site.json).is_empty();
        match site.get(AdditionalProperties) {
            None => self.shape(Shape::OpenObject, site, Type, ""),
            Some(Json::Bool(false)) => {}
            Some(extras) => self.shape(
                Shape::Map,
                site,
                AdditionalProperties,
                if extras == Json::Bool(true) {
                    "true"
                } else {
                    "object"
                },
            ),
        }
        // A tool without arguments is sent without its schema where that matters.
        self.shape_if(
            is_empty && !(site.is_root() && self.dialect.role == Role::Tool),
            Shape::EmptyObject,
            site,
            Type,
        );
        self.shape_if(
            is_empty && site.has(Required),
            Shape::EmptyRequired,
            site,
            Required,
        );
    }

    fn members(&mut self, site: &Site<'a>) {
        let (properties, required) = (
            properties_in(site.json),
            site.get(Required).map_or(&[][..], Json::items),
        );
        if properties.is_empty() && required.is_empty() {
            return;
        }
        let mut undeclared: HashSet<&str> =
            required.iter().filter_map(|name| name.as_str()).collect();
        for &(name, _) in properties {
            let (keys, length) = (["properties", name], name.chars().count() as u64);
            if !undeclared.remove(name) {
                self.observe(Shape::OptionalProperty, site, &keys, name, 0);
            }
            let has_root_rule = site.is_root() && !self.dialect.takes(Shape::RootPropertyName);
            self.observe(
                if has_root_rule {
                    Shape::RootPropertyName
                } else {
                    Shape::PropertyName
                },
                site,
                &keys,
                name,
                length,
            );
            self.observe(Shape::ReservedName, site, &keys, name, length);
        }
        for name in required
            .iter()
            .filter_map(|name| name.as_str())
            .filter(|name| undeclared.contains(name))
        {
            self.shape(Shape::UndeclaredRequired, site, Required, name);
        }
    }

    fn union(&mut self, site: &Site<'a>, branches: &[Json<'a>]) {
        if self.dialect.takes(Shape::SameFirstKey) && self.dialect.takes(Shape::AmbiguousUnion) {
            return;
        }
        let objects: Vec<Json> = branches
            .iter()
            .map(|&branch| self.followed(site, branch))
            .filter(|own| !properties_in(*own).is_empty())
            .collect();
        let (mut shares_first_key, mut is_ambiguous) = (
            false,
            branches.iter().any(|branch| branch.get("$ref").is_some()),
        );
        for (index, &a) in objects.iter().enumerate().take(crate::fit::MAX_BRANCHES) {
            for &b in &objects[..index] {
                let (ours, theirs) = (properties_in(a), properties_in(b));
                let twin = |name: &str| theirs.iter().find(|own| own.0 == name).map(|own| own.1);
                let has_same_keys =
                    ours.len() == theirs.len() && ours.iter().all(|own| twin(own.0).is_some());
                let mut is_tag = |&(name, schema): &Member<'a>| {
                    let Some(twin) = twin(name) else { return false };
                    let (ours, theirs) = (
                        literals_in(self.followed(site, schema)),
                        literals_in(self.followed(site, twin)),
                    );
                    !ours.is_empty()
                        && !theirs.is_empty()
                        && !ours.iter().any(|literal| theirs.contains(literal))
                };
                if (ours[0].0 == theirs[0].0 || has_same_keys) && !ours.iter().any(&mut is_tag) {
                    shares_first_key |= ours[0].0 == theirs[0].0;
                    is_ambiguous |= has_same_keys;
                }
            }
        }
        self.shape_if(shares_first_key, Shape::SameFirstKey, site, AnyOf);
        self.shape_if(is_ambiguous, Shape::AmbiguousUnion, site, AnyOf);
    }

    /// The schema behind a reference, or behind a union of one, to a few steps.
    fn followed(&mut self, site: &Site<'a>, mut schema: Json<'a>) -> Json<'a> {
        for _ in 0..8 {
            let target = schema
                .get("$ref")
                .and_then(Json::as_str)
                .and_then(|own| self.resolver.resolve(own, site.scope));
            schema = match (target, schema.get("anyOf")) {
                (Some(target), _) => *target.json,
                (_, Some(Json::Array(&[only]))) => only,
                _ => break,
            };
        }
        schema
    }
}
