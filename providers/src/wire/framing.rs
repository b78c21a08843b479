//! From the bytes of a response to a reply: one JSON body, or a stream in one of three framings.

use aws_smithy_eventstream::frame::{DecodedFrame, MessageFrameDecoder};
use schemalect_normalizer::MAX_REPLY_BYTES;
use serde_json::{Value, json};
use sse_core::{SseDecoder, SseEvent};

use super::json::{items, text};
use super::{CallError, CallErrorKind, Ending, Reader, Reply, chunk};
use crate::{Profile, Wire};

/// How a response's body is cut into events.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Framing {
    /// One JSON value, or a JSON array of events.
    Whole,
    /// Server-sent events.
    Events,
    /// AWS's binary event stream.
    Frames,
    /// A JSON value on each line.
    Lines,
}

impl Framing {
    /// The framing that a content type names.
    pub fn of(content_type: &str) -> Self {
        let named = [Framing::Events, Framing::Frames, Framing::Lines]
            .into_iter()
            .find(|framing| content_type.starts_with(framing.content_type()));
        named.unwrap_or(Framing::Whole)
    }

    /// Its content type.
    pub fn content_type(self) -> &'static str {
        match self {
            Framing::Whole => "application/json",
            Framing::Events => "text/event-stream",
            Framing::Frames => "application/vnd.amazon.eventstream",
            Framing::Lines => "application/x-ndjson",
        }
    }
}

/// A stream spends many bytes on each token, so it may be longer than the reply that it carries.
const MAX_STREAM_BYTES: usize = 8 * MAX_REPLY_BYTES;
/// How much of an event stream's end is kept, to look there for an error outside any event.
const TAIL_BYTES: usize = 4096;
/// The length of an id that we make up. Nine letters and digits suit every provider's rule.
const CALL_ID_LENGTH: usize = 9;

/// A whole body, or an event of a stream, as it came.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SeenEvent {
    /// The name that its framing gives it, if any.
    pub name: Option<String>,
    /// Its JSON. Chat's `[DONE]`, and an event with no data, are strings.
    pub data: Value,
}

/// Reads a successful response from pieces of any size.
pub struct ReplyReader {
    framing: Framing,
    /// Whose phrases tell the kind of an error.
    profile: Option<Profile>,
    reader: Box<dyn Reader>,
    reply: Reply,
    events: SseDecoder,
    frames: MessageFrameDecoder,
    /// The whole body, an unfinished frame or line, or the tail of an event stream.
    held: Vec<u8>,
    received_bytes: usize,
    /// Set if the caller wants to judge the events too.
    seen: Option<Vec<SeenEvent>>,
}

/// What was received is left out, since a provider may quote the key in it.
impl std::fmt::Debug for ReplyReader {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter
            .debug_struct("ReplyReader")
            .field("framing", &self.framing)
            .field("received_bytes", &self.received_bytes)
            .finish_non_exhaustive()
    }
}

impl ReplyReader {
    /// A reader for one response.
    pub fn new(wire: Wire, framing: Framing) -> Self {
        let events =
            SseDecoder::with_limit(std::num::NonZeroUsize::MIN.saturating_add(MAX_REPLY_BYTES));
        ReplyReader {
            framing,
            profile: None,
            reader: wire.reader(framing),
            reply: Reply::default(),
            events,
            frames: MessageFrameDecoder::new(),
            held: Vec::new(),
            received_bytes: 0,
            seen: None,
        }
    }

    /// Tells the kind of an error by this profile's phrases, and not by those of all built-in ones.
    pub fn with_profile(self, profile: &Profile) -> Self {
        ReplyReader {
            profile: Some(profile.clone()),
            ..self
        }
    }

    /// Keeps each event, for [`take_events`](Self::take_events).
    pub(super) fn keeping_events(self) -> Self {
        ReplyReader {
            seen: Some(Vec::new()),
            ..self
        }
    }

    pub(super) fn take_events(&mut self) -> Vec<SeenEvent> {
        self.seen.take().unwrap_or_default()
    }

