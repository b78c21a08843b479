//! Standing between an app and its provider, as bytes in and bytes out.
//!
//! The gateway, the Node package's `fetch` and the Python package's transport are shells around this.
//!
//! ```
//! use schemalect_providers::intercept::{Interceptor, Passage};
//! use schemalect_providers::{Profile, Strictness};
//!
//! let interceptor = Interceptor::new(Profile::load("openai")?, Strictness::AsWritten);
//! let body = br#"{"model": "gpt-5.4-mini", "input": "Go", "tools": [{"type": "function", "name": "web search"}]}"#;
//! let route = Interceptor::route("POST", "/v1/responses").unwrap();
//! let Passage::Forwarded { body: Some(body), mapping: Some(mapping), .. } = interceptor.request(&route, body, "") else {
//!     panic!("the tool's name is not legal")
//! };
//! assert!(body.contains("web_search"));
//!
//! let mut reply = mapping.reply("application/json");
//! reply.push(br#"{"output": [{"type": "function_call", "name": "web_search", "arguments": "{}"}]}"#)?;
//! assert!(String::from_utf8(reply.finish().bytes)?.contains("web search"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod frames;
mod lines;
mod note;
mod reply;
mod server_events;

use schemalect_normalizer::parse_value;

pub use note::{NOTES_HEADER, Note, NoteKind, notes_header};
pub use reply::{ReplyEnd, ReplyMapper, TooLong};

use crate::rewrite::{Mapping, rewrite_document};
use crate::wire::{Operation, Problem, Route};
use crate::{Assumptions, Document, DocumentError, MessagesMethod, Profile, Strictness, Wire};

/// The largest request that is rewritten, in bytes.
pub const MAX_REQUEST_BYTES: usize = 64 << 20;

/// How the `Authorization` header of a request with AWS's Signature Version 4 starts.
const SIGNATURE_SCHEME: &str = "AWS4-";

/// Rewrites the requests to one provider. It serves many threads at once.
#[derive(Clone, Debug)]
pub struct Interceptor {
    profile: Profile,
    strictness: Strictness,
}

/// What to do with a request.
#[derive(Debug)]
pub enum Passage {
    /// Send it on.
    Forwarded {
        /// The body to send; `None` for the one that came.
        body: Option<String>,
        /// The way back for a successful reply; `None` if that passes as it is.
        mapping: Option<Mapping>,
        /// What the user should know of it.
        notes: Vec<Note>,
    },
    /// Answer it with this error.
    Refused(Refusal),
}

/// An error in a wire's own form.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Refusal {
    /// The HTTP status.
    pub status: u16,
    /// The cause.
    pub message: String,
    /// The response's JSON.
    pub body: String,
}

impl Refusal {
    /// An error that says whom it is from.
    pub fn new(wire: Wire, status: u16, message: impl ToString) -> Self {
        let message = message.to_string();
        let problem = Problem::new(status, format!("schemalect: {message}"));
        let body = problem.body(wire, "").to_string();
        Refusal {
            status,
            message,
            body,
        }
    }
}

impl Interceptor {
    /// The profile's model, if it has [one](Profile::for_model), stands in for those of the requests.
    pub fn new(profile: Profile, strictness: Strictness) -> Self {
        Interceptor {
            profile,
            strictness,
        }
    }

    /// The provider.
    pub fn profile(&self) -> &Profile {
        &self.profile
    }

    /// What a request asks for, if it may hold schemas. Any other passes unread.
    pub fn route(method: &str, path: &str) -> Option<Route> {
        Route::of(method, path, Wire::ALL).filter(|route| route.operation != Operation::Models)
    }

    /// Rewrites a request's body. `authorization` is that header's value, or empty.
    pub fn request(&self, route: &Route, body: &[u8], authorization: &str) -> Passage {
        let refused =
            |status, message| Passage::Refused(Refusal::new(route.error_wire(), status, message));
        if body.len() > MAX_REQUEST_BYTES {
            return refused(
                413,
                format!("the request is past the limit of {MAX_REQUEST_BYTES} bytes"),
            );
        }
        match self.rewrite(route, body) {
            Err(error) => refused(400, with_causes(&error)),
            Ok(Passage::Forwarded { body: Some(_), .. })
                if authorization.starts_with(SIGNATURE_SCHEME) =>
            {
                let message = "the request's schemas have to be rewritten, which would break its SigV4 \
                    signature; use an API key, which boto3 sends only over HTTPS";
                refused(400, message.to_owned())
            }
            Ok(passage) => passage,
        }
    }

    fn rewrite(&self, route: &Route, body: &[u8]) -> Result<Passage, DocumentError> {
        let untouched = |notes| {
            Ok(Passage::Forwarded {
                body: None,
                mapping: None,
                notes,
            })
        };
        // It is for the provider to say what is wrong with a body that is no JSON.
        let Ok(text) = str::from_utf8(body) else {
            return untouched(vec![Note::unread("it is not UTF-8")]);
        };
        let mut document = match Document::of_request(text, route.wire) {
            Err(DocumentError::Syntax(cause)) => return untouched(vec![Note::unread(cause)]),
            document => document?,
        };
        // `InvokeModel` takes the bodies of other makers' models at the same path.
        let is_of_other_maker = route.messages_method == MessagesMethod::InvokeModel
            && !parse_value(text).is_ok_and(|body| body["anthropic_version"].is_string());
        if document.subjects.is_empty() || is_of_other_maker {
            return untouched(Vec::new());
        }
        // On Azure the path names a deployment, and the body the model.
        let profile = match document.model().or(route.model.as_deref()) {
            Some(model) if self.profile.model().is_empty() => self.profile.for_model(model),
            _ => document.narrowed(&self.profile),
        };
        let rewrite =
            |document: &Document| rewrite_document(document, route.wire, &profile, self.strictness);
        let rewritten = rewrite(&document).or_else(|_| {
            document
                .keep_tools_taken_unread(&profile, Assumptions::default().with(self.strictness));
            rewrite(&document)
        })?;
        let is_same = parse_value(text).is_ok_and(|written| written == rewritten.body);
        Ok(Passage::Forwarded {
            body: (!is_same).then(|| rewritten.body.to_string()),
            mapping: (route.operation != Operation::CountTokens).then_some(rewritten.mapping),
            notes: Note::of_closed_maps(&rewritten.compiled),
        })
    }
}

fn with_causes(error: &dyn std::error::Error) -> String {
    let causes = std::iter::successors(Some(error), |cause| cause.source());
    causes
        .map(ToString::to_string)
        .collect::<Vec<_>>()
        .join(": ")
}
