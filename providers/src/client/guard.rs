//! The deadline and the cancellation of one call.

use std::time::Duration;

use tokio::time::Instant;

use super::{CallError, CallErrorKind, CancellationToken, Client};

/// A year. A timeout of `Duration::MAX` would overflow the clock.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

/// Ends a call's work when it is cancelled or out of time.
#[derive(Clone)]
pub(super) struct Guard {
    pub deadline: Instant,
    pub cancel: CancellationToken,
}

impl Guard {
    /// Runs `work` until it ends, the call is cancelled, or the deadline passes.
    pub async fn run<T>(
        &self,
        work: impl Future<Output = Result<T, CallError>>,
    ) -> Result<T, CallError> {
        tokio::select! {
            biased;
            () = self.cancel.cancelled() => {
                Err(CallError::new(CallErrorKind::Cancelled, "the call was cancelled"))
            }
            () = tokio::time::sleep_until(self.deadline) => {
                self.cancel.cancel();
                Err(CallError::new(CallErrorKind::Timeout, "the time allowed for the call ran out"))
            }
            result = work => result,
        }
    }
}

impl Client {
    /// Starts the clock for one call. Running out of time does not cancel the caller's token.
    pub(super) fn guard(&self, cancel: &CancellationToken) -> Guard {
        Guard {
            deadline: Instant::now() + self.timeout.min(LONGEST_TIMEOUT),
            cancel: cancel.child_token(),
        }
    }
}
