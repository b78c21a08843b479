//! The requests and replies that pass through a package's `fetch` or transport.

use schemalect_normalizer::Options;
use schemalect_providers::Strictness;
use schemalect_providers::intercept::{self, NOTES_HEADER, Note, Passage, notes_header};
use schemalect_providers::rewrite::Mapping;
use serde_json::json;

use super::error::ErrorKind;
use super::{BridgeError, Result, json_text, load_profile, parse_option};

/// The options of an [`Interceptor`], as Python and JavaScript pass them.
#[derive(Clone, Copy, Debug)]
pub struct InterceptOptions<'a> {
    /// The model to narrow the profile to, whatever a request names.
    pub model: Option<&'a str>,
    /// Whether every schema is enforced where it can be, whatever a request says.
    pub strict: bool,
    /// `auto`, `merge` or `distinct`.
    pub nulls: &'a str,
    /// Whether small faults of a reply are repaired.
    pub repairs: bool,
}

/// Rewrites the requests to one provider.
#[derive(Debug)]
pub struct Interceptor(intercept::Interceptor);

/// One request, read.
#[derive(Debug, Default)]
pub struct Intercepted {
    /// The status and the JSON to answer with, in place of sending it.
    pub refusal: Option<(u16, String)>,
    /// The body to send, if that is not the one that came.
    pub body: Option<String>,
    /// The JSON list of notes.
    pub notes: String,
    /// The way back, unless the reply passes as it is.
    pub way_back: Option<WayBack>,
}

/// The way back for one request's reply.
#[derive(Debug)]
pub struct WayBack(Mapping);

/// A reply that is passing.
#[derive(Debug)]
pub struct ReplyMapper(Option<intercept::ReplyMapper>);

/// The last bytes of a reply, the JSON list of its notes, and the headers to add to a whole one.
pub type ReplyEnd = (Vec<u8>, String, Vec<(String, String)>);

impl Interceptor {
    /// `target` is the name of a built-in profile, or the path of a user's.
    pub fn new(target: &str, given: InterceptOptions) -> Result<Self> {
        let profile = load_profile(target, given.model)?.with_options(Options {
            nulls: parse_option("nulls", given.nulls)?,
            repairs: given.repairs,
            ..Options::default()
        });
        let strictness = if given.strict {
            Strictness::Strict
        } else {
            Strictness::AsWritten
        };
        Ok(Interceptor(intercept::Interceptor::new(
            profile, strictness,
        )))
    }

    /// Whether a request's body has to be read.
    pub fn concerns(&self, method: &str, path: &str) -> bool {
        intercept::Interceptor::route(method, path).is_some()
    }

    /// Reads a POST. `authorization` is that header's value, or empty.
    pub fn request(&self, path: &str, body: &[u8], authorization: &str) -> Intercepted {
        let untouched = Intercepted {
            notes: notes_text(&[]),
            ..Intercepted::default()
        };
        let Some(route) = intercept::Interceptor::route("POST", path) else {
            return untouched;
        };
        match self.0.request(&route, body, authorization) {
            Passage::Refused(refusal) => Intercepted {
                refusal: Some((refusal.status, refusal.body)),
                ..untouched
            },
            Passage::Forwarded {
                body,
                mapping,
                notes,
            } => Intercepted {
                refusal: None,
                body,
                notes: notes_text(&notes),
                way_back: mapping.map(WayBack),
            },
        }
    }
}

impl WayBack {
    /// Starts on a successful reply.
    pub fn reply(&self, content_type: &str) -> ReplyMapper {
        ReplyMapper(Some(self.0.reply(content_type)))
    }
}

impl ReplyMapper {
    /// Whether anything comes out before the end.
    pub fn is_stream(&self) -> bool {
        self.0.as_ref().is_some_and(|mapper| mapper.is_stream())
    }

    /// Takes the next bytes, and gives those that can go out.
    pub fn push(&mut self, bytes: &[u8]) -> Result<Vec<u8>> {
        let mapped = self.0.as_mut().map(|mapper| mapper.push(bytes)).transpose();
        let mapped = mapped.map_err(|error| BridgeError::new(ErrorKind::Option, error))?;
        Ok(mapped.unwrap_or_default())
    }

    /// Ends the reply. A second call gives nothing.
    pub fn finish(&mut self) -> ReplyEnd {
        let Some(end) = self.0.take().map(|mapper| mapper.finish()) else {
            return (Vec::new(), notes_text(&[]), Vec::new());
        };
        let header = notes_header(&end.notes).map(|value| (NOTES_HEADER.to_owned(), value));
        (end.bytes, notes_text(&end.notes), Vec::from_iter(header))
    }
}

/// Each note with its fields, and with `text` for a log.
fn notes_text(notes: &[Note]) -> String {
    let with_text = |note: &Note| {
        let mut fields = json!(note);
        fields["text"] = note.to_string().into();
        fields
    };
    json_text(&notes.iter().map(with_text).collect::<Vec<_>>())
}
