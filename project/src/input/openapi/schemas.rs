//! OpenAPI's own keywords, as plain JSON Schema. Each function sees one schema object.

use std::path::{Path, PathBuf};

use schemalect_normalizer::{Arena, Json, pointer_steps};

use crate::input::files::Files;

/// How many schemas are looked through for one property. It also ends a loop of references.
const MAX_RELATIVES: usize = 64;
/// How many references in a row are written out.
const MAX_INLINED: usize = 4;

/// The schema of what a caller sends.
pub(in crate::input) fn as_arguments<'a>(
    files: &mut Files<'a>,
    file: &Path,
    schema: Json<'a>,
) -> Json<'a> {
    let schema = without_read_only(files, file, schema);
    as_json_schema(files, file, schema)
}

pub(in crate::input) fn as_json_schema<'a>(
    files: &mut Files<'a>,
    file: &Path,
    schema: Json<'a>,
) -> Json<'a> {
    let arena = files.arena;
    let schema = with_tagged_branches(files, file, schema);
    let schema = with_null_as_a_type(arena, with_numeric_bounds(arena, schema));
    schema.without(arena, |key, _| {
        key.starts_with("x-") || ["xml", "externalDocs", "discriminator"].contains(&key)
    })
}

/// `{"type": "string", "nullable": true}` becomes `{"type": ["string", "null"]}`. Beside an enum, a
/// reference or a union, `nullable` is left for the normalizer.
fn with_null_as_a_type<'a>(arena: &'a Arena, schema: Json<'a>) -> Json<'a> {
    let is_plain = ["enum", "const", "$ref", "allOf", "anyOf", "oneOf", "not"]
        .into_iter()
        .all(|key| schema.get(key).is_none());
    let without_flag = || schema.without(arena, |key, _| key == "nullable");
    match (schema.get("nullable"), schema.get("type")) {
        (Some(Json::Bool(false)), _) => without_flag(),
        (Some(Json::Bool(true)), Some(name @ Json::String(_)))
            if is_plain && name != Json::String("null") =>
        {
            without_flag().with(
                arena,
                "type",
                Json::Array(arena.alloc([name, Json::String("null")])),
            )
        }
        _ => schema,
    }
}

/// `{"minimum": 0, "exclusiveMinimum": true}` becomes `{"exclusiveMinimum": 0}`.
fn with_numeric_bounds<'a>(arena: &'a Arena, mut schema: Json<'a>) -> Json<'a> {
    for (bound, flag) in [
        ("minimum", "exclusiveMinimum"),
        ("maximum", "exclusiveMaximum"),
    ] {
        schema = match (schema.get(bound), schema.get(flag)) {
            (Some(limit), Some(Json::Bool(true))) => schema
                .with(arena, flag, limit)
                .without(arena, |key, _| key == bound),
            (_, Some(Json::Bool(_))) => schema.without(arena, |key, _| key == flag),
            _ => schema,
        };
    }
    schema
}

/// A schema, and those that it takes in by `$ref` and `allOf`, each with its file.
fn relatives<'a>(files: &mut Files<'a>, file: &Path, schema: Json<'a>) -> Vec<(PathBuf, Json<'a>)> {
    let mut found = vec![(file.to_owned(), schema)];
    let mut next = 0;
    while next < found.len().min(MAX_RELATIVES) {
        let (file, schema) = found[next].clone();
        // A reference that leads nowhere is reported when it is bundled.
        if let Some(Ok(target)) = schema
            .get("$ref")
            .and_then(Json::as_str)
            .map(|reference| files.target(reference, &file))
        {
            found.push((target.file, target.json));
        }
        found.extend(
            list(schema, "allOf")
                .iter()
                .map(|&part| (file.clone(), part)),
        );
        next += 1;
    }
    found
}

