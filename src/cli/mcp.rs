//! The tools of a live MCP server, as an input.

use anyhow::Result;
use schemalect::InputKind;
use schemalect_project::{Input, Source};
use serde_json::json;

use super::endpoint::block_on;

/// `server` is a URL or a command line. Either may hold a secret, so reports use the name that the
/// server gives itself.
pub fn load(server: &str) -> Result<Input> {
    let listed = block_on(async { Ok(schemalect_relay::list_tools(server).await?) })?;
    let server_name = listed.server_name.as_deref().unwrap_or("server");
    let slug = server_name.replace(|letter: char| !letter.is_ascii_alphanumeric(), "-");
    let text = format!("{:#}", json!({"tools": listed.tools}));
    let mut input = Input::of(
        Source::new(format!("mcp-{slug}").into(), text)?,
        format!("mcp-{slug}").into(),
        Some(InputKind::Tools),
    )?;
    input.arguments = vec!["--mcp".to_owned(), "SERVER".to_owned()];
    Ok(input)
}
