//! Comparing a run with an earlier one.

use schemalect_providers::Wire;
use serde::Deserialize;

use super::check::last_key;
use super::run::{FORMAT, share};
use super::{Blame, Finding, Run, Status};

impl Run {
    /// Marks the causes that are new, or more frequent than in the baseline. No other fails the run.
    pub fn compare_with(&mut self, baseline: &Baseline) {
        for cell in &mut self.cells {
            let earlier = baseline
                .cells
                .iter()
                .find(|earlier| earlier.name == cell.name);
            for cause in &mut cell.causes {
                let before = earlier.map_or(0.0, |earlier| earlier.share_of(&cause.finding));
                cause.worse = share(cause.count, cell.runs) > before;
                cause.fails &= cause.worse;
            }
            if cell.status == Status::Failed && !cell.causes.iter().any(|cause| cause.fails) {
                cell.status = Status::Known;
            }
        }
    }
}

/// An earlier run's report, as far as a comparison needs it.
#[derive(Clone, Debug, Deserialize)]
pub struct Baseline {
    /// The wire format of that run. It says nothing of a run on another.
    pub wire: Wire,
    cells: Vec<EarlierCase>,
}

#[derive(Clone, Debug, Deserialize)]
struct EarlierCase {
    name: String,
    runs: usize,
    causes: Vec<EarlierCause>,
}

impl EarlierCase {
    /// The share of its runs that had this kind of finding.
    fn share_of(&self, finding: &Finding) -> f64 {
        let (check, blame, key) = finding.kind();
        let same = self.causes.iter().filter(|known| {
            known.check == check.to_string() && known.blame == blame && last_key(&known.at) == key
        });
        share(same.map(|known| known.count).max().unwrap_or(0), self.runs)
    }
}

#[derive(Clone, Debug, Deserialize)]
struct EarlierCause {
    /// A string, so that a report outlives the renaming of a check.
    check: String,
    blame: Blame,
    at: String,
    count: usize,
}

/// Why a text is no baseline.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum BaselineError {
    /// It is not JSON, or not a report.
    #[error("it is not the JSON report of a live run")]
    NoReport(#[from] serde_json::Error),
    /// A later release wrote it.
    #[error("its format is {0}, and this release reads {FORMAT}")]
    Format(u32),
}

impl std::str::FromStr for Baseline {
    type Err = BaselineError;

    fn from_str(text: &str) -> Result<Self, BaselineError> {
        #[derive(Deserialize)]
        struct Header {
            format: u32,
        }
        match serde_json::from_str::<Header>(text)?.format {
            FORMAT => Ok(serde_json::from_str(text)?),
            other => Err(BaselineError::Format(other)),
        }
    }
}
