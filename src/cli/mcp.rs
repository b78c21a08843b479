//! The tools of a live MCP server, through all pages and in both eras of the protocol.

use std::time::Duration;

use anyhow::{Context, Result, anyhow, ensure};
use percent_encoding::percent_decode_str;
use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientLifecycleMode, ClientServiceExt};
use rmcp::transport::streamable_http_client::StreamableHttpClientTransportConfig;
use rmcp::transport::{StreamableHttpClientTransport, TokioChildProcess};
use schemalect::InputKind;
use schemalect_project::{Input, Source};
use serde_json::json;

use super::endpoint::block_on;

/// A server that is started with `npx` may have to be installed first.
const PATIENCE: Duration = Duration::from_secs(120);

/// `server` is a URL or a command line. Either may hold a secret, so reports use the server's own name.
pub fn load(server: &str) -> Result<Input> {
    let listed = block_on(async {
        tokio::time::timeout(PATIENCE, list(server))
            .await
            .context("it did not answer in time")?
    });
    let (name, text) = listed.map_err(|error| {
        anyhow!(
            "the MCP server's tools cannot be listed: {}",
            redacted(&format!("{error:#}"), server)
        )
    })?;
    let name = name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let mut input = Input::of(
        Source::new(format!("mcp-{name}").into(), text)?,
        format!("mcp-{name}").into(),
        Some(InputKind::Tools),
    )?;
    input.arguments = vec!["--mcp".to_owned(), "SERVER".to_owned()];
    Ok(input)
}

/// An error's text without the words of a URL or a command, any of which may be a token. Libraries
/// quote the URL, and servers their arguments. Only the host or the program stays.
fn redacted(text: &str, server: &str) -> String {
    /// A shorter word is no secret, and is likely to be part of an ordinary one.
    const MIN_SECRET_LENGTH: usize = 5;
    let server = server.trim_start();
    let decoded = percent_decode_str(server).decode_utf8_lossy();
    let public = match server
        .split_once("://")
        .filter(|(scheme, _)| !scheme.contains(' '))
    {
        Some((_, rest)) => rest
            .split(['/', '?', '#'])
            .next()
            .and_then(|authority| authority.rsplit('@').next()),
        None => server
            .split_whitespace()
            .next()
            .filter(|program| !program.contains('=')),
    };
    let is_separator = |letter: char| letter.is_whitespace() || "/?&=#:@,;'\"".contains(letter);
    let public: Vec<&str> = public
        .unwrap_or_default()
        .split(is_separator)
        .chain(["https"])
        .collect();
    let mut secrets: Vec<&str> = server
        .split(is_separator)
        .chain(decoded.split(is_separator))
        .collect();
    secrets.retain(|word| word.len() >= MIN_SECRET_LENGTH && !public.contains(word));
    secrets.sort_by_key(|word| std::cmp::Reverse(word.len()));
    secrets.into_iter().fold(text.to_owned(), |text, secret| {
        text.replace(secret, "REDACTED")
    })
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
        ensure!(
            !program.contains('='),
            "no shell runs the command, so set variables with `env` before them"
        );
        let mut command = tokio::process::Command::new(program);
        command.args(arguments).kill_on_drop(true);
        let (child, _) = TokioChildProcess::builder(command)
            .process_tree_cleanup(true)
            .spawn()
            .with_context(|| format!("`{program}` cannot be started"))?;
        ().serve_with_lifecycle(child, lifecycle).await?
    };
    let name = session.peer_info().and_then(|info| {
        json!(*info)["serverInfo"]["name"]
            .as_str()
            .map(str::to_owned)
    });
    let tools = session.list_all_tools().await;
    session.cancel().await?;
    Ok((
        name.unwrap_or_else(|| "server".to_owned()),
        format!("{:#}", json!({"tools": tools?})),
    ))
}
