//! The report of a run.

use schemalect_providers::Wire;
use schemalect_providers::wire::Recording;
use serde::Serialize;
use strum::VariantArray;

use super::cases::Sought;
use super::{Case, Exchange, Finding, Suite};

/// The version of the report's JSON.
pub(super) const FORMAT: u32 = 1;

/// How a case came out, over all its runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, strum::Display)]
#[serde(rename_all = "kebab-case")]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Status {
    /// Nothing was found but what is allowed.
    Passed,
    /// Something was found that fails nothing: the model's, undecided, or rare enough.
    Doubtful,
    /// Too few of its runs passed.
    Failed,
    /// The same, but it is no worse than in the baseline.
    Known,
    /// The profile says that the provider has no such thing.
    NotOffered,
    /// The run was stopped before it, its schema cannot be sent, or only rate limits and timeouts came.
    NotRun,
}

/// One check that a case failed, with the first time that it did.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Cause {
    /// What was found then.
    #[serde(flatten)]
    pub finding: Finding,
    /// In how many of the case's runs.
    pub count: usize,
    /// Whether it fails the run.
    pub fails: bool,
    /// Whether it is new or more frequent, if the run has a baseline.
    pub worse: bool,
    /// Where it was found.
    pub exchange: Exchange,
}

/// What the runs of one case showed.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CaseResult {
    /// The case's name.
    pub name: String,
    /// How it came out.
    pub status: Status,
    /// The runs that the endpoint answered.
    pub runs: usize,
    /// Those of them with no finding that counts.
    pub passed: usize,
    /// The further runs, which ended in a rate limit or a timeout.
    pub unanswered: usize,
    /// Of each exchange.
    pub latencies_ms: Vec<u64>,
    /// What was found.
    pub causes: Vec<Cause>,
    /// Why its schema cannot be sent, if that is so.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub error: Option<String>,
    #[serde(skip)]
    seeks: Option<Sought>,
    #[serde(skip)]
    whole: Sight,
    #[serde(skip)]
    streamed: Sight,
}

/// What one way of asking has shown of what a case seeks.
#[derive(Clone, Copy, Debug, PartialEq)]
enum Sight {
    NotAsked,
    Missed,
    Seen,
}

impl CaseResult {
    pub(super) fn new(case: &Case) -> Self {
        CaseResult {
            name: case.name.clone(),
            status: Status::NotRun,
            runs: 0,
            passed: 0,
            unanswered: 0,
            latencies_ms: Vec::new(),
            causes: Vec::new(),
            error: None,
            seeks: case.seeks(),
            whole: Sight::NotAsked,
            streamed: Sight::NotAsked,
        }
    }

    pub(super) fn mark_not_offered(&mut self) {
        self.status = Status::NotOffered;
    }

    /// Adds one run.
    pub(super) fn add(&mut self, exchanges: Vec<Exchange>, suite: &Suite) {
        let settings = &suite.settings;
        let mut found = Vec::new();
        for exchange in &exchanges {
            self.latencies_ms.push(exchange.latency_ms);
            self.look_for_sought(exchange);
            for mut finding in exchange.findings.iter().cloned() {
                finding.excuse(Some(suite.profile()), &settings.allowed);
                if !found.iter().any(|known| is_same_cause(known, &finding)) {
                    self.count(&finding, exchange);
                    found.push(finding);
                }
            }
        }
        let has_failed = found.iter().any(|finding| finding.counts(&settings.denied));
        if has_failed || !exchanges.iter().any(Exchange::is_unanswered) {
            self.runs += 1;
            self.passed += usize::from(!has_failed);
        } else {
            self.unanswered += 1;
        }
        self.status = if self.runs == 0 {
            Status::NotRun
        } else if share(self.passed, self.runs) < settings.min_rate {
            Status::Failed
        } else if self.causes.iter().all(|cause| cause.finding.allowed) {
            Status::Passed
        } else {
            Status::Doubtful
        };
        for cause in &mut self.causes {
            cause.fails = self.status == Status::Failed && cause.finding.counts(&settings.denied);
        }
    }

