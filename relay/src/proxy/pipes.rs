//! Carries lines between the client and the server, in bounded memory and without deadlock.
//!
//! Each side has a reader, and a writer with a queue. A reader may have only so many lines in the
//! queues. At that quota it stops reading, so a fast side is slowed to the pace of the other.

use std::io;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::sync::{OwnedSemaphorePermit, Semaphore, mpsc};
use tokio::task::JoinHandle;
use tokio::time::{Instant, sleep};

use super::DRAIN_TIME;
use super::message::{Outgoing, Side};
use super::router::Router;
use crate::RelayError;
use crate::lines::read_line;

const READ_BUFFER_BYTES: usize = 64 << 10;
/// How many lines one reader may have in the queues.
const QUOTA: usize = 256;
const WATCH_INTERVAL: Duration = Duration::from_secs(1);
const POLL_INTERVAL: Duration = Duration::from_millis(10);

/// The one router that both readers use.
#[derive(Clone)]
pub(super) struct SharedRouter {
    router: Arc<Mutex<Router>>,
}

impl SharedRouter {
    pub fn new(router: Router) -> Self {
        SharedRouter {
            router: Arc::new(Mutex::new(router)),
        }
    }

    pub fn lock(&self) -> MutexGuard<'_, Router> {
        self.router.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A line that waits to be written.
pub(super) struct Queued {
    line: Vec<u8>,
    /// A place in the reader's quota, which is freed when all that came of one line is written.
    _place: Option<Arc<OwnedSemaphorePermit>>,
}

type Queue = mpsc::UnboundedSender<Queued>;

/// Starts a task that writes what is queued. It closes `output` when the queue is dropped.
pub(super) fn spawn_writer(
    mut output: impl AsyncWrite + Unpin + Send + 'static,
) -> (Queue, JoinHandle<io::Result<()>>) {
    let (queue, mut receiver) = mpsc::unbounded_channel::<Queued>();
    let task = tokio::spawn(async move {
        while let Some(queued) = receiver.recv().await {
            output.write_all(&queued.line).await?;
            output.flush().await?;
        }
        output.shutdown().await
    });
    (queue, task)
}

/// Reads one side's lines, and queues what the router makes of them.
#[derive(Clone)]
pub(super) struct Pump {
    router: SharedRouter,
    to_client: Queue,
    /// Weak, so that the server's input can be closed while its output is still being read.
    to_server: mpsc::WeakUnboundedSender<Queued>,
}

impl Pump {
    pub fn new(router: SharedRouter, to_client: Queue, to_server: &Queue) -> Self {
        Pump {
            router,
            to_client,
            to_server: to_server.downgrade(),
        }
    }

    /// Reads the client to its end. Calls that still wait for the list of tools then get time to
    /// go through.
    pub async fn read_client(self, input: impl AsyncRead + Unpin) -> Result<(), RelayError> {
        self.read(Side::Client, input).await?;
        let deadline = Instant::now() + DRAIN_TIME;
        while self.router.lock().has_waiting_calls() && Instant::now() < deadline {
            sleep(POLL_INTERVAL).await;
        }
        Ok(())
    }

    pub async fn read_server(self, output: impl AsyncRead + Unpin) -> Result<(), RelayError> {
        self.read(Side::Server, output).await
    }

    /// Fails the calls that have waited too long for the list of tools. It never ends.
    pub async fn watch(self) {
        loop {
            sleep(WATCH_INTERVAL).await;
            for Outgoing { line, .. } in self
                .router
                .lock()
                .give_up_if_late(std::time::Instant::now())
            {
                _ = self.to_client.send(Queued { line, _place: None });
            }
        }
    }

    async fn read(&self, from: Side, pipe: impl AsyncRead + Unpin) -> Result<(), RelayError> {
        let mut pipe = BufReader::with_capacity(READ_BUFFER_BYTES, pipe);
        let quota = Arc::new(Semaphore::new(QUOTA));
        while let Some(line) = read_line(&mut pipe).await? {
            self.forward(from, line, &quota).await;
        }
        Ok(())
    }

    async fn forward(&self, from: Side, line: Vec<u8>, quota: &Arc<Semaphore>) {
        let place = Arc::clone(quota).acquire_owned().await;
        let place = Arc::new(place.expect("the quota is never closed"));
        // Taken before routing: once the router lets the last waiting call go, the server's input
        // could otherwise be closed before that call is queued.
        let to_server = self.to_server.upgrade();
        // Held until all is queued, so that a new call cannot overtake those that had to wait.
        let mut router = self.router.lock();
        for Outgoing { to, line } in router.route(from, line) {
            // The server's reader must not wait for the server to read. The server may itself be
            // waiting to be read, and neither would go on.
            let holds_place = from == Side::Client || to == Side::Client;
            let place = holds_place.then(|| Arc::clone(&place));
            let queue = match to {
                Side::Client => Some(&self.to_client),
                Side::Server => to_server.as_ref(),
            };
            if let Some(queue) = queue {
                // This fails if that side has gone away, which `Proxy::run` notices by itself.
                _ = queue.send(Queued {
                    line,
                    _place: place,
                });
            }
        }
    }
}
