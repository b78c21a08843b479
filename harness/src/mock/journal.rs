//! The latest requests, in bounded memory.

use std::collections::VecDeque;

use serde::Serialize;
use serde_json::Value;

const MAX_REQUESTS: usize = 1000;
const MAX_BYTES: usize = 16 << 20;

/// A request that the mock got. Headers and queries are not kept, since they hold keys.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Seen {
    /// The path.
    pub path: String,
    /// The body; `null` if it is not JSON.
    pub body: Value,
    /// The status that it was answered with.
    pub status: u16,
}

#[derive(Default)]
pub(super) struct Journal {
    entries: VecDeque<(String, Vec<u8>, u16)>,
    bytes: usize,
}

impl Journal {
    pub fn add(&mut self, path: &str, body: &[u8], status: u16) {
        self.entries
            .push_back((path.to_owned(), body.to_vec(), status));
        self.bytes += path.len() + body.len();
        while self.entries.len() > MAX_REQUESTS || self.bytes > MAX_BYTES {
            self.bytes -= self
                .entries
                .pop_front()
                .map_or(self.bytes, |oldest| oldest.0.len() + oldest.1.len());
        }
    }

    pub fn list(&self) -> Vec<Seen> {
        let seen = |(path, body, status): &(String, Vec<u8>, u16)| Seen {
            path: path.clone(),
            body: serde_json::from_slice(body).unwrap_or_default(),
            status: *status,
        };
        self.entries.iter().map(seen).collect()
    }
}
