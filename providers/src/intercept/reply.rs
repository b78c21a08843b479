//! Taking the bytes of a successful reply back.

use schemalect_normalizer::{MAX_REPLY_BYTES, parse_value};
use serde_json::Value;

use super::{Note, frames, lines, server_events};
use crate::rewrite::{Event, EventMapper, Mapping};
use crate::wire::Framing;

/// Takes one reply back, from pieces of any size. What needs no change keeps its bytes.
#[derive(Debug)]
pub struct ReplyMapper {
    mapping: Mapping,
    framing: Framing,
    /// The whole body, or the start of the next event.
    held: Vec<u8>,
    /// How much of that is known to hold no end of an event.
    searched: usize,
    stream: Stream,
}

/// What is left when a reply has ended.
#[derive(Debug)]
#[non_exhaustive]
pub struct ReplyEnd {
    /// The last bytes of a stream, or a whole body.
    pub bytes: Vec<u8>,
    /// The faults and repairs of its values.
    pub notes: Vec<Note>,
}

/// A body, or one event of a stream, is past the limit.
#[derive(Clone, Copy, Debug, thiserror::Error)]
#[error("the reply is past the limit of {MAX_REPLY_BYTES} bytes")]
pub struct TooLong;

/// The events of a stream, whatever frames them.
#[derive(Debug)]
pub(super) struct Stream {
    /// `None` once the stream has ended.
    mapper: Option<EventMapper>,
    notes: Vec<Note>,
    /// Whether its frames hold the events of another wire, as `InvokeModel`'s do.
    pub is_chunked: bool,
    /// How its server-sent events end their lines. Some SDKs cut a stream only at their provider's ending.
    pub line_end: &'static str,
}

/// What goes out in place of one event.
#[derive(Default)]
pub(super) struct Mapped {
    pub before: Vec<Event>,
    /// The event's data, if that has changed.
    pub data: Option<Value>,
}

impl Stream {
    pub fn map(&mut self, name: &str, data: &str) -> Mapped {
        let Some(mapper) = self
            .mapper
            .as_mut()
            .filter(|_| data.trim_start().starts_with('{'))
        else {
            return Mapped::default();
        };
        let written = match parse_value(data) {
            Ok(written) => written,
            Err(cause) => {
                if self.notes.is_empty() {
                    self.notes.push(Note::unread(cause));
                }
                return Mapped::default();
            }
        };
        let mut before = mapper.push(Event {
            name: name.to_owned(),
            data: written.clone(),
        });
        let data = before
            .pop()
            .map(|event| event.data)
            .filter(|data| *data != written);
        Mapped { before, data }
    }

    /// Gives the events with what was still open.
    pub fn end(&mut self) -> Vec<Event> {
        let Some(end) = self.mapper.take().map(EventMapper::finish) else {
            return Vec::new();
        };
        self.notes.extend(Note::of_readings(end.readings));
        end.events
    }
}

impl Mapping {
    /// Starts to take back the bytes of a reply with this content type.
    pub fn reply(&self, content_type: &str) -> ReplyMapper {
        ReplyMapper {
            mapping: self.clone(),
            framing: Framing::of(&content_type.to_ascii_lowercase()),
            held: Vec::new(),
            searched: 0,
            stream: Stream {
                mapper: Some(self.events()),
                notes: Vec::new(),
                is_chunked: false,
                line_end: "\n",
            },
        }
    }
}

impl ReplyMapper {
    /// Whether anything comes out before the end.
    pub fn is_stream(&self) -> bool {
        self.framing != Framing::Whole
    }

    /// Takes the next bytes, and gives those that can go out.
    pub fn push(&mut self, bytes: &[u8]) -> Result<Vec<u8>, TooLong> {
        self.held.extend_from_slice(bytes);
        let mut out = Vec::new();
        let mut rest = &self.held[..];
        while let Some(length) = match self.framing {
            Framing::Whole => None,
            Framing::Events => server_events::first_length(rest, self.searched),
            Framing::Frames => frames::first_length(rest),
            Framing::Lines => lines::first_length(rest, self.searched),
        } {
            let (event, after) = rest.split_at(length);
            match self.framing {
                Framing::Frames => frames::map(event, &mut self.stream, &mut out),
                Framing::Lines => lines::map(event, &mut self.stream, &mut out),
                _ => server_events::map(event, &mut self.stream, &mut out),
            }
            (rest, self.searched) = (after, 0);
        }
        self.searched = rest.len();
        self.held.drain(..self.held.len() - self.searched);
        if self.held.len() > MAX_REPLY_BYTES {
            Err(TooLong)
        } else {
            Ok(out)
        }
    }

    /// Ends the reply.
    pub fn finish(mut self) -> ReplyEnd {
        let mut bytes = Vec::new();
        match self.framing {
            Framing::Whole => return self.whole(),
            Framing::Events => server_events::finish(&self.held, &mut self.stream, &mut bytes),
            Framing::Lines => lines::finish(&self.held, &mut self.stream, &mut bytes),
            Framing::Frames => frames::finish(&self.held, &mut self.stream, &mut bytes),
        }
        ReplyEnd {
            bytes,
            notes: self.stream.notes,
        }
    }

    fn whole(mut self) -> ReplyEnd {
        // Some servers send a stream under no content type, or under that of JSON.
        if ["data:", "event:", ":"]
            .iter()
            .any(|start| self.held.starts_with(start.as_bytes()))
        {
            (self.framing, self.searched) = (Framing::Events, 0);
            let events = self.push(&[]).unwrap_or_default();
            let end = self.finish();
            return ReplyEnd {
                bytes: [events, end.bytes].concat(),
                ..end
            };
        }
        let written = match parse_value(&String::from_utf8_lossy(&self.held)) {
            Ok(written) => written,
            Err(cause) => {
                return ReplyEnd {
                    bytes: self.held,
                    notes: vec![Note::unread(cause)],
                };
            }
        };
        let mut reply = written.clone();
        let notes = Note::of_readings(self.mapping.restore(&mut reply));
        let bytes = if reply == written {
            self.held
        } else {
            reply.to_string().into_bytes()
        };
        ReplyEnd { bytes, notes }
    }
}
