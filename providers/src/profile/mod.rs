//! A provider as data: how to reach it, and a dialect for each use.

mod api;
mod file;
mod load;

use std::sync::{Arc, OnceLock};

use schemalect_normalizer::{
    Compiled, Dialect, Options, Role, SchemaError, ToolSpec, Toolset, Treatment,
};
use serde_json::Value;

pub use api::{Api, Mode, Quirk, Reasoning, StrictTools, Wire};
pub use load::ProfileError;

/// A file or one of its `[[models]]` tables. A later layer overrides an earlier one.
type Layer = file::File<toml::Table>;

/// What a schema is for. A provider has a dialect for each.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize,
)]
#[serde(rename_all = "kebab-case")]
pub enum Purpose {
    /// Structured output.
    #[default]
    Output,
    /// The arguments of a strict tool.
    Tool,
    /// The arguments of a tool that the provider does not enforce.
    PlainTool,
}

/// One provider, perhaps narrowed to one model. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Profile {
    resolved: Arc<Resolved>,
}

/// A profile with its layers merged.
#[derive(Clone, Debug)]
struct Resolved {
    name: String,
    /// The files that it extends, and last the profile's file.
    files: Vec<Arc<Layer>>,
    model: Option<String>,
    api: Api,
    options: Options,
    dialects: Dialects,
}

/// The dialect for each [`Purpose`], built when it is first needed.
#[derive(Clone, Debug, Default)]
struct Dialects {
    output: OnceLock<Dialect>,
    tool: OnceLock<Dialect>,
    plain_tool: OnceLock<Dialect>,
}

impl Profile {
    fn resolve(
        name: String,
        files: Vec<Arc<Layer>>,
        model: Option<String>,
        options: Options,
    ) -> Result<Profile, toml::de::Error> {
        let mut resolved = Resolved {
            name,
            files,
            model,
            api: Api::default(),
            options,
            dialects: Dialects::default(),
        };
        let merged: toml::Table = resolved
            .layers()
            .flat_map(|layer| layer.api.clone())
            .collect();
        resolved.api = merged.try_into()?;
        Ok(Profile {
            resolved: Arc::new(resolved),
        })
    }

    /// The profile with its overrides for a model.
    ///
    /// ```
    /// use schemalect_providers::Profile;
    ///
    /// let profile = Profile::load("openai")?.for_model("gpt-5.4-mini");
    /// assert_eq!(profile.model(), "gpt-5.4-mini");
    /// # Ok::<(), schemalect_providers::ProfileError>(())
    /// ```
    pub fn for_model(&self, model: &str) -> Profile {
        let Resolved {
            name,
            files,
            options,
            ..
        } = &*self.resolved;
        Profile::resolve(
            name.clone(),
            files.clone(),
            Some(model.to_owned()),
            *options,
        )
        .expect("each [api] table was checked on loading, and no key depends on another")
    }

    /// The profile with the user's choices, which hold for all that is compiled with it.
    ///
    /// ```
    /// use schemalect_normalizer::{Nulls, Options};
    /// use schemalect_providers::{Profile, Purpose};
    ///
    /// let options = Options { nulls: Nulls::Merge, repairs: false, ..Options::default() };
    /// let profile = Profile::load("openai")?.with_options(options);
    /// assert_eq!(profile.dialect(Purpose::Tool).options, options);
    /// # Ok::<(), schemalect_providers::ProfileError>(())
    /// ```
    pub fn with_options(&self, options: Options) -> Profile {
        if options == self.resolved.options {
            return self.clone();
        }
        let mut resolved = Resolved {
            options,
            ..Resolved::clone(&self.resolved)
        };
        let Dialects {
            output,
            tool,
            plain_tool,
        } = &mut resolved.dialects;
        for dialect in [output, tool, plain_tool]
            .into_iter()
            .filter_map(OnceLock::get_mut)
        {
            dialect.options = options;
        }
        Profile {
            resolved: Arc::new(resolved),
        }
    }

    /// The user's choices.
    pub fn options(&self) -> Options {
        self.resolved.options
    }

    /// The short name, such as `openai`.
    pub fn name(&self) -> &str {
        &self.resolved.name
    }

