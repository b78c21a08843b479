//! A provider as data: how to reach it, and a dialect for each use.

mod api;
mod file;

use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use schemalect_normalizer::{
    Compiled, Dialect, Options, Role, SchemaError, ToolSpec, Toolset, Treatment,
};
use serde_json::Value;

pub use api::{Api, Mode, Quirk, Reasoning, StrictTools, Wire};

type File = file::File<toml::Table>;

macro_rules! built_in {
    ($($name:literal),* $(,)?) => { [$(($name, include_str!(concat!("../../profiles/", $name, ".toml")))),*] };
}

const BUILT_IN: &[(&str, &str)] = &built_in![
    "openai",
    "anthropic",
    "gemini",
    "gemini-openapi",
    "openai-compatible",
    "azure",
    "vertex",
    "bedrock",
    "xai",
    "groq",
    "deepseek",
    "mistral",
    "moonshot",
    "cerebras",
    "llamacpp",
    "ollama",
    "vllm"
];

/// The version of the profile format.
const FORMAT: u32 = 1;
const MAX_EXTENDS: usize = 16;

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

/// Why a profile cannot be loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ProfileError {
    /// No built-in profile has the name.
    #[error("unknown target `{0}`; give the path of a .toml profile, or one of: {known}", known = Profile::names().collect::<Vec<_>>().join(", "))]
    Unknown(String),
    /// The file cannot be read.
    #[error("{}: {cause}", path.display())]
    Unreadable {
        /// The file.
        path: PathBuf,
        /// Why not.
        cause: std::io::Error,
    },
    /// The file is no valid profile.
    #[error("{origin}: {message}")]
    Invalid {
        /// The file or the name.
        origin: String,
        /// What is wrong, with its line where there is one.
        message: String,
    },
}

/// One provider, perhaps narrowed to one model. Cloning is cheap.
#[derive(Clone, Debug)]
pub struct Profile(Arc<Resolved>);

#[derive(Clone, Debug)]
struct Resolved {
    name: String,
    /// The files that it extends, and then its own.
    files: Vec<Arc<File>>,
    model: Option<String>,
    api: Api,
    options: Options,
    dialects: [OnceLock<Dialect>; 3],
}

