//! The server's process, and the signals that end things.

use std::ffi::OsStr;
use std::io;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use tokio::process::{Child, ChildStdin, ChildStdout, Command};

use crate::RelayError;

/// How long a server gets to end by itself, and again after it is told to.
pub(crate) const GRACE: Duration = Duration::from_secs(2);

/// A command for a server's program. On Windows it also finds a script, such as `npx.cmd` for `npx`.
pub fn command(program: impl AsRef<OsStr>) -> std::process::Command {
    #[cfg(windows)]
    if let Ok(path) = which::which(&program) {
        return std::process::Command::new(path);
    }
    std::process::Command::new(program)
}

pub(crate) struct ServerProcess {
    child: Child,
    /// Kept from the start, since a child that has been waited for no longer tells its id.
    #[cfg(unix)]
    group: Option<rustix::process::Pid>,
}

impl ServerProcess {
    /// Starts the server, and hands over its input and its output.
    pub fn start(
        command: std::process::Command,
    ) -> Result<(Self, ChildStdin, ChildStdout), RelayError> {
        let mut command = Command::from(command);
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true);
        // A launcher such as `npx` has children too. In one group, they can all be ended.
        #[cfg(unix)]
        command.process_group(0);
        let mut child = command.spawn().map_err(|source| RelayError::Start {
            program: command.as_std().get_program().to_owned(),
            source,
        })?;
        let input = child.stdin.take().expect("the input is piped");
        let output = child.stdout.take().expect("the output is piped");
        let process = ServerProcess {
            #[cfg(unix)]
            group: child
                .id()
                .and_then(|id| rustix::process::Pid::from_raw(id as i32)),
            child,
        };
        Ok((process, input, output))
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    /// Asks the whole group to end, and then kills what is left of it.
    #[cfg(unix)]
    pub async fn end(&mut self) {
        use rustix::process::{Signal, kill_process_group};
        let Some(group) = self.group else { return };
        for signal in [Signal::TERM, Signal::KILL] {
            // This fails if the group is already gone, which is as well.
            _ = kill_process_group(group, signal);
            _ = tokio::time::timeout(GRACE, self.wait()).await;
        }
        self.group = None;
    }

    #[cfg(not(unix))]
    pub async fn end(&mut self) {
        _ = self.child.kill().await;
    }
}

/// A caller that stops waiting for the proxy leaves none of the server's children behind.
#[cfg(unix)]
impl Drop for ServerProcess {
    fn drop(&mut self) {
        if let Some(group) = self.group {
            _ = rustix::process::kill_process_group(group, rustix::process::Signal::KILL);
        }
    }
}

/// Completes when this process is told to stop: on Ctrl-C, and on Unix on `SIGTERM` or `SIGHUP`.
///
/// This is the usual `stop` of [`Proxy::run`](crate::Proxy::run). Once it has been polled, those
/// signals no longer end the process by themselves.
pub async fn stop_signal() -> io::Result<()> {
    #[cfg(unix)]
    {
        use tokio::signal::unix::{SignalKind, signal};
        let mut terminate = signal(SignalKind::terminate())?;
        let mut hangup = signal(SignalKind::hangup())?;
        tokio::select! {
            _ = terminate.recv() => Ok(()),
            _ = hangup.recv() => Ok(()),
            interrupted = tokio::signal::ctrl_c() => interrupted,
        }
    }
    #[cfg(not(unix))]
    tokio::signal::ctrl_c().await
}
