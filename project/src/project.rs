//! What `check`, `verify` and `snapshot` work on: the command line, and behind it `schemalect.toml`.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use clap::Args;
use schemalect::{Nulls, Options, Profile, Purpose};
use serde::Deserialize;

use super::input::Inputs;
use super::io;
use super::options::{For, SchemaOptions};

pub const CONFIG_FILE: &str = "schemalect.toml";

/// The contents of `schemalect.toml`. Paths in it start at its folder.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Config {
    paths: Vec<PathBuf>,
    targets: Vec<String>,
    model: Option<String>,
    #[serde(rename = "for")]
    role: Option<For>,
    strict: Option<bool>,
    nulls: Nulls,
    pub snapshots: Option<PathBuf>,
    pub recordings: Vec<PathBuf>,
    pub allow: Vec<String>,
    pub deny: Vec<super::check::Deny>,
    #[serde(skip)]
    folder: PathBuf,
}

impl Config {
    /// Reads the nearest file, from the working folder upwards.
    fn find() -> Result<Self> {
        let levels = std::env::current_dir()?
            .ancestors()
            .position(|folder| folder.join(CONFIG_FILE).is_file());
        let Some(levels) = levels else {
            return Ok(Config::default());
        };
        let folder: PathBuf = std::iter::repeat_n("..", levels).collect();
        let path = folder.join(CONFIG_FILE);
        let config: Config =
            toml::from_str(&io::read(&path)?).with_context(|| io::name_of(&path))?;
        Ok(Config { folder, ..config })
    }

    pub fn path(&self, written: impl AsRef<Path>) -> PathBuf {
        self.folder.join(written)
    }
}

/// Providers, and what the schemas are for.
#[derive(Args)]
pub struct Targets {
    /// A provider's name or .toml profile; may be repeated [default: those in schemalect.toml, or all]
    #[arg(long = "target", short, value_name = "TARGET", value_delimiter = ',')]
    targets: Vec<String>,
    /// Apply the profiles' overrides for this model
    #[arg(long, short)]
    pub model: Option<String>,
    #[command(flatten)]
    pub schemas: SchemaOptions,
}

pub struct Project {
    pub config: Config,
    /// The targets as they were named, and their profiles.
    pub targets: Vec<String>,
    pub profiles: Vec<Profile>,
    /// Unset where all targets stand in for none.
    pub has_own_targets: bool,
    pub purpose: Purpose,
}

impl Targets {
    pub fn project(&self) -> Result<Project> {
        let config = Config::find()?;
        let beside_config = |target: &String| {
            if target.ends_with(".toml") {
                config.path(target).display().to_string()
            } else {
                target.clone()
            }
        };
        let mut names: Vec<String> = match (&self.targets[..], &config.targets[..]) {
            ([], []) => Profile::names().map(str::to_owned).collect(),
            ([], configured) => configured.iter().map(beside_config).collect(),
            (given, _) => given.to_vec(),
        };
        let mut seen = std::collections::HashSet::new();
        names.retain(|name| seen.insert(name.clone()));
        let model = self.model.as_ref().or(config.model.as_ref());
        // What is no schema is refused as it is read, unless `--input schema` says that it is one.
        let options = Options {
            refuses_lookalikes: false,
            ..self.schemas.nulls.options_or(config.nulls)
        };
        let load = |name: &String| {
            Profile::load(name)
                .map(|profile| profile.with_options(options))
                .map(|own| model.map_or(own.clone(), |model| own.for_model(model)))
        };
        let profiles = names.iter().map(load).collect::<Result<Vec<_>, _>>()?;
        let distinct: std::collections::HashSet<&str> =
            profiles.iter().map(Profile::name).collect();
        ensure!(
            distinct.len() == profiles.len(),
            "two targets have one name; give each profile a `name` of its own"
        );
        let purpose = self.schemas.purpose_or(config.role, config.strict);
        Ok(Project {
            has_own_targets: !self.targets.is_empty() || !config.targets.is_empty(),
            config,
            targets: names,
            profiles,
            purpose,
        })
    }
}

/// Inputs and providers.
#[derive(Args)]
pub struct Scope {
    /// Schemas, tool lists or folders, or - for standard input [default: those in schemalect.toml]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// An MCP server whose tools to list, as a command line or a URL; may be repeated
    #[arg(long, value_name = "SERVER")]
    pub mcp: Vec<String>,
    #[command(flatten)]
    pub targets: Targets,
}

impl Scope {
    /// The inputs; `None` if neither the command line nor the project names any.
    pub fn inputs(&self, project: &Project) -> Option<Inputs> {
        let configured = || {
            project
                .config
                .paths
                .iter()
                .map(|path| project.config.path(path))
                .collect()
        };
        let paths: Vec<PathBuf> = if self.names_nothing() {
            configured()
        } else {
            self.paths.clone()
        };
        let mut inputs = Inputs::load(&paths, &self.targets.schemas.reading);
        self.mcp
            .iter()
            .for_each(|server| inputs.push(super::mcp::load(server)));
        (!paths.is_empty() || !self.mcp.is_empty()).then_some(inputs)
    }

    pub fn names_nothing(&self) -> bool {
        self.paths.is_empty() && self.mcp.is_empty()
    }

    pub fn required_inputs(&self, project: &Project) -> Result<Inputs> {
        self.inputs(project)
            .context("name a file or a folder, or list `paths` in schemalect.toml")
    }
}
