//! A scenario while it plays: which of its parts answers a request, and what is left over.

use std::collections::VecDeque;
use std::sync::Arc;

use schemalect_providers::request::{RequestBody, Utterance};
use schemalect_providers::wire::Recording;
use serde::Serialize;

use super::situation::{Situation, fingerprint, fingerprint_of_recording};
use super::user::UserShapes;
use super::{Rule, Scenario, Step, When};

/// How many unmatched requests and failures are kept.
const MAX_LISTED: usize = 100;
const MAX_QUOTED_BYTES: usize = 200;

/// How a scenario and the requests so far fall short of each other.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// The rules, recordings and steps that have answered nothing.
    pub unused: Vec<String>,
    /// The requests for which the scenario had no answer of its own, and those that were refused.
    pub unmatched: Vec<String>,
    /// What the scenario asked for, and no provider could have sent.
    pub failures: Vec<String>,
}

impl Report {
    /// Each of them in a line.
    pub fn lines(&self) -> Vec<String> {
        let kinds = [
            ("failed", &self.failures),
            ("unused", &self.unused),
            ("unmatched", &self.unmatched),
        ];
        let lines = kinds
            .into_iter()
            .flat_map(|(kind, all)| all.iter().map(move |one| format!("{kind}: {one}")));
        lines.collect()
    }
}

/// The step for one request.
pub(super) struct Cue {
    pub step: Step,
    pub source: Source,
    pub user: Arc<UserShapes>,
    /// Whether a call that no provider would send is a failure, and a fault that spoils nothing.
    pub is_checked: bool,
}

/// The part of a scenario that answers. Each is counted from 1.
#[derive(Clone, Copy, Debug, PartialEq, strum::Display)]
pub(super) enum Source {
    #[strum(to_string = "rule {0}")]
    Rule(usize),
    #[strum(to_string = "recording {0}")]
    Recording(usize),
    #[strum(to_string = "step {0}")]
    Step(usize),
    #[strum(to_string = "otherwise")]
    Otherwise,
}

#[derive(Default)]
pub(super) struct Script {
    /// Each with the number of requests that it has answered.
    rules: Vec<(Rule, usize)>,
    recordings: Vec<Recorded>,
    /// Each with its number.
    steps: VecDeque<(usize, Step)>,
    otherwise: Step,
    user: Arc<UserShapes>,
    pub is_checked: bool,
    unmatched: Vec<String>,
    failures: Vec<String>,
}

struct Recorded {
    fingerprint: Option<u64>,
    step: Step,
    is_played: bool,
}

/// A request, with all that a rule may ask of it.
pub(super) struct Asked<'r> {
    pub request: &'r RequestBody<'r>,
    pub situation: &'r Situation,
    pub model: &'r str,
    pub is_streamed: bool,
}

impl Script {
    pub fn new(scenario: Scenario, user: UserShapes) -> Self {
        let recorded = |recording: Recording| Recorded {
            fingerprint: fingerprint_of_recording(&recording),
            step: Step {
                response: Some(recording.response),
                ..Step::default()
            },
            is_played: false,
        };
        let lowered = |mut rule: Rule| {
            for text in [&mut rule.when.says, &mut rule.when.result]
                .into_iter()
                .flatten()
            {
                *text = text.to_lowercase();
            }
            (rule, 0)
        };
        Script {
            // A scenario of steps alone has its calls sent as they are.
            is_checked: !scenario.rules.is_empty() || scenario.tools.is_some(),
            rules: scenario.rules.into_iter().map(lowered).collect(),
            recordings: scenario.recordings.into_iter().map(recorded).collect(),
            steps: (1..).zip(scenario.steps).collect(),
            otherwise: scenario.otherwise,
            user: Arc::new(user),
            unmatched: Vec::new(),
            failures: Vec::new(),
        }
    }

    pub fn cue(&mut self, asked: &Asked) -> Cue {
        let found = self.by_rule(asked).or_else(|| self.by_recording(asked));
        let found = found.or_else(|| {
            self.steps
                .pop_front()
                .map(|(number, step)| (Source::Step(number), step))
        });
        let (source, step) = found.unwrap_or_else(|| {
            if self.otherwise.is_blank() {
                self.note_unmatched(asked);
            }
            (Source::Otherwise, self.otherwise.clone())
        });
        Cue {
            step,
            source,
            user: Arc::clone(&self.user),
            is_checked: self.is_checked,
        }
    }

