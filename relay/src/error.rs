//! The crate's one error.

use std::ffi::OsString;
use std::io;

/// Why the proxy gave up, or a server's tools could not be listed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum RelayError {
    /// The server's program cannot be run.
    #[error("`{}` cannot be started", program.display())]
    Start {
        /// The program, without its arguments.
        program: OsString,
        /// What the system said.
        source: io::Error,
    },
    /// One side sent a line that is too long to hold.
    #[error("a message is past the limit of {limit} bytes")]
    MessageTooLong {
        /// The limit, in bytes.
        limit: u64,
    },
    /// One side cannot be read, or the wait for a stop failed.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// The server was not reached, or gave no list.
    #[error("the MCP server's tools cannot be listed: {reason}")]
    Listing {
        /// The causes, redacted. They are kept only as text, since the errors themselves may quote
        /// a token from the server's URL or command.
        reason: String,
    },
}