/// All the schemas that some relatives give a property.
fn said_of<'a>(files: &mut Files<'a>, family: &[(PathBuf, Json<'a>)], name: &str) -> Vec<Json<'a>> {
    let declarations = family
        .iter()
        .filter_map(|(file, schema)| Some((file, schema.get("properties")?.get(name)?)));
    declarations
        .flat_map(|(file, property)| relatives(files, file, property))
        .map(|(_, schema)| schema)
        .collect()
}

pub(super) fn list<'a>(schema: Json<'a>, key: &str) -> &'a [Json<'a>] {
    schema.get(key).map_or(&[], Json::items)
}

fn is_read_only(schema: &Json) -> bool {
    schema.get("readOnly") == Some(Json::Bool(true))
}

/// The server sets such a property, so a caller is not asked for it.
fn without_read_only<'a>(files: &mut Files<'a>, file: &Path, schema: Json<'a>) -> Json<'a> {
    if ["properties", "required", "allOf"]
        .into_iter()
        .all(|key| schema.get(key).is_none())
    {
        return schema;
    }
    let family = relatives(files, file, schema);
    let properties = family
        .iter()
        .flat_map(|(_, relative)| relative.get("properties").map_or(&[][..], Json::members));
    let mut names = Vec::from_iter(properties.map(|&(name, _)| name));
    names.retain(|name| said_of(files, &family, name).iter().any(is_read_only));
    if names.is_empty() {
        schema
    } else {
        without_names(files, file, schema, &names, MAX_INLINED)
    }
}

/// One part of an `allOf` may require what another marks. A part by reference is then written out,
/// since its other users keep the property.
fn without_names<'a>(
    files: &mut Files<'a>,
    file: &Path,
    schema: Json<'a>,
    names: &[&str],
    room: usize,
) -> Json<'a> {
    let arena = files.arena;
    if let [("$ref", Json::String(reference))] = schema.members() {
        let family = relatives(files, file, schema);
        let keeps = |name: &&str| matches!(&said_of(files, &family, name)[..], said @ [_, ..] if !said.iter().any(is_read_only));
        return match (
            room > 0 && names.iter().any(keeps),
            files.target(reference, file),
        ) {
            (true, Ok(target)) if target.file == file => {
                without_names(files, file, target.json, names, room - 1)
            }
            _ => schema,
        };
    }
    let array = |items: Vec<Json<'a>>| Json::Array(arena.alloc_slice_copy(&items));
    let schema = schema.map_members(arena, |key, value| match (key, value) {
        ("properties", _) => value.without(arena, |name, _| names.contains(&name)),
        ("required", Json::Array(required)) => array(
            required
                .iter()
                .copied()
                .filter(|name| name.as_str().is_none_or(|name| !names.contains(&name)))
                .collect(),
        ),
        ("allOf", Json::Array(parts)) => array(
            parts
                .iter()
                .map(|&part| without_names(files, file, part, names, room))
                .collect(),
        ),
        _ => value,
    });
    schema.without(arena, |key, value| {
        key == "required" && value == Json::Array(&[])
    })
}

/// Each branch of a union with a `discriminator` gets the tag that picks it.
fn with_tagged_branches<'a>(files: &mut Files<'a>, file: &Path, schema: Json<'a>) -> Json<'a> {
    let Some(discriminator) = Discriminator::of(schema) else {
        return schema;
    };
    let arena = files.arena;
    schema.map_members(arena, |key, value| match (key, value) {
        ("oneOf" | "anyOf", Json::Array(branches)) => {
            let tagged = Vec::from_iter(
                branches
                    .iter()
                    .map(|&branch| tagged_branch(files, file, discriminator, branch)),
            );
            Json::Array(arena.alloc_slice_copy(&tagged))
        }
        _ => value,
    })
}

