//! One HTTP response while it arrives, and its recording.

use std::future::poll_fn;
use std::task::{Context, Poll, ready};

use bytes::Bytes;
use futures_util::StreamExt;
use futures_util::stream::{self, BoxStream};
use reqwest::Response;
use reqwest::header::HeaderMap;

use super::guard::Guard;
use super::http::transport_error;
use super::{CallError, CallErrorKind, Client};
use crate::wire::{Framing, RecordedRequest, RecordedResponse, Recording, Reply, ReplyReader};

/// How much of a failed response's body is read.
const MAX_ERROR_BYTES: usize = 1 << 20;

/// What one step of reading came to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Progress {
    /// Something has arrived, and more may follow.
    More,
    /// Everything has arrived.
    Ended,
}

/// One response while it arrives.
pub(super) struct Turn {
    client: Client,
    status: u16,
    framing: Framing,
    /// It holds the read that is under way, so a caller that stops waiting loses nothing.
    body: BoxStream<'static, Result<Bytes, CallError>>,
    reader: ReplyReader,
    /// Set if anyone records.
    tape: Option<Tape>,
}

/// What a recording will be made of.
struct Tape {
    request: RecordedRequest,
    /// Empty if the response has none.
    content_type: String,
    received: Vec<u8>,
}

impl Turn {
    /// Starts to read a response. One whose status is a failure is read into an error.
    pub async fn start(
        client: Client,
        guard: Guard,
        response: Response,
        recorded: Option<RecordedRequest>,
    ) -> Result<Turn, CallError> {
        let status = response.status();
        let headers = response.headers();
        let content_type = header(headers, "content-type")
            .unwrap_or_default()
            .to_owned();
        let framing = Framing::of(&content_type);
        let failure_headers = if status.is_success() {
            None
        } else {
            Some(headers.clone())
        };
        let mut turn = Turn {
            reader: ReplyReader::new(client.wire, framing).with_profile(&client.profile),
            client,
            status: status.as_u16(),
            framing,
            body: guarded_body(response, guard),
            tape: recorded.map(|request| Tape {
                request,
                content_type,
                received: Vec::new(),
            }),
        };
        let Some(headers) = failure_headers else {
            return Ok(turn);
        };
        let mut body = Vec::new();
        while body.len() < MAX_ERROR_BYTES
            && let Some(bytes) = poll_fn(|context| turn.poll_chunk(context)).await?
        {
            body.extend_from_slice(&bytes);
        }
        let error = CallError::from_response(Some(&turn.client.profile), turn.status, &body)
            .with_hints(|name| header(&headers, name));
        Err(turn.client.redacted(error))
    }

    /// The reply so far.
    pub fn reply(&self) -> &Reply {
        self.reader.reply()
    }

    /// The next bytes, or `None` at the end.
    fn poll_chunk(&mut self, context: &mut Context<'_>) -> Poll<Result<Option<Bytes>, CallError>> {
        let chunk = ready!(self.body.poll_next_unpin(context)).transpose()?;
        if let (Some(tape), Some(bytes)) = (&mut self.tape, &chunk) {
            tape.received.extend_from_slice(bytes);
        }
        Poll::Ready(Ok(chunk))
    }

    /// Reads the next bytes into the reply.
    pub fn poll_advance(&mut self, context: &mut Context<'_>) -> Poll<Result<Progress, CallError>> {
        let progress = match ready!(self.poll_chunk(context)) {
            Ok(Some(bytes)) => self.reader.push(&bytes).map(|()| Progress::More),
            Ok(None) => Ok(Progress::Ended),
            Err(error) => Err(error),
        };
        Poll::Ready(progress.map_err(|mut error| {
            // A stream that breaks has given a part of the reply, so it counts as cut short.
            if error.kind == CallErrorKind::Transport && self.framing != Framing::Whole {
                error = self
                    .reader
                    .truncated(&format!("the stream broke: {}", error.message));
            }
            self.client.redacted(error)
        }))
    }

    pub async fn advance(&mut self) -> Result<Progress, CallError> {
        poll_fn(|context| self.poll_advance(context)).await
    }

    /// The whole reply, once the response has ended.
    pub fn finish(&mut self) -> Result<Reply, CallError> {
        self.reader
            .finish()
            .map_err(|error| self.client.redacted(error))
    }

    pub async fn read_to_end(&mut self) -> Result<Reply, CallError> {
        while self.advance().await? == Progress::More {}
        self.finish()
    }

    /// The reply, unless it was refused, cut short or malformed.
    pub fn usable(&self, reply: Reply) -> Result<Reply, CallError> {
        match reply.failure() {
            Some(error) => Err(self.client.redacted(error)),
            None => Ok(reply),
        }
    }

    /// The exchange without the key.
    fn recording(&self, tape: Tape) -> serde_json::Result<Recording> {
        let recording = Recording {
            provider: self.client.profile.name().to_owned(),
            wire: self.client.wire.to_string(),
            model: Some(self.client.model.clone()),
            request: tape.request,
            response: RecordedResponse {
                content_type: Some(tape.content_type),
                status: self.status,
                ..RecordedResponse::default()
            },
            ..Recording::default()
        };
        self.client.secrets().record(recording, tape.received)
    }
}

/// However a response ends, what came of it is recorded.
impl Drop for Turn {
    fn drop(&mut self) {
        // Redacting can break the JSON, as when the key is the digits of a number. Then there is
        // no recording that is safe to hand out, and no caller to tell.
        if let Some(tape) = self.tape.take()
            && let Some(recorder) = &self.client.recorder
            && let Ok(recording) = self.recording(tape)
        {
            recorder(recording);
        }
    }
}

/// The chunks of a response's body, until the call is cancelled or out of time.
fn guarded_body(response: Response, guard: Guard) -> BoxStream<'static, Result<Bytes, CallError>> {
    let chunks = stream::try_unfold((response, guard), |(mut response, guard)| async move {
        let read = async { response.chunk().await.map_err(transport_error) };
        let chunk = guard.run(read).await?;
        Ok(chunk.map(|bytes| (bytes, (response, guard))))
    });
    chunks.boxed()
}

fn header<'h>(headers: &'h HeaderMap, name: &str) -> Option<&'h str> {
    headers.get(name)?.to_str().ok()
}
