//! The command line: one file for each command.
//!
//! The work is done in the other crates; a command parses its options and prints.
//! Results go to standard output and notes to standard error. Exit 0 is success, 1 a finding, and
//! 2 a wrong call or unreadable input.

mod check;
mod convert;
mod diff;
mod endpoint;
mod gateway;
mod generate;
mod html;
mod io;
mod markdown;
mod mcp;
mod mock;
mod normalize;
mod options;
mod project;
mod proxy;
mod replay;
mod snapshot;
mod strictness;
mod table;
mod targets;
mod tools;
mod verify;

use std::ffi::OsString;

use clap::{CommandFactory, Parser, Subcommand};

/// Rewrites JSON Schema into each LLM provider's dialect, and maps replies back.
#[derive(Parser)]
#[command(
    name = "schemalect",
    bin_name = "schemalect",
    version,
    max_term_width = 100
)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Normalize(normalize::Normalize),
    Encode(convert::Encode),
    Decode(convert::Decode),
    Check(check::Check),
    Verify(Box<verify::Verify>),
    Diff(diff::Diff),
    Snapshot(snapshot::Snapshot),
    Tools(tools::Tools),
    Mock(mock::Mock),
    Gateway(gateway::Gateway),
    Proxy(proxy::Proxy),
    Generate(generate::Generate),
    Replay(replay::Replay),
    Targets(targets::Targets),
    /// Print a script that completes this command in a shell
    #[command(after_help = "Example:\n  schemalect completions zsh > ~/.zfunc/_schemalect")]
    Completions {
        shell: clap_complete::Shell,
    },
}

/// How a command that ran to its end came out.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Outcome {
    Success,
    Finding,
    BadInput,
}

impl Outcome {
    fn finding_if(is_found: bool) -> Self {
        if is_found {
            Outcome::Finding
        } else {
            Outcome::Success
        }
    }

    /// The outcome of a run that had both.
    fn worse(self, other: Outcome) -> Outcome {
        match (self, other) {
            (Outcome::BadInput, _) | (_, Outcome::BadInput) => Outcome::BadInput,
            (Outcome::Finding, _) | (_, Outcome::Finding) => Outcome::Finding,
            (Outcome::Success, Outcome::Success) => Outcome::Success,
        }
    }

    fn exit_status(self) -> u8 {
        match self {
            Outcome::Success => 0,
            Outcome::Finding => 1,
            Outcome::BadInput => 2,
        }
    }
}

/// Runs the command that the arguments name, and gives its exit status.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let outcome = match Cli::try_parse_from(arguments) {
        Ok(cli) => cli.command.run().unwrap_or_else(|error| io::fail(&*error)),
        // To clap, `--help` and `--version` are errors too. They go to standard output.
        Err(usage) => match usage.print() {
            Ok(()) if !usage.use_stderr() => Outcome::Success,
            _ => Outcome::BadInput,
        },
    };
    outcome.exit_status()
}

impl Command {
    fn run(self) -> anyhow::Result<Outcome> {
        match self {
            Command::Normalize(command) => command.run(),
            Command::Encode(command) => command.run(),
            Command::Decode(command) => command.run(),
            Command::Check(command) => command.run(),
            Command::Verify(command) => command.run(),
            Command::Diff(command) => command.run(),
            Command::Snapshot(command) => command.run(),
            Command::Tools(command) => command.run(),
            Command::Mock(command) => command.run(),
            Command::Gateway(command) => command.run(),
            Command::Proxy(command) => command.run(),
            Command::Generate(command) => command.run(),
            Command::Replay(command) => command.run(),
            Command::Targets(command) => command.run(),
            Command::Completions { shell } => completions(shell),
        }
    }
}

fn completions(shell: clap_complete::Shell) -> anyhow::Result<Outcome> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "schemalect", &mut script);
    io::print(String::from_utf8_lossy(&script))?;
    Ok(Outcome::Success)
}
