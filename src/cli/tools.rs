//! `schemalect tools`.

use std::path::PathBuf;

use anyhow::{Context, Result};
use clap::Args;
use schemalect::{Subject, parse_value};
use schemalect_project::Input;
use serde_json::{Value, json};

use super::options::FileOptions;
use super::{Outcome, io, mcp};

/// Print the tools of an MCP server or an OpenAPI document, to save or to read
#[derive(Args)]
#[command(
    after_help = "Example:\n  schemalect tools --mcp \"npx @modelcontextprotocol/server-memory\" > memory.json"
)]
pub struct Tools {
    /// An OpenAPI document, or - for standard input
    #[arg(required_unless_present = "mcp", conflicts_with = "mcp")]
    path: Option<PathBuf>,
    /// A server's name in schemalect.toml, its command line or its URL
    #[arg(long, value_name = "SERVER")]
    mcp: Option<String>,
    #[command(flatten)]
    files: FileOptions,
}

impl Tools {
    pub(super) fn run(self) -> Result<Outcome> {
        if let Some(server) = &self.mcp {
            io::print(mcp::load_alone(server)?.source.text())?;
            return Ok(Outcome::Success);
        }
        let input = Input::load(
            &self.path.context("name a document or a server")?,
            &self.files.options(),
        )?;
        anyhow::ensure!(
            !input.operations.is_empty(),
            "{} is no OpenAPI document",
            input.name()
        );
        let tools = input
            .document
            .subjects
            .iter()
            .map(in_mcp_form)
            .collect::<Result<Vec<_>>>()?;
        io::print_json(&json!({"tools": tools}))?;
        Ok(Outcome::Success)
    }
}

fn in_mcp_form(Subject { spec, .. }: &Subject) -> Result<Value> {
    let mut tool = json!({"name": spec.name});
    if let Some(description) = &spec.description {
        tool["description"] = description.as_str().into();
    }
    tool["inputSchema"] = parse_value(&spec.schema)?;
    Ok(tool)
}
