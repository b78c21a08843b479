//! Schemas as users have them: bare, as tools in any provider's form, or inside a request body.

mod find;
mod print;
mod slips;

use schemalect_normalizer::{
    Arena, Compiled, Dialect, Json, SchemaError, SchemaErrorKind, ToolSpec, Toolset, ensure_schema,
};

pub use find::{Found, FoundKind, find_in_request};
pub use print::tool_list;
pub use slips::Slip;

use crate::{Profile, Purpose};

/// What a document is, where its keys leave a doubt.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Hash,
    serde::Serialize,
    serde::Deserialize,
    strum::Display,
    strum::IntoStaticStr,
    strum::EnumString,
    strum::VariantArray,
)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum InputKind {
    /// One JSON Schema.
    Schema,
    /// A tool, a list of tools or a request body.
    Tools,
}

impl InputKind {
    /// Every variant.
    pub const ALL: &[Self] = <Self as strum::VariantArray>::VARIANTS;
}

/// One schema of a document.
#[derive(Clone, Debug, PartialEq)]
pub struct Subject {
    /// The tool's or output's name, the schema's text, and whether it is meant to be strict.
    pub spec: ToolSpec,
    /// What it describes; `None` for a bare schema, which does not say.
    pub purpose: Option<Purpose>,
    /// The JSON Pointer of the schema in the document.
    pub pointer: String,
    /// The JSON Pointer of the tool's name.
    pub name_pointer: String,
}

impl Subject {
    /// Whether it is a named tool.
    pub fn is_tool(&self) -> bool {
        matches!(self.purpose, Some(Purpose::Tool | Purpose::PlainTool))
    }

    /// What it is for, given what the caller says of bare schemas and of strictness.
    pub fn purpose_given(&self, default: Purpose) -> Purpose {
        match self.purpose {
            Some(Purpose::Tool) if default == Purpose::PlainTool => default,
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
    /// The keys of its tools that seem misspelt.
    pub slips: Vec<Slip>,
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
    /// What stands in the place of a schema is none. The error's location is in the document.
    #[error(transparent)]
    NotASchema(SchemaError),
    /// A tool's schema is under a key that nothing reads.
    #[error(
        "#{location}: `{key}` is no key of a tool, which would have no arguments; did you mean `{meant}`?"
    )]
    StrayArguments {
        /// The tool's JSON Pointer.
        location: String,
        /// The key.
        key: String,
        /// The key that a provider reads.
        meant: &'static str,
    },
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
    /// Reads JSON text. `kind` settles a doubt; with [`InputKind::Schema`], any object is a schema.
    pub fn parse(text: &str, kind: Option<InputKind>) -> Result<Self, DocumentError> {
        let arena = Arena::new();
        let json = Json::parse(&arena, text.trim_start_matches('\u{feff}'))?;
        let not_a_schema =
            |location: &str, cause: SchemaError| DocumentError::NotASchema(cause.within(location));
        if kind.map_or_else(|| find::guess(json), Ok)? == InputKind::Schema {
            if kind.is_none() {
                ensure_schema(json).map_err(|cause| not_a_schema("", cause))?;
            }
            return Ok(Document::of_schema(json.to_string()));
        }
        let found = find::find_anywhere(&arena, json)?;
        let lists_tools = found.iter().any(|own| own.kind != FoundKind::Output) || found.is_empty();
        let mut document = Document {
            lists_tools,
            ..Document::default()
        };
        for mut own in found {
            let purpose = match own.kind {
                FoundKind::Hosted => {
                    document
                        .hosted_tools
                        .extend(own.schema.map(|tool| tool.to_string()));
                    continue;
                }
                FoundKind::Output => Purpose::Output,
                FoundKind::Tool if own.strict == Some(false) => Purpose::PlainTool,
                FoundKind::Tool => Purpose::Tool,
            };
            if own.kind == FoundKind::Tool {
                document
                    .slips
                    .extend(slips::slips_of(&own, document.subjects.len()));
                if own.schema.is_none() {
                    slips::find_stray_schema(&mut own)?;
                }
            }
            if let Some(schema @ Json::Object(_)) = own.schema {
                ensure_schema(schema).map_err(|cause| not_a_schema(&own.pointer, cause))?;
            }
            let spec = ToolSpec {
                name: own.name.to_owned(),
                description: own.description.map(str::to_owned),
                schema: own.schema.map_or_else(
                    || r#"{"type":"object","properties":{}}"#.to_owned(),
                    |schema| schema.to_string(),
                ),
                strict: purpose != Purpose::PlainTool,
            };
            document.subjects.push(Subject {
                spec,
                purpose: Some(purpose),
                pointer: own.pointer,
                name_pointer: own.name_pointer,
            });
        }
        Ok(document)
    }

    /// Whether a JSON text may hold schemas, unlike a `package.json`. A broken text may.
    pub fn is_plausible(text: &str) -> bool {
        let arena = Arena::new();
        let is_misspelt = |json| {
            ensure_schema(json)
                .is_err_and(|error| matches!(error.kind(), SchemaErrorKind::MisspeltKeyword { .. }))
        };
        Json::parse(&arena, text).map_or(true, |json| {
            find::is_plausible(json) || find::allows_anything(json) || is_misspelt(json)
        })
    }

    /// A document of one bare schema, from its JSON text.
    pub fn of_schema(schema: String) -> Self {
        let spec = ToolSpec {
            name: String::new(),
            description: None,
            schema,
            strict: true,
        };
        let subject = Subject {
            spec,
            purpose: None,
            pointer: String::new(),
            name_pointer: String::new(),
        };
        Document {
            subjects: vec![subject],
            ..Document::default()
        }
    }

    /// Compiles everything. `purpose` says what a bare schema is for, and whether tools are strict.
    pub fn compile(
        &self,
        profile: &Profile,
        purpose: Purpose,
    ) -> Result<CompiledDocument, SchemaError> {
        let compile = |own: &Subject| {
            Compiled::from_text(
                &own.spec.schema,
                &dialect_of(profile, own.purpose_given(purpose)),
            )
        };
        let schema = self
            .subjects
            .iter()
            .find(|own| !own.is_tool())
            .map(compile)
            .transpose()?;
        let spec = |own: &Subject| ToolSpec {
            strict: own.purpose_given(purpose) == Purpose::Tool,
            ..own.spec.clone()
        };
        let specs: Vec<ToolSpec> = self
            .subjects
            .iter()
            .filter(|own| own.is_tool())
            .map(spec)
            .collect();
        let strict = dialect_of(profile, Purpose::Tool);
        let plain = dialect_of(profile, Purpose::PlainTool);
        Ok(CompiledDocument {
            toolset: Toolset::new(&specs, schema.as_ref(), &strict, &plain),
            schema,
        })
    }
}

/// The dialect for a document's schemas. Whether they are schemas was settled when it was read.
pub(crate) fn dialect_of(profile: &Profile, purpose: Purpose) -> Dialect {
    let mut dialect = profile.dialect(purpose).clone();
    dialect.options.refuses_lookalikes = false;
    dialect
}
