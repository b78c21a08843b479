//! The tools of a live MCP server, through all pages and in both eras of the protocol.

use std::time::Duration;

use anyhow::{Context, Result};
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use schemalect::InputKind;
use serde_json::json;

use super::endpoint::block_on;
use super::input::{Input, Source};

/// A server that is started with `npx` may have to be installed first.
const PATIENCE: Duration = Duration::from_secs(120);

/// `server` is a URL or a command line. Either may hold a secret, so reports use the server's own name.
pub fn load(server: &str) -> Result<Input> {
    let listed = block_on(async {
        tokio::time::timeout(PATIENCE, list(server)).await.context("it did not answer in time")?
    });
    let (name, text) = listed.context("the MCP server's tools cannot be listed")?;
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let mut input = Input::of(
        Source::new(format!("mcp-{name}").into(), text)?,
        format!("mcp-{name}").into(),
        Some(InputKind::Tools),
    )?;
    input.arguments = vec!["--mcp".to_owned(), "SERVER".to_owned()];
    Ok(input)
}

async fn list(server: &str) -> Result<(String, String)> {
    let lifecycle = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    };
    let session = if server.starts_with("http://") || server.starts_with("https://") {
        let config = StreamableHttpClientTransportConfig::with_uri(server);
        ().serve_with_lifecycle(
            StreamableHttpClientTransport::with_client(
                schemalect::client::http_client(&server.parse()?)?,
                config,
            ),
            lifecycle,
        )
        .await?
    } else {
        let words = shell_words::split(server)?;
        let (program, arguments) = words.split_first().context("the command is empty")?;
        let mut command = tokio::process::Command::new(program);
        command.args(arguments).kill_on_drop(true);
        let (child, _) = TokioChildProcess::builder(command)
            .process_tree_cleanup(true)
            .spawn()
            .with_context(|| format!("`{program}` cannot be started"))?;
        ().serve_with_lifecycle(child, lifecycle).await?
    };
    let name =
        session.peer_info().and_then(|info| json!(*info)["serverInfo"]["name"].as_str().map(str::to_owned));
    let tools = session.list_all_tools().await;
    session.cancel().await?;
    Ok((name.unwrap_or_else(|| "server".to_owned()), format!("{:#}", json!({"tools": tools?}))))
}
