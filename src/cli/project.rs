//! Options of the commands that work on a project, which `schemalect.toml` stands behind.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use schemalect_project::{Error, Inputs, Project, ReadOptions, Settings};

use super::options::SchemaOptions;
use super::{io, mcp};

const NO_INPUT: &str = "name a file or a folder, or list `paths` or servers in schemalect.toml";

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
    /// Schemas, tool lists, OpenAPI documents or folders, or - for standard input [default: those in schemalect.toml]
    #[arg(value_name = "PATH")]
    pub paths: Vec<PathBuf>,
    /// An MCP server: its name in schemalect.toml, its command line or its URL; may be repeated
    #[arg(long, value_name = "SERVER")]
    pub mcp: Vec<String>,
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
        self.inputs_read_with(project, &self.read_options(project))
    }

    /// Whether the command line names any input.
    pub fn names_inputs(&self) -> bool {
        !self.paths.is_empty() || !self.mcp.is_empty()
    }

    /// The options that decide how a file is read and compiled, as they were given.
    pub fn reading_options(&self) -> Vec<(&'static str, String)> {
        self.providers.schemas.reading_options()
    }

    pub fn read_options(&self, project: &Project) -> ReadOptions {
        ReadOptions {
            selection: project.selection(),
            ..self.providers.schemas.files.options()
        }
    }

    /// Those of the command line, or if that names no input, those of the project.
    fn servers<'s>(&'s self, project: &'s Project) -> Vec<&'s String> {
        if self.names_inputs() {
            self.mcp.iter().collect()
        } else {
            project.servers().keys().collect()
        }
    }

    fn inputs_read_with(&self, project: &Project, options: &ReadOptions) -> Option<Inputs> {
        self.with_servers(project, Inputs::load(project.paths(), options))
    }

    fn with_servers(&self, project: &Project, mut inputs: Inputs) -> Option<Inputs> {
        let servers = self.servers(project);
        if project.paths().is_empty() && servers.is_empty() {
            return None;
        }
        io::note_passed_over(&inputs.passed_over);
        let listings = std::thread::scope(|scope| {
            let started = Vec::from_iter(
                servers
                    .iter()
                    .map(|server| scope.spawn(|| mcp::load(server, project))),
            );
            Vec::from_iter(
                started
                    .into_iter()
                    .map(|listing| listing.join().expect("a listing does not panic")),
            )
        });
        for (server, listing) in servers.into_iter().zip(listings) {
            match listing {
                Ok(input) => inputs.read.push(input),
                Err(error) => inputs.fail(server, Error::Unfetched(error.into())),
            }
        }
        Some(inputs)
    }

    pub fn required_inputs(&self, project: &Project, options: &ReadOptions) -> Result<Inputs> {
        self.inputs_read_with(project, options).context(NO_INPUT)
    }

    /// The inputs as they are now, for a comparison with what they were.
    pub fn inputs_that_may_be_gone(&self, project: &Project) -> Result<Inputs> {
        let files = Inputs::load_version(project.paths(), &self.read_options(project));
        self.with_servers(project, files).context(NO_INPUT)
    }
}
