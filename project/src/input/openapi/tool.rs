//! One operation as a tool in MCP's form. Each parameter is an argument, and the body is one more.

use std::collections::HashSet;

use schemalect_normalizer::{Json, Member, push_step};

use super::{Found, Location, Operation, Parameter, unique};
use crate::error::{Error, Result};
use crate::input::bundle::{Bundler, Locals, Needs, Origins};
use crate::input::files::{Files, Part};

pub(super) const BODY: &str = "body";
const PRECEDENCE: [Location; 4] = [
    Location::Path,
    Location::Query,
    Location::Header,
    Location::Cookie,
];
/// OpenAPI says to ignore header parameters of these names.
const RESERVED_HEADERS: [&str; 3] = ["accept", "content-type", "authorization"];

/// A parameter or a request body, as it is written.
struct Argument<'a> {
    name: String,
    holder: Part<'a>,
    schema: Option<Part<'a>>,
    is_required: bool,
}

/// `index` is the tool's place in the list. Where its parts come from is added to `origins`.
pub(super) fn build<'a>(
    bundler: &mut Bundler<'a>,
    found: Found<'a>,
    index: usize,
    origins: &mut Origins,
) -> Result<(Json<'a>, Operation)> {
    let arena = bundler.files.arena;
    let (operation, arguments) = read(&mut bundler.files, &found)?;
    let pointer = format!("/tools/{index}/inputSchema");
    origins.insert(
        format!("/tools/{index}"),
        bundler
            .files
            .origin(&found.operation.file, &found.operation.pointer),
    );

    let mut needs = Needs::new();
    let mut properties: Vec<Member> = Vec::new();
    let mut required = Vec::new();
    for argument in &arguments {
        let name = &*arena.alloc_str(&argument.name);
        let written = argument.schema.as_ref().unwrap_or(&argument.holder);
        let mut schema = match &argument.schema {
            Some(schema) => {
                bundler.localize(schema.json, &schema.file, Locals::AreCopied, &mut needs)
            }
            None if name == BODY && operation.takes_json() => Json::Object(&[]),
            None => Json::Object(&[("type", Json::String("string"))]),
        };
        for key in ["description", "deprecated"] {
            if let Some(said) = argument
                .holder
                .get(key)
                .filter(|said| said.json != Json::Bool(false))
            {
                schema = schema.with(arena, key, said.json);
            }
        }
        properties.push((name, schema));
        required.extend(argument.is_required.then_some(Json::String(name)));
        let mut placed_at = format!("{pointer}/properties");
        push_step(&mut placed_at, name);
        origins.insert(
            placed_at,
            bundler.files.origin(&written.file, &written.pointer),
        );
    }
    let mut keywords = vec![
        ("type", Json::String("object")),
        ("properties", Json::object(arena, properties)),
    ];
    keywords.extend(
        (!required.is_empty())
            .then(|| ("required", Json::Array(arena.alloc_slice_copy(&required)))),
    );
    // An argument of another name would have no place in the request.
    keywords.push(("additionalProperties", Json::Bool(false)));
    let (schema, of_definitions) =
        bundler.with_definitions(Json::object(arena, keywords), needs, &pointer)?;
    origins.extend(of_definitions);

    let mut texts = Vec::from_iter(
        ["summary", "description"]
            .into_iter()
            .filter_map(|key| found.operation.text(key))
            .map(str::trim),
    );
    texts.retain(|text| !text.is_empty());
    texts.dedup();
    let mut tool = vec![("name", Json::String(arena.alloc_str(&operation.name)))];
    tool.extend((!texts.is_empty()).then(|| {
        (
            "description",
            Json::String(arena.alloc_str(&texts.join("\n\n"))),
        )
    }));
    tool.push(("inputSchema", schema));
    Ok((Json::object(arena, tool), operation))
}

