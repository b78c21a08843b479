//! From the bytes of a response to a reply: one JSON body, server-sent events, or AWS's frames.

use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use schemalect_normalizer::MAX_REPLY_BYTES;
use serde_json::{Value, json};
use sse_core::{SseDecoder, SseEvent};

use super::{CallError, CallErrorKind, Ending, Reader, Reply, items};
use crate::Wire;

/// How a response's body is cut into events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// One JSON value, or a JSON array of events.
    Whole,
    /// Server-sent events.
    Events,
    /// AWS's binary event stream.
    Frames,
}

impl Framing {
    /// The framing that a content type names.
    pub fn of(content_type: &str) -> Self {
        let named = [Framing::Events, Framing::Frames]
            .into_iter()
            .find(|own| content_type.starts_with(own.content_type()));
        named.unwrap_or(Framing::Whole)
    }

    /// Its content type.
    pub fn content_type(self) -> &'static str {
        match self {
            Framing::Whole => "application/json",
            Framing::Events => "text/event-stream",
            Framing::Frames => "application/vnd.amazon.eventstream",
        }
    }
}

/// A stream spends many bytes on each token, so it may be longer than the reply that it carries.
const MAX_STREAM_BYTES: usize = 8 * MAX_REPLY_BYTES;
/// How much of a stream's end is kept, for an error that is no event.
const TAIL_BYTES: usize = 4096;

/// Reads a successful response from pieces of any size.
pub struct ReplyReader {
    framing: Framing,
    reader: Box<dyn Reader>,
    reply: Reply,
    events: SseDecoder,
    frames: MessageFrameDecoder,
    /// The whole body, an unfinished frame, or the tail of an event stream.
    held: Vec<u8>,
    received: usize,
}

impl ReplyReader {
    /// A reader for one response.
    pub fn new(wire: Wire, framing: Framing) -> Self {
        let events =
            SseDecoder::with_limit(std::num::NonZeroUsize::MIN.saturating_add(MAX_REPLY_BYTES));
        ReplyReader {
            framing,
            reader: wire.reader(framing),
            reply: Reply::default(),
            events,
            frames: MessageFrameDecoder::new(),
            held: Vec::new(),
            received: 0,
        }
    }

    /// The reply so far. Its text and its calls' arguments only ever grow.
    pub fn reply(&self) -> &Reply {
        &self.reply
    }

    /// Takes the next bytes. An error inside the response ends it.
    pub fn push(&mut self, mut bytes: &[u8]) -> Result<(), CallError> {
        self.received += bytes.len();
        self.held.extend_from_slice(bytes);
        let gathered = self.held.len()
            + self.reply.text.len()
            + self
                .reply
                .calls
                .last()
                .map_or(0, |call| call.arguments.len());
        if self.received > MAX_STREAM_BYTES || gathered > MAX_REPLY_BYTES {
            return Err(self.cut(&format!(
                "the response is past the limit of {MAX_REPLY_BYTES} bytes, or {MAX_STREAM_BYTES} on the wire"
            )));
        }
        match self.framing {
            Framing::Whole => {}
            Framing::Events => {
                if self.held.len() > 2 * TAIL_BYTES {
                    self.held.drain(..self.held.len() - TAIL_BYTES);
                }
                while let Some(event) = self.events.next(&mut bytes) {
                    match event.map_err(|error| CallError::new(CallErrorKind::Transport, error))? {
                        SseEvent::Message(message) if message.data.trim() == "[DONE]" => {
                            self.reply.ending.get_or_insert(Ending::Complete);
                        }
                        SseEvent::Message(message) if !message.data.trim().is_empty() => {
                            self.event(&parse(message.data.as_bytes())?, message.event == "error")?;
                        }
                        _ => {}
                    }
                }
            }
            Framing::Frames => {
                let held = std::mem::take(&mut self.held);
                let rest = self.read_frames(&held)?.len();
                self.held = held;
                self.held.drain(..self.held.len() - rest);
            }
        }
        Ok(())
    }

