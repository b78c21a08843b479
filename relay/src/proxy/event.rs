//! What the proxy tells its caller, while it runs and at the end.

use std::process::ExitStatus;

use schemalect_normalizer::{Change, Repair, ToolsetError};

pub(super) type Listener = Box<dyn Fn(Event) + Send>;

/// Something that the proxy did to a list of tools or to a call.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Event<'a> {
    /// A tool without a name is left out of the list.
    NamelessTool,
    /// A tool whose schema cannot be read is left out of the list.
    ToolLeftOut(&'a ToolsetError),
    /// The list as a whole does not suit the provider, as with too many tools. It is still served.
    ListUnfit(&'a ToolsetError),
    /// A tool is renamed, or is no longer strict.
    ToolChanged {
        /// The server's name for the tool.
        tool: &'a str,
        /// What was changed.
        change: &'a Change,
    },
    /// A call goes on to the server.
    CallPassed {
        /// The server's name for the tool.
        tool: &'a str,
        /// What was mended in its arguments, if anything.
        repairs: &'a [Repair],
        /// The constraints that could not be checked, if any.
        unchecked: &'a [Change],
    },
}

/// How a run of the proxy ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Summary {
    /// The server's status, if it ended by itself and without success.
    pub server_failure: Option<ExitStatus>,
    /// How many calls got no answer. None are counted if the proxy was told to stop.
    pub unanswered_calls: usize,
}

impl Summary {
    /// Whether the server did not fail, and left no call unanswered.
    pub fn is_clean(&self) -> bool {
        self.server_failure.is_none() && self.unanswered_calls == 0
    }
}
