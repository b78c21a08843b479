//! An HTTP server around a function, for the gateway and the mock.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use http_body_util::BodyExt;
use http_body_util::combinators::UnsyncBoxBody;
use hyper::body::{Bytes, Incoming};
use hyper::{Request, Response};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::{TcpListener, TcpSocket, TcpStream};
use tokio::task::{JoinHandle, JoinSet};

/// How long a client may take over a request's head, and pause within its body.
const PATIENCE: Duration = Duration::from_secs(30);
const ACCEPT_RETRY_PAUSE: Duration = Duration::from_millis(50);
const MAX_REQUEST_LINE_BYTES: u64 = 8192;
/// How many connections may wait to be accepted.
const BACKLOG: u32 = 4096;

/// An error that ends a connection.
pub type BoxedError = Box<dyn std::error::Error + Send + Sync>;
/// The body of a response.
pub type Body = UnsyncBoxBody<Bytes, BoxedError>;

/// What answers a server's requests.
pub trait Handler: Clone + Send + Sync + 'static {
    /// Answers one. The work is dropped if the client leaves.
    fn handle(
        &self,
        request: Request<Incoming>,
        peer: IpAddr,
    ) -> impl Future<Output = Result<Response<Body>, BoxedError>> + Send;
}

/// A running server. It stops when this is dropped.
#[derive(Debug)]
pub struct Server {
    address: SocketAddr,
    task: JoinHandle<()>,
}

impl Server {
    /// Serves on an address, within the current Tokio runtime.
    pub fn start(address: SocketAddr, handler: impl Handler) -> std::io::Result<Server> {
        let socket = if address.is_ipv4() {
            TcpSocket::new_v4()?
        } else {
            TcpSocket::new_v6()?
        };
        // On Windows this would let another program take the port over.
        socket.set_reuseaddr(cfg!(unix))?;
        socket.bind(address)?;
        let listener = socket.listen(BACKLOG)?;
        Ok(Server {
            address: listener.local_addr()?,
            task: tokio::spawn(accept(listener, handler)),
        })
    }

    /// The base URL, without a path.
    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.task.abort();
    }
}

async fn accept(listener: TcpListener, handler: impl Handler) {
    let mut connections = JoinSet::new();
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            // Most likely no file descriptor is free, until a connection ends.
            tokio::time::sleep(ACCEPT_RETRY_PAUSE).await;
            continue;
        };
        // Forget the connections that have ended.
        while connections.try_join_next().is_some() {}
        _ = socket.set_nodelay(true);
        connections.spawn(serve(socket, handler.clone()));
    }
}

async fn serve(socket: TcpStream, handler: impl Handler) -> Result<(), BoxedError> {
    let peer = socket.peer_addr()?.ip();
    let (reader, writer) = socket.into_split();
    let mut reader = BufReader::new(reader);
    let mut request_line = String::new();
    let mut limited = (&mut reader).take(MAX_REQUEST_LINE_BYTES);
    tokio::time::timeout(PATIENCE, limited.read_line(&mut request_line)).await??;
    // Scrubbed recordings have paths such as `/projects/<PROJECT>/`, which hyper would refuse.
    let request_line = std::io::Cursor::new(request_line.replace('<', "%3C").replace('>', "%3E"));
    let socket = TokioIo::new(tokio::io::join(request_line.chain(reader), writer));

    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    let service = hyper::service::service_fn(|request| handler.handle(request, peer));
    Ok(http.serve_connection(socket, service).await?)
}

/// Reads a request's body. It stops once that is past the limit, which is enough to refuse it.
pub async fn read_body(mut incoming: Incoming, limit: usize) -> Result<Vec<u8>, BoxedError> {
    let mut body = Vec::new();
    while body.len() <= limit
        && let Some(frame) = tokio::time::timeout(PATIENCE, incoming.frame()).await?
    {
        if let Some(data) = frame?.data_ref() {
            body.extend_from_slice(data);
        }
    }
    Ok(body)
}

/// A body that is all there.
pub fn whole_body(bytes: impl Into<Bytes>) -> Body {
    let body = http_body_util::Full::new(bytes.into());
    body.map_err(|never| match never {}).boxed_unsync()
}
