//! The MCP proxy, from the server's start to its end.
//!
//! `pipes` carries lines between the two sides, `router` decides what becomes of each, and
//! `catalogue` knows the tools.

mod catalogue;
mod event;
mod message;
mod pipes;
mod router;

use std::process::{Command, ExitStatus};
use std::time::Duration;
use std::{fmt, io};

use schemalect_providers::Profile;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::time::timeout;

use crate::RelayError;
use crate::process::{GRACE, ServerProcess};
use catalogue::Catalogue;
use event::Listener;
use pipes::{Pump, SharedRouter, spawn_writer};
use router::Router;

pub use event::{Event, Summary};

/// How long the last messages get to arrive, once one side has ended.
const DRAIN_TIME: Duration = Duration::from_secs(10);

/// Stands between an MCP client and a server on stdio.
///
/// The client gets the server's tools in a provider's dialect. The server gets each call checked
/// and mapped back. All other messages pass unchanged.
pub struct Proxy {
    profile: Profile,
    strict: bool,
    listener: Listener,
}

/// Why the proxy winds down.
#[derive(Clone, Copy, PartialEq)]
enum Cause {
    /// The client or the server has ended.
    SideEnded,
    /// The caller asked for it, and does not wait for answers.
    Stopped,
}

impl Proxy {
    /// A proxy that serves tools in the profile's dialect of plain tools.
    pub fn new(profile: Profile) -> Self {
        Proxy {
            profile,
            strict: false,
            listener: Box::new(|_| {}),
        }
    }

    /// Whether to use the dialect of strict tools instead.
    pub fn strict(self, strict: bool) -> Self {
        Proxy { strict, ..self }
    }

    /// Has `listener` told of each [`Event`]. No message passes while it runs.
    pub fn on_event(self, listener: impl Fn(Event) + Send + 'static) -> Self {
        Proxy {
            listener: Box::new(listener),
            ..self
        }
    }

    /// Starts the server, and relays until either side ends or `stop` completes. The server is
    /// then ended, on Unix with all its children.
    ///
    /// ```
    /// # #[cfg(not(unix))] fn main() {}
    /// # #[cfg(unix)] #[tokio::main]
    /// # async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// use std::{future::pending, process::Command};
    ///
    /// use schemalect_providers::Profile;
    /// use schemalect_relay::Proxy;
    /// use tokio::io::AsyncReadExt;
    ///
    /// let ping = "{\"id\": 1, \"method\": \"ping\"}\n";
    /// let (to_client, mut client) = tokio::io::duplex(1024);
    /// // As a server, `cat` sends back whatever it gets.
    /// let summary = Proxy::new(Profile::built_in("gemini")?)
    ///     .on_event(|event| eprintln!("{event:?}"))
    ///     .run(Command::new("cat"), ping.as_bytes(), to_client, pending())
    ///     .await?;
    ///
    /// let mut received = String::new();
    /// client.read_to_string(&mut received).await?;
    /// assert_eq!(received, ping);
    /// assert!(summary.is_clean());
    /// # Ok(()) }
    /// ```
    pub async fn run(
        self,
        server: Command,
        client_input: impl AsyncRead + Unpin,
        client_output: impl AsyncWrite + Unpin + Send + 'static,
        stop: impl Future<Output = io::Result<()>>,
    ) -> Result<Summary, RelayError> {
        let (mut server, server_input, server_output) = ServerProcess::start(server)?;
        let catalogue = Catalogue::new(self.profile, self.strict, self.listener);
        let router = SharedRouter::new(Router::new(catalogue));
        let (to_client, mut client_writer) = spawn_writer(client_output);
        let (to_server, _server_writer) = spawn_writer(server_input);
        let pump = Pump::new(router.clone(), to_client, &to_server);
        let mut server_reader = tokio::spawn(pump.clone().read_server(server_output));

        let mut cause = Cause::SideEnded;
        let relayed = tokio::select! {
            () = pump.clone().watch() => Ok(()),
            read = pump.read_client(client_input) => read,
            joined = &mut server_reader => joined.map_err(io::Error::other)?,
            _ = server.wait() => Ok(()),
            _ = &mut client_writer => Ok(()),
            stopped = stop => {
                stopped?;
                cause = Cause::Stopped;
                Ok(())
            }
        };

        // This closes the server's input once all is written to it, which asks the server to end.
        drop(to_server);
        let status = wait_while_it_answers(&mut server, &router, cause).await;
        server.end().await;
        if !client_writer.is_finished() {
            let patience = match cause {
                Cause::SideEnded => DRAIN_TIME,
                Cause::Stopped => GRACE,
            };
            // A client that no longer reads loses the rest.
            _ = timeout(patience, client_writer).await;
        }
        relayed?;
        Ok(Summary {
            server_failure: status.filter(|status| !status.success()),
            unanswered_calls: match cause {
                Cause::SideEnded => router.lock().unanswered_calls(),
                Cause::Stopped => 0,
            },
        })
    }
}

/// The server's status, if it ends by itself. It gets more time while it keeps answering calls.
async fn wait_while_it_answers(
    server: &mut ServerProcess,
    router: &SharedRouter,
    cause: Cause,
) -> Option<ExitStatus> {
    loop {
        let unanswered_before = router.lock().unanswered_calls();
        if let Ok(status) = timeout(GRACE, server.wait()).await {
            return status.ok();
        }
        if cause == Cause::Stopped || router.lock().unanswered_calls() == unanswered_before {
            return None;
        }
    }
}

impl fmt::Debug for Proxy {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter
            .debug_struct("Proxy")
            .field("profile", &self.profile.name())
            .field("strict", &self.strict)
            .finish_non_exhaustive()
    }
}
