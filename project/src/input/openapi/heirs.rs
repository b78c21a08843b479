//! Inheritance with a `discriminator`, as a union.
//!
//! Where `Cat` and `Dog` have `Pet` in their `allOf`, a `Pet` is one of the two. So `Pet` becomes that
//! union, and what the heirs have in common moves to `PetBase`.

use std::collections::HashSet;
use std::path::PathBuf;

use schemalect_normalizer::Json;

use super::schemas::{Discriminator, list};
use crate::input::files::{Files, Part};

/// What a base leaves to its union.
const OF_THE_UNION: [&str; 3] = ["discriminator", "oneOf", "anyOf"];

/// Has `files` give the schemas of a document, and of the files that it refers to, changed so.
pub(in crate::input) fn make_unions_of_heirs<'a>(files: &mut Files<'a>, document: Part<'a>) {
    let members = candidates(files, document);
    let parent_of = |files: &mut Files<'a>, member: &Part<'a>, part: Json| {
        let target = files
            .target(part.get("$ref")?.as_str()?, &member.file)
            .and_then(|target| files.resolved(target))
            .ok()?;
        members
            .iter()
            .position(|member| files.is_same(member, &target))
    };
    let parents = members.iter().map(|member| {
        list(member.json, "allOf")
            .iter()
            .map(|&part| parent_of(files, member, part))
            .collect()
    });
    let mut family = Family {
        parents: parents.collect(),
        members: members.clone(),
    };
    for (index, member) in members.iter().enumerate() {
        if let Some(discriminator) = Discriminator::of(member.json) {
            family.split(files, index, discriminator);
        }
    }
    family
        .members
        .into_iter()
        .for_each(|member| files.replace(member));
}

/// The named schemas that could be a parent or an heir. What cannot be read is reported when it is needed.
fn candidates<'a>(files: &mut Files<'a>, document: Part<'a>) -> Vec<Part<'a>> {
    let mut named = Vec::new();
    let mut seen_files: HashSet<PathBuf> = HashSet::from([files.real_path_of(&document)]);
    let mut pending = vec![document];
    while let Some(whole) = pending.pop() {
        let components = whole
            .get("components")
            .and_then(|components| components.get("schemas"));
        named.extend(
            components
                .iter()
                .chain([&whole])
                .flat_map(Part::members)
                .map(|(_, member)| member),
        );
        let mut references = Vec::new();
        collect_references(whole.json, &mut references);
        references.retain(|reference| !reference.starts_with('#'));
        for reference in references {
            let Ok(target) = files.target(reference, &whole.file) else {
                continue;
            };
            if seen_files.insert(files.real_path_of(&target)) {
                pending.extend(files.part(&target.file, ""));
            }
            named.push(target);
        }
    }
    let mut seen = HashSet::new();
    named.retain(|part| {
        part.get("allOf").or(part.get("discriminator")).is_some()
            && seen.insert((files.real_path_of(part), part.pointer.clone()))
    });
    named
}

fn collect_references<'a>(json: Json<'a>, references: &mut Vec<&'a str>) {
    for &(key, value) in json.members() {
        match key {
            "$ref" => references.extend(value.as_str()),
            "mapping" => references.extend(
                value
                    .members()
                    .iter()
                    .filter_map(|(_, target)| target.as_str()),
            ),
            _ => {}
        }
        collect_references(value, references);
    }
    json.items()
        .iter()
        .for_each(|&item| collect_references(item, references));
}

struct Family<'a> {
    members: Vec<Part<'a>>,
    /// For each part of each member's `allOf`: the member that it refers to, if any.
    parents: Vec<Vec<Option<usize>>>,
}

impl<'a> Family<'a> {
    fn split(&mut self, files: &mut Files<'a>, parent: usize, discriminator: Discriminator<'a>) {
        let arena = files.arena;
        let heirs = self.heirs(parent);
        if heirs.is_empty() {
            return;
        }
        let written = self.members[parent].clone();
        let to_base = files.add_beside(
            &written,
            "Base",
            written
                .json
                .without(arena, |key, _| OF_THE_UNION.contains(&key)),
        );
        let as_reference = |reference| Json::object(arena, [("$ref", Json::String(reference))]);
        let mut branches = Vec::new();
        for heir in heirs {
            let is_leaf = self.children(heir).next().is_none();
            let reference = files.reference_to(&self.members[heir]);
            let schema = &mut self.members[heir].json;
            let parts = list(*schema, "allOf").iter().zip(&self.parents[heir]);
            let parts = parts.map(|(&part, &named)| {
                if named == Some(parent) {
                    as_reference(to_base)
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
                *schema =
                    discriminator.tagged(arena, *schema, &discriminator.tags_of(arena, reference));
            }
            branches.push(as_reference(reference));
        }
        let own_tags = discriminator.mapped_tags(files.reference_to(&written));
        branches.extend(
            (!own_tags.is_empty())
                .then(|| discriminator.tagged(arena, as_reference(to_base), &own_tags)),
        );
        if written.get("oneOf").or(written.get("anyOf")).is_none() {
            let union = written.json.without(arena, |key, _| {
                !["discriminator", "description", "title"].contains(&key)
            });
            self.members[parent].json = union.with(
                arena,
                "oneOf",
                Json::Array(arena.alloc_slice_copy(&branches)),
            );
        }
    }

    fn children(&self, parent: usize) -> impl Iterator<Item = usize> {
        (0..self.members.len()).filter(move |&member| self.parents[member].contains(&Some(parent)))
    }

    /// Its children, their children, and so on.
    fn heirs(&self, parent: usize) -> Vec<usize> {
        let mut line = vec![parent];
        let mut next = 0;
        while let Some(&ancestor) = line.get(next) {
            let further = Vec::from_iter(
                self.children(ancestor)
                    .filter(|child| !line.contains(child)),
            );
            line.extend(further);
            next += 1;
        }
        line.split_off(1)
    }
}

/// Whether the schema or a part of its `allOf` lists the values of a property.
fn pins(schema: Json, property: &str) -> bool {
    let parts = list(schema, "allOf").iter().chain([&schema]);
    let mut declarations = parts.filter_map(|part| part.get("properties")?.get(property));
    declarations.any(|declared| declared.get("enum").or(declared.get("const")).is_some())
}
