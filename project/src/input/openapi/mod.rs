//! An OpenAPI document as a list of tools, one for each operation.

mod heirs;
mod operation;
mod schemas;
mod tool;

use std::collections::HashSet;

use schemalect_normalizer::{Arena, Json};
use schemalect_providers::{Document, InputKind, OtherFields};
use serde_json::Map;

pub(super) use heirs::make_unions_of_heirs;
pub use operation::{HttpCall, Location, Operation, Parameter};
pub(super) use schemas::as_json_schema;

use super::boundary::Boundary;
use super::bundle::{Bundler, Origins};
use super::files::{Files, Part};
use super::{Form, Input, Source};
use crate::error::{Error, Result};

/// The field of a tool's contract that says where its calls go.
pub(crate) const HTTP_FIELD: &str = "http";
const METHODS: [&str; 9] = [
    "get", "put", "post", "delete", "options", "head", "patch", "trace", "query",
];

/// Which operations become tools. With neither list, all do.
#[derive(Clone, Debug, Default)]
pub struct Selection {
    /// Those with any of these tags.
    pub tags: Vec<String>,
    /// Those of these names.
    pub operations: Vec<String>,
}

impl Selection {
    fn takes(&self, name: &str, tags: &[String]) -> bool {
        (self.tags.is_empty() && self.operations.is_empty())
            || self.operations.iter().any(|wanted| wanted == name)
            || self.tags.iter().any(|wanted| tags.contains(wanted))
    }

    /// Fails on a tag or a name that none of the OpenAPI documents among the inputs has, since a gate
    /// would then check nothing.
    pub(crate) fn ensure_met<'i>(
        &self,
        inputs: impl Iterator<Item = &'i Input> + Clone,
    ) -> Result<()> {
        if !inputs.clone().any(|input| input.form == Form::OpenApi) {
            return Ok(());
        }
        let operations = inputs.flat_map(|input| &input.operations);
        let lacks_tag = |&tag: &&String| {
            !operations
                .clone()
                .any(|operation| operation.tags.contains(tag))
        };
        let lacks_name =
            |&name: &&String| !operations.clone().any(|operation| operation.name == *name);
        match (
            self.tags.iter().find(lacks_tag),
            self.operations.iter().find(lacks_name),
        ) {
            (Some(tag), _) => Err(Error::UnknownOperation(format!("has the tag `{tag}`"))),
            (_, Some(name)) => Err(Error::UnknownOperation(format!("is named `{name}`"))),
            _ => Ok(()),
        }
    }
}

pub(super) struct Api {
    pub document: Document,
    pub operations: Vec<Operation>,
    pub origins: Origins,
}

pub(super) fn is_openapi(json: Json) -> bool {
    let is_version = |key| matches!(json.get(key), Some(Json::String(_) | Json::Number(_)));
    (is_version("openapi") || is_version("swagger"))
        && ["info", "paths", "components"]
            .into_iter()
            .any(|key| json.get(key).is_some())
}

/// A folder may hold an older document that nobody means to check.
pub(super) fn is_version_3(source: &Source) -> bool {
    Json::parse(&Arena::new(), source.json())
        .is_ok_and(|json| is_openapi(json) && json.get("openapi").is_some())
}

/// `None` if the text is no OpenAPI document.
pub(super) fn read(
    source: &Source,
    selection: &Selection,
    boundary: &Boundary,
) -> Result<Option<Api>> {
    let text = source.json();
    // The look at the text spares other inputs from being parsed here.
    if !text.contains(r#""openapi""#) && !text.contains(r#""swagger""#) {
        return Ok(None);
    }
    let arena = Arena::new();
    let json = Json::parse(&arena, text)?;
    if !is_openapi(json) {
        return Ok(None);
    }
    if json.get("openapi").is_none() {
        return Err(Error::Swagger);
    }
    let mut files = Files::new(&arena, boundary);
    files.add_own(source.path(), json);
    let root = files.part(source.path(), "")?;
    make_unions_of_heirs(&mut files, root.clone());
    let mut bundler = Bundler::new(files, Json::Null);
    bundler.adapter = Some(schemas::as_arguments);

    let (mut tools, mut operations, mut origins) = (Vec::new(), Vec::new(), Origins::new());
    for found in find_operations(&mut bundler.files, &root)? {
        if selection.takes(&found.name, &found.tags) {
            let place = format!("{} {}", found.method.to_uppercase(), found.path);
            let (tool, operation) = tool::build(&mut bundler, found, tools.len(), &mut origins)
                .map_err(|error| error.at(place))?;
            tools.push(tool);
            operations.push(operation);
        }
    }
    let list = Json::object(&arena, [("tools", Json::Array(&tools))]);
    let mut document = Document::parse(&list.to_string(), Some(InputKind::Tools))?;
    document.is_catalogue = true;
    let of_subjects = operations
        .iter()
        .map(|operation| Map::from_iter([(HTTP_FIELD.to_owned(), operation.binding())]))
        .collect();
    let document = document.with_other_fields(OtherFields {
        of_subjects,
        hosted: Vec::new(),
    });
    Ok(Some(Api {
        document,
        operations,
        origins,
    }))
}

/// An operation as it is written.
struct Found<'a> {
    name: String,
    tags: Vec<String>,
    method: &'a str,
    path: &'a str,
    path_item: Part<'a>,
    operation: Part<'a>,
}

fn find_operations<'a>(files: &mut Files<'a>, root: &Part<'a>) -> Result<Vec<Found<'a>>> {
    let Some(paths) = root.get("paths") else {
        return Ok(Vec::new());
    };
    let paths = files.resolved(paths)?;
    let mut found = Vec::new();
    let mut taken = HashSet::new();
    for (path, path_item) in paths.members().filter(|(path, _)| !path.starts_with("x-")) {
        let path_item = files
            .resolved(path_item)
            .map_err(|error| error.at(path.to_owned()))?;
        for (method, operation) in path_item.members().filter(|(key, _)| METHODS.contains(key)) {
            let operation = files
                .resolved(operation)
                .map_err(|error| error.at(path.to_owned()))?;
            let preferred = operation
                .text("operationId")
                .map_or_else(|| name_by_route(method, path), str::to_owned);
            let tags = operation.json.get("tags").map_or(&[][..], Json::items);
            found.push(Found {
                name: unique(&preferred, &mut taken),
                tags: tags
                    .iter()
                    .filter_map(|tag| tag.as_str())
                    .map(str::to_owned)
                    .collect(),
                method,
                path,
                path_item: path_item.clone(),
                operation,
            });
        }
    }
    Ok(found)
}

/// `get_pets_id` for `GET /pets/{id}`.
fn name_by_route(method: &str, path: &str) -> String {
    let words = path
        .split(|letter: char| !letter.is_alphanumeric())
        .filter(|word| !word.is_empty());
    Vec::from_iter([method].into_iter().chain(words)).join("_")
}

/// A second `list` is `list_2`.
fn unique(preferred: &str, taken: &mut HashSet<String>) -> String {
    let numbered = (2..).map(|number| format!("{preferred}_{number}"));
    let mut candidates = std::iter::once(preferred.to_owned()).chain(numbered);
    candidates
        .find(|name| taken.insert(name.clone()))
        .expect("the numbers do not end")
}
