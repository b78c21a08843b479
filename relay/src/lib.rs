//! Stands between two programs: the gateway, the MCP proxy, and listing a server's tools.
//!
//! The [gateway] rewrites an app's requests to a provider, and maps the replies back. With the feature
//! `mcp`, `Proxy` gives an agent a server's tools in a provider's dialect and maps each call back, and
//! `list_tools` fetches a server's tools as they are. None of them prints anything.

#[cfg(feature = "mcp")]
mod error;
pub mod gateway;
#[cfg(feature = "mcp")]
mod lines;
#[cfg(feature = "mcp")]
mod listing;
#[cfg(feature = "mcp")]
mod process;
#[cfg(feature = "mcp")]
mod proxy;
// For the mock. No release promises to keep it.
#[doc(hidden)]
pub mod server;

#[cfg(feature = "mcp")]
pub use {
    error::RelayError,
    listing::{McpServer, ServerTools, list_tools},
    process::{command, stop_signal},
    proxy::{Event, Proxy, Summary},
};