    fn keep(&mut self, name: Option<&str>, data: &Value) {
        if let Some(seen) = &mut self.seen {
            seen.push(SeenEvent {
                name: name.map(str::to_owned),
                data: data.clone(),
            });
        }
    }

    /// The reply so far. Its text and its calls' arguments only ever grow.
    pub fn reply(&self) -> &Reply {
        &self.reply
    }

    /// Takes the next bytes. An error inside the response ends it.
    pub fn push(&mut self, bytes: &[u8]) -> Result<(), CallError> {
        self.received_bytes += bytes.len();
        self.held.extend_from_slice(bytes);
        self.check_size()?;
        match self.framing {
            Framing::Whole => Ok(()),
            Framing::Events => self.read_server_events(bytes),
            Framing::Lines => match bytes.iter().rposition(|&byte| byte == b'\n') {
                Some(last_break) => self.read_lines(self.held.len() - bytes.len() + last_break),
                None => Ok(()),
            },
            Framing::Frames => {
                let mut held = std::mem::take(&mut self.held);
                let unread = self.read_frames(&held)?.len();
                held.drain(..held.len() - unread);
                self.held = held;
                Ok(())
            }
        }
    }

    fn check_size(&self) -> Result<(), CallError> {
        let arguments = self
            .reply
            .calls
            .last()
            .map_or(0, |call| call.arguments.len());
        let in_memory = self.held.len() + self.reply.text.len() + arguments;
        if self.received_bytes > MAX_STREAM_BYTES || in_memory > MAX_REPLY_BYTES {
            return Err(self.truncated(&format!(
                "the response is past the limit of {MAX_REPLY_BYTES} bytes, \
                 or {MAX_STREAM_BYTES} on the wire"
            )));
        }
        Ok(())
    }

    fn read_server_events(&mut self, mut bytes: &[u8]) -> Result<(), CallError> {
        if self.held.len() > 2 * TAIL_BYTES {
            self.held.drain(..self.held.len() - TAIL_BYTES);
        }
        while let Some(event) = self.events.next(&mut bytes) {
            let SseEvent::Message(message) = event.map_err(not_the_wire_format)? else {
                continue;
            };
            // An event with no name has this one by the standard.
            let name = Some(&*message.event).filter(|&name| name != "message");
            match message.data.trim() {
                "" => self.keep(name, &"".into()),
                "[DONE]" => {
                    self.keep(name, &"[DONE]".into());
                    self.reply.ending.get_or_insert(Ending::Complete);
                }
                _ => {
                    let event = parse(message.data.as_bytes())?;
                    if message.event == "error" {
                        return Err(self.error_in(&event));
                    }
                    self.read_event(name, &event)?;
                }
            }
        }
        Ok(())
    }

    /// Reads the lines in the first `length` bytes that are held.
    fn read_lines(&mut self, length: usize) -> Result<(), CallError> {
        let whole: Vec<u8> = self.held.drain(..length).collect();
        let mut lines = whole
            .split(|&byte| byte == b'\n')
            .filter(|line| !line.trim_ascii().is_empty());
        lines.try_for_each(|line| self.read_event(None, &parse(line)?))
    }

