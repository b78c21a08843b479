//! The mock as an HTTP server, which sends streams in real timed chunks.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Bytes, Frame};
use hyper::{Request, Response};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};

use super::{MAX_REQUEST_BYTES, Mock, MockRequest, MockResponse};

/// How long a client may take over a request's head, and again over its body.
const PATIENCE: Duration = Duration::from_secs(30);

/// A running mock. It stops when this is dropped.
#[derive(Debug)]
pub struct Server {
    address: SocketAddr,
    task: JoinHandle<()>,
}

impl Mock {
    /// Serves on a free port of loopback.
    pub async fn start(&self) -> std::io::Result<Server> {
        self.start_on(([127, 0, 0, 1], 0).into()).await
    }

    /// Serves on an address.
    pub async fn start_on(&self, address: SocketAddr) -> std::io::Result<Server> {
        let listener = TcpListener::bind(address).await?;
        Ok(Server {
            address: listener.local_addr()?,
            task: tokio::spawn(accept(listener, self.clone())),
        })
    }
}

impl Server {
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

async fn accept(listener: TcpListener, mock: Mock) {
    let mut connections = JoinSet::new();
    loop {
        let Ok((socket, _)) = listener.accept().await else {
            // Most likely no file descriptor is free, until a connection ends.
            tokio::time::sleep(Duration::from_millis(50)).await;
            continue;
        };
        while connections.try_join_next().is_some() {}
        _ = socket.set_nodelay(true);
        connections.spawn(serve(socket, mock.clone()));
    }
}

async fn serve(socket: TcpStream, mock: Mock) -> Result<(), BoxedError> {
    let (reader, writer) = socket.into_split();
    let (mut reader, mut first_line) = (BufReader::new(reader), String::new());
    tokio::time::timeout(
        PATIENCE,
        (&mut reader).take(8192).read_line(&mut first_line),
    )
    .await??;
    // Scrubbed recordings have paths such as `/projects/<PROJECT>/`, which hyper would refuse.
    let first_line = std::io::Cursor::new(first_line.replace('<', "%3C").replace('>', "%3E"));
    let socket = TokioIo::new(tokio::io::join(first_line.chain(reader), writer));
    let mut http = hyper::server::conn::http1::Builder::new();
    http.timer(TokioTimer::new()).header_read_timeout(PATIENCE);
    Ok(http
        .serve_connection(
            socket,
            hyper::service::service_fn(|request| handle(&mock, request)),
        )
        .await?)
}

type BoxedError = Box<dyn std::error::Error + Send + Sync>;

async fn handle(
    mock: &Mock,
    request: Request<hyper::body::Incoming>,
) -> Result<Response<UnsyncBoxBody<Bytes, Infallible>>, BoxedError> {
    let ((head, mut incoming), mut body) = (request.into_parts(), Vec::new());
    let read = async {
        while body.len() <= MAX_REQUEST_BYTES
            && let Some(frame) = incoming.frame().await
        {
            body.extend_from_slice(&frame?.into_data().unwrap_or_default());
        }
        Ok::<(), hyper::Error>(())
    };
    tokio::time::timeout(PATIENCE, read).await??;
    let has_key = head
        .headers
        .iter()
        .any(|(name, value)| MockRequest::is_key(name.as_str(), value.as_bytes()));
    let path = head.uri.path_and_query().map_or("/", |path| path.as_str());
    let MockResponse {
        status,
        headers,
        mut chunks,
        pause,
        stalls,
    } = mock.respond(MockRequest {
        method: head.method.as_str(),
        path,
        has_key,
        body: &body,
    });

    let response = headers.into_iter().fold(
        Response::builder().status(status),
        |response, (name, value)| response.header(name, value),
    );
    if let (1, false) = (chunks.len(), stalls) {
        return Ok(response.body(Full::new(chunks.remove(0).into()).boxed_unsync())?);
    }
    let timed = stream::iter(chunks)
        .enumerate()
        .then(move |(index, chunk)| async move {
            if index > 0 && !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            Ok(Frame::data(Bytes::from(chunk)))
        });
    Ok(response.body(
        StreamBody::new(timed.chain(stream::pending().take(usize::from(stalls)))).boxed_unsync(),
    )?)
}
