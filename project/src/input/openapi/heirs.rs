//! Inheritance with a `discriminator`, as a union.
//!
//! Where `Cat` and `Dog` have `Pet` in their `allOf`, a `Pet` is one of the two. So `Pet` becomes that
//! union, and what the heirs have in common moves to `PetBase`.

use std::collections::HashMap;

use schemalect_normalizer::{Arena, Json, Member};

use super::schemas::{Discriminator, list};

const SCHEMAS: &str = "#/components/schemas/";
/// What a base leaves to its union.
const OF_THE_UNION: [&str; 3] = ["discriminator", "oneOf", "anyOf"];

/// The document, with its schemas changed so.
pub(in crate::input) fn with_heirs_as_unions<'a>(arena: &'a Arena, document: Json<'a>) -> Json<'a> {
    let Some(components) = document.get("components") else {
        return document;
    };
    let written = components.get("schemas").map_or(&[][..], Json::members);
    let mut children: HashMap<&str, Vec<&str>> = HashMap::new();
    for &(name, schema) in written {
        for parent in list(schema, "allOf")
            .iter()
            .filter_map(|&part| component_named_by(part))
        {
            children.entry(parent).or_default().push(name);
        }
    }
    let mut family = Family {
        arena,
        schemas: written.to_vec(),
        children,
    };
    for &(name, schema) in written {
        if let Some(discriminator) =
            Discriminator::of(schema).filter(|_| family.children.contains_key(name))
        {
            family.split(name, discriminator);
        }
    }
    document.with(
        arena,
        "components",
        components.with(arena, "schemas", Json::object(arena, family.schemas)),
    )
}

fn component_named_by(schema: Json<'_>) -> Option<&str> {
    schema.get("$ref")?.as_str()?.strip_prefix(SCHEMAS)
}

struct Family<'a> {
    arena: &'a Arena,
    schemas: Vec<Member<'a>>,
    children: HashMap<&'a str, Vec<&'a str>>,
}

impl<'a> Family<'a> {
    fn split(&mut self, name: &'a str, discriminator: Discriminator<'a>) {
        let arena = self.arena;
        let mut base_name = format!("{name}Base");
        while self.schemas.iter().any(|(taken, _)| *taken == base_name) {
            base_name.push('_');
        }
        let base_name = &*arena.alloc_str(&base_name);
        let to_base = self.reference(base_name);
        let heirs = self.heirs(name);
        for &heir in &heirs {
            let is_leaf = !self.children.contains_key(heir);
            let schema = self.schema(heir);
            let parts = list(*schema, "allOf").iter().map(|&part| {
                if component_named_by(part) == Some(name) {
                    to_base
                } else {
                    part
                }
            });
            *schema = schema.with(
                arena,
                "allOf",
                Json::Array(arena.alloc_slice_fill_iter(parts)),
            );
            // An heir that is named directly still has to say what it is, unless it does so itself.
            if is_leaf && !pins(*schema, discriminator.property) {
                *schema = discriminator.tagged(arena, *schema, &discriminator.tags_of(arena, heir));
            }
        }

        let parent = *self.schema(name);
        let mut branches = Vec::from_iter(heirs.iter().map(|heir| self.reference(heir)));
        let own_tags = discriminator.mapped_tags(name);
        branches.extend(
            (!own_tags.is_empty()).then(|| discriminator.tagged(arena, to_base, &own_tags)),
        );
        if parent.get("oneOf").or(parent.get("anyOf")).is_none() {
            let union = parent.without(arena, |key, _| {
                !["discriminator", "description", "title"].contains(&key)
            });
            *self.schema(name) = union.with(
                arena,
                "oneOf",
                Json::Array(arena.alloc_slice_copy(&branches)),
            );
        }
        self.schemas.push((
            base_name,
            parent.without(arena, |key, _| OF_THE_UNION.contains(&key)),
        ));
    }

    /// Its children, their children, and so on.
    fn heirs(&self, name: &'a str) -> Vec<&'a str> {
        let mut line = vec![name];
        let mut next = 0;
        while let Some(ancestor) = line.get(next) {
            for child in self.children.get(ancestor).into_iter().flatten() {
                if !line.contains(child) {
                    line.push(child);
                }
            }
            next += 1;
        }
        line.split_off(1)
    }

    fn schema(&mut self, name: &str) -> &mut Json<'a> {
        let member = self.schemas.iter_mut().find(|(known, _)| *known == name);
        &mut member.expect("each name is that of a schema").1
    }

    fn reference(&self, name: &str) -> Json<'a> {
        Json::object(
            self.arena,
            [(
                "$ref",
                Json::String(self.arena.alloc_str(&format!("{SCHEMAS}{name}"))),
            )],
        )
    }
}

/// Whether the schema or a part of its `allOf` lists the values of a property.
fn pins(schema: Json, property: &str) -> bool {
    let parts = list(schema, "allOf").iter().chain([&schema]);
    let mut declarations = parts.filter_map(|part| part.get("properties")?.get(property));
    declarations.any(|declared| declared.get("enum").or(declared.get("const")).is_some())
}