    /// Reads each whole frame, and gives the bytes that are left.
    fn read_frames<'b>(&mut self, mut bytes: &'b [u8]) -> Result<&'b [u8], CallError> {
        while let DecodedFrame::Complete(frame) = self
            .frames
            .decode_frame(&mut bytes)
            .map_err(not_the_wire_format)?
        {
            let header = |name: &str| {
                let mut headers = frame.headers().iter();
                let header = headers.find(|header| header.name().as_str() == name)?;
                Some(header.value().as_string().ok()?.as_str())
            };
            if let Some(kind) = header(":exception-type").or(header(":error-code")) {
                // An exception has its message in a JSON payload, and an error in a header.
                let payload = parse(frame.payload()).unwrap_or(Value::Null);
                let message = payload["message"].as_str().or(header(":error-message"));
                return Err(self.error_in(&json!({"type": kind, "message": message})));
            }
            let name = header(":event-type");
            if name == Some(chunk::EVENT_TYPE) {
                let inner = chunk::unwrap(frame.payload())
                    .ok_or_else(|| not_the_wire_format("a chunk has no `bytes` in base64"))?;
                let event = parse(&inner)?;
                self.read_event(event["type"].as_str(), &event)?;
            } else {
                self.read_event(name, &parse(frame.payload())?)?;
            }
        }
        Ok(bytes)
    }

    fn read_event(&mut self, name: Option<&str>, event: &Value) -> Result<(), CallError> {
        if error_holder(event).is_some() || event["type"] == "error" || event["object"] == "error" {
            return Err(self.error_in(event));
        }
        self.keep(name, event);
        self.reader.read(event, &mut self.reply);
        Ok(())
    }

    /// The error that an event reports, with the text so far unless it quotes the model itself.
    fn error_in(&self, event: &Value) -> CallError {
        let error = CallError::from_json(
            self.profile.as_ref(),
            None,
            error_holder(event).unwrap_or(event),
        );
        if error.raw.is_empty() {
            error.with_raw(&self.reply.text)
        } else {
            error
        }
    }

    /// Ends the response. One that stops before the provider's ending is an error.
    pub fn finish(&mut self) -> Result<Reply, CallError> {
        self.read_rest()?;
        self.reader.finish(&mut self.reply);
        if let Some(error) = error_field(&self.held) {
            return Err(self.error_in(&error));
        }
        if self.reply.ending.is_none() {
            if self.framing != Framing::Whole {
                return Err(self.truncated("the stream closed before its ending"));
            }
            if self.reply == Reply::default() {
                return Err(not_the_wire_format(
                    "the response holds no reply in this wire format",
                ));
            }
            self.reply.ending = Some(Ending::Complete);
        }
        let mut reply = std::mem::take(&mut self.reply);
        reply.settle_ending();
        for call in reply.calls.iter_mut().filter(|call| call.id.is_empty()) {
            call.id = std::iter::repeat_with(fastrand::alphanumeric)
                .take(CALL_ID_LENGTH)
                .collect();
        }
        Ok(reply)
    }

    /// Reads what had to wait for the end of the response.
    fn read_rest(&mut self) -> Result<(), CallError> {
        match self.framing {
            Framing::Whole => {
                let body = parse(&std::mem::take(&mut self.held))?;
                if !body.is_array() {
                    return self.read_event(None, &body);
                }
                for event in items(&body) {
                    self.read_event(None, event)?;
                }
                Ok(())
            }
            // The last event may lack its blank line. If it was cut and is no JSON, the missing
            // ending is the better error.
            Framing::Events | Framing::Lines => match self.push(b"\n\n") {
                Err(error) if error.kind == CallErrorKind::Transport => Ok(()),
                result => result,
            },
            Framing::Frames => Ok(()),
        }
    }

    /// The error for a reply that was cut short, with the text so far.
    pub(crate) fn truncated(&self, why: &str) -> CallError {
        CallError::new(CallErrorKind::Truncated, why).with_raw(&self.reply.text)
    }
}

/// The part of an event that has an `error` member, if one does.
fn error_holder(event: &Value) -> Option<&Value> {
    [
        event,
        &event["response"],
        &event["choices"][0],
        &event["x_groq"],
    ]
    .into_iter()
    .find(|part| part["error"].is_object() || !text(&part["error"]).is_empty())
}

/// Older llama.cpp servers send a line `error: {...}`, which a reader of events skips.
fn error_field(tail: &[u8]) -> Option<Value> {
    String::from_utf8_lossy(tail)
        .lines()
        .find_map(|line| parse(line.strip_prefix("error:")?.as_bytes()).ok())
}

fn parse(bytes: &[u8]) -> Result<Value, CallError> {
    serde_json::from_slice(bytes)
        .map_err(|error| not_the_wire_format(format!("the response is not JSON: {error}")))
}

fn not_the_wire_format(cause: impl ToString) -> CallError {
    CallError::new(CallErrorKind::Transport, cause)
}