    /// The model that it was narrowed to; empty if none.
    pub fn model(&self) -> &str {
        self.resolved.model.as_deref().unwrap_or_default()
    }

    /// The name for people.
    pub fn title(&self) -> &str {
        self.resolved
            .files
            .last()
            .and_then(|file| file.title.as_deref())
            .unwrap_or(self.name())
    }

    /// The pages and code that its facts come from.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.resolved
            .files
            .iter()
            .rev()
            .flat_map(|file| &file.sources)
            .map(String::as_str)
    }

    /// How to reach the provider.
    pub fn api(&self) -> &Api {
        &self.resolved.api
    }

    /// What the provider takes for one use.
    pub fn dialect(&self, purpose: Purpose) -> &Dialect {
        let purpose = match (purpose, self.api().strict_tools) {
            (Purpose::Tool, StrictTools::Never) => Purpose::PlainTool,
            (Purpose::PlainTool, StrictTools::Always) => Purpose::Tool,
            _ => purpose,
        };
        let dialects = &self.resolved.dialects;
        let dialect = match purpose {
            Purpose::Output => &dialects.output,
            Purpose::Tool => &dialects.tool,
            Purpose::PlainTool => &dialects.plain_tool,
        };
        dialect.get_or_init(|| self.resolved.build_dialect(purpose))
    }

    /// Compiles a schema for one use.
    ///
    /// ```
    /// use schemalect_providers::{Profile, Purpose};
    /// use serde_json::json;
    ///
    /// let schema = json!({"type": "object", "properties": {"note": {"type": "string"}}});
    /// let compiled = Profile::load("openai")?.compile(&schema, Purpose::Output)?;
    /// // OpenAI wants every property required, so `null` stands for a missing one.
    /// assert_eq!(compiled.wire_schema()["required"], json!(["note"]));
    /// assert_eq!(compiled.decode(r#"{"note": null}"#)?.value, json!({}));
    /// # Ok::<(), Box<dyn std::error::Error>>(())
    /// ```
    pub fn compile(&self, schema: &Value, purpose: Purpose) -> Result<Compiled, SchemaError> {
        Compiled::new(schema, self.dialect(purpose))
    }

    /// Compiles the tools of one request, which may also have an `output` schema.
    ///
    /// ```
    /// use schemalect_normalizer::ToolSpec;
    /// use schemalect_providers::Profile;
    ///
    /// let search = ToolSpec {
    ///     name: "web search".to_owned(),
    ///     description: None,
    ///     schema: r#"{"properties": {"query": {"type": "string"}}}"#.to_owned(),
    ///     strict: true,
    /// };
    /// let toolset = Profile::load("openai")?.toolset(&[search], None);
    /// assert_eq!(toolset.by_wire_name("web_search").unwrap().name, "web search");
    /// # Ok::<(), schemalect_providers::ProfileError>(())
    /// ```
    pub fn toolset(&self, tools: &[ToolSpec], output: Option<&Compiled>) -> Toolset {
        Toolset::new(
            tools,
            output,
            self.dialect(Purpose::Tool),
            self.dialect(Purpose::PlainTool),
        )
    }
}

impl Resolved {
    /// Each file, followed by its overrides for the model.
    fn layers(&self) -> impl Iterator<Item = &Layer> {
        let model = self.model.as_deref();
        self.files.iter().flat_map(move |file| {
            let overrides = file
                .models
                .iter()
                .filter(move |table| model.is_some_and(|model| table.matches(model)));
            std::iter::once(&**file).chain(overrides)
        })
    }

    fn build_dialect(&self, purpose: Purpose) -> Dialect {
        let verbatim = self.layers().filter_map(|layer| layer.verbatim).last();
        let treatment = match purpose {
            _ if verbatim == Some(true) => Treatment::Verbatim,
            Purpose::PlainTool => Treatment::Advice,
            Purpose::Output | Purpose::Tool => Treatment::Enforced,
        };
        let role = match purpose {
            Purpose::Output => Role::Output,
            Purpose::Tool | Purpose::PlainTool => Role::Tool,
        };
        let facts = self.layers().flat_map(|layer| layer.facts(purpose));
        let mut dialect = Dialect::new(role, treatment, facts);
        dialect.options = self.options;
        dialect
    }
}
