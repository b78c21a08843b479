//! One run of one case: its exchanges, each sent once and inspected.

use std::sync::atomic::Ordering;
use std::sync::mpsc;
use std::time::Instant;

use schemalect_providers::wire::{
    CallError, CallErrorKind, Choice, Ending, Recording, Reply, Request, WireRequest,
};
use serde::Serialize;

use super::inspect::{is_busy, quoted_body};
use super::{Blame, Check, Finding, Suite, inspect};

/// A model that says nothing still spends a few tokens on ending.
const TOKENS_OF_SILENCE: u64 = 4;

/// A request with its response, and what was found in it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Exchange {
    /// Both, without the key. The status is 0 if no response came.
    #[serde(flatten)]
    pub recording: Recording,
    /// From sending the request to the response's last byte.
    pub latency_ms: u64,
    /// The reply, if it could be read to its ending.
    #[serde(skip)]
    pub(super) reply: Option<Reply>,
    #[serde(skip)]
    pub(super) is_streamed: bool,
    #[serde(skip)]
    answer_tokens: Option<u64>,
    /// Why the client would give no answer.
    #[serde(skip)]
    pub(super) failure: Option<CallError>,
    #[serde(skip)]
    pub(super) findings: Vec<Finding>,
}

impl Exchange {
    fn take_response(&mut self, recording: Recording, suite: &Suite) {
        let inspection = inspect(&recording, suite.wire(), Some(suite.profile()));
        let reading = inspection.reading;
        self.findings = inspection.findings;
        self.findings
            .extend(suite.reused_id(inspection.reply_id, &recording.request.body));
        if recording.response.status == 200 {
            suite.has_answered.store(true, Ordering::Relaxed);
            // An error that the bytes alone do not explain is the connection's.
            if let Some(error) = &self.failure
                && !reading.is_whole
                && reading
                    .failure
                    .is_some_and(|known| known.message != error.message)
            {
                self.findings = vec![Finding::new(
                    Check::Readable,
                    "a whole response",
                    &error.message,
                )];
            }
        }
        self.reply = reading.is_whole.then_some(reading.reply);
        self.answer_tokens = inspection.answer_tokens;
        self.recording = recording;
    }

    /// Whether a rate limit or our own timeout came in place of a reply.
    pub(super) fn is_unanswered(&self) -> bool {
        let is_late = |error: &CallError| error.kind == CallErrorKind::Timeout;
        is_busy(self.recording.response.status) || self.failure.as_ref().is_some_and(is_late)
    }

    /// The status and the body, or what came in their place.
    pub(super) fn response_in_words(&self) -> String {
        match (self.recording.response.status, &self.failure) {
            (0, Some(error)) => error.message.clone(),
            (status, _) => format!("{status} {}", quoted_body(&self.recording.response)),
        }
    }
}

/// Why a case ends before its last step.
pub(super) enum Stop {
    /// The profile says that the provider has no such thing.
    NotOffered,
    /// The user's schema cannot be sent, for this reason.
    Unusable(String),
    /// A finding says why.
    Found,
    /// No case can be run, as without a key, or the user has given up.
    Fatal(CallError),
}

impl From<CallError> for Stop {
    fn from(error: CallError) -> Self {
        Stop::Fatal(error)
    }
}

pub(super) struct Trial<'s> {
    pub suite: &'s Suite,
    /// Whether the case's requests ask for a stream.
    pub is_streamed: bool,
    pub exchanges: Vec<Exchange>,
    /// How often the case has been run before.
    round: u64,
}

impl<'s> Trial<'s> {
    pub fn new(suite: &'s Suite, round: u64) -> Self {
        Trial {
            suite,
            is_streamed: false,
            exchanges: Vec::new(),
            round,
        }
    }

    /// The request as it is sent, with the user's settings.
    pub fn outgoing(&self, request: &Request) -> WireRequest {
        self.suite.outgoing(
            Request {
                stream: self.is_streamed,
                ..request.clone()
            },
            self.round,
        )
    }

    /// Ends the case if the profile objects to a request of it.
    pub fn needs_offer(&self, request: &Request) -> Result<(), Stop> {
        if self.suite.offers(Request {
            stream: self.is_streamed,
            ..request.clone()
        }) {
            Ok(())
        } else {
            Err(Stop::NotOffered)
        }
    }

    /// Forces a call where the provider can, so that less rests on the model.
    pub fn force_if_offered(&self, request: &mut Request, choice: Choice) {
        request.choice = choice;
        if self.needs_offer(request).is_err() {
            request.choice = Choice::Auto;
        }
    }

