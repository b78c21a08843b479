//! How to reach an MCP server.

use std::fmt;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

/// A server that is started with `npx` may have to be installed first.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(120);

/// An MCP server, and what it needs.
#[derive(Clone)]
#[non_exhaustive]
pub struct McpServer {
    /// An HTTP URL, or a command line. No shell runs the command.
    pub address: String,
    /// Arguments that follow the command line, each as it is.
    pub arguments: Vec<String>,
    /// The folder that the command runs in, if not the working folder.
    pub folder: Option<PathBuf>,
    /// Variables for the command, besides those of this process.
    pub variables: Vec<(String, String)>,
    /// Headers for the URL.
    pub headers: Vec<(String, String)>,
    /// How long it may take to start and to list its tools.
    pub timeout: Duration,
}

impl McpServer {
    /// A server at a URL, or one that a command line starts.
    pub fn new(address: impl Into<String>) -> Self {
        McpServer {
            address: address.into(),
            arguments: Vec::new(),
            folder: None,
            variables: Vec::new(),
            headers: Vec::new(),
            timeout: DEFAULT_TIMEOUT,
        }
    }

    pub(super) fn is_remote(&self) -> bool {
        self.address.starts_with("http://") || self.address.starts_with("https://")
    }

    /// The command that starts it, or why there is none.
    pub fn command(&self) -> Result<Command, &'static str> {
        if self.is_remote() {
            return Err("the server has a URL, and no command");
        }
        let words =
            shell_words::split(&self.address).or(Err("a quote in the command is not closed"))?;
        let (program, arguments) = words.split_first().ok_or("the command is empty")?;
        if program.contains('=') {
            return Err("no shell runs the command, so set variables with `env`");
        }
        let mut command = crate::process::command(program);
        command
            .args(arguments)
            .args(&self.arguments)
            .envs(self.variables.iter().cloned());
        if let Some(folder) = &self.folder {
            command.current_dir(folder);
        }
        Ok(command)
    }
}

/// Any field may hold a secret.
impl fmt::Debug for McpServer {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("McpServer").finish_non_exhaustive()
    }
}
