//! `schemalect proxy`.

use std::ffi::OsString;
use std::process::Command;

use anyhow::Result;
use clap::Args;
use schemalect::Options;
use schemalect_project::{Project, Settings};
use schemalect_relay::{Event, Summary, stop_signal};
use tokio::io::{stdin, stdout};

use super::endpoint::block_on;
use super::options::{NullsChoice, Repairs, Target};
use super::{Outcome, io, mcp};

/// Stand between an agent and an MCP server on stdio, and fix the server's tools for a provider
#[derive(Args)]
#[command(
    after_help = "Example:\n  schemalect proxy --target gemini -- npx @modelcontextprotocol/server-memory"
)]
pub struct Proxy {
    #[command(flatten)]
    target: Target,
    /// Use the dialect of strict tools, not that of plain ones
    #[arg(long)]
    strict: bool,
    #[command(flatten)]
    nulls: NullsChoice,
    #[command(flatten)]
    repairs: Repairs,
    /// A server that schemalect.toml names, in place of the command
    #[arg(long, value_name = "SERVER", conflicts_with = "command")]
    mcp: Option<String>,
    /// The server's command
    #[arg(last = true, required_unless_present = "mcp")]
    command: Vec<OsString>,
}

impl Proxy {
    pub(super) fn run(self) -> Result<Outcome> {
        // The server has the last word on formats, and takes more than their standards allow.
        let options = Options {
            repairs: !self.repairs.no_repairs,
            asserts_formats: false,
            ..self.nulls.options()
        };
        let proxy = schemalect_relay::Proxy::new(self.target.profile(options)?)
            .strict(self.strict)
            .on_event(print_event);
        let server = self.server()?;
        let summary =
            block_on(async { Ok(proxy.run(server, stdin(), stdout(), stop_signal()).await?) })?;
        print_summary(&summary);
        Ok(Outcome::finding_if(!summary.is_clean()))
    }

    fn server(&self) -> Result<Command> {
        if let Some(name) = &self.mcp {
            let server = mcp::Server::find(name, &Project::find(Settings::default())?)?;
            return server.access.command().map_err(anyhow::Error::msg);
        }
        let mut server = schemalect_relay::command(&self.command[0]);
        server.args(&self.command[1..]);
        Ok(server)
    }
}

fn print_event(event: Event) {
    match event {
        Event::NamelessTool => io::note("schemalect: a tool without a name is left out"),
        Event::ToolLeftOut(error) => io::note(format_args!("schemalect: {error}; it is left out")),
        Event::ListUnfit(error) => io::note(format_args!("schemalect: {error}")),
        Event::ToolChanged { tool, change } => {
            io::note(format_args!("schemalect: {tool}: {}", change.message));
        }
        Event::CallPassed {
            tool,
            repairs,
            unchecked,
        } => io::note_reading(&format!("schemalect: {tool}: "), repairs, unchecked),
        _ => {}
    }
}

fn print_summary(summary: &Summary) {
    if let Some(status) = summary.server_failure {
        io::note(format_args!("schemalect: the server ended with {status}"));
    }
    if summary.unanswered_calls > 0 {
        io::note(format_args!(
            "schemalect: {} got no answer",
            io::counted(summary.unanswered_calls, "call")
        ));
    }
}
