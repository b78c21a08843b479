//! One part of a file as an input, named as in `api.yaml#/components/schemas/Pet`.

use std::path::{Path, PathBuf};

use schemalect_normalizer::{Arena, Json, Keyword, Reference};
use schemalect_providers::Document;

use super::boundary::Boundary;
use super::bundle::{Bundler, Needs, Origins, bundle};
use super::files::{Files, Origin};
use super::{ReadOptions, Source, openapi};
use crate::error::Result;

/// The file and the JSON Pointer, if the path has both. A file may have `#` in its own name.
pub(crate) fn split(path: &Path) -> Option<(PathBuf, String)> {
    let text = path.to_str().filter(|_| !path.exists())?;
    let at = text.find("#/").or(text.strip_suffix('#').map(str::len))?;
    let pointer = Reference::parse(&text[at..])?.fragment.into_owned();
    Some((text[..at].into(), pointer))
}

pub(super) fn read(
    source: &Source,
    pointer: &str,
    options: &ReadOptions,
    boundary: &Boundary,
) -> Result<(Document, Origins)> {
    let arena = Arena::new();
    let whole = Json::parse(&arena, source.json())?;
    let is_api = openapi::is_openapi(whole);
    let mut files = Files::new(&arena, boundary);
    let real_path = files.add_own(source.path(), whole);
    if is_api {
        let document = files.part(source.path(), "")?;
        openapi::make_unions_of_heirs(&mut files, document);
    }
    let part = files.part(source.path(), pointer)?;
    let mut document = Document::parse_on(&part.json.to_string(), options.kind, options.wire)?;
    let mut origins = Origins::from([(
        String::new(),
        Origin {
            source: None,
            pointer: pointer.to_owned(),
        },
    )]);

    let is_bare =
        matches!(&document.subjects[..], [only] if only.pointer.is_empty() && !only.is_tool());
    if !is_bare || stands_alone(part.json, whole, source) {
        for subject in &mut document.subjects {
            origins.extend(bundle(subject, source.path(), boundary)?);
        }
        return Ok((document, origins));
    }
    let mut bundler = Bundler::new(files, Json::Null);
    bundler.root = Some((real_path, pointer.to_owned()));
    bundler.adapter = is_api.then_some(openapi::as_json_schema);
    let mut needs = Needs::new();
    let mut schema = bundler.copy_of(&part, &mut needs)?;
    // The draft decides what some keywords mean.
    if let Some(draft) = whole.get("$schema").filter(|_| !is_api) {
        schema = schema.with(&arena, "$schema", draft);
    }
    let (schema, of_definitions) = bundler.with_definitions(schema, needs, "")?;
    origins.extend(of_definitions);
    Ok((Document::of_schema(schema.to_string()), origins))
}

/// Whether `#` means the part itself, as in a tool's schema, and not the file around it.
fn stands_alone(part: Json, whole: Json, source: &Source) -> bool {
    let is_own_document =
        |&(key, _): &(&str, Json)| Keyword::of(key).holds_definitions() || key == "$schema";
    let holds_tools = || {
        Document::parse(source.json(), None)
            .is_ok_and(|document| document.lists_tools || !document.wires().is_empty())
    };
    part.members().iter().any(is_own_document) || (!openapi::is_openapi(whole) && holds_tools())
}