    fn by_rule(&mut self, asked: &Asked) -> Option<(Source, Step)> {
        let user_words = asked.situation.user_words.to_lowercase();
        let user = &self.user;
        // The user's words stay the same through a tool loop, so each call so far is put down to a rule.
        let mut called: Vec<&String> = asked.situation.called.iter().collect();
        let mut has_been_played = |rule: &Rule| {
            let before = called.len();
            for call in &rule.step.calls {
                if let Some(position) = called
                    .iter()
                    .position(|name| user.is_same_tool(&call.name, name))
                {
                    called.remove(position);
                }
            }
            called.len() < before
        };
        let (number, (rule, uses)) = (1..).zip(&mut self.rules).find(|(_, (rule, uses))| {
            let may_repeat = rule.times.is_some() || rule.when.is_about_the_turn();
            rule.when.matches(asked, &user_words, user)
                && (!has_been_played(rule) || may_repeat)
                && rule.times.is_none_or(|times| *uses < times)
        })?;
        *uses += 1;
        Some((Source::Rule(number), rule.step.clone()))
    }

    /// The first unplayed recording of this request, the last played one, or else any unplayed one.
    fn by_recording(&mut self, asked: &Asked) -> Option<(Source, Step)> {
        if self.recordings.is_empty() {
            return None;
        }
        let fingerprint = Some(fingerprint(asked.request, asked.is_streamed));
        let all = || self.recordings.iter();
        let same = all()
            .position(|recorded| recorded.fingerprint == fingerprint && !recorded.is_played)
            .or_else(|| all().rposition(|recorded| recorded.fingerprint == fingerprint));
        let index = same.or_else(|| all().position(|recorded| !recorded.is_played))?;
        if same.is_none() && self.recordings[index].fingerprint.is_some() {
            self.note_unmatched(asked);
        }
        self.recordings[index].is_played = true;
        Some((
            Source::Recording(index + 1),
            self.recordings[index].step.clone(),
        ))
    }

    fn note_unmatched(&mut self, asked: &Asked) {
        let Situation {
            user_words, turn, ..
        } = asked.situation;
        if self.unmatched.len() < MAX_LISTED {
            let start = &user_words[..user_words.floor_char_boundary(MAX_QUOTED_BYTES)];
            self.unmatched.push(format!("turn {turn} after {start:?}"));
        }
    }

    pub fn note_refusal(&mut self, status: u16, words: &str) {
        if self.unmatched.len() < MAX_LISTED {
            let start = &words[..words.floor_char_boundary(MAX_QUOTED_BYTES)];
            self.unmatched
                .push(format!("refused with {status}: {start}"));
        }
    }

    /// Puts another script in its place. The failures stay, so that no later scenario hides them.
    pub fn replace(&mut self, next: Script) {
        let failures = std::mem::take(&mut self.failures);
        *self = Script { failures, ..next };
    }

    pub fn note_failure(&mut self, source: Source, cause: &str) {
        if self.failures.len() < MAX_LISTED {
            self.failures.push(format!("{source}: {cause}"));
        }
    }

    pub fn report(&self) -> Report {
        let rules = (1..).zip(&self.rules).filter(|(_, (_, uses))| *uses == 0);
        let rules =
            rules.map(|(number, (rule, _))| format!("{} ({})", Source::Rule(number), rule.when));
        let recordings = (1..)
            .zip(&self.recordings)
            .filter(|(_, recorded)| !recorded.is_played);
        let recordings = recordings.map(|(number, _)| Source::Recording(number).to_string());
        let steps = self
            .steps
            .iter()
            .map(|&(number, _)| Source::Step(number).to_string());
        Report {
            unused: rules.chain(recordings).chain(steps).collect(),
            unmatched: self.unmatched.clone(),
            failures: self.failures.clone(),
        }
    }
}

impl When {
    /// `user_words` and its own texts are in lower case.
    fn matches(&self, asked: &Asked, user_words: &str, user: &UserShapes) -> bool {
        let situation = asked.situation;
        let is_wanted = |result: &Utterance| {
            let tool = result.tool.as_deref().unwrap_or_default();
            self.result_of
                .as_ref()
                .is_none_or(|name| user.is_same_tool(name, tool))
                && self
                    .result
                    .as_ref()
                    .is_none_or(|text| result.text.to_lowercase().contains(text))
        };
        self.says
            .as_ref()
            .is_none_or(|text| user_words.contains(text))
            && self.turn.is_none_or(|turn| turn == situation.turn)
            && self
                .model
                .as_ref()
                .is_none_or(|text| asked.model.contains(text))
            && self
                .tool
                .as_ref()
                .is_none_or(|name| user.offered(name, asked.request).is_some())
            && ((self.result_of.is_none() && self.result.is_none())
                || situation.results().any(is_wanted))
            && self
                .pattern
                .as_ref()
                .is_none_or(|pattern| pattern.is_match(&situation.user_words).unwrap_or(false))
    }

    fn is_about_the_turn(&self) -> bool {
        self.turn.is_some() || self.result_of.is_some() || self.result.is_some()
    }
}

impl Step {
    /// Whether it leaves all to the mock.
    fn is_blank(&self) -> bool {
        self.text.is_none()
            && self.value.is_none()
            && self.calls.is_empty()
            && self.fault.is_none()
            && self.response.is_none()
    }
}
