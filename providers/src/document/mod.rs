//! Schemas as users have them: bare, as tools in any provider's form, or inside a request body.

mod find;
mod print;

use schemalect_normalizer::{Arena, Compiled, Json, SchemaError, ToolSpec, Toolset};

pub use find::{Found, FoundKind, find_in_request};
pub use print::tool_list;

use crate::{Profile, Usage, spelt};

spelt! {
    /// What a document is, where its keys leave a doubt.
    InputKind {
        /// One JSON Schema.
        Schema "schema",
        /// A tool, a list of tools or a request body.
        Tools "tools",
    }
}

/// One schema of a document.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    /// The tool's or output's name, the schema's text, and whether it is meant to be strict.
    pub spec: ToolSpec,
    /// What it describes; `None` for a bare schema, which does not say.
    pub usage: Option<Usage>,
    /// The JSON Pointer of the schema in the document.
    pub pointer: String,
    /// The JSON Pointer of the tool's name.
    pub name_pointer: String,
}

impl Subject {
    /// Whether it is a named tool.
    pub fn is_tool(&self) -> bool {
        matches!(self.usage, Some(Usage::Tool | Usage::PlainTool))
    }

    /// What it is for, given what the caller says of bare schemas and of strictness.
    pub fn usage_given(&self, default: Usage) -> Usage {
        match self.usage {
            Some(Usage::Tool) if default == Usage::PlainTool => default,
            own => own.unwrap_or(default),
        }
    }
}

/// The schemas that one request would carry.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Document {
    /// The schemas, in the order written.
    pub subjects: Vec<Subject>,
    /// The JSON text of tools that have no schema, such as a provider's own web search.
    pub hosted_tools: Vec<String>,
    /// Whether it is a list of tools, even an empty one.
    pub lists_tools: bool,
}

/// Why a document holds no usable schemas.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DocumentError {
    /// The text is not JSON.
    #[error(transparent)]
    Syntax(#[from] schemalect_normalizer::SyntaxError),
    /// It has the keys of both a schema and a tool.
    #[error("this could be a schema or a tool; say which with `--input schema` or `--input tools`")]
    Ambiguous,
    /// Something in the place of a tool is none.
    #[error("#{location}: {cause}")]
    NotATool {
        /// Its JSON Pointer.
        location: String,
        /// What it lacks.
        cause: &'static str,
    },
}

/// A document compiled for one provider.
#[derive(Clone, Debug)]
pub struct CompiledDocument {
    /// The bare schema or the request's output schema.
    pub schema: Option<Compiled>,
    /// The tools.
    pub toolset: Toolset,
}

impl Document {
    /// Reads JSON text. `kind` settles a doubt.
    pub fn parse(text: &str, kind: Option<InputKind>) -> Result<Self, DocumentError> {
        let arena = Arena::new();
        let json = Json::parse(&arena, text.trim_start_matches('\u{feff}'))?;
        let kind = kind.map_or_else(|| find::guess(json), Ok)?;
        if kind == InputKind::Schema {
            return Ok(Document::of_schema(json.to_string()));
        }
        let found = find::find_anywhere(&arena, json)?;
        let lists_tools = found.iter().any(|own| own.kind != FoundKind::Output) || found.is_empty();
        let mut document = Document { lists_tools, ..Document::default() };
        for own in found {
            let usage = match own.kind {
                FoundKind::Hosted => {
                    document.hosted_tools.extend(own.schema.map(|tool| tool.to_string()));
                    continue;
                }
                FoundKind::Output => Usage::Output,
                FoundKind::Tool if own.strict == Some(false) => Usage::PlainTool,
                FoundKind::Tool => Usage::Tool,
            };
            let spec = ToolSpec {
                name: own.name.to_owned(),
                description: own.description.map(str::to_owned),
                schema: own.schema.map_or_else(
                    || r#"{"type":"object","properties":{}}"#.to_owned(),
                    |schema| schema.to_string(),
                ),
                strict: usage != Usage::PlainTool,
            };
            document.subjects.push(Subject {
                spec,
                usage: Some(usage),
                pointer: own.pointer,
                name_pointer: own.name_pointer,
            });
        }
        Ok(document)
    }

    /// Whether a JSON text may hold schemas, unlike a `package.json`. A broken text may.
    pub fn is_plausible(text: &str) -> bool {
        let arena = Arena::new();
        Json::parse(&arena, text).map_or(true, |json| find::is_plausible(json) || find::allows_anything(json))
    }

    /// A document of one bare schema, from its JSON text.
    pub fn of_schema(schema: String) -> Self {
        let spec = ToolSpec { name: String::new(), description: None, schema, strict: true };
        let subject = Subject { spec, usage: None, pointer: String::new(), name_pointer: String::new() };
        Document { subjects: vec![subject], ..Document::default() }
    }

    /// Compiles everything. `usage` says what a bare schema is for, and whether tools are strict.
    pub fn compile(&self, profile: &Profile, usage: Usage) -> Result<CompiledDocument, SchemaError> {
        let compile =
            |own: &Subject| Compiled::from_text(&own.spec.schema, profile.dialect(own.usage_given(usage)));
        let schema = self.subjects.iter().find(|own| !own.is_tool()).map(compile).transpose()?;
        let spec =
            |own: &Subject| ToolSpec { strict: own.usage_given(usage) == Usage::Tool, ..own.spec.clone() };
        let specs: Vec<ToolSpec> = self.subjects.iter().filter(|own| own.is_tool()).map(spec).collect();
        Ok(CompiledDocument { toolset: profile.toolset(&specs, schema.as_ref()), schema })
    }
}