    fn look_for_sought(&mut self, exchange: &Exchange) {
        let sight = if exchange.is_streamed {
            &mut self.streamed
        } else {
            &mut self.whole
        };
        match (self.seeks, &exchange.reply) {
            (Some(sought), Some(reply)) if sought.is_in(reply) => *sight = Sight::Seen,
            _ if *sight == Sight::NotAsked => *sight = Sight::Missed,
            _ => {}
        }
    }

    fn count(&mut self, finding: &Finding, exchange: &Exchange) {
        match self
            .causes
            .iter_mut()
            .find(|cause| is_same_cause(&cause.finding, finding))
        {
            Some(cause) => cause.count += 1,
            None => self.causes.push(Cause {
                finding: finding.clone(),
                count: 1,
                fails: false,
                worse: false,
                exchange: exchange.clone(),
            }),
        }
    }
}

fn is_same_cause(first: &Finding, second: &Finding) -> bool {
    first.kind() == second.kind() && first.allowed == second.allowed
}

pub(super) fn share(part: usize, whole: usize) -> f64 {
    part as f64 / whole.max(1) as f64
}

/// What a run says of the endpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Verdict {
    /// Nothing fails it.
    Passed,
    /// Something does.
    Failed,
    /// Nothing fails it so far, but too little was checked to say that it passed.
    Incomplete,
}

/// The report of a run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Run {
    format: u32,
    /// The profile's name.
    pub target: String,
    /// The model's name.
    pub model: String,
    /// The wire format.
    pub wire: Wire,
    /// Whether it was stopped before its end.
    pub stopped: bool,
    /// One for each case, in their order.
    pub cells: Vec<CaseResult>,
    #[serde(skip)]
    min_rate: f64,
    /// Every exchange that got a response.
    #[serde(skip)]
    pub recordings: Vec<Recording>,
}

impl Run {
    pub(super) fn new(suite: &Suite, cells: Vec<CaseResult>, recordings: Vec<Recording>) -> Self {
        Run {
            format: FORMAT,
            target: suite.profile().name().to_owned(),
            model: suite.profile().model().to_owned(),
            wire: suite.wire(),
            stopped: suite.cancel.is_cancelled(),
            cells,
            min_rate: suite.settings.min_rate,
            recordings,
        }
    }

    /// How many cases came out so.
    pub fn count(&self, status: Status) -> usize {
        self.cells
            .iter()
            .filter(|cell| cell.status == status)
            .count()
    }

    /// Whether the endpoint passed.
    pub fn verdict(&self) -> Verdict {
        if self
            .cells
            .iter()
            .flat_map(|cell| &cell.causes)
            .any(|cause| cause.fails)
        {
            Verdict::Failed
        } else if self.gap().is_some() {
            Verdict::Incomplete
        } else {
            Verdict::Passed
        }
    }

    /// Why the run has not checked all that it was to.
    pub fn gap(&self) -> Option<String> {
        let is_seldom_answered = |cell: &CaseResult| {
            cell.unanswered > 0 && share(cell.runs, cell.runs + cell.unanswered) < self.min_rate
        };
        let reason = if self.stopped {
            "it was stopped"
        } else if self.cells.iter().any(|cell| cell.error.is_some()) {
            "some schemas cannot be sent"
        } else if self.cells.iter().any(is_seldom_answered) {
            "some cases got too many rate limits or timeouts"
        } else if self.count(Status::NotOffered) == self.cells.len() {
            "the provider offers none of the cases"
        } else {
            return Sought::VARIANTS
                .iter()
                .find_map(|&sought| self.lack_of(sought));
        };
        Some(reason.to_owned())
    }

    /// Says so if cases sought this in one way of asking, and none of them saw it or failed.
    fn lack_of(&self, sought: Sought) -> Option<String> {
        let is_lacking = |sight: fn(&CaseResult) -> Sight| {
            let seekers = self.cells.iter().filter(|cell| cell.seeks == Some(sought));
            let mut asked = seekers
                .filter(|cell| sight(cell) != Sight::NotAsked)
                .peekable();
            asked.peek().is_some()
                && asked.all(|cell| {
                    sight(cell) == Sight::Missed
                        && !matches!(cell.status, Status::Failed | Status::Known)
                })
        };
        if is_lacking(|cell| cell.whole) {
            Some(format!("the model finished no {sought}"))
        } else {
            is_lacking(|cell| cell.streamed)
                .then(|| format!("the model finished no streamed {sought}"))
        }
    }
}
