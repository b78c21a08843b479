//! The tools of a live MCP server, as an input.

use std::time::Duration;

use anyhow::{Context, Result};
use schemalect_project::{Input, Project, Secrets, Settings};
use schemalect_relay::{McpServer, list_tools};
use serde_json::json;

use super::endpoint::block_on;

/// A server as the user gave it: by its name in `schemalect.toml`, or as a URL or a command line.
pub struct Server {
    name: Option<String>,
    pub access: McpServer,
    secrets: Secrets,
}

impl Server {
    pub fn find(given: &str, project: &Project) -> Result<Self> {
        let Some(settings) = project.servers().get(given) else {
            return Ok(Server {
                name: None,
                access: McpServer::new(given),
                secrets: Secrets::default(),
            });
        };
        let (settings, secrets) = settings
            .filled_in()
            .with_context(|| format!("[mcp.{given}]"))?;
        let program = settings
            .command
            .map(|program| shell_words::quote(&program).into_owned());
        let mut access = McpServer::new(settings.url.or(program).unwrap_or_default());
        access.arguments = settings.args;
        access.folder = Some(project.folder().join("."));
        access.variables = settings.env.into_iter().collect();
        access.headers = settings.headers.into_iter().collect();
        access.timeout = settings.timeout.map_or(access.timeout, Duration::from_secs);
        Ok(Server {
            name: Some(given.to_owned()),
            access,
            secrets,
        })
    }

    /// A URL or a command may hold a secret, so a server with no name of the user's goes by its own.
    fn load(&self) -> Result<Input> {
        let listed = block_on(async { Ok(list_tools(&self.access).await?) });
        let listed = match &self.name {
            Some(name) => listed.with_context(|| name.clone())?,
            None => listed?,
        };
        let own_name = listed.server_name.as_deref().unwrap_or("server");
        let slug = own_name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
        let name = self.name.clone().unwrap_or(format!("mcp-{slug}"));
        let tools = self
            .secrets
            .hidden_in(format!("{:#}", json!({"tools": listed.tools})));
        Ok(Input::of_server(&name, self.name.is_some(), tools)?)
    }
}

pub fn load(given: &str, project: &Project) -> Result<Input> {
    Server::find(given, project)?.load()
}

/// For a command that takes nothing else from `schemalect.toml`.
pub fn load_alone(given: &str) -> Result<Input> {
    load(given, &Project::find(Settings::default())?)
}
