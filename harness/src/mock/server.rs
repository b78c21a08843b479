//! The mock as an HTTP server, which sends streams in real timed chunks.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::time::Duration;

use futures_util::{StreamExt, stream};
use http_body_util::combinators::UnsyncBoxBody;
use http_body_util::{BodyExt, Full, StreamBody};
use hyper::body::{Bytes, Frame, Incoming};
use hyper::{Request, Response};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncBufReadExt, AsyncReadExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::task::{JoinHandle, JoinSet};

use super::{MAX_REQUEST_BYTES, Mock, MockRequest, MockResponse};

/// How long a client may take over a request's head, and again over its body.
const PATIENCE: Duration = Duration::from_secs(30);
const ACCEPT_RETRY_PAUSE: Duration = Duration::from_millis(50);
const MAX_REQUEST_LINE_BYTES: u64 = 8192;

type BoxedError = Box<dyn std::error::Error + Send + Sync>;
type Body = UnsyncBoxBody<Bytes, Infallible>;

/// A running mock. It stops when this is dropped.
#[derive(Debug)]
pub struct Server {
    address: SocketAddr,
    task: JoinHandle<()>,
}

impl Mock {
    /// Serves on a free port of loopback.
    ///
    /// ```
    /// # #[tokio::main] async fn main() -> Result<(), Box<dyn std::error::Error>> {
    /// use schemalect_harness::mock::{Mock, Step};
    /// use schemalect_providers::Profile;
    /// use schemalect_providers::client::{Client, Output};
    /// use serde_json::json;
    ///
    /// let profile = Profile::built_in("openai")?;
    /// let mock = Mock::new(profile.clone());
    /// let server = mock.play(Step::value(json!({"age": 7}))).start().await?;
    ///
    /// let client = Client::new(profile, "mock").base_url(server.url()).api_key("any");
    /// let schema = json!({"type": "object", "properties": {"age": {"type": "integer"}}});
    /// let generated = client.generate_object(&Output::raw(&schema), "How old?").await?;
    /// assert_eq!(generated.value, json!({"age": 7}));
    /// # Ok(()) }
    /// ```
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
            tokio::time::sleep(ACCEPT_RETRY_PAUSE).await;
            continue;
        };
        // Forget the connections that have ended.
        while connections.try_join_next().is_some() {}
        _ = socket.set_nodelay(true);
        connections.spawn(serve(socket, mock.clone()));
    }
}

async fn serve(socket: TcpStream, mock: Mock) -> Result<(), BoxedError> {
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
    let service = hyper::service::service_fn(|request| handle(&mock, request));
    Ok(http.serve_connection(socket, service).await?)
}

async fn handle(mock: &Mock, request: Request<Incoming>) -> Result<Response<Body>, BoxedError> {
    let (head, incoming) = request.into_parts();
    let body = tokio::time::timeout(PATIENCE, read_body(incoming)).await??;
    let headers = text_headers(&head.headers);
    let response = mock.respond(MockRequest {
        method: head.method.as_str(),
        path: head.uri.path_and_query().map_or("/", |path| path.as_str()),
        headers: &headers,
        body: &body,
    });

    let mut builder = Response::builder().status(response.status);
    for (name, value) in &response.headers {
        builder = builder.header(*name, value);
    }
    Ok(builder.body(timed_body(response))?)
}

/// Stops once the body is past the limit, which is enough for the mock to refuse it.
async fn read_body(mut incoming: Incoming) -> Result<Vec<u8>, hyper::Error> {
    let mut body = Vec::new();
    while body.len() <= MAX_REQUEST_BYTES
        && let Some(frame) = incoming.frame().await
    {
        if let Some(data) = frame?.data_ref() {
            body.extend_from_slice(data);
        }
    }
    Ok(body)
}

fn timed_body(mut response: MockResponse) -> Body {
    if response.chunks.len() == 1 && !response.stalls {
        return Full::new(response.chunks.remove(0).into()).boxed_unsync();
    }
    let pause = response.pause;
    let frames = stream::iter(response.chunks)
        .enumerate()
        .then(move |(index, chunk)| async move {
            if index > 0 && !pause.is_zero() {
                tokio::time::sleep(pause).await;
            }
            Ok(Frame::data(Bytes::from(chunk)))
        });
    if response.stalls {
        StreamBody::new(frames.chain(stream::pending())).boxed_unsync()
    } else {
        StreamBody::new(frames).boxed_unsync()
    }
}

/// A value that is not ASCII is neither a key nor a version, and is left out.
pub(super) fn text_headers(headers: &hyper::HeaderMap) -> Vec<(&str, &str)> {
    let as_text = headers
        .iter()
        .filter_map(|(name, value)| Some((name.as_str(), value.to_str().ok()?)));
    as_text.collect()
}
