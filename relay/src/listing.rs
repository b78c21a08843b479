//! The tools of a live MCP server, through all pages and in both eras of the protocol.

use std::error::Error;
use std::time::Duration;

use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt, RoleClient, RunningService};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use schemalect_providers::client::http_client;
use serde_json::{Value, json};

use crate::RelayError;
use crate::redaction::redacted;

/// A server that is started with `npx` may have to be installed first.
const PATIENCE: Duration = Duration::from_secs(120);

/// A failure whose text may hold a secret, and so must not leave this file as it is.
type Unredacted = Box<dyn Error + Send + Sync>;
type Session = RunningService<RoleClient, ()>;

/// What a server offers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ServerTools {
    /// The name that the server gives itself, if it gives one.
    pub server_name: Option<String>,
    /// Its tools as MCP writes them, with `name`, `inputSchema` and so on.
    pub tools: Vec<Value>,
}

/// Lists the tools of a server, given as an HTTP URL or as a command line. No shell runs the
/// command.
///
/// The URL or the command may hold a token, so an error quotes only the host or the program.
///
/// ```
/// # #[tokio::main] async fn main() {
/// let listed = schemalect_relay::list_tools("no-such-server --token s3cr3t-t0ken").await;
/// let message = listed.unwrap_err().to_string();
/// assert!(message.contains("no-such-server") && !message.contains("s3cr3t"));
/// # }
/// ```
pub async fn list_tools(server: &str) -> Result<ServerTools, RelayError> {
    let reason = match tokio::time::timeout(PATIENCE, list(server)).await {
        Ok(Ok(listed)) => return Ok(listed),
        Ok(Err(error)) => with_causes(&*error),
        Err(elapsed) => format!("it did not answer in time: {elapsed}"),
    };
    Err(RelayError::Listing {
        reason: redacted(&reason, server),
    })
}

async fn list(server: &str) -> Result<ServerTools, Unredacted> {
    let session = if server.starts_with("http://") || server.starts_with("https://") {
        connect(server).await?
    } else {
        launch(server).await?
    };
    let server_name = session.peer_info().and_then(|info| {
        json!(*info)["serverInfo"]["name"]
            .as_str()
            .map(str::to_owned)
    });
    // The session is closed even if the listing failed.
    let tools = session.list_all_tools().await;
    session.cancel().await?;
    Ok(ServerTools {
        server_name,
        tools: tools?.iter().map(|tool| json!(tool)).collect(),
    })
}

async fn connect(url: &str) -> Result<Session, Unredacted> {
    let transport = StreamableHttpClientTransport::with_client(
        http_client(&url.parse()?)?,
        StreamableHttpClientTransportConfig::with_uri(url),
    );
    Ok(().serve_with_lifecycle(transport, lifecycle()).await?)
}

async fn launch(command_line: &str) -> Result<Session, Unredacted> {
    let words = shell_words::split(command_line)?;
    let (program, arguments) = words.split_first().ok_or("the command is empty")?;
    if program.contains('=') {
        return Err("no shell runs the command, so set variables with `env` before them".into());
    }
    let mut command = tokio::process::Command::new(program);
    command.args(arguments).kill_on_drop(true);
    let (transport, _stderr) = TokioChildProcess::builder(command)
        .process_tree_cleanup(true)
        .spawn()
        .map_err(|source| RelayError::Start {
            program: program.into(),
            source,
        })?;
    Ok(().serve_with_lifecycle(transport, lifecycle()).await?)
}

/// Tries the newest protocol, and falls back on the last one that opens with `initialize`.
fn lifecycle() -> ClientLifecycleMode {
    ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    }
}

/// An error and its causes on one line: `outer: middle: inner`.
fn with_causes(error: &(dyn Error + 'static)) -> String {
    let chain = std::iter::successors(Some(error), |&error| error.source());
    let messages: Vec<String> = chain.map(ToString::to_string).collect();
    messages.join(": ")
}
