//! Options of the commands that work on a project, which `schemalect.toml` stands behind.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use schemalect_project::{Error, Inputs, Project, ReadOptions, Settings};

use super::options::SchemaOptions;
use super::{io, mcp};

/// Providers, and what the schemas are for.
#[derive(Args)]
pub struct ProviderOptions {
    /// A provider's name or .toml profile; may be repeated [default: those in schemalect.toml, or all]
    #[arg(long = "target", short, value_name = "TARGET", value_delimiter = ',')]
    targets: Vec<String>,
    /// Apply the profiles' overrides for this model
    #[arg(long, short)]
    model: Option<String>,
    #[command(flatten)]
    pub schemas: SchemaOptions,
}

impl ProviderOptions {
    pub fn settings(&self) -> Settings {
        Settings {
            targets: self.targets.clone(),
            model: self.model.clone(),
            ..self.schemas.settings()
        }
    }
}

/// Inputs and providers.
#[derive(Args)]
pub struct ProjectOptions {
    /// Schemas, tool lists or folders, or - for standard input [default: those in schemalect.toml]
    #[arg(value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// An MCP server whose tools to list, as a command line or a URL; may be repeated
    #[arg(long, value_name = "SERVER")]
    mcp: Vec<String>,
    #[command(flatten)]
    providers: ProviderOptions,
}

impl ProjectOptions {
    pub fn settings(&self) -> Settings {
        let mut settings = self.providers.settings();
        // Naming only a server replaces the paths of `schemalect.toml` too.
        if self.names_inputs() {
            settings.paths = Some(self.paths.clone());
        }
        settings
    }

    /// The inputs; `None` if neither the command line nor the project names any.
    pub fn inputs(&self, project: &Project) -> Option<Inputs> {
        self.inputs_read_with(project, &self.read_options())
    }

    /// Whether the command line names any input.
    pub fn names_inputs(&self) -> bool {
        !self.paths.is_empty() || !self.mcp.is_empty()
    }

    /// The options that decide how a file is read and compiled, as they were given.
    pub fn reading_options(&self) -> Vec<(&'static str, String)> {
        self.providers.schemas.reading_options()
    }

    pub fn read_options(&self) -> ReadOptions {
        self.providers.schemas.files.options()
    }

    fn inputs_read_with(&self, project: &Project, options: &ReadOptions) -> Option<Inputs> {
        if project.paths().is_empty() && self.mcp.is_empty() {
            return None;
        }
        let mut inputs = Inputs::load(project.paths(), options);
        io::note_passed_over(&inputs);
        for server in &self.mcp {
            inputs.push(mcp::load(server).map_err(|error| Error::Unfetched(error.into())));
        }
        Some(inputs)
    }

    pub fn required_inputs(&self, project: &Project, options: &ReadOptions) -> Result<Inputs> {
        self.inputs_read_with(project, options)
            .context("name a file or a folder, or list `paths` in schemalect.toml")
    }
}