fn tagged_branch<'a>(
    files: &mut Files<'a>,
    file: &Path,
    discriminator: Discriminator<'a>,
    branch: Json<'a>,
) -> Json<'a> {
    let family = relatives(files, file, branch);
    let said = said_of(files, &family, discriminator.property);
    let is_closed = family
        .iter()
        .any(|(_, relative)| relative.get("additionalProperties") == Some(Json::Bool(false)));
    let Some(reference) = branch
        .get("$ref")
        .and_then(Json::as_str)
        .filter(|_| !(said.is_empty() && is_closed))
    else {
        return branch;
    };
    let tags = discriminator.tags_of(files.arena, reference);
    let own_lists = Vec::from_iter(said.iter().filter_map(|said| literals(files.arena, *said)));
    let is_required = family.iter().any(|(_, relative)| {
        list(*relative, "required").contains(&Json::String(discriminator.property))
    });
    // Many documents give each branch its own value, and no mapping that says so.
    let has_own_tag = own_lists.iter().any(|own| {
        own.iter().all(|value| tags.contains(value)) || tags.iter().all(|tag| !own.contains(tag))
    });
    match (has_own_tag, is_required) {
        (true, true) => branch,
        (true, false) => discriminator.required_in(files.arena, branch),
        (false, _) => discriminator.tagged(files.arena, branch, &tags),
    }
}

fn literals<'a>(arena: &'a Arena, schema: Json<'a>) -> Option<&'a [Json<'a>]> {
    let constant = schema.get("const").map(|value| &arena.alloc([value])[..]);
    constant.or(schema.get("enum").map(Json::items))
}

/// What says which branch or heir a value is.
#[derive(Clone, Copy)]
pub(super) struct Discriminator<'a> {
    pub property: &'a str,
    /// From each tag to a reference, or to the name of a schema.
    mapping: Json<'a>,
}

/// `Cat` of `#/components/schemas/Cat`, of `./Cat.yaml` and of `Cat`.
fn schema_name(reference: &str) -> String {
    match reference.split_once('#') {
        Some((_, pointer)) if pointer.len() > 1 => pointer_steps(pointer)
            .last()
            .unwrap_or_default()
            .into_owned(),
        _ => {
            let file_name = reference
                .trim_end_matches('#')
                .rsplit('/')
                .next()
                .unwrap_or_default();
            let stem = [".json", ".yaml", ".yml"]
                .into_iter()
                .find_map(|ending| file_name.strip_suffix(ending));
            stem.unwrap_or(file_name).to_owned()
        }
    }
}

impl<'a> Discriminator<'a> {
    pub fn of(schema: Json<'a>) -> Option<Self> {
        let written = schema.get("discriminator")?;
        Some(Discriminator {
            property: written.get("propertyName")?.as_str()?,
            mapping: written.get("mapping").unwrap_or(Json::Null),
        })
    }

    /// The tags that the mapping gives a schema.
    pub fn mapped_tags(self, reference: &str) -> Vec<Json<'a>> {
        let name = schema_name(reference);
        let entries = self.mapping.members().iter().filter(|(_, target)| {
            target
                .as_str()
                .is_some_and(|target| schema_name(target) == name)
        });
        entries.map(|&(tag, _)| Json::String(tag)).collect()
    }

    /// Those, or else the schema's name.
    pub fn tags_of(self, arena: &'a Arena, reference: &str) -> Vec<Json<'a>> {
        let mut tags = self.mapped_tags(reference);
        if tags.is_empty() {
            tags.push(Json::String(arena.alloc_str(&schema_name(reference))));
        }
        tags
    }

    /// The schema, which then requires one of the tags.
    pub fn tagged(self, arena: &'a Arena, schema: Json<'a>, tags: &[Json<'a>]) -> Json<'a> {
        let properties = schema.get("properties").unwrap_or(Json::Object(&[]));
        let tag = properties
            .get(self.property)
            .unwrap_or(Json::Object(&[("type", Json::String("string"))]));
        let tag = tag.with(arena, "enum", Json::Array(arena.alloc_slice_copy(tags)));
        self.required_in(
            arena,
            schema.with(
                arena,
                "properties",
                properties.with(arena, self.property, tag),
            ),
        )
    }

    fn required_in(self, arena: &'a Arena, schema: Json<'a>) -> Json<'a> {
        let mut required = list(schema, "required").to_vec();
        if !required.contains(&Json::String(self.property)) {
            required.push(Json::String(self.property));
        }
        schema.with(
            arena,
            "required",
            Json::Array(arena.alloc_slice_copy(&required)),
        )
    }
}
