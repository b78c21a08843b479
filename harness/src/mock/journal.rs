//! The latest requests, in bounded memory.

use std::collections::VecDeque;

use serde::Serialize;
use serde_json::Value;

const MAX_REQUESTS: usize = 1000;
const MAX_BYTES: usize = 16 << 20;

/// A request that the mock got. Headers and queries are not kept, since they hold keys.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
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
    entries: VecDeque<Entry>,
    /// The sum of the entries' sizes.
    bytes: usize,
}

/// A request as it came. Its body is parsed only if someone asks for the journal.
struct Entry {
    path: String,
    body: Vec<u8>,
    status: u16,
}

impl Entry {
    fn size(&self) -> usize {
        self.path.len() + self.body.len()
    }
}

impl Journal {
    pub fn add(&mut self, path: &str, body: &[u8], status: u16) {
        let entry = Entry {
            path: path.to_owned(),
            body: body.to_vec(),
            status,
        };
        self.bytes += entry.size();
        self.entries.push_back(entry);
        while (self.entries.len() > MAX_REQUESTS || self.bytes > MAX_BYTES)
            && let Some(oldest) = self.entries.pop_front()
        {
            self.bytes -= oldest.size();
        }
    }

    pub fn list(&self) -> Vec<Seen> {
        let seen = |entry: &Entry| Seen {
            path: entry.path.clone(),
            body: serde_json::from_slice(&entry.body).unwrap_or(Value::Null),
            status: entry.status,
        };
        self.entries.iter().map(seen).collect()
    }
}