impl Profile {
    /// The names of the built-in profiles.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|entry| entry.0)
    }

    /// Every built-in profile.
    pub fn all() -> Vec<Profile> {
        Profile::names()
            .filter_map(|name| Profile::built_in(name).ok())
            .collect()
    }

    /// A built-in profile by its name, or a user's by a path that ends in `.toml`.
    pub fn load(target: &str) -> Result<Profile, ProfileError> {
        Profile::load_from(target, Path::new(""), 0)
    }

    /// A built-in profile. No file is read.
    pub fn built_in(name: &str) -> Result<Profile, ProfileError> {
        static LOADED: [OnceLock<Profile>; BUILT_IN.len()] = [const { OnceLock::new() }; _];
        let index = Profile::names()
            .position(|own| own == name)
            .ok_or_else(|| ProfileError::Unknown(name.to_owned()))?;
        if let Some(profile) = LOADED[index].get() {
            return Ok(profile.clone());
        }
        let profile = Profile::parse(BUILT_IN[index].1, Path::new(name), 0)?;
        Ok(LOADED[index].get_or_init(|| profile).clone())
    }

    /// A profile from its TOML text.
    pub fn from_toml(text: &str) -> Result<Profile, ProfileError> {
        Profile::check_and_parse(text, Path::new("profile"), 0)
    }

    fn load_from(target: &str, folder: &Path, depth: usize) -> Result<Profile, ProfileError> {
        if !target.ends_with(".toml") {
            return Profile::built_in(target);
        }
        let path = folder.join(target);
        match std::fs::read_to_string(&path) {
            Ok(text) => Profile::check_and_parse(&text, &path, depth),
            Err(cause) => Err(ProfileError::Unreadable { path, cause }),
        }
    }

    fn check_and_parse(text: &str, path: &Path, depth: usize) -> Result<Profile, ProfileError> {
        let file: file::File<Api> = toml::from_str(text).map_err(|error| invalid(path, error))?;
        match file.format {
            Some(format) if format > FORMAT => Err(invalid(
                path,
                format!("format {format} needs a newer Schemalect"),
            )),
            _ if file.models.iter().any(|own| own.matching.is_empty()) => {
                Err(invalid(path, "each [[models]] table needs `matching`"))
            }
            _ if depth > MAX_EXTENDS => Err(invalid(path, "`extends` goes round in a circle")),
            _ => Profile::parse(text, path, depth),
        }
    }

    fn parse(text: &str, path: &Path, depth: usize) -> Result<Profile, ProfileError> {
        let file: File = toml::from_str(text).map_err(|error| invalid(path, error))?;
        let folder = path.parent().unwrap_or(Path::new(""));
        let parent = file
            .extends
            .as_deref()
            .map(|parent| Profile::load_from(parent, folder, depth + 1))
            .transpose()?;
        let name = file.name.clone().unwrap_or_else(|| {
            path.file_stem()
                .unwrap_or_default()
                .to_string_lossy()
                .into_owned()
        });
        let files = parent
            .iter()
            .flat_map(|parent| parent.0.files.iter().cloned())
            .chain([Arc::new(file)])
            .collect();
        let profile = Profile::resolve(name, files, None, Options::default());
        match profile.api().wires.is_empty() {
            true => Err(invalid(
                path,
                "a profile needs `extends`, or `wires` in its [api] table",
            )),
            false => Ok(profile),
        }
    }

    fn resolve(
        name: String,
        files: Vec<Arc<File>>,
        model: Option<String>,
        options: Options,
    ) -> Profile {
        let mut resolved = Resolved {
            name,
            files,
            model,
            api: Api::default(),
            options,
            dialects: Default::default(),
        };
        let merged: toml::Table = resolved
            .layers()
            .flat_map(|layer| layer.api.clone())
            .collect();
        // Each layer was checked on its own, and no key depends on another.
        resolved.api = merged.try_into().unwrap_or_default();
        Profile(Arc::new(resolved))
    }

    /// The profile with its overrides for a model.
    pub fn for_model(&self, model: &str) -> Profile {
        Profile::resolve(
            self.0.name.clone(),
            self.0.files.clone(),
            Some(model.to_owned()),
            self.0.options,
        )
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
        if options == self.0.options {
            return self.clone();
        }
        let mut resolved = Resolved {
            options,
            ..Resolved::clone(&self.0)
        };
        for dialect in resolved.dialects.iter_mut().filter_map(OnceLock::get_mut) {
            dialect.options = options;
        }
        Profile(Arc::new(resolved))
    }

    /// The user's choices.
    pub fn options(&self) -> Options {
        self.0.options
    }

    /// The short name, such as `openai`.
    pub fn name(&self) -> &str {
        &self.0.name
    }

    /// The model that it was narrowed to; empty if none.
    pub fn model(&self) -> &str {
        self.0.model.as_deref().unwrap_or_default()
    }

    /// The name for people.
    pub fn title(&self) -> &str {
        self.0
            .files
            .last()
            .and_then(|own| own.title.as_deref())
            .unwrap_or(self.name())
    }

    /// The pages and code that its facts come from.
    pub fn sources(&self) -> impl Iterator<Item = &str> {
        self.0
            .files
            .iter()
            .rev()
            .flat_map(|file| &file.sources)
            .map(String::as_str)
    }

    /// How to reach the provider.
    pub fn api(&self) -> &Api {
        &self.0.api
    }

    /// What the provider takes for one use.
    pub fn dialect(&self, purpose: Purpose) -> &Dialect {
        let purpose = match (purpose, self.api().strict_tools) {
            (Purpose::Tool, StrictTools::Never) => Purpose::PlainTool,
            (Purpose::PlainTool, StrictTools::Always) => Purpose::Tool,
            _ => purpose,
        };
        self.0.dialects[purpose as usize].get_or_init(|| {
            let is_verbatim = self
                .0
                .layers()
                .filter_map(|layer| layer.verbatim)
                .last()
                .unwrap_or(false);
            let treatment = match purpose {
                _ if is_verbatim => Treatment::Verbatim,
                Purpose::PlainTool => Treatment::Advice,
                _ => Treatment::Enforced,
            };
            let role = if purpose == Purpose::Output {
                Role::Output
            } else {
                Role::Tool
            };
            let mut dialect = Dialect::new(
                role,
                treatment,
                self.0.layers().flat_map(|layer| layer.facts(purpose)),
            );
            dialect.options = self.0.options;
            dialect
        })
    }

    /// Compiles a schema for one use.
    pub fn compile(&self, schema: &Value, purpose: Purpose) -> Result<Compiled, SchemaError> {
        Compiled::new(schema, self.dialect(purpose))
    }

    /// Compiles the tools of one request, which may also have an `output` schema.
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
    fn layers(&self) -> impl Iterator<Item = &File> {
        let applies = |own: &&File| {
            self.model
                .as_deref()
                .is_some_and(|model| own.matches(model))
        };
        self.files.iter().flat_map(move |file| {
            std::iter::once(&**file).chain(file.models.iter().filter(applies))
        })
    }
}

fn invalid(path: &Path, message: impl ToString) -> ProfileError {
    ProfileError::Invalid {
        origin: path.display().to_string(),
        message: message.to_string().trim_end().to_owned(),
    }
}