    /// Sends a request once. Whether its status is the right one is for the caller to say.
    pub async fn exchange(&mut self, outgoing: &WireRequest) -> Result<&mut Exchange, CallError> {
        let (recorder, recorded) = mpsc::channel();
        let client = self
            .suite
            .client
            .clone()
            .record(move |recording| _ = recorder.send(recording));
        let started = Instant::now();
        let sent = tokio::select! {
            biased;
            () = self.suite.cancel.cancelled() => Err(CallError::new(CallErrorKind::Cancelled, "the run was stopped")),
            sent = client.send(outgoing) => sent,
        };
        let latency_ms = started.elapsed().as_millis() as u64;
        let failure = sent.err();
        let recording = recorded.try_recv().ok();
        if let Some(error) = &failure
            && self.suite.is_fatal(error, recording.is_some())
        {
            return Err(error.clone());
        }
        let mut exchange = Exchange {
            recording: Recording::default(),
            latency_ms,
            reply: None,
            is_streamed: self.is_streamed,
            answer_tokens: None,
            failure,
            findings: Vec::new(),
        };
        if let Some(recording) = recording {
            exchange.take_response(recording, self.suite);
        } else {
            exchange.recording.wire = client.spoken_wire().to_string();
            exchange.recording.request.path.clone_from(&outgoing.path);
            exchange.recording.request.body = outgoing.body.clone();
        }
        if let Some(error) = exchange
            .failure
            .as_ref()
            .filter(|_| exchange.is_unanswered())
        {
            // What is missing from a response that we did not wait for is no fault of it.
            let finding = Finding::new(Check::Status, "a whole reply", error);
            exchange.findings = vec![finding.blaming(Blame::Undecided)];
        }
        self.exchanges.push(exchange);
        Ok(self.exchanges.last_mut().expect("it was just added"))
    }

    /// The reply to a sound request, however it ended. A refusal of the request fails `if_refused`.
    pub async fn reply(&mut self, request: &Request, if_refused: Check) -> Result<Reply, Stop> {
        let outgoing = self.outgoing(request);
        let exchange = self.exchange(&outgoing).await?;
        if exchange.is_unanswered() {
            return Err(Stop::Found);
        }
        let check = match exchange.recording.response.status {
            0 => Check::Status,
            400 | 422 => if_refused,
            400..500 => Check::Status,
            _ => return exchange.reply.clone().ok_or(Stop::Found),
        };
        let finding = Finding::new(check, 200, exchange.response_in_words());
        exchange.findings.insert(0, finding);
        Err(Stop::Found)
    }

    /// The same for a case that shows nothing unless the model finishes.
    pub async fn answer(&mut self, request: &Request) -> Result<Reply, Stop> {
        let reply = self.reply(request, Check::Status).await?;
        let is_empty = reply.text.trim().is_empty() && reply.calls.is_empty();
        let blame = match reply.ending {
            Some(Ending::Complete) if is_empty => return Err(self.found_empty()),
            Some(Ending::Complete) => return Ok(reply),
            Some(Ending::Truncated | Ending::Refused) => Blame::Model,
            _ => Blame::Undecided,
        };
        let got = format!("the ending {:?}", reply.reason);
        self.add(Finding::new(Check::Answered, "a finished answer", got).blaming(blame));
        Err(Stop::Found)
    }

    fn found_empty(&mut self) -> Stop {
        let tokens = self.exchanges.last().and_then(|last| last.answer_tokens);
        let finding = |got| Finding::new(Check::EmptyReply, "a text or a call", got);
        self.add(match tokens.filter(|&count| count > TOKENS_OF_SILENCE) {
            Some(count) => finding(format!("neither, though {count} tokens were written")),
            None => finding("neither".to_owned()).blaming(Blame::Undecided),
        });
        Stop::Found
    }

    /// Adds a finding to the last exchange.
    pub fn add(&mut self, finding: Finding) {
        let last = self
            .exchanges
            .last_mut()
            .expect("a finding comes after an exchange");
        last.findings.push(finding);
    }

    /// Whether the last exchange fails one of these checks.
    pub fn has_failed(&self, checks: &[Check]) -> bool {
        let mut findings = self
            .exchanges
            .last()
            .into_iter()
            .flat_map(|last| &last.findings);
        findings.any(|finding| checks.contains(&finding.check))
    }
}
