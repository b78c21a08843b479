//! `schemalect proxy`: the two pipes and the server's process. What passes is decided in `relay`.

mod relay;

use std::ffi::OsString;
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Args;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::process::{Child, Command};
use tokio::sync::mpsc;
use tokio::time::timeout;

use super::options::Target;
use super::{Outcome, io};
use relay::{Relay, Side};

/// How long a server gets to end by itself, and again after it is told to.
const GRACE: Duration = Duration::from_secs(2);
const MAX_MESSAGE_BYTES: u64 = 256 << 20;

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
    /// The server's command
    #[arg(last = true, required = true)]
    command: Vec<OsString>,
}

/// What reads one side's messages, and the queues to both sides.
#[derive(Clone)]
struct Pump {
    relay: Arc<Mutex<Relay>>,
    to_client: mpsc::Sender<Vec<u8>>,
    to_server: mpsc::WeakSender<Vec<u8>>,
}

impl Proxy {
    pub(super) fn run(self) -> Result<Outcome> {
        let relay = Relay::new(self.target.profile()?, self.strict);
        super::endpoint::block_on(self.serve(relay))
    }

    async fn serve(&self, relay: Relay) -> Result<Outcome> {
        let mut command = Command::new(&self.command[0]);
        command.args(&self.command[1..]).stdin(Stdio::piped()).stdout(Stdio::piped()).kill_on_drop(true);
        // A launcher such as `npx` has children of its own, which a group lets us end too.
        #[cfg(unix)]
        command.process_group(0);
        let mut server =
            command.spawn().with_context(|| format!("`{}` cannot be started", self.command[0].display()))?;
        let (group, (stdin, stdout)) =
            (server.id(), server.stdin.take().zip(server.stdout.take()).context("the server has no pipes")?);

        let ((to_client, for_client), (to_server, for_server)) = (mpsc::channel(256), mpsc::channel(256));
        let mut writer = tokio::spawn(write(for_client, tokio::io::stdout()));
        tokio::spawn(write(for_server, stdin));
        let pump = Pump { relay: Arc::new(Mutex::new(relay)), to_client, to_server: to_server.downgrade() };
        let mut from_server = tokio::spawn(pump.clone().read(Side::Server, stdout));
        let ended = tokio::select! {
            result = pump.read_client() => result,
            result = &mut from_server => result?,
            _ = server.wait() => Ok(()),
            _ = &mut writer => Ok(()),
            result = stop_signal() => Ok(result?),
        };
        // This closes the server's input, which asks it to end.
        drop(to_server);
        let status = timeout(GRACE, server.wait()).await;
        end(&mut server, group).await;
        if !writer.is_finished() {
            _ = timeout(GRACE, writer).await;
        }
        ended?;
        let failure = status.ok().and_then(Result::ok).filter(|status| !status.success());
        failure
            .iter()
            .for_each(|status| io::note(format_args!("schemalect: the server ended with {status}")));
        Ok(Outcome::finding_if(failure.is_some()))
    }
}

impl Pump {
    /// Calls that wait for the list of tools still get through after the client's input has ended.
    async fn read_client(self) -> Result<()> {
        self.clone().read(Side::Client, tokio::io::stdin()).await?;
        let deadline = tokio::time::Instant::now() + 5 * GRACE;
        while self.relay.lock().unwrap_or_else(PoisonError::into_inner).has_waiting_calls()
            && tokio::time::Instant::now() < deadline
        {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Ok(())
    }
    async fn read(self, from: Side, input: impl AsyncRead + Unpin) -> Result<()> {
        let mut input = BufReader::with_capacity(64 << 10, input);
        loop {
            let mut line = Vec::new();
            match (&mut input).take(MAX_MESSAGE_BYTES).read_until(b'\n', &mut line).await? as u64 {
                0 => return Ok(()),
                length => ensure!(
                    length < MAX_MESSAGE_BYTES,
                    "a message is past the limit of {MAX_MESSAGE_BYTES} bytes"
                ),
            }
            // Held from here, so that the server's input cannot close on a call that was just let go.
            let to_server = self.to_server.upgrade();
            let messages = self.relay.lock().unwrap_or_else(PoisonError::into_inner).pass(from, line);
            for (to, message) in messages {
                // A side that has gone away is noticed where its own end is read.
                if let Some(queue) =
                    if to == Side::Client { Some(&self.to_client) } else { to_server.as_ref() }
                {
                    _ = queue.send(message).await;
                }
            }
        }
    }
}

async fn write(
    mut queue: mpsc::Receiver<Vec<u8>>,
    mut output: impl AsyncWrite + Unpin,
) -> std::io::Result<()> {
    while let Some(message) = queue.recv().await {
        output.write_all(&message).await?;
        output.flush().await?;
    }
    Ok(())
}

#[cfg(unix)]
async fn stop_signal() -> std::io::Result<()> {
    use tokio::signal::unix::{SignalKind, signal};
    let (mut terminate, mut hangup) = (signal(SignalKind::terminate())?, signal(SignalKind::hangup())?);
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
    let Some(group) = group.and_then(|id| Pid::from_raw(id as i32)) else { return };
    for signal in [Signal::TERM, Signal::KILL] {
        _ = kill_process_group(group, signal);
        _ = timeout(GRACE, server.wait()).await;
    }
}

#[cfg(not(unix))]
async fn end(server: &mut Child, _group: Option<u32>) {
    _ = server.kill().await;
}
