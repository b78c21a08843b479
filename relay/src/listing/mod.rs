//! The tools of a live MCP server, through all pages and in both eras of the protocol.

mod http;
mod redaction;
mod server;
mod session;

use std::collections::HashSet;

use serde_json::{Value, json};

pub use server::McpServer;

use crate::RelayError;
use session::{Failure, Session};

/// What a server offers.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ServerTools {
    /// The name that the server gives itself, if it gives one.
    pub server_name: Option<String>,
    /// Its tools as it wrote them, with `name`, `inputSchema` and so on.
    pub tools: Vec<Value>,
}

/// Lists the tools of a server.
///
/// Its URL, command, variables or headers may hold a token, so an error quotes only the host or the program.
///
/// ```
/// # #[tokio::main] async fn main() {
/// use schemalect_relay::{McpServer, list_tools};
///
/// let listed = list_tools(&McpServer::new("no-such-server --token s3cr3t-t0ken")).await;
/// let message = listed.unwrap_err().to_string();
/// assert!(message.contains("no-such-server") && !message.contains("s3cr3t"));
/// # }
/// ```
pub async fn list_tools(server: &McpServer) -> Result<ServerTools, RelayError> {
    let reason = match tokio::time::timeout(server.timeout, list(server)).await {
        Ok(Ok(listed)) => return Ok(listed),
        Ok(Err(failure)) => redaction::redacted(&failure.to_string(), server),
        Err(_) => format!("it did not answer in {} seconds", server.timeout.as_secs()),
    };
    Err(RelayError::Listing { reason })
}

async fn list(server: &McpServer) -> Result<ServerTools, Failure> {
    let (mut session, server_name) = Session::begin(server).await?;
    let tools = all_pages(&mut session).await;
    session.close().await;
    Ok(ServerTools {
        server_name,
        tools: tools?,
    })
}

async fn all_pages(session: &mut Session) -> Result<Vec<Value>, Failure> {
    let mut tools: Vec<Value> = Vec::new();
    let mut cursors = HashSet::new();
    let mut params = json!({});
    loop {
        // The empty string is a cursor like any other, but some servers mean "no more" by it.
        let may_be_over = params["cursor"] == "";
        let mut page = match session.ask("tools/list", params).await {
            Err(Failure::RefusedParams(_)) if may_be_over => return Ok(tools),
            page => page?,
        };
        let Some(Value::Array(listed)) = page.get_mut("tools").map(Value::take) else {
            return Err(Failure::Other(
                "its answer has no list of `tools`".to_owned(),
            ));
        };
        if may_be_over && listed.first().is_none_or(|first| tools.contains(first)) {
            return Ok(tools);
        }
        tools.extend(listed);
        let cursor = &page["nextCursor"];
        if cursor.is_null() || (may_be_over && cursor == "") {
            return Ok(tools);
        }
        if !cursors.insert(cursor.to_string()) {
            return Err(Failure::Other("its pages go round in a circle".to_owned()));
        }
        params = json!({"cursor": cursor});
    }
}
