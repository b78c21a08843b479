//! Stands between two programs: the MCP proxy, and listing a server's tools.
//!
//! [`Proxy`] gives an agent a server's tools in a provider's dialect, and maps each call back.
//! [`list_tools`] fetches a server's tools as they are. Neither prints anything.

mod error;
mod listing;
mod proxy;
mod redaction;

pub use error::RelayError;
pub use listing::{ServerTools, list_tools};
pub use proxy::{Event, Proxy, Summary, stop_signal};
