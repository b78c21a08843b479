//! From the upstream's response to the app's.
//!
//! A body is read only as the app takes it, so a slow app slows the upstream, and one that leaves
//! drops the upstream's connection.

use futures_util::stream;
use http_body_util::{BodyExt, StreamBody};
use hyper::Response;
use hyper::body::{Bytes, Frame};
use hyper::header::{CONTENT_ENCODING, CONTENT_LENGTH, CONTENT_TYPE};
use schemalect_providers::Wire;
use schemalect_providers::intercept::{NOTES_HEADER, Note, Refusal, ReplyMapper, notes_header};
use schemalect_providers::rewrite::Mapping;

use super::refuse;
use super::upstream::no_answer;
use super::witness::Witness;
use crate::server::{Body, BoxedError, whole_body};

/// The upstream's response, with the way back for it.
pub(super) struct Answer {
    pub response: Response<reqwest::Body>,
    pub mapping: Option<Mapping>,
    pub wire: Wire,
}

/// A body on its way.
struct Flow {
    /// `None` once it has ended.
    body: Option<reqwest::Body>,
    mapper: Option<ReplyMapper>,
    notes: Vec<Note>,
    witness: Witness,
    wire: Wire,
}

impl Answer {
    pub async fn into_response(self, mut witness: Witness) -> Response<Body> {
        let (mut head, body) = self.response.into_parts();
        let content_type = head
            .headers
            .get(CONTENT_TYPE)
            .and_then(|value| value.to_str().ok());
        let content_type = content_type.unwrap_or_default();
        witness.see_response(head.status.as_u16(), content_type);
        let mapping = self.mapping.filter(|_| head.status.is_success());
        let mapper = mapping.map(|mapping| mapping.reply(content_type));
        let is_whole = mapper.as_ref().is_some_and(|mapper| !mapper.is_stream());
        if mapper.is_some() {
            if head
                .headers
                .get(CONTENT_ENCODING)
                .is_some_and(|coding| coding != "identity")
            {
                let message = "the upstream compressed its reply, though it was asked not to";
                return refuse(Refusal::new(self.wire, 502, message), &witness);
            }
            head.headers.remove(CONTENT_LENGTH);
        }
        let mut flow = Flow {
            body: Some(body),
            mapper,
            notes: Vec::new(),
            witness,
            wire: self.wire,
        };
        if !is_whole {
            return Response::from_parts(head, flow.into_body());
        }
        // A whole reply comes out of its mapper at once.
        match flow.next().await {
            Ok(bytes) => {
                if let Some(Ok(notes)) = notes_header(&flow.notes).map(TryInto::try_into) {
                    head.headers.insert(NOTES_HEADER, notes);
                }
                Response::from_parts(head, whole_body(bytes.unwrap_or_default()))
            }
            Err(refusal) => refuse(refusal, &flow.witness),
        }
    }
}

impl Flow {
    /// The next bytes for the app.
    async fn next(&mut self) -> Result<Option<Bytes>, Refusal> {
        while let Some(body) = &mut self.body {
            let Some(frame) = body.frame().await else {
                return Ok(self.end());
            };
            let frame = frame.map_err(|error| no_answer(self.wire, error))?;
            let mut bytes = frame.into_data().unwrap_or_default();
            self.witness.see_bytes(&bytes);
            if let Some(mapper) = &mut self.mapper {
                let mapped = mapper.push(&bytes);
                bytes = mapped
                    .map_err(|error| Refusal::new(self.wire, 502, error))?
                    .into();
            }
            if !bytes.is_empty() {
                return Ok(Some(bytes));
            }
        }
        Ok(None)
    }

    fn end(&mut self) -> Option<Bytes> {
        self.body = None;
        let end = self.mapper.take()?.finish();
        self.witness.note_all(&end.notes);
        self.notes = end.notes;
        Some(end.bytes.into())
    }

    /// A failure breaks the app's connection, as the upstream's was broken.
    fn into_body(self) -> Body {
        let frames = stream::try_unfold(self, async |mut flow| match flow.next().await {
            Ok(bytes) => Ok(bytes.map(|bytes| (Frame::data(bytes), flow))),
            Err(refusal) => {
                flow.witness.note(format!("broke off: {}", refusal.message));
                Err(BoxedError::from(refusal.message))
            }
        });
        StreamBody::new(frames).boxed_unsync()
    }
}

/// An SDK leaves at a stream's last event, perhaps before the upstream has ended its body.
impl Drop for Flow {
    fn drop(&mut self) {
        if self.mapper.as_ref().is_some_and(ReplyMapper::is_stream) {
            self.end();
        }
    }
}
