//! Schemas as users have them: bare, as tools in any provider's form, or inside a request body.

mod find;
mod guess;
mod places;
mod print;
mod slips;

use schemalect_normalizer::{
    Arena, Compiled, Dialect, Json, SchemaError, ToolSpec, Toolset, ensure_schema,
};

pub use find::{Found, FoundKind, find_in_request};
pub use print::tool_list;
pub use slips::Slip;

use crate::{Profile, Purpose};

/// The schema of a tool that gives none.
const NO_ARGUMENTS: &str = r#"{"type":"object","properties":{}}"#;
const BYTE_ORDER_MARK: char = '\u{feff}';

/// What a document is, for when its keys leave a doubt.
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

    /// What it is for. A bare schema takes `default`, and a `default` of [`Purpose::PlainTool`]
    /// also makes a strict tool plain.
    pub fn purpose_given(&self, default: Purpose) -> Purpose {
        match self.purpose {
            Some(Purpose::Tool) if default == Purpose::PlainTool => default,
            Some(stated) => stated,
            None => default,
        }
    }

    /// The name, if it is a tool.
    pub(crate) fn tool_name(&self) -> Option<&str> {
        if self.is_tool() {
            Some(&self.spec.name)
        } else {
            None
        }
    }

    /// Compiles its schema alone, without the limits that span a request.
    pub(crate) fn compile(
        &self,
        profile: &Profile,
        default: Purpose,
    ) -> Result<Compiled, SchemaError> {
        let dialect = dialect_of(profile, self.purpose_given(default));
        Compiled::from_text(&self.spec.schema, &dialect)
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
    /// Something else stands where a schema belongs. The location starts at the document's root.
    #[error(transparent)]
    NotASchema(SchemaError),
    /// A tool's schema is under a key that nothing reads.
    #[error(
        "#{location}: `{key}` is no key of a tool, which would have no arguments; \
         did you mean `{meant}`?"
    )]
    StrayArguments {
        /// The tool's JSON Pointer.
        location: String,
        /// The key.
        key: String,
        /// The key that a provider reads.
        meant: &'static str,
    },
    /// Something else stands where a tool belongs.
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
#[non_exhaustive]
pub struct CompiledDocument {
    /// The bare schema or the request's output schema.
    pub schema: Option<Compiled>,
    /// The tools.
    pub toolset: Toolset,
}

impl Document {
    /// Reads JSON text. Without a `kind`, its keys tell what it is. With [`InputKind::Schema`],
    /// any object is taken for a schema.
    ///
    /// ```
    /// use schemalect_providers::Document;
    ///
    /// let tools = r#"[{"name": "search", "input_schema": {"type": "object"}}]"#;
    /// let document = Document::parse(tools, None)?;
    /// assert_eq!(document.subjects[0].spec.name, "search");
    /// assert_eq!(document.subjects[0].pointer, "/0/input_schema");
    /// # Ok::<(), schemalect_providers::DocumentError>(())
    /// ```
    pub fn parse(text: &str, kind: Option<InputKind>) -> Result<Self, DocumentError> {
        let arena = Arena::new();
        let json = Json::parse(&arena, text.trim_start_matches(BYTE_ORDER_MARK))?;
        match kind {
            Some(InputKind::Schema) => Ok(Document::of_schema(json.to_string())),
            None if guess::input_kind(json)? == InputKind::Schema => {
                ensure_schema_at("", json)?;
                Ok(Document::of_schema(json.to_string()))
            }
            Some(InputKind::Tools) | None => Document::of_found(find::find_anywhere(&arena, json)?),
        }
    }

    fn of_found(entries: Vec<Found>) -> Result<Self, DocumentError> {
        let has_tools = entries.iter().any(|found| found.kind != FoundKind::Output);
        let mut document = Document {
            lists_tools: has_tools || entries.is_empty(),
            ..Document::default()
        };
        for found in entries {
            match found.kind {
                FoundKind::Output => document.add_subject(found, Purpose::Output)?,
                FoundKind::Tool => document.add_tool(found)?,
                FoundKind::Hosted => document
                    .hosted_tools
                    .extend(found.schema.map(|tool| tool.to_string())),
            }
        }
        Ok(document)
    }

    fn add_tool(&mut self, mut tool: Found) -> Result<(), DocumentError> {
        self.slips
            .extend(slips::slips_of(&tool, self.subjects.len()));
        if tool.schema.is_none() {
            slips::find_stray_schema(&mut tool)?;
        }
        let purpose = match tool.strict {
            Some(false) => Purpose::PlainTool,
            Some(true) | None => Purpose::Tool,
        };
        self.add_subject(tool, purpose)
    }

    fn add_subject(&mut self, found: Found, purpose: Purpose) -> Result<(), DocumentError> {
        if let Some(schema @ Json::Object(_)) = found.schema {
            ensure_schema_at(&found.pointer, schema)?;
        }
        let schema = match found.schema {
            Some(schema) => schema.to_string(),
            None => NO_ARGUMENTS.to_owned(),
        };
        let spec = ToolSpec {
            name: found.name.to_owned(),
            description: found.description.map(str::to_owned),
            schema,
            strict: purpose != Purpose::PlainTool,
        };
        self.subjects.push(Subject {
            spec,
            purpose: Some(purpose),
            pointer: found.pointer,
            name_pointer: found.name_pointer,
        });
        Ok(())
    }

    /// Whether a text may hold schemas, unlike a `package.json`. Broken JSON counts, so that its
    /// error is reported.
    pub fn is_plausible(text: &str) -> bool {
        let arena = Arena::new();
        let Ok(json) = Json::parse(&arena, text) else {
            return true;
        };
        guess::is_plausible(json) || guess::allows_anything(json) || guess::is_misspelt_schema(json)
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
    ///
    /// ```
    /// use schemalect_providers::{Document, Profile, Purpose};
    ///
    /// let tools = r#"[{"name": "web search", "input_schema": {"type": "object"}}]"#;
    /// let document = Document::parse(tools, None)?;
    /// let compiled = document.compile(&Profile::load("openai")?, Purpose::Tool)?;
    /// assert_eq!(compiled.toolset.tools[0].wire_name, "web_search");
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile(
        &self,
        profile: &Profile,
        purpose: Purpose,
    ) -> Result<CompiledDocument, SchemaError> {
        let schema = match self.subjects.iter().find(|subject| !subject.is_tool()) {
            Some(output) => Some(output.compile(profile, purpose)?),
            None => None,
        };
        let tools = self.subjects.iter().filter(|subject| subject.is_tool());
        let specs: Vec<ToolSpec> = tools
            .map(|tool| ToolSpec {
                strict: tool.purpose_given(purpose) == Purpose::Tool,
                ..tool.spec.clone()
            })
            .collect();
        let strict = dialect_of(profile, Purpose::Tool);
        let plain = dialect_of(profile, Purpose::PlainTool);
        let toolset = Toolset::new(&specs, schema.as_ref(), &strict, &plain);
        Ok(CompiledDocument { schema, toolset })
    }
}

/// Refuses JSON that is plainly no schema. `pointer` is its place in the document.
fn ensure_schema_at(pointer: &str, json: Json) -> Result<(), DocumentError> {
    ensure_schema(json).map_err(|cause| DocumentError::NotASchema(cause.within(pointer)))
}

/// The dialect for a document's schemas. It does not ask again whether they are schemas, since
/// [`Document::parse`] has settled that.
fn dialect_of(profile: &Profile, purpose: Purpose) -> Dialect {
    let mut dialect = profile.dialect(purpose).clone();
    dialect.options.refuses_lookalikes = false;
    dialect
}
