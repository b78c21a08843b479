//! The way from a tool's arguments back to an HTTP request.

use percent_encoding::utf8_percent_encode;
use serde::Serialize;
use serde_json::{Map, Value};

use super::tool::BODY;
use crate::error::{Error, Result};
use crate::escape::ESCAPED_IN_URL;

/// One operation of an OpenAPI document.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Operation {
    /// The tool's name: the `operationId`, or else one made of the method and the path.
    pub name: String,
    /// Its tags.
    pub tags: Vec<String>,
    /// The method, in upper case.
    pub method: String,
    /// The path, with its parameters in braces.
    pub path: String,
    /// Its parameters.
    pub parameters: Vec<Parameter>,
    /// The media type of its body, if it takes one.
    pub content_type: Option<String>,
}

/// A parameter of an operation.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Parameter {
    /// Its name among the tool's arguments. That differs only where two would have the same.
    pub argument: String,
    /// Its name in the request.
    pub name: String,
    /// Where in the request it goes.
    pub location: Location,
}

/// Where in a request a parameter goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumString)]
#[strum(serialize_all = "lowercase")]
#[expect(missing_docs, reason = "the names are OpenAPI's")]
pub enum Location {
    Path,
    Query,
    Header,
    Cookie,
}

/// A call's arguments, each in its place.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct HttpCall {
    /// The method, in upper case.
    pub method: String,
    /// The path, with its parameters filled in and escaped.
    pub path: String,
    /// The query's parameters, as JSON values.
    pub query: Map<String, Value>,
    /// The same for headers.
    pub headers: Map<String, Value>,
    /// The same for cookies.
    pub cookies: Map<String, Value>,
    /// The media type of the body.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub content_type: Option<String>,
    /// The body, if the call gave one.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub body: Option<Value>,
}

impl Operation {
    /// Its method, path and media type, and where each argument goes.
    pub(super) fn binding(&self) -> Value {
        let mut binding = Map::from_iter([(
            "route".to_owned(),
            format!("{} {}", self.method, self.path).into(),
        )]);
        binding.extend(
            self.content_type
                .as_ref()
                .map(|content_type| (BODY.to_owned(), content_type.as_str().into())),
        );
        binding.extend(self.parameters.iter().map(|parameter| {
            (
                format!("place of {}", parameter.argument),
                parameter.location.to_string().into(),
            )
        }));
        binding.into()
    }

    pub(super) fn takes_json(&self) -> bool {
        self.content_type
            .as_ref()
            .is_some_and(|content_type| content_type.contains("json"))
    }

    /// Splits decoded arguments into the parts of a request.
    ///
    /// ```
    /// use schemalect_project::{Input, ReadOptions};
    /// use serde_json::json;
    ///
    /// let folder = tempfile::tempdir()?;
    /// let path = folder.path().join("api.yaml");
    /// std::fs::write(&path, "{openapi: 3.1.0, paths: {'/pets/{id}': {get: {parameters: [{name: id, in: path}]}}}}")?;
    /// let input = Input::load(&path, &ReadOptions::default())?;
    /// assert_eq!(input.operations[0].split(&json!({"id": "a/b"}))?.path, "/pets/a%2Fb");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn split(&self, arguments: &Value) -> Result<HttpCall> {
        let mut call = HttpCall {
            method: self.method.clone(),
            path: self.path.clone(),
            ..HttpCall::default()
        };
        for Parameter {
            argument,
            name,
            location,
        } in &self.parameters
        {
            let value = arguments.get(argument);
            let group = match location {
                Location::Query => &mut call.query,
                Location::Header => &mut call.headers,
                Location::Cookie => &mut call.cookies,
                Location::Path => {
                    let step = path_step(value.unwrap_or(&Value::Null));
                    // Any of these would lead to another operation.
                    if ["", ".", ".."].contains(&step.as_str()) {
                        return Err(Error::UnfitForPath(argument.clone()));
                    }
                    call.path = call.path.replace(&format!("{{{name}}}"), &step);
                    continue;
                }
            };
            group.extend(value.map(|value| (name.clone(), value.clone())));
        }
        if self.content_type.is_some()
            && let Some(body) = arguments.get(BODY)
        {
            call.content_type.clone_from(&self.content_type);
            call.body = Some(body.clone());
        }
        Ok(call)
    }
}

/// In OpenAPI's default style, which puts commas between the parts of a list or an object.
fn path_step(value: &Value) -> String {
    let escaped = |text: &str| utf8_percent_encode(text, ESCAPED_IN_URL).to_string();
    match value {
        Value::Null => String::new(),
        Value::String(text) => escaped(text),
        Value::Array(items) => Vec::from_iter(items.iter().map(path_step)).join(","),
        Value::Object(members) => Vec::from_iter(
            members
                .iter()
                .flat_map(|(key, member)| [escaped(key), path_step(member)]),
        )
        .join(","),
        other => escaped(&other.to_string()),
    }
}