fn read<'a>(files: &mut Files<'a>, found: &Found<'a>) -> Result<(Operation, Vec<Argument<'a>>)> {
    let body = found
        .operation
        .get("requestBody")
        .map(|body| files.resolved(body))
        .transpose()?;
    let content = body.as_ref().and_then(preferred_content);
    let mut taken = HashSet::from_iter(content.as_ref().map(|_| BODY.to_owned()));
    let mut parameters = Vec::new();
    let mut arguments = Vec::new();
    let written = parameters_of(files, found)?;
    for (name, location, holder) in written.clone() {
        // Of namesakes, the first in the order of `PRECEDENCE` keeps the name, however they are listed.
        let earlier = PRECEDENCE
            .into_iter()
            .take_while(|&other| other != location);
        let is_outranked = earlier.into_iter().any(|other| {
            written
                .iter()
                .any(|(namesake, place, _)| (*namesake, *place) == (name, other))
        });
        let preferred = if is_outranked || taken.contains(name) {
            format!("{name}_{location}")
        } else {
            name.to_owned()
        };
        let argument = unique(&preferred, &mut taken);
        let as_content = preferred_content(&holder);
        parameters.push(Parameter {
            argument: argument.clone(),
            name: name.to_owned(),
            location,
        });
        arguments.push(Argument {
            name: argument,
            schema: holder.get("schema").or_else(|| as_content?.1.get("schema")),
            is_required: location == Location::Path || is_required(&holder),
            holder,
        });
    }
    if let (Some(holder), Some((_, media))) = (body, &content) {
        arguments.push(Argument {
            name: BODY.to_owned(),
            schema: media.get("schema"),
            is_required: is_required(&holder),
            holder,
        });
    }
    let operation = Operation {
        name: found.name.clone(),
        tags: found.tags.clone(),
        method: found.method.to_uppercase(),
        path: found.path.to_owned(),
        parameters,
        content_type: content.map(|(content_type, _)| content_type.to_owned()),
    };
    Ok((operation, arguments))
}

fn is_required(holder: &Part) -> bool {
    matches!(
        holder.json.get("required"),
        Some(Json::Bool(true) | Json::String("true"))
    )
}

/// Those of the path, and those of the operation, which replace their namesakes.
fn parameters_of<'a>(
    files: &mut Files<'a>,
    found: &Found<'a>,
) -> Result<Vec<(&'a str, Location, Part<'a>)>> {
    let mut parameters: Vec<(&str, Location, Part)> = Vec::new();
    for list in [&found.path_item, &found.operation]
        .into_iter()
        .filter_map(|holder| holder.get("parameters"))
    {
        for parameter in list.items() {
            let parameter = files.resolved(parameter)?;
            let location = parameter
                .text("in")
                .and_then(|location| location.parse().ok());
            let Some((name, location)) = parameter.text("name").zip(location) else {
                return Err(Error::FaultyParameter(parameter.pointer));
            };
            parameters.retain(|earlier| (earlier.0, earlier.1) != (name, location));
            if location != Location::Header || !RESERVED_HEADERS.contains(&&*name.to_lowercase()) {
                parameters.push((name, location, parameter));
            }
        }
    }
    // A call needs each step of the path, even one that the document forgets to declare.
    for (name, _) in found
        .path
        .split('{')
        .skip(1)
        .filter_map(|rest| rest.split_once('}'))
    {
        if !parameters
            .iter()
            .any(|declared| (declared.0, declared.1) == (name, Location::Path))
        {
            parameters.push((
                name,
                Location::Path,
                Part {
                    json: Json::Null,
                    ..found.operation.clone()
                },
            ));
        }
    }
    Ok(parameters)
}

/// The media type that a model can best write: JSON, then a form, then the first.
fn preferred_content<'a>(holder: &Part<'a>) -> Option<(&'a str, Part<'a>)> {
    let rank = |content_type: &str| {
        [
            "application/json",
            "json",
            "urlencoded",
            "multipart/form-data",
            "",
        ]
        .into_iter()
        .position(|part| content_type.contains(part))
    };
    holder
        .get("content")?
        .members()
        .min_by_key(|(content_type, _)| rank(content_type))
}