    fn read_frames<'b>(&mut self, mut bytes: &'b [u8]) -> Result<&'b [u8], CallError> {
        while let DecodedFrame::Complete(frame) = self
            .frames
            .decode_frame(&mut bytes)
            .map_err(|error| CallError::new(CallErrorKind::Transport, error))?
        {
            let header = |name: &str| {
                let header = frame
                    .headers()
                    .iter()
                    .find(|own| own.name().as_str() == name)?;
                Some(header.value().as_string().ok()?.as_str())
            };
            match header(":exception-type").or(header(":error-code")) {
                Some(kind) => {
                    let payload = parse(frame.payload()).unwrap_or_default();
                    let message = payload["message"].as_str().or(header(":error-message"));
                    self.event(&json!({"type": kind, "message": message}), true)?;
                }
                None => self.event(&parse(frame.payload())?, false)?,
            }
        }
        Ok(bytes)
    }

    fn event(&mut self, event: &Value, is_error: bool) -> Result<(), CallError> {
        let holder = [event, &event["response"], &event["choices"][0]]
            .into_iter()
            .find(|own| own["error"].is_object() || own["error"].is_string());
        if let Some(error) = holder.or((is_error || event["type"] == "error").then_some(event)) {
            let error = CallError::from_json(None, error);
            return Err(if error.raw.is_empty() {
                error.with_raw(&self.reply.text)
            } else {
                error
            });
        }
        self.reader.read(event, &mut self.reply);
        Ok(())
    }

    /// Ends the response. One that stops before the provider's ending is an error.
    pub fn finish(&mut self) -> Result<Reply, CallError> {
        match self.framing {
            Framing::Whole => {
                let body = parse(&std::mem::take(&mut self.held))?;
                let events = if body.is_array() {
                    items(&body)
                } else {
                    std::slice::from_ref(&body)
                };
                events
                    .iter()
                    .try_for_each(|event| self.event(event, false))?;
            }
            // The last event may lack its blank line, or be cut.
            Framing::Events => self.push(b"\n\n").or_else(|error| {
                if error.kind == CallErrorKind::Transport {
                    Ok(())
                } else {
                    Err(error)
                }
            })?,
            Framing::Frames => {}
        }
        // Older llama.cpp servers send a field named `error`, which is no event.
        if let Some(error) = String::from_utf8_lossy(&self.held)
            .lines()
            .find_map(|line| parse(line.strip_prefix("error:")?.as_bytes()).ok())
        {
            self.event(&error, true)?;
        }
        match (self.reply.ending, self.framing) {
            (None, Framing::Whole) if self.reply == Reply::default() => {
                return Err(CallError::new(
                    CallErrorKind::Transport,
                    "the response holds no reply in this wire format",
                ));
            }
            (None, Framing::Whole) => self.reply.ending = Some(Ending::Complete),
            (None, _) => return Err(self.cut("the stream closed before its ending")),
            _ => {}
        }
        let mut reply = std::mem::take(&mut self.reply);
        if !reply.refusal.is_empty() {
            reply.ending = Some(Ending::Refused);
        }
        // Nine letters and digits suit every provider's rule for ids.
        for call in reply.calls.iter_mut().filter(|call| call.id.is_empty()) {
            call.id = std::iter::repeat_with(fastrand::alphanumeric)
                .take(9)
                .collect();
        }
        Ok(reply)
    }

    pub(crate) fn cut(&self, why: &str) -> CallError {
        CallError::new(CallErrorKind::Truncated, why).with_raw(&self.reply.text)
    }
}

fn parse(bytes: &[u8]) -> Result<Value, CallError> {
    serde_json::from_slice(bytes).map_err(|error| {
        CallError::new(
            CallErrorKind::Transport,
            format!("the response is not JSON: {error}"),
        )
    })
}

impl Reply {
    /// The error that its ending stands for, if it is no usable answer.
    pub fn failure(&self) -> Option<CallError> {
        let (kind, message) = match self.ending? {
            Ending::Complete | Ending::Paused => return None,
            Ending::Refused if !self.refusal.is_empty() => {
                (CallErrorKind::Refusal, self.refusal.clone())
            }
            Ending::Refused => (
                CallErrorKind::Refusal,
                format!("the reply was refused or filtered ({})", self.reason),
            ),
            Ending::Truncated => (
                CallErrorKind::Truncated,
                format!("the reply was cut short ({})", self.reason),
            ),
            Ending::Malformed => (
                CallErrorKind::BadGeneration,
                format!("the provider gave the reply up ({})", self.reason),
            ),
        };
        Some(
            CallError::new(kind, message)
                .with_raw(self.calls.last().map_or(&self.text, |call| &call.arguments)),
        )
    }
}
