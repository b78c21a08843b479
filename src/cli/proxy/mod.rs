//! `schemalect proxy`: the two pipes and the server's process. What passes is decided in `relay`.

mod relay;

use std::ffi::OsString;
use std::process::Stdio;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use schemalect::Options;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::time::timeout;

use super::options::{NullsChoice, Repairs, Target};
use super::{Outcome, io};
use relay::{Relay, Side};

/// How long a server gets to end by itself, and again after it is told to.
const GRACE: Duration = Duration::from_secs(2);
const MAX_MESSAGE_BYTES: u64 = 256 << 20;
/// How many of one side's messages may be on their way before that side is no longer read.
const MAX_QUEUED: usize = 256;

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
    /// The server's command
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// A line to write. One that answers or passes on a side's message holds a place in that side's quota.
struct Queued {
    line: Vec<u8>,
    _place: Option<OwnedSemaphorePermit>,
}

/// What reads one side's messages, and the queues to both sides.
#[derive(Clone)]
struct Pump {
    relay: Arc<Mutex<Relay>>,
    to_client: mpsc::UnboundedSender<Queued>,
    to_server: mpsc::WeakUnboundedSender<Queued>,
}

fn locked(relay: &Mutex<Relay>) -> MutexGuard<'_, Relay> {
    relay.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Proxy {
    pub(super) fn run(self) -> Result<Outcome> {
        // The server has the last word on formats, and takes more than their standards allow.
        let options = Options {
            repairs: !self.repairs.no_repairs,
            asserts_formats: false,
            ..self.nulls.options()
        };
        let relay = Relay::new(self.target.profile(options)?, self.strict);
        super::endpoint::block_on(self.serve(relay))
    }

    async fn serve(&self, relay: Relay) -> Result<Outcome> {
        let mut command = Command::new(&self.command[0]);
        command
            .args(&self.command[1..])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .kill_on_drop(true);
        // A launcher such as `npx` has children of its own, which a group lets us end too.
        #[cfg(unix)]
        command.process_group(0);
        let mut server = command
            .spawn()
            .with_context(|| format!("`{}` cannot be started", self.command[0].display()))?;
        let (group, (stdin, stdout)) = (
            server.id(),
            server
                .stdin
                .take()
                .zip(server.stdout.take())
                .context("the server has no pipes")?,
        );

        let (to_client, for_client) = mpsc::unbounded_channel();
        let (to_server, for_server) = mpsc::unbounded_channel();
        let mut writer = tokio::spawn(write(for_client, tokio::io::stdout()));
        tokio::spawn(write(for_server, stdin));
        let relay = Arc::new(Mutex::new(relay));
        let pump = Pump {
            relay: Arc::clone(&relay),
            to_client,
            to_server: to_server.downgrade(),
        };
        let mut from_server = tokio::spawn(pump.clone().read(Side::Server, stdout));
        let mut is_stopped = false;
        let ended = tokio::select! {
            result = pump.read_client() => result,
            result = &mut from_server => result?,
            _ = server.wait() => Ok(()),
            _ = &mut writer => Ok(()),
            result = stop_signal() => {
                is_stopped = true;
                Ok(result?)
            }
        };
        // This closes the server's input once all is written to it, which asks it to end.
        drop(to_server);
        // A server that is still answering calls gets more time.
        let status = loop {
            let unanswered = locked(&relay).unanswered_calls();
            let status = timeout(GRACE, server.wait()).await;
            if status.is_ok() || is_stopped || locked(&relay).unanswered_calls() == unanswered {
                break status;
            }
        };
        end(&mut server, group).await;
        if !writer.is_finished() {
            _ = timeout(if is_stopped { GRACE } else { 5 * GRACE }, writer).await;
        }
        ended?;
        let failure = status
            .ok()
            .and_then(Result::ok)
            .filter(|status| !status.success());
        if let Some(status) = failure {
            io::note(format_args!("schemalect: the server ended with {status}"));
        }
        let unanswered = if is_stopped {
            0
        } else {
            locked(&relay).unanswered_calls()
        };
        if unanswered > 0 {
            io::note(format_args!(
                "schemalect: {} got no answer",
                io::counted(unanswered, "call")
            ));
        }
        Ok(Outcome::finding_if(failure.is_some() || unanswered > 0))
    }
}

impl Pump {
    /// Calls that wait for the list of tools still get through after the client's input has ended.
    async fn read_client(self) -> Result<()> {
        self.clone().read(Side::Client, tokio::io::stdin()).await?;
        let deadline = tokio::time::Instant::now() + 5 * GRACE;
        while locked(&self.relay).has_waiting_calls() && tokio::time::Instant::now() < deadline {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(())
    }

    async fn read(self, from: Side, input: impl AsyncRead + Unpin) -> Result<()> {
        let mut input = BufReader::with_capacity(64 << 10, input);
        let quota = Arc::new(Semaphore::new(MAX_QUEUED));
        loop {
            let mut line = Vec::new();
            match (&mut input)
                .take(MAX_MESSAGE_BYTES)
                .read_until(b'\n', &mut line)
                .await? as u64
            {
                0 => return Ok(()),
                length => ensure!(
                    length < MAX_MESSAGE_BYTES,
                    "a message is past the limit of {MAX_MESSAGE_BYTES} bytes"
                ),
            }
            // Held from here, so that the server's input cannot close on a call that was just let go.
            let to_server = self.to_server.upgrade();
            let messages = locked(&self.relay).pass(from, line);
            for (to, line) in messages {
                // The server's reader never waits for the server, which may be waiting to be read.
                let is_released_call = from == Side::Server && to == Side::Server;
                let place = if is_released_call {
                    None
                } else {
                    Some(Arc::clone(&quota).acquire_owned().await?)
                };
                let queue = if to == Side::Client {
                    Some(&self.to_client)
                } else {
                    to_server.as_ref()
                };
                // A side that has gone away is noticed where its own end is read.
                if let Some(queue) = queue {
                    _ = queue.send(Queued {
                        line,
                        _place: place,
                    });
                }
            }
        }
    }
}

async fn write(
    mut queue: mpsc::UnboundedReceiver<Queued>,
    mut output: impl AsyncWrite + Unpin,
) -> std::io::Result<()> {
    while let Some(queued) = queue.recv().await {
        output.write_all(&queued.line).await?;
        output.flush().await?;
    }
    Ok(())
}

#[cfg(unix)]
async fn stop_signal() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut hangup) = (
        signal(SignalKind::terminate())?,
        signal(SignalKind::hangup())?,
    );
    tokio::select! {
        _ = terminate.recv() => Ok(()),
        _ = hangup.recv() => Ok(()),
        result = tokio::signal::ctrl_c() => result,
    }
}

#[cfg(not(unix))]
use tokio::signal::ctrl_c as stop_signal;

#[cfg(unix)]
async fn end(server: &mut Child, group: Option<u32>) {
    use rustix::process::{Pid, Signal, kill_process_group};
    let Some(group) = group.and_then(|id| Pid::from_raw(id as i32)) else {
        return;
    };
    for signal in [Signal::TERM, Signal::KILL] {
        _ = kill_process_group(group, signal);
        _ = timeout(GRACE, server.wait()).await;
    }
}

#[cfg(not(unix))]
async fn end(server: &mut Child, _group: Option<u32>) {
    _ = server.kill().await;
}
